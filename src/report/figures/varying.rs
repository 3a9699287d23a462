//! The figures of who benefits: the test, the quintiles, the features that matter and the rule.

use super::fit::beside;
use super::{Record, estimate};
use crate::design::Code;
use crate::event::FitResult;
use crate::infer::Estimate;
use crate::infer::varying::{Condition, Modifier, Part, Rule, Span, Varying};
use crate::report::grid::Cell;
use crate::report::numbers::{aligned_percent, p_value};
use crate::report::{Report, varying as words};
use crate::words::count;

/// Any fit has these figures, so that runs can stand side by side.
pub(super) fn record(report: &Report, fit: &FitResult) -> Record {
    let varying = fit.varying.as_ref();
    Record::default()
        .value("varying", varying.map(|own| whole(report, fit, own)))
        .text("Effects vary, p", varying.map(|own| Cell::number(own.p_value, p_value)))
}

fn whole(report: &Report, fit: &FitResult, varying: &Varying) -> Record {
    let point = |&(share, own): &(f64, Estimate)| {
        Record::default().value("at", share).and(estimate(own, own.se, fit.level))
    };
    let modifier = |own: &Modifier| importance(own).value("profile", profile(report, fit, own));
    let member = |(name, weight): &(String, f64)| {
        Record::default().value("name", name).value("weight", weight)
    };
    let [p5, p50, p95] = varying.percentiles;
    let codes = &report.description.codes;
    Record::default()
        .value("p_value", varying.p_value)
        .value("found", varying.found)
        .value("verdict", words::verdict(varying, fit.analysis.estimate.se))
        .value("rank_weighted", varying.rank_weighted.map(|own| estimate(own, own.se, fit.level)))
        .value("curve", Vec::from_iter(varying.curve.iter().map(point)))
        .value("predicted", Record::default().value("p5", p5).value("p50", p50).value("p95", p95))
        .value("quintiles", quintiles(fit, varying))
        .value("features", Vec::from_iter(varying.modifiers.iter().map(modifier)))
        .value("linear", slopes(codes, fit, varying))
        .value("linear_selected", varying.linear.is_selected)
        .value("rule", rule(report, fit, varying))
        .value("members", Vec::from_iter(varying.members.iter().map(member)))
}

/// An estimate, or as many figures with nothing in them.
fn if_known(own: Option<Estimate>, like: f64, level: f64) -> Record {
    let record = estimate(own.unwrap_or(Estimate::new(f64::NAN, f64::NAN)), like, level);
    if own.is_some() { record } else { record.unshown() }
}

fn part(fit: &FitResult, part: Part) -> Record {
    let like = fit.analysis.estimate.se;
    Record::default()
        .figure("n", "rows", part.rows, count)
        .figure("predicted", "predicted", part.predicted, |mean| Cell::amount(mean, like))
        .and(if_known(part.estimate, like, fit.level))
}

pub fn quintiles(fit: &FitResult, varying: &Varying) -> Vec<Record> {
    let record = |(&own, number): (&Part, usize)| {
        Record::default()
            .figure("quintile", "quintile", number, words::quintile_name)
            .and(part(fit, own))
    };
    varying.quintiles.iter().zip(1..).map(record).collect()
}

pub fn importance(modifier: &Modifier) -> Record {
    Record::default().figure("feature", "feature", &modifier.source, String::clone).figure(
        "importance",
        "importance",
        modifier.importance,
        aligned_percent,
    )
}

pub fn profile(report: &Report, fit: &FitResult, modifier: &Modifier) -> Vec<Record> {
    let codes = &report.description.codes;
    let record = |&(span, own): &(Span, Part)| {
        let heading = words::subject(&codes[span.feature]);
        Record::default()
            .figure("label", &heading, words::span(codes, span), |label| label)
            .and(part(fit, own))
    };
    modifier.profile.iter().map(record).collect()
}

pub fn slopes(codes: &[Code], fit: &FitResult, varying: &Varying) -> Vec<Record> {
    let record = |((name, own), (feature, _)): ((String, Estimate), &(usize, _))| {
        Record::default()
            .value("feature", &codes[*feature].source)
            .figure("label", "feature", name, |name| name)
            .and(estimate(own, own.se, fit.level))
            .text("p", [Cell::number(own.p_value(), p_value)])
    };
    words::slopes(codes, varying).into_iter().zip(&varying.linear.slopes).map(record).collect()
}

fn rule(report: &Report, fit: &FitResult, varying: &Varying) -> Record {
    let (policy, codes) = (&varying.policy, &report.description.codes);
    let condition = |&Condition { feature, cut, is_above }: &Condition| {
        let code = &codes[feature];
        let span =
            Span { feature, above: is_above.then_some(cut), up_to: (!is_above).then_some(cut) };
        Record::default()
            .value("feature", &code.source)
            .value("label", words::span(codes, span))
            .value("cut", (!code.is_two_valued).then_some(cut))
            .value("above", is_above)
    };
    let clauses = match &policy.rule {
        Rule::Any(_) => Vec::new(),
        Rule::Drawn(only, _) => vec![vec![condition(only)]],
        Rule::Where(all) => {
            all.iter().map(|own| Vec::from_iter(own.iter().map(condition))).collect()
        }
    };
    let [within, elsewhere] = match policy.rule {
        Rule::Any(share) => [share; 2],
        Rule::Where(_) => [1.0, 0.0],
        Rule::Drawn(_, chances) => chances,
    };
    let record = Record::default()
        .value("text", words::rule(report, policy))
        .value("clauses", clauses)
        .value("chance_within", within)
        .value("chance_elsewhere", elsewhere)
        .value("cost", report.plan.cost)
        .value("budget", report.plan.budget)
        .value("share", policy.share);
    words::gains(policy).into_iter().fold(record, |record, (key, _, own)| {
        record.value(key, own.map(|own| estimate(own, own.se, fit.level)))
    })
}

pub fn gains(fit: &FitResult, varying: &Varying) -> impl Iterator<Item = Record> {
    let record = |(name, own)| Record::default().text("gain over", [name]).and(beside(fit, own));
    words::distinct_gains(&varying.policy).map(record)
}
