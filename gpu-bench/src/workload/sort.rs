//! The `sort` example.

#[path = "../../shared-examples/sort/sorter.rs"]
pub mod sorter;

use std::sync::OnceLock;

/// Sorts random keys that are already on the device.
pub struct Sort {
    pub len: usize,
    sorted: OnceLock<Vec<u32>>,
}

impl Sort {
    pub fn new(len: usize) -> Self {
        Self { len, sorted: OnceLock::new() }
    }

    pub fn bytes(&self) -> u64 {
        4 * self.len as u64
    }

    pub fn keys(&self) -> Vec<u32> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..self.len).map(|_| random.u32(..)).collect()
    }

    pub(super) fn sorted(&self) -> &[u32] {
        self.sorted.get_or_init(|| {
            let mut keys = self.keys();
            keys.sort_unstable();
            keys
        })
    }
}
