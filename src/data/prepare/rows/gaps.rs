//! Filling a confounder's gaps leaves those rows confounded. This finds the features where it does.
//!
//! Two things must both show. Where the feature is known, it confounds by enough to matter. And the
//! rows that lack it differ from the others in the way that this predicts: they do not where a gap
//! is a fact in itself, such as the income of a spouse whom one does not have.

use std::sync::Arc;

use crate::data::prepare::Scene;
use crate::data::prepare::evidence::{BEYOND_CHANCE, QuickFit, chi_squared_p};
use crate::data::table::Column;
use crate::finding::{Finding, Kind};
use crate::numeric::dot;

/// A bias, in standard errors, that leaves the interval its coverage.
const BEARABLE: f64 = 0.4;

/// The rows to keep, and a note on why the others go.
pub fn confounded(scene: &Scene, features: &[Arc<Column>]) -> Option<(Vec<bool>, Finding)> {
    let gapped = |column: &Column| scene.rows.iter().filter(|&&row| column.is_missing(row)).count();
    let counts: Vec<usize> = features.iter().map(|feature| gapped(feature)).collect();
    if counts.iter().all(|&count| count == 0) {
        return None;
    }
    let fit = QuickFit::new(features, scene.variables, &scene.rows, true);
    let (residuals, size) = (&fit.residuals, scene.rows.len());
    let places = |columns: Vec<usize>, lacking: bool| {
        let lacks = move |place: usize| {
            columns.iter().any(|&at| features[at].is_missing(scene.rows[place]))
        };
        (0..size).filter(move |&place| lacks(place) == lacking)
    };
    let gap = |columns: &[usize]| {
        let [others, complete] =
            [true, false].map(|lacking| residuals.estimate(places(columns.to_vec(), lacking)));
        (others[0] - complete[0]) / others[1].hypot(complete[1])
    };

    let slope = dot(&residuals.cause, &residuals.treatment);
    let noises = [&residuals.cause, &residuals.errors()].map(|each| dot(each, each) / size as f64);
    let bias = |at: usize| {
        let [theta, _] = residuals.estimate(places(vec![at], false));
        let Some(([cause, outcome, both], terms)) = fit.contribution(at, theta) else {
            // A large category has no terms to weigh, so the rows' disagreement must speak alone.
            let [all, _] = residuals.estimate(0..size);
            return (features[at].amounts().is_none() && gap(&[at]).abs() > 3.3)
                .then_some(all - theta);
        };
        let predicts =
            |added: f64, noise: f64| chi_squared_p(added / noise, terms as f64) < BEYOND_CHANCE;
        let lacking = counts[at] as f64 / (size - counts[at]) as f64;
        (predicts(cause, noises[0]) && predicts(outcome, noises[1])).then(|| lacking * both / slope)
    };
    let with_gaps = (0..features.len()).filter(|&at| (1..size).contains(&counts[at]));
    let mut biases: Vec<(usize, f64)> = with_gaps.filter_map(|at| Some((at, bias(at)?))).collect();
    // A feature whose own gaps plainly show less than half of its bias is filled as it is.
    biases.retain(|&(at, bias)| {
        let [[others, error], [complete, _]] =
            [true, false].map(|lacking| residuals.estimate(places(vec![at], lacking)));
        let expected = bias * size as f64 / counts[at] as f64;
        let seen = (others - complete) * bias.signum();
        bias.is_finite() && !(seen < 2.0 * error && expected.abs() / 2.0 - seen > error)
    });
    let direction = biases.iter().map(|(_, bias)| bias).sum::<f64>().signum();
    biases.sort_by(|a, b| (direction * a.1).total_cmp(&(direction * b.1)));
    let mut so_far = 0.0;
    let harmful = biases.iter().skip_while(|(_, bias)| {
        so_far += direction * bias;
        so_far < BEARABLE * fit.final_error()
    });
    let harmful: Vec<usize> = harmful.map(|(at, _)| *at).collect();
    if harmful.is_empty()
        || (direction * gap(&harmful)).partial_cmp(&1.0).is_none_or(|order| order.is_lt())
    {
        return None;
    }
    let is_complete = |row: usize| harmful.iter().all(|&at| !features[at].is_missing(row));
    let keep: Vec<bool> = (0..scene.table.rows()).map(is_complete).collect();
    let mut names: Vec<&String> = harmful.iter().rev().map(|&at| &features[at].name).collect();
    names.dedup();
    let rows = keep.iter().filter(|&&kept| !kept).count();
    let note = Kind::ConfoundedGaps { rows }.note().about(names);
    Some((keep, note))
}
