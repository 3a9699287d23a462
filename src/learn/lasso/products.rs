//! The cross-products that the lasso needs, within each inner fold.
//!
//! Only those of regressors that may enter the model are computed, so a wide table never costs the
//! square of its width.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use crate::learn::regression::{Basis, Observations, Standardised, in_chunks};

pub const INNER_FOLDS: usize = 4;
/// The variables computed in one pass over the rows.
pub const BATCH: usize = 128;

/// The variables are one, the regressors and the response.
pub struct Products<'a> {
    basis: &'a Standardised<'a>,
    observe: Observations<'a>,
    /// For each fold, its rows and their places among the training rows.
    folds: [(Vec<u32>, Vec<usize>); INNER_FOLDS],
    /// For each variable that is known, its weighted sums with every other, fold by fold.
    known: Vec<Option<[Vec<f64>; INNER_FOLDS]>>,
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
        let width = basis.width();
        let mut products = Self { basis, observe, folds, known: vec![None; width + 2] };
        let regressors = 1..=if width <= BATCH { width } else { 0 };
        products.compute(&[0].into_iter().chain(regressors).chain([width + 1]).collect::<Vec<_>>());
        products
    }

    pub fn width(&self) -> usize {
        self.basis.width()
    }

    pub fn of(&self, variable: usize) -> Option<&[Vec<f64>; INNER_FOLDS]> {
        self.known[variable].as_ref()
    }

    pub fn compute(&mut self, variables: &[usize]) {
        let by_fold = self.folds.each_ref().map(|(rows, places)| {
            let mut sums = Mat::zeros(self.known.len(), variables.len());
            let observe = |index: usize| (self.observe)(places[index]);
            in_chunks(self.basis, rows, observe, |chunk| {
                let pick = |row: usize, at: usize| chunk[(row, variables[at])];
                let is_some = variables.len() < chunk.ncols();
                let picked = is_some.then(|| Mat::from_fn(chunk.nrows(), variables.len(), pick));
                let wanted = picked.as_ref().map_or(chunk, Mat::as_ref);
                matmul(&mut sums, Accum::Add, chunk.transpose(), wanted, 1.0, Par::Seq);
            });
            sums
        });
        for (at, &variable) in variables.iter().enumerate() {
            self.known[variable] =
                Some(by_fold.each_ref().map(|sums| sums.col_as_slice(at).to_vec()));
        }
    }

    /// The weighted sum of a fit's squared errors in one fold. Its regressors must be known.
    pub fn squared_error(&self, fold: usize, coefficients: &[f64]) -> f64 {
        let residual = coefficients.iter().copied().chain([-1.0]).enumerate();
        let residual: Vec<(usize, f64)> = residual.filter(|(_, value)| *value != 0.0).collect();
        let with_all = |&(j, b): &(usize, f64)| {
            let sums = &self.of(j).expect("only known regressors enter")[fold];
            b * residual.iter().map(|&(i, a)| a * sums[i]).sum::<f64>()
        };
        residual.iter().map(with_all).sum()
    }
}
