use std::ops::Range;

use strum::{IntoStaticStr, VariantNames};

use super::Label;
use crate::{
    Extent3d, Origin3d, TextureAspect, TextureDimension, TextureFormat, TextureUsages,
    TextureViewDimension,
};

/// Errors in creating textures, views and samplers, and in using one for what it does not allow.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum TextureError {
    #[error("{object} has format {format:?}, which no device offers")]
    UnsupportedFormat { object: Label, format: TextureFormat },
    #[error("{texture} needs at least one usage, and only known ones, but has {usages:?}")]
    InvalidUsages { texture: Label, usages: TextureUsages },
    #[error("{texture} has {usages:?}, but {format:?} in {dimension:?} allows only {allowed:?}")]
    FormatUsages {
        texture: Label,
        format: TextureFormat,
        dimension: TextureDimension,
        usages: TextureUsages,
        allowed: TextureUsages,
    },
    #[error("texture {texture} has size {size:?}; each axis must be from 1 to {limit:?}")]
    Size { texture: Label, size: Extent3d, limit: Extent3d },
    #[error("texture {texture} is {dimension:?}, but {format:?} is only for 2D textures")]
    FormatDimension { texture: Label, format: TextureFormat, dimension: TextureDimension },
    #[error("texture {texture} has size {size:?}, which is not whole blocks of {block:?}")]
    PartialBlocks { texture: Label, size: Extent3d, block: (u32, u32) },
    #[error("texture {texture} has {count} mip levels; it can have from 1 to {limit}")]
    MipLevelCount { texture: Label, count: u32, limit: u32 },
    #[error("{object} has {count} samples; the count must be 1 or 4")]
    SampleCount { object: Label, count: u32 },
    #[error("{object} is multisampled, which {format:?} cannot be")]
    MultisampledFormat { object: Label, format: TextureFormat },
    #[error("texture {texture} is multisampled, so it must be 2D with one layer and one mip level")]
    MultisampledShape { texture: Label },
    #[error(
        "texture {texture} is multisampled, so it needs RENDER_ATTACHMENT and cannot have \
         STORAGE_BINDING, but it has {usages:?}"
    )]
    MultisampledUsages { texture: Label, usages: TextureUsages },
    #[error("texture {texture} is {format:?}, which differs from {view:?} by more than sRGB")]
    IncompatibleViewFormat { texture: Label, format: TextureFormat, view: TextureFormat },
    #[error("{texture} needs {needed:?} for this, but has {usages:?}")]
    MissingUsage { texture: Label, needed: TextureUsages, usages: TextureUsages },
    #[error("texture {texture} is {format:?}, which does not have the aspect {aspect:?}")]
    MissingAspect { texture: Label, format: TextureFormat, aspect: TextureAspect },
    #[error("{format:?} is neither the format of texture {texture} nor among its view formats")]
    ViewFormat { texture: Label, format: TextureFormat },
    #[error("mip levels {levels:?} are empty, or outside the {count} of texture {texture}")]
    MipLevelRange { texture: Label, levels: Range<u32>, count: u32 },
    #[error("layers {layers:?} are empty, or outside the {count} of texture {texture}")]
    LayerRange { texture: Label, layers: Range<u32>, count: u32 },
    #[error("texture {texture} is {dimension:?} with {samples} samples, and has no {view:?} view")]
    ViewDimension {
        texture: Label,
        dimension: TextureDimension,
        samples: u32,
        view: TextureViewDimension,
    },
    #[error("a {view:?} view of texture {texture} cannot have {count} layers")]
    ViewLayerCount { texture: Label, view: TextureViewDimension, count: u32 },
    #[error("texture {texture} has size {size:?}, but the faces of a cube are square")]
    CubeNotSquare { texture: Label, size: Extent3d },
    #[error("sampler {sampler} clamps levels to {min}..{max}, which must rise from at least 0")]
    LodClamp { sampler: Label, min: f32, max: f32 },
    #[error(
        "sampler {sampler} has anisotropy {clamp}; it must be 1, or more with all filters linear"
    )]
    Anisotropy { sampler: Label, clamp: u16 },
}

/// Errors in copying, writing and reading texels.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum CopyError {
    #[error(
        "{size:?} texels from {origin:?} reach outside texture {texture}'s level of {extent:?}"
    )]
    OutOfBounds { texture: Label, origin: Origin3d, size: Extent3d, extent: Extent3d },
    #[error(
        "{size:?} texels from {origin:?} of texture {texture} are not whole blocks of {block:?}"
    )]
    PartialBlocks { texture: Label, origin: Origin3d, size: Extent3d, block: (u32, u32) },
    #[error(
        "texture {texture} has depth, stencil or multisampling, so a copy must cover whole layers \
         of {extent:?}, not {size:?}"
    )]
    PartialLayer { texture: Label, size: Extent3d, extent: Extent3d },
    #[error("texture {texture} is multisampled, so its texels cannot be copied to or from memory")]
    Multisampled { texture: Label },
    #[error(
        "aspect {aspect:?} of texture {texture}, which is {format:?}, cannot be copied {direction} \
         memory"
    )]
    AspectNotCopyable {
        texture: Label,
        format: TextureFormat,
        aspect: TextureAspect,
        direction: &'static str,
    },
    #[error("a copy of {size:?} texels of texture {texture} needs {field} in its layout")]
    LayoutIncomplete { texture: Label, size: Extent3d, field: &'static str },
    #[error("bytes_per_row is {bytes}, but must be from {needed} to {limit} for texture {texture}")]
    BytesPerRow { texture: Label, bytes: u32, needed: u32, limit: u32 },
    #[error("bytes_per_row is {bytes} for texture {texture}; an encoder needs a multiple of 256")]
    UnalignedRows { texture: Label, bytes: u32 },
    #[error("rows_per_image is {rows}, but the copy of texture {texture} has {needed} rows")]
    RowsPerImage { texture: Label, rows: u32, needed: u32 },
    #[error("the texels of texture {texture} end at byte {needed}, but there are only {size}")]
    DataTooSmall { texture: Label, size: u64, needed: u64 },
    #[error("the texels of texture {texture} take {needed} bytes, but the data has {size}")]
    DataSize { texture: Label, size: u64, needed: u64 },
    #[error("the {size} bytes of texture {texture} are not a whole number of {element}")]
    Cast { texture: Label, size: u64, element: &'static str },
    #[error("{from:?} texels cannot fill a destination of {to:?}; texture {texture} is the source")]
    SizeMismatch { texture: Label, from: Extent3d, to: Extent3d },
    #[error("texture {texture} is {from:?}, which differs from {to:?} by more than sRGB")]
    FormatMismatch { texture: Label, from: TextureFormat, to: TextureFormat },
    #[error("texture {texture} has {from} samples, but the destination has {to}")]
    SampleCountMismatch { texture: Label, from: u32, to: u32 },
    #[error("a copy between textures takes every aspect of texture {texture}, not {aspect:?}")]
    PartialAspects { texture: Label, aspect: TextureAspect },
    #[error("a copy within texture {texture} reads and writes the same layer of one mip level")]
    Overlap { texture: Label },
    #[error("texture {texture} has depth or stencil, which only the main queue can copy")]
    DepthOnComputeQueue { texture: Label },
}
