//! What a fit found: the estimate beside others, and how far it can be trusted.

use super::{estimate_cells, estimate_headings};
use crate::event::FitResult;
use crate::finding::Severity;
use crate::infer::{self, ConfidenceSet, Estimate, FirstStage};
use crate::report::grid::Grid;
use crate::report::numbers::{
    aligned_percent, confidence_set, fixed, number_like, p_phrase, percent,
};
use crate::report::words::{self, gamma_phrase, listed};
use crate::report::{Report, gamma_caveat, is_coordinated, worded};
use crate::words::{count, counted};

const MOST_NAMES: usize = 100;

/// Such as `Partially linear regression, stack learner, 9,275 rows, 5 folds, seed 0`.
pub fn set_up(report: &Report, fit: &FitResult) -> String {
    let analysis = &fit.analysis;
    let parts = [
        Some(words::capitalised(infer::wording(fit.model).title)),
        Some(format!("{} learner", fit.learner)),
        Some(counted(analysis.rows, if analysis.folds.len() > 1 { "row" } else { "held-out row" })),
        analysis.clusters.map(|clusters| counted(clusters, "cluster")),
        (analysis.folds.len() > 1).then(|| counted(analysis.folds.len(), "fold")),
        (analysis.repeats.len() > 1).then(|| counted(analysis.repeats.len(), "repeat")),
        Some(format!("seed {}", report.plan.seed)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The result in words, with what qualifies it.
pub fn reading(report: &Report, fit: &FitResult) -> Vec<String> {
    let sentence = words::sentence(report.description, fit.model, fit.analysis.estimate);
    [sentence].into_iter().chain(gamma_caveat(fit)).collect()
}

/// The estimate, then the simpler ones that stand beside it.
pub fn alternatives(fit: &FitResult) -> Vec<(String, Estimate)> {
    let method = if is_coordinated(fit) { "C-DML" } else { "plain DML" };
    let label = fit.gamma.map_or(method.into(), |gamma| {
        let how = if gamma.tuned { "tuned" } else { "fixed" };
        format!("{method}, {} ({how})", gamma_phrase(gamma.value))
    });
    let mut estimates = vec![(label, fit.analysis.estimate)];
    estimates.extend(is_coordinated(fit).then(|| ("plain DML, γ = 0".into(), fit.plain)));
    estimates.extend(fit.ols.map(|ols| ("OLS on the features".into(), ols)));
    estimates.push(("raw gap".into(), fit.raw_gap));
    estimates
}

pub fn comparison(fit: &FitResult) -> Grid {
    let mut grid = Grid::new("Estimates");
    grid.header([String::new()].into_iter().chain(estimate_headings(fit.level)));
    for (label, estimate) in alternatives(fit) {
        grid.row([label].into_iter().chain(estimate_cells(
            estimate,
            fit.analysis.estimate.se,
            fit.level,
        )));
    }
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

pub fn f_statistic(stage: &FirstStage) -> String {
    match stage.f {
        f if f > 1e6 => "over 1,000,000".into(),
        f => fixed(f, if f < 100.0 { 2 } else { 0 }),
    }
}

/// The instruments' strength, and then the Anderson-Rubin set if they are weak.
pub fn first_stage_notes(report: &Report, fit: &FitResult) -> Vec<String> {
    let Some(stage) = &fit.analysis.first_stage else { return Vec::new() };
    let strength = format!(
        "The robust F statistic of {} is {}: {}.",
        listed(&report.description.instruments, MOST_NAMES),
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
    [strength].into_iter().chain(set).collect()
}

pub fn first_stage(report: &Report, fit: &FitResult) -> Option<Grid> {
    let mut grid = Grid::new("First stage");
    first_stage_notes(report, fit).iter().for_each(|note| grid.note(note));
    (!grid.notes.is_empty()).then_some(grid)
}

pub fn groups(report: &Report, fit: &FitResult) -> Option<Grid> {
    let groups = fit.analysis.groups.as_ref()?;
    let column = report.spec.data.groups.as_deref().unwrap_or("group");
    let mut grid = Grid::new(format!("Effects by {column}"));
    let headings = [String::new(), "rows".into()].into_iter().chain(estimate_headings(fit.level));
    grid.header(headings.chain(["joint band".into()]));
    let like = groups.effects.iter().map(|effect| effect.estimate.se).fold(f64::INFINITY, f64::min);
    let like = like.max(fit.analysis.estimate.se / 10.0);
    for effect in &groups.effects {
        let [low, high] = effect.joint_band;
        let cells = [effect.label.clone(), count(effect.rows)].into_iter();
        let cells = cells.chain(estimate_cells(effect.estimate, like, fit.level));
        grid.row(cells.chain([confidence_set(ConfidenceSet::Between(low, high), like)]));
    }
    grid.note(format!(
        "The joint bands hold for all groups at once. Test of equal effects: {}.",
        p_phrase(groups.equality_p_value)
    ));
    Some(grid)
}

pub fn sensitivity(report: &Report, fit: &FitResult) -> Option<Grid> {
    let sensitivity = fit.analysis.sensitivity?;
    let Estimate { theta, se } = fit.analysis.estimate;
    let mut grid =
        Grid::new(format!("Robustness value: {}", percent(sensitivity.robustness_value)));
    grid.note(words::robustness_sentence(report.description, &sensitivity));
    if report.state.benchmarks.is_empty() {
        return Some(grid);
    }
    grid.header(["benchmark", "outcome", "treatment", "without it", "bounds"]);
    for benchmark in &report.state.benchmarks {
        let reach = sensitivity.bias_bound(benchmark.c_y, benchmark.c_d, 1.0);
        let bounds = ConfidenceSet::Between(theta - reach, theta + reach);
        grid.row([
            benchmark.feature.clone(),
            aligned_percent(benchmark.c_y),
            aligned_percent(benchmark.c_d),
            number_like(benchmark.without.theta, se),
            if reach.is_finite() { confidence_set(bounds, se) } else { "unbounded".into() },
        ]);
    }
    grid.note(
        "A benchmark gives the share of each that a feature explains, the estimate without the \
         feature, and how far a hidden confounder as strong could move the estimate.",
    );
    Some(grid)
}

/// How many propensities were clipped, if any were.
pub fn clipping(report: &Report, fit: &FitResult) -> Option<String> {
    let clipped = fit.analysis.diagnostics.overlap.as_ref()?.clipped;
    let clip = report.plan.clip;
    (clipped > 0 && clip > 0.0).then(|| {
        format!(
            "{} of {} propensities were within {clip} of 0 or 1, and were clipped.",
            count(clipped),
            count(fit.analysis.rows)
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
    let mut grid = Grid::new("Folds");
    grid.header(["fold", "rows", "estimate", "se", "R² outcome", "R² treatment", "corr(u, v)"]);
    let show = |x: Option<f64>| number_like(x.unwrap_or(f64::NAN), fit.analysis.estimate.se);
    for (index, fold) in fit.analysis.folds.iter().enumerate() {
        grid.row([
            count(index + 1),
            count(fold.rows),
            show(fold.estimate.map(|own| own.theta)),
            show(fold.estimate.map(|own| own.se)),
            fixed(fold.quality.r2_outcome, 3),
            fixed(fold.quality.r2_treatment, 3),
            fixed(fold.quality.correlation, 3),
        ]);
    }
    grid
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
    grid.note(format!("{}: {}.", counted(features.len(), "feature"), listed(features, MOST_NAMES)));
    let roles = [
        ("Rows where", &spec.filter),
        ("Standard errors clustered by", &spec.cluster),
        ("Rows weighted by", &spec.weights),
        ("Folds from", &spec.fold_column),
    ];
    for (role, column) in roles {
        column.iter().for_each(|column| grid.note(format!("{role} {column}.")));
    }
    report.notes().iter().for_each(|note| grid.note(note));
    grid
}
