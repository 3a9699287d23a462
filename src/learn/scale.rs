//! Standardising and imputing, from training rows alone.

use serde::{Deserialize, Serialize};

use crate::numeric::Matrix;
use crate::numeric::vectorised;

/// The map between a target's units and its standardised form.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Units {
    pub mean: f64,
    /// Zero for a constant, whose every prediction is then the constant itself.
    pub spread: f64,
}

impl Units {
    pub const OWN: Self = Self { mean: 0.0, spread: 1.0 };

    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (count, first) =
            (values.clone().count().max(1) as f64, values.clone().next().unwrap_or(0.0));
        // Measuring from the first value keeps a constant's mean exact.
        let mean = first + values.clone().map(|value| value - first).sum::<f64>() / count;
        let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        Self { mean, spread: variance.sqrt() }
    }

    #[inline]
    pub fn standardise(self, value: f64) -> f64 {
        if self.spread > 0.0 { (value - self.mean) / self.spread } else { 0.0 }
    }

    #[inline]
    pub fn restore(self, value: f64) -> f64 {
        self.mean + self.spread * value
    }
}

/// Each feature's mean, which also stands in for its missing values, and its spread.
#[derive(Serialize, Deserialize)]
pub struct Scaler {
    pub means: Vec<f64>,
    /// One over the standard deviation, or zero for a constant.
    pub factors: Vec<f64>,
    /// The least and greatest value seen.
    pub lows: Vec<f32>,
    pub highs: Vec<f32>,
}

impl Scaler {
    pub fn new(features: &Matrix, rows: &[u32]) -> Self {
        let width = features.columns();
        let (mut counts, mut sums, mut squares) =
            (vec![0.0; width], vec![0.0; width], vec![0.0; width]);
        let (mut lows, mut highs) = (vec![f32::INFINITY; width], vec![f32::NEG_INFINITY; width]);
        vectorised!({
            let (counts, sums, squares) =
                (&mut counts[..width], &mut sums[..width], &mut squares[..width]);
            let (lows, highs) = (&mut lows[..width], &mut highs[..width]);
            for &row in rows {
                let values = &features.row(row as usize)[..width];
                for j in 0..width {
                    let value = if values[j].is_nan() { 0.0 } else { f64::from(values[j]) };
                    counts[j] += if values[j].is_nan() { 0.0 } else { 1.0_f64 };
                    sums[j] += value;
                    squares[j] += value * value;
                    lows[j] = if values[j] < lows[j] { values[j] } else { lows[j] };
                    highs[j] = if values[j] > highs[j] { values[j] } else { highs[j] };
                }
            }
        });
        let means: Vec<f64> = (0..width).map(|j| sums[j] / counts[j].max(1.0)).collect();
        let factor = |j: usize| {
            let variance: f64 = squares[j] / counts[j] - means[j] * means[j];
            if lows[j] < highs[j] && variance > 0.0 { variance.sqrt().recip() } else { 0.0 }
        };
        Self { factors: (0..width).map(factor).collect(), means, lows, highs }
    }

    /// Only a feature with two values reaches the greatest variance that its range and mean allow.
    pub fn is_two_valued(&self, feature: usize) -> bool {
        let (mean, factor) = (self.means[feature], self.factors[feature]);
        let greatest =
            (f64::from(self.highs[feature]) - mean) * (mean - f64::from(self.lows[feature]));
        factor > 0.0 && greatest * factor * factor < 1.0 + 1e-6
    }

    #[inline(always)]
    pub fn standardise(&self, feature: usize, value: f32) -> f64 {
        standardise(value, self.means[feature], self.factors[feature])
    }

    #[inline(always)]
    pub fn standardise_row(&self, values: &[f32], out: &mut [f64]) {
        let scales = self.means.iter().zip(&self.factors);
        for ((out, &value), (&mean, &factor)) in out.iter_mut().zip(values).zip(scales) {
            *out = standardise(value, mean, factor);
        }
    }
}

#[inline(always)]
fn standardise(value: f32, mean: f64, factor: f64) -> f64 {
    if value.is_nan() { 0.0 } else { (f64::from(value) - mean) * factor }
}
