//! The bind groups and immediates that a pass has set.

use std::sync::Arc;

use naga::valid::ImmediateSlots;

use super::scope::{Role, Scoped};
use crate::{
    BindGroup, BindingError, BindingLocation, BindingType, BufferUsages, Device, Encoder, Result,
    backend::{Bound, BoundGroup, BoundResource, Span},
    error::ensure,
    pipeline::Interface,
    resource::{Element, Entry, Group, GroupLayout, Region},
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

    /// Notes that the encoder's scope holds given bindings, in place of these groups and immediates.
    pub fn set_resolved(&mut self) {
        (self.is_resolved, self.immediates_changed) = (true, false);
    }

    #[inline]
    pub fn invalidate(&mut self) {
        self.is_resolved = false;
    }
}

/// Each entry with its type and its dynamic offset, which is 0 if it has none.
#[inline]
fn entries<'a>(
    group: &'a Group,
    offsets: &'a [u32],
) -> impl Iterator<Item = (&'a Entry, BindingType, u64)> {
    let mut offsets = offsets.iter();
    group.entries.iter().zip(&group.layout.entries).map(move |(entry, slot)| {
        let dynamic = slot.ty.is_dynamic().then(|| offsets.next()).flatten();
        (entry, slot.ty, dynamic.map_or(0, |&offset| u64::from(offset)))
    })
}

#[inline]
fn check_dynamic_offsets(device: &Device, group: &Group, offsets: &[u32]) -> Result<()> {
    let (expected, found) = (group.layout.dynamic_offsets, offsets.len());
    ensure!(
        expected == found,
        BindingError::DynamicOffsetCount { group: group.label.clone(), expected, found }
    );
    if expected > 0 {
        for entry in entries(group, offsets) {
            if let (
                Entry::Buffer { buffer, offset, size, .. },
                BindingType::Buffer { ty, .. },
                dynamic,
            ) = entry
            {
                let region = Region::new(buffer, offset + dynamic, *size);
                region.check_offset(ty.offset_alignment(device.limits()))?;
                region.check(device, BufferUsages::empty())?;
            }
        }
    }
    Ok(())
}

impl Encoder {
    pub(super) fn set_bind_group<const IN_RENDER_PASS: bool>(
        &mut self,
        index: u32,
        BindGroup { inner: group, device: owner }: &BindGroup,
        offsets: &[u32],
    ) -> Result<()> {
        self.ready()?;
        let device = self.device();
        device.driver().id.owns(owner.driver().id, "bind group", &group.label)?;
        device.limits().check_group_index(&self.recorder.list.label, index)?;
        check_dynamic_offsets(device, group, offsets)?;

        let (state, recorder) = (&mut self.bind_state, &mut self.recorder);
        state.staged.clear();
        for (entry, _, dynamic) in entries(group, offsets) {
            state.staged.push(match entry {
                Entry::Buffer { buffer, offset, size, element } => {
                    let range = recorder.range(Region::new(buffer, offset + dynamic, *size));
                    (BoundResource::Buffer(range), *element)
                }
                Entry::View(view) => (BoundResource::View(recorder.view(view)), Element::BYTES),
                Entry::Sampler(sampler) => {
                    (BoundResource::Sampler(recorder.sampler(sampler)), Element::BYTES)
                }
            });
        }
        if IN_RENDER_PASS {
            let uses = state.staged.iter().zip(&group.layout.entries);
            self.pass_scope
                .add(&recorder.list, uses.map(|(it, entry)| (it.0, Role::of(entry.ty))))?;
        }

        state.invalidate();
        if state.groups.len() <= index as usize {
            state.groups.resize_with(index as usize + 1, SetGroup::default);
        }
        let set = &mut state.groups[index as usize];
        set.is_set = true;
        if !set.layout.as_ref().is_some_and(|layout| Arc::ptr_eq(layout, &group.layout)) {
            set.layout = Some(group.layout.clone());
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
        let state = &mut self.bind_state;
        state.immediates.resize(limit as usize, 0);
        state.immediates[start as usize..end as usize].copy_from_slice(bytes);
        state.set_words |=
            ImmediateSlots::from_range(start, bytes.len() as u32).unwrap_or_default();
        state.immediates_changed = true;
        Ok(())
    }

    /// Checks what the pass has set against what the pipeline binds, and records what has changed.
    #[inline]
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

    fn resolve_groups(&mut self, interface: &Interface) -> Result<()> {
        let pipeline = || interface.label.clone();
        let mut variables = interface.shader.variables.iter().peekable();
        let (groups, list_start) = (&self.bind_state.groups, self.recorder.list.bindings.len());
        self.scope.entries.clear();

        for (index, expected) in interface.layout.occupied_groups() {
            let set = groups.get(index as usize).filter(|set| set.is_set);
            let Some(SetGroup { layout: Some(found), entries, .. }) = set else {
                return Err(BindingError::GroupNotSet { pipeline: pipeline(), index }.into());
            };
            ensure!(
                found.is_equivalent(expected),
                BindingError::IncompatibleGroup {
                    pipeline: pipeline(),
                    index,
                    expected: expected.label.clone(),
                    found: found.label.clone(),
                }
            );
            for (entry, &(resource, ref element)) in expected.entries.iter().zip(entries) {
                let location = BindingLocation { group: index, binding: entry.binding };
                let used = variables.next_if(|variable| variable.slot.location == location);
                if let Some(variable) = used {
                    if let BoundResource::Buffer(range) = resource {
                        interface.check_type(&variable.name, &variable.shape, element)?;
                        self.recorder.region(range).check_at_least(variable.shape.size)?;
                    }
                    self.recorder.list.bindings.push(resource);
                }
                let writes = used.is_some_and(|variable| variable.slot.writes);
                self.scope.entries.push(Scoped {
                    location,
                    resource,
                    role: Role::of(entry.ty),
                    writes,
                });
            }
        }

        let widening = self.queue.device.driver().needs.widening;
        self.scope.check(&interface.label, &self.recorder, widening)?;
        let list = &mut self.recorder.list;
        let natives =
            interface.layout.occupied_groups().filter_map(|(at, _)| groups[at as usize].native);
        self.scope.bound = Bound {
            bindings: Span::since(list_start, &list.bindings),
            groups: Span::append(&mut list.bound_groups, natives),
            ..Bound::default()
        };
        self.scope.fits_layout = true;
        Ok(())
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
