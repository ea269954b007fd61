//! From naga's IR to a wgpu shader module.

use std::borrow::Cow;

use gpu_core::backend::Shader;
use wgpu::ShaderRuntimeChecks;

pub fn compile(device: &wgpu::Device, label: Option<&str>, shader: &Shader) -> wgpu::ShaderModule {
    let checks = match shader.guarded {
        // One switch covers indices, buffers and images, so it stays on.
        true => {
            ShaderRuntimeChecks { force_loop_bounding: false, ..ShaderRuntimeChecks::checked() }
        }
        false => ShaderRuntimeChecks::unchecked(),
    };
    let source = wgpu::ShaderSource::Naga(Cow::Owned(shader.module.clone()));
    // SAFETY: the front end has bounded a guarded shader's loops, and its user vouches for any other.
    unsafe {
        device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks)
    }
}
