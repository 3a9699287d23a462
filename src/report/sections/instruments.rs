//! What the instruments do to the treatment and the outcome, and whether they can be trusted.

use crate::event::FitResult;
use crate::infer::{Estimate, FirstStage, Stages};
use crate::report::Report;
use crate::report::figures::instruments::{f_statistic, named};
use crate::report::grid::{Cell, Grid};
use crate::report::numbers::{confidence_set, fixed, p_phrase, percent};
use crate::report::words::first_names;
use crate::words::counted;

const MOST_NAMES: usize = 100;

/// The instruments' strength, the Anderson-Rubin set if they are weak, and whether they agree.
pub fn first_stage_notes(report: &Report, fit: &FitResult) -> Vec<String> {
    let Some(stage) = &fit.analysis.first_stage else { return Vec::new() };
    let strength = format!(
        "The robust F statistic of {} is {}: {}.",
        first_names(&report.description.instruments, MOST_NAMES),
        f_statistic(stage),
        if stage.is_weak() { "weak (under 10)" } else { "not weak (10 or more)" }
    );
    let set = stage.anderson_rubin.map(|set| {
        format!(
            "Anderson-Rubin {} set, which holds however weak the first stage: {}.",
            percent(fit.level),
            confidence_set(set, fit.analysis.estimate.se)
        )
    });
    let agreement = stage.over_identification.map(|test| {
        format!(
            "Test that one effect suits all the instruments: Hansen's J is {} on {} of freedom, {}.{}",
            fixed(test.statistic, 2),
            counted(test.freedom, "degree"),
            p_phrase(test.p_value),
            if stage.is_weak() { " It does not hold for weak instruments." } else { "" }
        )
    });
    [strength].into_iter().chain(set).chain(agreement).collect()
}

/// Each instrument's name, its first stage and error, and its reduced form and error.
fn rows(report: &Report, stage: Option<&FirstStage>, suffix: &str) -> Vec<[Cell; 5]> {
    let cells = |own: Option<Estimate>| {
        own.map_or(["n/a".into(), "".into()], |own| Cell::starred(own, own.se))
    };
    let row = |(instrument, own): (_, &Stages)| {
        let [[first, its_error], [reduced, error]] = [own.first, own.reduced].map(cells);
        let mut row = [(named(instrument) + suffix).into(), first, its_error, reduced, error];
        row.iter_mut().for_each(|cell| cell.star(&[]));
        row
    };
    let stages = stage.into_iter().flat_map(|own| &own.stages);
    report.description.encoded_instruments.iter().zip(stages).map(row).collect()
}

/// The same as sentences.
pub fn stage_lines(report: &Report, fit: &FitResult) -> Vec<String> {
    let line = |row: [Cell; 5]| {
        let [name, first, its_error, reduced, error] = row.map(|cell| cell.text);
        format!("{name}: first stage {first} {its_error}, reduced form {reduced} {error}.")
    };
    rows(report, fit.analysis.first_stage.as_ref(), "").into_iter().map(line).collect()
}

pub fn first_stage(report: &Report, fit: &FitResult) -> Option<Grid> {
    let mut grid = Grid::new("First stage");
    let learned = rows(report, Some(fit.analysis.first_stage.as_ref()?), "");
    let linear = fit.two_stage.as_ref().map(|own| &own.first_stage);
    for block in [learned, rows(report, linear, ", by least squares")] {
        if !block.is_empty() {
            grid.header(["", "first stage", "(se)", "reduced form", "(se)"]);
            grid.blocks.push(block.into_iter().map(Vec::from).collect());
        }
    }
    first_stage_notes(report, fit).iter().for_each(|note| grid.note(note));
    Some(grid)
}
