//! The Data tab: choose a table, and give its columns their roles.

mod columns;
pub mod explore;
mod keys;
mod levels;
mod picker;
mod preview;
mod readiness;
mod reading;
mod roles;
mod search;

pub use keys::key_for;
pub use levels::values_for;
pub use picker::browsed;
use ratatui::layout::{Constraint, Direction, Layout, Rect};

use super::over_time::schedule;
use super::{Tab, waiting};
use crate::data::Profile;
use crate::report::{count, counted};
use crate::spec::DataSpec;
use crate::tui::flags::in_keys;
use crate::tui::look::Ink;
use crate::tui::state::{App, Load, NEXT_RUN};
use crate::tui::widgets::{Cursor, Screen, Text, muted, split, strong};
use crate::tui::words::{effect_of, with_keys};
use roles::Roles;

pub static TAB: Tab = Tab {
    name: "Data",
    groups: &[
        &picker::ACTIONS,
        &explore::ACTIONS,
        &keys::COLUMN_ACTIONS,
        &keys::TABLE_ACTIONS,
        &NEXT_RUN,
    ],
    step,
    subject,
    draw,
    lists_runs: is_picking,
};

#[derive(Default)]
pub struct State {
    picker: picker::State,
    pub explore: explore::State,
    /// The table's columns, and then the derived ones.
    names: Vec<String>,
    roles: Roles,
    search: String,
    /// The columns that match the search. The cursor and the anchor count among these.
    shown: Vec<usize>,
    cursor: Cursor,
    /// The far end of a range.
    anchor: Option<usize>,
    is_previewing: bool,
    first_row: usize,
}

impl State {
    pub fn close_picker(&mut self) {
        self.picker.close();
    }

    fn current(&self) -> Option<usize> {
        self.shown.get(self.cursor.at).copied()
    }

    fn range(&self) -> std::ops::RangeInclusive<usize> {
        let anchor = self.anchor.unwrap_or(self.cursor.at);
        anchor.min(self.cursor.at)..=anchor.max(self.cursor.at)
    }

    /// The columns that a key acts on. Taking them ends the range.
    fn take_chosen(&mut self) -> Vec<usize> {
        let chosen = self.shown.get(self.range()).unwrap_or_default().to_vec();
        self.anchor = None;
        chosen
    }
}

/// All of a spec that decides how the table is viewed.
pub fn lens(data: &DataSpec) -> DataSpec {
    let DataSpec { file, derive, filter, missing, time, unit, .. } = data.clone();
    DataSpec { file, derive, filter, missing, time, unit, ..DataSpec::default() }
}

/// As the next run would see it. `None` for a derived column that is not worked out yet.
fn profile(app: &App, column: usize) -> Option<&Profile> {
    app.viewed()?.profiles.get(column)
}

fn is_picking(app: &App) -> bool {
    app.tabs.data.picker.is_open || app.spec.data.file.as_os_str().is_empty()
}

/// Brings the list into line with the table and the spec.
pub fn refresh(app: &mut App) {
    let state = &mut app.tabs.data;
    let Some(open) = app.table.ready() else {
        *state = State { picker: std::mem::take(&mut state.picker), ..State::default() };
        return;
    };
    state.names = open.profiles.iter().map(|profile| profile.name.clone()).collect();
    for name in app.spec.data.derive.iter().map(|entry| roles::derived_name(entry)) {
        if !state.names.iter().any(|own| own.eq_ignore_ascii_case(&name)) {
            state.names.push(name);
        }
    }
    state.roles = Roles::of(&app.spec, &state.names);
    state.shown = search::find(&state.search, &state.names, &open.profiles).columns;
    state.cursor.step(0, state.shown.len());
    state.anchor.take_if(|anchor| *anchor >= state.shown.len());
}

fn step(app: &mut App, by: isize) {
    match app.viewed().map(|open| open.table.rows()) {
        _ if is_picking(app) => picker::step(app, by),
        _ if app.tabs.data.explore.hides_columns() => app.tabs.data.explore.step(by),
        Some(rows) if app.tabs.data.is_previewing => {
            let row = &mut app.tabs.data.first_row;
            *row = row.saturating_add_signed(by).min(rows.saturating_sub(1));
        }
        _ => step_columns(app, by),
    }
}

fn step_columns(app: &mut App, by: isize) {
    app.tabs.data.cursor.step(by, app.tabs.data.shown.len());
}

/// What the next run is about.
pub fn subject(app: &App) -> Vec<Text> {
    let data = &app.spec.data;
    let mut parts = Vec::new();
    if let Some(study) = &app.spec.study {
        parts.push(strong(format!("study of {}", study.design)));
    }
    if let (Some(open), true) = (app.table.ready(), app.spec.needs_table()) {
        parts.push(strong(data.file.file_name().unwrap_or_default().to_string_lossy()));
        if data.has_treatment() && !data.outcome.is_empty() {
            parts.push(effect_of(data.treatment_column(), &data.outcome));
        }
        let (all, kept) = (open.table.rows(), app.viewed().unwrap_or(open).table.rows());
        let part = if kept < all { format!("{} of ", count(kept)) } else { String::new() };
        parts.push(muted(part + &counted(all, "row")));
        parts.push(muted(counted(app.tabs.data.names.len(), "column")));
    }
    if parts.is_empty() {
        parts.push(muted("Estimate a treatment's effect from a table."));
    }
    parts
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let file = app.spec.data.file.display();
    let open = match &app.table {
        _ if is_picking(app) => return picker::draw(app, screen, area),
        Load::Ready(_) if app.tabs.data.explore.is_open() => {
            return explore::draw(app, screen, area);
        }
        Load::Ready(open) => open,
        Load::Absent | Load::Pending => {
            return waiting::notice(app, screen, area, vec![strong(format!("Reading {file}…"))]);
        }
        Load::Failed(error) => {
            let headline = Ink::Bad.of("✗ The table cannot be read").bold();
            let keys = with_keys(
                "{o} opens another table. {S} sets the sheet, {H} its hidden rows, and {.} the \
                 decimal mark.",
            );
            return waiting::notice(
                app,
                screen,
                area,
                vec![headline, in_keys(&error.to_string()), keys],
            );
        }
    };
    let state = &app.tabs.data;
    let list_rows = state.names.len().min(area.height.into()) as u16 + 3;
    let (list, notes, rows) = if area.width >= 150 {
        let top = list_rows.max(16).min(area.height * 3 / 5);
        let [top, rows] = split(area, Direction::Vertical, area.height - top);
        let [list, notes] = split(top, Direction::Horizontal, area.width / 3);
        let [rows, column] = split(rows, Direction::Horizontal, area.width / 3);
        columns::draw_one(app, screen, column);
        (list, notes, rows)
    } else {
        let notes = readiness::rows(app, screen, area.width).min(area.height / 2 - 1);
        let [top, notes] = split(area, Direction::Vertical, notes);
        let list_rows = match top.height {
            28.. => list_rows.min(top.height * 3 / 5),
            height if height >= list_rows + 6 => list_rows,
            _ if state.is_previewing => 0,
            height => height,
        };
        let [list, rows] =
            Layout::vertical([Constraint::Length(list_rows), Constraint::Fill(1)]).areas(top);
        (list, notes, rows)
    };
    let (list, rows) = draw_schedule(app, screen, list, rows);
    columns::draw(app, open, screen, list);
    preview::draw(app, app.viewed().unwrap_or(open), screen, rows);
    let to_rows = if rows.is_empty() { " · {tab} rows" } else { "" };
    screen.foot(list, with_keys(&format!("{{s}} summary · {{O}} balance{to_rows}")));
    readiness::draw(app, screen, notes);
}

/// Shows who is treated when, beside the rows or else under the columns. Returns the room that is
/// left for the columns and for the rows.
fn draw_schedule(app: &App, screen: &mut Screen, list: Rect, rows: Rect) -> (Rect, Rect) {
    let found = app.readiness.ready().and_then(|about| about.schedule.as_ref());
    let Some(found) = found.filter(|_| !app.tabs.data.is_previewing) else { return (list, rows) };
    let (list, rows, place) = if rows.height >= 6 {
        let [rows, place] = split(rows, Direction::Horizontal, rows.width / 2);
        (list, rows, place)
    } else {
        let height = (found.cohorts.len() as u16 + 3).min(list.height / 2);
        let [list, place] = split(list, Direction::Vertical, height);
        (list, rows, place)
    };
    let inside = screen.pane(place, schedule::TITLE, false);
    schedule::draw(found, screen, place, inside);
    (list, rows)
}
