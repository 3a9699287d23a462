//! What γ and the correction did to an estimate, in words.

use super::Report;
use super::numbers::{number, number_like};
use super::words::first_names;
use crate::event::{FitResult, GammaPoint, RunState, Trial};
use crate::infer::{Estimate, is_found, is_lowered};
use crate::spec::Penalty;

/// For intervals at several values of γ, or from several runs.
pub const GAMMA_CAVEAT: &str = "Intervals ignore how far γ moves the estimate.";

/// The same for a fit whose own interval ignores it.
pub fn gamma_caveat(fit: &FitResult) -> Option<String> {
    let estimate = fit.analysis.estimate;
    let way = if estimate.theta.abs() < fit.plain.theta.abs() { "toward" } else { "away from" };
    let shift = match estimate.distance_from(fit.plain) {
        ..0.1 => "by under 0.1 se".into(),
        moved => format!("{moved:.1} se {way} zero"),
    };
    let is_ignored = fit.gamma.is_some_and(|gamma| gamma.value > 0.0 && !gamma.by_meter);
    (is_ignored && !fit.is_corrected())
        .then(|| format!("γ moved the estimate {shift}, which the interval ignores."))
}

/// Whether some of a study's intervals ignore it.
pub fn ignores_gamma(report: &Report) -> bool {
    let is_moved = |trial: &Trial| trial.gamma.is_some_and(|gamma| gamma > 0.0);
    let in_result = report.state.study.as_ref().is_some_and(|own| own.coordinated_share > 0.0);
    !report.plan.tunes_by_meter() && (in_result || report.state.trials.values().any(is_moved))
}

/// Whether γ or the correction made the estimate another than plain DML's.
pub fn is_coordinated(fit: &FitResult) -> bool {
    fit.is_corrected() || fit.gamma.is_some_and(|gamma| gamma.value > 0.0)
}

/// For a fit that was corrected for a bias that the meter found.
pub fn correction(fit: &FitResult) -> Option<String> {
    let own = fit.leftover.as_ref().filter(|own| own.applied && own.found)?;
    let names = Vec::from_iter(own.features.iter().take(3).map(|(name, _)| name.clone()));
    let through =
        (!names.is_empty()).then(|| format!(", most of all in {}", first_names(&names, 3)));
    Some(format!(
        "It is corrected for a bias of {} that the learners' errors left{}.",
        number_like(own.bias.theta, fit.analysis.estimate.se),
        through.unwrap_or_default()
    ))
}

/// What the values of γ that were tried do to the networks' leftover bias.
pub fn gamma_verdict(state: &RunState, penalty: Penalty) -> Option<String> {
    let plain = state.gamma(0.0, penalty)?;
    let (before, show) = (plain.leftover?, |bias: f64| number_like(bias, plain.networks.se));
    let tried = state.gammas.iter().filter(|own| own.penalty == penalty && own.gamma > 0.0);
    let mut tried = tried.filter_map(|own| Some((own, own.leftover?)));
    let (best, least) = tried.clone().min_by(|p, q| p.1.theta.abs().total_cmp(&q.1.theta.abs()))?;
    if !is_found(before, plain.networks) {
        return Some(match tried.find(|(own, bias)| is_found(*bias, own.networks)) {
            Some((own, _)) => {
                format!(
                    "Coordination has no bias to remove here, and γ = {} adds some.",
                    number(own.gamma)
                )
            }
            None => "Coordination changes nothing here: the meter finds no bias to remove.".into(),
        });
    }
    Some(match is_lowered(before, least, plain.networks) {
        true => format!(
            "Coordination helps: γ = {} takes the networks' bias from {} to {}.",
            number(best.gamma),
            show(before.theta),
            show(least.theta)
        ),
        false => {
            format!(
                "No γ that was tried does much for the networks' bias of {}.",
                show(before.theta)
            )
        }
    })
}

/// Why a point's estimate is the one at γ = 0, if it is.
pub fn why_unmoved(state: &RunState, point: &GammaPoint) -> Option<&'static str> {
    let plain = state.gamma(0.0, point.penalty).filter(|_| point.gamma > 0.0)?;
    if point.moved_folds == Some(0) {
        return Some("Training on never lowered this γ's loss, so the weights at γ = 0 were kept.");
    }
    let stays = point.stack?.distance_from(plain.stack?) < 0.01;
    (stays && point.networks.distance_from(plain.networks) > 0.1)
        .then_some("The stack gives these networks hardly any weight, so it does not move.")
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
    fn the_caveat_gives_the_size_and_the_way_of_a_move_that_the_interval_ignores() {
        let caveat = |value, theta, by_meter| {
            let gamma =
                Some(ChosenGamma { value, penalty: Default::default(), tuned: true, by_meter });
            let plain = Estimate::new(8.0, 2.0);
            let mut fit = FitResult { gamma, plain, ..FitResult::default() };
            fit.analysis.estimate = Estimate::new(theta, 2.0);
            gamma_caveat(&fit)
        };
        assert_eq!(caveat(0.0, 8.0, false), None);
        assert_eq!(caveat(3.0, 5.0, true), None);
        assert!(caveat(0.3, 8.0, false).unwrap().contains("by under 0.1 se, which"));
        assert!(caveat(3.0, 5.0, false).unwrap().contains("1.5 se toward zero"));
        assert!(caveat(3.0, 9.0, false).unwrap().contains("0.5 se away from zero"));
    }

    #[test]
    fn the_verdict_says_whether_some_gamma_removes_a_bias_or_adds_one() {
        let verdict = |biases: [f64; 3]| {
            let point = |(gamma, bias): (f64, f64)| GammaPoint {
                gamma,
                networks: Estimate::new(1.0 + bias, 0.05),
                leftover: Some(Estimate::new(bias, 0.02)),
                ..GammaPoint::default()
            };
            let mut state = RunState::default();
            state.gammas = [0.0, 1.0, 3.0].into_iter().zip(biases).map(point).collect();
            gamma_verdict(&state, Penalty::default()).unwrap()
        };
        assert!(verdict([0.01, 0.0, 0.02]).contains("changes nothing here"));
        assert!(verdict([0.01, 0.0, -0.3]).contains("γ = 3 adds some"));
        assert!(
            verdict([0.2, 0.05, -0.3])
                .contains("γ = 1 takes the networks' bias from 0.2000 to 0.0500")
        );
        assert!(verdict([0.2, 0.18, -0.3]).starts_with("No γ"));
    }
}
