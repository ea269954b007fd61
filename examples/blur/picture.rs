//! Reading and writing PNG and JPEG files.

use std::{
    io::{Cursor, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader,
    codecs::{jpeg::JpegEncoder, png::PngEncoder},
};

use crate::gaussian::Pixels;

/// Upright pixels, and how their file stored them.
pub struct Picture {
    pub pixels: Pixels,
    colour: ColorType,
    icc_profile: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Jpeg,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder, not a file", path.display());
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::Jpeg) => Ok(Self::Jpeg),
            _ => bail!("the name of {} must end in .png, .jpg or .jpeg", path.display()),
        }
    }
}

impl Picture {
    /// Goes by the file's contents, whatever its name.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let mut reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
        match reader.format() {
            Some(ImageFormat::Png) => {}
            Some(ImageFormat::Jpeg) => ensure!(jpeg_is_whole(&bytes), "the file is cut short"),
            _ => bail!("it is neither a PNG nor a JPEG"),
        }
        reader.no_limits();
        let mut decoder = reader.into_decoder()?;

        // A header can claim any size, and an allocation that fails later would abort.
        let (width, height) = decoder.dimensions();
        Vec::<[u16; 8]>::new()
            .try_reserve_exact((width as usize).saturating_mul(height as usize))
            .with_context(|| format!("{width}x{height} pixels do not fit in memory"))?;

        let (orientation, colour) = (decoder.orientation()?, decoder.color_type());
        // A CMYK file is decoded to RGB, which its profile does not describe.
        let icc_profile = decoder.icc_profile()?.filter(|icc| icc.get(16..20) != Some(b"CMYK"));
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(Self { pixels: image.into_rgba16(), colour, icc_profile })
    }

    /// Keeps the channels and the depth that were read, as far as `format` has them.
    pub fn write(mut self, path: &Path, format: Format) -> Result<()> {
        let mut bytes = Vec::new();
        match format {
            Format::Png => self.encode(PngEncoder::new(&mut bytes))?,
            Format::Jpeg => {
                self.lay_on_white();
                self.encode(JpegEncoder::new_with_quality(&mut bytes, 92))?;
            }
        }
        // The file takes its name only when it is whole, so a failure leaves what was there.
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(&bytes)?;
        Ok(file.commit()?)
    }

    fn lay_on_white(&mut self) {
        for pixel in self.pixels.pixels_mut() {
            let alpha = u32::from(pixel[3]);
            pixel.0 = pixel.0.map(|value| !((u32::from(!value) * alpha / 0xffff) as u16));
        }
    }

    fn encode(self, mut encoder: impl ImageEncoder) -> Result<()> {
        if let Some(profile) = self.icc_profile {
            encoder.set_icc_profile(profile)?;
        }
        let image = DynamicImage::from(self.pixels);
        let image: DynamicImage = match self.colour {
            ColorType::L8 => image.into_luma8().into(),
            ColorType::La8 => image.into_luma_alpha8().into(),
            ColorType::Rgb8 => image.into_rgb8().into(),
            ColorType::Rgba8 => image.into_rgba8().into(),
            ColorType::L16 => image.into_luma16().into(),
            ColorType::La16 => image.into_luma_alpha16().into(),
            ColorType::Rgb16 => image.into_rgb16().into(),
            _ => image,
        };
        Ok(image.write_with_encoder(encoder)?)
    }
}

/// Whether the end marker is there. Without it the decoder silently paints the rest grey.
fn jpeg_is_whole(file: &[u8]) -> bool {
    // The segments before the picture can hold a thumbnail with an end marker of its own.
    let mut rest = &file[2..];
    while let [0xff, 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|marker| marker == [0xff, 0xd9])
}
