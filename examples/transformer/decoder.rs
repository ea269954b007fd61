//! Greedy decoding on the GPU, one replay for each token.

use std::collections::{HashMap, hash_map::Entry};

use gpu_dispatch::{Buffer, Device, Queue, Replay, Result};

use super::{
    model::{CONTEXT, Model},
    plan::{Plan, Tensor},
};

pub const WGSL: &str = include_str!("transformer.wgsl");
/// The words of the shader's `Text`: the position, the first token, and those decoded.
pub const TEXT_LEN: usize = 2 + CONTEXT;

pub struct Decoder {
    queue: Queue,
    /// The position and the last token are on the GPU, so every token takes the same commands.
    one_token: Replay,
    text: Buffer<u32>,
    arena: Buffer<f32>,
    logits: Tensor,
}

impl Decoder {
    pub fn new(gpu: &Device, model: &Model, plan: &Plan) -> Result<Self> {
        let module = gpu.create_shader_module("transformer.wgsl", WGSL)?;
        let weights = gpu.buffer_from(&model.weights)?;
        let (text, arena) = (gpu.buffer(TEXT_LEN)?, gpu.buffer(plan.arena_len)?);

        let mut pipelines = HashMap::new();
        let mut encoder = gpu.encoder();
        for step in &plan.steps {
            let pipeline = match pipelines.entry(step.entry_point) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(module.compute_pipeline(step.entry_point, &plan.overrides)?)
                }
            };
            let weights = weights.slice(step.weights.clone());
            let mut bindings = vec![("text", text.binding()), ("weights", weights.binding())];
            for (name, tensor) in &step.tensors {
                bindings.push((name, arena.slice(tensor.clone()).binding()));
            }
            encoder.dispatch_workgroups(pipeline, &bindings, step.groups)?;
        }
        let one_token = encoder.finish()?.into_replay()?;
        Ok(Self { queue: gpu.queue(), one_token, text, arena, logits: plan.logits.clone() })
    }

    /// Starts a text with `first`, and yields each token that follows as soon as it is known.
    pub fn decode(&self, first: u32) -> Result<impl Iterator<Item = Result<u32>>> {
        self.queue.write(&self.text, 0, &[0, first])?;
        Ok((2..TEXT_LEN).map(|word| {
            self.queue.submit(&self.one_token)?;
            Ok(self.text.slice(word..=word).read()?[0])
        }))
    }

    /// The logits of every position, of which those decoded are valid.
    pub fn logits(&self) -> Result<Vec<f32>> {
        self.arena.slice(self.logits.clone()).read()
    }
}
