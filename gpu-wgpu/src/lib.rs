//! The wgpu backend of `gpu-dispatch`: Vulkan, Metal and DirectX 12.
//!
//! wgpu places its own barriers and zeroes its own memory. It has one queue, and encodes a replay
//! again for each submission.

mod adapter;
mod adopted;
mod bind_group;
mod buffer;
mod device;
mod error;
mod instance;
mod pipeline;
mod query;
mod queue;
mod rehearsal;
mod sampler;
mod shader;
mod shared;
mod stranded;
#[cfg(feature = "present")]
mod surface;
mod texture;
mod translate;

use gpu_core::backend::{self, Backend, Result};
pub use wgpu;

pub use crate::adopted::Adopted;

/// The backend, named `wgpu`.
#[derive(Clone, Copy, Debug)]
pub struct Wgpu;

impl Backend for Wgpu {
    fn name(&self) -> &'static str {
        "wgpu"
    }

    unsafe fn adapters(&self, validation: bool) -> Result<Vec<Box<dyn backend::Adapter>>> {
        let adapters = instance::all(validation).iter().flat_map(|instance| {
            let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
            adapters.into_iter().map(move |raw| Box::new(adapter::Adapter(raw, instance)) as _)
        });
        Ok(adapters.collect())
    }
}
