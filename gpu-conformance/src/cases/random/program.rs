//! Valid programs, run on the device and on a model that does each step at once.

use std::ops::Range;

use proptest::{collection::vec, prelude::*};

use crate::cases::{dispatch::begin, support::*};

/// Words of a buffer. Each number is taken modulo what there is, so any step fits any state, and a
/// program stays valid as it shrinks.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    buffer: u8,
    start: u16,
    len: u16,
}

#[derive(Clone, Copy, Debug)]
pub enum Command {
    Write(Place, u32),
    Clear(Place),
    Copy(Place, Place),
    /// Mixes the first place into the second, which may be in the same buffer.
    Dispatch {
        from: Place,
        to: Place,
        in_pass: bool,
        indirect: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Step {
    Create {
        blocks: usize,
        seed: Option<u32>,
    },
    Drop(u8),
    Write {
        on_compute: bool,
        to: Place,
        seed: u32,
    },
    Record {
        on_compute: bool,
        commands: Vec<Command>,
        as_replay: bool,
    },
    /// Submits a recorded list, and the next one too if that is for the same queue.
    Submit {
        list: u8,
        with_next: bool,
    },
    DropList(u8),
    Read {
        from: Place,
        later: bool,
    },
    Wait {
        on_compute: bool,
    },
}

fn place() -> impl Strategy<Value = Place> {
    any::<(u8, u16, u16)>().prop_map(|(buffer, start, len)| Place { buffer, start, len })
}

fn command() -> impl Strategy<Value = Command> {
    prop_oneof![
        1 => (place(), 0..1000u32).prop_map(|(to, seed)| Command::Write(to, seed)),
        1 => place().prop_map(Command::Clear),
        2 => (place(), place()).prop_map(|(from, to)| Command::Copy(from, to)),
        5 => (place(), place(), any::<(bool, bool)>())
            .prop_map(|(from, to, (in_pass, indirect))| Command::Dispatch { from, to, in_pass, indirect }),
    ]
}

pub fn steps() -> impl Strategy<Value = Vec<Step>> {
    // Now and then too large to be written and read in place.
    let blocks = prop_oneof![19 => 1..8usize, 1 => Just(1025)];
    let step = prop_oneof![
        2 => (blocks, prop::option::of(0..1000u32)).prop_map(|(blocks, seed)| Step::Create { blocks, seed }),
        1 => any::<u8>().prop_map(Step::Drop),
        3 => (any::<bool>(), place(), 0..1000u32).prop_map(|(on_compute, to, seed)| Step::Write { on_compute, to, seed }),
        4 => (any::<(bool, bool)>(), vec(command(), 1..6))
            .prop_map(|((on_compute, as_replay), commands)| Step::Record { on_compute, commands, as_replay }),
        6 => any::<(u8, bool)>().prop_map(|(list, with_next)| Step::Submit { list, with_next }),
        1 => any::<u8>().prop_map(Step::DropList),
        2 => (place(), any::<bool>()).prop_map(|(from, later)| Step::Read { from, later }),
        1 => any::<bool>().prop_map(|on_compute| Step::Wait { on_compute }),
    ];
    vec(step, 1..50)
}

const MIX: &str = "
@group(0) @binding(0) var<storage> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;

@compute @workgroup_size(64)
fn mix(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&dst) { dst[id.x] = dst[id.x] * 5u + (src[arrayLength(&src) - 1u - id.x] >> 1u) + 1u; }
}";

/// Makes a workgroup count from data: 0 to 6, or one that is over the limit.
const DECIDE: &str = "
@group(0) @binding(0) var<storage> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> groups: vec3u;

@compute @workgroup_size(1)
fn decide() {
    let choice = (src[0] / 2u + 3u) % 8u;
    groups = vec3(select(choice, 0xffffffffu, choice == 7u), 1u, 1u);
}";

/// A place in the model: the buffer's index among all that were ever created, and its words.
type Words = (usize, Range<usize>);

/// A command as the model runs it.
enum Effect {
    Write(Words, Vec<u32>),
    Copy(Words, Words),
    Mix { from: Words, to: Words, indirect: bool },
}

enum Recorded {
    Once(Box<CommandBuffer>),
    Replay(Replay),
}

struct List {
    commands: Recorded,
    on_compute: bool,
    effects: Vec<Effect>,
}

struct Machine<'a> {
    gpu: &'a Gpu,
    /// The buffers that still have a handle, each with its index in `model`.
    buffers: Vec<(usize, Buffer<u32>)>,
    model: Vec<Vec<u32>>,
    lists: Vec<List>,
    /// Each with what it must return.
    reads: Vec<(PendingRead, Vec<u32>)>,
    /// Skips that the model has made and the device has not yet reported.
    unreported: isize,
}

pub fn run(gpu: &Gpu, steps: &[Step]) -> Outcome {
    let (buffers, model, lists, reads) = Default::default();
    let mut machine = Machine { gpu, buffers, model, lists, reads, unreported: 0 };
    machine.step(&Step::Create { blocks: 6, seed: Some(1) })?;
    machine.step(&Step::Create { blocks: 4, seed: None })?;
    steps.iter().try_for_each(|step| machine.step(step))?;

    for (index, buffer) in machine.buffers.clone() {
        same_elements(&machine.reported(|| buffer.read())?, &machine.model[index])?;
    }
    machine.reported(|| gpu.wait_idle())?;
    check!(
        machine.unreported == 0,
        "{} skipped dispatches were never reported",
        machine.unreported
    );
    machine
        .reads
        .into_iter()
        .try_for_each(|(read, expected)| same_elements(&pollster::block_on(read)?, &expected))
}

impl Machine<'_> {
    fn queue(&self, on_compute: bool) -> Queue {
        self.gpu.queues()[usize::from(on_compute)].clone()
    }

    /// A place of at least one word that starts at a multiple of `alignment`.
    fn resolve(&self, place: Place, alignment: usize) -> (Buffer<u32>, Words) {
        let (index, buffer) = &self.buffers[usize::from(place.buffer) % self.buffers.len()];
        let start = usize::from(place.start) % buffer.len() / alignment * alignment;
        let len = usize::from(place.len) % (buffer.len() - start) + 1;
        (buffer.clone(), (*index, start..start + len))
    }

    /// Two places, cut to one length.
    fn resolve_pair(&self, places: [Place; 2], alignment: usize) -> [(Buffer<u32>, Words); 2] {
        let pair = places.map(|place| self.resolve(place, alignment));
        let len = pair[0].1.1.len().min(pair[1].1.1.len());
        pair.map(|(buffer, (index, words))| (buffer, (index, words.start..words.start + len)))
    }

    /// Makes a call that waits, once more if it reports skips.
    fn reported<T>(&mut self, call: impl Fn() -> Result<T>) -> Outcome<T> {
        match call() {
            Err(Error::Command(CommandError::IndirectSkipped { skips })) => {
                self.unreported -= skips.len() as isize;
                check!(
                    self.unreported >= 0,
                    "these dispatches were not all due to be skipped: {skips:?}"
                );
                Ok(call()?)
            }
            result => Ok(result?),
        }
    }

    fn step(&mut self, step: &Step) -> Outcome {
        match *step {
            Step::Create { blocks, seed } => {
                let contents = seed.map(|seed| pattern(blocks * BLOCK, seed));
                let buffer = contents
                    .as_ref()
                    .map_or_else(|| self.gpu.buffer(blocks * BLOCK), |it| self.gpu.buffer_from(it));
                self.buffers.push((self.model.len(), buffer?));
                self.model.push(contents.unwrap_or_else(|| vec![0; blocks * BLOCK]));
            }
            Step::Drop(at) if self.buffers.len() > 1 => {
                drop(self.buffers.remove(usize::from(at) % self.buffers.len()))
            }
            Step::Write { on_compute, to, seed } => {
                let (buffer, to) = self.resolve(to, 1);
                let contents = pattern(to.1.len(), seed);
                self.queue(on_compute).write(&buffer, to.1.start, &contents)?;
                self.apply(&Effect::Write(to, contents));
            }
            Step::Record { on_compute, ref commands, as_replay } => {
                let mut encoder = self.queue(on_compute).encoder();
                let effects = commands.iter().map(|&command| self.record(&mut encoder, command));
                let effects = effects.filter_map(Result::transpose).collect::<Outcome<_>>()?;
                let commands = match as_replay {
                    true => Recorded::Replay(encoder.finish()?.into_replay()?),
                    false => Recorded::Once(encoder.finish()?.into()),
                };
                self.lists.push(List { commands, on_compute, effects });
            }
            Step::Submit { list, with_next } if !self.lists.is_empty() => {
                let (on_compute, first) = self.take_list(usize::from(list));
                let next =
                    with_next && self.lists.first().is_some_and(|it| it.on_compute == on_compute);
                let second = next.then(|| self.take_list(0).1);
                self.queue(on_compute).submit(Vec::from_iter([first].into_iter().chain(second)))?;
            }
            Step::DropList(at) if !self.lists.is_empty() => {
                drop(self.lists.remove(usize::from(at) % self.lists.len()))
            }
            Step::Read { from, later } => {
                let (buffer, (index, words)) = self.resolve(from, 1);
                let (expected, slice) =
                    (self.model[index][words.clone()].to_vec(), buffer.slice(words));
                match later {
                    true => self.reads.push((Box::pin(slice.read_async()), expected)),
                    false => same_elements(&self.reported(|| slice.read())?, &expected)?,
                }
            }
            Step::Wait { on_compute } => {
                let queue = self.queue(on_compute);
                self.reported(|| queue.wait_idle())?;
            }
            Step::Drop(_) | Step::Submit { .. } | Step::DropList(_) => {}
        }
        Ok(())
    }

    /// Runs a list in the model, and returns it for the device.
    fn take_list(&mut self, at: usize) -> (bool, Batch) {
        let List { commands, on_compute, effects } = self.lists.remove(at % self.lists.len());
        effects.iter().for_each(|effect| self.apply(effect));
        let batch = match commands {
            Recorded::Once(commands) => (*commands).into(),
            Recorded::Replay(replay) => {
                let batch = Batch::from(&replay);
                self.lists.push(List { commands: Recorded::Replay(replay), on_compute, effects });
                batch
            }
        };
        (on_compute, batch)
    }

    /// Records a command, or checks that one that conflicts with itself is refused.
    fn record(&self, encoder: &mut Encoder, command: Command) -> Outcome<Option<Effect>> {
        Ok(Some(match command {
            Command::Write(to, seed) => {
                let (buffer, to) = self.resolve(to, 1);
                let contents = pattern(to.1.len(), seed);
                encoder.write(&buffer, to.1.start, &contents)?;
                Effect::Write(to, contents)
            }
            Command::Clear(to) => {
                let (buffer, to) = self.resolve(to, 1);
                encoder.clear_buffer(buffer.slice(to.1.clone()))?;
                Effect::Write(to.clone(), vec![0; to.1.len()])
            }
            Command::Copy(from, to) => {
                let [(src, from), (dst, to)] = self.resolve_pair([from, to], 1);
                let result =
                    encoder.copy_buffer(src.slice(from.1.clone()), dst.slice(to.1.clone()));
                if from.0 == to.0 {
                    refused!(result, Error::Buffer(BufferError::CopyToItself { .. }));
                    return Ok(None);
                }
                result.map(|()| Effect::Copy(from, to))?
            }
            Command::Dispatch { from, to, in_pass, indirect } => {
                let [(src, from), (dst, to)] = self.resolve_pair([from, to], BLOCK);
                let result = self.mix(
                    encoder,
                    src.slice(from.1.clone()),
                    dst.slice(to.1.clone()),
                    in_pass,
                    indirect,
                );
                if from.0 == to.0 && from.1.start < to.1.end && to.1.start < from.1.end {
                    refused!(result, Error::Binding(BindingError::Aliased { .. }));
                    return Ok(None);
                }
                result.map(|()| Effect::Mix { from, to, indirect })?
            }
        }))
    }

    fn mix(
        &self,
        encoder: &mut Encoder,
        src: BufferSlice<u32>,
        dst: BufferSlice<u32>,
        in_pass: bool,
        indirect: bool,
    ) -> Result<()> {
        let (gpu, bindings) = (self.gpu, [(0, src.binding()), (1, dst.binding())]);
        let mix = gpu.pipeline(MIX)?;
        if !indirect {
            return match in_pass {
                true => begin(gpu, encoder, &mix, &bindings)?.dispatch_threads(dst.len()),
                false => encoder.dispatch_threads(&mix, &bindings, dst.len()),
            };
        }
        let groups = gpu.buffer::<u32>(3)?;
        encoder.dispatch_workgroups(
            &gpu.pipeline(DECIDE)?,
            &[bindings[0], (1, groups.binding())],
            1,
        )?;
        match in_pass {
            true => begin(gpu, encoder, &mix, &bindings)?.dispatch_workgroups_indirect(&groups),
            false => encoder.dispatch_workgroups_indirect(&mix, &bindings, &groups),
        }
    }

    fn apply(&mut self, effect: &Effect) {
        let read = |(index, words): &Words| self.model[*index][words.clone()].to_vec();
        let ((index, words), contents) = match effect {
            Effect::Write(to, contents) => (to, contents.clone()),
            Effect::Copy(from, to) => (to, read(from)),
            Effect::Mix { from, to, indirect } => {
                let (src, mut dst) = (read(from), read(to));
                let threads = match (indirect, (src[0] / 2 + 3) % 8) {
                    (false, _) => dst.len(),
                    (true, 7) => return self.unreported += 1,
                    (true, groups) => groups as usize * 64,
                };
                for (word, other) in dst.iter_mut().zip(src.iter().rev()).take(threads) {
                    *word = word.wrapping_mul(5).wrapping_add((other >> 1) + 1);
                }
                (to, dst)
            }
        };
        self.model[*index][words.clone()].copy_from_slice(&contents);
    }
}
