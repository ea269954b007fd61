//! Decodes token by token with a small transformer.
//!
//! A token is some hundreds of small dispatches on slices of one arena, recorded once and replayed.

mod decoder;
mod model;
mod plan;
mod reference;

use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use gpu_dispatch::AdapterKind;

use decoder::Decoder;
use model::{CONTEXT, Model, Shape};
use plan::Plan;

/// Decodes with a transformer whose weights are random, and checks every logit on the CPU.
#[derive(Parser)]
struct Arguments {
    /// How many tokens to decode
    #[arg(
        default_value_t = 64,
        value_parser = clap::value_parser!(u32).range(1..=CONTEXT as i64),
        allow_negative_numbers = true
    )]
    tokens: u32,
}

fn main() -> Result<()> {
    let Arguments { tokens: count } = Arguments::parse();
    let gpu = gpu_dispatch::open()?;
    println!("{}", gpu.info());
    let software = gpu.info().kind == AdapterKind::Software;
    let model = Model::seeded(if software { Shape::TINY } else { Shape::FULL });
    let plan = Plan::new(&model);
    let decoder = Decoder::new(&gpu, &model, &plan)?;
    println!("{} weights, {} dispatches for each token", model.weights.len(), plan.steps.len());
    gpu.wait_idle()?;

    let started = Instant::now();
    let mut tokens = vec![0];
    for token in decoder.decode(tokens[0])?.take(count as usize) {
        tokens.push(token?);
    }
    println!("{tokens:?}\n{:.1?} for each token", started.elapsed() / count);

    reference::check(&model, &tokens, &decoder.logits()?)?;
    println!("the CPU agrees on every logit");
    Ok(())
}

#[cfg(test)]
#[path = "../common/testing.rs"]
mod testing;

#[cfg(test)]
mod tests {
    use gpu_dispatch::Limits;

    use super::*;

    #[test]
    fn decodes_two_texts_as_the_cpu_does() {
        let model = Model::seeded(Shape::TINY);
        for gpu in testing::devices(Limits::PORTABLE) {
            let decoder = Decoder::new(&gpu, &model, &Plan::new(&model)).unwrap();
            for (first, count) in [(5, 18), (300, 2)] {
                let mut tokens = vec![first];
                tokens.extend(decoder.decode(first).unwrap().take(count).map(Result::unwrap));
                let logits = decoder.logits().unwrap();
                reference::check(&model, &tokens, &logits).unwrap();
                for wrong in [[tokens[0] ^ 1, tokens[1]], [tokens[0], tokens[1] ^ 1]] {
                    assert!(reference::check(&model, &wrong, &logits).is_err());
                }
            }
        }
    }
}
