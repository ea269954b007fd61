//! Every call into a backend. The rest of this crate keeps the contract's promises by validating
//! first, so each `unsafe` block here names only the part that it adds.

use std::{
    ptr::NonNull,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use super::{
    Adapter, Backend, BindGroup, BindGroupEntry, BindGroupLayout, BufferDescriptor, BufferObject,
    CommandBuffer, CommandList, ComputePipelineDescriptor, ComputePipelineObject, Device, History,
    Needs, PipelineObject, QuerySetObject, RenderPipelineDescriptor, RenderPipelineObject,
    SamplerObject, TextureDescriptor, TextureObject, TextureViewDescriptor, TextureViewObject,
    Work, alone, ledger::Ledger, object::padded,
};
use crate::{
    BindGroupLayoutEntry, BufferUsages, DeviceError, Label, MemoryKind, QueryType, QueueKind,
    Result, SamplerBindingType, SamplerDescriptor, TextureSampleType, TextureUsages,
};

pub(crate) fn adapters(backend: &dyn Backend, validation: bool) -> Result<Vec<Box<dyn Adapter>>> {
    // SAFETY: no other thread lists, opens or drops.
    Ok(alone(|| unsafe { backend.adapters(validation) })?)
}

/// What the front end's own shaders need of a buffer that has `usages`.
pub(super) fn added_usages(usages: BufferUsages) -> BufferUsages {
    match usages.contains(BufferUsages::INDIRECT) {
        true => BufferUsages::STORAGE,
        false => BufferUsages::empty(),
    }
}

/// Stands for a view whose usages are only copies. No command can name it, and Vulkan has no such thing.
struct UnusableView;

// SAFETY: it has no methods.
unsafe impl super::TextureView for UnusableView {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceId(u64);

impl DeviceId {
    /// That of no device.
    pub const NONE: Self = Self(u64::MAX);

    /// Checks that an object of the device `owner` is one of this device's.
    #[inline]
    pub fn owns(self, owner: Self, kind: &'static str, label: &Label) -> Result<()> {
        crate::error::ensure!(
            self == owner,
            DeviceError::WrongDevice { kind, label: label.clone() }
        );
        Ok(())
    }
}

/// A backend's device. It remembers being lost, and how far each queue is known to have come.
pub(crate) struct Driver {
    pub id: DeviceId,
    pub needs: Needs,
    pub timestamp_period: f32,
    pub ledger: Arc<Ledger>,
    raw: Option<Box<dyn Device>>,
    lost: OnceLock<DeviceError>,
    submitted: [AtomicU64; 2],
    completed: [AtomicU64; 2],
}

impl Driver {
    pub fn open(adapter: &dyn Adapter) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        // SAFETY: no other thread lists, opens or drops.
        let raw = alone(|| unsafe { adapter.open() })?;
        Ok(Self {
            id: DeviceId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            needs: raw.needs(),
            timestamp_period: raw.timestamp_period(),
            ledger: Arc::default(),
            raw: Some(raw),
            lost: OnceLock::new(),
            submitted: Default::default(),
            completed: Default::default(),
        })
    }

    /// Fails once the device is lost.
    #[inline(always)]
    pub fn alive(&self) -> Result<()> {
        if let Some(lost) = self.lost.get() {
            return Err(crate::error::cold(|| lost.clone()));
        }
        Ok(())
    }

    pub(super) fn raw(&self) -> &dyn Device {
        self.raw.as_deref().expect("taken only on drop")
    }

    fn call<T>(&self, call: impl FnOnce(&dyn Device) -> super::Result<T>) -> Result<T> {
        self.alive()?;
        call(self.raw()).map_err(|error| match error {
            DeviceError::Lost { .. } => self.lost.get_or_init(|| error).clone().into(),
            _ => error.into(),
        })
    }

    pub fn create_buffer(
        &self,
        label: &Label,
        size: u64,
        usages: BufferUsages,
        kind: MemoryKind,
    ) -> Result<Arc<BufferObject>> {
        let mut needed = usages | added_usages(usages);
        // For zeroing and first contents.
        needed.set(BufferUsages::COPY_DST, !usages.contains(BufferUsages::MAP_WRITE));
        let descriptor =
            BufferDescriptor { label: label.as_str(), size: padded(size), usages: needed };
        // SAFETY: the size is padded.
        let raw = self.call(|device| unsafe { device.create_buffer(&descriptor) })?;
        Ok(Arc::new(BufferObject {
            raw,
            label: label.clone(),
            size,
            usages,
            device: self.id,
            history: History::new(self.needs.zeroing),
            mapped: false.into(),
            _charge: Some(self.ledger.charge(kind, label, size)),
        }))
    }

    pub fn create_texture(
        &self,
        descriptor: &TextureDescriptor,
        zeros: Option<&Arc<BufferObject>>,
    ) -> Result<Arc<TextureObject>> {
        // SAFETY: the caller has validated the descriptor.
        let raw = self.call(|device| unsafe { device.create_texture(descriptor) })?;
        let object = TextureObject::new(raw, descriptor);
        Ok(Arc::new(TextureObject {
            device: self.id,
            history: History::new(self.needs.zeroing),
            zeros: zeros.cloned(),
            _charge: Some(self.ledger.charge(
                MemoryKind::Texture,
                &object.label,
                object.shape.bytes(),
            )),
            ..object
        }))
    }

    pub fn create_texture_view(
        &self,
        texture: &Arc<TextureObject>,
        descriptor: TextureViewDescriptor,
        sample_type: Option<TextureSampleType>,
    ) -> Result<Arc<TextureViewObject>> {
        let copies = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let raw = self.call(|_| match copies.contains(descriptor.usages) {
            true => Ok(Box::new(UnusableView) as _),
            // SAFETY: the caller has validated the descriptor, and the view holds its texture.
            false => unsafe { texture.raw.create_view(&descriptor) },
        })?;
        let TextureViewDescriptor { label, format, dimension, usages, subresources } = descriptor;
        let (label, texture) = (label.into(), texture.clone());
        Ok(Arc::new(TextureViewObject {
            raw,
            label,
            format,
            subresources,
            dimension,
            usages,
            sample_type,
            texture,
        }))
    }

    pub fn create_sampler(
        &self,
        descriptor: &SamplerDescriptor,
        ty: SamplerBindingType,
    ) -> Result<Arc<SamplerObject>> {
        // SAFETY: the caller has validated the descriptor.
        let raw = self.call(|device| unsafe { device.create_sampler(descriptor) })?;
        Ok(Arc::new(SamplerObject { raw, label: descriptor.label.into(), ty, device: self.id }))
    }

    pub fn create_bind_group_layout(
        &self,
        label: &Label,
        entries: &[BindGroupLayoutEntry],
    ) -> Result<Option<Box<dyn BindGroupLayout>>> {
        // SAFETY: the caller has validated and sorted the entries.
        self.call(|device| unsafe { device.create_bind_group_layout(label.as_str(), entries) })
    }

    pub fn create_bind_group(
        &self,
        label: &Label,
        layout: &dyn BindGroupLayout,
        entries: &[BindGroupEntry],
    ) -> Result<Box<dyn BindGroup>> {
        // SAFETY: the caller has matched the entries to the layout.
        self.call(|_| unsafe { layout.create_bind_group(label.as_str(), entries) })
    }

    pub fn create_compute_pipeline(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> Result<Arc<ComputePipelineObject>> {
        // SAFETY: the caller has validated the shader, and matched it to the layout.
        let raw = self.call(|device| unsafe { device.create_compute_pipeline(descriptor) })?;
        Ok(PipelineObject::new(raw, descriptor.label, descriptor.layout.slots))
    }

    pub fn create_render_pipeline(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> Result<Arc<RenderPipelineObject>> {
        // SAFETY: the caller has validated the shaders, and matched them to the layout and the state.
        let raw = self.call(|device| unsafe { device.create_render_pipeline(descriptor) })?;
        Ok(PipelineObject::new(raw, descriptor.label, descriptor.layout.slots))
    }

    pub fn create_query_set(
        &self,
        label: Label,
        ty: QueryType,
        count: u32,
        results: &Arc<BufferObject>,
    ) -> Result<Arc<QuerySetObject>> {
        // SAFETY: the count is not 0, and the caller has checked the rest.
        let raw = self
            .call(|device| unsafe { device.create_query_set(label.as_str(), ty, count.max(1)) })?;
        Ok(Arc::new(QuerySetObject { raw, label, ty, count, results: results.clone() }))
    }

    pub fn create_command_buffer(
        &self,
        list: &CommandList,
        queue: QueueKind,
    ) -> Result<Option<Box<dyn CommandBuffer>>> {
        // SAFETY: an encoder has validated the list.
        self.call(|device| unsafe { device.create_command_buffer(list, queue) })
    }

    pub fn submit(&self, queue: QueueKind, work: &[Work], after: u64, signal: u64) -> Result<()> {
        // SAFETY: only the schedule submits, under its lock, and it keeps the work until `signal`.
        self.signal(queue, signal, |device| unsafe {
            device.queue(queue).submit(work, after, signal)
        })
    }

    /// Makes the submission that signals `value`. If that loses the device, the caller drops its work.
    fn signal(
        &self,
        queue: QueueKind,
        value: u64,
        submit: impl FnOnce(&dyn Device) -> super::Result<()>,
    ) -> Result<()> {
        self.submitted[queue as usize].store(value, Ordering::Release);
        self.call(submit).inspect_err(|_| {
            if self.alive().is_err() {
                self.settle();
            }
        })
    }

    /// Lets all work end, even on a lost device. The caller holds the schedule.
    pub fn settle(&self) {
        // SAFETY: only the schedule submits.
        unsafe { self.raw().settle() }
    }

    /// Whether `queue` has reached `value`, asking the backend only if that is not yet known.
    pub fn has_reached(&self, queue: QueueKind, value: u64) -> Result<bool> {
        Ok(self.known_completed(queue) >= value || self.poll(queue)? >= value)
    }

    /// The latest value that `queue` has been seen to reach.
    pub fn known_completed(&self, queue: QueueKind) -> u64 {
        self.completed[queue as usize].load(Ordering::Acquire)
    }

    pub fn poll(&self, queue: QueueKind) -> Result<u64> {
        let value = self.call(|device| {
            // SAFETY: callers poll only a queue that has been submitted to.
            let value = unsafe { device.queue(queue).completed() }?;
            // A driver may end the waits on a dead device by setting its timeline far ahead.
            match value <= self.submitted[queue as usize].load(Ordering::Acquire) {
                true => Ok(value),
                false => {
                    Err(DeviceError::Lost { reason: format!("its timeline jumped to {value}") })
                }
            }
        })?;
        self.note_completed(queue, value);
        Ok(value)
    }

    /// Sleeps until `queue` reaches `value` or the time is up, and returns how far it has come.
    pub fn wait(&self, queue: QueueKind, value: u64, timeout: Option<Duration>) -> Result<u64> {
        // SAFETY: values come only from submissions.
        let reached = self.call(|device| unsafe { device.queue(queue).wait(value, timeout) })?;
        // A wait may also succeed because the device is lost.
        self.poll(queue)?;
        if reached {
            self.note_completed(queue, value);
        }
        Ok(self.known_completed(queue))
    }

    fn note_completed(&self, queue: QueueKind, value: u64) {
        self.completed[queue as usize].fetch_max(value, Ordering::AcqRel);
    }

    /// Maps a buffer. Until the mapping is dropped, the caller keeps other mappings and conflicting
    /// GPU work away from it: by the schedule's lock, the buffer's `mapped` flag, or a lease.
    pub fn map(&self, buffer: &Arc<BufferObject>) -> Result<Mapping> {
        // SAFETY: as above.
        let address = self.call(|_| unsafe { buffer.raw.map() })?;
        Ok(Mapping { buffer: buffer.clone(), address })
    }
}

#[cfg(feature = "present")]
impl Driver {
    pub fn create_surface(
        &self,
        window: &Arc<dyn super::Window>,
    ) -> Result<Box<dyn super::Surface>> {
        // SAFETY: a window's handles are valid for as long as it lives.
        self.call(|device| unsafe { device.create_surface(window) })
    }

    pub fn configure(
        &self,
        surface: &mut dyn super::Surface,
        descriptor: &super::SwapchainDescriptor,
    ) -> Result<super::SurfaceStatus> {
        // SAFETY: the caller holds the schedule's lock, and has chosen from what the surface offers.
        self.call(|_| unsafe { surface.configure(descriptor) })
    }

    pub fn acquire(&self, surface: &mut dyn super::Surface) -> Result<super::SurfaceStatus> {
        // SAFETY: the caller has configured the surface.
        self.call(|_| unsafe { surface.acquire() })
    }

    pub fn present(
        &self,
        surface: &mut dyn super::Surface,
        frame: &TextureObject,
        after: u64,
        signal: u64,
    ) -> Result<()> {
        // SAFETY: as for `submit`, and a frame exists only while its surface holds an image.
        self.signal(QueueKind::Main, signal, |device| unsafe {
            device.present(surface, &*frame.raw, after, signal)
        })
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        alone(|| self.raw = None);
    }
}

/// The memory of a whole buffer, padding included.
pub(crate) struct Mapping {
    buffer: Arc<BufferObject>,
    address: NonNull<u8>,
}

// SAFETY: a mapping owns its bytes as a `Box<[u8]>` does, and any thread may unmap.
unsafe impl Send for Mapping {}
// SAFETY: a shared mapping only reads.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the backend mapped this many bytes, and nothing else writes them.
        unsafe { std::slice::from_raw_parts(self.address.as_ptr(), self.len()) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the backend mapped this many bytes, and nothing else touches them.
        unsafe { std::slice::from_raw_parts_mut(self.address.as_ptr(), self.len()) }
    }

    fn len(&self) -> usize {
        self.buffer.padded_size() as usize
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the buffer is mapped, and no borrow of its bytes outlives `self`.
        unsafe { self.buffer.raw.unmap() }
    }
}
