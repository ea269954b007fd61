//! Render passes and draws, as plain data.

use std::ops::Range;

use super::{Bound, BufferRange, CommandList, Span};
use crate::{Color, IndexFormat, LoadOp, Operations, StoreOp};

/// What a render pass draws to. All its views have one image, of one size.
///
/// No load operation is `DontCare`. With [`Needs::zeroing`](super::Needs::zeroing), every store
/// operation is `Store`.
#[derive(Clone, Debug)]
pub struct RenderPass {
    /// The indices of its commands, from its beginning to its end. No barrier falls inside them.
    pub commands: Range<usize>,
    /// The colour attachments. The last is not a gap.
    pub colors: Span<Option<ColorAttachment>>,
    /// The attachment for depth and stencil.
    pub depth_stencil: Option<DepthStencilAttachment>,
    /// The width and the height.
    pub size: [u32; 2],
    /// The index of the query set that its occlusion queries write.
    pub occlusion_set: Option<u32>,
}

/// A colour attachment.
#[derive(Clone, Copy, Debug)]
pub struct ColorAttachment {
    /// The view's index.
    pub view: u32,
    /// The slice of a 3D view.
    pub depth_slice: Option<u32>,
    /// The index of the view that gets the average of the samples.
    pub resolve_target: Option<u32>,
    /// What happens at the beginning and the end.
    pub ops: Operations<Color>,
}

/// An attachment for depth, stencil or both. An aspect without operations is read-only.
#[derive(Clone, Copy, Debug)]
pub struct DepthStencilAttachment {
    /// The view's index.
    pub view: u32,
    /// What happens to depth at the beginning and the end.
    pub depth_ops: Option<Operations<f32>>,
    /// What happens to stencil.
    pub stencil_ops: Option<Operations<u32>>,
}

/// Runs a render pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// The pipeline and its bindings.
    pub bound: Bound,
    /// The index of its [`DrawState`].
    pub state: u32,
    /// The first vertex, or the first index if the state has indices.
    pub first: u32,
    /// The number of vertices or indices.
    pub count: u32,
    /// What is added to each index.
    pub base_vertex: i32,
    /// The first instance.
    pub first_instance: u32,
    /// The number of instances.
    pub instance_count: u32,
}

/// Runs a render pipeline on arguments from a buffer.
#[derive(Clone, Copy, Debug)]
pub struct DrawIndirect {
    /// The pipeline and its bindings.
    pub bound: Bound,
    /// The index of its [`DrawState`].
    pub state: u32,
    /// The arguments of a draw, or of an indexed one if the state has indices. A command before the
    /// pass has checked them. The counts may be zero.
    pub arguments: BufferRange,
}

/// What a draw needs besides its pipeline and bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DrawState {
    /// The index of its [`Raster`].
    pub raster: u32,
    /// A buffer for each slot that the pipeline has. An index may lead past the end of one, which
    /// must read nothing from outside that buffer.
    pub vertex_buffers: Span<VertexBuffer>,
    /// The indices of an indexed draw.
    pub indices: Option<(BufferRange, IndexFormat)>,
}

/// A vertex buffer in its slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VertexBuffer {
    /// Its place among the pipeline's vertex buffers.
    pub slot: u32,
    /// Its bytes.
    pub range: BufferRange,
}

/// The settings of a pass that belong to no pipeline. Rectangles are x, y, width and height, in
/// pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raster {
    /// Where clip space lands, with its y axis pointing up. It is never empty.
    pub viewport: [f32; 4],
    /// Where depths 0 and 1 land.
    pub depth_range: [f32; 2],
    /// The pixels that may be drawn, which may be none.
    pub scissor: [u32; 4],
    /// The value of the constant blend factors.
    pub blend_constant: Color,
    /// What stencil tests compare with.
    pub stencil_reference: u32,
}

impl RenderPass {
    /// What an attachment's `ops` become for a [`Piece`](super::Piece) that has only these `commands`.
    pub fn ops_within<V>(&self, commands: &Range<usize>, ops: Operations<V>) -> Operations<V> {
        Operations {
            load: if commands.start > self.commands.start { LoadOp::Load } else { ops.load },
            store: if commands.end < self.commands.end { StoreOp::Store } else { ops.store },
        }
    }
}

impl DrawState {
    /// The indices, unless they are those of the `old` state.
    #[inline]
    pub fn changed_indices(&self, old: Option<&Self>) -> Option<(BufferRange, IndexFormat)> {
        self.indices.filter(|_| old.is_none_or(|old| old.indices != self.indices))
    }
}

impl CommandList {
    /// The vertex buffers of `state`, without those that the `old` state has in the same place.
    #[inline]
    pub fn changed_vertex_buffers(
        &self,
        state: &DrawState,
        old: Option<&DrawState>,
    ) -> impl Iterator<Item = &VertexBuffer> {
        let old = old.map_or(&[][..], |old| old.vertex_buffers.of(&self.vertex_buffers));
        let new = state.vertex_buffers.of(&self.vertex_buffers).iter().enumerate();
        new.filter(move |&(index, new)| old.get(index) != Some(new)).map(|(_, new)| new)
    }
}
