//! The rows that drive the estimate most.

use super::{compression, percent};
use crate::infer::question::Solved;
use crate::infer::{Check, Influence, Topic};

const LISTED: usize = 10;
/// With this many rows' worth of variance, even very unequal rows give a normal estimate.
const ENOUGH_ROWS: f64 = 100.0;

pub fn examine(solved: &Solved) -> (Vec<Influence>, Check) {
    let (sample, effect) = (solved.sample, solved.effects.first());
    let square = |&i: &u32| effect.influence[i as usize].powi(2);
    let rows = effect.rows.len();
    let mut largest: Vec<u32> = (0..rows as u32).collect();
    let total = largest.iter().map(square).sum::<f64>().max(f64::MIN_POSITIVE);
    let effective_rows = largest.iter().map(|i| (square(i) / total).powi(2)).sum::<f64>().recip();

    let top = rows.div_ceil(100);
    let kept = top.max(LISTED).min(rows);
    let descending = |p: &u32, q: &u32| square(q).total_cmp(&square(p)).then(p.cmp(q));
    largest.select_nth_unstable_by(kept - 1, descending);
    largest.truncate(kept);
    largest.sort_unstable_by(descending);

    let influence = |i: &u32| Influence {
        file_row: sample.design.file_rows[effect.rows[*i as usize] as usize],
        shift: -effect.influence[*i as usize] / (1.0 - effect.leverage[*i as usize]),
        variance_share: square(i) / total,
    };
    let mut listed: Vec<Influence> =
        largest.iter().take(LISTED).map(influence).filter(|row| row.shift.is_finite()).collect();
    listed.sort_by(|p, q| q.shift.abs().total_cmp(&p.shift.abs()));

    let share = largest[..top].iter().map(square).sum::<f64>() / total;
    let finding = match top {
        1 => format!("one row gives {} of the variance", percent(share)),
        _ => format!("1% of rows give {} of the variance", percent(share)),
    };
    // With normal residuals the top 1% give about a fifth, and by chance more in a small table.
    let check = if share > 0.4 + 4.0 / (rows as f64).sqrt() && effective_rows < ENOUGH_ROWS {
        let (suspects, remedy) = match sample.arm() {
            Some(_) => ("errors and extreme propensities", "a larger --clip".into()),
            None => ("errors", format!("the outcome's {}", compression(&sample.design.outcome))),
        };
        Topic::Influence.fail(
            finding,
            format!(
                "The estimate and its standard error lean on a few rows. Check the most \
                 influential for {suspects}, and see whether the result holds without them \
                 (--where) or with {remedy}."
            ),
        )
    } else {
        Topic::Influence.pass(
            "no rows dominate",
            format!("Here {finding} of the estimate, which the interval can bear."),
        )
    };
    (listed, check)
}
