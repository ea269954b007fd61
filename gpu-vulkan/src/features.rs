//! The Vulkan features and extensions that we turn on, and the capabilities that they give.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use gpu_core::{Capabilities, backend::Result};

use crate::error::from_vulkan;

/// Used where the driver has them. Vulkan requires the last one to be on where it is offered.
const EXTENSIONS: &[&CStr] = &[
    #[cfg(feature = "present")]
    khr::swapchain::NAME,
    khr::push_descriptor::NAME,
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    khr::portability_subset::NAME,
];

/// What an adapter supports, of what we use.
#[derive(Clone, Default)]
pub struct Features {
    pub extensions: Vec<&'static CStr>,
    pub core: vk::PhysicalDeviceFeatures,
    pub vulkan11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub vulkan12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub vulkan13: vk::PhysicalDeviceVulkan13Features<'static>,
    pub robustness2: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    pub atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    portability: vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>,
}

/// A copy of a feature struct with only the named fields kept.
macro_rules! keep {
    ($from:expr, $ty:ident { $($field:ident),* $(,)? }) => {
        vk::$ty { $($field: $from.$field,)* ..Default::default() }
    };
}

impl Features {
    /// Queries an adapter that has Vulkan 1.3.
    pub fn query(instance: &ash::Instance, adapter: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: the adapter is this instance's.
        let offered = unsafe { instance.enumerate_device_extension_properties(adapter) }
            .map_err(from_vulkan)?;
        let is_offered =
            |name: &&CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let mut all = Self {
            extensions: EXTENSIONS.iter().copied().filter(is_offered).collect(),
            ..Self::default()
        };
        let mut chain = all.chain();
        // SAFETY: the chain has only structs of Vulkan 1.3 and of offered extensions.
        unsafe { instance.get_physical_device_features2(adapter, &mut chain) };
        let core = chain.features;

        Ok(Self {
            core: keep!(
                core,
                PhysicalDeviceFeatures {
                    robust_buffer_access,
                    shader_float64,
                    shader_int64,
                    image_cube_array,
                    sampler_anisotropy,
                    texture_compression_bc,
                    texture_compression_etc2,
                    texture_compression_astc_ldr,
                    full_draw_index_uint32,
                    independent_blend,
                    sample_rate_shading,
                    depth_bias_clamp,
                    fragment_stores_and_atomics,
                    depth_clamp,
                    fill_mode_non_solid,
                    draw_indirect_first_instance,
                    multi_draw_indirect,
                }
            ),
            vulkan11: keep!(
                all.vulkan11,
                PhysicalDeviceVulkan11Features {
                    storage_buffer16_bit_access,
                    uniform_and_storage_buffer16_bit_access,
                    storage_input_output16,
                }
            ),
            vulkan12: keep!(
                all.vulkan12,
                PhysicalDeviceVulkan12Features {
                    timeline_semaphore,
                    uniform_buffer_standard_layout,
                    shader_float16,
                    shader_int8,
                    shader_buffer_int64_atomics,
                    shader_shared_int64_atomics,
                    shader_subgroup_extended_types,
                }
            ),
            vulkan13: keep!(
                all.vulkan13,
                PhysicalDeviceVulkan13Features {
                    synchronization2,
                    dynamic_rendering,
                    maintenance4,
                    robust_image_access,
                    shader_integer_dot_product,
                    shader_zero_initialize_workgroup_memory,
                }
            ),
            robustness2: keep!(
                all.robustness2,
                PhysicalDeviceRobustness2FeaturesEXT {
                    robust_buffer_access2,
                    robust_image_access2,
                }
            ),
            atomic_float: keep!(
                all.atomic_float,
                PhysicalDeviceShaderAtomicFloatFeaturesEXT {
                    shader_buffer_float32_atomics,
                    shader_buffer_float32_atomic_add,
                }
            ),
            portability: keep!(
                all.portability,
                PhysicalDevicePortabilitySubsetFeaturesKHR {
                    constant_alpha_color_blend_factors,
                    image_view2_d_on3_d_image,
                    image_view_format_reinterpretation,
                    mutable_comparison_samplers,
                    separate_stencil_mask_ref,
                    vertex_attribute_access_beyond_stride,
                }
            ),
            extensions: all.extensions,
        })
    }

    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.contains(&extension)
    }

    /// Links the structs together. That leaves pointers in them, so call it once, on a copy.
    pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        let [robust, atomic, is_subset] =
            [ext::robustness2::NAME, ext::shader_atomic_float::NAME, khr::portability_subset::NAME]
                .map(|name| self.has(name));
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.vulkan11)
            .push_next(&mut self.vulkan12)
            .push_next(&mut self.vulkan13);
        if robust {
            chain = chain.push_next(&mut self.robustness2);
        }
        if atomic {
            chain = chain.push_next(&mut self.atomic_float);
        }
        if is_subset {
            chain = chain.push_next(&mut self.portability);
        }
        chain
    }

    /// Whether it has what WebGPU takes for granted and Vulkan 1.3 leaves optional.
    pub fn is_enough(&self) -> bool {
        let Self { core, portability, .. } = self;
        let subset = [
            portability.image_view2_d_on3_d_image,
            portability.mutable_comparison_samplers,
            portability.vertex_attribute_access_beyond_stride,
        ];
        if self.has(khr::portability_subset::NAME) && subset.contains(&vk::FALSE) {
            return false;
        }
        ![
            core.image_cube_array,
            core.full_draw_index_uint32,
            core.independent_blend,
            core.sample_rate_shading,
            core.depth_bias_clamp,
            core.fragment_stores_and_atomics,
        ]
        .contains(&vk::FALSE)
    }

    /// The capabilities that follow from features alone.
    pub fn capabilities(&self) -> Capabilities {
        let Self { core, vulkan11, vulkan12, atomic_float, .. } = self;
        let needs: [(Capabilities, &[vk::Bool32]); _] = [
            (Capabilities::COMPUTE, &[]),
            (
                Capabilities::SHADER_F16,
                &[
                    vulkan12.shader_float16,
                    vulkan11.storage_buffer16_bit_access,
                    vulkan11.uniform_and_storage_buffer16_bit_access,
                ],
            ),
            (Capabilities::SHADER_F64, &[core.shader_float64]),
            (Capabilities::SHADER_INT64, &[core.shader_int64]),
            (Capabilities::TEXTURE_COMPRESSION_BC, &[core.texture_compression_bc]),
            (Capabilities::TEXTURE_COMPRESSION_ETC2, &[core.texture_compression_etc2]),
            (Capabilities::TEXTURE_COMPRESSION_ASTC, &[core.texture_compression_astc_ldr]),
            (Capabilities::DEPTH_CLIP_CONTROL, &[core.depth_clamp]),
            (Capabilities::POLYGON_MODE_LINE, &[core.fill_mode_non_solid]),
            (Capabilities::INDIRECT_FIRST_INSTANCE, &[core.draw_indirect_first_instance]),
            (
                Capabilities::SHADER_INT64_ATOMICS,
                &[vulkan12.shader_buffer_int64_atomics, vulkan12.shader_shared_int64_atomics],
            ),
            (
                Capabilities::SHADER_FLOAT32_ATOMICS,
                &[
                    atomic_float.shader_buffer_float32_atomics,
                    atomic_float.shader_buffer_float32_atomic_add,
                ],
            ),
        ];
        let supported = needs.into_iter().filter(|(_, features)| !features.contains(&vk::FALSE));
        supported.map(|(capability, _)| capability).collect()
    }
}
