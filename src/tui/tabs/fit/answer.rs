//! The result in its interval, beside the simpler estimates of the same thing.

use ratatui::layout::Rect;

use super::{Pane, View};
use crate::event::FitResult;
use crate::infer::Estimate;
use crate::report;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::tabs::cells::estimate_cells;
use crate::tui::widgets::{Forest, Screen, ScreenColumn, Table, muted, strong};

pub(super) static PANE: Pane = Pane {
    is_shown,
    length: |run| Some(1 + simpler(run.fit()?).len()),
    is_by_fold: true,
    weight: 6,
    draw,
};

/// The answer of a difference in differences is its event study.
pub(super) fn is_shown(run: &RunView) -> bool {
    run.fit().is_some() && run.over_time().is_none()
}

pub(super) fn simpler(fit: &FitResult) -> Vec<(&'static str, Estimate)> {
    let others = [
        ("plain DML", report::is_coordinated(fit).then_some(fit.plain)),
        ("2SLS", fit.two_stage.as_ref().map(|own| own.estimate)),
        ("OLS", fit.ols),
        ("raw gap", fit.raw_gap()),
        ("fixed effects", fit.fixed_effects()),
    ];
    others.into_iter().filter_map(|(name, estimate)| Some((name, estimate?))).collect()
}

fn draw(view: &View, screen: &mut Screen, area: Rect) {
    let (run, inside) = (view.run, view.pane(screen, area, "Answer"));
    let Some(fit) = run.fit() else { return };
    let (own, others) = (fit.analysis.estimate, simpler(fit));
    // Zero is in view, unless it would leave the interval no room.
    let zero = (own.theta.abs() < 20.0 * own.se).then_some([0.0; 2]);
    let all = others.iter().map(|other| other.1).chain([own]);
    let forest = Forest::new(all.map(|each| run.interval(each)).chain(zero), 0.0);
    let others = others.into_iter().map(|(name, other)| (muted(name), other, Ink::Muted));
    let rows = [(strong("this fit"), own, Ink::Accent)].into_iter().chain(others).map(
        |(name, estimate, ink)| {
            [name.into()]
                .into_iter()
                .chain(estimate_cells(run, forest, Some(estimate), ink))
                .collect()
        },
    );
    let columns = [ScreenColumn::left(""), ScreenColumn::right("effect"), forest.column()];
    Table::new(columns, rows).airy().draw(screen, inside);
}
