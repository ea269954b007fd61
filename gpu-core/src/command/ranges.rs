//! A set of byte ranges.

use std::{collections::BTreeMap, ops::Range};

/// Most sets are one range, or grow one range from its end, and then nothing is allocated.
#[derive(Default)]
pub(super) struct Ranges {
    latest: Range<u64>,
    /// Boxed, since a list has two sets for each buffer. These may overlap `latest`.
    earlier: Option<Box<Earlier>>,
}

/// Two sets of disjoint ranges, which may overlap each other.
#[derive(Default)]
struct Earlier {
    /// Those that came in order, as most do.
    rising: Vec<Range<u64>>,
    /// Each other start's end.
    others: BTreeMap<u64, u64>,
}

#[inline]
pub(super) fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Ranges {
    #[inline]
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    #[inline]
    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        overlap(&self.latest, range) || self.earlier.as_ref().is_some_and(|it| it.overlaps(range))
    }

    #[inline]
    pub fn insert(&mut self, range: Range<u64>) {
        if self.latest.is_empty() {
            self.latest = range;
        } else if range.start <= self.latest.end && self.latest.start <= range.end {
            self.latest = self.latest.start.min(range.start)..self.latest.end.max(range.end);
        } else {
            let displaced = std::mem::replace(&mut self.latest, range);
            self.earlier.get_or_insert_default().insert(displaced);
        }
    }
}

impl Earlier {
    fn overlaps(&self, range: &Range<u64>) -> bool {
        let next = self.rising.partition_point(|it| it.end <= range.start);
        self.rising.get(next).is_some_and(|it| it.start < range.end)
            || self.others.range(..range.end).next_back().is_some_and(|(_, &end)| range.start < end)
    }

    fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        if self.rising.last().is_none_or(|last| last.end <= start) {
            return self.rising.push(start..end);
        }
        while let Some((&other_start, &other_end)) = self.others.range(..=end).next_back()
            && start <= other_end
        {
            self.others.remove(&other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        self.others.insert(start, end);
    }
}
