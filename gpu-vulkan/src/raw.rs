//! Vulkan's own handles, for programs that record some commands themselves.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use gpu_core::{
    Binding, Buffer, Queue, QueueKind, Result, Submission, Texture,
    backend::{Backend, downcast, interop},
};

use crate::{
    Vulkan,
    command::{CommandBuffer, Replay},
    device::Device,
};

/// The Vulkan objects under a [`Device`](gpu_core::Device).
///
/// Getting a handle is safe, and every use of one is `unsafe`. A handle stays the library's: never
/// destroy it, and use it only while what it came from is alive. Destroy the objects that you create
/// on the device before its last handle is dropped.
///
/// The queues stay the library's too, so reach them through [`submit`](Self::submit) alone. That
/// also rules out `vkDeviceWaitIdle`: call [`wait_idle`](gpu_core::Device::wait_idle).
#[derive(Clone, Copy)]
pub struct RawVulkan<'a> {
    gpu: &'a gpu_core::Device,
    device: &'a Device,
}

impl<'a> RawVulkan<'a> {
    /// Fails if another backend opened `gpu`.
    pub fn new(gpu: &'a gpu_core::Device) -> Result<Self> {
        Ok(Self { gpu, device: interop::device(gpu, Vulkan.name())? })
    }

    /// The loader.
    pub fn entry(&self) -> &'a ash::Entry {
        &self.device.shared.adapter.instance.loader
    }

    /// The Vulkan 1.3 instance, which lasts as long as the process.
    pub fn instance(&self) -> &'a ash::Instance {
        &self.device.shared.adapter.instance.raw
    }

    /// The adapter.
    pub fn physical_device(&self) -> vk::PhysicalDevice {
        self.device.shared.adapter.raw
    }

    /// The device. It has `synchronization2`, timeline semaphores, and the features that its
    /// [`Capabilities`](gpu_core::Capabilities) stand for.
    pub fn device(&self) -> &'a ash::Device {
        &self.device.shared.raw
    }

    /// The family of the main queue, and then that of the compute queue if it is a dedicated one.
    /// The library's buffers and images are shared between them concurrently.
    pub fn queue_families(&self) -> &'a [u32] {
        &self.device.shared.adapter.families
    }

    /// A buffer's handle. It has Vulkan's usage for each of its own, and both transfer usages.
    pub fn buffer<T>(&self, buffer: &Buffer<T>) -> Result<vk::Buffer> {
        let object = interop::buffer_object(self.gpu, buffer)?;
        Ok(downcast::<crate::buffer::Buffer>(&*object.raw).handle.raw)
    }

    /// A texture's handle. It has Vulkan's usage for each of its own, and both transfer usages.
    pub fn image(&self, texture: &Texture) -> Result<vk::Image> {
        let object = interop::texture_object(self.gpu, texture)?;
        Ok(downcast::<crate::texture::Texture>(&*object.raw).handle.raw)
    }

    /// Submits the commands that `record` puts in a command buffer, which is begun and ended for it.
    ///
    /// They take their turn like any other submission to `queue`, and count as writing all of each
    /// buffer and texture in `uses`. So those are zeroed if new, hold every earlier write, and stay
    /// alive, and later work and reads see the result. Barriers come before and after the commands.
    ///
    /// # Safety
    ///
    /// - The commands are valid Vulkan on that queue's family, with their own barriers between them.
    /// - `uses` names each of the library's buffers and textures that they touch.
    /// - They leave those initialised, and each image in the `GENERAL` layout, in which they find it.
    /// - Your own objects that they use live until the submission is done.
    pub unsafe fn submit(
        &self,
        queue: QueueKind,
        uses: &[Binding],
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<Submission> {
        let queue: Queue = match queue {
            QueueKind::Main => self.gpu.queue(),
            QueueKind::Compute => self.gpu.compute_queue(),
        };
        let record = |lane: QueueKind| {
            let family = self.queue_families()[lane as usize];
            let mut commands = CommandBuffer::new(&self.device.shared, family)?;
            commands.record_with(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT, |_, raw, _| {
                self.barrier(raw, Stage::ALL_COMMANDS, Access::MEMORY_READ | Access::MEMORY_WRITE);
                record(raw);
                self.barrier(raw, Stage::HOST, Access::HOST_READ);
                Ok(())
            })?;
            Ok(Box::new(Replay::recorded(commands, family)) as _)
        };
        // SAFETY: the caller's, with the barriers that every list has. A list with every stage runs
        // on its queue's own family.
        unsafe { interop::submit(&queue, uses, record) }
    }

    /// A barrier from all earlier writes.
    fn barrier(&self, commands: vk::CommandBuffer, stage: Stage, access: Access) {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_stage_mask(stage)
            .dst_access_mask(access)];
        let info = vk::DependencyInfo::default().memory_barriers(&barriers);
        // SAFETY: this thread is recording the command buffer, outside any render pass.
        unsafe { self.device().cmd_pipeline_barrier2(commands, &info) }
    }
}

impl std::fmt::Debug for RawVulkan<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "RawVulkan({})", self.gpu.info())
    }
}
