//! From naga's IR to a wgpu shader module.

use std::borrow::Cow;

use gpu_core::backend::Shader;
use wgpu::ShaderRuntimeChecks;

pub fn compile(device: &wgpu::Device, label: Option<&str>, shader: &Shader) -> wgpu::ShaderModule {
    let checks = match shader.guarded {
        // One switch covers indices, buffers and images. The front end has guarded the indices, so it
        // can be off where the hardware checks the other two.
        true => ShaderRuntimeChecks {
            force_loop_bounding: false,
            bounds_checks: !is_robust(device),
            ..ShaderRuntimeChecks::checked()
        },
        false => ShaderRuntimeChecks::unchecked(),
    };
    let source = wgpu::ShaderSource::Naga(Cow::Owned(shader.module.clone()));
    // SAFETY: the front end has bounded a guarded shader's loops and indices, and its user vouches for
    // any other shader.
    unsafe {
        device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks)
    }
}

/// Whether wgpu leaves the checks of buffer and image accesses to the hardware. It does so on Vulkan
/// with robust access, which it turns on wherever it has turned on the extension.
fn is_robust(device: &wgpu::Device) -> bool {
    cfg_select! {
        any(windows, target_os = "linux", target_os = "android", target_os = "freebsd") => {
            use ash::{ext::robustness2, vk};

            // SAFETY: nothing is changed or destroyed through it.
            let Some(device) = (unsafe { device.as_hal::<wgpu::hal::api::Vulkan>() }) else {
                return false;
            };
            if !device.enabled_device_extensions().contains(&robustness2::NAME)
                || device.shared_instance().instance_api_version() < vk::API_VERSION_1_1
            {
                return false;
            }
            let mut robust = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
            let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut robust);
            let instance = device.shared_instance().raw_instance();
            // SAFETY: the instance has Vulkan 1.1, and the adapter has the extension.
            unsafe { instance.get_physical_device_features2(device.raw_physical_device(), &mut features) };
            robust.robust_buffer_access2 == vk::TRUE && robust.robust_image_access2 == vk::TRUE
        }
        _ => {
            _ = device;
            false
        }
    }
}
