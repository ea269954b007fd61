//! Composite values, and variables as one of them.
//!
//! All variables together are a tree of tuples. A store copies only its way down the tree, so
//! keeping a state for later costs nothing, and joining states costs only what differs.

use std::rc::Rc;

use naga::{Module, TypeInner};
use smallvec::SmallVec;

use super::{
    graph::{Graph, Node, Path, Term},
    range::Int,
};

/// The indices that lead to a part of a value. `None` is an index that is not known.
pub(super) type Steps = SmallVec<[Option<u32>; 8]>;

/// Variables are gathered in tuples of `2^FAN_BITS`.
const FAN_BITS: u32 = 3;

/// Parts of a value past this many are not followed.
const MAX_PARTS: usize = 256;

fn levels(count: usize) -> u32 {
    count.next_power_of_two().ilog2().div_ceil(FAN_BITS)
}

impl Graph {
    pub fn tuple(&mut self, parts: impl Into<Rc<[Term]>>) -> Term {
        let parts = parts.into();
        self.work += parts.len() >> FAN_BITS;
        self.add(Node::Tuple(parts), None)
    }

    pub fn parts(&self, term: Term) -> Option<Rc<[Term]>> {
        match &self[term] {
            Node::Tuple(parts) => Some(parts.clone()),
            _ => None,
        }
    }

    /// A vector, struct or array, unless it is too long or holds no integer.
    pub fn composite(&mut self, parts: Vec<Term>) -> Term {
        let followed =
            |&part: &Term| self.int(part).is_some() || matches!(self[part], Node::Tuple(_));
        if parts.len() <= MAX_PARTS && parts.iter().any(followed) {
            self.tuple(parts)
        } else {
            Term::UNKNOWN
        }
    }

    /// A value of type `ty` whose integers, outside arrays, come from `leaf`.
    pub fn shaped(
        &mut self,
        module: &Module,
        ty: &TypeInner,
        leaf: fn(&mut Self, Int) -> Term,
    ) -> Term {
        self.shaped_within(module, ty, leaf, &mut { MAX_PARTS })
    }

    fn shaped_within(
        &mut self,
        module: &Module,
        ty: &TypeInner,
        leaf: fn(&mut Self, Int) -> Term,
        room: &mut usize,
    ) -> Term {
        let parts = match *ty {
            TypeInner::Scalar(scalar) if let Some(int) = Int::of(scalar) => return leaf(self, int),
            TypeInner::Vector { size, scalar } if let Some(int) = Int::of(scalar) => {
                (0..size as u8).map(|_| leaf(self, int)).collect()
            }
            TypeInner::Struct { ref members, .. } if members.len() <= *room => {
                *room -= members.len();
                self.work += members.len();
                let types = members.iter().map(|member| &module.types[member.ty].inner);
                types.map(|ty| self.shaped_within(module, ty, leaf, room)).collect()
            }
            _ => return Term::UNKNOWN,
        };
        self.composite(parts)
    }

    /// An integer of which nothing is known.
    pub fn any(&mut self, int: Int) -> Term {
        self.input(int, int.all())
    }

    /// One tree that holds all of `variables`.
    pub fn gather(&mut self, mut variables: Vec<Term>) -> Term {
        for _ in 0..levels(variables.len()) {
            variables = variables.chunks(1 << FAN_BITS).map(|chunk| self.tuple(chunk)).collect();
        }
        variables.first().copied().unwrap_or(Term::UNKNOWN)
    }

    /// A pointer to variable `index` of the `count` gathered in part `frame` of the memory.
    pub fn variable(&mut self, frame: usize, index: usize, count: usize) -> Term {
        let digits =
            (0..levels(count)).rev().map(|level| (index >> (level * FAN_BITS)) % (1 << FAN_BITS));
        let steps = [frame].into_iter().chain(digits).map(|step| Some(step as u32));
        self.add(Node::Pointer(steps.collect()), None)
    }

    /// Where a pointer leads, unless that is to memory that is not followed.
    pub fn target(&self, pointer: Term) -> Option<Steps> {
        match &self[pointer] {
            Node::Pointer(steps) => Some(Steps::from_slice(steps)),
            _ => None,
        }
    }

    /// A part of a value, or a pointer to a part of a variable.
    pub fn access(&mut self, base: Term, step: Option<u32>) -> Term {
        match self.target(base) {
            Some(steps) => self.add(Node::Pointer(steps.into_iter().chain([step]).collect()), None),
            None => self.read(base, &[step]),
        }
    }

    pub fn read(&mut self, mut value: Term, steps: &[Option<u32>]) -> Term {
        for step in steps {
            let Some(parts) = self.parts(value) else { return Term::UNKNOWN };
            value = match step.and_then(|index| parts.get(index as usize)) {
                Some(&part) => part,
                None => {
                    let junction = self.junction(vec![Path::START; parts.len()]);
                    self.merge(junction, &parts)
                }
            };
        }
        value
    }

    /// `whole` with the part at `steps` passed through `change`. Past an index that is not known,
    /// everything is forgotten instead.
    pub fn update(
        &mut self,
        whole: Term,
        steps: &[Option<u32>],
        change: impl FnOnce(&mut Self, Term) -> Term,
    ) -> Term {
        let Some((step, rest)) = steps.split_first() else { return change(self, whole) };
        let Some(parts) = self.parts(whole) else { return Term::UNKNOWN };
        let Some(index) = step.map(|index| index as usize).filter(|&index| index < parts.len())
        else {
            return self.forget(whole);
        };
        let mut parts = SmallVec::<[Term; 8]>::from_slice(&parts);
        parts[index] = self.update(parts[index], rest, change);
        self.tuple(&parts[..])
    }

    /// A value of the same shape, of which nothing is known.
    pub fn forget(&mut self, value: Term) -> Term {
        self.map_leaves(value, &mut Steps::new(), &mut |graph, leaf, _| {
            graph.int(leaf).map_or(Term::UNKNOWN, |int| graph.any(int))
        })
    }

    /// Passes each scalar that is followed through `change`, with `steps` extended to lead to it.
    pub fn map_leaves(
        &mut self,
        value: Term,
        steps: &mut Steps,
        change: &mut impl FnMut(&mut Self, Term, &Steps) -> Term,
    ) -> Term {
        self.work += 1;
        if value == Term::UNKNOWN || self.exhausted() {
            return Term::UNKNOWN;
        }
        let Some(parts) = self.parts(value) else { return change(self, value, steps) };
        let parts: Vec<Term> = (0..)
            .zip(&*parts)
            .map(|(index, &part)| {
                steps.push(Some(index));
                let part = self.map_leaves(part, steps, change);
                steps.pop();
                part
            })
            .collect();
        self.tuple(parts)
    }

    /// The value that is `values[i]` when control came by edge `i` of `junction`.
    pub fn merge(&mut self, junction: usize, values: &[Term]) -> Term {
        self.work += values.len() / 2;
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let tuples: Option<SmallVec<[_; 2]>> =
            values.iter().map(|&value| self.parts(value)).collect();
        match tuples {
            _ if self.exhausted() => Term::UNKNOWN,
            None => self.choice(junction, values),
            Some(tuples) => {
                let parts: Vec<Term> = (0..tuples[0].len())
                    .map(|index| {
                        let column: SmallVec<[_; 2]> =
                            tuples.iter().map(|parts| parts[index]).collect();
                        self.merge(junction, &column)
                    })
                    .collect();
                self.tuple(parts)
            }
        }
    }
}
