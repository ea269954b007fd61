//! The `solve` example itself, and the same shader on plain wgpu.

use anyhow::Result;
use bytemuck::Zeroable;

use super::{Api, Ours, Plain};
use crate::{
    trial::{Prepared, timed, trial},
    workload::{
        Queue, Solve,
        solver::{self, ROUND, ROUNDS, Solver, Status},
    },
};

pub fn ours<'a>(api: &Ours, solve: &'a Solve) -> Prepared<'a> {
    trial(
        (Solver::new(&api.gpu, solve.size, &solve.source(), Solve::TOLERANCE)?, Status::zeroed()),
        |(solver, status)| {
            timed(solve.iterations(), || {
                solver.start()?;
                for _ in 0..solve.submissions {
                    solver.iterate()?;
                    *status = solver.status()?;
                }
                Ok(())
            })
        },
        |(solver, status)| Ok(Solve::output(status, &solver.solution()?)),
    )
}

pub fn plain<'a>(api: &'a Plain, solve: &'a Solve) -> Prepared<'a> {
    trial(
        (PlainSolver::new(api, solve)?, [Status::zeroed()]),
        |(solver, status)| {
            timed(solve.iterations(), || {
                let mut next = Some(solver.record(true)?);
                for left in (0..solve.submissions).rev() {
                    api.queue.submit(next.take());
                    // The next list is recorded while the GPU runs this one.
                    next = (left > 0).then(|| solver.record(false)).transpose()?;
                    api.read_mapped(&solver.readback, bytemuck::cast_slice_mut(status))?;
                }
                Ok(())
            })
        },
        |(solver, [status])| {
            let x = api.read_to_vec(None, &solver.x, solver.x.size())?;
            Ok(Solve::output(status, bytemuck::cast_slice(&x)))
        },
    )
}

/// A pipeline, with its bind groups for even and odd iterations.
type Stage = (wgpu::ComputePipeline, [wgpu::BindGroup; 2]);

struct PlainSolver<'a> {
    api: &'a Plain,
    solve: &'a Solve,
    /// `start`, `turn`, `advance` and `monitor`.
    stages: [Stage; 4],
    x: wgpu::Buffer,
    status: wgpu::Buffer,
    counts: wgpu::Buffer,
    readback: wgpu::Buffer,
}

impl<'a> PlainSolver<'a> {
    fn new(api: &'a Plain, solve: &'a Solve) -> Result<Self> {
        let b = api.buffer_from(bytemuck::cast_slice(&solve.source()), false)?;
        let grid = || api.buffer(b.size(), false);
        let parts = || api.buffer(4 * u64::from(solver::groups(solve.size)), false);
        let (x, r, p, rr_parts, pap_parts) =
            (grid()?, grid()?, [grid()?, grid()?], parts()?, parts()?);
        let (status, counts) =
            (api.buffer(size_of::<Status>() as u64, false)?, api.buffer(12, true)?);

        let module = api.module(solver::WGSL);
        let stage = |(name, bindings): (&str, &[u32])| {
            let (pipeline, layout) =
                api.compile(&module, name, &solver::overrides(solve.size, Solve::TOLERANCE));
            let bind_groups = [0, 1].map(|now| {
                let buffers =
                    [&b, &x, &r, &p[now], &p[1 - now], &rr_parts, &pap_parts, &status, &counts];
                api.bind(&layout, bindings.iter().map(|&at| (at, buffers[at as usize].slice(..))))
            });
            (pipeline, bind_groups)
        };
        let stages = [
            ("start", &[0, 1, 2, 3, 5, 7][..]),
            ("turn", &[2, 3, 4, 5, 6, 7]),
            ("advance", &[1, 2, 3, 5, 6, 7]),
            ("monitor", &[5, 7, 8]),
        ]
        .map(stage);
        Ok(Self { api, solve, stages, readback: api.reader(status.size())?, x, status, counts })
    }

    /// One submission's iterations, perhaps after starting afresh, and then the copy of the status.
    fn record(&self, restart: bool) -> Result<wgpu::CommandBuffer> {
        let [start, turn, advance, monitor] = &self.stages;
        let groups = solver::groups(self.solve.size);
        let mut encoder = self.api.encoder(Queue::Main);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut dispatch =
            |(pipeline, bind_groups): &Stage, iteration: u32, groups: Option<u32>| {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &bind_groups[iteration as usize % 2], &[]);
                match groups {
                    Some(groups) => pass.dispatch_workgroups(groups, 1, 1),
                    None => pass.dispatch_workgroups_indirect(&self.counts, 0),
                }
            };
        if restart {
            dispatch(start, 1, Some(groups));
            dispatch(monitor, 1, Some(1));
        }
        for _ in 0..ROUNDS {
            for iteration in 0..ROUND {
                dispatch(turn, iteration, self.solve.direct.then_some(groups));
                dispatch(advance, iteration, self.solve.direct.then_some(groups));
            }
            dispatch(monitor, 1, Some(1));
        }
        drop(pass);
        self.api.copy(&mut encoder, &self.status, &self.readback, 0)?;
        Ok(encoder.finish())
    }
}
