//! Refuses a treatment that is a linear function of the features, before any run is made.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use crate::data::prepare::encode::Encoded;
use crate::data::prepare::spread_rows;
use crate::data::prepare::variable::Variable;
use crate::error::{Result, refuse};
use crate::numeric::{Gram, mean, variance};
use crate::words::{listed, quoted};

/// Wider designs are left to the fit's own held-out check.
const WIDEST: usize = 300;
const UNEXPLAINED: f64 = 1e-4;

pub fn check(features: &Encoded, treatment: &Variable) -> Result<()> {
    let (matrix, values) = (&features.matrix, &treatment.values);
    let width = matrix.columns();
    // With few rows to spare, least squares fits anything.
    if !(1..=WIDEST).contains(&width) || values.len() < 2 * width + 20 {
        return Ok(());
    }
    let sample: Vec<usize> = spread_rows(values.len(), 2000).collect();
    let raw = |row: usize, at: usize| {
        Some(matrix.row(row)[at]).filter(|v| !v.is_nan()).map_or(0.0, f64::from)
    };
    let average = |value: &dyn Fn(usize) -> f64| {
        mean(&sample.iter().map(|&row| value(row)).collect::<Vec<_>>())
    };
    let centres: Vec<f64> = (0..width).map(|at| average(&|row| raw(row, at))).collect();
    let cell = |row: usize, at: usize| raw(row, at) - centres[at];
    let (centre, spread) = (average(&|row| values[row]), variance(values));
    let x = Mat::from_fn(sample.len(), width, |i, at| cell(sample[i], at));
    let mut gram = Mat::zeros(width, width);
    matmul(&mut gram, Accum::Replace, x.transpose(), &x, 1.0, Par::Seq);
    let moment = |at| sample.iter().map(|&row| cell(row, at) * (values[row] - centre)).sum();
    let slopes = Gram::new(gram.as_ref()).solve(&(0..width).map(moment).collect::<Vec<f64>>());

    let mut allowed = UNEXPLAINED * spread * values.len() as f64;
    for (row, value) in values.iter().enumerate() {
        let fitted: f64 = slopes.iter().enumerate().map(|(at, slope)| slope * cell(row, at)).sum();
        allowed -= (value - centre - fitted).powi(2);
        if allowed < 0.0 || allowed.is_nan() {
            return Ok(());
        }
    }
    let matters =
        |&at: &usize| slopes[at].powi(2) * variance(x.col_as_slice(at)) > UNEXPLAINED * spread;
    let mut culprits: Vec<&String> =
        (0..width).filter(matters).map(|at| &features.sources[at]).collect();
    culprits.dedup();
    refuse!(
        "the features {} together leave the treatment {} no variation (R² above 0.9999), so no \
         effect can be told from theirs: --exclude any that restate it or follow from it. If \
         they all cause it, this table cannot show its effect",
        listed(&culprits),
        quoted(&treatment.name)
    )
}
