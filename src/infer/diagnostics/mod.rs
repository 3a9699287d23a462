//! Plot-sized summaries of a fit, and verdicts on it.
//!
//! A check fails only when a fault is both beyond chance and large enough to matter, so that sound
//! data of any size rarely raises an alarm.

mod agreement;
mod average;
mod dependence;
mod influence;
mod linearity;
mod overlap;
mod residuals;
#[cfg(test)]
mod tests;

use rand::seq::index;

use self::residuals::{U, V};
use super::effects::Effects;
use super::question::Solved;
use super::sample::Sample;
use super::{Average, Diagnostics, Overlap};
use crate::finding::Finding;
use crate::numeric::Stream;

const SCATTER_POINTS: usize = 1000;

/// The diagnostics and the average effect, with the checks and the faults that put the interval itself in doubt.
/// `folds` holds each fold's score statistic.
pub fn diagnose(
    solved: &Solved,
    effects: Effects,
    folds: &[f64],
    stream: Stream,
) -> (Diagnostics, Option<Average>, Vec<Finding>) {
    let rows = solved.sample.rows.len();
    let picks =
        index::sample(&mut stream.named("scatter").random(), rows, rows.min(SCATTER_POINTS));
    let shown: Vec<[f64; 2]> = picks.into_iter().map(|i| solved.residuals(i)).collect();
    let slope = if solved.sums.vv > 0.0 { solved.sums.uv / solved.sums.vv } else { 0.0 };

    let (overlap, overlap_checks) = overlap::examine(solved);
    let overlaps = !overlap_checks.iter().any(Finding::is_fault);
    let average = overlaps.then(|| average::estimate(solved, &effects)).flatten();
    let (influential, influence_check) = influence::examine(solved.sample, effects);
    let diagnostics = Diagnostics {
        scatter: shown.iter().map(|point| point.map(to_six_digits)).collect(),
        slope,
        treatment_residuals: residuals::histogram(solved, &shown, V),
        outcome_residuals: residuals::histogram(solved, &shown, U),
        overlap,
        influential,
    };
    let agreement = agreement::check(folds, solved.sample.design.clusters.len() > 1);
    let mut findings = vec![linearity::check(solved, slope, average), residuals::check(solved)];
    findings.extend(overlap_checks.into_iter().chain([influence_check, agreement]));
    findings.extend(dependence::warnings(solved));
    findings.extend(solved.answer.finding());
    (diagnostics, average, findings)
}

/// The same for a model that has made checks of its own, to which it adds those that suit any.
pub fn besides(
    solved: &Solved,
    effects: Effects,
    overlap: Option<Overlap>,
    mut findings: Vec<Finding>,
) -> (Diagnostics, Option<Average>, Vec<Finding>) {
    let (influential, influence_check) = influence::examine(solved.sample, effects);
    findings.extend([influence_check].into_iter().chain(dependence::warnings(solved)));
    (Diagnostics { overlap, influential, ..Diagnostics::default() }, None, findings)
}

fn is_positive(values: &[f64]) -> bool {
    values.iter().all(|&value| value > 0.0)
}

/// The model that asks the same without weighting rows by their propensities.
fn unweighted(sample: Sample) -> &'static str {
    if sample.design.instruments.is_empty() { "plr" } else { "pliv" }
}

/// As many as a plot needs, which keeps a stored result small.
fn to_six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
