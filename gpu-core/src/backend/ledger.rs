//! The count of a device's memory, by label.

use std::{collections::hash_map::Entry, sync::Arc};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::Label;

/// The number of objects, and their bytes.
type Tally = (usize, u64);

#[derive(Default)]
pub(crate) struct Ledger(Mutex<FxHashMap<(MemoryKind, Label), Tally>>);

impl Ledger {
    pub fn charge(self: &Arc<Self>, kind: MemoryKind, label: &Label, bytes: u64) -> Charge {
        let mut tallies = self.0.lock();
        let tally = tallies.entry((kind, label.clone())).or_default();
        *tally = (tally.0 + 1, tally.1 + bytes);
        Charge { ledger: self.clone(), key: (kind, label.clone()), bytes }
    }

    pub fn uses(&self) -> Vec<MemoryUse> {
        let tallies = self.0.lock();
        let uses = tallies.iter().map(|((kind, label), &(count, bytes))| MemoryUse {
            kind: *kind,
            label: label.as_str().into(),
            count,
            bytes,
        });
        uses.collect()
    }
}

/// One object's part of the count, for as long as this lives.
pub(crate) struct Charge {
    ledger: Arc<Ledger>,
    key: (MemoryKind, Label),
    bytes: u64,
}

impl Drop for Charge {
    fn drop(&mut self) {
        let key = (self.key.0, std::mem::take(&mut self.key.1));
        if let Entry::Occupied(mut entry) = self.ledger.0.lock().entry(key) {
            match entry.get_mut() {
                (1, _) => _ = entry.remove(),
                (count, bytes) => (*count, *bytes) = (*count - 1, *bytes - self.bytes),
            }
        }
    }
}

/// The objects of one kind that have one label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// What they are.
    pub kind: MemoryKind,
    /// Their label, which may be empty.
    pub label: String,
    /// How many there are.
    pub count: usize,
    /// The size of their contents, without the driver's padding.
    pub bytes: u64,
}

/// What holds memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum MemoryKind {
    /// A [`Buffer`](crate::Buffer).
    Buffer,
    /// A [`Texture`](crate::Texture).
    Texture,
    /// The library's own staging and scratch memory.
    Internal,
}
