//! The rows that drive the estimate most.

use super::{is_positive, unweighted};
use crate::finding::{Finding, Kind};
use crate::infer::Influence;
use crate::infer::effects::Effects;
use crate::infer::sample::Sample;

const LISTED: usize = 10;
/// With this many rows' worth of variance, even very unequal rows give a normal estimate.
const ENOUGH_ROWS: f64 = 100.0;

pub fn examine(sample: Sample, effects: Effects) -> (Vec<Influence>, Finding) {
    let effect = effects.first();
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
    // With normal residuals the top 1% give about a fifth, and by chance more in a small table.
    let passed = share <= 0.4 + 4.0 / (rows as f64).sqrt() || effective_rows >= ENOUGH_ROWS;
    let (weighted, positive) = (sample.arm().is_some(), is_positive(&sample.design.outcome));
    let check = Kind::Influence { one_row: top == 1, share, weighted, positive }.check(passed);
    (
        listed,
        if weighted {
            check.remedy("model", unweighted(sample))
        } else {
            check.remedy("derive", "")
        },
    )
}
