//! Recording: encoders validate commands into a list, which is then checked and planned.

mod attachment;
mod bind_state;
mod compute_pass;
mod dispatch;
mod draw;
mod encoder;
mod given;
mod grid;
mod indirect;
mod pass;
mod pass_scope;
mod plan;
mod query;
mod ranges;
mod recorder;
mod render_pass;
mod scope;
mod scratch;
mod texels;
mod timed;
mod transfer;
mod variant;
mod verdicts;

pub use attachment::{
    RenderPassColorAttachment, RenderPassDepthStencilAttachment, RenderPassDescriptor,
};
pub use compute_pass::{ComputePass, ComputePassDescriptor};
pub use encoder::{CommandBuffer, Encoder, Replay};
pub use given::BindingKey;
pub use grid::Grid;
pub use indirect::DispatchIndirectArgs;
pub(crate) use indirect::IndirectChecker;
pub(crate) use query::timestamp_converter;
pub use query::{QUERY_RESOLVE_BUFFER_ALIGNMENT, TimestampWrites};
pub(crate) use recorder::{Recorder, Recording};
pub use render_pass::RenderPass;
pub(crate) use timed::{Timing, timed};
