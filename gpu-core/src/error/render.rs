use std::ops::Range;

use strum::{IntoStaticStr, VariantNames};

use super::Label;
use crate::{Color, IndexFormat, PrimitiveTopology, TextureFormat, VertexFormat};

/// Errors in the state of a render pipeline, and in how its shaders fit that state.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum RenderPipelineError {
    #[error("pipeline {pipeline} asks for {what}, which no device offers")]
    Unsupported { pipeline: Label, what: String },
    #[error("pipeline {pipeline} has {count} vertex buffers; the most is {limit}")]
    TooManyVertexBuffers { pipeline: Label, count: usize, limit: u32 },
    #[error(
        "vertex buffer {slot} of pipeline {pipeline} has stride {stride}; it must be a multiple of 4, up to {limit}"
    )]
    VertexStride { pipeline: Label, slot: usize, stride: u64, limit: u32 },
    #[error(
        "attribute {location} of pipeline {pipeline} ends at byte {end}, but a vertex at {limit}"
    )]
    AttributeOutOfBounds { pipeline: Label, location: u32, end: u64, limit: u64 },
    #[error(
        "attribute {location} of pipeline {pipeline} is at byte {offset}, not a multiple of {alignment}"
    )]
    AttributeUnaligned { pipeline: Label, location: u32, offset: u64, alignment: u64 },
    #[error(
        "pipeline {pipeline} has an attribute at location {location}; they must be below {limit}"
    )]
    AttributeLocation { pipeline: Label, location: u32, limit: u32 },
    #[error("pipeline {pipeline} has two attributes at location {location}")]
    DuplicateAttribute { pipeline: Label, location: u32 },
    #[error(
        "the vertex shader of pipeline {pipeline} reads location {location}, which has no attribute"
    )]
    MissingAttribute { pipeline: Label, location: u32 },
    #[error(
        "attribute {location} of pipeline {pipeline} is {format:?}, but the shader reads {shader}"
    )]
    AttributeType { pipeline: Label, location: u32, format: VertexFormat, shader: String },
    #[error("pipeline {pipeline} passes on location {location}; they must be below {limit}")]
    VaryingLocation { pipeline: Label, location: u32, limit: u32 },
    #[error(
        "pipeline {pipeline} passes {count} variables between its stages, built-ins counted; the most is {limit}"
    )]
    TooManyVaryings { pipeline: Label, count: usize, limit: u32 },
    #[error(
        "the fragment shader of pipeline {pipeline} reads location {location}, which the vertex shader does not write"
    )]
    MissingVarying { pipeline: Label, location: u32 },
    #[error(
        "pipeline {pipeline} writes location {location} as {vertex}, but reads it as {fragment}"
    )]
    VaryingMismatch { pipeline: Label, location: u32, vertex: String, fragment: String },
    #[error(
        "the stages of pipeline {pipeline} declare different types for the binding of '{variable}'"
    )]
    BindingMismatch { pipeline: Label, variable: String },
    #[error("pipeline {pipeline} has a strip index format, but its topology is {topology:?}")]
    StripIndexFormat { pipeline: Label, topology: PrimitiveTopology },
    #[error(
        "the fragment shader of pipeline {pipeline} writes location {location}; they must be below {limit}"
    )]
    OutputLocation { pipeline: Label, location: u32, limit: u32 },
    #[error(
        "the fragment shader of pipeline {pipeline} does not write target {index}, whose write mask is not empty"
    )]
    MissingOutput { pipeline: Label, index: u32 },
    #[error("target {index} of pipeline {pipeline} is {format:?}, but the shader writes {shader}")]
    OutputType { pipeline: Label, index: u32, format: TextureFormat, shader: String },
    #[error("target {index} of pipeline {pipeline} has the write mask {bits:#x}; the most is 0xf")]
    WriteMask { pipeline: Label, index: u32, bits: u32 },
    #[error("target {index} of pipeline {pipeline} is {format:?}, which cannot be blended")]
    NotBlendable { pipeline: Label, index: u32, format: TextureFormat },
    #[error(
        "target {index} of pipeline {pipeline} blends by Min or Max, whose factors must be One"
    )]
    BlendFactors { pipeline: Label, index: u32 },
    #[error(
        "target {index} of pipeline {pipeline} blends by an alpha that the shader does not write"
    )]
    BlendAlpha { pipeline: Label, index: u32 },
    #[error("pipeline {pipeline} tests or writes {aspect}, but has no target with {aspect}")]
    MissingAspect { pipeline: Label, aspect: &'static str },
    #[error("pipeline {pipeline} has a depth target, and needs {field} for it")]
    DepthIncomplete { pipeline: Label, field: &'static str },
    #[error("pipeline {pipeline} has a depth bias, which {topology:?} cannot have")]
    DepthBias { pipeline: Label, topology: PrimitiveTopology },
    #[error("pipeline {pipeline} has {value} in its depth bias, which must be finite")]
    DepthBiasValue { pipeline: Label, value: f32 },
    #[error("pipeline {pipeline} has alpha to coverage, which needs {needed}")]
    AlphaToCoverage { pipeline: Label, needed: &'static str },
}

/// Errors in the targets of a render pipeline, or in the attachments of a render pass.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AttachmentError {
    #[error("{object} has neither a colour target nor one for depth or stencil")]
    NoAttachments { object: Label },
    #[error("{object} has {count} colour targets; the most is {limit}")]
    TooManyColors { object: Label, count: usize, limit: u32 },
    #[error("the colour targets of {object} take {bytes} bytes for a sample; the most is {limit}")]
    BytesPerSample { object: Label, bytes: u32, limit: u32 },
    #[error("{object} has {format:?} as a colour target, which it cannot be")]
    NotColorRenderable { object: Label, format: TextureFormat },
    #[error("{object} has {format:?} as its target for depth or stencil, but it has neither")]
    NotDepthStencil { object: Label, format: TextureFormat },
    #[error(
        "view {view} is an attachment, so it must have one mip level, one layer and every aspect"
    )]
    NotOneImage { view: Label },
    #[error(
        "view {view} has depth slice {slice:?}; a 3D view needs one below its depth, {depth}, and others take none"
    )]
    DepthSlice { view: Label, slice: Option<u32>, depth: u32 },
    #[error("view {view} is {size:?}, but the pass's first attachment is {expected:?}")]
    SizeMismatch { view: Label, size: [u32; 2], expected: [u32; 2] },
    #[error("view {view} has {samples} samples, but the pass's first attachment has {expected}")]
    SampleCountMismatch { view: Label, samples: u32, expected: u32 },
    #[error("view {view} has the same image as another attachment of its pass")]
    Overlap { view: Label },
    #[error(
        "a resolve takes a multisampled view to one that is not, but {view} has {from} samples and its target {to}"
    )]
    ResolveSampleCount { view: Label, from: u32, to: u32 },
    #[error(
        "view {view} and its texture must have the formats of the resolve target, but {from:?} is not {to:?}"
    )]
    ResolveFormat { view: Label, from: TextureFormat, to: TextureFormat },
    #[error("view {view} is {format:?}, which cannot be resolved")]
    NotResolvable { view: Label, format: TextureFormat },
    #[error("view {view} is {format:?}, which cannot be cleared to {color:?}")]
    ClearColor { view: Label, format: TextureFormat, color: Color },
    #[error("view {view} is cleared to depth {depth}, which must be from 0 to 1")]
    ClearDepth { view: Label, depth: f32 },
    #[error("view {view} has no {aspect}, so it takes no operations for that")]
    MissingAspect { view: Label, aspect: &'static str },
}

/// Errors in recording a render pass.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum RenderPassError {
    #[error("encoder {encoder} is for the compute queue, which cannot draw")]
    ComputeQueue { encoder: Label },
    #[error("pipeline {pipeline} draws to {expected}, but the pass has {found}")]
    IncompatibleTargets { pipeline: Label, expected: String, found: String },
    #[error("pipeline {pipeline} writes {aspect}, which is read-only in this pass")]
    ReadOnlyAspect { pipeline: Label, aspect: &'static str },
    #[error("one render pass has {resource} both as {first} and as {second}")]
    UsageConflict { resource: Label, first: &'static str, second: &'static str },
    #[error(
        "viewport {rect:?} must be at most {limit} wide and high, and lie within twice that of the origin"
    )]
    Viewport { rect: [f32; 4], limit: u32 },
    #[error("the viewport's depth is {min}..{max}, which must rise within 0 to 1")]
    ViewportDepth { min: f32, max: f32 },
    #[error("the blend constant is {color:?}, which must be finite")]
    BlendConstant { color: Color },
    #[error("scissor {rect:?} reaches outside the attachments, which are {size:?}")]
    Scissor { rect: [u32; 4], size: [u32; 2] },
    #[error("vertex buffer slot {slot} is past max_vertex_buffers, {limit}")]
    VertexSlot { slot: u32, limit: u32 },
    #[error("buffer {buffer} holds {element}, but is set as indices of {format:?}")]
    IndexType { buffer: Label, element: &'static str, format: IndexFormat },
    #[error("pipeline {pipeline} needs a vertex buffer in slot {slot}")]
    VertexBufferNotSet { pipeline: Label, slot: u32 },
    #[error("an indexed draw with pipeline {pipeline} needs an index buffer")]
    IndexBufferNotSet { pipeline: Label },
    #[error(
        "pipeline {pipeline} draws strips with indices of {expected:?}, but they are {found:?}"
    )]
    StripIndexFormat { pipeline: Label, expected: Option<IndexFormat>, found: IndexFormat },
    #[error("pipeline {pipeline} is to draw {range:?}, which ends before it starts")]
    ReversedRange { pipeline: Label, range: Range<u32> },
    #[error("pipeline {pipeline} is to draw vertices {range:?}, but its buffers hold {limit}")]
    VerticesOutOfBounds { pipeline: Label, range: Range<u32>, limit: u32 },
    #[error("pipeline {pipeline} is to draw indices {range:?}, but the index buffer holds {limit}")]
    IndicesOutOfBounds { pipeline: Label, range: Range<u32>, limit: u32 },
    #[error("pipeline {pipeline} is to draw instances {range:?}, but its buffers hold {limit}")]
    InstancesOutOfBounds { pipeline: Label, range: Range<u32>, limit: u32 },
}
