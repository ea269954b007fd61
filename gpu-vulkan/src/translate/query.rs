//! Queries, and the resets that must come before they are written.

use std::collections::BTreeSet;

use ash::vk::{self, PipelineStageFlags2 as Stage, QueryResultFlags as Flags};
use gpu_core::backend::{BufferRange, Command, Query, downcast};

use super::Translator;
use crate::query::QuerySet;

impl Translator<'_> {
    fn pool(&self, query: Query) -> vk::QueryPool {
        downcast::<QuerySet>(&*self.list.query_sets[query.set as usize].raw).0.raw
    }

    /// Resets the queries of the command at `index`, or of the pass that begins there. A reset takes
    /// the GPU as long for one query as for a run, so those of later commands go with them, up to one
    /// that is written again or resolved.
    pub(super) fn reset_queries(&mut self, index: usize) {
        if index < self.reset_until {
            return;
        }
        let mut queries = BTreeSet::new();
        let end = (index..self.piece.end).find(|&at| match self.list.commands[at] {
            Command::BeginOcclusionQuery(it) | Command::WriteTimestamp(it) => !queries.insert(it),
            Command::ResolveQueries { .. } => true,
            _ => false,
        });
        // No reset can be inside a pass.
        let end = end.unwrap_or(self.piece.end);
        self.reset_until = self.list.open_pass(end).map_or(end, |pass| pass.commands.start);

        for run in Vec::from_iter(queries).chunk_by(Query::precedes) {
            let (pool, first, count) = (self.pool(run[0]), run[0].index, run.len() as u32);
            // SAFETY: see the module's docs. Earlier commands have resolved what these held, or
            // nothing will.
            unsafe { self.device.raw.cmd_reset_query_pool(self.commands, pool, first, count) }
        }
    }

    pub(super) fn write_timestamp(&mut self, index: usize, query: Query) {
        self.reset_queries(index);
        let (device, pool) = (&self.device.raw, self.pool(query));
        // SAFETY: see the module's docs.
        unsafe {
            device.cmd_write_timestamp2(self.commands, Stage::ALL_COMMANDS, pool, query.index)
        }
    }

    pub(super) fn begin_query(&self, query: Query) {
        let (device, pool) = (&self.device.raw, self.pool(query));
        // SAFETY: see the module's docs. The query was reset before its pass began.
        unsafe { device.cmd_begin_query(self.commands, pool, query.index, Default::default()) }
    }

    pub(super) fn end_query(&self, query: Query) {
        // SAFETY: see the module's docs. A pass with queries is in one command buffer.
        unsafe { self.device.raw.cmd_end_query(self.commands, self.pool(query), query.index) }
    }

    pub(super) fn resolve_queries(&self, first: Query, to: BufferRange) {
        let (pool, buffer, stride) = (self.pool(first), self.buffer(to), size_of::<u64>() as u64);
        let (count, flags) = ((to.size / stride) as u32, Flags::TYPE_64 | Flags::WAIT);
        // SAFETY: see the module's docs. Each query has been written, so the wait ends.
        unsafe {
            self.device.raw.cmd_copy_query_pool_results(
                self.commands,
                pool,
                first.index,
                count,
                buffer,
                to.offset,
                stride,
                flags,
            )
        }
    }
}
