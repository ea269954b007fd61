//! Work that keeps a GPU busy for a while, however fast it is.

use std::time::{Duration, Instant};

use gpu_core::{Batch, Buffer, Device, Replay, Result, Submission};

use crate::{
    check::{Outcome, check, failure, holds},
    gpu::QueueExt,
};

/// Each dispatch is short, to stay clear of drivers' watchdogs.
const STEPS: u32 = 50_000;

const CHURN: &str = "
@group(0) @binding(0) var<storage, read_write> state: array<u32, 3>;

@compute @workgroup_size(1)
fn churn() {
    var x = 1u;
    for (var i = 0u; i < state[0]; i++) { x = (x ^ (x >> 7u)) * 1664525u + i; }
    state[1] = x;
    state[2] += 1u;
}";

const DISPATCHES_PER_RUN: u32 = 16;

/// A chain of dispatches that count themselves.
pub struct Busy {
    replay: Replay,
    state: Buffer<u32>,
    run_time: Duration,
    runs: u32,
    device: Device,
}

impl Busy {
    pub fn new(device: &Device) -> Result<Self> {
        let (pipeline, state) =
            (device.compute_pipeline(CHURN)?, device.buffer_from(&[STEPS, 0, 0])?);
        let commands = device.queue().record(|encoder| {
            (0..DISPATCHES_PER_RUN).try_for_each(|_| {
                encoder.dispatch_workgroups(&pipeline, &[(0, state.binding())], 1)
            })
        });
        let (replay, device) = (commands?.into_replay()?, device.clone());
        let mut busy = Self { replay, state, run_time: Duration::MAX, runs: 0, device };
        // The quickest, since a first run compiles and a loaded machine only ever adds time.
        for _ in 0..4 {
            let started = Instant::now();
            busy.submit(1)?.wait()?;
            busy.run_time = busy.run_time.min(started.elapsed());
        }
        Ok(busy)
    }

    /// Submits work that takes about this long.
    pub fn start(&mut self, duration: Duration) -> Result<Submission> {
        self.submit((duration.div_duration_f64(self.run_time) as u32).clamp(1, 10_000))
    }

    fn submit(&mut self, runs: u32) -> Result<Submission> {
        self.runs += runs;
        self.device.queue().submit((0..runs).map(|_| &self.replay).collect::<Batch>())
    }

    /// Drops the commands, and checks that all that were submitted have run.
    pub fn verify(self) -> Outcome {
        drop(self.replay);
        let x =
            (0..STEPS).fold(1u32, |x, i| (x ^ (x >> 7)).wrapping_mul(1_664_525).wrapping_add(i));
        holds(&self.state, &[STEPS, x, self.runs * DISPATCHES_PER_RUN])
    }
}

/// How long the work of each try takes.
pub const TRIES: [Duration; 4] = [
    Duration::from_millis(100),
    Duration::from_millis(300),
    Duration::from_secs(1),
    Duration::from_secs(4),
];

/// Calls `observe` with ever longer work until it says that it saw what it came for before that work
/// ended. A slow machine then costs another try instead of a failure.
pub fn while_busy(
    device: &Device,
    mut observe: impl FnMut(&Submission) -> Outcome<bool>,
) -> Outcome {
    let mut busy = Busy::new(device)?;
    for duration in TRIES {
        let submission = busy.start(duration)?;
        let seen = observe(&submission)?;
        submission.wait()?;
        check!(submission.is_done()?, "work that was waited for is not done");
        if seen {
            return busy.verify();
        }
    }
    Err(failure("even seconds of work were over before the call under test returned"))
}
