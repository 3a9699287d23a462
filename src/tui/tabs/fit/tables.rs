//! The estimate taken apart: by fold, by group, by repeat and by γ.

use std::ops::Range;

use ratatui::layout::Rect;

use super::{Pane, View};
use crate::event::{FoldState, GammaPoint};
use crate::infer::JointEstimate;
use crate::report::{self, GAMMA_CAVEAT, count, number_like, p_phrase};
use crate::spec::Learner;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::tabs::cells::{estimate_cells, forest, quality_cells};
use crate::tui::widgets::{
    Cell, Forest, Plot, Scale, Screen, ScreenColumn, Table, Text, muted, plain, sparkline,
};
use crate::tui::words::{labelled, leftover, ratio, se, theta};

pub(super) const fn table(
    is_shown: fn(&RunView) -> bool,
    length: fn(&RunView) -> Option<usize>,
    draw: fn(&View, &mut Screen, Rect),
) -> Pane {
    Pane { is_shown, length, is_by_fold: false, weight: 7, draw }
}

pub(super) static FOLDS: Pane = Pane {
    is_by_fold: true,
    ..table(RunView::has_learners, |run| Some(fold_count(run)), draw_folds)
};

pub(super) static GROUPS: Pane = table(
    |run| run.spec.data.groups.is_some() && run.fit().is_some(),
    |run| {
        Some(
            run.fit()
                .and_then(|fit| fit.analysis.groups.first())
                .map_or(0, |groups| groups.effects.len()),
        )
    },
    draw_groups,
);

pub(super) static REPEATS: Pane =
    table(|run| run.plan.repeats > 1, |run| Some(run.plan.repeats), draw_repeats);

pub(super) static GAMMAS: Pane =
    table(|run| run.state.gammas.len() > 1, |run| Some(run.state.gammas.len()), draw_gammas);

pub(super) fn fold_count(run: &RunView) -> usize {
    run.state.live.folds.last_key_value().map_or(run.plan.folds, |(last, _)| last + 1)
}

impl View<'_> {
    /// The rows of a table that are in view, with a note on the pane when there are more.
    pub(super) fn window(
        &self,
        screen: &mut Screen,
        area: Rect,
        length: usize,
        first: usize,
    ) -> Range<usize> {
        let height = usize::from(area.height.saturating_sub(3));
        let first = first.min(length.saturating_sub(height));
        let window = first..(first + height).min(length);
        if window.len() < length {
            let place = muted(format!("{}–{} of {length}", first + 1, window.end));
            if !screen.corner(area, place.clone()) {
                screen.caption(area, place);
            }
        }
        window
    }

    pub(super) fn scroll(&self) -> usize {
        if self.is_focused { self.state.scroll } else { 0 }
    }
}

fn draw_folds(view: &View, screen: &mut Screen, area: Rect) {
    let (run, folds) = (view.run, &view.run.state.live.folds);
    let has_networks = run.plan.learner.has_networks();
    let is_stacked = run.state.live.provisional.as_ref().is_some_and(|own| !own.members.is_empty());
    let whose = if run.plan.learner == Learner::Stack && !is_stacked {
        " · the networks' own"
    } else {
        ""
    };
    let repeat = (run.plan.repeats > 1).then(|| format!(" · repeat {}", run.state.live.index + 1));
    let inside =
        view.pane(screen, area, plain("Folds") + muted(repeat.unwrap_or_default() + whose));
    if let Some(meter) = leftover(run) {
        screen.caption(area, meter);
    }
    let forest = forest(run, folds.values().filter_map(|fold| fold.sums.estimate()));
    let first = (view.state.fold + 1).saturating_sub(inside.height.saturating_sub(1).into());
    let window = view.window(screen, area, fold_count(run), first);
    let columns = [
        ScreenColumn::right("#"),
        ScreenColumn::right("epochs").optional(2).only_if(has_networks),
        ScreenColumn::right("R²y"),
        ScreenColumn::right("R²d"),
        ScreenColumn::right("corr"),
        ScreenColumn::left("history").between(7, 14).optional(1).only_if(has_networks),
        ScreenColumn::right("effect"),
        forest.column().optional(3),
    ];
    let row = |index: usize| {
        let mut cells = vec![muted((index + 1).to_string()).into()];
        let Some(fold) = folds.get(&index) else { return cells };
        let (quality, is_chosen) = (fold.sums.quality(), index == view.state.fold);
        let epochs =
            fold.curves.iter().map(|curve| curve.epoch as usize).reduce(usize::saturating_add);
        cells.push(muted(epochs.map(count).unwrap_or_default()).into());
        cells.extend(quality_cells(quality));
        cells.extend([
            ratio(quality.correlation).into(),
            Cell::picture(move |width| history(fold, width)),
        ]);
        cells.extend(estimate_cells(
            run,
            forest,
            fold.sums.estimate(),
            if is_chosen { Ink::Penalty } else { Ink::Accent },
        ));
        cells
    };
    let table = Table::new(columns, window.clone().map(row))
        .cursor(view.state.fold.checked_sub(window.start));
    for (index, line) in window.zip(table.draw(screen, inside)) {
        screen.on_click(line, move |app| app.tabs.fit.fold = index);
    }
}

/// The residual correlation over time, between its own lowest and highest.
fn history(fold: &FoldState, width: usize) -> Text {
    let points = fold.correlation.points();
    let x = Scale::over(points.iter().map(|point| point.0));
    let at = |cell: usize| Plot::read(&points, x.value((cell as f64 + 0.5) / width as f64));
    let values: Vec<f64> = (0..width).map(|cell| at(cell).unwrap_or(f64::NAN)).collect();
    let y = Scale::over(values.iter().copied()).padded(0.05);
    Ink::Penalty.of(sparkline(values.iter().map(|&value| y.share(value))))
}

fn draw_groups(view: &View, screen: &mut Screen, area: Rect) {
    let run = view.run;
    let (report, first) = (run.report(), run.fit().and_then(|fit| fit.analysis.groups.first()));
    let column = first.map(|own| report.column_of(own)).or(run.spec.data.groups.as_deref());
    let inside = view.pane(screen, area, plain("Effect by ") + column.unwrap_or_default());
    let Some(groups) = first else {
        return;
    };
    let notes =
        vec![labelled("all equal:", p_phrase(groups.equality_p_value)), muted("┄ joint band")];
    draw_banded(view, screen, [area, inside], &groups.effects, ["group", "rows"], notes);
}

/// Effects in their joint band, in a pane. `headings` are those of their labels and their sizes.
pub(super) fn draw_banded(
    view: &View,
    screen: &mut Screen,
    [area, inside]: [Rect; 2],
    effects: &[JointEstimate],
    headings: [&str; 2],
    notes: Vec<Text>,
) {
    let (run, notes) = (view.run, screen.fitting(notes, " · ", inside.width));
    let forest = Forest::new(effects.iter().map(|group| group.joint_band), 0.0);
    let labels = effects.iter().map(|group| screen.width(&plain(&group.label))).max().unwrap_or(0);
    let columns = [
        ScreenColumn::left(headings[0]).between(labels.clamp(headings[0].len() as u16, 12), labels),
        ScreenColumn::right(headings[1]).optional(2),
        ScreenColumn::right("effect"),
        ScreenColumn::right("se").optional(1),
        forest.column(),
    ];
    screen.caption(area, notes);
    let window = view.window(screen, area, effects.len(), view.scroll());
    let rows = effects[window].iter().map(|group| {
        let estimate = group.estimate;
        let figures = [
            plain(&group.label),
            muted(count(group.rows)),
            plain(theta(estimate)),
            muted(se(estimate)),
        ];
        let picture = forest.cell(
            estimate.theta,
            run.interval(estimate),
            Some(group.joint_band),
            Ink::Accent,
        );
        figures.into_iter().map(Cell::from).chain([picture]).collect()
    });
    Table::new(columns, rows).draw(screen, inside);
}

fn draw_repeats(view: &View, screen: &mut Screen, area: Rect) {
    let (run, repeats) = (view.run, &view.run.state.repeats);
    let inside = view.pane(screen, area, "Repeats");
    if let Some(whole) = run.state.estimate().filter(|_| repeats.len() > 1) {
        let Scale { low, high, .. } = Scale::over(repeats.values().map(|estimate| estimate.theta));
        let spread = format!("{} to {}", number_like(low, whole.se), number_like(high, whole.se));
        screen.corner(area, labelled("spread", spread));
    }
    let forest = forest(run, repeats.values().copied());
    let window = view.window(screen, area, run.plan.repeats, view.scroll());
    let row = |repeat: usize| {
        let cells = estimate_cells(run, forest, repeats.get(&repeat).copied(), Ink::Accent);
        [muted((repeat + 1).to_string()).into()].into_iter().chain(cells).collect()
    };
    Table::new(
        [ScreenColumn::right("split"), ScreenColumn::right("effect"), forest.column()],
        window.map(row),
    )
    .draw(screen, inside);
}

fn draw_gammas(view: &View, screen: &mut Screen, area: Rect) {
    let inside = view.pane(screen, area, plain("γ path") + muted(" · the networks' own"));
    let points: Vec<&GammaPoint> = view.run.gammas(view.run.plan.penalty).collect();
    if points.iter().any(|point| point.gamma > 0.0) {
        let fits = screen.width(&muted(GAMMA_CAVEAT)) <= inside.width;
        screen.caption(area, muted(if fits { GAMMA_CAVEAT } else { "intervals ignore γ's pull" }));
    }
    screen.corner(area, Ink::Good.of("★") + muted(" in use"));
    let window = view.window(screen, area, points.len(), view.scroll());
    gamma_table(view.run, &points, window).draw(screen, inside);
}

pub fn gamma_table(run: &RunView, points: &[&GammaPoint], window: Range<usize>) -> Table<'static> {
    let reference = points.first().map_or(f64::NAN, |point| point.networks.theta);
    let forest = Forest::new(points.iter().map(|point| run.interval(point.networks)), reference);
    let has_meter = points.iter().any(|point| point.leftover.is_some());
    let has_stack = points.iter().any(|point| point.stack.is_some());
    let columns = [
        ScreenColumn::right("γ"),
        ScreenColumn::right("networks"),
        forest.column(),
        ScreenColumn::right("bias").optional(1).only_if(has_meter),
        ScreenColumn::right("stack").optional(1).only_if(has_stack),
        ScreenColumn::right("R²y").optional(2),
        ScreenColumn::right("R²d").optional(2),
        ScreenColumn::right("score").optional(3).only_if(!run.plan.has_meter()),
    ];
    let row = |point: &&GammaPoint| {
        let is_chosen = run.chosen_gamma(point.penalty) == Some(point.gamma);
        let (mark, ink) = if is_chosen { ("★ ", Ink::Good) } else { ("", Ink::Accent) };
        let mut cells = vec![(ink.of(mark) + point.gamma.to_string()).into()];
        cells.extend(estimate_cells(run, forest, Some(point.networks), ink));
        let bias = point.leftover.map(|bias| number_like(bias.theta, point.networks.se));
        cells.push(bias.unwrap_or_default().into());
        cells.push(point.stack.map(theta).unwrap_or_default().into());
        cells.extend(quality_cells(point.quality));
        cells.push(muted(report::score(point.score)).into());
        cells
    };
    Table::new(columns, points[window].iter().map(row))
}
