//! A copy of a finished list with timestamps between its commands, for the profiler.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use super::{Recorder, Recording};
use crate::{
    BufferUsages, Device, Label, MemoryKind, QUERY_SET_MAX_QUERIES, QueryType, Result, SpanKind,
    backend::{BufferObject, Command, CommandList, Draw, DrawIndirect, Query},
    resource::Region,
};

/// Where one run of a list leaves its times, and what they are the times of.
pub(crate) struct Timing {
    /// Each before those that lie within it.
    pub spans: Vec<Timed>,
    /// The timestamps in order, in ticks.
    pub results: Vec<Arc<BufferObject>>,
}

pub(crate) struct Timed {
    pub kind: SpanKind,
    pub label: Label,
    pub depth: u32,
    /// The numbers of its first timestamp and its last.
    pub start: usize,
    pub end: usize,
}

/// A list's spans. Timestamp `n` is written when the first `n` units of work are done.
#[derive(Default)]
struct Spans {
    all: Vec<Timed>,
    open: Vec<usize>,
    now: usize,
}

impl Spans {
    fn open(&mut self, kind: SpanKind, label: Label) {
        let (depth, now) = (self.open.len() as u32, self.now);
        self.open.push(self.all.len());
        self.all.push(Timed { kind, label, depth, start: now, end: now });
    }

    fn close(&mut self) {
        self.all[self.open.pop().expect("groups are balanced")].end = self.now;
    }
}

/// The kind and the label of a unit of commands, if it is work.
fn work(list: &CommandList, unit: Range<usize>) -> Option<(SpanKind, Label)> {
    let dispatch = |pipeline: u32| list.compute_pipelines[pipeline as usize].label.clone();
    Some(match list.commands[unit.start] {
        Command::Dispatch(it) => (SpanKind::Dispatch, dispatch(it.bound.pipeline)),
        Command::DispatchIndirect(it) => (SpanKind::Dispatch, dispatch(it.bound.pipeline)),
        Command::BeginRenderPass(_) => {
            let pipelines = list.commands[unit].iter().filter_map(|command| match *command {
                Command::Draw(Draw { bound, .. })
                | Command::DrawIndirect(DrawIndirect { bound, .. }) => {
                    Some(list.render_pipelines[bound.pipeline as usize].label.as_str())
                }
                _ => None,
            });
            let labels = Vec::from_iter(BTreeSet::from_iter(pipelines));
            (SpanKind::RenderPass, labels.join(", ").as_str().into())
        }
        Command::PushDebugGroup(_)
        | Command::PopDebugGroup
        | Command::DebugMarker(_)
        | Command::WriteTimestamp(_) => return None,
        _ => (SpanKind::Transfer, Label::default()),
    })
}

/// The same work as `original`, for one submission, with query sets of its own.
pub(crate) fn timed(device: &Device, original: &Arc<Recording>) -> Result<(Recording, Timing)> {
    let (old, driver) = (&original.list, device.driver());
    let mut recorder = Recorder { list: old.clone(), ..Recorder::default() };
    let list = &mut recorder.list;
    let (first_set, per_set) = (old.query_sets.len(), QUERY_SET_MAX_QUERIES as usize);
    let query = |number: usize| Query {
        set: (first_set + number / per_set) as u32,
        index: (number % per_set) as u32,
    };

    let mut spans = Spans::default();
    list.commands = vec![Command::WriteTimestamp(query(0))];
    spans.open(SpanKind::Commands, old.label.clone());
    for unit in old.units() {
        let start = list.commands.len();
        list.commands.extend_from_slice(&old.commands[unit.clone()]);
        match old.commands[unit.start] {
            Command::PushDebugGroup(text) => spans.open(SpanKind::Group, old.text(text).into()),
            Command::PopDebugGroup => spans.close(),
            Command::BeginRenderPass(pass) => {
                list.render_passes[pass as usize].commands = start..list.commands.len()
            }
            _ => {}
        }
        if let Some((kind, label)) = work(old, unit) {
            spans.open(kind, label);
            spans.now += 1;
            spans.close();
            list.commands.push(Command::WriteTimestamp(query(spans.now)));
        }
    }
    spans.close();

    let (label, mut results) = (Label::from("profiler"), Vec::new());
    for first in (0..=spans.now).step_by(per_set) {
        let count = (spans.now + 1 - first).min(per_set);
        let size = (count * size_of::<u64>()) as u64;
        let usages = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        let create = || driver.create_buffer(&label, size, usages, MemoryKind::Internal);
        let buffer = device.0.queues.allocate(create)?;
        // The list writes all of it.
        buffer.history.take_zeroing();
        let set =
            driver.create_query_set(label.clone(), QueryType::Timestamp, count as u32, &buffer)?;
        recorder.list.query_sets.push(set);
        let destination = recorder.range(Region::new(&buffer, 0, size));
        recorder.push(Command::ResolveQueries { first: query(first), destination });
        results.push(buffer);
    }
    let recording = recorder.finish(driver.needs, Vec::new()).in_place_of(original);
    Ok((recording, Timing { spans: spans.all, results }))
}
