//! A backend's objects, each with what the front end knows about it. Command lists hold these.

use std::{
    any::Any,
    sync::{
        Arc,
        atomic::{
            AtomicBool, AtomicU8, AtomicU64,
            Ordering::{Acquire, Relaxed},
        },
    },
};

use super::{
    BindGroup, Buffer, BufferDescriptor, ComputePipeline, QuerySet, RenderPipeline, Sampler, Slot,
    Subresources, Texture, TextureDescriptor, TextureShape, TextureView, driver::DeviceId,
    ledger::Charge,
};
use crate::{
    BufferError, BufferUsages, Label, QueryType, QueueKind, SamplerBindingType, TextureFormat,
    TextureSampleType, TextureUsages, TextureViewDimension, error::ensure,
};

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
    /// Set under the schedule's lock, for as long as the user has the memory.
    pub(crate) mapped: AtomicBool,
    pub(super) _charge: Option<Charge>,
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
            mapped: false.into(),
            _charge: None,
        }
    }

    /// The size of the backend's buffer.
    pub(crate) fn padded_size(&self) -> u64 {
        padded(self.size)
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

/// A texture.
pub struct TextureObject {
    /// The backend's texture.
    pub raw: Box<dyn Texture>,
    /// The user's name for it.
    pub label: Label,
    /// Its texels.
    pub shape: TextureShape,
    pub(crate) usages: TextureUsages,
    pub(crate) view_format: Option<TextureFormat>,
    pub(crate) device: DeviceId,
    pub(crate) history: History,
    /// What to copy from to zero it, since a compressed texture cannot be cleared.
    pub(crate) zeros: Option<Arc<BufferObject>>,
    pub(super) _charge: Option<Charge>,
}

impl TextureObject {
    /// One that belongs to no device and needs no zeroing, as [`BufferObject::new`] makes a buffer.
    pub fn new(raw: Box<dyn Texture>, descriptor: &TextureDescriptor) -> Self {
        let TextureDescriptor { label, shape, usages, view_format } = *descriptor;
        let (label, device, history) = (label.into(), DeviceId::NONE, History::default());
        Self { raw, label, shape, usages, view_format, device, history, zeros: None, _charge: None }
    }
}

/// A texture view.
pub struct TextureViewObject {
    /// The backend's view.
    pub raw: Box<dyn TextureView>,
    /// The user's name for it, or else its texture's.
    pub label: Label,
    /// The format of the aspects that it has.
    pub format: TextureFormat,
    /// The images that it has.
    pub subresources: Subresources,
    pub(crate) dimension: TextureViewDimension,
    pub(crate) usages: TextureUsages,
    /// `None` if it has both depth and stencil.
    pub(crate) sample_type: Option<TextureSampleType>,
    /// Its texture.
    pub texture: Arc<TextureObject>,
}

impl TextureViewObject {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.texture, &other.texture)
            && self.subresources.overlaps(&other.subresources)
    }
}

/// A sampler.
pub struct SamplerObject {
    /// The backend's sampler.
    pub raw: Box<dyn Sampler>,
    /// The user's name for it.
    pub label: Label,
    /// The strictest type that it can be bound as.
    pub(crate) ty: SamplerBindingType,
    pub(crate) device: DeviceId,
}

/// A query set.
pub struct QuerySetObject {
    /// The backend's query set.
    pub raw: Box<dyn QuerySet>,
    /// The user's name for it.
    pub label: Label,
    pub(crate) ty: QueryType,
    pub(crate) count: u32,
    /// The value of each query, as of the last list that wrote it.
    pub(crate) results: Arc<BufferObject>,
}

/// A pipeline.
pub struct PipelineObject<Raw: ?Sized> {
    /// The backend's pipeline.
    pub raw: Box<Raw>,
    /// The user's name for it.
    pub label: Label,
    /// What each binding of its commands is for.
    pub slots: Vec<Slot>,
}

impl<Raw: ?Sized> PipelineObject<Raw> {
    pub(super) fn new(raw: Box<Raw>, label: &str, slots: &[Slot]) -> Arc<Self> {
        Arc::new(Self { raw, label: label.into(), slots: slots.to_vec() })
    }
}

/// A compute pipeline.
pub type ComputePipelineObject = PipelineObject<dyn ComputePipeline>;

/// A render pipeline.
pub type RenderPipelineObject = PipelineObject<dyn RenderPipeline>;

/// A bind group.
pub struct BindGroupObject {
    /// The backend's bind group.
    pub raw: Box<dyn BindGroup>,
    /// Keeps alive what `raw` names, for as long as a list holds it.
    pub(crate) _resources: Vec<Arc<dyn Any + Send + Sync>>,
}

/// For each queue, the last submission that used a resource and the last that wrote it. Those
/// change only under the schedule's lock.
#[derive(Default)]
pub(crate) struct History {
    used: [AtomicU64; 2],
    written: [AtomicU64; 2],
    last_writer: AtomicU8,
    needs_zeroing: AtomicBool,
}

impl History {
    pub fn new(needs_zeroing: bool) -> Self {
        Self { needs_zeroing: needs_zeroing.into(), ..Self::default() }
    }

    /// Whether the memory still holds what the allocator left there.
    #[inline]
    pub fn needs_zeroing(&self) -> bool {
        self.needs_zeroing.load(Relaxed)
    }

    /// Makes zeroing the caller's job, and says whether it is needed.
    #[inline]
    pub fn take_zeroing(&self) -> bool {
        self.needs_zeroing() && self.needs_zeroing.swap(false, Relaxed)
    }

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
