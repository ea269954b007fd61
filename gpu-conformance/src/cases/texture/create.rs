//! Creating textures: what a new one holds, and the rules.

use TextureFormat::*;

use super::compressed::any_compressed;
use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: describes_itself, zeroed_in_used_memory, zeroed_for_the_compute_queue, dropped_while_in_use);
    rules!(suite, TextureError: unsupported_format, invalid_usages, format_usages, size, format_dimension,
        partial_blocks, mip_level_count, sample_count, multisampled_format, multisampled_shape,
        multisampled_usages, incompatible_view_format);
}

/// One of each dimension, with sizes that halve unevenly.
pub(super) const SHAPES: [Shape; 4] =
    [line(37), flat([13, 7, 1], 4), flat([6, 6, 7], 3), volume([5, 6, 9], 4)];

fn describes_itself(gpu: &Gpu) -> Outcome {
    let usages = TextureUsages::COPY_DST;
    let descriptor =
        TextureDescriptor { usages: Some(usages), ..describe(R8Uint, volume([4, 3, 2], 2)) };
    let it = gpu.create_texture(&descriptor)?;
    same(
        (it.label(), it.format(), it.usages(), it.view().format()),
        ("subject", R8Uint, usages, R8Uint),
    )?;
    same(
        (it.dimension(), it.size(), it.width(), it.height()),
        (TextureDimension::D3, extent([4, 3, 2]), 4, 3),
    )?;
    same((it.mip_level_count(), it.sample_count()), (2, 1))
}

/// A texture with few usages is zeroed too, though it allows neither a copy into it nor a pass.
fn zeroed_in_used_memory(gpu: &Gpu) -> Outcome {
    for shape in SHAPES.into_iter().chain([flat([300, 200, 2], 9)]) {
        for usages in [None, Some(TextureUsages::COPY_SRC)] {
            gpu.step(format_args!("{shape:?} for {usages:?}"), || {
                Mirror::filled(gpu, describe(R32Uint, shape), 1)?.verify()?;
                gpu.wait_idle()?;
                let descriptor = TextureDescriptor { usages, ..describe(R32Uint, shape) };
                Mirror::of(gpu.create_texture(&descriptor)?).verify()
            })?;
        }
    }
    Ok(())
}

/// The first use is a partial write, which the zeros must neither follow nor miss.
fn zeroed_for_the_compute_queue(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (queue, shape) = (gpu.compute_queue(), flat([8, 8, 2], 2));
        let (mut first, mut copy) =
            (Mirror::of(texture_of(gpu, RGBA, shape)?), Mirror::of(texture_of(gpu, RGBA, shape)?));
        first.write(&queue, (0, [1, 2, 1], [3, 3, 1]), 1)?;
        queue.run(|encoder| encoder.copy_texture(&first.texture, &copy.texture))?;
        copy.levels = first.levels;
        copy.verify()
    })
}

/// The memory is asked for again before the copy has run.
fn dropped_while_in_use(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let descriptor = describe(RGBA, flat([64, 64, 1], 1));
        let Mirror { texture: source, levels } = Mirror::filled(gpu, descriptor, 1)?;
        let texture = gpu.create_texture(&descriptor)?;
        let commands = gpu.queue().record(|encoder| encoder.copy_texture(&source, &texture))?;
        drop(source);
        gpu.queue().submit(commands)?;
        Mirror::filled(gpu, descriptor, 2)?.verify()?;
        Mirror { texture, levels }.verify()
    })
}

fn unsupported_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let hdr = Astc { block: AstcBlock::B4x4, channel: AstcChannel::Hdr };
    let error =
        rule.divides([R16Float], [R16Unorm, NV12, R64Uint, hdr], |it| gpu.texture(it, [4, 4]))?;
    says(&error, &["R16Unorm"])
}

fn create_for(
    gpu: &Gpu,
    format: TextureFormat,
    shape: Shape,
    usages: TextureUsages,
) -> Result<Texture> {
    gpu.create_texture(&TextureDescriptor { usages: Some(usages), ..describe(format, shape) })
}

fn invalid_usages(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [0, 32, 1 | 1 << 31].map(TextureUsages::from_bits_retain);
    let error =
        rule.divides(TextureUsages::all(), bad, |it| create_for(gpu, RGBA, flat([1; 3], 1), it))?;

    // A view drops the usages that its format lacks, which must leave one.
    let storage = TextureUsages::STORAGE_BINDING;
    rule.divides([storage | TextureUsages::COPY_SRC], [storage], |usages| {
        let (usages, view_formats) = (Some(usages), &[Rgba8UnormSrgb]);
        let descriptor =
            TextureDescriptor { usages, view_formats, ..TextureDescriptor::new(RGBA, [1, 1]) };
        let view = TextureViewDescriptor { format: Some(Rgba8UnormSrgb), ..Default::default() };
        gpu.create_texture(&descriptor)?.create_view(&view)
    })?;
    says(&error, &["'subject'"])
}

fn format_usages(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (target, storage) = (TextureUsages::RENDER_ATTACHMENT, TextureUsages::STORAGE_BINDING);
    let square = flat([1; 3], 1);
    let error = rule.divides(
        [(RGBA, square, storage), (RGBA, line(1), storage), (Depth32Float, square, target)],
        [
            (Rgba8UnormSrgb, square, storage),
            (Depth32Float, square, storage),
            (R8Snorm, square, target),
            (RGBA, line(1), target),
        ],
        |(format, shape, usages)| create_for(gpu, format, shape, usages),
    )?;
    says(&error, &["'subject'", "Rgba8UnormSrgb", "STORAGE_BINDING"])
}

fn size(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limits = gpu.limits();
    let largest = |over: u32| {
        let (wide, deep) =
            (limits.max_texture_dimension_2d + over, limits.max_texture_dimension_3d + over);
        let flats = [[wide, 1, 1], [1, wide, 1], [1, 1, limits.max_texture_array_layers + over]];
        let volumes = [[deep, 1, 1], [1, deep, 1], [1, 1, deep]];
        (flats.map(|it| flat(it, 1)).into_iter())
            .chain(volumes.map(|it| volume(it, 1)))
            .chain([line(limits.max_texture_dimension_1d + over)])
    };
    let odd = [
        flat([0, 1, 1], 1),
        flat([1, 0, 1], 1),
        volume([1, 1, 0], 1),
        flat([u32::MAX; 3], 1),
        (TextureDimension::D1, [1, 2, 1], 1),
        (TextureDimension::D1, [1, 1, 2], 1),
    ];
    let create = |shape| create_for(gpu, R8Unorm, shape, TextureUsages::TEXTURE_BINDING);
    says(&rule.divides(largest(0), largest(1).chain(odd), create)?, &["'subject'"])
}

fn format_dimension(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (square, cube) = (flat([4; 3], 1), volume([4; 3], 1));
    let mut bad = vec![(Depth16Unorm, cube), (Stencil8, line(4))];
    bad.extend(any_compressed(gpu).map(|format| (format, cube)));
    let good = [(Depth16Unorm, square), (RGBA, cube)];
    says(&rule.divides(good, bad, |(format, shape)| texture_of(gpu, format, shape))?, &["D3"])
}

fn partial_blocks(gpu: &Gpu, rule: &Rule) -> Outcome {
    let format = any_compressed(gpu)?;
    let error =
        rule.divides([[4, 8]], [[6, 4], [4, 6], [1, 1]], |size| gpu.texture(format, size))?;
    says(&error, &["(4, 4)"])
}

fn mip_level_count(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        [flat([8, 1, 1], 4), flat([1, 15, 64], 4), volume([1, 1, 16], 5)],
        [
            flat([8, 1, 1], 5),
            flat([1, 15, 64], 5),
            volume([1, 1, 16], 6),
            flat([8; 3], 0),
            flat([8; 3], u32::MAX),
            (TextureDimension::D1, [8, 1, 1], 2),
        ],
        |shape| texture_of(gpu, RGBA, shape),
    )?;
    says(&error, &["5 mip levels", "to 4"])
}

fn sample_count(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error =
        rule.divides([1, 4], [2, 0, 3, 8, u32::MAX], |it| with_samples(gpu, RGBA, [1, 1], it))?;
    says(&error, &["2 samples"])
}

fn multisampled_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error =
        rule.divides([R32Float], [R32Uint, R8Snorm], |it| with_samples(gpu, it, [1, 1], 4))?;
    says(&error, &["R32Uint"])
}

fn multisampled(gpu: &Gpu, shape: Shape, usages: Option<TextureUsages>) -> Result<Texture> {
    gpu.create_texture(&TextureDescriptor { sample_count: 4, usages, ..describe(RGBA, shape) })
}

fn multisampled_shape(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [flat([2, 2, 2], 1), flat([2, 2, 1], 2), volume([2, 2, 1], 1), line(2)];
    says(
        &rule.divides([flat([2, 2, 1], 1)], bad, |it| multisampled(gpu, it, None))?,
        &["'subject'"],
    )
}

fn multisampled_usages(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (good, bad) =
        (TextureUsages::RENDER_ATTACHMENT, [TextureUsages::TEXTURE_BINDING, TextureUsages::all()]);
    let error = rule.divides([good], bad, |it| multisampled(gpu, flat([1; 3], 1), Some(it)))?;
    says(&error, &["TEXTURE_BINDING"])
}

fn incompatible_view_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error =
        rule.divides([RGBA, Rgba8UnormSrgb], [Bgra8Unorm, Rgba8Uint, R32Float], |view| {
            let view_formats = &[RGBA, view];
            gpu.create_texture(&TextureDescriptor {
                view_formats,
                ..describe(RGBA, flat([1; 3], 1))
            })
        })?;
    says(&error, &["Rgba8Unorm", "Bgra8Unorm"])
}
