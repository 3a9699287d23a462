//! One training step on random rows, for benchmarks and tests of the two engines.

use rand::RngExt;

use super::Engine;
use super::autograd::Autograd;
use super::batch::{Batch, Head, TrainingData};
use super::fused::Fused;
use super::loss::{Coupling, Objective};
use super::optimiser::{Optimiser, Rule};
use super::shape::Shape;
use crate::numeric::{Matrix, Stream};
use crate::spec::{Activation, Penalty};

/// Two leaky-ReLU networks under the covariance penalty, and a batch to train them on.
pub struct Step {
    pub(super) batch: Batch,
    pub(super) objective: Objective,
    pub(super) optimiser: Optimiser,
    engines: [Box<dyn Engine>; 2],
    gradient: Vec<f32>,
    decaying: Vec<f32>,
}

impl Step {
    /// `widths` holds the number of features, then each hidden layer's width.
    pub fn new(rows: usize, widths: &[usize]) -> Self {
        Self::with(rows, widths, Activation::LeakyRelu, Stream::new(0))
    }

    pub(super) fn with(
        rows: usize,
        widths: &[usize],
        activation: Activation,
        stream: Stream,
    ) -> Self {
        let mut random = stream.random();
        let features = Matrix::from_fn(rows, widths[0], |_, _| random.random());
        let [treatment, outcome, weights] =
            [(); 3].map(|()| (0..rows).map(|_| random.random()).collect::<Vec<f64>>());
        let heads =
            [&treatment, &outcome].map(|values| Head { values, counted: None, propensity: false });
        let (all, mut batch): (Vec<u32>, _) = ((0..rows as u32).collect(), Batch::default());
        TrainingData::new(&features, heads.to_vec(), Some(&weights), &all).gather(&all, &mut batch);
        let shape = Shape::new(2, widths[0], &widths[1..], activation);
        let coupling =
            Coupling { penalty: Penalty::Covariance, gamma: 1.0, factor: 1.3, beta: 0.4 };
        Self {
            batch,
            objective: Objective {
                factors: vec![0.7, 1.9],
                logistic: vec![false; 2],
                coupling: Some(coupling),
            },
            optimiser: Optimiser::new(shape.draw_weights(stream, 1.0)),
            engines: [Box::new(Fused::new(shape.clone())), Box::new(Autograd::new(shape.clone()))],
            gradient: vec![0.0; 2 * shape.size()],
            decaying: shape.decaying(),
        }
    }

    pub(super) fn gradient(&mut self, autograd: bool) -> &[f32] {
        let engine = &mut self.engines[usize::from(autograd)];
        let (weights, gradient) = (&self.optimiser.weights, &mut self.gradient);
        let found = engine.gradient(weights, &self.batch, &self.objective, &[true; 2], gradient);
        found.expect("the shapes agree");
        &self.gradient
    }

    /// Forward, backward and an AdamW update, through the fused kernel or candle's autograd.
    pub fn run(&mut self, autograd: bool) {
        self.gradient(autograd);
        let everything = std::iter::once((0..self.gradient.len(), 1e-3, 0.01));
        let rule = Rule::AdamW { memory: 100.0 };
        self.optimiser.step(rule, &self.gradient, &self.decaying, everything);
    }
}
