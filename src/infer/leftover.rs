//! The bias that the learners' correlated errors leave in θ̂: its measure, and what follows from it.
//!
//! Every score multiplies the outcome's errors by weights, which would average zero at every x if
//! the treatment were learned exactly. The bias is what they do average, times the error in the
//! outcome. An [`Adjustment`] clears the weights, and the meter is how far that moves θ̂.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use super::effects::Effects;
use super::sample::{HeldOut, Sample, Terms};
use super::{Estimate, Question, median_estimate};
use crate::finding::{Finding, Kind, Residue};
use crate::numeric::median;

/// The meter fires at a gap this rare, in a normal law's standard errors.
const BEYOND_CHANCE: f64 = 2.1;
/// A smaller bias, in θ̂'s standard errors, costs an interval under two points of its coverage.
const MATERIAL: f64 = 0.4;
/// Clearing is worth it for precision alone if it leaves this share of the standard error.
const SHARPER: f64 = 0.75;
/// The share of a removed bias that the interval takes to be still there.
const LIKELY_REST: f64 = 0.125;
const NEIGHBOURS_BEYOND_CHANCE: f64 = 3.0;
/// Neighbours are never quite alike, so they show only a part of what the correction misses.
const SHARE_THAT_NEIGHBOURS_SHOW: f64 = 0.5;

/// One of a score's weights, and the errors that it multiplies, by position in a sample.
pub struct Imbalance {
    pub weights: Vec<f64>,
    /// Marks the rows that have such an error, which alone may be reweighted. `None` marks all.
    pub counted: Option<Vec<bool>>,
    /// At the θ that was asked for, and zero on rows that are not counted.
    pub errors: Vec<f64>,
}

/// What is done to an estimate beyond its held-out predictions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Adjustment {
    /// For each of the score's [`Imbalance`]s, what is added to each row's weight. May be empty.
    pub shifts: Vec<Vec<f64>>,
    /// A bias that may remain, whose square is added to the variance.
    pub allowance: f64,
}

/// A reading of the meter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leftover {
    /// The plain estimate less the corrected one.
    pub bias: Estimate,
    pub corrected: Estimate,
    /// The bias is beyond chance, and large enough to matter.
    pub found: bool,
    /// The fit's estimate is the corrected one.
    pub applied: bool,
    /// The size of the bias that may remain after the correction.
    pub allowance: f64,
    /// There are clear signs that some does.
    pub missed: bool,
    /// The table's columns that carry a found bias, each with its share, largest first.
    pub features: Vec<(String, f64)>,
}

impl Question<'_> {
    /// None, for a model without a meter.
    pub fn imbalances(&self, held_out: &HeldOut, theta: f64) -> Vec<Imbalance> {
        self.estimand.imbalances(Sample::whole(self, held_out), theta)
    }

    /// How far one estimate lies from the cleared one, which is from the same rows.
    pub fn bias(&self, of: &HeldOut, cleared: &HeldOut) -> Option<Estimate> {
        self.effects_as_drawn(of).minus(&self.effects_as_drawn(cleared)).jackknife_estimate(0)
    }

    /// `None` where either estimate is undetermined.
    pub fn leftover(
        &self,
        plain: &HeldOut,
        cleared: &HeldOut,
        may_apply: bool,
    ) -> Option<Leftover> {
        let sample = Sample::whole(self, cleared);
        let answer = self.estimand.answer(sample);
        let cleared = answer.effects(&mut sample.all());
        let corrected = cleared.estimate(0)?;
        let (plain, cleared) =
            (self.effects_as_drawn(plain), answer.effects_as_drawn().unwrap_or(cleared));
        let (before, after) = (plain.jackknife_estimate(0)?, cleared.jackknife_estimate(0)?);
        let bias = plain.minus(&cleared).jackknife_estimate(0)?;
        let found = is_found(bias, before);
        // Under inverse weights a smaller error mostly means that a large weight was cut by luck.
        let reach = |own: Estimate| own.critical(2.0) * own.se;
        let is_sharper =
            self.estimand.arm(self.design).is_none() && reach(after) < SHARPER * reach(before);
        let applied = may_apply && (found || is_sharper);
        // No basis is complete, and one that finds much misses more.
        let allowance = if found { LIKELY_REST * bias.theta.abs() } else { 0.0 };
        Some(Leftover {
            bias,
            corrected,
            found,
            applied,
            allowance,
            missed: false,
            features: Vec::new(),
        })
    }

    /// The bias that is still in a cleared estimate. `products` has each row's cleared weights times
    /// the errors of its nearest neighbours.
    pub fn bias_among_neighbours(&self, cleared: &HeldOut, products: &[f64]) -> Option<Estimate> {
        let sample = Sample::whole(self, cleared);
        let mean =
            Effects::solve(sample, &mut sample.all(), |i| Terms::regression(1.0, products[i]));
        let unit = mean.first().slope / self.effects(cleared).first().slope;
        let mean = mean.jackknife_estimate(0)?;
        let unit = unit / SHARE_THAT_NEIGHBOURS_SHOW;
        unit.is_finite().then_some(Estimate {
            theta: mean.theta * unit,
            se: mean.se * unit.abs(),
            ..mean
        })
    }
}

/// The size of a bias, from the unbiased estimate of its square.
fn beyond_noise(bias: Estimate) -> f64 {
    (bias.theta.powi(2) - bias.se.powi(2)).max(0.0).sqrt()
}

/// Whether a bias is beyond chance, and matters to the estimate that has it.
pub fn is_found(bias: Estimate, of: Estimate) -> bool {
    bias.exceeds(BEYOND_CHANCE) && bias.theta.abs() > MATERIAL * of.se
}

/// Whether a bias that is found in an estimate falls by enough to be worth a change of γ.
pub fn is_lowered(from: Estimate, to: Estimate, of: Estimate) -> bool {
    is_found(from, of) && to.theta.abs() < 0.8 * from.theta.abs()
}

impl Leftover {
    /// Allows for what neighbours show of a further bias. One that goes the other way is most likely
    /// their noise.
    pub fn heed(&mut self, further: Estimate) {
        let is_clear = further.exceeds(NEIGHBOURS_BEYOND_CHANCE);
        if is_clear || further.theta * self.bias.theta > 0.0 {
            self.allowance = self.allowance.hypot(beyond_noise(further));
        }
        self.missed |= is_clear;
    }

    /// For an estimate that stays plain because the meter did not fire. It may only just have
    /// failed to, and a bias then errs to one side only.
    pub fn doubt(&self) -> f64 {
        SQRT_2 * beyond_noise(self.bias)
    }

    /// For an estimate that γ moved toward the corrected one: its interval must then cover as well
    /// as the corrected one's does, from wherever it stopped.
    pub fn allowance_for(&self, moved: Estimate) -> f64 {
        let needed = [self.corrected.se, self.allowance, moved.theta - self.corrected.theta];
        (needed.iter().map(|part| part * part).sum::<f64>() - moved.se.powi(2)).max(0.0).sqrt()
    }

    /// The medians, with the verdicts of most repeats. Needs at least one.
    pub fn median(repeats: &[&Self]) -> Self {
        let most = |of: fn(&Self) -> bool| {
            2 * repeats.iter().filter(|own| of(own)).count() >= repeats.len()
        };
        let found = most(|own| own.found);
        let named = repeats.iter().find(|own| found && own.found);
        Self {
            bias: median_estimate(repeats.iter().map(|own| own.bias)),
            corrected: median_estimate(repeats.iter().map(|own| own.corrected)),
            found,
            applied: most(|own| own.applied),
            allowance: median(repeats.iter().map(|own| own.allowance)),
            missed: most(|own| own.missed),
            features: named.map_or_default(|own| own.features.clone()),
        }
    }

    /// `by_gamma` says that γ was tuned to move the estimate toward the corrected one.
    pub fn finding(&self, by_gamma: bool) -> Finding {
        let residue = match self {
            // A bias that can be removed is the first thing to hear of.
            Self { found: true, applied: false, .. } if !by_gamma => Residue::Standing,
            Self { missed: true, applied, .. } => {
                Residue::Missed { size: self.allowance, widened: *applied || by_gamma }
            }
            Self { found: true, applied: true, .. } => Residue::Removed,
            Self { applied: true, .. } => Residue::Sharpened,
            _ if by_gamma => Residue::Coordinated,
            _ => Residue::Undetected,
        };
        let kind = Kind::Leftover { bias: self.bias.theta, se: self.bias.se, residue };
        let finding = match residue {
            Residue::Missed { .. } => kind.warning().remedy("derive", ""),
            Residue::Standing => kind.warning().remedy("leftover", "correct"),
            Residue::Coordinated => kind.check(true).remedy("leftover", "correct"),
            _ => kind.check(true),
        };
        finding.about(self.features.iter().take(3).map(|(name, _)| name))
    }
}
