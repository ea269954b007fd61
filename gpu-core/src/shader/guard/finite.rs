//! Proving that a loop ends.
//!
//! An integer cannot rise or fall for ever, so the bound itself need not stay fixed: in
//! `i < data[k]`, whatever is read, `i + 1` does not wrap.

use super::{
    graph::{Carried, Fact, Loop, Node, Path, Relation, Term},
    prove::adds_up,
    range::{Int, Op},
    scope::Known,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// The loop ends, likely within so many iterations.
    Proved {
        iterations: u32,
    },
    /// A tested counter of at most 32 bits steps each time, but may wrap around or stand still.
    MayWrap,
    Unknown,
}

impl Known<'_> {
    pub fn ending(&self, number: usize) -> Ending {
        if let Some(iterations) = self.iterations[number] {
            return Ending::Proved { iterations };
        }
        let repeat = &self.graph.loops[number];
        let Some(back) = repeat.back else { return Ending::Proved { iterations: 1 } };
        let trending: Vec<(Carried, i128)> = repeat
            .carried
            .iter()
            .filter_map(|&carried| Some((carried, *self.trends.get(&carried.term)?)))
            .collect();
        let steady = trending.iter().filter(|&&variable| self.advances(back, &[variable], 1));
        if let Some(iterations) = steady.map(|&(carried, _)| self.estimate(back, carried)).min() {
            return Ending::Proved { iterations };
        }
        let tested = |carried: &Carried| {
            self.graph.facts(back).any(|Fact(a, _, b)| {
                [a, b].into_iter().any(|side| adds_up(self.graph, side, carried.term, 2))
            })
        };
        // In a search or a merge, one end or the other moves.
        let ends: Vec<_> =
            trending.iter().copied().filter(|(carried, _)| tested(carried)).collect();
        if (ends.len() > 1 && self.advances(back, &ends, 1))
            || repeat.carried.iter().any(|&carried| {
                self.float_ends(back, carried)
                    || (tested(&carried) && self.cycle_ends(repeat, back, carried))
            })
            || self.is_unreachable(back)
        {
            return Ending::Proved { iterations: u32::MAX };
        }
        let steps = |carried: &Carried| {
            self.graph.int(carried.term).is_some_and(|int| int.bits <= 32)
                && carried.next != carried.term
                && adds_up(self.graph, carried.next, carried.term, 2)
        };
        if repeat.carried.iter().any(|carried| steps(carried) && tested(carried)) {
            Ending::MayWrap
        } else {
            Ending::Unknown
        }
    }

    /// An estimate of how often a variable that always advances can do so. No proof rests on it.
    fn estimate(&self, back: Path, carried: Carried) -> u32 {
        let Some(range) = self.range_at(back, carried.term) else { return 1 };
        let count = match self.graph[carried.next] {
            Node::Binary(Op::Mul | Op::Div | Op::Shl | Op::Shr, ..) => {
                (range.hi.max(1).ilog2() + 1).into()
            }
            Node::Binary(Op::Add | Op::Sub, _, step) => {
                (range.hi - range.lo) / self.ranges[step.index()].lo.abs().max(1) + 1
            }
            _ => range.hi - range.lo + 1,
        };
        count.try_into().unwrap_or(u32::MAX)
    }

    /// Whether a variable that may wrap around still meets a value at which the loop stops.
    fn cycle_ends(&self, repeat: &Loop, back: Path, carried: Carried) -> bool {
        let Some(int) = self.graph.int(carried.term) else { return false };
        let mut scope = self.at(back);
        let next = scope.modular_sum(carried.next);
        let factor = next.factor(carried.term);
        if next.terms.len() != 1 || factor == 0 {
            return false;
        }
        let ranges = [carried.term, carried.next].map(|term| scope.range(term));
        let mut stops = scope
            .facts
            .iter()
            .flat_map(|&Fact(a, relation, b)| [(a, relation, b), (b, relation, a)])
            .filter(|&(side, relation, _)| {
                relation == Relation::Unequal && [carried.term, carried.next].contains(&side)
            })
            .map(|(.., stop)| stop);
        match (factor, int.wrap(next.constant)) {
            // Doubling ends at zero.
            (_, 0) => {
                factor % 2 == 0
                    && (ranges.iter().any(|range| !range.contains(0))
                        || stops.any(|stop| self.graph.as_const(stop) == Some(0)))
            }
            // A step with `zeros` trailing zeros visits every value that has the first one's low bits.
            (1, step) => {
                let zeros = step.trailing_zeros();
                let aligned = |term: Term| self.ranges[term.index()].zeros >= zeros;
                ranges.iter().any(|range| int.count() - (range.hi - range.lo + 1) >= 1 << zeros)
                    || stops.any(|stop| {
                        aligned(stop) && aligned(carried.first) && self.is_fixed(repeat, stop, 4)
                    })
            }
            _ => false,
        }
    }

    /// Whether `term` is the same in each iteration: made of terms that are older than the loop.
    fn is_fixed(&self, repeat: &Loop, term: Term, depth: u32) -> bool {
        let fixed = |operand| depth > 0 && self.is_fixed(repeat, operand, depth - 1);
        match self.graph[term] {
            _ if term < repeat.carried[0].term => true,
            Node::Const(_) => true,
            Node::Binary(_, a, b) => fixed(a) && fixed(b),
            Node::Cast(from) => fixed(from),
            _ => false,
        }
    }

    /// Whether an `f32` walks between two constants, in steps too large to be rounded away.
    fn float_ends(&self, back: Path, carried: Carried) -> bool {
        let (&Node::Float(first), &Node::FloatStep(from, step)) =
            (&self.graph[carried.first], &self.graph[carried.next])
        else {
            return false;
        };
        let step = f32::from_bits(step);
        let near = |bits| f32::from_bits(bits).abs() <= step.abs() * (1 << 20) as f32;
        let stops = |Fact(test, _, truth)| match self.graph[test] {
            Node::FloatTest { value, below, limit }
                if let Some(truth) = self.graph.as_const(truth) =>
            {
                [carried.term, carried.next].contains(&value)
                    && (below == (truth == 1)) == (step > 0.0)
                    && near(limit)
            }
            _ => false,
        };
        let mut tests = self.graph.facts(back).filter(|&Fact(test, relation, _)| {
            relation == Relation::Equal && self.graph.int(test) == Some(Int::BOOL)
        });
        from == carried.term
            && (1e-20..1e20).contains(&step.abs())
            && near(first)
            && tests.any(stops)
    }
}
