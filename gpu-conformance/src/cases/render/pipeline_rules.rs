//! The rules for a render pipeline's state, and for how its shaders fit it.

use TextureFormat::*;
use VertexFormat::{Float32, Float32x4, Float64, Sint8, Uint8x2, Uint32, Unorm8};

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    rules!(suite, RenderPipelineError: unsupported, too_many_vertex_buffers, vertex_stride, attribute_out_of_bounds,
        attribute_unaligned, attribute_location, duplicate_attribute, missing_attribute, attribute_type,
        varying_location, too_many_varyings, missing_varying, varying_mismatch, binding_mismatch, strip_index_format,
        output_location, missing_output, output_type, write_mask, not_blendable, blend_factors, blend_alpha,
        missing_aspect, depth_incomplete, depth_bias, depth_bias_value, alpha_to_coverage);
}

/// Shaders with these vertex inputs, vertex outputs, fragment inputs and fragment outputs.
fn stages([attributes, passed, taken, outputs]: [&str; 4]) -> String {
    format!(
        "struct Passed {{ @builtin(position) at: vec4f, {passed} }}
         struct Outputs {{ {outputs} }}
         @vertex fn vertex({attributes}) -> Passed {{ return Passed(); }}
         @fragment fn fragment({taken}) -> Outputs {{ return Outputs(); }}"
    )
}

const COLOR: &str = "@location(0) color: vec4f";

fn writing(outputs: &str) -> String {
    stages(["", "", "", outputs])
}

/// A stride, and each attribute's location, format and offset.
type Layout<'a> = (u64, &'a [(u32, VertexFormat, u64)]);

fn with_buffers(gpu: &Gpu, inputs: &str, layouts: &[Layout]) -> Result<RenderPipeline> {
    let attribute = |&(shader_location, format, offset): &_| VertexAttribute {
        format,
        offset,
        shader_location,
    };
    let attributes =
        Vec::from_iter(layouts.iter().map(|it| Vec::from_iter(it.1.iter().map(attribute))));
    let buffers =
        Vec::from_iter(layouts.iter().zip(&attributes).map(|(it, list)| per_vertex(it.0, list)));
    Recipe { buffers: &buffers, ..Recipe::new(&stages([inputs, "", "", COLOR]), RGBA) }.build(gpu)
}

fn blending(
    format: TextureFormat,
    color: BlendComponent,
    alpha: BlendComponent,
) -> ColorTargetState {
    ColorTargetState { blend: Some(BlendState { color, alpha }), ..format.into() }
}

fn unsupported(gpu: &Gpu, rule: &Rule) -> Outcome {
    let plain = PrimitiveState::default();
    let bad = [
        PrimitiveState { conservative: true, ..plain },
        PrimitiveState { polygon_mode: PolygonMode::Point, ..plain },
    ];
    let error = rule
        .divides([plain], bad, |primitive| Recipe { primitive, ..Recipe::default() }.cached(gpu))?;
    rule.refuses(with_buffers(gpu, "", &[(8, &[(0, Float64, 0)])]))?;
    let dual = BlendComponent { dst_factor: BlendFactor::Src1, ..BlendComponent::REPLACE };
    rule.refuses(Recipe::new(FLAT, blending(RGBA, dual, dual)).build(gpu))?;
    says(&error, &["'subject'", "conservative"])
}

/// Gaps count.
fn too_many_vertex_buffers(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_vertex_buffers as usize;
    let error = rule.divides([limit], [limit + 1], |count| {
        Recipe { buffers: &vec![None; count], ..Recipe::default() }.build(gpu)
    })?;
    says(&error, &[&format!("most is {limit}")])
}

fn vertex_stride(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_vertex_buffer_array_stride.into();
    let error = rule.divides([limit], [6, limit + 4, 1 << 32], |stride| {
        with_buffers(gpu, "", &[(stride, &[])])
    })?;
    says(&error, &["stride 6"])
}

fn attribute_out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = u64::from(gpu.limits().max_vertex_buffer_array_stride);
    let (good, bad) =
        ([(20, 4), (0, limit - 16)], [(20, 8), (12, 0), (0, limit - 12), (20, u64::MAX - 3)]);
    let error = rule.divides(good, bad, |(stride, offset)| {
        with_buffers(gpu, "", &[(stride, &[(0, Float32x4, offset)])])
    })?;
    says(&error, &["byte 24", "20"])
}

fn attribute_unaligned(gpu: &Gpu, rule: &Rule) -> Outcome {
    let good: &[_] = &[(0, Sint8, 1), (1, Uint8x2, 2), (2, Float32x4, 4)];
    let error = rule.divides([good], [&[(0, Uint8x2, 1)][..], &[(0, Float32x4, 2)]], |it| {
        with_buffers(gpu, "", &[(32, it)])
    })?;
    says(&error, &["byte 1", "multiple of 2"])
}

fn attribute_location(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_vertex_attributes;
    let error = rule.divides([limit - 1], [limit, u32::MAX], |at| {
        with_buffers(gpu, "", &[(4, &[(at, Float32, 0)])])
    })?;
    says(&error, &[&format!("below {limit}")])
}

fn duplicate_attribute(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([2], [3], |at| {
        with_buffers(gpu, "", &[(4, &[(3, Float32, 0)]), (4, &[(at, Float32, 0)])])
    })?;
    says(&error, &["location 3"])
}

fn missing_attribute(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([3], [2, 1000], |at| {
        with_buffers(gpu, &format!("@location({at}) a: f32"), &[(4, &[(3, Float32, 0)])])
    })?;
    says(&error, &["location 2"])
}

/// The number of channels is free.
fn attribute_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        [("vec3f", Unorm8), ("u32", Uint8x2)],
        [("f32", Uint32), ("u32", Sint8), ("i32", Unorm8)],
        |(ty, format)| {
            with_buffers(gpu, &format!("@location(0) a: {ty}"), &[(4, &[(0, format, 0)])])
        },
    )?;
    says(&error, &["Uint32", "f32"])
}

fn linking(gpu: &Gpu, passed: &str, taken: &str) -> Result<RenderPipeline> {
    Recipe::new(&stages(["", passed, taken, COLOR]), RGBA).build(gpu)
}

fn varying_location(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_inter_stage_shader_variables;
    let error = rule.divides([limit - 1], [limit], |at| {
        let varying = format!("@location({at}) a: vec4f");
        linking(gpu, &varying, &varying)
    })?;
    says(&error, &[&format!("below {limit}")])
}

/// A point's size takes one, and so does each built-in but the position.
fn too_many_varyings(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_inter_stage_shader_variables;
    let (triangles, points, facing) = (
        PrimitiveTopology::TriangleList,
        PrimitiveTopology::PointList,
        "@builtin(front_facing) f: bool",
    );
    let good = [(limit, triangles, ""), (limit - 1, points, facing)];
    let error = rule.divides(
        good,
        [(limit, points, ""), (limit, triangles, facing)],
        |(count, topology, more)| {
            let varyings: String =
                (0..count).map(|at| format!("@location({at}) a{at}: vec4f,")).collect();
            Recipe::new(&stages(["", &varyings, &(varyings.clone() + more), COLOR]), RGBA)
                .topology(topology)
                .build(gpu)
        },
    )?;
    says(&error, &[&format!("most is {limit}")])
}

fn missing_varying(gpu: &Gpu, rule: &Rule) -> Outcome {
    let passed = "@location(0) a: f32, @location(2) b: f32";
    says(
        &rule.divides([2], [1], |at| linking(gpu, passed, &format!("@location({at}) a: f32")))?,
        &["location 1"],
    )
}

/// Spelling out the default changes nothing.
fn varying_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        ["@interpolate(perspective, center) a: vec2f"],
        [
            "a: f32",
            "a: vec3f",
            "@interpolate(linear) a: vec2f",
            "@interpolate(perspective, centroid) a: vec2f",
        ],
        |taken| linking(gpu, "@location(1) a: vec2f", &format!("@location(1) {taken}")),
    )?;
    for spellings in [
        ["", "@interpolate(perspective)"],
        ["@interpolate(linear)", "@interpolate(linear, center)"],
        ["@interpolate(flat)", "@interpolate(flat, first)"],
    ] {
        let [a, b] = spellings.map(|it| format!("@location(1) {it} a: f32"));
        rule.accepts(linking(gpu, &a, &b).and(linking(gpu, &b, &a)))?;
    }
    says(&error, &["location 1", "f32"])
}

fn binding_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(["uniform"], ["storage"], |space| {
        let fragment = format!("() -> @location(0) vec4f {{ return tint; }} @group(0) @binding(0) var<{space}> tint: vec4f;");
        Recipe::new(&shaded(&fragment), RGBA).build(gpu)
    })?;
    says(&error, &["'subject'"])
}

fn strip_index_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    use PrimitiveTopology::*;
    let error = rule.divides([LineStrip], [TriangleList, LineList, PointList], |topology| {
        let primitive = PrimitiveState {
            topology,
            strip_index_format: Some(IndexFormat::Uint16),
            ..Default::default()
        };
        Recipe { primitive, ..Recipe::default() }.build(gpu)
    })?;
    says(&error, &["TriangleList"])
}

fn output_location(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_color_attachments;
    let error = rule.divides([limit - 1], [limit], |at| {
        Recipe::new(&writing(&format!("{COLOR}, @location({at}) b: f32")), RGBA).build(gpu)
    })?;
    says(&error, &[&format!("below {limit}")])
}

fn masked(bits: u32) -> ColorTargetState {
    ColorTargetState { write_mask: ColorWrites::from_bits_retain(bits), ..RGBA.into() }
}

fn missing_output(gpu: &Gpu, rule: &Rule) -> Outcome {
    let wgsl = writing("@location(1) color: vec4f");
    says(
        &rule.divides([0], [15, 8], |bits| Recipe::new(&wgsl, masked(bits)).build(gpu))?,
        &["target 0"],
    )
}

fn output_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        [("vec2f", Rg8Unorm), ("vec4u", R8Uint)],
        [("vec3f", RGBA), ("f32", R8Uint), ("u32", R8Sint), ("i32", R32Float)],
        |(ty, format)| {
            Recipe::new(&writing(&format!("@location(0) color: {ty}")), format).build(gpu)
        },
    )?;
    says(&error, &["Rgba8Unorm", "vec3"])
}

fn write_mask(gpu: &Gpu, rule: &Rule) -> Outcome {
    says(
        &rule.divides([15], [16, u32::MAX], |bits| Recipe::new(FLAT, masked(bits)).cached(gpu))?,
        &["0x10"],
    )
}

fn not_blendable(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = FORMATS
        .iter()
        .filter(|it| it.can(RENDER) && !it.can(BLEND))
        .map(|it| (it.format, it.encoding));
    let error = rule.divides([(Rgb10a2Unorm, Encoding::Unorm)], bad, |(format, encoding)| {
        Recipe::new(
            &writing(&format!("@location(0) color: vec4<{}>", encoding.scalar())),
            additive(format),
        )
        .build(gpu)
    })?;
    says(&error, &["R8Uint"])
}

fn blend_factors(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (one, plain) = (BlendFactor::One, BlendComponent::REPLACE);
    let least = BlendComponent { src_factor: one, dst_factor: one, operation: BlendOperation::Min };
    let bad = [
        (BlendComponent { operation: BlendOperation::Max, ..plain }, plain),
        (plain, BlendComponent { src_factor: BlendFactor::Dst, ..least }),
    ];
    let error = rule.divides([(least, least)], bad, |(color, alpha)| {
        Recipe::new(FLAT, blending(RGBA, color, alpha)).build(gpu)
    })?;
    says(&error, &["target 0"])
}

fn blend_alpha(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (over, plain) = (BlendComponent::OVER, BlendComponent::REPLACE);
    let error = rule.divides(
        [("vec4f", over), ("f32", plain)],
        [("f32", over), ("vec3f", over)],
        |(ty, color)| {
            Recipe::new(
                &writing(&format!("@location(0) color: {ty}")),
                blending(R8Unorm, color, over),
            )
            .build(gpu)
        },
    )?;
    says(&error, &["target 0"])
}

fn with_depth(gpu: &Gpu, state: DepthStencilState) -> Result<RenderPipeline> {
    Recipe::default().depth(state).cached(gpu)
}

fn with_face(format: TextureFormat, back: StencilFaceState) -> DepthStencilState {
    DepthStencilState {
        stencil: StencilState { back, ..Default::default() },
        ..depth_test(format, CompareFunction::Always, false)
    }
}

fn missing_aspect(gpu: &Gpu, rule: &Rule) -> Outcome {
    let never = StencilFaceState { compare: CompareFunction::Never, ..StencilFaceState::IGNORE };
    let bad = [
        depth_test(Stencil8, CompareFunction::Always, true),
        depth_test(Stencil8, CompareFunction::Less, false),
        with_face(Depth16Unorm, never),
    ];
    let error = rule.divides([with_face(Stencil8, never)], bad, |it| with_depth(gpu, it))?;
    let wgsl = writing(&format!("{COLOR}, @builtin(frag_depth) depth: f32"));
    rule.divides([Some(Depth16Unorm)], [None, Some(Stencil8)], |format| {
        let depth_stencil = format.map(|it| depth_test(it, CompareFunction::Always, false));
        Recipe { depth_stencil, ..Recipe::new(&wgsl, RGBA) }.build(gpu)
    })?;
    says(&error, &["depth"])
}

fn depth_incomplete(gpu: &Gpu, rule: &Rule) -> Outcome {
    let state = |format, depth_write_enabled, depth_fail_op| {
        let face = StencilFaceState { depth_fail_op, ..StencilFaceState::IGNORE };
        DepthStencilState { depth_write_enabled, depth_compare: None, ..with_face(format, face) }
    };
    let (both, keep, zero) = (Depth24PlusStencil8, StencilOperation::Keep, StencilOperation::Zero);
    let error = rule.divides(
        [state(both, Some(false), keep), state(Stencil8, None, zero)],
        [state(both, None, keep), state(both, Some(true), keep), state(both, Some(false), zero)],
        |it| with_depth(gpu, it),
    )?;
    says(&error, &["depth_write_enabled"])
}

fn depth_bias_value(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [(f32::NAN, 0.0), (f32::INFINITY, 0.0), (1.0, f32::NEG_INFINITY)];
    let error = rule.divides([(f32::MAX, f32::MIN)], bad, |(slope_scale, clamp)| {
        let bias = DepthBiasState { constant: 0, slope_scale, clamp };
        let test = depth_test(Depth16Unorm, CompareFunction::Less, true);
        Recipe::default().depth(DepthStencilState { bias, ..test }).build(gpu)
    })?;
    says(&error, &["'subject'", "NaN"])
}

fn depth_bias(gpu: &Gpu, rule: &Rule) -> Outcome {
    use PrimitiveTopology::*;
    let error = rule.divides(
        [(TriangleStrip, 1, 1.0, 1.0), (LineList, 0, 0.0, 0.0)],
        [(LineList, 1, 0.0, 0.0), (LineStrip, 0, 1.0, 0.0), (PointList, 0, 0.0, 1.0)],
        |(topology, constant, slope_scale, clamp)| {
            let bias = DepthBiasState { constant, slope_scale, clamp };
            let state =
                DepthStencilState { bias, ..depth_test(Depth16Unorm, CompareFunction::Less, true) };
            Recipe::default().depth(state).topology(topology).build(gpu)
        },
    )?;
    says(&error, &["LineList"])
}

fn alpha_to_coverage(gpu: &Gpu, rule: &Rule) -> Outcome {
    let with_mask = writing(&format!("{COLOR}, @builtin(sample_mask) mask: u32"));
    let bad = [
        Recipe::default(),
        Recipe::new(FLAT, Rg8Unorm).samples(4),
        Recipe::new(&with_mask, RGBA).samples(4),
        Recipe { targets: Some(vec![None, Some(masked(0))]), ..Recipe::default().samples(4) },
    ];
    let error = rule.divides([Recipe::default().samples(4)], bad, |mut recipe| {
        recipe.multisample.alpha_to_coverage_enabled = true;
        recipe.cached(gpu)
    })?;
    says(&error, &["more than one sample"])
}
