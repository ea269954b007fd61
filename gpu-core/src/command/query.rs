//! Writing and resolving queries.
//!
//! Each set has a buffer of results, and a list copies there the queries that it has written. So a
//! query that was never written is never resolved, and sets are ordered and read as buffers are.

use std::ops::Range;

use bytemuck::Pod;
use rustc_hash::FxHashSet;

use crate::{
    BufferSlice, BufferUsages, Encoder, QueryError, QuerySet, QueryType, RenderPass, Result,
    backend::{Bound, BoundResource, BufferRange, Command, Dispatch, Query, Span},
    error::ensure,
    pipeline::InternalKernel,
    resource::Region,
};

/// What the offset of resolved queries must be a multiple of, in bytes.
pub const QUERY_RESOLVE_BUFFER_ALIGNMENT: u64 = 256;

const RESULT_SIZE: u64 = size_of::<u64>() as u64;
/// That of `query.wgsl`.
const WORKGROUP_SIZE: u64 = 64;

/// Where a pass writes its times. It must write at least one, and not both to one query.
#[derive(Clone, Copy, Debug)]
pub struct TimestampWrites<'a> {
    /// A set of timestamps.
    pub query_set: &'a QuerySet,
    /// The query for the time at which the pass begins.
    pub beginning_of_pass_write_index: Option<u32>,
    /// The query for the time at which it ends.
    pub end_of_pass_write_index: Option<u32>,
}

impl QuerySet {
    /// For a pass to write its beginning to query `first`, and its end to the next.
    pub fn pass_timestamps(&self, first: u32) -> TimestampWrites<'_> {
        TimestampWrites {
            query_set: self,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first.saturating_add(1)),
        }
    }
}

impl Encoder {
    /// Writes the time, in nanoseconds, at which the commands before this one are done. Only the
    /// difference between two times of one queue has a meaning.
    pub fn write_timestamp(&mut self, set: &QuerySet, index: u32) -> Result<()> {
        self.ready()?;
        let query = self.timestamp(set, index)?;
        self.push_timestamp(query);
        Ok(())
    }

    /// Copies the values of `queries` to the start of `destination`, 8 bytes each. That needs
    /// `QUERY_RESOLVE`, and must start at a multiple of 256 bytes.
    pub fn resolve_query_set<'a, T: Pod>(
        &mut self,
        set: &QuerySet,
        queries: Range<u32>,
        destination: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        let (set, destination) = (&set.object, destination.into().region());
        self.ready()?;
        set.check(self.device(), set.ty)?;
        set.check_range(queries.clone())?;
        destination.check(self.device(), BufferUsages::QUERY_RESOLVE)?;
        destination.check_offset(QUERY_RESOLVE_BUFFER_ALIGNMENT)?;
        let (size, needed) = (destination.size(), queries.len() as u64 * RESULT_SIZE);
        ensure!(
            size >= needed,
            QueryError::DestinationTooSmall { buffer: destination.label(), size, needed }
        );

        self.settle_queries()?;
        let source = Region::new(&set.results, u64::from(queries.start) * RESULT_SIZE, needed);
        self.recorder.copy(source, Region::new(destination.buffer, destination.start, needed));
        Ok(())
    }

    fn timestamp(&mut self, set: &QuerySet, index: u32) -> Result<Query> {
        set.object.check(self.device(), QueryType::Timestamp)?;
        set.object.check_index(index)?;
        Ok(Query { set: self.recorder.query_set(&set.object), index })
    }

    /// Checks the queries for a pass's beginning and end.
    pub(super) fn pass_timestamps(
        &mut self,
        writes: TimestampWrites,
    ) -> Result<[Option<Query>; 2]> {
        let set = writes.query_set;
        let indices = [writes.beginning_of_pass_write_index, writes.end_of_pass_write_index];
        let [first, last] =
            indices.map(|index| index.map(|it| self.timestamp(set, it)).transpose());
        let queries = [first?, last?];
        ensure!(
            indices[0] != indices[1],
            QueryError::TimestampIndices { set: set.object.label.clone(), indices }
        );
        Ok(queries)
    }

    pub(super) fn push_timestamp(&mut self, query: Query) {
        self.recorder.push(Command::WriteTimestamp(query));
        self.written_queries.push(query);
    }

    /// Copies the queries written since the last call to their sets' results. That is left until they
    /// are needed, so that it falls between as few timestamps as it can.
    pub(super) fn settle_queries(&mut self) -> Result<()> {
        self.written_queries.sort_unstable();
        self.written_queries.dedup();
        let device = &self.queue.device;
        let (mut resolves, mut conversions, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        for run in self.written_queries.chunk_by(Query::precedes) {
            let (first, zeros) = (run[0], vec![0; run.len() * RESULT_SIZE as usize]);
            let values = self.scratch.store(
                device,
                &mut self.recorder,
                &zeros,
                QUERY_RESOLVE_BUFFER_ALIGNMENT,
            )?;
            resolves.push(Command::ResolveQueries { first, destination: values });

            let set = self.recorder.list.query_sets[first.set as usize].clone();
            if set.ty == QueryType::Timestamp {
                let pipeline =
                    self.recorder.compute_pipeline(device.0.timestamp_converter.object(device)?);
                conversions.push(convert(&mut self.recorder.list.bindings, pipeline, values));
            }
            let results =
                Region::new(&set.results, u64::from(first.index) * RESULT_SIZE, values.size);
            copies.push(Command::CopyBuffer {
                source: values,
                destination: self.recorder.range(results),
            });
        }
        self.recorder.list.commands.extend(resolves.into_iter().chain(conversions).chain(copies));
        self.written_queries.clear();
        Ok(())
    }
}

/// The kernel that turns ticks into nanoseconds.
pub(crate) fn timestamp_converter(period: f64) -> InternalKernel {
    let overrides =
        [("WHOLE", period.trunc()), ("FRACTION", (period.fract() * 2f64.powi(32)).trunc())];
    InternalKernel::new("nanoseconds", include_str!("query.wgsl"), overrides)
}

fn convert(bindings: &mut Vec<BoundResource>, pipeline: u32, values: BufferRange) -> Command {
    let bindings = Span::append(bindings, [BoundResource::Buffer(values)]);
    Command::Dispatch(Dispatch {
        bound: Bound { pipeline, bindings, ..Bound::default() },
        workgroups: [values.size.div_ceil(RESULT_SIZE * WORKGROUP_SIZE) as u32, 1, 1],
    })
}

/// The occlusion queries of a render pass.
pub(super) struct Occlusion {
    set: u32,
    used: FxHashSet<u32>,
    open: Option<u32>,
}

impl Occlusion {
    pub fn new(set: u32) -> Self {
        Self { set, used: FxHashSet::default(), open: None }
    }
}

impl RenderPass<'_> {
    /// Starts query `index` of the pass's occlusion set. Its value will be 0 if no sample of the draws
    /// up to its end passes the tests, and otherwise not 0. A pass can use each query once.
    pub fn begin_occlusion_query(&mut self, index: u32) -> Result<()> {
        let encoder = &mut *self.pass.encoder;
        encoder.ready()?;
        let Some(Occlusion { set, used, open }) = &mut self.occlusion else {
            return Err(QueryError::NoOcclusionSet { encoder: encoder.label() }.into());
        };
        let object = &encoder.recorder.list.query_sets[*set as usize];
        object.check_index(index)?;
        if let Some(index) = *open {
            return Err(QueryError::StillOpen { encoder: encoder.label(), index }.into());
        }
        ensure!(used.insert(index), QueryError::Reused { set: object.label.clone(), index });
        *open = Some(index);
        let query = Query { set: *set, index };
        encoder.recorder.push(Command::BeginOcclusionQuery(query));
        encoder.written_queries.push(query);
        Ok(())
    }

    /// Ends the open occlusion query.
    pub fn end_occlusion_query(&mut self) -> Result<()> {
        ensure!(
            self.end_open_query().is_some(),
            QueryError::NotOpen { encoder: self.pass.encoder.label() }
        );
        Ok(())
    }

    /// Ends a query that has been left open, which is an error.
    pub(super) fn close_occlusion_query(&mut self) -> Result<()> {
        let Some(index) = self.end_open_query() else { return Ok(()) };
        Err(QueryError::StillOpen { encoder: self.pass.encoder.label(), index }.into())
    }

    fn end_open_query(&mut self) -> Option<u32> {
        let Occlusion { set, open, .. } = self.occlusion.as_mut()?;
        let index = open.take()?;
        self.pass.encoder.recorder.push(Command::EndOcclusionQuery(Query { set: *set, index }));
        Some(index)
    }
}
