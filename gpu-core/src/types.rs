//! Plain types that users and backends share.

use std::fmt;

use crate::{
    Capabilities, Limits, SamplerBindingType, TextureFormat, TextureSampleType,
    TextureViewDimension,
};

/// What an adapter is and what it can do.
#[derive(Clone, Debug)]
pub struct AdapterInfo {
    /// The name that the driver gives it.
    pub name: String,
    /// The backend that found it, such as `vulkan` or `wgpu`.
    pub backend: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// The kind of hardware.
    pub kind: AdapterKind,
    /// The best limits that a device on it can have.
    pub limits: Limits,
    /// All the capabilities that a device on it can have.
    pub capabilities: Capabilities,
}

impl fmt::Display for AdapterInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} ({})", self.name, self.backend, self.driver)
    }
}

/// Kinds of adapter, the most preferred first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdapterKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A virtual GPU, or one that does not say.
    Other,
    /// A driver that runs on the CPU.
    Software,
}

/// The two queues of a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QueueKind {
    /// Takes every command.
    #[default]
    Main,
    /// Takes dispatches and copies.
    Compute,
}

impl QueueKind {
    pub(crate) const ALL: [Self; 2] = [Self::Main, Self::Compute];

    /// The queue that this one is not.
    pub fn other(self) -> Self {
        match self {
            Self::Main => Self::Compute,
            Self::Compute => Self::Main,
        }
    }
}

bitflags::bitflags! {
    /// What a buffer may be used for. The bits are WebGPU's.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct BufferUsages: u32 {
        /// Mapping for reading. Combines only with `COPY_DST`.
        const MAP_READ = 1;
        /// Mapping for writing. Combines only with `COPY_SRC`.
        const MAP_WRITE = 1 << 1;
        /// Reads, and the source of a copy.
        const COPY_SRC = 1 << 2;
        /// Writes, clears, and the destination of a copy.
        const COPY_DST = 1 << 3;
        /// The indices of a draw.
        const INDEX = 1 << 4;
        /// The vertices of a draw.
        const VERTEX = 1 << 5;
        /// A uniform binding.
        const UNIFORM = 1 << 6;
        /// A storage binding.
        const STORAGE = 1 << 7;
        /// The arguments of an indirect command.
        const INDIRECT = 1 << 8;
        /// The destination of resolved queries.
        const QUERY_RESOLVE = 1 << 9;
    }
}

impl BufferUsages {
    /// Both kinds of mapping.
    pub const MAPPING: Self = Self::MAP_READ.union(Self::MAP_WRITE);
}

impl Default for BufferUsages {
    /// Every usage but mapping.
    fn default() -> Self {
        Self::MAPPING.complement()
    }
}

bitflags::bitflags! {
    /// What a texture may be used for. The bits are WebGPU's.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct TextureUsages: u32 {
        /// Reads, and the source of a copy.
        const COPY_SRC = 1;
        /// Writes, and the destination of a copy.
        const COPY_DST = 1 << 1;
        /// A sampled binding.
        const TEXTURE_BINDING = 1 << 2;
        /// A storage binding.
        const STORAGE_BINDING = 1 << 3;
        /// An attachment of a render pass.
        const RENDER_ATTACHMENT = 1 << 4;
    }
}

bitflags::bitflags! {
    /// A set of shader stages. The bits are WebGPU's.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ShaderStages: u32 {
        /// Vertex shaders.
        const VERTEX = 1;
        /// Fragment shaders.
        const FRAGMENT = 1 << 1;
        /// Compute shaders.
        const COMPUTE = 1 << 2;
    }
}

/// How a shader sees a bound buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferBindingType {
    /// `var<uniform>`.
    Uniform,
    /// `var<storage, read>`.
    ReadOnlyStorage,
    /// `var<storage, read_write>`.
    Storage,
}

impl BufferBindingType {
    /// The usage that a buffer needs to be bound this way.
    pub fn usage(self) -> BufferUsages {
        match self {
            Self::Uniform => BufferUsages::UNIFORM,
            Self::ReadOnlyStorage | Self::Storage => BufferUsages::STORAGE,
        }
    }
}

/// What a shader may do with a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StorageTextureAccess {
    /// `write`.
    WriteOnly,
    /// `read`.
    ReadOnly,
    /// `read_write`, which only `R32Float`, `R32Uint` and `R32Sint` allow.
    ReadWrite,
}

/// What a layout entry binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingType {
    /// A range of a buffer.
    Buffer {
        /// How the shader sees it.
        ty: BufferBindingType,
        /// Whether `set_bind_group` gives it a further offset.
        has_dynamic_offset: bool,
        /// The fewest bytes that a bind group may bind. With 0, the dispatch checks the size.
        min_binding_size: u64,
    },
    /// A view that the shader samples or loads.
    Texture {
        /// How the shader sees its texels.
        sample_type: TextureSampleType,
        /// The view's dimension.
        view_dimension: TextureViewDimension,
        /// Whether it has several samples.
        multisampled: bool,
    },
    /// One mip level of a view, as `texture_storage_*`.
    StorageTexture {
        /// What the shader may do.
        access: StorageTextureAccess,
        /// The view's format.
        format: TextureFormat,
        /// The view's dimension.
        view_dimension: TextureViewDimension,
    },
    /// A sampler.
    Sampler(SamplerBindingType),
}

impl From<BufferBindingType> for BindingType {
    fn from(ty: BufferBindingType) -> Self {
        Self::Buffer { ty, has_dynamic_offset: false, min_binding_size: 0 }
    }
}

/// One binding of a bind group layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BindGroupLayoutEntry {
    /// The shader's `@binding` number.
    pub binding: u32,
    /// The stages that may use it.
    pub visibility: ShaderStages,
    /// What it binds.
    pub ty: BindingType,
}

/// What the queries of a set measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueryType {
    /// Whether any sample of some draws passed the tests.
    Occlusion,
    /// A time in nanoseconds.
    Timestamp,
}

/// A shader variable's `@group` and `@binding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BindingLocation {
    /// The `@group` number.
    pub group: u32,
    /// The `@binding` number.
    pub binding: u32,
}

impl fmt::Display for BindingLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@group({}) @binding({})", self.group, self.binding)
    }
}
