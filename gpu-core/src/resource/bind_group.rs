//! Bind groups.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Element, GroupLayout, Region, Resource};
use crate::{
    BindGroupLayout, BindGroupLayoutEntry, Binding, BindingError, BindingType, BufferBindingType,
    BufferUsages, Device, Label, Result,
    backend::{self, BindGroupObject, BufferObject},
    device::debug_as_label,
    error::ensure,
};

/// Bindings that were checked against a layout once, to be set together in a pass.
#[derive(Clone)]
pub struct BindGroup {
    pub(crate) inner: Arc<Group>,
    pub(crate) device: Device,
}

debug_as_label!(BindGroup, inner.label);

pub(crate) struct Group {
    /// `None` where the backend binds ranges directly.
    pub object: Option<Arc<BindGroupObject>>,
    pub label: Label,
    pub layout: Arc<GroupLayout>,
    /// One for each of the layout's.
    pub entries: SmallVec<[Entry; 2]>,
}

pub(crate) struct Entry {
    pub buffer: Arc<BufferObject>,
    pub offset: u64,
    pub size: u64,
    pub element: Element,
}

impl Device {
    /// A bind group with one entry, in any order, for each binding number of `layout`.
    pub fn create_bind_group(
        &self,
        label: &str,
        layout: &BindGroupLayout,
        entries: &[(u32, Binding)],
    ) -> Result<BindGroup> {
        let (label, owner, layout) = (Label::from(label), layout.device.driver().id, &layout.inner);
        self.driver().alive()?;
        self.driver().id.owns(owner, "bind group layout", &layout.label)?;

        let mut given = SmallVec::<[_; 8]>::from_elem(None, layout.entries.len());
        for &(binding, ref resource) in entries {
            let position = layout.position(binding).ok_or_else(|| BindingError::NotInLayout {
                group: label.clone(),
                layout: layout.label.clone(),
                binding,
            })?;
            ensure!(
                given[position].replace(resource).is_none(),
                BindingError::Duplicate { object: label, name: format!("binding {binding}") }
            );
        }
        let entries = (layout.entries.iter().zip(given))
            .map(|(entry, given)| self.bind_group_entry(&label, entry, given))
            .collect::<Result<SmallVec<[Entry; 2]>>>()?;

        let object = match &layout.raw {
            None => None,
            Some(raw) => {
                let raw_entries: SmallVec<[_; 8]> = (layout.entries.iter().zip(&entries))
                    .map(|(slot, entry)| backend::BindGroupEntry {
                        binding: slot.binding,
                        buffer: &*entry.buffer.raw,
                        offset: entry.offset,
                        size: entry.size,
                    })
                    .collect();
                Some(Arc::new(BindGroupObject {
                    raw: self.driver().create_bind_group(&label, &**raw, &raw_entries)?,
                    _buffers: entries.iter().map(|entry| entry.buffer.clone()).collect(),
                }))
            }
        };
        let inner = Arc::new(Group { object, label, layout: layout.clone(), entries });
        Ok(BindGroup { inner, device: self.clone() })
    }

    fn bind_group_entry(
        &self,
        group: &Label,
        entry: &BindGroupLayoutEntry,
        given: Option<&Binding>,
    ) -> Result<Entry> {
        let name = || format!("binding {}", entry.binding);
        let given =
            given.ok_or_else(|| BindingError::Missing { object: group.clone(), name: name() })?;
        let BindingType::Buffer { ty, min_binding_size, .. } = entry.ty;
        let checked = |region: Region, element| {
            region.check_binding(self, ty)?;
            region.check_at_least(min_binding_size.max(1))?;
            let (offset, size) = (region.start, region.size());
            Ok(Entry { buffer: region.buffer.clone(), offset, size, element })
        };
        match given.0 {
            Resource::Buffer(region, element) => checked(region, *element),
            Resource::Value(bytes, element) if ty == BufferBindingType::Uniform => {
                let buffer =
                    self.create_buffer_init(group.as_str(), BufferUsages::UNIFORM, bytes)?;
                checked(buffer.slice(..).region(), element())
            }
            Resource::Value(..) => {
                let (object, found) = (group.clone(), given.0.kind());
                Err(BindingError::WrongKind { object, name: name(), expected: "a buffer", found }
                    .into())
            }
        }
    }
}
