//! The problem: the temperature of an evenly heated square plate, whose top edge is held at 1 and
//! whose other edges are held at 0.

/// The heat that each unit of area takes in.
const HEATING: f64 = 4.0;

/// The right-hand side, `b`, for `size` rows of `size` cells.
pub fn source(size: u32) -> Vec<f32> {
    let heat = HEATING / f64::from(size + 1).powi(2);
    (0..size * size).map(|cell| (heat + f64::from(cell < size)) as f32).collect()
}

/// `|b - A x| / |b|`, in `f64`.
pub fn residual(size: u32, b: &[f32], x: &[f32]) -> f64 {
    let size = size as usize;
    // Row and column 0 are the edge, as are those past `size`.
    let at = |row: usize, column: usize| match row.min(column) > 0 && row.max(column) <= size {
        true => f64::from(x[(row - 1) * size + column - 1]),
        false => 0.0,
    };
    let (mut rr, mut bb) = (0.0, 0.0);
    for (cell, &b) in b.iter().enumerate() {
        let (i, j, b) = (cell / size + 1, cell % size + 1, f64::from(b));
        let ax = 4.0 * at(i, j) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1);
        rr += (b - ax).powi(2);
        bb += b * b;
    }
    (rr / bb).sqrt()
}
