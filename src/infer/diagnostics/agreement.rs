//! Whether the folds agree on the effect.

use crate::finding::{Finding, Kind, Severity};
use crate::infer::wald::Wald;

const ALARM: f64 = 0.005;

/// Takes each fold's score statistic at the pooled θ̂, which unlike the fold's own estimate and
/// error stays well behaved in a small fold.
pub fn check(folds: &[f64], is_two_way: bool) -> Finding {
    if is_two_way {
        return Kind::FoldsShareClusters.with(Severity::Skipped).remedy("repeats", "");
    }
    if folds.len() < 2 {
        return Kind::OneSplit.with(Severity::Skipped).remedy("repeats", "");
    }
    let p = Wald { statistic: folds.iter().sum(), freedom: folds.len() - 1 }.p_value();
    Kind::FoldAgreement { p }.check(p >= ALARM).remedy("repeats", "").remedy("cluster", "")
}
