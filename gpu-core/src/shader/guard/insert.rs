//! Writing guards into a function.

use naga::{
    BinaryOperator as Op, Binding, BuiltIn, Expression, Handle, Literal, MathFunction, Scalar,
    Span, Statement, Type, TypeInner,
};

use super::{
    super::rewrite::{Builder, Edit, Value},
    analysis::{Analysis, Doubt},
    report::GuardKind,
    shader::{Bounded, Site, Typed},
    stride::Stride,
};

/// A guard that was written, and why.
pub(super) struct Inserted {
    pub kind: GuardKind,
    pub span: Span,
    pub reason: String,
}

pub(super) struct Insert<'a> {
    pub typed: &'a Typed<'a>,
    pub analysis: &'a Analysis,
    /// The type `u32`.
    pub word: Handle<Type>,
    /// Whether no function discards.
    pub calls_return: bool,
    /// Whether expressions are being moved ahead of their loop, and so of their proofs.
    pub hoisting: bool,
    pub inserted: &'a mut Vec<Inserted>,
}

const TOO_COMPLEX: &str = "the shader is too complex to analyse";

impl Edit for Insert<'_> {
    fn expression(&mut self, out: &mut Builder<'_>, old: Value, mut copy: Expression) -> Value {
        let Some(Bounded { operand, max }) = self.typed.bounded(old) else { return out.add(copy) };
        // naga has checked a literal.
        let literal = matches!(self.typed.function.expressions[operand], Expression::Literal(_));
        let doubt = self.analysis.doubt(Site::Operand(self.typed.number, old)).filter(|_| !literal);
        if doubt.is_none() && !self.hoisting {
            return out.add(copy);
        }
        let (kind, noun) = match &mut copy {
            Expression::Access { index, .. } => {
                let unsigned = out.add(Expression::As { expr: *index, target: Scalar::U32 });
                let last = out.u32(max);
                *index = out.math(MathFunction::Min, unsigned, Some(last));
                (GuardKind::IndexClamp, "index")
            }
            Expression::Binary { right, .. } => {
                let mask = repeated(out, self.typed.ty(operand), max as u8);
                *right = out.binary(*right, Op::And, mask);
                (GuardKind::ShiftMask, "count")
            }
            _ => unreachable!("only indices and shift counts are bounded"),
        };
        match doubt {
            Some(Doubt::Range(range)) => {
                let (lo, hi) = (range.lo, range.hi);
                self.report(out, kind, format!("the {noun} must be from 0 to {max}, and is only known to be from {lo} to {hi}"));
            }
            Some(_) => self.report(out, kind, TOO_COMPLEX),
            None => {}
        }
        out.add(copy)
    }

    fn statement(&mut self, out: &mut Builder<'_>, old: &Statement) {
        match *old {
            Statement::Loop { .. }
                if let Some(doubt) = self.analysis.doubt(self.typed.loop_site(out.span())) =>
            {
                self.guard_loop(out, old, doubt);
            }
            Statement::Return { value: Some(value) } => {
                let value = out.copy(value, self);
                let value = Some(self.clamp_depth(out, value));
                out.push(Statement::Return { value });
            }
            _ => out.copy_statement(old, self),
        }
    }
}

impl Insert<'_> {
    fn report(&mut self, out: &Builder<'_>, kind: GuardKind, reason: impl Into<String>) {
        self.inserted.push(Inserted { kind, span: out.span(), reason: reason.into() });
    }

    fn guard_loop(&mut self, out: &mut Builder<'_>, old: &Statement, doubt: Doubt) {
        const MAY_WRAP: &str =
            "the loop's variable may wrap around, step over its bound or stand still";
        if let Some(stride) = Stride::of(self.typed, old, self.calls_return) {
            self.report(
                out,
                GuardKind::WrapCheck,
                if doubt == Doubt::TooComplex { TOO_COMPLEX } else { MAY_WRAP },
            );
            self.hoisting = true;
            let ends = stride.ends(out, self);
            self.hoisting = false;
            return out.when(ends, |out| out.copy_statement(old, self));
        }
        let (kind, words, reason) = match doubt {
            Doubt::MayWrap => (GuardKind::WrapCounter, 1, MAY_WRAP),
            Doubt::TooComplex => (GuardKind::LoopCounter, 2, TOO_COMPLEX),
            _ => (
                GuardKind::LoopCounter,
                2,
                "no variable is known to move towards an end in every iteration",
            ),
        };
        self.report(out, kind, reason);

        let Statement::Loop { body, continuing, break_if } = old else {
            unreachable!("only loops are counted")
        };
        // Counting up from zero hangs some Intel drivers.
        let full = out.u32(u32::MAX);
        let counter: Vec<Value> =
            (0..words).map(|_| out.variable("iterations_left", self.word)).collect();
        counter.iter().for_each(|&word| out.store(word, full));
        let body = out.block(|out| {
            count_down(out, &counter);
            out.copy_statements(body, self);
        });
        let continuing = out.copy_block(continuing, self);
        let break_if = break_if.map(|condition| out.copy(condition, self));
        out.push(Statement::Loop { body, continuing, break_if });
    }

    /// A returned value, with the fragment depth in it, if any, brought within 0 to 1.
    fn clamp_depth(&mut self, out: &mut Builder<'_>, value: Value) -> Value {
        let is_depth =
            |binding: &Option<Binding>| *binding == Some(Binding::BuiltIn(BuiltIn::FragDepth));
        let module = self.typed.module;
        let is_entry = self.typed.number == module.functions.len();
        let Some(result) = self.typed.function.result.as_ref().filter(|_| is_entry) else {
            return value;
        };
        let mut clamp = |out: &mut Builder<'_>, depth| {
            self.report(out, GuardKind::DepthClamp, "a written depth may be outside 0 to 1");
            out.math(MathFunction::Saturate, depth, None)
        };
        match &module.types[result.ty].inner {
            TypeInner::Struct { members, .. }
                if members.iter().any(|member| is_depth(&member.binding)) =>
            {
                out.map_members(value, result.ty, members.len(), |out, index, member| {
                    if is_depth(&members[index].binding) { clamp(out, member) } else { member }
                })
            }
            _ if is_depth(&result.binding) => clamp(out, value),
            _ => value,
        }
    }
}

/// `value` as a scalar or vector of type `ty`.
fn repeated(out: &mut Builder<'_>, ty: &TypeInner, value: u8) -> Value {
    let literal = ty.scalar().and_then(|scalar| Literal::new(value, scalar));
    let value = out.add(Expression::Literal(literal.expect("a shift count is an integer")));
    match *ty {
        TypeInner::Vector { size, .. } => out.add(Expression::Splat { size, value }),
        _ => value,
    }
}

/// Takes one from the low word, and from each further word when the one before reaches zero.
/// Leaves the loop when the last one does.
fn count_down(out: &mut Builder<'_>, counter: &[Value]) {
    let zero = out.u32(0);
    let mut due = out.add(Expression::Literal(Literal::Bool(true)));
    for &word in counter {
        let amount = out.add(Expression::As { expr: due, target: Scalar::U32 });
        let before = out.load(word);
        let after = out.binary(before, Op::Subtract, amount);
        out.store(word, after);
        due = out.binary(after, Op::Equal, zero);
    }
    out.when(due, |out| out.push(Statement::Break));
}
