//! Updates to the weights: AdamW with a running average, or the paper's clipped SGD.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::numeric::dot;
use crate::numeric::vectorised;

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// The average forgets over about `memory` steps.
    AdamW { memory: f32 },
    /// Momentum 0.9, with the gradient's norm clipped at 3, and no averaging.
    Paper,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Optimiser {
    pub weights: Vec<f32>,
    /// The weights that are judged and kept.
    pub average: Vec<f32>,
    momentum: Vec<f32>,
    squares: Vec<f32>,
    steps: u64,
}

impl Optimiser {
    pub fn new(weights: Vec<f32>) -> Self {
        let zeros = vec![0.0; weights.len()];
        let (average, momentum) = (weights.clone(), zeros.clone());
        Self { weights, average, momentum, squares: zeros, steps: 0 }
    }

    /// Moves each range of weights at its own rate, and with its own decay.
    pub fn step(
        &mut self,
        rule: Rule,
        gradient: &[f32],
        decaying: &[f32],
        ranges: impl Iterator<Item = (Range<usize>, f32, f32)>,
    ) {
        self.steps += 1;
        let steps = self.steps as f32;
        vectorised!(for (range, rate, decay) in ranges {
            let gradient = &gradient[range.clone()];
            let size = gradient.len();
            let decaying = &decaying[range.clone()][..size];
            let weights = &mut self.weights[range.clone()][..size];
            let average = &mut self.average[range.clone()][..size];
            let (momentum, squares) =
                (&mut self.momentum[range.clone()][..size], &mut self.squares[range][..size]);
            let loss = (rate * decay).min(1.0);
            match rule {
                Rule::AdamW { memory } => {
                    let stride =
                        rate * (1.0 - 0.99_f32.powf(steps)).sqrt() / (1.0 - 0.9_f32.powf(steps));
                    let blend = (3.0 / (steps + 2.0)).max(1.0 / memory);
                    for i in 0..size {
                        momentum[i] = flushed(0.9 * momentum[i] + 0.1 * gradient[i]);
                        squares[i] = 0.99 * squares[i] + 0.01 * (gradient[i].abs() + 1e-15).powi(2);
                        weights[i] = flushed(
                            (1.0 - loss * decaying[i]) * weights[i]
                                - stride * momentum[i] / (squares[i].sqrt() + 1e-8),
                        );
                        average[i] = flushed(average[i] + blend * (weights[i] - average[i]));
                    }
                }
                Rule::Paper => {
                    let clip = (3.0 / (dot(gradient, gradient).sqrt() + 1e-6)).min(1.0);
                    for i in 0..size {
                        momentum[i] = flushed(0.9 * momentum[i] + clip * gradient[i]);
                        weights[i] = (1.0 - loss * decaying[i]) * weights[i] - rate * momentum[i];
                    }
                    average.copy_from_slice(weights);
                }
            }
        });
    }
}

/// A dead unit's values decay toward denormals, which are many times slower to compute with.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-20 { 0.0 } else { value }
}
