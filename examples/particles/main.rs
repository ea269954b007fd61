//! A million particles are born, blown about and killed on the GPU. An indirect dispatch moves them,
//! and an indirect draw shows them, with depth and four samples for each pixel.

#[path = "../common/screen.rs"]
mod screen;
mod swarm;

use anyhow::{Result, ensure};
use glam::{
    Mat4, Vec3,
    camera::rh::{proj::directx::perspective, view::look_at_mat4},
};
use gpu_dispatch::{
    Binding, Color, CompareFunction, Device, MultisampleState, Pod, RenderPassColorAttachment,
    RenderPassDepthStencilAttachment, RenderPassDescriptor, RenderPipeline,
    RenderPipelineDescriptor, Texture, TextureDescriptor, TextureFormat, VertexBufferLayout,
    VertexFormat::{Float32x3, Uint32},
    VertexStepMode, Zeroable, depth_state, vertex_attributes,
};
use image::{Rgb, RgbImage};

use swarm::{Particle, Swarm};

const SAMPLES: u32 = 4;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

fn main() -> Result<()> {
    screen::show::<Particles>()
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Camera {
    transform: [f32; 16],
    aspect: f32,
    width: f32,
    now: u32,
    padding: u32,
}

struct Particles {
    swarm: Swarm,
    slivers: RenderPipeline,
    /// The multisampled colour and depth, as large as the last target.
    attachments: Option<[Texture; 2]>,
}

impl Particles {
    /// A camera that circles the swarm.
    fn camera(&self, [width, height]: [u32; 2]) -> Camera {
        let (now, aspect) = (self.swarm.now, width as f32 / height as f32);
        let (sin, cos) = (now as f32 / 400.0).sin_cos();
        let view = look_at_mat4(Vec3::new(3.2 * cos, 3.2, 3.2 * sin), Vec3::ZERO, Vec3::Y);
        let transform = (perspective(0.7, aspect, 0.1, 20.0) * view).to_cols_array();
        // Fewer particles are wider.
        let width = 1.5 / (self.swarm.particles().len() as f32).sqrt();
        Camera { transform, aspect, width, now, padding: 0 }
    }
}

impl screen::Scene for Particles {
    const STEPS: u32 = 300;

    fn new(gpu: &Device, format: TextureFormat, small: bool) -> Result<Self> {
        let module = gpu.create_shader_module("draw.wgsl", include_str!("draw.wgsl"))?;
        let particles = VertexBufferLayout {
            array_stride: size_of::<Particle>() as u64,
            step_mode: VertexStepMode::Instance,
            attributes: &vertex_attributes([
                (0, Float32x3),
                (1, Uint32),
                (2, Float32x3),
                (3, Uint32),
            ]),
        };
        let slivers = gpu.create_render_pipeline(&RenderPipelineDescriptor {
            depth_stencil: Some(depth_state(DEPTH, CompareFunction::Less)),
            multisample: MultisampleState { count: SAMPLES, ..Default::default() },
            ..RenderPipelineDescriptor::new(&module, &[Some(particles)], &[Some(format.into())])
        })?;
        let swarm = Swarm::new(gpu, if small { 40_000 } else { 1_000_000 })?;
        Ok(Self { swarm, slivers, attachments: None })
    }

    fn step(&mut self, gpu: &Device) -> Result<()> {
        self.swarm.step(gpu)
    }

    fn draw(&mut self, gpu: &Device, target: &Texture) -> Result<()> {
        let size = [target.width(), target.height()];
        let camera = self.camera(size);
        let multisampled = |format| {
            let single = TextureDescriptor::new(format, size);
            gpu.create_texture(&TextureDescriptor { sample_count: SAMPLES, ..single })
        };
        let [color, depth] = match &mut self.attachments {
            Some(kept) if kept[0].size() == target.size() => kept,
            stale => stale.insert([multisampled(target.format())?, multisampled(DEPTH)?]),
        };

        let mut encoder = gpu.encoder();
        let color = RenderPassColorAttachment {
            resolve_target: Some(target.view()),
            ..RenderPassColorAttachment::clear(color.view(), Color::BLACK)
        };
        let depth = RenderPassDepthStencilAttachment::clear(depth.view(), 1.0);
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(depth),
            ..Default::default()
        })?;
        pass.set_pipeline(&self.slivers)?;
        pass.set_bindings(&[("camera", Binding::value(&camera))])?;
        pass.set_vertex_buffer(0, self.swarm.particles())?;
        pass.draw_indirect(self.swarm.draw_arguments())?;
        pass.end()?;
        gpu.queue().submit(encoder.finish()?)?;
        Ok(())
    }

    /// The right particles must be alive, and the picture lit where the CPU finds them.
    fn check(&self, picture: &RgbImage) -> Result<()> {
        let living = self.swarm.census()?;
        let transform = Mat4::from_cols_array(&self.camera(screen::SIZE).transform);
        let [width, height] = screen::SIZE.map(|side| side as f32 / 2.0);
        let pixel = |particle: &Particle| {
            let at = transform.project_point3(particle.position.into());
            let [x, y] = [(1.0 + at.x) * width, (1.0 - at.y) * height];
            (at.abs().max_element() < 1.0).then(|| picture.get_pixel_checked(x as u32, y as u32))?
        };
        let pixels: Vec<_> = living.iter().filter_map(pixel).collect();
        let lit = pixels.iter().filter(|&&&pixel| pixel != Rgb([0; 3])).count();
        println!("{} particles live, {} are in view and {lit} are lit", living.len(), pixels.len());
        // A lone sliver can slip between the samples.
        ensure!(10 * lit >= 9 * pixels.len(), "too few particles are lit");
        Ok(())
    }
}

#[test]
fn the_living_are_counted_and_drawn() {
    screen::test::<Particles>();
}
