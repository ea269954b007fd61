//! Many submissions, long lists and many objects. These run without the validation layer.

use std::time::{Duration, Instant};

use super::support::*;
use crate::wrapper::Wrapped;

pub(super) fn register(suite: &mut Suite) {
    case!(suite: soak).alone();
    cases!(suite: long_list, many_buffers_alive);
    cases!(suite: cost_per_command_is_flat, recording_ignores_other_buffers, recording_scales_with_threads);
}

/// What allocators may hold back, which a leak of 32 bytes for each of a million submissions exceeds.
const HOST_SLACK: usize = 24 * MIB;
/// The pools grow if more submissions of a round are in flight at once, by a few chunks for each.
const POOL_SLACK: usize = ROUND as usize * MIB / 4;

/// Resources come and go on both queues. After the first tenth, memory stays where it is.
fn soak(gpu: &Gpu) -> Outcome {
    let census = Census::default();
    let backend = Wrapped::new(gpu.backend.name(), gpu.backend, census.clone());
    let device = open(&[&backend], &Options { validation: false, ..gpu.options.clone() })?;
    let (adder, counter) = (device.compute_pipeline(ADD)?, device.compute_pipeline(COUNT)?);
    let count = device.buffer::<u32>(1)?;
    let submit = |step: u32| -> Result<Submission> {
        let queue = &device.queues()[step as usize / 3 % 2];
        let (zeros, arguments) =
            (device.buffer::<u32>(3 << (step % 12))?, device.buffer::<u32>(3)?);
        let group = group_for(
            &device,
            &adder,
            &[(0, zeros.binding()), (1, arguments.binding()), (2, Binding::value(&1u32))],
        )?;
        let commands = queue.record(|encoder| {
            encoder.write(&arguments, 0, &[0])?;
            pass_of(encoder, &adder, &group, &[])?;
            count_indirect(encoder, &counter, &count, &arguments)
        })?;
        if step.is_multiple_of(7) {
            queue.submit(&commands.into_replay()?)
        } else {
            queue.submit(commands)
        }
    };

    let (total, mut warm) = (gpu.settings.soak, None);
    for start in (0..total).step_by(ROUND as usize) {
        let end = total.min(start + ROUND);
        gpu.step(format_args!("submissions {start}..{end}"), || {
            (start..end).try_for_each(|step| submit(step).map(drop))?;
            holds(&count, &[end])
        })?;
        if end >= total / 10 {
            let Some(host) = memory_stats::memory_stats() else {
                return skip("this system does not tell a process's memory");
            };
            let buffers = census.counts().bytes as usize;
            let now = [("host", host.physical_mem, HOST_SLACK), ("buffer", buffers, POOL_SLACK)];
            for ((name, now, slack), (_, warm, _)) in now.into_iter().zip(*warm.get_or_insert(now))
            {
                check!(
                    now <= warm + slack,
                    "{name} memory grew from {warm} to {now} bytes by submission {end}"
                );
            }
        }
    }
    Ok(())
}

/// Submissions between two reads.
const ROUND: u32 = 32;

/// Records dispatches that count themselves in turn on each of 1,000 slices.
struct Counting {
    pipeline: ComputePipeline,
    counts: Buffer<u32>,
    device: Device,
}

impl Counting {
    fn new(gpu: &Gpu) -> Result<Self> {
        let device = gpu.open_unvalidated()?;
        Ok(Self {
            pipeline: device.compute_pipeline(COUNT)?,
            counts: device.buffer(1000 * BLOCK)?,
            device,
        })
    }

    fn record(&self, commands: usize) -> Result<CommandBuffer> {
        self.device.queue().record(|encoder| {
            (0..commands).try_for_each(|index| {
                let at = index * 7 % 1000 * BLOCK;
                encoder.dispatch_workgroups(
                    &self.pipeline,
                    &[(0, self.counts.slice(at..=at).binding())],
                    1,
                )
            })
        })
    }

    fn run(&self, commands: usize) -> Result<()> {
        self.device.queue().submit(self.record(commands)?)?.wait()
    }

    fn verify(&self, commands: usize) -> Outcome {
        let counts: Vec<_> = self.counts.read()?.into_iter().step_by(BLOCK).collect();
        same_elements(&counts, &[commands as u32 / 1000; 1000])
    }

    fn others(&self, count: usize) -> Result<Vec<Buffer<u32>>> {
        (0..count).map(|index| self.device.buffer_from(&[index as u32])).collect()
    }
}

/// `--soak` raises the size of this case and the next.
fn long_list(gpu: &Gpu) -> Outcome {
    let (counting, commands) =
        (Counting::new(gpu)?, (gpu.settings.soak as usize).max(20_000).next_multiple_of(1000));
    counting.run(commands)?;
    counting.verify(commands)
}

/// More than a driver allows allocations.
fn many_buffers_alive(gpu: &Gpu) -> Outcome {
    let counting = Counting::new(gpu)?;
    let others = counting.others((gpu.settings.soak as usize).clamp(5000, 100_000))?;
    counting.run(1000)?;
    counting.verify(1000)?;
    others.iter().zip(0..).step_by(97).try_for_each(|(buffer, index)| holds(buffer, &[index]))
}

/// The quickest of three runs, in seconds.
fn time<T>(gpu: &Gpu, mut run: impl FnMut() -> Outcome<T>) -> Outcome<f64> {
    if !gpu.settings.exclusive {
        return skip("it compares times; pass --exclusive to a release build");
    }
    let mut quickest = Duration::MAX;
    for round in 0..3 {
        let started = Instant::now();
        let _result = gpu.step(round, &mut run)?;
        quickest = quickest.min(started.elapsed());
    }
    Ok(quickest.as_secs_f64())
}

/// Leaves room for caches and page faults. A cost that grew with the size would be ten times.
const NOISE: f64 = 2.0;

fn cost_per_command_is_flat(gpu: &Gpu) -> Outcome {
    let counting = Counting::new(gpu)?;
    let each =
        |commands| time(gpu, || Ok(counting.run(commands)?)).map(|it| it * 1e6 / commands as f64);
    let (short, long) = (each(100_000)?, each(1_000_000)?);
    check!(
        long <= short * NOISE,
        "a command takes {short:.2} µs among 100,000 and {long:.2} µs among a million"
    );
    counting.verify(3 * 1_100_000)
}

fn recording_ignores_other_buffers(gpu: &Gpu) -> Outcome {
    let counting = Counting::new(gpu)?;
    let record = || time(gpu, || Ok((0..1000).try_for_each(|_| counting.record(100).map(drop))?));
    let alone = record()?;
    let _others = counting.others(100_000)?;
    let crowded = record()?;
    check!(
        crowded <= alone * NOISE,
        "recording takes {alone:.4} s, and {crowded:.4} s beside 100,000 buffers"
    );
    Ok(())
}

fn recording_scales_with_threads(gpu: &Gpu) -> Outcome {
    if std::thread::available_parallelism().map_or(1, |cores| cores.get()) < 16 {
        return skip("it needs 16 cores");
    }
    let counting = Counting::new(gpu)?;
    let record = |_| Ok((0..400).try_for_each(|_| counting.record(1000).map(drop))?);
    let speedup = 8.0 * time(gpu, || on_threads(1, record))? / time(gpu, || on_threads(8, record))?;
    check!(speedup >= 6.0, "eight threads record {speedup:.1} times as much as one");
    Ok(())
}
