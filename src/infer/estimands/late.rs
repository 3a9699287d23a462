//! The local average treatment effect: a = −A(D; Z), b = A(Y; Z).

use super::arms::{self, assignments, responses};
use super::{Answer, Arm, Estimand, Wording, linear_score};
use crate::design::{Design, is_binary};
use crate::error::{Result, refuse};
use crate::infer::effects::Effects;
use crate::infer::instruments::Relevance;
use crate::infer::leftover::Imbalance;
use crate::infer::sample::{Sample, Terms};
use crate::infer::{Estimate, Nuisance, Side, Stages};

const OUTCOME: [&str; 2] = ["outcome if z=0", "outcome if z=1"];
const TREATMENT: [&str; 2] = ["treatment if z=0", "treatment if z=1"];

pub struct Late;

impl Estimand for Late {
    fn wording(&self) -> Wording {
        Wording {
            title: "local average treatment effect",
            population: "on average among those whom the instrument moves",
            score: "the ratio of the doubly robust scores for the instrument's effects on the \
                    outcome and on the treatment",
            arms: Some(["z=0", "z=1"]),
            symbols: &["z", "y0", "y1", "d0", "d1"],
        }
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        let (z, d, y) = (&design.instruments[0], &design.treatment, &design.outcome);
        let mut all = vec![Nuisance::new("instrument", Side::Treatment, z).binary()];
        all.extend(arms::by_arm(OUTCOME, Side::Outcome, y, z));
        all.extend(arms::by_arm(TREATMENT, Side::Treatment, d, z).map(Nuisance::binary));
        all
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        linear_score(sample, terms(sample))
    }

    fn imbalances(&self, sample: Sample, theta: f64) -> Vec<Imbalance> {
        let arm = assignments(sample, "instrument");
        let (y, d) = (responses(sample, OUTCOME), responses(sample, TREATMENT));
        arms::contrast_imbalances(sample, |i| {
            (arm(i), y(i).error(&arm(i)) - theta * d(i).error(&arm(i)))
        })
    }

    fn check(&self, design: &Design) -> Result<()> {
        if !matches!(&design.instruments[..], [only] if is_binary(only)) {
            refuse!(
                "--model late needs exactly one instrument, with two values: use --model pliv for \
                 any others"
            );
        }
        arms::check_binary_treatment(design, "late", "pliv")
    }

    fn arm<'a>(&self, design: &'a Design) -> Option<Arm<'a>> {
        let values = &design.instruments[0];
        Some(Arm { values, one_sided: false })
    }

    /// F is the squared t statistic of the instrument's average effect on the treatment.
    fn relevance(&self, sample: Sample) -> Option<Relevance> {
        let terms = terms(sample);
        let uptake = average(sample, |i| -terms(i).a)?;
        Some(Relevance::new(sample, (uptake.theta / uptake.se).powi(2), 1, |i, a, b| {
            Terms { a: a[0], b: b[0], .. } = terms(i);
        }))
    }

    fn stages(&self, sample: Sample) -> Vec<Stages> {
        let terms = terms(sample);
        let first = average(sample, |i| -terms(i).a);
        vec![Stages { first, reduced: average(sample, |i| terms(i).b) }]
    }
}

fn average(sample: Sample, score: impl Fn(usize) -> f64) -> Option<Estimate> {
    Effects::solve(sample, &mut sample.all(), |i| Terms::regression(1.0, score(i))).estimate(0)
}

fn terms(sample: Sample) -> impl Fn(usize) -> Terms {
    let arm = assignments(sample, "instrument");
    let (y, d) = (responses(sample, OUTCOME), responses(sample, TREATMENT));
    move |i| {
        let (arm, y, d) = (arm(i), y(i), d(i));
        Terms {
            a: -d.contrast(&arm),
            b: y.contrast(&arm),
            v: d.residual(&arm),
            u: y.residual(&arm),
        }
    }
}
