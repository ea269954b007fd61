//! Short forms for explicit layouts and bind groups.

pub use gpu_core::BufferBindingType::{ReadOnlyStorage, Storage, Uniform};
use gpu_core::{
    BindGroup, BindGroupLayout, BindGroupLayoutEntry, Binding, BindingType, BufferBindingType,
    ComputePipeline, Device, Encoder, PipelineLayout, PipelineLayoutDescriptor, Result,
    ShaderStages,
};

/// An entry that compute shaders see.
pub fn entry(binding: u32, ty: impl Into<BindingType>) -> BindGroupLayoutEntry {
    BindGroupLayoutEntry { binding, visibility: ShaderStages::COMPUTE, ty: ty.into() }
}

/// A buffer binding with a dynamic offset.
pub fn dynamic(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: true, min_binding_size: 0 }
}

/// A buffer binding of at least this many bytes.
pub fn at_least(ty: BufferBindingType, min_binding_size: u64) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size }
}

pub fn pipeline_layout(
    device: &Device,
    bind_group_layouts: &[Option<&BindGroupLayout>],
    immediate_size: u32,
) -> Result<PipelineLayout> {
    let label = "subject";
    device.create_pipeline_layout(&PipelineLayoutDescriptor {
        label,
        bind_group_layouts,
        immediate_size,
    })
}

/// A pipeline whose explicit layout has `entries` as group 0, and no immediates.
pub fn compile_with(
    device: &Device,
    wgsl: &str,
    entries: &[BindGroupLayoutEntry],
) -> Result<ComputePipeline> {
    let group = device.create_bind_group_layout("subject", entries)?;
    super::compile(device, wgsl, Some(&pipeline_layout(device, &[Some(&group)], 0)?), &[])
}

/// A bind group for group 0 of a pipeline.
pub fn group_for(
    device: &Device,
    pipeline: &ComputePipeline,
    entries: &[(u32, Binding)],
) -> Result<BindGroup> {
    device.create_bind_group("subject", &pipeline.get_bind_group_layout(0)?, entries)
}

/// Records a pass of one workgroup, with `group` as group 0.
pub fn pass_of(
    encoder: &mut Encoder,
    pipeline: &ComputePipeline,
    group: &BindGroup,
    offsets: &[u32],
) -> Result<()> {
    let mut pass = encoder.begin_compute_pass("")?;
    pass.set_pipeline(pipeline)?;
    pass.set_bind_group(0, group, offsets)?;
    pass.dispatch_workgroups(1)
}
