use std::fs;

use gpu_dispatch::Limits;
use image::{
    ColorType, DynamicImage, GenericImageView, ImageEncoder, ImageFormat, Rgba, RgbaImage,
    codecs::jpeg::JpegEncoder,
};

use super::*;
use crate::gaussian::Pixels;

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// Blurs a file that is named as a JPEG, whatever it holds.
fn blurred(gpu: &Device, file: &[u8], output: &str) -> Result<DynamicImage> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.JPG"), folder.path().join(output));
    fs::write(&input, file)?;
    blur_file(gpu, Arguments { input, output: output.clone(), sigma: 2.0 })?;
    Ok(image::open(output)?)
}

#[test]
fn tiles_meet_without_a_seam() {
    let (mut random, weights) = (fastrand::Rng::with_seed(1), gaussian::weights(2.0));
    for gpu in testing::devices(Limits::PORTABLE) {
        for (width, height) in [(1, 1), (2050, 9), (9, 1025)] {
            let noise =
                Pixels::from_fn(width, height, |_, _| Rgba([(); 4].map(|()| random.u16(..))));
            let mut blurred = gaussian::blur(&gpu, &noise, &weights).unwrap();
            gaussian::check(&noise, &weights, &blurred).unwrap();
            blurred[(width - 1, height - 1)][0] ^= 8;
            assert!(gaussian::check(&noise, &weights, &blurred).is_err());
        }
    }
}

#[test]
fn a_flat_image_keeps_its_channels_depth_and_values() {
    use ColorType::*;
    let flat = DynamicImage::from(Pixels::from_pixel(5, 3, Rgba([12345, 23456, 34567, 45678])));
    for gpu in testing::devices(Limits::PORTABLE) {
        for colour in [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16] {
            let mut image = DynamicImage::new(5, 3, colour);
            image.copy_from_color_space(&flat, Default::default()).unwrap();
            let output = blurred(&gpu, &png(image.clone()), "out.PNG").unwrap();
            assert_eq!((output.color(), output.as_bytes()), (colour, image.as_bytes()));
        }
    }
}

#[test]
fn transparency_leaves_no_dark_fringe() {
    let half_red = |x, _| Rgba(if x < 32 { [255, 0, 0, 255] } else { [0; 4] });
    let file = png(RgbaImage::from_fn(64, 8, half_red));
    for gpu in testing::devices(Limits::PORTABLE) {
        assert_eq!(blurred(&gpu, &file, "out.png").unwrap().get_pixel(32, 4).0, [255, 0, 0, 102]);
        assert_eq!(blurred(&gpu, &file, "out.jpeg").unwrap().get_pixel(60, 4).0, [255; 4]);
    }
}

#[test]
fn a_photograph_is_turned_upright() {
    // One EXIF entry: the orientation is 6, a quarter turn clockwise.
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let white_on_the_left = [[255; 16], [0; 16]].concat().repeat(8);
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.into()).unwrap();
    encoder.write_image(&white_on_the_left, 32, 8, ColorType::L8.into()).unwrap();
    for gpu in testing::devices(Limits::PORTABLE) {
        let output = blurred(&gpu, &file, "out.png").unwrap();
        assert_eq!(output.dimensions(), (8, 32));
        assert_eq!([0, 31].map(|y| output.get_pixel(0, y)[0]), [255, 0]);
    }
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_output_alone() {
    let (small, too_wide_for_jpeg) = (png(RgbaImage::new(9, 9)), png(RgbaImage::new(65536, 1)));
    let mut jpeg = Vec::new();
    JpegEncoder::new(&mut jpeg).write_image(&[7; 81], 9, 9, ColorType::L8.into()).unwrap();
    let gpu = testing::devices(Limits::PORTABLE).next().unwrap();
    for (file, name, sigma, cause) in [
        (&b"text"[..], "out.png", 1.0, "neither a PNG nor a JPEG"),
        (&small[..small.len() / 2], "out.png", 1.0, "cannot read"),
        (&jpeg[..jpeg.len() - 4], "out.png", 1.0, "cut short"),
        (&small, "out.gif", 1.0, "must end in .png"),
        (&small, "out.png", f32::NAN, "--sigma"),
        (&too_wide_for_jpeg, "out.jpg", 1.0, "cannot write"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (input, output) = (folder.path().join("in.png"), folder.path().join(name));
        fs::write(&input, file).unwrap();
        fs::write(&output, "precious").unwrap();
        let error =
            blur_file(&gpu, Arguments { input, output: output.clone(), sigma }).unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
        assert_eq!(fs::read(output).unwrap(), b"precious");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
