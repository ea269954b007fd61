//! Rendering with plain wgpu, driven well: it repeats draws with render bundles.

use anyhow::Result;
use wgpu::{
    BindGroup, Buffer, CommandBuffer, LoadOp, RenderPass, TexelCopyBufferLayout, Texture,
    TextureFormat, TextureUsages, TextureView,
};

use super::{Rendering, Submit};
use crate::{
    contender::webgpu::{Api, Plain},
    workload::{Draws, Queue},
};

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

pub struct Scene {
    pipeline: wgpu::RenderPipeline,
    bind_groups: Vec<BindGroup>,
    target: TextureView,
}

/// Every side here makes rows of a multiple of 256 bytes, so a read has no padding to remove.
fn tight_rows(texture: &Texture) -> TexelCopyBufferLayout {
    TexelCopyBufferLayout { bytes_per_row: Some(4 * texture.width()), ..Default::default() }
}

pub fn square(
    side: u32,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

impl Plain {
    pub fn render_pipeline(
        &self,
        wgsl: &str,
        vertex: &str,
        buffers: &[Option<wgpu::VertexBufferLayout>],
        topology: wgpu::PrimitiveTopology,
    ) -> wgpu::RenderPipeline {
        let module = &self.module(wgsl);
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers,
            },
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Records a pass for each of `contents`.
    fn passes<T>(
        &self,
        view: &TextureView,
        contents: impl IntoIterator<Item = T>,
        record: impl Fn(&mut RenderPass, T),
    ) -> CommandBuffer {
        let mut encoder = self.encoder(Queue::Main);
        let mut load = LoadOp::Clear(wgpu::Color::TRANSPARENT);
        for content in contents {
            let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
            let target = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(target)],
                ..Default::default()
            });
            record(&mut pass, content);
            load = LoadOp::Load;
        }
        encoder.finish()
    }
}

impl Rendering for Plain {
    type Texture = Texture;
    type Scene = Scene;

    fn texture(&self, side: u32, drawn_to: bool) -> Result<Texture> {
        let usage = match drawn_to {
            true => TextureUsages::RENDER_ATTACHMENT,
            false => TextureUsages::TEXTURE_BINDING,
        };
        let usage = usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        Ok(self.device.create_texture(&square(side, FORMAT, usage)))
    }

    fn write_texture(&self, texture: &Texture, texels: &[u32]) -> Result<()> {
        let bytes = bytemuck::cast_slice(texels);
        self.queue.write_texture(
            texture.as_image_copy(),
            bytes,
            tight_rows(texture),
            texture.size(),
        );
        Ok(())
    }

    fn read_texture(&self, reader: &Buffer, texture: &Texture, texels: &mut [u32]) -> Result<()> {
        let mut encoder = self.encoder(Queue::Main);
        let rows = wgpu::TexelCopyBufferInfo { buffer: reader, layout: tight_rows(texture) };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), rows, texture.size());
        self.queue.submit([encoder.finish()]);
        self.read_mapped(reader, texels)
    }

    fn scene(&self, draws: &Draws, target: &Texture) -> Result<Scene> {
        let pipeline = self.render_pipeline(Draws::WGSL, "vertex", &[], Default::default());
        let layout = pipeline.get_bind_group_layout(0);
        let dots = self.holding(&draws.uniforms(), wgpu::BufferUsages::UNIFORM);
        let bind_groups = draws.bindings().map(|words| {
            let dot = dots.slice(4 * words.start as u64..4 * words.end as u64);
            self.bind(&layout, [(0, dot)].into_iter())
        });
        let target = target.create_view(&Default::default());
        Ok(Scene { pipeline, bind_groups: bind_groups.collect(), target })
    }

    fn draw(&self, draws: &Draws, scene: &Scene) -> Result<CommandBuffer> {
        let contents = scene.bind_groups.chunks(draws.per_pass);
        Ok(self.passes(&scene.target, contents, |pass, bind_groups| {
            pass.set_pipeline(&scene.pipeline);
            for bind_group in bind_groups {
                pass.set_bind_group(0, bind_group, &[]);
                pass.draw(0..3, 0..1);
            }
        }))
    }

    fn replay_draws<'a>(&'a self, draws: &'a Draws, scene: Scene) -> Result<Submit<'a>> {
        let bundle = |bind_groups: &[BindGroup]| {
            let mut bundle =
                self.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
                    color_formats: &[Some(FORMAT)],
                    sample_count: 1,
                    ..Default::default()
                });
            bundle.set_pipeline(&scene.pipeline);
            for bind_group in bind_groups {
                bundle.set_bind_group(0, bind_group, &[]);
                bundle.draw(0..3, 0..1);
            }
            bundle.finish(&Default::default())
        };
        let bundles: Vec<_> = scene.bind_groups.chunks(draws.per_pass).map(bundle).collect();
        Ok(Box::new(move || {
            let commands =
                self.passes(&scene.target, &bundles, |pass, bundle| pass.execute_bundles([bundle]));
            self.submit(Queue::Main, commands)
        }))
    }
}
