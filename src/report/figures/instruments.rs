//! The figures of a fit's instruments, with the features learned and by least squares.

use serde_json::json;

use super::fit::beside;
use super::{Entry, Record, estimate};
use crate::design::Treatment;
use crate::event::FitResult;
use crate::infer::{ConfidenceSet, Estimate, FirstStage, OverIdentification, Stages};
use crate::report::Report;
use crate::report::grid::Cell;
use crate::report::numbers::{fixed, p_value};
use crate::report::words::{capitalised, with_levels};

type Stage = fn(&Stages) -> Option<Estimate>;

/// Any fit has these figures, so that runs can stand side by side.
pub(super) fn record(report: &Report, fit: &FitResult) -> Record {
    let stage = fit.analysis.first_stage.as_ref();
    let two_stage = fit.two_stage.as_ref().map(|own| {
        let first_stage = values(report, &own.first_stage);
        beside(fit, own.estimate).value("first_stage", first_stage)
    });
    Record::default()
        .value("first_stage", stage.map(|own| values(report, own)))
        .and(tests(stage, "First-stage F", "Over-identification, p"))
        .value("tsls", two_stage)
}

/// A column of the journal's table of instruments.
pub fn column(report: &Report, fit: &FitResult) -> Record {
    let block =
        |stage: Option<&FirstStage>, estimate: Option<Estimate>, [method, prefix]: [&str; 2]| {
            let entries = |name: &str, of: Stage, cell: fn(Cell) -> Cell| -> Vec<Entry> {
                let all = stage.into_iter().flat_map(|own| each(report, own, of));
                let entry = |(instrument, own): (&Treatment, Estimate)| {
                    let label = format!("{prefix}{name}: {}", named(instrument));
                    (capitalised(&label), Cell::starred(own, own.se).map(cell).into())
                };
                all.map(entry).collect()
            };
            let label = |name| capitalised(&format!("{prefix}{name}"));
            Record::default()
                .rule()
                .text(method, estimate.into_iter().flat_map(|own| Cell::starred(own, own.se)))
                .value("", ())
                .listed(entries("first stage", |own| own.first, Cell::in_other_units))
                .value("", ())
                .listed(entries("reduced form", |own| own.reduced, |cell| cell))
                .and(tests(stage, &label("first-stage F"), &label("over-identification, p")))
        };
    let clusters = &report.description.clusters;
    let (own, linear) = (&fit.analysis, fit.two_stage.as_ref());
    let (stage, estimate) = linear.map(|own| (&own.first_stage, own.estimate)).unzip();
    Record::default()
        .text("Outcome", [&report.description.outcome])
        .text("Treatment", [&report.description.treatment])
        .and(block(own.first_stage.as_ref(), Some(own.estimate), ["Double machine learning", ""]))
        .and(block(stage, estimate, ["Two-stage least squares", "linear "]))
        .rule()
        .text("Clustered by", (!clusters.is_empty()).then(|| clusters.join(", ")))
        .text("Observations", [Cell::count(own.rows)])
}

fn tests(stage: Option<&FirstStage>, strength: &str, agreement: &str) -> Record {
    let test = stage.and_then(|own| own.over_identification);
    Record::default()
        .text(strength, stage.map(|own| Cell::number(own.f, |_| f_statistic(own))))
        .text(agreement, test.map(|own| Cell::number(own.p_value, p_value)))
}

/// With the levels that an indicator compares.
pub fn named(instrument: &Treatment) -> String {
    with_levels(&instrument.name, instrument.levels.as_ref(), false)
}

fn each<'a>(
    report: &Report<'a>,
    stage: &'a FirstStage,
    of: Stage,
) -> impl Iterator<Item = (&'a Treatment, Estimate)> + use<'a> {
    let all = report.description.encoded_instruments.iter().zip(&stage.stages);
    all.filter_map(move |(instrument, own)| Some((instrument, of(own)?)))
}

pub fn f_statistic(stage: &FirstStage) -> String {
    match stage.f {
        f if f > 1e6 => "over 1,000,000".into(),
        f => fixed(f, if f < 100.0 { 2 } else { 0 }),
    }
}

fn values(report: &Report, stage: &FirstStage) -> Record {
    // A list of intervals, in which null is an infinite end.
    let pieces = |set| match set {
        ConfidenceSet::Between(low, high) => json!([[low, high]]),
        ConfidenceSet::Outside(low, high) => json!([[null, low], [high, null]]),
        ConfidenceSet::Everything => json!([[null, null]]),
    };
    let set = stage.is_weak().then(|| stage.anderson_rubin.map_or(json!([]), pieces));
    let list = |of: Stage| {
        let record = |(instrument, own): (&Treatment, Estimate)| {
            let names = Record::default().value("instrument", &instrument.name);
            names.value("label", named(instrument)).and(estimate(own, own.se, report.level()))
        };
        Vec::from_iter(each(report, stage, of).map(record))
    };
    let test = |OverIdentification { statistic, freedom, p_value }| json!({ "statistic": statistic, "df": freedom, "p_value": p_value });
    Record::default()
        .value("f", stage.f)
        .value("weak", stage.is_weak())
        .value("anderson_rubin", set)
        .value("effects", list(|own| own.first))
        .value("reduced_form", list(|own| own.reduced))
        .value("over_identification", stage.over_identification.map(test))
}
