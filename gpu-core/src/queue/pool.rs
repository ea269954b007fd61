//! Reusable buffers for staging and scratch memory.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    BufferUsages, Label, MemoryKind, Result,
    backend::{BufferObject, driver::Driver},
};

pub(crate) const SMALLEST_CHUNK: u64 = 64 << 10;
/// Large transfers move in pieces of at most this size.
pub(crate) const LARGEST_CHUNK: u64 = 4 << 20;

/// Buffers whose sizes are powers of two.
pub(crate) struct Pool {
    label: Label,
    usages: BufferUsages,
    /// The most bytes that it keeps, leased or free, and that [`try_lease`](Self::try_lease) reaches.
    capacity: u64,
    smallest: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By size class.
    free: Vec<Vec<Arc<BufferObject>>>,
    free_bytes: u64,
    leased_bytes: u64,
}

fn class(size: u64) -> usize {
    size.ilog2() as usize
}

impl State {
    fn take(&mut self, class: usize) -> Option<Arc<BufferObject>> {
        let buffer = self.free.get_mut(class)?.pop()?;
        self.free_bytes -= buffer.size;
        Some(buffer)
    }

    fn shrink_to(&mut self, capacity: u64) {
        for class in (0..self.free.len()).rev() {
            while self.free_bytes + self.leased_bytes > capacity && self.take(class).is_some() {}
        }
    }
}

impl Pool {
    pub fn new(label: &str, usages: BufferUsages, capacity: u64, smallest: u64) -> Arc<Self> {
        Arc::new(Self { label: label.into(), usages, capacity, smallest, state: Mutex::default() })
    }

    /// A buffer of at least `size` bytes, even past the capacity.
    pub fn lease(self: &Arc<Self>, driver: &Driver, size: u64) -> Result<Lease> {
        Ok(self.lease_within(driver, size, u64::MAX)?.expect("there is no limit"))
    }

    /// A buffer of at least `size` bytes, or `None` if too much is leased already. One that is larger
    /// than the capacity is leased alone.
    pub fn try_lease(self: &Arc<Self>, driver: &Driver, size: u64) -> Result<Option<Lease>> {
        self.lease_within(driver, size, self.capacity)
    }

    fn lease_within(
        self: &Arc<Self>,
        driver: &Driver,
        size: u64,
        limit: u64,
    ) -> Result<Option<Lease>> {
        let size = size.next_power_of_two().max(self.smallest);
        let mut state = self.state.lock();
        if state.leased_bytes > 0 && state.leased_bytes + size > limit {
            return Ok(None);
        }
        state.leased_bytes += size;
        let reused = state.take(class(size));
        state.shrink_to(self.capacity);
        drop(state);

        let buffer = match reused {
            Some(buffer) => buffer,
            None => {
                let created =
                    driver.create_buffer(&self.label, size, self.usages, MemoryKind::Internal);
                let buffer = created.inspect_err(|_| self.state.lock().leased_bytes -= size)?;
                // Only bytes that a leaseholder has written are ever read.
                buffer.history.take_zeroing();
                buffer
            }
        };
        Ok(Some(Lease { buffer, pool: self.clone() }))
    }

    /// Frees the buffers that are not leased.
    pub fn trim(&self) {
        self.state.lock().shrink_to(0);
    }
}

/// The only user of a pooled buffer, until it is dropped.
pub(crate) struct Lease {
    buffer: Arc<BufferObject>,
    pool: Arc<Pool>,
}

impl Lease {
    pub fn buffer(&self) -> &Arc<BufferObject> {
        &self.buffer
    }

    pub fn is_from(&self, pool: &Arc<Pool>) -> bool {
        Arc::ptr_eq(&self.pool, pool)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (size, mut state) = (self.buffer.size, self.pool.state.lock());
        state.leased_bytes -= size;
        state.free_bytes += size;
        if state.free.len() <= class(size) {
            state.free.resize_with(class(size) + 1, Vec::new);
        }
        state.free[class(size)].push(self.buffer.clone());
        state.shrink_to(self.pool.capacity);
    }
}
