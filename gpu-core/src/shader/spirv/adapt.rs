//! Brings the IR that naga makes of SPIR-V closer to what it makes of WGSL.

use naga::{
    AddressSpace, Arena, Barrier, Block, Expression, Literal, Module, Span, Statement,
    StorageAccess,
};

pub(super) fn adapt(module: &mut Module) {
    for (_, global) in module.global_variables.iter_mut() {
        if global.name.as_ref().is_none_or(String::is_empty) {
            global.name = module.types[global.ty].name.clone();
        }
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
    for (_, function) in module.functions.iter_mut() {
        adapt_block(&mut function.body, &mut function.expressions);
    }
}

/// Gives each loop the span of its first instruction, since naga gives it none. Returns the block's.
fn adapt_block(block: &mut Block, expressions: &mut Arena<Expression>) -> Option<Span> {
    spell_out_and(block, expressions);
    block.iter_mut().for_each(name_some_memory);
    let mut adapt = |block: &mut Block| adapt_block(block, expressions);
    let mut first = None;
    for (statement, span) in block.span_iter_mut() {
        let inner = match statement {
            Statement::Block(block) => adapt(block),
            Statement::If { accept, reject, .. } => adapt(accept).or(adapt(reject)),
            Statement::Loop { body, continuing, .. } => adapt(body).or(adapt(continuing)),
            Statement::Switch { cases, .. } => {
                cases.iter_mut().map(|case| adapt(&mut case.body)).fold(None, Option::or)
            }
            _ => None,
        };
        if let Some(span) = span {
            *span = inner.filter(|_| !span.is_defined()).unwrap_or(*span);
            first = first.or(Some(*span).filter(Span::is_defined));
        }
    }
    first
}

/// naga makes every barrier order memory, and Vulkan then wants it to say which.
fn name_some_memory(statement: &mut Statement) {
    if let Statement::ControlBarrier(memory) | Statement::MemoryBarrier(memory) = statement
        && memory.is_empty()
    {
        *memory = Barrier::WORK_GROUP;
    }
}

/// `a && b` arrives as `x = a; if a { x = b }`. With `else { x = false }`, the guards see that `x`
/// implies `a`, which is often what ends a loop.
fn spell_out_and(block: &mut Block, expressions: &mut Arena<Expression>) {
    let mut stored = None;
    for statement in block.iter_mut() {
        match (statement, stored.take()) {
            (&mut Statement::Store { pointer, value }, _) => stored = Some((pointer, value)),
            (Statement::If { condition, reject, .. }, Some((pointer, value)))
                if value == *condition
                    && reject.is_empty()
                    && matches!(expressions[pointer], Expression::LocalVariable(_)) =>
            {
                let no = Expression::Literal(Literal::Bool(false));
                let value = expressions.append(no, Span::UNDEFINED);
                reject.push(Statement::Store { pointer, value }, Span::UNDEFINED);
            }
            _ => {}
        }
    }
}
