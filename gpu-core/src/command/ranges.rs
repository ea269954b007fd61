//! A set of byte ranges.

use std::{collections::BTreeMap, ops::Range};

/// Most sets are one range, or grow one range from its end, and then nothing is allocated.
#[derive(Default)]
pub(super) struct Ranges {
    latest: Range<u64>,
    /// Disjoint ranges, as each start's end. They may overlap `latest`.
    #[expect(clippy::box_collection, reason = "a list has two sets for each buffer, most unused")]
    earlier: Option<Box<BTreeMap<u64, u64>>>,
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
        let last = self.earlier.as_ref().and_then(|earlier| earlier.range(..range.end).next_back());
        overlap(&self.latest, range) || last.is_some_and(|(_, &end)| range.start < end)
    }

    #[inline]
    pub fn insert(&mut self, range: Range<u64>) {
        if self.latest.is_empty() {
            self.latest = range;
        } else if range.start <= self.latest.end && self.latest.start <= range.end {
            self.latest = self.latest.start.min(range.start)..self.latest.end.max(range.end);
        } else {
            let displaced = std::mem::replace(&mut self.latest, range);
            self.merge(displaced);
        }
    }

    fn merge(&mut self, Range { mut start, mut end }: Range<u64>) {
        let earlier = self.earlier.get_or_insert_default();
        while let Some((&other_start, &other_end)) = earlier.range(..=end).next_back()
            && start <= other_end
        {
            earlier.remove(&other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        earlier.insert(start, end);
    }
}
