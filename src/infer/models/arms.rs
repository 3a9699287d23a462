//! What the models that compare the two arms of a binary column have in common.

use super::{Side, Target};
use crate::design::{Design, is_binary};
use crate::error::{Result, refuse};
use crate::infer::sample::Sample;

pub const NAMES: [&str; 2] = ["untreated", "treated"];

/// One row's place in the arms.
pub struct Assignment {
    pub is_one: bool,
    /// The propensity, clipped.
    pub p: f64,
    /// The propensity as predicted.
    pub predicted: f64,
}

/// One row's value of some column, and its predictions in the arms at 0 and at 1.
pub struct Response {
    pub value: f64,
    pub at: [f64; 2],
}

impl Assignment {
    #[inline]
    pub fn new(sample: &Sample, arm: &[f64], i: usize) -> Self {
        let predicted = sample.predictions[0][i];
        let p = predicted.clamp(sample.clip, 1.0 - sample.clip);
        Self { is_one: sample.of(arm, i) == 1.0, p, predicted }
    }

    pub fn residual(&self) -> f64 {
        f64::from(self.is_one) - self.predicted
    }

    /// T/p − (1 − T)/(1 − p)
    pub fn inverse_weight(&self) -> f64 {
        if self.is_one { self.p.recip() } else { (self.p - 1.0).recip() }
    }
}

impl Response {
    /// The two predictions are the targets from `first` on.
    #[inline]
    pub fn new(sample: &Sample, column: &[f64], first: usize, i: usize) -> Self {
        let at = [sample.predictions[first][i], sample.predictions[first + 1][i]];
        Self { value: sample.of(column, i), at }
    }

    /// The error of the prediction in the row's own arm.
    pub fn error(&self, arm: &Assignment) -> f64 {
        self.value - self.at[usize::from(arm.is_one)]
    }

    /// A(Y; T) = g₁ − g₀ + T(Y − g₁)/p − (1 − T)(Y − g₀)/(1 − p)
    pub fn contrast(&self, arm: &Assignment) -> f64 {
        self.at[1] - self.at[0] + arm.inverse_weight() * self.error(arm)
    }

    /// The value less its prediction from the features alone, p·g₁ + (1 − p)·g₀.
    pub fn residual(&self, arm: &Assignment) -> f64 {
        self.value - self.at[0] - arm.predicted * (self.at[1] - self.at[0])
    }
}

pub fn treatment_targets(design: &Design) -> Vec<Target<'_>> {
    let Design { treatment, outcome, .. } = design;
    vec![
        Target::new("treatment", Side::Treatment, treatment).probability(),
        Target::new("outcome if untreated", Side::Outcome, outcome).within(treatment, 0.0),
        Target::new("outcome if treated", Side::Outcome, outcome).within(treatment, 1.0),
    ]
}

/// A row as [`treatment_targets`] predict it.
#[inline]
pub fn treatment_row(sample: &Sample, i: usize) -> (Assignment, Response) {
    let Design { treatment, outcome, .. } = sample.design;
    (Assignment::new(sample, treatment, i), Response::new(sample, outcome, 1, i))
}

pub fn check_binary_treatment(design: &Design, model: &str, instead: &str) -> Result<()> {
    if !is_binary(&design.treatment) {
        refuse!(
            "--model {model} needs a treatment with two values, and this one has more: use --model \
             {instead}, or choose two levels with --treated and --control"
        );
    }
    Ok(())
}

/// σ² = mean((Y − g_D)²) and ν² = mean(2m − α²), or mean(α²) where that is not positive.
/// `riesz` gives a row's representer α and its moment m.
pub fn bias_scales(sample: Sample, riesz: impl Fn(&Assignment) -> [f64; 2]) -> [f64; 2] {
    let sigma2 = sample.mean(|i| {
        let (arm, outcome) = treatment_row(&sample, i);
        outcome.error(&arm).powi(2)
    });
    let riesz = |i| riesz(&Assignment::new(&sample, &sample.design.treatment, i));
    let plain = sample.mean(|i| riesz(i)[0].powi(2));
    let debiased = 2.0 * sample.mean(|i| riesz(i)[1]) - plain;
    [sigma2, if debiased > 0.0 { debiased } else { plain }]
}
