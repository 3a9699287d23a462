//! The list of columns, with each one's role, type, gaps and shape.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::roles::{Role, derivation};
use crate::data::Profile;
use crate::report::{count, percent};
use crate::tui::look::Ink;
use crate::tui::state::{App, OpenTable};
use crate::tui::tabs::words::with_keys;
use crate::tui::widgets::{Cell, Column, Screen, Table, Text, muted, plain, sparkline};

pub fn draw(app: &App, open: &OpenTable, screen: &mut Screen, area: Rect) {
    let state = &app.tabs.data;
    let mut title = plain("Columns");
    if !state.search.is_empty() {
        title += muted(" matching ") + Ink::Accent.of(&state.search);
    }
    let inside = screen.pane(area, title, !state.is_previewing);
    screen.on_click(area, |app| app.tabs.data.is_previewing = false);
    if state.shown.is_empty() {
        return screen.notice(inside, [with_keys("No column matches. {esc} shows them all.")]);
    }
    screen.corner(
        area,
        match state.anchor {
            Some(_) => Ink::Accent.of(format!("{} chosen", count(state.range().count()))),
            None => {
                muted(format!("{} of {}", count(state.cursor.at + 1), count(state.shown.len())))
            }
        },
    );
    let window = state.cursor.window(state.shown.len(), inside.height.saturating_sub(1).into());
    let rows: Vec<(Text, Text)> = window
        .clone()
        .map(|at| (name(app, state.shown[at]), roles(app, state.shown[at])))
        .collect();
    let widest =
        |of: fn(&(Text, Text)) -> &Text| rows.iter().map(|row| screen.width(of(row))).max();
    let (names, roles) = (widest(|row| &row.0).unwrap_or(0), widest(|row| &row.1).unwrap_or(0));
    let columns = [
        Column::left("column").between(names.clamp(10, 20), names.min(48)),
        Column::left("role").between(roles.clamp(10, 16), roles),
        Column::left("type").between(8, 8).optional(1),
        Column::right("missing").optional(3),
        Column::left("shape").between(12, 12).optional(2),
        Column::right("distinct").optional(5),
        Column::left("values")
            .between(if inside.width < 100 { 16 } else { 12 }, u16::MAX)
            .optional(4),
    ];
    let rows = rows.into_iter().zip(window.clone()).map(|((name, roles), at)| {
        let column = state.shown[at];
        let rest = match (derivation(app, &state.names[column]), open.profiles.get(column)) {
            (Some(index), _) => {
                ["derived", "", "", "", &app.spec.data.derive[index]].map(muted).to_vec()
            }
            (None, profile) => profile.map(describe).unwrap_or_default(),
        };
        [name, roles].into_iter().chain(rest).map(Cell::from).collect()
    });
    let lines = Table::new(columns, rows).draw(screen, inside);
    for (at, line) in window.zip(lines) {
        if state.range().contains(&at) {
            screen.select(line);
        }
        screen.on_click(line, move |app| {
            (app.tabs.data.cursor.at, app.tabs.data.is_previewing) = (at, false);
        });
    }
}

fn describe(profile: &Profile) -> Vec<Text> {
    let tallest = profile.histogram.iter().copied().max().unwrap_or(0) as f64;
    let label = profile.label.as_ref().map(plain).unwrap_or_default();
    vec![
        muted(profile.kind.to_string()),
        if profile.missing_share > 0.0 {
            Ink::Warn.of(percent(profile.missing_share))
        } else {
            muted("·")
        },
        Ink::Accent.of(sparkline(profile.histogram.iter().map(|&rows| rows as f64 / tallest))),
        muted(count(profile.distinct)),
        Text::join([muted(&profile.summary), label], "  "),
    ]
}

pub fn name(app: &App, column: usize) -> Text {
    let state = &app.tabs.data;
    let role = Role::VARIANTS.iter().find(|&&role| state.roles.has(role, column));
    role.map_or(Ink::Text, |&role| ink(role)).of(&state.names[column])
}

fn ink(role: Role) -> Ink {
    match role {
        Role::Outcome => Ink::Outcome,
        Role::Treatment => Ink::Treatment,
        Role::Instrument | Role::Cluster | Role::Weights | Role::Groups | Role::Folds => {
            Ink::Penalty
        }
        Role::Feature | Role::Kept | Role::Categorical => Ink::Text,
        Role::Excluded => Ink::Muted,
    }
}

/// The roles that the user gave, and what the check made of an automatic feature.
fn roles(app: &App, column: usize) -> Text {
    let (roles, name) = (&app.tabs.data.roles, &app.tabs.data.names[column]);
    let given = Role::VARIANTS.iter().filter(|&&role| roles.has(role, column));
    let mut tags: Vec<Text> = given
        .map(|&role| match role {
            Role::Outcome | Role::Treatment => ink(role).of(role.to_string()).bold(),
            Role::Feature => Ink::Good.of("feature").bold(),
            _ => ink(role).of(role.to_string()),
        })
        .collect();
    match app.readiness.ready().filter(|_| app.needs_table() && roles.are_features_automatic()) {
        Some(description) if description.features.contains(name) => {
            tags.insert(0, Ink::Good.of("feature"))
        }
        Some(_) if tags.is_empty() => tags.push(Ink::Warn.of("not used")),
        _ => {}
    }
    Text::join(tags, ", ")
}
