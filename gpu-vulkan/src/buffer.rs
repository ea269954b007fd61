//! Buffers.

use std::{ptr::NonNull, sync::Arc};

use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_core::{
    BufferUsages,
    backend::{self, BufferDescriptor, FAST_ALIGNMENT, HostAccess, Result},
};

use crate::{
    device::Shared,
    error::{failed, from_vulkan},
    memory::{Memory, Placement},
    owned::Owned,
};

/// Mappable device memory can be scarce, so it goes to the buffers that gain from it.
const SMALL: u64 = 256 << 10;

pub struct Buffer {
    pub handle: Owned<vk::Buffer>,
    memory: Memory,
}

impl Buffer {
    pub fn new(device: &Arc<Shared>, descriptor: &BufferDescriptor) -> Result<Self> {
        let BufferDescriptor { label, size, usages } = *descriptor;
        let mut info = vk::BufferCreateInfo::default().size(size).usage(usage_flags(usages));
        if let families @ [_, _] = &device.adapter.families[..] {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        // SAFETY: the size is within the limit and not 0, and the families are distinct.
        let handle =
            Owned::new(device, unsafe { device.raw.create_buffer(&info, None) })?.named(label);

        // SAFETY: the buffer is this device's.
        let mut requirements = unsafe { device.raw.get_buffer_memory_requirements(handle.raw) };
        // Also enough for any element type of a mapping.
        requirements.alignment = requirements.alignment.max(FAST_ALIGNMENT);
        let placement = match size {
            _ if usages.contains(BufferUsages::MAP_READ) => Placement::Readback,
            _ if usages.contains(BufferUsages::MAP_WRITE) => Placement::Upload,
            ..=SMALL => Placement::DeviceMappable,
            _ => Placement::Device,
        };
        let memory = Memory::new(device, requirements, placement, true)?;
        // SAFETY: the allocation meets the buffer's requirements, and is its alone.
        unsafe {
            device.raw.bind_buffer_memory(
                handle.raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )
        }
        .map_err(from_vulkan)?;
        Ok(Self { handle, memory })
    }
}

fn usage_flags(usages: BufferUsages) -> Usage {
    let flags = [
        (BufferUsages::INDEX, Usage::INDEX_BUFFER),
        (BufferUsages::VERTEX, Usage::VERTEX_BUFFER),
        (BufferUsages::UNIFORM, Usage::UNIFORM_BUFFER),
        (BufferUsages::STORAGE, Usage::STORAGE_BUFFER),
        (BufferUsages::INDIRECT, Usage::INDIRECT_BUFFER),
    ];
    let wanted = flags.into_iter().filter(|&(ours, _)| usages.contains(ours));
    wanted.fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, (_, flag)| all | flag)
}

// SAFETY: memory that the host can reach is coherent, and stays mapped until it is freed.
unsafe impl backend::Buffer for Buffer {
    fn host_access(&self) -> HostAccess {
        self.memory.host_access()
    }

    unsafe fn map(&self) -> Result<NonNull<u8>> {
        let address = self.memory.allocation.mapped_ptr();
        address.map(NonNull::cast).ok_or_else(|| failed("the host cannot reach this buffer"))
    }
}
