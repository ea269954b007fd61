//! Accesses to one layer of a depth texture, which the tests read and write in stages of their own.

use TextureFormat::Depth32Float;
use strum::{IntoStaticStr, VariantArray};

use super::{Boundary, Kinds, Unit, set};
use crate::cases::support::*;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Kind {
    Clear,
    Draw,
    CopyTo,
    // The rest only read.
    Test,
    Sample,
    ToBuffer,
}
use Kind::*;

/// What the two layers start with, and what the two accesses write.
const INITIAL: [f32; 2] = [0.875, 0.625];
const WRITTEN: [f32; 2] = [0.375, 0.125];

impl Kinds for Kind {
    const PLACES: &[&str] = &["one layer", "two layers"];

    fn writes(self) -> bool {
        self < Test
    }

    fn unit(self) -> Unit {
        if self == Sample { Unit::Dispatch } else { Unit::Graphics }
    }

    fn across(gpu: &Gpu, boundary: Boundary, accesses: [(Self, usize); 2]) -> Outcome {
        let subject = texture_of(gpu, Depth32Float, flat([4, 1, 2], 1))?;
        for (layer, depth) in (0..).zip(INITIAL) {
            empty_pass(
                gpu,
                &pass_to(&[], Some(DepthAttachment::clear(&layer_of(&subject, 0, layer)?, depth))),
            )?;
        }
        let access = |index: usize| -> Result<_> {
            let ((kind, layer), depth) = (accesses[index], WRITTEN[index]);
            let other = gpu.texture(if kind == CopyTo { Depth32Float } else { RGBA }, [4, 1])?;
            if kind == CopyTo {
                empty_pass(gpu, &pass_to(&[], Some(DepthAttachment::clear(other.view(), depth))))?;
            }
            let (view, buffer) = (layer_of(&subject, 0, layer as u32)?, gpu.buffer(4)?);
            let slice = subject.region([0, 0, layer as u32], [4, 1, 1]);
            Ok(Access { gpu, kind, view, slice, depth, other, buffer })
        };
        boundary.run(gpu, [access(0)?, access(1)?], &mut { INITIAL }, |model| {
            same_elements(&subject.read()?, &model.map(|depth| [depth; 4]))
        })
    }
}

struct Access<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    view: TextureView,
    slice: TextureSlice<'a>,
    /// What a writer writes, or what a reader should see.
    depth: f32,
    /// A copy's source, or the colour target of a test.
    other: Texture,
    buffer: Buffer<f32>,
}

impl Access<'_> {
    fn kernel(&self) -> Result<(ComputePipeline, [(u32, Binding<'_>); 2])> {
        let pipeline = self.gpu.pipeline(
            "@group(0) @binding(0) var depth: texture_depth_2d;
             @group(0) @binding(1) var<storage, read_write> out: array<f32>;
             @compute @workgroup_size(4) fn main(@builtin(local_invocation_id) id: vec3u) {
                 out[id.x] = textureLoad(depth, id.xy, 0);
             }",
        )?;
        Ok((pipeline, [(0, self.view.binding()), (1, self.buffer.binding())]))
    }

    fn draw(
        &self,
        encoder: &mut Encoder,
        depth_ops: Option<Operations<f32>>,
        triangle: Triangle,
    ) -> Result<()> {
        let state = depth_test(Depth32Float, CompareFunction::Less, depth_ops.is_some());
        let attachment = Some(DepthAttachment { view: &self.view, depth_ops, stencil_ops: None });
        let pipeline = Recipe::default().depth(state).cached(self.gpu)?;
        record_pass(
            encoder,
            &pass_to(&[cleared(self.other.view(), CLEAR)], attachment),
            &pipeline,
            |pass| triangle.draw(pass),
        )
    }
}

impl super::Access for Access<'_> {
    type Model = [f32; 2];

    fn unit(&self) -> Unit {
        self.kind.unit()
    }

    fn record(&self, encoder: &mut Encoder) -> Result<()> {
        match self.kind {
            Clear => encoder
                .begin_render_pass(&pass_to(
                    &[],
                    Some(DepthAttachment::clear(&self.view, self.depth)),
                ))?
                .end(),
            Draw => {
                self.draw(encoder, stored(LoadOp::Load), Triangle::cover(RED).at_depth(self.depth))
            }
            // Its pixels have depths 1/16, 5/16, 9/16 and 13/16, which tell the four values apart.
            Test => self.draw(encoder, None, Triangle::cover(RED).sloping(-0.0625, 0.9375)),
            CopyTo => encoder.copy_texture(&self.other, self.slice),
            ToBuffer => encoder.copy_texture_to_buffer(self.slice, &self.buffer, rows(0, 256, 1)),
            Sample => self
                .kernel()
                .and_then(|(pipeline, it)| encoder.dispatch_workgroups(&pipeline, &it, 1)),
        }
    }

    fn dispatch(&self, pass: &mut ComputePass) -> Result<()> {
        self.kernel().and_then(|(pipeline, bindings)| set(self.gpu, pass, &pipeline, &bindings))?;
        pass.dispatch_workgroups(1)
    }

    fn apply(&mut self, model: &mut [f32; 2]) {
        let depth = &mut model[self.slice.origin.z as usize];
        match self.kind {
            Clear | CopyTo => *depth = self.depth,
            Draw => *depth = depth.min(self.depth),
            Test | Sample | ToBuffer => self.depth = *depth,
        }
    }

    fn verify(self) -> Outcome {
        match self.kind {
            Test => shows(&self.other, |x, _| only_if(x as f32 / 4.0 < self.depth, RED)),
            Sample | ToBuffer => holds(&self.buffer, &[self.depth; 4]),
            _ => Ok(()),
        }
    }
}
