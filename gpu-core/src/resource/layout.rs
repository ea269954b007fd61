//! Bind group layouts.

use std::sync::Arc;

use super::Role;
use crate::{
    BindGroupLayoutEntry, BindingType, BufferBindingType, Capabilities, Device, Label, LayoutError,
    Limits, Result, ShaderStages, TextureSampleType, TextureViewDimension, backend,
    device::debug_as_label, error::ensure,
};

/// The shape of a bind group. Explicit layouts with equal entries are interchangeable.
#[derive(Clone)]
pub struct BindGroupLayout {
    pub(crate) inner: Arc<GroupLayout>,
    pub(crate) device: Device,
}

debug_as_label!(BindGroupLayout, inner.label);

impl BindGroupLayout {
    /// The entries, in binding order.
    pub fn entries(&self) -> &[BindGroupLayoutEntry] {
        &self.inner.entries
    }
}

impl Device {
    /// An explicit bind group layout, whose entries may come in any order.
    pub fn create_bind_group_layout(
        &self,
        label: &str,
        entries: &[BindGroupLayoutEntry],
    ) -> Result<BindGroupLayout> {
        let layout = Label::from(label);
        let entries = GroupLayout::validate(&layout, entries.to_vec(), self.limits())?;
        let inner = GroupLayout::new(self, layout, entries, Owner::User)?;
        Ok(BindGroupLayout { inner, device: self.clone() })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    User,
    /// An automatic layout, which fits only the pipeline with this number.
    Pipeline(u64),
}

pub(crate) struct GroupLayout {
    pub raw: Option<Box<dyn backend::BindGroupLayout>>,
    pub label: Label,
    /// In binding order.
    pub entries: Vec<BindGroupLayoutEntry>,
    /// What each entry uses its resource as.
    pub roles: Vec<Role>,
    /// The positions of the entries that have a dynamic offset.
    pub dynamic: Vec<usize>,
    pub owner: Owner,
}

impl GroupLayout {
    /// Checks the entries, and returns them in binding order.
    pub fn validate(
        label: &Label,
        mut entries: Vec<BindGroupLayoutEntry>,
        limits: &Limits,
    ) -> Result<Vec<BindGroupLayoutEntry>> {
        entries.sort_by_key(|entry| entry.binding);
        let limit = limits.max_bindings_per_bind_group;
        for (index, &BindGroupLayoutEntry { binding, visibility, ty }) in entries.iter().enumerate()
        {
            let layout = label.clone();
            ensure!(binding < limit, LayoutError::BindingNumber { layout, binding, limit });
            ensure!(
                entries.get(index + 1).is_none_or(|next| next.binding != binding),
                LayoutError::DuplicateBinding { layout, binding }
            );
            let allowed = match Role::of(ty).is_writable() {
                true => ShaderStages::all() - ShaderStages::VERTEX,
                false => ShaderStages::all(),
            };
            ensure!(
                allowed.contains(visibility),
                LayoutError::Visibility { layout, binding, visibility }
            );
            check_type(layout, binding, ty)?;
        }
        check_binding_counts(label, entries.iter(), limits)?;
        Ok(entries)
    }

    pub fn new(
        device: &Device,
        label: Label,
        entries: Vec<BindGroupLayoutEntry>,
        owner: Owner,
    ) -> Result<Arc<Self>> {
        let raw = device.driver().create_bind_group_layout(&label, &entries)?;
        let roles = entries.iter().map(|entry| Role::of(entry.ty)).collect();
        let dynamic = (0..entries.len()).filter(|&at| entries[at].ty.is_dynamic()).collect();
        Ok(Arc::new(Self { raw, label, entries, roles, dynamic, owner }))
    }

    /// Where `binding` is among the entries.
    pub fn position(&self, binding: u32) -> Option<usize> {
        self.entries.binary_search_by_key(&binding, |entry| entry.binding).ok()
    }

    #[inline]
    pub fn is_equivalent(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.owner == other.owner && self.entries == other.entries)
    }
}

fn check_type(layout: Label, binding: u32, ty: BindingType) -> Result<()> {
    use TextureViewDimension::{Cube, CubeArray, D2};
    match ty {
        BindingType::Texture { sample_type, view_dimension, multisampled: true } => ensure!(
            view_dimension == D2 && sample_type != TextureSampleType::Float { filterable: true },
            LayoutError::MultisampledTexture { layout, binding }
        ),
        BindingType::StorageTexture { access, format, view_dimension } => {
            ensure!(
                !matches!(view_dimension, Cube | CubeArray),
                LayoutError::StorageCube { layout, binding }
            );
            // No capability adds a storage format.
            ensure!(
                Capabilities::PORTABLE.abilities(format).can_store(access),
                LayoutError::StorageAccess { layout, binding, format, access }
            );
        }
        _ => {}
    }
    Ok(())
}

impl BindingType {
    pub(crate) fn is_dynamic(self) -> bool {
        matches!(self, Self::Buffer { has_dynamic_offset: true, .. })
    }

    fn is_uniform(self) -> bool {
        matches!(self, Self::Buffer { ty: BufferBindingType::Uniform, .. })
    }

    fn is_storage(self) -> bool {
        use BufferBindingType::{ReadOnlyStorage, Storage};
        matches!(self, Self::Buffer { ty: Storage | ReadOnlyStorage, .. })
    }
}

/// Checks the entries of one group, or of a whole pipeline layout, against the limits on counts.
pub(crate) fn check_binding_counts<'a>(
    layout: &Label,
    entries: impl Iterator<Item = &'a BindGroupLayoutEntry> + Clone,
    limits: &Limits,
) -> Result<()> {
    macro_rules! at_most {
        ($limit:ident, $counts:expr) => {
            let (name, limit) = (stringify!($limit), limits.$limit);
            let count = entries.clone().filter($counts).count();
            ensure!(
                count <= limit as usize,
                LayoutError::TooManyBindings { layout: layout.clone(), name, count, limit }
            );
        };
    }
    at_most!(max_dynamic_uniform_buffers_per_pipeline_layout, |entry| {
        entry.ty.is_dynamic() && entry.ty.is_uniform()
    });
    at_most!(max_dynamic_storage_buffers_per_pipeline_layout, |entry| {
        entry.ty.is_dynamic() && entry.ty.is_storage()
    });
    for stage in ShaderStages::all() {
        macro_rules! in_stage {
            ($limit:ident, $ty:ident => $counts:expr) => {
                at_most!($limit, |&&BindGroupLayoutEntry { visibility, ty: $ty, .. }| {
                    visibility.contains(stage) && $counts
                });
            };
        }
        in_stage!(max_uniform_buffers_per_shader_stage, ty => ty.is_uniform());
        in_stage!(max_storage_buffers_per_shader_stage, ty => ty.is_storage());
        in_stage!(max_sampled_textures_per_shader_stage, ty => matches!(ty, BindingType::Texture { .. }));
        in_stage!(max_storage_textures_per_shader_stage, ty => matches!(ty, BindingType::StorageTexture { .. }));
        in_stage!(max_samplers_per_shader_stage, ty => matches!(ty, BindingType::Sampler(_)));
    }
    Ok(())
}
