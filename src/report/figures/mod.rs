//! Every figure that is reported, declared once: its key and value for JSON and CSV, and its label
//! and text for the summary, the journal's tables, the HTML page and the dashboard.

pub mod fit;
pub mod instruments;
pub mod over_time;
pub mod several;
pub mod study;
pub mod sweep;
pub mod varying;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Report;
use super::grid::{Cell, Grid};
use super::numbers::percent;
use crate::infer::{ConfidenceSet, Estimate};

/// The figures of one thing, such as a run, a fold or a group, in the order of its tables.
#[derive(Clone, Default)]
pub struct Record(Vec<Figure>);

#[derive(Clone, Default)]
struct Figure {
    /// Keys stay the same from release to release. Empty for text that restates other figures.
    key: String,
    value: Value,
    is_detail: bool,
    /// Most have one, and a figure that is not shown has none.
    entries: Vec<Entry>,
    opens_block: bool,
}

/// A label with one cell, or with an estimate over its standard error.
pub type Entry = (String, Vec<Cell>);

impl Record {
    /// A figure for programs and for people.
    fn figure<T: Serialize, C: Into<Cell>>(
        self,
        key: &str,
        label: &str,
        value: T,
        show: impl Fn(T) -> C,
    ) -> Self {
        self.optional(key, label, Some(value), show)
    }

    fn optional<T: Serialize, C: Into<Cell>>(
        self,
        key: &str,
        label: &str,
        value: Option<T>,
        show: impl Fn(T) -> C,
    ) -> Self {
        let (record, number) = (self.value(key, &value), json!(value).as_f64());
        record.shown(label, value.map(|value| show(value).into().showing(number)))
    }

    /// A figure for programs.
    fn value(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.push(Figure { key: key.into(), value: json!(value), ..Figure::default() });
        self
    }

    /// One for JSON alone, being too long or too obscure for a spreadsheet.
    fn detail(self, key: &str, value: impl Serialize) -> Self {
        self.value(key, value).last(|figure| figure.is_detail = true)
    }

    /// Shows the last figure to people.
    fn shown(self, label: &str, cells: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        let cells = Vec::from_iter(cells.into_iter().map(Into::into));
        self.listed((!cells.is_empty()).then(|| (label.into(), cells)))
    }

    /// Shows the last figure as any number of entries.
    fn listed(self, entries: impl IntoIterator<Item = Entry>) -> Self {
        self.last(|figure| figure.entries = entries.into_iter().collect())
    }

    /// Shows more of a figure, for what only the runs beside this one decide.
    pub fn extend(&mut self, key: &str, entries: Vec<Entry>) {
        if let Some(figure) = self.0.iter_mut().find(|figure| figure.key == key) {
            figure.entries.extend(entries);
        }
    }

    /// A figure for people.
    fn text(self, label: &str, cells: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        self.value("", ()).shown(label, cells)
    }

    /// What follows stands under a rule, where records are set side by side.
    fn rule(self) -> Self {
        self.value("", ()).last(|figure| figure.opens_block = true)
    }

    fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// For a record that is shown in other words, or not at all.
    fn unshown(mut self) -> Self {
        self.0.iter_mut().for_each(|figure| figure.entries.clear());
        self
    }

    fn last(mut self, change: impl FnOnce(&mut Figure)) -> Self {
        self.0.last_mut().map(change);
        self
    }

    /// What people are shown for a key.
    pub fn text_of(&self, key: &str) -> &str {
        let figure = self.0.iter().find(|figure| figure.key == key);
        figure.and_then(|figure| figure.entries.first()?.1.first()).map_or("", |cell| &cell.text)
    }

    /// The keys and values that a spreadsheet holds.
    pub fn main_values(&self) -> impl Iterator<Item = (&str, &Value)> {
        let main = self.0.iter().filter(|figure| !figure.key.is_empty() && !figure.is_detail);
        main.map(|figure| (&*figure.key, &figure.value))
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let keyed = self.0.iter().filter(|figure| !figure.key.is_empty());
        serializer.collect_map(keyed.map(|figure| (&figure.key, &figure.value)))
    }
}

/// Both take records of one kind, and leave out the figures that none of them shows.
impl Grid {
    /// A row for each record.
    pub fn of_rows(title: impl AsRef<str>, records: impl IntoIterator<Item = Record>) -> Self {
        let (mut grid, records) = (Self::new(title), Vec::from_iter(records));
        let columns: Vec<Vec<Cell>> = lines(&records).flatten().collect();
        grid.header(columns.iter().map(|column| column[0].clone()));
        (1..=records.len())
            .for_each(|at| grid.row(columns.iter().map(|column| column[at].clone())));
        grid
    }

    /// A column for each record, under its heading.
    pub fn side_by_side(title: &str, records: impl IntoIterator<Item = (String, Record)>) -> Self {
        let (headings, records): (Vec<_>, Vec<_>) = records.into_iter().unzip();
        let mut grid = Self::new(title);
        if let Some(first) = records.first() {
            grid.header([String::new()].into_iter().chain(headings));
            for (figure, rows) in first.0.iter().zip(lines(&records)) {
                if figure.opens_block {
                    grid.rule();
                }
                rows.into_iter().for_each(|row| grid.row(row));
            }
        }
        grid
    }
}

/// For each figure, lines of a label and then every record's cell. Records that label a figure
/// differently, as runs with different treatments do, fill different lines.
fn lines(records: &[Record]) -> impl Iterator<Item = Vec<Vec<Cell>>> {
    (0..records.first().map_or(0, |first| first.0.len())).map(move |place| {
        let figures = || records.iter().map(|record| &record.0[place]);
        let (mut labels, mut lines) = (Vec::new(), Vec::new());
        for (label, cells) in figures().flat_map(|own| &own.entries) {
            if labels.contains(&label) {
                continue;
            }
            labels.push(label);
            lines.extend((0..cells.len()).map(|line| {
                let cell = |own: &Figure| {
                    own.entries.iter().find(|entry| entry.0 == *label)?.1.get(line).cloned()
                };
                let cells = figures().map(|own| cell(own).unwrap_or_default());
                [if line == 0 { label } else { "" }.into()].into_iter().chain(cells).collect()
            }));
        }
        lines
    })
}

/// A whole run.
pub fn run(report: &Report) -> Record {
    let (plan, state) = (report.plan, report.state);
    let fit = state.fit.as_ref().map(|fit| fit::record(report, fit));
    let study = state.study.as_ref().map(|study| study::record(report, study));
    let sweep = state.sweep.as_ref().map(|sweep| sweep::record(report, sweep));
    Record::default()
        .value("run", report.run)
        .value("name", report.name)
        .value("model", plan.model)
        .value("learner", plan.learner)
        .and(fit.or(study).or(sweep).unwrap_or_default())
        .value("level", plan.level)
        .value("errors", plan.errors)
        .value("seed", plan.seed)
        .detail("version", &report.versions[0])
        .detail("notes", report.notes())
        .detail("findings", Vec::from_iter(report.findings()))
        .value("warnings", report.warnings())
}

/// `like` is the standard error that sets the decimals of the whole table.
fn estimate(estimate: Estimate, like: f64, level: f64) -> Record {
    let (show, interval) = (|x| Cell::amount(x, like), format!("{} interval", percent(level)));
    Record::default()
        .figure("theta", "estimate", estimate.theta, show)
        .figure("se", "se", estimate.se, show)
        .figure("ci", &interval, estimate.interval(level), |_| Cell::set(estimate.set(level), like))
        .value("p_value", estimate.p_value())
        .detail("df", estimate.freedom)
}

pub(super) fn span([low, high]: [f64; 2], like: f64) -> Cell {
    if low.is_infinite() {
        "unbounded".into()
    } else {
        Cell::set(Some(ConfidenceSet::Between(low, high)), like)
    }
}
