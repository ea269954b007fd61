//! The check of indirect arguments on the GPU.
//!
//! Each indirect command gets a record in the list's scratch memory, and takes its arguments from
//! there. One dispatch fills the records of all commands whose arguments were last written at the
//! same point. After each submission the queue reads the records back.

use bytemuck::{Pod, Zeroable};

use super::{
    grid::FoldedGrid,
    verdicts::{RULE_DRAW, RULE_DRAW_INDEXED, RULE_THREADS, RULE_WORKGROUPS, Record, Report},
};
use crate::{
    BufferUsages, CommandError, Encoder, Limits, Result,
    backend::{
        Bound, BoundResource, BufferRange, Command, CommandList, Dispatch, DispatchIndirect,
        DrawIndirect, Span,
    },
    error::ensure,
    pipeline::InternalKernel,
    queue::SMALLEST_CHUNK,
    resource::Region,
};

/// The arguments of an indirect dispatch: workgroups on each axis, or threads for
/// `dispatch_threads_indirect`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DispatchIndirectArgs {
    /// The count on the first axis.
    pub x: u32,
    /// The count on the second axis.
    pub y: u32,
    /// The count on the third axis.
    pub z: u32,
}

/// An indirect command that is waiting for its check.
pub(super) struct Check {
    /// Its index in the list.
    pub command: usize,
    pub source: BufferRange,
    pub rule: Rule,
}

#[derive(Clone, Copy)]
pub(super) enum Rule {
    Workgroups,
    Threads {
        workgroup_size: [u32; 3],
    },
    Draw {
        indexed: bool,
        /// How many vertices or indices it may take, and how many instances.
        limits: [u32; 2],
        /// Whether that may be other than 0.
        first_instance: bool,
    },
}

/// That of `indirect.wgsl`.
const WORKGROUP_SIZE: usize = 64;

/// One check reads from at most this much of a buffer, which any adapter can bind.
const WINDOW: u64 = 64 << 20;

pub(crate) struct IndirectChecker {
    kernel: InternalKernel,
    /// Bytes from one record to the next: a multiple of both offset alignments.
    stride: u64,
    /// The same, counted in records.
    spacing: usize,
    group_limit: u32,
}

impl IndirectChecker {
    pub fn new(adapter: &Limits, device: &Limits) -> Self {
        let alignment = adapter
            .min_uniform_buffer_offset_alignment
            .max(adapter.min_storage_buffer_offset_alignment);
        let stride = u64::from(alignment).max(size_of::<Record>() as u64);
        let group_limit = device.max_compute_workgroups_per_dimension;
        let spacing = stride as usize / size_of::<Record>();
        let overrides = [("GROUP_LIMIT", group_limit.into()), ("SPACING", spacing as f64)];
        let kernel =
            InternalKernel::new("indirect check", include_str!("indirect.wgsl"), overrides);
        Self { kernel, stride, spacing, group_limit }
    }
}

/// Checks with the same key share a dispatch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BatchKey {
    /// The earliest place in the list, outside any render pass, where the arguments are final.
    position: usize,
    buffer: u32,
    window: u64,
}

/// Each check's index with its key, in order of key.
fn batch_keys(list: &CommandList, checks: &[Check]) -> Vec<(BatchKey, usize)> {
    let mut final_from = vec![0; list.memories()];
    let mut keys = Vec::with_capacity(checks.len());
    for unit in list.units() {
        // A render pass cannot write what it takes arguments from.
        for Check { source, .. } in
            checks[keys.len()..].iter().take_while(|it| it.command < unit.end)
        {
            let (buffer, window) = (source.buffer, source.offset / WINDOW);
            keys.push((
                BatchKey { position: final_from[buffer as usize], buffer, window },
                keys.len(),
            ));
        }
        for command in &list.commands[unit.clone()] {
            list.accesses(command, |access| {
                if access.writes {
                    final_from[access.memory] = unit.end;
                }
            });
        }
    }
    keys.sort_unstable();
    keys
}

impl Encoder {
    /// Checks that a slice can hold `needed` bytes of arguments, and returns those.
    #[inline(always)]
    pub(super) fn indirect_arguments(
        &mut self,
        slice: Region,
        needed: usize,
    ) -> Result<BufferRange> {
        slice.check(self.device(), BufferUsages::INDIRECT)?;
        slice.check_offset(4)?;
        let (size, needed) = (slice.size(), needed as u64);
        ensure!(
            size >= needed,
            CommandError::IndirectTooSmall { buffer: slice.label(), size, needed }
        );
        Ok(BufferRange { size: needed, ..self.recorder.range(slice) })
    }

    /// Adds the dispatches that check the list's indirect commands.
    pub(super) fn insert_checks(&mut self) -> Result<Option<Report>> {
        if self.checks.is_empty() {
            return Ok(None);
        }
        let IndirectChecker { stride, group_limit, .. } = self.device().0.indirect_checker;
        let (regions, origins) = (Vec::new(), Vec::with_capacity(self.checks.len()));
        let mut report = Report { regions, origins, stride: stride as usize, group_limit };

        let keys = batch_keys(&self.recorder.list, &self.checks);
        let (mut inserted, mut records) = (Vec::new(), Vec::new());
        for same_key in keys.chunk_by(|a, b| a.0 == b.0) {
            for batch in same_key.chunks((SMALLEST_CHUNK / stride) as usize) {
                let checks = batch.iter().map(|&(_, check)| check);
                inserted.push((
                    batch[0].0.position,
                    self.check_batch(checks, &mut records, &mut report)?,
                ));
            }
        }

        for pass in &mut self.recorder.list.render_passes {
            let shift = inserted.partition_point(|&(position, _)| position <= pass.commands.start);
            pass.commands = pass.commands.start + shift..pass.commands.end + shift;
        }
        let commands = &mut self.recorder.list.commands;
        // From the back, so that each command moves once.
        let mut end = commands.len();
        commands.resize(end + inserted.len(), Command::PopDebugGroup);
        for (earlier, &(position, dispatch)) in inserted.iter().enumerate().rev() {
            commands.copy_within(position..end, position + earlier + 1);
            commands[position + earlier] = Command::Dispatch(dispatch);
            end = position;
        }
        Ok(Some(report))
    }

    /// Stores a batch's records, points its commands at them, and returns the dispatch that fills them.
    fn check_batch(
        &mut self,
        batch: impl ExactSizeIterator<Item = usize> + Clone,
        records: &mut Vec<Record>,
        report: &mut Report,
    ) -> Result<Dispatch> {
        let device = &self.queue.device;
        let checker = &device.0.indirect_checker;
        let checks = batch.clone().map(|index| &self.checks[index]);
        let (mut buffer, mut start, mut end) = (0, u64::MAX, 0);
        for Check { source, .. } in checks.clone() {
            (buffer, start, end) =
                (source.buffer, start.min(source.offset), end.max(source.bytes().end));
        }
        start -= start % checker.stride;
        let source = BufferRange { buffer, offset: start, size: end - start };

        records.clear();
        for check in checks {
            let (rule, parameters) = match check.rule {
                Rule::Workgroups => (RULE_WORKGROUPS, [0; 4]),
                Rule::Threads { workgroup_size: [x, y, z] } => (RULE_THREADS, [x, y, z, 0]),
                Rule::Draw { indexed, limits: [elements, instances], first_instance } => {
                    let rule = if indexed { RULE_DRAW_INDEXED } else { RULE_DRAW };
                    (rule, [elements, instances, first_instance.into(), 0])
                }
            };
            let source_word = ((check.source.offset - start) / 4) as u32;
            records.push(Record { source_word, rule, parameters, ..Record::default() });
            records.extend(std::iter::repeat_n(Record::default(), checker.spacing - 1));
        }
        let bytes = bytemuck::cast_slice(records);
        let stored = self.scratch.store(device, &mut self.recorder, bytes, checker.stride)?;
        report.add_region(stored);

        let pipeline = self.recorder.compute_pipeline(checker.kernel.object(device)?);
        let list = &mut self.recorder.list;
        for (index, record) in batch.clone().zip(stored.bytes().step_by(checker.stride as usize)) {
            let field = |offset: usize, size| BufferRange {
                offset: record + offset as u64,
                size,
                ..stored
            };
            let check = &self.checks[index];
            let (Command::DispatchIndirect(DispatchIndirect { bound, arguments })
            | Command::DrawIndirect(DrawIndirect { bound, arguments, .. })) =
                &mut list.commands[check.command]
            else {
                unreachable!("a check is recorded with its command");
            };
            *arguments = field(std::mem::offset_of!(Record, arguments), check.source.size);
            if let Rule::Threads { .. } = check.rule {
                let grid = bound.bindings.range().end - 1;
                list.bindings[grid] =
                    BoundResource::Buffer(field(0, size_of::<FoldedGrid>() as u64));
            }
            report.origins.push((index, bound.pipeline));
        }
        let bindings =
            Span::append(&mut list.bindings, [source, stored].map(BoundResource::Buffer));
        Ok(Dispatch {
            bound: Bound { pipeline, bindings, ..Bound::default() },
            workgroups: [batch.len().div_ceil(WORKGROUP_SIZE) as u32, 1, 1],
        })
    }
}
