//! Vulkan by hand, with no checks: the floor for any library. It pushes descriptors, places its own
//! barriers, sends long lists in parts, polls before it blocks and copies on several threads.

mod device;
mod draws;
mod stream;

use std::thread;

use anyhow::Result;

pub use device::Device;
use device::{Block, Location, Pipeline};
use stream::{Barrier, Commands, Stream};

use super::{Contender, end_to_end, not_written};
use crate::{
    trial::{Prepared, timed, trial},
    workload::{
        Direction, Job, List, Mode, Queue, Shader, Slice, Step, TINY_BYTES, Transfer, tiny_input,
    },
};

/// A list goes in parts of this many dispatches, so that the GPU starts while the rest is recorded.
const PART: usize = 256;
/// A transfer goes in pieces of this many words, so that the CPU's copies overlap the GPU's.
const PIECE: usize = 8 << 20;
const COPY_THREADS: usize = 8;

impl Contender for Device {
    fn prepare<'a>(&'a self, job: &'a Job) -> Prepared<'a> {
        match job {
            Job::List(job) => list(self, job),
            Job::RoundTrip { .. } => round_trip(self),
            Job::Transfer(job) => transfer(self, job),
            Job::Draws(job) => draws::draws(self, job),
            _ => not_written(),
        }
    }
}

fn list<'a>(device: &'a Device, list: &'a List) -> Prepared<'a> {
    let (queue, part) = match list.mode {
        Mode::Record | Mode::Fresh | Mode::Replay { .. } => (Queue::Main, PART),
        Mode::SubmitEach(queue) => (queue, 1),
        Mode::Threads(_) | Mode::Pair(_) => return not_written(),
    };
    let sizes = list.sizes();
    let pipeline = Pipeline::new(device, list.shader.source(), list.sets[0].len())?;
    let block = Block::new(device, &sizes, Location::Device)?;
    let mut host = Block::new(device, &[sizes.iter().sum()], Location::Host)?;
    let places: Vec<_> = block.buffers.iter().copied().zip(end_to_end(sizes)).collect();
    let (buffers, staging) = (block.buffers.clone(), host.buffers[0]);

    let mut stream = Stream::new(device, queue)?;
    host.words().copy_from_slice(&list.buffers.concat());
    stream.run(|commands| {
        places
            .iter()
            .for_each(|&(buffer, (at, size))| commands.copy((staging, at), (buffer, 0), size));
        commands.barrier(Barrier::ALL);
    })?;

    let barrier =
        if list.shader == Shader::Steer { Barrier::ARGUMENTS } else { Barrier::DISPATCHES };
    let record = move |commands: &Commands, steps: &[Step], first: bool| {
        commands.bind(&pipeline);
        for (index, step) in steps.iter().enumerate() {
            // Even independent dispatches must follow the last run's.
            if list.dependent || first && index == 0 {
                commands.barrier(barrier);
            }
            commands.dispatch(&pipeline, &buffers, &list.sets[step.set], step.groups);
        }
    };
    let replay = matches!(list.mode, Mode::Replay { .. })
        .then(|| stream.record_reusable(|commands| record(commands, &list.steps, true)))
        .transpose()?;
    let submit = move |stream: &mut Stream| {
        if let Some(replay) = replay {
            return stream.submit(replay, true);
        }
        stream.reset()?;
        let parts = list.steps.len().div_ceil(part);
        list.steps.chunks(part).enumerate().try_for_each(|(index, steps)| {
            let commands = stream.record(|commands| record(commands, steps, index == 0))?;
            // A submission of its own can be waited for; of a list's parts only the last need be.
            stream.submit(commands, part == 1 || index + 1 == parts)
        })
    };
    trial(
        (stream, block),
        move |(stream, _)| {
            let time = timed(list.steps.len(), || {
                submit(stream)?;
                if list.mode == (Mode::Replay { host_only: true }) { Ok(()) } else { stream.wait() }
            });
            stream.wait()?;
            time
        },
        move |(mut stream, _block)| {
            stream.run(|commands| {
                commands.barrier(Barrier::ALL);
                places.iter().for_each(|&(buffer, (at, size))| {
                    commands.copy((buffer, 0), (staging, at), size)
                });
                commands.barrier(Barrier::TO_HOST);
            })?;
            Ok(host.words().to_vec())
        },
    )
}

fn round_trip(device: &Device) -> Prepared<'_> {
    let pipeline = Pipeline::new(device, Shader::Increment.source(), 2)?;
    let block = Block::new(device, &[TINY_BYTES; 2], Location::Device)?;
    let mut host = Block::new(device, &[TINY_BYTES], Location::Host)?;
    let mut stream = Stream::new(device, Queue::Main)?;
    let set = Slice::pair(0, 1);
    let mut trip = move |values: &mut [u32]| {
        host.words().copy_from_slice(values);
        stream.run(|commands| {
            commands.copy((host.buffers[0], 0), (block.buffers[0], 0), TINY_BYTES);
            commands.barrier(Barrier::COPY_TO_DISPATCH);
            commands.bind(&pipeline);
            commands.dispatch(&pipeline, &block.buffers, &set, Step::tiny(0).groups);
            commands.barrier(Barrier::DISPATCH_TO_COPY);
            commands.copy((block.buffers[1], 0), (host.buffers[0], 0), TINY_BYTES);
            commands.barrier(Barrier::TO_HOST);
        })?;
        values.copy_from_slice(host.words());
        Ok(())
    };
    trial(tiny_input(), move |values| timed(1, || trip(values)), Ok)
}

fn transfer<'a>(device: &'a Device, transfer: &'a Transfer) -> Prepared<'a> {
    let &Transfer { direction, bytes, mapped, .. } = transfer;
    let mut link = Link {
        stream: Stream::new(device, Queue::Main)?,
        host: Block::new(device, &[bytes], Location::Host)?,
        device: Block::new(device, &[bytes], Location::Device)?,
        bytes,
    };
    let payload = transfer.payload();
    if mapped || direction == Direction::Down {
        link.host.words().copy_from_slice(&payload);
    }
    if direction == Direction::Down {
        link.copy_whole(Direction::Up)?;
        link.host.words().fill(0);
    }
    trial(
        (link, vec![0; transfer.words()]),
        move |(link, received)| {
            timed(1, || match (direction, mapped) {
                (_, true) => link.copy_whole(direction),
                (Direction::Up, false) => link.upload(&payload),
                (Direction::Down, false) => link.download(received),
            })
        },
        move |(mut link, received)| {
            match (direction, mapped) {
                (Direction::Down, false) => return Ok(received),
                (Direction::Down, true) => {}
                (Direction::Up, _) => {
                    link.host.words().fill(0);
                    link.copy_whole(Direction::Down)?;
                }
            }
            Ok(link.host.words().to_vec())
        },
    )
}

/// A device buffer and a mapped one of the same size.
struct Link<'a> {
    stream: Stream<'a>,
    host: Block<'a>,
    device: Block<'a>,
    bytes: u64,
}

impl Link<'_> {
    /// Submits the GPU's copy of a range.
    fn copy(&mut self, direction: Direction, offset: u64, size: u64) -> Result<()> {
        let (host, device) = ((self.host.buffers[0], offset), (self.device.buffers[0], offset));
        let commands = self.stream.record(|commands| {
            if offset == 0 {
                commands.barrier(Barrier::ALL);
            }
            match direction {
                Direction::Up => commands.copy(host, device, size),
                Direction::Down => {
                    commands.copy(device, host, size);
                    commands.barrier(Barrier::TO_HOST);
                }
            }
        })?;
        self.stream.submit(commands, true)
    }

    fn copy_whole(&mut self, direction: Direction) -> Result<()> {
        self.stream.reset()?;
        self.copy(direction, 0, self.bytes)?;
        self.stream.wait()
    }

    fn upload(&mut self, words: &[u32]) -> Result<()> {
        self.stream.reset()?;
        for (start, piece) in (0..).step_by(PIECE).zip(words.chunks(PIECE)) {
            copy_on_threads(piece, self.host.piece(start..start + piece.len()));
            self.copy(Direction::Up, 4 * start as u64, size_of_val(piece) as u64)?;
        }
        self.stream.wait()
    }

    fn download(&mut self, words: &mut [u32]) -> Result<()> {
        self.stream.reset()?;
        let first = self.stream.signalled() + 1;
        for (start, piece) in (0..).step_by(PIECE).zip(words.chunks(PIECE)) {
            self.copy(Direction::Down, 4 * start, size_of_val(piece) as u64)?;
        }
        for (index, piece) in words.chunks_mut(PIECE).enumerate() {
            self.stream.wait_for(first + index as u64)?;
            copy_on_threads(self.host.piece(index * PIECE..index * PIECE + piece.len()), piece);
        }
        Ok(())
    }
}

fn copy_on_threads(from: &[u32], to: &mut [u32]) {
    let share = from.len().div_ceil(COPY_THREADS);
    thread::scope(|scope| {
        for (from, to) in from.chunks(share).zip(to.chunks_mut(share)) {
            scope.spawn(move || to.copy_from_slice(from));
        }
    });
}
