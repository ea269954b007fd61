//! The trials that dispatch and transfer.

use std::{
    cell::OnceCell,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{Api, Program, in_parallel};
use crate::{
    trial::{Prepared, timed, trial},
    workload::{
        Direction, Groups, Kernel, List, Mode, Queue, Shader, Step, TINY_BYTES, Transfer,
        tiny_input,
    },
};

/// How long threads record: long enough to hide the differences between their starts.
const RECORDING: Duration = Duration::from_millis(20);
/// A kernel is dispatched for about this many microseconds at once, to hide the submission and the wait.
const KERNEL_BATCH: f64 = 10_000.0;

pub fn list<'a, A: Api>(api: &'a A, list: &'a List) -> Prepared<'a> {
    let pipeline = api.pipeline(list.shader.source())?;
    let load = |_| {
        let indirect =
            |index| list.steps.iter().take(2).any(|step| step.groups == Groups::Indirect(index));
        let buffers = list
            .buffers
            .iter()
            .enumerate()
            .map(|(index, words)| api.buffer_from(words, indirect(index)));
        Program::new(api, pipeline.clone(), buffers.collect::<Result<_>>()?, &list.sets)
    };
    let programs: std::rc::Rc<[_]> = (0..list.copies()).map(load).collect::<Result<_>>()?;
    api.flush()?;

    let steps = &list.steps[..];
    let recorded = programs.clone();
    let replay = matches!(list.mode, Mode::Replay { .. })
        .then(|| api.replay(move || api.record(Queue::Main, &recorded[0], steps)))
        .transpose()?;
    let submit = move |programs: &[Program<A>]| match (list.mode, &replay) {
        (_, Some(replay)) => replay(),
        (Mode::Fresh, _) => {
            let mut encoder = api.encoder(Queue::Main);
            let sets = steps.iter().map(|step| &list.sets[step.set][..]);
            api.dispatch_fresh(&mut encoder, &pipeline, &programs[0].buffers, sets)?;
            api.submit(Queue::Main, api.finish(encoder)?)
        }
        (Mode::SubmitEach(queue), _) => {
            steps.chunks(1).try_for_each(|step| api.run(queue, &programs[0], step))
        }
        (Mode::Pair(queue), _) => {
            api.run(Queue::Main, &programs[0], steps)?;
            api.run(queue, &programs[1], steps)
        }
        _ => api.run(Queue::Main, &programs[0], steps),
    };
    trial(
        programs,
        move |programs| {
            let time = match list.mode {
                Mode::Threads(_) => record_on_threads(api, programs, steps),
                Mode::Replay { host_only: true } => timed(steps.len(), || submit(programs)),
                _ => {
                    return timed(steps.len() * programs.len(), || {
                        submit(programs).and_then(|()| api.wait())
                    });
                }
            };
            api.wait()?;
            time
        },
        |programs| {
            let outputs =
                programs.iter().map(|program| api.gather(&program.buffers, &list.sizes()));
            Ok(outputs.collect::<Result<Vec<_>>>()?.concat())
        },
    )
}

/// Each thread records its program over and over. Its last list is submitted, for the check.
fn record_on_threads<A: Api>(api: &A, programs: &[Program<A>], steps: &[Step]) -> Result<f64> {
    let (results, microseconds) = in_parallel(programs, |program| {
        let (start, mut lists) = (Instant::now(), 0);
        loop {
            let commands = api.record(Queue::Main, program, steps)?;
            lists += 1;
            if start.elapsed() >= RECORDING {
                return Ok((lists, commands));
            }
        }
    })?;
    let lists: usize = results.iter().map(|(lists, _)| lists).sum();
    results.into_iter().try_for_each(|(_, commands)| api.submit(Queue::Main, commands))?;
    Ok(microseconds / (lists * steps.len()) as f64)
}

pub fn round_trip<A: Api>(api: &A, mapped: bool) -> Prepared<'_> {
    let program = Program::on(api, api.pipeline(Shader::Increment.source())?, &tiny_input())?;
    let (reader, host) = (api.reader(TINY_BYTES)?, api.mappable(TINY_BYTES, Direction::Down)?);
    let trip = move |values: &mut [u32]| {
        api.write(&program.buffers[0], values)?;
        let mut encoder = api.encoder(Queue::Main);
        api.dispatch(&mut encoder, &program, &[Step::tiny(0)])?;
        if !mapped {
            return api.read(&reader, Some(encoder), &program.buffers[1], values);
        }
        api.copy(&mut encoder, &program.buffers[1], &host, 0)?;
        api.submit(Queue::Main, api.finish(encoder)?)?;
        api.read_mapped(&host, values)
    };
    trial(tiny_input(), move |values| timed(1, || trip(values)), Ok)
}

pub fn transfer<'a, A: Api>(api: &'a A, transfer: &'a Transfer) -> Prepared<'a> {
    let &Transfer { direction, bytes, mapped, .. } = transfer;
    let (payload, device) = (transfer.payload(), api.buffer(bytes, false)?);
    let copy = |from: &A::Buffer, to: &A::Buffer| {
        let mut encoder = api.encoder(Queue::Main);
        api.copy(&mut encoder, from, to, 0)?;
        api.submit(Queue::Main, api.finish(encoder)?)
    };
    let read_back = move |device| api.read_to_vec(None, &device, bytes);
    if direction == Direction::Down {
        api.write(&device, &payload)?;
        api.flush()?;
    }
    match (direction, mapped) {
        (Direction::Up, false) => {
            let upload =
                move |device: &A::Buffer| api.write(device, &payload).and_then(|()| api.flush());
            trial(device, move |device| timed(1, || upload(device)), read_back)
        }
        (Direction::Down, false) => {
            let reader = api.reader(bytes)?;
            let state = (vec![0; transfer.words()], payload);
            trial(
                state,
                move |(words, _)| timed(1, || api.read(&reader, None, &device, words)),
                |(words, _)| Ok(words),
            )
        }
        // Both mapped trials end with the memory in the user's hands again.
        (Direction::Up, true) => {
            let host = api.mappable(bytes, direction)?;
            api.write_mapped(&host, &payload)?;
            let upload = move |device: &A::Buffer| {
                copy(&host, device).and_then(|()| api.write_mapped(&host, &[]))
            };
            trial(device, move |device| timed(1, || upload(device)), read_back)
        }
        (Direction::Down, true) => trial(
            api.mappable(bytes, direction)?,
            move |host| {
                timed(1, || copy(&device, host).and_then(|()| api.read_mapped(host, &mut [])))
            },
            |host| {
                let mut words = vec![0; transfer.words()];
                api.read_mapped(&host, &mut words)?;
                Ok(words)
            },
        ),
    }
}

pub fn kernel<'a, A: Api>(
    api: &'a A,
    kernel: &'a Kernel,
    shared: &OnceCell<Vec<A::Buffer>>,
) -> Prepared<'a> {
    let buffers = match shared.get() {
        Some(buffers) => buffers,
        None => {
            let src = api.buffer_from(&Kernel::input((kernel.bytes / 4) as usize), false)?;
            let dst = api.buffer(kernel.bytes, false)?;
            shared.get_or_init(|| vec![src, dst])
        }
    };
    let program =
        Program::new(api, api.pipeline(&kernel.source)?, buffers.clone(), &[kernel.set()])?;
    let step = Step { set: 0, groups: Groups::Direct(kernel.groups) };
    let mut steps = vec![step];
    trial(
        program,
        move |program| {
            let each = timed(steps.len(), || {
                api.run(Queue::Main, program, &steps).and_then(|()| api.wait())
            })?;
            steps.resize((KERNEL_BATCH / each).clamp(1.0, 256.0) as usize, step);
            Ok(each)
        },
        move |program| {
            let mut encoder = api.encoder(Queue::Main);
            api.clear(&mut encoder, &program.buffers[1])?;
            api.dispatch(&mut encoder, &program, &[step])?;
            api.read_to_vec(Some(encoder), &program.buffers[1], kernel.bytes)
        },
    )
}
