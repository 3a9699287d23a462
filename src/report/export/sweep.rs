//! A sweep as a CSV file with a line for each fit, and as tables with their verdict.

use crate::error::{Context, Result};
use crate::event::Sweeping;
use crate::finding::Severity;
use crate::report::grid::Grid;
use crate::report::rows::spreadsheet_text;
use crate::report::words::dated_treatment;
use crate::report::{Report, figures, sweep, texts, worded};
use crate::spec::Variant;

/// Those of each sweep among the runs.
pub fn tables(reports: &[Report]) -> Vec<Grid> {
    let of_run = |report: &Report| {
        let sweep = report.state.sweep.as_ref()?;
        let mut tables = Vec::from_iter(figures::sweep::tables(sweep).into_iter().flatten());
        let (first, about) = (tables.first_mut()?, report.description);
        let dated = dated_treatment(&report.spec.data, about);
        let treatment = dated.as_ref().unwrap_or(&about.treatment);
        let subject = format!("{} for {treatment} on {}", first.title, about.outcome);
        first.title = Grid::new(subject).title;
        let faults = report.findings().filter(|own| own.is_fault());
        let of_table = faults.map(|own| worded(own).sentence()).collect();
        let notes =
            [sweep::reading(sweep), of_table, sweep::refusals(sweep), sweep::doubts(report, sweep)];
        notes.concat().into_iter().for_each(|note| first.note(note));
        Some(tables)
    };
    reports.iter().filter_map(of_run).flatten().collect()
}

/// In the order of the combinations, with the placebos and the refusals.
pub fn spreadsheet(sweep: &Sweeping) -> Result<String> {
    const FIGURES: [&str; 6] = ["theta", "se", "ci_low", "ci_high", "p_value", "rows"];
    let (layout, failed) = (&sweep.layout, || "the table cannot be written as CSV".to_owned());
    let text = |text: &str| match text.parse::<f64>() {
        Ok(_) => text.to_owned(),
        Err(_) => spreadsheet_text(text).into(),
    };
    let figure = |value: f64| match value {
        _ if value.is_nan() => String::new(),
        _ if value.is_infinite() => value.to_string().replace("inf", "Inf"),
        _ => value.to_string(),
    };
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    let settings = Vec::from_iter(layout.axes.iter().map(|axis| &axis.setting));
    let header = (["kind", "fit"], settings, FIGURES, ["warnings", "error"]);
    writer.serialize(header).or_failure(failed)?;
    for (place, entry) in layout.entries.iter().enumerate() {
        let (kind, values) = match &entry.variant {
            Variant::Choices(own) => ("fit", layout.settings(own).map(|own| text(own.1)).collect()),
            _ => ("placebo", vec![String::new(); layout.axes.len()]),
        };
        let point = sweep.points().find(|own| own.place == place);
        let figures = point.map_or_default(|own| {
            let (estimate, [low, high]) = (own.estimate, own.interval());
            [estimate.theta, estimate.se, low, high, estimate.p_value(), own.rows as f64]
                .map(figure)
        });
        let warnings = point.map_or_default(|own| texts(own.warnings, Severity::Warning));
        let error = sweep.refusal(place).unwrap_or_default();
        let (label, remarks) = (sweep::label(layout, entry), [&warnings.join(" | "), error]);
        writer.serialize((kind, label, values, figures, remarks.map(text))).or_failure(failed)?;
    }
    String::from_utf8(writer.into_inner().or_failure(failed)?).or_failure(failed)
}
