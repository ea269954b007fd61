//! wgpu's adapters, in the contract's terms.

use std::sync::Arc;

use gpu_core::{
    AdapterInfo, AdapterKind, Capabilities, Limits,
    backend::{self, Backend, Result},
};
use wgpu::Features;

use crate::{Wgpu, device::Device, error::with_causes, shared::Shared};

/// The features that each capability needs.
const CAPABILITIES: [(Capabilities, Features); 10] = [
    (Capabilities::SUBGROUPS, Features::SUBGROUP),
    (Capabilities::SHADER_F16, Features::SHADER_F16),
    (Capabilities::SHADER_F64, Features::SHADER_F64),
    (Capabilities::SHADER_INT64, Features::SHADER_INT64),
    (Capabilities::SHADER_INT64_ATOMICS, Features::SHADER_INT64_ATOMIC_ALL_OPS),
    (Capabilities::SHADER_FLOAT32_ATOMICS, Features::SHADER_FLOAT32_ATOMIC),
    (Capabilities::DEPTH_CLIP_CONTROL, Features::DEPTH_CLIP_CONTROL),
    (Capabilities::POLYGON_MODE_LINE, Features::POLYGON_MODE_LINE),
    (Capabilities::INDIRECT_FIRST_INSTANCE, Features::INDIRECT_FIRST_INSTANCE),
    (
        Capabilities::TIMESTAMP_QUERY,
        Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS),
    ),
];

pub struct Adapter(pub wgpu::Adapter, pub &'static wgpu::Instance);

impl Adapter {
    fn offer(&self) -> Offer {
        Offer {
            info: self.0.get_info(),
            features: self.0.features(),
            limits: self.0.limits(),
            downlevel: self.0.get_downlevel_capabilities().flags,
        }
    }
}

/// What an adapter could give a device, or what a device was given.
pub struct Offer {
    pub info: wgpu::AdapterInfo,
    pub features: Features,
    pub limits: wgpu::Limits,
    pub downlevel: wgpu::DownlevelFlags,
}

impl Offer {
    fn supported(&self) -> impl Iterator<Item = (Capabilities, Features)> {
        let features = self.features;
        CAPABILITIES
            .into_iter()
            .chain(backend::FORMAT_FEATURES)
            .filter(move |&(_, needed)| features.contains(needed))
    }

    fn limits(&self) -> Limits {
        let mut raw = self.limits.clone();
        if !self.features.contains(Features::IMMEDIATES) {
            raw.max_immediate_size = 0;
        }
        // We have one limit for every stage.
        raw.max_storage_buffers_per_shader_stage = (raw.max_storage_buffers_per_shader_stage)
            .min(raw.max_storage_buffers_in_vertex_stage)
            .min(raw.max_storage_buffers_in_fragment_stage);
        raw.max_storage_textures_per_shader_stage = (raw.max_storage_textures_per_shader_stage)
            .min(raw.max_storage_textures_in_vertex_stage)
            .min(raw.max_storage_textures_in_fragment_stage);
        macro_rules! same_names {
            ($($name:ident,)*) => { Limits { $($name: raw.$name,)* } };
        }
        same_names! {
            max_buffer_size,
            max_texture_dimension_1d,
            max_texture_dimension_2d,
            max_texture_dimension_3d,
            max_texture_array_layers,
            max_bind_groups,
            max_bindings_per_bind_group,
            max_dynamic_uniform_buffers_per_pipeline_layout,
            max_dynamic_storage_buffers_per_pipeline_layout,
            max_uniform_buffers_per_shader_stage,
            max_storage_buffers_per_shader_stage,
            max_sampled_textures_per_shader_stage,
            max_storage_textures_per_shader_stage,
            max_samplers_per_shader_stage,
            max_uniform_buffer_binding_size,
            max_storage_buffer_binding_size,
            min_uniform_buffer_offset_alignment,
            min_storage_buffer_offset_alignment,
            max_immediate_size,
            max_vertex_buffers,
            max_vertex_attributes,
            max_vertex_buffer_array_stride,
            max_inter_stage_shader_variables,
            max_color_attachments,
            max_color_attachment_bytes_per_sample,
            max_compute_workgroup_storage_size,
            max_compute_invocations_per_workgroup,
            max_compute_workgroup_size_x,
            max_compute_workgroup_size_y,
            max_compute_workgroup_size_z,
            max_compute_workgroups_per_dimension,
        }
    }

    pub fn info(&self) -> AdapterInfo {
        let info = self.info.clone();
        let mut capabilities: Capabilities = self.supported().map(|(ours, _)| ours).collect();
        let compute =
            wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::INDIRECT_EXECUTION;
        capabilities.set(Capabilities::COMPUTE, self.downlevel.contains(compute));
        AdapterInfo {
            name: info.name,
            backend: Wgpu.name(),
            driver: format!("{} {}", info.driver, info.driver_info),
            kind: kind(&self.info),
            limits: self.limits(),
            capabilities,
        }
    }
}

pub fn kind(info: &wgpu::AdapterInfo) -> AdapterKind {
    match info.device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
    }
}

// SAFETY: the limits and capabilities are wgpu's, and `open` asks for all of them.
unsafe impl backend::Adapter for Adapter {
    fn info(&self) -> AdapterInfo {
        self.offer().info()
    }

    unsafe fn open(&self) -> Result<Box<dyn backend::Device>> {
        let immediates = self.0.features() & Features::IMMEDIATES;
        let request = self.0.request_device(&wgpu::DeviceDescriptor {
            required_features: self
                .offer()
                .supported()
                .fold(immediates, |all, (_, features)| all | features),
            required_limits: self.0.limits(),
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).map_err(|error| with_causes(&error))?;
        let mut device = Device::new(Arc::new(Shared::new(device)), queue);
        device.origin = Some((self.1.clone(), self.0.clone()));
        Ok(Box::new(device))
    }
}
