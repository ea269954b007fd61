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
    AdapterKind,
    backend::{self, Cuts, Result, Work},
};
use parking_lot::Mutex;

use crate::{
    adapter::kind,
    error::failed,
    shared::Shared,
    translate::{open_groups, translate},
};

pub struct Queue {
    pub raw: wgpu::Queue,
    /// Each submission that is not known to be done, with its timeline value.
    in_flight: Mutex<VecDeque<(u64, wgpu::SubmissionIndex)>>,
    completed: Arc<AtomicU64>,
    adapter: AdapterKind,
    device: Arc<Shared>,
}

impl Queue {
    pub fn new(device: &Arc<Shared>, raw: wgpu::Queue) -> Self {
        let (in_flight, completed) = Default::default();
        let adapter = kind(&device.raw.adapter_info());
        Self { raw, in_flight, completed, adapter, device: device.clone() }
    }

    fn cuts(&self, work: &[Work]) -> Cuts {
        // Short parts start the GPU sooner, but each cut of a render pass costs wgpu a new pass.
        let draws = work.iter().any(|work| !work.list.render_passes.is_empty());
        let length = if draws { 512 } else { 256 };
        // Parts of one length cut a replay in the same places each time.
        Cuts {
            first: length,
            longest: length,
            shortest_remainder: length / 2,
            reuses_translations: false,
            // An application may have destroyed what a later part uses.
            sends_early: self.device.adopted.is_none(),
            adapter: self.adapter,
        }
    }

    /// Sends parts of a submission. With a `signal`, they are its last.
    pub fn send(
        &self,
        parts: impl IntoIterator<Item = wgpu::CommandBuffer>,
        signal: Option<u64>,
    ) -> Result<()> {
        self.device.stranded.submitted();
        let index = self.device.scoped(|_| self.raw.submit(parts))?;
        let index = index.ok_or_else(|| failed("wgpu refused a submission"))?;
        let Some(signal) = signal else { return Ok(()) };
        let completed = self.completed.clone();
        self.raw.on_submitted_work_done(move || _ = completed.fetch_max(signal, Ordering::AcqRel));

        let (mut in_flight, completed) =
            (self.in_flight.lock(), self.completed.load(Ordering::Acquire));
        while in_flight.pop_front_if(|(value, _)| *value <= completed).is_some() {}
        in_flight.push_back((signal, index));
        Ok(())
    }
}

// SAFETY: wgpu orders its submissions, and makes their writes visible when a buffer is mapped.
unsafe impl backend::Queue for Queue {
    unsafe fn submit(&self, work: &[Work], _after: u64, signal: u64) -> Result<()> {
        let parts = self.cuts(work).parts(work);
        let groups = open_groups(&parts);
        parts.send(
            |index, part| self.device.scoped(|device| translate(device, part, &groups[index])),
            |ready, is_last| self.send(ready, is_last.then_some(signal)),
        )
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
