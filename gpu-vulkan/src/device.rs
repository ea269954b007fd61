//! The logical device.

use std::{ops::Deref, sync::Arc};

use ash::{ext::debug_utils, khr::push_descriptor, vk};
use gpu_core::{
    QueryType, QueueKind, SamplerDescriptor,
    backend::{
        self, BufferDescriptor, CommandList, ComputePipelineDescriptor, Needs,
        RenderPipelineDescriptor, Result, TextureDescriptor,
    },
};
use parking_lot::Mutex;

use crate::{
    adapter::Adapter,
    buffer::Buffer,
    command::Replay,
    error::from_vulkan,
    memory::Heap,
    pipeline::Pipeline,
    query::QuerySet,
    queue::Queue,
    sampler::{Sampler, Samplers},
    texture::Texture,
};

pub struct Device {
    queues: Vec<Queue>,
    pub shared: Arc<Shared>,
}

/// What every object needs of its device.
pub struct Shared {
    pub adapter: Adapter,
    pub push_descriptor: push_descriptor::Device,
    pub debug_utils: Option<debug_utils::Device>,
    pub heap: Mutex<Heap>,
    pub samplers: Mutex<Samplers>,
    /// Last, since the heap frees its memory when it is dropped.
    pub raw: RawDevice,
}

pub struct RawDevice(ash::Device);

impl Deref for RawDevice {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        // SAFETY: each of its objects held a reference to it, so they are all gone.
        unsafe { self.0.destroy_device(None) }
    }
}

impl Device {
    pub fn new(adapter: &Adapter) -> Result<Self> {
        let instance = &adapter.instance.raw;
        let queues: Vec<_> = (adapter.families.iter().enumerate())
            .map(|(index, &family)| {
                let count = if index == 1 && adapter.has_express_queue { 2 } else { 1 };
                vk::DeviceQueueCreateInfo::default()
                    .queue_family_index(family)
                    .queue_priorities(&[1.0; 2][..count])
            })
            .collect();
        let extensions: Vec<_> =
            adapter.features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = adapter.features.clone();
        let mut features = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the adapter offers each of these families, extensions and features.
        let raw = RawDevice(
            unsafe { instance.create_device(adapter.raw, &info, None) }.map_err(from_vulkan)?,
        );

        let shared = Arc::new(Shared {
            adapter: adapter.clone(),
            push_descriptor: push_descriptor::Device::new(instance, &raw),
            debug_utils: adapter
                .instance
                .extensions
                .contains(&debug_utils::NAME)
                .then(|| debug_utils::Device::new(instance, &raw)),
            heap: Mutex::new(Heap::new(adapter, &raw)?),
            samplers: Mutex::default(),
            raw,
        });
        Ok(Self { queues: Queue::all(&shared)?, shared })
    }
}

// SAFETY: each method does what the contract says, in the module that it calls.
unsafe impl backend::Device for Device {
    fn needs(&self) -> Needs {
        Needs {
            barriers: true,
            zeroing: true,
            widening: false,
            sharing: false,
            smallest_piece: 512 << 10,
        }
    }

    fn timestamp_period(&self) -> f32 {
        self.shared.adapter.limits.timestamp_period
    }

    fn queue(&self, kind: QueueKind) -> &dyn backend::Queue {
        &self.queues[kind as usize]
    }

    unsafe fn settle(&self) {
        // SAFETY: nothing is submitted meanwhile. On a lost device, a failure also ends all work.
        _ = unsafe { self.shared.raw.device_wait_idle() };
    }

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
        Ok(Box::new(crate::surface::Surface::new(&self.shared, &self.queues[0], window)?))
    }

    #[cfg(feature = "present")]
    unsafe fn present(
        &self,
        surface: &mut dyn backend::Surface,
        frame: &dyn backend::Texture,
        after: u64,
        signal: u64,
    ) -> Result<()> {
        let surface: &mut crate::surface::Surface = backend::downcast_mut(surface);
        surface.present(&self.queues[0], backend::downcast(frame), after, signal)
    }

    unsafe fn create_command_buffer(
        &self,
        list: &CommandList,
        queue: QueueKind,
    ) -> Result<Option<Box<dyn backend::CommandBuffer>>> {
        let family = self.queues[queue as usize].channel([list].into_iter()).family;
        Ok(Some(Box::new(Replay::new(&self.shared, list, family)?)))
    }
}
