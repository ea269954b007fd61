//! Bind groups.

use std::{any::Any, sync::Arc};

use smallvec::SmallVec;

use super::{Element, GroupLayout, Region, Resource};
use crate::{
    BindGroupLayout, BindGroupLayoutEntry, Binding, BindingError, BindingType, BufferBindingType,
    BufferUsages, Device, Label, Result,
    backend::{
        self, BindGroupObject, BindingResource, BufferObject, SamplerObject, TextureViewObject,
    },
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

pub(crate) enum Entry {
    Buffer { buffer: Arc<BufferObject>, offset: u64, size: u64, element: Element },
    View(Arc<TextureViewObject>),
    Sampler(Arc<SamplerObject>),
}

impl Entry {
    fn raw(&self) -> BindingResource<'_> {
        match *self {
            Self::Buffer { ref buffer, offset, size, .. } => {
                BindingResource::Buffer { buffer: &*buffer.raw, offset, size }
            }
            Self::View(ref view) => BindingResource::View(&*view.raw),
            Self::Sampler(ref sampler) => BindingResource::Sampler(&*sampler.raw),
        }
    }

    fn object(&self) -> Arc<dyn Any + Send + Sync> {
        match self {
            Self::Buffer { buffer, .. } => buffer.clone(),
            Self::View(view) => view.clone(),
            Self::Sampler(sampler) => sampler.clone(),
        }
    }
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
                        resource: entry.raw(),
                    })
                    .collect();
                Some(Arc::new(BindGroupObject {
                    raw: self.driver().create_bind_group(&label, &**raw, &raw_entries)?,
                    _resources: entries.iter().map(Entry::object).collect(),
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
        let checked = |region: Region, element, ty, min_binding_size: u64| {
            region.check_binding(self, ty)?;
            region.check_at_least(min_binding_size.max(1))?;
            let (offset, size) = (region.start, region.size());
            Ok(Entry::Buffer { buffer: region.buffer.clone(), offset, size, element })
        };
        match (given.0, entry.ty) {
            (
                Resource::Buffer(region, element),
                BindingType::Buffer { ty, min_binding_size, .. },
            ) => checked(region, *element, ty, min_binding_size),
            (
                Resource::Value(bytes, element),
                BindingType::Buffer {
                    ty: ty @ BufferBindingType::Uniform, min_binding_size, ..
                },
            ) => {
                let buffer =
                    self.create_buffer_init(group.as_str(), BufferUsages::UNIFORM, bytes)?;
                checked(buffer.slice(..).region(), element(), ty, min_binding_size)
            }
            (Resource::View(view), ty) if ty.takes_view() => {
                view.check_binding(self, ty).map(|()| Entry::View(view.clone()))
            }
            (Resource::Sampler(sampler), BindingType::Sampler(ty)) => {
                sampler.check_binding(self, ty).map(|()| Entry::Sampler(sampler.clone()))
            }
            (found, expected) => {
                let (object, expected, found) = (group.clone(), expected.kind(), found.kind());
                Err(BindingError::WrongKind { object, name: name(), expected, found }.into())
            }
        }
    }
}
