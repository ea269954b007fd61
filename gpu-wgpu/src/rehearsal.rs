//! A driver may refuse a shader whose variables do not fit, and wgpu takes any such refusal for the
//! loss of the device. So a shader at risk is first compiled on a device of its own.

use gpu_core::{
    DeviceError,
    backend::{self, Result, Shader},
};

use crate::{error::with_causes, shared::Shared};

/// Half of what NVIDIA's driver refuses, since the count here is rough.
const RISKY_BYTES: u64 = 8 << 10;

/// Fails if `create`, which compiles `shaders`, would lose `device`.
pub fn rehearse<'a, T>(
    device: &wgpu::Device,
    shaders: impl IntoIterator<Item = &'a Shader>,
    create: impl FnOnce(&wgpu::Device) -> T,
) -> Result<()> {
    let is_at_risk = shaders.into_iter().any(|shader| shader.own_bytes() >= RISKY_BYTES);
    let Some(core) = device.as_core().filter(|_| is_at_risk) else { return Ok(()) };
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("a spare, for trying a shader"),
        required_features: device.features() - wgpu::Features::all_experimental_mask(),
        required_limits: device.limits(),
        ..Default::default()
    };
    let adapter = wgpu::Adapter::from_core(core.adapter().clone());
    let opened = backend::alone(|| pollster::block_on(adapter.request_device(&descriptor)));
    let (spare, queue) = opened.map_err(|error| with_causes(&error))?;
    let spare = Shared::new(spare);
    let outcome = spare.scoped(|spare| drop(create(spare)));
    backend::alone(|| drop((spare, queue)));
    match outcome {
        Err(DeviceError::Lost { .. }) => Err(backend::uncompilable()),
        // The real device will meet any other error that matters.
        _ => Ok(()),
    }
}
