//! What naga accepts, and then cannot compile or compiles to something invalid.

use naga::{
    AddressSpace, Arena, Expression, Function, Literal, MathFunction, Module, Scalar, Span,
    Statement, StorageAccess, TypeInner, WithSpan,
    proc::IndexableLength,
    valid::{FunctionInfo, ModuleInfo},
};
use rustc_hash::FxHashSet;

use super::{
    operands::{defined, descendants, functions, jumps, used_in_continuing},
    rewrite::Value,
};

#[derive(Debug, thiserror::Error)]
pub(super) enum Misuse {
    #[error("a `continue` jumps over a value that `continuing` uses")]
    Skipped,
    #[error(
        "a pointer argument must point to a whole variable: `unrestricted_pointer_parameters` is not supported"
    )]
    PartialPointer,
    #[error("the functions on bits take only 32-bit integers")]
    WideBits,
    #[error("each part of a texel offset must be from -8 to 7")]
    TexelOffset,
    #[error("only a storage buffer can hold `atomic<f32>`")]
    FloatAtomic,
    #[error("the access mode of a buffer is `read` or `read_write`")]
    AtomicAccess,
    #[error("immediates cannot hold `f16`")]
    HalfImmediate,
    #[error("index {index} is outside an array of {length}")]
    Index { index: u32, length: u32 },
}

/// Finds a misuse in a valid module. An index can become one when overrides size its array.
pub(super) fn find_misuse(module: &Module, info: &ModuleInfo) -> Option<WithSpan<Misuse>> {
    let infos = (module.functions.iter().map(|(handle, _)| &info[handle]))
        .chain((0..module.entry_points.len()).map(|index| info.get_entry_point(index)));
    let (misuse, span) = in_globals(module).or_else(|| {
        functions(module).zip(infos).find_map(|(function, info)| {
            let (misuse, value) = Body { module, function, info }.misuse()?;
            Some((misuse, function.expressions.get_span(value)))
        })
    })?;
    Some(WithSpan::new(misuse).with_span(span, "this value"))
}

fn in_globals(module: &Module) -> Option<(Misuse, Span)> {
    let halves = types_with(module, |ty| ty.scalar() == Some(Scalar::F16));
    let atomics = types_with(module, |ty| *ty == TypeInner::Atomic(Scalar::F32));
    module.global_variables.iter().find_map(|(handle, global)| {
        let misuse = match global.space {
            AddressSpace::Immediate if halves[global.ty.index()] => Misuse::HalfImmediate,
            AddressSpace::WorkGroup if atomics[global.ty.index()] => Misuse::FloatAtomic,
            AddressSpace::Storage { access } if access.contains(StorageAccess::ATOMIC) => {
                Misuse::AtomicAccess
            }
            _ => return None,
        };
        Some((misuse, module.global_variables.get_span(handle)))
    })
}

/// For each type, whether it is a wanted one or is made of one.
fn types_with(module: &Module, is_wanted: impl Fn(&TypeInner) -> bool) -> Vec<bool> {
    let mut found: Vec<bool> = Vec::new();
    for (_, ty) in module.types.iter() {
        found.push(match &ty.inner {
            TypeInner::Array { base, .. } => found[base.index()],
            TypeInner::Struct { members, .. } => members.iter().any(|it| found[it.ty.index()]),
            inner => is_wanted(inner),
        });
    }
    found
}

struct Body<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
}

impl Body<'_> {
    fn misuse(&self) -> Option<(Misuse, Value)> {
        let mut expressions = self.function.expressions.iter();
        let found = expressions.find_map(|(value, it)| Some((self.in_expression(it)?, value)));
        found.or_else(|| descendants(&self.function.body).find_map(|it| self.in_statement(it)))
    }

    fn ty(&self, value: Value) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    fn in_expression(&self, expression: &Expression) -> Option<Misuse> {
        use MathFunction::*;
        match *expression {
            Expression::Math {
                fun:
                    CountLeadingZeros | CountTrailingZeros | CountOneBits | ReverseBits | ExtractBits
                    | InsertBits | FirstLeadingBit | FirstTrailingBit,
                arg,
                ..
            } => (self.ty(arg).scalar_width() != Some(4)).then_some(Misuse::WideBits),
            Expression::ImageSample { offset: Some(offset), .. } => {
                let parts = integers(self.module, &self.function.expressions, offset);
                parts.iter().any(|part| !(-8..8).contains(part)).then_some(Misuse::TexelOffset)
            }
            Expression::AccessIndex { base, index } => {
                match self.ty(base).indexable_length_resolved(self.module) {
                    Ok(IndexableLength::Known(length)) if index >= length => {
                        Some(Misuse::Index { index, length })
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn in_statement(&self, statement: &Statement) -> Option<(Misuse, Value)> {
        match statement {
            Statement::Call { arguments, .. } => {
                let is_partial = |&value: &Value| {
                    matches!(
                        self.function.expressions[value],
                        Expression::Access { .. } | Expression::AccessIndex { .. }
                    ) && self.ty(value).pointer_space().is_some()
                };
                Some((Misuse::PartialPointer, arguments.iter().copied().find(is_partial)?))
            }
            Statement::Loop { body, continuing, break_if } => {
                let after_continue = body.chunks(1).skip_while(|it| jumps(it).1 == 0);
                let skipped: FxHashSet<_> = after_continue.flatten().flat_map(defined).collect();
                if skipped.is_empty() {
                    return None;
                }
                let used = used_in_continuing(self.function, continuing, *break_if);
                Some((Misuse::Skipped, used.into_iter().find(|it| skipped.contains(it))?))
            }
            _ => None,
        }
    }
}

/// The `i32`s that a constant expression spells out.
fn integers(module: &Module, arena: &Arena<Expression>, value: Value) -> Vec<i32> {
    match arena[value] {
        Expression::Literal(Literal::I32(value)) => vec![value],
        Expression::Constant(constant) => {
            integers(module, &module.global_expressions, module.constants[constant].init)
        }
        Expression::Splat { value, .. } => integers(module, arena, value),
        Expression::Compose { ref components, .. } => {
            components.iter().flat_map(|&part| integers(module, arena, part)).collect()
        }
        _ => Vec::new(),
    }
}
