//! Whether rows that are alike in their features still differ in their treatment.

use super::percent;
use crate::design::is_binary;
use crate::infer::estimands::Arm;
use crate::infer::question::Solved;
use crate::infer::{Check, Overlap, Topic};
use crate::numeric::Histogram;

const BINS: usize = 25;
/// A row lacks counterparts when its odds are this many times the table's, or as many times less.
const EXTREME_ODDS: f64 = 20.0;
const MOST_EXTREME: f64 = 0.1;
const MOST_CLIPPED: f64 = 0.05;
const LEAST_VARIATION: f64 = 0.02;

pub fn examine(solved: &Solved, warnings: &mut Vec<String>) -> (Option<Overlap>, Check) {
    let sample = solved.sample;
    let weighted_arm = sample.arm();
    let binary = || is_binary(&sample.design.treatment).then(|| Arm::treatment(sample.design));
    let Some(arm) = weighted_arm.or_else(binary) else { return (None, variation(solved)) };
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
    };

    let rate = sample.mean(|i| sample.of(arm.values, i));
    let at_odds = |ratio: f64| ratio * rate / (ratio * rate + 1.0 - rate);
    let (low, high) = (at_odds(EXTREME_ODDS.recip()), at_odds(EXTREME_ODDS));
    let (extreme, whose) = if arm.one_sided {
        let lone = sample.mean(|i| sample.of(arm.values, i) * f64::from(propensities[i] > high));
        (lone / rate, "treated rows")
    } else {
        (sample.mean(|i| f64::from(!(low..=high).contains(&propensities[i]))), "rows")
    };
    let finding =
        format!("{} of {whose} have hardly any like them in the other arm", percent(extreme));
    let clipped = overlap.clipped as f64 / propensities.len() as f64;
    let chance = 1.0 / (propensities.len() as f64).sqrt();

    let mut faults = Vec::new();
    if extreme > MOST_EXTREME + chance {
        let advice = match weighted_arm {
            Some(_) => format!(
                "{finding}, so the estimate extrapolates. Keep the comparable rows with --where, or \
                 use --model {}, which gives the others little weight.",
                if solved.sample.question.plan.model.is_instrumented() { "pliv" } else { "plr" }
            ),
            None => format!(
                "{finding}. They get little weight, so the estimate says little about them. Check \
                 that no feature is a consequence of the treatment."
            ),
        };
        warnings.extend(weighted_arm.map(|_| format!("Poor overlap: {advice}")));
        faults.push(Topic::Overlap.fail("poor overlap", advice));
    }
    if clipped > MOST_CLIPPED + chance {
        let advice = format!(
            "{} of the propensities were clipped to [{}, {}], which can bias the estimate. See \
             whether it holds with a smaller --clip, or keep the comparable rows with --where.",
            percent(clipped),
            allowed.start(),
            (allowed.end() * 1e12).round() / 1e12
        );
        warnings.push(format!("Heavy clipping: {advice}"));
        faults.push(Topic::Overlap.fail("heavy clipping", advice));
    }
    let sound = || {
        Topic::Overlap.pass(
            "the arms overlap",
            format!("{} of {whose} have some like them in the other arm.", percent(1.0 - extreme)),
        )
    };
    (Some(overlap), faults.into_iter().next().unwrap_or_else(sound))
}

fn variation(solved: &Solved) -> Check {
    let left = (1.0 - solved.sums.quality().r2_treatment).min(1.0);
    let finding = format!("The features leave {} of the treatment's variance", percent(left));
    if left < LEAST_VARIATION {
        Topic::Overlap.fail(
            "the features nearly fix the treatment",
            format!(
                "{finding}, so small errors in predicting it can bias the estimate. Use --exclude on \
                 any feature that restates the treatment or follows from it."
            ),
        )
    } else {
        Topic::Overlap
            .pass("the treatment varies enough", format!("{finding} to estimate the effect from."))
    }
}
