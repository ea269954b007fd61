use strum::{IntoStaticStr, VariantNames};

use super::Label;
use crate::BufferUsages;

/// Errors in creating, writing, reading, copying and mapping buffers. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum BufferError {
    #[error("buffer {buffer} of {size} bytes is over max_buffer_size, {limit}")]
    TooLarge { buffer: Label, size: u64, limit: u64 },
    #[error("buffer {buffer} needs at least one usage, and only known ones, but has {usages:?}")]
    InvalidUsages { buffer: Label, usages: BufferUsages },
    #[error(
        "buffer {buffer} has {usages:?}, but MAP_READ combines only with COPY_DST, and MAP_WRITE \
         only with COPY_SRC"
    )]
    MappingUsages { buffer: Label, usages: BufferUsages },
    #[error("buffer {buffer} needs {needed:?} for this, but has {usages:?}")]
    MissingUsage { buffer: Label, needed: BufferUsages, usages: BufferUsages },
    #[error("bytes {start}..{end} are not a range of buffer {buffer}, which has {size}")]
    OutOfBounds { buffer: Label, start: u64, end: u64, size: u64 },
    #[error("byte offset {offset} in buffer {buffer} is not a multiple of {alignment}")]
    UnalignedOffset { buffer: Label, offset: u64, alignment: u64 },
    #[error("{size} bytes of buffer {buffer} are not a multiple of 4")]
    UnalignedSize { buffer: Label, size: u64 },
    #[error("{from} bytes cannot fill a destination of {to}; buffer {buffer} is the source")]
    SizeMismatch { buffer: Label, from: u64, to: u64 },
    #[error("buffer {buffer} is both the source and the destination of a copy")]
    CopyToItself { buffer: Label },
    #[error("buffer {buffer} of {size} bytes does not hold a whole number of {element}")]
    Cast { buffer: Label, size: u64, element: &'static str },
    #[error("buffer {buffer} is mapped; drop the mapping first")]
    Mapped { buffer: Label },
    #[error(
        "buffer {buffer} has {usages:?}, but a mappable buffer cannot be shared, since either side \
         could unmap it under the other; share a copy"
    )]
    SharedMappable { buffer: Label, usages: BufferUsages },
    #[error("buffer {buffer} is empty, so it cannot be shared")]
    SharedEmpty { buffer: Label },
    #[error("the memory of buffer {buffer} is not aligned for {element}; map it as bytes")]
    MappingAlignment { buffer: Label, element: &'static str },
}
