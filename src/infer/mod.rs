//! What to learn, on which rows, and what the held-out predictions then say: all pure functions.

mod analysis;
pub mod balance;
mod clustering;
mod diagnostics;
mod effects;
mod estimands;
mod estimate;
#[cfg(test)]
pub mod fixtures;
mod folds;
mod instruments;
mod joint;
mod leftover;
mod nuisance;
mod over_time;
mod question;
mod regression;
mod repeats;
mod results;
mod sample;
mod sensitivity;
mod several;
mod trim;
mod validate;
pub mod varying;
mod wald;

pub use analysis::{RepeatAnalysis, analyse};
pub use estimands::{clips, two_stage, wording};
pub use estimate::{AndersonRubin, ConfidenceSet, Estimate};
pub use folds::{Split, assign_folds, deal};
pub use instruments::WEAK_F;
pub use leftover::{Adjustment, Leftover, is_found, is_lowered};
pub use nuisance::{Nuisance, Side};
pub use over_time::*;
pub use question::Question;
pub use repeats::{combine, median_estimate, median_quality};
pub use results::*;
pub use sample::HeldOut;
pub use sensitivity::benchmark;
pub use several::{Gathering, Labelled, Several, Verdict};
pub use trim::Trimmed;
pub use validate::validate;
