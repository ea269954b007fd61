//! Guards: the checks that make a shader safe, added only where it cannot be proved safe without.
//!
//! ```text
//! trace    the shader as a graph of integer terms       (graph, memory, evaluate)
//! solve    a range for each term                        (range, scope)
//! prove    indices within bounds, loops finite          (linear, prove, finite, analysis)
//! insert   a guard at each site that is left            (insert, stride, report)
//! ```
//!
//! A wrong proof is a memory-safety bug. Whatever is not understood is unknown, and each step has a
//! budget in proportion to the shader's size, past which it proves less.

mod analysis;
mod evaluate;
mod finite;
mod graph;
mod insert;
mod linear;
mod memory;
mod prove;
mod range;
mod report;
mod scope;
mod shader;
mod solve;
mod stride;
#[cfg(test)]
mod tests;
mod trace;
mod writes;

use naga::{Function, Module, Scalar, Span, Statement, Type, TypeInner};

pub use self::report::{Guard, GuardKind};
pub(crate) use self::writes::skip_stray_writes;
use self::{
    analysis::Analysis,
    insert::{Insert, Inserted},
    shader::Shader,
};
use super::{operands::descendants, rewrite::rewrite};

/// Guards a valid module that has one entry point and no overrides left. Returns the guards in the
/// order of `source`.
///
/// The proofs rely on the caller: no launch is past the group limit, a storage
/// binding is under 4 GiB, no uniform changes while the shader runs, constant indices are in range,
/// the module is mended afterwards, and naga checks divisions.
pub(crate) fn guard(module: &mut Module, source: &str) -> Vec<Guard> {
    let word = Type { name: None, inner: TypeInner::Scalar(Scalar::U32) };
    let word = module.types.insert(word, Span::UNDEFINED);
    let shader = Shader::new(module);
    let analysis = Analysis::of(&shader);
    log::trace!("analysed a shader of size {} in {} steps", shader.size, analysis.work);

    let mut statements =
        shader.functions.iter().flat_map(|typed| descendants(&typed.function.body));
    let calls_return = !statements.any(|statement| matches!(statement, Statement::Kill));
    drop(statements);
    let mut inserted = Vec::new();
    let guarded: Vec<_> = shader
        .functions
        .iter()
        .map(|typed| {
            let mut insert = Insert {
                typed,
                analysis: &analysis,
                word,
                calls_return,
                hoisting: false,
                inserted: &mut inserted,
            };
            rewrite(typed.function, &mut insert)
        })
        .collect();
    replace_functions(module, guarded);
    with_lines(inserted, source)
}

/// Puts `functions`, in the order of [`Shader::functions`], in the place of the module's.
fn replace_functions(module: &mut Module, functions: Vec<Function>) {
    let old = module.functions.iter_mut().map(|(_, function)| function);
    for (old, new) in old.chain([&mut module.entry_points[0].function]).zip(functions) {
        *old = new;
    }
}

fn with_lines(mut inserted: Vec<Inserted>, source: &str) -> Vec<Guard> {
    let start = |guard: &Inserted| guard.span.to_range().map_or(0, |range| range.start);
    inserted.sort_by_key(start);
    let (mut line, mut counted) = (1, 0);
    inserted
        .into_iter()
        .map(|guard| {
            line += source[counted..start(&guard)].matches('\n').count() as u32;
            counted = start(&guard);
            Guard { kind: guard.kind, line, reason: guard.reason }
        })
        .collect()
}
