//! Partially linear regression with instruments: a = −vz, b = uz, for the instrument's residual z.

use super::plr::{self, Plr};
use super::{Answer, Estimand, Wording, linear_score};
use crate::design::Design;
use crate::infer::effects::Effects;
use crate::infer::instruments::Relevance;
use crate::infer::leftover::Imbalance;
use crate::infer::regression::{Regression, Regressor};
use crate::infer::sample::{OuterProducts, Predicted, Sample, Terms};
use crate::infer::wald::Wald;
use crate::infer::{Nuisance, Question, Side, Stages, TwoStage};
use crate::numeric::Gram;
use crate::spec::Plan;

/// No table lists more instruments than this, and their slopes cost the square of their number.
const MOST_STAGES: usize = 20;

pub struct Pliv;

impl Estimand for Pliv {
    fn wording(&self) -> Wording {
        Wording {
            title: "partially linear instrumental variables",
            population: "",
            score: "the partialling-out score for instrumental variables",
            arms: None,
            symbols: &["d", "y"],
        }
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        let instrument = |(j, z)| Nuisance::new(&key(design, j), Side::Treatment, z);
        let instruments = design.instruments.iter().enumerate().map(instrument);
        Plr.nuisances(design).into_iter().chain(instruments).collect()
    }

    /// Several instruments act as one: the fit of v on their residuals.
    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        let (terms, all) = (plr::terms(sample), instruments(sample));
        let several = (all.len() > 1).then(|| {
            let fit = Projection::new(sample);
            match sample.question.corrects() {
                true => fit.jackknifed(sample),
                false => sample.all().map(|i| fit.fitted(i)).collect(),
            }
        });
        linear_score(sample, move |i| {
            let z = several.as_ref().map_or_else(|| all[0].residual(i), |fitted| fitted[i]);
            terms(i).instrumented(z)
        })
    }

    fn imbalances(&self, sample: Sample, theta: f64) -> Vec<Imbalance> {
        let count = sample.design.instruments.len();
        let shares = if count > 1 { Projection::new(sample).slopes } else { vec![1.0] };
        let own =
            |j| plr::imbalance(sample, sample.predicted(&key(sample.design, j)), theta, shares[j]);
        (0..count).map(own).collect()
    }

    /// Under a weak instrument a pilot's θ̂ is wild, so it must be far from β to count.
    fn recentring(&self) -> Option<f64> {
        Some(2.0)
    }

    fn relevance(&self, sample: Sample) -> Option<Relevance> {
        let (terms, all) = (plr::terms(sample), instruments(sample));
        let f = Projection::new(sample).robust_f(sample);
        Some(Relevance::new(sample, f, all.len(), |i, a, b| {
            for (j, z) in all.iter().enumerate() {
                Terms { a: a[j], b: b[j], .. } = terms(i).instrumented(z.residual(i));
            }
        }))
    }

    /// The slopes of v, and of u, on all the instruments' residuals.
    fn stages(&self, sample: Sample) -> Vec<Stages> {
        let all = instruments(sample);
        if all.len() > MOST_STAGES {
            return Vec::new();
        }
        let column = |of: &Predicted| Vec::from_iter(sample.all().map(|i| of.residual(i)));
        let [first, reduced] = ["treatment", "outcome"].map(|key| {
            let regression = Regression {
                sample,
                regressors: all.iter().map(|z| Regressor::given(column(z))).collect(),
                outcome_residuals: column(&sample.predicted(key)),
            };
            let solution = regression.whole();
            let only = |j| Vec::from_iter((0..=j).map(|k| f64::from(k == j)));
            Vec::from_iter((0..all.len()).map(|j| solution.effect(&only(j)).estimate(0)))
        });
        first.into_iter().zip(reduced).map(|(first, reduced)| Stages { first, reduced }).collect()
    }
}

/// Two-stage least squares is this model, with least squares on all rows as its learner. `fitted`
/// holds those fits of the treatment, the outcome and each instrument.
pub fn two_stage(design: &Design, plan: &Plan, fitted: &[Vec<f64>]) -> Option<TwoStage> {
    let (question, rows) = (Question::of(&Pliv, design, plan), 0..design.rows() as u32);
    let rows = Vec::from_iter(rows);
    let sample = Sample::new(&question, &rows, fitted);
    let (terms, projection) = (plr::terms(sample), Projection::new(sample));
    let score = |i| terms(i).instrumented(projection.times(&projection.slopes, i));
    let estimate = Effects::solve(sample, &mut sample.all(), score).estimate(0)?;
    let clusters = design.clusters.iter().map(|way| way.count).min();
    let first_stage =
        Pliv.relevance(sample)?.judge(estimate.theta, plan.level, clusters, Pliv.stages(sample));
    Some(TwoStage { estimate, first_stage })
}

fn key(design: &Design, instrument: usize) -> String {
    match design.instruments.len() {
        1 => "instrument".into(),
        _ => format!("instrument {}", instrument + 1),
    }
}

fn instruments(sample: Sample) -> Vec<Predicted> {
    (0..sample.design.instruments.len())
        .map(|j| sample.adjusted(&key(sample.design, j), j))
        .collect()
}

/// The first stage: weighted least squares of v on the instruments' residuals and an intercept.
struct Projection<'a> {
    instruments: Vec<Predicted<'a>>,
    centres: Vec<f64>,
    intercept: f64,
    slopes: Vec<f64>,
    /// Σw·v·z for each centred instrument.
    covariances: Vec<f64>,
    gram: Gram,
}

impl<'a> Projection<'a> {
    fn new(sample: Sample<'a>) -> Self {
        let (treatment, instruments) = (sample.predicted("treatment"), instruments(sample));
        let centres: Vec<f64> =
            instruments.iter().map(|z| sample.mean(|i| z.residual(i))).collect();
        let count = centres.len();
        let (mut products, mut covariances) = (OuterProducts::new(count), vec![0.0; count]);
        for i in sample.all() {
            let (root, v) = (sample.weight(i).sqrt(), treatment.residual(i));
            for (j, z) in products.next().iter_mut().enumerate() {
                *z = root * (instruments[j].residual(i) - centres[j]);
                covariances[j] += root * v * *z;
            }
        }
        let gram = Gram::new(products.finish().as_ref());
        let intercept = sample.mean(|i| treatment.residual(i));
        let slopes = gram.solve(&covariances);
        Self { instruments, centres, intercept, slopes, covariances, gram }
    }

    fn centred(&self, instrument: usize, i: usize) -> f64 {
        self.instruments[instrument].residual(i) - self.centres[instrument]
    }

    fn times(&self, slopes: &[f64], i: usize) -> f64 {
        slopes.iter().enumerate().map(|(j, slope)| slope * self.centred(j, i)).sum()
    }

    fn fitted(&self, i: usize) -> f64 {
        self.intercept + self.times(&self.slopes, i)
    }

    /// Each row's fit less what its own cluster, or the row itself, adds to it. Through that part
    /// the treatment's confounded noise would instrument itself, the more so the more instruments
    /// there are (Angrist, Imbens and Krueger 1999).
    fn jackknifed(&self, sample: Sample) -> Vec<f64> {
        let treatment = sample.predicted("treatment");
        let mut fitted: Vec<f64> = sample.all().map(|i| self.fitted(i) - self.intercept).collect();
        let mut own = vec![0.0; self.slopes.len()];
        for (way, sign) in sample.question.clustering.overlaps() {
            sample.for_each_unit(way, |members| {
                let part = |j, i| sample.weight(i) * treatment.residual(i) * self.centred(j, i);
                for (j, sum) in own.iter_mut().enumerate() {
                    *sum = members.iter().map(|&i| part(j, i)).sum();
                }
                let slopes = self.gram.solve(&own);
                members.iter().for_each(|&i| fitted[i] -= sign * self.times(&slopes, i));
            });
        }
        fitted
    }

    /// The Wald statistic of the slopes under a sandwich covariance, over their number.
    fn robust_f(&self, sample: Sample) -> f64 {
        let treatment = sample.predicted("treatment");
        let (_, meat) = sample.vector_sums(self.slopes.len(), |i, scores| {
            let error = treatment.residual(i) - self.fitted(i);
            (0..scores.len()).for_each(|j| scores[j] = error * self.centred(j, i));
        });
        let wald = Wald::new(&self.covariances, &meat);
        match (self.gram.rank(), wald.freedom) {
            (0, _) => 0.0,
            (_, 0) => f64::INFINITY,
            (rank, _) => wald.statistic / rank as f64,
        }
    }
}
