//! Early stopping, and slowing down on a plateau.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Recipe;

/// Follows the validation loss of networks that stop together. At γ = 0 the loss is a sum of
/// separate parts, so each network has a watch of its own; otherwise one watch sees the whole loss.
#[derive(Clone, Serialize, Deserialize)]
pub struct Watch {
    pub networks: Range<usize>,
    pub rate: f32,
    pub best_epoch: u32,
    pub least: f64,
    /// The loss at the last gain that was large enough to go on for.
    mark: f64,
    pub stalled: usize,
    pub stopped: bool,
}

impl Watch {
    pub fn new(networks: Range<usize>, rate: f32, loss: f64) -> Self {
        Self { networks, rate, best_epoch: 0, least: loss, mark: loss, stalled: 0, stopped: false }
    }

    /// Returns whether this epoch is the best so far.
    pub fn observe(&mut self, recipe: &Recipe, epoch: u32, loss: f64) -> bool {
        if loss < self.mark * (1.0 - 2e-3) {
            (self.mark, self.stalled) = (loss, 0);
        } else {
            self.stalled += 1;
            if !recipe.is_the_papers()
                && self.stalled.is_multiple_of(recipe.patience.div_ceil(2).min(10))
            {
                self.rate = (self.rate / 2.0).max(recipe.rate / 64.0);
            }
        }
        self.stopped = self.stalled >= recipe.patience || epoch as usize >= recipe.epochs;
        let is_best = loss < self.least;
        if is_best {
            (self.best_epoch, self.least) = (epoch, loss);
        }
        is_best
    }
}
