//! What is said of the penalty's pull wherever an estimate has γ above zero.

use crate::event::{FitResult, GammaPoint, RunState};
use crate::infer::Estimate;

/// For intervals at several values of γ, or from several runs.
pub const GAMMA_CAVEAT: &str = "γ pulls the estimate toward zero, which the interval ignores.";

/// The same with the size of the pull, for a fit whose own γ is above zero.
pub fn gamma_caveat(fit: &FitResult) -> Option<String> {
    let estimate = fit.analysis.estimate;
    let size = match estimate.distance_from(fit.plain) {
        ..0.1 => " (here <0.1 se),".into(),
        moved if estimate.theta.abs() < fit.plain.theta.abs() => format!(" (here {moved:.1} se),"),
        _ => ",".into(),
    };
    is_coordinated(fit).then(|| GAMMA_CAVEAT.replace(',', &size))
}

pub fn is_coordinated(fit: &FitResult) -> bool {
    fit.gamma.is_some_and(|gamma| gamma.value > 0.0)
}

pub fn gamma_warnings(state: &RunState, point: &GammaPoint) -> Vec<String> {
    let Some(plain) = state.gamma(0.0, point.penalty) else { return Vec::new() };
    let pairs = [
        ("networks'", Some((point.networks, plain.networks))),
        ("stack's", point.stack.zip(plain.stack)),
    ];
    let warning = |(whose, pair): (&str, Option<(Estimate, Estimate)>)| {
        let moved = pair.and_then(|(estimate, plain)| estimate.far_shift(plain))?;
        Some(format!("γ moved the {whose} estimate {moved:.1} standard errors from plain DML's."))
    };
    pairs.into_iter().filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::ChosenGamma;

    #[test]
    fn the_caveat_gives_the_size_of_the_pull_and_only_above_zero() {
        let caveat = |value, theta| {
            let gamma = Some(ChosenGamma { value, penalty: Default::default(), tuned: true });
            let plain = Estimate::new(8.0, 2.0);
            let mut fit = FitResult { gamma, plain, ..FitResult::default() };
            fit.analysis.estimate = Estimate::new(theta, 2.0);
            gamma_caveat(&fit)
        };
        assert_eq!(caveat(0.0, 8.0), None);
        assert!(caveat(0.3, 8.0).unwrap().contains("toward zero (here <0.1 se), which"));
        assert!(caveat(3.0, 5.0).unwrap().contains("(here 1.5 se)"));
        assert_eq!(caveat(3.0, 9.0).unwrap(), GAMMA_CAVEAT);
    }
}
