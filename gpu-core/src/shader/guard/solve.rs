//! Narrowing what is known of each term, in the order of the shader.
//!
//! Everything starts as wide as its type, so the ranges are true after any number of rounds.

use super::{
    graph::{Carried, Fact, Graph, Node, Path, Term},
    linear::Linear,
    range::{Int, Op, Range},
    scope::Known,
};

/// How often a guess at a loop's ranges is widened before it is dropped.
const MAX_GUESSES: u32 = 10;

/// The most iterations of one loop that are looked at one by one.
pub(super) const MAX_UNROLLED: u32 = 64;

/// Marks the terms that `roots` or any condition depend on. The rest are not worth narrowing.
pub(super) fn relevant(graph: &Graph, roots: impl Iterator<Item = Term>) -> Vec<bool> {
    let mut marked = vec![false; graph.terms().len()];
    let mut pending: Vec<Term> =
        graph.all_facts().flat_map(|Fact(a, _, b)| [a, b]).chain(roots).collect();
    while let Some(term) = pending.pop() {
        if std::mem::replace(&mut marked[term.index()], true) {
            continue;
        }
        match graph[term] {
            Node::Binary(_, a, b) => pending.extend([a, b]),
            Node::Cast(from) => pending.push(from),
            Node::Choice(_, ref values) => pending.extend(values.iter()),
            Node::Carried(number, index) => {
                let carried = graph.loops[number].carried[index];
                pending.extend([carried.first, carried.next]);
            }
            _ => {}
        }
    }
    marked
}

impl Known<'_> {
    /// One round over the whole graph. Loops that are `worth_following` are taken step by step too.
    pub fn narrow_all(&mut self, relevant: &[bool], worth_following: impl Fn(usize) -> bool) {
        let graph = self.graph;
        for term in graph.terms() {
            if let Node::Carried(number, 0) = graph[term] {
                self.narrow_loop(number, relevant, worth_following(number));
            }
            let Some(int) = graph.int(term).filter(|_| relevant[term.index()]) else { continue };
            let range = match graph[term] {
                Node::Binary(op, a, b) => {
                    Some(op.range(int, self.ranges[a.index()], self.ranges[b.index()]))
                }
                Node::Cast(from) => Some(self.ranges[from.index()].wrapped(int)),
                Node::Choice(junction, ref values) if int != Int::BOOL => {
                    let edges = graph.junctions[junction].edges.iter().zip(values.iter());
                    edges
                        .filter_map(|(&edge, &value)| self.range_at(edge, value))
                        .reduce(Range::hull)
                }
                _ => None,
            };
            if let Some(range) = range {
                self.narrow(term, range);
            }
        }
    }

    fn narrow(&mut self, term: Term, to: Range) {
        let range = &mut self.ranges[term.index()];
        *range = range.meet(to).unwrap_or(*range);
    }

    /// The range of `term` on `path`, unless control never gets there.
    pub fn range_at(&self, path: Path, term: Term) -> Option<Range> {
        if let Some(value) = self.graph.as_const(term) {
            return Some(Range::exactly(value));
        }
        let mut scope = self.at(path);
        Some(scope.range(term)).filter(|_| !scope.impossible)
    }

    fn narrow_loop(&mut self, number: usize, relevant: &[bool], follow: bool) {
        let repeat = &self.graph.loops[number];
        let variables: Vec<(Carried, Range)> = repeat
            .carried
            .iter()
            .filter(|carried| {
                relevant[carried.term.index()] && self.graph.int(carried.term).is_some()
            })
            .map(|&carried| {
                let first = self.range_at(repeat.entry, carried.first);
                (carried, first.unwrap_or(self.ranges[carried.first.index()]))
            })
            .collect();
        let Some(back) = repeat.back else {
            return variables.iter().for_each(|&(carried, first)| self.narrow(carried.term, first));
        };
        if follow {
            self.iterations[number] = self.follow(back, &variables);
        }
        self.guess(back, &variables);
        for &(carried, first) in &variables {
            let next = self.range_at(back, carried.next);
            self.narrow(carried.term, next.map_or(first, |next| first.hull(next)));
        }
        self.order(number, back, &variables);
        for &(carried, first) in &variables {
            let known = self.trends.get(&carried.term).copied();
            let trend = known.or_else(|| {
                [1, -1].into_iter().find(|&sign| self.advances(back, &[(carried, sign)], 0))
            });
            let Some(trend) = trend else { continue };
            self.trends.insert(carried.term, trend);
            let range = self.ranges[carried.term.index()];
            self.narrow(
                carried.term,
                if trend > 0 {
                    Range { lo: first.lo, ..range }
                } else {
                    Range { hi: first.hi, ..range }
                },
            );
        }
    }

    /// Works out the ranges of each iteration from those of the one before. If that comes to an
    /// end, keeps the range of them all, and returns how many iterations there are.
    fn follow(&mut self, back: Path, variables: &[(Carried, Range)]) -> Option<u32> {
        let terms = || variables.iter().map(|(carried, _)| carried.term);
        let proved: Vec<Range> = terms().map(|term| self.ranges[term.index()]).collect();
        let set = |known: &mut Self, ranges: &[Range]| {
            for ((term, &proved), &range) in terms().zip(&proved).zip(ranges) {
                known.ranges[term.index()] = proved.meet(range).unwrap_or(proved);
            }
        };
        let mut current: Vec<Range> = variables.iter().map(|&(_, first)| first).collect();
        let mut all = current.clone();
        for iteration in 1..=MAX_UNROLLED + 1 {
            set(self, &current);
            let mut scope = self.at(back);
            let next: Vec<Range> =
                variables.iter().map(|(carried, _)| scope.range(carried.next)).collect();
            if scope.impossible {
                set(self, &all);
                return Some(iteration);
            }
            if next == current {
                break;
            }
            all.iter_mut().zip(&next).for_each(|(all, &next)| *all = all.hull(next));
            current = next;
        }
        set(self, &proved);
        None
    }

    /// Looks for ranges that hold the first values and that no iteration leaves, and keeps them.
    fn guess(&mut self, back: Path, variables: &[(Carried, Range)]) {
        let proved: Vec<Range> =
            variables.iter().map(|(carried, _)| self.ranges[carried.term.index()]).collect();
        for &(carried, first) in variables {
            self.narrow(carried.term, first);
        }
        for round in 0..MAX_GUESSES {
            let mut settled = true;
            for (&(carried, _), &proved) in variables.iter().zip(&proved) {
                let guess = self.ranges[carried.term.index()];
                if guess == proved {
                    continue;
                }
                let mut scope = self.at(back);
                // That a midpoint lies between its ends takes more than their ranges.
                let next = if variables.len() > 1
                    && matches!(self.graph[carried.next], Node::Choice(..))
                {
                    scope.range_towards(carried.next, guess)
                } else {
                    scope.range(carried.next)
                };
                if scope.impossible {
                    continue;
                }
                let mut wider = guess.hull(next);
                if round > 0 {
                    // A variable often stops at what it is compared with, or where another starts.
                    let marks = self.graph.landmarks.get(&carried.term).into_iter().flatten();
                    let starts =
                        variables.iter().take(4).flat_map(|(_, first)| [first.lo, first.hi]);
                    let stops = marks.flat_map(|&mark| [mark - 1, mark]).chain(starts);
                    wider =
                        widened(guess, wider, proved, stops.filter(|_| round < MAX_GUESSES / 2));
                }
                let wider = wider.meet(proved).unwrap_or(proved);
                settled &= wider == guess;
                self.ranges[carried.term.index()] = wider;
            }
            if settled {
                return;
            }
        }
        for (&(carried, _), proved) in variables.iter().zip(proved) {
            self.ranges[carried.term.index()] = proved;
        }
    }

    /// Looks for ends of an interval that never cross, where the shader takes their difference.
    fn order(&mut self, number: usize, back: Path, variables: &[(Carried, Range)]) {
        let few = || variables.iter().take(8).map(|&(carried, _)| carried);
        for (low, high) in few().flat_map(|low| few().map(move |high| (low, high))) {
            if self.graph.find(Op::Sub, high.term, low.term).is_some()
                && self.orders[number].is_none()
                && self.at(self.graph.loops[number].entry).proves_order(low.first, high.first)
            {
                self.orders[number] = Some([low.term, high.term]);
                if !self.at(back).proves_order(low.next, high.next) {
                    self.orders[number] = None;
                }
            }
        }
    }

    /// Whether each iteration adds at least `by` to the sum of `variables`, each with its sign.
    pub fn advances(&self, back: Path, variables: &[(Carried, i128)], by: i128) -> bool {
        let mut scope = self.at(back);
        let start = Linear::constant(-by);
        let gain = variables.iter().try_fold(start, |gain, &(carried, sign)| {
            gain.plus_times(sign, &scope.sum(carried.next))?
                .plus_times(-sign, &scope.sum(carried.term))
        });
        gain.is_some_and(|gain| scope.proves(&gain))
    }
}

/// Moves each end at which `old` grew into `new` on to the next stop, or else as far as it can go.
fn widened(
    old: Range,
    new: Range,
    limit: Range,
    stops: impl Iterator<Item = i128> + Clone,
) -> Range {
    let below = stops.clone().filter(|&stop| stop <= new.lo).max().unwrap_or(limit.lo);
    let above = stops.filter(|&stop| stop >= new.hi).min().unwrap_or(limit.hi);
    Range {
        lo: if new.lo < old.lo { below } else { new.lo },
        hi: if new.hi > old.hi { above } else { new.hi },
        zeros: if new.zeros < old.zeros { 0 } else { new.zeros },
    }
}
