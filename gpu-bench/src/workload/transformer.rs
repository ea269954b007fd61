//! The `transformer` example.

#[path = "../../shared-examples/transformer/decoder.rs"]
pub mod decoder;
#[path = "../../shared-examples/transformer/model.rs"]
pub mod model;
#[path = "../../shared-examples/transformer/plan.rs"]
pub mod plan;
#[path = "../../shared-examples/transformer/reference.rs"]
mod reference;

use std::sync::OnceLock;

use anyhow::Result;

use model::{Model, Shape};

/// Decodes a text, and reads each token before it asks for the next.
pub struct Transformer {
    shape: Shape,
    pub tokens: usize,
    model: OnceLock<Model>,
}

impl Transformer {
    pub const FIRST_TOKEN: u32 = 0;

    pub fn new(shape: Shape, tokens: usize) -> Self {
        Self { shape, tokens, model: OnceLock::new() }
    }

    pub fn model(&self) -> &Model {
        self.model.get_or_init(|| Model::seeded(self.shape))
    }

    /// A trial's output.
    pub fn output(decoded: &[u32], logits: &[f32]) -> Vec<u32> {
        [&[Self::FIRST_TOKEN], decoded, bytemuck::cast_slice(logits)].concat()
    }

    pub(super) fn check(&self, output: &[u32]) -> Result<()> {
        let (tokens, logits) = output.split_at(1 + self.tokens);
        reference::check(self.model(), tokens, bytemuck::cast_slice(logits))
    }
}
