//! Counts what the front end asks of a backend.

use std::{collections::BTreeMap, sync::Arc};

use gpu_core::backend::{self, BufferObject};
use parking_lot::Mutex;

use crate::wrapper::{Call, Hooks};

#[derive(Clone, Default)]
pub struct Counts {
    pub calls: BTreeMap<Call, usize>,
    /// Bytes in the buffers that are alive, and the most that there have been.
    pub bytes: u64,
    pub peak_bytes: u64,
}

/// [`Hooks`] that only count. Clones share their counts.
#[derive(Clone, Default)]
pub struct Census {
    counts: Arc<Mutex<Counts>>,
    late: bool,
}

impl Census {
    /// One that also holds work back.
    pub fn late() -> Self {
        Self { late: true, ..Self::default() }
    }

    pub fn counts(&self) -> Counts {
        self.counts.lock().clone()
    }

    pub fn calls(&self, call: Call) -> usize {
        self.counts.lock().calls.get(&call).copied().unwrap_or(0)
    }

    /// How many adapters and devices still hold a clone.
    pub fn holders(&self) -> usize {
        Arc::strong_count(&self.counts) - 1
    }
}

impl Hooks for Census {
    fn before(&self, call: Call) -> backend::Result<()> {
        *self.counts.lock().calls.entry(call).or_default() += 1;
        Ok(())
    }

    fn created(&self, buffer: &BufferObject) {
        let mut counts = self.counts.lock();
        counts.bytes += buffer.size;
        counts.peak_bytes = counts.peak_bytes.max(counts.bytes);
    }

    fn freed(&self, buffer: &BufferObject) {
        self.counts.lock().bytes -= buffer.size;
    }

    fn runs_late(&self) -> bool {
        self.late
    }
}
