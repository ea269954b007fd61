//! A wgpu device, with its errors caught.

use std::{
    borrow::Cow,
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use gpu_core::{
    BindGroupLayoutEntry, DeviceError, QueryType, QueueKind, SamplerDescriptor,
    backend::{
        self, BufferDescriptor, CommandList, ComputePipelineDescriptor, Needs,
        RenderPipelineDescriptor, Result, TextureDescriptor,
    },
};
use wgpu::{ErrorFilter, wgc::device::Device as CoreDevice};

use crate::{
    bind_group::BindGroupLayout,
    buffer::Buffer,
    error::{failed, from_wgpu},
    pipeline::Pipeline,
    query::QuerySet,
    queue::Queue,
    sampler::Sampler,
    stranded::Stranded,
    texture::Texture,
    translate::CommandBuffer,
};

thread_local! {
    /// The first error of this thread's current call. An error scope would take a microsecond more.
    static ERROR: Cell<Option<wgpu::Error>> = const { Cell::new(None) };
}

pub struct Device {
    queue: Queue,
    shared: Arc<Shared>,
    /// What it was opened on, which a surface needs.
    pub origin: Option<(wgpu::Instance, wgpu::Adapter)>,
}

/// What every object needs of its device.
pub struct Shared {
    pub raw: wgpu::Device,
    pub stranded: Stranded,
    /// Why the device was lost.
    lost: Arc<OnceLock<String>>,
    /// What is under an application's device, which tells of a loss without a callback.
    pub adopted: Option<Arc<CoreDevice>>,
}

impl Device {
    pub fn new(shared: Arc<Shared>, queue: wgpu::Queue) -> Self {
        Self { queue: Queue::new(&shared, queue), shared, origin: None }
    }
}

impl Shared {
    /// For a device of our own, whose callbacks are ours to set.
    pub fn new(raw: wgpu::Device) -> Self {
        let lost = Arc::new(OnceLock::new());
        let reason = lost.clone();
        raw.set_device_lost_callback(move |_, message| _ = reason.set(message));
        raw.on_uncaptured_error(Arc::new(|error| ERROR.set(ERROR.take().or(Some(error)))));
        Self { raw, stranded: Stranded::default(), lost, adopted: None }
    }

    /// For an application's device.
    pub fn adopted(raw: wgpu::Device, core: Arc<CoreDevice>) -> Self {
        Self { raw, stranded: Stranded::default(), lost: Arc::default(), adopted: Some(core) }
    }

    pub fn alive(&self) -> Result<()> {
        if self.adopted.as_ref().is_some_and(|core| !core.is_valid()) {
            _ = self.lost.set("wgpu has lost or destroyed it".into());
        }
        self.lost.get().map_or(Ok(()), |reason| Err(DeviceError::Lost { reason: reason.clone() }))
    }

    /// Makes wgpu calls, and returns the error that they would otherwise panic with.
    pub fn scoped<T>(&self, call: impl FnOnce(&wgpu::Device) -> T) -> Result<T> {
        let (value, error) = match self.adopted {
            None => (call(&self.raw), ERROR.take()),
            Some(_) => in_error_scopes(&self.raw, call),
        };
        self.alive()?;
        error.map_or(Ok(value), |error| Err(from_wgpu(error)))
    }

    /// Makes wgpu let go of [`Stranded`] buffers, which a later poll then frees.
    pub fn release_stranded(&self) -> Result<()> {
        self.stranded.submitted();
        self.scoped(|device| _ = device.queue().submit([]))
    }

    /// Polls, and says whether that did not time out.
    pub fn poll(&self, how: wgpu::PollType) -> Result<bool> {
        // Polling a lost device would free its buffers, even those that are mapped.
        self.alive()?;
        // wgpu panics here when it finds the device lost.
        let polled = catch_unwind(AssertUnwindSafe(|| self.raw.poll(how)));
        let polled = polled.inspect_err(|_| _ = self.lost.set("wgpu could not poll it".into()));
        self.alive()?;
        match polled {
            Ok(Ok(_)) => Ok(true),
            Ok(Err(error)) if !matches!(error, wgpu::PollError::Timeout) => Err(failed(error)),
            _ => Ok(false),
        }
    }
}

fn in_error_scopes<T>(
    device: &wgpu::Device,
    call: impl FnOnce(&wgpu::Device) -> T,
) -> (T, Option<wgpu::Error>) {
    // The last is popped first, and the others may only follow from its error.
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let value = call(device);
    let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
    (value, errors.fold(None, Option::or))
}

/// A label in the form that wgpu takes, through `as_deref`.
pub fn label(label: &str) -> Option<Cow<'_, str>> {
    (!label.is_empty()).then(|| backend::without_nul(label))
}

// SAFETY: each method does what the contract says, in the module that it calls.
unsafe impl backend::Device for Device {
    fn needs(&self) -> Needs {
        Needs {
            barriers: false,
            zeroing: false,
            widening: true,
            prompt_writes: self.shared.adopted.is_some(),
            smallest_piece: 4 << 20,
        }
    }

    fn timestamp_period(&self) -> f32 {
        self.queue.raw.get_timestamp_period()
    }

    fn queue(&self, _: QueueKind) -> &dyn backend::Queue {
        &self.queue
    }

    /// wgpu keeps alive whatever its work uses.
    unsafe fn settle(&self) {}

    unsafe fn create_buffer(
        &self,
        descriptor: &BufferDescriptor,
    ) -> Result<Box<dyn backend::Buffer>> {
        Ok(Box::new(Buffer::new(&self.shared, descriptor)?))
    }

    unsafe fn create_texture(
        &self,
        descriptor: &TextureDescriptor,
    ) -> Result<Box<dyn backend::Texture>> {
        Ok(Box::new(Texture::new(&self.shared, descriptor)?))
    }

    unsafe fn create_sampler(
        &self,
        descriptor: &SamplerDescriptor,
    ) -> Result<Box<dyn backend::Sampler>> {
        Ok(Box::new(Sampler::new(&self.shared, descriptor)?))
    }

    unsafe fn create_bind_group_layout(
        &self,
        label: &str,
        entries: &[BindGroupLayoutEntry],
    ) -> Result<Option<Box<dyn backend::BindGroupLayout>>> {
        Ok(Some(Box::new(BindGroupLayout::new(&self.shared, label, entries)?)))
    }

    unsafe fn create_compute_pipeline(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> Result<Box<dyn backend::ComputePipeline>> {
        Ok(Box::new(Pipeline::compute(&self.shared, descriptor)?))
    }

    unsafe fn create_render_pipeline(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> Result<Box<dyn backend::RenderPipeline>> {
        Ok(Box::new(Pipeline::render(&self.shared, descriptor)?))
    }

    unsafe fn create_query_set(
        &self,
        label: &str,
        ty: QueryType,
        count: u32,
    ) -> Result<Box<dyn backend::QuerySet>> {
        Ok(Box::new(QuerySet::new(&self.shared, label, ty, count)?))
    }

    #[cfg(feature = "present")]
    unsafe fn create_surface(
        &self,
        window: &Arc<dyn backend::Window>,
    ) -> Result<Box<dyn backend::Surface>> {
        let origin =
            self.origin.as_ref().ok_or_else(|| failed("the device's adapter is not known"))?;
        Ok(Box::new(crate::surface::Surface::new(&self.shared, origin, window)?))
    }

    #[cfg(feature = "present")]
    unsafe fn present(
        &self,
        surface: &mut dyn backend::Surface,
        frame: &dyn backend::Texture,
        _after: u64,
        signal: u64,
    ) -> Result<()> {
        let surface: &mut crate::surface::Surface = backend::downcast_mut(surface);
        surface.present(&self.queue, &backend::downcast::<Texture>(frame).raw, signal)
    }

    unsafe fn create_command_buffer(
        &self,
        _: &CommandList,
        _: QueueKind,
    ) -> Result<Option<Box<dyn backend::CommandBuffer>>> {
        Ok(Some(Box::new(CommandBuffer::default())))
    }
}
