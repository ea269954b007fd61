//! Blending and write masks, against the equations.

use BlendFactor::*;
use BlendOperation::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: factors, operations, write_masks, constant, in_linear_light, floats_are_not_clamped);
}

const SOURCE: Texel = [0.6, 0.2, 0.4, 0.8];
const DESTINATION: Texel = [0.2, 0.8, 1.0 / 3.0, 0.6];
const CONSTANT: Texel = [0.4, 1.0 / 15.0, 0.8, 0.2];

fn blended(target: &ColorTargetState) -> Texel {
    let blend = target.blend.unwrap_or(BlendState::REPLACE);
    std::array::from_fn(|channel| {
        let (source, destination, constant) =
            (SOURCE[channel], DESTINATION[channel], CONSTANT[channel]);
        let factor = |factor| match factor {
            Zero => 0.0,
            Src => source,
            OneMinusSrc => 1.0 - source,
            SrcAlpha => SOURCE[3],
            OneMinusSrcAlpha => 1.0 - SOURCE[3],
            Dst => destination,
            OneMinusDst => 1.0 - destination,
            DstAlpha => DESTINATION[3],
            OneMinusDstAlpha => 1.0 - DESTINATION[3],
            SrcAlphaSaturated if channel < 3 => SOURCE[3].min(1.0 - DESTINATION[3]),
            Constant => constant,
            OneMinusConstant => 1.0 - constant,
            _ => 1.0,
        };
        let component = if channel < 3 { blend.color } else { blend.alpha };
        let (a, b) =
            (source * factor(component.src_factor), destination * factor(component.dst_factor));
        let result = match component.operation {
            Add => a + b,
            Subtract => a - b,
            ReverseSubtract => b - a,
            Min => a.min(b),
            Max => a.max(b),
        };
        if target.write_mask.bits() >> channel & 1 == 1 {
            result.clamp(0.0, 1.0)
        } else {
            destination
        }
    })
}

/// Four targets at a time, each with a state of its own.
fn agrees(gpu: &Gpu, targets: impl IntoIterator<Item = ColorTargetState>) -> Outcome {
    let wgsl = shaded(
        "() -> Out { let it = triangle.color; return Out(it, it, it, it); }
        struct Out { @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec4f, @location(3) d: vec4f }",
    );
    for states in Vec::from_iter(targets).chunks(4) {
        let targets = Some(states.iter().cloned().map(Some).collect());
        let pipeline = Recipe { wgsl: &wgsl, targets, ..Recipe::default() }.build(gpu)?;
        let textures =
            states.iter().map(|it| gpu.texture(it.format, [1, 1])).collect::<Result<Vec<_>>>()?;
        let attachments = Vec::from_iter(textures.iter().map(|it| cleared(it.view(), DESTINATION)));
        render(gpu, &pass_to(&attachments, None), &pipeline, |pass| {
            pass.set_blend_constant(color(CONSTANT))?;
            Triangle::cover(SOURCE).draw(pass)
        })?;
        for (state, texture) in states.iter().zip(&textures) {
            // Each product may be rounded to the format, and then the result.
            let slack = 3.0 * Format::find(state.format).map_or(0.0, Format::slack);
            gpu.step(format_args!("{state:?}"), || {
                same_picture(1, &picture(texture)?, &[blended(state)], slack)
            })?;
        }
    }
    Ok(())
}

fn component(
    src_factor: BlendFactor,
    dst_factor: BlendFactor,
    operation: BlendOperation,
) -> BlendComponent {
    BlendComponent { src_factor, dst_factor, operation }
}

fn target(format: TextureFormat, color: BlendComponent, alpha: BlendComponent) -> ColorTargetState {
    ColorTargetState { blend: Some(BlendState { color, alpha }), ..format.into() }
}

/// Each factor comes in each of the four places.
fn factors(gpu: &Gpu) -> Outcome {
    let all = [
        Zero,
        One,
        Src,
        OneMinusSrc,
        SrcAlpha,
        OneMinusSrcAlpha,
        Dst,
        OneMinusDst,
        DstAlpha,
        OneMinusDstAlpha,
        SrcAlphaSaturated,
        Constant,
        OneMinusConstant,
    ];
    let pair = |index: usize| component(all[index % 13], all[(index + 5) % 13], Add);
    agrees(gpu, (0..13).map(|index| target(RGBA, pair(index), pair(index + 2))))
}

fn operations(gpu: &Gpu) -> Outcome {
    let each =
        |index: usize| component(One, One, [Add, Subtract, ReverseSubtract, Min, Max][index % 5]);
    agrees(gpu, (0..5).map(|index| target(RGBA, each(index), each(index + 1))))
}

/// A mask names channels, not their places in memory.
fn write_masks(gpu: &Gpu) -> Outcome {
    let masks = [0b0001, 0b0110, 0b1100, 0].map(ColorWrites::from_bits_retain);
    let states = [TextureFormat::Bgra8Unorm.into(), additive(RGBA)];
    agrees(
        gpu,
        states
            .iter()
            .flat_map(|it| masks.map(|write_mask| ColorTargetState { write_mask, ..it.clone() })),
    )
}

fn in_linear_light(gpu: &Gpu) -> Outcome {
    let over = component(SrcAlpha, OneMinusSrcAlpha, Add);
    agrees(gpu, [target(TextureFormat::Rgba8UnormSrgb, over, over)])
}

/// It is zero in each new pass, and changes between draws.
fn constant(gpu: &Gpu) -> Outcome {
    let scaled = component(Constant, Zero, Add);
    let pipeline = Recipe::new(FLAT, target(RGBA, scaled, scaled)).build(gpu)?;
    let (texture, white) =
        (gpu.texture_from(RGBA, [4, 1], &[u32::MAX; 4])?, Triangle::cover([1.0; 4]));
    gpu.run(|encoder| {
        let attachments = [kept(texture.view())];
        record_pass(encoder, &pass_to(&attachments, None), &pipeline, |pass| {
            white.draw_at(pass, 0, 0)?;
            [(1, CONSTANT), (2, GREEN)].into_iter().try_for_each(|(x, constant)| {
                pass.set_blend_constant(color(constant))?;
                white.draw_at(pass, x, 0)
            })
        })?;
        record_pass(encoder, &pass_to(&attachments, None), &pipeline, |pass| {
            white.draw_at(pass, 3, 0)
        })
    })?;
    shows(&texture, |x, _| [CLEAR, CONSTANT, GREEN, CLEAR][x as usize])
}

fn floats_are_not_clamped(gpu: &Gpu) -> Outcome {
    let format = TextureFormat::Rgba16Float;
    let texture =
        drawn(gpu, (format, [1, 1]), &Recipe::new(FLAT, additive(format)).build(gpu)?, |pass| {
            Triangle::cover([4.0, -3.0, 0.5, 2.0]).draw(pass)?;
            Triangle::cover([1.5, -1.0, 100.0, -8.0]).draw(pass)
        })?;
    shows(&texture, |_, _| [5.5, -4.0, 100.5, -6.0])
}
