//! Doubles three numbers on the GPU.

fn main() -> gpu_dispatch::Result<()> {
    let gpu = gpu_dispatch::open()?;
    let double = gpu.compute_pipeline(include_str!("double.wgsl"))?;
    let data = gpu.buffer_from(&[1.0f32, 2.0, 3.0])?;

    let mut encoder = gpu.encoder();
    encoder.dispatch_threads(&double, &[("data", data.binding())], data.len())?;
    gpu.queue().submit(encoder.finish()?)?;

    assert_eq!(data.read()?, [2.0, 4.0, 6.0]);
    Ok(())
}
