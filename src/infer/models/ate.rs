//! The average treatment effect: a = −1, b = A(Y; D).

use super::{Arm, Score, Scorer, Target, Wording, arms};
use crate::design::Design;
use crate::error::Result;
use crate::infer::sample::{Sample, Terms};

pub struct Ate;

impl Score for Ate {
    fn wording(&self) -> Wording {
        Wording {
            title: "average treatment effect",
            population: "on average",
            score: "the doubly robust (augmented inverse-propensity) score",
            arms: Some(arms::NAMES),
            symbols: &["d", "y0", "y1"],
        }
    }

    fn targets<'a>(&self, design: &'a Design) -> Vec<Target<'a>> {
        arms::treatment_targets(design)
    }

    fn scorer<'a>(&self, sample: Sample<'a>) -> Scorer<'a> {
        Box::new(move |i| {
            let (arm, outcome) = arms::treatment_row(&sample, i);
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
