//! What a list's commands read and write.

use std::ops::Range;

use super::{
    Bound, BoundResource, BufferRange, Command, CommandList, Dispatch, DispatchIndirect, Draw,
    DrawIndirect, History, RenderPass, Slot, Span, Subresources,
};

/// A command's use of memory.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    /// The index of a buffer, or of a texture counting on from the last buffer.
    pub memory: usize,
    /// The bytes of the buffer that it may touch, or the subresources of the texture.
    pub range: Range<u64>,
    /// Where in the GPU it touches them.
    pub stage: Stages,
    /// Whether it may write them.
    pub writes: bool,
}

bitflags::bitflags! {
    /// Parts of the GPU that touch memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Stages: u8 {
        /// Vertex shaders.
        const VERTEX = crate::ShaderStages::VERTEX.bits() as u8;
        /// Fragment shaders.
        const FRAGMENT = crate::ShaderStages::FRAGMENT.bits() as u8;
        /// Compute shaders.
        const COMPUTE = crate::ShaderStages::COMPUTE.bits() as u8;
        /// Copies and clears.
        const TRANSFER = 1 << 3;
        /// The reading of indirect arguments.
        const INDIRECT = 1 << 4;
        /// The reading of indices and vertices.
        const VERTEX_INPUT = 1 << 5;
        /// All that a render pass does to its attachments.
        const ATTACHMENT = 1 << 6;
    }
}

impl CommandList {
    /// The number of values that [`Access::memory`] can have.
    pub(crate) fn memories(&self) -> usize {
        self.buffers.len() + self.textures.len()
    }

    /// The history of each memory, in order.
    pub(crate) fn histories(&self) -> impl Iterator<Item = &History> {
        let buffers = self.buffers.iter().map(|buffer| &buffer.history);
        buffers.chain(self.textures.iter().map(|texture| &texture.history))
    }

    /// Calls `visit` with each range that `command` reads or writes.
    #[inline(always)]
    pub(crate) fn accesses(&self, command: &Command, visit: impl FnMut(Access)) {
        let mut visitor = Visitor { list: self, visit };
        match *command {
            Command::Dispatch(Dispatch { bound, .. }) => {
                let slots = &self.compute_pipelines[bound.pipeline as usize].slots;
                visitor.bindings(bound.bindings, slots);
            }
            Command::DispatchIndirect(DispatchIndirect { bound, arguments }) => {
                visitor.buffer(arguments, Stages::INDIRECT, false);
                let slots = &self.compute_pipelines[bound.pipeline as usize].slots;
                visitor.bindings(bound.bindings, slots);
            }
            Command::Draw(Draw { bound, state, .. }) => visitor.draw(bound, state),
            Command::DrawIndirect(DrawIndirect { bound, state, arguments }) => {
                visitor.buffer(arguments, Stages::INDIRECT, false);
                visitor.draw(bound, state);
            }
            Command::BeginRenderPass(pass) => {
                visitor.attachments(&self.render_passes[pass as usize])
            }
            // The commands for one query run in order without barriers.
            Command::BeginOcclusionQuery(_)
            | Command::EndOcclusionQuery(_)
            | Command::WriteTimestamp(_) => {}
            Command::EndRenderPass
            | Command::PushDebugGroup(_)
            | Command::PopDebugGroup
            | Command::DebugMarker(_) => {}
            _ => visitor.transfer(command),
        }
    }
}

struct Visitor<'a, F> {
    list: &'a CommandList,
    visit: F,
}

impl<F: FnMut(Access)> Visitor<'_, F> {
    #[inline]
    fn buffer(&mut self, range: BufferRange, stage: Stages, writes: bool) {
        (self.visit)(Access { memory: range.buffer as usize, range: range.bytes(), stage, writes });
    }

    fn texture(&mut self, texture: u32, part: &Subresources, stage: Stages, writes: bool) {
        let memory = self.list.buffers.len() + texture as usize;
        for range in part.ranges(self.list.textures[texture as usize].shape.layer_count()) {
            (self.visit)(Access { memory, range, stage, writes });
        }
    }

    fn view(&mut self, view: u32, stage: Stages, writes: bool) {
        let (list, view) = (self.list, view as usize);
        self.texture(list.view_textures[view], &list.views[view].subresources, stage, writes);
    }

    #[inline(always)]
    fn bindings(&mut self, bindings: Span<BoundResource>, slots: &[Slot]) {
        for (&resource, slot) in bindings.of(&self.list.bindings).iter().zip(slots) {
            let stage = Stages::from_bits_retain(slot.stages.bits() as u8);
            match resource {
                BoundResource::Buffer(range) => self.buffer(range, stage, slot.writes),
                BoundResource::View(view) => self.view(view, stage, slot.writes),
                BoundResource::Sampler(_) => {}
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, bound: Bound, state: u32) {
        let (list, state) = (self.list, &self.list.draw_states[state as usize]);
        self.bindings(bound.bindings, &list.render_pipelines[bound.pipeline as usize].slots);
        for vertices in state.vertex_buffers.of(&list.vertex_buffers) {
            self.buffer(vertices.range, Stages::VERTEX_INPUT, false);
        }
        if let Some((indices, _)) = state.indices {
            self.buffer(indices, Stages::VERTEX_INPUT, false);
        }
    }

    fn attachments(&mut self, pass: &RenderPass) {
        for color in pass.colors.of(&self.list.color_attachments).iter().flatten() {
            for view in std::iter::once(color.view).chain(color.resolve_target) {
                self.view(view, Stages::ATTACHMENT, true);
            }
        }
        if let Some(depth) = pass.depth_stencil {
            let writes = depth.depth_ops.is_some() || depth.stencil_ops.is_some();
            self.view(depth.view, Stages::ATTACHMENT, writes);
        }
    }

    fn region(&mut self, region: u32, writes: bool) {
        let region = &self.list.texture_regions[region as usize];
        let part = region.texels.subresources(&self.list.textures[region.texture as usize].shape);
        self.texture(region.texture, &part, Stages::TRANSFER, writes);
    }

    fn transfer(&mut self, command: &Command) {
        let stage = Stages::TRANSFER;
        match *command {
            Command::CopyBuffer { source, destination } => {
                self.buffer(source, stage, false);
                self.buffer(destination, stage, true);
            }
            Command::ClearBuffer(range) | Command::ResolveQueries { destination: range, .. } => {
                self.buffer(range, stage, true)
            }
            Command::CopyBufferToTexture { source, destination, .. } => {
                self.buffer(source, stage, false);
                self.region(destination, true);
            }
            Command::CopyTextureToBuffer { source, destination, .. } => {
                self.region(source, false);
                self.buffer(destination, stage, true);
            }
            Command::CopyTexture { source, destination } => {
                self.region(source, false);
                self.region(destination, true);
            }
            Command::InitTexture(texture) => {
                let whole = self.list.textures[texture as usize].shape.subresources();
                self.texture(texture, &whole, stage, true);
            }
            _ => unreachable!("`accesses` takes every other command"),
        }
    }
}
