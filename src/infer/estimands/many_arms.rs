//! The average effect of the first of several arms. The mean outcome in arm k has a = −1 and
//! b = g_k + 1[D = k]·(Y − g_k)/p_k, and the effect is that less the control's.

use super::ate::Ate;
use super::{Answer, Arm, Estimand, Wording, arms, linear_score, slopes};
use crate::design::Design;
use crate::infer::effects::Effects;
use crate::infer::leftover::Imbalance;
use crate::infer::sample::{Predicted, Sample, Terms};
use crate::infer::sensitivity::Scales;
use crate::infer::{Nuisance, Side};

/// Arms are numbered from the control, and the first after it is the one compared.
const COMPARED: [(usize, f64); 2] = [(0, -1.0), (1, 1.0)];

pub struct ManyArms;

impl Estimand for ManyArms {
    fn wording(&self) -> Wording {
        Ate.wording()
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        let arms = Vec::from_iter((0..design.rows()).map(|row| design.arm_of(row) as f64));
        let mut shares = slopes::treatment_nuisances(design);
        shares.push(Nuisance::new(
            &slopes::key(label(design, 0)),
            Side::Treatment,
            design.controls(),
        ));
        let outcome = |arm: usize| {
            Nuisance::new(&key(design, arm), Side::Outcome, &design.outcome)
                .within(&arms, arm as f64)
        };
        let outcomes = (0..shares.len()).map(outcome);
        shares.into_iter().map(Nuisance::binary).chain(outcomes).collect()
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        let arms = Arms::new(sample);
        linear_score(sample, move |i| {
            let [v, u] = arms.residuals(i);
            Terms { a: -1.0, b: arms.score(1, i) - arms.score(0, i), v, u }
        })
    }

    fn imbalances(&self, sample: Sample, _: f64) -> Vec<Imbalance> {
        let all = Arms::new(sample);
        let own = |(arm, sign): (usize, f64)| {
            arms::imbalance(sample, true, |i| {
                (
                    all.arm(i) == arm,
                    sign * (all.weight(arm, i) - 1.0),
                    all.outcomes[arm].residual(i),
                )
            })
        };
        COMPARED.map(own).into()
    }

    fn control_mean<'a>(&self, sample: Sample<'a>) -> Option<Effects<'a>> {
        let arms = Arms::new(sample);
        Some(Effects::solve(sample, &mut sample.all(), |i| {
            Terms::regression(1.0, arms.score(0, i))
        }))
    }

    fn arm<'a>(&self, design: &'a Design) -> Option<Arm<'a>> {
        Some(Arm::treatment(design))
    }

    fn bias_scales<'a>(&self, sample: Sample<'a>, _: f64) -> Option<Scales<'a>> {
        let arms = Arms::new(sample);
        Some(arms::debiased_scales(sample, move |i| {
            let moment = arms.clipped(0, i).recip() + arms.clipped(1, i).recip();
            [arms.outcomes[arms.arm(i)].residual(i), arms.weight(1, i) - arms.weight(0, i), moment]
        }))
    }
}

fn label(design: &Design, arm: usize) -> &str {
    // Where each arm has a column, the control has no label, and must not take one of their names.
    let is_free = |name: &&str| design.names.treatments.iter().all(|own| own.name != *name);
    let unnamed = || ["none", "control"].into_iter().find(is_free).unwrap_or_default();
    let control = || design.names.compared().map_or_else(unnamed, |levels| &levels.zero);
    arm.checked_sub(1).map_or_else(control, |treatment| design.names.of(treatment))
}

fn key(design: &Design, arm: usize) -> String {
    format!("outcome if {}", label(design, arm))
}

/// For the control and then each arm, every row's propensity, for any model with arms. They sum to one.
pub fn propensities(sample: Sample) -> Vec<Vec<f64>> {
    let count = 1 + sample.design.other_treatments.len();
    let both = sample.question.nuisances.iter().zip(sample.predictions);
    let learned = both.filter(|(own, _)| own.side == Side::Treatment && own.learn_from.is_none());
    let mut all = Vec::from_iter(learned.map(|(_, values)| values.clone()));
    let sum = |all: &[Vec<f64>], i: usize| all.iter().map(|own| own[i]).sum::<f64>();
    if all.len() == count {
        all.push(sample.all().map(|i| 1.0 - sum(&all, i)).collect());
    }
    for i in sample.all() {
        let whole = sum(&all, i).max(f64::MIN_POSITIVE);
        all.iter_mut().for_each(|own| own[i] /= whole);
    }
    all.rotate_right(1);
    all
}

pub(super) struct Arms<'a> {
    sample: Sample<'a>,
    pub propensities: Vec<Vec<f64>>,
    pub outcomes: Vec<Predicted<'a>>,
}

impl<'a> Arms<'a> {
    pub fn new(sample: Sample<'a>) -> Self {
        let propensities = propensities(sample);
        let outcomes =
            (0..propensities.len()).map(|arm| sample.predicted(&key(sample.design, arm)));
        Self { sample, outcomes: outcomes.collect(), propensities }
    }

    /// The first arm's indicator and the outcome, each less its prediction from the features alone.
    pub fn residuals(&self, i: usize) -> [f64; 2] {
        let each = self.outcomes.iter().zip(&self.propensities);
        let u = each.map(|(outcome, share)| share[i] * outcome.residual(i)).sum();
        [f64::from(self.arm(i) == 1) - self.propensities[1][i], u]
    }

    pub fn arm(&self, i: usize) -> usize {
        self.sample.design.arm_of(self.sample.rows[i] as usize)
    }

    fn clipped(&self, arm: usize, i: usize) -> f64 {
        self.propensities[arm][i].clamp(self.sample.clip(), 1.0 - self.sample.clip())
    }

    /// 1[D = k]/p_k
    fn weight(&self, arm: usize, i: usize) -> f64 {
        if self.arm(i) == arm { self.clipped(arm, i).recip() } else { 0.0 }
    }

    /// b, for one of the two arms that are compared.
    fn score(&self, arm: usize, i: usize) -> f64 {
        let shift =
            if self.arm(i) == arm { COMPARED[arm].1 * self.sample.shift(arm, i) } else { 0.0 };
        let outcome = self.outcomes[arm];
        outcome.values[i] + (self.weight(arm, i) + shift) * outcome.residual(i)
    }
}
