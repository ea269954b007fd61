//! Futures, on any executor.

use std::{
    future::poll_fn,
    pin::pin,
    task::{Context, Waker},
    time::Duration,
};

use super::support::*;
use crate::wrapper::Call;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: on_pollster, on_tokio_with_one_thread, on_tokio_with_many_tasks, read_is_as_of_its_call);
    cases!(suite: long_wait_does_not_poll, dropping_futures, earlier_future_wakes_first, many_pipelines);
}

/// Awaits a pipeline, a submission and a read.
async fn program(device: Device, queue: Queue, seed: u32) -> Outcome {
    let module = device.create_shader_module("", INCREMENT)?;
    let pipeline = device.create_compute_pipeline_async(&ComputePipelineDescriptor::new(&module));
    let (pipeline, data) = (pipeline.await?, device.buffer_from(&pattern(1000, seed))?);
    queue.run(|encoder| increment(encoder, &pipeline, &data))?.await?;
    queue.run(|encoder| increment(encoder, &pipeline, &data))?;
    same_elements(&data.read_async().await?, &plus(&pattern(1000, seed), 2))
}

fn on_pollster(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        gpu.queues()
            .into_iter()
            .try_for_each(|it| pollster::block_on(program(Device::clone(gpu), it, 1)))
    })
}

fn tasks(gpu: &Gpu, builder: &mut tokio::runtime::Builder, count: u32) -> Outcome {
    let runtime = builder.build().map_err(|error| failure(error.to_string()))?;
    let start = |seed| {
        runtime.spawn(program(Device::clone(gpu), gpu.queues()[seed as usize % 2].clone(), seed))
    };
    let tasks: Vec<_> = (0..count).map(start).collect();
    tasks
        .into_iter()
        .try_for_each(|task| runtime.block_on(task).map_err(|error| failure(error.to_string()))?)
}

fn on_tokio_with_one_thread(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| tasks(gpu, &mut tokio::runtime::Builder::new_current_thread(), 4))
}

fn on_tokio_with_many_tasks(gpu: &Gpu) -> Outcome {
    tasks(gpu, tokio::runtime::Builder::new_multi_thread().worker_threads(4), 24)
}

fn read_is_as_of_its_call(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (pipeline, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(2)?);
        let mut reads = Vec::new();
        for step in 0..6 {
            reads.push((step, data.read_async()));
            gpu.queues()[step as usize % 2].run(|encoder| increment(encoder, &pipeline, &data))?;
        }
        drop(data);
        reads
            .into_iter()
            .rev()
            .try_for_each(|(step, read)| same_elements(&pollster::block_on(read)?, &[step; 2]))
    })
}

fn long_wait_does_not_poll(gpu: &Gpu) -> Outcome {
    let census = Census::default();
    let asked = || census.calls(Call::Completed) + census.calls(Call::Wait);
    while_busy(&gpu.open_wrapped(census.clone())?, |work| {
        let (before, mut polls, mut future) = (asked(), 0, pin!(work.clone().into_future()));
        pollster::block_on(poll_fn(|context| {
            polls += 1;
            future.as_mut().poll(context)
        }))?;
        let asked = asked() - before;
        check!(
            polls <= 3 && asked <= 10,
            "it was polled {polls} times, and asked the backend {asked} times"
        );
        Ok(polls > 1)
    })
}

fn dropping_futures(gpu: &Gpu) -> Outcome {
    fn abandon(future: impl Future) -> bool {
        pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_pending()
    }
    let (data, module) = (gpu.buffer_from(&pattern(MIB, 1))?, gpu.create_shader_module("", ADD)?);
    while_busy(gpu, |work| {
        let was_pending = abandon(work.clone().into_future());
        abandon(data.read_async());
        drop((work.clone().into_future(), data.read_async()));
        Ok(was_pending)
    })?;
    let descriptor = ComputePipelineDescriptor::new(&module);
    drop(gpu.create_compute_pipeline_async(&descriptor));
    pollster::block_on(gpu.create_compute_pipeline_async(&descriptor))?;
    same_elements(&pollster::block_on(data.read_async())?, &pattern(MIB, 1))
}

/// A future for later work, which is already waiting, does not hold up one for earlier work.
fn earlier_future_wakes_first(gpu: &Gpu) -> Outcome {
    let mut later = Busy::new(gpu)?;
    let mut duration = Duration::from_millis(50);
    while_busy(gpu, |earlier| {
        duration *= 3;
        let last = later.start(duration)?;
        let mut waiting = pin!(last.clone().into_future());
        let was_pending =
            waiting.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending();
        pollster::block_on(earlier.clone().into_future())?;
        let seen = was_pending && !last.is_done()?;
        // On another waker than the first.
        pollster::block_on(waiting)?;
        Ok(seen)
    })?;
    later.verify()
}

fn many_pipelines(gpu: &Gpu) -> Outcome {
    let module =
        gpu.create_shader_module("", &single("override value: u32;", "out[0] = value;"))?;
    let start = |overrides: &[(&str, f64)]| {
        gpu.create_compute_pipeline_async(&ComputePipelineDescriptor {
            overrides,
            ..ComputePipelineDescriptor::new(&module)
        })
    };
    let futures: Vec<_> = (0..16).map(|value| start(&[("value", value.into())])).collect();
    refused!(
        pollster::block_on(start(&[])),
        Error::Pipeline(PipelineError::MissingOverride { .. })
    );
    (0..).zip(futures).try_for_each(|(value, it)| {
        same_elements(&output_of(gpu, &pollster::block_on(it)?, &[], 1)?, &[value])
    })
}
