//! The figures of a fit's lists: its effects and arms, its groups, its doses, and the rows it kept.

use super::fit::{joint, leftover};
use super::{Record, estimate};
use crate::event::FitResult;
use crate::infer::{DoseCurve, DosePoint, GroupEffects, JointEstimate, Labelled, Several, Trimmed};
use crate::report::Report;
use crate::report::grid::Cell;
use crate::report::listings::band_of;
use crate::report::numbers::number;
use crate::words::count;

/// Any fit has these figures, so that runs of all kinds can stand side by side.
pub(super) fn record(report: &Report, fit: &FitResult) -> Record {
    let list = |of: fn(&Several) -> &Vec<Labelled>| {
        let all = fit.several.iter().flat_map(of);
        Vec::from_iter(all.map(|own| labelled(own, fit.level)))
    };
    let groupings = Vec::from_iter(report.state.groups().map(|own| by_group(report, fit, own)));
    let is_plain = groupings.len() < 2;
    let doses = fit.analysis.curves.iter().flat_map(|curve| doses(curve, fit.level));
    let trimmed = fit.analysis.trimmed.as_ref();
    Record::default()
        .value("effects", effects(report, fit))
        .last(|figure| figure.is_detail = fit.several.is_none())
        .value("means", list(|own| &own.means))
        .value("contrasts", list(|own| &own.contrasts))
        .value("groups", groupings.first())
        .value("groupings", groupings)
        .last(|figure| figure.is_detail = is_plain)
        .value("dose", Some(Vec::from_iter(doses)).filter(|all| !all.is_empty()))
        .value("trim", trimmed.map(trim))
        .shown("Trimmed at", trimmed.map(|own| Cell::number(own.limit, number)))
}

fn about(outcome: &str, treatment: &str, label: &str) -> Record {
    Record::default().value("outcome", outcome).value("treatment", treatment).value("label", label)
}

fn labelled(own: &Labelled, level: f64) -> Record {
    let shown = JointEstimate { joint_band: band_of(&own.joint), ..own.joint.clone() };
    about(&own.outcome, &own.treatment, &own.joint.label)
        .and(joint(&shown, own.joint.estimate.se, level))
        .value("n", own.joint.rows)
}

fn effects(report: &Report, fit: &FitResult) -> Vec<Record> {
    let Some(several) = &fit.several else {
        let (outcome, treatment) = (&report.description.outcome, &report.description.treatment);
        let effect = |own: &JointEstimate| {
            about(outcome, treatment, if own.label.is_empty() { treatment } else { &own.label })
                .and(joint(own, own.estimate.se, fit.level))
        };
        return fit.analysis.effects(fit.level).iter().map(effect).collect();
    };
    let each = several.effects.iter().zip(&several.verdicts).map(|(own, verdict)| {
        let ratio = |all: &[Labelled]| {
            Some(ratio(all.iter().find(|other| other.is_about(own))?, fit.level))
        };
        labelled(own, fit.level)
            .value("risk_ratio", ratio(&several.log_risk_ratios))
            .value("odds_ratio", ratio(&several.log_odds_ratios))
            .value("leftover", verdict.leftover.as_ref().map(|own| leftover(own, fit.level)))
            .value("robustness_value", verdict.robustness_value)
    });
    each.collect()
}

/// From its logarithm. Its error is the delta method's, and its interval is that of the logarithm.
fn ratio(log: &Labelled, level: f64) -> Record {
    let own = log.joint.estimate;
    Record::default()
        .value("theta", own.theta.exp())
        .value("se", own.theta.exp() * own.se)
        .value("ci", own.interval(level).map(f64::exp))
        .value("p_value", own.p_value())
}

fn by_group(report: &Report, fit: &FitResult, groups: &GroupEffects) -> Record {
    let list = |key: &str, all: &[JointEstimate]| {
        let own = |own: &JointEstimate| {
            let named = Record::default().value(key, &own.label).value("n", own.rows);
            named.and(joint(own, own.estimate.se, fit.level))
        };
        Vec::from_iter(all.iter().map(own))
    };
    let whose = fit.several.as_ref().and_then(|all| all.effects.get(groups.effect));
    Record::default()
        .value("column", report.column_of(groups))
        .value("outcome", whose.map_or(&report.description.outcome, |own| &own.outcome))
        .value("label", whose.map_or(&report.description.treatment, |own| &own.joint.label))
        .value("effects", list("group", &groups.effects))
        .value("differences", list("label", &groups.differences))
        .value("equality_p_value", groups.equality_p_value)
}

pub fn doses(curve: &DoseCurve, level: f64) -> impl Iterator<Item = Record> {
    let like = curve.points.iter().map(|own| own.mean.estimate.se).fold(f64::INFINITY, f64::min);
    curve.points.iter().map(move |DosePoint { at, follows_gap, mean }| {
        Record::default()
            .value("outcome", &curve.outcome)
            .figure("at", "dose", *at, number)
            .figure("n", "rows near", mean.rows, count)
            .value("follows_gap", follows_gap)
            .and(estimate(mean.estimate, like, level))
            .figure("joint_ci", "joint band", mean.joint_band, |band| super::span(band, like))
    })
}

fn trim(own: &Trimmed) -> Record {
    Record::default()
        .value("limit", own.limit)
        .value("kept", own.kept)
        .value("dropped", own.dropped)
        .value("share_kept", own.share_kept)
        .value("features", Vec::from_iter(trimmed_features(own)))
}

pub fn trimmed_features(own: &Trimmed) -> impl Iterator<Item = Record> {
    own.features.iter().map(|(name, [kept, dropped])| {
        Record::default()
            .figure("feature", "", name, String::clone)
            .figure("kept", "mean if kept", *kept, number)
            .figure("dropped", "mean if dropped", *dropped, number)
    })
}
