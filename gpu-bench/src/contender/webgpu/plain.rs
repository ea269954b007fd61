//! Plain wgpu, driven well: default flags, one pass, and bind groups and readback buffers made once.

use anyhow::{Context, Result};
use wgpu::{
    Buffer, BufferUsages, CommandBuffer, CommandEncoder, Features, MapMode,
    util::{BufferInitDescriptor, DeviceExt},
};

use super::{Api, Name, Program};
use crate::{
    adapter::{self, Adapter},
    contender::Entries,
    trial::Prepared,
    workload::{Direction, Groups, Queue, Slice, Solve, Sort, Step, Transformer},
};

/// What a user's kernel may need.
const SHADER_FEATURES: Features = Features::SUBGROUP
    .union(Features::SHADER_F16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC);

/// A pipeline, its bindings and its workgroups.
pub(super) type Dispatch = (wgpu::ComputePipeline, wgpu::BindGroup, u32);

pub struct Plain {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    checked: bool,
}

impl Plain {
    pub(super) fn holding(&self, values: &[impl bytemuck::Pod], usage: BufferUsages) -> Buffer {
        let contents = bytemuck::cast_slice(values);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    pub(super) fn create_buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(super) fn module(&self, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
        if self.checked {
            return self.device.create_shader_module(descriptor);
        }
        let checks = wgpu::ShaderRuntimeChecks::unchecked();
        // SAFETY: the built-in kernels end and stay in range, and `--kernel` asks that of the user's.
        unsafe { self.device.create_shader_module_trusted(descriptor, checks) }
    }

    pub(super) fn compile(
        &self,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        constants: &[(&str, f64)],
    ) -> <Self as Api>::Pipeline {
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                ..Default::default()
            },
            cache: None,
        });
        let layout = pipeline.get_bind_group_layout(0);
        (pipeline, layout)
    }

    pub(super) fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        slices: impl Iterator<Item = (u32, wgpu::BufferSlice<'a>)>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, slice): (u32, wgpu::BufferSlice<'a>)| wgpu::BindGroupEntry {
            binding,
            resource: slice.try_into().expect("a binding is not empty"),
        };
        let entries: Vec<_> = slices.map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    /// A new encoder with one pass of these dispatches.
    pub(super) fn record_pass(&self, dispatches: &[Dispatch]) -> CommandEncoder {
        let mut encoder = self.encoder(Queue::Main);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (pipeline, bind_group, groups) in dispatches {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(*groups, 1, 1);
        }
        drop(pass);
        encoder
    }

    /// A failure shows when the mapped range is asked for.
    fn map(&self, buffer: &Buffer, mode: MapMode) -> Result<()> {
        buffer.map_async(mode, .., drop);
        self.wait()
    }
}

impl Api for Plain {
    type Buffer = Buffer;
    type Pipeline = (wgpu::ComputePipeline, wgpu::BindGroupLayout);
    type BindGroup = wgpu::BindGroup;
    type Encoder = CommandEncoder;
    type Commands = CommandBuffer;
    type Reader = Buffer;

    fn open(wanted: &Adapter, name: Name) -> Result<Self> {
        let mut adapters = adapter::enumerate(wanted.backend.into()).into_iter();
        let adapter = adapters
            .find(|adapter| adapter.get_info().name == wanted.name)
            .context("the adapter is gone")?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features: adapter.features()
                    & (SHADER_FEATURES | Features::IMMEDIATES | Features::TIMESTAMP_QUERY),
                required_limits: adapter.limits(),
                ..Default::default()
            }))?;
        Ok(Self { device, queue, checked: name != Name::WgpuUnchecked })
    }

    fn buffer(&self, bytes: u64, indirect: bool) -> Result<Buffer> {
        let mut usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        usage.set(BufferUsages::INDIRECT, indirect);
        Ok(self.create_buffer(bytes, usage))
    }

    fn mappable(&self, bytes: u64, direction: Direction) -> Result<Buffer> {
        let usage = match direction {
            Direction::Up => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            Direction::Down => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        };
        Ok(self.create_buffer(bytes, usage))
    }

    fn pipeline(&self, source: &str) -> Result<Self::Pipeline> {
        Ok(self.compile(&self.module(source), "main", &[]))
    }

    fn bind_group(
        &self,
        (_, layout): &Self::Pipeline,
        buffers: &[Buffer],
        set: &[Slice],
    ) -> Result<Self::BindGroup> {
        let entry = |slice: &Slice| wgpu::BindGroupEntry {
            binding: slice.binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &buffers[slice.buffer],
                offset: slice.offset,
                size: wgpu::BufferSize::new(slice.size),
            }),
        };
        let entries: Entries<_> = set.iter().map(entry).collect();
        Ok(self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        }))
    }

    fn encoder(&self, _: Queue) -> CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    fn dispatch(
        &self,
        encoder: &mut CommandEncoder,
        program: &Program<Self>,
        steps: &[Step],
    ) -> Result<()> {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&program.pipeline.0);
        for step in steps {
            pass.set_bind_group(0, &program.bind_groups[step.set], &[]);
            match step.groups {
                Groups::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                Groups::Indirect(buffer) => {
                    pass.dispatch_workgroups_indirect(&program.buffers[buffer], 0)
                }
            }
        }
        Ok(())
    }

    fn dispatch_fresh<'a>(
        &self,
        encoder: &mut CommandEncoder,
        pipeline: &Self::Pipeline,
        buffers: &[Buffer],
        sets: impl Iterator<Item = &'a [Slice]>,
    ) -> Result<()> {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline.0);
        for set in sets {
            pass.set_bind_group(0, &self.bind_group(pipeline, buffers, set)?, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        }
        Ok(())
    }

    fn copy(
        &self,
        encoder: &mut CommandEncoder,
        from: &Buffer,
        to: &Buffer,
        offset: u64,
    ) -> Result<()> {
        encoder.copy_buffer_to_buffer(from, 0, to, offset, from.size());
        Ok(())
    }

    fn clear(&self, encoder: &mut CommandEncoder, buffer: &Buffer) -> Result<()> {
        encoder.clear_buffer(buffer, 0, None);
        Ok(())
    }

    fn finish(&self, encoder: CommandEncoder) -> Result<CommandBuffer> {
        Ok(encoder.finish())
    }

    fn submit(&self, _: Queue, commands: CommandBuffer) -> Result<()> {
        self.queue.submit([commands]);
        Ok(())
    }

    fn replay<'a>(
        &'a self,
        record: impl Fn() -> Result<CommandBuffer> + 'a,
    ) -> Result<impl Fn() -> Result<()> + 'a> {
        Ok(move || self.submit(Queue::Main, record()?))
    }

    fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    fn flush(&self) -> Result<()> {
        self.queue.submit([]);
        self.wait()
    }

    fn write(&self, buffer: &Buffer, words: &[u32]) -> Result<()> {
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(words));
        Ok(())
    }

    fn reader(&self, bytes: u64) -> Result<Buffer> {
        self.mappable(bytes, Direction::Down)
    }

    fn read(
        &self,
        reader: &Buffer,
        first: Option<CommandEncoder>,
        buffer: &Buffer,
        words: &mut [u32],
    ) -> Result<()> {
        let mut encoder = first.unwrap_or_else(|| self.encoder(Queue::Main));
        self.copy(&mut encoder, buffer, reader, 0)?;
        self.queue.submit([encoder.finish()]);
        self.read_mapped(reader, words)
    }

    fn write_mapped(&self, buffer: &Buffer, words: &[u32]) -> Result<()> {
        self.map(buffer, MapMode::Write)?;
        buffer
            .get_mapped_range_mut(..)?
            .slice(..size_of_val(words))
            .copy_from_slice(bytemuck::cast_slice(words));
        buffer.unmap();
        Ok(())
    }

    fn read_mapped(&self, buffer: &Buffer, words: &mut [u32]) -> Result<()> {
        self.map(buffer, MapMode::Read)?;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
        bytes.copy_from_slice(&buffer.get_mapped_range(..)?[..bytes.len()]);
        buffer.unmap();
        Ok(())
    }

    fn solve<'a>(&'a self, solve: &'a Solve) -> Prepared<'a> {
        super::solve::plain(self, solve)
    }

    fn sort<'a>(&'a self, sort: &'a Sort) -> Prepared<'a> {
        super::sort::plain(self, sort)
    }

    fn transformer<'a>(&'a self, transformer: &'a Transformer) -> Prepared<'a> {
        super::transformer::plain(self, transformer)
    }
}
