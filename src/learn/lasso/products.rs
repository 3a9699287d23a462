//! The cross-products that the lasso needs, within each inner fold.
//!
//! They are among the regressors that may enter the model, so a wide table never costs the square
//! of its width.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use crate::learn::regression::{Basis, Moments, Observations, Standardised, in_chunks};
use crate::numeric::vectorised;

pub const INNER_FOLDS: usize = 4;
/// So many regressors are all known from the start, and at least so many are added at a time.
pub const BATCH: usize = 128;

/// The variables are one, the known regressors and the response.
pub struct Products<'a> {
    basis: &'a Standardised<'a>,
    observe: Observations<'a>,
    /// For each fold, its rows and their places among the training rows.
    folds: [(Vec<u32>, Vec<usize>); INNER_FOLDS],
    /// The features that are regressors so far.
    pub known: Vec<usize>,
    /// For each fold, each variable's weighted sums with every other.
    pub sums: [Mat<f64>; INNER_FOLDS],
}

/// Some of a basis's features.
struct Among<'a>(&'a Standardised<'a>, &'a [usize]);

impl Basis for Among<'_> {
    fn width(&self) -> usize {
        self.1.len()
    }

    fn fill(&self, row: u32, out: &mut [f64]) {
        let Standardised(matrix, scaler) = self.0;
        let values = matrix.row(row as usize);
        out.iter_mut().zip(self.1).for_each(|(out, &j)| *out = scaler.standardise(j, values[j]));
    }
}

impl<'a> Products<'a> {
    /// `train` yields each training row with its part.
    pub fn new(
        basis: &'a Standardised,
        train: impl Iterator<Item = (u32, u8)>,
        observe: Observations<'a>,
    ) -> Self {
        let mut folds: [(Vec<u32>, Vec<usize>); INNER_FOLDS] = Default::default();
        for (place, (row, part)) in train.enumerate() {
            folds[usize::from(part) % INNER_FOLDS].extend([(row, place)]);
        }
        let known = Vec::from_iter(0..if basis.width() <= BATCH { basis.width() } else { 0 });
        let sums = folds.each_ref().map(|(rows, places)| {
            let observe = |index: usize| observe(places[index]);
            let moments = match known.len() {
                0 => Moments::new(&Among(basis, &[]), rows, observe),
                _ => Moments::new(basis, rows, observe),
            };
            Mat::from_fn(known.len() + 2, known.len() + 2, |i, j| moments.at(i, j))
        });
        Self { basis, observe, folds, known, sums }
    }

    pub fn features(&self) -> usize {
        self.basis.width()
    }

    /// Makes more features regressors, after those that are.
    pub fn extend(&mut self, more: &[usize]) {
        let old = 1 + self.known.len();
        self.known.extend(more);
        let size = self.known.len() + 2;
        for ((rows, places), sums) in self.folds.iter().zip(&mut self.sums) {
            let mut new = Mat::zeros(size, size - old);
            let observe = |index: usize| (self.observe)(places[index]);
            in_chunks(&Among(self.basis, &self.known), rows, observe, |chunk| {
                let wanted = chunk.subcols(old, size - old);
                matmul(&mut new, Accum::Add, chunk.transpose(), wanted, 1.0, Par::Seq);
            });
            *sums = Mat::from_fn(size, size, |i, j| match i.max(j).checked_sub(old) {
                Some(at) => new[(i.min(j), at)],
                None => sums[(i, j)],
            });
        }
    }

    /// For each fit, every feature's weighted sum with its residuals, outside the fold that the fit
    /// leaves out. Coefficients are the intercept's and the known regressors'.
    pub fn pulls(&self, fits: &[(Option<usize>, Vec<f64>)]) -> Vec<Vec<f64>> {
        let mut values = vec![0.0; self.features()];
        let mut pulls = vec![values.clone(); fits.len()];
        let Standardised(matrix, scaler) = self.basis;
        vectorised!(for (fold, (rows, places)) in self.folds.iter().enumerate() {
            for (&row, &place) in rows.iter().zip(places) {
                scaler.standardise_row(matrix.row(row as usize), &mut values);
                let (weight, [response]) = (self.observe)(place);
                let fits = fits.iter().zip(&mut pulls).filter(|(fit, _)| fit.0 != Some(fold));
                for ((_, coefficients), pulls) in fits {
                    let terms = self.known.iter().zip(&coefficients[1..]);
                    let fitted: f64 = terms.map(|(&j, slope)| slope * values[j]).sum();
                    let residual = weight * (response - coefficients[0] - fitted);
                    pulls.iter_mut().zip(&values).for_each(|(sum, x)| *sum += residual * x);
                }
            }
        });
        pulls
    }

    /// The weighted sum of a fit's squared errors in one fold.
    pub fn squared_error(&self, fold: usize, coefficients: &[f64]) -> f64 {
        let residual = coefficients.iter().copied().chain([-1.0]).enumerate();
        let residual: Vec<(usize, f64)> = residual.filter(|(_, value)| *value != 0.0).collect();
        let with_all = |&(j, b): &(usize, f64)| {
            let sums = self.sums[fold].col_as_slice(j);
            b * residual.iter().map(|&(i, a)| a * sums[i]).sum::<f64>()
        };
        residual.iter().map(with_all).sum()
    }

    /// From the known regressors' coefficients to every feature's, after the intercept.
    pub fn spread(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; 1 + self.features()];
        all[0] = coefficients[0];
        self.known.iter().zip(&coefficients[1..]).for_each(|(&j, &slope)| all[1 + j] = slope);
        all
    }
}
