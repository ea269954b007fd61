//! The contract's queues, each a timeline semaphore over one or two of Vulkan's.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use ash::vk;
use gpu_core::backend::{self, CommandList, Result, Stages, Work};
use smallvec::SmallVec;

use crate::{
    channel::{Channel, Semaphores},
    device::Shared,
    error::from_vulkan,
    owned::Owned,
};

pub struct Queue {
    pub home: Channel,
    /// A compute queue that does the main queue's work until some of it needs graphics. A submission
    /// there takes half as long. Moving costs a wait, so the work moves once and stays.
    express: Option<Channel>,
    /// The last value that was submitted before the move.
    moved_after: OnceLock<u64>,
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
        let queue = |(index, &family): (usize, _)| Self {
            home: Channel::new(device, family, 0),
            express: (index == 0 && device.adapter.has_express_queue)
                .then(|| Channel::new(device, device.adapter.families[1], 1)),
            moved_after: OnceLock::new(),
            timeline: timelines[index].clone(),
            other_timeline: timelines[1 - index].clone(),
            seen: AtomicU64::new(0),
            device: device.clone(),
        };
        Ok(device.adapter.families.iter().enumerate().map(queue).collect())
    }

    /// Where `lists` would run if they were submitted now.
    pub fn channel<'a>(&self, mut lists: impl Iterator<Item = &'a CommandList>) -> &Channel {
        let compute = Stages::TRANSFER | Stages::COMPUTE | Stages::INDIRECT;
        let is_compute =
            |list: &CommandList| compute.contains(list.stages) && list.textures.is_empty();
        let express = self
            .express
            .as_ref()
            .filter(|_| self.moved_after.get().is_none() && lists.all(is_compute));
        express.unwrap_or(&self.home)
    }

    /// What the submission that signals `signal` must wait for, if it goes to `channel`.
    fn waits(
        &self,
        channel: &Channel,
        after: u64,
        signal: u64,
    ) -> SmallVec<[vk::SemaphoreSubmitInfo<'static>; 2]> {
        let mut waits = SmallVec::from_iter((after > 0).then(|| at(&self.other_timeline, after)));
        if self.express.is_some() && std::ptr::eq(channel, &self.home) {
            let last = *self.moved_after.get_or_init(|| signal - 1);
            waits.extend((signal == last + 1).then(|| at(&self.timeline, last)));
        }
        waits
    }

    /// Submits what `record` records to the graphics queue, and signals a binary semaphore too.
    #[cfg(feature = "present")]
    pub fn submit_own(
        &self,
        record: impl FnOnce(vk::CommandBuffer),
        done: &Owned<vk::Semaphore>,
        after: u64,
        signal: u64,
    ) -> Result<()> {
        let (waits, signals) =
            (self.waits(&self.home, after, signal), [at(&self.timeline, signal), at(done, 0)]);
        self.home.submit_own(record, Semaphores { waits: &waits, signals: &signals })
    }
}

fn at(semaphore: &Owned<vk::Semaphore>, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
    let stages = vk::PipelineStageFlags2::ALL_COMMANDS;
    vk::SemaphoreSubmitInfo::default().semaphore(semaphore.raw).value(value).stage_mask(stages)
}

// SAFETY: each list opens with a barrier from all earlier work and ends with one to the host, and the
// semaphore is signalled after that.
unsafe impl backend::Queue for Queue {
    unsafe fn submit(&self, work: &[Work], after: u64, signal: u64) -> Result<()> {
        let channel = self.channel(work.iter().map(|work| work.list));
        let waits = self.waits(channel, after, signal);
        let semaphores = Semaphores { waits: &waits, signals: &[at(&self.timeline, signal)] };
        channel.submit(work, semaphores, self.seen.load(Ordering::Acquire))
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
