//! The coordinated networks: one for each target, trained together as one model.
//!
//! The model is defined in candle. On the CPU its step runs as a fused kernel, which is tested
//! against candle's autograd. Batching, stopping and γ are written once, above both.

mod autograd;
mod batch;
mod fused;
mod loss;
mod member;
mod optimiser;
mod predictor;
mod products;
mod recipe;
mod shape;
mod stopping;
mod training;

pub mod benchmark;

pub use batch::{Head, InputScales, TrainingData};
pub use loss::Coordination;
pub use member::NET;
pub use predictor::Networks;
pub use recipe::Recipe;
pub use training::{Start, Terms, Trained, Training};

use crate::error::Result;
use batch::Batch;
use loss::{Objective, Totals};

/// Runs the networks. `weights` is laid out as [`shape::Shape`] says.
trait Engine: Send {
    /// Each network's raw output for each row, network by network.
    fn forward(&mut self, weights: &[f32], batch: &Batch) -> Result<&[f32]>;

    /// Lets a gradient skip the networks that are not learning. Their losses then mean nothing.
    fn spare_idle(&mut self) {}

    /// Writes the gradient of each network that is `learning`.
    fn gradient(
        &mut self,
        weights: &[f32],
        batch: &Batch,
        objective: &Objective,
        learning: &[bool],
        gradient: &mut [f32],
    ) -> Result<Totals>;
}

#[cfg(test)]
mod tests;
