//! Asks for a line of text.

use crossterm::event::Event;
use ratatui::layout::{Direction, Rect};
use tui_input::Input;

use super::{Overlay, draw_input, edit};
use crate::error::{Error, Result};
use crate::tui::look::Ink;
use crate::tui::state::App;
use crate::tui::widgets::{Screen, below, muted, split, strong};

type Accept = Box<dyn Fn(&mut App, &str) -> Result<()>>;

pub struct Prompt {
    title: String,
    hint: String,
    input: Input,
    refusal: Option<Error>,
    /// Takes effect with every key, as a search does.
    is_live: bool,
    accept: Accept,
}

impl Overlay {
    /// Stays open, with the reason, for as long as `accept` refuses the text.
    pub fn prompt(
        title: impl Into<String>,
        hint: impl Into<String>,
        text: &str,
        accept: impl Fn(&mut App, &str) -> Result<()> + 'static,
    ) -> Self {
        let (title, hint, accept) = (title.into(), hint.into(), Box::new(accept));
        Self::Prompt(Prompt {
            title,
            hint,
            input: text.into(),
            refusal: None,
            is_live: false,
            accept,
        })
    }

    pub fn search(narrow: fn(&mut App, &str)) -> Self {
        let accept: Accept = Box::new(move |app, text| {
            narrow(app, text);
            Ok(())
        });
        let (title, hint) = ("Search".into(), String::new());
        Self::Prompt(Prompt {
            title,
            hint,
            input: Input::default(),
            refusal: None,
            is_live: true,
            accept,
        })
    }
}

impl Prompt {
    pub fn input(mut self, app: &mut App, key: &str, event: &Event) -> Option<Self> {
        match key {
            "esc" if self.is_live => self.input.reset(),
            "esc" => return None,
            _ => edit(&mut self.input, event),
        }
        let is_final = matches!(key, "enter" | "esc");
        self.refusal = None;
        if is_final || self.is_live {
            self.refusal = (self.accept)(app, self.input.value().trim()).err();
        }
        (!is_final || self.refusal.is_some()).then_some(self)
    }

    pub fn draw(&self, screen: &mut Screen, area: Rect) {
        let width = area.width.saturating_sub(4);
        let note = match &self.refusal {
            Some(refusal) => screen.wrap(Ink::Bad.of(format!("✗ {refusal}")), width),
            None if self.hint.is_empty() => Vec::new(),
            None => screen.wrap(muted(&self.hint), width),
        };
        let [_, place] = split(area, Direction::Vertical, 3 + note.len().min(6) as u16);
        screen.on_click(place, |_| {});
        let inside = screen.pane(place, strong(&self.title), true);
        draw_input(screen, inside, &self.input, "");
        screen.lines(below(inside, 1), note);
    }
}
