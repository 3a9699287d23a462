//! The figures of a sweep: its fits, the choices that they share, and its placebos.

use serde_json::{Map, Value, json};

use super::{Record, estimate};
use crate::event::{Point, Sweeping};
use crate::finding::Severity;
use crate::report::grid::{Cell, Grid};
use crate::report::numbers::p_value;
use crate::report::sweep::{self, Curve, Slice};
use crate::report::{Report, texts};
use crate::spec::{Entry, Layout, Variant};
use crate::words::count;

/// The estimate at the top is that of the median fit.
pub(super) fn record(report: &Report, sweep: &Sweeping) -> Record {
    let (curve, layout) = (Curve::of(sweep), &*sweep.layout);
    let (placebos, fits): (Vec<_>, Vec<_>) = sweep.points().partition(Point::is_placebo);
    let describe = |all: Vec<Point>| Vec::from_iter(all.iter().map(|own| fit(layout, own)));
    let refused = sweep.refused().map(|(entry, why)| about(layout, entry).value("error", why));
    let median = curve.as_ref().map(|own| own.middle);
    let checks = sweep::placebo_checks(sweep);
    Record::default()
        .value("sweep_of", report.plan.sweep.as_ref().map(|own| &own.of))
        .value("table", &report.description.table)
        .value("outcome", &report.description.outcome)
        .value("treatment", &report.description.treatment)
        .and(median.map_or_default(|own| estimate(own.estimate, 1.0, own.level).unshown()))
        .value("verdict", curve.as_ref().map(Curve::verdict))
        .value("placebos_pass", (!checks.is_empty()).then(|| checks.iter().all(|own| own.0)))
        .value("reading", sweep::reading(sweep))
        .value("fits", describe(fits))
        .value("placebos", describe(placebos))
        .value("refused", Vec::from_iter(refused))
}

/// What sets a fit apart.
fn about(layout: &Layout, entry: &Entry) -> Record {
    let typed = |((setting, value), is_numeric): ((&str, &str), bool)| {
        let number = value.parse().ok().filter(|_| is_numeric);
        (setting.to_owned(), number.map_or_else(|| value.into(), Value::Number))
    };
    let (settings, placebo) = match &entry.variant {
        Variant::Choices(choices) => {
            let all = layout.settings(choices).zip(layout.axes.iter().map(|own| own.is_numeric()));
            (Value::Object(Map::from_iter(all.map(typed))), None)
        }
        Variant::Shuffled(number) => (json!({ "shuffle": number }), Some("shuffled")),
        Variant::Outcome(name) => (json!({ "outcome": name }), Some("outcome")),
    };
    let command = (placebo != Some("shuffled")).then(|| entry.spec.command());
    let record = Record::default().value("settings", settings).value("command", command);
    match placebo {
        Some(kind) => record.value("placebo", kind),
        None => record.value("own", entry.is_own).value("dropped", &entry.dropped),
    }
}

fn fit(layout: &Layout, point: &Point) -> Record {
    about(layout, point.entry)
        .and(estimate(point.estimate, point.estimate.se, point.level))
        .value("level", point.level)
        .value("rows", point.rows)
        .value("warnings", texts(point.warnings, Severity::Warning))
}

/// Rows are shown where they differ.
fn table(title: &str, layout: &Layout, points: &[Point], like: impl Fn(&Point) -> f64) -> Grid {
    let has_rows = points.iter().any(|own| own.rows != points[0].rows);
    let line = |point: &Point| {
        let marks = [
            (point.entry.is_own && layout.axes[0].usual.is_none(), " (the run)"),
            (!point.warnings.is_empty(), " !"),
        ];
        let marks = marks.into_iter().filter(|own| own.0).map(|own| own.1);
        Record::default()
            .text("fit", [sweep::label(layout, point.entry) + &String::from_iter(marks)])
            .and(estimate(point.estimate, like(point), point.level))
            .figure("", "p", point.estimate.p_value(), p_value)
            .optional("", "rows", has_rows.then_some(point.rows), count)
    };
    let mut grid = Grid::of_rows(title, points.iter().map(line));
    if points.iter().any(|own| !own.warnings.is_empty()) {
        grid.note("A fit with ! has a warning.");
    }
    grid
}

/// The curve, its summary by choice, and the placebos.
pub fn tables(sweep: &Sweeping) -> [Option<Grid>; 3] {
    let (curve, layout) = (Curve::of(sweep), &*sweep.layout);
    let fits = curve.as_ref().map(|curve| {
        let mut grid = table("Specification curve", layout, &curve.points, |own| curve.like(own));
        let mut dropped = Vec::from_iter(curve.points.iter().flat_map(|own| &own.entry.dropped));
        dropped.sort();
        dropped.dedup();
        for name in dropped {
            grid.note(format!("Fits that have no use for the run's --{name} go without it."));
        }
        grid
    });
    let placebos = Vec::from_iter(sweep.placebos());
    let placebos =
        (!placebos.is_empty()).then(|| table("Placebos", layout, &placebos, |own| own.estimate.se));
    [fits, curve.as_ref().and_then(|curve| by_choice(layout, curve)), placebos]
}

/// With one setting, or with fits in different units, it would add nothing.
fn by_choice(layout: &Layout, curve: &Curve) -> Option<Grid> {
    let show = |theta| Cell::amount(theta, curve.middle.estimate.se);
    let line = |setting: &str, Slice { label, points }: Slice| {
        let [low, median, high] = sweep::range(&points);
        let found = points.iter().filter(|own| own.finds_effect()).count();
        Record::default()
            .text("choice", [format!("{setting} {label}")])
            .figure("", "fits", points.len(), count)
            .figure("", "with an effect", found, count)
            .figure("", "lowest", low, show)
            .figure("", "median", median, show)
            .figure("", "highest", high, show)
    };
    let lines = layout.axes.iter().enumerate().flat_map(|(at, axis)| {
        let slices = curve.slices(at);
        let is_telling = slices.iter().filter(|own| own.points.len() > 1).count() > 1;
        slices.into_iter().filter(move |_| is_telling).map(|own| line(&axis.setting, own))
    });
    let lines = Vec::from_iter(lines);
    (!lines.is_empty() && layout.asks_one_question()).then(|| Grid::of_rows("By choice", lines))
}
