//! Networks as they stand, which can be stored and applied to any rows.

use serde::{Deserialize, Serialize};

use super::Engine;
use super::batch::{Batch, CHUNK, InputScales};
use super::fused::Fused;
use super::shape::Shape;
use crate::error::Result;
use crate::learn::scale::Units;
use crate::numeric::{Matrix, logistic};

#[derive(Serialize, Deserialize)]
pub struct Networks {
    pub(super) shape: Shape,
    pub(super) weights: Vec<f32>,
    pub(super) inputs: InputScales,
    /// For each network, its target's units and whether its output is a log-odds.
    pub(super) outputs: Vec<(Units, bool)>,
}

impl Networks {
    /// Each network's predictions, in its target's units.
    pub fn predict(&self, features: &Matrix, rows: &[u32]) -> Result<Vec<Vec<f64>>> {
        let (mut engine, mut batch) = (Fused::new(self.shape.clone()), Batch::default());
        let mut predictions = vec![Vec::new(); self.outputs.len()];
        for rows in rows.chunks(CHUNK) {
            self.inputs.gather(features, rows, &mut batch);
            let raw = engine.forward(&self.weights, &batch)?.chunks(rows.len());
            for ((own, raw), &(units, is_log_odds)) in
                predictions.iter_mut().zip(raw).zip(&self.outputs)
            {
                let link = |value: f64| if is_log_odds { logistic(value) } else { value };
                own.extend(raw.iter().map(|&value| units.restore(link(value.into()))));
            }
        }
        Ok(predictions)
    }
}
