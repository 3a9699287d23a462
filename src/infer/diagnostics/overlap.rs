//! Whether rows that are alike in their features still differ in their treatment.

use super::unweighted;
use crate::design::is_binary;
use crate::finding::{Finding, Kind};
use crate::infer::Overlap;
use crate::infer::estimands::{Arm, propensities};
use crate::infer::question::Solved;
use crate::infer::sample::Sample;
use crate::numeric::Histogram;

const BINS: usize = 25;

const EXTREME_ODDS: f64 = 20.0;
const MOST_EXTREME: f64 = 0.1;
const MOST_CLIPPED: f64 = 0.05;
const LEAST_VARIATION: f64 = 0.02;

pub fn examine(solved: &Solved) -> (Option<Overlap>, Vec<Finding>) {
    let sample = solved.sample;
    let weighted_arm = sample.arm();
    // With fixed effects the predictions are no propensities, and units that never switch do no harm.
    let is_binary = is_binary(&sample.design.treatment) && !sample.design.sweeps;
    let binary = || is_binary.then(|| Arm::treatment(sample.design));
    let Some(arm) = weighted_arm.or_else(binary) else { return (None, vec![variation(solved)]) };
    if !sample.design.has_arms() {
        return of_arm(sample, arm, &sample.predictions[0]);
    }
    // Either the arm or the control may be scarce among some rows, whatever the other arms are.
    let (design, shares) = (sample.design, propensities(sample));
    let controls = design.controls();
    let (overlap, own) = of_arm(sample, arm, &shares[1]);
    let (_, of_control) = of_arm(sample, Arm { values: &controls, ..arm }, &shares[0]);
    let fails = |findings: &[Finding]| findings.iter().any(Finding::is_fault);
    (overlap, if fails(&of_control) && !fails(&own) { of_control } else { own })
}

fn of_arm(sample: Sample, arm: Arm, propensities: &[f64]) -> (Option<Overlap>, Vec<Finding>) {
    let weighted_arm = sample.arm();
    let in_arm = |value: f64| {
        let rows = sample.all().filter(move |&i| sample.of(arm.values, i) == value);
        rows.map(|i| propensities[i])
    };
    let allowed = sample.clip()..=1.0 - sample.clip();
    let outside = || propensities.iter().filter(|p| !allowed.contains(p)).count();
    let overlap = Overlap {
        control: Histogram::new(in_arm(0.0), 0.0, 1.0, BINS),
        treated: Histogram::new(in_arm(1.0), 0.0, 1.0, BINS),
        clipped: weighted_arm.map_or(0, |_| outside()),
        clip: Some(sample.clip()),
    };

    let rate = sample.mean(|i| sample.of(arm.values, i));
    // A row lacks counterparts in an arm that is scarce there, and far scarcer than in the table.
    // The share of an arm among such rows must bear that out, since a learner's noise alone can
    // take a rare arm's propensity to zero.
    let lone_among = |lacking: f64, whose: &dyn Fn(usize) -> f64| {
        let chance = |p: f64| if lacking == 1.0 { p } else { 1.0 - p };
        let odds = (chance(rate) / chance(1.0 - rate)).min(1.0) / EXTREME_ODDS;
        let least = odds / (1.0 + odds);
        let lone = |i: usize| f64::from(chance(propensities[i]) < least);
        let found = sample.mean(|i| lone(i) * chance(sample.of(arm.values, i)));
        let is_borne_out = found <= 2.0 * least * sample.mean(lone);
        if is_borne_out { sample.mean(|i| lone(i) * whose(i)) } else { 0.0 }
    };
    let lone = if arm.one_sided {
        lone_among(0.0, &|i| sample.of(arm.values, i) / rate)
    } else {
        lone_among(0.0, &|_| 1.0) + lone_among(1.0, &|_| 1.0)
    };
    let share = overlap.clipped as f64 / propensities.len() as f64;
    let chance = 1.0 / (propensities.len() as f64).sqrt();

    let (weighted, is_poor) = (weighted_arm.is_some(), lone > MOST_EXTREME + chance);
    let kind = Kind::Overlap { lone, treated_only: arm.one_sided, weighted };
    let mut findings = vec![match is_poor && weighted {
        true => kind
            .warning()
            .remedy("where", "")
            .remedy("model", unweighted(sample))
            .remedy("trim", "0.1"),
        false => kind.check(!is_poor),
    }];
    if share > MOST_CLIPPED + chance {
        findings.retain(Finding::is_fault);
        let is_too_wide = sample.clip() > rate.min(1.0 - rate) / 5.0 && !is_poor;
        let clipping = Kind::Clipping { share, clip: sample.clip(), is_too_wide }.warning();
        findings.push(match is_too_wide {
            true => clipping.remedy("clip", ""),
            false => clipping.remedy("where", "").remedy("model", unweighted(sample)),
        });
    }
    (Some(overlap), findings)
}

fn variation(solved: &Solved) -> Finding {
    let left = (1.0 - solved.sums.quality().r2_treatment).min(1.0);
    let check = Kind::Variation { left }.check(left >= LEAST_VARIATION);
    if check.is_fault() { check.remedy("exclude", "") } else { check }
}
