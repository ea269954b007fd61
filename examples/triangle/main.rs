//! Draws a triangle with a red, a green and a blue corner.

#[path = "../common/screen.rs"]
mod screen;

use anyhow::{Result, ensure};
use gpu_dispatch::{Color, Device, RenderPipeline, Texture, TextureFormat};
use image::{Rgb, RgbImage};

fn main() -> Result<()> {
    screen::show::<Triangle>()
}

struct Triangle(RenderPipeline);

impl screen::Scene for Triangle {
    fn new(gpu: &Device, format: TextureFormat, _: bool) -> Result<Self> {
        Ok(Self(gpu.render_pipeline(include_str!("triangle.wgsl"), format)?))
    }

    fn draw(&mut self, gpu: &Device, target: &Texture) -> Result<()> {
        let mut encoder = gpu.encoder();
        let mut pass = encoder.render_to(target.view(), Color::BLACK)?;
        pass.set_pipeline(&self.0)?;
        pass.draw(0..3, 0..1)?;
        pass.end()?;
        gpu.queue().submit(encoder.finish()?)?;
        Ok(())
    }

    /// A pixel holds the weights of the three corners at its centre, or black if one is negative.
    fn check(&self, picture: &RgbImage) -> Result<()> {
        let [width, height] = screen::SIZE.map(|side| side as f32);
        for (column, row, &Rgb(found)) in picture.enumerate_pixels() {
            let x = (2 * column + 1) as f32 / width - 1.0;
            let y = 1.0 - (2 * row + 1) as f32 / height;
            let red = 0.5 + y / 1.5;
            let weights = [red, (1.0 - red) / 2.0 - x, (1.0 - red) / 2.0 + x];
            let edge = weights.into_iter().fold(1.0, f32::min);
            let expected = if edge > 0.0 { weights } else { [0.0; 3] };
            let agrees = (0..3).all(|at| (linear(found[at]) - expected[at]).abs() < 0.01);
            ensure!(agrees || edge.abs() < 0.001, "pixel {column}, {row} is {found:?}");
        }
        Ok(())
    }
}

/// Undoes the sRGB encoding.
fn linear(value: u8) -> f32 {
    let value = f32::from(value) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

#[test]
fn every_pixel_has_its_colour() {
    screen::test::<Triangle>();
}
