//! The `sort` example itself, and the same shader on plain wgpu.

use anyhow::Result;

use super::{Api, Ours, Plain, plain::Dispatch};
use crate::{
    trial::{Prepared, timed, trial},
    workload::{
        Queue, Sort,
        sorter::{self, DIGITS},
    },
};

pub fn ours<'a>(api: &'a Ours, sort: &Sort) -> Prepared<'a> {
    let gpu = &api.gpu;
    let (unsorted, keys) = (gpu.buffer_from(&sort.keys())?, gpu.buffer(sort.len)?);
    let commands = sorter::record(gpu, &keys)?;
    trial(
        keys,
        move |keys| {
            let mut encoder = gpu.encoder();
            encoder.copy_buffer(&unsorted, &*keys)?;
            gpu.queue().submit(encoder.finish()?)?.wait()?;
            timed(1, || Ok(gpu.queue().submit(&commands)?.wait()?))
        },
        |keys| Ok(keys.read()?),
    )
}

pub fn plain<'a>(api: &'a Plain, sort: &Sort) -> Prepared<'a> {
    let (unsorted, keys) =
        (api.buffer_from(&sort.keys(), false)?, api.buffer(sort.bytes(), false)?);
    let dispatches = dispatches(api, sort, &keys)?;
    trial(
        keys,
        move |keys| {
            let mut encoder = api.encoder(Queue::Main);
            api.copy(&mut encoder, &unsorted, keys, 0)?;
            api.queue.submit([encoder.finish()]);
            // Like the replay, the commands are recorded beforehand.
            let commands = api.record_pass(&dispatches).finish();
            api.wait()?;
            timed(1, || {
                api.queue.submit([commands]);
                api.wait()
            })
        },
        |keys| api.read_to_vec(None, &keys, keys.size()),
    )
}

fn dispatches(api: &Plain, sort: &Sort, keys: &wgpu::Buffer) -> Result<Vec<Dispatch>> {
    let passes = sorter::passes(sort.len);
    let groups = passes[0].groups;
    let spare = api.buffer(keys.size(), false)?;
    let counts = api.buffer(4 * u64::from(DIGITS * groups), false)?;
    let totals = api.buffer(4 * u64::from(DIGITS), false)?;

    let module = api.module(sorter::WGSL);
    let stages = [
        ("count", &[0, 1, 3][..], groups),
        ("scan", &[0, 3, 4], DIGITS),
        ("scatter", &[0, 1, 2, 3, 4], groups),
    ]
    .map(|(name, bindings, groups)| (api.compile(&module, name, &[]), bindings, groups));

    let mut dispatches = Vec::new();
    let (mut src, mut dst) = (keys, &spare);
    for pass in passes {
        let job = api.holding(&[pass], wgpu::BufferUsages::UNIFORM);
        let buffers = [&job, src, dst, &counts, &totals];
        for ((pipeline, layout), bindings, groups) in &stages {
            let entries = bindings.iter().map(|&at| (at, buffers[at as usize].slice(..)));
            dispatches.push((pipeline.clone(), api.bind(layout, entries), *groups));
        }
        (src, dst) = (dst, src);
    }
    Ok(dispatches)
}
