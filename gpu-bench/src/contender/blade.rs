//! blade-graphics, driven as its docs advise: one reused encoder, barriers inside one pass, and shared
//! memory for small data.

use std::{collections::VecDeque, slice};

use anyhow::{Result, anyhow, ensure};
use blade_graphics::{self as blade, BufferPiece, Memory, ShaderBindable, ShaderData};

use super::{Contender, end_to_end, not_written};
use crate::{
    adapter::Adapter,
    trial::{Prepared, Skip, timed, trial},
    workload::{
        Direction, Groups, Job, List, Mode, Queue, Shader, Slice, Step, TINY_BYTES, TINY_WORDS,
        Transfer, tiny_input,
    },
};

/// How many submissions may be in flight when a workload makes many.
const IN_FLIGHT: usize = 32;

pub struct Blade(blade::Context);

impl Blade {
    pub fn open(adapter: &Adapter) -> Result<Self> {
        let descriptor =
            blade::ContextDesc { device_id: Some(adapter.device_id), ..Default::default() };
        // SAFETY: every trial waits for its work before it touches or destroys what that work uses.
        match unsafe { blade::Context::init(descriptor) } {
            Ok(context) if context.device_information().device_name == adapter.name => {
                Ok(Self(context))
            }
            Ok(_) => Skip::because("it cannot tell the adapter from another"),
            Err(error) => Skip::because(error.to_string()),
        }
    }

    fn list<'a>(&'a self, list: &'a List) -> Prepared<'a> {
        let (in_flight, per_submission) = match list.mode {
            Mode::SubmitEach(Queue::Main) => (IN_FLIGHT, 1),
            Mode::SubmitEach(Queue::Compute) => return Skip::because("it has no compute queue"),
            Mode::Threads(_) | Mode::Pair(_) => return not_written(),
            _ => (1, list.steps.len()),
        };
        let mut bench = Bench::new(&self.0, in_flight);
        bench.compile(list.shader);
        let sizes = list.sizes();
        let buffers: Vec<_> =
            sizes.iter().map(|&size| bench.buffer(size, Memory::Device)).collect();
        let host = bench.buffer(sizes.iter().sum(), Memory::Download);
        let places: Vec<_> = buffers.iter().copied().zip(end_to_end(sizes)).collect();
        bench.words(host).copy_from_slice(&list.buffers.concat());
        bench.copy(places.iter().map(|&(buffer, (at, size))| (host.at(at), buffer.at(0), size)))?;

        trial(
            bench,
            move |bench| {
                let time = timed(list.steps.len(), || {
                    for steps in list.steps.chunks(per_submission) {
                        bench.dispatch(&buffers, &list.sets, steps, list.dependent)?;
                    }
                    if list.mode == (Mode::Replay { host_only: true }) {
                        Ok(())
                    } else {
                        bench.wait()
                    }
                });
                bench.wait()?;
                time
            },
            move |mut bench| {
                bench.copy(
                    places.iter().map(|&(buffer, (at, size))| (buffer.at(0), host.at(at), size)),
                )?;
                Ok(bench.words(host).to_vec())
            },
        )
    }

    fn round_trip(&self) -> Prepared<'_> {
        let mut bench = Bench::new(&self.0, 1);
        bench.compile(Shader::Increment);
        let buffers = [(); 2].map(|()| bench.buffer(TINY_BYTES, Memory::Shared));
        let sets = [Slice::pair(0, 1)];
        let mut trip = move |values: &mut [u32]| {
            bench.words(buffers[0]).copy_from_slice(values);
            bench.dispatch(&buffers, &sets, &[Step::tiny(0)], false)?;
            bench.wait()?;
            values.copy_from_slice(&bench.words(buffers[1])[..TINY_WORDS]);
            Ok(())
        };
        trial(tiny_input(), move |values| timed(1, || trip(values)), Ok)
    }

    fn transfer<'a>(&'a self, transfer: &'a Transfer) -> Prepared<'a> {
        let &Transfer { direction, bytes, mapped, .. } = transfer;
        let mut bench = Bench::new(&self.0, 1);
        let [up, device, down] =
            [Memory::Upload, Memory::Device, Memory::Download].map(|at| bench.buffer(bytes, at));
        let whole = move |from: blade::Buffer, to: blade::Buffer| [(from.at(0), to.at(0), bytes)];
        let payload = transfer.payload();
        if mapped || direction == Direction::Down {
            bench.words(up).copy_from_slice(&payload);
        }
        if direction == Direction::Down {
            bench.copy(whole(up, device))?;
        }
        trial(
            (bench, vec![0; transfer.words()]),
            move |(bench, received)| {
                timed(1, || match direction {
                    Direction::Up => {
                        if !mapped {
                            bench.words(up).copy_from_slice(&payload);
                        }
                        bench.copy(whole(up, device))
                    }
                    Direction::Down => {
                        bench.copy(whole(device, down))?;
                        if !mapped {
                            received.copy_from_slice(bench.words(down));
                        }
                        Ok(())
                    }
                })
            },
            move |(mut bench, received)| {
                match (direction, mapped) {
                    (Direction::Down, false) => return Ok(received),
                    (Direction::Down, true) => {}
                    (Direction::Up, _) => bench.copy(whole(device, down))?,
                }
                Ok(bench.words(down).to_vec())
            },
        )
    }
}

impl Contender for Blade {
    fn prepare<'a>(&'a self, job: &'a Job) -> Prepared<'a> {
        match job {
            Job::List(list) => self.list(list),
            Job::RoundTrip { .. } => self.round_trip(),
            Job::Transfer(transfer) => self.transfer(transfer),
            _ => not_written(),
        }
    }
}

/// The first `N` of the tiny shaders' globals.
struct Bindings<const N: usize>([BufferPiece; N]);

impl<const N: usize> Bindings<N> {
    fn new(buffers: &[blade::Buffer], set: &[Slice]) -> Self {
        Self(std::array::from_fn(|index| buffers[set[index].buffer].at(set[index].offset)))
    }
}

impl<const N: usize> ShaderData for Bindings<N> {
    fn layout() -> blade::ShaderDataLayout {
        let bindings = ["src", "dst", "next"].map(|name| (name, blade::ShaderBinding::Buffer));
        blade::ShaderDataLayout { bindings: bindings[..N].into() }
    }

    fn fill(&self, mut context: blade::PipelineContext) {
        for (index, piece) in (0..).zip(&self.0) {
            piece.bind_to(&mut context, index);
        }
    }
}

/// All that one trial creates, which it destroys when dropped.
struct Bench<'a> {
    context: &'a blade::Context,
    encoder: blade::CommandEncoder,
    capacity: usize,
    in_flight: VecDeque<blade::SyncPoint>,
    pipeline: Option<(Shader, blade::ComputePipeline)>,
    buffers: Vec<blade::Buffer>,
}

impl<'a> Bench<'a> {
    fn new(context: &'a blade::Context, capacity: usize) -> Self {
        let descriptor = blade::CommandEncoderDesc {
            name: "",
            buffer_count: capacity as u32,
            manual_barriers: false,
        };
        let encoder = context.create_command_encoder(descriptor);
        Self {
            context,
            encoder,
            capacity,
            in_flight: VecDeque::new(),
            pipeline: None,
            buffers: Vec::new(),
        }
    }

    fn buffer(&mut self, size: u64, memory: Memory) -> blade::Buffer {
        *self.buffers.push_mut(self.context.create_buffer(blade::BufferDesc {
            name: "",
            size,
            memory,
        }))
    }

    /// The memory of one of this bench's host buffers.
    fn words(&mut self, buffer: blade::Buffer) -> &mut [u32] {
        assert!(self.in_flight.is_empty() && !buffer.data().is_null());
        // SAFETY: the buffer is mapped and aligned, lives as long as `self`, and the GPU is done with it.
        unsafe { slice::from_raw_parts_mut(buffer.data().cast(), buffer.size() as usize / 4) }
    }

    fn compile(&mut self, shader: Shader) {
        // blade binds by name, and refuses a shader that numbers its bindings.
        let unnumbered =
            |source: String, index| source.replace(&format!("@group(0) @binding({index})"), "");
        let source = (0..3).fold(shader.source().into(), unnumbered);
        let module =
            self.context.create_shader(blade::ShaderDesc { source: &source, naga_module: None });
        let layout =
            if shader == Shader::Steer { Bindings::<3>::layout() } else { Bindings::<2>::layout() };
        let descriptor = blade::ComputePipelineDesc {
            name: "",
            data_layouts: &[&layout],
            compute: module.at("main"),
        };
        self.pipeline = Some((shader, self.context.create_compute_pipeline(descriptor)));
    }

    fn dispatch(
        &mut self,
        buffers: &[blade::Buffer],
        sets: &[Vec<Slice>],
        steps: &[Step],
        dependent: bool,
    ) -> Result<()> {
        self.start()?;
        let (shader, pipeline) =
            self.pipeline.as_ref().ok_or_else(|| anyhow!("nothing is compiled"))?;
        let steers = *shader == Shader::Steer;
        // The barrier inside a pass does not cover indirect arguments; the one between passes does.
        for steps in steps.chunks(if steers { 1 } else { steps.len() }) {
            let mut pass = self.encoder.compute("");
            for (index, steps) in steps.chunks(if dependent { 1 } else { steps.len() }).enumerate()
            {
                if index > 0 {
                    pass.barrier();
                }
                let mut bound = pass.with(pipeline);
                for step in steps {
                    match steers {
                        true => bound.bind(0, &Bindings::<3>::new(buffers, &sets[step.set])),
                        false => bound.bind(0, &Bindings::<2>::new(buffers, &sets[step.set])),
                    }
                    match step.groups {
                        Groups::Direct(groups) => bound.dispatch(groups),
                        Groups::Indirect(buffer) => bound.dispatch_indirect(buffers[buffer].at(0)),
                    }
                }
            }
        }
        self.submit();
        Ok(())
    }

    /// Does these copies, each a source, a destination and a size, and waits for them.
    fn copy(
        &mut self,
        copies: impl IntoIterator<Item = (BufferPiece, BufferPiece, u64)>,
    ) -> Result<()> {
        self.start()?;
        let mut pass = self.encoder.transfer("");
        copies.into_iter().for_each(|(from, to, size)| pass.copy_buffer_to_buffer(from, to, size));
        drop(pass);
        self.submit();
        self.wait()
    }

    fn start(&mut self) -> Result<()> {
        if self.in_flight.len() == self.capacity {
            self.wait_for(0)?;
        }
        self.encoder.start();
        Ok(())
    }

    fn submit(&mut self) {
        self.in_flight.push_back(self.context.submit(&mut self.encoder));
    }

    fn wait(&mut self) -> Result<()> {
        self.in_flight.len().checked_sub(1).map_or(Ok(()), |last| self.wait_for(last))
    }

    fn wait_for(&mut self, index: usize) -> Result<()> {
        ensure!(self.context.wait_for(&self.in_flight[index], u32::MAX)?, "the wait timed out");
        self.in_flight.drain(..=index);
        Ok(())
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        // If this fails the device is lost, and nothing is in use.
        self.wait().ok();
        self.context.destroy_command_encoder(&mut self.encoder);
        self.pipeline
            .iter_mut()
            .for_each(|(_, pipeline)| self.context.destroy_compute_pipeline(pipeline));
        self.buffers.drain(..).for_each(|buffer| self.context.destroy_buffer(buffer));
    }
}
