//! Creating buffers and pipelines.

use std::hash::{BuildHasher, RandomState};

use super::Kernel;

/// Creates and drops buffers, and waits for whatever work that leaves to the GPU.
pub struct NewBuffers {
    pub bytes: u64,
    pub count: usize,
    /// Whether each is bound whole to a tiny dispatch first, since zeroing may wait for a use.
    pub used: bool,
}

/// Creates pipelines of the `matmul` kernel from WGSL, on several threads at once.
pub struct NewPipelines {
    pub threads: usize,
    /// How many each thread creates.
    pub each: usize,
}

impl NewPipelines {
    /// The side of the matrix that one group squares.
    const SIDE: usize = 64;

    /// The kernel with a branch that is never taken and that no driver has in its cache.
    pub fn unseen_source() -> String {
        let negative = RandomState::new().hash_one(()) as u32 | 1 << 31;
        let open = include_str!("../../kernels/matmul.wgsl").trim_end().trim_end_matches('}');
        format!("{open}  if bitcast<u32>(sums[0][0]) == {negative}u {{ dst[0] = 0.0; }}\n}}\n")
    }

    /// The matrix that each pipeline squares.
    pub fn input() -> Vec<u32> {
        Kernel::input(Self::SIDE * Self::SIDE)
    }

    pub(super) fn expected(&self) -> Vec<u32> {
        let input = Self::input();
        let at = |row, column| f32::from_bits(input[row * Self::SIDE + column]);
        let product = |index| {
            (0..Self::SIDE).map(|k| at(index / Self::SIDE, k) * at(k, index % Self::SIDE)).sum()
        };
        let square: Vec<u32> = (0..input.len()).map(product).map(f32::to_bits).collect();
        square.repeat(self.threads * self.each)
    }
}
