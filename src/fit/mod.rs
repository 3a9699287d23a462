//! Cross-fitting: from a design and a plan to held-out predictions and a result.

mod baselines;
mod centring;
mod fitter;
mod folds;
mod glimpse;
mod haste;
mod host;
mod learners;
mod leftover;
mod networks;
mod path;
mod pool;
mod preview;
mod progress;
mod propensity;
mod race;
mod recorder;
mod repeat;
mod responses;
mod result;
mod several;
mod stack;
mod tuning;
mod two_stage;
mod varying;

pub use fitter::Fitter;
pub use host::{Host, InMemory};
pub use pool::run_each;
pub use propensity::predict_treatment;
pub use recorder::Recorder;
pub use repeat::Repeat;
pub use varying::{EffectModel, stored_effects, stored_model};

#[cfg(test)]
mod tests;
