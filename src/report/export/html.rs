//! One self-contained page for each export: results, plots, checks, methods and the spec.

use maud::{DOCTYPE, Html, html};

use super::{ExportOptions, journal, methods, plots};
use crate::error::Result;
use crate::event::{FitResult, StudyResult, Sweeping};
use crate::finding::{Finding, Severity, Topic};
use crate::report::grid::Grid;
use crate::report::sections::{
    estimate_line, fit, instruments, learners, over_time, several, study, varying,
};
use crate::report::summary::title;
use crate::report::words::capitalised;
use crate::report::{Report, figures, printable, sweep, worded};
use crate::spec::{Spec, command_line};

/// `specs` replay the runs, and so have the columns' own names.
pub fn write(reports: &[Report], specs: &[Spec], options: &ExportOptions) -> Result<String> {
    let mut forest = plots::runs(reports)?;
    let tables = html! {
        @for grid in journal::side_by_side(reports, options)? {
            div.journal { (section(Some(grid), forest.take())) }
        }
    };
    let heading = match reports {
        [only] => title(only),
        _ => format!("{} runs side by side", reports.len()),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (heading) }
                style { (Html::from_already_escaped_const(include_str!("report.css"))) }
            }
            body {
                @if let ([report], [spec]) = (reports, specs) {
                    (article(report, spec, Some(tables))?)
                } @else {
                    h1 { (heading) }
                    (tables)
                    @for (report, spec) in reports.iter().zip(specs) { (article(report, spec, None)?) }
                }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

fn article(report: &Report, spec: &Spec, tables: Option<Html>) -> Result<Html> {
    Ok(html! {
        article id={ "run-" (report.run) } {
            h1 { (title(report)) }
            @if let Some(result) = &report.state.fit { (fitted(report, result)?) }
            @if let Some(result) = &report.state.study { (studied(report, result)?) }
            @if let Some(found) = &report.state.sweep { (swept(report, found)?) }
            @if let Some(tables) = tables { (tables) }
            section {
                h2 { "Replay" }
                p { "Run this command, or save the spec below and pass it to " code { "--spec" } "." }
                pre { (spec.command()) }
                pre { (spec.to_toml()?) }
            }
        }
    })
}

fn fitted(report: &Report, result: &FitResult) -> Result<Html> {
    let (gammas, has_several) = (&report.state.gammas, report.name_of_effect(0).is_some());
    let [by_event_time, by_cohort, by_period] = over_time::effects(report, result);
    let [quintiles, modifiers, linear, rule] = varying::all(report, result);
    Ok(html! {
        p.faint { (fit::set_up(report, result)) }
        div.result {
            strong { "θ = " (estimate_line(result.analysis.estimate, result.level)) }
            @for sentence in fit::reading(report, result) { p { (prose(&sentence)) } }
        }
        (warnings(report))
        @if !has_several { (section(several::risks(result), None)) }
        @for curve in &result.analysis.curves {
            (section(Some(several::doses(report, curve)), plots::dose_curve(report, curve)?))
        }
        @for listing in report.listings() {
            (section(Some(listing.grid(result.level)), plots::listing(&listing, result.level)?))
        }
        @if has_several { (section(several::risks(result), None)) }
        (section(several::trimmed(result), None))
        (section(Some(fit::comparison(result)), plots::alternatives(result)?))
        (section(by_event_time, plots::event_study(report, result)?))
        (section(by_cohort, plots::breakdown(result, "cohorts", |found| &found.group)?))
        (section(by_period, plots::breakdown(result, "periods", |found| &found.calendar)?))
        (section(over_time::bound(result), None))
        (section(instruments::first_stage(report, result), None))
        (section(quintiles, plots::who_benefits(result)?))
        (section(modifiers, plots::modifiers(report, result)?))
        (section(linear, None))
        (section(rule, None))
        (section(fit::sensitivity(report, result), plots::contours(report, result)?))
        (section(learners::members(result), plots::losses(report)?))
        (section(learners::gamma_path(report.state, result, gammas), plots::gamma_path(result, gammas)?))
        section {
            h2 { "Checks" }
            @for (topic, each) in report.checks() { (check(report, result, topic, each)?) }
        }
        (section(Some(fit::data(report)), plots::schedule(report)?))
        section { h2 { "Methods" } p { (prose(&methods::paragraph(report, result))) } }
    })
}

fn studied(report: &Report, result: &StudyResult) -> Result<Html> {
    Ok(html! {
        p.faint { (study::set_up(report, result)) }
        (warnings(report))
        (section(Some(study::accuracy(report, result)), plots::errors(report)?))
    })
}

fn swept(report: &Report, found: &Sweeping) -> Result<Html> {
    let ([fits, by_choice, placebos], reading) =
        (figures::sweep::tables(found), sweep::reading(found));
    let curve = plots::specification_curve(found)?;
    Ok(html! {
        div.result {
            strong { (prose(&reading[0])) }
            @for sentence in &reading[1..] { p { (prose(sentence)) } }
        }
        (warnings(report))
        @if let Some(curve) = curve { div.figures { (curve) } }
        (section(by_choice, None))
        (section(fits, None))
        (section(placebos, plots::shuffles(found)?))
        section {
            h2 { "The sweep" }
            p { "This command makes it, from the fit that is replayed below." }
            pre { (command_line(report.arguments())) }
        }
    })
}

/// Sets flags as code, which also keeps a line from breaking after their dashes.
fn prose(text: &str) -> Html {
    html! {
        @for word in printable(text).split_inclusive(' ') {
            @let flag = word.trim_end_matches([' ', '.', ',', ';']);
            @if word.starts_with("--") { code { (flag) } (word[flag.len()..]) } @else { (word) }
        }
    }
}

fn warnings(report: &Report) -> Html {
    html! { @for warning in report.warnings() { p.warning { b { "Warning. " } (prose(&warning)) } } }
}

fn check(report: &Report, result: &FitResult, topic: Topic, check: &Finding) -> Result<Html> {
    let diagnostics = &result.analysis.diagnostics;
    let (grid, figures) = match topic {
        Topic::Trends | Topic::Attrition | Topic::Instruments => (None, None),
        Topic::Leftover => (fit::carriers(result), None),
        Topic::Linearity => (None, plots::scatter(diagnostics)?),
        Topic::Residuals => (None, plots::residuals(diagnostics)?),
        Topic::Overlap => (None, plots::overlap(report, result)?),
        Topic::Influence => (Some(fit::influential_rows(result)), None),
        Topic::Folds => (Some(fit::folds(result)), plots::repeats(result)?),
    };
    let words = worded(check);
    Ok(html! {
        h3.failed[check.is_fault()] {
            @if check.severity != Severity::Skipped { (if check.is_fault() { "! " } else { "✓ " }) }
            (capitalised(&words.statement))
        }
        p { (prose(&words.advice)) }
        @if let Some(grid) = grid { (table(&grid)) }
        @if let Some(figures) = figures { div.figures { (figures) } }
    })
}

/// A plot stands under its table, unless that is a long list.
fn section(grid: Option<Grid>, mut figures: Option<Html>) -> Html {
    let is_long = |grid: &Grid| grid.blocks.len() == 1 && grid.rows().count() > 12;
    let leading = figures.take_if(|_| grid.as_ref().is_some_and(is_long));
    html! {
        @if let Some(grid) = grid {
            section {
                h2 { (grid.title) }
                @if let Some(figures) = leading { div.figures { (figures) } }
                @if !grid.blocks.is_empty() { (table(&grid)) }
                @for note in &grid.notes { p { (prose(note)) } }
                @if let Some(figures) = figures { div.figures { (figures) } }
            }
        }
    }
}

fn table(grid: &Grid) -> Html {
    html! {
        div.scroll {
            table aria-label=(grid.title) {
                thead { tr { @for cell in &grid.header { th scope="col" { (cell.text) } } } }
                @for block in &grid.blocks {
                    tbody {
                        @for row in block {
                            tr {
                                th scope="row" { (row[0].text) }
                                @for cell in &row[1..] {
                                    td { (cell.text) @if cell.stars > 0 { sup { (cell.marks()) } } }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
