//! Vulkan command buffers: their pools, and the ones that replays keep.

use std::sync::Arc;

use ash::vk;
use gpu_core::backend::{self, CommandList, Result};

use crate::{
    descriptors::DescriptorArena,
    device::{Owned, Shared},
    error::from_vulkan,
    translate::Translator,
};

/// How many idle command buffers a pool keeps.
const SPARE: usize = 1024;

pub struct CommandPool {
    handle: Owned<vk::CommandPool>,
    idle: Vec<vk::CommandBuffer>,
}

impl CommandPool {
    pub fn new(device: &Arc<Shared>, family: u32) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        // SAFETY: the device has a queue of this family.
        let handle = Owned::new(device, unsafe { device.raw.create_command_pool(&info, None) })?;
        Ok(Self { handle, idle: Vec::new() })
    }

    /// An empty command buffer, ready to record. The pool must stay borrowed while it is recorded.
    pub fn begin(&mut self, flags: vk::CommandBufferUsageFlags) -> Result<vk::CommandBuffer> {
        let device = &self.handle.device.raw;
        let commands = match self.idle.pop() {
            Some(commands) => commands,
            None => {
                let info = vk::CommandBufferAllocateInfo::default()
                    .command_pool(self.handle.raw)
                    .command_buffer_count(1);
                // SAFETY: `&mut self` keeps other threads from the pool.
                unsafe { device.allocate_command_buffers(&info) }.map_err(from_vulkan)?[0]
            }
        };
        // SAFETY: it is neither being recorded nor pending, and the pool lets beginning reset it.
        unsafe {
            device
                .begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default().flags(flags))
        }
        .inspect_err(|_| self.free(&[commands]))
        .map_err(from_vulkan)?;
        Ok(commands)
    }

    /// Takes back command buffers that have run.
    pub fn recycle(&mut self, finished: &[vk::CommandBuffer]) {
        let (kept, surplus) = finished.split_at(finished.len().min(SPARE - self.idle.len()));
        self.idle.extend(kept);
        self.free(surplus);
    }

    /// Frees command buffers of this pool that are not pending.
    pub fn free(&self, commands: &[vk::CommandBuffer]) {
        if !commands.is_empty() {
            // SAFETY: as above, and whoever records them has the pool to itself.
            unsafe { self.handle.device.raw.free_command_buffers(self.handle.raw, commands) }
        }
    }
}

/// A list that was translated once, to be submitted many times.
pub struct CommandBuffer {
    pub raw: vk::CommandBuffer,
    _pool: CommandPool,
    _descriptors: DescriptorArena,
}

// SAFETY: it is recorded for simultaneous use, and owns all that it needs but the list's objects.
unsafe impl backend::CommandBuffer for CommandBuffer {}

impl CommandBuffer {
    pub fn new(device: &Arc<Shared>, family: u32, list: &CommandList) -> Result<Self> {
        let (mut pool, mut descriptors) =
            (CommandPool::new(device, family)?, DescriptorArena::default());
        let raw = pool.begin(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)?;
        Translator::new(device, list).translate(raw, &mut descriptors, usize::MAX)?;
        // SAFETY: it is being recorded.
        unsafe { device.raw.end_command_buffer(raw) }.map_err(from_vulkan)?;
        Ok(Self { raw, _pool: pool, _descriptors: descriptors })
    }
}
