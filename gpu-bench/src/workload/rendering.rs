//! Drawing, and moving texels between the host and the device. Every texture is square and RGBA8.

use std::ops::Range;

use super::{Direction, Transfer, scramble};

/// Tiny draws. Each has a bind group of its own, which names the one pixel that it colours.
pub struct Draws {
    pub passes: usize,
    pub per_pass: usize,
    /// Whether they are recorded beforehand, and only the host's time to submit them counts.
    pub replay: bool,
}

impl Draws {
    pub const WGSL: &str = include_str!("dot.wgsl");
    /// The side of the target. The first pass clears it, and the others load it.
    pub const SIDE: u32 = 64;
    const PIXELS: usize = Self::SIDE.pow(2) as usize;
    /// The words from one draw's uniforms to the next one's: the largest alignment that is ever asked.
    const STRIDE: usize = 64;

    pub fn count(&self) -> usize {
        self.passes * self.per_pass
    }

    /// The contents of the one buffer that all draws bind.
    pub fn uniforms(&self) -> Vec<u32> {
        let side = 2.0 / Self::SIDE as f32;
        let mut words = vec![0; self.count() * Self::STRIDE];
        for (pixel, binding) in (0..).zip(self.bindings()) {
            let [x, y] = [pixel % Self::SIDE, pixel / Self::SIDE].map(|at| at as f32 * side);
            let [x, y, side] = [x - 1.0, 1.0 - y, side].map(f32::to_bits);
            words[binding].copy_from_slice(&[x, y, side, scramble(pixel as usize + 1)]);
        }
        words
    }

    /// The words of the uniforms that each draw binds.
    pub fn bindings(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count()).map(|draw| draw * Self::STRIDE..draw * Self::STRIDE + 4)
    }

    pub(super) fn expected(&self) -> Vec<u32> {
        let mut pixels: Vec<_> = (1..=self.count()).map(scramble).collect();
        pixels.resize(Self::PIXELS.max(pixels.len()), 0);
        pixels
    }
}

/// A whole texture, from or into a slice without padding.
pub struct TextureTransfer {
    pub side: u32,
    pub transfer: Transfer,
}

impl TextureTransfer {
    pub(super) fn new(direction: Direction, side: u32) -> Self {
        Self { side, transfer: Transfer::new(direction, 4 * u64::from(side).pow(2), false) }
    }
}
