//! Render passes and draws.

use std::ops::Range;

use gpu_core::backend::{
    Bound, Command, Draw, DrawIndirect, DrawState, Raster, RenderPass, VertexBuffer, downcast,
};
use smallvec::SmallVec;

use super::{Pass, Translator};
use crate::texture::TextureView;

/// What the last draw of a pass has set.
#[derive(Default)]
struct Set<'a> {
    bound: Option<Bound>,
    state: Option<&'a DrawState>,
}

impl<'a> Translator<'a> {
    /// Records the next commands, which are all of `pass` that the piece has.
    pub(super) fn render_pass(&mut self, encoder: &mut wgpu::CommandEncoder, pass: &RenderPass) {
        let list = self.list;
        let view = |view: u32| &downcast::<TextureView>(&*list.views[view as usize].raw).0;
        let colors: SmallVec<[_; 4]> = (pass.colors.of(&list.color_attachments).iter())
            .map(|color| {
                color.map(|it| wgpu::RenderPassColorAttachment {
                    view: view(it.view),
                    depth_slice: it.depth_slice,
                    resolve_target: it.resolve_target.map(view),
                    ops: pass.ops_within(&self.left, it.ops),
                })
            })
            .collect();
        let mut raw = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: pass.depth_stencil.map(|it| {
                wgpu::RenderPassDepthStencilAttachment {
                    view: view(it.view),
                    depth_ops: it.depth_ops.map(|ops| pass.ops_within(&self.left, ops)),
                    stencil_ops: it.stencil_ops.map(|ops| pass.ops_within(&self.left, ops)),
                }
            }),
            occlusion_query_set: pass.occlusion_set.map(|set| self.query_set(set)),
            ..Default::default()
        });
        let mut set = Set::default();
        self.left.start = self.left.start.max(pass.commands.start + 1);
        let inside = self.left.start..self.left.end.min(pass.commands.end - 1);
        if let Some((bundle, raster)) = self.bundle(pass, inside.clone()) {
            set_raster(&mut raw, raster);
            raw.execute_bundles([&bundle]);
            self.left.start = inside.end;
        }
        self.run(&mut raw, |this, raw, command| this.in_pass(raw, command, &mut set));
        self.left.start = self.left.end.min(pass.commands.end);
    }

    /// For a replay, commands of a pass as a bundle, if they are all draws and share their raster
    /// state. wgpu never tells the driver a bundle's stencil reference, so a stencil rules that out.
    fn bundle(
        &mut self,
        pass: &RenderPass,
        commands: Range<usize>,
    ) -> Option<(wgpu::RenderBundle, &'a Raster)> {
        let depth = pass.depth_stencil.map(|it| self.list.views[it.view as usize].format);
        if !self.is_replay || depth.is_some_and(|format| format.has_stencil_aspect()) {
            return None;
        }
        let (first, draws) = (commands.start, &self.list.commands[commands]);
        if !self.kept.bundles.contains_key(&first) {
            let bundle = self.new_bundle(pass, draws);
            self.kept.bundles.insert(first, bundle);
        }
        let bundle = self.kept.bundles[&first].clone()?;
        Some((bundle, &self.list.rasters[self.raster_of(&draws[0])? as usize]))
    }

    fn new_bundle(&mut self, pass: &RenderPass, draws: &[Command]) -> Option<wgpu::RenderBundle> {
        let raster = self.raster_of(draws.first()?)?;
        if draws.iter().any(|draw| self.raster_of(draw) != Some(raster)) {
            return None;
        }
        let view = |view: u32| &self.list.views[view as usize];
        let colors = pass.colors.of(&self.list.color_attachments).iter();
        let colors = colors.map(|color| color.map(|it| view(it.view)));
        let any =
            colors.clone().flatten().chain(pass.depth_stencil.map(|it| view(it.view))).next()?;
        let mut bundle =
            self.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
                color_formats: &colors.map(|view| Some(view?.format)).collect::<Vec<_>>(),
                depth_stencil: pass.depth_stencil.map(|it| wgpu::RenderBundleDepthStencil {
                    format: view(it.view).format,
                    depth_read_only: it.depth_ops.is_none(),
                    stencil_read_only: it.stencil_ops.is_none(),
                }),
                sample_count: any.texture.shape.sample_count,
                ..Default::default()
            });
        let mut set = Set::default();
        draws.iter().for_each(|draw| self.draw(&mut bundle, draw, &mut set));
        Some(bundle.finish(&Default::default()))
    }

    /// The index of a draw's raster state; `None` for any other command.
    fn raster_of(&self, command: &Command) -> Option<u32> {
        let (Command::Draw(Draw { state, .. }) | Command::DrawIndirect(DrawIndirect { state, .. })) =
            *command
        else {
            return None;
        };
        Some(self.list.draw_states[state as usize].raster)
    }

    /// Records a command of an open pass, and says whether it was other than the pass's end.
    fn in_pass(
        &mut self,
        pass: &mut wgpu::RenderPass,
        command: &Command,
        set: &mut Set<'a>,
    ) -> bool {
        if let Some(raster) = self.raster_of(command) {
            if set.state.is_none_or(|old| old.raster != raster) {
                set_raster(pass, &self.list.rasters[raster as usize]);
            }
            self.draw(pass, command, set);
            return true;
        }
        match *command {
            Command::BeginOcclusionQuery(query) => pass.begin_occlusion_query(query.index),
            Command::EndOcclusionQuery(_) => pass.end_occlusion_query(),
            _ => return false,
        }
        true
    }

    fn draw(&mut self, to: &mut impl Drawing, command: &Command, set: &mut Set<'a>) {
        match *command {
            Command::Draw(ref draw) => {
                let indexed = self.prepare(to, draw.bound, draw.state, set);
                to.direct(draw, indexed);
            }
            Command::DrawIndirect(DrawIndirect { bound, state, arguments }) => {
                let indexed = self.prepare(to, bound, state, set);
                to.indirect(self.buffer(arguments), arguments.offset, indexed);
            }
            _ => unreachable!("the caller has found a draw"),
        }
    }

    /// Binds what has changed since the last draw, and says whether this one is indexed.
    fn prepare(
        &mut self,
        to: &mut impl Drawing,
        bound: Bound,
        state: u32,
        set: &mut Set<'a>,
    ) -> bool {
        let (list, state) = (self.list, &self.list.draw_states[state as usize]);
        self.bind(to, bound, set.bound.replace(bound));
        let old = set.state.replace(state);
        if !old.is_some_and(|old| std::ptr::eq(old, state)) {
            for &VertexBuffer { slot, range } in list.changed_vertex_buffers(state, old) {
                // An index can reach the rest of the buffer, and wgpu zeroes only what is bound.
                to.use_vertices(slot, self.buffer(range).slice(range.offset..));
            }
            if let Some((range, format)) = state.changed_indices(old) {
                to.use_indices(self.buffer(range).slice(range.bytes()), format);
            }
        }
        state.indices.is_some()
    }
}

/// The calls that render passes and bundles share.
trait Drawing: Pass {
    fn use_vertices(&mut self, slot: u32, vertices: wgpu::BufferSlice);
    fn use_indices(&mut self, indices: wgpu::BufferSlice, format: wgpu::IndexFormat);
    fn direct(&mut self, draw: &Draw, indexed: bool);
    fn indirect(&mut self, arguments: &wgpu::Buffer, offset: u64, indexed: bool);
}

macro_rules! drawing {
    ($($target:ident),*) => {$(
        impl Drawing for wgpu::$target<'_> {
            fn use_vertices(&mut self, slot: u32, vertices: wgpu::BufferSlice) {
                self.set_vertex_buffer(slot, vertices);
            }

            fn use_indices(&mut self, indices: wgpu::BufferSlice, format: wgpu::IndexFormat) {
                self.set_index_buffer(indices, format);
            }

            fn direct(&mut self, draw: &Draw, indexed: bool) {
                let elements = draw.first..draw.first + draw.count;
                let instances = draw.first_instance..draw.first_instance + draw.instance_count;
                match indexed {
                    true => self.draw_indexed(elements, draw.base_vertex, instances),
                    false => self.draw(elements, instances),
                }
            }

            fn indirect(&mut self, arguments: &wgpu::Buffer, offset: u64, indexed: bool) {
                match indexed {
                    true => self.draw_indexed_indirect(arguments, offset),
                    false => self.draw_indirect(arguments, offset),
                }
            }
        }
    )*};
}

drawing!(RenderPass, RenderBundleEncoder);

fn set_raster(pass: &mut wgpu::RenderPass, raster: &Raster) {
    let ([x, y, width, height], [min_depth, max_depth]) = (raster.viewport, raster.depth_range);
    pass.set_viewport(x, y, width, height, min_depth, max_depth);
    let [x, y, width, height] = raster.scissor;
    pass.set_scissor_rect(x, y, width, height);
    pass.set_blend_constant(raster.blend_constant);
    pass.set_stencil_reference(raster.stencil_reference);
}
