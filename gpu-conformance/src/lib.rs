//! The conformance suite for `gpu-dispatch` backends.
//!
//! The cases know only `gpu-core`, so they run on any backend. A backend's crate calls [`test()`] from
//! a test with `harness = false`, or [`command`] from a program:
//!
//! ```no_run
//! # use gpu_vulkan::Vulkan as MyBackend;
//! fn main() -> std::process::ExitCode {
//!     gpu_conformance::test(&[&MyBackend])
//! }
//! ```
//!
//! Both start the program again as worker processes, so that a case that hangs or crashes ends only
//! its worker. Call them first thing in `main`.

mod case;
mod cases;
mod check;
mod gpu;
mod known;
mod messages;
mod picture;
mod rule;
mod runner;
mod settings;
pub mod wrapper;

pub use runner::{Runner, Verdict, command, serve_if_worker, test};
pub use settings::Settings;

/// The backends that a program can test.
pub type Backends = &'static [&'static dyn gpu_core::backend::Backend];

#[cfg(all(doctest, feature = "backends"))]
#[doc = include_str!("../../docs/conformance.md")]
struct Manual;
