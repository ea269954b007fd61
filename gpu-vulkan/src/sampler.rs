//! Samplers. Some drivers allow only 4,000, so equal ones share a Vulkan object.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use ash::vk;
use gpu_core::{
    AddressMode, CompareFunction, DeviceError, FilterMode, MipmapFilterMode, SamplerDescriptor,
    backend::{self, Result},
};

use crate::{device::Shared, owned::Owned};

pub struct Sampler(pub Arc<Owned<vk::Sampler>>);

// SAFETY: it has no methods.
unsafe impl backend::Sampler for Sampler {}

/// A device's samplers, of which some may be gone.
pub type Samplers = HashMap<Key, Weak<Owned<vk::Sampler>>>;

#[derive(PartialEq, Eq, Hash)]
pub struct Key(
    [AddressMode; 3],
    [FilterMode; 2],
    MipmapFilterMode,
    Option<CompareFunction>,
    [u32; 3],
);

impl Sampler {
    pub fn new(device: &Arc<Shared>, descriptor: &SamplerDescriptor) -> Result<Self> {
        let SamplerDescriptor { mipmap_filter, compare, lod_min_clamp, lod_max_clamp, .. } =
            *descriptor;
        let modes =
            [descriptor.address_mode_u, descriptor.address_mode_v, descriptor.address_mode_w];
        let filters = [descriptor.mag_filter, descriptor.min_filter];
        // The limit is 1 without the feature.
        let limits = &device.adapter.limits;
        let anisotropy = f32::from(descriptor.anisotropy_clamp).min(limits.max_sampler_anisotropy);
        let floats = [lod_min_clamp, lod_max_clamp, anisotropy].map(f32::to_bits);
        let key = Key(modes, filters, mipmap_filter, compare, floats);

        let mut samplers = device.samplers.lock();
        if let Some(shared) = samplers.get(&key).and_then(Weak::upgrade) {
            return Ok(Self(shared));
        }
        let limit = limits.max_sampler_allocation_count as usize;
        if samplers.len() >= limit.min(samplers.capacity()) {
            samplers.retain(|_, sampler| sampler.strong_count() > 0);
        }
        if samplers.len() >= limit {
            return Err(DeviceError::OutOfMemory);
        }

        let [u, v, w] = modes.map(|mode| match mode {
            AddressMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
            AddressMode::MirrorRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
        });
        let [mag, min] = filters.map(|filter| match filter {
            FilterMode::Nearest => vk::Filter::NEAREST,
            FilterMode::Linear => vk::Filter::LINEAR,
        });
        let info = vk::SamplerCreateInfo::default()
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .mag_filter(mag)
            .min_filter(min)
            .mipmap_mode(match mipmap_filter {
                MipmapFilterMode::Nearest => vk::SamplerMipmapMode::NEAREST,
                MipmapFilterMode::Linear => vk::SamplerMipmapMode::LINEAR,
            })
            .min_lod(lod_min_clamp)
            .max_lod(lod_max_clamp)
            .compare_enable(compare.is_some())
            .compare_op(compare_op(compare.unwrap_or_default()))
            .anisotropy_enable(anisotropy > 1.0)
            .max_anisotropy(anisotropy);
        // SAFETY: the levels are in order, and the anisotropy and the count are within the limits.
        let handle = Owned::new(device, unsafe { device.raw.create_sampler(&info, None) })?;
        let shared = Arc::new(handle.named(descriptor.label));
        samplers.insert(key, Arc::downgrade(&shared));
        Ok(Self(shared))
    }
}

pub fn compare_op(function: CompareFunction) -> vk::CompareOp {
    match function {
        CompareFunction::Never => vk::CompareOp::NEVER,
        CompareFunction::Less => vk::CompareOp::LESS,
        CompareFunction::Equal => vk::CompareOp::EQUAL,
        CompareFunction::LessEqual => vk::CompareOp::LESS_OR_EQUAL,
        CompareFunction::Greater => vk::CompareOp::GREATER,
        CompareFunction::NotEqual => vk::CompareOp::NOT_EQUAL,
        CompareFunction::GreaterEqual => vk::CompareOp::GREATER_OR_EQUAL,
        CompareFunction::Always => vk::CompareOp::ALWAYS,
    }
}
