//! One Vulkan queue, and the command buffers that it runs.

use std::{collections::VecDeque, sync::Arc};

use ash::vk;
use gpu_core::{
    AdapterKind, DeviceError,
    backend::{Result, Work, Workers},
};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{
    command::CommandBuffer,
    device::Shared,
    error::from_vulkan,
    parts::{Part, SHORTEST_REMAINDER, split},
};

/// The GPU runs small commands a few times faster than one thread can translate them.
static TRANSLATORS: Workers = Workers::new("gpu-translate", 4);

/// How many idle command buffers a queue keeps.
const SPARE: usize = 1024;

pub struct Channel {
    pub raw: vk::Queue,
    pub family: u32,
    /// Each command buffer that may be running, with the value at which it is done. Its lock is also
    /// the queue's.
    in_flight: Mutex<VecDeque<(u64, CommandBuffer)>>,
    idle: Mutex<Vec<CommandBuffer>>,
    device: Arc<Shared>,
}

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
            device: device.clone(),
        }
    }

    /// Translates and sends `work`. The timeline is known to have reached `seen`.
    pub fn submit(&self, work: &[Work], semaphores: Semaphores, seen: u64) -> Result<()> {
        let mut in_flight = self.in_flight.lock();
        self.recycle(&mut in_flight, seen);

        // An integrated GPU may draw in tiles, and store and load them all at each cut of a pass.
        let parts =
            split(work, self.family, self.device.adapter.info.kind != AdapterKind::Integrated)?;
        let signal = semaphores.signals[0].value;
        let slots = std::iter::repeat_with(|| None).take(parts.len()).collect();
        let outbox = Mutex::new(Outbox { channel: self, semaphores, parts: slots, sent: 0 });
        let translate = |(index, part)| {
            let translated = self.translate(part)?;
            outbox.lock().parts[index] = Some(translated);
            Ok(())
        };
        let untranslated = work.iter().filter(|work| work.translated.is_none());
        let is_long =
            untranslated.map(|work| work.list.commands.len()).sum::<usize>() > SHORTEST_REMAINDER;
        let send = || outbox.lock().send();
        let result = match is_long {
            true => TRANSLATORS
                .for_each(parts.iter().enumerate(), |part| translate(part).and_then(|()| send())),
            false => parts.iter().enumerate().try_for_each(translate).and_then(|()| send()),
        };

        let Outbox { parts, sent, .. } = outbox.into_inner();
        match result {
            Ok(()) => {
                in_flight.extend(parts.into_iter().filter_map(|part| Some((signal, part?.1?))))
            }
            Err(error) if sent > 0 => {
                // SAFETY: one thread at a time submits to a device. A loss frees the resources of
                // every queue, so the work on all of them must end first.
                _ = unsafe { self.device.raw.device_wait_idle() };
                return Err(DeviceError::Lost {
                    reason: format!("a submission stopped part way: {error}"),
                });
            }
            Err(_) => {}
        }
        result
    }

    /// Translates a part, into a command buffer that has run if there is one.
    fn translate(&self, part: &Part) -> Result<Translated> {
        let pieces = match part {
            Part::Translated(raw) => return Ok((*raw, None)),
            Part::Pieces(pieces) => pieces,
        };
        let mut commands = self.command_buffer()?;
        commands.record(pieces, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)?;
        Ok((commands.raw, Some(commands)))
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
        let (signal, parts) =
            (semaphores.signals[0].value, smallvec::smallvec![Some((commands.raw, None))]);
        Outbox { channel: self, semaphores, parts, sent: 0 }.send()?;
        in_flight.push_back((signal, commands));
        Ok(())
    }

    fn recycle(&self, in_flight: &mut VecDeque<(u64, CommandBuffer)>, seen: u64) {
        let mut idle = self.idle.lock();
        while let Some((_, done)) = in_flight.pop_front_if(|(value, _)| *value <= seen) {
            if idle.len() < SPARE {
                idle.push(done);
            }
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // SAFETY: `&mut self` keeps other threads from the queue. Unlike a wait for the timeline,
        // this also covers a device that was lost while the other queue was running.
        _ = unsafe { self.device.raw.queue_wait_idle(self.raw) };
    }
}

/// A command buffer, and its owner unless a replay is.
type Translated = (vk::CommandBuffer, Option<CommandBuffer>);

/// The parts of one submission, which can be translated in any order but must be sent in order.
struct Outbox<'a> {
    channel: &'a Channel,
    semaphores: Semaphores<'a>,
    parts: SmallVec<[Option<Translated>; 3]>,
    sent: usize,
}

impl Outbox<'_> {
    /// Sends the parts that are next and ready. The last one signals.
    fn send(&mut self) -> Result<()> {
        let ready: SmallVec<[_; 4]> = (self.parts[self.sent..].iter().map_while(Option::as_ref))
            .map(|&(raw, _)| vk::CommandBufferSubmitInfo::default().command_buffer(raw))
            .collect();
        if ready.is_empty() {
            return Ok(());
        }
        let Channel { raw, device, .. } = self.channel;
        let is_last = self.sent + ready.len() == self.parts.len();
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(self.semaphores.waits)
            .command_buffer_infos(&ready)
            .signal_semaphore_infos(if is_last { self.semaphores.signals } else { &[] });
        // SAFETY: the lock is held, the command buffers are complete, and values only rise.
        unsafe { device.raw.queue_submit2(*raw, &[info], vk::Fence::null()) }
            .map_err(from_vulkan)?;
        self.sent += ready.len();
        Ok(())
    }
}
