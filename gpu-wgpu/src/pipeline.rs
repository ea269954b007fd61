//! Pipelines and their layouts.

use gpu_core::backend::{
    self, ComputePipelineDescriptor, PipelineLayout, RenderPipelineDescriptor, RenderState, Result,
    Shader, downcast,
};

use crate::{
    bind_group::BindGroupLayout, device::label, rehearsal::rehearse, shader, shared::Shared,
};

/// The layout of each group that is not empty.
pub type GroupLayouts = Vec<Option<wgpu::BindGroupLayout>>;

pub struct Pipeline<Raw> {
    pub raw: Raw,
    pub groups: GroupLayouts,
}

// SAFETY: it runs the shader with the checks that the descriptor asked for.
unsafe impl backend::ComputePipeline for Pipeline<wgpu::ComputePipeline> {}

// SAFETY: as above.
unsafe impl backend::RenderPipeline for Pipeline<wgpu::RenderPipeline> {}

impl<Raw> Pipeline<Raw> {
    fn new<'a>(
        device: &Shared,
        layout: &PipelineLayout,
        shaders: impl IntoIterator<Item = &'a Shader>,
        create: impl Fn(&wgpu::Device, Option<&wgpu::PipelineLayout>) -> Raw,
    ) -> Result<Self> {
        rehearse(&device.raw, shaders, |spare| create(spare, None))?;
        device.scoped(|device| {
            let (layout, groups) = create_layout(device, layout);
            Self { raw: create(device, Some(&layout)), groups }
        })
    }
}

impl Pipeline<wgpu::ComputePipeline> {
    pub fn compute(device: &Shared, descriptor: &ComputePipelineDescriptor) -> Result<Self> {
        let label = label(descriptor.label);
        Self::new(device, &descriptor.layout, [descriptor.shader], |device, layout| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: label.as_deref(),
                layout,
                module: &shader::compile(device, label.as_deref(), descriptor.shader),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        })
    }
}

impl Pipeline<wgpu::RenderPipeline> {
    pub fn render(device: &Shared, descriptor: &RenderPipelineDescriptor) -> Result<Self> {
        let RenderState { vertex_buffers, primitive, depth_stencil, multisample, targets } =
            descriptor.state;
        let buffers: Vec<_> = (vertex_buffers.iter())
            .map(|layout| {
                layout.as_ref().map(|it| wgpu::VertexBufferLayout {
                    array_stride: it.array_stride,
                    step_mode: it.step_mode,
                    attributes: &it.attributes,
                })
            })
            .collect();
        let label = label(descriptor.label);
        let shaders = [descriptor.vertex].into_iter().chain(descriptor.fragment);
        Self::new(device, &descriptor.layout, shaders, |device, layout| {
            let compile = |shader| shader::compile(device, label.as_deref(), shader);
            let fragment = descriptor.fragment.map(compile);
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: label.as_deref(),
                layout,
                vertex: wgpu::VertexState {
                    module: &compile(descriptor.vertex),
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &buffers,
                },
                primitive: *primitive,
                depth_stencil: depth_stencil.clone().map(with_plain_stencil),
                multisample: *multisample,
                fragment: fragment.as_ref().map(|module| wgpu::FragmentState {
                    module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    targets,
                }),
                multiview_mask: None,
                cache: None,
            })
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

/// The same stencil test, in a form that wgpu gets right. It turns the test off when both masks are 0,
/// and on Vulkan it is invalid if the test ignores the reference.
fn with_plain_stencil(mut state: wgpu::DepthStencilState) -> wgpu::DepthStencilState {
    use wgpu::{CompareFunction::*, StencilFaceState};
    let stencil = &mut state.stencil;
    if [stencil.front, stencil.back] == [StencilFaceState::IGNORE; 2] {
        return state;
    }
    if stencil.is_read_only(None) {
        stencil.write_mask = u32::MAX;
    }
    if !stencil.needs_ref_value() {
        stencil.read_mask = 0;
        for face in [&mut stencil.front, &mut stencil.back] {
            face.compare = if face.compare == Always { Equal } else { NotEqual };
        }
    }
    state
}
