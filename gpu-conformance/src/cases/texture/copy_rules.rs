//! The rules for copying, writing and reading texels.

use TextureAspect::*;
use TextureFormat::*;

use super::compressed::any_compressed;
use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: buffer_offset_and_usage);
    rules!(suite, CopyError: out_of_bounds, partial_blocks, partial_layer, multisampled, aspect_not_copyable,
        layout_incomplete, bytes_per_row, unaligned_rows, rows_per_image, data_too_small, data_size, cast,
        size_mismatch, format_mismatch, sample_count_mismatch, partial_aspects, overlap, depth_on_compute_queue);
}

/// The calls that take a layout.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    FromBuffer,
    ToBuffer,
    Write,
}
use Way::*;

const WAYS: [Way; 3] = [FromBuffer, ToBuffer, Write];

impl Way {
    /// Makes the call with `len` bytes of memory, and submits it.
    fn with(
        self,
        gpu: &Gpu,
        slice: TextureSlice,
        layout: TexelCopyBufferLayout,
        len: usize,
    ) -> Result<()> {
        let buffer = gpu.buffer::<u8>(len)?;
        match self {
            FromBuffer => gpu.run(|it| it.copy_buffer_to_texture(&buffer, layout, slice)).map(drop),
            ToBuffer => gpu.run(|it| it.copy_texture_to_buffer(slice, &buffer, layout)).map(drop),
            Write => gpu.queue().write_texture_with_layout(slice, &vec![0u8; len], layout),
        }
    }

    /// With a layout that any small slice fits.
    fn call(self, gpu: &Gpu, slice: TextureSlice) -> Result<()> {
        self.with(gpu, slice, rows(0, 256, 8), 8 * KIB)
    }
}

fn between<'a>(
    gpu: &Gpu,
    from: impl Into<TextureSlice<'a>>,
    to: impl Into<TextureSlice<'a>>,
) -> Result<Submission> {
    gpu.run(|encoder| encoder.copy_texture(from, to))
}

/// Checks level 1 of a texture that is 16x16x2, in every call.
fn boxes(
    gpu: &Gpu,
    rule: &Rule,
    format: TextureFormat,
    good: &[[[u32; 3]; 2]],
    bad: &[[[u32; 3]; 2]],
) -> Outcome<Error> {
    let (texture, other) = (
        texture_of(gpu, format, flat([16, 16, 2], 2))?,
        texture_of(gpu, format, flat([8, 8, 2], 1))?,
    );
    let slice = |&[origin, size]: &[[u32; 3]; 2]| texture.mip_level(1).region(origin, size);
    for way in WAYS {
        rule.divides(good, bad, |it| way.call(gpu, slice(it)))?;
    }
    rule.divides(good, bad, |it| between(gpu, slice(it), other.region([0; 3], it[1])))?;
    rule.divides(good, bad, |it| slice(it).read::<u8>())
}

fn out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [
        [[1, 0, 0], [8, 1, 1]],
        [[0, 8, 0], [1; 3]],
        [[0, 0, 1], [1, 1, 2]],
        [[9, 0, 0], [0; 3]],
        [[u32::MAX, 0, 0], [2, 1, 1]],
        [[1; 3], [u32::MAX; 3]],
    ];
    let good = [[[0; 3], [8, 8, 2]], [[7, 7, 1], [1; 3]], [[8, 8, 2], [0; 3]]];
    says(&boxes(gpu, rule, RGBA, &good, &bad)?, &["'subject'", "(8, 8, 2)"])
}

fn partial_blocks(gpu: &Gpu, rule: &Rule) -> Outcome {
    let block = [4, 4, 1];
    let bad = [[[2, 0, 0], block], [[0, 2, 0], block], [[0; 3], [2, 4, 1]], [[0; 3], [4, 6, 1]]];
    says(&boxes(gpu, rule, any_compressed(gpu)?, &[[block, block]], &bad)?, &["(4, 4)"])
}

fn partial_layer(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (good, bad) = ([[[0, 0, 1], [8, 8, 1]]], [[[0; 3], [7, 8, 1]], [[0, 1, 0], [8, 7, 2]]]);
    boxes(gpu, rule, Stencil8, &good, &bad)?;
    let (a, b) = (with_samples(gpu, RGBA, [2, 2], 4)?, with_samples(gpu, RGBA, [2, 2], 4)?);
    rule.divides([[2, 2, 1]], [[1, 2, 1]], |it| {
        between(gpu, a.region([0; 3], it), b.region([0; 3], it))
    })?;
    says(&boxes(gpu, rule, Depth16Unorm, &good, &bad)?, &["(7, 8, 1)"])
}

fn multisampled(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = |samples| with_samples(gpu, RGBA, [2, 2], samples);
    for way in WAYS {
        rule.divides([1], [4], |samples| way.call(gpu, texture(samples)?.mip_level(0)))?;
    }
    rule.refuses(texture(4)?.read::<u8>()).map(drop)
}

fn aspect_not_copyable(gpu: &Gpu, rule: &Rule) -> Outcome {
    for way in WAYS {
        let mut good =
            vec![(Depth16Unorm, All), (Stencil8, All), (Depth24PlusStencil8, StencilOnly)];
        let mut bad =
            vec![(Depth24Plus, All), (Depth24PlusStencil8, DepthOnly), (Depth24PlusStencil8, All)];
        if way == ToBuffer { &mut good } else { &mut bad }.push((Depth32Float, DepthOnly));
        let error = rule.divides(good, bad, |(format, aspect)| {
            way.call(gpu, gpu.texture(format, [2, 2])?.mip_level(0).aspect(aspect))
        })?;
        says(&error, &["Depth24Plus"])?;
    }
    Ok(())
}

/// A size, a layout, and the bytes that there are.
type Trial = ([u32; 3], TexelCopyBufferLayout, usize);

fn layouts(
    gpu: &Gpu,
    rule: &Rule,
    ways: &[Way],
    good: &[Trial],
    bad: &[Trial],
    parts: &[&str],
) -> Outcome {
    let texture = texture_of(gpu, RGBA, flat([65, 3, 2], 1))?;
    ways.iter().try_for_each(|way| {
        let call =
            |&(size, layout, len): &Trial| way.with(gpu, texture.region([0; 3], size), layout, len);
        says(&rule.divides(good, bad, call)?, parts)
    })
}

fn layout_incomplete(gpu: &Gpu, rule: &Rule) -> Outcome {
    let trial = |size, bytes_per_row, rows_per_image| {
        (size, TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image }, KIB)
    };
    let good = [trial([65, 1, 1], None, None), trial([2, 2, 1], Some(256), None)];
    let bad = [
        trial([2, 2, 1], None, None),
        trial([2, 1, 2], None, Some(1)),
        trial([2, 1, 2], Some(256), None),
    ];
    layouts(gpu, rule, &WAYS, &good, &bad, &["bytes_per_row"])
}

fn bytes_per_row(gpu: &Gpu, rule: &Rule) -> Outcome {
    let trial = |width, bytes| ([width, 1, 1], rows(0, bytes, 1), KIB);
    let (good, bad) = (
        [trial(64, 256), trial(1, (1 << 31) - 256)],
        [trial(65, 256), trial(1, 0), trial(1, 1 << 31)],
    );
    let both = gpu.texture(Depth24PlusStencil8, [1, 1])?;
    for way in WAYS {
        rule.divides([(1 << 28) - 256], [1 << 28], |bytes| {
            way.with(gpu, both.mip_level(0).aspect(StencilOnly), rows(0, bytes, 1), KIB)
        })?;
    }
    layouts(gpu, rule, &WAYS, &good, &bad, &["256", "260"])
}

fn unaligned_rows(gpu: &Gpu, rule: &Rule) -> Outcome {
    let trial = |bytes| ([1, 2, 1], rows(0, bytes, 2), KIB);
    layouts(
        gpu,
        rule,
        &[FromBuffer, ToBuffer],
        &[256, 512].map(trial),
        &[128, 4, 260].map(trial),
        &["128"],
    )
}

fn rows_per_image(gpu: &Gpu, rule: &Rule) -> Outcome {
    let trial = |layers, count| ([1, 3, layers], rows(0, 256, count), 2 * KIB);
    let (good, bad) = ([trial(2, 3), trial(1, u32::MAX)], [trial(2, 2), trial(1, 2), trial(1, 0)]);
    layouts(gpu, rule, &WAYS, &good, &bad, &["is 2", "3 rows"])
}

/// The last row and the last image need no padding.
fn data_too_small(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (size, end) = ([3, 2, 2], 8 + 256 * 5 + 12);
    let bad = [
        (size, rows(8, 256, 4), end - 1),
        (size, rows(u64::MAX - 3, 256, 4), end),
        (size, rows(0, 1 << 30, u32::MAX), end),
        ([0; 3], rows(8, 256, 4), 4),
    ];
    layouts(gpu, rule, &WAYS, &[(size, rows(8, 256, 4), end)], &bad, &["1300", "1299"])
}

fn buffer_offset_and_usage(gpu: &Gpu) -> Outcome {
    for (format, good, bad) in
        [(Rg8Uint, 2, 1), (Rgba32Uint, 16, 8), (Stencil8, 4, 1), (Depth16Unorm, 4, 2)]
    {
        let texture = gpu.texture(format, [1, 1])?;
        for way in [FromBuffer, ToBuffer] {
            let at = |offset| way.with(gpu, texture.mip_level(0), rows(offset, 256, 1), 64);
            refused!(at(bad), Error::Buffer(BufferError::UnalignedOffset { .. }));
            at(good)?;
        }
    }
    let (texture, layout) = (gpu.texture(RGBA, [1, 1])?, rows(0, 256, 1));
    let only = |usage| gpu.buffer_for::<u32>(usage, 1);
    for result in [
        gpu.encoder().copy_buffer_to_texture(&only(BufferUsages::COPY_DST)?, layout, &texture),
        gpu.encoder().copy_texture_to_buffer(&texture, &only(BufferUsages::COPY_SRC)?, layout),
    ] {
        refused!(result, Error::Buffer(BufferError::MissingUsage { .. }));
    }
    Ok(())
}

fn data_size(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = gpu.texture(RGBA, [3, 2])?;
    rule.divides([24], [23, 25, 0], |len| texture.read_into(&mut vec![0u8; len]))?;
    let error =
        rule.divides([6], [5, 7, 0], |len| gpu.texture_from(RGBA, [3, 2], &vec![0u32; len]))?;
    says(&error, &["24 bytes", "20"])
}

fn cast(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error =
        rule.divides([4, 8], [6, 1], |width| gpu.texture(R8Uint, [width, 1])?.read::<u32>())?;
    rule.refuses(pollster::block_on(gpu.texture(R8Uint, [1, 1])?.read_async::<()>()))?;
    says(&error, &["6 bytes", "u32"])
}

fn size_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let source = gpu.texture(RGBA, [2, 2])?;
    let error = rule.divides([[2, 2, 1]], [[3, 2, 1], [2, 1, 1], [2; 3]], |size| {
        between(gpu, &source, &texture_of(gpu, RGBA, flat(size, 1))?)
    })?;
    says(&error, &["(2, 2, 1)", "(3, 2, 1)"])
}

fn format_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let source = gpu.texture(RGBA, [1, 1])?;
    let error = rule.divides([RGBA, Rgba8UnormSrgb], [Bgra8Unorm, Rgba8Uint], |format| {
        between(gpu, &source, &gpu.texture(format, [1, 1])?)
    })?;
    says(&error, &["Rgba8Unorm", "Bgra8Unorm"])
}

fn sample_count_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = |samples| with_samples(gpu, RGBA, [1, 1], samples);
    let error = rule
        .divides([(4, 4)], [(4, 1), (1, 4)], |(a, b)| between(gpu, &texture(a)?, &texture(b)?))?;
    says(&error, &["4 samples"])
}

fn partial_aspects(gpu: &Gpu, rule: &Rule) -> Outcome {
    let both = Depth24PlusStencil8;
    let error = rule.divides(
        [(both, All, All), (Depth24Plus, DepthOnly, All)],
        [(both, DepthOnly, DepthOnly), (both, All, StencilOnly)],
        |(format, from, to)| {
            let (a, b) = (gpu.texture(format, [1, 1])?, gpu.texture(format, [1, 1])?);
            between(gpu, a.mip_level(0).aspect(from), b.mip_level(0).aspect(to))
        },
    )?;
    says(&error, &["DepthOnly"])
}

/// The slices of a 3D level are one subresource, and layers are not.
fn overlap(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (layers, solid) = (flat([4; 3], 2), volume([4; 3], 2));
    let error = rule.divides(
        [(layers, 0, [0, 0, 2]), (layers, 1, [0; 3]), (solid, 1, [0; 3])],
        [(layers, 0, [2, 2, 0]), (layers, 0, [0, 0, 1]), (solid, 0, [0, 0, 2])],
        |(shape, level, origin)| {
            let texture = texture_of(gpu, RGBA, shape)?;
            between(
                gpu,
                texture.region([0; 3], [2; 3]),
                texture.mip_level(level).region(origin, [2; 3]),
            )
        },
    )?;
    says(&error, &["'subject'"])
}

fn depth_on_compute_queue(gpu: &Gpu, rule: &Rule) -> Outcome {
    let queue = gpu.compute_queue();
    rule.divides([R16Uint], [Depth16Unorm], |it| {
        queue.write_texture(&gpu.texture(it, [1, 1])?, &[0u16])
    })?;
    let error = rule.divides([R8Uint], [Stencil8, Depth24Plus], |format| {
        let (a, b) = (gpu.texture(format, [1, 1])?, gpu.texture(format, [1, 1])?);
        queue.run(|encoder| encoder.copy_texture(&a, &b))
    })?;
    says(&error, &["main queue"])
}
