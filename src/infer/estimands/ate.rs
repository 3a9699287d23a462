//! The average treatment effect: a = −1, b = A(Y; D).

use super::{Answer, Arm, Estimand, Wording, arms, linear_score};
use crate::design::Design;
use crate::error::Result;
use crate::infer::Nuisance;
use crate::infer::sample::{Sample, Terms};

pub struct Ate;

impl Estimand for Ate {
    fn wording(&self) -> Wording {
        Wording {
            title: "average treatment effect",
            population: "on average",
            score: "the doubly robust (augmented inverse-propensity) score",
            arms: Some(arms::NAMES),
            symbols: &["d", "y0", "y1"],
        }
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        arms::treatment_nuisances(design)
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        let row = arms::treatment_rows(sample);
        linear_score(sample, move |i| {
            let (arm, outcome) = row(i);
            let b = outcome.contrast(&arm);
            Terms { a: -1.0, b, v: arm.residual(), u: outcome.residual(&arm) }
        })
    }

    fn check(&self, design: &Design) -> Result<()> {
        arms::check_binary_treatment(design, "ate", "plr")
    }

    fn arm<'a>(&self, design: &'a Design) -> Option<Arm<'a>> {
        Some(Arm::treatment(design))
    }

    fn bias_scales(&self, sample: Sample, _: f64) -> Option<[f64; 2]> {
        Some(arms::bias_scales(sample, |arm| {
            [arm.inverse_weight(), arm.p.recip() + (1.0 - arm.p).recip()]
        }))
    }
}
