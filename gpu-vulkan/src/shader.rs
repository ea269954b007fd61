//! From naga's IR to a Vulkan shader module.

use std::sync::Arc;

use ash::vk;
use gpu_core::{
    Capabilities,
    backend::{Result, Shader, Slot},
};
use naga::{
    back::spv::{self, Capability},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
};

use crate::{adapter::Adapter, device::Shared, error::failed, mend::mend, owned::Owned};

/// Compiles `shader` with each slot at its index in descriptor set 0.
pub fn compile(
    device: &Arc<Shared>,
    shader: &Shader,
    slots: &[Slot],
) -> Result<Owned<vk::ShaderModule>> {
    let features = &device.adapter.features;
    let policy = |robust: vk::Bool32, otherwise| match shader.guarded && robust == vk::FALSE {
        true => otherwise,
        false => BoundsCheckPolicy::Unchecked,
    };
    let buffer =
        policy(features.robustness2.robust_buffer_access2, BoundsCheckPolicy::ReadZeroSkipWrite);
    let skipping = (buffer != BoundsCheckPolicy::Unchecked).then(|| shader.skipping_stray_writes());
    let (shader, buffer) = match &skipping {
        Some(Some(skipping)) => (skipping, BoundsCheckPolicy::Restrict),
        _ => (shader, buffer),
    };
    let options = spv::Options {
        lang_version: (1, 6),
        flags: spv::WriterFlags::FORCE_POINT_SIZE,
        fake_missing_bindings: false,
        binding_map: (0..)
            .zip(slots)
            .map(|(binding, slot)| {
                (
                    slot.location.into(),
                    spv::BindingInfo {
                        descriptor_set: 0,
                        binding,
                        binding_array_size: None,
                        external_texture: false,
                    },
                )
            })
            .collect(),
        capabilities: Some(capabilities(&device.adapter).collect()),
        bounds_check_policies: BoundsCheckPolicies {
            // The front end has seen to these indices, and to loops.
            index: BoundsCheckPolicy::Unchecked,
            buffer,
            image_load: policy(features.vulkan13.robust_image_access, BoundsCheckPolicy::Restrict),
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        force_loop_bounding: false,
        use_storage_input_output_16: features.vulkan11.storage_input_output16 == vk::TRUE,
        emit_int_div_checks: shader.guarded,
        ..spv::Options::default()
    };
    let entry = &shader.module.entry_points[0];
    let entry = spv::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
    let words = spv::write_vec(&shader.module, &shader.info, &options, Some(&entry));
    let words = mend(&words.map_err(failed)?);
    let info = vk::ShaderModuleCreateInfo::default().code(&words);
    // SAFETY: naga writes valid SPIR-V, with only capabilities that the device has turned on.
    Owned::new(device, unsafe { device.raw.create_shader_module(&info, None) })
}

/// The SPIR-V capabilities that the device has turned on.
fn capabilities(adapter: &Adapter) -> impl Iterator<Item = Capability> {
    use Capability::*;
    let has = |capability| adapter.info.capabilities.contains(capability);
    let groups: [(bool, &[Capability]); _] = [
        (
            true,
            &[
                Shader,
                Matrix,
                Sampled1D,
                Image1D,
                SampledCubeArray,
                SampleRateShading,
                ImageQuery,
                DerivativeControl,
                StorageImageExtendedFormats,
                DotProduct,
                DotProductInputAll,
                DotProductInput4x8BitPacked,
            ],
        ),
        (adapter.features.vulkan12.shader_int8 == vk::TRUE, &[Int8, DotProductInput4x8Bit]),
        (
            has(Capabilities::SUBGROUPS),
            &[
                GroupNonUniform,
                GroupNonUniformVote,
                GroupNonUniformArithmetic,
                GroupNonUniformBallot,
                GroupNonUniformShuffle,
                GroupNonUniformShuffleRelative,
                GroupNonUniformQuad,
            ],
        ),
        (has(Capabilities::SHADER_F16), &[Float16]),
        (has(Capabilities::SHADER_F64), &[Float64]),
        (has(Capabilities::SHADER_INT64), &[Int64]),
        (has(Capabilities::SHADER_INT64_ATOMICS), &[Int64Atomics]),
        (has(Capabilities::SHADER_FLOAT32_ATOMICS), &[AtomicFloat32AddEXT]),
    ];
    groups.into_iter().filter(|&(on, _)| on).flat_map(|(_, group)| group).copied()
}
