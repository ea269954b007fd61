//! WebGPU's table of colour formats, and how each encodes its values.

use gpu_core::{
    Capabilities, Device,
    TextureFormat::{self, *},
};

use super::pattern;
use crate::picture::Texel;

/// How the bits of one channel stand for a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Unorm,
    Srgb,
    Snorm,
    Uint,
    Sint,
    Float,
    /// Nine bits of each colour, then their exponent.
    SharedExponent,
}
use Encoding::*;

impl Encoding {
    /// The WGSL type of a channel.
    pub fn scalar(self) -> &'static str {
        match self {
            Uint => "u32",
            Sint => "i32",
            _ => "f32",
        }
    }

    pub fn decode(self, code: u32, bits: u32) -> f64 {
        let most = f64::from(u32::MAX >> (32 - bits));
        let signed = f64::from((code << (32 - bits)) as i32 >> (32 - bits));
        match self {
            Unorm => f64::from(code) / most,
            Srgb => from_srgb(f64::from(code) / most),
            Snorm => (signed / (most / 2.0).floor()).max(-1.0),
            Uint | SharedExponent => code.into(),
            Sint => signed,
            Float if bits == 32 => f32::from_bits(code).into(),
            Float => {
                let one = 1 << (bits - 5).min(10);
                let (fraction, exponent) = (code % one, (code / one % 32) as i32);
                let digits = f64::from(fraction) / f64::from(one) + f64::from(exponent.min(1));
                (digits * 2f64.powi(exponent.max(1) - 15)).copysign(0.5 - f64::from(code >> 15))
            }
        }
    }

    /// The values in vectors of four [`scalar`](Self::scalar)s.
    pub fn decode_words(self, bytes: &[u8]) -> Vec<Texel> {
        decode(if self.scalar() == "f32" { Float } else { self }, &[32; 4], bytes)
    }

    /// A code whose bits every GPU must keep: a float from 0.5 to 2 of either sign, and not the
    /// second code for -1.
    pub fn tame(self, random: u32, bits: u32) -> u32 {
        let code = random >> (32 - bits);
        match (self, bits) {
            (Float, 32) => code & 0x80ff_ffff | 0x3f00_0000,
            (Float, _) => {
                let one = 1 << (bits - 5).min(10);
                code & !(30 * one) | (14 * one)
            }
            (SharedExponent, 5) => 14 + code % 2,
            (Snorm, _) if code == 1 << (bits - 1) => code + 1,
            _ => code,
        }
    }
}

pub fn from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// `count` elements of channels with these `bits`, each of them [`tame`](Encoding::tame).
pub fn tame_bytes(encoding: Encoding, bits: &[u32], count: usize, seed: u32) -> Vec<u8> {
    let size = bits.iter().sum::<u32>() as usize / 8;
    let element = |random: &[u32]| {
        let packed = (random.iter().zip(bits).rev())
            .fold(0, |all, (&random, &bits)| all << bits | u128::from(encoding.tame(random, bits)));
        packed.to_le_bytes().into_iter().take(size)
    };
    pattern(count * bits.len(), seed).chunks(bits.len()).flat_map(element).collect()
}

/// The values in `bytes`, with missing channels filled from (0, 0, 0, 1).
pub fn decode(encoding: Encoding, bits: &[u32], bytes: &[u8]) -> Vec<Texel> {
    let element = |bytes: &[u8]| {
        let mut packed = bytes.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte));
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        for (channel, &bits) in bits.iter().enumerate() {
            let encoding = if (encoding, channel) == (Srgb, 3) { Unorm } else { encoding };
            texel[channel] = encoding.decode((packed % (1 << bits)) as u32, bits);
            packed >>= bits;
        }
        if encoding == SharedExponent {
            texel = texel.map(|it| it * (texel[3] - 24.0).exp2());
            texel[3] = 1.0;
        }
        texel
    };
    bytes.chunks(bits.iter().sum::<u32>() as usize / 8).map(element).collect()
}

/// A colour format of every device.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub format: TextureFormat,
    pub encoding: Encoding,
    pub bits: &'static [u32],
    abilities: u8,
}

pub const FILTER: u8 = 1;
pub const RENDER: u8 = 1 << 1;
/// Blending and resolving, which go together.
pub const BLEND: u8 = 1 << 2;
pub const MULTISAMPLE: u8 = 1 << 3;
pub const STORE: u8 = 1 << 4;
pub const READ_WRITE: u8 = 1 << 5;

pub const FORMATS: &[Format] = {
    const fn row(
        format: TextureFormat,
        encoding: Encoding,
        bits: &'static [u32],
        abilities: u8,
    ) -> Format {
        Format { format, encoding, bits, abilities }
    }
    const TARGET: u8 = RENDER | MULTISAMPLE;
    const COLOR: u8 = TARGET | FILTER | BLEND;
    &[
        row(R8Unorm, Unorm, &[8], COLOR),
        row(R8Snorm, Snorm, &[8], FILTER),
        row(R8Uint, Uint, &[8], TARGET),
        row(R8Sint, Sint, &[8], TARGET),
        row(Rg8Unorm, Unorm, &[8; 2], COLOR),
        row(Rg8Snorm, Snorm, &[8; 2], FILTER),
        row(Rg8Uint, Uint, &[8; 2], TARGET),
        row(Rg8Sint, Sint, &[8; 2], TARGET),
        row(Rgba8Unorm, Unorm, &[8; 4], COLOR | STORE),
        row(Rgba8UnormSrgb, Srgb, &[8; 4], COLOR),
        row(Rgba8Snorm, Snorm, &[8; 4], FILTER | STORE),
        row(Rgba8Uint, Uint, &[8; 4], TARGET | STORE),
        row(Rgba8Sint, Sint, &[8; 4], TARGET | STORE),
        row(Bgra8Unorm, Unorm, &[8; 4], COLOR),
        row(Bgra8UnormSrgb, Srgb, &[8; 4], COLOR),
        row(R16Uint, Uint, &[16], TARGET),
        row(R16Sint, Sint, &[16], TARGET),
        row(R16Float, Float, &[16], COLOR),
        row(Rg16Uint, Uint, &[16; 2], TARGET),
        row(Rg16Sint, Sint, &[16; 2], TARGET),
        row(Rg16Float, Float, &[16; 2], COLOR),
        row(Rgba16Uint, Uint, &[16; 4], TARGET | STORE),
        row(Rgba16Sint, Sint, &[16; 4], TARGET | STORE),
        row(Rgba16Float, Float, &[16; 4], COLOR | STORE),
        row(R32Uint, Uint, &[32], RENDER | STORE | READ_WRITE),
        row(R32Sint, Sint, &[32], RENDER | STORE | READ_WRITE),
        row(R32Float, Float, &[32], TARGET | STORE | READ_WRITE),
        row(Rg32Uint, Uint, &[32; 2], RENDER | STORE),
        row(Rg32Sint, Sint, &[32; 2], RENDER | STORE),
        row(Rg32Float, Float, &[32; 2], RENDER | STORE),
        row(Rgba32Uint, Uint, &[32; 4], RENDER | STORE),
        row(Rgba32Sint, Sint, &[32; 4], RENDER | STORE),
        row(Rgba32Float, Float, &[32; 4], RENDER | STORE),
        row(Rgb10a2Uint, Uint, &[10, 10, 10, 2], TARGET),
        row(Rgb10a2Unorm, Unorm, &[10, 10, 10, 2], COLOR),
        row(Rg11b10Ufloat, Float, &[11, 11, 10], FILTER),
        row(Rgb9e5Ufloat, SharedExponent, &[9, 9, 9, 5], FILTER),
    ]
};

/// The depth and stencil formats. The last is a capability.
pub const DEPTH_FORMATS: [TextureFormat; 6] =
    [Stencil8, Depth16Unorm, Depth24Plus, Depth24PlusStencil8, Depth32Float, Depth32FloatStencil8];

/// Those of [`DEPTH_FORMATS`] that the device has.
pub fn depth_formats(device: &Device) -> impl Iterator<Item = TextureFormat> {
    let has_all = device.capabilities().contains(Capabilities::DEPTH32FLOAT_STENCIL8);
    DEPTH_FORMATS.into_iter().filter(move |&it| has_all || it != Depth32FloatStencil8)
}

/// The name of a format in lower case, which is WGSL's for those that WGSL has.
pub fn name_of(format: impl std::fmt::Debug) -> String {
    format!("{format:?}").to_lowercase()
}

/// One code of an eight-bit channel, and a little for arithmetic.
pub const STEP: f64 = 1.01 / 255.0;

impl Format {
    pub fn find(format: TextureFormat) -> Option<Self> {
        FORMATS.iter().copied().find(|it| it.format == format)
    }

    pub fn can(self, abilities: u8) -> bool {
        self.abilities & abilities == abilities
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<Texel> {
        let mut texels = decode(self.encoding, self.bits, bytes);
        if self.format.remove_srgb_suffix() == Bgra8Unorm {
            texels.iter_mut().for_each(|texel| texel.swap(0, 2));
        }
        texels
    }

    /// How far a conversion to or from this format may be off. Either neighbouring code is allowed.
    pub fn slack(self) -> f64 {
        match self.encoding {
            Unorm | Snorm => 1.01 * self.encoding.decode(1, self.bits[0]),
            Srgb => 1.01 * (1.0 - Srgb.decode(254, 8)),
            _ => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_codes_decode() {
        for (encoding, code, bits, value) in [
            (Float, 0x3c00, 16, 1.0),
            (Float, 0xc100, 16, -2.5),
            (Float, 1, 16, 2f64.powi(-24)),
            (Float, 0x3e0, 11, 1.5),
            (Snorm, 0x80, 8, -1.0),
            (Snorm, 0x7fff, 16, 1.0),
            (Sint, 0xfe, 8, -2.0),
            (Unorm, 1, 2, 1.0 / 3.0),
        ] {
            assert_eq!(encoding.decode(code, bits), value, "{encoding:?} {code:#x}");
        }
        assert!((Srgb.decode(188, 8) - 0.5029).abs() < 1e-4);
    }
}
