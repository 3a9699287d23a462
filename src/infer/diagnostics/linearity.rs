//! Whether one slope describes the outcome's residuals against the treatment's.

use super::compression;
use crate::design::is_binary;
use crate::infer::effects::Effects;
use crate::infer::question::Solved;
use crate::infer::sample::Terms;
use crate::infer::{Check, Topic};

/// The χ² quantile for p = 0.002.
const BEYOND_CHANCE: f64 = 9.55;
/// A change in slope, as a share of the slope, that is worth a word.
const MATERIAL: f64 = 0.25;

pub fn check(solved: &Solved, slope: f64) -> Check {
    let design = solved.sample.design;
    if solved.sample.question.plan.model.is_instrumented() {
        return Topic::Linearity.skip(
            "the slope is not the estimate",
            "This slope ignores the instruments. Its gap from the estimate is the confounding that \
             they remove. Look at the first-stage F next.",
        );
    }
    if solved.sample.arm().is_some() {
        return Topic::Linearity.skip(
            "no line is assumed",
            "This model lets the effect differ from row to row. The slope is what --model plr \
             would give, with most weight where both arms are common.",
        );
    }
    let binary = is_binary(&design.treatment);
    match (binary, slope_varies(solved, slope, binary)) {
        (false, false) => Topic::Linearity.pass(
            "a line fits",
            "The residuals show no curve, so one slope sums up the effect. Use --groups to see \
             whether it differs between kinds of row.",
        ),
        (false, true) => Topic::Linearity.fail(
            "the effect looks curved",
            format!(
                "The slope differs between low and high doses, and the estimate averages them. Try \
                 the treatment's {} with --derive, or a narrower range of it with --where.",
                compression(&design.treatment)
            ),
        ),
        (true, false) => Topic::Linearity.pass(
            "one slope fits",
            "The effect looks the same for rows that are likely and unlikely to be treated. Use \
             --groups to see whether it differs in other ways.",
        ),
        (true, true) => Topic::Linearity.fail(
            "the effect varies with the propensity",
            "The estimate weights rows by their overlap, so it is not the plain average effect. \
             Use --model ate for that, and --groups to see where effects differ.",
        ),
    }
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
