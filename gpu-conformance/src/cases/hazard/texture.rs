//! Accesses to two layers of a colour texture.

use strum::{IntoStaticStr, VariantArray};

use super::{Boundary, Kinds, Unit, set, word_plot};
use crate::cases::support::*;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Kind {
    Store,
    FragmentStore,
    Blend,
    Clear,
    Resolve,
    Discard,
    CopyTo,
    FromBuffer,
    QueueWrite,
    // The rest only read.
    Sample,
    StorageLoad,
    VertexSample,
    FragmentSample,
    CopyFrom,
    ToBuffer,
    HostRead,
}
use Kind::*;

/// By level and layer, a bit for each channel of all its texels. Channels are 0 or 1, and so exact.
type Model = [[u32; 4]; 2];

fn texel(bits: u32) -> Texel {
    [0, 1, 2, 3].map(|channel| (bits >> channel & 1).into())
}

/// The texels of layers of a level that hold these bits.
fn words(level: u32, layers: &[u32]) -> Vec<u32> {
    let word = |bits| u32::from_le_bytes(texel(bits).map(|it| it as u8 * 255));
    layers.iter().flat_map(|&bits| vec![word(bits); 64 >> (2 * level)]).collect()
}

impl Kinds for Kind {
    const PLACES: &[&str] =
        &["equal layers", "overlapping layers", "disjoint layers", "another level"];

    fn writes(self) -> bool {
        self < Sample
    }

    fn unit(self) -> Unit {
        match self {
            Store | Sample | StorageLoad => Unit::Dispatch,
            CopyTo | FromBuffer | CopyFrom | ToBuffer => Unit::Transfer,
            QueueWrite | HostRead => Unit::Host,
            _ => Unit::Graphics,
        }
    }

    fn across(gpu: &Gpu, boundary: Boundary, accesses: [(Self, usize); 2]) -> Outcome {
        let (subject, mut model) =
            (texture_of(gpu, RGBA, flat([8, 8, 4], 2))?, [[1, 2, 3, 4], [5, 6, 7, 8]]);
        for (level, layers) in (0..).zip(&model) {
            gpu.queue().write_texture(subject.mip_level(level), &words(level, layers))?;
        }
        let access =
            |index: usize| Access::new(gpu, &subject, accesses[index], 9 + 3 * index as u32);
        boundary.run(gpu, [access(0)?, access(1)?], &mut model, |model| {
            (0..).zip(model).try_for_each(|(level, it)| {
                same_elements(&subject.mip_level(level).read()?, &words(level, it))
            })
        })
    }
}

struct Access<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    subject: &'a Texture,
    level: u32,
    layer: u32,
    /// What a writer writes.
    bits: u32,
    /// A copy's other side, a shader's output or a resolve's source, for the kinds that have one.
    texture: Option<Texture>,
    buffer: Option<Buffer<u32>>,
    expected: Vec<u32>,
    read: Option<PendingRead>,
}

impl<'a> Access<'a> {
    fn new(
        gpu: &'a Gpu,
        subject: &'a Texture,
        (kind, place): (Kind, usize),
        bits: u32,
    ) -> Result<Self> {
        let (level, layer) = (place as u32 / 3, place as u32 % 3);
        let (size, written) = (8 >> level, words(level, &[bits; 2]));
        let texture = match kind {
            CopyTo | CopyFrom => Some(texture_of(gpu, RGBA, flat([size, size, 2], 1))?),
            FragmentStore | VertexSample | FragmentSample => {
                Some(gpu.texture(TextureFormat::R32Uint, [8, 16])?)
            }
            Resolve => Some(with_samples(gpu, RGBA, [size; 2], 4)?),
            _ => None,
        };
        if let (CopyTo, Some(source)) = (kind, &texture) {
            gpu.queue().write_texture(source, &written)?;
        }
        let buffer = match kind {
            FromBuffer => Some(gpu.buffer_from(&[written[0]; 1024])?),
            Sample | StorageLoad | ToBuffer => Some(gpu.buffer(1024)?),
            _ => None,
        };
        Ok(Self {
            gpu,
            kind,
            subject,
            level,
            layer,
            bits,
            texture,
            buffer,
            expected: Vec::new(),
            read: None,
        })
    }

    fn size(&self) -> u32 {
        8 >> self.level
    }

    fn texel_count(&self) -> u32 {
        2 * self.size() * self.size()
    }

    fn slice(&self) -> TextureSlice<'a> {
        self.subject.mip_level(self.level).region([0, 0, self.layer], [self.size(), self.size(), 2])
    }

    fn view(&self) -> Result<TextureView> {
        self.subject.create_view(&part(self.level..self.level + 1, self.layer..self.layer + 2))
    }

    fn texture(&self) -> &Texture {
        self.texture.as_ref().expect("this kind has another texture")
    }

    fn buffer(&self) -> &Buffer<u32> {
        self.buffer.as_ref().expect("this kind has a buffer")
    }

    /// The subject at binding 0, and a function that stores or loads its texel number `i`.
    fn wgsl(&self) -> String {
        let (ty, body) = match self.kind {
            Store | FragmentStore => {
                let color = texel(self.bits);
                (
                    "storage_2d_array<rgba8unorm, write>",
                    format!(
                        "textureStore(t, xy, layer, vec4f{:?}); return 0;",
                        <(_, _, _, _)>::from(color)
                    ),
                )
            }
            StorageLoad => (
                "storage_2d_array<rgba8unorm, read>",
                "return pack4x8unorm(textureLoad(t, xy, layer));".into(),
            ),
            _ => ("2d_array<f32>", "return pack4x8unorm(textureLoad(t, xy, layer, 0));".into()),
        };
        format!(
            "@group(0) @binding(0) var t: texture_{ty};
             fn access(i: u32) -> u32 {{
                 let size = textureDimensions(t).x;
                 let xy = vec2(i % size, i / size % size);
                 let layer = i / size / size;
                 {body}
             }}"
        )
    }

    fn with_kernel(
        &self,
        body: impl FnOnce(&ComputePipeline, &[(u32, Binding)]) -> Result<()>,
    ) -> Result<()> {
        let output = if self.kind.writes() { "_" } else { "out[id.x]" };
        let pipeline = self.gpu.pipeline(&format!(
            "{} @group(0) @binding(1) var<storage, read_write> out: array<u32>;
             @compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u) {{ {output} = access(id.x); }}",
            self.wgsl()
        ))?;
        let view = self.view()?;
        body(
            &pipeline,
            &Vec::from_iter(
                [(0, view.binding())]
                    .into_iter()
                    .chain(self.buffer.iter().map(|it| (1, it.binding()))),
            ),
        )
    }

    fn draw_points(&self, encoder: &mut Encoder) -> Result<()> {
        let (vertex, fragment) = match self.kind {
            VertexSample => ("access(vertex)", "it.value"),
            _ => ("vertex", "vec4(access(it.value.x))"),
        };
        let wgsl = self.wgsl()
            + &plotter(
                8,
                16,
                "",
                &format!("plot(vertex % 8, vertex / 8, vec4({vertex}))"),
                fragment,
            );
        record_pass(
            encoder,
            &pass_to(&[kept(self.texture().view())], None),
            &word_plot(self.gpu, &wgsl, &[])?,
            |pass| {
                pass.set_bindings(&[(0, self.view()?.binding())])?;
                pass.draw(0..self.texel_count(), 0..1)
            },
        )
    }

    fn attach(&self, encoder: &mut Encoder, layer: u32) -> Result<()> {
        let (view, color) = (layer_of(self.subject, self.level, layer)?, texel(self.bits));
        let ops = Operations { load: LoadOp::Load, store: StoreOp::Discard };
        let attachment = match self.kind {
            Clear => cleared(&view, color),
            Resolve => resolved(self.texture().view(), color, &view),
            Discard => Some(ColorAttachment { ops, ..ColorAttachment::load(&view) }),
            _ => kept(&view),
        };
        let mut pass = encoder.begin_render_pass(&pass_to(&[attachment], None))?;
        if self.kind == Blend {
            pass.set_pipeline(&Recipe::new(FLAT, additive(RGBA)).cached(self.gpu)?)?;
            Triangle::cover(color).draw(&mut pass)?;
        }
        pass.end()
    }
}

impl super::Access for Access<'_> {
    type Model = Model;

    fn unit(&self) -> Unit {
        self.kind.unit()
    }

    fn record(&self, encoder: &mut Encoder) -> Result<()> {
        let layout = rows(0, 256, self.size());
        match self.kind {
            CopyTo => encoder.copy_texture(self.texture(), self.slice()),
            CopyFrom => encoder.copy_texture(self.slice(), self.texture()),
            FromBuffer => encoder.copy_buffer_to_texture(self.buffer(), layout, self.slice()),
            ToBuffer => encoder.copy_texture_to_buffer(self.slice(), self.buffer(), layout),
            FragmentStore | VertexSample | FragmentSample => self.draw_points(encoder),
            Blend | Clear | Resolve | Discard => {
                (0..2).try_for_each(|it| self.attach(encoder, self.layer + it))
            }
            _ => self.with_kernel(|pipeline, bindings| {
                encoder.dispatch_threads(pipeline, bindings, self.texel_count())
            }),
        }
    }

    fn dispatch(&self, pass: &mut ComputePass) -> Result<()> {
        self.with_kernel(|pipeline, bindings| set(self.gpu, pass, pipeline, bindings))?;
        pass.dispatch_threads(self.texel_count())
    }

    fn on_host(&mut self, queue: &Queue) -> Result<()> {
        match self.kind {
            QueueWrite => queue.write_texture(self.slice(), &words(self.level, &[self.bits; 2]))?,
            _ => self.read = Some(Box::pin(self.slice().read_async())),
        }
        Ok(())
    }

    fn apply(&mut self, model: &mut Model) {
        let layers = &mut model[self.level as usize][self.layer as usize..][..2];
        match self.kind {
            Blend => layers.iter_mut().for_each(|bits| *bits |= self.bits),
            Discard => layers.fill(0),
            kind if kind.writes() => layers.fill(self.bits),
            _ => self.expected = words(self.level, layers),
        }
    }

    fn verify(mut self) -> Outcome {
        let seen = match (self.kind, self.read.take()) {
            (kind, _) if kind.writes() => return Ok(()),
            (_, Some(read)) => pollster::block_on(read)?,
            (Sample | StorageLoad, _) => self.buffer().read()?,
            (ToBuffer, _) => self
                .buffer()
                .read()?
                .chunks(64)
                .flat_map(|row| &row[..self.size() as usize])
                .copied()
                .collect(),
            _ => self.texture().read()?,
        };
        same_elements(&seen[..self.expected.len()], &self.expected)
    }
}
