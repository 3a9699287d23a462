//! Rows gathered for the networks: scaled, imputed and laid out feature by feature.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::learn::scale::{Scaler, Units};
use crate::numeric::Matrix;
use crate::numeric::vectorised;

/// Rows in a forward pass that learns nothing.
pub const CHUNK: usize = 256;
/// The paper's fixed steps reach only targets of such a spread, so others are standardised anyway.
const ORDINARY_SPREADS: RangeInclusive<f64> = 0.03..=1e4;

/// What one network learns.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub values: &'a [f64],
    /// Marks the rows that count. `None` marks all.
    pub counted: Option<&'a [bool]>,
    /// The output is a log-odds.
    pub propensity: bool,
}

impl Head<'_> {
    pub fn counts(&self, row: u32) -> bool {
        self.counted.is_none_or(|marks| marks[row as usize])
    }
}

/// The features and targets, with the scales of one fold's training rows.
pub struct TrainingData<'a> {
    pub(super) features: &'a Matrix,
    pub(super) heads: Vec<Head<'a>>,
    pub(super) units: Vec<Units>,
    /// For each head, what brings the mean weight of the training rows to one.
    boosts: Vec<f64>,
    weights: Option<&'a [f64]>,
    pub(super) inputs: InputScales,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct InputScales {
    /// Each feature's mean, and its multiplier.
    scales: Vec<(f32, f32)>,
    /// Standardised features are bent to stay within this, so that no outlier swamps a batch.
    limit: f32,
}

#[derive(Default)]
pub struct Batch {
    rows: Vec<u32>,
    /// Feature by feature.
    pub inputs: Vec<f32>,
    /// Head by head, standardised.
    pub targets: Vec<f32>,
    /// Head by head; zero outside a head's arm.
    pub weights: Vec<f32>,
    row_by_row: Vec<f32>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.rows.len()
    }
}

impl<'a> TrainingData<'a> {
    pub fn new(
        features: &'a Matrix,
        heads: Vec<Head<'a>>,
        weights: Option<&'a [f64]>,
        train: &[u32],
    ) -> Self {
        Self::scaled(features, heads, weights, train, InputScales::new(features, train, false))
    }

    /// With scales that were found for the same rows.
    pub fn scaled(
        features: &'a Matrix,
        heads: Vec<Head<'a>>,
        weights: Option<&'a [f64]>,
        train: &[u32],
        inputs: InputScales,
    ) -> Self {
        let as_given = inputs.limit == f32::INFINITY;
        let units = |head: &Head| {
            let counted =
                train.iter().filter(|&&row| head.counts(row)).map(|&row| head.values[row as usize]);
            let units = Units::of(counted);
            let as_given = as_given && ORDINARY_SPREADS.contains(&units.spread);
            if units.spread > 0.0 && (as_given || head.propensity) { Units::OWN } else { units }
        };
        let boost = |head: &Head| {
            let counted = train.iter().filter(|&&row| head.counts(row));
            let total: f64 =
                counted.map(|&row| weights.map_or(1.0, |weights| weights[row as usize])).sum();
            if total > 0.0 { train.len() as f64 / total } else { 0.0 }
        };
        Self {
            features,
            units: heads.iter().map(units).collect(),
            boosts: heads.iter().map(boost).collect(),
            heads,
            weights,
            inputs,
        }
    }

    pub(super) fn gather(&self, rows: &[u32], batch: &mut Batch) {
        if batch.rows == rows {
            return;
        }
        self.inputs.gather(self.features, rows, batch);
        batch.targets.clear();
        batch.weights.clear();
        for ((head, units), boost) in self.heads.iter().zip(&self.units).zip(&self.boosts) {
            batch.targets.extend(
                rows.iter().map(|&row| units.standardise(head.values[row as usize]) as f32),
            );
            batch.weights.extend(rows.iter().map(|&row| {
                let weight = self.weights.map_or(1.0, |weights| weights[row as usize]);
                if head.counts(row) { (boost * weight) as f32 } else { 0.0 }
            }));
        }
    }
}

impl InputScales {
    /// With `as_given`, features are standardised and no more, and the targets keep their units.
    pub fn new(features: &Matrix, train: &[u32], as_given: bool) -> Self {
        let scaler = Scaler::new(features, train);
        let scale = |j: usize| {
            // Standardising a rare indicator would make it shout.
            let range = f64::from(scaler.highs[j] - scaler.lows[j]);
            let is_indicator = !as_given && scaler.is_two_valued(j);
            let most = if is_indicator { 2.0 / range } else { f64::INFINITY };
            (scaler.means[j] as f32, scaler.factors[j].min(most) as f32)
        };
        let limit = if as_given { f32::INFINITY } else { 6.0 };
        Self { scales: (0..features.columns()).map(scale).collect(), limit }
    }

    /// Fills in a batch's rows and inputs.
    pub(super) fn gather(&self, features: &Matrix, rows: &[u32], batch: &mut Batch) {
        rows.clone_into(&mut batch.rows);
        // Copying whole rows first lets the processor fetch many from memory at once.
        batch.row_by_row.clear();
        rows.iter().for_each(|&row| batch.row_by_row.extend_from_slice(features.row(row as usize)));
        batch.inputs.resize(batch.row_by_row.len(), 0.0);
        transpose::transpose(&batch.row_by_row, &mut batch.inputs, self.scales.len(), rows.len());
        let bend = self.limit.powi(-2);
        vectorised!(for (values, &(mean, factor)) in
            batch.inputs.chunks_exact_mut(rows.len()).zip(&self.scales)
        {
            for value in values {
                let z =
                    if value.is_nan() { 0.0 } else { ((*value - mean) * factor).clamp(-1e9, 1e9) };
                *value = z / (1.0 + bend * z * z).sqrt();
            }
        });
    }
}
