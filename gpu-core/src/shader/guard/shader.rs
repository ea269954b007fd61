//! A module with the types of its expressions, and the places in it that may need a guard.

use naga::{
    AddressSpace, BinaryOperator, Expression, Function, Module, Span, TypeInner, front::Typifier,
    proc::IndexableLength,
};

use super::{
    super::{
        operands::{descendants, functions, types_of},
        rewrite::Value,
    },
    memory::Steps,
};

pub(super) struct Shader<'a> {
    pub module: &'a Module,
    /// The module's functions, by the index of their handles, and then its entry point.
    pub functions: Vec<Typed<'a>>,
    /// The number of expressions, statements and variables.
    pub size: usize,
}

impl<'a> Shader<'a> {
    pub fn new(module: &'a Module) -> Self {
        let functions: Vec<_> = functions(module)
            .enumerate()
            .map(|(number, function)| Typed::new(module, number, function))
            .collect();
        let size = |Typed { function, .. }: &Typed<'_>| {
            function.expressions.len()
                + function.local_variables.len()
                + descendants(&function.body).count()
        };
        let globals = module.global_expressions.len() + module.global_variables.len();
        Self { module, size: globals + functions.iter().map(size).sum::<usize>(), functions }
    }

    pub fn entry(&self) -> &Typed<'a> {
        &self.functions[self.module.functions.len()]
    }
}

/// A function and the types of its expressions.
pub(super) struct Typed<'a> {
    pub module: &'a Module,
    pub number: usize,
    pub function: &'a Function,
    types: Typifier,
}

/// A place that may need a guard: a function's number, and the place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Site {
    /// An index or a shift.
    Operand(usize, Value),
    /// A loop, by where it starts in the source.
    Loop(usize, usize),
}

/// An operand that has to be from zero to `max`.
#[derive(Clone, Copy)]
pub(super) struct Bounded {
    pub operand: Value,
    pub max: u32,
}

impl<'a> Typed<'a> {
    fn new(module: &'a Module, number: usize, function: &'a Function) -> Self {
        Self { module, number, function, types: types_of(module, function) }
    }

    pub fn ty(&self, value: Value) -> &TypeInner {
        self.types.get(value, &self.module.types)
    }

    pub fn loop_site(&self, span: Span) -> Site {
        Site::Loop(self.number, span.to_range().map_or(0, |range| range.start))
    }

    /// The expression that a chain of accesses starts from, and the steps from there.
    pub fn root(&self, mut value: Value) -> (Value, Steps) {
        let mut steps = Steps::new();
        loop {
            let (base, step) = match self.function.expressions[value] {
                Expression::AccessIndex { base, index } => (base, Some(index)),
                Expression::Access { base, .. } => (base, None),
                _ => break,
            };
            steps.push(step);
            value = base;
        }
        steps.reverse();
        (value, steps)
    }

    /// Whether the backend checks an index into `ty`. naga loads some of a uniform's matrices whole,
    /// and then indexes the copy.
    fn is_checked_as_buffer(&self, ty: &TypeInner) -> bool {
        match *ty {
            TypeInner::Pointer { base, space: AddressSpace::Uniform } => {
                matches!(self.module.types[base].inner, TypeInner::Array { .. })
            }
            _ => matches!(ty.pointer_space(), Some(AddressSpace::Storage { .. })),
        }
    }

    /// The index or shift count of `value`, if it has one that nothing else checks.
    pub fn bounded(&self, value: Value) -> Option<Bounded> {
        match self.function.expressions[value] {
            Expression::Access { base, index } => {
                let ty = self.ty(base);
                if self.is_checked_as_buffer(ty) {
                    return None;
                }
                match ty.indexable_length_resolved(self.module).expect("overrides are applied") {
                    IndexableLength::Known(length) => {
                        Some(Bounded { operand: index, max: length - 1 })
                    }
                    IndexableLength::Dynamic => None,
                }
            }
            Expression::Binary {
                op: BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight,
                left,
                right,
            } => Some(Bounded {
                operand: right,
                max: u32::from(self.ty(left).scalar_width()?) * 8 - 1,
            }),
            _ => None,
        }
    }
}
