//! What a device's two queues share: the schedule, the waits on it, and pooled memory.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};

use super::{
    Lease, SMALLEST_CHUNK,
    alarm::Alarm,
    order::Point,
    patience::Patience,
    pool::Pool,
    schedule::{Recordings, Schedule},
};
use crate::{
    AdapterInfo, BufferUsages, CommandError, DeviceError, Error, MemoryKind, QueueKind, Result,
    backend::{BufferObject, driver::Driver},
    error::ensure,
};

/// The most bytes of staging memory that a device's writes and blocking reads hold, half each.
pub const STAGING_LIMIT: u64 = 128 << 20;

/// What is kept for reuse of the memory that lists and unfinished async reads hold.
const SPARE_MEMORY: u64 = 32 << 20;

/// Any number of async reads can be unfinished, so each takes little more than it needs.
const SMALLEST_READBACK: u64 = 1 << 10;

/// Compressed textures are zeroed in pieces of this size, which holds the longest row.
const ZEROS: u64 = 1 << 20;

/// How long to sleep before asking again for staging memory that other threads hold.
const RETRY: Duration = Duration::from_micros(100);

/// A program that never waits still frees finished work, on one submission in this many.
const POLL_EVERY: u64 = 8;

pub(crate) struct Queues {
    pub(super) alarms: [Alarm; 2],
    pub(super) schedule: Mutex<Schedule>,
    pub(super) uploads: Arc<Pool>,
    pub(super) downloads: Arc<Pool>,
    /// For reads that cannot wait for room.
    pub(super) readbacks: Arc<Pool>,
    scratch: Arc<Pool>,
    zeros: OnceLock<Arc<BufferObject>>,
    patience: Patience,
    pub(super) driver: Arc<Driver>,
}

impl Queues {
    pub fn new(driver: &Arc<Driver>, info: &AdapterInfo) -> Self {
        use BufferUsages as Usages;
        let readbacks = Pool::new("readback", Usages::MAP_READ, SPARE_MEMORY, SMALLEST_READBACK);
        let scratch = Usages::COPY_SRC | Usages::UNIFORM | Usages::INDIRECT | Usages::QUERY_RESOLVE;
        Self {
            alarms: QueueKind::ALL.map(|queue| Alarm::new(driver, queue)),
            schedule: Mutex::new(Schedule::new(driver, &readbacks)),
            uploads: Pool::new(
                "upload",
                Usages::MAP_WRITE | Usages::COPY_SRC,
                STAGING_LIMIT / 2,
                SMALLEST_CHUNK,
            ),
            downloads: Pool::new("download", Usages::MAP_READ, STAGING_LIMIT / 2, SMALLEST_CHUNK),
            readbacks,
            scratch: Pool::new("scratch", scratch, SPARE_MEMORY, SMALLEST_CHUNK),
            zeros: OnceLock::new(),
            patience: Patience::new(info.kind),
            driver: driver.clone(),
        }
    }

    pub(super) fn submit(&self, queue: QueueKind, lists: Recordings) -> Result<Point> {
        let mut schedule = self.schedule.lock();
        let point = schedule.submit(queue, lists)?;
        // The work is on its way whatever happens here, and a wait will meet the same error.
        if point[queue].is_multiple_of(POLL_EVERY) {
            _ = schedule.poll(1).and_then(|()| retire(schedule));
        }
        Ok(point)
    }

    /// Sends pending writes, and returns where all work is done.
    pub fn flush(&self) -> Result<Point> {
        let mut schedule = self.schedule.lock();
        schedule.flush()?;
        Ok(schedule.order.end())
    }

    /// Sends pending writes, and returns where `queue`'s work is done.
    pub(super) fn flush_queue(&self, queue: QueueKind) -> Result<Point> {
        let mut schedule = self.schedule.lock();
        schedule.flush()?;
        Ok(schedule.order.latest(queue))
    }

    pub(super) fn has_reached(&self, point: Point) -> Result<bool> {
        self.driver.alive()?;
        for queue in QueueKind::ALL {
            if !self.driver.has_reached(queue, point[queue])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn wait(&self, point: Point, timeout: Option<Duration>) -> Result<()> {
        let start = Instant::now();
        while !self.has_reached(point)? {
            let waited = start.elapsed();
            if let Some(timeout) = timeout {
                ensure!(waited < timeout, DeviceError::TimedOut { timeout });
            }
            if self.patience.polls_again(waited) {
                continue;
            }
            let behind = |&queue: &QueueKind| self.driver.known_completed(queue) < point[queue];
            if let Some(queue) = QueueKind::ALL.into_iter().find(behind) {
                self.driver.wait(queue, point[queue], timeout.map(|timeout| timeout - waited))?;
            }
        }
        self.patience.note(start.elapsed());
        Ok(())
    }

    /// Frees what finished work kept, and fails if the work up to `point`, which is done, skipped a
    /// command that has not been reported yet.
    pub(super) fn report(&self, point: Point) -> Result<()> {
        let mut schedule = self.schedule.lock();
        let done = schedule.retire()?;
        let skips = schedule.take_skips(point);
        drop((schedule, done));
        ensure!(skips.is_empty(), CommandError::IndirectSkipped { skips });
        Ok(())
    }

    pub fn wait_and_report(&self, point: Point, timeout: Option<Duration>) -> Result<()> {
        self.wait(point, timeout)?;
        self.report(point)
    }

    /// Allocates device memory. If there is none, frees what work in flight and the pools hold, and
    /// tries once more.
    pub fn allocate<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        if let Some(schedule) = self.schedule.try_lock() {
            schedule.poll(0)?;
            retire(schedule)?;
        }
        match allocate() {
            Err(Error::Device(DeviceError::OutOfMemory)) => {
                self.wait(self.flush()?, None)?;
                retire(self.schedule.lock())?;
                for pool in [&self.uploads, &self.downloads, &self.readbacks, &self.scratch] {
                    pool.trim();
                }
                allocate()
            }
            result => result,
        }
    }

    /// A buffer that nothing writes.
    pub fn zeros(&self) -> Result<&Arc<BufferObject>> {
        if let Some(zeros) = self.zeros.get() {
            return Ok(zeros);
        }
        let (usages, kind) = (BufferUsages::COPY_SRC, MemoryKind::Internal);
        let create = || self.driver.create_buffer(&"zeros".into(), ZEROS, usages, kind);
        let zeros = self.allocate(create)?;
        Ok(self.zeros.get_or_init(|| zeros))
    }

    pub fn lease_scratch(&self, size: u64) -> Result<Lease> {
        self.allocate(|| self.scratch.lease(&self.driver, size))
    }

    /// Leases staging memory, waiting for earlier transfers to give some back if need be.
    pub(super) fn lease_staging(
        &self,
        pool: &Arc<Pool>,
        queue: QueueKind,
        size: u64,
    ) -> Result<Lease> {
        loop {
            if let Some(lease) = self.allocate(|| pool.try_lease(&self.driver, size))? {
                return Ok(lease);
            }
            let mut schedule = self.schedule.lock();
            schedule.flush()?;
            let oldest = schedule.oldest_holder(pool, queue);
            drop(schedule);
            match oldest {
                Some(oldest) => self.wait(oldest, None)?,
                // Other threads hold it all, for copies or for reads.
                None => std::thread::sleep(RETRY),
            }
            retire(self.schedule.lock())?;
        }
    }
}

#[cfg(feature = "present")]
impl Queues {
    pub(crate) fn present(
        &self,
        surface: &mut dyn crate::backend::Surface,
        frame: &Arc<crate::backend::TextureObject>,
    ) -> Result<Point> {
        self.schedule.lock().present(surface, frame)
    }

    pub fn without_submissions<T>(&self, call: impl FnOnce() -> T) -> T {
        let _schedule = self.schedule.lock();
        call()
    }
}

/// Frees what finished work kept, outside the lock.
fn retire(mut schedule: MutexGuard<Schedule>) -> Result<()> {
    let done = schedule.retire();
    drop(schedule);
    done.map(drop)
}

impl Drop for Queues {
    fn drop(&mut self) {
        // The GPU must stop using the memory before it is freed.
        let end = self.schedule.get_mut().order.end();
        while self.wait(end, None).is_err() && self.driver.alive().is_ok() {
            std::thread::yield_now();
        }
        self.driver.settle();
    }
}
