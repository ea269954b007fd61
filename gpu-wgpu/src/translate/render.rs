//! Render passes and draws.

use gpu_core::backend::{
    Bound, BufferRange, Command, Draw, DrawIndirect, DrawState, Raster, RenderPass, downcast,
};
use smallvec::SmallVec;

use super::Translator;
use crate::texture::TextureView;

/// What the last draw of a pass has set.
#[derive(Default)]
struct Set<'a> {
    bound: Option<Bound>,
    state: Option<&'a DrawState>,
}

impl<'a> Translator<'a> {
    /// Records the next commands, which are all of `pass`.
    pub(super) fn render_pass(&mut self, encoder: &mut wgpu::CommandEncoder, pass: &RenderPass) {
        let list = self.list;
        let view = |view: u32| &downcast::<TextureView>(&*list.views[view as usize].raw).0;
        let colors: SmallVec<[_; 4]> = (pass.colors.of(&list.color_attachments).iter())
            .map(|color| {
                color.map(|it| wgpu::RenderPassColorAttachment {
                    view: view(it.view),
                    depth_slice: it.depth_slice,
                    resolve_target: it.resolve_target.map(view),
                    ops: it.ops,
                })
            })
            .collect();
        let mut raw = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: pass.depth_stencil.map(|it| {
                wgpu::RenderPassDepthStencilAttachment {
                    view: view(it.view),
                    depth_ops: it.depth_ops,
                    stencil_ops: it.stencil_ops,
                }
            }),
            occlusion_query_set: pass.occlusion_set.map(|set| self.query_set(set)),
            ..Default::default()
        });
        let mut set = Set::default();
        self.commands = &self.commands[1..];
        self.run(&mut raw, 0, |this, raw, command| this.in_pass(raw, command, &mut set));
        self.commands = &self.commands[1..];
    }

    /// Records a command of an open pass, and says whether it was other than the pass's end.
    fn in_pass(
        &mut self,
        pass: &mut wgpu::RenderPass,
        command: &Command,
        set: &mut Set<'a>,
    ) -> bool {
        match *command {
            Command::Draw(Draw {
                bound,
                state,
                first,
                count,
                base_vertex,
                first_instance,
                instance_count,
            }) => {
                let (elements, instances) =
                    (first..first + count, first_instance..first_instance + instance_count);
                match self.prepare(pass, bound, state, set) {
                    true => pass.draw_indexed(elements, base_vertex, instances),
                    false => pass.draw(elements, instances),
                }
            }
            Command::DrawIndirect(DrawIndirect { bound, state, arguments }) => {
                match self.prepare(pass, bound, state, set) {
                    true => pass.draw_indexed_indirect(self.buffer(arguments), arguments.offset),
                    false => pass.draw_indirect(self.buffer(arguments), arguments.offset),
                }
            }
            Command::BeginOcclusionQuery(query) => pass.begin_occlusion_query(query.index),
            Command::EndOcclusionQuery(_) => pass.end_occlusion_query(),
            _ => return false,
        }
        true
    }

    /// Sets what has changed since the last draw, and says whether this one is indexed.
    fn prepare(
        &mut self,
        pass: &mut wgpu::RenderPass,
        bound: Bound,
        state: u32,
        set: &mut Set<'a>,
    ) -> bool {
        let (list, state) = (self.list, &self.list.draw_states[state as usize]);
        self.bind(pass, bound, set.bound.replace(bound));
        let old = set.state.replace(state);
        if !old.is_some_and(|old| std::ptr::eq(old, state)) {
            let slice = |range: BufferRange| self.buffer(range).slice(range.bytes());
            if old.is_none_or(|old| old.raster != state.raster) {
                set_raster(pass, &list.rasters[state.raster as usize]);
            }
            for vertices in list.changed_vertex_buffers(state, old) {
                pass.set_vertex_buffer(vertices.slot, slice(vertices.range));
            }
            if let Some((range, format)) = state.changed_indices(old) {
                pass.set_index_buffer(slice(range), format);
            }
        }
        state.indices.is_some()
    }
}

fn set_raster(pass: &mut wgpu::RenderPass, raster: &Raster) {
    let ([x, y, width, height], [min_depth, max_depth]) = (raster.viewport, raster.depth_range);
    pass.set_viewport(x, y, width, height, min_depth, max_depth);
    let [x, y, width, height] = raster.scissor;
    pass.set_scissor_rect(x, y, width, height);
    pass.set_blend_constant(raster.blend_constant);
    pass.set_stencil_reference(raster.stencil_reference);
}
