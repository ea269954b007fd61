//! Comparing pictures, and showing how they differ.

use std::{error::Error, path::PathBuf};

use crate::check::{Outcome, check, failure};

/// Red, green, blue and alpha, as a shader sees them.
pub type Texel = [f64; 4];

/// Compares rows of `width` texels, in which each channel may be off by `slack`. A failure names the
/// first texel that differs, and an image of them all.
#[track_caller]
pub fn same_picture(width: u32, actual: &[Texel], expected: &[Texel], slack: f64) -> Outcome {
    let (len, width) = (expected.len(), width as usize);
    check!(actual.len() == len, "expected {len} texels, but there are {}", actual.len());
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= slack;
    let wrong: Vec<bool> =
        actual.iter().zip(expected).map(|(a, b)| !a.iter().zip(b).all(is_near)).collect();
    let Some(first) = wrong.iter().position(|&wrong| wrong) else { return Ok(()) };
    let image = match difference_image(width, actual, expected, &wrong) {
        Ok(path) => path.display().to_string(),
        Err(error) => format!("not written: {error}"),
    };
    Err(failure(format!(
        "{} of {len} texels differ by more than {slack:.4}, the first at x {}, y {}\n\
         expected {:.4?}\n  actual {:.4?}\ndifference image: {image}",
        wrong.iter().filter(|&&wrong| wrong).count(),
        first % width,
        first / width,
        expected[first],
        actual[first],
    )))
}

/// Writes three panels, enlarged: expected, actual, and the wrong texels in red.
fn difference_image(
    width: usize,
    actual: &[Texel],
    expected: &[Texel],
    wrong: &[bool],
) -> Result<PathBuf, Box<dyn Error>> {
    const GUTTER: [u8; 3] = [128; 3];
    let brightest = expected.iter().flatten().fold(1.0, |most: f64, it| most.max(it.abs()));
    let color = |texel: Texel| [0, 1, 2].map(|it| (texel[it].abs() / brightest * 255.0) as u8);
    let (height, panel) = (wrong.len() / width, width + 1);
    let zoom = (256 / width.max(height)).max(1);
    let (columns, rows) = ((3 * panel - 1) * zoom, height * zoom);
    let pixel = |index: usize| {
        let (x, y) = (index % columns / zoom, index / columns / zoom);
        let at = y * width + x % panel;
        match x / panel {
            _ if x % panel == width => GUTTER,
            0 => color(expected[at]),
            1 => color(actual[at]),
            _ => [255 * u8::from(wrong[at]), 0, 0],
        }
    };

    let (file, path) =
        tempfile::Builder::new().prefix("gpu-conformance-").suffix(".png").tempfile()?.keep()?;
    let mut encoder = png::Encoder::new(file, columns as u32, rows as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter((0..columns * rows).flat_map(pixel)))?;
    writer.finish()?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use std::{fs, io::Cursor};

    use super::*;
    use crate::check::Stop;

    #[test]
    fn a_difference_is_located_and_drawn() {
        let (green, blue) = ([0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]);
        assert!(same_picture(1, &[[0.1, 1.0, 0.0, 1.0]], &[green], 0.1).is_ok());
        assert!(same_picture(1, &[green], &[green; 2], 0.1).is_err());
        let Err(Stop::Failed(message)) =
            same_picture(2, &[green, [f64::NAN; 4]], &[green, blue], 0.1)
        else {
            panic!("the pictures differ");
        };
        assert!(
            message.starts_with("1 of 2 texels differ by more than 0.1000, the first at x 1, y 0")
        );

        let path = message.lines().find_map(|it| it.strip_prefix("difference image: ")).unwrap();
        let mut reader =
            png::Decoder::new(Cursor::new(fs::read(path).unwrap())).read_info().unwrap();
        fs::remove_file(path).unwrap();
        let row = reader.next_row().unwrap().unwrap();
        let pixels: Vec<&[u8]> = row.data().chunks(3).step_by(128).collect();
        let (green, black, grey) = ([0, 255, 0], [0; 3], [128; 3]);
        assert_eq!(pixels, [green, [0, 0, 255], grey, green, black, grey, black, [255, 0, 0]]);
    }
}
