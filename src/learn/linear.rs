//! Ordinary least squares, and unpenalised logit for propensities.

use super::fixed_effects::FixedEffects;
use super::regression::{Standardised, fit_coefficients};
use super::scale::{Scaler, Units};
use super::{Form, Member, Problem};
use crate::design::Design;
use crate::error::Result;

pub const LINEAR: Member = Member::new("linear", fit);

fn fit(problem: &Problem) -> Result<Form> {
    let scaler = Scaler::new(&problem.features.matrix, &problem.train);
    let basis = Standardised(&problem.features.matrix, &scaler);
    let model = FixedEffects::new(basis, &problem.features.categories);
    // A logit converges in under ten rounds unless the features separate the arms.
    let coefficients = fit_coefficients(
        problem,
        25,
        |observe| Ok(model.least_squares(&problem.train, observe).0.swap_remove(0)),
        |coefficients, rows| model.predict(coefficients, rows),
    )?;
    Ok(Form::Linear(scaler, coefficients))
}

/// The in-sample residuals of the treatment and the outcome after least squares on the features.
/// `None` where the features leave too few degrees of freedom.
pub fn partial_out(design: &Design) -> Option<[Vec<f64>; 2]> {
    residuals_of(design, [&design.treatment[..], &design.outcome])
}

/// The same for any columns.
pub fn residuals_of<const N: usize>(
    design: &Design,
    columns: [&[f64]; N],
) -> Option<[Vec<f64>; N]> {
    if design.features.columns() >= design.rows() {
        return None;
    }
    let rows: Vec<u32> = (0..design.rows() as u32).collect();
    let scaler = Scaler::new(&design.features, &rows);
    let model = FixedEffects::new(Standardised(&design.features, &scaler), &design.categories);
    let targets = columns.map(|values| (values, Units::of(values.iter().copied())));
    let responses = |row: usize| targets.map(|(values, units)| units.standardise(values[row]));
    let (coefficients, rank) =
        model.least_squares(&rows, |row| (design.weight(row), responses(row)));
    (rank + 5 < rows.len()).then(|| {
        std::array::from_fn(|target| {
            let (values, units) = targets[target];
            let fitted = model.predict(&coefficients[target], &rows);
            values.iter().zip(fitted).map(|(value, fitted)| value - units.restore(fitted)).collect()
        })
    })
}
