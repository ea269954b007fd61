//! The contenders with WebGPU's model. Their trials are written once, over [`Api`].

mod features;
mod ours;
mod plain;
mod rendering;
mod setup;
mod solve;
mod sort;
mod transformer;
mod work;

use std::cell::OnceCell;

use anyhow::Result;

pub use ours::Ours;
pub use plain::Plain;

use super::{Contender, Name, end_to_end};
use crate::{
    adapter::Adapter,
    trial::Prepared,
    workload::{Direction, Job, Queue, Slice, Solve, Sort, Step, Transformer},
};

/// The calls that the trials make, each spelled as the library's own docs advise.
pub trait Api: Sized + Sync {
    type Buffer: Clone + Send + Sync;
    type Pipeline: Clone + Send + Sync;
    type BindGroup: Send + Sync;
    type Encoder;
    type Commands: Send;
    /// What the user keeps between reads.
    type Reader;

    fn open(adapter: &Adapter, name: Name) -> Result<Self>;
    /// A buffer for storage and copies, and perhaps for indirect arguments.
    fn buffer(&self, bytes: u64, indirect: bool) -> Result<Self::Buffer>;
    fn mappable(&self, bytes: u64, direction: Direction) -> Result<Self::Buffer>;
    fn pipeline(&self, source: &str) -> Result<Self::Pipeline>;
    fn bind_group(
        &self,
        pipeline: &Self::Pipeline,
        buffers: &[Self::Buffer],
        set: &[Slice],
    ) -> Result<Self::BindGroup>;

    fn encoder(&self, queue: Queue) -> Self::Encoder;
    /// Records dispatches with the program's bind groups.
    fn dispatch(
        &self,
        encoder: &mut Self::Encoder,
        program: &Program<Self>,
        steps: &[Step],
    ) -> Result<()>;
    /// Records a tiny dispatch for each set, with new bindings.
    fn dispatch_fresh<'a>(
        &self,
        encoder: &mut Self::Encoder,
        pipeline: &Self::Pipeline,
        buffers: &[Self::Buffer],
        sets: impl Iterator<Item = &'a [Slice]>,
    ) -> Result<()>;
    /// Copies all of `from` to an offset in `to`.
    fn copy(
        &self,
        encoder: &mut Self::Encoder,
        from: &Self::Buffer,
        to: &Self::Buffer,
        offset: u64,
    ) -> Result<()>;
    fn clear(&self, encoder: &mut Self::Encoder, buffer: &Self::Buffer) -> Result<()>;
    fn finish(&self, encoder: Self::Encoder) -> Result<Self::Commands>;

    fn submit(&self, queue: Queue, commands: Self::Commands) -> Result<()>;
    /// A function that submits what `record` records, as cheaply as the library can repeat that.
    fn replay<'a>(
        &'a self,
        record: impl Fn() -> Result<Self::Commands> + 'a,
    ) -> Result<impl Fn() -> Result<()> + 'a>;
    /// Waits for all submitted work.
    fn wait(&self) -> Result<()>;
    /// Waits for all writes, and for whatever else the library has put off.
    fn flush(&self) -> Result<()>;

    fn write(&self, buffer: &Self::Buffer, words: &[u32]) -> Result<()>;
    fn reader(&self, bytes: u64) -> Result<Self::Reader>;
    /// Submits `first`, if there is one, and then reads the whole buffer.
    fn read(
        &self,
        reader: &Self::Reader,
        first: Option<Self::Encoder>,
        buffer: &Self::Buffer,
        words: &mut [u32],
    ) -> Result<()>;
    /// Maps a whole buffer once the GPU is done with it, and writes its first words.
    fn write_mapped(&self, buffer: &Self::Buffer, words: &[u32]) -> Result<()>;
    /// Maps a whole buffer once the GPU is done with it, and reads its first words.
    fn read_mapped(&self, buffer: &Self::Buffer, words: &mut [u32]) -> Result<()>;

    /// Whole programs, which each library writes in its own way.
    fn solve<'a>(&'a self, solve: &'a Solve) -> Prepared<'a>;
    fn sort<'a>(&'a self, sort: &'a Sort) -> Prepared<'a>;
    fn transformer<'a>(&'a self, transformer: &'a Transformer) -> Prepared<'a>;

    fn buffer_from(&self, words: &[u32], indirect: bool) -> Result<Self::Buffer> {
        let buffer = self.buffer(size_of_val(words) as u64, indirect)?;
        self.write(&buffer, words)?;
        Ok(buffer)
    }

    fn read_to_vec(
        &self,
        first: Option<Self::Encoder>,
        buffer: &Self::Buffer,
        bytes: u64,
    ) -> Result<Vec<u32>> {
        let mut words = vec![0; (bytes / 4) as usize];
        self.read(&self.reader(bytes)?, first, buffer, &mut words)?;
        Ok(words)
    }

    /// Reads buffers of these sizes, end to end.
    fn gather(&self, buffers: &[Self::Buffer], sizes: &[u64]) -> Result<Vec<u32>> {
        let bytes = sizes.iter().sum();
        let all = self.buffer(bytes, false)?;
        let mut encoder = self.encoder(Queue::Main);
        for (buffer, (offset, _)) in buffers.iter().zip(end_to_end(sizes.iter().copied())) {
            self.copy(&mut encoder, buffer, &all, offset)?;
        }
        self.read_to_vec(Some(encoder), &all, bytes)
    }

    fn record(
        &self,
        queue: Queue,
        program: &Program<Self>,
        steps: &[Step],
    ) -> Result<Self::Commands> {
        let mut encoder = self.encoder(queue);
        self.dispatch(&mut encoder, program, steps)?;
        self.finish(encoder)
    }

    /// Records and submits.
    fn run(&self, queue: Queue, program: &Program<Self>, steps: &[Step]) -> Result<()> {
        self.submit(queue, self.record(queue, program, steps)?)
    }
}

/// A pipeline with the buffers and bind groups that steps refer to.
pub struct Program<A: Api> {
    pipeline: A::Pipeline,
    buffers: Vec<A::Buffer>,
    bind_groups: Vec<A::BindGroup>,
}

impl<A: Api> Program<A> {
    fn new(
        api: &A,
        pipeline: A::Pipeline,
        buffers: Vec<A::Buffer>,
        sets: &[Vec<Slice>],
    ) -> Result<Self> {
        let bind_groups = sets
            .iter()
            .map(|set| api.bind_group(&pipeline, &buffers, set))
            .collect::<Result<_>>()?;
        Ok(Self { pipeline, buffers, bind_groups })
    }

    /// Binds `input` as `src`, and as many zeros as `dst`.
    fn on(api: &A, pipeline: A::Pipeline, input: &[u32]) -> Result<Self> {
        let bytes = size_of_val(input) as u64;
        let buffers = vec![api.buffer_from(input, false)?, api.buffer(bytes, false)?];
        Self::new(
            api,
            pipeline,
            buffers,
            &[vec![Slice::new(0, 0, bytes).untyped(), Slice::new(1, 1, bytes).untyped()]],
        )
    }
}

/// The contender for an [`Api`].
pub struct Driver<A: Api> {
    /// `src` and `dst`, which all kernels share.
    kernel_buffers: OnceCell<Vec<A::Buffer>>,
    api: A,
    adapter: Adapter,
    name: Name,
}

impl<A: Api> Driver<A> {
    pub fn open(adapter: &Adapter, name: Name) -> Result<Self> {
        Ok(Self {
            kernel_buffers: OnceCell::new(),
            api: A::open(adapter, name)?,
            adapter: adapter.clone(),
            name,
        })
    }
}

impl<A: features::Features> Contender for Driver<A> {
    fn prepare<'a>(&'a self, job: &'a Job) -> Prepared<'a> {
        let api = &self.api;
        match job {
            Job::List(list) => work::list(api, list),
            Job::RoundTrip { mapped } => work::round_trip(api, *mapped),
            Job::Transfer(transfer) => work::transfer(api, transfer),
            Job::Kernel(kernel) => work::kernel(api, kernel, &self.kernel_buffers),
            Job::Draws(draws) => rendering::draws(api, draws),
            Job::TextureTransfer(transfer) => rendering::transfer(api, transfer),
            Job::Uses(uses) => features::uses(api, uses),
            Job::NewBuffers(buffers) => setup::buffers(api, buffers),
            Job::NewBindGroups(count) => setup::bind_groups(api, *count),
            Job::NewDevice => setup::device::<A>(&self.adapter, self.name),
            Job::NewPipelines(pipelines) => setup::pipelines(api, pipelines),
            Job::Solve(solve) => api.solve(solve),
            Job::Sort(sort) => api.sort(sort),
            Job::Transformer(transformer) => api.transformer(transformer),
        }
    }
}

/// Runs `work` on a thread for each item, all starting together. Gives the results, and the
/// microseconds from the first start to the last end.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<(Vec<R>, f64)> {
    use std::{panic::resume_unwind, sync::Barrier, thread, time::Instant};

    let barrier = Barrier::new(items.len());
    let timed = |item| {
        barrier.wait();
        (Instant::now(), work(item), Instant::now())
    };
    let ends: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(move || timed(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    let span = ends.iter().map(|end| end.2).max().zip(ends.iter().map(|end| end.0).min());
    let microseconds = span.map_or(0.0, |(last, first)| (last - first).as_secs_f64() * 1e6);
    Ok((ends.into_iter().map(|end| end.1).collect::<Result<_>>()?, microseconds))
}
