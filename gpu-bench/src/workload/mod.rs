//! The workloads, described once as data.
//!
//! To add one, put it in [`catalog`]. A new kind of work also needs a [`Job`] with its check,
//! and a trial in each contender that can do it.
//!
//! The examples are reached through the link `shared-examples`, since a package holds only its own folder.

mod catalog;
mod features;
mod kernel;
mod list;
mod rendering;
mod setup;
mod solve;
mod sort;
mod transfer;
pub mod transformer;

use anyhow::Result;

pub use catalog::{catalog, kernel_files};
pub use features::{Feature, Item, Uses};
pub use kernel::Kernel;
pub use list::{
    Groups, List, Mode, Queue, Shader, Slice, Step, TINY_BYTES, TINY_WORDS, tiny_input,
};
pub use rendering::{Draws, TextureTransfer};
pub use setup::{NewBuffers, NewPipelines};
pub use solve::{Solve, solver};
pub use sort::{Sort, sorter};
pub use transfer::{Direction, Transfer};
pub use transformer::Transformer;

use crate::{check, contender::Name};

/// How large the workloads are.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// As published.
    Full,
    /// Small enough for a quick run on a software driver.
    Smoke,
}

impl Scale {
    pub fn pick<T>(self, full: T, smoke: T) -> T {
        match self {
            Self::Full => full,
            Self::Smoke => smoke,
        }
    }
}

/// Workloads that share a table.
pub struct Group {
    pub name: &'static str,
    /// Whether it runs when nothing is asked for by name.
    pub default: bool,
    pub contenders: Vec<Name>,
    pub workloads: Vec<Workload>,
    /// The targets of the geometric mean, if the table ends with one.
    pub mean: Option<Vec<Target>>,
}

impl Group {
    pub fn new(name: &'static str, contenders: &[Name], workloads: Vec<Workload>) -> Self {
        Self { name, default: false, contenders: contenders.into(), workloads, mean: None }
    }
}

/// One row of a table.
pub struct Workload {
    pub name: String,
    /// What one time is for.
    pub unit: &'static str,
    pub job: Job,
    pub targets: Vec<Target>,
}

impl Workload {
    /// A workload with the target that all have: gpu-wgpu keeps up with plain wgpu.
    pub fn new(name: impl Into<String>, unit: &'static str, job: Job) -> Self {
        Self { name: name.into(), unit, job, targets: vec![Target::over_wgpu(Name::GpuWgpu, 0.9)] }
    }

    /// Adds gpu-vulkan's target.
    fn target(mut self, factor: f64, over: Baseline) -> Self {
        self.targets.insert(0, Target { contender: Name::GpuVulkan, factor, over });
        self
    }
}

/// How many times as fast as a baseline a contender should be.
pub struct Target {
    pub contender: Name,
    pub factor: f64,
    pub over: Baseline,
}

impl Target {
    fn over_wgpu(contender: Name, factor: f64) -> Self {
        Self { contender, factor, over: Baseline::Contender(Name::Wgpu) }
    }
}

/// The time that a target is measured against.
#[derive(Clone, Copy)]
pub enum Baseline {
    /// Another contender's, on the same workload.
    Contender(Name),
    /// The same contender's, on an earlier workload.
    Workload(&'static str),
}

/// The work itself. Each variant says what a trial's output is.
pub enum Job {
    /// Gives the contents of all the list's buffers, for each copy of it.
    List(List),
    /// Writes [`tiny_input`], increments it and reads it, for the next run to write. Gives the last read.
    RoundTrip {
        /// Whether the read goes through the user's own mappable buffer, as it always does in the peers.
        mapped: bool,
    },
    /// Gives what arrived.
    Transfer(Transfer),
    /// Gives `dst` after one dispatch on a cleared one.
    Kernel(Kernel),
    /// Gives the target's pixels.
    Draws(Draws),
    /// Gives what arrived.
    TextureTransfer(TextureTransfer),
    /// Gives the value in each place.
    Uses(Uses),
    /// Gives the first words of a new buffer, incremented.
    NewBuffers(NewBuffers),
    /// Creates and drops this many bind groups. Gives [`tiny_input`], incremented through the last.
    NewBindGroups(usize),
    /// Opens a device. Gives [`tiny_input`], incremented on it.
    NewDevice,
    /// Gives the result of each pipeline of the last run.
    NewPipelines(NewPipelines),
    /// Gives [`Solve::output`].
    Solve(Solve),
    /// Gives the sorted keys.
    Sort(Sort),
    /// Gives [`Transformer::output`].
    Transformer(Transformer),
}

impl Job {
    /// Compares the output of `runs` runs with the CPU's answer, if the CPU has one.
    pub fn check(&self, output: &[u32], runs: usize) -> Option<Result<()>> {
        let incremented =
            |times: usize| tiny_input().iter().map(|value| value + times as u32).collect();
        let expected: Vec<u32> = match self {
            Self::List(list) => list.expected(runs),
            Self::RoundTrip { .. } => incremented(runs),
            Self::Draws(draws) => draws.expected(),
            Self::Uses(uses) => uses.expected(),
            Self::Transfer(transfer) | Self::TextureTransfer(TextureTransfer { transfer, .. }) => {
                return Some(check::exact(output, &transfer.payload()));
            }
            Self::Kernel(_) => return None,
            Self::Solve(solve) => return Some(solve.check(output)),
            Self::Sort(sort) => return Some(check::exact(output, sort.sorted())),
            Self::Transformer(transformer) => return Some(transformer.check(output)),
            Self::NewBuffers(_) => vec![1; TINY_WORDS],
            Self::NewBindGroups(_) | Self::NewDevice => incremented(1),
            Self::NewPipelines(pipelines) => pipelines.expected(),
        };
        Some(check::exact(output, &expected))
    }

    /// The size of the large buffers that a trial holds for itself.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Transfer(transfer) | Self::TextureTransfer(TextureTransfer { transfer, .. }) => {
                transfer.bytes
            }
            _ => 0,
        }
    }

    /// Why an adapter with these limits cannot hold the job, if it cannot.
    pub fn misfit(&self, limits: &wgpu::Limits) -> Option<String> {
        let (what, bytes, limit) = match self {
            Self::Kernel(Kernel { bytes, .. }) | Self::NewBuffers(NewBuffers { bytes, .. }) => {
                ("binding", *bytes, limits.max_storage_buffer_binding_size)
            }
            Self::Sort(sort) => ("binding", sort.bytes(), limits.max_storage_buffer_binding_size),
            _ => ("buffer", self.bytes(), limits.max_buffer_size),
        };
        (bytes > limit)
            .then(|| format!("it needs a {what} of {bytes} bytes, and the limit is {limit}"))
    }
}

/// Spreads indices over all 32 bits.
fn scramble(index: usize) -> u32 {
    (index as u32).wrapping_mul(2_654_435_761)
}
