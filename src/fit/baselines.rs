//! The simple estimates that stand beside every fit.

use serde::{Deserialize, Serialize};

use crate::infer::{Estimate, Question};
use crate::learn::partial_out;
use crate::numeric::{dot, weighted_mean};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Baselines {
    pub ols: Option<Estimate>,
    pub raw_gap: Estimate,
}

impl Baselines {
    pub fn new(question: &Question) -> Self {
        let design = question.design;
        let centred = |values: &[f64]| -> Vec<f64> {
            let mean = weighted_mean(
                values.iter().enumerate().map(|(row, &value)| (value, design.weight(row))),
            );
            values.iter().map(|value| value - mean).collect()
        };
        let treatment = centred(&design.treatment);
        let varies = |[v, _]: &[Vec<f64>; 2]| dot(v, v) > 1e-9 * dot(&treatment, &treatment);
        Self {
            ols: partial_out(design).filter(varies).and_then(|[v, u]| question.slope(&v, &u)),
            raw_gap: question.slope(&treatment, &centred(&design.outcome)).unwrap_or_default(),
        }
    }

    /// The first β to centre the outcome with.
    pub fn pilot(self) -> f64 {
        self.ols.unwrap_or(self.raw_gap).theta
    }
}
