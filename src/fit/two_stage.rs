//! Two-stage least squares, which stands beside a fit with instruments.

use crate::infer::{self, Question, TwoStage};
use crate::learn::residuals_of;
use crate::numeric::{dot, variance};

/// `None` without instruments, or where a line in the features leaves nothing to estimate it from.
pub fn two_stage(&Question { design, plan, .. }: &Question) -> Option<TwoStage> {
    if !plan.model.is_instrumented() {
        return None;
    }
    let columns = [&design.treatment, &design.outcome].into_iter().chain(&design.instruments);
    let (columns, mut fitted) = (Vec::from_iter(columns), Vec::new());
    for pair in columns.chunks(2) {
        let residuals = residuals_of(design, [pair[0], pair[pair.len() - 1]])?;
        for (&column, left) in pair.iter().zip(residuals) {
            // What rounding leaves of a column that the features determine must not instrument.
            let is_left = dot(&left, &left) > 1e-9 * variance(column) * column.len() as f64;
            let fit = |(value, left): (&f64, f64)| if is_left { value - left } else { *value };
            fitted.push(column.iter().zip(left).map(fit).collect());
        }
    }
    infer::two_stage(design, plan, &fitted)
}
