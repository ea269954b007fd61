//! A device's memory, by label.

use std::{cmp::Reverse, fmt};

use super::cell;
use crate::{Device, MemoryUse};

/// The memory that a device holds. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryReport {
    /// One for each kind and label, the largest first.
    pub uses: Vec<MemoryUse>,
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
