//! Builds a command list from commands that are already valid.

use std::{mem::take, ops::RangeInclusive, sync::Arc};

use parking_lot::Mutex;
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
        let address = Arc::as_ptr(object).addr();
        if table.last().is_some_and(|last| Arc::ptr_eq(last, object)) {
            return table.len() as u32 - 1;
        }
        *self.0.entry(address).or_insert_with(|| {
            table.push(object.clone());
            table.len() as u32 - 1
        })
    }
}

/// The emptied tables of recent long lists. Growing new ones, page by page, would cost more than
/// filling them does.
static SPARE: Mutex<Vec<Recorder>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 16;
const WORTH_KEEPING: RangeInclusive<usize> = 256..=16384;

impl Recorder {
    /// An empty recorder, with room to spare if an earlier list has left any.
    pub fn reused() -> Self {
        SPARE.lock().pop().unwrap_or_default()
    }

    #[inline(always)]
    pub fn push(&mut self, command: Command) {
        self.list.commands.push(command);
    }

    #[inline(always)]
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
        Recording {
            translated: None,
            list,
            indices: self.indices,
            writes,
            report: None,
            _leases: leases,
        }
    }
}

/// A finished list, with what the queue needs to run it.
pub(crate) struct Recording {
    pub translated: Option<Box<dyn backend::CommandBuffer>>,
    pub list: CommandList,
    /// Kept only to be reused.
    indices: Indices,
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

impl Drop for Recording {
    fn drop(&mut self) {
        if WORTH_KEEPING.contains(&self.list.commands.capacity()) {
            self.list.clear();
            self.indices.0.clear();
            let mut spare = SPARE.lock();
            if spare.len() < MOST_SPARE {
                let (list, indices) = (take(&mut self.list), take(&mut self.indices));
                spare.push(Recorder { list, indices });
            }
        }
    }
}
