//! The safe front end of `gpu-dispatch`, and the [`backend`] contract under it.
//!
//! Programs depend on `gpu-dispatch`, which re-exports this crate and adds the backends. Depend on
//! this crate alone to write a backend.
//!
//! ```text
//! WGSL -> reflect -> overrides -> guard -> backend ComputePipeline
//! encoder (validates) -> command list -> barrier plan -> backend CommandBuffer -> queue
//! ```

#![deny(unsafe_code)]

mod adapter;
#[allow(unsafe_code, reason = "declares the contract and makes every call through it")]
pub mod backend;
mod command;
mod device;
mod error;
mod format;
mod limits;
mod pipeline;
mod queue;
mod report;
mod resource;
mod shader;
#[cfg(feature = "present")]
mod surface;
mod types;

pub use bytemuck::{self, Pod, Zeroable};

pub use adapter::{Adapter, Options, adapters, open};
pub use backend::ledger::{MemoryKind, MemoryUse};
pub use command::{
    BindingKey, CommandBuffer, ComputePass, ComputePassDescriptor, DispatchIndirectArgs, Encoder,
    Grid, QUERY_RESOLVE_BUFFER_ALIGNMENT, RenderPass, RenderPassColorAttachment,
    RenderPassDepthStencilAttachment, RenderPassDescriptor, Replay, TimestampWrites,
};
pub use device::Device;
pub use error::*;
pub use limits::{Capabilities, Limits};
pub use pipeline::{
    ComputePipeline, ComputePipelineDescriptor, FragmentState, PipelineLayout,
    PipelineLayoutDescriptor, RenderPipeline, RenderPipelineDescriptor, VertexBufferLayout,
    VertexState, depth_state, vertex_attributes,
};
pub use queue::{Batch, Mapped, MappedMut, Queue, STAGING_LIMIT, Submission, SubmissionFuture};
pub use report::{MemoryReport, Profile, ProfileSpan, Profiler, SpanKind};
pub use resource::{
    AddressMode, BindGroup, BindGroupLayout, Binding, Buffer, BufferDescriptor, BufferSlice,
    COPY_BYTES_PER_ROW_ALIGNMENT, QUERY_SET_MAX_QUERIES, QuerySet, Sampler, SamplerDescriptor,
    Texture, TextureDescriptor, TextureSlice, TextureView, TextureViewDescriptor,
};
pub use shader::{Guard, GuardKind, ShaderModule};
pub use types::*;
pub use wgpu_types::{
    AstcBlock, AstcChannel, BlendComponent, BlendFactor, BlendOperation, BlendState, Color,
    ColorTargetState, ColorWrites, CompareFunction, DepthBiasState, DepthStencilState,
    DrawIndexedIndirectArgs, DrawIndirectArgs, Extent3d, Face, FilterMode, FrontFace, IndexFormat,
    LoadOp, MipmapFilterMode, MultisampleState, Operations, Origin3d, PolygonMode, PresentMode,
    PrimitiveState, PrimitiveTopology, SamplerBindingType, StencilFaceState, StencilOperation,
    StencilState, StoreOp, TexelCopyBufferLayout, TextureAspect, TextureDimension, TextureFormat,
    TextureSampleType, TextureViewDimension, VertexAttribute, VertexFormat, VertexStepMode,
};
#[cfg(feature = "present")]
pub use {
    backend::Window,
    surface::{Frame, Surface, SurfaceConfiguration},
};
