//! Pipelines: a shader matched to a layout and compiled.

mod compute;
mod interface;
mod layout;

pub use compute::{ComputePipeline, ComputePipelineDescriptor};
pub(crate) use compute::{Kernel, Variant, compile_internal};
pub(crate) use interface::Interface;
pub(crate) use layout::Layout;
pub use layout::{PipelineLayout, PipelineLayoutDescriptor};
