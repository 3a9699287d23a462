//! Asks for a line of text.

use crossterm::event::Event;
use ratatui::layout::{Direction, Rect};
use tui_input::Input;

use super::{Overlay, draw_input, edit};
use crate::error::{Error, Result};
use crate::tui::state::App;
use crate::tui::widgets::{Screen, below, muted, split, strong};
use crate::tui::words::refusal;

type Accept = Box<dyn Fn(&mut App, &str) -> Result<()>>;

pub struct Prompt {
    title: String,
    hint: String,
    /// The name of the setting that it changes, if it changes one.
    pub(super) setting: Option<&'static str>,
    input: Input,
    pub(super) refusal: Option<Error>,
    /// Takes effect with every key, as a search does.
    is_live: bool,
    accept: Accept,
}

impl Overlay {
    /// Stays open, with the reason, for as long as `accept` refuses the text. Opens again if the
    /// work that `accept` asks for is refused before the next key.
    pub fn prompt(
        title: impl Into<String>,
        hint: impl Into<String>,
        text: &str,
        accept: impl Fn(&mut App, &str) -> Result<()> + 'static,
    ) -> Self {
        Self::Prompt(Prompt::new(title.into(), hint.into(), text, Box::new(accept)))
    }

    /// For a prompt whose value only the table can refuse.
    pub fn for_setting(mut self, name: &'static str) -> Self {
        if let Self::Prompt(prompt) = &mut self {
            prompt.setting = Some(name);
        }
        self
    }

    /// `narrow` refuses a search that finds nothing.
    pub fn search(hint: &str, narrow: fn(&mut App, &str) -> Result<()>) -> Self {
        let prompt = Prompt::new("Search".into(), hint.into(), "", Box::new(narrow));
        Self::Prompt(Prompt { is_live: true, ..prompt })
    }
}

impl Prompt {
    fn new(title: String, hint: String, text: &str, accept: Accept) -> Self {
        let input = text.into();
        Self { title, hint, setting: None, input, refusal: None, is_live: false, accept }
    }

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
        if !is_final || self.refusal.is_some() {
            return Some(self);
        }
        app.accepted = (!self.is_live).then_some(Overlay::Prompt(self));
        None
    }

    pub fn draw(&self, screen: &mut Screen, area: Rect) {
        let width = area.width.saturating_sub(4);
        let note = match &self.refusal {
            Some(error) => screen.wrap(refusal(error), width),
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
