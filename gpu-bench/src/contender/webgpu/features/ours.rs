//! Single features of gpu-dispatch.

use anyhow::{Result, ensure};
use gpu_dispatch::{
    BindGroup, BindGroupLayoutEntry, Binding, BindingType, Buffer, BufferBindingType, Capabilities,
    Color, ComputePassDescriptor, ComputePipelineDescriptor, Encoder, IndexFormat,
    PipelineLayoutDescriptor, PrimitiveTopology, QuerySet, QueryType, RenderPass,
    RenderPassColorAttachment, RenderPassDescriptor, RenderPipeline, RenderPipelineDescriptor,
    ShaderStages, Texture, TextureDescriptor, TextureFormat, TextureUsages, VertexBufferLayout,
    VertexFormat, VertexStepMode, vertex_attributes,
};

use super::{Features, Run};
use crate::{
    contender::webgpu::{Api, Ours},
    trial::Skip,
    workload::{Feature, Item, Uses},
};

type Done = gpu_dispatch::Result<()>;

impl Features for Ours {
    fn fill<'a>(&'a self, uses: &'a Uses, out: <Self as Api>::Buffer) -> Result<Run<'a>> {
        let (gpu, out, items) = (&self.gpu, out.words, uses.items());
        let module = gpu.create_shader_module("", Uses::WGSL)?;
        let given = gpu.buffer_from(&items)?.cast::<u32>()?;
        Ok(match uses.feature {
            Feature::QueueWrites => {
                let queue = gpu.queue();
                Box::new(move || {
                    Ok(items
                        .iter()
                        .try_for_each(|&[at, value]| queue.write(&out, at as usize, &[value]))?)
                })
            }
            Feature::EncoderWrites => self.recorded(move |encoder| {
                items.iter().try_for_each(|&[at, value]| encoder.write(&out, at as usize, &[value]))
            }),
            Feature::Copies => self.recorded(move |encoder| {
                (1..).step_by(2).zip(&items).try_for_each(|(from, &[at, _])| {
                    encoder
                        .copy_buffer(given.slice(from..=from), out.slice(at as usize..=at as usize))
                })
            }),
            Feature::Values | Feature::Immediates => {
                let (entry_point, name) = match uses.feature {
                    Feature::Values => ("from_uniform", "item"),
                    _ => ("from_immediates", "pushed"),
                };
                let pipeline = module.compute_pipeline(entry_point, &[])?;
                self.recorded(move |encoder| {
                    items.iter().try_for_each(|item| {
                        let bindings = [("out", out.binding()), (name, Binding::value(item))];
                        encoder.dispatch_workgroups(&pipeline, &bindings, 1)
                    })
                })
            }
            Feature::DynamicOffsets | Feature::Timestamps => self.with_offsets(uses, &out)?,
            Feature::LargeGrid => {
                let pipeline =
                    module.compute_pipeline("from_grid", &[("STRIDE", Uses::STRIDE.into())])?;
                self.recorded(move |encoder| {
                    let bindings = [("out", out.binding()), ("items", given.binding())];
                    encoder.dispatch_threads(&pipeline, &bindings, uses.count * Uses::STRIDE)
                })
            }
            _ => Box::new(move || {
                let reads = (0..items.len()).map(|it| given.slice(2 * it..2 * it + 2).read_async());
                let mut values = vec![0; items.len()];
                for read in reads.collect::<Vec<_>>() {
                    let item = pollster::block_on(read)?;
                    values[item[0] as usize] = item[1];
                }
                Ok(gpu.queue().write(&out, 0, &values)?)
            }),
        })
    }

    fn paint<'a>(&'a self, uses: &'a Uses, target: &Texture) -> Result<Run<'a>> {
        let (gpu, target, items) = (&self.gpu, target.clone(), uses.items());
        let is_textured = matches!(uses.feature, Feature::TexturedDraws | Feature::NewTextures);
        let pipeline = self.points(Uses::WGSL, is_textured)?;
        let (vertices, count) = (gpu.buffer_from(&items)?, uses.count);
        Ok(match uses.feature {
            Feature::IndexedDraws => {
                let indices = gpu.buffer_from(&[0u32])?;
                Box::new(move || {
                    self.pass(&target, &pipeline, None, |pass| {
                        (0..items.len()).try_for_each(|item| {
                            pass.set_vertex_buffer(0, vertices.slice(item..=item))?;
                            pass.set_index_buffer(&indices, IndexFormat::Uint32)?;
                            pass.draw_indexed(0..1, 0, 0..1)
                        })
                    })
                })
            }
            Feature::IndirectDraws => {
                let arguments = gpu.buffer_from(&uses.draw_arguments())?;
                Box::new(move || {
                    self.pass(&target, &pipeline, None, |pass| {
                        pass.set_vertex_buffer(0, &vertices)?;
                        (0..items.len())
                            .try_for_each(|it| pass.draw_indirect(arguments.slice(it..)))
                    })
                })
            }
            Feature::OcclusionQueries => {
                let set = gpu.create_query_set("", QueryType::Occlusion, count)?;
                Box::new(move || {
                    self.pass(&target, &pipeline, Some(&set), |pass| {
                        pass.set_vertex_buffer(0, &vertices)?;
                        (0..count).try_for_each(|item| {
                            pass.begin_occlusion_query(item)?;
                            pass.draw(item..item + 1, 0..1)?;
                            pass.end_occlusion_query()
                        })
                    })?;
                    ensure!(!set.read()?.contains(&0), "a query saw no sample");
                    Ok(())
                })
            }
            Feature::NewRenderPipeline => Box::new(move || {
                self.pass(&target, &self.points(&Uses::unseen_source(), false)?, None, |pass| {
                    pass.set_vertex_buffer(0, &vertices)?;
                    pass.draw(0..count, 0..1)
                })
            }),
            feature => {
                let mut groups = self.textured(&pipeline, &items)?;
                Box::new(move || {
                    if feature == Feature::NewTextures {
                        groups = self.textured(&pipeline, &items)?;
                    }
                    self.pass(&target, &pipeline, None, |pass| {
                        groups.iter().try_for_each(|group| {
                            pass.set_bind_group(0, group, &[])?;
                            pass.draw(0..1, 0..1)
                        })
                    })
                })
            }
        })
    }
}

impl Ours {
    fn submit_with(&self, record: impl FnOnce(&mut Encoder) -> Done) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        record(&mut encoder)?;
        Ok(self.gpu.queue().submit(encoder.finish()?).map(drop)?)
    }

    fn recorded<'a>(&'a self, record: impl Fn(&mut Encoder) -> Done + 'a) -> Run<'a> {
        Box::new(move || self.submit_with(&record))
    }

    /// Dispatches with dynamic offsets: all in one pass, or each in a pass with timestamps.
    fn with_offsets<'a>(&'a self, uses: &'a Uses, out: &Buffer<u32>) -> Result<Run<'a>> {
        let (gpu, is_timed) = (&self.gpu, uses.feature == Feature::Timestamps);
        if is_timed && !gpu.capabilities().contains(Capabilities::TIMESTAMP_QUERY) {
            return Skip::because("the adapter has no timestamps");
        }
        let entry = |binding, ty, has_dynamic_offset| BindGroupLayoutEntry {
            binding,
            visibility: ShaderStages::COMPUTE,
            ty: BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: 0 },
        };
        let entries = [
            entry(0, BufferBindingType::Storage, false),
            entry(1, BufferBindingType::Uniform, true),
        ];
        let layout = gpu.create_bind_group_layout("", &entries)?;
        let bind_group_layouts = &[Some(&layout)];
        let pipeline = gpu.create_compute_pipeline(&ComputePipelineDescriptor {
            entry_point: Some("from_uniform"),
            layout: Some(&gpu.create_pipeline_layout(&PipelineLayoutDescriptor {
                bind_group_layouts,
                ..Default::default()
            })?),
            ..ComputePipelineDescriptor::new(&gpu.create_shader_module("", Uses::WGSL)?)
        })?;
        let items = gpu.buffer_from(&uses.spaced_items())?.cast::<Item>()?;
        let group = gpu.create_bind_group(
            "",
            &layout,
            &[(0, out.binding()), (1, items.slice(..1).binding())],
        )?;
        let set = is_timed
            .then(|| gpu.create_query_set("", QueryType::Timestamp, 2 * uses.count))
            .transpose()?;
        let each = if is_timed { 1 } else { uses.count };
        Ok(Box::new(move || {
            self.submit_with(|encoder| {
                (0..uses.count / each).try_for_each(|first| {
                    let timestamp_writes = set.as_ref().map(|set| set.pass_timestamps(2 * first));
                    let mut pass = encoder.begin_compute_pass_with(&ComputePassDescriptor {
                        label: "",
                        timestamp_writes,
                    })?;
                    pass.set_pipeline(&pipeline)?;
                    (first..first + each).try_for_each(|item| {
                        pass.set_bind_group(0, &group, &[item * Uses::SPACING])?;
                        pass.dispatch_workgroups(1)
                    })
                })
            })?;
            let times = set.as_ref().map(QuerySet::read).transpose()?.unwrap_or_default();
            ensure!(!times.contains(&0), "a time is missing");
            Ok(())
        }))
    }

    fn points(&self, wgsl: &str, is_textured: bool) -> Result<RenderPipeline> {
        let (module, attributes) = (
            self.gpu.create_shader_module("", wgsl)?,
            &vertex_attributes([(0, VertexFormat::Uint32x2)]),
        );
        let buffers = [Some(VertexBufferLayout {
            array_stride: 8,
            step_mode: VertexStepMode::Vertex,
            attributes,
        })];
        let targets = [Some(TextureFormat::Rgba8Unorm.into())];
        let mut descriptor =
            RenderPipelineDescriptor::new(&module, &buffers[..usize::from(!is_textured)], &targets);
        descriptor.vertex.entry_point =
            Some(if is_textured { "from_texture" } else { "from_vertex" });
        descriptor.primitive.topology = PrimitiveTopology::PointList;
        Ok(self.gpu.create_render_pipeline(&descriptor)?)
    }

    /// For each item, a group with a new texture that holds it.
    fn textured(&self, pipeline: &RenderPipeline, items: &[Item]) -> Result<Vec<BindGroup>> {
        let (layout, queue) = (pipeline.get_bind_group_layout(0)?, self.gpu.queue());
        let usages = Some(TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST);
        let descriptor =
            TextureDescriptor { usages, ..TextureDescriptor::new(TextureFormat::Rg32Uint, [1, 1]) };
        let group = |item: &Item| {
            let texture = self.gpu.create_texture(&descriptor)?;
            queue.write_texture(&texture, item)?;
            Ok(self.gpu.create_bind_group("", &layout, &[(2, texture.binding())])?)
        };
        items.iter().map(group).collect()
    }

    fn pass(
        &self,
        target: &Texture,
        pipeline: &RenderPipeline,
        occlusion_query_set: Option<&QuerySet>,
        draw: impl FnOnce(&mut RenderPass) -> Done,
    ) -> Result<()> {
        self.submit_with(|encoder| {
            let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
                color_attachments: &[Some(RenderPassColorAttachment::clear(
                    target.view(),
                    Color::TRANSPARENT,
                ))],
                occlusion_query_set,
                ..Default::default()
            })?;
            pass.set_pipeline(pipeline)?;
            draw(&mut pass)
        })
    }
}
