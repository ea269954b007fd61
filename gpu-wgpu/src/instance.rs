//! wgpu's instances.

use std::sync::OnceLock;

use wgpu::{Backends, InstanceFlags as Flags};

/// The process's instances. They are never dropped: creating one is slow, and drivers crash when
/// they are unloaded while another thread uses them.
pub fn all(validation: bool) -> &'static [wgpu::Instance; 2] {
    static INSTANCES: [OnceLock<[wgpu::Instance; 2]>; 2] = [const { OnceLock::new() }; 2];
    INSTANCES[usize::from(validation)].get_or_init(|| {
        let mut flags = Flags::empty();
        // Labels reach debugging tools only with this flag, which `WGPU_DEBUG=1` also sets.
        flags.set(Flags::DEBUG, validation || cfg!(debug_assertions));
        flags.set(Flags::VALIDATION, validation);
        // The front end checks indirect arguments. DirectX still needs wgpu's pass over them, which
        // supplies `num_workgroups`.
        let flags = flags.with_env() - Flags::VALIDATION_INDIRECT_CALL;
        [
            new(Backends::VULKAN | Backends::METAL, flags),
            new(Backends::DX12, flags | Flags::VALIDATION_INDIRECT_CALL),
        ]
    })
}

fn new(backends: Backends, flags: Flags) -> wgpu::Instance {
    let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
    wgpu::Instance::new(wgpu::InstanceDescriptor { backends, flags, ..defaults })
}
