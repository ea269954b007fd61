//! Builds a command list from commands that are already valid.

use std::{mem::take, ops::RangeInclusive, sync::Arc};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{
    plan::{Usage, plan_barriers},
    verdicts::Report,
};
use crate::{
    backend::{
        self, BindGroupObject, BufferObject, BufferRange, Command, CommandList,
        ComputePipelineObject, History, Needs, Pitch, QuerySetObject, SamplerObject, Stages,
        TextureObject, TextureRegion, TextureViewObject,
    },
    queue::{Lease, Pool},
    resource::{Region, Texels},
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
    #[inline(always)]
    pub fn of<T>(&mut self, object: &Arc<T>, table: &mut Vec<Arc<T>>) -> u32 {
        match table.last().is_some_and(|last| Arc::ptr_eq(last, object)) {
            true => table.len() as u32 - 1,
            false => self.look_up(object, table),
        }
    }

    fn look_up<T>(&mut self, object: &Arc<T>, table: &mut Vec<Arc<T>>) -> u32 {
        *self.0.entry(Arc::as_ptr(object).addr()).or_insert_with(|| {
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
    pub fn buffer(&mut self, buffer: &Arc<BufferObject>) -> u32 {
        self.indices.of(buffer, &mut self.list.buffers)
    }

    #[inline(always)]
    pub fn range(&mut self, region: Region) -> BufferRange {
        BufferRange {
            buffer: self.buffer(region.buffer),
            offset: region.start,
            size: region.size(),
        }
    }

    /// The inverse of [`range`](Self::range).
    #[inline]
    pub fn region(&self, range: BufferRange) -> Region<'_> {
        Region::new(&self.list.buffers[range.buffer as usize], range.offset, range.size)
    }

    pub fn texture(&mut self, texture: &Arc<TextureObject>) -> u32 {
        self.indices.of(texture, &mut self.list.textures)
    }

    pub fn view(&mut self, view: &Arc<TextureViewObject>) -> u32 {
        let index = self.indices.of(view, &mut self.list.views);
        if index as usize == self.list.view_textures.len() {
            let texture = self.texture(&view.texture);
            self.list.view_textures.push(texture);
        }
        index
    }

    pub fn sampler(&mut self, sampler: &Arc<SamplerObject>) -> u32 {
        self.indices.of(sampler, &mut self.list.samplers)
    }

    pub fn query_set(&mut self, set: &Arc<QuerySetObject>) -> u32 {
        self.indices.of(set, &mut self.list.query_sets)
    }

    pub fn texels(&mut self, Texels { texture, area }: Texels) -> u32 {
        let region = TextureRegion { texture: self.texture(texture), texels: area };
        self.list.texture_regions.push(region);
        self.list.texture_regions.len() as u32 - 1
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

    pub fn copy_to_texture(&mut self, source: Region, pitch: Pitch, destination: Texels) {
        if !destination.is_empty() {
            let (source, destination) = (self.range(source), self.texels(destination));
            self.push(Command::CopyBufferToTexture { source, pitch, destination });
        }
    }

    pub fn copy_from_texture(&mut self, source: Texels, destination: Region, pitch: Pitch) {
        if !source.is_empty() {
            let (source, destination) = (self.texels(source), self.range(destination));
            self.push(Command::CopyTextureToBuffer { source, destination, pitch });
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
        let mut usages = vec![Usage::default(); list.memories()];
        for command in &list.commands {
            list.accesses(command, |access| {
                let usage = &mut usages[access.memory];
                usage.stages |= access.stage;
                usage.writes |= access.writes;
            });
        }
        list.stages = usages.iter().map(|usage| usage.stages).collect();
        if needs.barriers {
            list.barriers = plan_barriers(&list, &usages);
        }
        Recording {
            translated: None,
            list,
            indices: self.indices,
            usages,
            report: None,
            leases,
            _original: None,
        }
    }
}

/// A finished list, with what the queue needs to run it.
pub(crate) struct Recording {
    pub translated: Option<Box<dyn backend::CommandBuffer>>,
    pub list: CommandList,
    /// Kept only to be reused.
    indices: Indices,
    /// Of each buffer, and then of each texture.
    usages: Vec<Usage>,
    /// Where the verdicts on its indirect commands will be.
    pub report: Option<Report>,
    leases: Vec<Lease>,
    /// What it is a copy of, which holds the leases.
    _original: Option<Arc<Recording>>,
}

impl Recording {
    /// Makes a copy of `original`'s list, with more commands, stand in for it.
    pub fn in_place_of(mut self, original: &Arc<Self>) -> Self {
        (self.report, self._original) = (original.report.clone(), Some(original.clone()));
        self
    }

    /// Makes an empty list stand for commands that the backend recorded itself, which may do
    /// anything to what its tables hold.
    pub fn foreign(mut self, commands: Box<dyn backend::CommandBuffer>) -> Self {
        self.usages.fill(Usage { stages: Stages::all(), writes: true });
        self.list.stages = Stages::all();
        self.translated = Some(commands);
        self
    }

    /// Each buffer that the commands touch.
    pub fn buffers(&self) -> impl Iterator<Item = &Arc<BufferObject>> {
        touched(&self.list.buffers, &self.usages).map(|(buffer, _)| buffer)
    }

    /// Each texture that the commands touch.
    pub fn textures(&self) -> impl Iterator<Item = &Arc<TextureObject>> {
        let usages = &self.usages[self.list.buffers.len()..];
        touched(&self.list.textures, usages).map(|(texture, _)| texture)
    }

    /// The history of all that the commands touch, and whether they write it.
    pub fn uses(&self) -> impl Iterator<Item = (&History, bool)> {
        touched(self.list.histories(), &self.usages)
    }

    pub fn leases_from(&self, pool: &Arc<Pool>) -> bool {
        self.leases.iter().any(|lease| lease.is_from(pool))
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

fn touched<T>(
    items: impl IntoIterator<Item = T>,
    usages: &[Usage],
) -> impl Iterator<Item = (T, bool)> {
    let touched = items.into_iter().zip(usages).filter(|(_, usage)| !usage.stages.is_empty());
    touched.map(|(item, usage)| (item, usage.writes))
}
