//! Copies, writes and reads of texels, which must touch exactly their own bytes.

use TextureFormat::*;

use super::create::SHAPES;
use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: write_and_read_boxes, write_with_a_layout, buffer_to_texture, texture_to_buffer,
        between_textures, between_dimensions, to_and_from_srgb, empty, read_async_is_a_snapshot, large);
}

/// Each level, and a box that touches none of the first level's near sides.
fn areas(mirror: &Mirror) -> Vec<Area> {
    let size = mirror.level(0).2;
    let inner = (0, size.map(|it| it.min(2) - 1), size.map(|it| it.div_ceil(2)));
    mirror.whole_levels().chain([inner]).collect()
}

/// Runs `body` for each area of each shape, with small and large texels, on both queues. The texture
/// must then hold what its model does.
fn each_area(gpu: &Gpu, body: impl Fn(&Queue, &mut Mirror, Area) -> Outcome) -> Outcome {
    for (queue, format) in gpu.queues().iter().flat_map(|it| [(it, R8Uint), (it, Rgba32Uint)]) {
        for shape in SHAPES {
            let mut mirror = Mirror::filled(gpu, describe(format, shape), 1)?;
            gpu.step(format_args!("{format:?} {shape:?} on {:?}", queue.kind()), || {
                areas(&mirror).into_iter().try_for_each(|area| body(queue, &mut mirror, area))?;
                mirror.verify()
            })?;
        }
    }
    Ok(())
}

/// A pattern that differs for each area.
fn seed((level, origin, _): Area) -> u32 {
    100 + level + 10 * origin[0]
}

/// `background` with the area's texels laid out in it, and cut off after the last of them.
fn laid_out(mirror: &Mirror, area: Area, layout: TexelCopyBufferLayout, background: u8) -> Vec<u8> {
    let [pitch, per_image] =
        [layout.bytes_per_row, layout.rows_per_image].map(Option::unwrap_or_default);
    let mut bytes = Vec::new();
    for (index, row) in (0..).zip(mirror.rows(area)) {
        let start = (index / area.2[1] * per_image + index % area.2[1]) * pitch;
        bytes.resize(layout.offset as usize + start as usize, background);
        bytes.extend(&mirror.levels[area.0 as usize][row]);
    }
    bytes
}

/// Spare bytes before the first row and after each, and a spare row in each image. The offset is one
/// texel, which is all that it must be a multiple of.
fn roomy(mirror: &Mirror, area: Area) -> TexelCopyBufferLayout {
    rows(mirror.get((0, [0; 3], [1; 3])).len() as u64, 768, area.2[1] + 1)
}

fn write_and_read_boxes(gpu: &Gpu) -> Outcome {
    each_area(gpu, |queue, mirror, area| {
        mirror.write(queue, area, seed(area))?;
        let mut bytes = vec![0u8; mirror.get(area).len()];
        mirror.slice(area).read_into(&mut bytes)?;
        same_elements(&bytes, &mirror.get(area))
    })
}

fn write_with_a_layout(gpu: &Gpu) -> Outcome {
    each_area(gpu, |queue, mirror, area| {
        mirror.invent(area, seed(area));
        let layout = rows(3, 601, area.2[1] + 2);
        let bytes = laid_out(mirror, area, layout, 0xee);
        Ok(queue.write_texture_with_layout(mirror.slice(area), &bytes, layout)?)
    })
}

fn buffer_to_texture(gpu: &Gpu) -> Outcome {
    each_area(gpu, |queue, mirror, area| {
        mirror.invent(area, seed(area));
        let layout = roomy(mirror, area);
        let buffer =
            gpu.buffer_from(&[vec![0xdd; 16], laid_out(mirror, area, layout, 0xee)].concat())?;
        queue
            .run(|it| it.copy_buffer_to_texture(buffer.slice(16..), layout, mirror.slice(area)))?;
        Ok(())
    })
}

fn texture_to_buffer(gpu: &Gpu) -> Outcome {
    each_area(gpu, |queue, mirror, area| {
        let layout = roomy(mirror, area);
        let expected =
            [vec![0xee; 16], laid_out(mirror, area, layout, 0xee), vec![0xee; 9]].concat();
        let buffer = gpu.buffer_from(&vec![0xee_u8; expected.len()])?;
        queue
            .run(|it| it.copy_texture_to_buffer(mirror.slice(area), buffer.slice(16..), layout))?;
        holds(&buffer, &expected)
    })
}

fn copy(
    queue: &Queue,
    (source, from): (&Mirror, Area),
    (destination, to): (&mut Mirror, Area),
) -> Result<()> {
    destination.set(to, &source.get(from));
    queue.run(|encoder| encoder.copy_texture(source.slice(from), destination.slice(to))).map(drop)
}

/// Each area comes from the far corner of the first level of another texture.
fn between_textures(gpu: &Gpu) -> Outcome {
    each_area(gpu, |queue, mirror, area @ (.., size)| {
        let (texture, whole) = (&mirror.texture, mirror.level(0).2);
        let descriptor = describe(texture.format(), (texture.dimension(), whole, 1));
        let from = (0, [0, 1, 2].map(|axis| whole[axis] - size[axis]), size);
        Ok(copy(queue, (&Mirror::filled(gpu, descriptor, seed(area))?, from), (mirror, area))?)
    })
}

fn between_dimensions(gpu: &Gpu) -> Outcome {
    let row = (0, [1, 0, 0], [4, 1, 1]);
    let ends = |shape: Shape, other: Shape| match [shape.0, other.0].contains(&TextureDimension::D1)
    {
        true => (row, (0, [0; 3], row.2)),
        false => ((0, [1, 2, 3], [2, 3, 4]), (1, [0; 3], [2, 3, 4])),
    };
    let [line, _, layers, volume] = SHAPES;
    for (a, b) in [(layers, volume), (volume, layers), (line, layers), (volume, line)] {
        let source = Mirror::filled(gpu, describe(RGBA, a), 1)?;
        let mut destination = Mirror::filled(gpu, describe(RGBA, b), 2)?;
        let (from, to) = ends(a, b);
        copy(&gpu.queue(), (&source, from), (&mut destination, to))?;
        gpu.step(format_args!("{a:?} to {b:?}"), || destination.verify())?;
    }
    Ok(())
}

fn to_and_from_srgb(gpu: &Gpu) -> Outcome {
    [(RGBA, Rgba8UnormSrgb), (Rgba8UnormSrgb, RGBA)].into_iter().try_for_each(|(from, to)| {
        let source = Mirror::filled(gpu, describe(from, flat([4, 4, 1], 1)), 1)?;
        let (mut destination, area) = (Mirror::of(gpu.texture(to, [4, 4])?), source.level(0));
        copy(&gpu.queue(), (&source, area), (&mut destination, area))?;
        destination.verify()
    })
}

fn empty(gpu: &Gpu) -> Outcome {
    let mirror = Mirror::filled(gpu, describe(RGBA, flat([2; 3], 1)), 1)?;
    let (other, buffer) = (texture_of(gpu, RGBA, flat([2; 3], 1))?, gpu.buffer_from(&[7u32; 256])?);
    for (origin, size) in [([2, 0, 0], [0, 2, 2]), ([0, 2, 0], [2, 0, 2]), ([0, 0, 2], [2, 2, 0])] {
        let slice = mirror.slice((0, origin, size));
        gpu.queue().write_texture::<u8>(slice, &[])?;
        same(slice.read::<u8>()?, vec![])?;
        same(pollster::block_on(slice.read_async::<u8>())?, vec![])?;
        gpu.run(|encoder| {
            encoder.copy_texture(other.region(origin, size), slice)?;
            encoder.copy_buffer_to_texture(&buffer, rows(0, 256, 2), slice)?;
            encoder.copy_texture_to_buffer(slice, &buffer, rows(0, 256, 2))
        })?;
    }
    holds(&buffer, &[7; 256])?;
    mirror.verify()
}

fn read_async_is_a_snapshot(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let texture = gpu.texture_from(R32Uint, [3, 3], &pattern(9, 1))?;
        let read = texture.read_async::<u32>();
        gpu.compute_queue().write_texture(&texture, &pattern(9, 2))?;
        same_elements(&texture.read()?, &pattern(9, 2))?;
        same_elements(&pollster::block_on(read)?, &pattern(9, 1))
    })
}

/// Tens of megabytes with padded rows, which go through staging memory in pieces: bands of one
/// picture, runs of layers, and a layer of depth, which cannot be split.
fn large(gpu: &Gpu) -> Outcome {
    for (format, shape) in [
        (R32Uint, flat([3001, 3001, 1], 1)),
        (R32Uint, flat([129, 200, 201], 1)),
        (R32Uint, volume([1100, 1000, 3], 1)),
        (Depth16Unorm, flat([3001, 3000, 1], 1)),
    ] {
        gpu.step(format_args!("{format:?} {shape:?}"), || {
            let texture = texture_of(gpu, format, shape)?;
            let len = format.theoretical_memory_footprint(texture.size()) as usize / 4;
            // A prime period, so that a misplaced piece shows.
            let words = &pattern(10_007, 1).repeat(len.div_ceil(10_007))[..len];
            gpu.queue().write_texture(&texture, words)?;
            let read = texture.read_async();
            same_elements(&texture.read()?, words)?;
            same_elements(&pollster::block_on(read)?, words)
        })?;
    }
    Ok(())
}
