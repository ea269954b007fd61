//! Recording: encoders validate commands into a list, which is then checked and planned.

mod bind_state;
mod dispatch;
mod encoder;
mod given;
mod grid;
mod indirect;
mod pass;
mod plan;
mod ranges;
mod recorder;
mod scope;
mod scratch;
mod texels;
mod transfer;

pub use encoder::{CommandBuffer, Encoder, Replay};
pub use given::BindingKey;
pub use grid::Grid;
pub use indirect::DispatchIndirectArgs;
pub(crate) use indirect::IndirectChecker;
pub use pass::ComputePass;
pub(crate) use recorder::{Recorder, Recording};
