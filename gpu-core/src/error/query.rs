use std::ops::Range;

use strum::{IntoStaticStr, VariantNames};

use super::Label;
use crate::QueryType;

/// Errors in creating, writing and resolving queries.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum QueryError {
    #[error("query set {set} has {count} queries; the most is {limit}")]
    TooMany { set: Label, count: u32, limit: u32 },
    #[error("query set {set} is for {found:?} queries, not {expected:?}")]
    WrongType { set: Label, found: QueryType, expected: QueryType },
    #[error("queries {queries:?} are not a range of query set {set}, which has {count}")]
    OutOfBounds { set: Label, queries: Range<u32>, count: u32 },
    #[error(
        "a pass must write one timestamp of query set {set}, or two different ones, not {indices:?}"
    )]
    TimestampIndices { set: Label, indices: [Option<u32>; 2] },
    #[error("the queries take {needed} bytes, but the slice of buffer {buffer} has {size}")]
    DestinationTooSmall { buffer: Label, size: u64, needed: u64 },
    #[error("this pass of encoder {encoder} has no occlusion query set")]
    NoOcclusionSet { encoder: Label },
    #[error("query {index} of query set {set} has been used in this pass already")]
    Reused { set: Label, index: u32 },
    #[error("occlusion query {index} of encoder {encoder} has not been ended")]
    StillOpen { encoder: Label, index: u32 },
    #[error("encoder {encoder} has no occlusion query to end here")]
    NotOpen { encoder: Label },
}
