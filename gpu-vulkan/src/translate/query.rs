//! Queries. Each is reset just before it is written, or before the pass that writes it.

use ash::vk::{self, PipelineStageFlags2 as Stage, QueryResultFlags as Flags};
use gpu_core::backend::{BufferRange, Query, downcast};

use super::Translator;
use crate::query::QuerySet;

impl Translator<'_> {
    fn pool(&self, query: Query) -> vk::QueryPool {
        downcast::<QuerySet>(&*self.list.query_sets[query.set as usize].raw).0.raw
    }

    /// Outside a render pass only.
    pub(super) fn reset_query(&self, query: Query) {
        // SAFETY: see the module's docs.
        unsafe {
            self.device.raw.cmd_reset_query_pool(self.commands, self.pool(query), query.index, 1)
        }
    }

    pub(super) fn write_timestamp(&self, query: Query) {
        self.reset_query(query);
        let (device, pool) = (&self.device.raw, self.pool(query));
        // SAFETY: see the module's docs.
        unsafe {
            device.cmd_write_timestamp2(self.commands, Stage::ALL_COMMANDS, pool, query.index)
        }
    }

    pub(super) fn begin_query(&self, query: Query) {
        let (device, pool) = (&self.device.raw, self.pool(query));
        // SAFETY: see the module's docs. The query was reset when its pass began.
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
