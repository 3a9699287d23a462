//! Runs side by side, a column each, as a journal sets them.

use super::ExportOptions;
use super::controls::Controls;
use crate::error::Result;
use crate::event::FitResult;
use crate::infer;
use crate::report::figures::{self, Record};
use crate::report::grid::Grid;
use crate::report::sections::{over_time, several, varying};
use crate::report::{GAMMA_CAVEAT, Report, gamma_caveat, ignores_gamma, worded};

/// The fits and their instruments, each one's effects over time and its lists, then the studies.
pub fn tables(reports: &[Report], options: &ExportOptions) -> Result<Vec<Grid>> {
    let parts = fitted(reports).zip(1..).flat_map(|((report, result), column)| {
        let mut lists = several::tables(report, result);
        if gamma_caveat(result).is_some() {
            lists.iter_mut().for_each(|grid| grid.note(GAMMA_CAVEAT));
        }
        let all = over_time::effects(report, result).into_iter().flatten().chain(lists);
        let all = all.chain(varying::all(report, result).into_iter().flatten());
        all.map(move |grid| Grid { title: format!("{}, column ({column})", grid.title), ..grid })
    });
    let all = of_fits(reports, options).chain(parts).chain(studies(reports));
    options.set(all.chain(super::sweep::tables(reports)).collect())
}

/// Only those that have a column for each run.
pub fn side_by_side(reports: &[Report], options: &ExportOptions) -> Result<Vec<Grid>> {
    options.set(of_fits(reports, options).chain(studies(reports)).collect())
}

fn of_fits(reports: &[Report], options: &ExportOptions) -> impl Iterator<Item = Grid> {
    fits(reports, options).into_iter().chain(instruments(reports, options))
}

fn fitted<'a>(reports: &'a [Report]) -> impl Iterator<Item = (&'a Report<'a>, &'a FitResult)> {
    reports.iter().filter_map(|report| Some((report, report.state.fit.as_ref()?)))
}

/// `None` for no runs. `record` is given a run and its place, and may pass over it.
fn table<'a>(
    title: &str,
    reports: impl Iterator<Item = &'a Report<'a>>,
    record: impl Fn(&Report, usize) -> Option<Record>,
) -> Option<Grid> {
    let column = |(at, report): (usize, &Report)| {
        let heading = format!("({}) {}", at + 1, report.name.unwrap_or_default());
        Some((heading.trim_end().to_owned(), record(report, at)?))
    };
    let mut grid = Grid::side_by_side(title, reports.enumerate().filter_map(column));
    grid.blocks.retain(|block| !block.is_empty());
    (!grid.blocks.is_empty()).then_some(grid)
}

fn studies(reports: &[Report]) -> Option<Grid> {
    let studies = reports.iter().filter(|report| report.state.study.is_some());
    let mut grid = table("Monte Carlo studies", studies, |own, _| Some(figures::run(own)))?;
    grid.note("Monte Carlo errors in parentheses.");
    if reports.iter().any(ignores_gamma) {
        grid.note(GAMMA_CAVEAT);
    }
    Some(grid)
}

fn instruments(reports: &[Report], options: &ExportOptions) -> Option<Grid> {
    // An older run has only its F, which the first table shows.
    let has_stages = |report: &Report| !report.description.encoded_instruments.is_empty();
    let record = |report: &Report, _| {
        let fit = report.state.fit.as_ref().filter(|_| has_stages(report))?;
        Some(figures::instruments::column(report, fit))
    };
    let mut grid = table("First stage and reduced form", fitted(reports).map(|run| run.0), record)?;
    let shown = Vec::from_iter(reports.iter().copied().filter(has_stages));
    grid.note(legend(&shown, options));
    grid.note(
        "The first stage is an instrument's effect on the treatment, and the reduced form its \
         effect on the outcome. In the linear rows the controls enter by least squares.",
    );
    let mut stages = fitted(&shown).flat_map(|(_, fit)| &fit.analysis.first_stage);
    if stages.any(|own| own.over_identification.is_some()) {
        grid.note("Over-identification is tested by Hansen's J.");
    }
    Some(grid)
}

fn legend(reports: &[Report], options: &ExportOptions) -> String {
    let clustered = fitted(reports).any(|(_, fit)| fit.analysis.clusters.is_some());
    let how = if clustered { ", clustered where shown" } else { "" };
    let mut legend = format!("Robust standard errors in parentheses{how}.{}", options.legend());
    let is_weak = fitted(reports).any(|(_, fit)| fit.analysis.estimate.anderson_rubin.is_some());
    if is_weak && !options.stars.is_empty() {
        legend += " Where an Anderson-Rubin set stands for the interval, its test gives the stars.";
    }
    legend
}

fn fits(reports: &[Report], options: &ExportOptions) -> Option<Grid> {
    let controls = Controls::new(fitted(reports).map(|run| run.0.description).collect());
    let record = |report: &Report, column| {
        let mut record = figures::run(report);
        record.extend("features", controls.entries(column));
        Some(record)
    };
    let runs = fitted(reports).map(|run| run.0);
    let mut grid = table("Double machine learning estimates", runs, record)?;
    let mut legend = legend(reports, options);
    for (_, &FitResult { model, .. }) in fitted(reports) {
        let meaning =
            format!(" {}: {}.", model.to_string().to_uppercase(), infer::wording(model).title);
        if !legend.contains(&meaning) {
            legend += &meaning;
        }
    }
    grid.note(legend);
    controls.note().into_iter().for_each(|note| grid.note(note));
    let mut remarks: Vec<(String, Vec<String>)> = Vec::new();
    for ((report, fit), number) in fitted(reports).zip(1..) {
        for remark in gamma_caveat(fit).into_iter().chain(faults(report)) {
            match remarks.iter_mut().find(|(known, _)| *known == remark) {
                Some((_, columns)) => columns.push(format!("({number})")),
                None => remarks.push((remark, vec![format!("({number})")])),
            }
        }
    }
    for (remark, columns) in remarks {
        let noun = if columns.len() == 1 { "Column" } else { "Columns" };
        grid.note(format!("{noun} {}: {remark}", columns.join(", ")));
    }
    Some(grid)
}

/// Warnings and failed checks without their advice, which is for the author and not for a reader.
fn faults(report: &Report) -> impl Iterator<Item = String> {
    let own = report.findings().filter(|each| each.is_fault()).map(worded);
    own.chain(several::faults(report)).map(|words| words.sentence())
}
