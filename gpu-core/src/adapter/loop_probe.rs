//! Older lavapipe ends a shader's loops after 65,535 iterations and reports nothing. Its version
//! numbers are placeholders, so only running a loop tells.

use crate::{Adapter, Options, Result};

const ITERATIONS: u32 = 70_000;

// The steps depend on each other, so that the compiler cannot count them without the loop.
const SHADER: &str = "
@group(0) @binding(0) var<storage, read_write> data: array<u32, 2>;

@compute @workgroup_size(1)
fn main() {
    let iterations = data[0];
    var state = 0u;
    for (var i = 0u; i < iterations; i++) { state = state * 3u + (i ^ 5u); }
    data[1] = state;
}";

pub(super) fn cuts_loops_short(adapter: &Adapter) -> Result<bool> {
    if !adapter.info().name.starts_with("llvmpipe") {
        return Ok(false);
    }
    let device = adapter.open(&Options::default())?;
    let data = device.buffer_from(&[ITERATIONS, 0])?;
    let mut encoder = device.encoder();
    encoder.dispatch_workgroups(&device.compute_pipeline(SHADER)?, &[(0, data.binding())], 1)?;
    device.queue().submit(encoder.finish()?)?;
    let expected = (0..ITERATIONS).fold(0u32, |state, i| state.wrapping_mul(3).wrapping_add(i ^ 5));
    Ok(data.read()?[1] != expected)
}
