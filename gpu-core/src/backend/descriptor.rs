//! What a backend is told about each object that it creates.

use super::{BindGroupLayout, Buffer};
use crate::{BindingLocation, BindingType, BufferUsages, ShaderStages};

/// A buffer to create.
#[derive(Clone, Copy, Debug)]
pub struct BufferDescriptor<'a> {
    /// The name for debugging tools. Like every label, it may be empty or hold NUL.
    pub label: &'a str,
    /// Bytes: a multiple of 4, and not 0.
    pub size: u64,
    /// The user's usages, and those that the front end needs.
    pub usages: BufferUsages,
}

/// A buffer range in a bind group.
#[derive(Clone, Copy)]
pub struct BindGroupEntry<'a> {
    /// The `@binding` number.
    pub binding: u32,
    /// The buffer.
    pub buffer: &'a dyn Buffer,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes.
    pub size: u64,
}

/// A binding that a pipeline's shaders use.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Where the shader declares it.
    pub location: BindingLocation,
    /// What it binds.
    pub ty: BindingType,
    /// The stages that use it.
    pub stages: ShaderStages,
    /// Whether a shader really writes it.
    pub writes: bool,
}

/// What a pipeline binds, described twice: as WebGPU's groups, and as one flat list.
#[derive(Clone, Copy)]
pub struct PipelineLayout<'a> {
    /// The layout of each group; `None` for an empty one, and where the backend makes none.
    pub groups: &'a [Option<&'a dyn BindGroupLayout>],
    /// The bindings that the shaders use, in the order of each command's bindings.
    pub slots: &'a [Slot],
    /// Bytes of immediates.
    pub immediate_size: u32,
}

/// One entry point, ready to compile.
#[derive(Clone)]
pub struct Shader {
    /// A valid module with that entry point alone, and no overrides.
    pub module: naga::Module,
    /// naga's analysis of the module.
    pub info: naga::valid::ModuleInfo,
    /// Whether the shader must be safe to run on any data. If so, the front end has bounded its loops
    /// and its indices outside buffers. The backend checks buffer and image accesses and integer
    /// division. Workgroup memory starts at zero either way.
    pub guarded: bool,
}

/// A compute pipeline to create.
#[derive(Clone, Copy)]
pub struct ComputePipelineDescriptor<'a> {
    /// The name for debugging tools.
    pub label: &'a str,
    /// What it binds.
    pub layout: PipelineLayout<'a>,
    /// What it runs.
    pub shader: &'a Shader,
}
