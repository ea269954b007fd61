//! The guard for a strided loop: one test before it, and nothing inside.
//!
//! Adding a fixed step, wrapping around as often as it takes, visits exactly the values that share
//! the first one's bits below the step's lowest set bit. So whether the loop's one test ever fails
//! can be told beforehand. A loop that would never end is skipped; any other runs as written.

use naga::{
    AddressSpace, BinaryOperator as Op, Block, Expression, Handle, LocalVariable, Scalar,
    Statement, StorageAccess, TypeInner,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    super::{
        operands::{defined, descendants, expression_operands, jumps, written},
        rewrite::{Builder, Edit, Value},
    },
    shader::Typed,
};

/// The most expressions that are moved ahead of a loop.
const MAX_HOISTED: usize = 64;

/// A loop that runs while `counter + offset` compares to `bound`, and adds or subtracts `step`.
pub(super) struct Stride {
    counter: Value,
    offset: Option<Value>,
    comparison: Op,
    bound: Value,
    step: Value,
    signed: bool,
}

impl Stride {
    /// Recognises such a loop, if nothing else can end it. `calls_return` is false if a called
    /// function might discard.
    pub fn of(typed: &Typed<'_>, repeat: &Statement, calls_return: bool) -> Option<Self> {
        let Statement::Loop { body, continuing, break_if: None } = repeat else { return None };
        let expressions = &typed.function.expressions;
        let (condition, goes_on) = leading_test(body)?;
        let leaves = |statement: &Statement| match statement {
            Statement::Return { .. } | Statement::Kill => true,
            Statement::Call { .. } => !calls_return,
            _ => false,
        };
        let (breaks, continues) = jumps(body);
        if breaks != 1 || descendants(std::slice::from_ref(repeat)).any(leaves) {
            return None;
        }
        let Expression::Binary { op, left, right } = expressions[condition] else { return None };
        let op = if goes_on { op } else { opposite(op)? };
        let inside = Inside::of(typed, repeat);
        let mut always = Vec::new();
        flatten(continuing, &mut always);
        if continues == 0 {
            flatten(body, &mut always);
        }

        [(left, op, right), (right, mirrored(op)?, left)].into_iter().find_map(
            |(tested, comparison, bound)| {
                let (counter, offset) = match expressions[tested] {
                    Expression::Binary { op: Op::Add, left, right } => {
                        [(left, right), (right, left)]
                            .into_iter()
                            .find_map(|(a, b)| Some((inside.counter(a)?, Some(b))))?
                    }
                    _ => (inside.counter(tested)?, None),
                };
                let next = always.iter().find_map(|statement| match **statement {
                    Statement::Store { pointer, value } if pointer == counter => Some(value),
                    _ => None,
                })?;
                let reads = |value| inside.counter(value) == Some(counter);
                let step = match expressions[next] {
                    Expression::Binary { op: Op::Add | Op::Subtract, left, right }
                        if reads(left) =>
                    {
                        right
                    }
                    Expression::Binary { op: Op::Add, left, right } if reads(right) => left,
                    _ => return None,
                };
                let signed = match *typed.ty(tested) {
                    TypeInner::Scalar(Scalar::U32) => false,
                    TypeInner::Scalar(Scalar::I32) => true,
                    _ => return None,
                };
                let mut room = MAX_HOISTED;
                let fixed = [bound, step]
                    .into_iter()
                    .chain(offset)
                    .all(|value| inside.is_fixed(value, &mut room));
                fixed.then_some(Self { counter, offset, comparison, bound, step, signed })
            },
        )
    }

    /// Whether the loop ends. The bound and the step are moved here, so it uses these very values.
    pub fn ends(&self, out: &mut Builder<'_>, edit: &mut impl Edit) -> Value {
        let counter = out.copy(self.counter, edit);
        let mut first = out.load(counter);
        if let Some(offset) = self.offset {
            let offset = out.copy(offset, edit);
            first = out.binary(first, Op::Add, offset);
        }
        let values = [first, out.copy(self.bound, edit), out.copy(self.step, edit)];
        let [first, bound, step] =
            values.map(|expr| out.add(Expression::As { expr, target: Scalar::U32 }));
        let zero = out.u32(0);
        let negated = out.binary(zero, Op::Subtract, step);
        let changing_bits = out.binary(step, Op::InclusiveOr, negated);

        // Flipping these bits turns each comparison into an unsigned one that counts upwards.
        let downwards = matches!(self.comparison, Op::Greater | Op::GreaterEqual);
        let flips = out.u32((u32::from(self.signed) << 31) ^ if downwards { u32::MAX } else { 0 });
        let [first, bound] = [first, bound].map(|value| out.binary(value, Op::ExclusiveOr, flips));
        let highest = out.binary(first, Op::InclusiveOr, changing_bits);
        match self.comparison {
            Op::Less | Op::Greater => out.binary(highest, Op::GreaterEqual, bound),
            Op::LessEqual | Op::GreaterEqual => out.binary(highest, Op::Greater, bound),
            _ => {
                let target = out.binary(bound, Op::InclusiveOr, changing_bits);
                out.binary(highest, Op::Equal, target)
            }
        }
    }
}

/// What a loop computes and writes.
struct Inside<'a> {
    typed: &'a Typed<'a>,
    values: FxHashSet<Value>,
    /// How many statements may write each variable.
    writes: FxHashMap<Handle<LocalVariable>, usize>,
}

impl<'a> Inside<'a> {
    fn of(typed: &'a Typed<'a>, repeat: &Statement) -> Self {
        let mut inside = Self { typed, values: FxHashSet::default(), writes: FxHashMap::default() };
        for statement in descendants(std::slice::from_ref(repeat)) {
            inside.values.extend(defined(statement));
            for &pointer in written(statement) {
                if let Some(variable) = inside.variable(pointer) {
                    *inside.writes.entry(variable).or_default() += 1;
                }
            }
        }
        inside
    }

    /// The function variable that `pointer` leads into.
    fn variable(&self, pointer: Value) -> Option<Handle<LocalVariable>> {
        match self.typed.function.expressions[self.typed.root(pointer).0] {
            Expression::LocalVariable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The variable that `value` reads inside the loop, if just one statement there writes it.
    fn counter(&self, value: Value) -> Option<Value> {
        let expressions = &self.typed.function.expressions;
        let Expression::Load { pointer } = expressions[value] else { return None };
        let Expression::LocalVariable(variable) = expressions[pointer] else { return None };
        (self.values.contains(&value) && self.writes.get(&variable) == Some(&1)).then_some(pointer)
    }

    /// Whether `value` can be computed ahead of the loop, with the same result and no risk.
    fn is_fixed(&self, value: Value, room: &mut usize) -> bool {
        if !self.values.contains(&value) {
            return true;
        }
        let expressions = &self.typed.function.expressions;
        let movable = match expressions[value] {
            Expression::Load { pointer } => match self.typed.ty(pointer).pointer_space() {
                Some(AddressSpace::Uniform | AddressSpace::Immediate) => true,
                Some(AddressSpace::Storage { access }) => access == StorageAccess::LOAD,
                _ => self
                    .variable(pointer)
                    .is_some_and(|variable| !self.writes.contains_key(&variable)),
            },
            // The proof of an index may rest on the loop's test.
            Expression::Access { .. } => self.typed.bounded(value).is_none(),
            Expression::AccessIndex { .. }
            | Expression::Compose { .. }
            | Expression::Splat { .. }
            | Expression::Swizzle { .. }
            | Expression::Unary { .. }
            | Expression::Binary { .. }
            | Expression::Select { .. }
            | Expression::Math { .. }
            | Expression::As { .. }
            | Expression::Bitcast { .. }
            | Expression::ArrayLength(_)
            | Expression::ImageQuery { query: naga::ImageQuery::Size { level: None }, .. } => true,
            _ => false,
        };
        let mut fixed = movable && *room > 0;
        if fixed {
            *room -= 1;
            expression_operands(&mut expressions[value].clone(), |operand| {
                fixed = fixed && self.is_fixed(*operand, room)
            });
        }
        fixed
    }
}

/// The condition that a loop starts by testing, and the answer on which it goes on.
fn leading_test(body: &Block) -> Option<(Value, bool)> {
    let first = body.iter().find(|statement| !matches!(statement, Statement::Emit(_)))?;
    let Statement::If { condition, accept, reject } = first else { return None };
    match (&accept[..], &reject[..]) {
        ([], [Statement::Break]) => Some((*condition, true)),
        ([Statement::Break], []) => Some((*condition, false)),
        _ => None,
    }
}

/// Collects the statements of `block` that are under no condition.
fn flatten<'a>(block: &'a Block, statements: &mut Vec<&'a Statement>) {
    for statement in block {
        match statement {
            Statement::Block(inner) => flatten(inner, statements),
            _ => statements.push(statement),
        }
    }
}

/// The comparison that holds when `op` does not.
fn opposite(op: Op) -> Option<Op> {
    match op {
        Op::Less => Some(Op::GreaterEqual),
        Op::LessEqual => Some(Op::Greater),
        Op::Greater => Some(Op::LessEqual),
        Op::GreaterEqual => Some(Op::Less),
        Op::Equal => Some(Op::NotEqual),
        _ => None,
    }
}

/// `op` with its sides swapped, for the comparisons that a strided loop can have.
fn mirrored(op: Op) -> Option<Op> {
    match op {
        Op::Less => Some(Op::Greater),
        Op::LessEqual => Some(Op::GreaterEqual),
        Op::Greater => Some(Op::Less),
        Op::GreaterEqual => Some(Op::LessEqual),
        Op::NotEqual => Some(Op::NotEqual),
        _ => None,
    }
}
