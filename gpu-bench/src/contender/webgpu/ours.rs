//! gpu-dispatch on either backend, through its public API and with all its checks on.

use anyhow::{Context, Result};
use gpu_dispatch::{
    BindGroup, BindGroupLayout, Binding, BufferDescriptor, BufferUsages, CommandBuffer,
    ComputePipeline, Device, Encoder, Options,
};

use super::{Api, Name, Program};
use crate::{
    adapter::Adapter,
    contender::Entries,
    trial::Prepared,
    workload::{Direction, Groups, Queue, Slice, Solve, Sort, Step, Transformer},
};

pub struct Ours {
    pub(super) gpu: Device,
    main: gpu_dispatch::Queue,
    compute: gpu_dispatch::Queue,
}

/// Bound as words, a buffer is checked against the shader's type, as most users' are.
#[derive(Clone)]
pub struct Buffer {
    pub(super) words: gpu_dispatch::Buffer<u32>,
    bytes: gpu_dispatch::Buffer<u8>,
}

impl Ours {
    fn queue(&self, queue: Queue) -> &gpu_dispatch::Queue {
        match queue {
            Queue::Main => &self.main,
            Queue::Compute => &self.compute,
        }
    }

    fn create_buffer(&self, bytes: u64, usages: BufferUsages) -> Result<Buffer> {
        let len = (bytes / 4) as usize;
        let words = self.gpu.create_buffer(&BufferDescriptor { label: "", len, usages })?;
        Ok(Buffer { bytes: words.cast()?, words })
    }
}

fn entries<'a>(buffers: &'a [Buffer], set: &[Slice]) -> Entries<(u32, Binding<'a>)> {
    let entry = |slice: &Slice| {
        let (buffer, words) = (&buffers[slice.buffer], slice.words());
        let binding = match slice.typed {
            true => buffer.words.slice(words).binding(),
            false => buffer.bytes.slice(4 * words.start..4 * words.end).binding(),
        };
        (slice.binding, binding)
    };
    set.iter().map(entry).collect()
}

impl Api for Ours {
    type Buffer = Buffer;
    type Pipeline = (ComputePipeline, BindGroupLayout);
    type BindGroup = BindGroup;
    type Encoder = Encoder;
    type Commands = CommandBuffer;
    type Reader = ();

    fn open(wanted: &Adapter, name: Name) -> Result<Self> {
        let backend = if name == Name::GpuVulkan { "vulkan" } else { "wgpu" };
        let options = Options { backend: Some(backend.into()), ..Options::default() };
        let adapters = gpu_dispatch::adapters(&options)?;
        let adapter = adapters.iter().find(|adapter| adapter.info().name == wanted.name);
        let gpu = adapter.context("the backend does not offer the adapter")?.open(&options)?;
        Ok(Self { main: gpu.queue(), compute: gpu.compute_queue(), gpu })
    }

    fn buffer(&self, bytes: u64, indirect: bool) -> Result<Buffer> {
        let mut usages = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        usages.set(BufferUsages::INDIRECT, indirect);
        self.create_buffer(bytes, usages)
    }

    fn mappable(&self, bytes: u64, direction: Direction) -> Result<Buffer> {
        let usages = match direction {
            Direction::Up => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            Direction::Down => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        };
        self.create_buffer(bytes, usages)
    }

    fn pipeline(&self, source: &str) -> Result<Self::Pipeline> {
        let module = self.gpu.create_shader_module("", source)?;
        let pipeline = module.compute_pipeline("main", &[])?;
        let layout = pipeline.get_bind_group_layout(0)?;
        Ok((pipeline, layout))
    }

    fn bind_group(
        &self,
        (_, layout): &Self::Pipeline,
        buffers: &[Buffer],
        set: &[Slice],
    ) -> Result<BindGroup> {
        Ok(self.gpu.create_bind_group("", layout, &entries(buffers, set))?)
    }

    fn encoder(&self, queue: Queue) -> Encoder {
        self.queue(queue).encoder()
    }

    fn dispatch(
        &self,
        encoder: &mut Encoder,
        program: &Program<Self>,
        steps: &[Step],
    ) -> Result<()> {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_pipeline(&program.pipeline.0)?;
        for step in steps {
            pass.set_bind_group(0, &program.bind_groups[step.set], &[])?;
            match step.groups {
                Groups::Direct(groups) => pass.dispatch_workgroups(groups)?,
                Groups::Indirect(buffer) => {
                    pass.dispatch_workgroups_indirect(&program.buffers[buffer].words)?
                }
            }
        }
        Ok(pass.end()?)
    }

    fn dispatch_fresh<'a>(
        &self,
        encoder: &mut Encoder,
        (pipeline, _): &Self::Pipeline,
        buffers: &[Buffer],
        sets: impl Iterator<Item = &'a [Slice]>,
    ) -> Result<()> {
        for set in sets {
            encoder.dispatch_workgroups(pipeline, &entries(buffers, set), 1)?;
        }
        Ok(())
    }

    fn copy(&self, encoder: &mut Encoder, from: &Buffer, to: &Buffer, offset: u64) -> Result<()> {
        let start = offset as usize;
        Ok(encoder.copy_buffer(&from.bytes, to.bytes.slice(start..start + from.bytes.len()))?)
    }

    fn clear(&self, encoder: &mut Encoder, buffer: &Buffer) -> Result<()> {
        Ok(encoder.clear_buffer(&buffer.words)?)
    }

    fn finish(&self, encoder: Encoder) -> Result<CommandBuffer> {
        Ok(encoder.finish()?)
    }

    fn submit(&self, queue: Queue, commands: CommandBuffer) -> Result<()> {
        self.queue(queue).submit(commands)?;
        Ok(())
    }

    fn replay<'a>(
        &'a self,
        record: impl Fn() -> Result<CommandBuffer> + 'a,
    ) -> Result<impl Fn() -> Result<()> + 'a> {
        let replay = record()?.into_replay()?;
        Ok(move || Ok(self.main.submit(&replay).map(drop)?))
    }

    fn wait(&self) -> Result<()> {
        Ok(self.gpu.wait_idle()?)
    }

    fn flush(&self) -> Result<()> {
        self.wait()
    }

    fn write(&self, buffer: &Buffer, words: &[u32]) -> Result<()> {
        Ok(self.main.write(&buffer.words, 0, words)?)
    }

    fn reader(&self, _: u64) -> Result<()> {
        Ok(())
    }

    fn read(
        &self,
        (): &(),
        first: Option<Encoder>,
        buffer: &Buffer,
        words: &mut [u32],
    ) -> Result<()> {
        if let Some(encoder) = first {
            self.main.submit(encoder.finish()?)?;
        }
        Ok(buffer.words.read_into(words)?)
    }

    fn write_mapped(&self, buffer: &Buffer, words: &[u32]) -> Result<()> {
        buffer.words.map_write()?[..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn read_mapped(&self, buffer: &Buffer, words: &mut [u32]) -> Result<()> {
        words.copy_from_slice(&buffer.words.map_read()?[..words.len()]);
        Ok(())
    }

    fn solve<'a>(&'a self, solve: &'a Solve) -> Prepared<'a> {
        super::solve::ours(self, solve)
    }

    fn sort<'a>(&'a self, sort: &'a Sort) -> Prepared<'a> {
        super::sort::ours(self, sort)
    }

    fn transformer<'a>(&'a self, transformer: &'a Transformer) -> Prepared<'a> {
        super::transformer::ours(self, transformer)
    }
}
