//! Normal equations that tolerate collinear columns.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatRef, Par};

/// A column is redundant when the others leave less than this share of its sum of squares.
/// Features are rounded to `f32`, so an exact dependence shows as about 1e-14.
pub const REDUNDANT: f64 = 1e-11;

/// A factored positive semi-definite matrix, such as XᵀX.
pub struct Gram {
    factor: Mat<f64>,
    /// The columns that the factor covers, in its order.
    kept: Vec<usize>,
    /// Multipliers that give the matrix a unit diagonal, so that units do not decide the rank.
    scales: Vec<f64>,
}

impl Gram {
    /// Reads the lower triangle alone.
    pub fn new(matrix: MatRef<'_, f64>) -> Self {
        let size = matrix.nrows();
        let scale = |j| if matrix[(j, j)] > 0.0 { f64::sqrt(matrix[(j, j)]).recip() } else { 0.0 };
        let scales: Vec<f64> = (0..size).map(scale).collect();
        let mut factor =
            Mat::from_fn(size, size, |i, j| matrix[(i.max(j), i.min(j))] * scales[i] * scales[j]);
        let (mut kept, mut inverse) = (vec![0_usize; size], vec![0; size]);
        let needs =
            factor::cholesky_in_place_scratch::<usize, f64>(size, Par::Seq, Default::default());
        let found = factor::cholesky_in_place(
            factor.as_mut(),
            &mut kept,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(needs)),
            Default::default(),
        );
        let found = found.map_or(0, |(info, _)| info.rank);
        kept.truncate((0..found).take_while(|&j| factor[(j, j)].powi(2) > REDUNDANT).count());
        Self { factor, kept, scales }
    }

    pub fn rank(&self) -> usize {
        self.kept.len()
    }

    /// Solves for one right-hand side. Redundant columns get zero.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let rank = self.rank();
        let factor = self.factor.submatrix(0, 0, rank, rank);
        let mut work =
            Mat::from_fn(rank, 1, |i, _| right[self.kept[i]] * self.scales[self.kept[i]]);
        solve_lower_triangular_in_place(factor, work.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(factor.transpose(), work.as_mut(), Par::Seq);
        let mut solution = vec![0.0; right.len()];
        for (i, &column) in self.kept.iter().enumerate() {
            solution[column] = work[(i, 0)] * self.scales[column];
        }
        solution
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redundant_and_empty_columns_leave_the_fitted_values_exact() {
        let x = Mat::from_fn(30, 5, |i, j| {
            let (a, b) = ((i as f64).sin(), 1e6 * (i as f64).cos());
            [a, 0.0, b, a + b / 1e6, 1.0][j]
        });
        let y = Mat::from_fn(30, 1, |i, _| 2.0 * x[(i, 0)] - 3e-6 * x[(i, 2)] + 5.0);
        let gram = Gram::new((x.transpose() * &x).as_ref());
        let slopes = gram.solve((x.transpose() * &y).col_as_slice(0));
        assert_eq!(gram.rank(), 3);
        let fitted = &x * Mat::from_fn(5, 1, |j, _| slopes[j]);
        assert!((fitted - y).norm_max() < 1e-9);
    }
}
