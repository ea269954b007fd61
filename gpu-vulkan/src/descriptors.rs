//! Descriptors, and the pools for pipelines that cannot push theirs.

use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};
use gpu_core::{BindingType, BufferBindingType, backend::Result};

use crate::{device::Shared, error::from_vulkan, owned::Owned};

/// One element of the data that an update template reads.
#[derive(Clone, Copy)]
#[repr(C)]
pub union Descriptor {
    pub buffer: vk::DescriptorBufferInfo,
    pub image: vk::DescriptorImageInfo,
}

const TYPES: [Type; 5] = [
    Type::UNIFORM_BUFFER,
    Type::STORAGE_BUFFER,
    Type::SAMPLED_IMAGE,
    Type::STORAGE_IMAGE,
    Type::SAMPLER,
];

pub fn descriptor_type(ty: BindingType) -> Type {
    match ty {
        BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => Type::UNIFORM_BUFFER,
        BindingType::Buffer { .. } => Type::STORAGE_BUFFER,
        BindingType::Texture { .. } => Type::SAMPLED_IMAGE,
        BindingType::StorageTexture { .. } => Type::STORAGE_IMAGE,
        BindingType::Sampler(_) => Type::SAMPLER,
    }
}

/// Descriptor sets that are all freed together.
#[derive(Default)]
pub struct DescriptorArena {
    pools: Vec<Owned<vk::DescriptorPool>>,
    /// What is left in the last pool, of sets and of each type of descriptor.
    room: u32,
}

impl DescriptorArena {
    /// A set of `layout`, which has `count` descriptors.
    pub fn allocate(
        &mut self,
        device: &Arc<Shared>,
        layout: vk::DescriptorSetLayout,
        count: u32,
    ) -> Result<vk::DescriptorSet> {
        if self.room < count {
            let room = count.max(16 << self.pools.len().min(8));
            let sizes = TYPES.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: room });
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(room).pool_sizes(&sizes);
            // SAFETY: no count is 0.
            self.pools.push(Owned::new(device, unsafe {
                device.raw.create_descriptor_pool(&info, None)
            })?);
            self.room = room;
        }
        self.room -= count;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pools[self.pools.len() - 1].raw)
            .set_layouts(std::slice::from_ref(&layout));
        // SAFETY: the pool has room, and `&mut self` keeps other threads from it.
        Ok(unsafe { device.raw.allocate_descriptor_sets(&info) }.map_err(from_vulkan)?[0])
    }
}
