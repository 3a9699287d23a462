//! The parts of an account that go beyond one effect: lists, risks, doses, and who was trimmed.

use std::mem::discriminant;

use crate::event::FitResult;
use crate::finding::Finding;
use crate::infer::{DoseCurve, Labelled, Several, Trimmed};
use crate::report::figures::several as figures;
use crate::report::findings::Words;
use crate::report::grid::{Cell, Grid};
use crate::report::listings::in_percent;
use crate::report::numbers::{number, number_like, percent};
use crate::report::{Report, worded};
use crate::words::{count, counted};

/// All of them, for a format without pictures.
pub fn tables(report: &Report, fit: &FitResult) -> Vec<Grid> {
    let listings = report.listings();
    let curves = fit.analysis.curves.iter().map(|curve| doses(report, curve));
    let listed = listings.iter().map(|own| own.grid(fit.level));
    risks(fit).into_iter().chain(curves).chain(listed).chain(trimmed(fit)).collect()
}

/// What the first effect's sentence leaves unsaid.
pub fn reading(report: &Report, fit: &FitResult) -> Vec<String> {
    let together = report.name_of_effect(0).zip(fit.several.as_ref()).map(|(first, Several { effects, .. })| {
        let is_found = |own: &&Labelled| own.joint.p_adjusted.is_some_and(|p| p < 1.0 - fit.level);
        let found = effects.iter().filter(is_found).count();
        format!(
            "That is {first}, the first of {}, which the learners and the checks also describe. Allowing \
             for their number, {} of them {} beyond chance at the {} level.",
            counted(effects.len(), "effect"),
            if found == 0 { "none".into() } else { count(found) },
            if found > 1 { "are" } else { "is" },
            percent(1.0 - fit.level)
        )
    });
    together.into_iter().chain(fit.analysis.trimmed.as_ref().map(population)).collect()
}

fn population(own: &Trimmed) -> String {
    format!(
        "The effect is that on the {} ({} of the population) whose propensities are at least {} from 0 \
         and 1. It says nothing of the other {}.",
        counted(own.kept, "row"),
        percent(own.share_kept),
        number(own.limit),
        count(own.dropped)
    )
}

pub fn trimmed(fit: &FitResult) -> Option<Grid> {
    let own = fit.analysis.trimmed.as_ref().filter(|own| !own.features.is_empty())?;
    let mut grid = Grid::of_rows("Who is left after trimming", figures::trimmed_features(own));
    grid.note("These features differ most. OLS and the raw gap are of all rows.");
    Some(grid)
}

/// For each effect on a binary outcome: the difference, and the two ratios.
pub fn risks(fit: &FitResult) -> Option<Grid> {
    let several = fit.several.as_ref()?;
    let mut grid = Grid::new("Risks compared");
    grid.header(["".into(), "estimate".into(), format!("{} interval", percent(fit.level))]);
    for (risks, odds) in several.log_risk_ratios.iter().zip(&several.log_odds_ratios) {
        let whose = match several.effects.len() {
            1 => String::new(),
            _ => format!("{} on {}: ", risks.joint.label, risks.outcome),
        };
        grid.rule();
        let gap =
            in_percent(&several.effects.iter().find(|own| own.is_about(risks))?.joint).estimate;
        grid.row([
            format!("{whose}difference, in points").into(),
            Cell::amount(gap.theta, gap.se),
            Cell::set(gap.set(fit.level), gap.se),
        ]);
        for (name, log) in [("risk ratio", risks), ("odds ratio", odds)] {
            let [value, interval] = ratio(log, fit.level).map(Cell::from);
            let value = value.showing(Some(log.joint.estimate.theta.exp()));
            grid.row([format!("{whose}{name}").into(), value, interval]);
        }
    }
    grid.note("The ratios are of the arms' mean risks, with intervals from their logarithms.");
    (!grid.blocks.is_empty()).then_some(grid)
}

/// A ratio and its interval, from its logarithm.
pub fn ratio(log: &Labelled, level: f64) -> [String; 2] {
    let log = log.joint.estimate;
    let show = |value: f64| number_like(value.exp(), log.theta.exp() * log.se);
    [show(log.theta), format!("[{}]", log.interval(level).map(show).join(", "))]
}

pub fn doses(report: &Report, curve: &DoseCurve) -> Grid {
    let title = format!("Mean {} at each dose of {}", curve.outcome, report.description.treatment);
    let mut grid = Grid::of_rows(title, figures::doses(curve, report.level()));
    grid.note(format!(
        "Each is the mean if every row got that dose.{} The joint band holds at all of them at once, and \
         doses with few rows near them are left out.",
        report.note_on_rows(|outcome| outcome == curve.outcome)
    ));
    grid
}

/// The faults that the checks found in effects after the first: each kind once, in its first's words.
pub fn faults(report: &Report) -> Vec<Words> {
    let Some((first, others)) = report.several().and_then(|all| all.verdicts.split_first()) else {
        return Vec::new();
    };
    let mut kinds: Vec<(usize, &Finding, usize)> = Vec::new();
    for (verdict, effect) in others.iter().zip(1..) {
        for fault in verdict.faults.iter().filter(|own| !first.faults.contains(own)) {
            match kinds
                .iter_mut()
                .find(|own| discriminant(&own.1.kind) == discriminant(&fault.kind))
            {
                Some((.., more)) => *more += 1,
                None => kinds.push((effect, fault, 0)),
            }
        }
    }
    let words = |(effect, fault, more): (usize, &Finding, usize)| {
        let (name, words) = (report.name_of_effect(effect).unwrap_or_default(), worded(fault));
        let more = if more > 0 {
            format!(", and {}", counted(more, "other effect"))
        } else {
            String::new()
        };
        Words { statement: format!("For {name}{more}: {}", words.statement), ..words }
    };
    kinds.into_iter().map(words).collect()
}

/// For the paragraph on the method.
pub fn method(report: &Report, fit: &FitResult) -> Option<String> {
    let (several, analysis) = (fit.several.as_ref(), &fit.analysis);
    let sentences = [
        report.name_of_effect(1).and(several).map(|all| {
            format!(
                "It is one of {}, whose joint bands and Romano-Wolf p-values come from a Gaussian \
                 multiplier bootstrap of the largest t statistic.",
                counted(all.effects.len(), "effect")
            )
        }),
        (!report.description.other_treatments.is_empty())
            .then(|| "Each treatment's effect is adjusted for the others, whose own effects may vary.".into()),
        several.filter(|all| !all.log_risk_ratios.is_empty()).map(|_| {
            "Risk and odds ratios are of the arms' mean risks, with errors by the delta method.".into()
        }),
        (!analysis.curves.is_empty()).then(|| {
            "The curve has one shape for all rows, with a slope that may vary with their predicted dose, \
             and its band holds at all the doses shown at once."
                .into()
        }),
        analysis.trimmed.as_ref().map(population),
    ];
    sentences.into_iter().flatten().reduce(|all, next| all + " " + &next)
}
