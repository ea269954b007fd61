//! The bind groups and immediates that a pass has set.

use std::sync::Arc;

use naga::valid::ImmediateSlots;

use super::scope::Scoped;
use crate::{
    BindGroup, BindingError, BindingLocation, BindingType, BufferUsages, Device, Encoder, Result,
    backend::{Bound, BoundGroup, BoundResource, BufferRange, Span},
    error::{cold, ensure},
    pipeline::{ExpectedGroup, Interface},
    resource::{Element, Entry, Group, GroupLayout, Region},
    shader::Variable,
};

#[derive(Default)]
pub(super) struct BindState {
    groups: Vec<SetGroup>,
    immediates: Vec<u8>,
    set_words: ImmediateSlots,
    /// Whether the encoder's scope holds these groups, checked against the pipeline.
    is_resolved: bool,
    immediates_changed: bool,
    /// The entries of a group that may yet be refused.
    staged: Vec<(BoundResource, Element)>,
}

/// A copy of a bind group's entries, so that a list need not hold the group itself.
#[derive(Default)]
struct SetGroup {
    is_set: bool,
    layout: Option<Arc<GroupLayout>>,
    entries: Vec<(BoundResource, Element)>,
    native: Option<BoundGroup>,
}

impl BindState {
    pub fn reset(&mut self) {
        self.groups.iter_mut().for_each(|group| group.is_set = false);
        self.set_words = ImmediateSlots::default();
        self.invalidate();
    }

    /// Notes that the encoder's scope holds given bindings in place of these groups, and `immediates`.
    pub fn set_resolved(&mut self, immediates: &[u8]) {
        self.write_immediates(0, immediates);
        (self.is_resolved, self.immediates_changed) = (true, false);
    }

    fn write_immediates(&mut self, start: u32, bytes: &[u8]) {
        let end = start as usize + bytes.len();
        self.immediates.resize(self.immediates.len().max(end), 0);
        self.immediates[start as usize..end].copy_from_slice(bytes);
        self.set_words |= ImmediateSlots::from_range(start, bytes.len() as u32).unwrap_or_default();
        self.immediates_changed = true;
    }

    #[inline]
    pub fn invalidate(&mut self) {
        self.is_resolved = false;
    }

    /// The group that is set where a pipeline expects one.
    #[inline(always)]
    fn group(&self, interface: &Interface, expected: &ExpectedGroup) -> Result<&SetGroup> {
        let (pipeline, index) = (|| interface.label.clone(), expected.index);
        let set = self.groups.get(index as usize).filter(|set| set.is_set);
        let Some(set @ SetGroup { layout: Some(found), .. }) = set else {
            return Err(cold(|| BindingError::GroupNotSet { pipeline: pipeline(), index }));
        };
        ensure!(
            found.is_equivalent(&expected.layout),
            BindingError::IncompatibleGroup {
                pipeline: pipeline(),
                index,
                expected: expected.layout.label.clone(),
                found: found.label.clone(),
            }
        );
        Ok(set)
    }
}

fn check_dynamic_offsets(device: &Device, group: &Group, offsets: &[u32]) -> Result<()> {
    let (expected, found) = (group.layout.dynamic.len(), offsets.len());
    ensure!(
        expected == found,
        BindingError::DynamicOffsetCount { group: group.label.clone(), expected, found }
    );
    for (&position, &dynamic) in group.layout.dynamic.iter().zip(offsets) {
        if let Entry::Buffer { buffer, offset, size, .. } = &group.entries[position]
            && let BindingType::Buffer { ty, .. } = group.layout.entries[position].ty
        {
            let region = Region::new(buffer, offset + u64::from(dynamic), *size);
            region.check_offset(ty.offset_alignment(device.limits()))?;
            region.check(device, BufferUsages::empty())?;
        }
    }
    Ok(())
}

impl Encoder {
    #[inline(always)]
    pub(super) fn set_bind_group<const IN_RENDER_PASS: bool>(
        &mut self,
        index: u32,
        BindGroup { inner: group, device: owner }: &BindGroup,
        offsets: &[u32],
    ) -> Result<()> {
        self.ready()?;
        let (device, layout) = (self.device(), &group.layout);
        device.driver().id.owns(owner.driver().id, "bind group", &group.label)?;
        device.limits().check_group_index(&self.recorder.list.label, index)?;
        if !(offsets.is_empty() && layout.dynamic.is_empty()) {
            check_dynamic_offsets(device, group, offsets)?;
        }

        let (state, recorder) = (&mut self.bind_state, &mut self.recorder);
        state.staged.clear();
        for entry in &group.entries {
            match *entry {
                Entry::Buffer { ref buffer, offset, size, ref element } => {
                    let range = BufferRange { buffer: recorder.buffer(buffer), offset, size };
                    // Field by field: a whole copy goes through the stack, and stalls there.
                    state.staged.push((BoundResource::Buffer(range), Element { ..*element }));
                }
                Entry::View(ref view) => {
                    state.staged.push((BoundResource::View(recorder.view(view)), Element::BYTES));
                }
                Entry::Sampler(ref sampler) => {
                    let sampler = BoundResource::Sampler(recorder.sampler(sampler));
                    state.staged.push((sampler, Element::BYTES));
                }
            }
        }
        for (&position, &dynamic) in layout.dynamic.iter().zip(offsets) {
            if let BoundResource::Buffer(range) = &mut state.staged[position].0 {
                range.offset += u64::from(dynamic);
            }
        }
        if IN_RENDER_PASS {
            let uses = state.staged.iter().zip(&layout.roles);
            self.pass_scope.add(&recorder.list, uses.map(|(it, &role)| (it.0, role)))?;
        }

        state.invalidate();
        if state.groups.len() <= index as usize {
            state.groups.resize_with(index as usize + 1, SetGroup::default);
        }
        let set = &mut state.groups[index as usize];
        set.is_set = true;
        if !set.layout.as_ref().is_some_and(|set| Arc::ptr_eq(set, layout)) {
            set.layout = Some(layout.clone());
        }
        std::mem::swap(&mut set.entries, &mut state.staged);
        if let Some(object) = &group.object {
            set.native = Some(BoundGroup {
                index,
                group: recorder.bind_group(object),
                dynamic_offsets: Span::append(
                    &mut recorder.list.dynamic_offsets,
                    offsets.iter().copied(),
                ),
            });
        }
        Ok(())
    }

    pub(super) fn set_immediates(&mut self, start: u32, bytes: &[u8]) -> Result<()> {
        let (end, limit) =
            (u64::from(start) + bytes.len() as u64, self.device().limits().max_immediate_size);
        ensure!(
            start.is_multiple_of(4) && end.is_multiple_of(4) && end <= limit.into(),
            BindingError::ImmediateRange { start, end, limit }
        );
        self.bind_state.write_immediates(start, bytes);
        Ok(())
    }

    /// Checks what the pass has set against what the pipeline binds, and records what has changed.
    #[inline(always)]
    pub(super) fn resolve_set(&mut self, interface: &Interface) -> Result<()> {
        if !self.bind_state.is_resolved {
            self.resolve_groups(interface)?;
            self.bind_state.is_resolved = true;
            self.bind_state.immediates_changed = true;
        }
        if self.bind_state.immediates_changed && interface.layout.immediate_size > 0 {
            self.scope.bound.immediates = self.resolve_immediates(interface)?;
        }
        self.bind_state.immediates_changed = false;
        Ok(())
    }

    #[inline(always)]
    fn resolve_groups(&mut self, interface: &Interface) -> Result<()> {
        let list = &self.recorder.list;
        let (first_binding, first_group) = (list.bindings.len(), list.bound_groups.len());
        for expected in &interface.groups {
            let set = self.bind_state.group(interface, expected)?;
            for (&(resource, ref element), variable) in set.entries.iter().zip(&expected.variables)
            {
                let Some(variable) = *variable else { continue };
                if let BoundResource::Buffer(range) = resource {
                    let Variable { name, shape, .. } = &interface.shader.variables[variable];
                    interface.check_type(name, shape, element)?;
                    if range.size < shape.size {
                        self.recorder.region(range).check_at_least(shape.size)?;
                    }
                }
                self.recorder.list.bindings.push(resource);
            }
            if let Some(native) = set.native {
                self.recorder.list.bound_groups.push(native);
            }
        }

        self.scope.entries.clear();
        self.scope.widened.clear();
        if interface.has_writable {
            self.check_set_scope(interface)?;
        }
        self.scope.bound = Bound {
            bindings: Span::since(first_binding, &self.recorder.list.bindings),
            groups: Span::since(first_group, &self.recorder.list.bound_groups),
            ..Bound::default()
        };
        self.scope.fits_layout = true;
        Ok(())
    }

    /// Checks the entries of the groups, which fit the pipeline, against each other.
    fn check_set_scope(&mut self, interface: &Interface) -> Result<()> {
        for ExpectedGroup { index, layout, variables } in &interface.groups {
            let entries = &self.bind_state.groups[*index as usize].entries;
            self.scope.entries.extend(entries.iter().enumerate().map(|(at, entry)| Scoped {
                location: BindingLocation { group: *index, binding: layout.entries[at].binding },
                resource: entry.0,
                role: layout.roles[at],
                stages: layout.entries[at].visibility,
                writes: variables[at].is_some_and(|it| interface.shader.variables[it].slot.writes),
            }));
        }
        let widening = self.queue.device.driver().needs.widening;
        self.scope.check(&interface.label, &self.recorder, widening)
    }

    fn resolve_immediates(&mut self, interface: &Interface) -> Result<Span<u8>> {
        let state = &self.bind_state;
        let needed = interface.shader.immediates.as_ref().map(|it| it.words).unwrap_or_default();
        ensure!(
            state.set_words.contains(needed),
            BindingError::ImmediatesNotSet {
                pipeline: interface.label.clone(),
                unset: needed.difference(state.set_words).to_string(),
            }
        );
        let padded = state.immediates.iter().copied().chain(std::iter::repeat(0));
        let bytes = padded.take(interface.layout.immediate_size as usize);
        Ok(Span::append(&mut self.recorder.list.immediates, bytes))
    }
}
