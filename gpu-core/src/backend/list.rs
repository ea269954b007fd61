//! Recorded commands, as plain data.

use std::{marker::PhantomData, ops::Range, sync::Arc};

use super::{BindGroupObject, BufferObject, ComputePipelineObject};
use crate::Label;

/// Commands and the tables that they index. A table holds each object once.
///
/// A list stands alone: it inherits no state, and it can run any number of times.
#[derive(Clone, Default)]
pub struct CommandList {
    /// The encoder's label.
    pub label: Label,
    /// The commands, in the order in which they must appear to run.
    pub commands: Vec<Command>,
    /// Where commands conflict, in order. Between two barriers, commands can run in any order.
    pub barriers: Vec<Barrier>,
    /// Every stage that the commands use.
    pub stages: Stages,
    /// Indexed by [`BufferRange::buffer`].
    pub buffers: Vec<Arc<BufferObject>>,
    /// Indexed by [`Bound::pipeline`] of a dispatch.
    pub compute_pipelines: Vec<Arc<ComputePipelineObject>>,
    /// Indexed by [`BoundGroup::group`].
    pub bind_groups: Vec<Arc<BindGroupObject>>,
    /// Spanned by [`Bound::bindings`].
    pub bindings: Vec<BufferRange>,
    /// Spanned by [`Bound::groups`].
    pub bound_groups: Vec<BoundGroup>,
    /// Spanned by [`BoundGroup::dynamic_offsets`].
    pub dynamic_offsets: Vec<u32>,
    /// Spanned by [`Bound::immediates`].
    pub immediates: Vec<u8>,
    /// The UTF-8 text of debug groups and markers.
    pub text: Vec<u8>,
}

impl CommandList {
    /// Empties the list, and keeps the memory of the tables that grow with every command.
    pub(crate) fn clear(&mut self) {
        fn emptied<T>(table: &mut Vec<T>) -> Vec<T> {
            table.clear();
            std::mem::take(table)
        }
        *self = Self {
            commands: emptied(&mut self.commands),
            buffers: emptied(&mut self.buffers),
            bind_groups: emptied(&mut self.bind_groups),
            bindings: emptied(&mut self.bindings),
            bound_groups: emptied(&mut self.bound_groups),
            ..Self::default()
        };
    }

    /// The text of a debug group or a marker.
    pub fn text(&self, span: Span<u8>) -> &str {
        str::from_utf8(span.of(&self.text)).expect("a span holds one whole string")
    }

    /// Calls `visit` with each range that `command` reads or writes.
    #[inline]
    pub fn accesses(&self, command: &Command, mut visit: impl FnMut(Access)) {
        let mut access = |range, stage, writes| visit(Access { range, stage, writes });
        let bound = match *command {
            Command::Dispatch(Dispatch { bound, .. }) => bound,
            Command::DispatchIndirect(DispatchIndirect { bound, arguments }) => {
                access(arguments, Stages::INDIRECT, false);
                bound
            }
            Command::CopyBuffer { source, destination } => {
                access(source, Stages::TRANSFER, false);
                return access(destination, Stages::TRANSFER, true);
            }
            Command::ClearBuffer(range) => return access(range, Stages::TRANSFER, true),
            Command::PushDebugGroup(_) | Command::PopDebugGroup | Command::DebugMarker(_) => return,
        };
        let slots = &self.compute_pipelines[bound.pipeline as usize].slots;
        for (&range, slot) in bound.bindings.of(&self.bindings).iter().zip(slots) {
            access(range, Stages::COMPUTE, slot.writes);
        }
    }
}

/// One step of a list.
#[derive(Clone, Copy, Debug)]
pub enum Command {
    /// Runs a compute pipeline.
    Dispatch(Dispatch),
    /// Runs a compute pipeline on counts from a buffer.
    DispatchIndirect(DispatchIndirect),
    /// Copies between two different buffers. Offsets and sizes are multiples of 4.
    CopyBuffer {
        /// The bytes to read.
        source: BufferRange,
        /// As many bytes to write.
        destination: BufferRange,
    },
    /// Zeroes a range, whose offset and size are multiples of 4.
    ClearBuffer(BufferRange),
    /// Opens a named group for debugging tools. The groups of a list are balanced.
    PushDebugGroup(Span<u8>),
    /// Closes the innermost group.
    PopDebugGroup,
    /// Names a point for debugging tools.
    DebugMarker(Span<u8>),
}

/// Runs a compute pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    /// The pipeline and its bindings.
    pub bound: Bound,
    /// Workgroups on each axis.
    pub workgroups: [u32; 3],
}

/// Runs a compute pipeline on counts from a buffer.
#[derive(Clone, Copy, Debug)]
pub struct DispatchIndirect {
    /// The pipeline and its bindings.
    pub bound: Bound,
    /// Three `u32` workgroup counts, which an earlier command of this list has checked and written.
    /// They may be zero.
    pub arguments: BufferRange,
}

/// A pipeline with all that it binds. Where two commands have equal spans, nothing has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bound {
    /// The pipeline's index.
    pub pipeline: u32,
    /// One range for each of the pipeline's slots, with dynamic offsets applied.
    pub bindings: Span<BufferRange>,
    /// The same bindings as the backend's own bind groups. If there are none, the pipeline's layout
    /// has exactly its slots, without dynamic offsets, and the backend binds `bindings` to them.
    pub groups: Span<BoundGroup>,
    /// As many bytes as the pipeline's layout has.
    pub immediates: Span<u8>,
}

/// A bind group at its place in a pipeline layout.
#[derive(Clone, Copy, Debug)]
pub struct BoundGroup {
    /// The `@group` number.
    pub index: u32,
    /// The bind group's index in the list.
    pub group: u32,
    /// Its dynamic offsets, in binding order.
    pub dynamic_offsets: Span<u32>,
}

/// Bytes of one of a list's buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BufferRange {
    /// The buffer's index.
    pub buffer: u32,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes.
    pub size: u64,
}

impl BufferRange {
    /// The range within its buffer.
    #[inline]
    pub fn bytes(&self) -> Range<u64> {
        self.offset..self.offset + self.size
    }
}

/// A command's use of memory.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The bytes that it may touch.
    pub range: BufferRange,
    /// Where in the GPU it touches them.
    pub stage: Stages,
    /// Whether it may write them.
    pub writes: bool,
}

bitflags::bitflags! {
    /// Parts of the GPU that touch memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Stages: u8 {
        /// Copies and clears.
        const TRANSFER = 1;
        /// Compute shaders.
        const COMPUTE = 1 << 1;
        /// The reading of indirect arguments.
        const INDIRECT = 1 << 2;
    }
}

/// A global barrier: all earlier work in `from` ends, and its writes become visible, before any
/// later work in `to` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// The index of the command that it precedes.
    pub before: u32,
    /// The stages of all earlier commands.
    pub from: Stages,
    /// The stages that must wait, of the commands up to the next barrier.
    pub to: Stages,
}

/// A run of items in one of a list's tables.
#[derive(Debug)]
pub struct Span<T> {
    start: u32,
    end: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> Span<T> {
    /// Appends `items` to `table`.
    #[inline]
    pub(crate) fn append(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = table.len();
        table.extend(items);
        Self::since(start, table)
    }

    /// The items of `table` from `start` on.
    #[inline]
    pub(crate) fn since(start: usize, table: &[T]) -> Self {
        Self { start: start as u32, end: table.len() as u32, item: PhantomData }
    }

    /// The items, from the table that holds them.
    #[inline]
    pub fn of(self, table: &[T]) -> &[T] {
        &table[self.range()]
    }

    /// The items' indices.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

// Deriving these would ask the same of `T`.
impl<T> Copy for Span<T> {}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for Span<T> {
    fn default() -> Self {
        Self { start: 0, end: 0, item: PhantomData }
    }
}

impl<T> PartialEq for Span<T> {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range()
    }
}
