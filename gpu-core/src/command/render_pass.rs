//! Render passes, and the state that they set. Their draws are in `draw`.

use std::sync::Arc;

use bytemuck::{NoUninit, Pod};
use naga::ScalarKind;

use super::{draw::Geometry, pass::Pass, query::Occlusion};
use crate::{
    BindGroup, Binding, BindingKey, BufferSlice, BufferUsages, Color, CommandError, Encoder,
    IndexFormat, QueryType, QueueKind, RenderPassColorAttachment, RenderPassDescriptor,
    RenderPassError as Error, RenderPipeline, Result, TextureView,
    backend::{BoundResource, BufferRange, Raster},
    error::ensure,
    pipeline::{RenderProgram, Targets},
    resource::{ElementKind, Region, Role},
};

/// Draws to one set of attachments. It ends when it is dropped.
///
/// A pass runs as one unit: what it writes, as an attachment or as storage, it cannot also use in
/// another way. Barriers between it and other commands are automatic.
///
/// ```
/// # use gpu_core::*;
/// # fn f(gpu: Device, tint: RenderPipeline, target: Texture) -> Result<()> {
/// let mut encoder = gpu.encoder();
/// let mut pass = encoder.render_to(target.view(), Color::BLACK)?;
/// pass.set_pipeline(&tint)?;
/// pass.set_bindings(&[("color", Binding::value(&[1.0f32, 0.5, 0.0, 1.0]))])?;
/// pass.draw(0..3, 0..1)?;
/// pass.end()?;
/// gpu.queue().submit(encoder.finish()?)?;
/// # Ok(()) }
/// ```
///
/// While a pass is open, its encoder can do nothing else:
///
/// ```compile_fail,E0499
/// # use gpu_core::*;
/// # fn f(mut encoder: Encoder, target: Texture, copy: Texture) -> Result<()> {
/// let pass = encoder.render_to(target.view(), Color::BLACK)?;
/// encoder.copy_texture(&target, &copy)?;
/// # Ok(()) }
/// ```
pub struct RenderPass<'a> {
    pub(super) pass: Pass<'a>,
    pub(super) program: Option<Arc<RenderProgram>>,
    pub(super) geometry: Geometry,
    /// As it was set, so the viewport may be empty.
    pub(super) raster: Raster,
    /// Its index in the list, until it changes.
    pub(super) recorded_raster: Option<u32>,
    pub(super) occlusion: Option<Occlusion>,
    targets: Targets,
    size: [u32; 2],
    /// Whether depth is writable, and whether stencil is.
    writable: [bool; 2],
}

impl std::fmt::Debug for RenderPass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "RenderPass of {:?}", self.pass.encoder)
    }
}

impl Encoder {
    /// Opens a render pass that clears one view to `color`, and keeps what is drawn.
    pub fn render_to(&mut self, view: &TextureView, color: Color) -> Result<RenderPass<'_>> {
        let color_attachments = &[Some(RenderPassColorAttachment::clear(view, color))];
        self.begin_render_pass(&RenderPassDescriptor { color_attachments, ..Default::default() })
    }

    /// Opens a render pass, which only the main queue can run.
    pub fn begin_render_pass(
        &mut self,
        descriptor: &RenderPassDescriptor,
    ) -> Result<RenderPass<'_>> {
        ensure!(
            self.queue.kind() == QueueKind::Main,
            Error::ComputeQueue { encoder: self.label() }
        );
        let (targets, size @ [width, height]) = descriptor.check(self.device())?;
        if let Some(set) = descriptor.occlusion_query_set {
            set.object.check(self.device(), QueryType::Occlusion)?;
        }
        let pass = Pass::begin(self, descriptor.label, descriptor.timestamp_writes)?;

        let Encoder { recorder, pass_scope, .. } = pass.encoder;
        let attachments = descriptor.record(recorder, pass_scope, (&targets, size));
        let depth = attachments.depth_stencil;
        let occlusion = attachments.occlusion_set.map(Occlusion::new);
        recorder.begin_render_pass(attachments);
        Ok(RenderPass {
            pass,
            program: None,
            geometry: Geometry::default(),
            raster: Raster {
                viewport: [0.0, 0.0, width as f32, height as f32],
                depth_range: [0.0, 1.0],
                scissor: [0, 0, width, height],
                blend_constant: Color::TRANSPARENT,
                stencil_reference: 0,
            },
            recorded_raster: None,
            occlusion,
            targets,
            size,
            writable: depth
                .map_or([false; 2], |it| [it.depth_ops.is_some(), it.stencil_ops.is_some()]),
        })
    }

    /// Adds a buffer that no shader binds to the open render pass.
    pub(super) fn use_in_pass(&mut self, range: BufferRange, role: Role) -> Result<()> {
        let uses = std::iter::once((BoundResource::Buffer(range), role));
        self.pass_scope.add(&self.recorder.list, uses)
    }

    fn vertex_input(
        &mut self,
        region: Region,
        usage: BufferUsages,
        alignment: u32,
        role: Role,
    ) -> Result<BufferRange> {
        self.ready()?;
        region.check(self.device(), usage)?;
        region.check_offset(alignment.into())?;
        let range = self.recorder.range(region);
        self.use_in_pass(range, role).map(|()| range)
    }
}

impl RenderPass<'_> {
    /// Sets the pipeline for the draws that follow. Its targets must be the pass's attachments.
    pub fn set_pipeline(&mut self, pipeline: &RenderPipeline) -> Result<()> {
        let (encoder, program) = (&mut *self.pass.encoder, &pipeline.program);
        encoder.ready()?;
        if self.program.as_ref().is_some_and(|set| Arc::ptr_eq(set, program)) {
            return Ok(());
        }
        let label = &program.interface.label;
        encoder.device().driver().id.owns(pipeline.device.driver().id, "pipeline", label)?;
        ensure!(
            program.targets == self.targets,
            Error::IncompatibleTargets {
                pipeline: label.clone(),
                expected: program.targets.to_string(),
                found: self.targets.to_string(),
            }
        );
        if let Some(state) = &program.state().depth_stencil {
            let cull_mode = program.state().primitive.cull_mode;
            for (fits, aspect) in [
                (self.writable[0] || state.is_depth_read_only(), "depth"),
                (self.writable[1] || state.is_stencil_read_only(cull_mode), "stencil"),
            ] {
                ensure!(fits, Error::ReadOnlyAspect { pipeline: label.clone(), aspect });
            }
        }
        self.program = Some(program.clone());
        self.geometry.invalidate();
        encoder.bind_state.invalidate();
        Ok(())
    }

    /// Sets `@group(index)`. The dynamic offsets are in bytes, in the order of their binding numbers.
    pub fn set_bind_group(&mut self, index: u32, group: &BindGroup, offsets: &[u32]) -> Result<()> {
        self.pass.encoder.set_bind_group::<true>(index, group, offsets)
    }

    /// Gives the pipeline that is set all its bindings and immediates, by name or by number, as
    /// [`Encoder::dispatch_threads`] does. The bindings hold until another pipeline or a bind group
    /// is set, and the immediates stay set as any others do.
    pub fn set_bindings(&mut self, bindings: &[(impl BindingKey, Binding)]) -> Result<()> {
        let encoder = &mut *self.pass.encoder;
        encoder.ready()?;
        let program = self
            .program
            .as_ref()
            .ok_or_else(|| CommandError::NoPipeline { encoder: encoder.label() })?;
        let earlier = (encoder.scope.bound, encoder.scope.fits_layout);
        let result = encoder.resolve_given(&program.interface, bindings).and_then(|()| {
            let uses = encoder.scope.entries.iter().map(|entry| (entry.resource, entry.role));
            encoder.pass_scope.add(&encoder.recorder.list, uses)
        });
        // What would need widening is a conflict in a render pass.
        encoder.scope.widened.clear();
        match result {
            Ok(()) => {
                let immediates =
                    encoder.scope.bound.immediates.of(&encoder.recorder.list.immediates);
                encoder.bind_state.set_resolved(immediates)
            }
            Err(_) => (encoder.scope.bound, encoder.scope.fits_layout) = earlier,
        }
        result
    }

    /// Sets immediates from byte `offset`. They stay set when the pipeline changes.
    pub fn set_immediates<T: NoUninit>(&mut self, offset: u32, values: &[T]) -> Result<()> {
        self.pass.encoder.set_immediates(offset, bytemuck::cast_slice(values))
    }

    /// Sets the vertex buffer in `slot`. The slice must start at a multiple of 4 bytes.
    pub fn set_vertex_buffer<'a, T: Pod>(
        &mut self,
        slot: u32,
        vertices: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        let encoder = &mut *self.pass.encoder;
        let limit = encoder.device().limits().max_vertex_buffers;
        ensure!(slot < limit, Error::VertexSlot { slot, limit });
        let range = encoder.vertex_input(
            vertices.into().region(),
            BufferUsages::VERTEX,
            4,
            Role::Vertices,
        )?;
        self.geometry.set_vertex_buffer(slot, range);
        Ok(())
    }

    /// Sets the indices for indexed draws. A buffer of scalars must hold those that `format` names.
    pub fn set_index_buffer<'a, T: Pod>(
        &mut self,
        indices: impl Into<BufferSlice<'a, T>>,
        format: IndexFormat,
    ) -> Result<()> {
        let slice = indices.into();
        let (region, element, width) = (slice.region(), slice.buffer.element, format.byte_size());
        if let ElementKind::Scalars(scalar) = element.kind {
            ensure!(
                (scalar.kind, u32::from(scalar.width)) == (ScalarKind::Uint, width),
                Error::IndexType { buffer: region.label(), element: (element.name)(), format }
            );
        }
        let range =
            self.pass.encoder.vertex_input(region, BufferUsages::INDEX, width, Role::Indices)?;
        self.geometry.set_indices((range, format));
        Ok(())
    }

    /// Sets where clip space lands, in pixels from the top left, and where depths 0 and 1 do. At
    /// first that is the whole of the attachments, and 0 to 1.
    pub fn set_viewport(
        &mut self,
        x: f32,
        y: f32,
        width: f32,
        height: f32,
        min_depth: f32,
        max_depth: f32,
    ) -> Result<()> {
        let (rect, limit) =
            ([x, y, width, height], self.pass.encoder.device().limits().max_texture_dimension_2d);
        let most = limit as f32;
        let fits = |start: f32, len: f32| {
            (0.0..=most).contains(&len) && start >= -2.0 * most && start + len <= 2.0 * most - 1.0
        };
        ensure!(fits(x, width) && fits(y, height), Error::Viewport { rect, limit });
        let (min, max) = (min_depth, max_depth);
        let rises = 0.0 <= min && min <= max && max <= 1.0;
        ensure!(rises, Error::ViewportDepth { min, max });
        self.set_raster(Raster { viewport: rect, depth_range: [min, max], ..self.raster })
    }

    /// Limits drawing to a rectangle within the attachments, in pixels from the top left.
    pub fn set_scissor_rect(&mut self, x: u32, y: u32, width: u32, height: u32) -> Result<()> {
        let (rect, size) = ([x, y, width, height], self.size);
        ensure!(
            x.saturating_add(width) <= size[0] && y.saturating_add(height) <= size[1],
            Error::Scissor { rect, size }
        );
        self.set_raster(Raster { scissor: rect, ..self.raster })
    }

    /// Sets the value of the constant blend factors, which at first is zero.
    pub fn set_blend_constant(&mut self, color: Color) -> Result<()> {
        let Color { r, g, b, a } = color;
        ensure!([r, g, b, a].iter().all(|it| it.is_finite()), Error::BlendConstant { color });
        self.set_raster(Raster { blend_constant: color, ..self.raster })
    }

    /// Sets what stencil tests compare with, which at first is zero. Only its low 8 bits count.
    pub fn set_stencil_reference(&mut self, reference: u32) -> Result<()> {
        // NVIDIA's driver would clamp a larger one.
        self.set_raster(Raster { stencil_reference: reference & 0xff, ..self.raster })
    }

    fn set_raster(&mut self, raster: Raster) -> Result<()> {
        self.pass.encoder.ready()?;
        if raster != self.raster {
            (self.raster, self.recorded_raster) = (raster, None);
            self.geometry.invalidate_raster();
        }
        Ok(())
    }

    /// Opens a named group, which must be closed within this pass.
    pub fn push_debug_group(&mut self, label: &str) -> Result<()> {
        self.pass.encoder.push_debug_group(label)
    }

    /// Closes the innermost group that this pass opened.
    pub fn pop_debug_group(&mut self) -> Result<()> {
        self.pass.pop_debug_group()
    }

    /// Names this point for debugging tools.
    pub fn insert_debug_marker(&mut self, label: &str) -> Result<()> {
        self.pass.encoder.insert_debug_marker(label)
    }

    /// Ends the pass, as dropping it does. Debug groups or a query that it left open are an error
    /// here, which leaves the encoder usable; after a drop they make [`Encoder::finish`] fail.
    pub fn end(mut self) -> Result<()> {
        self.close()
    }

    fn close(&mut self) -> Result<()> {
        let query = self.close_occlusion_query();
        self.pass.close_debug_groups().and(query)
    }
}

impl Drop for RenderPass<'_> {
    fn drop(&mut self) {
        let closed = self.close();
        let encoder = &mut *self.pass.encoder;
        encoder.defer(closed);
        encoder.recorder.end_render_pass(encoder.queue.device.driver().needs.zeroing);
    }
}
