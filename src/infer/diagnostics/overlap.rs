//! Whether rows that are alike in their features still differ in their treatment.

use super::unweighted;
use crate::design::is_binary;
use crate::finding::{Finding, Kind};
use crate::infer::Overlap;
use crate::infer::estimands::Arm;
use crate::infer::question::Solved;
use crate::numeric::Histogram;

const BINS: usize = 25;
/// A row lacks counterparts when its odds are this many times the table's, or as many times less.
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
    let propensities = &sample.predictions[0];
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
    let at_odds = |ratio: f64| ratio * rate / (ratio * rate + 1.0 - rate);
    let (low, high) = (at_odds(EXTREME_ODDS.recip()), at_odds(EXTREME_ODDS));
    let lone = if arm.one_sided {
        sample.mean(|i| sample.of(arm.values, i) * f64::from(propensities[i] > high)) / rate
    } else {
        sample.mean(|i| f64::from(!(low..=high).contains(&propensities[i])))
    };
    let share = overlap.clipped as f64 / propensities.len() as f64;
    let chance = 1.0 / (propensities.len() as f64).sqrt();

    let (weighted, is_poor) = (weighted_arm.is_some(), lone > MOST_EXTREME + chance);
    let kind = Kind::Overlap { lone, treated_only: arm.one_sided, weighted };
    let mut findings = vec![match is_poor && weighted {
        true => kind.warning().remedy("where", "").remedy("model", unweighted(sample)),
        false => kind.check(!is_poor),
    }];
    if share > MOST_CLIPPED + chance {
        findings.retain(Finding::is_fault);
        let clipping = Kind::Clipping { share, clip: sample.clip() }.warning();
        findings.push(clipping.remedy("clip", "").remedy("where", ""));
    }
    (Some(overlap), findings)
}

fn variation(solved: &Solved) -> Finding {
    let left = (1.0 - solved.sums.quality().r2_treatment).min(1.0);
    let check = Kind::Variation { left }.check(left >= LEAST_VARIATION);
    if check.is_fault() { check.remedy("exclude", "") } else { check }
}
