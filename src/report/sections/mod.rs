//! The parts of a run's account, shared by the text summary and the HTML report.

pub mod fit;
pub mod instruments;
pub mod learners;
pub mod over_time;
pub mod several;
pub mod study;
pub mod varying;

use super::numbers::{interval, number_like, percent};
use crate::infer::Estimate;

/// Such as `8.52   se 1.32   95% CI [5.93, 11.11]   p < 0.001`.
pub fn estimate_line(estimate: Estimate, level: f64) -> String {
    format!(
        "{}   se {}   {} {} {}   {}",
        number_like(estimate.theta, estimate.se),
        number_like(estimate.se, estimate.se),
        percent(level),
        if estimate.anderson_rubin.is_some() { "Anderson-Rubin set" } else { "CI" },
        interval(estimate, level),
        super::p_phrase(estimate.p_value())
    )
}
