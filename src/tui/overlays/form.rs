//! Asks for several lines of text at once.

use crossterm::event::Event;
use ratatui::layout::Rect;
use tui_input::Input;

use super::{Overlay, draw_input, edit, window};
use crate::error::{Error, Result};
use crate::tui::look::Ink;
use crate::tui::state::App;
use crate::tui::widgets::{Screen, Text, below, cycled, muted, plain};
use crate::tui::words::refusal;

const LABELS: u16 = 12;

pub struct Field {
    pub label: &'static str,
    /// What an empty field stands for, and what to type.
    pub hint: &'static str,
    /// Values that the arrows step through.
    pub choices: fn(&App) -> Vec<String>,
    /// False for a field that takes only its choices.
    pub is_typed: bool,
    /// Given every field's text.
    pub is_shown: fn(&[&str]) -> bool,
}

impl Field {
    /// One that is always shown, and offers no choices.
    pub const fn typed(label: &'static str, hint: &'static str) -> Self {
        Self { label, hint, choices: |_| Vec::new(), is_typed: true, is_shown: |_| true }
    }
}

/// A form's fields, and what it does with their texts.
pub struct Template {
    pub title: &'static str,
    pub fields: &'static [Field],
    /// What stands under the fields.
    pub notes: fn(&App, &[&str]) -> Vec<Text>,
    pub submit: fn(&mut App, &[&str]) -> Result<()>,
}

pub struct Form {
    template: &'static Template,
    inputs: Vec<Input>,
    at: usize,
    pub(super) refusal: Option<Error>,
}

impl Overlay {
    /// Stays open, or opens again, as a prompt does.
    pub fn form(template: &'static Template, texts: impl IntoIterator<Item = String>) -> Self {
        Self::Form(Form {
            template,
            inputs: texts.into_iter().map(Input::from).collect(),
            at: 0,
            refusal: None,
        })
    }
}

impl Form {
    fn texts(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.value().trim()).collect()
    }

    fn shown(&self) -> Vec<usize> {
        let (fields, texts) = (self.template.fields, self.texts());
        (0..fields.len()).filter(|&at| (fields[at].is_shown)(&texts)).collect()
    }

    pub fn input(mut self, app: &mut App, key: &str, event: &Event) -> Option<Self> {
        let field = &self.template.fields[self.at];
        let (choices, by) =
            ((field.choices)(app), if ["up", "shift-tab", "left"].contains(&key) { -1 } else { 1 });
        match key {
            "esc" => return None,
            "enter" => {
                self.refusal = (self.template.submit)(app, &self.texts()).err();
                if self.refusal.is_none() {
                    app.accepted = Some(Overlay::Form(self));
                    return None;
                }
            }
            "up" | "down" | "tab" | "shift-tab" => {
                let shown = self.shown();
                self.at = shown[cycled(shown.partition_point(|&at| at < self.at), by, shown.len())];
            }
            "left" | "right" if !choices.is_empty() => {
                let now = choices.iter().position(|choice| choice == self.texts()[self.at]);
                self.inputs[self.at] =
                    choices[now.map_or(0, |now| cycled(now, by, choices.len()))].as_str().into();
            }
            _ if field.is_typed => edit(&mut self.inputs[self.at], event),
            _ => app.say("The arrows change this field."),
        }
        Some(self)
    }

    pub fn draw(&self, app: &App, screen: &mut Screen, area: Rect) {
        let (width, shown) = (area.width.saturating_sub(4).min(76), self.shown());
        let notes =
            self.refusal.iter().map(refusal).chain((self.template.notes)(app, &self.texts()));
        let notes: Vec<Text> = notes.flat_map(|text| screen.wrap(text, width)).collect();
        let inside =
            window(screen, area, plain(self.template.title), width, shown.len() + 1 + notes.len());
        let skipped =
            (shown.partition_point(|&at| at <= self.at)).saturating_sub(inside.height.into());
        for (&at, row) in shown[skipped..].iter().zip(inside.rows()) {
            let (field, input, is_current) =
                (&self.template.fields[at], &self.inputs[at], at == self.at);
            screen.line(
                row,
                if is_current { Ink::Accent.of(field.label).bold() } else { plain(field.label) },
            );
            let place = Rect { x: row.x + LABELS, width: row.width.saturating_sub(LABELS), ..row };
            match input.value() {
                _ if is_current && field.is_typed => draw_input(screen, place, input, field.hint),
                text if is_current => _ = screen.line(place, Ink::Accent.of(format!("‹ {text} ›"))),
                "" => _ = screen.line(place, muted(format!("  {}", field.hint))),
                text => _ = screen.line(place, format!("  {text}")),
            }
        }
        screen.lines(below(inside, shown.len() as u16 + 1), notes);
    }
}
