//! Render pipelines.

use std::sync::Arc;

use ash::vk;
use gpu_core::{
    BindingType, BlendComponent, BlendFactor, BlendOperation, BlendState, BufferBindingType,
    ColorTargetState, DepthStencilState, Face, FrontFace, PolygonMode, PrimitiveTopology,
    ShaderStages, StencilFaceState, StencilOperation, VertexFormat, VertexStepMode,
    backend::{self, RenderPipelineDescriptor, RenderState, Result},
};

use crate::{
    device::Shared,
    error::failed,
    format::vertex_format,
    owned::c_string,
    pipeline::{Layout, Pipeline},
    sampler::compare_op,
    shader,
};

const DYNAMIC: [vk::DynamicState; 4] = [
    vk::DynamicState::VIEWPORT,
    vk::DynamicState::SCISSOR,
    vk::DynamicState::BLEND_CONSTANTS,
    vk::DynamicState::STENCIL_REFERENCE,
];

// SAFETY: it runs the shaders with the checks that the descriptor asked for.
unsafe impl backend::RenderPipeline for Pipeline {}

impl Pipeline {
    pub fn render(device: &Arc<Shared>, descriptor: &RenderPipelineDescriptor) -> Result<Self> {
        let RenderPipelineDescriptor { label, vertex, fragment, state, .. } = *descriptor;
        check_support(device, descriptor)?;
        let layout = Layout::new(device, &descriptor.layout, vk::PipelineBindPoint::GRAPHICS)?;
        let modules = (std::iter::once(vertex).chain(fragment))
            .map(|it| {
                let module = shader::compile(device, it, descriptor.layout.slots)?;
                Ok((module, c_string(&it.module.entry_points[0].name)))
            })
            .collect::<Result<Vec<_>>>()?;
        let stages: Vec<_> = (modules
            .iter()
            .zip([vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT]))
        .map(|((module, name), stage)| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module.raw).name(name)
        })
        .collect();

        let (buffers, attributes) = vertex_input(state);
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let input_assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(topology(state.primitive.topology))
            .primitive_restart_enable(state.primitive.strip_index_format.is_some());
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = rasterization(state);
        let mask = [state.multisample.mask as u32];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(state.multisample.count))
            .sample_mask(&mask)
            .alpha_to_coverage_enable(state.multisample.alpha_to_coverage_enabled);
        let depth_stencil = state.depth_stencil.as_ref().map(depth_stencil).unwrap_or_default();
        let targets: Vec<_> =
            state.targets.iter().map(|it| it.as_ref().map(target).unwrap_or_default()).collect();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&DYNAMIC);

        let raw =
            |format: Option<_>| format.map(|it| device.adapter.formats.raw(it)).unwrap_or_default();
        let colors: Vec<_> =
            state.targets.iter().map(|it| raw(it.as_ref().map(|it| it.format))).collect();
        let depth = state.depth_stencil.as_ref().map(|it| it.format);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&colors)
            .depth_attachment_format(raw(depth.filter(|it| it.has_depth_aspect())))
            .stencil_attachment_format(raw(depth.filter(|it| it.has_stencil_aspect())));

        let info = vk::GraphicsPipelineCreateInfo::default()
            .layout(layout.handle.raw)
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&input_assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .push_next(&mut formats);
        // SAFETY: the layout has each binding of the modules, and the front end has matched their
        // inputs and outputs to each other and to the state.
        let created = unsafe {
            device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Self::created(device, created, label, layout)
    }
}

/// Checks what WebGPU takes for granted, and Vulkan does not promise.
fn check_support(device: &Shared, descriptor: &RenderPipelineDescriptor) -> Result<()> {
    let mut attributes =
        descriptor.state.vertex_buffers.iter().flatten().flat_map(|it| &it.attributes);
    if !device.adapter.formats.has_snorm10_vertices
        && attributes.any(|it| it.format == VertexFormat::Snorm10_10_10_2)
    {
        return Err(failed("the driver has no vertex format Snorm10_10_10_2"));
    }
    let storage = descriptor.layout.slots.iter().filter(|slot| match slot.ty {
        _ if !slot.stages.contains(ShaderStages::FRAGMENT) => false,
        BindingType::Buffer { ty, .. } => ty != BufferBindingType::Uniform,
        ty => matches!(ty, BindingType::StorageTexture { .. }),
    });
    let count = storage.count() + descriptor.state.targets.len();
    let limit = device.adapter.limits.max_fragment_combined_output_resources;
    let error = || {
        failed(format_args!(
            "a fragment shader has {count} targets and storage bindings; the most is {limit}"
        ))
    };
    (count <= limit as usize).then_some(()).ok_or_else(error)
}

fn vertex_input(
    state: &RenderState,
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    let (mut buffers, mut attributes) = (Vec::new(), Vec::new());
    for (binding, layout) in (0..).zip(&state.vertex_buffers) {
        let Some(layout) = layout else { continue };
        let input_rate = match layout.step_mode {
            VertexStepMode::Vertex => vk::VertexInputRate::VERTEX,
            VertexStepMode::Instance => vk::VertexInputRate::INSTANCE,
        };
        buffers.push(vk::VertexInputBindingDescription {
            binding,
            stride: layout.array_stride as u32,
            input_rate,
        });
        attributes.extend(layout.attributes.iter().map(|it| vk::VertexInputAttributeDescription {
            location: it.shader_location,
            binding,
            format: vertex_format(it.format),
            offset: it.offset as u32,
        }));
    }
    (buffers, attributes)
}

fn topology(topology: PrimitiveTopology) -> vk::PrimitiveTopology {
    match topology {
        PrimitiveTopology::PointList => vk::PrimitiveTopology::POINT_LIST,
        PrimitiveTopology::LineList => vk::PrimitiveTopology::LINE_LIST,
        PrimitiveTopology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        PrimitiveTopology::TriangleList => vk::PrimitiveTopology::TRIANGLE_LIST,
        PrimitiveTopology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
    }
}

fn rasterization(state: &RenderState) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let primitive = &state.primitive;
    let bias = state.depth_stencil.as_ref().map(|it| it.bias).unwrap_or_default();
    vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(primitive.unclipped_depth)
        .polygon_mode(match primitive.polygon_mode {
            PolygonMode::Line => vk::PolygonMode::LINE,
            _ => vk::PolygonMode::FILL,
        })
        .cull_mode(match primitive.cull_mode {
            None => vk::CullModeFlags::NONE,
            Some(Face::Front) => vk::CullModeFlags::FRONT,
            Some(Face::Back) => vk::CullModeFlags::BACK,
        })
        .front_face(match primitive.front_face {
            FrontFace::Ccw => vk::FrontFace::COUNTER_CLOCKWISE,
            FrontFace::Cw => vk::FrontFace::CLOCKWISE,
        })
        .depth_bias_enable(bias.is_enabled())
        .depth_bias_constant_factor(bias.constant as f32)
        .depth_bias_slope_factor(bias.slope_scale)
        .depth_bias_clamp(bias.clamp)
        .line_width(1.0)
}

fn depth_stencil(state: &DepthStencilState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let stencil = &state.stencil;
    let face = |face: StencilFaceState| vk::StencilOpState {
        fail_op: stencil_op(face.fail_op),
        pass_op: stencil_op(face.pass_op),
        depth_fail_op: stencil_op(face.depth_fail_op),
        compare_op: compare_op(face.compare),
        compare_mask: stencil.read_mask,
        write_mask: stencil.write_mask,
        reference: 0,
    };
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.is_depth_enabled())
        .depth_write_enable(!state.is_depth_read_only())
        .depth_compare_op(compare_op(state.depth_compare.unwrap_or_default()))
        .stencil_test_enable([stencil.front, stencil.back] != [StencilFaceState::IGNORE; 2])
        .front(face(stencil.front))
        .back(face(stencil.back))
}

fn stencil_op(operation: StencilOperation) -> vk::StencilOp {
    match operation {
        StencilOperation::Keep => vk::StencilOp::KEEP,
        StencilOperation::Zero => vk::StencilOp::ZERO,
        StencilOperation::Replace => vk::StencilOp::REPLACE,
        StencilOperation::Invert => vk::StencilOp::INVERT,
        StencilOperation::IncrementClamp => vk::StencilOp::INCREMENT_AND_CLAMP,
        StencilOperation::DecrementClamp => vk::StencilOp::DECREMENT_AND_CLAMP,
        StencilOperation::IncrementWrap => vk::StencilOp::INCREMENT_AND_WRAP,
        StencilOperation::DecrementWrap => vk::StencilOp::DECREMENT_AND_WRAP,
    }
}

fn target(target: &ColorTargetState) -> vk::PipelineColorBlendAttachmentState {
    let BlendState { color, alpha } = target.blend.unwrap_or(BlendState::REPLACE);
    vk::PipelineColorBlendAttachmentState::default()
        // Both have red, green, blue and alpha in the low four bits.
        .color_write_mask(vk::ColorComponentFlags::from_raw(target.write_mask.bits()))
        .blend_enable(target.blend.is_some())
        .src_color_blend_factor(blend_factor(color.src_factor))
        .dst_color_blend_factor(blend_factor(color.dst_factor))
        .color_blend_op(blend_op(color))
        .src_alpha_blend_factor(blend_factor(alpha.src_factor))
        .dst_alpha_blend_factor(blend_factor(alpha.dst_factor))
        .alpha_blend_op(blend_op(alpha))
}

fn blend_op(component: BlendComponent) -> vk::BlendOp {
    match component.operation {
        BlendOperation::Add => vk::BlendOp::ADD,
        BlendOperation::Subtract => vk::BlendOp::SUBTRACT,
        BlendOperation::ReverseSubtract => vk::BlendOp::REVERSE_SUBTRACT,
        BlendOperation::Min => vk::BlendOp::MIN,
        BlendOperation::Max => vk::BlendOp::MAX,
    }
}

fn blend_factor(factor: BlendFactor) -> vk::BlendFactor {
    match factor {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::Src => vk::BlendFactor::SRC_COLOR,
        BlendFactor::OneMinusSrc => vk::BlendFactor::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Dst => vk::BlendFactor::DST_COLOR,
        BlendFactor::OneMinusDst => vk::BlendFactor::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => vk::BlendFactor::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => vk::BlendFactor::ONE_MINUS_DST_ALPHA,
        BlendFactor::SrcAlphaSaturated => vk::BlendFactor::SRC_ALPHA_SATURATE,
        BlendFactor::Constant => vk::BlendFactor::CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => vk::BlendFactor::ONE_MINUS_CONSTANT_COLOR,
        _ => unreachable!("no capability offers {factor:?}"),
    }
}
