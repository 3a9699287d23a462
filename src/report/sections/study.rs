//! What a Monte Carlo study found.

use crate::event::{Accuracy, BiasTerms, RunState, StudyResult, Trial, TrialFit};
use crate::infer::{self, Estimate};
use crate::numeric::{Histogram, quantile};
use crate::report::grid::Grid;
use crate::report::numbers::{aligned_percent, number, number_like, percent};
use crate::report::words::capitalised;
use crate::report::{GAMMA_CAVEAT, Report};
use crate::spec::StudyDesign;
use crate::words::counted;

/// The design's name, or for a user's own table the table's.
pub fn design(report: &Report) -> String {
    match report.spec.study.as_ref().map(|study| study.design) {
        Some(StudyDesign::Table) | None => report.description.table.clone(),
        Some(design) => design.to_string(),
    }
}

pub fn set_up(report: &Report, study: &StudyResult) -> String {
    let method = &report.spec.method;
    let learner = report.plan.learner;
    let rows = report.spec.study.as_ref().and_then(|study| study.rows);
    format!(
        "{}, {}, true θ = {}, {}{}, seed {}",
        capitalised(infer::wording(method.model).title),
        method.preset.map_or(format!("{learner} learner"), |preset| format!("{preset} preset")),
        number(study.truth),
        counted(study.trials, "trial"),
        rows.map_or(String::new(), |rows| format!(" of {}", counted(rows, "row"))),
        method.seed
    )
}

/// One of the two ways in which each trial's table is fitted.
pub struct Method {
    pub name: &'static str,
    fit: fn(&Trial) -> &TrialFit,
    pub accuracy: fn(&StudyResult) -> &Accuracy,
}

pub static METHODS: [Method; 2] = [
    Method { name: "DML", fit: |trial| &trial.dml, accuracy: |study| &study.dml },
    Method { name: "C-DML", fit: |trial| &trial.cdml, accuracy: |study| &study.cdml },
];

/// DML, and C-DML where the learner has a γ.
pub fn methods(report: &Report) -> &'static [Method] {
    let coordinates = !report.plan.gammas.is_empty();
    &METHODS[..1 + usize::from(coordinates)]
}

/// Each method's θ̂ − θ, in bins that they share and that take in zero.
pub fn error_histograms(RunState { trials, .. }: &RunState) -> [Histogram; 2] {
    let errors = METHODS.each_ref().map(|method| -> Vec<f64> {
        trials.values().map(|trial| (method.fit)(trial).estimate.theta - trial.truth).collect()
    });
    let mut all = errors.concat();
    all.push(0.0);
    all.sort_by(f64::total_cmp);
    let (low, high) = (quantile(&all, 0.002).min(0.0), quantile(&all, 0.998).max(0.0));
    let margin = 0.05 * (high - low).max(f64::MIN_POSITIVE);
    let bins = (4 * trials.len()).isqrt().clamp(12, 60);
    errors.map(|errors| Histogram::new(errors, low - margin, high + margin, bins))
}

/// A Monte Carlo average, with its error in brackets.
pub fn with_error(average: Estimate) -> String {
    let show = |x| number_like(x, 10.0 * average.se);
    format!("{} ({})", show(average.theta), show(average.se))
}

pub fn coverage(average: Estimate) -> String {
    format!("{} ({})", aligned_percent(average.theta), aligned_percent(average.se))
}

pub fn accuracy(report: &Report, study: &StudyResult) -> Grid {
    let methods = methods(report);
    let mut grid = Grid::new("Accuracy, with Monte Carlo errors in brackets");
    grid.header([""].into_iter().chain(methods.iter().map(|method| method.name)));
    let mut row = |label: &str, cell: &dyn Fn(&Accuracy) -> String| {
        let cells = methods.iter().map(|method| cell((method.accuracy)(study)));
        grid.row([label.to_owned()].into_iter().chain(cells));
    };
    row("bias", &|each| with_error(each.bias));
    row("RMSE", &|each| with_error(each.rmse));
    row(&format!("coverage of {} intervals", percent(study.level)), &|each| {
        coverage(each.coverage)
    });
    if study.dml.terms.is_some() {
        let mut term = |label, of: fn(BiasTerms) -> f64| {
            row(label, &|each| number_like(each.terms.map_or(f64::NAN, of), 10.0 * each.bias.se));
        };
        term("bias that the theorem predicts", |terms| terms.correlated_errors + terms.shrinkage);
        term("  from correlated errors", |terms| terms.correlated_errors);
        term("  from shrinkage", |terms| terms.shrinkage);
    }
    if methods.len() > 1 {
        grid.note(format!(
            "Paired difference, C-DML less DML: {} in the estimate, and {} in its absolute error.",
            with_error(study.paired_difference),
            with_error(study.paired_error_difference)
        ));
        grid.note(format!("γ was above 0 in {} of the trials.", percent(study.coordinated_share)));
    }
    if study.coordinated_share > 0.0 {
        grid.note(GAMMA_CAVEAT);
    }
    grid
}
