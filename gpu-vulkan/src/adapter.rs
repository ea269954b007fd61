//! Physical devices, their limits and their queue families.

use std::ffi::CStr;

use ash::{khr, vk};
use gpu_core::{
    AdapterInfo, AdapterKind, Capabilities, Limits,
    backend::{self, Backend, Result},
};

use crate::{
    Vulkan,
    device::Device,
    error::{failed, from_vulkan},
    features::Features,
    format::Formats,
    instance::Instance,
};

const NVIDIA: u32 = 0x10de;

#[derive(Clone)]
pub struct Adapter {
    pub instance: &'static Instance,
    pub raw: vk::PhysicalDevice,
    pub info: AdapterInfo,
    pub features: Features,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// The main queue's family, and then the dedicated compute queue's if there is one.
    pub families: Vec<u32>,
    /// Whether the main queue starts out on a second queue of the compute family.
    pub has_express_queue: bool,
    /// 0 without push descriptors.
    pub max_push_descriptors: u32,
    pub limits: vk::PhysicalDeviceLimits,
    pub formats: Formats,
}

pub fn all(instance: &'static Instance) -> Result<Vec<Box<dyn backend::Adapter>>> {
    let (mut usable, mut unusable) = (Vec::<Box<dyn backend::Adapter>>::new(), Vec::new());
    // SAFETY: the instance is valid.
    for raw in unsafe { instance.raw.enumerate_physical_devices() }.map_err(from_vulkan)? {
        // SAFETY: the physical device is this instance's.
        let properties = unsafe { instance.raw.get_physical_device_properties(raw) };
        let families = families(instance, raw);
        let is_current = properties.api_version >= vk::API_VERSION_1_3 && !families.is_empty();
        let adapter = is_current.then(|| Adapter::new(instance, raw, families)).transpose()?;
        match adapter.filter(|adapter| adapter.features.is_enough()) {
            Some(adapter) => usable.push(Box::new(adapter)),
            None => unusable.push(text(properties.device_name_as_c_str())),
        }
    }
    if usable.is_empty() && !unusable.is_empty() {
        let names = unusable.join(", ");
        return Err(failed(format_args!(
            "Vulkan 1.3 with WebGPU's graphics features is missing on {names}"
        )));
    }
    Ok(usable)
}

fn text<E>(name: std::result::Result<&CStr, E>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn families(instance: &Instance, adapter: vk::PhysicalDevice) -> Vec<u32> {
    // SAFETY: the physical device is this instance's.
    let families = unsafe { instance.raw.get_physical_device_queue_family_properties(adapter) };
    let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    let find = |flags| families.iter().position(|family| family.queue_flags & both == flags);
    [both, vk::QueueFlags::COMPUTE].into_iter().map_while(find).map(|index| index as u32).collect()
}

impl Adapter {
    fn new(
        instance: &'static Instance,
        raw: vk::PhysicalDevice,
        families: Vec<u32>,
    ) -> Result<Self> {
        let features = Features::query(&instance.raw, raw)?;
        let mut vulkan11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut vulkan12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut vulkan13 = vk::PhysicalDeviceVulkan13Properties::default();
        let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut vulkan11)
            .push_next(&mut vulkan12)
            .push_next(&mut vulkan13);
        if features.has(khr::push_descriptor::NAME) {
            chain = chain.push_next(&mut push);
        }
        // SAFETY: the chain has only structs of Vulkan 1.3 and of offered extensions.
        let memory = unsafe {
            instance.raw.get_physical_device_properties2(raw, &mut chain);
            instance.raw.get_physical_device_memory_properties(raw)
        };
        let properties = chain.properties;

        let is_nvidia = properties.vendor_id == NVIDIA;
        let formats = Formats::query(&instance.raw, raw, is_nvidia);
        let mut capabilities = features.capabilities() | formats.capabilities;
        capabilities.set(Capabilities::DEDICATED_COMPUTE_QUEUE, families.len() > 1);
        capabilities.set(Capabilities::SUBGROUPS, has_subgroups(&vulkan11));
        // SAFETY: the physical device is this instance's.
        let queues = unsafe { instance.raw.get_physical_device_queue_family_properties(raw) };
        let has_timestamps =
            families.iter().all(|&it| queues[it as usize].timestamp_valid_bits > 0);
        capabilities.set(Capabilities::TIMESTAMP_QUERY, has_timestamps);
        let mut max_buffer_size = vulkan13.max_buffer_size.min(vulkan11.max_memory_allocation_size);
        if !is_nvidia {
            // Mesa does some of its buffer arithmetic in 32 signed bits.
            max_buffer_size = max_buffer_size.min(i32::MAX as u64);
        }

        // Only NVIDIA's are known to gain.
        let has_express_queue = is_nvidia
            && families.get(1).is_some_and(|&family| queues[family as usize].queue_count > 1);
        let info = AdapterInfo {
            name: text(properties.device_name_as_c_str()),
            backend: Vulkan.name(),
            driver: format!(
                "{} {}",
                text(vulkan12.driver_name_as_c_str()),
                text(vulkan12.driver_info_as_c_str())
            ),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
                vk::PhysicalDeviceType::CPU => AdapterKind::Software,
                _ => AdapterKind::Other,
            },
            limits: limits(&properties.limits, max_buffer_size),
            capabilities,
        };
        Ok(Self {
            instance,
            raw,
            info,
            features,
            memory,
            has_express_queue,
            families,
            max_push_descriptors: push.max_push_descriptors,
            limits: properties.limits,
            formats,
        })
    }
}

fn has_subgroups(properties: &vk::PhysicalDeviceVulkan11Properties) -> bool {
    use vk::SubgroupFeatureFlags as Op;
    let operations = Op::BASIC
        | Op::VOTE
        | Op::ARITHMETIC
        | Op::BALLOT
        | Op::SHUFFLE
        | Op::SHUFFLE_RELATIVE
        | Op::QUAD;
    let stages = vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT;
    properties.subgroup_supported_operations.contains(operations)
        && properties.subgroup_supported_stages.contains(stages)
}

fn limits(raw: &vk::PhysicalDeviceLimits, max_buffer_size: u64) -> Limits {
    // Every kind of binding at its limit must fit in a stage together, and two stages in a set.
    let each_kind = (raw.max_per_stage_resources - raw.max_color_attachments) / 4;
    let share = |in_stage: u32, in_set: u32| in_stage.min(in_set / 2).min(each_kind);
    // Any 2D texture may become a cube, or an attachment with a viewport as large.
    let side =
        [raw.max_image_dimension_cube, raw.max_framebuffer_width, raw.max_framebuffer_height]
            .into_iter()
            .chain(raw.max_viewport_dimensions)
            .fold(raw.max_image_dimension2_d, u32::min);
    let [size_x, size_y, size_z] = raw.max_compute_work_group_size;
    Limits {
        max_buffer_size: max_buffer_size.min(isize::MAX as u64),
        max_texture_dimension_1d: raw.max_image_dimension1_d,
        max_texture_dimension_2d: side,
        max_texture_dimension_3d: raw.max_image_dimension3_d.min(side),
        max_texture_array_layers: raw.max_image_array_layers,
        // Groups, binding numbers and dynamic offsets are gone by the time that Vulkan sees them.
        max_bind_groups: u32::MAX,
        max_bindings_per_bind_group: u32::MAX,
        max_dynamic_uniform_buffers_per_pipeline_layout: u32::MAX,
        max_dynamic_storage_buffers_per_pipeline_layout: u32::MAX,
        max_uniform_buffers_per_shader_stage: share(
            raw.max_per_stage_descriptor_uniform_buffers,
            raw.max_descriptor_set_uniform_buffers,
        ),
        max_storage_buffers_per_shader_stage: share(
            raw.max_per_stage_descriptor_storage_buffers,
            raw.max_descriptor_set_storage_buffers,
        ),
        max_sampled_textures_per_shader_stage: share(
            raw.max_per_stage_descriptor_sampled_images,
            raw.max_descriptor_set_sampled_images,
        ),
        max_storage_textures_per_shader_stage: share(
            raw.max_per_stage_descriptor_storage_images,
            raw.max_descriptor_set_storage_images,
        ),
        max_samplers_per_shader_stage: share(
            raw.max_per_stage_descriptor_samplers,
            raw.max_descriptor_set_samplers,
        ),
        max_uniform_buffer_binding_size: raw.max_uniform_buffer_range.into(),
        max_storage_buffer_binding_size: raw.max_storage_buffer_range.into(),
        min_uniform_buffer_offset_alignment: raw.min_uniform_buffer_offset_alignment as u32,
        min_storage_buffer_offset_alignment: raw.min_storage_buffer_offset_alignment as u32,
        max_immediate_size: raw.max_push_constants_size,
        max_vertex_buffers: raw.max_vertex_input_bindings,
        max_vertex_attributes: raw.max_vertex_input_attributes,
        max_vertex_buffer_array_stride: raw
            .max_vertex_input_binding_stride
            .min(raw.max_vertex_input_attribute_offset.saturating_add(1)),
        // The position takes one, and so does the point size that every vertex shader writes.
        max_inter_stage_shader_variables: raw
            .max_vertex_output_components
            .min(raw.max_fragment_input_components)
            / 4
            - 2,
        max_color_attachments: raw.max_color_attachments.min(raw.max_fragment_output_attachments),
        // Vulkan has no such limit.
        max_color_attachment_bytes_per_sample: u32::MAX,
        max_compute_workgroup_storage_size: raw.max_compute_shared_memory_size,
        max_compute_invocations_per_workgroup: raw.max_compute_work_group_invocations,
        max_compute_workgroup_size_x: size_x,
        max_compute_workgroup_size_y: size_y,
        max_compute_workgroup_size_z: size_z,
        max_compute_workgroups_per_dimension: raw
            .max_compute_work_group_count
            .into_iter()
            .fold(u32::MAX, u32::min),
    }
}

// SAFETY: the limits and capabilities are the driver's, and `Device::new` turns on what they need.
unsafe impl backend::Adapter for Adapter {
    fn info(&self) -> AdapterInfo {
        self.info.clone()
    }

    unsafe fn open(&self) -> Result<Box<dyn backend::Device>> {
        Ok(Box::new(Device::new(self)?))
    }
}
