//! The blur on the GPU, and its check on the CPU.

use anyhow::{Result, ensure};
use gpu_dispatch::{Binding, Device};
use image::{GenericImage, GenericImageView, ImageBuffer, Rgba};

pub type Pixels = ImageBuffer<Rgba<u16>, Vec<u16>>;

/// With this, a tile and its margins fit in any device's storage binding.
pub const LARGEST_SIGMA: f32 = 100.0;
/// The side of the squares that an image is blurred in, so that its size has no limit.
const TILE: u32 = 1024;

/// An odd number of weights that add up to 1.
pub fn weights(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as i32;
    let bell = (-radius..=radius).map(|offset| (-0.5 * (offset as f32 / sigma).powi(2)).exp());
    let total: f32 = bell.clone().sum();
    bell.map(|weight| weight / total).collect()
}

pub fn blur(gpu: &Device, image: &Pixels, weights: &[f32]) -> Result<Pixels> {
    let module = gpu.create_shader_module("blur.wgsl", include_str!("blur.wgsl"))?;
    let pipeline = |name| module.compute_pipeline(name, &[]);
    let (rows, columns) = (pipeline("rows")?, pipeline("columns")?);

    let ((width, height), radius) = (image.dimensions(), weights.len() as u32 / 2);
    let side = TILE + 2 * radius;
    let capacity = (width.min(side) * height.min(side)) as usize;
    let (pixels, halfway) = (gpu.buffer::<u32>(2 * capacity)?, gpu.buffer::<[f32; 4]>(capacity)?);
    let (channels, weights) = (pixels.cast::<u16>()?, gpu.buffer_from(weights)?);

    let mut blurred = Pixels::new(width, height);
    let starts = |length| (0..length).step_by(TILE as usize);
    for (x, y) in starts(height).flat_map(|y| starts(width).map(move |x| (x, y))) {
        // The margins are blurred too, and dropped.
        let (left, top) = (x.saturating_sub(radius), y.saturating_sub(radius));
        let size = [side.min(width - left), side.min(height - top)];
        let mut tile = image.view(left, top, size[0], size[1]).to_image();
        gpu.queue().write(&channels, 0, &tile)?;

        let bindings = [
            ("pixels", pixels.binding()),
            ("halfway", halfway.binding()),
            ("weights", weights.binding()),
            ("size", Binding::value(&size)),
        ];
        let mut encoder = gpu.encoder();
        encoder.dispatch_threads(&rows, &bindings, size)?;
        encoder.dispatch_threads(&columns, &bindings, size)?;
        gpu.queue().submit(encoder.finish()?)?;

        channels.slice(..tile.len()).read_into(&mut tile)?;
        let inside = tile.view(x - left, y - top, TILE.min(width - x), TILE.min(height - y));
        blurred.copy_from(&*inside, x, y)?;
    }
    Ok(blurred)
}

/// Blurs a lattice of pixels again on the CPU, the edges and both sides of the first seam among them.
pub fn check(image: &Pixels, weights: &[f32], blurred: &Pixels) -> Result<()> {
    let lattice = |length: u32| {
        let spread = (0..length).step_by(length.div_ceil(12) as usize);
        spread.chain([TILE - 1, TILE, length - 1]).filter(move |&at| at < length)
    };
    for (x, y) in lattice(image.height()).flat_map(|y| lattice(image.width()).map(move |x| (x, y)))
    {
        let (got, want) = (blurred[(x, y)].0, blurred_pixel(image, weights, x, y));
        let close = got.iter().zip(want).all(|(&got, want)| (f64::from(got) - want).abs() <= 2.0);
        ensure!(close, "the GPU made pixel ({x}, {y}) {got:?}, and the CPU {want:.0?}");
    }
    Ok(())
}

fn blurred_pixel(image: &Pixels, weights: &[f32], x: u32, y: u32) -> [f64; 4] {
    let radius = weights.len() as u32 / 2;
    let taps = |centre: u32, length: u32| {
        let clamped = (centre..).map(move |at| at.saturating_sub(radius).min(length - 1));
        clamped.zip(weights.iter().map(|&weight| f64::from(weight)))
    };
    let (mut colour, mut alpha) = ([0.0; 3], 0.0);
    for (y, down) in taps(y, image.height()) {
        for (x, across) in taps(x, image.width()) {
            let pixel = image[(x, y)].0.map(f64::from);
            let weight = down * across * pixel[3];
            colour = std::array::from_fn(|channel| colour[channel] + weight * pixel[channel]);
            alpha += weight;
        }
    }
    let [red, green, blue] = colour.map(|sum| sum / alpha.max(f64::MIN_POSITIVE));
    [red, green, blue, alpha]
}
