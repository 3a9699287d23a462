//! Two-stage least squares, which stands beside a fit with instruments.

use super::Fitter;
use super::pool::run_each;
use crate::error::Result;
use crate::infer::{self, Question, TwoStage};
use crate::learn::residuals_of;
use crate::numeric::{dot, variance};

impl Fitter<'_> {
    /// `None` without instruments, or where a line in the features leaves nothing to estimate it from.
    pub(super) fn two_stage(&self) -> Result<Option<TwoStage>> {
        let Question { design, plan, .. } = self.question;
        if !plan.model.is_instrumented() {
            return Ok(None);
        }
        let columns = [&design.treatment, &design.outcome].into_iter().chain(&design.instruments);
        let columns = Vec::from_iter(columns.map(|own| &own[..]));
        self.recorder.remember("two-stage", || {
            let residuals = run_each(self.threads, &Vec::from_iter(columns.chunks(2)), |pair| {
                Ok(match **pair {
                    [first, second] => residuals_of(design, [first, second]).map(Vec::from),
                    _ => residuals_of(design, [pair[0]]).map(Vec::from),
                })
            })?;
            let solve = |residuals: Vec<Vec<Vec<f64>>>| {
                let all = columns.iter().copied().zip(residuals.into_iter().flatten());
                infer::two_stage(design, plan, &Vec::from_iter(all.map(fitted)))
            };
            Ok(residuals.into_iter().collect::<Option<_>>().and_then(solve))
        })
    }
}

/// What rounding leaves of a column that the features determine must not instrument.
fn fitted((column, left): (&[f64], Vec<f64>)) -> Vec<f64> {
    let is_left = dot(&left, &left) > 1e-9 * variance(column) * column.len() as f64;
    let fit = |(value, left): (&f64, f64)| if is_left { value - left } else { *value };
    column.iter().zip(left).map(fit).collect()
}
