//! The device, which creates objects.

use std::{borrow::Cow, sync::Arc};

use gpu_core::{
    BindGroupLayoutEntry, QueryType, QueueKind, SamplerDescriptor,
    backend::{
        self, BufferDescriptor, CommandList, ComputePipelineDescriptor, Needs,
        RenderPipelineDescriptor, Result, TextureDescriptor,
    },
};

use crate::{
    bind_group::BindGroupLayout, buffer::Buffer, pipeline::Pipeline, query::QuerySet, queue::Queue,
    sampler::Sampler, shared::Shared, texture::Texture, translate::CommandBuffer,
};

pub struct Device {
    queue: Queue,
    shared: Arc<Shared>,
    /// What it was opened on, which a surface needs.
    pub origin: Option<(wgpu::Instance, wgpu::Adapter)>,
}

impl Device {
    pub fn new(shared: Arc<Shared>, queue: wgpu::Queue) -> Self {
        Self { queue: Queue::new(&shared, queue), shared, origin: None }
    }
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
            sharing: self.shared.adopted.is_some(),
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
        let origin = self
            .origin
            .as_ref()
            .ok_or_else(|| backend::failed("the device's adapter is not known"))?;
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
