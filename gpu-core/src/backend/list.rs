//! Recorded commands, as plain data.

use std::{marker::PhantomData, ops::Range, sync::Arc};

use super::{
    BindGroupObject, BufferObject, ColorAttachment, ComputePipelineObject, Draw, DrawIndirect,
    DrawState, Pitch, QuerySetObject, Raster, RenderPass, RenderPipelineObject, SamplerObject,
    Stages, TexelBox, TextureObject, TextureViewObject, VertexBuffer,
};
use crate::Label;

/// Commands and the tables that they index. A table holds each object once.
///
/// A list stands alone: it inherits no state, and it can run any number of times.
#[derive(Clone, Default)]
pub struct CommandList {
    /// The encoder's label.
    pub label: Label,
    /// The commands, in the order in which they must appear to run.
    pub commands: Vec<Command>,
    /// Where commands conflict, in order. Between two barriers, commands can run in any order.
    pub barriers: Vec<Barrier>,
    /// Every stage that the commands use.
    pub stages: Stages,
    /// Indexed by [`BufferRange::buffer`].
    pub buffers: Vec<Arc<BufferObject>>,
    /// Indexed by [`TextureRegion::texture`]. It has the texture of each view.
    pub textures: Vec<Arc<TextureObject>>,
    /// Indexed by [`BoundResource::View`].
    pub views: Vec<Arc<TextureViewObject>>,
    /// The index of each view's texture.
    pub view_textures: Vec<u32>,
    /// Indexed by [`BoundResource::Sampler`].
    pub samplers: Vec<Arc<SamplerObject>>,
    /// Indexed by the commands that copy texels.
    pub texture_regions: Vec<TextureRegion>,
    /// Indexed by [`Bound::pipeline`] of a dispatch.
    pub compute_pipelines: Vec<Arc<ComputePipelineObject>>,
    /// Indexed by [`Bound::pipeline`] of a draw.
    pub render_pipelines: Vec<Arc<RenderPipelineObject>>,
    /// Indexed by [`Command::BeginRenderPass`], and in the order of the commands.
    pub render_passes: Vec<RenderPass>,
    /// Spanned by [`RenderPass::colors`].
    pub color_attachments: Vec<Option<ColorAttachment>>,
    /// Indexed by [`Draw::state`].
    pub draw_states: Vec<DrawState>,
    /// Indexed by [`DrawState::raster`].
    pub rasters: Vec<Raster>,
    /// Spanned by [`DrawState::vertex_buffers`].
    pub vertex_buffers: Vec<VertexBuffer>,
    /// Indexed by [`Query::set`].
    pub query_sets: Vec<Arc<QuerySetObject>>,
    /// Indexed by [`BoundGroup::group`].
    pub bind_groups: Vec<Arc<BindGroupObject>>,
    /// Spanned by [`Bound::bindings`].
    pub bindings: Vec<BoundResource>,
    /// Spanned by [`Bound::groups`].
    pub bound_groups: Vec<BoundGroup>,
    /// Spanned by [`BoundGroup::dynamic_offsets`].
    pub dynamic_offsets: Vec<u32>,
    /// Spanned by [`Bound::immediates`].
    pub immediates: Vec<u8>,
    /// The UTF-8 text of debug groups and markers.
    pub text: Vec<u8>,
}

impl CommandList {
    /// Empties the list, and keeps the memory of the tables that grow with every command.
    pub(crate) fn clear(&mut self) {
        fn emptied<T>(table: &mut Vec<T>) -> Vec<T> {
            table.clear();
            std::mem::take(table)
        }
        *self = Self {
            commands: emptied(&mut self.commands),
            buffers: emptied(&mut self.buffers),
            bind_groups: emptied(&mut self.bind_groups),
            bindings: emptied(&mut self.bindings),
            bound_groups: emptied(&mut self.bound_groups),
            render_passes: emptied(&mut self.render_passes),
            color_attachments: emptied(&mut self.color_attachments),
            draw_states: emptied(&mut self.draw_states),
            vertex_buffers: emptied(&mut self.vertex_buffers),
            ..Self::default()
        };
    }

    /// The commands in the units that no barrier can part: each render pass, and each other command.
    #[inline]
    pub(crate) fn units(&self) -> impl Iterator<Item = Range<usize>> {
        let unit = |start: usize| match *self.commands.get(start)? {
            Command::BeginRenderPass(pass) => {
                Some(self.render_passes[pass as usize].commands.clone())
            }
            _ => Some(start..start + 1),
        };
        std::iter::successors(unit(0), move |last| unit(last.end))
    }

    /// The render pass that is open just before the command at `index`.
    pub fn open_pass(&self, index: usize) -> Option<&RenderPass> {
        let next = self.render_passes.partition_point(|pass| pass.commands.end <= index);
        self.render_passes.get(next).filter(|pass| pass.commands.start < index)
    }

    /// The text of a debug group or a marker.
    pub fn text(&self, span: Span<u8>) -> &str {
        str::from_utf8(span.of(&self.text)).expect("a span holds one whole string")
    }
}

/// One step of a list.
#[derive(Clone, Copy, Debug)]
pub enum Command {
    /// Runs a compute pipeline.
    Dispatch(Dispatch),
    /// Runs a compute pipeline on counts from a buffer.
    DispatchIndirect(DispatchIndirect),
    /// Begins the render pass with this index. Up to its end come only draws, occlusion queries, and
    /// markers and balanced groups for debugging tools.
    BeginRenderPass(u32),
    /// Ends the open render pass.
    EndRenderPass,
    /// Runs a render pipeline.
    Draw(Draw),
    /// Runs a render pipeline on arguments from a buffer.
    DrawIndirect(DrawIndirect),
    /// Begins a query of the pass's occlusion set, which the pass uses only once.
    BeginOcclusionQuery(Query),
    /// Ends the open occlusion query.
    EndOcclusionQuery(Query),
    /// Writes the time, in ticks, at which all earlier commands are done.
    WriteTimestamp(Query),
    /// Copies the values of queries that earlier commands of this list have written.
    ResolveQueries {
        /// The first of them.
        first: Query,
        /// A `u64` for each, at a multiple of 256 bytes.
        destination: BufferRange,
    },
    /// Copies between two different buffers. Offsets and sizes are multiples of 4.
    CopyBuffer {
        /// The bytes to read.
        source: BufferRange,
        /// As many bytes to write.
        destination: BufferRange,
    },
    /// Zeroes a range, whose offset and size are multiples of 4.
    ClearBuffer(BufferRange),
    /// Copies rows of blocks into a texture.
    CopyBufferToTexture {
        /// The bytes from the first block to the end of the last.
        source: BufferRange,
        /// How the rows are spaced.
        pitch: Pitch,
        /// The index of the texture region.
        destination: u32,
    },
    /// Copies rows of blocks out of a texture, and leaves the bytes between them alone.
    CopyTextureToBuffer {
        /// The index of the texture region.
        source: u32,
        /// The bytes from the first block to the end of the last.
        destination: BufferRange,
        /// How the rows are spaced.
        pitch: Pitch,
    },
    /// Copies between regions that share no subresource. They have the same dimension and the same
    /// [`size_within`](TexelBox::size_within).
    CopyTexture {
        /// The index of the texture region to read.
        source: u32,
        /// The index of the one to write.
        destination: u32,
    },
    /// Readies the texture with this index for use, and zeroes it unless it is compressed. It comes
    /// only with [`Needs::zeroing`](super::Needs::zeroing), and for depth or stencil only on the main
    /// queue.
    InitTexture(u32),
    /// Opens a named group for debugging tools. The groups of a list are balanced.
    PushDebugGroup(Span<u8>),
    /// Closes the innermost group.
    PopDebugGroup,
    /// Names a point for debugging tools.
    DebugMarker(Span<u8>),
}

/// Runs a compute pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    /// The pipeline and its bindings.
    pub bound: Bound,
    /// Workgroups on each axis.
    pub workgroups: [u32; 3],
}

/// Runs a compute pipeline on counts from a buffer.
#[derive(Clone, Copy, Debug)]
pub struct DispatchIndirect {
    /// The pipeline and its bindings.
    pub bound: Bound,
    /// Three `u32` workgroup counts, which an earlier command of this list has checked and written.
    /// They may be zero.
    pub arguments: BufferRange,
}

/// A pipeline with all that it binds. Where two commands have equal spans, nothing has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bound {
    /// The pipeline's index.
    pub pipeline: u32,
    /// One resource for each of the pipeline's slots, with dynamic offsets applied.
    pub bindings: Span<BoundResource>,
    /// The same bindings as the backend's own bind groups. If there are none, the pipeline's layout
    /// has exactly its slots, without dynamic offsets, and the backend binds `bindings` to them.
    pub groups: Span<BoundGroup>,
    /// As many bytes as the pipeline's layout has.
    pub immediates: Span<u8>,
}

/// What a command must set anew.
#[derive(Clone, Copy, Debug)]
pub struct Changes {
    /// Its pipeline.
    pub pipeline: bool,
    /// Its bindings, or their groups.
    pub bindings: bool,
    /// Its immediates, if it has any.
    pub immediates: bool,
}

impl CommandList {
    /// What `new` changes, after a command of the same kind that bound `old`.
    #[inline]
    pub fn changes(&self, new: Bound, old: Option<Bound>) -> Changes {
        let old = old.filter(|old| old.pipeline == new.pipeline);
        let resources = |bound: Bound| bound.bindings.of(&self.bindings);
        Changes {
            pipeline: old.is_none(),
            bindings: old.is_none_or(|old| resources(old) != resources(new)),
            immediates: !new.immediates.is_empty()
                && old.is_none_or(|old| old.immediates != new.immediates),
        }
    }
}

/// A bind group at its place in a pipeline layout.
#[derive(Clone, Copy, Debug)]
pub struct BoundGroup {
    /// The `@group` number.
    pub index: u32,
    /// The bind group's index in the list.
    pub group: u32,
    /// Its dynamic offsets, in binding order.
    pub dynamic_offsets: Span<u32>,
}

/// A query of one of a list's sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    /// The set's index.
    pub set: u32,
    /// The query's index in its set.
    pub index: u32,
}

impl Query {
    /// Whether `next` comes straight after it in the same set.
    pub fn precedes(&self, next: &Self) -> bool {
        (self.set, self.index + 1) == (next.set, next.index)
    }
}

/// What one slot binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BoundResource {
    /// A range of a buffer.
    Buffer(BufferRange),
    /// The texture view with this index.
    View(u32),
    /// The sampler with this index.
    Sampler(u32),
}

/// Texels of one of a list's textures.
#[derive(Clone, Copy, Debug)]
pub struct TextureRegion {
    /// The texture's index.
    pub texture: u32,
    /// The texels.
    pub texels: TexelBox,
}

/// Bytes of one of a list's buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BufferRange {
    /// The buffer's index.
    pub buffer: u32,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes.
    pub size: u64,
}

impl BufferRange {
    /// The range within its buffer.
    #[inline]
    pub fn bytes(&self) -> Range<u64> {
        self.offset..self.offset + self.size
    }
}

/// A global barrier: all earlier work in `from` ends, and its writes become visible, before any
/// later work in `to` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// The index of the command that it precedes.
    pub before: u32,
    /// The stages in which earlier commands touch anything that the list writes.
    pub from: Stages,
    /// The stages that must wait, of the commands up to the next barrier.
    pub to: Stages,
}

/// A run of items in one of a list's tables.
#[derive(Debug)]
pub struct Span<T> {
    start: u32,
    end: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> Span<T> {
    /// Appends `items` to `table`.
    #[inline]
    pub(crate) fn append(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = table.len();
        table.extend(items);
        Self::since(start, table)
    }

    /// The items of `table` from `start` on.
    #[inline]
    pub(crate) fn since(start: usize, table: &[T]) -> Self {
        Self { start: start as u32, end: table.len() as u32, item: PhantomData }
    }

    /// The items, from the table that holds them.
    #[inline]
    pub fn of(self, table: &[T]) -> &[T] {
        &table[self.range()]
    }

    /// The items' indices.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

// Deriving these would ask the same of `T`.
impl<T> Copy for Span<T> {}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for Span<T> {
    fn default() -> Self {
        Self { start: 0, end: 0, item: PhantomData }
    }
}

impl<T> PartialEq for Span<T> {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range()
    }
}
