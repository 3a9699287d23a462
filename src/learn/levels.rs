//! Fixed effects and categories with many levels, absorbed as one effect a level.
//!
//! Hundreds of indicators make learners slow, and they learn little from each. So such a category's
//! effects are estimated first, and the learners fit what is left.

use serde::{Deserialize, Serialize};

use super::lasso::LASSO;
use super::{Features, Problem, SPLINES};
use crate::design::{Category, Design, MOST_INDICATORS};
use crate::error::Result;

/// The absorbed categories.
#[derive(Default)]
pub struct Levels<'a> {
    categories: &'a [Category],
    /// The effects only serve the learners: held-out residuals are swept instead.
    are_swept: bool,
}

/// For each absorbed category, each level's effect in the target's units.
#[derive(Clone, Serialize, Deserialize)]
pub struct LevelEffects(Vec<Vec<f64>>);

impl<'a> Levels<'a> {
    /// The levels, and the features that stay. Common levels get an indicator too, so that they can
    /// interact with other features.
    pub fn absorb(design: &'a Design) -> (Self, Features) {
        let common = design.rows().div_ceil(MOST_INDICATORS);
        (
            Self { categories: &design.categories, are_swept: design.sweeps },
            Features::with_indicators(design, common),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.categories.is_empty()
    }

    pub fn offset(&self, effects: &LevelEffects, row: u32) -> f64 {
        let each = self.categories.iter().zip(&effects.0);
        each.map(|(category, effects)| effects[category.ids[row as usize] as usize]).sum()
    }

    /// Fits the effects in turns with a model of the other features. That model must be flexible:
    /// what it misses would stay in the effects of both the treatment and the outcome, as a bias.
    pub fn effects(&self, problem: &Problem) -> Result<LevelEffects> {
        let mut effects = LevelEffects(
            self.categories.iter().map(|category| vec![0.0; category.count]).collect(),
        );
        if self.is_empty() {
            return Ok(effects);
        }
        let mut rest = problem.target.to_vec();
        for member in [&LASSO; 6].into_iter().chain([&SPLINES; 3]) {
            let Problem { features, weights, stream, proceed, .. } = *problem;
            let own =
                Problem::new(features, problem.rows(), (&rest, weights), false, stream, proceed);
            let fitted =
                problem.train.iter().zip(member.fit(&own)?.predict(features, &problem.train)?);
            let mut residuals: Vec<f64> =
                fitted.map(|(&row, fit)| rest[row as usize] - fit).collect();
            for (category, effects) in self.categories.iter().zip(&mut effects.0) {
                update(problem, &category.ids, effects, &mut residuals, self.are_swept);
            }
            for &row in &problem.train {
                rest[row as usize] = problem.target[row as usize] - self.offset(&effects, row);
            }
        }
        Ok(effects)
    }
}

/// Moves one category's effects to the shrunken means of what the rest of the model leaves.
fn update(problem: &Problem, ids: &[u32], effects: &mut [f64], residuals: &mut [f64], exact: bool) {
    // Each level's rows, weight and weighted sum.
    let (mut levels, mut squares) = (vec![[0.0; 3]; effects.len()], 0.0);
    for (&row, residual) in problem.train.iter().zip(residuals.iter_mut()) {
        let (id, weight) = (ids[row as usize] as usize, problem.weight(row));
        *residual += effects[id];
        let [count, mass, sum] = levels[id];
        levels[id] = [count + 1.0, mass + weight, sum + weight * *residual];
        squares += weight * residual.powi(2);
    }
    let seen = levels.iter().filter(|level| level[0] > 0.0);
    let (count, rows) = (seen.clone().count() as f64, residuals.len() as f64);
    let between: f64 = seen.map(|[_, mass, sum]| sum * sum / mass).sum();
    let noise = (squares - between).max(0.0) / (rows - count).max(1.0);
    let signal = (between - count * noise).max(0.0) / rows;
    // noise/signal rows of zeros would predict best. But shrinking both sides' effects leaves
    // correlated errors, so it is kept small, except for a propensity, whose noise is costly.
    let prior = if rows > count { noise / signal.max(f64::MIN_POSITIVE) } else { f64::INFINITY };
    let prior = if problem.propensity { prior } else { prior.min(f64::from(!exact)) };
    for (effect, [count, mass, sum]) in effects.iter_mut().zip(levels) {
        *effect = if count > 0.0 { sum / mass * count / (count + prior) } else { 0.0 };
    }
    for (&row, residual) in problem.train.iter().zip(residuals) {
        *residual -= effects[ids[row as usize] as usize];
    }
}
