//! Least squares and logit on any expansion of the features, by way of cross-products.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::traits::RealField;
use faer::{Accum, Mat, MatRef, Par};

use super::Problem;
use super::scale::Scaler;
use crate::error::Result;
use crate::numeric::{Gram, Matrix, dot, logistic};

const CHUNK: usize = 256;

/// Turns a row of the table into a row of regressors.
pub trait Basis {
    fn width(&self) -> usize;
    fn fill(&self, row: u32, out: &mut [f64]);

    /// Told of rows that are about to be filled.
    fn expect(&self, _rows: &[u32]) {}

    /// `coefficients` begins with the intercept.
    fn predict(&self, coefficients: &[f64], rows: &[u32]) -> Vec<f64> {
        let mut regressors = vec![0.0; self.width()];
        let mut predictions = Vec::with_capacity(rows.len());
        for rows in rows.chunks(CHUNK) {
            self.expect(rows);
            for &row in rows {
                self.fill(row, &mut regressors);
                predictions.push(coefficients[0] + dot(&coefficients[1..], &regressors));
            }
        }
        predictions
    }
}

/// The features themselves, standardised.
pub struct Standardised<'a>(pub &'a Matrix, pub &'a Scaler);

impl Basis for Standardised<'_> {
    fn width(&self) -> usize {
        self.0.columns()
    }

    fn fill(&self, row: u32, out: &mut [f64]) {
        self.1.standardise_row(self.0.row(row as usize), out);
    }

    fn expect(&self, rows: &[u32]) {
        self.0.fetch(rows);
    }
}

/// Writes or adds `columns`ᵀ·`columns` to the lower triangle of `sums`.
pub fn cross_products<T: RealField>(sums: &mut Mat<T>, how: Accum, columns: MatRef<'_, T>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let (rows, one) = (columns.transpose(), T::one_impl());
    matmul(sums.as_mut(), lower, how, rows, whole, columns, whole, one, Par::Seq);
}

/// Hands over the rows of (1, regressors, responses), each times the root of its weight.
pub fn in_chunks<const N: usize>(
    basis: &impl Basis,
    rows: &[u32],
    observe: impl Fn(usize) -> (f64, [f64; N]),
    mut each: impl FnMut(MatRef<'_, f64>),
) {
    let width = basis.width();
    let mut chunk = Mat::zeros(1 + width + N, CHUNK);
    for (number, rows) in rows.chunks(CHUNK).enumerate() {
        basis.expect(rows);
        for (index, &row) in rows.iter().enumerate() {
            let (weight, responses) = observe(number * CHUNK + index);
            let values = chunk.col_as_slice_mut(index);
            values[0] = 1.0;
            basis.fill(row, &mut values[1..=width]);
            values[1 + width..].copy_from_slice(&responses);
            if weight != 1.0 {
                let root = weight.sqrt();
                values.iter_mut().for_each(|value| *value *= root);
            }
        }
        each(chunk.subcols(0, rows.len()).transpose());
    }
}

/// The weighted cross-products of (1, regressors, responses), in the lower triangle.
pub struct Moments {
    pub sums: Mat<f64>,
    /// Regressors, without the intercept.
    pub width: usize,
}

impl Moments {
    /// `observe` gives a row's weight and its responses, from the row's place in `rows`.
    pub fn new<const N: usize>(
        basis: &impl Basis,
        rows: &[u32],
        observe: impl Fn(usize) -> (f64, [f64; N]),
    ) -> Self {
        Self::showing(basis, rows, observe, |_| {})
    }

    /// The same, while `also` sees what [`in_chunks`] hands over.
    pub fn showing<const N: usize>(
        basis: &impl Basis,
        rows: &[u32],
        observe: impl Fn(usize) -> (f64, [f64; N]),
        mut also: impl FnMut(MatRef<'_, f64>),
    ) -> Self {
        let size = 1 + basis.width() + N;
        let mut sums = Mat::zeros(size, size);
        in_chunks(basis, rows, observe, |chunk| {
            cross_products(&mut sums, Accum::Add, chunk);
            also(chunk);
        });
        Self { sums, width: basis.width() }
    }

    #[inline]
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.sums[(i.max(j), i.min(j))]
    }

    /// The coefficients of each response, and the regressors' rank.
    pub fn least_squares(&self) -> (Vec<Vec<f64>>, usize) {
        let size = 1 + self.width;
        let gram = Gram::new(self.sums.submatrix(0, 0, size, size));
        let solve =
            |response| gram.solve(&(0..size).map(|j| self.at(response, j)).collect::<Vec<_>>());
        ((size..self.sums.nrows()).map(solve).collect(), gram.rank())
    }
}

/// A weight and a response for each training row.
pub type Observations<'a> = &'a dyn Fn(usize) -> (f64, [f64; 1]);

/// Fits coefficients with `solve`. For a propensity this is a logit by iteratively reweighted least
/// squares, for at most `rounds` rounds.
pub fn fit_coefficients(
    problem: &Problem,
    rounds: usize,
    solve: impl Fn(Observations) -> Result<Vec<f64>>,
    predict: impl Fn(&[f64], &[u32]) -> Vec<f64>,
) -> Result<Vec<f64>> {
    let at_row = |row: u32| (problem.weight(row), problem.response(row));
    let observed = |index: usize| at_row(problem.train[index]);
    if !problem.propensity {
        return solve(&|index| (observed(index).0, [observed(index).1]));
    }
    let deviance = |log_odds: &[f64]| -> f64 {
        let loss = |(index, &z): (usize, &f64)| {
            let (weight, y) = observed(index);
            weight * (z.max(0.0) + (-z.abs()).exp().ln_1p() - y * z)
        };
        log_odds.iter().enumerate().map(loss).sum()
    };
    let share = problem.mean_response();
    let mut coefficients = vec![(share / (1.0 - share)).ln()];
    let mut log_odds = vec![coefficients[0]; problem.train.len()];
    let null = deviance(&log_odds);
    let mut least = null;
    for _ in 0..rounds {
        (problem.proceed)()?;
        let working = |(index, &z): (usize, &f64)| {
            let ((weight, y), p) = (observed(index), logistic(z));
            let curvature = (p * (1.0 - p)).max(1e-10);
            (weight * curvature, [z + (y - p) / curvature])
        };
        let working: Vec<_> = log_odds.iter().enumerate().map(working).collect();
        let (mut next, before) = (solve(&|index| working[index])?, least);
        coefficients.resize(next.len(), 0.0);
        // Newton's step overshoots when a treatment is rare, so halve it until it gains.
        for _ in 0..20 {
            log_odds = predict(&next, &problem.train);
            least = deviance(&log_odds);
            if least <= before * (1.0 + 1e-12) {
                break;
            }
            next.iter_mut().zip(&coefficients).for_each(|(new, old)| *new = (*new + old) / 2.0);
        }
        coefficients = next;
        // A deviance near zero means that the features separate the arms, and has no minimum.
        if before - least < 1e-12 * before || least < 1e-3 * null {
            break;
        }
    }
    Ok(coefficients)
}

/// Unpenalised least squares, or logit for a propensity.
pub fn fit_exactly(problem: &Problem, basis: &impl Basis, rounds: usize) -> Result<Vec<f64>> {
    let solve = |observe: Observations| {
        Ok(Moments::new(basis, &problem.train, observe).least_squares().0.swap_remove(0))
    };
    fit_coefficients(problem, rounds, solve, |coefficients, rows| basis.predict(coefficients, rows))
}
