//! Pipelines and their layouts.

use gpu_core::backend::{self, ComputePipelineDescriptor, PipelineLayout, Result, downcast};

use crate::{
    bind_group::BindGroupLayout,
    device::{Shared, label},
    shader,
};

/// The layout of each group that is not empty.
pub type GroupLayouts = Vec<Option<wgpu::BindGroupLayout>>;

pub struct ComputePipeline {
    pub raw: wgpu::ComputePipeline,
    pub groups: GroupLayouts,
}

// SAFETY: it runs the shader with the checks that the descriptor asked for.
unsafe impl backend::ComputePipeline for ComputePipeline {}

impl ComputePipeline {
    pub fn new(device: &Shared, descriptor: &ComputePipelineDescriptor) -> Result<Self> {
        let label = label(descriptor.label);
        device.scoped(|device| {
            let (layout, groups) = create_layout(device, &descriptor.layout);
            let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: label.as_deref(),
                layout: Some(&layout),
                module: &shader::compile(device, label.as_deref(), descriptor.shader),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            Self { raw, groups }
        })
    }
}

fn create_layout(
    device: &wgpu::Device,
    layout: &PipelineLayout,
) -> (wgpu::PipelineLayout, GroupLayouts) {
    let groups: Vec<_> = layout
        .groups
        .iter()
        .map(|group| Some(&downcast::<BindGroupLayout>((*group)?).raw))
        .collect();
    let raw = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: layout.immediate_size,
    });
    (raw, groups.into_iter().map(Option::<&_>::cloned).collect())
}
