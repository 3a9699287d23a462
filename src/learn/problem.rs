//! One target to learn on one fold's training rows.

use super::Features;
use super::scale::Units;
use crate::error::Result;
use crate::numeric::{Stream, thin, weighted_mean};

/// Training rows are dealt into this many parts. Part zero is for early stopping.
pub const PARTS: usize = 8;

pub struct Problem<'a> {
    pub(super) features: &'a Features,
    pub(super) train: Vec<u32>,
    /// The part of each training row. Part zero is neither empty nor everything.
    pub(super) parts: Vec<u8>,
    pub(super) target: &'a [f64],
    pub(super) weights: Option<&'a [f64]>,
    pub(super) units: Units,
    /// The target is 0 or 1, and predictions will be used as probabilities.
    pub(super) propensity: bool,
    pub(super) stream: Stream,
    /// Called between steps; its error ends the fit.
    pub(super) proceed: &'a (dyn Fn() -> Result<()> + Sync),
}

impl<'a> Problem<'a> {
    /// `train` yields each training row with its part.
    pub fn new(
        features: &'a Features,
        train: impl Iterator<Item = (u32, u8)>,
        (target, weights): (&'a [f64], Option<&'a [f64]>),
        propensity: bool,
        stream: Stream,
        proceed: &'a (dyn Fn() -> Result<()> + Sync),
    ) -> Self {
        let (train, mut parts): (Vec<u32>, Vec<u8>) = train.unzip();
        // A small arm can miss the validation part, or lie wholly in it.
        if !parts.contains(&0) || parts.iter().all(|&part| part == 0) {
            parts = (0..train.len()).map(|index| (index % PARTS) as u8).collect();
        }
        let values = train.iter().map(|&row| target[row as usize]);
        let units = if propensity { Units::OWN } else { Units::of(values) };
        Self { features, train, parts, target, weights, units, propensity, stream, proceed }
    }

    /// The same problem with at most this many training rows.
    pub(super) fn thinned(&self, most: usize) -> Self {
        let (train, parts) = (thin(self.train.clone(), most), thin(self.parts.clone(), most));
        Self { train, parts, ..*self }
    }

    /// The standardised target.
    #[inline]
    pub(super) fn response(&self, row: u32) -> f64 {
        self.units.standardise(self.target[row as usize])
    }

    #[inline]
    pub(super) fn weight(&self, row: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row as usize])
    }

    pub(super) fn mean_response(&self) -> f64 {
        weighted_mean(self.train.iter().map(|&row| (self.response(row), self.weight(row))))
    }

    /// Whether the mean is all there is to learn.
    pub(super) fn is_trivial(&self) -> bool {
        let value = |row: &u32| self.target[*row as usize];
        (self.features.matrix.columns() == 0 && self.features.categories.is_empty())
            || self.train.windows(2).all(|pair| value(&pair[0]) == value(&pair[1]))
    }

    /// Each training row, with its part.
    pub(super) fn rows(&self) -> impl Iterator<Item = (u32, u8)> {
        self.train.iter().copied().zip(self.parts.iter().copied())
    }

    pub(super) fn rows_where(&self, wanted: impl Fn(usize) -> bool) -> Vec<u32> {
        self.rows().filter(|&(_, part)| wanted(part.into())).map(|(row, _)| row).collect()
    }
}
