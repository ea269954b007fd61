//! The dispatches of one token, and where their tensors lie in the arena.

use std::ops::Range;

use super::model::{CONTEXT, HEAD, Matrix, Model, Shape};

/// The shader's `ROWS`.
const ROWS: usize = 4;

/// A slice of the arena.
pub type Tensor = Range<usize>;

/// One dispatch.
pub struct Step {
    pub entry_point: &'static str,
    /// Empty if it uses none.
    pub weights: Matrix,
    /// By the shader's names.
    pub tensors: Vec<(&'static str, Tensor)>,
    pub groups: usize,
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub overrides: [(&'static str, f64); 3],
    pub arena_len: usize,
    /// The logits of every position.
    pub logits: Tensor,
}

impl Plan {
    pub fn new(model: &Model) -> Self {
        let Shape { width, hidden, vocabulary, .. } = model.shape;
        let mut arena_len = 0;
        let mut tensor = |len| {
            arena_len += len;
            arena_len - len..arena_len
        };
        let [x, query, mixed] = [width; 3].map(&mut tensor);
        let [gate, up] = [hidden; 2].map(&mut tensor);
        let logits = tensor(CONTEXT * vocabulary);

        let mut steps = Vec::new();
        let mut step = |entry_point, weights: &Matrix, tensors: &[(_, &Tensor)], groups| {
            let tensors = tensors.iter().map(|&(name, tensor)| (name, tensor.clone())).collect();
            steps.push(Step { entry_point, weights: weights.clone(), tensors, groups });
        };
        let (input, output, none) = ("input", "output", &(0..0));

        step("embed", &model.embedding, &[(output, &x)], width / 64);
        for layer in &model.layers {
            let [keys, values] = [CONTEXT * width; 2].map(&mut tensor);
            // These three write different slices, so they run with no barrier between them.
            step("project", &layer.query, &[(input, &x), (output, &query)], width / ROWS);
            step("remember", &layer.key, &[(input, &x), (output, &keys)], width / ROWS);
            step("remember", &layer.value, &[(input, &x), (output, &values)], width / ROWS);
            let attend = [(input, &query), ("keys", &keys), ("values", &values), (output, &mixed)];
            step("attend", none, &attend, width / HEAD);
            step("add", &layer.output, &[(input, &mixed), (output, &x)], width / ROWS);

            step("project", &layer.gate, &[(input, &x), (output, &gate)], hidden / ROWS);
            step("project", &layer.up, &[(input, &x), (output, &up)], hidden / ROWS);
            let down = [(input, &up), ("gate", &gate), (output, &x)];
            step("add_gated", &layer.down, &down, width / ROWS);
        }
        step("remember", &model.unembedding, &[(input, &x), (output, &logits)], vocabulary / ROWS);
        step("pick", none, &[(input, &logits)], 1);

        let overrides = [("WIDTH", width), ("HIDDEN", hidden), ("VOCABULARY", vocabulary)];
        let overrides = overrides.map(|(name, value)| (name, value as f64));
        Self { steps, overrides, arena_len, logits }
    }
}
