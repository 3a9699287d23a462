//! The shape of the residuals, and whether the learners beat a constant.

use super::is_positive;
use crate::design::is_binary;
use crate::finding::{Finding, Kind, Part};
use crate::infer::question::Solved;
use crate::numeric::{Histogram, quantile};
use crate::spec::Learner;

/// Places in a row's pair of residuals.
pub const V: usize = 0;
pub const U: usize = 1;

const BINS: usize = 40;
/// A normal law has 3, an exponential one 9.
const HEAVY_KURTOSIS: f64 = 30.0;

/// Counts all rows, over the range that holds the middle 99% of `shown`.
pub fn histogram(solved: &Solved, shown: &[[f64; 2]], side: usize) -> Histogram {
    let mut sorted: Vec<f64> = shown.iter().map(|pair| pair[side]).collect();
    sorted.sort_by(f64::total_cmp);
    let (low, high) = (quantile(&sorted, 0.005), quantile(&sorted, 0.995));
    let margin = if high > low { 0.0 } else { low.abs().max(1.0) };
    let values = solved.sample.all().map(|i| solved.residuals(i)[side]);
    Histogram::new(values, low - margin, high + margin, BINS)
}

pub fn check(solved: &Solved) -> Finding {
    let (sample, quality) = (solved.sample, solved.sums.quality());
    let sides = [
        (Part::Outcome, &sample.design.outcome, quality.r2_outcome, U),
        (Part::Treatment, &sample.design.treatment, quality.r2_treatment, V),
    ];
    // Even a sound learner scores a little under zero when there is nothing to learn.
    let poorest = -0.1 - 20.0 / sample.rows.len() as f64;
    if let Some(&(part, _, r2, _)) = sides.iter().find(|side| side.2 < poorest) {
        let other = if sample.question.plan.learner == Learner::Stack { "lasso" } else { "stack" };
        return Kind::PoorPrediction { part, r2 }.check(false).remedy("learner", other);
    }
    for (part, values, _, side) in sides {
        let square = |i| solved.residuals(i)[side].powi(2);
        let variance = sample.mean(square);
        let kurtosis = sample.mean(|i| (square(i) / variance).powi(2));
        if kurtosis > HEAVY_KURTOSIS && !is_binary(values) {
            let kind = Kind::HeavyTails { part, kurtosis, positive: is_positive(values) };
            return kind.check(false).remedy("derive", "");
        }
    }
    Kind::SoundResiduals.check(true)
}
