//! Depth: its test, its writes, its range and its bias.

use CompareFunction::{Always, Less};
use TextureAspect::DepthOnly;
use TextureFormat::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: comparisons, each_format, one_image_of_many, read_only_and_sampled, viewport_range, clipped,
        unclipped, fragment_depth_is_clamped, discard_writes_nothing, bias);
}

fn depth_only(wgsl: &str, state: DepthStencilState) -> Recipe<'_> {
    Recipe { wgsl, targets: (wgsl != FLAT).then(Vec::new), ..Recipe::default() }.depth(state)
}

/// A row of depths, after a pass that starts from 0.5 and has no colour target.
fn row(
    gpu: &Gpu,
    recipe: &Recipe,
    width: u32,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<Texture> {
    let depth =
        gpu.texture(recipe.depth_stencil.as_ref().expect("it has depth").format, [width, 1])?;
    render(
        gpu,
        &pass_to(&[], Some(DepthAttachment::clear(depth.view(), 0.5))),
        &recipe.cached(gpu)?,
        body,
    )?;
    Ok(depth)
}

#[track_caller]
fn has_depths(gpu: &Gpu, depth: &Texture, expected: &[f64]) -> Outcome {
    aspect_shows(gpu, depth, DepthOnly, |x, _| expected[x as usize])
}

fn at(depth: f64) -> Triangle {
    Triangle::cover(RED).at_depth(depth as f32)
}

/// Every other pipeline writes depth.
fn comparisons(gpu: &Gpu) -> Outcome {
    const DEPTHS: [f64; 3] = [0.25, 0.5, 0.75];
    let (target, depth) = (gpu.texture(RGBA, [3, 1])?, gpu.texture(Depth32Float, [3, 1])?);
    for (compare, writes) in COMPARISONS.into_iter().zip([false, true].repeat(4)) {
        let pipeline =
            Recipe::default().depth(depth_test(Depth32Float, compare, writes)).cached(gpu)?;
        let attachment = Some(DepthAttachment::clear(depth.view(), 0.5));
        render(gpu, &pass_to(&[cleared(target.view(), CLEAR)], attachment), &pipeline, |pass| {
            (0..).zip(DEPTHS).try_for_each(|(x, depth)| at(depth).draw_at(pass, x, 0))
        })?;
        gpu.step(format_args!("{compare:?}"), || {
            shows(&target, |x, _| only_if(passes(compare, DEPTHS[x as usize], 0.5), RED))?;
            let written =
                DEPTHS.map(|it| if writes && passes(compare, it, 0.5) { it as f32 } else { 0.5 });
            same_elements(&depth.read()?, &written)
        })?;
    }
    Ok(())
}

/// There is no fragment stage. What is drawn is then copied.
fn each_format(gpu: &Gpu) -> Outcome {
    for format in depth_formats(gpu).filter(TextureFormat::has_depth_aspect) {
        let depth = row(gpu, &depth_only(FLAT, depth_test(format, Less, true)), 4, |pass| {
            at(0.0).sloping(0.0, 1.0).draw(pass)?;
            at(0.25).draw_at(pass, 0, 0)?;
            at(0.25).draw_at(pass, 3, 0)
        })?;
        let copy = gpu.texture(format, [4, 1])?;
        gpu.run(|encoder| encoder.copy_texture(&depth, &copy))?;
        gpu.step(format_args!("{format:?}"), || {
            has_depths(gpu, &copy, &[0.125, 0.375, 0.5, 0.25])
        })?;
    }
    Ok(())
}

fn one_image_of_many(gpu: &Gpu) -> Outcome {
    let mut mirror = Mirror::filled(gpu, describe(Depth16Unorm, flat([4, 4, 3], 3)), 1)?;
    let view = layer_of(&mirror.texture, 1, 1)?;
    empty_pass(gpu, &pass_to(&[], Some(DepthAttachment::clear(&view, 1.0))))?;
    mirror.set((1, [0, 0, 1], [2, 2, 1]), &[255; 8]);
    mirror.verify()
}

/// One pass tests against depth and samples it, while it writes stencil in the same texture.
fn read_only_and_sampled(gpu: &Gpu) -> Outcome {
    let format = Depth24PlusStencil8;
    let depth = row(gpu, &depth_only(FLAT, depth_test(format, Always, true)), 4, |it| {
        at(0.0).sloping(0.0, 1.0).draw(it)
    })?;
    let wgsl = shaded(
        "(@builtin(position) at: vec4f) -> @location(0) vec4f { return vec4(textureLoad(depth, vec2u(at.xy), 0)); }
        @group(0) @binding(1) var depth: texture_depth_2d;",
    );
    let face =
        StencilFaceState { pass_op: StencilOperation::IncrementWrap, ..StencilFaceState::IGNORE };
    let stencil = StencilState { front: face, back: face, read_mask: 255, write_mask: 255 };
    let pipeline = Recipe::new(&wgsl, RGBA)
        .depth(DepthStencilState { stencil, ..depth_test(format, Less, false) });
    let (target, sampled) = (gpu.texture(RGBA, [4, 1])?, aspect_of(&depth, DepthOnly)?);
    let attachment = DepthAttachment {
        view: depth.view(),
        depth_ops: None,
        stencil_ops: stored(LoadOp::Clear(4)),
    };
    render(
        gpu,
        &pass_to(&[cleared(target.view(), CLEAR)], Some(attachment)),
        &pipeline.build(gpu)?,
        |pass| {
            pass.set_bindings(&[(0, Binding::value(&at(0.5))), (1, sampled.binding())])?;
            pass.draw(0..3, 0..1)
        },
    )?;
    let depths = [0.125, 0.375, 0.625, 0.875];
    shows(&target, |x, _| only_if(x >= 2, [depths[x as usize]; 4]))?;
    has_depths(gpu, &depth, &depths)?;
    aspect_shows(gpu, &depth, TextureAspect::StencilOnly, |x, _| (4 + x / 2).into())
}

fn always(wgsl: &str) -> Recipe<'_> {
    depth_only(wgsl, depth_test(Depth32Float, Always, true))
}

fn viewport_range(gpu: &Gpu) -> Outcome {
    let depth = row(gpu, &always(FLAT), 3, |pass| {
        (0..).zip([(0.0, 1.0), (0.5, 0.75), (0.9, 0.9)]).try_for_each(|(x, (min, max))| {
            pass.set_viewport(0.0, 0.0, 3.0, 1.0, min, max)?;
            at(0.25).draw_at(pass, x, 0)
        })
    })?;
    has_depths(gpu, &depth, &[0.25, 0.5625, 0.9])
}

/// The four pixels have depths -0.25, 0.25, 0.75 and 1.25, in a viewport from 1/16 to 9/16.
fn past_both_planes(gpu: &Gpu, unclipped_depth: bool, expected: &[f64]) -> Outcome {
    let recipe = Recipe {
        primitive: PrimitiveState { unclipped_depth, ..Default::default() },
        ..always(FLAT)
    };
    let depth = row(gpu, &recipe, 4, |pass| {
        pass.set_viewport(0.0, 0.0, 4.0, 1.0, 0.0625, 0.5625)?;
        at(0.0).sloping(-0.5, 1.5).draw(pass)
    })?;
    has_depths(gpu, &depth, expected)
}

fn clipped(gpu: &Gpu) -> Outcome {
    past_both_planes(gpu, false, &[0.5, 0.1875, 0.4375, 0.5])
}

fn unclipped(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::DEPTH_CLIP_CONTROL)?;
    past_both_planes(gpu, true, &[0.0625, 0.1875, 0.4375, 0.5625])
}

/// To the viewport's range, which changes between draws; with bindings given and in a group.
fn fragment_depth_is_clamped(gpu: &Gpu) -> Outcome {
    let wgsl = shaded("() -> @builtin(frag_depth) f32 { return triangle.color.r; }");
    let draws = [(0.0, 1.0), (0.25, 0.75), (0.625, 0.875), (0.0, 1.0)]
        .map(|range| [-2.0, 0.375, 3.0].map(|it| (range, it)));
    let (draws, recipe) = (draws.as_flattened(), always(&wgsl));
    let layout = recipe.cached(gpu)?.get_bind_group_layout(0)?;
    for in_a_group in [false, true] {
        let depth = row(gpu, &recipe, 12, |pass| {
            (0..).zip(draws).try_for_each(|(x, &((min, max), depth))| {
                pass.set_viewport(x as f32, 0.0, 1.0, 1.0, min as f32, max as f32)?;
                let triangle = Triangle::cover([depth; 4]);
                if !in_a_group {
                    return triangle.draw(pass);
                }
                let uniform = gpu.buffer_from(&[triangle])?;
                pass.set_bind_group(
                    0,
                    &gpu.create_bind_group("", &layout, &[(0, uniform.binding())])?,
                    &[],
                )?;
                pass.draw(0..3, 0..1)
            })
        })?;
        has_depths(
            gpu,
            &depth,
            &Vec::from_iter(draws.iter().map(|&((min, max), it)| f64::clamp(it, min, max))),
        )?;
    }
    Ok(())
}

fn discard_writes_nothing(gpu: &Gpu) -> Outcome {
    let wgsl = shaded("(@builtin(position) at: vec4f) { if at.x < 1 { discard; } }");
    has_depths(gpu, &row(gpu, &always(&wgsl), 2, |pass| at(0.25).draw(pass))?, &[0.5, 0.25])
}

/// Depth rises by 1/32 for each pixel. A unit of constant bias is 2^-24 for floats from 0.5 to 1.
fn bias(gpu: &Gpu) -> Outcome {
    for (constant, slope_scale, clamp, offset) in [
        (1 << 20, 0.0, 0.0, 0.0625),
        (-1 << 19, -2.0, 0.0, -0.09375),
        (0, 4.0, 0.05, 0.05),
        (0, -4.0, -0.05, -0.05),
    ] {
        let bias = DepthBiasState { constant, slope_scale, clamp };
        let recipe =
            depth_only(FLAT, DepthStencilState { bias, ..depth_test(Depth32Float, Always, true) });
        let depth = row(gpu, &recipe, 2, |pass| at(0.0).sloping(0.625, 0.6875).draw(pass))?;
        gpu.step(format_args!("{bias:?}"), || {
            has_depths(gpu, &depth, &[0.640625 + offset, 0.671875 + offset])
        })?;
    }
    Ok(())
}
