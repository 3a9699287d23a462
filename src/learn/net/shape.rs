//! The networks' sizes, and where each weight lies in one flat vector.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::numeric::Stream;
use crate::spec::Activation;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// Network by network, and all alike.
    pub networks: usize,
    pub layers: Vec<Layer>,
    pub activation: Activation,
}

/// Its matrix has a row for each output, as in `candle_nn::Linear`, and its biases follow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    start: usize,
}

impl Layer {
    pub fn matrix(self) -> Range<usize> {
        self.start..self.start + self.inputs * self.outputs
    }

    pub fn biases(self) -> Range<usize> {
        self.matrix().end..self.matrix().end + self.outputs
    }
}

impl Shape {
    pub fn new(networks: usize, features: usize, hidden: &[usize], activation: Activation) -> Self {
        let (mut layers, mut inputs, mut start) = (Vec::new(), features, 0);
        for &outputs in hidden.iter().chain(&[1]) {
            let layer = Layer { inputs, outputs, start };
            (inputs, start) = (outputs, layer.biases().end);
            layers.push(layer);
        }
        Self { networks, layers, activation }
    }

    /// Weights in one network.
    pub fn size(&self) -> usize {
        self.output_layer().biases().end
    }

    pub fn output_layer(&self) -> Layer {
        *self.layers.last().expect("there is an output layer")
    }

    /// One for each weight that decays. Biases do not: that would pull every unit's bend to the
    /// middle of the data.
    pub fn decaying(&self) -> Vec<f32> {
        let mut one = vec![0.0; self.size()];
        self.layers.iter().for_each(|layer| one[layer.matrix()].fill(1.0));
        one.repeat(self.networks)
    }

    pub fn network(&self, index: usize) -> Range<usize> {
        index * self.size()..(index + 1) * self.size()
    }

    /// Uniform within ±1/√inputs, as in PyTorch, and `output_scale` times that in the last layer.
    /// candle cannot seed its own CPU generator.
    pub fn draw_weights(&self, stream: Stream, output_scale: f32) -> Vec<f32> {
        let mut random = stream.random();
        let mut weights = Vec::with_capacity(self.networks * self.size());
        for _ in 0..self.networks {
            for (index, layer) in self.layers.iter().enumerate() {
                let scale = if index + 1 == self.layers.len() { output_scale } else { 1.0 };
                let reach = scale / (layer.inputs.max(1) as f32).sqrt();
                let count = (layer.inputs + 1) * layer.outputs;
                weights.extend((0..count).map(|_| reach * random.random_range(-1.0..1.0)));
            }
        }
        weights
    }
}
