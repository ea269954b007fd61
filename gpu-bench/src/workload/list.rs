//! Lists of tiny dispatches, and their model on the CPU.

use std::ops::Range;

use super::scramble;

/// A tiny dispatch is one group with a thread for each of this many words.
pub const TINY_WORDS: usize = 64;
pub const TINY_BYTES: u64 = 4 * TINY_WORDS as u64;

/// What the first tiny dispatch reads.
pub fn tiny_input() -> Vec<u32> {
    (0..TINY_WORDS as u32).map(|index| index * index).collect()
}

/// The shaders of tiny dispatches. They bind `src`, `dst` and perhaps `next`, in that order.
#[derive(Clone, Copy, PartialEq)]
pub enum Shader {
    /// `dst[i] = src[i] + 1`.
    Increment,
    /// The same, after a long computation that leaves most of the GPU idle.
    Slow,
    /// Adds its own group count, and writes the next dispatch's counts.
    Steer,
}

impl Shader {
    pub fn source(self) -> &'static str {
        match self {
            Self::Increment => include_str!("increment.wgsl"),
            Self::Slow => include_str!("slow.wgsl"),
            Self::Steer => include_str!("steer.wgsl"),
        }
    }
}

/// A range of a buffer, bound in group 0.
#[derive(Clone, Copy)]
pub struct Slice {
    pub binding: u32,
    /// An index into the list's buffers.
    pub buffer: usize,
    pub offset: u64,
    pub size: u64,
    /// Whether the shader is known to see `u32`s here.
    pub typed: bool,
}

impl Slice {
    /// The first `size` bytes of a buffer.
    pub fn new(binding: u32, buffer: usize, size: u64) -> Self {
        Self { binding, buffer, offset: 0, size, typed: true }
    }

    /// The same bytes, for a shader that may see them as any type.
    pub fn untyped(self) -> Self {
        Self { typed: false, ..self }
    }

    /// One tiny dispatch's `src` and `dst`.
    pub fn pair(src: usize, dst: usize) -> Vec<Self> {
        vec![Self::new(0, src, TINY_BYTES), Self::new(1, dst, TINY_BYTES)]
    }

    /// The range in words.
    pub fn words(self) -> Range<usize> {
        self.offset as usize / 4..(self.offset + self.size) as usize / 4
    }
}

/// Where a dispatch's group counts come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Groups {
    Direct([u32; 3]),
    /// The start of the buffer with this index.
    Indirect(usize),
}

/// One dispatch.
#[derive(Clone, Copy)]
pub struct Step {
    /// An index into the list's sets of bindings.
    pub set: usize,
    pub groups: Groups,
}

impl Step {
    /// One group.
    pub const fn tiny(set: usize) -> Self {
        Self { set, groups: Groups::Direct([1; 3]) }
    }
}

/// A contender with one queue uses that for both.
#[derive(Clone, Copy, PartialEq)]
pub enum Queue {
    Main,
    Compute,
}

/// How a list gets to the GPU. Times are for each dispatch, until all are done unless it says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Recorded with bind groups that were made beforehand, and submitted.
    Record,
    /// The same, with new bindings for each dispatch.
    Fresh,
    /// Submitted again, or recorded again by a contender that cannot do that.
    Replay {
        /// Whether the time ends when `submit` returns.
        host_only: bool,
    },
    /// A submission for each dispatch.
    SubmitEach(Queue),
    /// This many threads each record their own copy, over and over. Only that is timed.
    Threads(usize),
    /// One copy goes to the main queue and another to this one.
    Pair(Queue),
}

/// Dispatches of one shader.
pub struct List {
    pub shader: Shader,
    /// The buffers' first contents.
    pub buffers: Vec<Vec<u32>>,
    pub sets: Vec<Vec<Slice>>,
    pub steps: Vec<Step>,
    /// Whether each dispatch needs the one before, for contenders that place their own barriers.
    pub dependent: bool,
    pub mode: Mode,
}

impl List {
    /// Each dispatch reads the last one's output, and the first that of the last run. `count` is even.
    pub fn chain(count: usize) -> Self {
        Self {
            shader: Shader::Increment,
            buffers: vec![tiny_input(), vec![0; TINY_WORDS]],
            sets: vec![Slice::pair(0, 1), Slice::pair(1, 0)],
            steps: (0..count).map(|index| Step::tiny(index % 2)).collect(),
            dependent: true,
            mode: Mode::Record,
        }
    }

    /// A chain whose counts come from a buffer that never changes.
    pub fn indirect(count: usize) -> Self {
        let mut list = Self::chain(count);
        list.buffers.push(vec![1; 3]);
        list.steps.iter_mut().for_each(|step| step.groups = Groups::Indirect(2));
        list
    }

    /// A chain in which each dispatch writes the next one's counts.
    pub fn indirect_live(count: usize) -> Self {
        let mut list = Self { shader: Shader::Steer, ..Self::chain(count) };
        // A dispatch may not write its own arguments, so two buffers take turns.
        list.buffers.extend([vec![1; 3], vec![0; 3]]);
        list.sets[0].push(Slice::new(2, 3, 12));
        list.sets[1].push(Slice::new(2, 2, 12));
        list.steps.iter_mut().for_each(|step| step.groups = Groups::Indirect(2 + step.set));
        list
    }

    /// Independent dispatches, each writing its own slice of one buffer.
    pub fn arena(count: usize) -> Self {
        let slice =
            |index| Slice { offset: index as u64 * TINY_BYTES, ..Slice::new(1, 1, TINY_BYTES) };
        Self::independent(vec![vec![0; count * TINY_WORDS]], (0..count).map(slice))
    }

    /// Independent dispatches, each writing its own buffer.
    pub fn separate(count: usize) -> Self {
        let slice = |buffer| Slice::new(1, buffer, TINY_BYTES);
        Self::independent(vec![vec![0; TINY_WORDS]; count], (1..=count).map(slice))
    }

    fn independent(outputs: Vec<Vec<u32>>, slices: impl Iterator<Item = Slice>) -> Self {
        let sets: Vec<_> = slices.map(|dst| vec![Slice::new(0, 0, TINY_BYTES), dst]).collect();
        Self {
            shader: Shader::Increment,
            buffers: [vec![tiny_input()], outputs].concat(),
            steps: (0..sets.len()).map(Step::tiny).collect(),
            sets,
            dependent: false,
            mode: Mode::Record,
        }
    }

    /// How many copies run, each with its own buffers.
    pub fn copies(&self) -> usize {
        match self.mode {
            Mode::Threads(threads) => threads,
            Mode::Pair(_) => 2,
            _ => 1,
        }
    }

    /// The buffers' sizes in bytes.
    pub fn sizes(&self) -> Vec<u64> {
        self.buffers.iter().map(|words| size_of_val(&words[..]) as u64).collect()
    }

    /// The contents of all buffers after this many runs.
    pub(super) fn expected(&self, runs: usize) -> Vec<u32> {
        let mut buffers = self.buffers.clone();
        for step in (0..runs).flat_map(|_| &self.steps) {
            let set = &self.sets[step.set];
            let groups = match step.groups {
                Groups::Direct([x, ..]) => x,
                Groups::Indirect(buffer) => buffers[buffer][0],
            };
            let [src, dst] =
                buffers.get_disjoint_mut([set[0].buffer, set[1].buffer]).expect("two buffers");
            let (src, dst) = (&src[set[0].words()], &mut dst[set[1].words()]);
            dst.iter_mut().zip(src).for_each(|(dst, src)| *dst = src + groups);
            if self.shader == Shader::Steer {
                let next = [1 + (scramble(src[0] as usize) >> 31), 1, 1];
                buffers[set[2].buffer].copy_from_slice(&next);
            }
        }
        buffers.concat().repeat(self.copies())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_counts_every_dispatch_of_every_run() {
        let words = List::chain(4).expected(3);
        assert_eq!((words[5], words[TINY_WORDS + 5]), (25 + 12, 25 + 11));
    }

    #[test]
    fn live_counts_vary_so_that_stale_ones_show() {
        let total = List::indirect_live(32).expected(1)[0];
        assert!(32 < total && total < 64, "{total}");
    }
}
