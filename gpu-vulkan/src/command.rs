//! Vulkan command buffers.

use std::sync::Arc;

use ash::vk;
use gpu_core::backend::{self, Result};

use crate::{
    descriptors::DescriptorArena,
    device::{Owned, Shared},
    error::from_vulkan,
    parts::Piece,
    translate::translate,
};

/// A command buffer with a pool of its own, so that any thread can record it.
pub struct CommandBuffer {
    pub raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    descriptors: DescriptorArena,
}

// SAFETY: a replay's is recorded for simultaneous use, and owns all that it needs but the list's
// objects.
unsafe impl backend::CommandBuffer for CommandBuffer {}

impl CommandBuffer {
    pub fn new(device: &Arc<Shared>, family: u32) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the device has a queue of this family.
        let pool = Owned::new(device, unsafe { device.raw.create_command_pool(&info, None) })?;
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
        // SAFETY: no other thread has the pool.
        let raw = unsafe { device.raw.allocate_command_buffers(&info) }.map_err(from_vulkan)?[0];
        Ok(Self { raw, pool, descriptors: DescriptorArena::default() })
    }

    /// Replaces the commands, which must not be running, with those of `pieces`.
    pub fn record(&mut self, pieces: &[Piece], flags: vk::CommandBufferUsageFlags) -> Result<()> {
        let device = &self.pool.device;
        self.descriptors = DescriptorArena::default();
        // SAFETY: the command buffer is not pending, and `&mut self` keeps other threads from its pool.
        unsafe {
            device
                .raw
                .reset_command_pool(self.pool.raw, Default::default())
                .map_err(from_vulkan)?;
            let info = vk::CommandBufferBeginInfo::default().flags(flags);
            device.raw.begin_command_buffer(self.raw, &info).map_err(from_vulkan)?;
        }
        for piece in pieces {
            translate(device, piece, self.raw, &mut self.descriptors)?;
        }
        // SAFETY: it is being recorded.
        unsafe { device.raw.end_command_buffer(self.raw) }.map_err(from_vulkan)
    }
}
