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
    backend::{self, Result, Work, downcast},
};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{
    command::{CommandBuffer, CommandPool},
    descriptors::DescriptorArena,
    device::{Owned, Shared},
    error::from_vulkan,
    translate::Translator,
};

/// A long list goes out in parts, so that the GPU works while the rest is translated. The first part
/// is short to start it early, and later ones are longer, since each costs a submission.
const FIRST_PART: usize = 64;
const LONGEST_PART: usize = 512;

pub struct Queue {
    raw: vk::Queue,
    state: Mutex<State>,
    timeline: Arc<Owned<vk::Semaphore>>,
    other_timeline: Arc<Owned<vk::Semaphore>>,
    /// The highest value that the timeline has been seen at.
    seen: AtomicU64,
    device: Arc<Shared>,
}

struct State {
    in_flight: VecDeque<(u64, Transient)>,
    pool: CommandPool,
}

/// What one submission uses up.
#[derive(Default)]
struct Transient {
    commands: SmallVec<[vk::CommandBuffer; 2]>,
    descriptors: DescriptorArena,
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
                state: Mutex::new(State {
                    in_flight: VecDeque::new(),
                    pool: CommandPool::new(device, family)?,
                }),
                timeline: timelines[index].clone(),
                other_timeline: timelines[1 - index].clone(),
                seen: AtomicU64::new(0),
                device: device.clone(),
            })
        };
        device.adapter.families.iter().enumerate().map(queue).collect()
    }
}

// SAFETY: each list opens with a barrier from all earlier work and ends with one to the host, and the
// semaphore is signalled after that.
unsafe impl backend::Queue for Queue {
    unsafe fn submit(&self, work: &[Work], after: u64, signal: u64) -> Result<()> {
        let State { in_flight, pool } = &mut *self.state.lock();
        let seen = self.seen.load(Ordering::Acquire);
        while let Some((_, done)) = in_flight.pop_front_if(|(value, _)| *value <= seen) {
            pool.recycle(&done.commands);
        }

        let mut sender = Sender {
            queue: self,
            pool,
            after,
            used: Transient::default(),
            ready: SmallVec::new(),
            open: None,
            has_sent: false,
        };
        match sender.send_all(work, signal) {
            Ok(()) => {
                in_flight.push_back((signal, sender.used));
                Ok(())
            }
            Err(error) if sender.has_sent => {
                // SAFETY: the lock is held. What was sent must end before its resources can go.
                _ = unsafe { self.device.raw.queue_wait_idle(self.raw) };
                Err(DeviceError::Lost { reason: format!("a submission stopped part way: {error}") })
            }
            Err(error) => {
                sender.pool.free(&sender.used.commands);
                Err(error)
            }
        }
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

/// One submission on its way out, while the queue's lock is held.
struct Sender<'a> {
    queue: &'a Queue,
    pool: &'a mut CommandPool,
    after: u64,
    used: Transient,
    /// The command buffers of the next part.
    ready: SmallVec<[vk::CommandBufferSubmitInfo<'static>; 4]>,
    /// The one that is being recorded.
    open: Option<vk::CommandBuffer>,
    has_sent: bool,
}

impl Sender<'_> {
    fn send_all(&mut self, work: &[Work], signal: u64) -> Result<()> {
        let mut part = FIRST_PART;
        for Work { list, translated } in work {
            if let Some(translated) = translated {
                self.close()?;
                self.add(downcast::<CommandBuffer>(*translated).raw);
                continue;
            }
            let mut translator = Translator::new(&self.queue.device, list);
            // A short remainder is not worth a part of its own.
            while translator.remaining() > part + FIRST_PART {
                translator.translate(self.open()?, &mut self.used.descriptors, part)?;
                self.send(None)?;
                part = (part * 2).min(LONGEST_PART);
            }
            translator.translate(self.open()?, &mut self.used.descriptors, usize::MAX)?;
        }
        self.send(Some(signal))
    }

    fn open(&mut self) -> Result<vk::CommandBuffer> {
        if let Some(commands) = self.open {
            return Ok(commands);
        }
        let commands = self.pool.begin(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)?;
        self.used.commands.push(commands);
        Ok(*self.open.insert(commands))
    }

    fn close(&mut self) -> Result<()> {
        if let Some(commands) = self.open.take() {
            // SAFETY: it is being recorded.
            unsafe { self.queue.device.raw.end_command_buffer(commands) }.map_err(from_vulkan)?;
            self.add(commands);
        }
        Ok(())
    }

    fn add(&mut self, commands: vk::CommandBuffer) {
        self.ready.push(vk::CommandBufferSubmitInfo::default().command_buffer(commands));
    }

    fn send(&mut self, signal: Option<u64>) -> Result<()> {
        self.close()?;
        let Queue { raw, timeline, other_timeline, device, .. } = self.queue;
        let at = |semaphore: &Owned<vk::Semaphore>, value| {
            let stages = vk::PipelineStageFlags2::ALL_COMMANDS;
            vk::SemaphoreSubmitInfo::default()
                .semaphore(semaphore.raw)
                .value(value)
                .stage_mask(stages)
        };
        let wait = (self.after > 0).then(|| at(other_timeline, self.after));
        let signal = signal.map(|value| at(timeline, value));
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(wait.as_slice())
            .command_buffer_infos(&self.ready)
            .signal_semaphore_infos(signal.as_slice());
        // SAFETY: the lock is held, the command buffers are complete, and values only rise.
        unsafe { device.raw.queue_submit2(*raw, &[info], vk::Fence::null()) }
            .map_err(from_vulkan)?;
        self.ready.clear();
        self.has_sent = true;
        Ok(())
    }
}
