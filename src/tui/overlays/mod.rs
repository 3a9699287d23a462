//! The one box that may lie over a tab and take its keys.

mod form;
mod menu;
mod page;
mod prompt;

use crossterm::event::Event;
use ratatui::layout::{Constraint, Rect};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

pub use form::{Field, Template};
pub use menu::Item;

use super::flags::setting_of;
use super::look::Ink;
use super::state::App;
use super::widgets::{Screen, Text, muted};
use crate::error::Error;

pub enum Overlay {
    Prompt(prompt::Prompt),
    Form(form::Form),
    Menu(menu::Menu),
    Page(page::Page),
}

/// Gives the overlay a key or pasted text. False when there is no overlay.
pub fn input(app: &mut App, key: &str, event: &Event) -> bool {
    let Some(overlay) = app.overlay.take() else { return false };
    let stays = match overlay {
        Overlay::Prompt(prompt) => prompt.input(app, key, event).map(Overlay::Prompt),
        Overlay::Form(form) => form.input(app, key, event).map(Overlay::Form),
        Overlay::Menu(menu) => menu.input(app, key, event).map(Overlay::Menu),
        Overlay::Page(page) => page.input(app, key).map(Overlay::Page),
    };
    // One that closes may have opened the next.
    app.overlay = stays.or(app.overlay.take());
    true
}

/// Opens the box that was just accepted again, with the reason. False if there is none.
pub fn reopen(app: &mut App, refusal: &Error) -> bool {
    match &mut app.accepted {
        Some(Overlay::Prompt(prompt)) => prompt.refusal = Some(refusal.clone()),
        Some(Overlay::Form(form)) => form.refusal = Some(refusal.clone()),
        _ => return false,
    }
    app.overlay = app.accepted.take();
    true
}

impl Overlay {
    /// Whether it asked for the setting that a refusal begins by naming.
    pub fn is_blamed_by(&self, refusal: &Error) -> bool {
        let Self::Prompt(prompt) = self else { return false };
        let message = refusal.to_string();
        let words = message.split([' ', ':']).take(2);
        let mut names = words.map(|word| setting_of(word).map_or(word, |own| own.name));
        prompt.setting.is_some_and(|name| names.any(|word| word == name))
    }

    pub fn draw(&self, app: &App, screen: &mut Screen, area: Rect) {
        screen.targets.clear();
        screen.on_click(screen.buffer.area, |app| app.overlay = None);
        match self {
            Self::Prompt(prompt) => prompt.draw(screen, area),
            Self::Form(form) => form.draw(app, screen, area),
            Self::Menu(menu) => menu.draw(screen, area),
            Self::Page(page) => page.draw(app, screen, area),
        }
    }

    /// Its keys, for the footer.
    pub fn keys(&self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Prompt(_) => &[("enter", "accept"), ("ctrl-u", "clear"), ("esc", "cancel")],
            Self::Form(_) => {
                &[("enter", "accept"), ("↑↓", "field"), ("←→", "choose"), ("esc", "cancel")]
            }
            Self::Menu(_) => &[("↑↓", "move"), ("enter", "choose"), ("esc", "cancel")],
            Self::Page(page) => page.keys(),
        }
    }
}

/// An empty box in the middle of the area, by the size of its inside.
fn window(screen: &mut Screen, area: Rect, title: Text, width: u16, rows: usize) -> Rect {
    let rows = rows.min(area.height.into()) as u16;
    let place = area.centered(Constraint::Length(width + 4), Constraint::Length(rows + 2));
    screen.on_click(place, |_| {});
    screen.pane(place, title.bold(), true)
}

fn edit(input: &mut Input, event: &Event) {
    match event {
        Event::Paste(text) => text.chars().filter(|c| !c.is_control()).for_each(|character| {
            input.handle(InputRequest::InsertChar(character));
        }),
        _ => drop(input.handle_event(event)),
    }
}

/// Draws a line of typed text, scrolled so that the caret shows.
fn draw_input(screen: &mut Screen, area: Rect, input: &Input, placeholder: &str) {
    let (before, after): (Vec<_>, Vec<_>) =
        input.value().chars().enumerate().partition(|&(index, _)| index < input.cursor());
    let text =
        |part: &[(usize, char)]| Text::from(part.iter().map(|&(_, c)| c).collect::<String>());
    let mut before = &before[before.len().saturating_sub(area.width.into())..];
    while !before.is_empty() && screen.width(&text(before)) + 4 > area.width {
        before = &before[1..];
    }
    let typed = Ink::Accent.of("› ") + text(before);
    if screen.width(&typed) < area.width && !area.is_empty() {
        screen.caret = Some((area.x + screen.width(&typed), area.y).into());
    }
    let hint = muted(if input.value().is_empty() { placeholder } else { "" });
    screen.line(area, typed + text(&after) + hint);
}
