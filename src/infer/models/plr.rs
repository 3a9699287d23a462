//! Partially linear regression: a = −v², b = vu.

use super::{Score, Scorer, Side, Target, Wording};
use crate::design::Design;
use crate::infer::sample::{Sample, Terms};

pub struct Plr;

impl Score for Plr {
    fn wording(&self) -> Wording {
        Wording {
            title: "partially linear regression",
            population: "",
            score: "the partialling-out score",
            arms: None,
            symbols: &["d", "y"],
        }
    }

    fn targets<'a>(&self, design: &'a Design) -> Vec<Target<'a>> {
        vec![
            Target::new("treatment", Side::Treatment, &design.treatment),
            Target::new("outcome", Side::Outcome, &design.outcome),
        ]
    }

    fn scorer<'a>(&self, sample: Sample<'a>) -> Scorer<'a> {
        Box::new(move |i| terms(&sample, i))
    }

    fn bias_scales(&self, sample: Sample, theta: f64) -> Option<[f64; 2]> {
        let error = |Terms { v, u, .. }| u - theta * v;
        let sigma2 = sample.mean(|i| error(terms(&sample, i)).powi(2));
        Some([sigma2, sample.mean(|i| terms(&sample, i).v.powi(2)).recip()])
    }
}

#[inline]
pub(super) fn terms(sample: &Sample, i: usize) -> Terms {
    let Design { treatment, outcome, .. } = sample.design;
    Terms::regression(sample.residual(treatment, 0, i), sample.residual(outcome, 1, i))
}
