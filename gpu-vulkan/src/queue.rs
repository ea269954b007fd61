//! Queues, each with a timeline semaphore.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use ash::vk;
use gpu_core::{
    DeviceError,
    backend::{self, Result, Work, Workers},
};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{
    command::CommandBuffer,
    device::{Owned, Shared},
    error::from_vulkan,
    parts::{Part, SHORTEST_REMAINDER, split},
};

/// The GPU runs small commands a few times faster than one thread can translate them.
static TRANSLATORS: Workers = Workers::new("gpu-translate", 4);

/// How many idle command buffers a queue keeps.
const SPARE: usize = 1024;

pub struct Queue {
    raw: vk::Queue,
    family: u32,
    /// Each command buffer that may be running, with the value at which it is done.
    in_flight: Mutex<VecDeque<(u64, CommandBuffer)>>,
    idle: Mutex<Vec<CommandBuffer>>,
    timeline: Arc<Owned<vk::Semaphore>>,
    other_timeline: Arc<Owned<vk::Semaphore>>,
    /// The highest value that the timeline has been seen at.
    seen: AtomicU64,
    device: Arc<Shared>,
}

impl Queue {
    /// A queue for each of the adapter's families.
    pub fn all(device: &Arc<Shared>) -> Result<Vec<Self>> {
        let timeline = || {
            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: timeline semaphores are turned on.
            Owned::new(device, unsafe { device.raw.create_semaphore(&info, None) }).map(Arc::new)
        };
        let timelines = [timeline()?, timeline()?];
        let queue = |(index, &family): (usize, _)| {
            Ok(Self {
                // SAFETY: the device was created with one queue of this family.
                raw: unsafe { device.raw.get_device_queue(family, 0) },
                family,
                in_flight: Mutex::default(),
                idle: Mutex::default(),
                timeline: timelines[index].clone(),
                other_timeline: timelines[1 - index].clone(),
                seen: AtomicU64::new(0),
                device: device.clone(),
            })
        };
        device.adapter.families.iter().enumerate().map(queue).collect()
    }

    /// Translates a part, into a command buffer that has run if there is one.
    fn translate(&self, part: &Part) -> Result<Translated> {
        let pieces = match part {
            Part::Translated(raw) => return Ok((*raw, None)),
            Part::Pieces(pieces) => pieces,
        };
        let idle = self.idle.lock().pop();
        let mut commands =
            idle.map_or_else(|| CommandBuffer::new(&self.device, self.family), Ok)?;
        commands.record(pieces, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)?;
        Ok((commands.raw, Some(commands)))
    }

    fn recycle(&self, in_flight: &mut VecDeque<(u64, CommandBuffer)>) {
        let (seen, mut idle) = (self.seen.load(Ordering::Acquire), self.idle.lock());
        while let Some((_, done)) = in_flight.pop_front_if(|(value, _)| *value <= seen) {
            if idle.len() < SPARE {
                idle.push(done);
            }
        }
    }
}

// SAFETY: each list opens with a barrier from all earlier work and ends with one to the host, and the
// semaphore is signalled after that.
unsafe impl backend::Queue for Queue {
    unsafe fn submit(&self, work: &[Work], after: u64, signal: u64) -> Result<()> {
        let mut in_flight = self.in_flight.lock();
        self.recycle(&mut in_flight);

        let parts = split(work);
        let slots = std::iter::repeat_with(|| None).take(parts.len()).collect();
        let outbox = Mutex::new(Outbox { queue: self, after, signal, parts: slots, sent: 0 });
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
                // SAFETY: the lock is held. What was sent must end before its resources can go.
                _ = unsafe { self.device.raw.queue_wait_idle(self.raw) };
                return Err(DeviceError::Lost {
                    reason: format!("a submission stopped part way: {error}"),
                });
            }
            Err(_) => {}
        }
        result
    }

    unsafe fn completed(&self) -> Result<u64> {
        // SAFETY: it is this device's timeline semaphore.
        let value = unsafe { self.device.raw.get_semaphore_counter_value(self.timeline.raw) }
            .map_err(from_vulkan)?;
        if value > self.seen.load(Ordering::Relaxed) {
            self.seen.fetch_max(value, Ordering::AcqRel);
        }
        Ok(value)
    }

    unsafe fn wait(&self, value: u64, timeout: Option<Duration>) -> Result<bool> {
        let nanoseconds = timeout.and_then(|it| it.as_nanos().try_into().ok()).unwrap_or(u64::MAX);
        let (semaphores, values) = ([self.timeline.raw], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: it is this device's timeline semaphore.
        match unsafe { self.device.raw.wait_semaphores(&info, nanoseconds) } {
            Ok(()) => {
                self.seen.fetch_max(value, Ordering::AcqRel);
                Ok(true)
            }
            Err(vk::Result::TIMEOUT) => Ok(false),
            Err(error) => Err(from_vulkan(error)),
        }
    }
}

impl Drop for Queue {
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
    queue: &'a Queue,
    after: u64,
    signal: u64,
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
        let Queue { raw, timeline, other_timeline, device, .. } = self.queue;
        let at = |semaphore: &Owned<vk::Semaphore>, value| {
            let stages = vk::PipelineStageFlags2::ALL_COMMANDS;
            vk::SemaphoreSubmitInfo::default()
                .semaphore(semaphore.raw)
                .value(value)
                .stage_mask(stages)
        };
        let wait = (self.after > 0).then(|| at(other_timeline, self.after));
        let signal =
            (self.sent + ready.len() == self.parts.len()).then(|| at(timeline, self.signal));
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(wait.as_slice())
            .command_buffer_infos(&ready)
            .signal_semaphore_infos(signal.as_slice());
        // SAFETY: the lock is held, the command buffers are complete, and values only rise.
        unsafe { device.raw.queue_submit2(*raw, &[info], vk::Fence::null()) }
            .map_err(from_vulkan)?;
        self.sent += ready.len();
        Ok(())
    }
}
