//! A decoder-only transformer with seeded weights: learned positions, RMS normalisation before each
//! block, multi-head attention and a gated feed-forward network.

use std::ops::Range;

/// The most tokens that can be decoded. The shader has the same number.
pub const CONTEXT: usize = 256;
/// The width of an attention head.
pub const HEAD: usize = 64;

/// A model's dimensions. `width` and `hidden` are multiples of 256, and `vocabulary` of 128.
#[derive(Clone, Copy)]
pub struct Shape {
    pub layers: usize,
    pub width: usize,
    pub hidden: usize,
    pub vocabulary: usize,
}

impl Shape {
    /// 88 million weights.
    pub const FULL: Self = Self { layers: 32, width: 512, hidden: 1024, vocabulary: 4096 };
    /// Small enough for a software driver.
    pub const TINY: Self = Self { layers: 3, width: 256, hidden: 512, vocabulary: 384 };
}

/// Where a matrix lies in [`Model::weights`], row after row.
pub type Matrix = Range<usize>;

pub struct Layer {
    pub query: Matrix,
    pub key: Matrix,
    pub value: Matrix,
    pub output: Matrix,
    pub gate: Matrix,
    pub up: Matrix,
    pub down: Matrix,
}

pub struct Model {
    pub shape: Shape,
    pub weights: Vec<f32>,
    /// A row for each token, and then one for each position.
    pub embedding: Matrix,
    pub layers: Vec<Layer>,
    pub unembedding: Matrix,
}

impl Model {
    pub fn seeded(shape: Shape) -> Self {
        let Shape { layers, width, hidden, vocabulary } = shape;
        let (mut random, mut weights) = (fastrand::Rng::with_seed(1), Vec::new());
        let mut matrix = |rows: usize, columns: usize| {
            // With this range, a product varies as much as its input.
            let (start, bound) = (weights.len(), (3.0 / columns as f32).sqrt());
            weights.extend((0..rows * columns).map(|_| bound * (2.0 * random.f32() - 1.0)));
            start..weights.len()
        };
        let embedding = matrix((vocabulary + CONTEXT) * width, 1);
        let unembedding = matrix(vocabulary, width);
        let layer = |_| Layer {
            query: matrix(width, width),
            key: matrix(width, width),
            value: matrix(width, width),
            output: matrix(width, width),
            gate: matrix(hidden, width),
            up: matrix(hidden, width),
            down: matrix(width, hidden),
        };
        let layers = (0..layers).map(layer).collect();
        Self { shape, weights, embedding, layers, unembedding }
    }
}
