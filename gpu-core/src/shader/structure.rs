//! Limits on a parsed module's nesting and size.

use naga::{
    AddressSpace, Block, Handle, Module, Span, Statement, Type, TypeInner, valid::ModuleInfo,
};

use super::{
    operands::{blocks, descendants, functions, with_infos},
    source::Excess,
};

/// The deepest nesting of arrays and structs, and of calls.
const MAX_TYPE_DEPTH: usize = 64;
const MAX_CALL_DEPTH: usize = 255;
/// SPIR-V allows 1023 levels of control flow, and guards can double what there is.
const MAX_FLOW_DEPTH: usize = 500;
/// The most expressions and statements in a function once its calls are inlined, as drivers do.
const MAX_INLINED: usize = 1 << 24;
/// The most bytes in one value, and in the variables that an invocation has at once. Far past
/// WebGPU's 8 KiB, drivers compile for minutes or end the process.
const MAX_OWN_BYTES: usize = 64 << 10;

/// Limits what a short source can build up by using one declaration in another. The module is as it
/// comes from the parser, in which everything follows what it uses.
pub(super) fn check_structure(module: &Module) -> Result<(), Excess> {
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

/// Limits the memory that each invocation has to itself, in a valid module.
pub(super) fn check_memory(module: &Module, info: &ModuleInfo) -> Result<(), Excess> {
    let size = |ty: &TypeInner| ty.size(module.to_ctx()) as usize;
    // For each function, the bytes of its own variables and of those of its largest chain of calls.
    let mut frames: Vec<usize> = Vec::new();
    for (function, info) in with_infos(module, info) {
        for (value, _) in function.expressions.iter() {
            let bytes = size(info[value].ty.inner_with(&module.types));
            let offset = start(function.expressions.get_span(value));
            Excess::check(bytes, MAX_OWN_BYTES, "bytes in one value", offset)?;
        }
        let called = descendants(&function.body).filter_map(|statement| match statement {
            Statement::Call { function, .. } => Some(frames[function.index()]),
            _ => None,
        });
        let add = |total: usize, (ty, span): (Handle<Type>, Span)| {
            let total = total + size(&module.types[ty].inner);
            let what = "bytes of function and private variables";
            Excess::check(total, MAX_OWN_BYTES, what, start(span)).map(|()| total)
        };
        let (locals, globals) = (&function.local_variables, &module.global_variables);
        let frame = (locals.iter().map(|(handle, it)| (it.ty, locals.get_span(handle))))
            .try_fold(called.max().unwrap_or(0), add)?;
        (globals.iter())
            .filter(|&(handle, it)| it.space == AddressSpace::Private && !info[handle].is_empty())
            .map(|(handle, it)| (it.ty, globals.get_span(handle)))
            .try_fold(frame, add)?;
        frames.push(frame);
    }
    Ok(())
}

/// See [`Shader::own_bytes`](crate::backend::Shader::own_bytes).
pub(crate) fn own_bytes(module: &Module, info: &ModuleInfo) -> u64 {
    let in_functions = with_infos(module, info).flat_map(|(function, info)| {
        let values =
            function.expressions.iter().map(|(it, _)| info[it].ty.inner_with(&module.types));
        let variables = function.local_variables.iter().map(|(_, it)| &module.types[it.ty].inner);
        variables.chain(values)
    });
    let private = (module.global_variables.iter())
        .filter(|(_, it)| it.space == AddressSpace::Private)
        .map(|(_, it)| &module.types[it.ty].inner);
    let sizes = (in_functions.chain(private))
        .filter(|ty| matches!(ty, TypeInner::Array { .. } | TypeInner::Struct { .. }))
        .map(|ty| u64::from(ty.size(module.to_ctx())));
    // Small ones live in registers, for a short time each.
    sizes.filter(|&size| size > 256).sum()
}

fn start(span: Span) -> usize {
    span.to_range().map_or(0, |range| range.start)
}

fn flow_depth(block: &Block) -> usize {
    let depth = |statement: &Statement| {
        let own = usize::from(!matches!(statement, Statement::Block(_)));
        blocks(statement).map(|block| flow_depth(block) + own).max()
    };
    block.iter().filter_map(depth).max().unwrap_or(0)
}
