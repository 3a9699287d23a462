//! Learners: what predicts a target from the features on rows that it has not seen.

mod effect;
mod features;
mod fixed_effects;
mod lasso;
mod levels;
mod linear;
pub mod net;
mod predictor;
mod problem;
mod regression;
mod scale;
mod shortlist;
pub mod span;
mod splines;
mod stack;
mod trees;

pub use effect::{EffectData, EffectLearner, EffectPredictor, Route};
pub use features::Features;
pub use levels::{LevelEffects, Levels};
pub use linear::{partial_out, residuals_of};
pub use predictor::Predictor;
pub use problem::{PARTS, Problem};
pub use shortlist::is_wide;
pub use splines::SPLINES;
pub use stack::{cautious_weights, stack_error, stack_weights};

use self::predictor::Form;
use crate::error::Result;
use crate::spec::Learner;

/// A learner that fits one target at a time. The networks, which fit all at once, are in [`net`].
pub struct Member {
    pub name: &'static str,
    fit: fn(&Problem) -> Result<Form>,
    /// Too slow to learn the outcome twice, so it sits out the pilot estimate.
    pub costly: bool,
    /// Its predictions level off past the rows that it has seen.
    pub is_flat: bool,
    /// It sits out longer tables, where it costs more than it adds.
    longest_table: usize,
}

/// The members behind a `--learner`, slowest first, so that cores finish together.
pub fn members(learner: Learner, rows: usize) -> Vec<&'static Member> {
    let members: &[Member] = match learner {
        Learner::Stack => &[
            trees::LINEAR_LEAVES,
            trees::BOOST,
            splines::BOLD_SPLINES,
            splines::SPLINES,
            lasso::STACKED_LASSO,
        ],
        Learner::Net | Learner::Supplied => &[],
        Learner::Linear => &[linear::LINEAR],
        Learner::Lasso => &[lasso::LASSO],
        Learner::Forest => &[trees::FOREST],
        Learner::Boost if rows > 20_000 => &[trees::BOLD_BOOST],
        Learner::Boost => &[trees::LINEAR_LEAVES, trees::BOOST],
    };
    members.iter().filter(|member| rows <= member.longest_table).collect()
}

impl Member {
    const fn new(name: &'static str, fit: fn(&Problem) -> Result<Form>) -> Self {
        Self { name, fit, costly: false, is_flat: false, longest_table: usize::MAX }
    }

    pub fn fit(&self, problem: &Problem) -> Result<Predictor> {
        let form = match problem.is_trivial() {
            true => Form::Constant(problem.mean_response()),
            false => (self.fit)(problem)?,
        };
        Ok(Predictor { form, units: problem.units, propensity: problem.propensity })
    }
}

#[cfg(test)]
mod tests;
