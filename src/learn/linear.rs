//! Ordinary least squares, and unpenalised logit for propensities.

use super::regression::{Basis, Moments, Standardised, fit_exactly};
use super::scale::Units;
use super::{Member, Problem};
use crate::design::Design;
use crate::error::Result;

pub const LINEAR: Member = Member::new("linear", fit);

fn fit(problem: &Problem) -> Result<Vec<f64>> {
    // A logit converges in under ten rounds unless the features separate the arms.
    fit_exactly(problem, &Standardised::new(&problem.features.matrix, &problem.train), 25)
}

/// The in-sample residuals of the treatment and the outcome after least squares on the features.
/// `None` where the features leave too few degrees of freedom.
pub fn partial_out(design: &Design) -> Option<[Vec<f64>; 2]> {
    let rows: Vec<u32> = (0..design.rows() as u32).collect();
    let basis = Standardised::new(&design.features, &rows);
    let targets = [&design.treatment, &design.outcome]
        .map(|values| (values, Units::of(values.iter().copied())));
    let responses = |row: usize| targets.map(|(values, units)| units.standardise(values[row]));
    let (coefficients, rank) =
        Moments::new(&basis, &rows, |row| (design.weight(row), responses(row))).least_squares();
    (rank + 5 < rows.len()).then(|| {
        [0, 1].map(|target| {
            let (values, units) = targets[target];
            let fitted = basis.predict(&coefficients[target], &rows);
            values.iter().zip(fitted).map(|(value, fitted)| value - units.restore(fitted)).collect()
        })
    })
}
