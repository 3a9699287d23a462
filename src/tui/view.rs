//! Draws one frame: the tab bar, the header, the tab, its overlay and the footer.

use ratatui::layout::{Constraint, Layout, Rect};

use super::header;
use super::look::Ink;
use super::state::{Action, App};
use super::tabs::TABS;
use super::tabs::words::question;
use super::widgets::{Screen, Text, muted, plain};
use crate::report::counted;

const SMALLEST: (u16, u16) = (40, 12);

pub fn draw(app: &App, area: Rect) -> Screen<'_> {
    let mut screen = Screen::new(area, &app.themes.current, app.glyphs);
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        screen.paragraph(area, "Too small: cdml is made for 80×24 and up. q leaves.");
        return screen;
    }
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [bar, rest, footer] = Layout::vertical(rows).areas(area);
    draw_bar(app, &mut screen, bar);
    let body = header::draw(app, &mut screen, rest);
    (app.tab.draw)(app, &mut screen, body);
    if let Some(overlay) = &app.overlay {
        overlay.draw(app, &mut screen, body);
    }
    draw_footer(app, &mut screen, indented(footer));
    screen
}

fn indented(row: Rect) -> Rect {
    Rect { x: row.x + 1, width: row.width - 2, ..row }
}

fn after(row: Rect, used: Rect, gap: u16) -> Rect {
    let x = (used.right() + gap).min(row.right());
    Rect { x, width: row.right() - x, ..row }
}

fn draw_bar(app: &App, screen: &mut Screen, mut row: Rect) {
    let has_names = row.width >= 77;
    for (&tab, number) in TABS.iter().zip(1..) {
        let is_current = tab.name == app.tab.name;
        let label = match (is_current, has_names) {
            (true, _) => Ink::Accent.of(format!("[{number} {}]", tab.name)).bold(),
            (false, true) => muted(format!(" {number} ")) + tab.name + " ",
            (false, false) => muted(format!(" {number} ")),
        };
        let used = screen.line(row, label);
        screen.on_click(used, move |app| app.tab = tab);
        row = after(row, used, 0);
    }
    if row.width > 6 {
        screen.line_right(row, Ink::Accent.of("cdml ").bold());
    }
}

/// What the run on screen is about, most needed first.
pub fn run_subject(app: &App) -> Vec<Text> {
    let Some(run) = app.run.ready() else { return Vec::new() };
    let mut parts = vec![question(&run.spec, &run.description).bold()];
    let about = &run.description;
    if let Some(sweep) = &run.plan.sweep {
        parts.extend([plain(format!("sweep of run {}", sweep.of)), muted(&about.table)]);
        return parts;
    }
    if run.spec.study.is_none() {
        let sizes = [counted(about.rows, "row"), counted(about.features.len(), "feature")];
        parts.push(plain(&about.table));
        parts.extend(sizes.map(muted));
    }
    parts.push(muted(format!("{} by {}", run.plan.model, run.plan.learner)));
    parts.extend(run.plan.paper.then(|| muted("the paper's set-up")));
    parts.push(muted(format!("seed {}", run.plan.seed)));
    parts
}

fn draw_footer(app: &App, screen: &mut Screen, mut row: Rect) {
    let hint = |key: &str, label: &str| Ink::Accent.of(key).bold() + muted(format!(" {label}"));
    if let Some(toast) = &app.toast {
        screen.line(row, Ink::Accent.of("› ") + toast.as_str());
        return;
    }
    if let Some(overlay) = &app.overlay {
        screen.line(
            row,
            Text::join(overlay.keys().iter().map(|(key, label)| hint(key, label)), "  "),
        );
        return;
    }
    let hint = |action: &Action| hint(action.footer_key(), action.label);
    let (mut own, mut general) = app.footer();
    let needs = |own: &[&Action], general: &[&Action]| {
        own.iter().chain(general).map(|action| screen.width(&hint(action)) + 2).sum::<u16>() - 2
    };
    if needs(&own, &general) > row.width {
        general.remove(0);
    }
    while needs(&own, &general) > row.width && own.pop().is_some() {}
    let general_start = row.right().saturating_sub(needs(&[], &general));
    for (index, action) in own.iter().chain(&general).enumerate() {
        if index == own.len() {
            row = after(row, Rect { x: general_start, width: 0, ..row }, 0);
        }
        let (used, key) = (screen.line(row, hint(action)), action.key());
        screen.on_click(used, move |app| app.press(key));
        row = after(row, used, 2);
    }
}
