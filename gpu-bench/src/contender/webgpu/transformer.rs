//! The `transformer` example itself, and the same shader on plain wgpu.

use std::{collections::HashMap, ops::Range};

use anyhow::Result;

use super::{Api, Ours, Plain, plain::Dispatch};
use crate::{
    trial::{Prepared, timed, trial},
    workload::{
        Transformer,
        transformer::{
            decoder::{self, Decoder, TEXT_LEN},
            plan::{Plan, Step},
        },
    },
};

/// The shader's variables, in the order of their numbers.
const VARIABLES: [&str; 7] = ["text", "weights", "input", "output", "gate", "keys", "values"];
/// The entry points that use `text`.
const POSITIONED: [&str; 4] = ["embed", "remember", "attend", "pick"];

pub fn ours<'a>(api: &Ours, job: &'a Transformer) -> Prepared<'a> {
    trial(
        (Decoder::new(&api.gpu, job.model(), &Plan::new(job.model()))?, Vec::new()),
        |(decoder, decoded)| {
            timed(job.tokens, || {
                let tokens = decoder.decode(Transformer::FIRST_TOKEN)?.take(job.tokens);
                *decoded = tokens.collect::<Result<_, _>>()?;
                Ok(())
            })
        },
        |(decoder, decoded)| Ok(Transformer::output(&decoded, &decoder.logits()?)),
    )
}

pub fn plain<'a>(api: &'a Plain, job: &'a Transformer) -> Prepared<'a> {
    let decoder = PlainDecoder::new(api, job)?;
    trial(
        (Some(decoder.record(0)), decoder, vec![0; job.tokens]),
        |(next, decoder, decoded)| {
            timed(job.tokens, || {
                api.write(&decoder.text, &[0, Transformer::FIRST_TOKEN])?;
                for position in 0..job.tokens {
                    api.queue.submit(next.take());
                    // The next token's commands are recorded while the GPU runs these.
                    *next = Some(decoder.record((position + 1) % job.tokens));
                    api.read_mapped(&decoder.readback, &mut decoded[position..=position])?;
                }
                Ok(())
            })
        },
        |(_, PlainDecoder { arena, logits, .. }, decoded)| {
            let arena = api.read_to_vec(None, &arena, arena.size())?;
            Ok(Transformer::output(&decoded, bytemuck::cast_slice(&arena[logits])))
        },
    )
}

struct PlainDecoder<'a> {
    api: &'a Plain,
    dispatches: Vec<Dispatch>,
    text: wgpu::Buffer,
    arena: wgpu::Buffer,
    logits: Range<usize>,
    readback: wgpu::Buffer,
}

impl<'a> PlainDecoder<'a> {
    fn new(api: &'a Plain, job: &Transformer) -> Result<Self> {
        let Plan { steps, overrides, arena_len, logits } = Plan::new(job.model());
        let weights = api.buffer_from(bytemuck::cast_slice(&job.model().weights), false)?;
        let text = api.buffer(4 * TEXT_LEN as u64, false)?;
        let arena = api.buffer(4 * arena_len as u64, false)?;

        let (module, mut pipelines) = (api.module(decoder::WGSL), HashMap::new());
        let bytes = |words: &Range<usize>| 4 * words.start as u64..4 * words.end as u64;
        let dispatch = |step: &Step| {
            let (pipeline, layout) = pipelines
                .entry(step.entry_point)
                .or_insert_with(|| api.compile(&module, step.entry_point, &overrides));
            let entries = (0..).zip(VARIABLES).filter_map(|(number, name)| {
                let slice = match name {
                    "text" if POSITIONED.contains(&step.entry_point) => text.slice(..),
                    "weights" if !step.weights.is_empty() => weights.slice(bytes(&step.weights)),
                    _ => arena.slice(bytes(&step.tensors.iter().find(|it| it.0 == name)?.1)),
                };
                Some((number, slice))
            });
            (pipeline.clone(), api.bind(layout, entries), step.groups as u32)
        };
        let dispatches = steps.iter().map(dispatch).collect();
        Ok(Self { api, dispatches, text, arena, logits, readback: api.reader(4)? })
    }

    /// One token's dispatches, and the copy of the token that follows `position`.
    fn record(&self, position: usize) -> wgpu::CommandBuffer {
        let mut encoder = self.api.record_pass(&self.dispatches);
        encoder.copy_buffer_to_buffer(&self.text, 4 * (2 + position as u64), &self.readback, 0, 4);
        encoder.finish()
    }
}
