//! What a backend is told about each object that it creates.

use super::{BindGroupLayout, Buffer, Sampler, Subresources, TextureShape, TextureView};
use crate::{
    BindingLocation, BindingType, BufferUsages, ColorTargetState, DepthStencilState,
    MultisampleState, PrimitiveState, ShaderStages, TextureFormat, TextureUsages,
    TextureViewDimension, VertexAttribute, VertexStepMode,
};

/// Where a buffer's memory should start, in bytes. One that starts inside a cache line makes each of a
/// kernel's wide accesses touch a line more.
pub const FAST_ALIGNMENT: u64 = 128;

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

/// A texture to create.
#[derive(Clone, Copy, Debug)]
pub struct TextureDescriptor<'a> {
    /// The name for debugging tools.
    pub label: &'a str,
    /// Its texels.
    pub shape: TextureShape,
    /// The user's usages.
    pub usages: TextureUsages,
    /// The other format that its views may have, which differs only in sRGB.
    pub view_format: Option<TextureFormat>,
}

/// A texture view to create.
#[derive(Clone, Debug)]
pub struct TextureViewDescriptor<'a> {
    /// The name for debugging tools.
    pub label: &'a str,
    /// The format of the aspects that it has.
    pub format: TextureFormat,
    /// How shaders address it.
    pub dimension: TextureViewDimension,
    /// Some of the texture's usages. With none but copies, the view is never used.
    pub usages: TextureUsages,
    /// The images that it has.
    pub subresources: Subresources,
}

/// One binding of a bind group.
#[derive(Clone, Copy)]
pub struct BindGroupEntry<'a> {
    /// The `@binding` number.
    pub binding: u32,
    /// What it binds.
    pub resource: BindingResource<'a>,
}

/// What a bind group binds.
#[derive(Clone, Copy)]
pub enum BindingResource<'a> {
    /// A range of a buffer.
    Buffer {
        /// The buffer.
        buffer: &'a dyn Buffer,
        /// The first byte.
        offset: u64,
        /// The number of bytes.
        size: u64,
    },
    /// A sampled or storage texture.
    View(&'a dyn TextureView),
    /// A sampler.
    Sampler(&'a dyn Sampler),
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
    /// The guards that the front end added.
    pub(crate) guards: Vec<crate::Guard>,
    /// The stack that a backend is given to compile it on.
    pub(crate) stack: crate::shader::Stack,
}

impl Shader {
    /// Roughly the bytes of its function and private variables, and of the arrays that it copies.
    pub fn own_bytes(&self) -> u64 {
        crate::shader::own_bytes(&self.module, &self.info)
    }

    /// For a device without robust buffer access, where naga's `ReadZeroSkipWrite` refuses atomics.
    ///
    /// If the shader has atomic operations on storage buffers, returns one that itself skips all
    /// writes past the end of such a buffer. Compile that with `Restrict`, which covers its reads.
    pub fn skipping_stray_writes(&self) -> Option<Self> {
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        let module = crate::shader::skip_stray_writes(&self.module)?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        let info = info.expect("the rewrite keeps a module valid");
        Some(Self { module, info, guards: self.guards.clone(), ..*self })
    }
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

/// A render pipeline to create.
#[derive(Clone, Copy)]
pub struct RenderPipelineDescriptor<'a> {
    /// The name for debugging tools.
    pub label: &'a str,
    /// What it binds.
    pub layout: PipelineLayout<'a>,
    /// The vertex shader.
    pub vertex: &'a Shader,
    /// The fragment shader, which keeps any depth that it writes within the viewport's range.
    pub fragment: Option<&'a Shader>,
    /// All else.
    pub state: &'a RenderState,
}

/// The parts of a render pipeline that are not shaders.
#[derive(Clone, Debug)]
pub struct RenderState {
    /// The layout of the vertex buffer in each slot.
    pub vertex_buffers: Vec<Option<VertexLayout>>,
    /// How vertices become primitives.
    pub primitive: PrimitiveState,
    /// The target for depth and stencil, and their tests. A read-only stencil has only `Keep`.
    pub depth_stencil: Option<DepthStencilState>,
    /// The samples of every target.
    pub multisample: MultisampleState,
    /// The colour targets. The last is not a gap.
    pub targets: Vec<Option<ColorTargetState>>,
}

/// How attributes lie in a vertex buffer.
#[derive(Clone, Debug)]
pub struct VertexLayout {
    /// Bytes from one element to the next, which may be 0.
    pub array_stride: u64,
    /// Whether there is an element for each vertex or for each instance.
    pub step_mode: VertexStepMode,
    /// What an element holds.
    pub attributes: Vec<VertexAttribute>,
}
