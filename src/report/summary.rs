//! The summary of a run for a terminal.

use super::grid::Grid;
use super::sections::{
    estimate_line, fit, instruments, learners, over_time, several, study, varying,
};
use super::words::{capitalised, dated_treatment, gamma_phrase, printable};
use super::{GAMMA_CAVEAT, Report, figures, sweep, why_unmoved};
use crate::event::GammaPoint;

const WIDTH: usize = 80;

/// Ends with a newline.
pub fn summary(report: &Report) -> String {
    let mut text = paragraph(&title(report), "");
    let mut grids = Vec::new();
    if let Some(result) = &report.state.fit {
        text += &paragraph(&fit::set_up(report, result), "");
        text += &format!("\n  θ = {}\n\n", estimate_line(result.analysis.estimate, result.level));
        text.extend(fit::reading(report, result).iter().map(|sentence| paragraph(sentence, "")));
        let [by_event_time, by_cohort, by_period] = over_time::effects(report, result);
        let [quintiles, modifiers, linear, rule] = varying::all(report, result);
        grids.extend(several::tables(report, result).into_iter().map(Some));
        // A lone effect is first set beside its rivals, and several are first listed.
        let place = if report.name_of_effect(0).is_some() { grids.len() } else { 0 };
        grids.insert(place, Some(fit::comparison(result)));
        grids.extend([
            by_event_time,
            by_cohort,
            by_period,
            over_time::bound(result),
            instruments::first_stage(report, result),
            quintiles,
            modifiers,
            linear,
            rule,
            fit::sensitivity(report, result),
            learners::members(result),
            learners::gamma_path(report.state, result, &report.state.gammas),
            Some(fit::checks(report, result)),
            Some(fit::data(report)),
        ]);
    } else if let Some(result) = &report.state.study {
        text += &paragraph(&study::set_up(report, result), "");
        grids.push(Some(study::accuracy(report, result)));
    } else if let Some(found) = &report.state.sweep {
        text += "\n";
        text.extend(sweep::reading(found).iter().map(|sentence| paragraph(sentence, "")));
        grids.extend(figures::sweep::tables(found));
    }
    text.extend(grids.iter().flatten().map(section));
    text
}

/// One more γ, beside γ = 0. Ends with a newline.
pub fn gamma_summary(report: &Report, point: &GammaPoint) -> String {
    let mut text = paragraph(&title(report), "");
    text +=
        &format!("What if {}, with the {} penalty\n\n", gamma_phrase(point.gamma), point.penalty);
    for (label, estimate) in [("networks", Some(point.networks)), ("stack", point.stack)] {
        let line =
            |estimate| format!("  {label:8}  θ = {}\n", estimate_line(estimate, report.level()));
        text.extend(estimate.map(line));
    }
    text.extend(why_unmoved(report.state, point).map(|why| paragraph(why, "  ")));
    let plain = report.state.gamma(0.0, point.penalty).filter(|_| point.gamma > 0.0);
    let points: Vec<GammaPoint> = plain.into_iter().chain([point]).cloned().collect();
    let path =
        report.state.fit.as_ref().and_then(|fit| learners::gamma_path(report.state, fit, &points));
    text + &path.map_or_else(|| paragraph(GAMMA_CAVEAT, ""), |grid| section(&grid))
}

/// Such as `Run 7: the effect of e401k on nettfa in 401k.csv`.
pub(super) fn title(report: &Report) -> String {
    let description = report.description;
    let name = report.name.map_or(String::new(), |name| format!(" ({name})"));
    let subject = match report.spec.study {
        Some(_) => format!("a Monte Carlo study of {}", study::design(report)),
        None => format!(
            "{}the effect of {} on {} in {}",
            report
                .plan
                .sweep
                .as_ref()
                .map_or_default(|own| format!("a sweep of run {}, on ", own.of)),
            dated_treatment(&report.spec.data, description)
                .unwrap_or_else(|| description.treatments()),
            description.outcomes(),
            description.table
        ),
    };
    let title = match report.run {
        "" => capitalised(&subject),
        id => format!("Run {id}{name}: {subject}"),
    };
    printable(&title).into()
}

fn section(grid: &Grid) -> String {
    let mut text = format!("\n{}\n", grid.title);
    for row in grid.aligned(|cell| cell.text.clone()) {
        text += &format!("  {}\n", row.join("  ").trim_end());
    }
    text.extend(grid.notes.iter().map(|note| paragraph(note, "  ")));
    text
}

/// Breaks at spaces only, so that names and flags can be copied whole.
fn paragraph(text: &str, indent: &str) -> String {
    let hanging = if text.starts_with("! ") { format!("{indent}  ") } else { indent.into() };
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(indent)
        .subsequent_indent(&hanging)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options) + "\n"
}
