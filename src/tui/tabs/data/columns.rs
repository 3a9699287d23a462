//! The list of columns, with each one's role, reading, gaps and shape.

use ratatui::layout::Rect;

use super::profile;
use super::reading::reading;
use super::roles::{
    self, CATEGORICAL, EXCLUDED, FEATURE, KEPT, OUTCOME, Role, TREATMENT, derivation,
};
use crate::data::Profile;
use crate::numeric::Histogram;
use crate::report::{count, percent};
use crate::tui::look::Ink;
use crate::tui::state::{App, Load, OpenTable};
use crate::tui::widgets::{
    Cell, Screen, ScreenColumn, Table, Text, below, histogram, muted, plain, sparkline,
};
use crate::tui::words::{labelled, with_keys};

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
    let label = state.current().and_then(|column| open.profiles.get(column)?.label.as_ref());
    screen.caption(area, label.map(muted).unwrap_or_default());
    let window = state.cursor.window(state.shown.len(), inside.height.saturating_sub(1).into());
    let rows: Vec<(Text, Text)> = window
        .clone()
        .map(|at| (name(app, state.shown[at]), roles(app, state.shown[at])))
        .collect();
    let widest =
        |of: fn(&(Text, Text)) -> &Text| rows.iter().map(|row| screen.width(of(row))).max();
    let (names, roles) = (widest(|row| &row.0).unwrap_or(0), widest(|row| &row.1).unwrap_or(0));
    let columns = [
        ScreenColumn::left("column").between(names.clamp(10, 20), names.min(48)),
        ScreenColumn::left("role").between(roles.clamp(10, 16), roles),
        ScreenColumn::left("read as").between(8, 8).optional(1),
        ScreenColumn::right("missing").optional(3),
        ScreenColumn::left("shape").between(12, 12).optional(2),
        ScreenColumn::right("distinct").only_if(inside.width >= 100),
        ScreenColumn::left("values").between(9, u16::MAX).optional(4),
    ];
    let rows = rows.into_iter().zip(window.clone()).map(|((name, roles), at)| {
        let column = state.shown[at];
        let mut rest = profile(app, column)
            .map_or_else(|| ["", "", "", "", ""].map(|text| muted(text).into()).into(), describe);
        rest[0] = reading(app, column).into();
        if let Some(index) = derivation(app, &state.names[column]) {
            rest[4] = muted(&app.spec.data.derive[index]).into();
        }
        [name.into(), roles.into()].into_iter().chain(rest).collect()
    });
    let (first, last) = state.range().into_inner();
    let chosen = first.saturating_sub(window.start)..(last + 1).saturating_sub(window.start);
    let lines = Table::new(columns, rows).chosen(chosen).draw(screen, inside);
    for (at, line) in window.zip(lines) {
        screen.on_click(line, move |app| {
            (app.tabs.data.cursor.at, app.tabs.data.is_previewing) = (at, false);
        });
    }
}

fn describe(profile: &Profile) -> Vec<Cell<'_>> {
    let label = profile.label.as_ref().map(plain).unwrap_or_default();
    let shape = move |width: usize| {
        let tallest = profile.histogram.iter().copied().max().unwrap_or(0) as f64;
        let each = (width / profile.histogram.len().max(1)).min(3);
        let bar = |&rows: &u64| std::iter::repeat_n(rows as f64 / tallest, each);
        Ink::Accent.of(sparkline(profile.histogram.iter().flat_map(bar)))
    };
    vec![
        "".into(),
        missing(profile).into(),
        Cell::picture(shape),
        muted(count(profile.distinct)).into(),
        Text::join([muted(&profile.summary), label], "  ").into(),
    ]
}

fn missing(profile: &Profile) -> Text {
    if profile.missing_share > 0.0 {
        Ink::Warn.of(percent(profile.missing_share))
    } else {
        muted("0%")
    }
}

/// The chosen column at full size.
pub fn draw_one(app: &App, screen: &mut Screen, area: Rect) {
    let Some(column) = app.tabs.data.current() else {
        screen.pane(area, "Column", false);
        return;
    };
    let inside = screen.pane(area, name(app, column).bold(), false);
    let Some(profile) = profile(app, column) else {
        return screen.notice(inside, [with_keys("A derived column. {n} edits it.")]);
    };
    let facts = [
        reading(app, column),
        labelled("distinct", count(profile.distinct)),
        labelled("missing", missing(profile)),
    ];
    let mut rest = inside;
    for text in
        profile.label.iter().map(plain).chain([Text::join(facts, " · "), muted(&profile.summary)])
    {
        rest = screen.paragraph(rest, text);
    }
    let counts = Histogram { low: 0.0, high: 1.0, counts: profile.histogram.clone() };
    histogram(screen, below(rest, 1), &counts, Ink::Accent);
    screen.foot(area, with_keys("{s} shows it by arm, with its scale"));
}

pub fn name(app: &App, column: usize) -> Text {
    let state = &app.tabs.data;
    let role = roles::all().find(|role| state.roles.has(role, column));
    role.map_or(Ink::Text, ink).of(&state.names[column])
}

fn ink(role: Role) -> Ink {
    let inks = [(OUTCOME, Ink::Outcome), (TREATMENT, Ink::Treatment), (EXCLUDED, Ink::Muted)];
    let mut inks = inks.into_iter().chain([FEATURE, KEPT, CATEGORICAL].map(|own| (own, Ink::Text)));
    inks.find(|(own, _)| *own == role).map_or(Ink::Penalty, |(_, ink)| ink)
}

/// The roles that the user gave, and what the check made of an automatic feature.
fn roles(app: &App, column: usize) -> Text {
    let (roles, name) = (&app.tabs.data.roles, &app.tabs.data.names[column]);
    let given = roles::all().filter(|role| roles.has(role, column));
    let mut tags: Vec<Text> = given
        .map(|role| match ink(role) {
            ink @ (Ink::Outcome | Ink::Treatment) => ink.of(role.tag).bold(),
            _ if role == FEATURE => Ink::Good.of(role.tag).bold(),
            ink => ink.of(role.tag),
        })
        .collect();
    match app
        .readiness
        .ready()
        .filter(|_| app.spec.needs_table() && roles::has_automatic_features(app))
    {
        Some(description) if description.features.contains(name) => {
            tags.insert(0, Ink::Good.of("feature"))
        }
        Some(_) if tags.is_empty() => tags.push(Ink::Warn.of(EXCLUDED.tag)),
        _ => {}
    }
    if let Load::Failed(refusal) = &app.readiness
        && tags.is_empty()
        && refusal.to_string().contains(&format!("\"{name}\""))
    {
        tags.push(Ink::Bad.of("✗ decide").bold());
    }
    Text::join(tags, ", ")
}
