//! What naga accepts, and then cannot compile or compiles to something invalid.

use naga::{
    AddressSpace, Arena, Expression, Function, Literal, MathFunction, Module, Scalar, ShaderStage,
    Span, Statement, StorageAccess, TypeInner, WithSpan,
    proc::IndexableLength,
    valid::{FunctionInfo, ModuleInfo},
};
use rustc_hash::FxHashSet;

use super::{
    operands::{defined, descendants, expression_operands, jumps, used_in_continuing, with_infos},
    rewrite::Value,
};

const TEXTURE_ARGUMENT: &str = "an argument of a texture function";

#[derive(Debug, thiserror::Error)]
pub(super) enum Misuse {
    #[error("a `continue` jumps over a value that `continuing` uses")]
    Skipped,
    #[error("`continuing` cannot `discard`, except in a function that it calls")]
    Discard,
    #[error(
        "a pointer argument must point to a whole variable: `unrestricted_pointer_parameters` is not supported"
    )]
    PartialPointer,
    #[error("{0} cannot be 64-bit")]
    Wide(&'static str),
    #[error("only a compute shader can use workgroup memory")]
    WorkgroupMemory,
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
    let in_functions = || {
        with_infos(module, info)
            .find_map(|(function, info)| Body { module, function, info }.misuse())
    };
    let (misuse, span) = in_globals(module, info).or_else(in_functions)?;
    Some(WithSpan::new(misuse).with_span(span, "here"))
}

fn in_globals(module: &Module, info: &ModuleInfo) -> Option<(Misuse, Span)> {
    let halves = types_with(module, |ty| ty.scalar() == Some(Scalar::F16));
    let atomics = types_with(module, |ty| *ty == TypeInner::Atomic(Scalar::F32));
    module.global_variables.iter().find_map(|(handle, global)| {
        let is_drawn_with = || {
            module.entry_points.iter().enumerate().any(|(index, entry)| {
                entry.stage != ShaderStage::Compute
                    && !info.get_entry_point(index)[handle].is_empty()
            })
        };
        let misuse = match global.space {
            AddressSpace::WorkGroup if is_drawn_with() => Misuse::WorkgroupMemory,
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
    fn misuse(&self) -> Option<(Misuse, Span)> {
        let mut expressions = self.function.expressions.iter();
        let found = expressions.find_map(|(at, it)| Some((self.in_expression(it)?, self.span(at))));
        found.or_else(|| descendants(&self.function.body).find_map(|it| self.in_statement(it)))
    }

    fn span(&self, value: Value) -> Span {
        self.function.expressions.get_span(value)
    }

    fn ty(&self, value: Value) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    fn if_wide(&self, value: Value, what: &'static str) -> Option<Misuse> {
        (self.ty(value).scalar_width() == Some(8)).then_some(Misuse::Wide(what))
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
            } => self.if_wide(arg, "the argument of a function on bits"),
            Expression::Math { fun: Frexp, arg, .. } => {
                self.if_wide(arg, "the argument of `frexp`")
            }
            Expression::Derivative { expr, .. } => self.if_wide(expr, "a derivative"),
            Expression::Access { index, .. } => self.if_wide(index, "an index"),
            Expression::ImageSample { offset: Some(offset), .. }
                if (integers(self.module, &self.function.expressions, offset).iter())
                    .any(|part| !(-8..8).contains(part)) =>
            {
                Some(Misuse::TexelOffset)
            }
            Expression::ImageSample { .. }
            | Expression::ImageLoad { .. }
            | Expression::ImageQuery { .. } => {
                let mut found = None;
                expression_operands(&mut expression.clone(), |&mut operand| {
                    found = found.take().or(self.if_wide(operand, TEXTURE_ARGUMENT));
                });
                found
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

    fn in_statement(&self, statement: &Statement) -> Option<(Misuse, Span)> {
        match statement {
            Statement::Call { arguments, .. } => {
                let is_partial = |&value: &Value| {
                    matches!(
                        self.function.expressions[value],
                        Expression::Access { .. } | Expression::AccessIndex { .. }
                    ) && self.ty(value).pointer_space().is_some()
                };
                Some((
                    Misuse::PartialPointer,
                    self.span(arguments.iter().copied().find(is_partial)?),
                ))
            }
            &Statement::ImageStore { coordinate, array_index, .. } => {
                let mut operands = array_index.into_iter().chain([coordinate]);
                operands.find_map(|it| Some((self.if_wide(it, TEXTURE_ARGUMENT)?, self.span(it))))
            }
            Statement::Loop { body, continuing, break_if } => {
                if let Some((_, &span)) = continuing.span_iter().find(|(it, _)| discards(it)) {
                    return Some((Misuse::Discard, span));
                }
                let after_continue = body.chunks(1).skip_while(|it| jumps(it).1 == 0);
                let skipped: FxHashSet<_> = after_continue.flatten().flat_map(defined).collect();
                if skipped.is_empty() {
                    return None;
                }
                let used = used_in_continuing(self.function, continuing, *break_if);
                Some((
                    Misuse::Skipped,
                    self.span(used.into_iter().find(|it| skipped.contains(it))?),
                ))
            }
            _ => None,
        }
    }
}

fn discards(statement: &Statement) -> bool {
    descendants(std::slice::from_ref(statement)).any(|it| matches!(it, Statement::Kill))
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
