//! Four samples: where they lie, which are written, and their average.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: coverage_and_resolve, pipeline_mask, shader_mask, each_sample_shaded, alpha_to_coverage,
        depth_of_each_sample, resolve_into_one_image, resolve_srgb);
}

/// WebGPU's pattern, from a pixel's top left.
const POSITIONS: [[f64; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

/// Draws to one pixel, and compares the samples of a copy of it, and their average.
fn one_pixel(
    gpu: &Gpu,
    recipe: &Recipe,
    triangle: Triangle,
    expected: impl Fn(usize) -> Texel,
) -> Outcome {
    let (samples, copy) =
        (with_samples(gpu, RGBA, [1, 1], 4)?, with_samples(gpu, RGBA, [1, 1], 4)?);
    let (average, pipeline) = (gpu.texture(RGBA, [1, 1])?, recipe.clone().samples(4).cached(gpu)?);
    let attachment = ColorAttachment {
        resolve_target: Some(average.view()),
        ..ColorAttachment::load(samples.view())
    };
    gpu.run(|encoder| {
        record_pass(encoder, &pass_to(&[Some(attachment)], None), &pipeline, |pass| {
            triangle.draw(pass)
        })?;
        encoder.copy_texture(&samples, &copy)
    })?;
    let expected = [0, 1, 2, 3].map(expected);
    same_picture(4, &loaded(gpu, &copy, TextureAspect::All)?, &expected, STEP)?;
    let mean =
        std::array::from_fn(|channel| expected.iter().map(|it| it[channel]).sum::<f64>() / 4.0);
    same_picture(1, &picture(&average)?, &[mean], 2.0 * STEP)
}

fn right_half() -> Triangle {
    Triangle::new([[0.0, -4.0], [4.0, 0.0], [0.0, 4.0]], RED)
}

fn coverage_and_resolve(gpu: &Gpu) -> Outcome {
    one_pixel(gpu, &Recipe::default(), right_half(), |it| only_if(POSITIONS[it][0] > 0.5, RED))?;
    let top = Triangle::new([[-4.0, 0.0], [4.0, 0.0], [0.0, 4.0]], RED);
    one_pixel(gpu, &Recipe::default(), top, |it| only_if(POSITIONS[it][1] < 0.5, RED))
}

fn pipeline_mask(gpu: &Gpu) -> Outcome {
    let mut recipe = Recipe::default();
    [0b1101, 0xf0].into_iter().try_for_each(|mask| {
        recipe.multisample.mask = mask;
        one_pixel(gpu, &recipe, Triangle::cover(RED), |it| only_if(mask >> it & 1 == 1, RED))
    })
}

/// Both masks apply.
fn shader_mask(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "(@builtin(sample_mask) covered: u32) -> Out { return Out(triangle.color, covered & 14); }
        struct Out { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }",
    );
    let mut recipe = Recipe::new(&wgsl, RGBA);
    recipe.multisample.mask = 0b1011;
    one_pixel(gpu, &recipe, Triangle::cover(RED), |it| only_if(it % 2 == 1, RED))
}

fn each_sample_shaded(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "(@builtin(sample_index) index: u32) -> @location(0) vec4f { return vec4(f32(index) / 5); }",
    );
    one_pixel(gpu, &Recipe::new(&wgsl, RGBA), Triangle::cover(RED), |it| [it as f64 / 5.0; 4])
}

/// Between none and all, the samples are the driver's choice.
fn alpha_to_coverage(gpu: &Gpu) -> Outcome {
    let mut recipe = Recipe::default();
    recipe.multisample.alpha_to_coverage_enabled = true;
    one_pixel(gpu, &recipe, Triangle::cover([1.0, 0.0, 0.0, 0.0]), |_| CLEAR)?;
    one_pixel(gpu, &recipe, Triangle::cover(RED), |_| RED)
}

fn depth_of_each_sample(gpu: &Gpu) -> Outcome {
    let format = TextureFormat::Depth32Float;
    let recipe = Recipe { targets: None, ..Recipe::default() }.depth(depth_test(
        format,
        CompareFunction::Less,
        true,
    ));
    let depth = with_samples(gpu, format, [1, 1], 4)?;
    let attachment = Some(DepthAttachment::clear(depth.view(), 0.5));
    render(gpu, &pass_to(&[], attachment), &recipe.samples(4).build(gpu)?, |pass| {
        right_half().at_depth(0.25).draw(pass)
    })?;
    aspect_shows(gpu, &depth, TextureAspect::All, |_, sample| {
        if POSITIONS[sample as usize][0] > 0.5 { 0.25 } else { 0.5 }
    })
}

/// The samples are discarded, which the average must not see.
fn resolve_into_one_image(gpu: &Gpu) -> Outcome {
    let mut mirror = Mirror::filled(gpu, describe(RGBA, flat([4, 4, 3], 3)), 1)?;
    let (samples, target) = (with_samples(gpu, RGBA, [2, 2], 4)?, layer_of(&mirror.texture, 1, 1)?);
    empty_pass(gpu, &pass_to(&[None, resolved(samples.view(), [1.0; 4], &target)], None))?;
    mirror.set((1, [0, 0, 1], [2, 2, 1]), &[255; 16]);
    mirror.verify()?;
    is_blank(gpu, &samples)
}

/// The driver may average before or after it decodes, so an edge is only somewhere between.
fn resolve_srgb(gpu: &Gpu) -> Outcome {
    let format = TextureFormat::Rgba8UnormSrgb;
    let (samples, target) =
        (with_samples(gpu, format, [32, 32], 4)?, gpu.texture(format, [32, 32])?);
    let attachments = [resolved(samples.view(), [0.5, 0.5, 0.5, 1.0], target.view())];
    render(
        gpu,
        &pass_to(&attachments, None),
        &Recipe::new(FLAT, format).samples(4).build(gpu)?,
        |pass| Triangle::new([[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]], [1.0; 4]).draw(pass),
    )?;
    let actual = picture(&target)?;
    let expected = paint([32, 32], |x, y| {
        let grey = match x.cmp(&y) {
            std::cmp::Ordering::Less => 1.0,
            std::cmp::Ordering::Equal => actual[(y * 32 + x) as usize][0].clamp(0.6, 0.9),
            std::cmp::Ordering::Greater => from_srgb(188.0 / 255.0),
        };
        [grey, grey, grey, 1.0]
    });
    same_picture(32, &actual, &expected, 2.0 * STEP)
}
