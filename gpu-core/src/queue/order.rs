//! The order of submissions on two queues.

use std::ops::{Index, IndexMut};

use crate::{QueueKind, backend::History};

/// A value on each queue's timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Point([u64; 2]);

impl Point {
    pub fn new(value: impl Fn(QueueKind) -> u64) -> Self {
        Self(QueueKind::ALL.map(value))
    }

    /// When the work is done that conflicts with reading a resource, or with writing it.
    pub fn of_conflicts(history: &History, writes: bool) -> Self {
        Self::new(|queue| history.conflict(queue, writes))
    }
}

impl Index<QueueKind> for Point {
    type Output = u64;

    fn index(&self, queue: QueueKind) -> &u64 {
        &self.0[queue as usize]
    }
}

impl IndexMut<QueueKind> for Point {
    fn index_mut(&mut self, queue: QueueKind) -> &mut u64 {
        &mut self.0[queue as usize]
    }
}

/// For each queue, all that is done once its last submission is.
#[derive(Default)]
pub(super) struct Order([Point; 2]);

/// A resource, and whether a submission writes it.
pub(super) type Use<'a> = (&'a History, bool);

impl Order {
    pub fn latest(&self, queue: QueueKind) -> Point {
        self.0[queue as usize]
    }

    /// Where all submitted work is done.
    pub fn end(&self) -> Point {
        Point::new(|queue| self.latest(queue)[queue])
    }

    /// The next submission to `queue`: its own value, and the other queue's that it must wait for.
    pub fn plan<'a>(&self, queue: QueueKind, uses: impl Iterator<Item = Use<'a>>) -> Point {
        let (mut point, other) = (self.latest(queue), queue.other());
        point[queue] += 1;
        if self.latest(other)[other] > point[other] {
            let conflicts = uses.map(|(history, writes)| history.conflict(other, writes));
            point[other] = conflicts.fold(point[other], u64::max);
        }
        point
    }

    /// Notes that a planned submission was made.
    pub fn commit<'a>(
        &mut self,
        queue: QueueKind,
        point: Point,
        uses: impl Iterator<Item = Use<'a>>,
    ) {
        self.0[queue as usize] = point;
        uses.for_each(|(history, writes)| history.record(queue, point[queue], writes));
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// The model looks at every earlier submission to the other queue.
        #[test]
        fn a_submission_waits_for_its_last_conflict_and_no_later(
            submissions in vec((0..2usize, vec((0..6usize, any::<bool>()), 0..3)), 0..40),
        ) {
            let resources: [History; 6] = Default::default();
            let mut order = Order::default();
            let mut waited = [0, 0];
            for (index, (lane, uses)) in submissions.iter().enumerate() {
                let queue = QueueKind::ALL[*lane];
                let histories = || uses.iter().map(|&(resource, writes)| (&resources[resource], writes));
                let point = order.plan(queue, histories());
                order.commit(queue, point, histories());

                let earlier = |lane| submissions[..index].iter().filter(move |it| it.0 == lane);
                for (value, (_, others)) in (1..).zip(earlier(1 - lane)) {
                    if others.iter().any(|a| uses.iter().any(|b| a.0 == b.0 && (a.1 || b.1))) {
                        waited[*lane] = waited[*lane].max(value);
                    }
                }
                prop_assert_eq!(point[queue], earlier(*lane).count() as u64 + 1);
                prop_assert_eq!(point[queue.other()], waited[*lane]);
            }
        }
    }
}
