//! Pipelines and their layouts.

use std::sync::Arc;

use ash::vk;
use gpu_core::{
    ShaderStages,
    backend::{self, ComputePipelineDescriptor, PipelineLayout, Result},
};

use crate::{
    descriptors::{Descriptor, descriptor_type},
    device::Shared,
    owned::{Owned, c_string},
    shader,
};

pub struct Pipeline {
    pub handle: Owned<vk::Pipeline>,
    pub layout: Layout,
}

// SAFETY: it runs the shader with the checks that the descriptor asked for.
unsafe impl backend::ComputePipeline for Pipeline {}

impl Pipeline {
    pub fn compute(device: &Arc<Shared>, descriptor: &ComputePipelineDescriptor) -> Result<Self> {
        let layout = Layout::new(device, &descriptor.layout, vk::PipelineBindPoint::COMPUTE)?;
        let module = shader::compile(device, descriptor.shader, descriptor.layout.slots)?;
        let entry_point = c_string(&descriptor.shader.module.entry_points[0].name);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module.raw)
            .name(&entry_point);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.handle.raw);
        // SAFETY: the layout has each binding of the module, and the workgroup is within the limits.
        let created = unsafe {
            device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Self::created(device, created, descriptor.label, layout)
    }

    /// Takes the result of creating one pipeline.
    pub fn created(
        device: &Arc<Shared>,
        created: std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
        label: &str,
        layout: Layout,
    ) -> Result<Self> {
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        if created == Err(vk::Result::ERROR_UNKNOWN) {
            return Err(backend::uncompilable());
        }
        Ok(Self { handle: Owned::new(device, created)?.named(label), layout })
    }
}

/// One descriptor set that has each slot at its index, and one range of push constants.
pub struct Layout {
    /// Fills the set from a [`Descriptor`] for each slot. `None` if there are no slots.
    pub template: Option<Owned<vk::DescriptorUpdateTemplate>>,
    pub handle: Owned<vk::PipelineLayout>,
    pub set: Owned<vk::DescriptorSetLayout>,
    /// Whether the set is pushed, and not allocated.
    pub pushed: bool,
    pub bind_point: vk::PipelineBindPoint,
}

impl Layout {
    pub fn new(
        device: &Arc<Shared>,
        layout: &PipelineLayout,
        bind_point: vk::PipelineBindPoint,
    ) -> Result<Self> {
        let slots = (0..).zip(layout.slots);
        let pushed =
            (1..=device.adapter.max_push_descriptors as usize).contains(&layout.slots.len());
        let (set_flags, template_type) = match pushed {
            true => (
                vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR,
                vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR,
            ),
            false => (Default::default(), vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET),
        };

        let bindings: Vec<_> = (slots.clone())
            .map(|(index, slot)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(index)
                    .descriptor_type(descriptor_type(slot.ty))
                    .descriptor_count(1)
                    .stage_flags(stage_flags(slot.stages))
            })
            .collect();
        let info =
            vk::DescriptorSetLayoutCreateInfo::default().flags(set_flags).bindings(&bindings);
        // SAFETY: the bindings are distinct and within the limits.
        let set =
            Owned::new(device, unsafe { device.raw.create_descriptor_set_layout(&info, None) })?;

        let size = layout.immediate_size;
        let immediates =
            vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size };
        let immediates = (size > 0).then_some(immediates);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(std::slice::from_ref(&set.raw))
            .push_constant_ranges(immediates.as_slice());
        // SAFETY: the size is a multiple of 4 within the limit.
        let handle = Owned::new(device, unsafe { device.raw.create_pipeline_layout(&info, None) })?;

        let entries: Vec<_> = slots
            .map(|(index, slot)| {
                vk::DescriptorUpdateTemplateEntry::default()
                    .dst_binding(index)
                    .descriptor_count(1)
                    .descriptor_type(descriptor_type(slot.ty))
                    .offset(index as usize * size_of::<Descriptor>())
            })
            .collect();
        let info = vk::DescriptorUpdateTemplateCreateInfo::default()
            .descriptor_update_entries(&entries)
            .template_type(template_type)
            .descriptor_set_layout(set.raw)
            .pipeline_bind_point(bind_point)
            .pipeline_layout(handle.raw);
        let create = || {
            // SAFETY: there is an entry for each binding of the set, and at least one.
            Owned::new(device, unsafe { device.raw.create_descriptor_update_template(&info, None) })
        };
        let template = (!entries.is_empty()).then(create).transpose()?;
        Ok(Self { template, handle, set, pushed, bind_point })
    }
}

fn stage_flags(stages: ShaderStages) -> vk::ShaderStageFlags {
    let flag = |stage| match stage {
        ShaderStages::VERTEX => vk::ShaderStageFlags::VERTEX,
        ShaderStages::FRAGMENT => vk::ShaderStageFlags::FRAGMENT,
        _ => vk::ShaderStageFlags::COMPUTE,
    };
    stages.iter().map(flag).fold(Default::default(), |all, flag| all | flag)
}
