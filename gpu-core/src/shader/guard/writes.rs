//! Skipping writes past the end of a storage buffer, for a device that does not do so itself.
//!
//! naga can do this too, but not in a shader with atomics.

use naga::{
    AddressSpace, BinaryOperator as Op, Expression, Module, Scalar, Statement,
    proc::IndexableLength,
};

use super::{
    super::{
        operands::{descendants, statement_operands},
        rewrite::{Builder, Edit, Value, rewrite},
    },
    replace_functions,
    shader::{Shader, Typed},
};

/// `module` with a test of the indices before each store and atomic operation on a storage buffer,
/// or `None` if it has no such atomic operation.
pub(crate) fn skip_stray_writes(module: &Module) -> Option<Module> {
    let shader = Shader::new(module);
    let has_atomics = |typed: &Typed<'_>| {
        descendants(&typed.function.body).any(|statement| {
            matches!(*statement, Statement::Atomic { pointer, .. } if in_storage(typed, pointer))
        })
    };
    shader.functions.iter().any(has_atomics).then(|| {
        let functions = shader.functions.iter();
        let functions = functions.map(|typed| rewrite(typed.function, &mut SkipStray(typed)));
        let mut module = module.clone();
        replace_functions(&mut module, functions.collect());
        module
    })
}

fn in_storage(typed: &Typed<'_>, pointer: Value) -> bool {
    matches!(typed.ty(pointer).pointer_space(), Some(AddressSpace::Storage { .. }))
}

struct SkipStray<'a>(&'a Typed<'a>);

impl Edit for SkipStray<'_> {
    fn statement(&mut self, out: &mut Builder<'_>, old: &Statement) {
        let (pointer, result) = match *old {
            Statement::Store { pointer, .. } if in_storage(self.0, pointer) => (pointer, None),
            Statement::Atomic { pointer, result, .. } if in_storage(self.0, pointer) => {
                (pointer, result)
            }
            _ => return out.copy_statement(old, self),
        };
        let Some(inside) = self.is_inside(out, pointer) else {
            return out.copy_statement(old, self);
        };
        let mut copy = old.clone();
        statement_operands(&mut copy, |operand| *operand = out.copy(*operand, self));
        let Some(result) = result else { return out.when(inside, |out| out.push(copy)) };
        let Expression::AtomicResult { ty, .. } = self.0.function.expressions[result] else {
            unreachable!("the module is valid")
        };
        let (variable, found) = (out.variable("found", ty), out.copy(result, self));
        out.when(inside, |out| {
            out.push(copy);
            out.store(variable, found);
        });
        let found = out.load(variable);
        out.replace(result, found);
    }
}

impl SkipStray<'_> {
    /// Whether each index on the way to `pointer` is in range. `None` if all are known to be.
    fn is_inside(&mut self, out: &mut Builder<'_>, mut pointer: Value) -> Option<Value> {
        let typed = self.0;
        let mut inside = None;
        loop {
            let length = |base| typed.ty(base).indexable_length_resolved(typed.module).ok();
            let (base, index) = match typed.function.expressions[pointer] {
                Expression::Access { base, index } => {
                    let expr = out.copy(index, self);
                    (base, Some(out.add(Expression::As { expr, target: Scalar::U32 })))
                }
                Expression::AccessIndex { base, index } => (
                    base,
                    matches!(length(base), Some(IndexableLength::Dynamic)).then(|| out.u32(index)),
                ),
                _ => return inside,
            };
            pointer = base;
            let Some(index) = index else { continue };
            let length = match length(base) {
                Some(IndexableLength::Known(length)) => out.u32(length),
                _ => {
                    let array = out.copy(base, self);
                    out.add(Expression::ArrayLength(array))
                }
            };
            let below = out.binary(index, Op::Less, length);
            inside = Some(inside.map_or(below, |inside| out.binary(inside, Op::LogicalAnd, below)));
        }
    }
}
