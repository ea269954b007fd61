//! Timing what is submitted. Lists are given their timestamps at submission, so it makes no
//! difference when they were recorded.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;

use super::{Profile, ProfileSpan};
use crate::{
    Buffer, Capabilities, Device, Error, Queue, QueueKind, Result,
    command::{Recording, Timing, timed},
};

/// One run of one list.
type Run = (QueueKind, Timing);

/// The runs that one profiler has not yet reported.
type Log = Mutex<Vec<Arc<Run>>>;

/// A device's profilers.
#[derive(Default)]
pub(crate) struct Profilers {
    any: AtomicBool,
    logs: Mutex<Vec<Arc<Log>>>,
}

impl Profilers {
    #[inline]
    pub fn are_on(&self) -> bool {
        self.any.load(Relaxed)
    }

    /// Calls `submit` with timed copies of `recordings`, and logs them if that succeeds.
    #[cold]
    pub fn time<T, R: FromIterator<Arc<Recording>>>(
        &self,
        queue: &Queue,
        recordings: &[Arc<Recording>],
        submit: impl FnOnce(R) -> Result<T>,
    ) -> Result<T> {
        let mut runs = Vec::new();
        let copies = recordings.iter().map(|original| {
            // Commands that a backend has recorded itself are not in the list.
            if original.list.commands.is_empty() {
                return Ok(original.clone());
            }
            let (copy, timing) = timed(&queue.device, original)?;
            runs.push(Arc::new((queue.kind(), timing)));
            Ok(Arc::new(copy))
        });
        let submitted = submit(copies.collect::<Result<_>>()?)?;
        self.logs.lock().iter().for_each(|log| log.lock().extend_from_slice(&runs));
        Ok(submitted)
    }

    fn edit(&self, edit: impl FnOnce(&mut Vec<Arc<Log>>)) {
        let mut logs = self.logs.lock();
        edit(&mut logs);
        self.any.store(!logs.is_empty(), Relaxed);
    }
}

/// Times on the GPU all that is submitted to a device's queues, from any thread, until it is dropped.
///
/// Timing slows submission down, and a [`Replay`](crate::Replay) is translated anew for each run.
/// A device without a profiler does none of that work.
pub struct Profiler {
    log: Arc<Log>,
    device: Device,
}

impl Device {
    /// Runs `work`, waits for the GPU, and returns the times of all that was submitted meanwhile. It
    /// needs [`Capabilities::TIMESTAMP_QUERY`].
    ///
    /// ```
    /// # use gpu_core::*;
    /// # fn f(gpu: Device, step: Replay) -> Result<()> {
    /// println!("{}", gpu.profile(|| gpu.queue().submit(&step))?);
    /// # Ok(()) }
    /// ```
    pub fn profile<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<Profile, E> {
        let profiler = self.profiler()?;
        work()?;
        Ok(profiler.take()?)
    }

    /// Starts a profiler, for work that no one closure holds. It needs
    /// [`Capabilities::TIMESTAMP_QUERY`].
    pub fn profiler(&self) -> Result<Profiler> {
        self.driver().alive()?;
        self.require(Capabilities::TIMESTAMP_QUERY, "the profiler")?;
        let log = Arc::<Log>::default();
        self.0.profilers.edit(|logs| logs.push(log.clone()));
        Ok(Profiler { log, device: self.clone() })
    }
}

impl Profiler {
    /// Blocks until the work that was submitted since the last call is done, and returns its times.
    /// It counts as a wait. After an error, the next call still has those times.
    pub fn take(&self) -> Result<Profile> {
        let runs = std::mem::take(&mut *self.log.lock());
        self.read(&runs).inspect_err(|_| _ = self.log.lock().splice(..0, runs))
    }

    fn read(&self, runs: &[Arc<Run>]) -> Result<Profile> {
        let mut timed = Vec::with_capacity(runs.len());
        for (queue, Timing { spans, results }) in runs.iter().map(|run| &**run) {
            let mut ticks = Vec::new();
            for buffer in results {
                ticks.extend(Buffer::<u64>::new(buffer.clone(), self.device.clone()).read()?);
            }
            // Vulkan does not promise that a later timestamp is larger.
            (1..ticks.len()).for_each(|index| ticks[index] = ticks[index].max(ticks[index - 1]));
            timed.push((*queue, spans, ticks));
        }
        timed.sort_by_key(|(.., ticks)| ticks[0]);

        let origin = timed.first().map_or(0, |(.., ticks)| ticks[0]);
        let period = f64::from(self.device.driver().timestamp_period);
        let time = |ticks: u64| Duration::from_nanos(((ticks - origin) as f64 * period) as u64);
        let spans = timed.iter().flat_map(|(queue, spans, ticks)| {
            spans.iter().map(move |span| ProfileSpan {
                kind: span.kind,
                label: span.label.clone(),
                queue: *queue,
                depth: span.depth,
                start: time(ticks[span.start]),
                duration: time(ticks[span.end]) - time(ticks[span.start]),
            })
        });
        Ok(Profile { spans: spans.collect() })
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.device.0.profilers.edit(|logs| logs.retain(|log| !Arc::ptr_eq(log, &self.log)));
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Profiler of {:?}", self.device)
    }
}
