//! wgpu's one queue, with a timeline over its submission indices.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use gpu_core::{
    DeviceError,
    backend::{self, Result, Work, downcast},
};
use parking_lot::Mutex;

use crate::{
    device::Shared,
    error::failed,
    translate::{CommandBuffer, Kept, Translator},
};

/// A long list goes out in parts, so that the GPU works while the rest is translated.
const PART: usize = 512;

pub struct Queue {
    pub raw: wgpu::Queue,
    /// Each submission that is not known to be done, with its timeline value.
    in_flight: Mutex<VecDeque<(u64, wgpu::SubmissionIndex)>>,
    completed: Arc<AtomicU64>,
    device: Arc<Shared>,
}

impl Queue {
    pub fn new(device: &Arc<Shared>, raw: wgpu::Queue) -> Self {
        Self { raw, in_flight: Mutex::default(), completed: Arc::default(), device: device.clone() }
    }

    /// Makes the submission that signals `signal`, with a function like [`send`](Self::send).
    pub fn submit_with(
        &self,
        signal: u64,
        send: impl FnOnce(&wgpu::Device, &mut bool) -> Option<wgpu::SubmissionIndex>,
    ) -> Result<()> {
        let mut has_sent = false;
        self.device.stranded.submitted();
        let index = self.device.scoped(|device| send(device, &mut has_sent));
        let index = match index
            .and_then(|index| index.ok_or_else(|| failed("wgpu refused a submission")))
        {
            Err(error) if has_sent => {
                return Err(DeviceError::Lost {
                    reason: format!("a submission stopped part way: {error}"),
                });
            }
            index => index?,
        };
        let completed = self.completed.clone();
        self.raw.on_submitted_work_done(move || _ = completed.fetch_max(signal, Ordering::AcqRel));

        let (mut in_flight, completed) =
            (self.in_flight.lock(), self.completed.load(Ordering::Acquire));
        while in_flight.pop_front_if(|(value, _)| *value <= completed).is_some() {}
        in_flight.push_back((signal, index));
        Ok(())
    }

    /// Sends the work, and returns its last part's index. Sets `has_sent` if a part has gone.
    fn send(
        &self,
        device: &wgpu::Device,
        work: &[Work],
        has_sent: &mut bool,
    ) -> Option<wgpu::SubmissionIndex> {
        let new_encoder = || device.create_command_encoder(&Default::default());
        let mut encoder = new_encoder();
        for Work { list, translated } in work {
            let mut kept = translated.map(|it| downcast::<CommandBuffer>(it).0.lock());
            let mut fresh = Kept::default();
            let mut translator =
                Translator::new(device, list, kept.as_deref_mut().unwrap_or(&mut fresh));
            while translator.remaining() > PART + PART / 2 {
                translator.translate(&mut encoder, PART);
                self.raw.submit([std::mem::replace(&mut encoder, new_encoder()).finish()]);
                *has_sent = true;
            }
            translator.translate(&mut encoder, usize::MAX);
        }
        self.raw.submit([encoder.finish()])
    }
}

// SAFETY: wgpu orders its submissions, and makes their writes visible when a buffer is mapped.
unsafe impl backend::Queue for Queue {
    unsafe fn submit(&self, work: &[Work], _after: u64, signal: u64) -> Result<()> {
        self.submit_with(signal, |device, has_sent| self.send(device, work, has_sent))
    }

    unsafe fn completed(&self) -> Result<u64> {
        self.device.poll(wgpu::PollType::Poll)?;
        Ok(self.completed.load(Ordering::Acquire))
    }

    unsafe fn wait(&self, value: u64, timeout: Option<Duration>) -> Result<bool> {
        let in_flight = self.in_flight.lock();
        let Ok(position) = in_flight.binary_search_by_key(&value, |&(value, _)| value) else {
            return Ok(true);
        };
        let submission_index = Some(in_flight[position].1.clone());
        drop(in_flight);
        self.device.poll(wgpu::PollType::Wait { submission_index, timeout })
    }
}
