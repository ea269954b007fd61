//! Proofs that relate several terms, where their ranges alone do not do.
//!
//! A goal is a sum that must not be negative. Its newest term is replaced by a bound on that term,
//! again and again, until the ranges of what is left settle it.

use smallvec::SmallVec;

use super::{
    graph::{Fact, Graph, Node, Relation, Term},
    linear::Linear,
    range::{Int, Op, Range},
    scope::Scope,
};

/// How many replacements a proof may chain, and one that only shows that a sum does not wrap.
const MAX_CHAIN: u32 = 6;
const MAX_WRAP_CHAIN: u32 = 3;

/// Sums that are not negative.
type Bounds = SmallVec<[Linear; 3]>;

impl Scope<'_> {
    /// Whether `goal >= 0`.
    pub fn proves(&mut self, goal: &Linear) -> bool {
        self.search(goal, MAX_CHAIN, 0)
    }

    /// Whether `low <= high`.
    pub fn proves_order(&mut self, low: Term, high: Term) -> bool {
        self.sum(high).minus(&self.sum(low)).is_some_and(|gap| self.proves(&gap))
    }

    /// The range of `term`, cut back to each end of `wanted` that it can be proved not to pass.
    pub fn range_towards(&mut self, term: Term, wanted: Range) -> Range {
        let found = self.range(term);
        let mut proved = found;
        if found.lo < wanted.lo {
            let goal = self.sum(term).plus(-wanted.lo);
            if self.proves(&goal) {
                proved.lo = wanted.lo;
            }
        }
        if found.hi > wanted.hi {
            let goal = self.sum(term).negated().plus(wanted.hi);
            if self.proves(&goal) {
                proved.hi = wanted.hi;
            }
        }
        // With no value left, control never gets here.
        let range = found.meet(proved);
        self.impossible |= range.is_none();
        range.unwrap_or(found)
    }

    /// A sum that equals `term`: its arithmetic written out, as far as that does not wrap around.
    pub fn sum(&mut self, term: Term) -> Linear {
        if let Some(value) = self.known.ranges[term.index()].single() {
            return Linear::constant(value);
        }
        let graph = self.known.graph;
        let (Some(int), Node::Binary(Op::Add | Op::Sub | Op::Mul, ..) | Node::Cast(_)) =
            (graph.int(term), &graph[term])
        else {
            return Linear::term(term);
        };
        if let Some(sum) = self.sums.get(&term) {
            return sum.clone();
        }
        let sum = self.deeper(|scope| {
            scope.sums.insert(term, Linear::term(term));
            let direct = scope.arithmetic(term, Self::sum)?;
            if scope.fits(&direct, int) {
                return Some(direct);
            }
            // In `i - 1 + 2` the parts may wrap although the whole does not.
            let whole = scope.modular_sum(term);
            (whole != direct && whole.factor(term) == 0 && scope.fits(&whole, int)).then_some(whole)
        });
        let Some(sum) = sum.flatten() else { return Linear::term(term) };
        self.sums.insert(term, sum.clone());
        sum
    }

    /// A sum with the same low bits as `term`, as many as its type has.
    pub fn modular_sum(&mut self, term: Term) -> Linear {
        let graph = self.known.graph;
        let bits = |term| graph.int(term).map(|int| int.bits);
        match graph[term] {
            Node::Const(value) => Linear::constant(value),
            Node::Cast(from) if bits(from) < bits(term) => Linear::term(from),
            _ => self
                .deeper(|scope| scope.arithmetic(term, Self::modular_sum))
                .flatten()
                .unwrap_or(Linear::term(term)),
        }
    }

    /// A term's own operation on the sums of its operands, before wrapping.
    fn arithmetic(&mut self, term: Term, sum: fn(&mut Self, Term) -> Linear) -> Option<Linear> {
        match self.known.graph[term] {
            Node::Binary(Op::Add, a, b) => sum(self, a).plus_times(1, &sum(self, b)),
            Node::Binary(Op::Sub, a, b) => sum(self, a).minus(&sum(self, b)),
            Node::Binary(Op::Mul, a, b) => {
                let factor = self.known.ranges[b.index()].single()?;
                sum(self, a).times(factor)
            }
            Node::Cast(from) => Some(sum(self, from)),
            _ => None,
        }
    }

    fn fits(&mut self, sum: &Linear, int: Int) -> bool {
        self.search(&sum.clone().plus(-int.min()), MAX_WRAP_CHAIN, 0)
            && self.search(&sum.clone().negated().plus(int.max()), MAX_WRAP_CHAIN, 0)
    }

    /// `used` has a bit for each fact that this chain has already drawn on.
    fn search(&mut self, goal: &Linear, chain: u32, used: u128) -> bool {
        let range = self.sum_range(goal);
        if range.lo >= 0 || self.impossible {
            return true;
        }
        let Some(&(term, factor)) = goal.terms.last() else { return false };
        if range.hi < 0 || chain == 0 || !self.known.step(self.facts.len()) {
            return false;
        }
        let by_bounds = |scope: &mut Self, bounds: Bounds, used| {
            let mut rests = bounds.iter().filter_map(|bound| goal.eliminated(term, bound));
            rests.any(|rest| scope.search(&rest, chain - 1, used))
        };
        for index in (0..self.facts.len()).filter(|index| used >> index & 1 == 0) {
            let bounds = self.fact_bounds(self.facts[index], term);
            if by_bounds(self, bounds, used | 1 << index) {
                return true;
            }
        }
        let bounds = self.own_bounds(term).unwrap_or_default();
        if by_bounds(self, bounds, used) || self.by_cases(goal, term, chain - 1, used) {
            return true;
        }
        let range = self.range(term);
        let worst = Linear::constant(if factor > 0 { range.lo } else { range.hi });
        goal.clone()
            .substituted(term, &worst)
            .is_some_and(|rest| self.search(&rest, chain - 1, used))
    }

    /// Proves the goal for each value that `term` can be.
    fn by_cases(&mut self, goal: &Linear, term: Term, chain: u32, used: u128) -> bool {
        let graph = self.known.graph;
        match graph[term] {
            Node::Binary(Op::Min | Op::Max, a, b) => [a, b].into_iter().all(|value| {
                let case = goal.clone().substituted(term, &self.sum(value));
                case.is_some_and(|case| self.search(&case, chain, used))
            }),
            Node::Choice(junction, _) => self.split(junction).is_some_and(|edges| {
                edges.enumerate().all(|(edge, mut scope)| {
                    // All choices of one junction go the same way.
                    let case = goal.terms.iter().try_fold(goal.clone(), |case, &(term, _)| {
                        match &graph[term] {
                            Node::Choice(other, values) if *other == junction => {
                                case.substituted(term, &scope.sum(values[edge]))
                            }
                            _ => Some(case),
                        }
                    });
                    case.is_some_and(|case| scope.search(&case, chain + 1, 0))
                })
            }),
            _ => false,
        }
    }

    /// What a fact says, if it is about `term`.
    fn fact_bounds(&mut self, Fact(a, relation, b): Fact, term: Term) -> Bounds {
        let graph = self.known.graph;
        let mut bounds = Bounds::new();
        if relation != Relation::Unequal
            && (adds_up(graph, a, term, 4) || adds_up(graph, b, term, 4))
            && let Some(gap) = self.sum(b).minus(&self.sum(a))
        {
            match relation {
                Relation::Less => bounds.push(gap.plus(-1)),
                Relation::AtMost => bounds.push(gap),
                Relation::Equal => bounds.extend([gap.clone().negated(), gap]),
                Relation::Unequal => {}
            }
        }
        // `(i + 1) % 8 == 0` narrows the range of `i + 1`, and that says something of `i`.
        if let (Node::Binary(Op::Rem, whole, _), Relation::Equal) = (&graph[a], relation)
            && adds_up(graph, *whole, term, 2)
        {
            let (range, sum) = (self.range(*whole), self.sum(*whole));
            bounds.extend([sum.clone().plus(-range.lo), sum.negated().plus(range.hi)]);
        }
        bounds
    }

    /// The bounds that follow from how `term` is computed.
    fn own_bounds(&mut self, term: Term) -> Option<Bounds> {
        let graph = self.known.graph;
        let int = graph.int(term)?;
        let this = Linear::term(term);
        let at_most = |sum: Linear| sum.minus(&this);
        let at_least = |sum: Linear| this.clone().minus(&sum);
        let mut bounds = Bounds::new();

        if let Some(unwrapped) = self.arithmetic(term, Self::sum) {
            // Wrapping past the top only lowers a value, and past the bottom only raises it.
            let range = self.sum_range(&unwrapped);
            if range.lo >= int.min() {
                bounds.extend(at_most(unwrapped.clone()));
            }
            if range.hi <= int.max() {
                bounds.extend(at_least(unwrapped));
            }
            return Some(bounds);
        }
        let (op, a, b) = match graph[term] {
            Node::Binary(op, a, b) => (op, a, b),
            Node::Carried(number, index) => {
                let first = self.sum(graph.loops[number].carried[index].first);
                let order = self.known.orders[number].map(|pair| pair.map(Linear::term));
                bounds.extend(order.and_then(|[low, high]| high.minus(&low)));
                let trend = self.known.trends.get(&term);
                bounds.extend(trend.and_then(|&trend| at_least(first)?.times(trend)));
                return Some(bounds);
            }
            _ => return None,
        };
        let (left, right) = (self.range(a), self.range(b));
        let natural = left.lo >= 0 && right.lo >= 0;
        let counts = right.within(Range::new(0, (int.bits - 1).into()));
        let whole = op.unwrapped(int, left, right).within(int.all());
        let (x, y) = (self.sum(a), self.sum(b));
        match op {
            Op::Min => bounds.extend([x, y].into_iter().filter_map(at_most)),
            Op::Max => bounds.extend([x, y].into_iter().filter_map(at_least)),
            Op::And if natural => bounds.extend([x, y].into_iter().filter_map(at_most)),
            Op::Or | Op::Xor if natural => {
                bounds.extend(x.clone().plus_times(1, &y).and_then(at_most));
                if op == Op::Or {
                    bounds.extend([x, y].into_iter().filter_map(at_least));
                }
            }
            Op::Mul if natural && whole => {
                for (sum, by) in [(x, right), (y, left)] {
                    bounds.extend(sum.times(by.lo).and_then(at_least));
                    bounds.extend(sum.times(by.hi).and_then(at_most));
                }
            }
            Op::Shl if natural && whole && counts => {
                bounds.extend(x.times(1 << right.lo).and_then(at_least))
            }
            Op::Div | Op::Shr if natural && (op == Op::Div || counts) => {
                let divisor = |by: i128| if op == Op::Div { by.max(1) } else { 1 << by };
                let (least, most) = (divisor(right.lo), divisor(right.hi));
                bounds.extend(x.clone().plus_times(-least, &this));
                bounds.extend(x.negated().plus(most - 1).plus_times(most, &this));
            }
            Op::Rem if natural && right.lo > 0 => {
                if let (Some(divisor), Some(quotient)) = (right.single(), graph.find(Op::Div, a, b))
                {
                    let rest = x.plus_times(-divisor, &Linear::term(quotient))?;
                    bounds.extend(at_most(rest.clone()).into_iter().chain(at_least(rest)));
                } else {
                    bounds.extend([x, y.plus(-1)].into_iter().filter_map(at_most));
                }
            }
            _ => {}
        }
        Some(bounds)
    }
}

/// Whether `part` is `whole`, or is added up into it within `depth` operations.
pub(super) fn adds_up(graph: &Graph, whole: Term, part: Term, depth: u32) -> bool {
    let within = |operand| depth > 0 && adds_up(graph, operand, part, depth - 1);
    match graph[whole] {
        _ if whole <= part => whole == part,
        Node::Binary(Op::Add | Op::Sub | Op::Mul, a, b) => within(a) || within(b),
        Node::Cast(from) => within(from),
        _ => false,
    }
}
