//! How the learners did: the stack's members, and the networks along the γ path.

use super::{estimate_cells, estimate_headings};
use crate::event::{FitResult, GammaPoint};
use crate::report::GAMMA_CAVEAT;
use crate::report::grid::Grid;
use crate::report::numbers::{fixed, number, number_like, percent, score};

pub fn members(fit: &FitResult) -> Grid {
    let mut grid = Grid::new("Learners");
    if !fit.members.is_empty() {
        // A row for each figure and a column for each member stays narrow with many nuisances.
        grid.header([""].into_iter().chain(fit.members.iter().map(|member| member.name.as_str())));
        let mut row = |label: String, cell: &dyn Fn(usize) -> String| {
            grid.row([label].into_iter().chain((0..fit.members.len()).map(cell)));
        };
        for (j, nuisance) in fit.nuisances.iter().enumerate() {
            row(format!("{nuisance}: weight"), &|m| percent(fit.members[m].weights[j]));
            row(format!("{nuisance}: R²"), &|m| fixed(fit.members[m].r2[j], 3));
        }
        row("estimate alone".into(), &|m| {
            let alone = fit.members[m].alone.map_or(f64::NAN, |alone| alone.theta);
            number_like(alone, fit.analysis.estimate.se)
        });
    }
    let quality = fit.analysis.quality;
    grid.note(format!(
        "On held-out rows, R² is {} for the outcome and {} for the treatment.",
        fixed(quality.r2_outcome, 3),
        fixed(quality.r2_treatment, 3)
    ));
    grid
}

/// Such as `0.3 tuned`, with the penalty where it is not the fit's.
pub fn gamma_label(fit: &FitResult, point: &GammaPoint) -> String {
    let value = number(point.gamma);
    match fit.gamma {
        Some(chosen) if chosen.penalty != point.penalty => format!("{value} {}", point.penalty),
        Some(chosen) if chosen.value == point.gamma => {
            format!("{value} {}", if chosen.tuned { "tuned" } else { "fixed" })
        }
        _ => value,
    }
}

pub fn gamma_path(fit: &FitResult, points: &[GammaPoint]) -> Option<Grid> {
    let penalty = fit.gamma.filter(|_| !points.is_empty())?.penalty;
    let mut grid = Grid::new(format!("The networks' own estimates by γ ({penalty} penalty)"));
    let stacked = points.iter().any(|point| point.stack.is_some());
    let headings = ["γ".into()].into_iter().chain(estimate_headings(fit.level));
    let headings = headings.chain(["R² y", "R² d", "score"].map(String::from));
    grid.header(headings.chain(stacked.then(|| "stack".into())));
    let like = fit.analysis.estimate.se;
    for point in points {
        let cells = [gamma_label(fit, point)].into_iter();
        let cells = cells.chain(estimate_cells(point.networks, like, fit.level));
        let figures = [point.quality.r2_outcome, point.quality.r2_treatment].map(|r2| fixed(r2, 3));
        let stack = || number_like(point.stack.map_or(f64::NAN, |stack| stack.theta), like);
        grid.row(cells.chain(figures).chain([score(point.score)]).chain(stacked.then(stack)));
    }
    if points.iter().any(|point| point.gamma > 0.0) {
        grid.note(format!("A lower tuning score is better. {GAMMA_CAVEAT}"));
    }
    Some(grid)
}
