//! The wrapper's queues, which pass work on at once or hold it back.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use gpu_core::{
    QueueKind,
    backend::{CommandList, Queue, Result, Work},
};

use super::{Call, device::Shared};

pub(super) struct WrappedQueue {
    pub kind: QueueKind,
    pub shared: Arc<Shared>,
}

// SAFETY: it passes calls on; see `Hooks` for what they may change.
unsafe impl Queue for WrappedQueue {
    unsafe fn submit(&self, work: &[Work], mut after: u64, signal: u64) -> Result<()> {
        let Self { kind, shared } = self;
        shared.hooks.before(Call::Submit)?;
        let mut lists: Vec<_> = work.iter().map(|work| shared.unwrap(work.list)).collect();
        shared.hooks.submission(&mut lists, &mut after);
        if shared.hooks.runs_late() {
            shared.backlog.lock().waiting[*kind as usize].push_back(Held { lists, after });
            return Ok(());
        }
        let work: Vec<_> =
            work.iter().zip(&lists).map(|(work, list)| Work { list, ..*work }).collect();
        // SAFETY: the caller's promises are passed on.
        unsafe { shared.inner.queue(*kind).submit(&work, after, signal) }
    }

    unsafe fn completed(&self) -> Result<u64> {
        let Self { kind, shared } = self;
        shared.hooks.before(Call::Completed)?;
        let mut value = match shared.hooks.runs_late() {
            true => shared.backlog.lock().completed[*kind as usize],
            // SAFETY: the caller's promises are passed on.
            false => unsafe { shared.inner.queue(*kind).completed() }?,
        };
        shared.hooks.completed(&mut value);
        Ok(value)
    }

    unsafe fn wait(&self, value: u64, timeout: Option<Duration>) -> Result<bool> {
        let Self { kind, shared } = self;
        shared.hooks.before(Call::Wait)?;
        match shared.hooks.runs_late() {
            true => shared.backlog.lock().run(shared, *kind, value).map(|()| true),
            // SAFETY: the caller's promises are passed on.
            false => unsafe { shared.inner.queue(*kind).wait(value, timeout) },
        }
    }
}

struct Held {
    lists: Vec<CommandList>,
    after: u64,
}

/// The submissions that a late device has not run yet.
#[derive(Default)]
pub(super) struct Backlog {
    waiting: [VecDeque<Held>; 2],
    completed: [u64; 2],
}

impl Backlog {
    /// Runs just what `kind` needs to reach `value`, all of it on the inner main queue.
    fn run(&mut self, shared: &Shared, kind: QueueKind, value: u64) -> Result<()> {
        while self.completed[kind as usize] < value {
            let held = self.waiting[kind as usize].pop_front().expect("the value was submitted");
            self.run(shared, kind.other(), held.after)?;
            let work: Vec<_> =
                held.lists.iter().map(|list| Work { list, translated: None }).collect();
            let (queue, signal) =
                (shared.inner.queue(QueueKind::Main), self.completed.iter().sum::<u64>() + 1);
            // SAFETY: the backlog's lock admits one thread, and the lists hold their objects.
            unsafe { queue.submit(&work, 0, signal) }?;
            // SAFETY: the value has just been submitted.
            unsafe { queue.wait(signal, None) }?;
            self.completed[kind as usize] += 1;
        }
        Ok(())
    }
}
