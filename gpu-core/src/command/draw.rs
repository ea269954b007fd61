//! Draws, and the buffers that they take vertices and indices from.

use std::ops::Range;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::{
    Recorder,
    indirect::{Check, Rule},
};
use crate::{
    BufferSlice, Capabilities, CommandError, DrawIndexedIndirectArgs, DrawIndirectArgs,
    IndexFormat, Label, RenderPass, RenderPassError as Error, Result, VertexStepMode,
    backend::{Bound, BufferRange, Command, Draw, DrawIndirect, DrawState, Span, VertexBuffer},
    error::ensure,
    pipeline::RenderProgram,
    resource::{Region, Role},
};

/// The vertex and index buffers that a pass has set.
#[derive(Default)]
pub(super) struct Geometry {
    vertex_buffers: SmallVec<[Option<BufferRange>; 4]>,
    indices: Option<(BufferRange, IndexFormat)>,
    /// The outcome of the last check, until the pipeline or a vertex buffer changes.
    resolved: Option<Resolved>,
    /// What the last draw without indices used, and the last with them, until any of it changes.
    prepared: [Option<Prepared>; 2],
}

#[derive(Clone, Copy)]
struct Resolved {
    vertex_buffers: Span<VertexBuffer>,
    /// How many vertices the buffers hold, and how many instances.
    limits: [u32; 2],
}

/// An empty range cannot be bound. Nothing is read from it either, so any other will do.
fn bindable(recorder: &Recorder, range: BufferRange) -> BufferRange {
    match range.size {
        0 => BufferRange { offset: 0, size: recorder.region(range).buffer.padded_size(), ..range },
        _ => range,
    }
}

impl Geometry {
    pub fn invalidate(&mut self) {
        (self.resolved, self.prepared) = Default::default();
    }

    /// Notes that the viewport or another setting of the pass has changed.
    pub fn invalidate_raster(&mut self) {
        self.prepared = Default::default();
    }

    pub fn set_indices(&mut self, indices: (BufferRange, IndexFormat)) {
        if self.indices.replace(indices) != Some(indices) {
            self.prepared[1] = None;
        }
    }

    pub fn set_vertex_buffer(&mut self, slot: u32, range: BufferRange) {
        if self.vertex_buffers.len() <= slot as usize {
            self.vertex_buffers.resize(slot as usize + 1, None);
        }
        if self.vertex_buffers[slot as usize].replace(range) != Some(range) {
            self.invalidate();
        }
    }

    fn resolve(&mut self, recorder: &mut Recorder, program: &RenderProgram) -> Result<Resolved> {
        let (start, mut limits) = (recorder.list.vertex_buffers.len(), [u32::MAX; 2]);
        for (slot, layout) in (0..).zip(&program.state().vertex_buffers) {
            let Some(layout) = layout else { continue };
            let Some(&Some(range)) = self.vertex_buffers.get(slot as usize) else {
                let pipeline = program.interface.label.clone();
                return Err(Error::VertexBufferNotSet { pipeline, slot }.into());
            };
            // The last element need not be a whole stride.
            let last = layout.attributes.iter().map(|it| it.offset + it.format.size()).max();
            let held = range.size.checked_sub(last.unwrap_or(0)).map_or(0, |rest| {
                rest.checked_div(layout.array_stride).map_or(u64::MAX, |strides| strides + 1)
            });
            let limit = &mut limits[usize::from(layout.step_mode == VertexStepMode::Instance)];
            *limit = held.min((*limit).into()) as u32;
            let range = bindable(recorder, range);
            recorder.list.vertex_buffers.push(VertexBuffer { slot, range });
        }
        let vertex_buffers = Span::since(start, &recorder.list.vertex_buffers);
        Ok(*self.resolved.insert(Resolved { vertex_buffers, limits }))
    }

    /// The index buffer, and how many indices it holds.
    fn resolve_indices(
        &self,
        recorder: &Recorder,
        program: &RenderProgram,
    ) -> Result<((BufferRange, IndexFormat), u32)> {
        let (pipeline, primitive) =
            (|| program.interface.label.clone(), &program.state().primitive);
        let (range, found) =
            self.indices.ok_or_else(|| Error::IndexBufferNotSet { pipeline: pipeline() })?;
        let expected = primitive.strip_index_format;
        ensure!(
            !primitive.topology.is_strip() || expected == Some(found),
            Error::StripIndexFormat { pipeline: pipeline(), expected, found }
        );
        let width = u64::from(found.byte_size());
        let held = range.size / width;
        let range = bindable(recorder, BufferRange { size: held * width, ..range });
        Ok(((range, found), held.try_into().unwrap_or(u32::MAX)))
    }
}

/// The state of a draw, checked and recorded.
#[derive(Clone, Copy)]
struct Prepared {
    state: u32,
    /// How many vertices or indices it may take, and how many instances.
    limits: [u32; 2],
}

impl RenderPass<'_> {
    /// Draws each of `instances` with `vertices`, which the vertex buffers must hold.
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) -> Result<()> {
        self.draw_direct(false, vertices, 0, instances)
    }

    /// Draws each of `instances` with the vertices that `indices` name, each plus `base_vertex`. A
    /// vertex past the end of its buffer gets zeros, or other values from that buffer.
    pub fn draw_indexed(
        &mut self,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) -> Result<()> {
        self.draw_direct(true, indices, base_vertex, instances)
    }

    /// Like [`draw`](Self::draw), with the [`DrawIndirectArgs`] that the start of `arguments` holds
    /// when the pass begins, at a multiple of 4 bytes.
    ///
    /// Ranges that the buffers do not hold draw nothing, and so does a first instance other than 0
    /// without [`Capabilities::INDIRECT_FIRST_INSTANCE`]. The first wait or read that covers the
    /// submission then returns [`CommandError::IndirectSkipped`].
    pub fn draw_indirect<'a, T: Pod>(
        &mut self,
        arguments: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        self.draw_from(false, arguments.into().region())
    }

    /// Like [`draw_indirect`](Self::draw_indirect), for [`draw_indexed`](Self::draw_indexed) with
    /// [`DrawIndexedIndirectArgs`].
    pub fn draw_indexed_indirect<'a, T: Pod>(
        &mut self,
        arguments: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        self.draw_from(true, arguments.into().region())
    }

    #[inline(always)]
    fn draw_direct(
        &mut self,
        indexed: bool,
        elements: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) -> Result<()> {
        let Prepared { state, limits } = self.prepare(indexed)?;
        let fits = |range: &Range<u32>, limit| range.start <= range.end && range.end <= limit;
        ensure!(
            fits(&elements, limits[0]) && fits(&instances, limits[1]),
            range_error(self.pipeline_label(), indexed, [elements, instances], limits)
        );
        if elements.is_empty() || instances.is_empty() {
            return Ok(());
        }
        let draw = |bound| Draw {
            bound,
            state,
            first: elements.start,
            count: elements.end - elements.start,
            base_vertex,
            first_instance: instances.start,
            instance_count: instances.end - instances.start,
        };
        // Joining the two ways before the push would stall every draw on a copy through the stack.
        match self.plain_bound() {
            Some(bound) => self.pass.encoder.recorder.push(Command::Draw(draw(bound))),
            None => {
                self.bound().map(|it| self.pass.encoder.recorder.push(Command::Draw(draw(it))))?
            }
        }
        Ok(())
    }

    fn draw_from(&mut self, indexed: bool, arguments: Region) -> Result<()> {
        let Prepared { state, limits } = self.prepare(indexed)?;
        let size = if indexed {
            size_of::<DrawIndexedIndirectArgs>()
        } else {
            size_of::<DrawIndirectArgs>()
        };
        let arguments = self.pass.encoder.indirect_arguments(arguments, size)?;
        let bound = self.plain_bound().map_or_else(|| self.bound(), Ok)?;
        let encoder = &mut *self.pass.encoder;
        encoder.use_in_pass(arguments, Role::Indirect)?;

        // `insert_checks` points the arguments at what the check writes.
        let first_instance =
            encoder.device().capabilities().contains(Capabilities::INDIRECT_FIRST_INSTANCE);
        let rule = Rule::Draw { indexed, limits, first_instance };
        encoder.checks.push(Check {
            command: encoder.recorder.list.commands.len(),
            source: arguments,
            rule,
        });
        encoder.recorder.push(Command::DrawIndirect(DrawIndirect { bound, state, arguments }));
        Ok(())
    }

    /// Checks what the pass has set against what the pipeline needs.
    #[inline(always)]
    fn prepare(&mut self, indexed: bool) -> Result<Prepared> {
        let encoder = &mut *self.pass.encoder;
        encoder.ready()?;
        let Some(program) = &self.program else {
            return Err(CommandError::NoPipeline { encoder: encoder.label() }.into());
        };
        encoder.resolve_set(&program.interface)?;
        match self.geometry.prepared[usize::from(indexed)] {
            Some(prepared) => Ok(prepared),
            None => self.prepare_state(indexed),
        }
    }

    fn prepare_state(&mut self, indexed: bool) -> Result<Prepared> {
        let recorder = &mut self.pass.encoder.recorder;
        let program = self.program.as_deref().expect("the caller has found a pipeline");
        let Resolved { vertex_buffers, mut limits } = match self.geometry.resolved {
            Some(resolved) => resolved,
            None => self.geometry.resolve(recorder, program)?,
        };
        let mut indices = None;
        if indexed {
            let (buffer, held) = self.geometry.resolve_indices(recorder, program)?;
            (indices, limits[0]) = (Some(buffer), held);
        }
        let raster = *self.recorded_raster.get_or_insert_with(|| {
            let mut raster = self.raster;
            // Vulkan allows an empty scissor, but no empty viewport.
            if raster.viewport[2..].contains(&0.0) {
                (raster.viewport, raster.scissor) = ([0.0, 0.0, 1.0, 1.0], [0; 4]);
            }
            push_if_new(&mut recorder.list.rasters, raster)
        });
        let state = DrawState { raster, vertex_buffers, indices };
        let state = push_if_new(&mut recorder.list.draw_states, state);
        Ok(*self.geometry.prepared[usize::from(indexed)].insert(Prepared { state, limits }))
    }

    /// The bindings with the pipeline, if they and the viewport need no variant.
    #[inline(always)]
    fn plain_bound(&mut self) -> Option<Bound> {
        let program = self.program.as_deref().filter(|it| !self.clamps_depth(it))?;
        self.pass.encoder.with_own_pipeline(program)
    }

    /// The bindings with the pipeline, or with the variant that they and the viewport need.
    fn bound(&mut self) -> Result<Bound> {
        let program = self.program.as_deref().expect("the draw is prepared");
        let range =
            self.clamps_depth(program).then(|| bytemuck::bytes_of(&self.raster.depth_range));
        let encoder = &mut *self.pass.encoder;
        let uniform = range.map(|range| encoder.uniform("depth range", range)).transpose()?;
        encoder.with_pipeline(program, uniform)
    }

    #[inline(always)]
    fn clamps_depth(&self, program: &RenderProgram) -> bool {
        program.sets_depth && self.raster.depth_range != [0.0, 1.0]
    }

    fn pipeline_label(&self) -> Label {
        self.program.as_ref().map(|program| program.interface.label.clone()).unwrap_or_default()
    }
}

/// Appends `item` unless it equals the last one, and returns its index.
#[inline(always)]
fn push_if_new<T: PartialEq>(table: &mut Vec<T>, item: T) -> u32 {
    if table.last() != Some(&item) {
        table.push(item);
    }
    table.len() as u32 - 1
}

fn range_error(pipeline: Label, indexed: bool, ranges: [Range<u32>; 2], limits: [u32; 2]) -> Error {
    if let Some(range) = ranges.iter().find(|range| range.start > range.end) {
        return Error::ReversedRange { pipeline, range: range.clone() };
    }
    let ([range, instances], limit) = (ranges, limits[0]);
    match range.end > limit {
        true if indexed => Error::IndicesOutOfBounds { pipeline, range, limit },
        true => Error::VerticesOutOfBounds { pipeline, range, limit },
        false => Error::InstancesOutOfBounds { pipeline, range: instances, limit: limits[1] },
    }
}
