//! Vulkan's failures as the contract's.

use ash::vk;
use gpu_allocator::AllocationError;
use gpu_core::DeviceError;
pub use gpu_core::backend::failed;

pub fn from_vulkan(result: vk::Result) -> DeviceError {
    match result {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY
        | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        | vk::Result::ERROR_TOO_MANY_OBJECTS => DeviceError::OutOfMemory,
        vk::Result::ERROR_DEVICE_LOST => DeviceError::Lost { reason: result.to_string() },
        _ => failed(format_args!("{result:?}")),
    }
}

pub fn from_allocator(error: AllocationError) -> DeviceError {
    match error {
        // The allocator calls it internal when the host's memory runs out.
        AllocationError::OutOfMemory
        | AllocationError::FailedToMap(_)
        | AllocationError::Internal(_) => DeviceError::OutOfMemory,
        _ => failed(error),
    }
}
