//! Render pipelines.

use std::sync::Arc;

use naga::{BuiltIn, ShaderStage};

use super::{
    Interface, Layout, Program, Targets, Variants,
    output::{check_output, drop_idle_stencil_operations},
    stage::Stage,
    vertex::{check_varyings, check_vertex_input},
};
use crate::{
    BindGroupLayout, ColorTargetState, CompareFunction, DepthStencilState, Device, Guard,
    MultisampleState, PipelineLayout, PrimitiveState, Result, ShaderModule, ShaderStages,
    TextureFormat, VertexAttribute, VertexFormat, VertexStepMode,
    backend::{self, CommandList, RenderPipelineObject, RenderState, Slot, VertexLayout},
    device::debug_as_label,
    shader::{EntryPoint, Rewrites},
};

/// A render pipeline to create. Start from [`new`](Self::new).
#[derive(Clone, Debug)]
pub struct RenderPipelineDescriptor<'a> {
    /// The name for errors and debugging tools. If empty, the vertex entry point's name is used.
    pub label: &'a str,
    /// With `None`, the layout holds just what the entry points use.
    pub layout: Option<&'a PipelineLayout>,
    /// The vertex shader and its buffers.
    pub vertex: VertexState<'a>,
    /// How vertices become primitives. Point mode and conservative rasterisation are not offered.
    pub primitive: PrimitiveState,
    /// The target for depth and stencil, and their tests.
    pub depth_stencil: Option<DepthStencilState>,
    /// The samples of every target.
    pub multisample: MultisampleState,
    /// The fragment shader and its targets. With `None`, only depth and stencil are written.
    pub fragment: Option<FragmentState<'a>>,
}

impl<'a> RenderPipelineDescriptor<'a> {
    /// The module's only vertex and fragment entry points, which draw a list of triangles from
    /// `buffers` to `targets`, with an automatic layout and without culling or depth.
    pub fn new(
        module: &'a ShaderModule,
        buffers: &'a [Option<VertexBufferLayout<'a>>],
        targets: &'a [Option<ColorTargetState>],
    ) -> Self {
        Self {
            label: "",
            layout: None,
            vertex: VertexState::new(module, buffers),
            primitive: PrimitiveState::default(),
            depth_stencil: None,
            multisample: MultisampleState::default(),
            fragment: Some(FragmentState::new(module, targets)),
        }
    }
}

/// The vertex stage of a render pipeline.
#[derive(Clone, Copy, Debug)]
pub struct VertexState<'a> {
    /// The shader.
    pub module: &'a ShaderModule,
    /// The function to run. With `None`, the module must have one vertex entry point.
    pub entry_point: Option<&'a str>,
    /// Values for the shader's `override`s, by name, or by number for one with an `@id`.
    pub overrides: &'a [(&'a str, f64)],
    /// The layout of the buffer in each slot, with `None` for a gap.
    pub buffers: &'a [Option<VertexBufferLayout<'a>>],
}

impl<'a> VertexState<'a> {
    /// The module's only vertex entry point, with no overrides.
    pub fn new(module: &'a ShaderModule, buffers: &'a [Option<VertexBufferLayout<'a>>]) -> Self {
        Self { module, entry_point: None, overrides: &[], buffers }
    }
}

/// The fragment stage of a render pipeline.
#[derive(Clone, Copy, Debug)]
pub struct FragmentState<'a> {
    /// The shader.
    pub module: &'a ShaderModule,
    /// The function to run. With `None`, the module must have one fragment entry point.
    pub entry_point: Option<&'a str>,
    /// Values for the shader's `override`s, by name, or by number for one with an `@id`.
    pub overrides: &'a [(&'a str, f64)],
    /// The target of each `@location`, with `None` for a gap. A format converts to a plain target.
    pub targets: &'a [Option<ColorTargetState>],
}

impl<'a> FragmentState<'a> {
    /// The module's only fragment entry point, with no overrides.
    pub fn new(module: &'a ShaderModule, targets: &'a [Option<ColorTargetState>]) -> Self {
        Self { module, entry_point: None, overrides: &[], targets }
    }
}

/// How attributes lie in a vertex buffer.
#[derive(Clone, Copy, Debug)]
pub struct VertexBufferLayout<'a> {
    /// Bytes from one element to the next: a multiple of 4. With 0, all read the first.
    pub array_stride: u64,
    /// Whether there is an element for each vertex or for each instance.
    pub step_mode: VertexStepMode,
    /// What an element holds: see [`vertex_attributes`].
    pub attributes: &'a [VertexAttribute],
}

/// Attributes that follow each other without padding, each from its `@location` and its format.
///
/// ```
/// # use gpu_core::{VertexFormat::*, vertex_attributes};
/// let [position, color] = vertex_attributes([(0, Float32x3), (1, Unorm8x4)]);
/// assert_eq!((position.offset, color.offset), (0, 12));
/// ```
pub fn vertex_attributes<const N: usize>(fields: [(u32, VertexFormat); N]) -> [VertexAttribute; N] {
    let mut end = 0;
    fields.map(|(shader_location, format)| {
        end += format.size();
        VertexAttribute { format, offset: end - format.size(), shader_location }
    })
}

/// The usual depth test: a fragment that passes `compare` is drawn and its depth is written. There is
/// no stencil test and no bias.
pub fn depth_state(format: TextureFormat, compare: CompareFunction) -> DepthStencilState {
    let (stencil, bias) = Default::default();
    DepthStencilState {
        format,
        depth_write_enabled: Some(true),
        depth_compare: Some(compare),
        stencil,
        bias,
    }
}

/// Compiled vertex and fragment shaders, with the state that they draw with. Clones share it.
#[derive(Clone)]
pub struct RenderPipeline {
    pub(crate) program: Arc<RenderProgram>,
    pub(crate) device: Device,
}

debug_as_label!(RenderPipeline, program.interface.label);

impl RenderPipeline {
    /// The layout of `@group(index)`. Bind groups of an automatic layout fit only this pipeline.
    pub fn get_bind_group_layout(&self, index: u32) -> Result<BindGroupLayout> {
        self.program.interface.bind_group_layout(&self.device, index)
    }

    /// The run-time checks that the vertex shader was given, and then the fragment shader's. See
    /// [`ComputePipeline::guards`](crate::ComputePipeline::guards).
    pub fn guards(&self) -> &[Guard] {
        &self.program.guards
    }

    /// The name that it was given, or else its vertex entry point's.
    pub fn label(&self) -> &str {
        self.program.interface.label.as_str()
    }
}

impl Device {
    /// A pipeline from WGSL that has one vertex and one fragment entry point. It draws triangles to
    /// one target, without vertex buffers.
    pub fn render_pipeline(&self, wgsl: &str, target: TextureFormat) -> Result<RenderPipeline> {
        let module = self.create_shader_module("", wgsl)?;
        self.create_render_pipeline(&RenderPipelineDescriptor::new(
            &module,
            &[],
            &[Some(target.into())],
        ))
    }

    /// A render pipeline.
    pub fn create_render_pipeline(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> Result<RenderPipeline> {
        self.render_job(descriptor)()
    }

    /// Starts compiling a pipeline on another thread, at once. Many can compile in parallel.
    pub fn create_render_pipeline_async(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> impl Future<Output = Result<RenderPipeline>> + Send + use<> {
        blocking::unblock(self.render_job(descriptor))
    }

    fn render_job(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> impl FnOnce() -> Result<RenderPipeline> + Send + use<> {
        let RenderPipelineDescriptor { vertex, fragment, primitive, multisample, .. } = *descriptor;
        let owned = |layout: VertexBufferLayout| VertexLayout {
            array_stride: layout.array_stride,
            step_mode: layout.step_mode,
            attributes: layout.attributes.to_vec(),
        };
        let state = RenderState {
            vertex_buffers: vertex.buffers.iter().map(|layout| layout.map(owned)).collect(),
            primitive,
            depth_stencil: descriptor.depth_stencil.clone(),
            multisample,
            targets: fragment.map(|it| it.targets.to_vec()).unwrap_or_default(),
        };
        let vertex = Stage::new(vertex.module, vertex.entry_point, vertex.overrides);
        let fragment = fragment.map(|it| Stage::new(it.module, it.entry_point, it.overrides));
        let (device, label, layout) =
            (self.clone(), descriptor.label.to_owned(), descriptor.layout.cloned());
        move || {
            let vertex = vertex.resolve(&device, &label, ShaderStage::Vertex)?;
            let resolve =
                |it: Stage| it.resolve(&device, vertex.pipeline.as_str(), ShaderStage::Fragment);
            let fragment = fragment.map(resolve).transpose()?;
            let program =
                RenderProgram::new(&device, Source { vertex, fragment, state }, layout.as_ref())?;
            Ok(RenderPipeline { program: Arc::new(program), device })
        }
    }
}

pub(crate) struct RenderProgram {
    object: Arc<RenderPipelineObject>,
    variants: Variants<dyn backend::RenderPipeline>,
    pub interface: Interface,
    pub targets: Targets,
    /// Whether the fragment shader writes `frag_depth`.
    pub sets_depth: bool,
    guards: Vec<Guard>,
    source: Source,
}

struct Source {
    vertex: EntryPoint,
    fragment: Option<EntryPoint>,
    state: RenderState,
}

impl RenderProgram {
    fn new(device: &Device, mut source: Source, layout: Option<&PipelineLayout>) -> Result<Self> {
        let Source { vertex, fragment, state } = &mut source;
        let label = vertex.pipeline.clone();
        let [attributes, varyings] = vertex.io();
        let [inputs, outputs] = fragment.as_ref().map(EntryPoint::io).unwrap_or_default();
        check_vertex_input(device, &label, state, &attributes)?;
        check_varyings(device.limits(), &label, state, &varyings, &inputs)?;
        let targets = check_output(device, &label, state, &outputs)?;
        state.targets.truncate(targets.colors.len());
        drop_idle_stencil_operations(state);

        let mut shader = vertex.reflect()?;
        if let Some(fragment) = fragment {
            shader.merge(&label, fragment.reflect()?)?;
        }
        let interface = Interface::new(device, label, shader, layout)?;
        let (object, guards) =
            source.compile(device, &interface.layout, &interface.slots(), &Rewrites::default())?;
        let sets_depth = outputs.built_ins.contains(&BuiltIn::FragDepth);
        Ok(Self {
            object,
            variants: Variants::default(),
            interface,
            targets,
            sets_depth,
            guards,
            source,
        })
    }

    #[inline]
    pub fn state(&self) -> &RenderState {
        &self.source.state
    }
}

impl Source {
    fn compile(
        &self,
        device: &Device,
        layout: &Layout,
        slots: &[Slot],
        rewrites: &Rewrites,
    ) -> Result<(Arc<RenderPipelineObject>, Vec<Guard>)> {
        let vertex = &self.vertex.lower(&Rewrites { uniform: None, ..*rewrites }, true)?;
        let fragment = self.fragment.as_ref().map(|it| it.lower(rewrites, true)).transpose()?;
        let (label, fragment, state) =
            (self.vertex.pipeline.as_str(), fragment.as_ref(), &self.state);
        let stack = fragment.map_or(vertex.stack, |it| it.stack.max(vertex.stack));
        let object = layout.with_raw(slots, |layout| {
            let descriptor =
                backend::RenderPipelineDescriptor { label, layout, vertex, fragment, state };
            stack.run(|| device.driver().create_render_pipeline(&descriptor))
        })?;
        let guards = std::iter::once(vertex).chain(fragment).flat_map(|it| &it.guards);
        Ok((object, guards.cloned().collect()))
    }
}

impl Program for RenderProgram {
    type Raw = dyn backend::RenderPipeline;
    const REWRITTEN: ShaderStages = ShaderStages::FRAGMENT;

    #[inline]
    fn table(list: &mut CommandList) -> &mut Vec<Arc<RenderPipelineObject>> {
        &mut list.render_pipelines
    }

    fn interface(&self) -> &Interface {
        &self.interface
    }

    #[inline]
    fn object(&self) -> &Arc<RenderPipelineObject> {
        &self.object
    }

    fn variants(&self) -> &Variants<Self::Raw> {
        &self.variants
    }

    fn compile(
        &self,
        device: &Device,
        layout: &Layout,
        slots: &[Slot],
        rewrites: &Rewrites,
    ) -> Result<Arc<RenderPipelineObject>> {
        Ok(self.source.compile(device, layout, slots, rewrites)?.0)
    }
}
