use strum::{IntoStaticStr, VariantNames};

use super::Label;
use crate::{
    BindingLocation, SamplerBindingType, ShaderStages, StorageTextureAccess, TextureFormat,
    TextureSampleType, TextureViewDimension,
};

/// Errors in a bind group layout or a pipeline layout, explicit or automatic.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum LayoutError {
    #[error("layout {layout} has binding {binding} twice")]
    DuplicateBinding { layout: Label, binding: u32 },
    #[error("layout {layout} has binding {binding}; numbers must be below {limit}")]
    BindingNumber { layout: Label, binding: u32, limit: u32 },
    #[error("binding {binding} of layout {layout} cannot be visible to {visibility:?}")]
    Visibility { layout: Label, binding: u32, visibility: ShaderStages },
    #[error("layout {layout} has {count} bindings that count towards {name}, which is {limit}")]
    TooManyBindings { layout: Label, name: &'static str, count: usize, limit: u32 },
    #[error("bind group {group} of {object} is past max_bind_groups, {limit}")]
    GroupIndex { object: Label, group: u32, limit: u32 },
    #[error("layout {layout} has {size} bytes of immediates, over max_immediate_size, {limit}")]
    ImmediatesTooLarge { layout: Label, size: u32, limit: u32 },
    #[error("layout {layout} has {size} bytes of immediates, which is not a multiple of 4")]
    ImmediatesUnaligned { layout: Label, size: u32 },
    #[error("layout {layout} reuses an automatic layout of pipeline {pipeline}")]
    AutomaticLayoutReused { layout: Label, pipeline: Label },
    #[error(
        "binding {binding} of layout {layout} is multisampled, so it must be 2D and not filterable"
    )]
    MultisampledTexture { layout: Label, binding: u32 },
    #[error("binding {binding} of layout {layout} is a storage texture, which cannot be a cube")]
    StorageCube { layout: Label, binding: u32 },
    #[error(
        "binding {binding} of layout {layout} is {access:?} storage, which {format:?} cannot be"
    )]
    StorageAccess {
        layout: Label,
        binding: u32,
        format: TextureFormat,
        access: StorageTextureAccess,
    },
}

/// Errors in what is bound, in a bind group or for a command.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum BindingError {
    #[error(
        "bind group {group} has binding {binding}, which layout {layout} lacks (an automatic \
         layout leaves out what the entry point does not use)"
    )]
    NotInLayout { group: Label, layout: Label, binding: u32 },
    #[error("the shader of pipeline {pipeline} has no {name}; it uses {found:?}")]
    Unknown { pipeline: Label, name: String, found: Vec<String> },
    #[error("{object} is given {name} twice")]
    Duplicate { object: Label, name: String },
    #[error("{object} is not given {name}")]
    Missing { object: Label, name: String },
    #[error("{name} of {object} takes {expected}, not {found}")]
    WrongKind { object: Label, name: String, expected: &'static str, found: &'static str },
    #[error("{size} bytes of buffer {buffer} are bound where at least {needed} are needed")]
    TooSmall { buffer: Label, size: u64, needed: u64 },
    #[error("{size} bytes of buffer {buffer} are bound where the most is {limit}")]
    TooLarge { buffer: Label, size: u64, limit: u64 },
    #[error(
        "{element} does not fit '{variable}' of pipeline {pipeline}; use a type with the shader's \
         layout, or cast to bytes. The shader has {layout}"
    )]
    TypeMismatch { pipeline: Label, variable: String, element: &'static str, layout: String },
    #[error("'{variable}' of pipeline {pipeline} has {needed} bytes, but the value has {size}")]
    ValueSize { pipeline: Label, variable: String, size: u64, needed: u64 },
    #[error("bind group {group} takes {expected} dynamic offsets, but is given {found}")]
    DynamicOffsetCount { group: Label, expected: usize, found: usize },
    #[error("pipeline {pipeline} needs a bind group at index {index}")]
    GroupNotSet { pipeline: Label, index: u32 },
    #[error(
        "the bind group at index {index} has layout {found}, but pipeline {pipeline} needs \
         {expected} (an automatic layout fits only its own pipeline)"
    )]
    IncompatibleGroup { pipeline: Label, index: u32, expected: Label, found: Label },
    #[error("immediates {start}..{end} must lie on multiples of 4, within {limit} bytes")]
    ImmediateRange { start: u32, end: u64, limit: u32 },
    #[error("pipeline {pipeline} reads bytes {unset} of the immediates, which are not set")]
    ImmediatesNotSet { pipeline: Label, unset: String },
    #[error(
        "{first} and {second} of pipeline {pipeline} overlap in buffer {buffer}, and one of them \
         is written"
    )]
    Aliased { pipeline: Label, buffer: Label, first: BindingLocation, second: BindingLocation },
    #[error("pipeline {pipeline} has buffer {buffer} both as writable storage and as {other}")]
    UsageConflict { pipeline: Label, buffer: Label, other: &'static str },
    #[error("view {view} has both depth and stencil; bind a view of one aspect")]
    BothAspects { view: Label },
    #[error("view {view} is {format:?}, which cannot be bound as {expected:?}")]
    SampleType { view: Label, format: TextureFormat, expected: TextureSampleType },
    #[error("view {view} is {found:?}, but is bound as {expected:?}")]
    ViewDimension { view: Label, found: TextureViewDimension, expected: TextureViewDimension },
    #[error("view {view} has {samples} samples, but is bound with multisampled: {multisampled}")]
    Multisampling { view: Label, samples: u32, multisampled: bool },
    #[error("view {view} is {found:?}, but is bound as storage of {expected:?}")]
    StorageFormat { view: Label, found: TextureFormat, expected: TextureFormat },
    #[error("view {view} has {count} mip levels, but a storage binding takes one")]
    StorageMipLevels { view: Label, count: usize },
    #[error("sampler {sampler} is {found:?}, but is bound as {expected:?}")]
    SamplerType { sampler: Label, found: SamplerBindingType, expected: SamplerBindingType },
    #[error(
        "{first} and {second} of pipeline {pipeline} share a layer and mip level of texture \
         {texture}, and one of them is writable"
    )]
    TextureAliased {
        pipeline: Label,
        texture: Label,
        first: BindingLocation,
        second: BindingLocation,
    },
}
