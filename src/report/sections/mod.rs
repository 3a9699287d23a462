//! The parts of a run's account, shared by the text summary and the HTML report.

pub mod fit;
pub mod learners;
pub mod study;

use super::numbers::{interval, number_like, percent};
use crate::infer::Estimate;

/// Headings for [`estimate_cells`].
fn estimate_headings(level: f64) -> [String; 3] {
    ["estimate".into(), "se".into(), format!("{} interval", percent(level))]
}

/// `like` is the standard error that sets the decimals of the whole table.
fn estimate_cells(estimate: Estimate, like: f64, level: f64) -> [String; 3] {
    let [low, high] = estimate.interval(level);
    let span = super::confidence_set(crate::infer::ConfidenceSet::Between(low, high), like);
    [number_like(estimate.theta, like), number_like(estimate.se, like), span]
}

/// Such as `8.52   se 1.32   95% CI [5.93, 11.11]   p < 0.001`.
pub fn estimate_line(estimate: Estimate, level: f64) -> String {
    format!(
        "{}   se {}   {} CI {}   {}",
        number_like(estimate.theta, estimate.se),
        number_like(estimate.se, estimate.se),
        percent(level),
        interval(estimate, level),
        super::p_phrase(estimate.p_value())
    )
}
