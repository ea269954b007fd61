//! Vulkan command buffers.

use std::sync::{Arc, OnceLock};

use ash::vk;
use gpu_core::backend::{self, CommandList, Piece, Result, Work};

use crate::{
    descriptors::DescriptorArena, device::Shared, error::from_vulkan, owned::Owned,
    translate::translate,
};

/// A command buffer with a pool of its own, so that any thread can record it.
pub struct CommandBuffer {
    pub raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    descriptors: DescriptorArena,
}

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
        self.record_with(flags, |device, raw, sets| {
            pieces.iter().try_for_each(|piece| translate(device, piece, raw, sets))
        })
    }

    /// Replaces the commands, which must not be running, with those that `record` records.
    pub fn record_with(
        &mut self,
        flags: vk::CommandBufferUsageFlags,
        record: impl FnOnce(&Arc<Shared>, vk::CommandBuffer, &mut DescriptorArena) -> Result<()>,
    ) -> Result<()> {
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
        record(device, self.raw, &mut self.descriptors)?;
        // SAFETY: it is being recorded.
        unsafe { device.raw.end_command_buffer(self.raw) }.map_err(from_vulkan)
    }
}

/// A list that was translated once, to be submitted many times.
pub struct Replay {
    first: CommandBuffer,
    family: u32,
    /// Its translation for the graphics family, if the main queue's work has since moved there.
    second: OnceLock<CommandBuffer>,
}

// SAFETY: it is recorded for simultaneous use or submitted once, and owns all that it needs but the list's objects.
unsafe impl backend::CommandBuffer for Replay {}

impl Replay {
    pub fn new(device: &Arc<Shared>, list: &CommandList, family: u32) -> Result<Self> {
        Ok(Self::recorded(reusable(device, list, family)?, family))
    }

    pub fn recorded(first: CommandBuffer, family: u32) -> Self {
        Self { first, family, second: OnceLock::new() }
    }

    pub fn for_family(&self, list: &CommandList, family: u32) -> Result<vk::CommandBuffer> {
        if family == self.family {
            return Ok(self.first.raw);
        }
        if let Some(second) = self.second.get() {
            return Ok(second.raw);
        }
        let second = reusable(&self.first.pool.device, list, family)?;
        Ok(self.second.get_or_init(|| second).raw)
    }
}

fn reusable(device: &Arc<Shared>, list: &CommandList, family: u32) -> Result<CommandBuffer> {
    let mut commands = CommandBuffer::new(device, family)?;
    let whole = Piece::from(Work { list, translated: None });
    commands.record(&[whole], vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)?;
    Ok(commands)
}
