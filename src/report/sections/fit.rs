//! What a fit found: the estimate beside others, and how far it can be trusted.

use crate::design::Schedule;
use crate::event::FitResult;
use crate::finding::Severity;
use crate::infer;
use crate::report::figures::fit as figures;
use crate::report::grid::Grid;
use crate::report::numbers::{aligned_percent, number, number_like, percent};
use crate::report::words::{self, first_names};
use crate::report::{Report, correction, gamma_caveat, worded};
use crate::spec::Errors;
use crate::words::{count, counted};

const MOST_NAMES: usize = 100;

/// Such as `Partially linear regression, stack learner, 9,275 rows, 5 folds, seed 0`.
pub fn set_up(report: &Report, fit: &FitResult) -> String {
    let analysis = &fit.analysis;
    let units = report.description.schedule.as_ref().map(Schedule::units);
    let is_by_unit = units.is_some() && units == analysis.clusters;
    let parts = [
        Some(words::capitalised(infer::wording(fit.model).title)),
        fit.has_learners().then(|| format!("{} learner", fit.learner)),
        Some(counted(analysis.rows, if analysis.folds.len() > 1 { "row" } else { "held-out row" })),
        report.description.schedule.as_ref().map(super::over_time::sizes),
        cluster_count(analysis).filter(|_| !is_by_unit).map(|count| format!("{count} clusters")),
        (fit.has_learners() && analysis.folds.len() > 1)
            .then(|| counted(analysis.folds.len(), "fold")),
        (analysis.repeats.len() > 1).then(|| counted(analysis.repeats.len(), "repeat")),
        Some(format!("seed {}", report.plan.seed)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Such as `500`, or for two ways `500 by 10`.
pub fn cluster_count(analysis: &infer::Analysis) -> Option<String> {
    let both = analysis.two_way_clusters.map(|both| both.map(count).join(" by "));
    both.or(analysis.clusters.map(count))
}

/// The result in words, with what qualifies it.
pub fn reading(report: &Report, fit: &FitResult) -> Vec<String> {
    let sentence = words::conclusion(report.description, fit);
    let more =
        super::several::reading(report, fit).into_iter().map(|own| words::printable(&own).into());
    [sentence].into_iter().chain(more).chain(correction(fit)).chain(gamma_caveat(fit)).collect()
}

pub fn comparison(fit: &FitResult) -> Grid {
    let mut grid = Grid::of_rows("Estimates", figures::comparison(fit));
    let thetas = || fit.analysis.repeats.iter().map(|repeat| repeat.theta);
    if fit.analysis.repeats.len() > 1 {
        let show = |theta| number_like(theta, fit.analysis.estimate.se);
        grid.note(format!(
            "The estimate is the median of {} splits into folds, which range from {} to {}. Its \
             standard error includes that spread.",
            count(fit.analysis.repeats.len()),
            show(thetas().fold(f64::INFINITY, f64::min)),
            show(thetas().fold(f64::NEG_INFINITY, f64::max)),
        ));
    }
    grid
}

pub fn sensitivity(report: &Report, fit: &FitResult) -> Option<Grid> {
    let sensitivity = fit.analysis.sensitivity?;
    let title = format!("Robustness value: {}", percent(sensitivity.robustness_value));
    let mut grid = Grid::of_rows(title, figures::benchmarks(report, fit));
    grid.note(words::robustness_sentence(report.description, &sensitivity));
    if report.state.benchmarks.is_empty() {
        return Some(grid);
    }
    grid.note(match report.plan.errors {
        Errors::Jackknife => {
            "A benchmark gives the share of each that a hidden confounder as strong as the feature \
             could explain, the estimate without the feature, and how far that confounder could move \
             the estimate."
        }
        Errors::Plain => {
            "A benchmark gives the share of each that a feature explains, the estimate without the \
             feature, and how far a hidden confounder with those shares could move the estimate."
        }
    });
    Some(grid)
}

/// How many propensities were clipped, if any were.
pub fn clipping(report: &Report, fit: &FitResult) -> Option<String> {
    let overlap = fit.analysis.diagnostics.overlap.as_ref()?;
    let (clipped, clip) = (overlap.clipped, overlap.clip.or(report.plan.clip)?);
    let all: u64 = overlap.control.counts.iter().chain(&overlap.treated.counts).sum();
    (clipped > 0 && clip > 0.0).then(|| {
        format!(
            "{} of {} propensities were within {} of 0 or 1, and were clipped.",
            count(clipped),
            count(all as usize),
            number(clip)
        )
    })
}

/// Advice for the checks that failed, and only the verdicts of the rest.
pub fn checks(report: &Report, fit: &FitResult) -> Grid {
    let mut grid = Grid::new("Checks");
    let mut verdicts = Vec::new();
    for (_, check) in report.checks() {
        match check.severity {
            Severity::Skipped => {}
            Severity::Passed | Severity::Note => verdicts.push(worded(check).statement),
            Severity::Failed | Severity::Warning => {
                grid.note(format!("! {}", worded(check).in_full()))
            }
        }
    }
    if !verdicts.is_empty() {
        grid.note(format!("ok: {}.", verdicts.join("; ")));
    }
    clipping(report, fit).into_iter().for_each(|note| grid.note(note));
    grid
}

pub fn folds(fit: &FitResult) -> Grid {
    Grid::of_rows("Folds", figures::folds(fit))
}

pub fn carriers(fit: &FitResult) -> Option<Grid> {
    let features = &fit.leftover.as_ref().filter(|own| !own.features.is_empty())?.features;
    let mut grid = Grid::new("The features that carry the leftover bias");
    grid.header(["feature", "share of the bias"]);
    features.iter().for_each(|(name, share)| grid.row([name.clone(), aligned_percent(*share)]));
    Some(grid)
}

pub fn influential_rows(fit: &FitResult) -> Grid {
    let mut grid = Grid::new("The rows that move the estimate most");
    grid.header(["row in the file", "change without it", "share of the variance"]);
    for row in &fit.analysis.diagnostics.influential {
        let shift = number_like(row.shift, fit.analysis.estimate.se / 10.0);
        grid.row([row.file_row.to_string(), shift, aligned_percent(row.variance_share)]);
    }
    grid
}

pub fn data(report: &Report) -> Grid {
    let (description, spec) = (report.description, &report.spec.data);
    let mut grid = Grid::new("Data");
    let features = &description.features;
    grid.note(match features.len() {
        0 => "No features: only those that -x names are used.".into(),
        all => format!("{}: {}.", counted(all, "feature"), first_names(features, MOST_NAMES)),
    });
    let compared = description.schedule.as_ref().map(super::over_time::comparison_units);
    let roles = [
        ("Rows where", &spec.filter),
        ("Compared with the", &compared.map(String::from)),
        ("Fixed effects for", &Some(description.absorbed.join(", ")).filter(|all| !all.is_empty())),
        ("Standard errors clustered by", &description.clustered_by()),
        ("Rows weighted by", &spec.weights),
        ("Folds from", &spec.fold_column),
    ];
    for (role, column) in roles {
        column.iter().for_each(|column| grid.note(format!("{role} {column}.")));
    }
    report.notes().iter().for_each(|note| grid.note(note));
    grid
}
