//! The figures of a difference in differences: its effects over time, and their exposure to trends.

use serde_json::Value;

use super::fit::{beside, joint};
use super::{Record, estimate, span};
use crate::design::Schedule;
use crate::event::FitResult;
use crate::infer::{Breakdown, CellEffect, JointEstimate, OverTime, PreTest};
use crate::report::Report;
use crate::report::grid::Cell;
use crate::report::numbers::{number, p_value, percent};
use crate::report::sections::over_time::comparison_units;
use crate::words::count;

/// The breaks in parallel trends that are tabled, as multiples of the largest before the treatment.
const MULTIPLES: [f64; 4] = [0.25, 0.5, 1.0, 2.0];

/// Any fit has these figures, so that runs of all models can stand side by side.
pub(super) fn record(report: &Report, fit: &FitResult) -> Record {
    let (schedule, found) = (report.description.schedule.as_ref(), fit.analysis.over_time.as_ref());
    let both = schedule.zip(found);
    let anticipation = schedule.map(|own| own.anticipation).filter(|&periods| periods > 0);
    Record::default()
        .value("did", both.map(|(schedule, found)| whole(report, fit, schedule, found)))
        .text("Compared with", schedule.map(comparison_units))
        .text("Anticipation", anticipation.map(|periods| Cell::count(periods as usize)))
        .text("Cohorts", schedule.map(|own| Cell::count(own.starts().count())))
        .text("Periods", schedule.map(|own| Cell::count(own.periods.len())))
        .text(
            "Pre-trends, p",
            found.and_then(|own| own.pre_test).map(|test| Cell::number(test.p_value, p_value)),
        )
}

fn whole(report: &Report, fit: &FitResult, schedule: &Schedule, found: &OverTime) -> Record {
    let cell = |cell: &CellEffect| {
        Record::default()
            .value("group", place(&schedule.label(cell.cohort)))
            .value("at", place(&schedule.label(cell.period)))
            .and(beside(fit, cell.estimate))
    };
    let test = |test: PreTest| {
        Record::default()
            .value("statistic", test.statistic)
            .value("df", test.freedom)
            .value("p_value", test.p_value)
    };
    let mut record = Record::default()
        .value("time", &schedule.time)
        .value("unit", &schedule.unit)
        .value("units", schedule.units())
        .value("comparison", report.plan.comparison)
        .value("anticipation", report.plan.anticipation)
        .value("base", report.plan.base);
    for (key, own) in
        [("event", &found.event), ("group", &found.group), ("calendar", &found.calendar)]
    {
        record = record
            .value(key, effects(fit, own, ""))
            .value(&format!("{key}_overall"), beside(fit, own.overall));
    }
    record
        .value("cells", Vec::from_iter(found.cells.iter().map(cell)))
        .value("pre_test", found.pre_test.map(test))
        .value("twfe", found.fixed_effects.map(|own| beside(fit, own)))
        .value("sensitivity", sensitivity(fit, found))
}

/// A time as a number, where it is one.
fn place(label: &str) -> Value {
    label.parse().map_or_else(|_| label.into(), Value::Number)
}

/// `heading` says what their labels are.
pub fn effects(fit: &FitResult, breakdown: &Breakdown, heading: &str) -> Vec<Record> {
    let record = |effect: &JointEstimate| {
        Record::default()
            .figure("at", heading, place(&effect.label), |_| effect.label.clone())
            .figure("units", "units", effect.rows, count)
            .and(joint(effect, fit.analysis.estimate.se, fit.level))
    };
    breakdown.effects.iter().map(record).collect()
}

/// A last row for the table of [`effects`].
pub fn average(fit: &FitResult, breakdown: &Breakdown, heading: &str) -> Record {
    Record::default()
        .text(heading, ["average"])
        .text("units", [""])
        .and(estimate(breakdown.overall, fit.analysis.estimate.se, fit.level))
        .text("joint band", [""])
        .text("", None::<&str>)
}

fn sensitivity(fit: &FitResult, found: &OverTime) -> Record {
    let (bound, estimate) = (found.bound, fit.analysis.estimate);
    let breakdown = bound.breakdown(estimate);
    Record::default()
        .value("drift", bound.drift(estimate))
        .value("largest_step", bound.step.map(|step| step.size))
        .value("breakdown", breakdown.map(|[of_estimate, _]| of_estimate))
        .value("breakdown_of_ci", breakdown.map(|[_, of_interval]| of_interval))
        .value("bounds", bounds(fit, found))
}

pub fn bounds(fit: &FitResult, found: &OverTime) -> Vec<Record> {
    let estimate = fit.analysis.estimate;
    let interval = format!("their {} interval", percent(fit.level));
    let record = |multiple: f64| {
        let ([bounds, wider], show) =
            (found.bound.at(estimate, multiple)?, |ends| span(ends, estimate.se));
        let record = Record::default()
            .figure("m", "M", multiple, number)
            .figure("bounds", "bounds", bounds, show)
            .figure("bounds_ci", &interval, wider, show);
        Some(record)
    };
    MULTIPLES.into_iter().filter_map(record).collect()
}
