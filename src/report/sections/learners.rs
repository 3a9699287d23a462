//! How the learners did: the stack's members, and the networks along the γ path.

use crate::event::{FitResult, GammaPoint, RunState};
use crate::report::figures::fit as figures;
use crate::report::grid::Grid;
use crate::report::{GAMMA_CAVEAT, gamma_verdict};

pub fn members(fit: &FitResult) -> Option<Grid> {
    // A row for each figure and a column for each member stays narrow with many nuisances.
    let mut grid = Grid::side_by_side("Learners", figures::members(fit));
    let quality = figures::quality(fit.analysis.quality);
    grid.note(format!(
        "On held-out rows, R² is {} for the outcome and {} for the treatment.",
        quality.text_of("r2_outcome"),
        quality.text_of("r2_treatment")
    ));
    fit.has_learners().then_some(grid)
}

pub fn gamma_path(state: &RunState, fit: &FitResult, points: &[GammaPoint]) -> Option<Grid> {
    let penalty = fit.gamma.filter(|_| points.len() > 1)?.penalty;
    let title = format!("The networks' own estimates by γ ({penalty} penalty)");
    let mut grid = Grid::of_rows(title, figures::gamma_points(fit, points));
    if let Some(last) = points.iter().rfind(|point| point.gamma > 0.0) {
        let verdict = gamma_verdict(state, last.penalty);
        let lead = verdict.as_deref().unwrap_or("A lower tuning score is better.");
        grid.note(format!("{lead} {GAMMA_CAVEAT}"));
    }
    Some(grid)
}
