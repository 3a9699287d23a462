//! Plot-sized summaries of a fit, and verdicts on it in words.
//!
//! A check fails only when a fault is both beyond chance and large enough to matter, so that sound
//! data of any size rarely raises an alarm.

mod agreement;
mod dependence;
mod influence;
mod linearity;
mod overlap;
mod residuals;
#[cfg(test)]
mod tests;

use rand::seq::index;

use self::residuals::{U, V};
use super::question::Solved;
use super::{Check, Diagnostics, Topic};
use crate::numeric::Stream;

const SCATTER_POINTS: usize = 1000;

/// The diagnostics, and warnings about faults that put the interval itself in doubt.
/// `folds` holds each fold's score statistic.
pub fn diagnose(solved: &Solved, folds: &[f64], stream: Stream) -> (Diagnostics, Vec<String>) {
    let rows = solved.sample.rows.len();
    let picks =
        index::sample(&mut stream.named("scatter").random(), rows, rows.min(SCATTER_POINTS));
    let shown: Vec<[f64; 2]> = picks.into_iter().map(|i| solved.residuals(i)).collect();
    let slope = if solved.sums.vv > 0.0 { solved.sums.uv / solved.sums.vv } else { 0.0 };

    let mut warnings = dependence::warnings(solved);
    let (overlap, overlap_check) = overlap::examine(solved, &mut warnings);
    let (influential, influence_check) = influence::examine(solved);
    let diagnostics = Diagnostics {
        scatter: shown.iter().map(|point| point.map(to_six_digits)).collect(),
        slope,
        treatment_residuals: residuals::histogram(solved, &shown, V),
        outcome_residuals: residuals::histogram(solved, &shown, U),
        overlap,
        influential,
        checks: vec![
            linearity::check(solved, slope),
            residuals::check(solved),
            overlap_check,
            influence_check,
            agreement::check(folds),
        ],
    };
    (diagnostics, warnings)
}

impl Topic {
    fn pass(self, verdict: impl Into<String>, advice: impl Into<String>) -> Check {
        Check {
            topic: self,
            passed: true,
            skipped: false,
            verdict: verdict.into(),
            advice: advice.into(),
        }
    }

    fn skip(self, verdict: impl Into<String>, advice: impl Into<String>) -> Check {
        Check { skipped: true, ..self.pass(verdict, advice) }
    }

    fn fail(self, verdict: impl Into<String>, advice: impl Into<String>) -> Check {
        Check { passed: false, ..self.pass(verdict, advice) }
    }
}

/// The function that pulls in a column's tails. A logarithm would drop the rows at zero or below,
/// and so select on the column.
fn compression(values: &[f64]) -> &'static str {
    if values.iter().all(|&value| value > 0.0) { "log" } else { "asinh" }
}

/// As many as a plot needs, which keeps a stored result small.
fn to_six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

fn percent(share: f64) -> String {
    let decimals = usize::from(share > 0.0 && share < 0.0095);
    format!("{:.decimals$}%", 100.0 * share)
}
