//! Categories with many levels, absorbed as one effect a level.
//!
//! Hundreds of indicators make trees and networks slow, and they learn little from each. So such a
//! category leaves the features: its effects are estimated first, and the learners fit what is left.

use serde::{Deserialize, Serialize};

use super::lasso::LASSO;
use super::{Features, Problem, SPLINES};
use crate::design::Design;
use crate::error::Result;
use crate::numeric::Matrix;

/// A category with more levels than this is absorbed.
const MOST_LEVELS: usize = 50;

/// For each absorbed category, each row's level. Zero stands for none.
#[derive(Default)]
pub struct Levels(Vec<Vec<u32>>);

/// For each absorbed category, each level's effect in the target's units.
#[derive(Clone, Serialize, Deserialize)]
pub struct Effects(Vec<Vec<f64>>);

impl Levels {
    /// The levels, and the features that stay. Common levels keep their indicators too, so that
    /// they can interact with other features.
    pub fn absorb(design: &Design) -> (Self, Features) {
        let (matrix, rows) = (&design.features, design.rows());
        let (mut levels, mut kept, mut start) = (Vec::new(), Vec::new(), 0);
        for source in design.feature_sources.chunk_by(|a, b| a == b) {
            let columns = start..start + source.len();
            start = columns.end;
            if source.len() <= MOST_LEVELS {
                kept.extend(columns);
                continue;
            }
            let level = |row| {
                matrix.row(row)[columns.clone()]
                    .iter()
                    .position(|&value| value == 1.0)
                    .map_or(0, |place| place as u32 + 1)
            };
            let ids: Vec<u32> = (0..rows).map(level).collect();
            let mut counts = vec![0; source.len() + 1];
            ids.iter().for_each(|&id| counts[id as usize] += 1);
            kept.extend(
                columns
                    .zip(&counts[1..])
                    .filter(|(_, count)| **count * MOST_LEVELS >= rows)
                    .map(|(column, _)| column),
            );
            levels.push(ids);
        }
        if levels.is_empty() {
            return (Self::default(), Features::new(matrix.clone()));
        }
        // The networks need an input, even a constant one.
        let value = |row, j: usize| kept.get(j).map_or(0.0, |&column| matrix.row(row)[column]);
        (Self(levels), Features::new(Matrix::from_fn(rows, kept.len().max(1), value)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn offset(&self, effects: &Effects, row: u32) -> f64 {
        self.0
            .iter()
            .zip(&effects.0)
            .map(|(ids, effects)| effects[ids[row as usize] as usize])
            .sum()
    }

    /// Fits the effects in turns with a model of the other features. That model must be flexible:
    /// what it misses would stay in the effects of both the treatment and the outcome, as a bias.
    pub fn effects(&self, problem: &Problem) -> Result<Effects> {
        let zeros =
            |ids: &Vec<u32>| vec![0.0; ids.iter().max().map_or(0, |&last| last as usize + 1)];
        let mut effects = Effects(self.0.iter().map(zeros).collect());
        let mut rest = problem.target.to_vec();
        for member in [&LASSO; 6].into_iter().chain([&SPLINES; 3]) {
            let train = problem.train.iter().copied().zip(problem.parts.iter().copied());
            let values = (&rest[..], problem.weights);
            let own = Problem::new(
                problem.features,
                (train, &problem.train),
                values,
                false,
                problem.stream,
                problem.proceed,
            );
            let fitted = member.predict(&own)?;
            let mut residuals: Vec<f64> = problem
                .train
                .iter()
                .zip(fitted)
                .map(|(&row, fitted)| rest[row as usize] - fitted)
                .collect();
            for (ids, effects) in self.0.iter().zip(&mut effects.0) {
                update(problem, ids, effects, &mut residuals);
            }
            for &row in &problem.train {
                rest[row as usize] = problem.target[row as usize] - self.offset(&effects, row);
            }
        }
        Ok(effects)
    }
}

/// Moves one category's effects to the shrunken means of what the rest of the model leaves.
fn update(problem: &Problem, ids: &[u32], effects: &mut [f64], residuals: &mut [f64]) {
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
    let prior = if problem.propensity { prior } else { prior.min(1.0) };
    for (effect, [count, mass, sum]) in effects.iter_mut().zip(levels) {
        *effect = if count > 0.0 { sum / mass * count / (count + prior) } else { 0.0 };
    }
    problem
        .train
        .iter()
        .zip(residuals)
        .for_each(|(&row, residual)| *residual -= effects[ids[row as usize] as usize]);
}
