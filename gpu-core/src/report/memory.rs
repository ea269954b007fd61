//! A device's memory, by label.

use std::{cmp::Reverse, fmt};

use super::cell;
use crate::Device;

/// The memory that a device holds. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryReport {
    /// One for each kind and label, the largest first.
    pub uses: Vec<MemoryUse>,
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

impl Device {
    /// The memory that this device holds now, by label. An object counts until it is freed: after
    /// its last handle, and after a wait or a later call has seen its work finish.
    pub fn memory_report(&self) -> MemoryReport {
        let mut uses = self.driver().ledger.uses();
        uses.sort_by(|a, b| {
            (Reverse(a.bytes), a.kind, &a.label).cmp(&(Reverse(b.bytes), b.kind, &b.label))
        });
        MemoryReport { uses }
    }
}

impl MemoryReport {
    /// The bytes of all uses.
    pub fn total_bytes(&self) -> u64 {
        self.uses.iter().map(|it| it.bytes).sum()
    }
}

impl fmt::Display for MemoryReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>14} {:>8}  {:8}  label", "bytes", "count", "kind")?;
        for MemoryUse { kind, label, count, bytes } in &self.uses {
            writeln!(f, "{bytes:>14} {count:>8}  {kind:8}  {}", cell(label))?;
        }
        let count: usize = self.uses.iter().map(|it| it.count).sum();
        write!(f, "{:>14} {count:>8}  total", self.total_bytes())
    }
}
