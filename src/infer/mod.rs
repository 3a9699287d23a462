//! Folds, scores, estimates and their checks: pure functions of held-out predictions.

mod analysis;
mod diagnostics;
mod estimator;
mod findings;
#[cfg(test)]
mod fixtures;
mod folds;
mod groups;
mod instruments;
mod models;
mod repeats;
mod sample;
mod sensitivity;
mod validate;
mod wald;

pub use analysis::{RepeatAnalysis, analyse};
pub use estimator::{estimate, residuals, slope, sums};
pub use findings::*;
pub use folds::{assign_folds, split};
pub use models::{Side, Target, clips, targets, wording};
pub use repeats::{combine, median_estimate};
pub use sample::HeldOut;
pub use sensitivity::benchmark;
pub use validate::validate;
