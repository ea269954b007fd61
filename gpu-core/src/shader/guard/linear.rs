//! Sums of multiples of terms, in exact arithmetic.

use smallvec::{SmallVec, smallvec};

use super::graph::Term;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Linear {
    /// Terms and their factors, oldest term first. No factor is zero.
    pub terms: SmallVec<[(Term, i128); 3]>,
    pub constant: i128,
}

impl Linear {
    // With these limits no arithmetic on sums overflows `i128`.
    const MAX_TERMS: usize = 8;
    const MAX_FACTOR: i128 = 1 << 40;
    const MAX_CONSTANT: i128 = 1 << 80;

    pub fn constant(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    pub fn term(term: Term) -> Self {
        Self { terms: smallvec![(term, 1)], constant: 0 }
    }

    pub fn factor(&self, term: Term) -> i128 {
        self.terms.iter().find(|&&(other, _)| other == term).map_or(0, |&(_, factor)| factor)
    }

    pub fn plus(mut self, constant: i128) -> Self {
        self.constant += constant;
        self
    }

    pub fn negated(mut self) -> Self {
        self.terms.iter_mut().for_each(|(_, factor)| *factor = -*factor);
        self.constant = -self.constant;
        self
    }

    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus_times(-1, other)
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        Self::constant(0).plus_times(factor, self)
    }

    /// `self + times * other`, unless that is too large to work with.
    pub fn plus_times(mut self, times: i128, other: &Self) -> Option<Self> {
        if times.abs() > Self::MAX_FACTOR {
            return None;
        }
        self.constant += times * other.constant;
        for &(term, factor) in &other.terms {
            match self.terms.binary_search_by_key(&term, |&(term, _)| term) {
                Ok(index) => self.terms[index].1 += times * factor,
                Err(index) => self.terms.insert(index, (term, times * factor)),
            }
        }
        self.terms.retain(|(_, factor)| *factor != 0);
        let small = self.terms.len() <= Self::MAX_TERMS
            && self.constant.abs() <= Self::MAX_CONSTANT
            && self.terms.iter().all(|(_, factor)| factor.abs() <= Self::MAX_FACTOR);
        small.then_some(self)
    }

    /// `self` with `value` in the place of `term`.
    pub fn substituted(mut self, term: Term, value: &Self) -> Option<Self> {
        let factor = self.factor(term);
        self.terms.retain(|(other, _)| *other != term);
        self.plus_times(factor, value)
    }

    /// A sum without `term` such that, if it and `known` are not negative, neither is `self`.
    pub fn eliminated(&self, term: Term, known: &Self) -> Option<Self> {
        let (mine, theirs) = (self.factor(term), known.factor(term));
        if mine.signum() != theirs.signum() {
            return None;
        }
        // An integer above -1 is not negative, which is what the last step adds.
        Some(self.times(theirs.abs())?.plus_times(-mine.abs(), known)?.plus(theirs.abs() - 1))
    }
}
