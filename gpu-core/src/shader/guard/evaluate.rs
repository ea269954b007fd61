//! The terms for naga's expressions and built-in inputs.
//!
//! Whatever is not modelled here comes out as [`Term::UNKNOWN`], which is always sound.

use naga::{
    BinaryOperator as B, BuiltIn, Expression, Literal, MathFunction as M, Module,
    RelationalFunction, Scalar, TypeInner, UnaryOperator,
};

use super::{
    super::rewrite::Value,
    graph::{Graph, Node, Term},
    range::{Int, Op, Range},
};
use crate::limits::MAX_GROUPS;

/// The widest subgroup that WGSL and Vulkan allow.
const MAX_SUBGROUP: i128 = 128;

/// The built-in inputs of a compute shader.
pub(super) struct Ids {
    size: [u32; 3],
    local: [Term; 3],
    group: [Term; 3],
    groups: [Term; 3],
}

impl Ids {
    pub fn new(graph: &mut Graph, size: [u32; 3]) -> Self {
        let mut below = |limits: [u32; 3], from: i128| {
            limits.map(|limit| {
                graph.input(Int::U32, Range::new(from, from + i128::from(limit.max(1)) - 1))
            })
        };
        Self {
            size,
            local: below(size, 0),
            group: below([MAX_GROUPS; 3], 0),
            groups: below([MAX_GROUPS; 3], 1),
        }
    }

    pub fn built_in(&self, graph: &mut Graph, built_in: BuiltIn) -> Term {
        let size = self.size.map(i128::from);
        let invocations = size.iter().product::<i128>().clamp(1, Int::U32.max());
        let mut between = |lo, hi| graph.input(Int::U32, Range::new(lo, hi));
        match built_in {
            BuiltIn::LocalInvocationIndex | BuiltIn::SubgroupId => between(0, invocations - 1),
            BuiltIn::NumSubgroups => between(1, invocations),
            BuiltIn::SubgroupSize => between(1, MAX_SUBGROUP),
            BuiltIn::SubgroupInvocationId => between(0, MAX_SUBGROUP - 1),
            BuiltIn::LocalInvocationId => graph.tuple(self.local),
            BuiltIn::WorkGroupId => graph.tuple(self.group),
            BuiltIn::NumWorkGroups => graph.tuple(self.groups),
            BuiltIn::GlobalInvocationId => {
                let axes = [0, 1, 2].map(|axis| {
                    let first = graph.with_const(Op::Mul, self.group[axis], size[axis]);
                    graph.binary(Op::Add, first, self.local[axis])
                });
                graph.tuple(axes)
            }
            _ => Term::UNKNOWN,
        }
    }
}

impl Graph {
    /// The term for an expression that depends only on its operands, whose terms are in `terms`.
    pub fn evaluate(&mut self, module: &Module, expression: &Expression, terms: &[Term]) -> Term {
        let term = |value: Value| terms[value.index()];
        match *expression {
            Expression::Literal(literal) => self.literal(literal),
            Expression::ZeroValue(ty) => self.zero(module, &module.types[ty].inner),
            Expression::Compose { ty, ref components } => {
                self.work += components.len();
                let mut parts: Vec<Term> = components.iter().copied().map(term).collect();
                if let TypeInner::Vector { size, .. } = module.types[ty].inner {
                    let flat = |part| self.parts(part).map_or(vec![part], |parts| parts.to_vec());
                    parts = parts.into_iter().flat_map(flat).collect();
                    if parts.len() != size as usize {
                        return Term::UNKNOWN;
                    }
                }
                self.composite(parts)
            }
            Expression::Splat { size, value } => self.composite(vec![term(value); size as usize]),
            Expression::Swizzle { size, vector, pattern } => {
                let lanes = pattern[..size as usize].iter();
                let parts =
                    lanes.map(|&lane| self.read(term(vector), &[Some(lane as u32)])).collect();
                self.composite(parts)
            }
            Expression::AccessIndex { base, index } => self.access(term(base), Some(index)),
            Expression::Access { base, index } => {
                let index = self.as_const(term(index)).and_then(|index| index.try_into().ok());
                self.access(term(base), index)
            }
            Expression::Unary { op, expr } => self.lanes([term(expr)], |graph, [a]| match op {
                UnaryOperator::Negate => graph.with_const(Op::Mul, a, -1),
                UnaryOperator::LogicalNot => graph.not(a),
                UnaryOperator::BitwiseNot => {
                    let ones = graph.like(a, -1);
                    graph.binary(Op::Sub, ones, a)
                }
            }),
            Expression::Binary { op, left, right } => match self[term(right)] {
                Node::Float(bits) => self.float_operator(op, term(left), bits),
                _ => {
                    self.lanes([term(left), term(right)], |graph, [a, b]| graph.operator(op, a, b))
                }
            },
            Expression::Select { condition, accept, reject } => self
                .lanes([condition, accept, reject].map(term), |graph, [c, a, r]| {
                    graph.select(c, a, r)
                }),
            Expression::Relational { fun, argument } => {
                let op = match fun {
                    RelationalFunction::All => Op::And,
                    RelationalFunction::Any => Op::Or,
                    _ => return Term::UNKNOWN,
                };
                match self.parts(term(argument)) {
                    Some(parts) => parts[1..].iter().fold(parts[0], |a, &b| self.binary(op, a, b)),
                    None => term(argument),
                }
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let [b, c] = [arg1, arg2].map(|arg| arg.map_or(Term::UNKNOWN, term));
                self.math(fun, term(arg), b, c)
            }
            Expression::As { expr, target } if let Some(to) = Int::of(target) => {
                self.lanes([term(expr)], |graph, [a]| graph.cast(a, to))
            }
            Expression::Bitcast { expr, ty }
                if let Some(to) = module.types[ty].inner.scalar().and_then(Int::of) =>
            {
                self.lanes([term(expr)], |graph, [a]| match graph.int(a) {
                    Some(from) if from.bits == to.bits => graph.cast(a, to),
                    _ => Term::UNKNOWN,
                })
            }
            _ => Term::UNKNOWN,
        }
    }

    pub fn zero(&mut self, module: &Module, ty: &TypeInner) -> Term {
        match *ty {
            TypeInner::Scalar(Scalar::F32) => self.literal(Literal::F32(0.0)),
            _ => self.shaped(module, ty, |graph, int| graph.constant(int, 0)),
        }
    }

    fn literal(&mut self, literal: Literal) -> Term {
        let value = match literal {
            Literal::U16(value) => value.into(),
            Literal::I16(value) => value.into(),
            Literal::U32(value) => value.into(),
            Literal::I32(value) => value.into(),
            Literal::U64(value) => value.into(),
            Literal::I64(value) => value.into(),
            Literal::Bool(value) => value.into(),
            Literal::F32(value) => return self.add(Node::Float(value.to_bits()), None),
            _ => return Term::UNKNOWN,
        };
        Int::of(literal.scalar()).map_or(Term::UNKNOWN, |int| self.constant(int, value))
    }

    /// A constant of the same type as `term`.
    fn like(&mut self, term: Term, value: i128) -> Term {
        self.int(term).map_or(Term::UNKNOWN, |int| self.constant(int, value))
    }

    /// Applies `f` to scalars, or to each lane of vectors, among which a scalar is repeated.
    fn lanes<const N: usize>(
        &mut self,
        operands: [Term; N],
        f: impl Fn(&mut Self, [Term; N]) -> Term,
    ) -> Term {
        let vectors = operands.map(|operand| self.parts(operand));
        let Some(width) = vectors.iter().flatten().map(|lanes| lanes.len()).min() else {
            return f(self, operands);
        };
        let lane = |lane: usize| {
            std::array::from_fn(|i| vectors[i].as_ref().map_or(operands[i], |lanes| lanes[lane]))
        };
        let parts = (0..width).map(|index| f(self, lane(index))).collect();
        self.composite(parts)
    }

    fn operator(&mut self, op: B, a: Term, b: Term) -> Term {
        let (a, b) = if matches!(op, B::Greater | B::LessEqual) { (b, a) } else { (a, b) };
        let plain = match op {
            B::Add => Op::Add,
            B::Subtract => Op::Sub,
            B::Multiply => Op::Mul,
            B::Divide => Op::Div,
            B::Modulo => Op::Rem,
            B::And | B::LogicalAnd => Op::And,
            B::InclusiveOr | B::LogicalOr => Op::Or,
            B::ExclusiveOr => Op::Xor,
            B::ShiftLeft => Op::Shl,
            B::ShiftRight => Op::Shr,
            B::Equal | B::NotEqual => Op::Equal,
            B::Less | B::LessEqual | B::Greater | B::GreaterEqual => Op::Less,
        };
        let result = self.binary(plain, a, b);
        if matches!(op, B::NotEqual | B::LessEqual | B::GreaterEqual) {
            self.not(result)
        } else {
            result
        }
    }

    /// Floats are followed only as far as a loop that counts in them needs.
    fn float_operator(&mut self, op: B, value: Term, bits: u32) -> Term {
        if !matches!(self[value], Node::Carried(..) | Node::FloatStep(..)) {
            return Term::UNKNOWN;
        }
        match op {
            B::Add => self.add(Node::FloatStep(value, bits), None),
            B::Subtract => {
                self.add(Node::FloatStep(value, (-f32::from_bits(bits)).to_bits()), None)
            }
            B::Less | B::LessEqual | B::Greater | B::GreaterEqual => {
                let below = matches!(op, B::Less | B::LessEqual);
                self.add(Node::FloatTest { value, below, limit: bits }, Some(Int::BOOL))
            }
            _ => Term::UNKNOWN,
        }
    }

    fn math(&mut self, fun: M, a: Term, b: Term, c: Term) -> Term {
        match fun {
            M::Unpack4xU8 => {
                let bytes = [(); 4].map(|()| self.input(Int::U32, Range::new(0, 255)));
                self.tuple(bytes)
            }
            M::Dot
                if let Some(products) = {
                    let products = self.lanes([a, b], |graph, [a, b]| graph.binary(Op::Mul, a, b));
                    self.parts(products)
                } =>
            {
                products[1..].iter().fold(products[0], |a, &b| self.binary(Op::Add, a, b))
            }
            M::Min
            | M::Max
            | M::Clamp
            | M::Abs
            | M::Sign
            | M::ExtractBits
            | M::CountOneBits
            | M::CountLeadingZeros
            | M::CountTrailingZeros
            | M::FirstLeadingBit
            | M::FirstTrailingBit => {
                self.lanes([a, b, c], |graph, [a, b, c]| graph.lane_math(fun, a, b, c))
            }
            _ => Term::UNKNOWN,
        }
    }

    fn lane_math(&mut self, fun: M, a: Term, b: Term, c: Term) -> Term {
        let Some(int) = self.int(a) else { return Term::UNKNOWN };
        let bits = i128::from(int.bits);
        match fun {
            M::Min => self.binary(Op::Min, a, b),
            M::Max => self.binary(Op::Max, a, b),
            M::Clamp => {
                let raised = self.binary(Op::Max, a, b);
                self.binary(Op::Min, raised, c)
            }
            M::Abs if int.signed => {
                let negative = self.with_const(Op::Less, a, 0);
                let negated = self.with_const(Op::Mul, a, -1);
                self.select(negative, negated, a)
            }
            M::Abs => a,
            M::Sign if int.signed => self.input(int, Range::new(-1, 1)),
            M::ExtractBits
                if !int.signed
                    && let Some(count) = self.as_const(c) =>
            {
                self.input(int, Range::new(0, (1 << count.min(bits)) - 1))
            }
            // naga's output for the rest is dependable at this width only.
            _ if bits != 32 => Term::UNKNOWN,
            M::CountOneBits => self.input(int, Range::new(0, bits)),
            M::FirstLeadingBit if int.signed => self.input(int, Range::new(-1, bits - 1)),
            M::CountLeadingZeros
            | M::CountTrailingZeros
            | M::FirstLeadingBit
            | M::FirstTrailingBit => {
                let counts = matches!(fun, M::CountLeadingZeros | M::CountTrailingZeros);
                let no_bit = self.constant(int, if counts { bits } else { -1 });
                let some_bit = self.input(int, Range::new(0, bits - 1));
                let zero = self.with_const(Op::Equal, a, 0);
                self.select(zero, no_bit, some_bit)
            }
            _ => Term::UNKNOWN,
        }
    }
}
