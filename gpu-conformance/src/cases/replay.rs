//! Commands that are recorded once and submitted many times.

use super::{indirect::skips_of, queue::append_digit, support::*};
use crate::wrapper::Call;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: while_in_flight, among_other_work, sees_new_parameters, keeps_its_values_and_writes);
    cases!(suite: checks_indirect_arguments_on_every_run, does_not_zero_again, is_translated_once, from_many_threads);
}

fn incrementing(gpu: &Gpu, queue: &Queue, data: &Buffer<u32>, times: u32) -> Result<Replay> {
    let pipeline = gpu.pipeline(INCREMENT)?;
    queue.record(|it| (0..times).try_for_each(|_| increment(it, &pipeline, data)))?.into_replay()
}

fn while_in_flight(gpu: &Gpu) -> Outcome {
    for queue in gpu.queues() {
        let data = gpu.buffer::<u32>(1000)?;
        let replay = incrementing(gpu, &queue, &data, 300)?;
        (0..4).try_for_each(|_| queue.submit(&replay).map(drop))?;
        queue.submit([&replay, &replay])?;
        drop(replay);
        holds(&data, &[1800; 1000])?;
    }
    Ok(())
}

fn among_other_work(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let ([main, compute], out) = (gpu.queues(), gpu.buffer::<u32>(1)?);
        let one = append_digit(gpu, &main, &out, 1)?.into_replay()?;
        let two = append_digit(gpu, &compute, &out, 2)?.into_replay()?;
        main.submit([
            Batch::from(&one),
            append_digit(gpu, &main, &out, 3)?.into(),
            Batch::from(&one),
        ])?;
        compute.submit(&two)?;
        main.submit(&one)?;
        compute.submit(&two)?;
        holds(&out, &[131_212])
    })
}

fn sees_new_parameters(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (adder, amount) = (gpu.pipeline(ADD)?, gpu.buffer::<u32>(1)?);
        let (total, next) = (gpu.buffer::<u32>(1)?, gpu.buffer::<u32>(1)?);
        let commands = gpu.queue().record(|encoder| {
            add(encoder, &adder, &total, &next, amount.binding())?;
            encoder.copy_buffer(&next, &total)
        });
        let replay = commands?.into_replay()?;
        for bit in 0..20 {
            gpu.queue().write(&amount, 0, &[1 << bit])?;
            gpu.queue().submit(&replay)?;
        }
        holds(&total, &[(1 << 20) - 1])
    })
}

/// Lists that come and go in between must not be given the replay's memory.
fn keeps_its_values_and_writes(gpu: &Gpu) -> Outcome {
    let (adder, src, dst) = (gpu.pipeline(ADD)?, gpu.buffer::<u32>(1)?, gpu.buffer::<u32>(1)?);
    let record = |written: u32, amount: u32| {
        gpu.queue().record(|encoder| {
            encoder.write(&src, 0, &[written])?;
            add(encoder, &adder, &src, &dst, Binding::value(&amount))
        })
    };
    let replay = record(40, 2)?.into_replay()?;
    for other in 100..105 {
        gpu.queue().submit(record(other, other)?)?.wait()?;
        gpu.queue().submit(&replay)?;
        holds(&dst, &[42])?;
    }
    Ok(())
}

fn checks_indirect_arguments_on_every_run(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (counter, count, arguments) =
            (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(1)?, gpu.buffer_from(&[1u32; 3])?);
        let replay = gpu
            .queue()
            .record(|it| count_indirect(it, &counter, &count, &arguments))?
            .into_replay()?;
        let run = |groups: u32| {
            gpu.queue()
                .write(&arguments, 0, &[groups])
                .and_then(|()| gpu.queue().submit([&replay, &replay]))
        };
        let (good, bad, good_again, bad_again) = (run(3)?, run(u32::MAX)?, run(50)?, run(1 << 30)?);
        good.wait()?;
        same(skips_of(bad.wait())?.len(), 2)?;
        good_again.wait()?;
        same(skips_of(bad_again.wait())?.len(), 2)?;
        holds(&count, &[106])
    })
}

/// A buffer's first use zeroes it, which must not become part of the replay.
fn does_not_zero_again(gpu: &Gpu) -> Outcome {
    let data = gpu.buffer::<u32>(MIB)?;
    let pipeline = gpu.pipeline(INCREMENT)?;
    let replay =
        gpu.queue().record(|it| increment(it, &pipeline, data.slice(..2)))?.into_replay()?;
    gpu.queue().write(&data, 1, &[10])?;
    for runs in 1..=3 {
        gpu.queue().submit(&replay)?;
        holds(data.slice(..3), &[runs, 10 + runs, 0])?;
    }
    Ok(())
}

fn is_translated_once(gpu: &Gpu) -> Outcome {
    let census = Census::default();
    let device = gpu.open_wrapped(census.clone())?;
    let (pipeline, data) = (device.compute_pipeline(INCREMENT)?, device.buffer::<u32>(1)?);
    let replay = device.queue().record(|it| increment(it, &pipeline, &data))?.into_replay()?;
    (0..10).try_for_each(|_| device.queue().submit(&replay).map(drop))?;
    same((census.calls(Call::CreateCommandBuffer), census.calls(Call::Submit)), (1, 10))?;
    holds(&data, &[10])
}

fn from_many_threads(gpu: &Gpu) -> Outcome {
    let data = gpu.buffer::<u32>(100)?;
    let replay = incrementing(gpu, &gpu.queue(), &data, 3)?;
    on_threads(8, |_| Ok((0..20).try_for_each(|_| gpu.queue().submit(&replay).map(drop))?))?;
    holds(&data, &[480; 100])
}
