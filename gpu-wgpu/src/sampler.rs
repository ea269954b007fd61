//! Samplers.

use gpu_core::{
    AddressMode, SamplerDescriptor,
    backend::{self, Result},
};

use crate::{device::label, shared::Shared};

pub struct Sampler(pub wgpu::Sampler);

// SAFETY: it has no methods.
unsafe impl backend::Sampler for Sampler {}

impl Sampler {
    pub fn new(device: &Shared, descriptor: &SamplerDescriptor) -> Result<Self> {
        let address_mode = |mode| match mode {
            AddressMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
            AddressMode::Repeat => wgpu::AddressMode::Repeat,
            AddressMode::MirrorRepeat => wgpu::AddressMode::MirrorRepeat,
        };
        device.scoped(|device| {
            Self(device.create_sampler(&wgpu::SamplerDescriptor {
                label: label(descriptor.label).as_deref(),
                address_mode_u: address_mode(descriptor.address_mode_u),
                address_mode_v: address_mode(descriptor.address_mode_v),
                address_mode_w: address_mode(descriptor.address_mode_w),
                mag_filter: descriptor.mag_filter,
                min_filter: descriptor.min_filter,
                mipmap_filter: descriptor.mipmap_filter,
                lod_min_clamp: descriptor.lod_min_clamp,
                lod_max_clamp: descriptor.lod_max_clamp,
                compare: descriptor.compare,
                anisotropy_clamp: descriptor.anisotropy_clamp,
                border_color: None,
            }))
        })
    }
}
