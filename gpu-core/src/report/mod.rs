//! What a device tells of its own memory and time.

mod memory;
mod profile;
mod profiler;

pub use memory::MemoryReport;
pub use profile::{Profile, ProfileSpan, SpanKind};
pub use profiler::Profiler;
pub(crate) use profiler::Profilers;

/// A label as the last column of a table, where it cannot break a row.
fn cell(label: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    if label.is_empty() { "(unlabelled)".into() } else { label.chars().map(shown).collect() }
}
