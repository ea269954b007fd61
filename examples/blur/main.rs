//! Blurs a PNG or JPEG of any size.

mod gaussian;
mod picture;
#[cfg(test)]
#[path = "../common/testing.rs"]
mod testing;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gpu_dispatch::Device;

use gaussian::LARGEST_SIGMA;
use picture::{Format, Picture};

/// Blurs an image on the GPU, and checks a sample of the result on the CPU.
#[derive(Parser)]
struct Arguments {
    /// A PNG or JPEG file
    input: PathBuf,
    /// A .png, .jpg or .jpeg file to write. In a JPEG, what is transparent becomes white
    output: PathBuf,
    /// The Gaussian's standard deviation, in pixels
    #[arg(long, default_value_t = 4.0, allow_negative_numbers = true)]
    sigma: f32,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let gpu = gpu_dispatch::open()?;
    println!("{}", gpu.info());
    blur_file(&gpu, arguments)
}

fn blur_file(gpu: &Device, Arguments { input, output, sigma }: Arguments) -> Result<()> {
    ensure!(
        sigma > 0.0 && sigma <= LARGEST_SIGMA,
        "--sigma must be above 0 and at most {LARGEST_SIGMA}, not {sigma}"
    );
    let format = Format::of(&output)?;
    let mut picture =
        Picture::read(&input).with_context(|| format!("cannot read {}", input.display()))?;

    let weights = gaussian::weights(sigma);
    let blurred = gaussian::blur(gpu, &picture.pixels, &weights)?;
    gaussian::check(&picture.pixels, &weights, &blurred)?;

    let (width, height) = blurred.dimensions();
    picture.pixels = blurred;
    picture.write(&output, format).with_context(|| format!("cannot write {}", output.display()))?;
    println!("wrote {}, {width}x{height}; the CPU agrees on a sample of it", output.display());
    Ok(())
}
