//! The wrapper's device, and the objects whose own calls can fail. The others are not wrapped.

use std::{ptr::NonNull, sync::Arc};

use gpu_core::{
    BindGroupLayoutEntry, QueryType, QueueKind, SamplerDescriptor,
    backend::{
        BindGroup, BindGroupEntry, BindGroupLayout, BindingResource, Buffer, BufferDescriptor,
        BufferObject, CommandBuffer, CommandList, ComputePipeline, ComputePipelineDescriptor,
        Device, HostAccess, Needs, PipelineLayout, QuerySet, Queue, RenderPipeline,
        RenderPipelineDescriptor, Result, Sampler, Texture, TextureDescriptor, TextureObject,
        TextureView, TextureViewDescriptor, downcast,
    },
};
use parking_lot::Mutex;
#[cfg(feature = "present")]
use {
    super::surface::Headless,
    gpu_core::backend::{Surface, Window, downcast_mut},
};

use super::{
    Call, Hooks,
    queue::{Backlog, WrappedQueue},
};

pub(super) struct Shared {
    pub backlog: Mutex<Backlog>,
    pub inner: Box<dyn Device>,
    pub hooks: Box<dyn Hooks>,
}

impl Shared {
    /// The list as the hooks want it, with the inner backend's buffers and textures.
    pub fn unwrap(&self, list: &CommandList) -> CommandList {
        let mut list = list.clone();
        self.hooks.list(&mut list);
        for buffer in &mut list.buffers {
            *buffer = downcast::<WrappedBuffer>(&*buffer.raw).inner.clone();
        }
        for texture in &mut list.textures {
            *texture = downcast::<WrappedTexture>(&*texture.raw).inner.clone();
        }
        list
    }
}

pub(crate) struct WrappedDevice {
    queues: [WrappedQueue; 2],
    shared: Arc<Shared>,
}

impl WrappedDevice {
    pub(super) fn new(inner: Box<dyn Device>, hooks: impl Hooks) -> Self {
        let shared = Arc::new(Shared { backlog: Mutex::default(), inner, hooks: Box::new(hooks) });
        let queues = [QueueKind::Main, QueueKind::Compute];
        Self { queues: queues.map(|kind| WrappedQueue { kind, shared: shared.clone() }), shared }
    }
}

impl Drop for WrappedDevice {
    /// A lost device can leave lists behind, whose bind groups hold buffers that hold this backlog.
    fn drop(&mut self) {
        *self.shared.backlog.lock() = Backlog::default();
    }
}

// SAFETY: it passes calls on; see `Hooks` for what they may change.
unsafe impl Device for WrappedDevice {
    fn needs(&self) -> Needs {
        let mut needs = self.shared.inner.needs();
        self.shared.hooks.needs(&mut needs);
        needs
    }

    fn timestamp_period(&self) -> f32 {
        let mut period = self.shared.inner.timestamp_period();
        self.shared.hooks.timestamp_period(&mut period);
        period
    }

    fn queue(&self, kind: QueueKind) -> &dyn Queue {
        &self.queues[kind as usize]
    }

    unsafe fn settle(&self) {
        // SAFETY: the caller's promises are passed on.
        unsafe { self.shared.inner.settle() }
    }

    unsafe fn create_buffer(&self, descriptor: &BufferDescriptor) -> Result<Box<dyn Buffer>> {
        self.shared.hooks.before(Call::CreateBuffer)?;
        // SAFETY: the caller's promises are passed on.
        let raw = unsafe { self.shared.inner.create_buffer(descriptor) }?;
        let inner = Arc::new(BufferObject::new(raw, descriptor));
        self.shared.hooks.created(&inner);
        Ok(Box::new(WrappedBuffer { inner, shared: self.shared.clone() }))
    }

    unsafe fn create_texture(&self, descriptor: &TextureDescriptor) -> Result<Box<dyn Texture>> {
        self.shared.hooks.before(Call::CreateTexture)?;
        // SAFETY: the caller's promises are passed on.
        let raw = unsafe { self.shared.inner.create_texture(descriptor) }?;
        let inner = Arc::new(TextureObject::new(raw, descriptor));
        Ok(Box::new(WrappedTexture { inner, shared: self.shared.clone() }))
    }

    unsafe fn create_sampler(&self, descriptor: &SamplerDescriptor) -> Result<Box<dyn Sampler>> {
        self.shared.hooks.before(Call::CreateSampler)?;
        // SAFETY: the caller's promises are passed on.
        unsafe { self.shared.inner.create_sampler(descriptor) }
    }

    unsafe fn create_bind_group_layout(
        &self,
        label: &str,
        entries: &[BindGroupLayoutEntry],
    ) -> Result<Option<Box<dyn BindGroupLayout>>> {
        self.shared.hooks.before(Call::CreateBindGroupLayout)?;
        // SAFETY: the caller's promises are passed on.
        let inner = unsafe { self.shared.inner.create_bind_group_layout(label, entries) }?;
        Ok(inner.map(|inner| Box::new(WrappedLayout { inner, shared: self.shared.clone() }) as _))
    }

    unsafe fn create_compute_pipeline(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> Result<Box<dyn ComputePipeline>> {
        self.shared.hooks.before(Call::CreateComputePipeline)?;
        let mut shader = descriptor.shader.clone();
        self.shared.hooks.shader(&mut shader);
        let groups = unwrap_groups(&descriptor.layout);
        let layout = PipelineLayout { groups: &groups, ..descriptor.layout };
        let descriptor = ComputePipelineDescriptor { layout, shader: &shader, ..*descriptor };
        // SAFETY: the caller's promises are passed on.
        unsafe { self.shared.inner.create_compute_pipeline(&descriptor) }
    }

    unsafe fn create_render_pipeline(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> Result<Box<dyn RenderPipeline>> {
        self.shared.hooks.before(Call::CreateRenderPipeline)?;
        let groups = unwrap_groups(&descriptor.layout);
        let layout = PipelineLayout { groups: &groups, ..descriptor.layout };
        let descriptor = RenderPipelineDescriptor { layout, ..*descriptor };
        // SAFETY: the caller's promises are passed on.
        unsafe { self.shared.inner.create_render_pipeline(&descriptor) }
    }

    unsafe fn create_query_set(
        &self,
        label: &str,
        ty: QueryType,
        count: u32,
    ) -> Result<Box<dyn QuerySet>> {
        self.shared.hooks.before(Call::CreateQuerySet)?;
        // SAFETY: the caller's promises are passed on.
        unsafe { self.shared.inner.create_query_set(label, ty, count) }
    }

    #[cfg(feature = "present")]
    unsafe fn create_surface(&self, _: &Arc<dyn Window>) -> Result<Box<dyn Surface>> {
        Ok(Box::new(Headless::new(&self.shared)?))
    }

    #[cfg(feature = "present")]
    unsafe fn present(
        &self,
        surface: &mut dyn Surface,
        _: &dyn Texture,
        after: u64,
        signal: u64,
    ) -> Result<()> {
        // SAFETY: the caller's promises are those of a submission to the main queue.
        let submit = || unsafe { self.queue(QueueKind::Main).submit(&[], after, signal) };
        downcast_mut::<Headless>(surface).present(submit)
    }

    unsafe fn create_command_buffer(
        &self,
        list: &CommandList,
        queue: QueueKind,
    ) -> Result<Option<Box<dyn CommandBuffer>>> {
        self.shared.hooks.before(Call::CreateCommandBuffer)?;
        if self.shared.hooks.runs_late() {
            // A borrowed translation could not be held back.
            return Ok(None);
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { self.shared.inner.create_command_buffer(&self.shared.unwrap(list), queue) }
    }
}

fn unwrap_groups<'a>(layout: &PipelineLayout<'a>) -> Vec<Option<&'a dyn BindGroupLayout>> {
    let unwrap = |group: &'a dyn BindGroupLayout| &*downcast::<WrappedLayout>(group).inner;
    layout.groups.iter().map(|group| group.map(unwrap)).collect()
}

struct WrappedBuffer {
    inner: Arc<BufferObject>,
    shared: Arc<Shared>,
}

// SAFETY: it passes calls on.
unsafe impl Buffer for WrappedBuffer {
    fn host_access(&self) -> HostAccess {
        self.inner.raw.host_access()
    }

    unsafe fn map(&self) -> Result<NonNull<u8>> {
        self.shared.hooks.before(Call::Map)?;
        // SAFETY: the caller's promises are passed on.
        unsafe { self.inner.raw.map() }
    }

    unsafe fn unmap(&self) {
        // SAFETY: the caller's promises are passed on.
        unsafe { self.inner.raw.unmap() }
    }
}

impl Drop for WrappedBuffer {
    fn drop(&mut self) {
        self.shared.hooks.freed(&self.inner);
    }
}

struct WrappedTexture {
    inner: Arc<TextureObject>,
    shared: Arc<Shared>,
}

// SAFETY: it passes calls on.
unsafe impl Texture for WrappedTexture {
    unsafe fn create_view(
        &self,
        descriptor: &TextureViewDescriptor,
    ) -> Result<Box<dyn TextureView>> {
        self.shared.hooks.before(Call::CreateView)?;
        // SAFETY: the caller's promises are passed on.
        unsafe { self.inner.raw.create_view(descriptor) }
    }
}

struct WrappedLayout {
    inner: Box<dyn BindGroupLayout>,
    shared: Arc<Shared>,
}

// SAFETY: it passes calls on.
unsafe impl BindGroupLayout for WrappedLayout {
    unsafe fn create_bind_group(
        &self,
        label: &str,
        entries: &[BindGroupEntry],
    ) -> Result<Box<dyn BindGroup>> {
        self.shared.hooks.before(Call::CreateBindGroup)?;
        let mut entries = entries.to_vec();
        for entry in &mut entries {
            if let BindingResource::Buffer { buffer, .. } = &mut entry.resource {
                *buffer = &*downcast::<WrappedBuffer>(*buffer).inner.raw;
            }
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { self.inner.create_bind_group(label, &entries) }
    }
}
