//! Solves a 2D Poisson problem by conjugate gradients.
//!
//! The iterations are recorded once and replayed. The GPU watches its own residual, and stops by
//! zeroing the counts of its indirect dispatches.

mod plate;
mod solver;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use gpu_dispatch::{AdapterKind, Device};
use indicatif::{ProgressBar, ProgressStyle};

use solver::Solver;

/// Finds the temperature of a heated plate on the GPU, and checks it on the CPU.
#[derive(Parser)]
struct Arguments {
    /// Cells on a side [default: 1024, or 128 on a software driver]
    #[arg(value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    size: Option<u32>,
}

fn main() -> Result<()> {
    let Arguments { size } = Arguments::parse();
    let gpu = gpu_dispatch::open()?;
    println!("{}", gpu.info());
    let software = gpu.info().kind == AdapterKind::Software;
    solve(&gpu, size.unwrap_or(if software { 128 } else { 1024 })).map(drop)
}

/// The exact temperature at the centre: 1/4 from the hot edge, and 0.07367 for each unit of heating.
const CENTRE: f32 = 0.5447;
/// The GPU stops when its own estimate of the relative residual is under this.
const AIM: f32 = 1e-5;

/// The true residual that the CPU accepts. Each iteration rounds `x` to `f32`, which the estimate
/// does not see, and which adds about `0.5 * EPSILON * size`.
fn tolerance(size: u32) -> f64 {
    f64::from(AIM + f32::EPSILON * size as f32)
}

/// Returns the temperature at the centre.
fn solve(gpu: &Device, size: u32) -> Result<f32> {
    let largest = (gpu.limits().max_storage_buffer_binding_size / 4).isqrt();
    ensure!(u64::from(size) <= largest, "this device holds sizes up to {largest}, not {size}");
    let b = plate::source(size);
    let solver = Solver::new(gpu, size, &b, AIM)?;

    let style = ProgressStyle::with_template("{bar:40} {msg}")?;
    let progress = ProgressBar::new(100).with_style(style);
    let started = Instant::now();
    solver.start()?;
    let iterations = loop {
        solver.iterate()?;
        let solver::Status { iterations, converged, residual, .. } = solver.status()?;
        if converged != 0 {
            break iterations;
        }
        let report = format!("residual {residual:.1e} after {iterations} iterations");
        ensure!(iterations < 10 * size, "no convergence: {report}");
        progress.set_position((100.0 * residual.log(AIM)) as u64);
        progress.set_message(report);
    };
    progress.finish_and_clear();
    println!(
        "{size}x{size}: the GPU stopped after {iterations} iterations, in {:.1?}",
        started.elapsed()
    );

    let x = solver.solution()?;
    let (residual, tolerance) = (plate::residual(size, &b, &x), tolerance(size));
    ensure!(residual <= tolerance, "the residual is {residual:.1e}, over {tolerance:.1e}");
    println!("the CPU finds a residual of {residual:.1e}, within {tolerance:.1e}");

    // Of an even size, the four middle cells are as near to the centre as any.
    let (size, middle) = (size as usize, [size as usize / 2, (size as usize - 1) / 2]);
    let centre: f32 = middle.iter().flat_map(|row| middle.map(|at| x[row * size + at] / 4.0)).sum();
    println!("the centre is at {centre:.4}; on a continuous plate it is at {CENTRE}");
    Ok(centre)
}

#[cfg(test)]
#[path = "../common/testing.rs"]
mod testing;

#[cfg(test)]
mod tests {
    use gpu_dispatch::Limits;

    use super::*;

    #[test]
    fn solves_grids_of_any_size() {
        for gpu in testing::devices(Limits::PORTABLE) {
            assert_eq!(solve(&gpu, 1).unwrap(), 0.5);
            for size in [33, 40] {
                let centre = solve(&gpu, size).unwrap();
                assert!((centre - CENTRE).abs() < 1e-3, "{centre}");
            }
        }
    }

    #[test]
    fn the_gpu_stops_by_itself_and_can_start_again() {
        for gpu in testing::devices(Limits::PORTABLE) {
            let solver = Solver::new(&gpu, 20, &plate::source(20), 1e-4).unwrap();
            let [once, thrice] = [1, 3].map(|submissions| {
                solver.start().unwrap();
                (0..submissions).for_each(|_| solver.iterate().unwrap());
                (solver.status().unwrap().iterations, solver.solution().unwrap())
            });
            assert!((1..solver::ROUND * solver::ROUNDS).contains(&once.0));
            assert_eq!(once, thrice);
        }
    }

    #[test]
    fn refuses_a_grid_past_the_binding_limit() {
        for gpu in testing::devices(Limits::PORTABLE) {
            let error = solve(&gpu, u32::MAX).unwrap_err().to_string();
            assert!(error.contains("up to 5792"), "{error}");
        }
    }
}
