//! The rows that drive the estimate most.

use super::{compression, percent};
use crate::infer::estimator::Solved;
use crate::infer::{Check, Influence, Topic, models};

const LISTED: usize = 10;
/// With this many rows' worth of variance, even very unequal rows give a normal estimate.
const ENOUGH_ROWS: f64 = 100.0;

pub fn examine(solved: &Solved) -> (Vec<Influence>, Check) {
    let (sample, theta) = (solved.sample, solved.estimate.theta);
    let score = |i: usize| sample.weight(i) * (solved.terms)(i).score(theta);
    let mut squares: Vec<(f64, usize)> = sample.all().map(|i| (score(i).powi(2), i)).collect();
    let total = squares.iter().map(|&(square, _)| square).sum::<f64>().max(f64::MIN_POSITIVE);
    let effective_rows = squares.iter().map(|&(x, _)| (x / total).powi(2)).sum::<f64>().recip();

    let rows = squares.len();
    let top = rows.div_ceil(100);
    let kept = top.max(LISTED).min(rows);
    let descending = |p: &(f64, usize), q: &(f64, usize)| q.0.total_cmp(&p.0).then(p.1.cmp(&q.1));
    squares.select_nth_unstable_by(kept - 1, descending);
    squares.truncate(kept);
    squares.sort_unstable_by(descending);

    let influence = |&(square, i): &(f64, usize)| Influence {
        file_row: sample.of(&sample.design.file_rows, i),
        shift: score(i) / (solved.sums.a - sample.weight(i) * (solved.terms)(i).a),
        variance_share: square / total,
    };
    let mut listed: Vec<Influence> =
        squares.iter().take(LISTED).map(influence).filter(|row| row.shift.is_finite()).collect();
    listed.sort_by(|p, q| q.shift.abs().total_cmp(&p.shift.abs()));

    let share = squares[..top].iter().map(|&(square, _)| square).sum::<f64>() / total;
    let finding = match top {
        1 => format!("one row gives {} of the variance", percent(share)),
        _ => format!("1% of rows give {} of the variance", percent(share)),
    };
    // With normal residuals the top 1% give about a fifth, and by chance more in a small table.
    let check = if share > 0.4 + 4.0 / (rows as f64).sqrt() && effective_rows < ENOUGH_ROWS {
        let (suspects, remedy) = match models::of(solved.model).arm(sample.design) {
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
