//! The Fit tab: the estimate, and the panes that show it coming about.

mod answer;
mod effect;
mod learners;
mod losses;
mod over_time;
mod paths;
mod study;
mod sweep;
mod tables;

use ratatui::layout::Rect;
pub use sweep::chosen as chosen_of_sweep;
pub use tables::gamma_table;

use super::{Tab, waiting};
use crate::tui::header::run_subject;
use crate::tui::look::Ink;
use crate::tui::state::{Action, App, CONTROLS, Group, RUN_ACTIONS, RunView};
use crate::tui::widgets::{Plot, Screen, Slot, Text, arrange, cycled, muted};
use crate::tui::words::{se, theta};

pub static TAB: Tab = Tab {
    name: "Fit",
    groups: &[&CONTROLS, &sweep::ACTIONS, &RUN_ACTIONS, &ACTIONS],
    step,
    subject: run_subject,
    draw,
    lists_runs: |_| false,
};

#[derive(Default)]
pub struct State {
    focus: usize,
    is_zoomed: bool,
    is_log: bool,
    fold: usize,
    /// Which of the fold's trainings to show. `None` follows the run.
    training: Option<usize>,
    /// Where the plots are read, as a share of their width.
    cursor: Option<f64>,
    /// The first row in view of the focused table.
    scroll: usize,
    sweep: sweep::State,
}

struct Pane {
    is_shown: fn(&RunView) -> bool,
    /// The length of a table. A plot has none.
    length: fn(&RunView) -> Option<usize>,
    /// Whether moving up and down chooses the fold, instead of scrolling.
    is_by_fold: bool,
    weight: u16,
    draw: fn(&View, &mut Screen, Rect),
}

/// What a pane is drawn from.
struct View<'a> {
    run: &'a RunView,
    state: &'a State,
    is_focused: bool,
}

static PANES: [&Pane; 14] = [
    &over_time::EVENT_STUDY,
    &over_time::COHORTS,
    &over_time::SCHEDULE,
    &over_time::PERIODS,
    &answer::PANE,
    &tables::GROUPS,
    &paths::ESTIMATE,
    &learners::PANE,
    &losses::PANE,
    &tables::FOLDS,
    &tables::REPEATS,
    &tables::GAMMAS,
    &paths::PAST_ESTIMATE,
    &paths::CORRELATION,
];

/// Once a fit has ended, its answer takes the lead from whatever was being watched.
pub fn announce_any_result(app: &mut App) {
    let Some((run, fit)) = app.run.ready().and_then(|run| Some((run, run.fit()?))) else { return };
    let (estimate, id) = (fit.analysis.estimate, &run.id);
    if app.tab.name != TAB.name {
        app.toast =
            Some(format!("Run {id} is done: θ̂ = {}, se {}.", theta(estimate), se(estimate)));
    }
    app.tabs.fit = State::default();
}

static ACTIONS: Group = Group {
    title: "Panes",
    when: |app| app.run.ready().is_some_and(|run| run.plan.of_many_fits().is_none()),
    actions: &[
        Action::new("tab", "pane", "Next pane; those that do not fit come into view", |app| {
            focus(app, 1)
        }),
        Action::new("shift-tab", "", "Previous pane", |app| focus(app, -1)),
        Action::new("z enter", "zoom", "Zoom the pane, or go back", |app| {
            app.tabs.fit.is_zoomed ^= true
        }),
        Action::new("down", "fold", "Next fold", |app| step(app, 1))
            .shown_as("↑↓")
            .when(|app| focused(app).is_some_and(|(_, pane)| pane.is_by_fold)),
        Action::new("left h", "read", "Read the curves further left", |app| read(app, -0.025))
            .shown_as("←→"),
        Action::new("right l", "", "Read the curves further right", |app| read(app, 0.025)),
        Action::new(",", "", "Read a little further left", |app| read(app, -0.002)),
        Action::new(".", "", "Read a little further right", |app| read(app, 0.002)),
        Action::new("L", "log", "Show the losses on a log scale, or not", |app| {
            app.tabs.fit.is_log ^= true
        })
        .when(has_losses),
        Action::new("n", "next fit", "Show the networks' next training", |app| {
            losses::turn(app, 1)
        })
        .when(losses::has_several),
        Action::new("N", "", "Show their previous training", |app| losses::turn(app, -1))
            .when(losses::has_several),
        Action::new("esc", "", "Drop the zoom and the cursor, and follow the run", |app| {
            let state = &mut app.tabs.fit;
            (state.is_zoomed, state.cursor, state.training) = (false, None, None);
        }),
    ],
};

fn has_losses(app: &App) -> bool {
    app.run.ready().is_some_and(losses::PANE.is_shown)
}

fn panes(run: &RunView) -> Vec<&'static Pane> {
    PANES.into_iter().filter(|pane| (pane.is_shown)(run)).collect()
}

fn focused(app: &App) -> Option<(&RunView, &'static Pane)> {
    let run = app.run.ready()?;
    Some((run, *panes(run).get(app.tabs.fit.focus)?))
}

fn focus(app: &mut App, by: isize) {
    let count = app.run.ready().map_or(1, |run| panes(run).len());
    let state = &mut app.tabs.fit;
    (state.focus, state.scroll) = (cycled(state.focus, by, count), 0);
}

fn step(app: &mut App, by: isize) {
    if sweep::step(app, by) {
        return;
    }
    let Some((run, pane)) = focused(app) else { return };
    let length =
        if pane.is_by_fold { tables::fold_count(run) } else { (pane.length)(run).unwrap_or(0) };
    let place = if pane.is_by_fold { &mut app.tabs.fit.fold } else { &mut app.tabs.fit.scroll };
    *place = place.saturating_add_signed(by).min(length.saturating_sub(1));
}

fn read(app: &mut App, by: f64) {
    let cursor = &mut app.tabs.fit.cursor;
    *cursor = Some(cursor.map_or(1.0, |share| (share + by).clamp(0.0, 1.0)));
}

impl View<'_> {
    fn pane(&self, screen: &mut Screen, area: Rect, title: impl Into<Text>) -> Rect {
        screen.pane(area, title, self.is_focused)
    }

    /// Draws the cursor if there is one, and gives the x to read at: its own, or else the last.
    fn reading(&self, screen: &mut Screen, plot: &Plot, last: f64) -> f64 {
        let Some(share) = self.state.cursor else { return last };
        let x = plot.x.value(share).round().clamp(plot.x.low.ceil().min(last), last);
        plot.vertical(screen, x, Ink::Accent);
        x
    }
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let Some(run) = waiting::for_run(app, screen, area) else { return };
    if run.spec.study.is_some() {
        return study::draw(run, screen, area);
    }
    if let Some(found) = &run.state.sweep {
        return sweep::draw(app, (run, found), screen, area);
    }
    let (state, panes) = (&app.tabs.fit, panes(run));
    let area = effect::draw(run, screen, area);
    let focus = state.focus.min(panes.len() - 1);
    let slot = |(index, pane): (usize, &&Pane)| Slot {
        index,
        rows: (pane.length)(run).map(|length| length.clamp(2, 100) as u16 + 3),
        weight: pane.weight,
    };
    let mut slots: Vec<Slot> = panes.iter().enumerate().map(slot).collect();
    let has_event_study = run.description.schedule.is_some();
    if has_event_study {
        slots[0].rows = Some((area.height * 2 / 5).max(8));
    }
    let (plots, tables): (Vec<Slot>, Vec<Slot>) =
        slots.iter().partition(|slot| slot.rows.is_none());
    let rows: Vec<&[Slot]> = match area.width {
        _ if state.is_zoomed => vec![&slots[focus..=focus]],
        ..72 => slots.chunks(1).collect(),
        _ if has_event_study => slots[..1].chunks(1).chain(slots[1..].chunks(2)).collect(),
        // Where the height allows, the plots get rows of their own, under any answer.
        _ if area.height >= 44 && !plots.is_empty() => {
            let (lead, rest) =
                tables.split_at(if run.fit().is_some() { tables.len().min(2) } else { 0 });
            let plots = plots[..1].chunks(1).chain(plots[1..].chunks(2));
            lead.chunks(2).chain(plots).chain(rest.chunks(2)).collect()
        }
        _ => slots.chunks(2).collect(),
    };
    let places = arrange(area, &rows, focus);
    for &(index, place) in &places {
        screen.on_click(place, move |app| app.tabs.fit.focus = index);
        (panes[index].draw)(&View { run, state, is_focused: index == focus }, screen, place);
    }
    let hidden = if state.is_zoomed { 0 } else { panes.len() - places.len() };
    if let (Some(&(_, place)), 1..) = (places.last(), hidden) {
        screen.foot(place, Ink::Accent.of("tab") + muted(format!(": {hidden} more")));
    }
}
