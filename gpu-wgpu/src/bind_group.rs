//! Bind groups and their layouts.

use std::{num::NonZero, sync::Arc};

use gpu_core::{
    BindGroupLayoutEntry, BindingType, BufferBindingType, StorageTextureAccess,
    backend::{self, BindGroupEntry, BindingResource, Result, downcast},
};
use smallvec::SmallVec;

use crate::{buffer::Buffer, device, sampler::Sampler, shared::Shared, texture::TextureView};

pub struct BindGroupLayout {
    pub raw: wgpu::BindGroupLayout,
    device: Arc<Shared>,
}

impl BindGroupLayout {
    pub fn new(
        device: &Arc<Shared>,
        label: &str,
        entries: &[BindGroupLayoutEntry],
    ) -> Result<Self> {
        let entries: Vec<_> = (entries.iter())
            .map(|entry| wgpu::BindGroupLayoutEntry {
                binding: entry.binding,
                visibility: wgpu::wgt::ShaderStagesWebGPU::from_bits_truncate(
                    entry.visibility.bits(),
                )
                .into(),
                ty: binding_type(entry.ty),
                count: None,
            })
            .collect();
        let label = device::label(label);
        let descriptor =
            wgpu::BindGroupLayoutDescriptor { label: label.as_deref(), entries: &entries };
        let raw = device.scoped(|device| device.create_bind_group_layout(&descriptor))?;
        Ok(Self { raw, device: device.clone() })
    }
}

fn binding_type(ty: BindingType) -> wgpu::BindingType {
    match ty {
        BindingType::Buffer { ty, has_dynamic_offset, min_binding_size } => {
            let ty = match ty {
                BufferBindingType::Uniform => wgpu::BufferBindingType::Uniform,
                BufferBindingType::ReadOnlyStorage => {
                    wgpu::BufferBindingType::Storage { read_only: true }
                }
                BufferBindingType::Storage => wgpu::BufferBindingType::Storage { read_only: false },
            };
            let min_binding_size = NonZero::new(min_binding_size);
            wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size }
        }
        BindingType::Texture { sample_type, view_dimension, multisampled } => {
            wgpu::BindingType::Texture { sample_type, view_dimension, multisampled }
        }
        BindingType::StorageTexture { access, format, view_dimension } => {
            let access = match access {
                StorageTextureAccess::WriteOnly => wgpu::StorageTextureAccess::WriteOnly,
                StorageTextureAccess::ReadOnly => wgpu::StorageTextureAccess::ReadOnly,
                StorageTextureAccess::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
            };
            wgpu::BindingType::StorageTexture { access, format, view_dimension }
        }
        BindingType::Sampler(ty) => wgpu::BindingType::Sampler(ty),
    }
}

// SAFETY: the group binds just the entries given.
unsafe impl backend::BindGroupLayout for BindGroupLayout {
    unsafe fn create_bind_group(
        &self,
        label: &str,
        entries: &[BindGroupEntry],
    ) -> Result<Box<dyn backend::BindGroup>> {
        let raw = self
            .device
            .scoped(|device| create(device, label, &self.raw, entries.iter().copied()))?;
        Ok(Box::new(BindGroup(raw)))
    }
}

pub struct BindGroup(pub wgpu::BindGroup);

// SAFETY: it has no methods.
unsafe impl backend::BindGroup for BindGroup {}

pub fn create<'a>(
    device: &wgpu::Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    entries: impl Iterator<Item = BindGroupEntry<'a>>,
) -> wgpu::BindGroup {
    let entries: SmallVec<[_; 8]> = entries
        .map(|BindGroupEntry { binding, resource }| {
            let resource = match resource {
                BindingResource::Buffer { buffer, offset, size } => {
                    let (buffer, size) = (&downcast::<Buffer>(buffer).raw, NonZero::new(size));
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
                }
                BindingResource::View(view) => {
                    wgpu::BindingResource::TextureView(&downcast::<TextureView>(view).0)
                }
                BindingResource::Sampler(sampler) => {
                    wgpu::BindingResource::Sampler(&downcast::<Sampler>(sampler).0)
                }
            };
            wgpu::BindGroupEntry { binding, resource }
        })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: device::label(label).as_deref(),
        layout,
        entries: &entries,
    })
}
