//! Draws one frame: the tab bar, the header, the tab, its overlay and the footer.

use ratatui::layout::{Constraint, Layout, Rect};

use super::header;
use super::look::Ink;
use super::state::{Action, App};
use super::tabs::TABS;
use super::widgets::{Screen, Text, indented, muted};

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
