//! Faults in drivers and layers, as data. None excuses a fault of this library's.

/// A case that a driver fails through its own fault. It is reported as skipped, and a pass fails, so
/// that an entry cannot outlive its fault.
pub struct DriverFault {
    /// Part of the adapter's name.
    pub adapter: &'static str,
    /// Part of the driver's name and version.
    pub driver: &'static str,
    /// The one backend whose valid use of the driver meets the fault, if not all do.
    pub backend: Option<&'static str>,
    pub case: &'static str,
    pub evidence: &'static str,
}

pub const DRIVER_FAULTS: &[DriverFault] = &[
    DriverFault {
        adapter: "llvmpipe",
        driver: "Mesa 22.",
        backend: None,
        case: "dispatch/long_loop",
        evidence: "it ends a shader's loops after 65,535 iterations (LP_MAX_TGSI_LOOP_ITERATIONS in \
               Mesa's lp_bld_limits.h); the same case passes on Mesa 26",
    },
    DriverFault {
        adapter: "llvmpipe",
        driver: "Mesa",
        backend: Some("wgpu"),
        case: "threads/wait_does_not_block_a_submit",
        evidence: "vkQueueSubmit sleeps in lvp_pipe_sync_wait until the binary semaphore that it waits for is \
               signalled, and wgpu chains its submissions with those; the same case passes on SwiftShader",
    },
    DriverFault {
        adapter: "llvmpipe",
        driver: "Mesa 26.",
        backend: None,
        case: "faults/really_out_of_memory",
        evidence: "vkAllocateMemory takes a failed mmap for success, and with LVP_POISON_MEMORY crashes \
                   filling address -1; the same case passes on SwiftShader",
    },
    DriverFault {
        adapter: "SwiftShader",
        driver: "",
        backend: None,
        case: "texture/compressed/in_a_compute_shader",
        evidence: "it decodes compressed textures only for a draw (DescriptorSet::PrepareForSampling); the \
                   same load is right in a fragment shader, and in a compute shader on lavapipe",
    },
];

/// Parts of logged warnings that say nothing about the calls that a backend makes.
pub const HARMLESS_MESSAGES: &[&str] = &[
    // The loader's remarks on what the machine has installed.
    "Loader Message",
    // wgpu's, on a machine without the layer. The canary reports that.
    "unable to find layer",
    // The layer's advice to wgpu on 3D targets, for a Vulkan feature that is not enabled.
    "WARNING-VkImageSubresourceRange-layerCount-compatibility",
    // An attribute or an output that nothing reads, which both Vulkan and WebGPU allow.
    "OutputNotConsumed",
    // naga's SPIR-V for `sample_mask`, and for counting a storage texture's layers. gpu-vulkan mends
    // both. In gpu-wgpu only wgpu could, whose wording this is.
    "VALIDATION [VUID-SampleMask-SampleMask-04359",
    "VALIDATION [VUID-StandaloneSpirv-OpImageQuerySizeLod-04659",
    // The lines in which wgpu goes on from a message, which is itself judged.
    "wgpu_hal::vulkan::instance: \t",
];

#[cfg(test)]
mod tests {
    #[test]
    fn every_driver_fault_names_a_case() {
        for fault in super::DRIVER_FAULTS {
            assert!(crate::cases::find(fault.case).is_some(), "{}", fault.case);
        }
    }
}
