//! The figures of a Monte Carlo study.

use super::Record;
use crate::event::{Accuracy, StudyResult};
use crate::infer::Estimate;
use crate::report::numbers::{aligned_percent, number, number_like, percent};
use crate::report::sections::study::{METHODS, design, methods};
use crate::report::{GAMMA_CAVEAT, Report, ignores_gamma};
use crate::words::count;

/// What is shown of it is a column of a journal's table.
pub(super) fn record(report: &Report, study: &StudyResult) -> Record {
    let mut record = Record::default()
        .figure("design", "Design", design(report), |name| name)
        .figure("truth", "True θ", study.truth, number)
        .figure("trials", "Trials", study.trials, count)
        .text("Level", [percent(study.level)]);
    let used = methods(report).len();
    for (index, method) in METHODS.iter().enumerate() {
        let own = (method.accuracy)(study);
        record = record.rule().value(method.key, accuracy(own));
        for (label, cells) in averages(own).0.into_iter().flat_map(|figure| figure.entries) {
            let cells = cells.into_iter().filter(|_| index < used);
            record = record.text(&format!("{} {label}", method.name), cells);
        }
    }
    let paired =
        average("paired_difference", "C-DML less DML", study.paired_difference, with_error);
    record
        .and(if used > 1 { paired } else { paired.unshown() })
        .and(
            average("paired_error_difference", "", study.paired_error_difference, with_error)
                .unshown(),
        )
        .value("coordinated_share", study.coordinated_share)
        .value("gamma_caveat", ignores_gamma(report).then_some(GAMMA_CAVEAT))
}

/// A Monte Carlo average, with its error in brackets.
pub fn with_error(average: Estimate) -> String {
    let show = |x| number_like(x, 10.0 * average.se);
    format!("{} ({})", show(average.theta), show(average.se))
}

fn average(key: &str, label: &str, of: Estimate, show: fn(Estimate) -> String) -> Record {
    Record::default().figure(key, label, of.theta, |_| show(of)).value(&format!("{key}_se"), of.se)
}

fn averages(of: &Accuracy) -> Record {
    let share =
        |of: Estimate| format!("{} ({})", aligned_percent(of.theta), aligned_percent(of.se));
    average("bias", "bias", of.bias, with_error)
        .and(average("rmse", "RMSE", of.rmse, with_error))
        .and(average("coverage", "coverage", of.coverage, share))
}

/// How one method did.
pub fn accuracy(of: &Accuracy) -> Record {
    let show = |term| number_like(term, 10.0 * of.bias.se);
    let (errors, shrinkage) = of.terms.map(|own| (own.correlated_errors, own.shrinkage)).unzip();
    let sum = errors.zip(shrinkage).map(|(errors, shrinkage)| errors + shrinkage);
    averages(of)
        .value("bias_terms", of.terms)
        .shown("bias that the theorem predicts", sum.map(show))
        .text("  from correlated errors", errors.map(show))
        .text("  from shrinkage", shrinkage.map(show))
}
