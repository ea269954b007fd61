//! Dropping anything at any time is safe, and the last drop frees.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: drop_everything_in_flight, drop_before_submitting, drop_unfinished_work, objects_outlive_the_device_handle);
    cases!(suite: last_drop_frees, forgotten_pass);
    case!(suite: drop_the_device_in_flight).alone();
    case!(suite: unused_buffers_are_freed_without_a_submission).alone();
    case!(suite: exit_with_work_in_flight).alone();
}

/// Commands that put `pattern(1000, seed) + 3` in `out`, and hold the only handles to all else.
fn self_contained(device: &Device, out: &Buffer<u32>, seed: u32) -> Result<CommandBuffer> {
    let (adder, src) = (device.compute_pipeline(ADD)?, device.buffer_from(&pattern(1000, seed))?);
    let (middle, arguments) = (device.buffer::<u32>(1000)?, device.buffer_from(&[16u32, 1, 1])?);
    let group = group_for(
        device,
        &adder,
        &[(0, middle.binding()), (1, out.binding()), (2, Binding::value(&2u32))],
    )?;
    device.queue().record(|encoder| {
        add(encoder, &adder, &src, &middle, Binding::value(&1u32))?;
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_pipeline(&adder)?;
        pass.set_bind_group(0, &group, &[])?;
        pass.dispatch_workgroups_indirect(&arguments)
    })
}

/// Takes over any memory that was freed too early.
fn scribble(device: &Device) -> Result<Vec<Buffer<u32>>> {
    (0..4).map(|_| device.buffer_from(&[u32::MAX; 1000])).collect()
}

fn drop_everything_in_flight(gpu: &Gpu) -> Outcome {
    let out = gpu.buffer::<u32>(1000)?;
    // Made beforehand, since a driver may compile only while its queue is idle.
    let (commands, mut busy) = (self_contained(gpu, &out, 1)?, Busy::new(gpu)?);
    busy.start(TRIES[0])?;
    gpu.queue().submit(commands)?;
    let _others = scribble(gpu)?;
    busy.verify()?;
    holds(&out, &plus(&pattern(1000, 1), 3))
}

fn drop_before_submitting(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let out = gpu.buffer::<u32>(1000)?;
        let replay = self_contained(gpu, &out, 1)?.into_replay()?;
        for _ in 0..2 {
            gpu.run(|encoder| encoder.clear_buffer(&out))?.wait()?;
            let _others = scribble(gpu)?;
            gpu.queue().submit(&replay)?;
            holds(&out, &plus(&pattern(1000, 1), 3))?;
        }
        Ok(())
    })
}

fn drop_unfinished_work(gpu: &Gpu) -> Outcome {
    let out = gpu.buffer::<u32>(1000)?;
    drop(self_contained(gpu, &out, 1)?);
    drop(self_contained(gpu, &out, 2)?.into_replay()?);
    gpu.encoder().write(&out, 0, &[1])?;
    gpu.queue().write(&gpu.buffer::<u32>(MIB)?, 0, &[1])?;
    holds(&out, &[0; 1000])
}

fn objects_outlive_the_device_handle(gpu: &Gpu) -> Outcome {
    let device = open(gpu.backends, &gpu.options)?;
    let (queue, out) = (device.queue(), device.buffer::<u32>(1000)?);
    let commands = self_contained(&device, &out, 1)?;
    drop(device);
    let done = queue.submit(commands)?;
    let read = out.read_async();
    drop((queue, out, done));
    same_elements(&pollster::block_on(read)?, &plus(&pattern(1000, 1), 3))
}

fn last_drop_frees(gpu: &Gpu) -> Outcome {
    let census = Census::late();
    let device = gpu.open_wrapped(census.clone())?;
    let (pipeline, data) = (device.compute_pipeline(INCREMENT)?, device.buffer::<u32>(MIB)?);
    let group = group_for(&device, &pipeline, &[(0, data.binding())])?;
    let done = device.run(|encoder| pass_of(encoder, &pipeline, &group, &[]))?;
    drop((data, group));
    let held = census.counts().bytes;
    done.wait()?;
    same(held - census.counts().bytes, 4 * MIB as u64)?;
    pollster::block_on(device.buffer::<u32>(1)?.read_async())?;
    drop((device, pipeline, done));
    same((census.counts().bytes, census.holders()), (0, 0))
}

fn unused_buffers_are_freed_without_a_submission(gpu: &Gpu) -> Outcome {
    let (AdapterKind::Software, Some(before)) = (gpu.info().kind, memory_stats::memory_stats())
    else {
        return skip("the device's memory cannot be seen from the process");
    };
    (0..64).try_for_each(|_| gpu.buffer::<u8>(32 * MIB).map(drop))?;
    let grown = memory_stats::memory_stats()
        .map_or(0, |now| now.virtual_mem.saturating_sub(before.virtual_mem));
    check!(
        grown < 1024 * MIB,
        "{grown} bytes are still held, of 2 GiB of buffers that were dropped"
    );
    Ok(())
}

/// Safe code can skip a pass's drop.
fn forgotten_pass(gpu: &Gpu) -> Outcome {
    let (pipeline, data, mut encoder) =
        (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(1)?, gpu.encoder());
    let mut pass = super::dispatch::begin(gpu, &mut encoder, &pipeline, &[(0, data.binding())])?;
    pass.dispatch_workgroups(1)?;
    std::mem::forget(pass);
    increment(&mut encoder, &pipeline, &data)?;
    gpu.queue().submit(encoder.finish()?)?;
    holds(&data, &[2])
}

/// Starts work on a new device, and returns its only handle once that is seen to be in flight.
fn in_flight(gpu: &Gpu) -> Outcome<Submission> {
    let mut busy = Busy::new(&gpu.open()?)?;
    for duration in TRIES {
        let work = busy.start(duration)?;
        if !work.is_done()? {
            return Ok(work);
        }
    }
    Err(failure("even seconds of work were done as soon as they were submitted"))
}

/// The validation layer objects if the drop does not wait.
fn drop_the_device_in_flight(gpu: &Gpu) -> Outcome {
    in_flight(gpu).map(drop)
}

/// The runner checks the exit status.
fn exit_with_work_in_flight(gpu: &Gpu) -> Outcome {
    in_flight(gpu).map(std::mem::forget)
}
