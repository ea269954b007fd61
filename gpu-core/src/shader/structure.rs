//! Checks on a parsed module that naga does not make.

use naga::{
    Block, Expression, Function, Module, Span, Statement, TypeInner, WithSpan, valid::ModuleInfo,
};
use rustc_hash::FxHashSet;

use super::{
    operands::{blocks, defined, descendants, expression_operands, jumps, statement_operands},
    rewrite::Value,
    source::Excess,
};

/// The deepest nesting of arrays and structs, and of calls.
const MAX_TYPE_DEPTH: usize = 64;
const MAX_CALL_DEPTH: usize = 255;
/// SPIR-V allows 1023 levels of control flow, and guards can double what there is.
const MAX_FLOW_DEPTH: usize = 500;
/// The most expressions and statements in a function once its calls are inlined, as drivers do.
const MAX_INLINED: usize = 1 << 24;

/// Limits what a short source can build up by using one declaration in another. The module is as it
/// comes from the parser, in which everything follows what it uses.
pub(super) fn check_structure(module: &Module) -> Result<(), Excess> {
    let start = |span: Span| span.to_range().map_or(0, |range| range.start);
    let mut depths: Vec<usize> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let depth = match &ty.inner {
            TypeInner::Array { base, .. } => depths[base.index()] + 1,
            TypeInner::Struct { members, .. } => {
                members.iter().map(|member| depths[member.ty.index()]).max().unwrap_or(0) + 1
            }
            _ => 0,
        };
        Excess::check(
            depth,
            MAX_TYPE_DEPTH,
            "levels of nested types",
            start(module.types.get_span(handle)),
        )?;
        depths.push(depth);
    }

    let mut inlined: Vec<(usize, usize)> = Vec::new();
    for function in functions(module) {
        let offset = function.body.span_iter().map(|(_, &span)| start(span)).max().unwrap_or(0);
        let (mut depth, mut size) = (0, function.expressions.len());
        for statement in descendants(&function.body) {
            size += 1;
            if let Statement::Call { function, .. } = statement {
                let callee = inlined[function.index()];
                (depth, size) = (depth.max(callee.0 + 1), size + callee.1);
            }
            Excess::check(size, MAX_INLINED, "operations once calls are inlined", offset)?;
        }
        Excess::check(
            flow_depth(&function.body),
            MAX_FLOW_DEPTH,
            "levels of control flow",
            offset,
        )?;
        Excess::check(depth, MAX_CALL_DEPTH, "levels of nested calls", offset)?;
        inlined.push((depth, size));
    }
    Ok(())
}

fn flow_depth(block: &Block) -> usize {
    let depth = |statement: &Statement| {
        let own = usize::from(!matches!(statement, Statement::Block(_)));
        blocks(statement).map(|block| flow_depth(block) + own).max()
    };
    block.iter().filter_map(depth).max().unwrap_or(0)
}

fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let functions = module.functions.iter().map(|(_, function)| function);
    functions.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// A use of a value that naga accepts and then cannot compile.
#[derive(Debug, thiserror::Error)]
pub(super) enum Misuse {
    #[error("a `continue` jumps over a value that `continuing` uses")]
    Skipped,
    #[error(
        "a pointer argument must point to a whole variable: `unrestricted_pointer_parameters` is not supported"
    )]
    PartialPointer,
}

/// Finds a misuse in a valid module.
pub(super) fn find_misuse(module: &Module, info: &ModuleInfo) -> Option<WithSpan<Misuse>> {
    let infos = module
        .functions
        .iter()
        .map(|(handle, _)| &info[handle])
        .chain((0..module.entry_points.len()).map(|index| info.get_entry_point(index)));
    functions(module).zip(infos).find_map(|(function, info)| {
        let is_partial = |&value: &Value| {
            matches!(
                function.expressions[value],
                Expression::Access { .. } | Expression::AccessIndex { .. }
            ) && info[value].ty.inner_with(&module.types).pointer_space().is_some()
        };
        let (misuse, value) =
            descendants(&function.body).find_map(|statement| match statement {
                Statement::Call { arguments, .. } => {
                    Some((Misuse::PartialPointer, arguments.iter().copied().find(is_partial)?))
                }
                _ => Some((Misuse::Skipped, skipped_in(function, statement)?)),
            })?;
        Some(WithSpan::new(misuse).with_span(function.expressions.get_span(value), "this value"))
    })
}

fn skipped_in(function: &Function, statement: &Statement) -> Option<Value> {
    let Statement::Loop { body, continuing, break_if } = statement else { return None };
    let after_continue = body.chunks(1).skip_while(|statement| jumps(statement).1 == 0);
    let skipped: FxHashSet<Value> = after_continue.flatten().flat_map(defined).collect();
    if skipped.is_empty() {
        return None;
    }
    let mut used = Vec::from_iter(*break_if);
    for statement in descendants(continuing) {
        for value in defined(statement) {
            expression_operands(&mut function.expressions[value].clone(), |operand| {
                used.push(*operand)
            });
        }
        match *statement {
            Statement::If { condition: value, .. } | Statement::Switch { selector: value, .. } => {
                used.push(value)
            }
            Statement::Loop { break_if, .. } => used.extend(break_if),
            Statement::Block(_) => {}
            _ => statement_operands(&mut statement.clone(), |operand| used.push(*operand)),
        }
    }
    used.into_iter().find(|value| skipped.contains(value))
}
