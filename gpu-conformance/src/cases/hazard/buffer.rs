//! Accesses to a range of a buffer.

use std::ops::Range;

use strum::{IntoStaticStr, VariantArray};

use super::{Boundary, Kinds, Unit, set, word_plot};
use crate::cases::support::*;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Kind {
    Store,
    AddInPlace,
    Atomic,
    IndirectStore,
    FragmentStore,
    CopyTo,
    FromTexture,
    ResolveQueries,
    Clear,
    EncoderWrite,
    QueueWrite,
    // The rest only read.
    Load,
    Uniform,
    Arguments,
    Vertices,
    Indices,
    DrawArguments,
    VertexLoad,
    FragmentLoad,
    CopyFrom,
    ToTexture,
    HostRead,
}
use Kind::{Uniform, *};

/// Words in each access.
const LEN: usize = 1024;
/// A texture with as many texels, whose rows need no padding.
const SIZE: [u32; 2] = [64, 16];

impl Kinds for Kind {
    const PLACES: &[&str] = &["equal ranges", "overlapping ranges", "disjoint ranges"];

    fn writes(self) -> bool {
        self < Load
    }

    fn unit(self) -> Unit {
        match self {
            Store | AddInPlace | Atomic | IndirectStore | Load | Uniform | Arguments => {
                Unit::Dispatch
            }
            FragmentStore | Vertices | Indices | DrawArguments | VertexLoad | FragmentLoad => {
                Unit::Graphics
            }
            QueueWrite | HostRead => Unit::Host,
            _ => Unit::Transfer,
        }
    }

    fn across(gpu: &Gpu, boundary: Boundary, accesses: [(Self, usize); 2]) -> Outcome {
        if accesses.iter().any(|it| it.0 == DrawArguments) {
            gpu.require(Capabilities::INDIRECT_FIRST_INSTANCE)?;
        }
        // All values stay small, since any of them may become a count of workgroups or vertices.
        let mut model: Vec<u32> = (0..2 * LEN as u32).map(|index| 1 + index % 2).collect();
        let subject = gpu.buffer_from(&model)?;
        let access = |index: usize| Access::new(gpu, &subject, accesses[index], index);
        boundary.run(gpu, [access(0)?, access(1)?], &mut model[..], |model| holds(&subject, model))
    }
}

impl Kind {
    /// Binding 0 is the buffer at stake for a writer, and the output for a reader.
    fn kernel(self) -> String {
        let (element, source, body) = match self {
            Store | IndirectStore => ("u32", "", "out[i] = value + i % 2u;"),
            AddInPlace => ("u32", "", "out[i] += value;"),
            Atomic => ("atomic<u32>", "", "atomicAdd(&out[i], value);"),
            Load => ("u32", "var<storage> source: array<u32>;", "out[i] = source[i] + value;"),
            Uniform => (
                "u32",
                &*format!("var<uniform> source: array<vec4u, {}>;", LEN / 4),
                "out[i] = source[i / 4u][i % 4u] + value;",
            ),
            _ => ("atomic<u32>", "", "if i % 64u == 0u { atomicAdd(&out[0], value); }"),
        };
        let attributes = if source.is_empty() { "" } else { "@group(0) @binding(1)" };
        format!(
            "@group(0) @binding(0) var<storage, read_write> out: array<{element}>;
             {attributes} {source}
             var<immediate> value: u32;
             @compute @workgroup_size(64)
             fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x; {body} }}"
        )
    }

    /// Each vertex puts a word in its own texel, or for `Indices` in that of its instance.
    fn painter(self, gpu: &Gpu) -> Result<RenderPipeline> {
        let (at, word, fragment) = match self {
            FragmentStore => ("vertex", "vertex", "store(it.value.x)"),
            Vertices => ("vertex", "word", "it.value"),
            Indices => ("instance", "vertex", "it.value"),
            DrawArguments => ("instance % 16 * 64 + vertex", "1u", "it.value"),
            VertexLoad => ("vertex", "source[vertex]", "it.value"),
            _ => ("vertex", "vertex", "vec4(source[it.value.x])"),
        };
        let attributes = vertex_attributes([(0, VertexFormat::Uint32)]);
        let (parameter, buffers) = match self {
            Vertices => ("@location(0) word: u32", vec![per_vertex(4, &attributes)]),
            _ => ("", vec![]),
        };
        let vertex = format!("plot(({at}) % 64, ({at}) / 64, vec4({word}))");
        let wgsl = plotter(SIZE[0], SIZE[1], parameter, &vertex, fragment)
            + "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
               @group(0) @binding(1) var<storage> source: array<u32>;
               var<immediate> value: u32;
               fn store(i: u32) -> vec4u { out[i] = value + i % 2; return vec4u(); }";
        word_plot(gpu, &wgsl, &buffers)
    }
}

struct Access<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    subject: &'a Buffer<u32>,
    range: Range<usize>,
    /// Where the kinds that take a few words read: the end of the range that faces the other access.
    arguments: usize,
    value: u32,
    /// A reader's output, a copy's source, or an indirect store's arguments.
    other: Option<Buffer<u32>>,
    /// The same for the kinds that draw or copy texels.
    texture: Option<Texture>,
    expected: Vec<u32>,
    read: Option<PendingRead>,
}

impl<'a> Access<'a> {
    fn new(
        gpu: &'a Gpu,
        subject: &'a Buffer<u32>,
        (kind, place): (Kind, usize),
        index: usize,
    ) -> Result<Self> {
        let (start, value) = (place * LEN / 2, 3 + 2 * index as u32);
        let other = match kind {
            IndirectStore => Some(gpu.buffer_from(&[LEN as u32 / 64, 1, 1])?),
            CopyTo => Some(gpu.buffer_from(&written(value))?),
            Load | Uniform | Arguments | CopyFrom => Some(gpu.buffer(LEN)?),
            _ => None,
        };
        let texture = match (kind, kind.unit()) {
            (FromTexture, _) => {
                Some(gpu.texture_from(TextureFormat::R32Uint, SIZE, &written(value))?)
            }
            (ToTexture, _) | (_, Unit::Graphics) => {
                Some(gpu.texture(TextureFormat::R32Uint, SIZE)?)
            }
            _ => None,
        };
        Ok(Self {
            gpu,
            kind,
            subject,
            range: start..start + LEN,
            arguments: if index == 0 { start + LEN - 4 } else { start },
            value,
            other,
            texture,
            expected: vec![0; LEN],
            read: None,
        })
    }

    fn slice(&self) -> BufferSlice<'_, u32> {
        self.subject.slice(self.range.clone())
    }

    fn other(&self) -> &Buffer<u32> {
        self.other.as_ref().expect("this kind has another buffer")
    }

    fn texture(&self) -> &Texture {
        self.texture.as_ref().expect("this kind has a texture")
    }

    fn bindings(&self) -> Vec<(u32, Binding<'_>)> {
        match self.kind {
            Load | Uniform => vec![(0, self.other().binding()), (1, self.slice().binding())],
            Arguments => vec![(0, self.other().binding())],
            _ => vec![(0, self.slice().binding())],
        }
    }

    fn indirect_arguments(&self) -> Option<BufferSlice<'_, u32>> {
        match self.kind {
            IndirectStore => Some(self.other().into()),
            Arguments => Some(self.subject.slice(self.arguments..)),
            _ => None,
        }
    }

    fn draw(&self, pass: &mut RenderPass) -> Result<()> {
        let (all, few) = (self.slice(), self.subject.slice(self.arguments..));
        match self.kind {
            FragmentStore => {
                pass.set_bindings(&[("out", all.binding()), ("value", Binding::value(&self.value))])
            }
            Vertices => pass.set_vertex_buffer(0, all),
            Indices => {
                pass.set_index_buffer(few, IndexFormat::Uint32)?;
                return (0..4).try_for_each(|at| pass.draw_indexed(at..at + 1, 0, at..at + 1));
            }
            DrawArguments => return pass.draw_indirect(few),
            _ => pass.set_bindings(&[("source", all.binding())]),
        }?;
        pass.draw(0..LEN as u32, 0..1)
    }
}

impl super::Access for Access<'_> {
    type Model = [u32];

    fn unit(&self) -> Unit {
        self.kind.unit()
    }

    fn record(&self, encoder: &mut Encoder) -> Result<()> {
        let layout = rows(0, 256, SIZE[1]);
        match self.kind {
            CopyTo => encoder.copy_buffer(self.other(), self.slice()),
            CopyFrom => encoder.copy_buffer(self.slice(), self.other()),
            FromTexture => encoder.copy_texture_to_buffer(self.texture(), self.slice(), layout),
            ToTexture => encoder.copy_buffer_to_texture(self.slice(), layout, self.texture()),
            ResolveQueries => {
                let unwritten =
                    self.gpu.create_query_set("", QueryType::Occlusion, LEN as u32 / 2)?;
                encoder.resolve_query_set(&unwritten, 0..unwritten.count(), self.slice())
            }
            Clear => encoder.clear_buffer(self.slice()),
            EncoderWrite => encoder.write(self.subject, self.range.start, &written(self.value)),
            kind if kind.unit() == Unit::Graphics => {
                let target = [cleared(self.texture().view(), CLEAR)];
                record_pass(encoder, &pass_to(&target, None), &kind.painter(self.gpu)?, |pass| {
                    self.draw(pass)
                })
            }
            kind => {
                let pipeline = self.gpu.pipeline(&kind.kernel())?;
                let named =
                    ["out", "source"].into_iter().zip(self.bindings().into_iter().map(|it| it.1));
                let bindings =
                    Vec::from_iter(named.chain([("value", Binding::value(&self.value))]));
                match self.indirect_arguments() {
                    Some(arguments) => {
                        encoder.dispatch_workgroups_indirect(&pipeline, &bindings, arguments)
                    }
                    None => encoder.dispatch_threads(&pipeline, &bindings, LEN),
                }
            }
        }
    }

    fn dispatch(&self, pass: &mut ComputePass) -> Result<()> {
        set(self.gpu, pass, &self.gpu.pipeline(&self.kind.kernel())?, &self.bindings())?;
        pass.set_immediates(0, &[self.value])?;
        match self.indirect_arguments() {
            Some(arguments) => pass.dispatch_workgroups_indirect(arguments),
            None => pass.dispatch_threads(LEN),
        }
    }

    fn on_host(&mut self, queue: &Queue) -> Result<()> {
        match self.kind {
            QueueWrite => queue.write(self.subject, self.range.start, &written(self.value))?,
            _ => self.read = Some(Box::pin(self.slice().read_async())),
        }
        Ok(())
    }

    fn apply(&mut self, model: &mut [u32]) {
        let few @ [a, b, c, d] = [0, 1, 2, 3].map(|at| model[self.arguments + at]);
        let words = &mut model[self.range.clone()];
        match self.kind {
            AddInPlace | Atomic => words.iter_mut().for_each(|word| *word += self.value),
            Clear | ResolveQueries => words.fill(0),
            kind if kind.writes() => words.copy_from_slice(&written(self.value)),
            Load | Uniform => self.expected = plus(words, self.value),
            Arguments => self.expected[0] += a * b * c * self.value,
            Indices => self.expected[..4].copy_from_slice(&few),
            DrawArguments => {
                self.expected.fill(0);
                (d..d + b).for_each(|instance| {
                    self.expected[(instance % 16 * 64 + c) as usize..][..a as usize].fill(1)
                });
            }
            _ => self.expected = words.to_vec(),
        }
    }

    fn verify(self) -> Outcome {
        match (self.read, self.texture, self.other) {
            _ if self.kind.writes() => Ok(()),
            (Some(read), ..) => same_elements(&pollster::block_on(read)?, &self.expected),
            (_, Some(texture), _) => same_elements(&texture.read()?, &self.expected),
            (.., other) => holds(&other.expect("a reader has an output"), &self.expected),
        }
    }
}

/// What the kinds that overwrite their range put there.
fn written(value: u32) -> Vec<u32> {
    [value, value + 1].repeat(LEN / 2)
}
