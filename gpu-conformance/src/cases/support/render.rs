//! Short forms for render pipelines and passes, and two shaders that most drawing cases share.

use super::*;

pub const CLEAR: Texel = [0.0; 4];
pub const RED: Texel = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: Texel = [0.0, 1.0, 0.0, 1.0];
pub const BLUE: Texel = [0.0, 0.0, 1.0, 1.0];

pub fn color([r, g, b, a]: Texel) -> Color {
    Color { r, g, b, a }
}

/// Draws one [`Triangle`].
pub const FLAT: &str = "
struct Triangle { corners: array<vec4f, 3>, color: vec4f }
@group(0) @binding(0) var<uniform> triangle: Triangle;

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @invariant @builtin(position) vec4f {
    return triangle.corners[index];
}
@fragment fn fragment() -> @location(0) vec4f { return triangle.color; }";

/// [`FLAT`] with another fragment shader, from its parameters on.
pub fn shaded(fragment: &str) -> String {
    let (vertex, _) = FLAT.split_once("@fragment").expect("it has a fragment shader");
    format!("{vertex} @fragment fn fragment{fragment}")
}

/// Corners in clip space, and a colour.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    pub corners: [[f32; 4]; 3],
    pub color: [f32; 4],
}

impl Triangle {
    pub fn new(corners: [[f32; 2]; 3], color: Texel) -> Self {
        Self { corners: corners.map(|[x, y]| [x, y, 0.0, 1.0]), color: color.map(|it| it as f32) }
    }

    /// One that covers the viewport, counter-clockwise.
    pub fn cover(color: Texel) -> Self {
        Self::new([[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]], color)
    }

    #[must_use]
    pub fn at_depth(self, depth: f32) -> Self {
        self.sloping(depth, depth)
    }

    /// With these depths at the viewport's left and right edges.
    #[must_use]
    pub fn sloping(mut self, left: f32, right: f32) -> Self {
        self.corners.iter_mut().for_each(|it| it[2] = left + (right - left) * (it[0] + 1.0) / 2.0);
        self
    }

    /// The same, wound the other way.
    #[must_use]
    pub fn reversed(mut self) -> Self {
        self.corners.reverse();
        self
    }

    pub fn draw(&self, pass: &mut RenderPass) -> Result<()> {
        pass.set_bindings(&[("triangle", Binding::value(self))])?;
        pass.draw(0..3, 0..1)
    }

    /// Draws one pixel of it, and leaves the scissor there.
    pub fn draw_at(&self, pass: &mut RenderPass, x: u32, y: u32) -> Result<()> {
        pass.set_scissor_rect(x, y, 1, 1)?;
        self.draw(pass)
    }
}

/// Shaders for [`Recipe::plot`], which put four words in one pixel for each vertex.
///
/// The expression `vertex` calls `plot(x, y, words)`, and sees `vertex`, `instance` and the
/// `attributes`. The expression `fragment` sees those words as `it.value`.
pub fn plotter(width: u32, height: u32, attributes: &str, vertex: &str, fragment: &str) -> String {
    format!(
        "struct Dot {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) value: vec4u }}
        fn plot(x: u32, y: u32, value: vec4u) -> Dot {{
            let at = (vec2f(vec2(x, y)) + 0.5) / vec2({width}, {height});
            return Dot(vec4(at.x * 2 - 1, 1 - at.y * 2, 0, 1), value);
        }}
        @vertex fn place(
            @builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32, {attributes}
        ) -> Dot {{ return {vertex}; }}
        @fragment fn fill(it: Dot) -> @location(0) vec4u {{ return {fragment}; }}"
    )
}

/// A render pipeline labelled `subject`. The default is [`FLAT`], to one target of [`RGBA`].
#[derive(Clone, Debug)]
pub struct Recipe<'a> {
    pub wgsl: &'a str,
    pub buffers: &'a [Option<VertexBufferLayout<'a>>],
    /// With `None`, there is no fragment stage.
    pub targets: Option<Vec<Option<ColorTargetState>>>,
    pub primitive: PrimitiveState,
    pub depth_stencil: Option<DepthStencilState>,
    pub multisample: MultisampleState,
}

impl Default for Recipe<'_> {
    fn default() -> Self {
        Self::new(FLAT, RGBA)
    }
}

impl<'a> Recipe<'a> {
    pub fn new(wgsl: &'a str, target: impl Into<ColorTargetState>) -> Self {
        let (primitive, depth_stencil, multisample) = Default::default();
        let targets = Some(vec![Some(target.into())]);
        Self { wgsl, buffers: &[], targets, primitive, depth_stencil, multisample }
    }

    /// Points from a [`plotter`].
    pub fn plot(wgsl: &'a str, buffers: &'a [Option<VertexBufferLayout<'a>>]) -> Self {
        let recipe = Self { buffers, ..Self::new(wgsl, TextureFormat::Rgba32Uint) };
        recipe.topology(PrimitiveTopology::PointList)
    }

    #[must_use]
    pub fn topology(mut self, topology: PrimitiveTopology) -> Self {
        self.primitive.topology = topology;
        self
    }

    #[must_use]
    pub fn depth(self, state: DepthStencilState) -> Self {
        Self { depth_stencil: Some(state), ..self }
    }

    #[must_use]
    pub fn samples(mut self, count: u32) -> Self {
        self.multisample.count = count;
        self
    }

    pub fn build(&self, device: &Device) -> Result<RenderPipeline> {
        let module = device.create_shader_module("source", self.wgsl)?;
        device.create_render_pipeline(&RenderPipelineDescriptor {
            label: "subject",
            primitive: self.primitive,
            depth_stencil: self.depth_stencil.clone(),
            multisample: self.multisample,
            fragment: self.targets.as_ref().map(|targets| FragmentState::new(&module, targets)),
            ..RenderPipelineDescriptor::new(&module, self.buffers, &[])
        })
    }

    /// The pipeline, compiled once for all cases.
    pub fn cached(&self, gpu: &Gpu) -> Result<RenderPipeline> {
        let (key, mut pipelines) = (format!("{self:?}"), gpu.render_pipelines.lock());
        if !pipelines.contains_key(&key) {
            pipelines.insert(key.clone(), self.build(gpu)?);
        }
        Ok(pipelines[&key].clone())
    }
}

pub fn per_vertex(
    array_stride: u64,
    attributes: &[VertexAttribute],
) -> Option<VertexBufferLayout<'_>> {
    Some(VertexBufferLayout { array_stride, step_mode: VertexStepMode::Vertex, attributes })
}

pub fn per_instance(
    array_stride: u64,
    attributes: &[VertexAttribute],
) -> Option<VertexBufferLayout<'_>> {
    Some(VertexBufferLayout { array_stride, step_mode: VertexStepMode::Instance, attributes })
}

/// A depth test, with no stencil test and no bias.
pub fn depth_test(
    format: TextureFormat,
    compare: CompareFunction,
    writes: bool,
) -> DepthStencilState {
    DepthStencilState { depth_write_enabled: Some(writes), ..depth_state(format, compare) }
}

/// A target that adds what is drawn to what it holds.
pub fn additive(format: TextureFormat) -> ColorTargetState {
    let (one, operation) = (BlendFactor::One, BlendOperation::Add);
    let add = BlendComponent { src_factor: one, dst_factor: one, operation };
    ColorTargetState { blend: Some(BlendState { color: add, alpha: add }), ..format.into() }
}

pub type ColorAttachment<'a> = RenderPassColorAttachment<'a>;
pub type DepthAttachment<'a> = RenderPassDepthStencilAttachment<'a>;

pub fn cleared(view: &TextureView, texel: Texel) -> Option<ColorAttachment<'_>> {
    Some(ColorAttachment::clear(view, color(texel)))
}

pub fn kept(view: &TextureView) -> Option<ColorAttachment<'_>> {
    Some(ColorAttachment::load(view))
}

/// Cleared to `texel`, resolved into `target`, and then discarded.
pub fn resolved<'a>(
    view: &'a TextureView,
    texel: Texel,
    target: &'a TextureView,
) -> Option<ColorAttachment<'a>> {
    let ops = Operations { load: LoadOp::Clear(color(texel)), store: StoreOp::Discard };
    Some(ColorAttachment { resolve_target: Some(target), ops, ..ColorAttachment::load(view) })
}

pub fn stored<V>(load: LoadOp<V>) -> Option<Operations<V>> {
    Some(Operations { load, store: StoreOp::Store })
}

/// A pass labelled `subject`.
pub fn pass_to<'a>(
    color_attachments: &'a [Option<ColorAttachment<'a>>],
    depth_stencil_attachment: Option<DepthAttachment<'a>>,
) -> RenderPassDescriptor<'a> {
    RenderPassDescriptor {
        label: "subject",
        color_attachments,
        depth_stencil_attachment,
        ..Default::default()
    }
}

/// Records a pass that starts by setting `pipeline`.
pub fn record_pass(
    encoder: &mut Encoder,
    descriptor: &RenderPassDescriptor,
    pipeline: &RenderPipeline,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<()> {
    let mut pass = encoder.begin_render_pass(descriptor)?;
    pass.set_pipeline(pipeline)?;
    body(&mut pass)?;
    pass.end()
}

/// Submits a [`record_pass`].
pub fn render(
    device: &Device,
    descriptor: &RenderPassDescriptor,
    pipeline: &RenderPipeline,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<Submission> {
    device.run(|encoder| record_pass(encoder, descriptor, pipeline, body))
}

/// Submits a pass without draws.
pub fn empty_pass(device: &Device, descriptor: &RenderPassDescriptor) -> Result<Submission> {
    device.run(|encoder| encoder.begin_render_pass(descriptor)?.end())
}

/// A new texture, after a pass that clears it to zero and draws.
pub fn drawn(
    device: &Device,
    (format, size): (TextureFormat, [u32; 2]),
    pipeline: &RenderPipeline,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<Texture> {
    let target = device.texture(format, size)?;
    render(device, &pass_to(&[cleared(target.view(), CLEAR)], None), pipeline, body)?;
    Ok(target)
}

/// [`drawn`], for a [`Recipe::plot`].
pub fn plotted(
    device: &Device,
    size: [u32; 2],
    pipeline: &RenderPipeline,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<Texture> {
    drawn(device, (TextureFormat::Rgba32Uint, size), pipeline, body)
}

/// A picture with a texel for each column and row.
pub fn paint([width, height]: [u32; 2], texel: impl Fn(u32, u32) -> Texel) -> Vec<Texel> {
    (0..width * height).map(|at| texel(at % width, at / width)).collect()
}

/// Compares a 2D colour texture with a texel for each column and row, as closely as its format allows.
#[track_caller]
pub fn shows(texture: &Texture, expected: impl Fn(u32, u32) -> Texel) -> Outcome {
    let slack = Format::find(texture.format()).map_or(0.0, Format::slack);
    let expected = paint([texture.width(), texture.height()], expected);
    same_picture(texture.width(), &picture(texture)?, &expected, slack)
}

/// The same for depth or stencil. Depth may be off by a step of 16 bits.
#[track_caller]
pub fn aspect_shows(
    gpu: &Gpu,
    texture: &Texture,
    aspect: TextureAspect,
    expected: impl Fn(u32, u32) -> f64,
) -> Outcome {
    let size = [texture.width(), texture.height() * texture.sample_count()];
    let expected = paint(size, |x, y| [expected(x, y); 4]);
    same_picture(size[0], &loaded(gpu, texture, aspect)?, &expected, 1.01 / 65535.0)
}

/// `texel` where the condition holds, and zero elsewhere.
pub fn only_if(condition: bool, texel: Texel) -> Texel {
    if condition { texel } else { CLEAR }
}
