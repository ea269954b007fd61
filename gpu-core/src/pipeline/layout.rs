//! Pipeline layouts, explicit and automatic.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use crate::{
    BindGroupLayout, BindGroupLayoutEntry, Device, Label, LayoutError, Limits, Result,
    backend::{self, Slot},
    device::debug_as_label,
    error::ensure,
    resource::{GroupLayout, Owner, check_binding_counts},
};

/// An explicit pipeline layout to create.
#[derive(Clone, Copy, Debug, Default)]
pub struct PipelineLayoutDescriptor<'a> {
    /// The name for errors.
    pub label: &'a str,
    /// The layout of each `@group`, with `None` for a gap.
    pub bind_group_layouts: &'a [Option<&'a BindGroupLayout>],
    /// Bytes of immediates: a multiple of 4.
    pub immediate_size: u32,
}

/// What a pipeline binds. Pipelines that share an explicit layout can share bind groups.
#[derive(Clone)]
pub struct PipelineLayout {
    pub(crate) inner: Arc<Layout>,
    pub(crate) device: Device,
}

debug_as_label!(PipelineLayout, inner.label);

impl Device {
    /// An explicit pipeline layout.
    pub fn create_pipeline_layout(
        &self,
        descriptor: &PipelineLayoutDescriptor,
    ) -> Result<PipelineLayout> {
        self.driver().alive()?;
        let (label, immediate_size) = (Label::from(descriptor.label), descriptor.immediate_size);
        let given = descriptor.bind_group_layouts;
        if let Some(last) = given.len().checked_sub(1) {
            self.limits().check_group_index(&label, last.try_into().unwrap_or(u32::MAX))?;
        }
        for BindGroupLayout { inner, device } in given.iter().flatten() {
            self.driver().id.owns(device.driver().id, "bind group layout", &inner.label)?;
            ensure!(
                inner.owner == Owner::User,
                LayoutError::AutomaticLayoutReused { layout: label, pipeline: inner.label.clone() }
            );
        }
        let entries = given.iter().flatten().flat_map(|group| group.entries());
        check_binding_counts(&label, entries, self.limits())?;
        check_immediate_size(&label, immediate_size, self.limits())?;

        let groups = (given.iter())
            .map(|group| group.filter(|it| !it.entries().is_empty()).map(|it| it.inner.clone()))
            .collect();
        let inner = Arc::new(Layout { label, groups, immediate_size, automatic: false });
        Ok(PipelineLayout { inner, device: self.clone() })
    }
}

pub(crate) struct Layout {
    pub label: Label,
    /// `None` for an empty group, which need not be bound.
    pub groups: Vec<Option<Arc<GroupLayout>>>,
    pub immediate_size: u32,
    /// Whether it has exactly its pipeline's slots.
    pub automatic: bool,
}

impl Layout {
    /// Checks that the automatic layout for `slots` is within the limits.
    pub fn check_automatic(
        label: &Label,
        slots: &[Slot],
        immediate_size: u32,
        limits: &Limits,
    ) -> Result<()> {
        slots.iter().try_for_each(|slot| limits.check_group_index(label, slot.location.group))?;
        let groups = grouped(slots);
        check_binding_counts(label, groups.iter().flatten(), limits)?;
        for entries in groups {
            GroupLayout::validate(label, entries, limits)?;
        }
        check_immediate_size(label, immediate_size, limits)
    }

    pub fn automatic(
        device: &Device,
        label: &Label,
        slots: &[Slot],
        immediate_size: u32,
    ) -> Result<Self> {
        static NEXT_PIPELINE: AtomicU64 = AtomicU64::new(0);
        let owner = Owner::Pipeline(NEXT_PIPELINE.fetch_add(1, Ordering::Relaxed));
        let groups = (grouped(slots).into_iter())
            .map(|entries| {
                let create = !entries.is_empty();
                create.then(|| GroupLayout::new(device, label.clone(), entries, owner)).transpose()
            })
            .collect::<Result<_>>()?;
        Ok(Self { label: label.clone(), groups, immediate_size, automatic: true })
    }

    pub fn group(&self, index: u32) -> Option<&Arc<GroupLayout>> {
        self.groups.get(index as usize)?.as_ref()
    }

    /// Calls `create` with this layout in the form that a backend takes.
    pub fn with_raw<T>(
        &self,
        slots: &[Slot],
        create: impl FnOnce(backend::PipelineLayout) -> T,
    ) -> T {
        let groups: Vec<_> = self.groups.iter().map(|it| it.as_ref()?.raw.as_deref()).collect();
        create(backend::PipelineLayout {
            groups: &groups,
            slots,
            immediate_size: self.immediate_size,
        })
    }
}

/// The entries of each group, in binding order.
fn grouped(slots: &[Slot]) -> Vec<Vec<BindGroupLayoutEntry>> {
    let count = slots.iter().map(|slot| slot.location.group as usize + 1).max();
    let mut groups = vec![Vec::new(); count.unwrap_or(0)];
    for &Slot { location, ty, stages, .. } in slots {
        let entry = BindGroupLayoutEntry { binding: location.binding, visibility: stages, ty };
        groups[location.group as usize].push(entry);
    }
    groups.iter_mut().for_each(|entries| entries.sort_by_key(|entry| entry.binding));
    groups
}

impl Limits {
    #[inline]
    pub(crate) fn check_group_index(&self, object: &Label, group: u32) -> Result<()> {
        let limit = self.max_bind_groups;
        ensure!(group < limit, LayoutError::GroupIndex { object: object.clone(), group, limit });
        Ok(())
    }
}

fn check_immediate_size(label: &Label, size: u32, limits: &Limits) -> Result<()> {
    let (layout, limit) = (label.clone(), limits.max_immediate_size);
    ensure!(size <= limit, LayoutError::ImmediatesTooLarge { layout, size, limit });
    ensure!(size.is_multiple_of(4), LayoutError::ImmediatesUnaligned { layout, size });
    Ok(())
}
