//! Device memory, and which kind each object gets.

use std::{collections::VecDeque, ops::RangeInclusive, sync::Arc};

use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::{
    AllocationSizes, MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc},
};
use gpu_core::backend::{HostAccess, Result};

use crate::{adapter::Adapter, device::Shared, error::from_allocator};

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Device,
    /// Device memory that the host can also reach, if there is any left.
    DeviceMappable,
    /// Memory that the host can write: the device's if there is any left, else the system's.
    Upload,
    /// System memory, cached where possible.
    Readback,
}

/// Allocating from the driver takes milliseconds, so the last few large allocations are kept for the
/// next request that is just the same.
const SPARE_SIZES: RangeInclusive<u64> = 1 << 20..=SPARE_BYTES;
const SPARE_BYTES: u64 = 512 << 20;
const SPARE_COUNT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
struct Request {
    size: u64,
    alignment: u64,
    types: u32,
    placement: Placement,
    linear: bool,
}

/// A device's memory.
pub struct Heap {
    /// Oldest first.
    spare: VecDeque<(Request, Allocation)>,
    allocator: Allocator,
    types: Vec<Flags>,
}

impl Heap {
    pub fn new(adapter: &Adapter, device: &ash::Device) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: adapter.instance.raw.clone(),
            device: device.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(128 << 20, 32 << 20)
                .with_max_device_memblock_size(256 << 20)
                .with_max_host_memblock_size(128 << 20),
        });
        let types =
            adapter.memory.memory_types_as_slice().iter().map(|ty| ty.property_flags).collect();
        Ok(Self { spare: VecDeque::new(), allocator: allocator.map_err(from_allocator)?, types })
    }

    fn allocate(&mut self, request: Request) -> Result<Allocation> {
        let same = self.spare.iter().position(|(spare, _)| *spare == request);
        if let Some((_, allocation)) = same.and_then(|index| self.spare.remove(index)) {
            return Ok(allocation);
        }
        self.allocate_new(request).or_else(|_| {
            self.shrink_spare(0);
            self.allocate_new(request).map_err(from_allocator)
        })
    }

    fn allocate_new(&mut self, request: Request) -> gpu_allocator::Result<Allocation> {
        let Request { size, alignment, types, placement, linear } = request;
        let mut allocate = |location, needed| {
            let memory_type_bits = types & self.types_with(needed);
            self.allocator.allocate(&AllocationCreateDesc {
                name: "",
                requirements: vk::MemoryRequirements { size, alignment, memory_type_bits },
                location,
                linear,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            })
        };
        match placement {
            Placement::Device => allocate(MemoryLocation::GpuOnly, Flags::DEVICE_LOCAL),
            Placement::DeviceMappable => {
                allocate(MemoryLocation::CpuToGpu, Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE)
                    .or_else(|_| allocate(MemoryLocation::GpuOnly, Flags::DEVICE_LOCAL))
            }
            Placement::Upload => allocate(MemoryLocation::CpuToGpu, Flags::HOST_VISIBLE),
            Placement::Readback => allocate(MemoryLocation::GpuToCpu, Flags::HOST_VISIBLE),
        }
    }

    /// A mask of the memory types that have `needed`, and no flag that takes a feature to use.
    fn types_with(&self, needed: Flags) -> u32 {
        let ordinary =
            Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
        let types = (0..)
            .zip(&self.types)
            .filter(|(_, flags)| flags.contains(needed) && ordinary.contains(**flags));
        types.map(|(index, _)| 1 << index).sum()
    }

    fn release(&mut self, request: Request, allocation: Allocation) {
        if SPARE_SIZES.contains(&request.size) {
            self.spare.push_back((request, allocation));
            self.shrink_spare(SPARE_COUNT);
        } else {
            self.free(allocation);
        }
    }

    fn shrink_spare(&mut self, count: usize) {
        let bytes = |heap: &Self| heap.spare.iter().map(|(request, _)| request.size).sum::<u64>();
        while (self.spare.len() > count || bytes(self) > SPARE_BYTES)
            && let Some((_, oldest)) = self.spare.pop_front()
        {
            self.free(oldest);
        }
    }

    fn free(&mut self, allocation: Allocation) {
        if let Err(error) = self.allocator.free(allocation) {
            log::error!("memory could not be freed: {error}");
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.shrink_spare(0);
    }
}

/// An allocation, given back when it is dropped.
pub struct Memory {
    pub allocation: Allocation,
    request: Request,
    device: Arc<Shared>,
}

impl Memory {
    pub fn new(
        device: &Arc<Shared>,
        requirements: vk::MemoryRequirements,
        placement: Placement,
        linear: bool,
    ) -> Result<Self> {
        let vk::MemoryRequirements { size, alignment, memory_type_bits: types } = requirements;
        let request = Request { size, alignment, types, placement, linear };
        let allocation = device.heap.lock().allocate(request)?;
        Ok(Self { allocation, request, device: device.clone() })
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
        self.device.heap.lock().release(self.request, std::mem::take(&mut self.allocation));
    }
}
