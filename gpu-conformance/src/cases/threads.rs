//! Several threads, and several devices.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: record_in_parallel, share_one_device, share_one_buffer, large_transfers_together);
    cases!(suite: wait_does_not_block_a_submit, several_devices_at_once);
    case!(suite: open_and_drop_devices).alone();
}

fn record_in_parallel(gpu: &Gpu) -> Outcome {
    let (adder, data, zeros) =
        (gpu.pipeline(ADD)?, gpu.buffer::<u32>(800 * BLOCK)?, gpu.buffer::<u32>(BLOCK)?);
    let commands = on_threads(8, |thread| {
        let mut encoder = gpu.encoder();
        for at in (thread..800).step_by(8) {
            let block = data.slice(at as usize * BLOCK..(at as usize + 1) * BLOCK);
            add(&mut encoder, &adder, &zeros, block, Binding::value(&at))?;
        }
        Ok(encoder.finish()?)
    });
    gpu.queue().submit(commands?)?;
    holds(&data, &Vec::from_iter((0..800).flat_map(|at| [at; BLOCK])))
}

/// Creates, writes, dispatches and reads, with results that depend on `seed`.
pub(super) fn round_trip(
    device: &Device,
    queue: &Queue,
    adder: &ComputePipeline,
    seed: u32,
) -> Outcome {
    let contents = pattern(100 << (seed % 11), seed);
    let (src, dst) = (device.buffer(contents.len())?, device.buffer(contents.len())?);
    queue.write(&src, 0, &contents)?;
    queue.run(|encoder| add(encoder, adder, &src, &dst, Binding::value(&seed)))?;
    let result =
        if seed.is_multiple_of(3) { pollster::block_on(dst.read_async()) } else { dst.read() };
    same_elements(&result?, &plus(&contents, seed))
}

fn share_one_device(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let run = |thread| {
            let (queue, adder) = (&gpu.queues()[thread as usize % 2], gpu.compute_pipeline(ADD)?);
            (0..25).try_for_each(|round| round_trip(gpu, queue, &adder, thread * 25 + round))
        };
        on_threads(8, run).map(drop)
    })
}

/// No increment is lost, and no read sees one half done.
fn share_one_buffer(gpu: &Gpu) -> Outcome {
    let (pipeline, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(2000)?);
    on_threads(8, |thread| {
        for own in 1..=25 {
            gpu.queues()[thread as usize % 2]
                .run(|encoder| increment(encoder, &pipeline, &data))?;
            let seen = data.read()?;
            check!(seen[0] >= own, "a thread saw {} increments after {own} of its own", seen[0]);
            same_elements(&seen, &[seen[0]; 2000])?;
        }
        Ok(())
    })?;
    holds(&data, &[200; 2000])
}

/// Together they want more staging memory than there is.
fn large_transfers_together(gpu: &Gpu) -> Outcome {
    let contents = pattern(6 * MIB, 1);
    let run = |thread| {
        holds(&gpu.buffer_from(&contents[thread as usize..])?, &contents[thread as usize..])
    };
    on_threads(8, run).map(drop)
}

fn wait_does_not_block_a_submit(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(INCREMENT)?;
    while_busy(gpu, |work| {
        let seen = on_threads(2, |thread| {
            if thread == 0 {
                return Ok(work.wait().map(|()| true)?);
            }
            // For the other thread to be asleep in the driver.
            std::thread::sleep(std::time::Duration::from_millis(20));
            let data = gpu.buffer_from(&[1u32])?;
            gpu.run(|encoder| increment(encoder, &pipeline, &data))?;
            let was_running = !work.is_done()?;
            holds(&data, &[2]).map(|()| was_running)
        });
        Ok(seen?[1])
    })
}

/// The adapter under test on each of the program's backends that has it.
fn on_each_backend(gpu: &Gpu) -> Result<Vec<Adapter>> {
    adapters(gpu.backends, &Options { backend: None, ..gpu.options.clone() })
}

fn several_devices_at_once(gpu: &Gpu) -> Outcome {
    let mut devices = vec![Device::clone(gpu)];
    for adapter in on_each_backend(gpu)? {
        devices.push(adapter.open(&Options::default())?);
    }
    let mut words = pattern(100, 1);
    while let Some(device) = devices.pop() {
        let (pipeline, data) = (device.compute_pipeline(INCREMENT)?, device.buffer_from(&words)?);
        device.run(|encoder| increment(encoder, &pipeline, &data))?;
        words = plus(&words, 1);
        holds(&data, &words)?;
    }
    Ok(())
}

/// Drivers have crashed when threads did this together. `--soak` scales the rounds, up to 20.
fn open_and_drop_devices(gpu: &Gpu) -> Outcome {
    let backends: Vec<_> = on_each_backend(gpu)?.iter().map(|it| it.info().backend).collect();
    let run = |thread: u32| {
        (0..(gpu.settings.soak / 1000).clamp(1, 20)).try_for_each(|round| {
            let backend = Some(backends[(thread + round) as usize % backends.len()].into());
            let device = open(gpu.backends, &Options { backend, ..gpu.options.clone() })?;
            gpu.step(round, || {
                round_trip(&device, &device.queue(), &device.compute_pipeline(ADD)?, thread)
            })
        })
    };
    on_threads(8, run).map(drop)
}
