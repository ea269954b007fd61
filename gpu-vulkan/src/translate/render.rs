//! Render passes and draws.

use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use gpu_core::{
    Color, IndexFormat, LoadOp, Operations, TextureFormat, TextureSampleType,
    backend::{
        Bound, BufferRange, ColorAttachment, Command, Draw, DrawIndirect, DrawState, Raster,
        RenderPass, Result, Stages,
    },
};
use smallvec::SmallVec;

use super::{Translator, scope, writes};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// An attachment that is read-only without `ops`.
fn attachment<V>(
    view: vk::ImageView,
    ops: Option<Operations<V>>,
    clear_value: impl FnOnce(V) -> vk::ClearValue,
) -> vk::RenderingAttachmentInfo<'static> {
    let info = vk::RenderingAttachmentInfo::default()
        .image_view(view)
        .image_layout(GENERAL)
        .store_op(if ops.is_some() { Store::STORE } else { Store::NONE });
    match ops.map(|ops| ops.load) {
        Some(LoadOp::Clear(value)) => info.load_op(Load::CLEAR).clear_value(clear_value(value)),
        _ => info.load_op(Load::LOAD),
    }
}

fn clear_color(format: TextureFormat, Color { r, g, b, a }: Color) -> vk::ClearValue {
    let channels = [r, g, b, a];
    let color = match format.sample_type(None, None) {
        Some(TextureSampleType::Uint) => {
            vk::ClearColorValue { uint32: channels.map(|it| it as u32) }
        }
        Some(TextureSampleType::Sint) => {
            vk::ClearColorValue { int32: channels.map(|it| it as i32) }
        }
        _ => vk::ClearColorValue { float32: channels.map(|it| it as f32) },
    };
    vk::ClearValue { color }
}

fn rect([x, y, width, height]: [u32; 4]) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: x as i32, y: y as i32 },
        extent: vk::Extent2D { width, height },
    }
}

impl Translator<'_> {
    pub(super) fn begin_pass(&mut self, pass: &RenderPass) -> Result<()> {
        if pass.occlusion_set.is_some() {
            self.reset_queries(pass.commands.start);
        }
        self.begin_rendering(pass)
    }

    /// Goes on with a pass that the last command buffer ended early.
    pub(super) fn resume_pass(&mut self, pass: &RenderPass) -> Result<()> {
        self.barrier(writes(Stages::ATTACHMENT), scope(Stages::ATTACHMENT));
        self.begin_rendering(pass)
    }

    fn begin_rendering(&mut self, pass: &RenderPass) -> Result<()> {
        let mut colors = SmallVec::<[_; 8]>::new();
        for color in pass.colors.of(&self.list.color_attachments) {
            colors.push(color.as_ref().map_or(Ok(Default::default()), |it| self.color(pass, it))?);
        }
        let (mut depth, mut stencil) = Default::default();
        if let Some(target) = pass.depth_stencil {
            let (view, format) =
                (self.view(target.view).raw(), self.list.views[target.view as usize].format);
            let value = |depth, stencil| vk::ClearValue {
                depth_stencil: vk::ClearDepthStencilValue { depth, stencil },
            };
            if format.has_depth_aspect() {
                let ops = target.depth_ops.map(|ops| pass.ops_within(&self.piece, ops));
                depth = attachment(view, ops, |it| value(it, 0));
            }
            if format.has_stencil_aspect() {
                let ops = target.stencil_ops.map(|ops| pass.ops_within(&self.piece, ops));
                stencil = attachment(view, ops, |it| value(0.0, it));
            }
        }
        let info = vk::RenderingInfo::default()
            .render_area(rect([0, 0, pass.size[0], pass.size[1]]))
            .layer_count(1)
            .color_attachments(&colors)
            .depth_attachment(&depth)
            .stencil_attachment(&stencil);
        // SAFETY: see the module's docs.
        unsafe { self.device.raw.cmd_begin_rendering(self.commands, &info) };
        // Draws and dispatches number their pipelines apart.
        self.bound = None;
        Ok(())
    }

    fn color(
        &self,
        pass: &RenderPass,
        color: &ColorAttachment,
    ) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let view = self.view(color.view).attachment(self.device, color.depth_slice)?;
        let format = self.list.views[color.view as usize].format;
        let ops = pass.ops_within(&self.piece, color.ops);
        let info = attachment(view, Some(ops), |it| clear_color(format, it));
        Ok(color.resolve_target.map_or(info, |target| {
            info.resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(self.view(target).raw())
                .resolve_image_layout(GENERAL)
        }))
    }

    pub(super) fn end_pass(&mut self) {
        // SAFETY: see the module's docs.
        unsafe { self.device.raw.cmd_end_rendering(self.commands) };
        self.bound = None;
    }

    #[inline]
    pub(super) fn draw(&mut self, draw: &Draw) -> Result<()> {
        let Draw { bound, state, first, count, base_vertex, first_instance, instance_count } =
            *draw;
        let (indexed, device, commands) =
            (self.prepare(bound, state)?, &self.device.raw, self.commands);
        // SAFETY: see the module's docs. Robust buffer access covers what the indices lead to.
        unsafe {
            match indexed {
                true => device.cmd_draw_indexed(
                    commands,
                    count,
                    instance_count,
                    first,
                    base_vertex,
                    first_instance,
                ),
                false => device.cmd_draw(commands, count, instance_count, first, first_instance),
            }
        }
        Ok(())
    }

    /// Draws the command at `index`, and with it those that differ only in having the next arguments.
    pub(super) fn draw_indirect(&mut self, index: usize, draw: &DrawIndirect) -> Result<()> {
        if index < self.drawn_until {
            return Ok(());
        }
        let (buffer, offset) = (self.buffer(draw.arguments), draw.arguments.offset);
        let (count, stride) = self.indirect_run(index, draw);
        self.drawn_until = index + count as usize;
        let (indexed, device, commands) =
            (self.prepare(draw.bound, draw.state)?, &self.device.raw, self.commands);
        // SAFETY: as above, and an earlier command has checked the arguments of each.
        unsafe {
            match indexed {
                true => device.cmd_draw_indexed_indirect(commands, buffer, offset, count, stride),
                false => device.cmd_draw_indirect(commands, buffer, offset, count, stride),
            }
        }
        Ok(())
    }

    /// How many draws from `first`, which is at `index`, can be one call, and their arguments' stride.
    fn indirect_run(&self, index: usize, first: &DrawIndirect) -> (u32, u32) {
        let BufferRange { buffer, offset, size } = first.arguments;
        let alike = self.list.commands[index + 1..self.piece.end].iter().map_while(|it| match it {
            Command::DrawIndirect(it)
                if (it.bound, it.state, it.arguments.buffer)
                    == (first.bound, first.state, buffer) =>
            {
                u32::try_from(it.arguments.offset.checked_sub(offset)?).ok()
            }
            _ => None,
        });
        let Some(stride) = alike.clone().next().filter(|&it| u64::from(it) >= size) else {
            return (1, 0);
        };
        let further = (1..self.device.adapter.limits.max_draw_indirect_count).zip(alike);
        let spaced =
            further.take_while(|&(nth, distance)| nth.checked_mul(stride) == Some(distance));
        (1 + spaced.count() as u32, stride)
    }

    /// Sets what has changed since the last draw, and says whether this one is indexed.
    #[inline]
    fn prepare(&mut self, bound: Bound, state: u32) -> Result<bool> {
        let (list, state) = (self.list, &self.list.draw_states[state as usize]);
        self.bind(bound, |index| &*list.render_pipelines[index].raw)?;
        let old = self.state.replace(state);
        if !old.is_some_and(|old| std::ptr::eq(old, state)) {
            self.set_state(state, old);
        }
        Ok(state.indices.is_some())
    }

    fn set_state(&self, state: &DrawState, old: Option<&DrawState>) {
        let (device, commands, list) = (&self.device.raw, self.commands, self.list);
        if old.is_none_or(|old| old.raster != state.raster) {
            self.set_raster(&list.rasters[state.raster as usize]);
        }
        for vertices in list.changed_vertex_buffers(state, old) {
            let (buffer, offset) = (self.buffer(vertices.range), vertices.range.offset);
            // SAFETY: see the module's docs.
            unsafe { device.cmd_bind_vertex_buffers(commands, vertices.slot, &[buffer], &[offset]) }
        }
        if let Some((range, format)) = state.changed_indices(old) {
            let ty = match format {
                IndexFormat::Uint16 => vk::IndexType::UINT16,
                IndexFormat::Uint32 => vk::IndexType::UINT32,
            };
            // SAFETY: see the module's docs.
            unsafe { device.cmd_bind_index_buffer(commands, self.buffer(range), range.offset, ty) }
        }
    }

    fn set_raster(&self, raster: &Raster) {
        let (device, commands) = (&self.device.raw, self.commands);
        let ([x, y, width, height], [min_depth, max_depth]) = (raster.viewport, raster.depth_range);
        // Vulkan's y axis points down.
        let viewport =
            vk::Viewport { x, y: y + height, width, height: -height, min_depth, max_depth };
        let (Color { r, g, b, a }, faces) =
            (raster.blend_constant, vk::StencilFaceFlags::FRONT_AND_BACK);
        // SAFETY: see the module's docs. All four are dynamic in every pipeline.
        unsafe {
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[rect(raster.scissor)]);
            device.cmd_set_blend_constants(commands, &[r, g, b, a].map(|it| it as f32));
            device.cmd_set_stencil_reference(commands, faces, raster.stencil_reference);
        }
    }
}
