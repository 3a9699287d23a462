//! Partially linear regression of the first of several arms against the control, on their rows alone.
//!
//! One regression on every arm would mix the other arms' effects into each, where effects vary
//! (Goldsmith-Pinkham, Hull and Kolesár 2024). The pair's residuals come from the nuisances that all
//! the arms share.
//!
//! Each pair weights the rows by its own overlap, so no means or contrasts follow from the effects.

use super::many_arms::{Arms, ManyArms};
use super::plr::Plr;
use super::slopes::Slopes;
use super::{Answer, Estimand, Wording, arms, linear_score};
use crate::design::Design;
use crate::error::Result;
use crate::infer::Nuisance;
use crate::infer::leftover::Imbalance;
use crate::infer::regression::{Regression, Regressor};
use crate::infer::sample::{Sample, Terms};
use crate::infer::sensitivity::Scales;
use crate::numeric::dot;

/// Sweeping stops short of exact, so a column that keeps less of its squares than this is empty.
const EMPTY: f64 = 1e-10;

pub enum Pairs {
    /// With π = p₁/(p₀ + p₁), v = D − π and u = Y − π·g₁ − (1 − π)·g₀.
    Learned,
    /// Fixed effects leave no propensities. So D and Y are cleared, within the pair, of those effects
    /// and of every arm's prediction.
    Swept,
}

impl Pairs {
    /// The estimand that asks for the same nuisances.
    fn source(&self) -> &'static dyn Estimand {
        match self {
            Self::Learned => &ManyArms,
            Self::Swept => &Slopes::Constant,
        }
    }

    /// v and u, for each row that is in the pair.
    fn residuals(&self, sample: Sample) -> Vec<Option<[f64; 2]>> {
        match self {
            Self::Learned => learned(sample),
            Self::Swept => swept(sample),
        }
    }
}

impl Estimand for Pairs {
    fn wording(&self) -> Wording {
        Plr.wording()
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        self.source().nuisances(design)
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        let (of_pair, of_all) = (self.residuals(sample), self.source().answer(sample));
        linear_score(sample, move |i| {
            let score =
                |[v, u]: [f64; 2]| Terms::regression(v, u).instrumented(v + sample.shift(0, i));
            let [v, u] = of_all.residuals(i);
            Terms { v, u, ..of_pair[i].map_or_default(score) }
        })
    }

    fn imbalances(&self, sample: Sample, theta: f64) -> Vec<Imbalance> {
        let all = self.residuals(sample);
        let row = |i: usize| all[i].map_or_default(|[v, u]| (true, v, u - theta * v));
        vec![arms::imbalance(sample, true, row)]
    }

    fn recentring(&self) -> Option<f64> {
        self.source().recentring()
    }

    fn slopes(&self, sample: Sample) -> Vec<f64> {
        self.source().slopes(sample)
    }

    fn check(&self, design: &Design) -> Result<()> {
        self.source().check(design)
    }

    fn bias_scales<'a>(&self, sample: Sample<'a>, theta: f64) -> Option<Scales<'a>> {
        let all = self.residuals(sample);
        let scales = move |[v, u]: [f64; 2]| [[(u - theta * v).powi(2), 1.0], [1.0, v * v]];
        Some(Box::new(move |i| all[i].map_or_default(scales)))
    }
}

fn learned(sample: Sample) -> Vec<Option<[f64; 2]>> {
    let arms = Arms::new(sample);
    let row = |i: usize| {
        let arm = Some(arms.arm(i)).filter(|&arm| arm < 2)?;
        let [zero, one] = [0, 1].map(|arm| arms.propensities[arm][i].max(f64::EPSILON));
        let (share, [untreated, treated]) =
            (one / (zero + one), [0, 1].map(|arm| arms.outcomes[arm].residual(i)));
        Some([arm as f64 - share, share * treated + (1.0 - share) * untreated])
    };
    sample.all().map(row).collect()
}

fn swept(sample: Sample) -> Vec<Option<[f64; 2]>> {
    let (design, whole) = (sample.design, Regression::new(sample));
    let pair = Vec::from_iter(sample.all().filter(|&i| design.arm_of(sample.rows[i] as usize) < 2));
    let demeaner = sample.demeaner(pair.iter().copied());
    let cleared = |value: &dyn Fn(usize) -> f64| {
        let mut values = Vec::from_iter(pair.iter().map(|&i| value(i)));
        let (before, mut all) = (dot(&values, &values), vec![0.0; sample.rows.len()]);
        demeaner.sweep(&mut values);
        if before.is_nan() || dot(&values, &values) > EMPTY * before {
            pair.iter().zip(values).for_each(|(&i, value)| all[i] = value);
        }
        all
    };
    let predictions =
        whole.regressors.iter().map(|own| cleared(&|i| own.observed[i] - own.residuals[i]));
    let columns = [cleared(&|i| sample.of(&design.treatment, i))].into_iter().chain(predictions);
    let within = Regression {
        sample,
        regressors: columns.map(Regressor::given).collect(),
        outcome_residuals: cleared(&|i| whole.outcome_residuals[i]),
    };
    let solution = within.within(&pair[..]);
    let (v, _) = solution.column(&[1.0]);
    let mut all = vec![None; v.len()];
    for &i in &pair {
        all[i] = Some([v[i], solution.error(i) + solution.slopes[0] * v[i]]);
    }
    all
}
