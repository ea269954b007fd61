//! Conjugate gradients on the GPU.

use bytemuck::{Pod, Zeroable};
use gpu_dispatch::{Binding, Buffer, Device, DispatchIndirectArgs, Queue, Replay, Result};

pub const WGSL: &str = include_str!("solve.wgsl");

/// Iterations between two looks at the residual. It is even, since two directions take turns.
pub const ROUND: u32 = 16;
/// Rounds in one submission.
pub const ROUNDS: u32 = 8;

/// How far the solver has come.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Status {
    pub iterations: u32,
    pub converged: u32,
    /// The solver's own estimate of `|b - A x| / |b|`.
    pub residual: f32,
    dot_products: [f32; 3],
}

/// The workgroups of a dispatch: enough to fill a GPU, and few enough for each to add up all their
/// partial sums.
pub fn groups(size: u32) -> u32 {
    (size * size).div_ceil(256).min(1024)
}

/// The values of the shader's overrides.
pub fn overrides(size: u32, tolerance: f32) -> [(&'static str, f64); 3] {
    [("SIZE", size.into()), ("GROUPS", groups(size).into()), ("TOLERANCE", tolerance.into())]
}

/// Solves `A x = b`, where `A` is the five-point Laplacian on a square grid.
pub struct Solver {
    queue: Queue,
    start: Replay,
    iterate: Replay,
    status: Buffer<Status>,
    x: Buffer<f32>,
}

impl Solver {
    /// `b` holds `size` rows of `size` cells. The GPU stops when the residual is under `tolerance`.
    pub fn new(gpu: &Device, size: u32, b: &[f32], tolerance: f32) -> Result<Self> {
        let module = gpu.create_shader_module("solve.wgsl", WGSL)?;
        let [start, turn, advance, monitor] = ["start", "turn", "advance", "monitor"]
            .map(|name| module.compute_pipeline(name, &overrides(size, tolerance)));
        let (start, turn, advance, monitor) = (start?, turn?, advance?, monitor?);

        let groups = groups(size);
        let grid = || gpu.buffer::<f32>(b.len());
        let parts = || gpu.buffer::<f32>(groups as usize);
        let (b, x, r, p) = (gpu.buffer_from(b)?, grid()?, grid()?, [grid()?, grid()?]);
        let (rr_parts, pap_parts) = (parts()?, parts()?);
        let status = gpu.buffer::<Status>(1)?;
        let counts = gpu.buffer::<DispatchIndirectArgs>(1)?;
        // Each entry point takes from these what it uses.
        let [even, odd] = [0, 1].map(|now| -> [(&str, Binding); 9] {
            [
                ("b", b.binding()),
                ("x", x.binding()),
                ("r", r.binding()),
                ("p", p[now].binding()),
                ("previous_p", p[1 - now].binding()),
                ("rr_parts", rr_parts.binding()),
                ("pap_parts", pap_parts.binding()),
                ("status", status.binding()),
                ("counts", counts.binding()),
            ]
        });

        let mut encoder = gpu.encoder();
        encoder.dispatch_workgroups(&start, &odd, groups)?;
        encoder.dispatch_workgroups(&monitor, &odd, 1)?;
        let start = encoder.finish()?.into_replay()?;

        let mut encoder = gpu.encoder();
        for _ in 0..ROUNDS {
            for bindings in [&even, &odd].repeat(ROUND as usize / 2) {
                encoder.dispatch_workgroups_indirect(&turn, bindings, &counts)?;
                encoder.dispatch_workgroups_indirect(&advance, bindings, &counts)?;
            }
            encoder.dispatch_workgroups(&monitor, &odd, 1)?;
        }
        let iterate = encoder.finish()?.into_replay()?;
        Ok(Self { queue: gpu.queue(), start, iterate, status, x })
    }

    /// Starts from `x = 0`.
    pub fn start(&self) -> Result<()> {
        self.queue.submit(&self.start).map(drop)
    }

    /// Submits [`ROUNDS`] rounds. Those after convergence launch nothing.
    pub fn iterate(&self) -> Result<()> {
        self.queue.submit(&self.iterate).map(drop)
    }

    /// Waits for the iterations so far.
    pub fn status(&self) -> Result<Status> {
        Ok(self.status.read()?[0])
    }

    pub fn solution(&self) -> Result<Vec<f32>> {
        self.x.read()
    }
}
