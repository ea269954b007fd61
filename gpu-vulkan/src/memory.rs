//! Device memory, and which kind each object gets.

use std::sync::Arc;

use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::{
    MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme},
};
use gpu_core::backend::{HostAccess, Result};

use crate::{device::Shared, error::from_allocator};

#[derive(Clone, Copy)]
pub enum Placement {
    Device,
    /// Device memory that the host can also reach, if there is any left.
    DeviceMappable,
    /// System memory, cached where possible. The allocator's own choice for uploads is device memory,
    /// which is scarcer, and slow for the host to read.
    Host,
}

/// An allocation, freed when it is dropped.
pub struct Memory {
    pub allocation: Allocation,
    device: Arc<Shared>,
}

impl Memory {
    pub fn new(
        device: &Arc<Shared>,
        requirements: vk::MemoryRequirements,
        placement: Placement,
        linear: bool,
    ) -> Result<Self> {
        let allocate = |location, types: u32| {
            let requirements = requirements.memory_type_bits(requirements.memory_type_bits & types);
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            let request = AllocationCreateDesc {
                name: "",
                requirements,
                location,
                linear,
                allocation_scheme,
            };
            device.allocator.lock().allocate(&request)
        };
        let on_device =
            || allocate(MemoryLocation::GpuOnly, device.memory_types(Flags::DEVICE_LOCAL));
        let allocation = match placement {
            Placement::Device => on_device(),
            Placement::DeviceMappable => {
                let types = device.memory_types(Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE);
                allocate(MemoryLocation::CpuToGpu, types).or_else(|_| on_device())
            }
            Placement::Host => {
                allocate(MemoryLocation::GpuToCpu, device.memory_types(Flags::HOST_VISIBLE))
            }
        };
        Ok(Self { allocation: allocation.map_err(from_allocator)?, device: device.clone() })
    }

    pub fn host_access(&self) -> HostAccess {
        let flags = self.allocation.memory_properties();
        if self.allocation.mapped_ptr().is_none() || !flags.contains(Flags::HOST_COHERENT) {
            HostAccess::None
        } else if flags.contains(Flags::HOST_CACHED) {
            HostAccess::Cached
        } else {
            HostAccess::Uncached
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Err(error) = self.device.allocator.lock().free(std::mem::take(&mut self.allocation))
        {
            log::error!("memory could not be freed: {error}");
        }
    }
}

impl Shared {
    /// A mask of the memory types that have `needed`, and no flag that takes a feature to use.
    fn memory_types(&self, needed: Flags) -> u32 {
        let ordinary =
            Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
        let types = (0..).zip(self.adapter.memory.memory_types_as_slice());
        types
            .filter(|(_, ty)| {
                ty.property_flags.contains(needed) && ordinary.contains(ty.property_flags)
            })
            .map(|(index, _)| 1 << index)
            .sum()
    }
}
