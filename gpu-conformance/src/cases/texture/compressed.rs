//! Compressed formats: their copies, and one block of each whose colour its specification fixes.

use TextureFormat::*;

use super::format::round_trip;
use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: bc, etc2, astc, in_a_compute_shader, blocks_cut_by_the_edge);
}

/// Checks the formats, with and without sRGB. `block` holds `color` in every texel.
fn each(gpu: &Gpu, rows: &[(TextureFormat, u128, Texel)]) -> Outcome {
    for &(plain, block, color) in rows {
        let mut formats = vec![plain, plain.add_srgb_suffix()];
        formats.dedup();
        for format in formats {
            require_format(gpu, format)?;
            gpu.step(format_args!("{format:?}"), || one(gpu, format, block, color))?;
        }
    }
    Ok(())
}

fn one(gpu: &Gpu, format: TextureFormat, block: u128, mut color: Texel) -> Outcome {
    let (width, height) = format.block_dimensions();
    round_trip(gpu, format, flat([3 * width, 2 * height, 2], 4))?;

    let texture = gpu.texture(format, [2 * width, 2 * height])?;
    let bytes = &block.to_le_bytes()[..format.block_copy_size(None).unwrap_or(0) as usize];
    gpu.queue().write_texture(texture.region([width, height, 0], [width, height, 1]), bytes)?;
    if format != format.remove_srgb_suffix() {
        color[..3].iter_mut().for_each(|it| *it = from_srgb(*it));
    }
    let corners = [1, 2].map(|it| [width, height, 1, 1].map(|axis| (axis * it + 1 - it) as f32));
    let resources = [("texture_2d<f32>", texture.binding())];
    let texels = Probe::new(&resources, "textureLoad(t, i.xy, 0)").in_stage(
        gpu,
        ShaderStages::FRAGMENT,
        &corners,
    )?;
    // Decoders differ in how they widen a channel.
    same_picture(2, &texels, &[color; 2], 2.0 * STEP)
}

fn bytes(channels: [u8; 4]) -> Texel {
    channels.map(|it| f64::from(it) / 255.0)
}

/// Every index is 0, which takes the first end point.
fn bc(gpu: &Gpu) -> Outcome {
    let (orange, high) = (0xfc00, |block: u128| block << 64);
    let (unorm, snorm) = (192.0 / 255.0, -64.0 / 127.0);
    each(
        gpu,
        &[
            (Bc1RgbaUnorm, orange, bytes([255, 130, 0, 255])),
            (Bc2RgbaUnorm, high(orange) | 0x8888_8888_8888_8888, bytes([255, 130, 0, 0x88])),
            (Bc3RgbaUnorm, high(orange) | 0x40, bytes([255, 130, 0, 0x40])),
            (Bc4RUnorm, 0xc0, [unorm, 0.0, 0.0, 1.0]),
            (Bc4RSnorm, 0xc0, [snorm, 0.0, 0.0, 1.0]),
            (Bc5RgUnorm, high(0xc0) | 0x33, [0.2, unorm, 0.0, 1.0]),
            (Bc5RgSnorm, high(0xc0) | 0x7f, [1.0, snorm, 0.0, 1.0]),
            // Mode 11 has ten bits for each colour, and mode 6 of BC7 has seven.
            (Bc6hRgbUfloat, 3 | 495 << 5, [1.0, 0.0, 0.0, 1.0]),
            (Bc6hRgbFloat, 3 | 248 << 5 | (1024 - 248) << 15, [1.0459, -1.0459, 0.0, 1.0]),
            (Bc7RgbaUnorm, 0x40 | 127 << 7 | 64 << 21 | 32 << 49, bytes([254, 128, 0, 64])),
        ],
    )
}

/// Every index is 0, which adds 2 to a colour's base, and takes 3 from that of a single channel.
fn etc2(gpu: &Gpu) -> Outcome {
    let (orange, channel) = (0x0200_80f8, |base: u128| base | 0x1000);
    let (unorm, snorm) = ((189.0 * 8.0 + 4.0) / 2047.0, -67.0 * 8.0 / 1023.0);
    let both = channel(0xc0) << 64 | channel(0xc0);
    each(
        gpu,
        &[
            (Etc2Rgb8Unorm, orange, bytes([255, 134, 2, 255])),
            (Etc2Rgb8A1Unorm, orange, bytes([255, 134, 2, 255])),
            (Etc2Rgba8Unorm, orange << 64 | channel(64), bytes([255, 134, 2, 61])),
            (EacR11Unorm, both, [unorm, 0.0, 0.0, 1.0]),
            (EacR11Snorm, both, [snorm, 0.0, 0.0, 1.0]),
            (EacRg11Unorm, both, [unorm, unorm, 0.0, 1.0]),
            (EacRg11Snorm, both, [snorm, snorm, 0.0, 1.0]),
        ],
    )
}

/// A void-extent block, which is one colour of 16 bits a channel.
fn astc(gpu: &Gpu) -> Outcome {
    use AstcBlock::*;
    let blocks = [
        B4x4, B5x4, B5x5, B6x5, B6x6, B8x5, B8x6, B8x8, B10x5, B10x6, B10x8, B10x10, B12x10, B12x12,
    ];
    let row = |block| {
        let format = Astc { block, channel: AstcChannel::Unorm };
        (format, 0x4040_0000_8080_ffff_ffff_ffff_ffff_fdfc, bytes([255, 128, 0, 64]))
    };
    each(gpu, &blocks.map(row))
}

fn in_a_compute_shader(gpu: &Gpu) -> Outcome {
    let format = any_compressed(gpu)?;
    let block: u64 = if format == Bc1RgbaUnorm { 0xf800 } else { 0x0200_00f8 };
    let texels = loaded(gpu, &gpu.texture_from(format, [4, 4], &[block])?, TextureAspect::All)?;
    same_picture(4, &texels, &[RED; 16], 2.0 * STEP)
}

/// Level 1 is 6x6 texels in 2x2 blocks. Copies take whole blocks, to and from anywhere.
fn blocks_cut_by_the_edge(gpu: &Gpu) -> Outcome {
    let format = any_compressed(gpu)?;
    let mut mirror = Mirror::filled(gpu, describe(format, flat([12, 12, 1], 4)), 1)?;
    for (from, to) in [
        ((1, [0; 3], [8, 8, 1]), (0, [4, 0, 0], [8, 8, 1])),
        ((0, [0, 8, 0], [8, 4, 1]), (1, [0, 4, 0], [8, 4, 1])),
        ((3, [0; 3], [4, 4, 1]), (2, [0; 3], [4, 4, 1])),
    ] {
        gpu.run(|encoder| encoder.copy_texture(mirror.slice(from), mirror.slice(to)))?;
        mirror.set(to, &mirror.get(from));
    }
    mirror.verify()
}

/// A format with blocks of 4x4.
pub(super) fn any_compressed(gpu: &Gpu) -> Outcome<TextureFormat> {
    let has_bc = gpu.capabilities().contains(Capabilities::TEXTURE_COMPRESSION_BC);
    let format = if has_bc { Bc1RgbaUnorm } else { Etc2Rgb8Unorm };
    require_format(gpu, format).map(|()| format)
}
