//! Folds, scores, estimates and their checks: pure functions of held-out predictions.

mod findings;

pub use findings::*;
