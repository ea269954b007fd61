//! What a render pass draws to, and the rules for that.

use smallvec::SmallVec;

use super::{Recorder, pass_scope::PassScope};
use crate::{
    AttachmentError as Error, Color, Device, Label, LoadOp, Operations, QuerySet, Result, StoreOp,
    TextureDimension, TextureSampleType, TextureUsages, TextureView, TimestampWrites,
    backend::{
        self, Aspects, ColorAttachment, Command, DepthStencilAttachment, Span, TextureViewObject,
    },
    error::ensure,
    pipeline::Targets,
    resource::Role,
};

/// A render pass to begin. It needs at least one attachment, and all must be equally large.
#[derive(Clone, Copy, Debug, Default)]
pub struct RenderPassDescriptor<'a> {
    /// Debugging tools show it, unless it is empty, as a group.
    pub label: &'a str,
    /// The target of each `@location`, with `None` for a gap.
    pub color_attachments: &'a [Option<RenderPassColorAttachment<'a>>],
    /// The target for depth and stencil.
    pub depth_stencil_attachment: Option<RenderPassDepthStencilAttachment<'a>>,
    /// Where to write the times at which the pass begins and ends.
    pub timestamp_writes: Option<TimestampWrites<'a>>,
    /// Where its occlusion queries go.
    pub occlusion_query_set: Option<&'a QuerySet>,
}

/// A colour target of a render pass.
#[derive(Clone, Copy, Debug)]
pub struct RenderPassColorAttachment<'a> {
    /// A view of one mip level and one layer.
    pub view: &'a TextureView,
    /// The slice to draw to, if the view is 3D.
    pub depth_slice: Option<u32>,
    /// Where the average of a multisampled view's samples goes when the pass ends.
    pub resolve_target: Option<&'a TextureView>,
    /// What happens at the beginning and the end. What is discarded reads as zero afterwards.
    pub ops: Operations<Color>,
}

impl<'a> RenderPassColorAttachment<'a> {
    /// Starts from `color`, and keeps what is drawn.
    pub fn clear(view: &'a TextureView, color: Color) -> Self {
        Self { view, depth_slice: None, resolve_target: None, ops: stored(LoadOp::Clear(color)) }
    }

    /// Starts from what the view holds, and keeps what is drawn.
    pub fn load(view: &'a TextureView) -> Self {
        Self { ops: stored(LoadOp::Load), ..Self::clear(view, Color::TRANSPARENT) }
    }
}

/// The target of a render pass for depth and stencil. An aspect without operations is read-only, and
/// can be sampled during the pass.
#[derive(Clone, Copy, Debug)]
pub struct RenderPassDepthStencilAttachment<'a> {
    /// A view of one mip level and one layer, with every aspect.
    pub view: &'a TextureView,
    /// What happens to depth at the beginning and the end.
    pub depth_ops: Option<Operations<f32>>,
    /// What happens to stencil.
    pub stencil_ops: Option<Operations<u32>>,
}

impl<'a> RenderPassDepthStencilAttachment<'a> {
    /// Starts from `depth` and a stencil of 0, of which the view has either or both, and keeps them.
    pub fn clear(view: &'a TextureView, depth: f32) -> Self {
        Self {
            view,
            depth_ops: view.format().has_depth_aspect().then_some(stored(LoadOp::Clear(depth))),
            stencil_ops: view.format().has_stencil_aspect().then_some(stored(LoadOp::Clear(0))),
        }
    }
}

fn stored<V>(load: LoadOp<V>) -> Operations<V> {
    Operations { load, store: StoreOp::Store }
}

fn size_of_view(view: &TextureViewObject) -> [u32; 2] {
    let size = view.texture.shape.level_size(view.subresources.levels.start);
    [size.width, size.height]
}

/// The images that a pass has attached so far, each with its depth slice.
struct Images<'a>(SmallVec<[(&'a TextureViewObject, Option<u32>); 4]>);

impl<'a> Images<'a> {
    fn add(
        &mut self,
        device: &Device,
        object: &'a TextureViewObject,
        slice: Option<u32>,
    ) -> Result<()> {
        let (view, shape, part) =
            (|| object.label.clone(), &object.texture.shape, &object.subresources);
        object.check(device, TextureUsages::RENDER_ATTACHMENT)?;
        ensure!(
            (part.levels.len(), part.layers.len(), part.aspects)
                == (1, 1, Aspects::of(shape.format)),
            Error::NotOneImage { view: view() }
        );
        let is_3d = shape.dimension == TextureDimension::D3;
        let depth =
            if is_3d { shape.level_size(part.levels.start).depth_or_array_layers } else { 1 };
        ensure!(
            slice.is_some() == is_3d && slice < Some(depth),
            Error::DepthSlice { view: view(), slice, depth }
        );
        if let Some((first, _)) = self.0.first() {
            let (size, expected) = (size_of_view(object), size_of_view(first));
            ensure!(size == expected, Error::SizeMismatch { view: view(), size, expected });
        }
        ensure!(
            !self.0.iter().any(|&(other, at)| at == slice && other.overlaps(object)),
            Error::Overlap { view: view() }
        );
        self.0.push((object, slice));
        Ok(())
    }
}

impl RenderPassDescriptor<'_> {
    /// Checks the attachments, and returns their formats and their size.
    pub(super) fn check(&self, device: &Device) -> Result<(Targets, [u32; 2])> {
        let colors = self.color_attachments.iter().flatten();
        let depth = self.depth_stencil_attachment.map(|it| it.view);
        let views = colors.clone().map(|it| it.view).chain(depth);
        let samples_of = |view: &TextureView| view.object.texture.shape.sample_count;
        let expected = views.clone().next().map_or(1, samples_of);
        for view in views {
            let (view, samples) = (&view.object.label, samples_of(view));
            ensure!(
                samples == expected,
                Error::SampleCountMismatch { view: view.clone(), samples, expected }
            );
        }
        let formats = self.color_attachments.iter().map(|it| it.map(|it| it.view.format()));
        let targets = Targets::new(
            device,
            &Label::from(self.label),
            formats,
            depth.map(TextureView::format),
            expected,
        )?;

        let mut images = Images(SmallVec::new());
        for color in colors {
            images.add(device, &color.view.object, color.depth_slice)?;
            color.check_clear()?;
            if let Some(target) = color.resolve_target {
                check_resolve(device, &color.view.object, &target.object)?;
                images.add(device, &target.object, None)?;
            }
        }
        if let Some(depth) = &self.depth_stencil_attachment {
            images.add(device, &depth.view.object, None)?;
            depth.check_ops()?;
        }
        Ok((targets, size_of_view(images.0[0].0)))
    }

    /// Adds the checked attachments to the list and to the pass's `scope`.
    pub(super) fn record(
        &self,
        recorder: &mut Recorder,
        scope: &mut PassScope,
        (targets, size): (&Targets, [u32; 2]),
    ) -> backend::RenderPass {
        scope.start();
        let mut attach = |recorder: &mut Recorder, view: &TextureView, aspects, writes| {
            let view = recorder.view(&view.object);
            let role = if writes { Role::Attachment } else { Role::ReadOnlyAttachment };
            scope.attach(&recorder.list, view, aspects, role);
            view
        };
        let start = recorder.list.color_attachments.len();
        for color in &self.color_attachments[..targets.colors.len()] {
            let color = color.map(|it| ColorAttachment {
                view: attach(recorder, it.view, Aspects::COLOR, true),
                depth_slice: it.depth_slice,
                resolve_target: it
                    .resolve_target
                    .map(|view| attach(recorder, view, Aspects::COLOR, true)),
                ops: defined(it.ops),
            });
            recorder.list.color_attachments.push(color);
        }
        let depth_stencil = self.depth_stencil_attachment.map(|it| {
            attach(recorder, it.view, Aspects::DEPTH, it.depth_ops.is_some());
            DepthStencilAttachment {
                view: attach(recorder, it.view, Aspects::STENCIL, it.stencil_ops.is_some()),
                depth_ops: it.depth_ops.map(defined),
                stencil_ops: it.stencil_ops.map(defined),
            }
        });
        let colors = Span::since(start, &recorder.list.color_attachments);
        let occlusion_set = self.occlusion_query_set.map(|set| recorder.query_set(&set.object));
        backend::RenderPass { commands: 0..0, colors, depth_stencil, size, occlusion_set }
    }
}

/// Starts from zero where the contents would be undefined.
fn defined<V: Default>(ops: Operations<V>) -> Operations<V> {
    match ops.load {
        LoadOp::DontCare(_) => Operations { load: LoadOp::default(), ..ops },
        _ => ops,
    }
}

impl RenderPassColorAttachment<'_> {
    fn check_clear(&self) -> Result<()> {
        let LoadOp::Clear(color @ Color { r, g, b, a }) = self.ops.load else { return Ok(()) };
        let TextureViewObject { label, format, sample_type, .. } = &*self.view.object;
        let range = match sample_type {
            Some(TextureSampleType::Uint) => 0.0..=f64::from(u32::MAX),
            Some(TextureSampleType::Sint) => f64::from(i32::MIN)..=f64::from(i32::MAX),
            _ => f64::from(f32::MIN)..=f64::from(f32::MAX),
        };
        ensure!(
            [r, g, b, a].iter().all(|channel| range.contains(channel)),
            Error::ClearColor { view: label.clone(), format: *format, color }
        );
        Ok(())
    }
}

fn check_resolve(
    device: &Device,
    source: &TextureViewObject,
    target: &TextureViewObject,
) -> Result<()> {
    let (view, a, b) = (|| source.label.clone(), &source.texture.shape, &target.texture.shape);
    let (from, to, format) = (a.sample_count, b.sample_count, source.format);
    ensure!(from > 1 && to == 1, Error::ResolveSampleCount { view: view(), from, to });
    for (from, to) in [(format, target.format), (a.format, b.format)] {
        ensure!(from == to, Error::ResolveFormat { view: view(), from, to });
    }
    ensure!(
        device.capabilities().abilities(format).can_resolve(),
        Error::NotResolvable { view: view(), format }
    );
    Ok(())
}

impl RenderPassDepthStencilAttachment<'_> {
    fn check_ops(&self) -> Result<()> {
        let (view, aspects) =
            (|| self.view.object.label.clone(), self.view.object.subresources.aspects);
        for (has_ops, needed, aspect) in [
            (self.depth_ops.is_some(), Aspects::DEPTH, "depth"),
            (self.stencil_ops.is_some(), Aspects::STENCIL, "stencil"),
        ] {
            ensure!(
                !has_ops || aspects.contains(needed),
                Error::MissingAspect { view: view(), aspect }
            );
        }
        if let Some(Operations { load: LoadOp::Clear(depth), .. }) = self.depth_ops {
            ensure!((0.0..=1.0).contains(&depth), Error::ClearDepth { view: view(), depth });
        }
        Ok(())
    }
}

/// Turns a discard into a store, and returns the operations that then zero the attachment.
fn take_discard<V: Default>(ops: &mut Operations<V>) -> Option<Operations<V>> {
    (std::mem::take(&mut ops.store) == StoreOp::Discard).then(Operations::default)
}

impl Recorder {
    pub(super) fn begin_render_pass(&mut self, pass: backend::RenderPass) {
        let (start, index) = (self.list.commands.len(), self.list.render_passes.len() as u32);
        self.list.render_passes.push(backend::RenderPass { commands: start..start, ..pass });
        self.push(Command::BeginRenderPass(index));
    }

    /// Ends the open pass. Unless the backend does its own `zeroing`, one more pass zeroes what that
    /// one discards.
    pub(super) fn end_render_pass(&mut self, zeroing: bool) {
        self.push(Command::EndRenderPass);
        let list = &mut self.list;
        let pass = list.render_passes.last_mut().expect("a pass is open");
        pass.commands.end = list.commands.len();

        let start = list.color_attachments.len();
        for index in pass.colors.range() {
            // wgpu would count every slice of a 3D texture as discarded.
            if let Some(color) = &mut list.color_attachments[index]
                && (zeroing || color.depth_slice.is_some())
                && let Some(ops) = take_discard(&mut color.ops)
            {
                let zeroed = ColorAttachment { ops, resolve_target: None, ..*color };
                list.color_attachments.push(Some(zeroed));
            }
        }
        let colors = Span::since(start, &list.color_attachments);
        // wgpu zeroes a discarded aspect in the wrong layout if the other one is read-only.
        let is_ours = |it: &&mut DepthStencilAttachment| {
            let has_both = list.views[it.view as usize].format.is_combined_depth_stencil_format();
            zeroing || (has_both && it.depth_ops.is_some() != it.stencil_ops.is_some())
        };
        let depth_stencil = pass.depth_stencil.as_mut().filter(is_ours).and_then(|it| {
            let depth_ops = it.depth_ops.as_mut().and_then(take_discard);
            let stencil_ops = it.stencil_ops.as_mut().and_then(take_discard);
            let zeroed = DepthStencilAttachment { depth_ops, stencil_ops, ..*it };
            (depth_ops.is_some() || stencil_ops.is_some()).then_some(zeroed)
        });
        if !colors.is_empty() || depth_stencil.is_some() {
            let pass =
                backend::RenderPass { colors, depth_stencil, occlusion_set: None, ..pass.clone() };
            self.begin_render_pass(pass);
            self.end_render_pass(zeroing);
        }
    }
}
