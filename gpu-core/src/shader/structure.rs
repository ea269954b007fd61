//! Limits on a parsed module's nesting and size.

use naga::{Block, Module, Span, Statement, TypeInner};

use super::{
    operands::{blocks, descendants, functions},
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
