//! Partially linear regression on several treatments: the first one's slope, with the others held
//! fixed.

use faer::Mat;

use super::plr::Plr;
use super::{Answer, Estimand, Wording, leaks};
use crate::design::Design;
use crate::error::{Result, refuse};
use crate::finding::Finding;
use crate::infer::effects::{Effects, Positions};
use crate::infer::leftover::Imbalance;
use crate::infer::regression::Regression;
use crate::infer::sample::Sample;
use crate::infer::sensitivity::Scales;
use crate::infer::{Nuisance, Side};
use crate::numeric::{Gram, mean};
use crate::words::listed;

const FIRST: &[f64] = &[1.0];

/// The slopes by which the other treatments are held fixed.
pub enum Slopes {
    Constant,
    /// As far as it takes to keep their effects out of the first one's.
    Varying,
}

impl Slopes {
    fn regression<'a>(&self, sample: Sample<'a>) -> (Regression<'a>, Option<Finding>) {
        let mut regression = Regression::new(sample);
        let finding = match self {
            Self::Varying if sample.question.corrects() => leaks::clear(&mut regression),
            _ => None,
        };
        (regression, finding)
    }
}

impl Estimand for Slopes {
    fn wording(&self) -> Wording {
        Plr.wording()
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        let mut all = treatment_nuisances(design);
        all.insert(1, Nuisance::new("outcome", Side::Outcome, &design.outcome));
        all
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        let (regression, finding) = self.regression(sample);
        let (solution, treatment) =
            (regression.whole(), sample.predicted(&key(sample.design.names.of(0))));
        let both = |i| {
            let v = treatment.residual(i);
            [v, solution.error(i) + solution.slopes[0] * v]
        };
        let residuals = sample.all().map(both).collect();
        Box::new(FirstSlope { regression, residuals, finding })
    }

    fn imbalances(&self, sample: Sample, _: f64) -> Vec<Imbalance> {
        self.regression(sample).0.whole().imbalances(FIRST, usize::MAX)
    }

    fn recentring(&self) -> Option<f64> {
        Plr.recentring()
    }

    fn slopes(&self, sample: Sample) -> Vec<f64> {
        Regression::new(sample).whole().slopes
    }

    fn check(&self, design: &Design) -> Result<()> {
        let all = Vec::from_iter(design.treatments().map(|own| (own, mean(own))));
        let product = |j: usize, k: usize| {
            let ((first, p), (second, q)) = (all[j], all[k]);
            first.iter().zip(second).map(|(x, y)| (x - p) * (y - q)).sum::<f64>()
        };
        if Gram::new(Mat::from_fn(all.len(), all.len(), product).as_ref()).rank() < all.len() {
            refuse!(
                "one of the treatments {} follows from the others, so their effects cannot be told \
                 apart: take it out of -d, and if it marks the controls, add it to --exclude",
                listed(&Vec::from_iter(design.names.treatments.iter().map(|own| &own.name)))
            );
        }
        Ok(())
    }

    fn bias_scales<'a>(&self, sample: Sample<'a>, _: f64) -> Option<Scales<'a>> {
        let (regression, _) = self.regression(sample);
        let solution = regression.whole();
        let errors = Vec::from_iter(sample.all().map(|i| solution.error(i)));
        let (own, _) = solution.column(FIRST);
        Some(Box::new(move |i| [[errors[i].powi(2), 1.0], [1.0, own[i].powi(2)]]))
    }
}

pub(super) fn treatment_nuisances(design: &Design) -> Vec<Nuisance<'_>> {
    let own = |(at, values)| Nuisance::new(&key(design.names.of(at)), Side::Treatment, values);
    design.treatments().enumerate().map(own).collect()
}

pub(super) fn key(treatment: &str) -> String {
    format!("treatment {treatment}")
}

struct FirstSlope<'a> {
    regression: Regression<'a>,
    /// The first treatment's as they were learned, and the outcome's without the others' effects.
    residuals: Vec<[f64; 2]>,
    finding: Option<Finding>,
}

impl<'a> Answer<'a> for FirstSlope<'a> {
    fn effects(&self, positions: Positions) -> Effects<'a> {
        self.regression.within(Vec::from_iter(positions)).effect(FIRST)
    }

    fn residuals(&self, i: usize) -> [f64; 2] {
        self.residuals[i]
    }

    fn finding(&self) -> Option<Finding> {
        let fault = self.finding.clone().filter(Finding::is_fault);
        fault.or_else(|| leaks::check_pairs(&self.regression)).or_else(|| self.finding.clone())
    }
}
