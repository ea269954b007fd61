//! The trials that create things.

use anyhow::{Context, Result};

use super::{Api, Name, Program, in_parallel};
use crate::{
    adapter::Adapter,
    trial::{Prepared, timed, trial},
    workload::{NewBuffers, NewPipelines, Queue, Shader, Slice, Step, TINY_BYTES, tiny_input},
};

pub fn buffers<'a, A: Api>(
    api: &'a A,
    &NewBuffers { bytes, count, used }: &NewBuffers,
) -> Prepared<'a> {
    let pipeline = api.pipeline(Shader::Increment.source())?;
    let set = [Slice::new(0, 0, bytes), Slice::new(1, 1, TINY_BYTES)];
    let use_new = move |encoder: &mut A::Encoder, result: &A::Buffer| {
        let buffers = [api.buffer(bytes, false)?, result.clone()];
        api.dispatch_fresh(encoder, &pipeline, &buffers, [&set[..]].into_iter())
    };
    trial(
        (api.buffer(TINY_BYTES, false)?, use_new),
        move |(result, use_new)| {
            timed(count, || {
                if !used {
                    (0..count).try_for_each(|_| api.buffer(bytes, false).map(drop))?;
                    return api.wait();
                }
                let mut encoder = api.encoder(Queue::Main);
                (0..count).try_for_each(|_| use_new(&mut encoder, result))?;
                api.submit(Queue::Main, api.finish(encoder)?)?;
                api.wait()
            })
        },
        move |(result, use_new)| {
            let mut encoder = api.encoder(Queue::Main);
            if !used {
                use_new(&mut encoder, &result)?;
            }
            api.read_to_vec(Some(encoder), &result, TINY_BYTES)
        },
    )
}

pub fn bind_groups<A: Api>(api: &A, count: usize) -> Prepared<'_> {
    let set = Slice::pair(0, 1);
    let renew = move |program: &mut Program<A>| {
        program.bind_groups[0] = api.bind_group(&program.pipeline, &program.buffers, &set)?;
        Ok(())
    };
    trial(
        Program::on(api, api.pipeline(Shader::Increment.source())?, &tiny_input())?,
        move |program| timed(count, || (0..count).try_for_each(|_| renew(program))),
        |program| one_group(api, &program, TINY_BYTES),
    )
}

pub fn device<'a, A: Api + 'a>(adapter: &'a Adapter, name: Name) -> Prepared<'a> {
    trial(
        None,
        move |device| {
            // Closing the last one is not part of the time.
            *device = None;
            timed(1, || A::open(adapter, name).map(|api| *device = Some(api)))
        },
        |device| {
            let api = device.context("no device was opened")?;
            let program =
                Program::on(&api, api.pipeline(Shader::Increment.source())?, &tiny_input())?;
            one_group(&api, &program, TINY_BYTES)
        },
    )
}

pub fn pipelines<'a, A: Api>(
    api: &'a A,
    &NewPipelines { threads, each }: &NewPipelines,
) -> Prepared<'a> {
    trial(
        Vec::new(),
        move |pipelines| {
            let sources: Vec<Vec<_>> = (0..threads)
                .map(|_| (0..each).map(|_| NewPipelines::unseen_source()).collect())
                .collect();
            let create =
                |sources: &Vec<String>| sources.iter().map(|source| api.pipeline(source)).collect();
            let (created, microseconds): (Vec<Vec<_>>, _) = in_parallel(&sources, create)?;
            *pipelines = created.concat();
            Ok(microseconds / (threads * each) as f64)
        },
        |pipelines| {
            let input = NewPipelines::input();
            let square = |pipeline| {
                one_group(api, &Program::on(api, pipeline, &input)?, 4 * input.len() as u64)
            };
            Ok(pipelines.into_iter().map(square).collect::<Result<Vec<_>>>()?.concat())
        },
    )
}

/// Runs one group of a program and reads its `dst`.
fn one_group<A: Api>(api: &A, program: &Program<A>, bytes: u64) -> Result<Vec<u32>> {
    api.run(Queue::Main, program, &[Step::tiny(0)])?;
    api.read_to_vec(None, &program.buffers[1], bytes)
}
