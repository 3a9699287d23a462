//! Partially linear regression: a = −v², b = vu.

use super::{Answer, Estimand, Wording, linear_score};
use crate::design::Design;
use crate::infer::sample::{Sample, Terms};
use crate::infer::sensitivity::Scales;
use crate::infer::{Nuisance, Side};

pub struct Plr;

impl Estimand for Plr {
    fn wording(&self) -> Wording {
        Wording {
            title: "partially linear regression",
            population: "",
            score: "the partialling-out score",
            arms: None,
            symbols: &["d", "y"],
        }
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        vec![
            Nuisance::new("treatment", Side::Treatment, &design.treatment),
            Nuisance::new("outcome", Side::Outcome, &design.outcome),
        ]
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        linear_score(sample, terms(sample))
    }

    fn recentring(&self) -> Option<f64> {
        Some(0.5)
    }

    fn bias_scales<'a>(&self, sample: Sample<'a>, theta: f64) -> Option<Scales<'a>> {
        let terms = terms(sample);
        Some(Box::new(move |i| {
            let Terms { v, u, .. } = terms(i);
            [[(u - theta * v).powi(2), 1.0], [1.0, v * v]]
        }))
    }
}

pub(super) fn terms(sample: Sample) -> impl Fn(usize) -> Terms {
    let [d, y] = ["treatment", "outcome"].map(|key| sample.predicted(key));
    move |i| Terms::regression(d.residual(i), y.residual(i))
}
