//! The same model on the CPU. It takes the whole text through one layer at a time.

use std::iter::zip;

use anyhow::{Result, ensure};

use super::model::{HEAD, Matrix, Model};

/// Logits are of the order of 1, and the two sides add in different orders.
const TOLERANCE: f32 = 1e-3;

/// A vector for each position.
type Vectors = Vec<Vec<f32>>;

/// Checks the GPU's `logits`, and that each of `tokens` but the first is the likeliest.
pub fn check(model: &Model, tokens: &[u32], logits: &[f32]) -> Result<()> {
    let vocabulary = model.shape.vocabulary;
    ensure!(
        tokens.iter().all(|&token| (token as usize) < vocabulary),
        "unknown token in {tokens:?}"
    );
    let expected = forward(model, &tokens[..tokens.len() - 1]);
    for (position, want) in expected.iter().enumerate() {
        let got = &logits[position * vocabulary..][..vocabulary];
        let chosen = got[tokens[position + 1] as usize];
        for (token, (&got, want)) in zip(got, want).enumerate() {
            let close = (got - want).abs() <= TOLERANCE;
            ensure!(close, "at position {position}, logit {token} is {got}, not {want}");
            ensure!(got <= chosen, "at position {position}, token {token} was passed over");
        }
    }
    Ok(())
}

fn forward(model: &Model, tokens: &[u32]) -> Vectors {
    let rows: Vec<_> = model.weights[model.embedding.clone()].chunks(model.shape.width).collect();
    let embed = |(&token, position): (&u32, &&[f32])| {
        zip(rows[token as usize], *position).map(|(a, b)| a + b).collect()
    };
    let mut x: Vectors = zip(tokens, &rows[model.shape.vocabulary..]).map(embed).collect();
    let times = |matrix: &Matrix, vectors: &Vectors| -> Vectors {
        let rows = model.weights[matrix.clone()].chunks(vectors[0].len());
        vectors.iter().map(|vector| rows.clone().map(|row| dot(row, vector)).collect()).collect()
    };

    for layer in &model.layers {
        let normal = normalised(&x);
        let [queries, keys, values] =
            [&layer.query, &layer.key, &layer.value].map(|matrix| times(matrix, &normal));
        let mixed = (0..x.len()).map(|at| attend(&queries[at], &keys[..=at], &values)).collect();
        x = combine(&x, &times(&layer.output, &mixed), |a, b| a + b);

        let normal = normalised(&x);
        let gated = |gate: f32, up| up * gate / (1.0 + (-gate).exp());
        let hidden = combine(&times(&layer.gate, &normal), &times(&layer.up, &normal), gated);
        x = combine(&x, &times(&layer.down, &hidden), |a, b| a + b);
    }
    times(&model.unembedding, &normalised(&x))
}

fn attend(query: &[f32], keys: &[Vec<f32>], values: &[Vec<f32>]) -> Vec<f32> {
    let mut mixed = vec![0.0; query.len()];
    for head in (0..query.len()).step_by(HEAD).map(|start| start..start + HEAD) {
        let score = |key: &Vec<f32>| dot(&query[head.clone()], &key[head.clone()]);
        let weights: Vec<_> =
            keys.iter().map(|key| (score(key) / (HEAD as f32).sqrt()).exp()).collect();
        let total: f32 = weights.iter().sum();
        for (weight, value) in zip(weights, values) {
            head.clone().for_each(|i| mixed[i] += weight / total * value[i]);
        }
    }
    mixed
}

fn normalised(vectors: &Vectors) -> Vectors {
    let normalise = |vector: &Vec<f32>| {
        let rms = (dot(vector, vector) / vector.len() as f32 + 1e-5).sqrt();
        vector.iter().map(|value| value / rms).collect()
    };
    vectors.iter().map(normalise).collect()
}

fn combine(a: &Vectors, b: &Vectors, with: impl Fn(f32, f32) -> f32) -> Vectors {
    zip(a, b).map(|(a, b)| zip(a, b).map(|(&a, &b)| with(a, b)).collect()).collect()
}

/// Sixteen sums side by side, which the compiler makes SIMD.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (a, b) in zip(a.as_chunks::<16>().0, b.as_chunks::<16>().0) {
        sums = std::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    sums.iter().sum()
}
