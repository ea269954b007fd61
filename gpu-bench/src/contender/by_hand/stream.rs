//! Recording, submitting and waiting. The trials keep alive what they record, and stay in range.

use std::{
    slice,
    time::{Duration, Instant},
};

use anyhow::Result;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::device::{Device, Pipeline};
use crate::{
    contender::Entries,
    workload::{Groups, Queue, Slice},
};

/// How long a wait polls before it blocks, which costs tens of microseconds more.
const POLL: Duration = Duration::from_millis(1);

/// A queue with its own command buffers and timeline.
pub struct Stream<'a> {
    device: &'a Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    buffers: Vec<vk::CommandBuffer>,
    /// How many of `buffers` were recorded since the last reset.
    used: usize,
    timeline: vk::Semaphore,
    signalled: u64,
}

impl<'a> Stream<'a> {
    pub fn new(device: &'a Device, queue: Queue) -> Result<Self> {
        let (raw, family) = (&device.raw, device.family(queue));
        let (queue, pool, timeline) = Default::default();
        let mut stream =
            Self { device, queue, pool, buffers: Vec::new(), used: 0, timeline, signalled: 0 };
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: the device has a queue of this family, and timeline semaphores.
        unsafe {
            stream.queue = raw.get_device_queue(family, 0);
            stream.pool = raw.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                None,
            )?;
            stream.timeline = raw
                .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)?;
        }
        Ok(stream)
    }

    /// Frees all command buffers for reuse. Everything submitted must have been waited for.
    pub fn reset(&mut self) -> Result<()> {
        self.used = 0;
        // SAFETY: every run ends with a wait, so none is pending.
        Ok(unsafe {
            self.device.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
        }?)
    }

    pub fn record(&mut self, record: impl FnOnce(&Commands)) -> Result<vk::CommandBuffer> {
        self.record_with(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT, record)
    }

    /// Records commands that can be submitted again each time they have finished, until the next reset.
    pub fn record_reusable(&mut self, record: impl FnOnce(&Commands)) -> Result<vk::CommandBuffer> {
        self.record_with(vk::CommandBufferUsageFlags::empty(), record)
    }

    fn record_with(
        &mut self,
        flags: vk::CommandBufferUsageFlags,
        record: impl FnOnce(&Commands),
    ) -> Result<vk::CommandBuffer> {
        let device = &self.device.raw;
        if self.used == self.buffers.len() {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            // SAFETY: the pool is ours alone.
            self.buffers.extend(unsafe { device.allocate_command_buffers(&info) }?);
        }
        let raw = self.buffers[self.used];
        self.used += 1;
        // SAFETY: the buffer is new or was reset.
        unsafe {
            device.begin_command_buffer(raw, &vk::CommandBufferBeginInfo::default().flags(flags))
        }?;
        record(&Commands { device: self.device, raw });
        // SAFETY: it is recording.
        unsafe { device.end_command_buffer(raw) }?;
        Ok(raw)
    }

    /// Submits commands. With `signal`, their end is the timeline's next value.
    pub fn submit(&mut self, commands: vk::CommandBuffer, signal: bool) -> Result<()> {
        let value = [self.signalled + 1];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&value);
        let mut info = vk::SubmitInfo::default().command_buffers(slice::from_ref(&commands));
        if signal {
            info = info.signal_semaphores(slice::from_ref(&self.timeline)).push_next(&mut values);
        }
        // SAFETY: the commands are recorded and not pending, and one thread uses the queue.
        unsafe { self.device.raw.queue_submit(self.queue, &[info], vk::Fence::null()) }?;
        self.signalled += u64::from(signal);
        Ok(())
    }

    /// The last value that a submission will signal.
    pub fn signalled(&self) -> u64 {
        self.signalled
    }

    pub fn wait(&self) -> Result<()> {
        self.wait_for(self.signalled)
    }

    pub fn wait_for(&self, value: u64) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < POLL {
            // SAFETY: the semaphore is a live timeline.
            if unsafe { self.device.raw.get_semaphore_counter_value(self.timeline) }? >= value {
                return Ok(());
            }
        }
        let info = vk::SemaphoreWaitInfo::default()
            .semaphores(slice::from_ref(&self.timeline))
            .values(slice::from_ref(&value));
        // SAFETY: as above.
        Ok(unsafe { self.device.raw.wait_semaphores(&info, u64::MAX) }?)
    }

    /// Resets, records, submits and waits.
    pub fn run(&mut self, record: impl FnOnce(&Commands)) -> Result<()> {
        self.reset()?;
        let commands = self.record(record)?;
        self.submit(commands, true)?;
        self.wait()
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        let raw = self.device.idle();
        // SAFETY: the handles are ours or null, and not in use.
        unsafe {
            raw.destroy_command_pool(self.pool, None);
            raw.destroy_semaphore(self.timeline, None);
        }
    }
}

/// Makes the writes of some stages visible to the accesses of others.
#[derive(Clone, Copy)]
pub struct Barrier {
    from: Stage,
    to: Stage,
}

impl Barrier {
    pub const ALL: Self = Self { from: Stage::ALL_COMMANDS, to: Stage::ALL_COMMANDS };
    pub const DISPATCHES: Self = Self { from: Stage::COMPUTE_SHADER, to: Stage::COMPUTE_SHADER };
    pub const ARGUMENTS: Self = Self {
        from: Stage::COMPUTE_SHADER,
        to: Stage::from_raw(Stage::COMPUTE_SHADER.as_raw() | Stage::DRAW_INDIRECT.as_raw()),
    };
    pub const COPY_TO_DISPATCH: Self = Self { from: Stage::TRANSFER, to: Stage::COMPUTE_SHADER };
    pub const DISPATCH_TO_COPY: Self = Self { from: Stage::COMPUTE_SHADER, to: Stage::TRANSFER };
    pub const TO_HOST: Self = Self { from: Stage::TRANSFER, to: Stage::HOST };
}

/// The reads and the writes of some stages, named exactly, since a wider mask can cost a cache flush.
fn accesses(stages: Stage) -> (Access, Access) {
    let table = [
        (Stage::ALL_COMMANDS, Access::MEMORY_READ, Access::MEMORY_WRITE),
        (Stage::COMPUTE_SHADER, Access::SHADER_READ, Access::SHADER_WRITE),
        (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ, Access::NONE),
        (Stage::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE),
        (Stage::HOST, Access::HOST_READ, Access::NONE),
    ];
    let present = table.into_iter().filter(|&(stage, ..)| stages.contains(stage));
    present.fold(Default::default(), |(reads, writes), (_, read, write)| {
        (reads | read, writes | write)
    })
}

/// A command buffer that is recording.
pub struct Commands<'a> {
    device: &'a Device,
    pub raw: vk::CommandBuffer,
}

impl Commands<'_> {
    pub fn barrier(&self, Barrier { from, to }: Barrier) {
        let (reads, writes) = accesses(to);
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(accesses(from).1)
            .dst_access_mask(reads | writes);
        // SAFETY: every queue that computes has these stages.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                self.raw,
                from,
                to,
                Default::default(),
                &[memory],
                &[],
                &[],
            )
        }
    }

    /// Copies between two places, each a buffer and an offset.
    pub fn copy(&self, from: (vk::Buffer, u64), to: (vk::Buffer, u64), size: u64) {
        let region = vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size };
        // SAFETY: both ranges lie in live, distinct buffers.
        unsafe { self.device.raw.cmd_copy_buffer(self.raw, from.0, to.0, &[region]) }
    }

    pub fn bind(&self, pipeline: &Pipeline) {
        // SAFETY: the pipeline outlives the commands' use.
        unsafe {
            self.device.raw.cmd_bind_pipeline(
                self.raw,
                vk::PipelineBindPoint::COMPUTE,
                pipeline.raw,
            )
        }
    }

    /// Dispatches the bound pipeline. The set holds all its bindings, in order.
    pub fn dispatch(
        &self,
        pipeline: &Pipeline,
        buffers: &[vk::Buffer],
        set: &[Slice],
        groups: Groups,
    ) {
        let info = |slice: &Slice| vk::DescriptorBufferInfo {
            buffer: buffers[slice.buffer],
            offset: slice.offset,
            range: slice.size,
        };
        let infos: Entries<_> = set.iter().map(info).collect();
        let write = |(slice, info): (&Slice, _)| {
            vk::WriteDescriptorSet::default()
                .dst_binding(slice.binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .buffer_info(slice::from_ref(info))
        };
        let writes: Entries<_> = set.iter().zip(&infos).map(write).collect();
        let Device { raw: device, push, .. } = self.device;
        // SAFETY: the slices are aligned, in range and as large as the shader needs, and the counts are 1 or 2.
        unsafe {
            push.cmd_push_descriptor_set(
                self.raw,
                vk::PipelineBindPoint::COMPUTE,
                pipeline.layout,
                0,
                &writes,
            );
            match groups {
                Groups::Direct([x, y, z]) => device.cmd_dispatch(self.raw, x, y, z),
                Groups::Indirect(buffer) => {
                    device.cmd_dispatch_indirect(self.raw, buffers[buffer], 0)
                }
            }
        }
    }
}
