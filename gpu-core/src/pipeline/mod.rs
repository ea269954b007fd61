//! Pipelines: a shader matched to a layout and compiled.

mod compute;
mod interface;
mod layout;
mod output;
mod render;
mod stage;
mod targets;
mod variant;
mod vertex;

pub use compute::{ComputePipeline, ComputePipelineDescriptor};
pub(crate) use compute::{InternalKernel, Kernel};
pub(crate) use interface::{ExpectedGroup, Interface};
pub(crate) use layout::Layout;
pub use layout::{PipelineLayout, PipelineLayoutDescriptor};
pub(crate) use render::RenderProgram;
pub use render::{
    FragmentState, RenderPipeline, RenderPipelineDescriptor, VertexBufferLayout, VertexState,
    depth_state, vertex_attributes,
};
pub(crate) use targets::Targets;
pub(crate) use variant::{Program, Variant, Variants};
