//! A backend's objects, each with what the front end knows about it. Command lists hold these.

use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicU64,
    Ordering::{Acquire, Relaxed},
};

use super::{BindGroup, Buffer, BufferDescriptor, ComputePipeline, Slot, driver::DeviceId};
use crate::{BufferError, BufferUsages, Label, QueueKind, error::ensure};

/// A buffer.
pub struct BufferObject {
    /// The backend's buffer.
    pub raw: Box<dyn Buffer>,
    /// The user's name for it.
    pub label: Label,
    /// The size that the user asked for, in bytes.
    pub size: u64,
    pub(crate) usages: BufferUsages,
    pub(crate) device: DeviceId,
    pub(crate) history: History,
    pub(super) needs_zeroing: AtomicBool,
    /// Set under the schedule's lock, for as long as the user has the memory.
    pub(crate) mapped: AtomicBool,
}

impl BufferObject {
    /// For a backend that wraps another, to put the inner one's buffers in the lists that it passes on.
    pub fn new(raw: Box<dyn Buffer>, descriptor: &BufferDescriptor) -> Self {
        Self {
            raw,
            label: descriptor.label.into(),
            size: descriptor.size,
            usages: descriptor.usages,
            device: DeviceId::NONE,
            history: History::default(),
            needs_zeroing: false.into(),
            mapped: false.into(),
        }
    }

    /// The size of the backend's buffer.
    pub(crate) fn padded_size(&self) -> u64 {
        padded(self.size)
    }

    /// Whether its memory still holds what the allocator left there.
    pub(crate) fn needs_zeroing(&self) -> bool {
        self.needs_zeroing.load(Relaxed)
    }

    /// Makes zeroing the caller's job, and says whether it is needed.
    #[inline]
    pub(crate) fn take_zeroing(&self) -> bool {
        self.needs_zeroing() && self.needs_zeroing.swap(false, Relaxed)
    }

    #[inline]
    pub(crate) fn check_unmapped(&self) -> crate::Result<()> {
        ensure!(!self.mapped.load(Acquire), BufferError::Mapped { buffer: self.label.clone() });
        Ok(())
    }
}

pub(super) fn padded(size: u64) -> u64 {
    size.next_multiple_of(4).max(4)
}

/// A compute pipeline.
pub struct ComputePipelineObject {
    /// The backend's pipeline.
    pub raw: Box<dyn ComputePipeline>,
    /// The user's name for it.
    pub label: Label,
    /// What each binding of its dispatches is for.
    pub slots: Vec<Slot>,
}

/// A bind group.
pub struct BindGroupObject {
    /// The backend's bind group.
    pub raw: Box<dyn BindGroup>,
    /// Keeps alive what `raw` names, for as long as a list holds it.
    pub(crate) _buffers: Vec<std::sync::Arc<BufferObject>>,
}

/// For each queue, the last submission that used a resource and the last that wrote it. It
/// changes only under the schedule's lock.
#[derive(Default)]
pub(crate) struct History {
    used: [AtomicU64; 2],
    written: [AtomicU64; 2],
    last_writer: AtomicU8,
}

impl History {
    /// The value that `queue` must reach before anything else reads the resource, or writes it.
    pub fn conflict(&self, queue: QueueKind, writes: bool) -> u64 {
        let last = if writes { &self.used } else { &self.written };
        last[queue as usize].load(Relaxed)
    }

    pub fn record(&self, queue: QueueKind, value: u64, writes: bool) {
        self.used[queue as usize].store(value, Relaxed);
        if writes {
            self.written[queue as usize].store(value, Relaxed);
            self.last_writer.store(queue as u8, Relaxed);
        }
    }

    /// The queue that wrote the resource last, or else the main one.
    pub fn last_writer(&self) -> QueueKind {
        QueueKind::ALL[usize::from(self.last_writer.load(Relaxed))]
    }
}
