//! The local average treatment effect: a = −A(D; Z), b = A(Y; Z).

use super::arms::{self, Assignment, Response};
use super::{Arm, Score, Scorer, Side, Target, Wording};
use crate::design::{Design, is_binary};
use crate::error::{Result, refuse};
use crate::infer::instruments::Relevance;
use crate::infer::sample::{Sample, Terms};

pub struct Late;

impl Score for Late {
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

    fn targets<'a>(&self, design: &'a Design) -> Vec<Target<'a>> {
        let (z, d, y) = (&design.instruments[0], &design.treatment, &design.outcome);
        vec![
            Target::new("instrument", Side::Treatment, z).probability(),
            Target::new("outcome if z=0", Side::Outcome, y).within(z, 0.0),
            Target::new("outcome if z=1", Side::Outcome, y).within(z, 1.0),
            Target::new("treatment if z=0", Side::Treatment, d).within(z, 0.0).probability(),
            Target::new("treatment if z=1", Side::Treatment, d).within(z, 1.0).probability(),
        ]
    }

    fn scorer<'a>(&self, sample: Sample<'a>) -> Scorer<'a> {
        Box::new(move |i| {
            let arm = Assignment::new(&sample, &sample.design.instruments[0], i);
            let outcome = Response::new(&sample, &sample.design.outcome, 1, i);
            let treatment = Response::new(&sample, &sample.design.treatment, 3, i);
            Terms {
                a: -treatment.contrast(&arm),
                b: outcome.contrast(&arm),
                v: treatment.residual(&arm),
                u: outcome.residual(&arm),
            }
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
        let terms = self.scorer(sample);
        let uptake =
            sample.sums(sample.all(), |i| Terms::regression(1.0, -terms(i).a)).estimate()?;
        Some(Relevance::new(sample, (uptake.theta / uptake.se).powi(2), 1, |i, a, b| {
            Terms { a: a[0], b: b[0], .. } = terms(i);
        }))
    }
}
