//! Where a list needs barriers.
//!
//! Commands keep their order. The planner holds what has been touched since the last barrier; a
//! command that conflicts with any of it gets one global barrier, which clears it all. A render
//! pass counts as one command.

use std::ops::Range;

use super::ranges::Ranges;
use crate::backend::{Access, Barrier, Command, CommandList, Stages};

/// How a whole list uses one buffer or texture.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// Empty if no command touches it.
    pub stages: Stages,
    pub writes: bool,
}

/// Memory that nothing in the list writes has no hazards, so only the rest is followed.
pub(super) fn plan_barriers(list: &CommandList, usages: &[Usage]) -> Vec<Barrier> {
    if list.commands.len() < 2 {
        return Vec::new();
    }
    let followed: Stages = usages.iter().filter(|it| it.writes).map(|it| it.stages).collect();
    let follows_draws =
        followed.intersects(Stages::VERTEX | Stages::FRAGMENT | Stages::VERTEX_INPUT);
    plan(usages.len(), list.units(), |index, accesses| match list.commands[index] {
        Command::Draw(_) if !follows_draws => {}
        ref command => list.accesses(command, |access| {
            if usages[access.memory].writes {
                accesses.push(access);
            }
        }),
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

    use crate::{
        backend::{Aspects, RenderPass, Subresources},
        command::Recorder,
    };

    const BUFFERS: usize = 3;
    const TEXTURES: usize = 2;
    const LEVELS: u32 = 3;
    const LAYERS: u32 = 4;

    /// One use of a resource, as the planner is told of it and as the model sees it.
    #[derive(Clone, Debug)]
    struct Use {
        memory: usize,
        ranges: Vec<Range<u64>>,
        /// Each byte, or each mip level with each layer.
        cells: Vec<(u32, u32)>,
        stage: Stages,
        writes: bool,
    }

    fn any_use() -> impl Strategy<Value = Use> {
        let bytes = (0..BUFFERS, 0..60u32, prop_oneof![1..4u32, 1..40u32]).prop_map(
            |(memory, start, size)| {
                let range = u64::from(start)..u64::from(start + size);
                (memory, vec![range], (start..start + size).map(|byte| (0, byte)).collect())
            },
        );
        let span =
            |count| (0..count, 0..count).prop_map(|(a, b): (u32, u32)| a.min(b)..a.max(b) + 1);
        let images =
            (0..TEXTURES, span(LEVELS), span(LAYERS)).prop_map(|(texture, levels, layers)| {
                let cells = levels
                    .clone()
                    .flat_map(|level| layers.clone().map(move |it| (level, it)))
                    .collect();
                let part = Subresources { aspects: Aspects::COLOR, levels, layers };
                (BUFFERS + texture, part.ranges(LAYERS).collect(), cells)
            });
        let stage = prop::sample::select(Stages::all().iter().collect::<Vec<_>>());
        (prop_oneof![bytes, images], stage, prop::bool::weighted(0.3)).prop_map(
            |((memory, ranges, cells), stage, writes)| Use {
                memory,
                ranges,
                cells,
                stage,
                writes: writes && stage != Stages::INDIRECT,
            },
        )
    }

    /// The model: every pair of uses that share a cell, one of them a write.
    fn hazards<'a>(earlier: &'a [Use], later: &'a [Use]) -> Vec<(&'a Use, &'a Use)> {
        let pairs = earlier.iter().flat_map(|a| later.iter().map(move |b| (a, b)));
        pairs
            .filter(|(a, b)| a.memory == b.memory && (a.writes || b.writes))
            .filter(|(a, b)| a.cells.iter().any(|cell| b.cells.contains(cell)))
            .collect()
    }

    /// A list with the shape of `units`, in which one of several commands is a render pass.
    fn outline(units: &[Vec<Vec<Use>>]) -> CommandList {
        let mut recorder = Recorder::default();
        for unit in units {
            let (colors, size) = Default::default();
            let pass = RenderPass {
                commands: 0..0,
                colors,
                depth_stencil: None,
                size,
                occlusion_set: None,
            };
            if unit.len() == 1 {
                recorder.push(Command::PopDebugGroup);
                continue;
            }
            recorder.begin_render_pass(pass);
            (2..unit.len()).for_each(|_| recorder.push(Command::PopDebugGroup));
            recorder.end_render_pass(false);
        }
        recorder.list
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
        fn barriers_part_every_hazard_and_nothing_else(
            units in vec(prop_oneof![3 => 1..2usize, 1 => 2..5usize].prop_flat_map(|len| {
                vec(vec(any_use(), 0..3), len)
            }), 0..30),
        ) {
            let commands = units.concat();
            let barriers = plan(BUFFERS + TEXTURES, outline(&units).units(), |index, accesses| {
                for &Use { memory, ref ranges, stage, writes, .. } in &commands[index] {
                    accesses.extend(ranges.iter().cloned().map(|range| Access { memory, range, stage, writes }));
                }
            });
            let starts: Vec<_> = (0..units.len()).map(|unit| units[..unit].iter().map(Vec::len).sum()).collect();
            let uses: Vec<_> = units.iter().map(|unit| unit.concat()).collect();

            for later in 0..units.len() {
                for earlier in 0..later {
                    for (a, b) in hazards(&uses[earlier], &uses[later]) {
                        let parted = barriers.iter().any(|barrier| {
                            (starts[earlier + 1]..=starts[later]).contains(&(barrier.before as usize))
                                && barrier.from.contains(a.stage)
                                && barrier.to.contains(b.stage)
                        });
                        prop_assert!(parted, "nothing parts {earlier} from {later}");
                    }
                }
            }

            let mut since = 0;
            for barrier in &barriers {
                let unit = starts.binary_search(&(barrier.before as usize));
                prop_assert!(unit.is_ok(), "{barrier:?} is inside a render pass");
                let unit = unit.unwrap();
                let needed = !hazards(&uses[since..unit].concat(), &uses[unit]).is_empty();
                prop_assert!(needed, "the barrier before {unit} parts nothing");
                since = unit;
            }
        }
    }
}
