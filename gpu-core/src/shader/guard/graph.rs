//! A shader's values as a graph of terms, and the conditions known on each path through it.
//!
//! A term stands for the value that it had when it was last computed. Equal operations on equal
//! terms are one term, so a condition on `i + 1` also covers a later `i + 1`.

use std::{ops::Index, rc::Rc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::range::{Int, Op, Range};

/// A value. Apart from a loop's next value, a term refers only to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);

impl Term {
    /// Any value of any type, and not the same one twice.
    pub const UNKNOWN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Unknown,
    Const(i128),
    /// An integer of which only the range is known.
    Input(Range),
    Binary(Op, Term, Term),
    /// An integer wrapped into another type.
    Cast(Term),
    /// One value for each edge of a junction.
    Choice(usize, Rc<[Term]>),
    /// A variable at the top of a loop: the loop's number, and the variable's within it.
    Carried(usize, usize),
    /// An `f32` constant, by its bits.
    Float(u32),
    /// An `f32` plus a constant.
    FloatStep(Term, u32),
    /// Whether an `f32` is below (or else above) a constant. Equality may go either way.
    FloatTest {
        value: Term,
        below: bool,
        limit: u32,
    },
    /// The parts of a vector, struct or array.
    Tuple(Rc<[Term]>),
    /// The way to a variable or a part of one. `None` is an index that is not known.
    Pointer(Rc<[Option<u32>]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
}

/// A comparison of two integers that is known to hold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fact(pub Term, pub Relation, pub Term);

/// The facts that hold at a point of the shader: a place in a tree of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Path {
    newest: usize,
    length: usize,
}

impl Path {
    pub const START: Self = Self { newest: 0, length: 0 };
}

/// A point where control arrives by one of several edges.
pub(super) struct Junction {
    /// What holds on all of them.
    pub shared: Path,
    pub edges: Vec<Path>,
}

/// A variable that a loop changes.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    /// Its value at the top of an iteration.
    pub term: Term,
    pub first: Term,
    pub next: Term,
}

pub(super) struct Loop {
    pub entry: Path,
    /// The path on which another iteration starts, if one can.
    pub back: Option<Path>,
    pub carried: Vec<Carried>,
}

pub(super) struct Graph {
    nodes: Vec<(Node, Option<Int>)>,
    shared: FxHashMap<(Node, Option<Int>), Term>,
    facts: Vec<(Fact, Path)>,
    selections: FxHashMap<Term, usize>,
    pub junctions: Vec<Junction>,
    pub loops: Vec<Loop>,
    /// The first few constants that each carried variable is compared with.
    pub landmarks: FxHashMap<Term, SmallVec<[i128; 3]>>,
    /// The steps taken to build the graph.
    pub work: usize,
    pub work_limit: usize,
}

impl Index<Term> for Graph {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()].0
    }
}

impl Graph {
    /// The most facts that one condition adds, and that one proof looks at.
    pub const MAX_FACTS: usize = 128;

    pub fn new(work_limit: usize) -> Self {
        Self {
            nodes: vec![(Node::Unknown, None)],
            shared: FxHashMap::default(),
            facts: Vec::new(),
            selections: FxHashMap::default(),
            junctions: Vec::new(),
            loops: Vec::new(),
            landmarks: FxHashMap::default(),
            work: 0,
            work_limit,
        }
    }

    /// Whether building took too long. Such a graph is incomplete, and proves nothing.
    pub fn exhausted(&self) -> bool {
        self.work > self.work_limit
    }

    pub fn terms(&self) -> impl ExactSizeIterator<Item = Term> + use<> {
        (0..self.nodes.len() as u32).map(Term)
    }

    /// The type of a term that is an integer.
    pub fn int(&self, term: Term) -> Option<Int> {
        self.nodes[term.index()].1
    }

    pub fn as_const(&self, term: Term) -> Option<i128> {
        match self[term] {
            Node::Const(value) => Some(value),
            _ => None,
        }
    }

    /// A term that is distinct from all others.
    pub fn add(&mut self, node: Node, int: Option<Int>) -> Term {
        self.work += 1;
        self.nodes.push((node, int));
        Term(self.nodes.len() as u32 - 1)
    }

    fn share(&mut self, node: Node, int: Int) -> Term {
        let key = (node, Some(int));
        if let Some(&term) = self.shared.get(&key) {
            return term;
        }
        let term = self.add(key.0.clone(), key.1);
        self.shared.insert(key, term);
        term
    }

    /// The term for an operation, if the graph has one.
    pub fn find(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        self.shared.get(&(Node::Binary(op, a, b), self.int(a))).copied()
    }

    pub fn constant(&mut self, int: Int, value: i128) -> Term {
        self.share(Node::Const(int.wrap(value)), int)
    }

    pub fn input(&mut self, int: Int, range: Range) -> Term {
        match range.single() {
            Some(value) => self.constant(int, value),
            None => self.add(Node::Input(range), Some(int)),
        }
    }

    pub fn cast(&mut self, term: Term, to: Int) -> Term {
        match (self.int(term), self.as_const(term)) {
            (None, _) => Term::UNKNOWN,
            (Some(from), _) if from == to => term,
            (Some(_), _) if to == Int::BOOL => {
                let zero = self.with_const(Op::Equal, term, 0);
                self.not(zero)
            }
            (_, Some(value)) => self.constant(to, value),
            _ => self.share(Node::Cast(term), to),
        }
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.with_const(Op::Xor, condition, 1)
    }

    /// An operation whose right side is a constant of the left side's type.
    pub fn with_const(&mut self, op: Op, a: Term, b: i128) -> Term {
        let Some(int) = self.int(a) else { return Term::UNKNOWN };
        let b = self.constant(int, b);
        self.binary(op, a, b)
    }

    /// An operation on integers. Shifts and masks by constants become arithmetic where they can.
    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        let (Some(operands), Some(_)) = (self.int(a), self.int(b)) else { return Term::UNKNOWN };
        let int = if matches!(op, Op::Less | Op::Equal) { Int::BOOL } else { operands };
        if int != operands {
            self.note_landmark(a, b);
            self.note_landmark(b, a);
        }
        let rank = |term| (self.as_const(term).is_some(), term);
        let (a, b) = if op.commutes() && rank(a) > rank(b) { (b, a) } else { (a, b) };
        let Some(right) = self.as_const(b) else { return self.share(Node::Binary(op, a, b), int) };
        if let Some(left) = self.as_const(a) {
            return self.constant(int, op.apply(int, left, right));
        }
        let power = |value: i128| value > 0 && value.count_ones() == 1;
        let factor = || 1 << (right & i128::from(int.bits - 1));
        match (op, right) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor, 0) | (Op::Mul | Op::Div, 1) => return a,
            (Op::Mul | Op::And, 0) => return b,
            (Op::And, _) if right == int.wrap(-1) => return a,
            (Op::Shl, _) => return self.with_const(Op::Mul, a, factor()),
            (Op::Shr, _) if !int.signed => return self.with_const(Op::Div, a, factor()),
            (Op::And, _) if !int.signed && power(right + 1) => {
                return self.with_const(Op::Rem, a, right + 1);
            }
            (Op::And, _) if !int.signed && power(int.count() - right) => {
                let quotient = self.with_const(Op::Div, a, int.count() - right);
                return self.with_const(Op::Mul, quotient, int.count() - right);
            }
            // Proofs about a remainder go through its quotient.
            (Op::Rem, _) => _ = self.binary(Op::Div, a, b),
            _ => {}
        }
        self.share(Node::Binary(op, a, b), int)
    }

    fn note_landmark(&mut self, tested: Term, against: Term) {
        let variable = match self[tested] {
            Node::Binary(Op::Add | Op::Sub, from, _) => from,
            _ => tested,
        };
        if let (Node::Carried(..), Some(value)) = (&self[variable], self.as_const(against)) {
            let marks = self.landmarks.entry(variable).or_default();
            if marks.len() < marks.inline_size() {
                marks.push(value);
            }
        }
    }

    /// The integer that is `values[i]` when control came by edge `i` of `junction`.
    pub fn choice(&mut self, junction: usize, values: &[Term]) -> Term {
        match self.int(values[0]) {
            Some(int) if values.iter().all(|&value| self.int(value) == Some(int)) => {
                self.share(Node::Choice(junction, values.into()), int)
            }
            _ => Term::UNKNOWN,
        }
    }

    pub fn select(&mut self, condition: Term, accept: Term, reject: Term) -> Term {
        if self.int(condition).is_none() || self.int(accept).is_none() {
            return Term::UNKNOWN;
        }
        let junction = match self.selections.get(&condition) {
            Some(&junction) => junction,
            None => match [true, false].map(|truth| self.assume(Path::START, condition, truth)) {
                [Some(yes), Some(no)] => self.junction(vec![yes, no]),
                [Some(_), None] => return accept,
                [None, _] => return reject,
            },
        };
        self.selections.insert(condition, junction);
        self.choice(junction, &[accept, reject])
    }

    pub fn junction(&mut self, edges: Vec<Path>) -> usize {
        // Neighbouring edges are close in the tree, so comparing those walks it only once.
        let mut shared = edges[0];
        for pair in edges.windows(2) {
            let (mut a, mut b) = (pair[0], pair[1]);
            while a != b {
                self.work += 1;
                let longer = if a.length > b.length { &mut a } else { &mut b };
                *longer = self.facts[longer.newest].1;
            }
            if a.length < shared.length {
                shared = a;
            }
        }
        self.junctions.push(Junction { shared, edges });
        self.junctions.len() - 1
    }

    /// The newest facts of a path, newest first.
    pub fn facts(&self, mut path: Path) -> impl Iterator<Item = Fact> {
        (0..path.length.min(Self::MAX_FACTS)).map(move |_| {
            let (fact, before) = self.facts[path.newest];
            path = before;
            fact
        })
    }

    /// What holds on one edge of a junction, beyond what holds on all.
    pub fn edge_facts(&self, junction: usize, edge: usize) -> impl Iterator<Item = Fact> {
        let Junction { shared, edges } = &self.junctions[junction];
        self.facts(edges[edge]).take(edges[edge].length - shared.length)
    }

    /// The facts of all paths.
    pub fn all_facts(&self) -> impl Iterator<Item = Fact> {
        self.facts.iter().map(|&(fact, _)| fact)
    }

    /// `path`, knowing also that `condition` is `truth`. `None` if it plainly is not.
    pub fn assume(&mut self, mut path: Path, condition: Term, truth: bool) -> Option<Path> {
        let mut found = Vec::new();
        let mut pending = vec![(condition, truth)];
        for _ in 0..Self::MAX_FACTS {
            let Some((condition, truth)) = pending.pop() else { break };
            self.work += 1;
            match self[condition] {
                Node::Unknown => {}
                Node::Const(value) if (value != 0) == truth => {}
                Node::Const(_) => return None,
                Node::Binary(Op::Less, a, b) if truth => found.push(Fact(a, Relation::Less, b)),
                Node::Binary(Op::Less, a, b) => found.push(Fact(b, Relation::AtMost, a)),
                Node::Binary(Op::Equal, a, b) if truth => found.push(Fact(a, Relation::Equal, b)),
                Node::Binary(Op::Equal, a, b) => found.push(Fact(a, Relation::Unequal, b)),
                Node::Binary(Op::Xor, a, b) if self.as_const(b) == Some(1) => {
                    pending.push((a, !truth))
                }
                Node::Binary(Op::And, a, b) if truth => pending.extend([(a, true), (b, true)]),
                Node::Binary(Op::Or, a, b) if !truth => pending.extend([(a, false), (b, false)]),
                // This is how `&&` and `||` arrive: only one edge can give the answer.
                Node::Choice(junction, ref values)
                    if let Some(edge) = self.only_edge(values, truth) =>
                {
                    found.extend(self.edge_facts(junction, edge));
                    pending.push((values[edge], truth));
                }
                _ => found.push(Fact(
                    condition,
                    Relation::Equal,
                    self.constant(Int::BOOL, truth.into()),
                )),
            }
        }
        self.work += found.len();
        for fact in found.into_iter().take(Self::MAX_FACTS) {
            self.facts.push((fact, path));
            path = Path { newest: self.facts.len() - 1, length: path.length + 1 };
        }
        Some(path)
    }

    fn only_edge(&self, values: &[Term], truth: bool) -> Option<usize> {
        if values.len() > Self::MAX_FACTS {
            return None;
        }
        let mut edges =
            (0..values.len()).filter(|&edge| self.as_const(values[edge]) != Some((!truth).into()));
        edges.next().filter(|_| edges.next().is_none())
    }
}
