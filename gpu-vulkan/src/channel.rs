//! One Vulkan queue, and the command buffers that it runs.

use std::{collections::VecDeque, sync::Arc};

use ash::vk;
use gpu_core::backend::{Cuts, Piece, Result, Work, downcast};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{
    command::{CommandBuffer, Replay},
    device::Shared,
    error::from_vulkan,
};

/// How many idle command buffers a queue keeps.
const SPARE: usize = 1024;

pub struct Channel {
    pub raw: vk::Queue,
    pub family: u32,
    /// Its lock is also the queue's.
    in_flight: Mutex<InFlight>,
    idle: Mutex<Vec<CommandBuffer>>,
    cuts: Cuts,
    device: Arc<Shared>,
}

/// Each command buffer that may be running, with the value at which it is done.
type InFlight = VecDeque<(u64, CommandBuffer)>;

/// A command buffer, and its owner unless a replay is.
type Translated = (vk::CommandBuffer, Option<CommandBuffer>);

/// What a submission waits for and signals.
pub struct Semaphores<'a> {
    pub waits: &'a [vk::SemaphoreSubmitInfo<'a>],
    /// The first is the timeline.
    pub signals: &'a [vk::SemaphoreSubmitInfo<'a>],
}

impl Channel {
    pub fn new(device: &Arc<Shared>, family: u32, index: u32) -> Self {
        // SAFETY: the device was created with this queue.
        let raw = unsafe { device.raw.get_device_queue(family, index) };
        Self {
            raw,
            family,
            in_flight: Mutex::default(),
            idle: Mutex::default(),
            cuts: Cuts {
                first: 32,
                longest: 512,
                shortest_remainder: 96,
                reuses_translations: true,
                sends_early: true,
                adapter: device.adapter.info.kind,
            },
            device: device.clone(),
        }
    }

    /// Translates and sends `work`. The timeline is known to have reached `seen`.
    pub fn submit(&self, work: &[Work], semaphores: Semaphores, seen: u64) -> Result<()> {
        let mut in_flight = self.in_flight.lock();
        self.recycle(&mut in_flight, seen);
        let in_flight = &mut *in_flight;
        self.cuts.parts(work).send(
            |_, part| self.translate(part),
            |ready, is_last| self.send(in_flight, ready, &semaphores, is_last),
        )
    }

    /// Translates a part, into a command buffer that has run if there is one.
    fn translate(&self, part: &[Piece]) -> Result<Translated> {
        if let [Piece { work: Work { list, translated: Some(replay) }, .. }] = *part {
            return Ok((downcast::<Replay>(replay).for_family(list, self.family)?, None));
        }
        let mut commands = self.command_buffer()?;
        commands.record(part, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)?;
        Ok((commands.raw, Some(commands)))
    }

    /// Sends parts of a submission, of which the last one signals.
    fn send(
        &self,
        in_flight: &mut InFlight,
        parts: impl IntoIterator<Item = Translated>,
        semaphores: &Semaphores,
        is_last: bool,
    ) -> Result<()> {
        let mut buffers = SmallVec::<[_; 4]>::new();
        for (raw, owner) in parts {
            buffers.push(vk::CommandBufferSubmitInfo::default().command_buffer(raw));
            in_flight.extend(owner.map(|owner| (semaphores.signals[0].value, owner)));
        }
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(semaphores.waits)
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(if is_last { semaphores.signals } else { &[] });
        // SAFETY: the lock is held, the command buffers are complete, and values only rise.
        unsafe { self.device.raw.queue_submit2(self.raw, &[info], vk::Fence::null()) }
            .map_err(from_vulkan)
    }

    fn command_buffer(&self) -> Result<CommandBuffer> {
        let idle = self.idle.lock().pop();
        idle.map_or_else(|| CommandBuffer::new(&self.device, self.family), Ok)
    }

    /// Sends what `record` records.
    #[cfg(feature = "present")]
    pub fn submit_own(
        &self,
        record: impl FnOnce(vk::CommandBuffer),
        semaphores: Semaphores,
    ) -> Result<()> {
        let (mut in_flight, mut commands) = (self.in_flight.lock(), self.command_buffer()?);
        commands.record_with(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT, |_, raw, _| {
            record(raw);
            Ok(())
        })?;
        self.send(&mut in_flight, [(commands.raw, Some(commands))], &semaphores, true)
    }

    fn recycle(&self, in_flight: &mut InFlight, seen: u64) {
        let mut idle = self.idle.lock();
        while let Some((_, done)) = in_flight.pop_front_if(|(value, _)| *value <= seen) {
            if idle.len() < SPARE {
                idle.push(done);
            }
        }
    }
}
