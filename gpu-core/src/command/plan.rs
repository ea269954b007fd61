//! Where a list needs barriers.
//!
//! Commands keep their order. The planner holds what has been touched since the last barrier; a
//! command that conflicts with any of it gets one global barrier, which clears it all. A render
//! pass counts as one command.

use std::ops::Range;

use super::ranges::Ranges;
use crate::backend::{Access, Barrier, CommandList, Stages};

pub(super) fn plan_barriers(list: &CommandList) -> Vec<Barrier> {
    if list.commands.len() < 2 {
        return Vec::new();
    }
    plan(list.memories(), list.units(), |index, accesses| {
        list.accesses(&list.commands[index], |access| accesses.push(access));
    })
}

/// Plans `units` of commands, whose accesses `collect` appends.
#[inline]
fn plan(
    memories: usize,
    units: impl Iterator<Item = Range<usize>>,
    collect: impl Fn(usize, &mut Vec<Access>),
) -> Vec<Barrier> {
    let (mut planner, mut accesses) = (Planner::new(memories), Vec::new());
    for unit in units {
        accesses.clear();
        unit.clone().for_each(|index| collect(index, &mut accesses));
        planner.add(unit.start as u32, &accesses);
    }
    planner.barriers
}

#[derive(Default)]
struct Touched {
    /// How many barriers there were at the time. Older ranges count as cleared, so that a barrier
    /// costs the same however many resources the list has.
    epoch: usize,
    read: Ranges,
    written: Ranges,
    /// The epoch of the last write.
    last_write: usize,
}

struct Planner {
    memories: Vec<Touched>,
    barriers: Vec<Barrier>,
    stages_so_far: Stages,
    /// Writes from before this epoch are visible as indirect arguments.
    indirect_epoch: usize,
}

impl Planner {
    fn new(memories: usize) -> Self {
        let memories = std::iter::repeat_with(Touched::default).take(memories).collect();
        Self { memories, barriers: Vec::new(), stages_so_far: Stages::empty(), indirect_epoch: 0 }
    }

    #[inline]
    fn add(&mut self, command: u32, accesses: &[Access]) {
        if accesses.iter().any(|access| self.conflicts(access)) {
            let barrier =
                Barrier { before: command, from: self.stages_so_far, to: Stages::empty() };
            self.barriers.push(barrier);
        }
        for access in accesses {
            self.touch(access);
        }
    }

    #[inline]
    fn conflicts(&self, access: &Access) -> bool {
        let (touched, range) = (&self.memories[access.memory], &access.range);
        touched.epoch == self.barriers.len()
            && (touched.written.overlaps(range) || (access.writes && touched.read.overlaps(range)))
    }

    #[inline]
    fn touch(&mut self, access: &Access) {
        let touched = &mut self.memories[access.memory];
        if touched.epoch != self.barriers.len() {
            touched.epoch = self.barriers.len();
            touched.read.clear();
            touched.written.clear();
        }
        let ranges = if access.writes { &mut touched.written } else { &mut touched.read };
        ranges.insert(access.range.clone());
        self.stages_so_far |= access.stage;
        if access.writes {
            touched.last_write = touched.epoch;
        }
        // Holding back the reading of arguments doubles a barrier's cost, so do it once for each write.
        if access.stage == Stages::INDIRECT {
            if touched.last_write < self.indirect_epoch {
                return;
            }
            self.indirect_epoch = touched.epoch;
        }
        if let Some(barrier) = self.barriers.last_mut() {
            barrier.to |= access.stage;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn access() -> impl Strategy<Value = Access> {
        let stage = prop::sample::select(Stages::all().iter().collect::<Vec<_>>());
        (0..3usize, 0..60u64, prop_oneof![1..4u64, 1..40u64], stage, prop::bool::weighted(0.3))
            .prop_map(|(memory, offset, size, stage, writes)| Access {
                memory,
                range: offset..offset + size,
                stage,
                writes: writes && stage != Stages::INDIRECT,
            })
    }

    /// The model: every pair of accesses that share a byte, one of them a write.
    fn hazards<'a>(earlier: &'a [Access], later: &'a [Access]) -> Vec<(&'a Access, &'a Access)> {
        let pairs = earlier.iter().flat_map(|a| later.iter().map(move |b| (a, b)));
        pairs
            .filter(|(a, b)| a.memory == b.memory && (a.writes || b.writes))
            .filter(|(a, b)| a.range.clone().any(|byte| b.range.contains(&byte)))
            .collect()
    }

    #[test]
    fn unchanged_indirect_arguments_are_waited_for_once() {
        let at = |memory, stage, writes| Access { memory, range: 0..4, stage, writes };
        let mut planner = Planner::new(2);
        planner.add(0, &[at(0, Stages::COMPUTE, true)]);
        for index in 1..4 {
            planner.add(index, &[at(0, Stages::INDIRECT, false), at(1, Stages::COMPUTE, true)]);
        }
        let to: Vec<_> = planner.barriers.iter().map(|barrier| barrier.to).collect();
        assert_eq!(to, [Stages::INDIRECT | Stages::COMPUTE, Stages::COMPUTE, Stages::COMPUTE]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn barriers_part_every_hazard_and_nothing_else(commands in vec(vec(access(), 0..3), 0..40)) {
            let mut planner = Planner::new(3);
            for (index, accesses) in (0..).zip(&commands) {
                planner.add(index, accesses);
            }
            let barriers = planner.barriers;

            for later in 0..commands.len() {
                for earlier in 0..later {
                    for (a, b) in hazards(&commands[earlier], &commands[later]) {
                        let parted = barriers.iter().any(|barrier| {
                            (earlier + 1..=later).contains(&(barrier.before as usize))
                                && barrier.from.contains(a.stage)
                                && barrier.to.contains(b.stage)
                        });
                        prop_assert!(parted, "nothing parts {earlier} from {later}");
                    }
                }
            }

            let mut start = 0;
            for barrier in &barriers {
                let before = barrier.before as usize;
                let needed = !hazards(&commands[start..before].concat(), &commands[before]).is_empty();
                prop_assert!(needed, "the barrier before {before} parts nothing");
                start = before;
            }
        }
    }
}
