//! Whether the folds agree on the effect.

use crate::infer::wald::Wald;
use crate::infer::{Check, Topic};

const ALARM: f64 = 0.005;

/// Takes each fold's score statistic at the pooled θ̂, which unlike the fold's own estimate and
/// error stays well behaved in a small fold.
pub fn check(folds: &[f64]) -> Check {
    if folds.len() < 2 {
        return Topic::Folds.skip(
            "one split, no folds to compare",
            "Only part of the rows is held out. Use --repeats to see how much the split matters.",
        );
    }
    let p = Wald { statistic: folds.iter().sum(), freedom: folds.len() - 1 }.p_value();
    if p < ALARM {
        Topic::Folds.fail(
            "folds disagree",
            format!(
                "The folds' estimates differ by more than their standard errors allow (p < {ALARM}). \
                 Use --repeats to average over splits, and --cluster if rows are dependent. If the \
                 folds are your own, the effect may differ between them: try --groups."
            ),
        )
    } else {
        Topic::Folds.pass(
            "folds agree",
            format!(
                "The folds' estimates differ no more than chance would have them (p = {p:.2}). Use \
                 --repeats to see how much the split matters."
            ),
        )
    }
}
