//! The few features of a wide table that a slow learner is given.

use super::Problem;
use super::scale::Scaler;
use crate::numeric::{Matrix, vectorised, weighted_mean};

/// Whether there are so many features for the rows that a search of them all would mostly find noise.
pub fn is_wide(features: &Matrix) -> bool {
    features.columns() > 512 && 4 * features.columns() > features.rows()
}

/// Up to `most` of the features that vary. If there are more, those that explain most of the response
/// in `rows`, by a line or by a parabola.
pub fn shortlist(problem: &Problem, scaler: &Scaler, rows: &[u32], most: usize) -> Vec<usize> {
    let (matrix, width) = (&problem.features.matrix, scaler.means.len());
    let mut listed = Vec::from_iter((0..width).filter(|&j| scaler.factors[j] > 0.0));
    if listed.len() <= most {
        return listed;
    }
    let mean = weighted_mean(rows.iter().map(|&row| (problem.response(row), problem.weight(row))));
    let (mut sums, mut values) = ([(); 4].map(|()| vec![0.0; width]), vec![0.0; width]);
    vectorised!(for &row in rows {
        scaler.standardise_row(matrix.row(row as usize), &mut values);
        let ([xy, xx, by, bb], y) = (&mut sums, problem.response(row) - mean);
        let (xy, xx, by, bb) =
            (&mut xy[..width], &mut xx[..width], &mut by[..width], &mut bb[..width]);
        for (j, x) in values[..width].iter().enumerate() {
            let bend = x * x - 1.0;
            (xy[j], xx[j]) = (xy[j] + x * y, xx[j] + x * x);
            (by[j], bb[j]) = (by[j] + bend * y, bb[j] + bend * bend);
        }
    });
    let [xy, xx, by, bb] = sums;
    let relevance = |j: usize| f64::max(xy[j] * xy[j] / xx[j], by[j] * by[j] / bb[j].max(1.0));
    listed.sort_by(|&a, &b| relevance(b).total_cmp(&relevance(a)));
    listed.truncate(most);
    listed
}
