//! Builds a command list from commands that are already valid.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{indirect::Report, plan::plan_barriers};
use crate::{
    backend::{
        self, BindGroupObject, BufferObject, BufferRange, Command, CommandList,
        ComputePipelineObject, Needs,
    },
    queue::Lease,
    resource::Region,
};

#[derive(Default)]
pub(crate) struct Recorder {
    pub list: CommandList,
    pub(super) indices: Indices,
}

/// Each object's index in its table, by its address, which the table keeps from being reused.
#[derive(Default)]
pub(super) struct Indices(FxHashMap<usize, u32>);

impl Indices {
    #[inline]
    pub fn of<T>(&mut self, object: &Arc<T>, table: &mut Vec<Arc<T>>) -> u32 {
        *self.0.entry(Arc::as_ptr(object).addr()).or_insert_with(|| {
            table.push(object.clone());
            table.len() as u32 - 1
        })
    }
}

impl Recorder {
    #[inline]
    pub fn push(&mut self, command: Command) {
        self.list.commands.push(command);
    }

    #[inline]
    pub fn range(&mut self, region: Region) -> BufferRange {
        let buffer = self.indices.of(region.buffer, &mut self.list.buffers);
        BufferRange { buffer, offset: region.start, size: region.size() }
    }

    /// The inverse of [`range`](Self::range).
    #[inline]
    pub fn region(&self, range: BufferRange) -> Region<'_> {
        Region::new(&self.list.buffers[range.buffer as usize], range.offset, range.size)
    }

    #[inline]
    pub fn compute_pipeline(&mut self, pipeline: &Arc<ComputePipelineObject>) -> u32 {
        self.indices.of(pipeline, &mut self.list.compute_pipelines)
    }

    pub fn bind_group(&mut self, group: &Arc<BindGroupObject>) -> u32 {
        self.indices.of(group, &mut self.list.bind_groups)
    }

    pub fn copy(&mut self, source: Region, destination: Region) {
        if source.size() > 0 {
            let (source, destination) = (self.range(source), self.range(destination));
            self.push(Command::CopyBuffer { source, destination });
        }
    }

    pub fn clear(&mut self, region: Region) {
        if region.size() > 0 {
            let range = self.range(region);
            self.push(Command::ClearBuffer(range));
        }
    }

    /// Plans the list. `leases` are the pooled buffers that it names.
    pub fn finish(self, needs: Needs, leases: Vec<Lease>) -> Recording {
        let mut list = self.list;
        let mut writes = vec![None; list.buffers.len()];
        let mut stages = backend::Stages::empty();
        for command in &list.commands {
            list.accesses(command, |access| {
                stages |= access.stage;
                *writes[access.range.buffer as usize].get_or_insert(false) |= access.writes;
            });
        }
        list.stages = stages;
        if needs.barriers {
            list.barriers = plan_barriers(&list);
        }
        Recording { translated: None, list, writes, report: None, _leases: leases }
    }
}

/// A finished list, with what the queue needs to run it.
pub(crate) struct Recording {
    pub translated: Option<Box<dyn backend::CommandBuffer>>,
    pub list: CommandList,
    /// Whether each buffer is written; `None` for one that no command touches.
    writes: Vec<Option<bool>>,
    /// Where the verdicts on its indirect commands will be.
    pub report: Option<Report>,
    _leases: Vec<Lease>,
}

impl Recording {
    /// Each buffer that the commands touch, and whether they write it.
    pub fn buffers(&self) -> impl Iterator<Item = (&Arc<BufferObject>, bool)> {
        (self.list.buffers.iter().zip(&self.writes))
            .filter_map(|(buffer, writes)| Some((buffer, (*writes)?)))
    }

    pub fn work(&self) -> backend::Work<'_> {
        backend::Work { list: &self.list, translated: self.translated.as_deref() }
    }
}
