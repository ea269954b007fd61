//! Seeded random input. `--seed` chooses it, and `--programs` says how much.

mod calls;
mod drawing;
mod program;
mod shaders;

use std::cell::Cell;

use proptest::{
    prelude::Strategy,
    test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner},
};

use super::support::*;
use crate::check::Stop;

/// Each kind of input is split over this many cases, which can run side by side.
const SHARDS: u32 = 4;

pub(super) fn register(suite: &mut Suite) {
    for shard in 0..SHARDS {
        suite.add(format!("random/programs/{shard}"), move |gpu| {
            // Half of them run with work held back.
            let gpu = if shard % 2 == 0 { gpu } else { gpu.late()? };
            for_all(gpu, shard, program::steps(), |steps| program::run(gpu, steps))
        });
        suite.add(format!("random/invalid_calls/{shard}"), move |gpu| {
            let pipelines = calls::pipelines(gpu)?;
            for_all(gpu, shard, calls::dice(), |dice| calls::run(gpu, &pipelines, dice))
        });
        suite.add(format!("random/invalid_drawing/{shard}"), move |gpu| {
            let pipelines = drawing::pipelines(gpu)?;
            for_all(gpu, shard, calls::dice(), |dice| drawing::run(gpu, &pipelines, dice))
        });
        suite.add(format!("random/mutated_shaders/{shard}"), move |gpu| {
            for_all(gpu, shard, shaders::mutant(), |wgsl| shaders::compile_only(gpu, wgsl))
        });
    }
}

/// Checks this shard's inputs, and shrinks one that fails.
fn for_all<S: Strategy>(
    gpu: &Gpu,
    shard: u32,
    inputs: S,
    check: impl Fn(&S::Value) -> Outcome,
) -> Outcome {
    let mut runner = TestRunner::new(Config {
        cases: gpu.settings.programs.div_ceil(SHARDS),
        rng_seed: RngSeed::Fixed(
            gpu.settings.seed.wrapping_mul(SHARDS.into()).wrapping_add(shard.into()),
        ),
        failure_persistence: None,
        max_shrink_iters: 5000,
        max_shrink_time: 20_000,
        ..Config::default()
    });
    let runs = Cell::new(0);
    let result = runner.run(&inputs, |input| {
        runs.set(runs.get() + 1);
        // Whatever a failed run left pending must not count against the next.
        _ = gpu.wait_idle();
        gpu.step(format_args!("run {}", runs.get()), || check(&input)).map_err(|stop| {
            let (Stop::Failed(reason) | Stop::Skipped(reason)) = stop;
            TestCaseError::fail(reason)
        })
    });
    result.map_err(|error| match error {
        TestError::Fail(reason, input) => {
            Stop::Failed(format!("{reason}\nthe smallest input found is {input:?}"))
        }
        TestError::Abort(reason) => failure(reason.to_string()),
    })
}
