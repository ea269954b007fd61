//! The same work with plain wgpu, driven well.

use anyhow::{Result, ensure};
use wgpu::{
    BindGroup, Buffer, BufferUsages, CommandEncoder, QuerySet, QueryType, RenderPass,
    RenderPipeline, Texture, TextureFormat, TextureView,
    util::{DeviceExt, StagingBelt},
};

use super::{Features, Run};
use crate::{
    contender::webgpu::{Api, Plain, rendering::square},
    trial::Skip,
    workload::{Feature, Item, Queue, Uses},
};

impl Features for Plain {
    fn fill<'a>(&'a self, uses: &'a Uses, out: Buffer) -> Result<Run<'a>> {
        let (items, module) = (uses.items(), self.module(Uses::WGSL));
        let given = self.holding(&items, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let place = |at: u32| 4 * u64::from(at);
        Ok(match uses.feature {
            Feature::QueueWrites => Box::new(move || {
                for [at, value] in &items {
                    self.queue.write_buffer(&out, place(*at), &value.to_ne_bytes());
                }
                self.queue.submit([]);
                Ok(())
            }),
            Feature::EncoderWrites => {
                let mut belt = StagingBelt::new(self.device.clone(), 64 << 10);
                let word = wgpu::BufferSize::new(4).expect("it is not 0");
                Box::new(move || {
                    self.submit_with(|encoder| {
                        for [at, value] in &items {
                            belt.write_buffer(encoder, &out, place(*at), word)
                                .copy_from_slice(&value.to_ne_bytes());
                        }
                        belt.finish();
                    });
                    belt.recall();
                    Ok(())
                })
            }
            Feature::Copies => self.recorded(move |encoder| {
                for (from, &[at, _]) in (4..).step_by(8).zip(&items) {
                    encoder.copy_buffer_to_buffer(&given, from, &out, place(at), 4);
                }
            }),
            Feature::Immediates => {
                let (pipeline, layout) = self.compile(&module, "from_immediates", &[]);
                let group = self.bind(&layout, [(0, out.slice(..))].into_iter());
                self.recorded(move |encoder| {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &group, &[]);
                    for item in &items {
                        pass.set_immediates(0, bytemuck::bytes_of(item));
                        pass.dispatch_workgroups(1, 1, 1);
                    }
                })
            }
            Feature::Values | Feature::DynamicOffsets | Feature::Timestamps => {
                self.with_offsets(uses, &out)?
            }
            Feature::LargeGrid => {
                let (pipeline, layout) =
                    self.compile(&module, "from_grid", &[("STRIDE", Uses::STRIDE.into())]);
                let group =
                    self.bind(&layout, [(0, out.slice(..)), (3, given.slice(..))].into_iter());
                self.recorded(move |encoder| {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &group, &[]);
                    pass.dispatch_workgroups(Uses::STRIDE / 64, uses.count, 1);
                })
            }
            _ => {
                let readers = items.iter().map(|_| self.reader(8)).collect::<Result<Vec<_>>>()?;
                Box::new(move || {
                    for (from, reader) in (0..).step_by(8).zip(&readers) {
                        self.submit_with(|it| it.copy_buffer_to_buffer(&given, from, reader, 0, 8));
                        reader.map_async(wgpu::MapMode::Read, .., drop);
                    }
                    self.wait()?;
                    let mut values = vec![0; readers.len()];
                    for reader in &readers {
                        let [at, value]: Item =
                            bytemuck::pod_read_unaligned(&reader.get_mapped_range(..)?);
                        values[at as usize] = value;
                        reader.unmap();
                    }
                    self.write(&out, &values)?;
                    self.queue.submit([]);
                    Ok(())
                })
            }
        })
    }

    fn paint<'a>(&'a self, uses: &'a Uses, target: &Texture) -> Result<Run<'a>> {
        let (target, items, count) =
            (target.create_view(&Default::default()), uses.items(), uses.count);
        let is_textured = matches!(uses.feature, Feature::TexturedDraws | Feature::NewTextures);
        let pipeline = self.points(Uses::WGSL, is_textured);
        let vertices = self.holding(&items, BufferUsages::VERTEX);
        Ok(match uses.feature {
            Feature::IndexedDraws => {
                let indices = self.holding(&[0u32], BufferUsages::INDEX);
                self.recorded(move |encoder| {
                    let mut pass = pass(encoder, &target, &pipeline, None);
                    for start in (0..vertices.size()).step_by(8) {
                        pass.set_vertex_buffer(0, vertices.slice(start..start + 8));
                        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                        pass.draw_indexed(0..1, 0, 0..1);
                    }
                })
            }
            Feature::IndirectDraws => {
                let arguments = self.holding(&uses.draw_arguments(), BufferUsages::INDIRECT);
                self.recorded(move |encoder| {
                    let mut pass = pass(encoder, &target, &pipeline, None);
                    pass.set_vertex_buffer(0, vertices.slice(..));
                    (0..arguments.size())
                        .step_by(16)
                        .for_each(|at| pass.draw_indirect(&arguments, at));
                })
            }
            Feature::OcclusionQueries => {
                let queries = Queries::new(self, QueryType::Occlusion, count)?;
                Box::new(move || {
                    let mut encoder = self.encoder(Queue::Main);
                    let mut pass = pass(&mut encoder, &target, &pipeline, Some(&queries.set));
                    pass.set_vertex_buffer(0, vertices.slice(..));
                    for item in 0..count {
                        pass.begin_occlusion_query(item);
                        pass.draw(item..item + 1, 0..1);
                        pass.end_occlusion_query();
                    }
                    drop(pass);
                    queries.submit_and_read(self, encoder)
                })
            }
            Feature::NewRenderPipeline => self.recorded(move |encoder| {
                let mut pass =
                    pass(encoder, &target, &self.points(&Uses::unseen_source(), false), None);
                pass.set_vertex_buffer(0, vertices.slice(..));
                pass.draw(0..count, 0..1);
            }),
            feature => {
                let mut groups = self.textured(&pipeline, &items);
                self.recorded(move |encoder| {
                    if feature == Feature::NewTextures {
                        groups = self.textured(&pipeline, &items);
                    }
                    let mut pass = pass(encoder, &target, &pipeline, None);
                    for group in &groups {
                        pass.set_bind_group(0, group, &[]);
                        pass.draw(0..1, 0..1);
                    }
                })
            }
        })
    }
}

/// A query set, with the buffers that it takes to read it.
struct Queries {
    set: QuerySet,
    resolved: Buffer,
    reader: Buffer,
}

impl Queries {
    fn new(api: &Plain, ty: QueryType, count: u32) -> Result<Self> {
        let (size, usage) =
            (8 * u64::from(count), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let set = api.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        Ok(Self { set, resolved: api.create_buffer(size, usage), reader: api.reader(size)? })
    }

    fn submit_and_read(&self, api: &Plain, mut encoder: CommandEncoder) -> Result<()> {
        let mut values = vec![0u64; self.set.count() as usize];
        encoder.resolve_query_set(&self.set, 0..self.set.count(), &self.resolved, 0);
        api.read(
            &self.reader,
            Some(encoder),
            &self.resolved,
            bytemuck::cast_slice_mut(&mut values),
        )?;
        ensure!(!values.contains(&0), "a query has no value");
        Ok(())
    }
}

impl Plain {
    fn submit_with(&self, record: impl FnOnce(&mut CommandEncoder)) {
        let mut encoder = self.encoder(Queue::Main);
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    fn recorded<'a>(&'a self, mut record: impl FnMut(&mut CommandEncoder) + 'a) -> Run<'a> {
        Box::new(move || {
            self.submit_with(&mut record);
            Ok(())
        })
    }

    /// Dispatches with dynamic offsets: all in one pass, or each in a pass with timestamps. That is
    /// also the best way to give each a value, with one write of them all.
    fn with_offsets<'a>(&'a self, uses: &'a Uses, out: &Buffer) -> Result<Run<'a>> {
        let is_timed = uses.feature == Feature::Timestamps;
        if is_timed && !self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Skip::because("the adapter has no timestamps");
        }
        let entry = |binding, ty, has_dynamic_offset| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
            count: None,
        };
        let storage = wgpu::BufferBindingType::Storage { read_only: false };
        let entries = &[entry(0, storage, false), entry(1, wgpu::BufferBindingType::Uniform, true)];
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(&layout)],
                ..Default::default()
            })),
            module: &self.module(Uses::WGSL),
            entry_point: Some("from_uniform"),
            compilation_options: Default::default(),
            cache: None,
        });
        let spaced = uses.spaced_items();
        let items = self.holding(&spaced, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let group = self.bind(&layout, [(0, out.slice(..)), (1, items.slice(..8))].into_iter());
        let queries = is_timed
            .then(|| Queries::new(self, QueryType::Timestamp, 2 * uses.count))
            .transpose()?;
        let each = if is_timed { 1 } else { uses.count };
        Ok(Box::new(move || {
            if uses.feature == Feature::Values {
                self.queue.write_buffer(&items, 0, bytemuck::cast_slice(&spaced));
            }
            let mut encoder = self.encoder(Queue::Main);
            for first in 0..uses.count / each {
                let timestamp_writes =
                    queries.as_ref().map(|it| wgpu::ComputePassTimestampWrites {
                        query_set: &it.set,
                        beginning_of_pass_write_index: Some(2 * first),
                        end_of_pass_write_index: Some(2 * first + 1),
                    });
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                    label: None,
                    timestamp_writes,
                });
                pass.set_pipeline(&pipeline);
                for item in first..first + each {
                    pass.set_bind_group(0, &group, &[item * Uses::SPACING]);
                    pass.dispatch_workgroups(1, 1, 1);
                }
            }
            match &queries {
                Some(queries) => queries.submit_and_read(self, encoder),
                None => self.submit(Queue::Main, encoder.finish()),
            }
        }))
    }

    fn points(&self, wgsl: &str, is_textured: bool) -> RenderPipeline {
        let buffers = [Some(wgpu::VertexBufferLayout {
            array_stride: 8,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Uint32x2],
        })];
        let entry_point = if is_textured { "from_texture" } else { "from_vertex" };
        let buffers = &buffers[..usize::from(!is_textured)];
        self.render_pipeline(wgsl, entry_point, buffers, wgpu::PrimitiveTopology::PointList)
    }

    /// For each item, a group with a new texture that holds it.
    fn textured(&self, pipeline: &RenderPipeline, items: &[Item]) -> Vec<BindGroup> {
        let layout = &pipeline.get_bind_group_layout(0);
        let descriptor = square(1, TextureFormat::Rg32Uint, wgpu::TextureUsages::TEXTURE_BINDING);
        let group = |item| {
            let texture = self.device.create_texture_with_data(
                &self.queue,
                &descriptor,
                Default::default(),
                bytemuck::bytes_of(item),
            );
            let resource =
                wgpu::BindingResource::TextureView(&texture.create_view(&Default::default()));
            let entries = &[wgpu::BindGroupEntry { binding: 2, resource }];
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            })
        };
        items.iter().map(group).collect()
    }
}

fn pass<'a>(
    encoder: &'a mut CommandEncoder,
    view: &TextureView,
    pipeline: &RenderPipeline,
    occlusion_query_set: Option<&QuerySet>,
) -> RenderPass<'a> {
    let target = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(target)],
        occlusion_query_set,
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    pass
}
