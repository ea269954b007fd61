//! Conway's game of life. The compute queue writes each generation to a storage texture, and the main
//! queue samples it. Neither is told to wait: the library orders them by what they use.

#[path = "../common/screen.rs"]
mod screen;

use anyhow::{Result, ensure};
use gpu_dispatch::{
    AddressMode, Binding, Color, ComputePipeline, Device, FilterMode, RenderPipeline, Sampler,
    SamplerDescriptor, Texture, TextureFormat,
};
use image::RgbImage;

const WGSL: &str = include_str!("life.wgsl");
/// The side of a cell, in pixels.
const ZOOM: u32 = 6;
/// The world, in cells. Its edges wrap around.
const WIDTH: u32 = screen::SIZE[0] / ZOOM;
const HEIGHT: u32 = screen::SIZE[1] / ZOOM;

fn main() -> Result<()> {
    screen::show::<Life>()
}

struct Life {
    advance: ComputePipeline,
    paint: RenderPipeline,
    linear: Sampler,
    /// The last generation, and the one before it.
    worlds: [Texture; 2],
}

impl screen::Scene for Life {
    const STEPS: u32 = 200;

    fn new(gpu: &Device, format: TextureFormat, _: bool) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let cell = |_| if random.bool() { [u8::MAX, 0, 0, 0] } else { [0; 4] };
        let cells: Vec<_> = (0..WIDTH * HEIGHT).map(cell).collect();
        let world = || gpu.texture_from(TextureFormat::Rgba8Unorm, [WIDTH, HEIGHT], &cells);
        let linear = SamplerDescriptor::new(FilterMode::Linear, AddressMode::Repeat);
        Ok(Self {
            advance: gpu.compute_pipeline(WGSL)?,
            paint: gpu.render_pipeline(WGSL, format)?,
            linear: gpu.create_sampler(&linear)?,
            worlds: [world()?, world()?],
        })
    }

    fn step(&mut self, gpu: &Device) -> Result<()> {
        self.worlds.reverse();
        let [next, cells] = &self.worlds;
        let queue = gpu.compute_queue();
        let mut encoder = queue.encoder();
        let bindings = [("cells", cells.binding()), ("next", next.binding())];
        encoder.dispatch_threads(&self.advance, &bindings, [WIDTH, HEIGHT])?;
        queue.submit(encoder.finish()?)?;
        Ok(())
    }

    fn draw(&mut self, gpu: &Device, target: &Texture) -> Result<()> {
        let mut encoder = gpu.encoder();
        let mut pass = encoder.render_to(target.view(), Color::BLACK)?;
        pass.set_pipeline(&self.paint)?;
        pass.set_bindings(&[
            ("cells", self.worlds[0].binding()),
            ("linear", self.linear.binding()),
            ("zoom", Binding::value(&ZOOM)),
        ])?;
        pass.draw(0..3, 0..1)?;
        pass.end()?;
        gpu.queue().submit(encoder.finish()?)?;
        Ok(())
    }

    /// The CPU repeats the last step. Just the cells that it finds alive must be bright.
    fn check(&self, picture: &RgbImage) -> Result<()> {
        let before: Vec<[u8; 4]> = self.worlds[1].read()?;
        let lived = |x: u32, y: u32| before[(y % HEIGHT * WIDTH + x % WIDTH) as usize][0] != 0;
        for (x, y) in (0..WIDTH * HEIGHT).map(|at| (at % WIDTH, at / WIDTH)) {
            let around = |&i: &u32| i != 4 && lived(x + WIDTH + i % 3 - 1, y + HEIGHT + i / 3 - 1);
            let neighbours = (0..9).filter(around).count();
            let lives = neighbours == 3 || neighbours == 2 && lived(x, y);
            let bright = picture[(x * ZOOM + ZOOM / 2, y * ZOOM + ZOOM / 2)][1] > 128;
            ensure!(bright == lives, "cell {x}, {y} is wrong for its {neighbours} neighbours");
        }
        Ok(())
    }
}

#[test]
fn the_picture_shows_the_next_generation() {
    screen::test::<Life>();
}
