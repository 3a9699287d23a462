//! The networks' settings, with defaults that follow the table's size.

use super::optimiser::Rule;
use crate::spec::{Activation, NetPlan};

/// On a long table an epoch is this many random rows, so that stopping stays prompt.
pub const MOST_ROWS_IN_AN_EPOCH: usize = 65_536;

#[derive(Clone, Debug)]
pub struct Recipe {
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub rule: Rule,
    pub rate: f32,
    pub weight_decay: f32,
    /// The decay eases as the networks explain more, since little noise is then left to overfit.
    decay_follows_noise: bool,
    pub batch_size: usize,
    pub epochs: usize,
    pub patience: usize,
    /// Trains through candle's autograd instead of the fused step.
    pub autograd: bool,
}

impl Recipe {
    /// `rows` counts the rows that the networks learn from.
    pub fn new(given: &NetPlan, paper: bool, rows: usize, features: usize) -> Self {
        let usual_batch = match rows {
            _ if paper => rows,
            ..1_000 => 32,
            1_000..20_000 => 128,
            _ => 256,
        };
        let batch_size = given.batch_size.unwrap_or(usual_batch).min(rows);
        let steps = rows.min(MOST_ROWS_IN_AN_EPOCH).div_ceil(batch_size);
        let (rule, weight_decay, patience) = if paper {
            (Rule::Paper, 0.0, usize::MAX)
        } else {
            let rule = Rule::AdamW { memory: (2 * steps).clamp(20, 200) as f32 };
            (rule, (400.0 / rows as f32).min(1.0), (200 / steps).clamp(6, 20))
        };
        Self {
            hidden: given.hidden(features),
            activation: given.activation,
            rule,
            rate: given.rate as f32,
            weight_decay: given.weight_decay.map_or(weight_decay, |decay| decay as f32),
            decay_follows_noise: !paper && given.weight_decay.is_none(),
            batch_size,
            epochs: given.epochs,
            patience: given.patience.unwrap_or(patience),
            autograd: false,
        }
    }

    /// `unexplained` is the share of the target's variance left on the validation rows.
    pub fn decay(&self, unexplained: f32) -> f32 {
        self.weight_decay
            * if self.decay_follows_noise { unexplained.sqrt().clamp(0.25, 1.0) } else { 1.0 }
    }

    pub fn is_the_papers(&self) -> bool {
        matches!(self.rule, Rule::Paper)
    }

    /// Sooner done, for networks whose last small gains other learners would have found anyway. With
    /// more rows they can learn what no other does, and that shows only after a plateau.
    pub fn for_a_stack(self, rows: usize) -> Self {
        let patience = if rows < 8_000 { (3 * self.patience + 2) / 5 } else { self.patience };
        Self { patience, ..self }
    }

    /// Gentler and shorter, for weights that start near their goal.
    pub fn for_fine_tuning(self) -> Self {
        Self { rate: self.rate * 0.3, patience: self.patience.div_ceil(2), ..self }
    }
}
