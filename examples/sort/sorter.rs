//! A radix sort of 32-bit keys on the GPU.

use bytemuck::{Pod, Zeroable};
use gpu_dispatch::{Binding, Buffer, Device, Replay, Result};

pub const WGSL: &str = include_str!("sort.wgsl");
/// The values of a byte.
pub const DIGITS: u32 = 256;
/// The shader's `TILE`.
const TILE: usize = 256 * 15;
/// The shader's `THREADS * RUN`.
const MOST_GROUPS: usize = 256 * 16;

/// The sort by one byte.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    shift: u32,
    pub groups: u32,
    tiles_each: u32,
}

/// The passes that sort `len` keys, of which there is at least one.
pub fn passes(len: usize) -> [Pass; 4] {
    // A few tiles for each workgroup make up for what it costs to start one.
    let tiles_each = len.div_ceil(TILE * MOST_GROUPS).max(2);
    let groups = len.div_ceil(TILE * tiles_each) as u32;
    [0, 8, 16, 24].map(|shift| Pass { shift, groups, tiles_each: tiles_each as u32 })
}

/// Commands that sort whatever `keys` holds when they run.
pub fn record(gpu: &Device, keys: &Buffer<u32>) -> Result<Replay> {
    let module = gpu.create_shader_module("sort.wgsl", WGSL)?;
    let pipeline = |name| module.compute_pipeline(name, &[]);
    let (count, scan, scatter) = (pipeline("count")?, pipeline("scan")?, pipeline("scatter")?);

    let passes = passes(keys.len());
    let spare = gpu.buffer::<u32>(keys.len())?;
    let counts = gpu.buffer::<u32>((DIGITS * passes[0].groups) as usize)?;
    let totals = gpu.buffer::<u32>(DIGITS as usize)?;

    let mut encoder = gpu.encoder();
    let (mut src, mut dst) = (keys, &spare);
    for pass in passes {
        let bindings = [
            ("job", Binding::value(&pass)),
            ("src", src.binding()),
            ("dst", dst.binding()),
            ("counts", counts.binding()),
            ("totals", totals.binding()),
        ];
        encoder.dispatch_workgroups(&count, &bindings, pass.groups)?;
        encoder.dispatch_workgroups(&scan, &bindings, DIGITS)?;
        encoder.dispatch_workgroups(&scatter, &bindings, pass.groups)?;
        (src, dst) = (dst, src);
    }
    encoder.finish()?.into_replay()
}
