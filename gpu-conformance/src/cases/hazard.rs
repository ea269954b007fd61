//! Every pair of accesses to a buffer of which one writes, across every boundary, on equal,
//! overlapping and disjoint ranges.

use std::ops::Range;

use strum::{IntoStaticStr, VariantArray};

use super::{dispatch::begin, support::*};

pub(super) fn register(suite: &mut Suite) {
    for &first in Kind::VARIANTS {
        for &second in Kind::VARIANTS.iter().filter(|second| first.writes() || second.writes()) {
            let [a, b]: [&str; 2] = [first.into(), second.into()];
            suite.add(format!("hazard/buffer/{a}/{b}"), move |gpu| pair(gpu, first, second));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
enum Kind {
    Store,
    AddInPlace,
    Atomic,
    IndirectStore,
    CopyTo,
    Clear,
    EncoderWrite,
    QueueWrite,
    // The rest only read.
    Load,
    Uniform,
    Arguments,
    CopyFrom,
    HostRead,
}

impl Kind {
    fn writes(self) -> bool {
        self < Self::Load
    }

    fn is_on_the_host(self) -> bool {
        matches!(self, Self::QueueWrite | Self::HostRead)
    }

    /// Binding 0 is the buffer at stake for a writer, and the output for a reader.
    fn shader(self) -> Option<String> {
        let (element, source, body) = match self {
            Self::Store | Self::IndirectStore => ("u32", "", "out[i] = value + i % 2u;"),
            Self::AddInPlace => ("u32", "", "out[i] += value;"),
            Self::Atomic => ("atomic<u32>", "", "atomicAdd(&out[i], value);"),
            Self::Load => {
                ("u32", "var<storage> source: array<u32>;", "out[i] = source[i] + value;")
            }
            Self::Uniform => (
                "u32",
                &*format!("var<uniform> source: array<vec4u, {}>;", LEN / 4),
                "out[i] = source[i / 4u][i % 4u] + value;",
            ),
            Self::Arguments => {
                ("atomic<u32>", "", "if i % 64u == 0u { atomicAdd(&out[0], value); }")
            }
            _ => return None,
        };
        let attributes = if source.is_empty() { "" } else { "@group(0) @binding(1)" };
        Some(format!(
            "@group(0) @binding(0) var<storage, read_write> out: array<{element}>;
             {attributes} {source}
             var<immediate> value: u32;
             @compute @workgroup_size(64)
             fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x; {body} }}"
        ))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, VariantArray)]
enum Boundary {
    SamePass,
    TwoPasses,
    SameEncoder,
    TwoCommandBuffers,
    /// Both in one replay that runs twice, so that the second access also comes before the first.
    Replay,
    // Only the rest can have the host on one side.
    TwoSubmissions,
    MainThenCompute,
    ComputeThenMain,
}

/// Words in each access.
const LEN: usize = 1024;

fn pair(gpu: &Gpu, first: Kind, second: Kind) -> Outcome {
    for &boundary in Boundary::VARIANTS {
        let apart = boundary >= Boundary::TwoSubmissions;
        let possible = match boundary {
            Boundary::SamePass => first.shader().is_some() && second.shader().is_some(),
            _ => apart || !(first.is_on_the_host() || second.is_on_the_host()),
        };
        for (ranges, start) in [("equal", 0), ("overlapping", LEN / 2), ("disjoint", LEN)] {
            let run = |gpu: &Gpu| across(gpu, boundary, [(first, 0), (second, start)]);
            gpu.step(format_args!("{boundary:?}, on {ranges} ranges"), || {
                match (possible, apart) {
                    (false, _) => Ok(()),
                    (true, false) => run(gpu),
                    (true, true) => gpu.also_late(run),
                }
            })?;
        }
    }
    Ok(())
}

fn across(gpu: &Gpu, boundary: Boundary, accesses: [(Kind, usize); 2]) -> Outcome {
    // All values stay small, since any of them may become a workgroup count.
    let mut model: Vec<u32> = (0..2 * LEN as u32).map(|index| 1 + index % 2).collect();
    let subject = gpu.buffer_from(&model)?;
    let access = |index: usize| Access::new(gpu, &subject, accesses[index], index);
    let (mut first, mut second) = (access(0)?, access(1)?);

    let [main, compute] = gpu.queues();
    let both = |encoder: &mut Encoder| first.record(encoder).and_then(|()| second.record(encoder));
    match boundary {
        Boundary::SamePass => main
            .run(|encoder| {
                let mut pass = first.begin(encoder)?;
                first.dispatch(&mut pass)?;
                second.set(&mut pass)?;
                second.dispatch(&mut pass)
            })
            .map(drop),
        Boundary::TwoPasses => {
            main.run(|it| first.record_pass(it).and_then(|()| second.record_pass(it))).map(drop)
        }
        Boundary::SameEncoder => main.run(both).map(drop),
        Boundary::TwoCommandBuffers => {
            // Recorded in the other order, which must not matter.
            let (later, earlier) =
                (main.record(|it| second.record(it))?, main.record(|it| first.record(it))?);
            main.submit([earlier, later]).map(drop)
        }
        Boundary::Replay => {
            let replay = main.record(both)?.into_replay()?;
            main.submit(&replay).and(main.submit(&replay)).map(drop)
        }
        Boundary::TwoSubmissions => first.submit(&main).and(second.submit(&main)),
        Boundary::MainThenCompute => first.submit(&main).and(second.submit(&compute)),
        Boundary::ComputeThenMain => first.submit(&compute).and(second.submit(&main)),
    }?;

    for _ in 0..if boundary == Boundary::Replay { 2 } else { 1 } {
        first.apply(&mut model);
        second.apply(&mut model);
    }
    // The later one first, so that a late device runs the earlier one only if it has to.
    second.verify()?;
    holds(&subject, &model)?;
    first.verify()
}

/// One access to the buffer at stake, on the GPU and in the model.
struct Access<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    subject: &'a Buffer<u32>,
    range: Range<usize>,
    /// Where `Arguments` reads: the end of its range that faces the other access.
    arguments: usize,
    value: u32,
    pipeline: Option<ComputePipeline>,
    /// A reader's output, a copy's source, or an indirect store's arguments.
    other: Option<Buffer<u32>>,
    expected: Vec<u32>,
    read: Option<PendingRead>,
}

impl<'a> Access<'a> {
    fn new(
        gpu: &'a Gpu,
        subject: &'a Buffer<u32>,
        (kind, start): (Kind, usize),
        index: usize,
    ) -> Result<Self> {
        let value = 3 + 2 * index as u32;
        let other = match kind {
            Kind::IndirectStore => Some(gpu.buffer_from(&[LEN as u32 / 64, 1, 1])?),
            Kind::CopyTo => Some(gpu.buffer_from(&stored(value))?),
            _ if kind.writes() || kind.is_on_the_host() => None,
            _ => Some(gpu.buffer(LEN)?),
        };
        Ok(Self {
            gpu,
            kind,
            subject,
            range: start..start + LEN,
            arguments: if index == 0 { start + LEN - 3 } else { start },
            value,
            pipeline: kind.shader().map(|wgsl| gpu.pipeline(&wgsl)).transpose()?,
            other,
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

    fn pipeline(&self) -> &ComputePipeline {
        self.pipeline.as_ref().expect("this kind is a dispatch")
    }

    fn bindings(&self) -> Vec<(u32, Binding<'_>)> {
        match self.kind {
            Kind::Load | Kind::Uniform => {
                vec![(0, self.other().binding()), (1, self.slice().binding())]
            }
            Kind::Arguments => vec![(0, self.other().binding())],
            _ => vec![(0, self.slice().binding())],
        }
    }

    fn indirect_arguments(&self) -> Option<BufferSlice<'_, u32>> {
        match self.kind {
            Kind::IndirectStore => Some(self.other().into()),
            Kind::Arguments => Some(self.subject.slice(self.arguments..)),
            _ => None,
        }
    }

    fn record(&self, encoder: &mut Encoder) -> Result<()> {
        match self.kind {
            Kind::CopyTo => encoder.copy_buffer(self.other(), self.slice()),
            Kind::CopyFrom => encoder.copy_buffer(self.slice(), self.other()),
            Kind::Clear => encoder.clear_buffer(self.slice()),
            Kind::EncoderWrite => {
                encoder.write(self.subject, self.range.start, &stored(self.value))
            }
            _ => {
                let named =
                    ["out", "source"].into_iter().zip(self.bindings().into_iter().map(|it| it.1));
                let bindings =
                    Vec::from_iter(named.chain([("value", Binding::value(&self.value))]));
                match self.indirect_arguments() {
                    Some(arguments) => {
                        encoder.dispatch_workgroups_indirect(self.pipeline(), &bindings, arguments)
                    }
                    None => encoder.dispatch_threads(self.pipeline(), &bindings, LEN),
                }
            }
        }
    }

    /// Like [`record`](Self::record), with a dispatch in a pass of its own.
    fn record_pass(&self, encoder: &mut Encoder) -> Result<()> {
        match self.pipeline {
            Some(_) => self.dispatch(&mut self.begin(encoder)?),
            None => self.record(encoder),
        }
    }

    fn begin<'e>(&self, encoder: &'e mut Encoder) -> Result<ComputePass<'e>> {
        begin(self.gpu, encoder, self.pipeline(), &self.bindings())
    }

    fn set(&self, pass: &mut ComputePass) -> Result<()> {
        pass.set_pipeline(self.pipeline())?;
        pass.set_bind_group(0, &group_for(self.gpu, self.pipeline(), &self.bindings())?, &[])
    }

    fn dispatch(&self, pass: &mut ComputePass) -> Result<()> {
        pass.set_immediates(0, &[self.value])?;
        match self.indirect_arguments() {
            Some(arguments) => pass.dispatch_workgroups_indirect(arguments),
            None => pass.dispatch_threads(LEN),
        }
    }

    fn submit(&mut self, queue: &Queue) -> Result<()> {
        match self.kind {
            Kind::QueueWrite => queue.write(self.subject, self.range.start, &stored(self.value))?,
            // Not a blocking read, which would end the race before it began.
            Kind::HostRead => self.read = Some(Box::pin(self.slice().read_async())),
            _ => _ = queue.run(|encoder| self.record(encoder))?,
        }
        Ok(())
    }

    fn apply(&mut self, model: &mut [u32]) {
        let groups: u32 = model[self.arguments..][..3].iter().product();
        let words = &mut model[self.range.clone()];
        match self.kind {
            Kind::Store
            | Kind::IndirectStore
            | Kind::CopyTo
            | Kind::EncoderWrite
            | Kind::QueueWrite => {
                words.copy_from_slice(&stored(self.value));
            }
            Kind::AddInPlace | Kind::Atomic => {
                words.iter_mut().for_each(|word| *word += self.value)
            }
            Kind::Clear => words.fill(0),
            Kind::Load | Kind::Uniform => self.expected = plus(words, self.value),
            Kind::CopyFrom | Kind::HostRead => self.expected = words.to_vec(),
            Kind::Arguments => self.expected[0] += groups * self.value,
        }
    }

    /// Checks what a reader saw.
    fn verify(self) -> Outcome {
        match self.read {
            Some(read) => same_elements(&pollster::block_on(read)?, &self.expected),
            None if self.kind.writes() => Ok(()),
            None => holds(self.other(), &self.expected),
        }
    }
}

/// What the kinds that overwrite their range put there.
fn stored(value: u32) -> Vec<u32> {
    [value, value + 1].repeat(LEN / 2)
}
