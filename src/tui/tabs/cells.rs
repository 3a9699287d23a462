//! The cells that tables of estimates share.

use crate::infer::{Estimate, Quality};
use crate::report::number_like;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::widgets::{Cell, Forest, muted};
use crate::tui::words::ratio;

pub fn forest(run: &RunView, estimates: impl IntoIterator<Item = Estimate>) -> Forest {
    let reference = run.state.estimate().map_or(f64::NAN, |estimate| estimate.theta);
    Forest::new(estimates.into_iter().map(|estimate| run.interval(estimate)), reference)
}

/// The figure and the picture of an estimate, with as many digits as the run's own.
pub fn estimate_cells(
    run: &RunView,
    forest: Forest,
    estimate: Option<Estimate>,
    ink: Ink,
) -> [Cell<'static>; 2] {
    let Some(estimate) = estimate else {
        return [muted(if run.fit().is_some() { "–" } else { "…" }).into(), "".into()];
    };
    let se = run.state.estimate().unwrap_or(estimate).se;
    [
        number_like(estimate.theta, se).into(),
        forest.cell(estimate.theta, run.interval(estimate), None, ink),
    ]
}

pub fn quality_cells(quality: Quality) -> [Cell<'static>; 2] {
    [
        Ink::Outcome.of(ratio(quality.r2_outcome)).into(),
        Ink::Treatment.of(ratio(quality.r2_treatment)).into(),
    ]
}
