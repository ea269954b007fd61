//! Rendering with gpu-dispatch.

use anyhow::Result;
use gpu_dispatch::{
    BindGroup, BufferUsages, Color, CommandBuffer, RenderPassColorAttachment, RenderPassDescriptor,
    RenderPipeline, Texture, TextureDescriptor, TextureFormat, TextureUsages,
};

use super::{Rendering, Submit};
use crate::{contender::webgpu::Ours, workload::Draws};

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

pub struct Scene {
    pipeline: RenderPipeline,
    bind_groups: Vec<BindGroup>,
    target: Texture,
}

impl Rendering for Ours {
    type Texture = Texture;
    type Scene = Scene;

    fn texture(&self, side: u32, drawn_to: bool) -> Result<Texture> {
        let usage = match drawn_to {
            true => TextureUsages::RENDER_ATTACHMENT,
            false => TextureUsages::TEXTURE_BINDING,
        };
        Ok(self.gpu.create_texture(&TextureDescriptor {
            usages: Some(usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST),
            ..TextureDescriptor::new(FORMAT, [side; 2])
        })?)
    }

    fn write_texture(&self, texture: &Texture, texels: &[u32]) -> Result<()> {
        Ok(self.gpu.queue().write_texture(texture, texels)?)
    }

    fn read_texture(&self, (): &(), texture: &Texture, texels: &mut [u32]) -> Result<()> {
        Ok(texture.read_into(texels)?)
    }

    fn scene(&self, draws: &Draws, target: &Texture) -> Result<Scene> {
        let pipeline = self.gpu.render_pipeline(Draws::WGSL, FORMAT)?;
        let layout = pipeline.get_bind_group_layout(0)?;
        let dots = self.gpu.create_buffer_init("", BufferUsages::UNIFORM, &draws.uniforms())?;
        let dots = dots.cast::<u8>()?;
        let bind_groups = draws.bindings().map(|words| {
            let dot = dots.slice(4 * words.start..4 * words.end);
            self.gpu.create_bind_group("", &layout, &[(0, dot.binding())])
        });
        let bind_groups = bind_groups.collect::<Result<_, _>>()?;
        Ok(Scene { pipeline, bind_groups, target: target.clone() })
    }

    fn draw(&self, draws: &Draws, scene: &Scene) -> Result<CommandBuffer> {
        let mut encoder = self.gpu.encoder();
        let mut target = RenderPassColorAttachment::clear(scene.target.view(), Color::TRANSPARENT);
        for bind_groups in scene.bind_groups.chunks(draws.per_pass) {
            let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
                color_attachments: &[Some(target)],
                ..Default::default()
            })?;
            pass.set_pipeline(&scene.pipeline)?;
            for bind_group in bind_groups {
                pass.set_bind_group(0, bind_group, &[])?;
                pass.draw(0..3, 0..1)?;
            }
            pass.end()?;
            target = RenderPassColorAttachment::load(target.view);
        }
        Ok(encoder.finish()?)
    }

    fn replay_draws<'a>(&'a self, draws: &'a Draws, scene: Scene) -> Result<Submit<'a>> {
        let (queue, replay) = (self.gpu.queue(), self.draw(draws, &scene)?.into_replay()?);
        Ok(Box::new(move || Ok(queue.submit(&replay).map(drop)?)))
    }
}
