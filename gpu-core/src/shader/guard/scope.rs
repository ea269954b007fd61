//! The range of a term where certain facts hold.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::{
    graph::{Fact, Graph, Node, Path, Relation, Term},
    linear::Linear,
    range::{Op, Range},
};

/// The steps that one question may take. Running out only loses precision.
const STEPS_PER_QUESTION: usize = 1000;
/// How far a question looks into the operands of operands.
const MAX_DEPTH: u32 = 12;
/// How many choices inside one another a question takes apart, and how wide each may be.
const MAX_SPLITS: u32 = 4;
const MAX_EDGES: usize = 16;
/// How many facts are searched for a contradiction when nothing else gives a proof.
const MAX_SUSPECTS: usize = 16;

/// What is known of each term wherever it is used.
pub(super) struct Known<'a> {
    pub graph: &'a Graph,
    pub ranges: Vec<Range>,
    /// 1 for a carried variable that never falls, -1 for one that never rises.
    pub trends: FxHashMap<Term, i128>,
    /// For each loop, two of its carried variables of which the first is never above the second.
    pub orders: Vec<Option<[Term; 2]>>,
    /// For each loop that was followed to its end, the most iterations that it starts.
    pub iterations: Vec<Option<u32>>,
    work: Cell<usize>,
    steps_left: Cell<usize>,
}

impl<'a> Known<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let range = |term| match graph[term] {
            Node::Const(value) => Range::exactly(value),
            Node::Input(range) => range,
            _ => graph
                .int(term)
                .map_or(Range::new(i64::MIN.into(), u64::MAX.into()), |int| int.all()),
        };
        Self {
            graph,
            ranges: graph.terms().map(range).collect(),
            trends: FxHashMap::default(),
            orders: vec![None; graph.loops.len()],
            iterations: vec![None; graph.loops.len()],
            work: Cell::new(0),
            steps_left: Cell::new(0),
        }
    }

    /// The work that all questions have taken.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    /// Starts a question about a point on `path`.
    pub fn at(&self, path: Path) -> Scope<'_> {
        self.steps_left.set(STEPS_PER_QUESTION);
        let facts = if self.step(0) { self.graph.facts(path).collect() } else { Vec::new() };
        Scope::new(self, facts, 0)
    }

    /// Whether control never gets to `path`.
    pub fn is_unreachable(&self, path: Path) -> bool {
        self.at(path).is_unreachable(MAX_SUSPECTS)
    }

    /// Takes a step that looks through so many facts, if the question and the shader have one left.
    pub fn step(&self, facts: usize) -> bool {
        let allowed = self.steps_left.get() > 0 && self.work() < 2 * self.graph.work_limit;
        if allowed {
            self.steps_left.update(|left| left - 1);
            self.work.update(|work| work + 1 + facts / 4);
        }
        allowed
    }
}

pub(super) struct Scope<'a> {
    pub known: &'a Known<'a>,
    pub facts: Vec<Fact>,
    /// The facts contradict each other: control never gets here.
    pub impossible: bool,
    pub sums: FxHashMap<Term, Linear>,
    ranges: FxHashMap<Term, Range>,
    depth: u32,
    splits: u32,
}

impl<'a> Scope<'a> {
    fn new(known: &'a Known<'a>, facts: Vec<Fact>, splits: u32) -> Self {
        Self {
            known,
            facts,
            impossible: false,
            sums: FxHashMap::default(),
            ranges: FxHashMap::default(),
            depth: 0,
            splits,
        }
    }

    /// This scope once for each edge of a junction, unless that is too much work.
    pub fn split(&self, junction: usize) -> Option<impl Iterator<Item = Scope<'a>> + use<'a, '_>> {
        let graph = self.known.graph;
        let edges = graph.junctions[junction].edges.len();
        (self.splits < MAX_SPLITS && edges <= MAX_EDGES).then(|| {
            (0..edges).map(move |edge| {
                let facts = graph.edge_facts(junction, edge).chain(self.facts.iter().copied());
                Scope::new(self.known, facts.take(Graph::MAX_FACTS).collect(), self.splits + 1)
            })
        })
    }

    /// Runs `look` one level deeper, unless the question has gone too far.
    pub fn deeper<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MAX_DEPTH || !self.known.step(self.facts.len()) {
            return None;
        }
        self.depth += 1;
        let found = look(self);
        self.depth -= 1;
        Some(found)
    }

    /// Whether control never gets here, going by so many of the newest facts.
    fn is_unreachable(&mut self, newest: usize) -> bool {
        for index in 0..self.facts.len().min(newest) {
            let Fact(a, _, b) = self.facts[index];
            self.range(a);
            self.range(b);
        }
        self.impossible
    }

    pub fn range(&mut self, term: Term) -> Range {
        let everywhere = self.known.ranges[term.index()];
        if let Node::Const(_) = self.known.graph[term] {
            return everywhere;
        }
        if let Some(&range) = self.ranges.get(&term) {
            return range;
        }
        let range = self.deeper(|scope| {
            // A fact can lead back to this term.
            scope.ranges.insert(term, everywhere);
            let computed = scope.computed(term).unwrap_or(everywhere);
            scope.narrow(term, computed);
            scope.apply_facts(term);
            scope.ranges[&term]
        });
        range.unwrap_or(everywhere)
    }

    fn narrow(&mut self, term: Term, to: Range) {
        match self.ranges[&term].meet(to) {
            Some(range) => _ = self.ranges.insert(term, range),
            None => self.impossible = true,
        }
    }

    /// The range that follows from a term's operands.
    fn computed(&mut self, term: Term) -> Option<Range> {
        let graph = self.known.graph;
        let int = graph.int(term)?;
        match graph[term] {
            Node::Binary(op, a, b) => {
                let least = if op == Op::Sub { self.stated_gap(b, a) } else { None };
                let (a, b) = (self.range(a), self.range(b));
                let unwrapped = op.unwrapped(int, a, b);
                if let Some(lo) = least
                    && unwrapped.hi <= int.max()
                {
                    return unwrapped.meet(Range::new(lo, int.max()));
                }
                // `i - 1` does not wrap if `i > j`, whatever the two ranges are.
                if matches!(op, Op::Add | Op::Sub) && !unwrapped.within(int.all()) {
                    let sum = self.sum(term);
                    if sum.factor(term) == 0 {
                        return self.sum_range(&sum).meet(op.range(int, a, b));
                    }
                }
                Some(op.range(int, a, b))
            }
            Node::Cast(from) => Some(self.range(from).wrapped(int)),
            Node::Choice(junction, ref values) => {
                let edges = self.split(junction)?.zip(values.iter());
                let ranges = edges.filter_map(|(mut edge, &value)| {
                    Some(edge.range(value)).filter(|_| !edge.is_unreachable(1))
                });
                ranges.reduce(Range::hull)
            }
            _ => None,
        }
    }

    /// The least that `high - low` can be, if a fact compares the two.
    fn stated_gap(&self, low: Term, high: Term) -> Option<i128> {
        self.facts.iter().find_map(|&Fact(a, relation, b)| match relation {
            Relation::Less if (a, b) == (low, high) => Some(1),
            Relation::AtMost if (a, b) == (low, high) => Some(0),
            _ => None,
        })
    }

    fn apply_facts(&mut self, term: Term) {
        let graph = self.known.graph;
        let Some(int) = graph.int(term) else { return };
        let mut excluded = Vec::new();
        for index in 0..self.facts.len() {
            let Fact(a, relation, b) = self.facts[index];
            for (side, other, is_left) in [(a, b, true), (b, a, false)] {
                if side == term && relation == Relation::Unequal {
                    excluded.extend(self.known.ranges[other.index()].single());
                } else if side == term {
                    let other = self.range(other);
                    let gap = i128::from(relation == Relation::Less);
                    match relation {
                        Relation::Equal => self.narrow(term, other),

                        _ if is_left => {
                            self.narrow(term, Range::new(int.min() - 2, other.hi - gap))
                        }
                        _ => self.narrow(term, Range::new(other.lo + gap, int.max() + 2)),
                    }
                }
                match graph[side] {
                    // `u32(i) < 8` tests both ends of a signed `i`.
                    Node::Cast(from)
                        if from == term
                            && graph.int(side).is_some_and(|to| to.bits == int.bits) =>
                    {
                        let cast = self.range(side);
                        self.narrow(term, cast.wrapped(int));
                    }
                    Node::Binary(Op::Rem, from, by)
                        if from == term && relation == Relation::Equal =>
                    {
                        if self.range(other).single() == Some(0)
                            && let Some(by @ 1..) = self.range(by).single()
                        {
                            self.narrow(term, Range { zeros: by.trailing_zeros(), ..int.all() });
                        }
                    }
                    _ => {}
                }
            }
        }
        for value in excluded {
            let range = self.ranges[&term];
            if range.lo == value {
                self.narrow(term, Range::new(value + 1, int.max() + 2));
            } else if range.hi == value {
                self.narrow(term, Range::new(int.min() - 2, value - 1));
            }
        }
    }

    pub fn sum_range(&mut self, sum: &Linear) -> Range {
        let (mut lo, mut hi) = (sum.constant, sum.constant);
        for &(term, factor) in &sum.terms {
            let range = self.range(term);
            lo += (factor * range.lo).min(factor * range.hi);
            hi += (factor * range.lo).max(factor * range.hi);
        }
        Range::new(lo, hi)
    }
}
