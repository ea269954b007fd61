//! The Vulkan backend of `gpu-dispatch`, on ash and gpu-allocator. It needs Vulkan 1.3, loads it at
//! run time, and uses extensions only where the driver has them.
//!
//! Each pipeline has one descriptor set that holds all its bindings, pushed with each command. So a
//! bind group needs no Vulkan object, and nothing has to be rebound when layouts change. Images
//! stay in the general layout for life, so every barrier but an image's first is a global one.

mod adapter;
mod buffer;
mod channel;
mod command;
mod descriptors;
mod device;
mod error;
mod features;
mod format;
mod instance;
mod memory;
mod mend;
mod owned;
mod pipeline;
mod query;
mod queue;
mod raw;
mod render_pipeline;
mod sampler;
mod shader;
#[cfg(feature = "present")]
mod surface;
mod texture;
mod translate;

pub use ash;
use gpu_core::backend::{self, Backend, Result};

pub use crate::raw::RawVulkan;

/// The backend, named `vulkan`.
#[derive(Clone, Copy, Debug)]
pub struct Vulkan;

impl Backend for Vulkan {
    fn name(&self) -> &'static str {
        "vulkan"
    }

    unsafe fn adapters(&self, validation: bool) -> Result<Vec<Box<dyn backend::Adapter>>> {
        adapter::all(instance::Instance::get(validation)?)
    }
}
