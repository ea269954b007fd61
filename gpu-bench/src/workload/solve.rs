//! The `solve` example, for a fixed number of iterations.

#[path = "../../shared-examples/solve/plate.rs"]
mod plate;
#[path = "../../shared-examples/solve/solver.rs"]
pub mod solver;

use anyhow::{Result, ensure};

use solver::{ROUND, ROUNDS, Status};

/// Starts the solver, and then submits iterations and reads the status, several times.
pub struct Solve {
    /// Cells on a side.
    pub size: u32,
    pub submissions: u32,
    /// Whether plain wgpu dispatches directly, which is faster there but cannot stop by itself.
    pub direct: bool,
}

impl Solve {
    /// No residual is under this, so every iteration runs.
    pub const TOLERANCE: f32 = 0.0;

    pub fn iterations(&self) -> usize {
        (self.submissions * ROUNDS * ROUND) as usize
    }

    /// The right-hand side.
    pub fn source(&self) -> Vec<f32> {
        plate::source(self.size)
    }

    /// A trial's output.
    pub fn output(status: Status, x: &[f32]) -> Vec<u32> {
        [bytemuck::cast_slice(&[status]), bytemuck::cast_slice::<f32, u32>(x)].concat()
    }

    /// Repeating the iterations on the CPU would take long, so this checks what must hold after them.
    pub(super) fn check(&self, output: &[u32]) -> Result<()> {
        let (status, x) = output.split_at(size_of::<Status>() / 4);
        let (status, x): (Status, &[f32]) =
            (bytemuck::cast_slice(status)[0], bytemuck::cast_slice(x));
        let Status { iterations, converged, residual: estimate, .. } = status;
        ensure!(
            iterations as usize == self.iterations() && converged == 0,
            "it stopped after {iterations} iterations"
        );

        let (b, estimate) = (self.source(), f64::from(estimate));
        let residual = plate::residual(self.size, &b, x);
        ensure!(
            residual < 0.1 && (residual - estimate).abs() < 0.01 * estimate + 1e-4,
            "the residual is {residual:e}, and the GPU took it for {estimate:e}"
        );
        // Only conjugate directions keep the residual at right angles to x.
        let xb: f64 = x.iter().zip(&b).map(|(&x, &b)| f64::from(x) * f64::from(b)).sum();
        let xax = self.energy(x);
        ensure!((xax / xb - 1.0).abs() < 1e-3, "x . A x is {xax}, but x . b is {xb}");
        Ok(())
    }

    /// `x . A x`: the sum of the squared differences between neighbours, with zeros all around.
    fn energy(&self, x: &[f32]) -> f64 {
        let size = self.size as usize;
        let at = |row: usize, column: usize| {
            if row < size && column < size { f64::from(x[row * size + column]) } else { 0.0 }
        };
        let cell = |(i, j): (usize, usize)| {
            let centre = at(i, j);
            (centre - at(i.wrapping_sub(1), j)).powi(2)
                + (centre - at(i, j.wrapping_sub(1))).powi(2)
        };
        (0..=size).flat_map(|i| (0..=size).map(move |j| (i, j))).map(cell).sum()
    }
}
