//! Compares a contender's output with what it should be.

use anyhow::{Result, bail, ensure};

/// Floats may differ by this share, since a compiler may reorder and fuse their operations.
const TOLERANCE: f32 = 1e-3;
/// One value in this many may differ by more, since a last bit can flip a branch. Fusing the multiplies
/// and adds of `mandelbrot` changes one value in 800.
const VALUES_PER_OUTLIER: usize = 400;

/// Every word must be equal.
pub fn exact(output: &[u32], expected: &[u32]) -> Result<()> {
    if output == expected {
        return Ok(());
    }
    match output.iter().zip(expected).position(|(got, want)| got != want) {
        Some(at) => bail!("word {at} is {}, not {}", output[at], expected[at]),
        None => bail!("the output has {} words, not {}", output.len(), expected.len()),
    }
}

/// The words, taken as `f32`, must agree up to rounding.
pub fn close(output: &[u32], expected: &[u32]) -> Result<()> {
    if output == expected || output.len() != expected.len() {
        return exact(output, expected);
    }
    let [output, expected]: [&[f32]; 2] = [output, expected].map(bytemuck::cast_slice);
    let written = expected.iter().filter(|value| value.is_normal());
    let (count, sum) =
        written.fold((0, 0.0), |(count, sum), value| (count + 1, sum + f64::from(value.abs())));
    // A sum that nearly cancels keeps the error of its terms, so small values get a typical one's slack.
    let typical = (sum / count.max(1) as f64) as f32;
    let agree = |got: f32, want: f32| {
        got.to_bits() == want.to_bits()
            || got.is_nan() && want.is_nan()
            || want.is_finite() && (got - want).abs() <= TOLERANCE * want.abs().max(typical)
    };
    let mut wrong = (0..output.len()).filter(|&at| !agree(output[at], expected[at]));
    let Some(first) = wrong.next() else {
        return Ok(());
    };
    let outliers = 1 + wrong.count();
    ensure!(
        outliers <= count / VALUES_PER_OUTLIER,
        "{outliers} values differ; value {first} is {}, not {}",
        output[first],
        expected[first],
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees(output: &[f32], expected: &[f32]) -> bool {
        close(bytemuck::cast_slice(output), bytemuck::cast_slice(expected)).is_ok()
    }

    #[test]
    fn exact_names_the_first_difference() {
        assert!(exact(&[1, 2], &[1, 2]).is_ok());
        assert_eq!(exact(&[1, 3], &[1, 2]).unwrap_err().to_string(), "word 1 is 3, not 2");
        assert!(exact(&[1], &[1, 2]).is_err());
    }

    #[test]
    fn close_allows_rounding_and_no_more() {
        assert!(agrees(&[100.01, 0.001], &[100.0, 0.0]));
        assert!(!agrees(&[101.0, 0.0], &[100.0, 0.0]));
        assert!(!agrees(&[0.0, 0.0], &[1e-6, 2e-6]));
        assert!(!agrees(&[f32::NAN], &[1.0]));
        assert!(!agrees(&[1.0], &[f32::INFINITY]));
        assert!(!agrees(&[1.0], &[1.0, 1.0]));
    }

    #[test]
    fn untouched_values_earn_no_outliers() {
        let mut expected = vec![0.0; 100_000];
        expected[..VALUES_PER_OUTLIER].fill(1.0);
        let mut output = expected.clone();
        output[0] = 2.0;
        assert!(agrees(&output, &expected));
        output[1] = 2.0;
        assert!(!agrees(&output, &expected));
    }
}
