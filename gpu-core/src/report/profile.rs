//! What a profiler has measured, as a table and as a trace.

use std::{cmp::Reverse, collections::BTreeMap, fmt, time::Duration};

use serde_json::json;

use super::cell;
use crate::{Label, QueueKind};

/// The GPU time of submitted work. It prints as a table of the totals for each kind and label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Command buffer by command buffer as they started, each span before those within it.
    pub spans: Vec<ProfileSpan>,
}

/// A stretch of a queue's time: from when the commands before it are done to when its own are.
///
/// That includes the barrier ahead of it. Commands that need no barrier between them can overlap,
/// and each then counts only the time that it adds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileSpan {
    /// What it is the time of.
    pub kind: SpanKind,
    /// The label that [`SpanKind`] names, which may be empty.
    pub label: Label,
    /// The queue that it was submitted to.
    pub queue: QueueKind,
    /// The number of spans that it lies within.
    pub depth: u32,
    /// When it began, from the profile's first span.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

/// What a [`ProfileSpan`] is the time of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum SpanKind {
    /// A command buffer or one run of a replay, with its encoder's label.
    Commands,
    /// A pass that has a label, or a debug group outside a render pass.
    Group,
    /// One dispatch, with its pipeline's label.
    Dispatch,
    /// A render pass, with the labels of the pipelines that draw in it.
    RenderPass,
    /// One copy or clear.
    Transfer,
}

fn micros(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e3
}

impl Profile {
    /// The spans as JSON in Chrome's trace format, which Perfetto opens. Each queue is a track.
    pub fn chrome_trace(&self) -> String {
        let track = |queue: QueueKind| queue as u32 + 1;
        let names = QueueKind::ALL.into_iter().map(|queue| {
            let name = json!({ "name": format!("{queue:?} queue") });
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": track(queue), "args": name })
        });
        let spans = self.spans.iter().map(|span| {
            let kind = span.kind.to_string();
            let name = Some(span.label.as_str()).filter(|it| !it.is_empty()).unwrap_or(&kind);
            json!({
                "ph": "X", "name": name, "cat": kind, "pid": 1, "tid": track(span.queue),
                "ts": micros(span.start), "dur": micros(span.duration),
            })
        });
        let events: Vec<_> = names.chain(spans).map(|event| event.to_string()).collect();
        format!("{{\"traceEvents\":[\n{}\n]}}\n", events.join(",\n"))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = BTreeMap::<_, (Duration, u64)>::new();
        for span in &self.spans {
            let (total, count) = rows.entry((span.kind, span.label.as_str())).or_default();
            (*total, *count) = (*total + span.duration, *count + 1);
        }
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|&(_, (total, _))| Reverse(total));
        write!(f, "{:>14} {:>8} {:>12}  {:11}  label", "total µs", "count", "mean µs", "kind")?;
        for ((kind, label), (total, count)) in rows {
            let (total, mean) = (micros(total), micros(total) / count as f64);
            write!(f, "\n{total:>14.1} {count:>8} {mean:>12.1}  {kind:11}  {}", cell(label))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile() -> Profile {
        let span = |kind, label: &str, start, duration| ProfileSpan {
            kind,
            label: label.into(),
            queue: QueueKind::Compute,
            depth: 0,
            start: Duration::from_nanos(start),
            duration: Duration::from_nanos(duration),
        };
        let spans = vec![
            span(SpanKind::Transfer, "", 0, 1500),
            span(SpanKind::Dispatch, "\"},\\\n\0é", 1500, 1000),
            span(SpanKind::Dispatch, "\"},\\\n\0é", 2500, 4000),
        ];
        Profile { spans }
    }

    #[test]
    fn the_table_has_a_row_for_each_label() {
        let table = r#"      total µs    count      mean µs  kind         label
           5.0        2          2.5  dispatch     "},\\n\u{0}é
           1.5        1          1.5  transfer     (unlabelled)"#;
        assert_eq!(profile().to_string(), table);
    }

    #[test]
    fn labels_stay_text_in_a_trace() {
        let trace: serde_json::Value = serde_json::from_str(&profile().chrome_trace()).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        assert_eq!((events.len(), &events[1]["args"]["name"]), (5, &json!("Compute queue")));
        assert_eq!(events[2]["name"], "transfer");
        let expected = json!({
            "ph": "X", "name": "\"},\\\n\0é", "cat": "dispatch", "pid": 1, "tid": 2,
            "ts": 2.5, "dur": 4.0,
        });
        assert_eq!(events[4], expected);
    }
}
