//! Runs side by side, a column each, as a journal sets them.

use crate::event::FitResult;
use crate::infer;
use crate::report::grid::Grid;
use crate::report::sections::{over_time, several, varying};
use crate::report::{GAMMA_CAVEAT, Report, figures, gamma_caveat, ignores_gamma, worded};

/// The fits, then each one's effects over time and its lists, then the studies.
pub fn tables(reports: &[Report]) -> Vec<Grid> {
    let parts = fitted(reports).zip(1..).flat_map(|((report, result), column)| {
        let mut lists = several::tables(report, result);
        if gamma_caveat(result).is_some() {
            lists.iter_mut().for_each(|grid| grid.note(GAMMA_CAVEAT));
        }
        let all = over_time::effects(report, result).into_iter().flatten().chain(lists);
        let all = all.chain(varying::all(report, result).into_iter().flatten());
        all.map(move |grid| Grid { title: format!("{}, column ({column})", grid.title), ..grid })
    });
    fits(reports)
        .into_iter()
        .chain(parts)
        .chain(studies(reports))
        .chain(super::sweep::tables(reports))
        .collect()
}

fn fitted<'a>(reports: &'a [Report]) -> impl Iterator<Item = (&'a Report<'a>, &'a FitResult)> {
    reports.iter().filter_map(|report| Some((report, report.state.fit.as_ref()?)))
}

/// `None` for no runs.
fn table<'a>(title: &str, reports: impl Iterator<Item = &'a Report<'a>>) -> Option<Grid> {
    let column = |(report, number): (&Report, usize)| {
        let heading = format!("({number}) {}", report.name.unwrap_or_default());
        (heading.trim_end().to_owned(), figures::run(report))
    };
    Some(Grid::side_by_side(title, reports.zip(1..).map(column)))
        .filter(|grid| !grid.blocks.is_empty())
}

pub fn studies(reports: &[Report]) -> Option<Grid> {
    let studies = reports.iter().filter(|report| report.state.study.is_some());
    let mut grid = table("Monte Carlo studies", studies)?;
    grid.note("Monte Carlo errors in parentheses.");
    if reports.iter().any(ignores_gamma) {
        grid.note(GAMMA_CAVEAT);
    }
    Some(grid)
}

pub fn fits(reports: &[Report]) -> Option<Grid> {
    let mut grid = table("Double machine learning estimates", fitted(reports).map(|run| run.0))?;
    let clustered = fitted(reports).any(|(_, fit)| fit.analysis.clusters.is_some());
    let mut legend = format!(
        "Robust standard errors in parentheses{}. Stars mark p < 0.1 (one), p < 0.05 (two) and \
         p < 0.01 (three).",
        if clustered { ", clustered where shown" } else { "" }
    );
    if fitted(reports).any(|(_, fit)| fit.analysis.estimate.anderson_rubin.is_some()) {
        legend += " Where an Anderson-Rubin set stands for the interval, its test gives the stars.";
    }
    for (_, &FitResult { model, .. }) in fitted(reports) {
        let meaning =
            format!(" {}: {}.", model.to_string().to_uppercase(), infer::wording(model).title);
        if !legend.contains(&meaning) {
            legend += &meaning;
        }
    }
    grid.note(legend);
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
