//! Whether one slope describes the outcome's residuals against the treatment's.

use super::is_positive;
use crate::design::is_binary;
use crate::finding::{Finding, Kind, Severity};
use crate::infer::Average;
use crate::infer::effects::Effects;
use crate::infer::question::Solved;
use crate::infer::sample::Terms;
use crate::spec::Model;

/// The χ² quantile for p = 0.002.
pub const BEYOND_CHANCE: f64 = 9.55;
/// A change in slope, as a share of the slope, that is worth a word.
pub const MATERIAL: f64 = 0.25;

pub fn check(solved: &Solved, slope: f64, average: Option<Average>) -> Finding {
    let design = solved.sample.design;
    if solved.sample.question.plan.model.is_instrumented() {
        return Kind::SlopeIgnoresInstruments.with(Severity::Skipped);
    }
    if solved.sample.arm().is_some() {
        return Kind::NoLineAssumed.with(Severity::Skipped).remedy("model", "plr");
    }
    if design.has_arms() {
        return Kind::ArmsApart.with(Severity::Skipped).remedy("groups", "");
    }
    if solved.sample.question.plan.model == Model::Dose {
        return Kind::CurveIsFitted.with(Severity::Skipped);
    }
    let binary = is_binary(&design.treatment);
    let passed = !average.is_some_and(|own| own.differs) && !slope_varies(solved, slope, binary);
    let curvature = || Kind::Curvature { positive: is_positive(&design.treatment) }.check(passed);
    let finding = match (binary, passed) {
        (true, true) => Kind::EffectByPropensity.check(true).remedy("groups", ""),
        // The models that average effects cannot have fixed effects.
        (true, false) if design.sweeps => {
            Kind::EffectByPropensity.check(false).remedy("groups", "")
        }
        (true, false) => {
            Kind::EffectByPropensity.check(false).remedy("groups", "").remedy("model", "ate")
        }
        (false, true) => curvature().remedy("groups", ""),
        (false, false) => {
            curvature().remedy("derive", "").remedy("where", "").remedy("model", "dose")
        }
    };
    // Other models take one treatment, so the advice must say which.
    let is_one_of_several = !passed && !design.other_treatments.is_empty();
    finding.about(is_one_of_several.then(|| design.names.of(0)))
}

/// A robust score test for a term v·x beside v, where x is the dose v or the propensity.
fn slope_varies(solved: &Solved, slope: f64, binary: bool) -> bool {
    let sample = solved.sample;
    let modifier =
        |i: usize, v: f64| if binary { sample.of(&sample.design.treatment, i) - v } else { v };
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        sample.mean(|i| {
            let [v, _] = solved.residuals(i);
            of(v, modifier(i, v))
        })
    };
    let vv = mean(&|v, _| v * v);
    let centre = mean(&|v, x| v * v * x) / vv;
    let level = mean(&|v, x| v * (x - centre));
    let term = Effects::solve(sample, &mut sample.all(), |i| {
        let [v, u] = solved.residuals(i);
        Terms::regression(v * (modifier(i, v) - centre) - level, u - slope * v)
    });
    // From one standard deviation of x below its centre to one above. A square's slope is twice it.
    let span =
        if binary { 2.0 * (-term.first().slope / solved.sums.vv).sqrt() } else { 4.0 * vv.sqrt() };
    let change = term.first().theta.abs() * span;
    term.score_statistic(0.0) > BEYOND_CHANCE && change > MATERIAL * slope.abs()
}
