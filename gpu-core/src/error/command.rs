use std::fmt;

use strum::{IntoStaticStr, VariantNames};

use super::{Label, lines};
use crate::QueueKind;

/// Errors in recording and submitting commands.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum CommandError {
    #[error("a pass of encoder {encoder} has no pipeline set")]
    NoPipeline { encoder: Label },
    #[error("pipeline {pipeline} is given {count} on an axis; a count is from 0 to 2^32 - 1")]
    CountOutOfRange { pipeline: Label, count: i128 },
    #[error(
        "pipeline {pipeline} is given {groups:?} workgroups; the most on an axis is {limit} \
         (dispatch_threads goes past it)"
    )]
    TooManyWorkgroups { pipeline: Label, groups: [u32; 3], limit: u32 },
    #[error(
        "pipeline {pipeline} needs {groups:?} workgroups; a grid past the limit on an axis can \
         have at most 2^32 - 1 in all"
    )]
    GridTooLarge { pipeline: Label, groups: [u32; 3] },
    #[error("indirect arguments take {needed} bytes, but the slice of buffer {buffer} has {size}")]
    IndirectTooSmall { buffer: Label, size: u64, needed: u64 },
    #[error("encoder {encoder} has no debug group to pop here")]
    NoDebugGroup { encoder: Label },
    #[error("encoder {encoder} has {count} debug groups that were not popped")]
    OpenDebugGroups { encoder: Label, count: u32 },
    #[error("encoder {encoder} has a render pass that was neither ended nor dropped")]
    OpenRenderPass { encoder: Label },
    #[error("encoder {encoder} is full: it holds 2^31 commands, bindings or bytes of immediates")]
    EncoderFull { encoder: Label },
    #[error("{commands} was recorded for the {recorded:?} queue, not the {submitted:?} queue")]
    WrongQueue { commands: Label, recorded: QueueKind, submitted: QueueKind },
    #[error(
        "{} indirect commands had bad arguments and ran nothing:{}",
        .skips.len(), lines(&.skips[..skips.len().min(8)])
    )]
    IndirectSkipped { skips: Vec<Skip> },
}

/// An indirect command that ran nothing because of its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Skip {
    /// The encoder that recorded it.
    pub encoder: Label,
    /// Its place among that encoder's indirect commands, from 0.
    pub index: usize,
    /// Its pipeline.
    pub pipeline: Label,
    /// What was wrong.
    pub reason: SkipReason,
}

/// Why an indirect command was skipped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SkipReason {
    #[error("{groups:?} workgroups, where the most on an axis is {limit}")]
    TooManyWorkgroups { groups: [u32; 3], limit: u32 },
    #[error("{groups:?} workgroups, where the most in all is 2^32 - 1")]
    GridTooLarge { groups: [u32; 3] },
    #[error("{count} vertices from {first}, where the buffers hold {limit}")]
    VerticesOutOfBounds { first: u32, count: u32, limit: u32 },
    #[error("{count} indices from {first}, where the index buffer holds {limit}")]
    IndicesOutOfBounds { first: u32, count: u32, limit: u32 },
    #[error("{count} instances from {first}, where the buffers hold {limit}")]
    InstancesOutOfBounds { first: u32, count: u32, limit: u32 },
    #[error("first instance {first}, where the device lacks INDIRECT_FIRST_INSTANCE")]
    FirstInstance { first: u32 },
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { encoder, index, pipeline, reason } = self;
        write!(f, "indirect command {index} of encoder {encoder}, pipeline {pipeline}: {reason}")
    }
}
