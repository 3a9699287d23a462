//! Text to read: the help, an error, a long note, or a question to answer with yes or no.

use std::cell::Cell;

use ratatui::layout::Rect;

use super::{Overlay, window};
use crate::error::Error;
use crate::tui::flags::in_keys;
use crate::tui::look::Ink;
use crate::tui::state::App;
use crate::tui::widgets::{Screen, Text, muted, strong};

const GLOSSARY: [(&str, &str); 14] = [
    ("θ", "The effect of the treatment on the outcome. θ̂ is its estimate."),
    (
        "DML",
        "Double machine learning: predict the treatment and the outcome from the features, then regress what is left of the outcome on what is left of the treatment.",
    ),
    (
        "features",
        "Columns that may drive both treatment and outcome. Leave out whatever the treatment itself causes.",
    ),
    ("m, ℓ", "The predictions of the treatment and of the outcome."),
    ("v, u", "What m and ℓ leave unexplained: the residuals. A real effect makes them correlated."),
    ("fold", "A share of the rows, predicted by learners that never saw it."),
    (
        "R²d, R²y",
        "The share of the treatment's and the outcome's variance predicted on held-out rows.",
    ),
    (
        "γ",
        "How hard the two networks are pushed to leave uncorrelated residuals. 0 is plain DML, and more is coordinated DML (C-DML).",
    ),
    ("stack", "The networks and other learners, weighted by their held-out error."),
    ("epoch", "One pass over the training rows. The best on validation rows is kept."),
    ("OLS", "The treatment's slope in a linear regression with the features."),
    ("raw gap", "The treatment's slope with no features at all."),
    ("overlap", "Whether treated and untreated rows with like features both exist."),
    ("confounder", "A cause of both treatment and outcome. One that is not a feature biases θ̂."),
];

type Yes = Box<dyn Fn(&mut App)>;

#[derive(Clone, Copy)]
enum Offer {
    Yes,
    Copy,
}

pub struct Page {
    title: Text,
    /// `None` for the help, which follows the tab.
    paragraphs: Option<Vec<Text>>,
    /// What a key of the page's own does.
    offer: Option<(Offer, Yes)>,
    /// Drawing holds it to the length of the text.
    scroll: Cell<usize>,
}

impl Overlay {
    pub fn help() -> Self {
        Self::page("Help".into(), None, None)
    }

    pub fn note(title: &str, paragraphs: Vec<Text>) -> Self {
        Self::page(title.into(), Some(paragraphs), None)
    }

    pub fn error(error: &Error) -> Self {
        let lines = error.to_string().lines().map(in_keys).collect();
        Self::page(Ink::Bad.of("✗ That did not work"), Some(lines), None)
    }

    pub fn confirm(question: String, yes: impl Fn(&mut App) + 'static) -> Self {
        Self::page(
            Ink::Warn.of("Are you sure?"),
            Some(vec![question.into()]),
            Some((Offer::Yes, Box::new(yes))),
        )
    }

    /// Commands for a shell, of which `c` copies the first. Each comes with what it does.
    pub fn commands(commands: Vec<(&str, String)>) -> Self {
        let first = commands.first().map_or_default(|own| own.1.clone());
        let lines = |(what, command): (&str, String)| {
            [Text::default(), muted(what), muted("$ ") + strong(command)]
        };
        let paragraphs = commands.into_iter().flat_map(lines).skip(1).collect();
        let copy = Box::new(move |app: &mut App| app.copy("the command", first.clone()));
        Self::page("The same from a shell".into(), Some(paragraphs), Some((Offer::Copy, copy)))
    }

    fn page(title: Text, paragraphs: Option<Vec<Text>>, offer: Option<(Offer, Yes)>) -> Self {
        Self::Page(Page { title, paragraphs, offer, scroll: Cell::new(0) })
    }
}

impl Page {
    pub fn keys(&self) -> &'static [(&'static str, &'static str)] {
        match self.offer {
            Some((Offer::Yes, _)) => &[("y", "yes"), ("n", "no")],
            Some((Offer::Copy, _)) => &[("c", "copy the first"), ("esc", "close")],
            None => &[("↑↓", "scroll"), ("esc", "close")],
        }
    }

    pub fn input(self, app: &mut App, key: &str) -> Option<Self> {
        let by = match (key, &self.offer) {
            ("y" | "Y", Some((Offer::Yes, act))) | ("c", Some((Offer::Copy, act))) => {
                act(app);
                return None;
            }
            ("esc" | "enter" | "q" | "n" | "N" | "?" | "$", _) => return None,
            ("up" | "k", _) => -1,
            ("down" | "j", _) => 1,
            ("pageup" | "ctrl-u", _) => -10,
            ("pagedown" | "ctrl-d" | "space", _) => 10,
            ("home" | "g", _) => -isize::MAX,
            ("end" | "G", _) => isize::MAX,
            _ => 0,
        };
        self.scroll.set(self.scroll.get().saturating_add_signed(by));
        Some(self)
    }

    pub fn draw(&self, app: &App, screen: &mut Screen, area: Rect) {
        let width = area.width.saturating_sub(4).min(76);
        let columns = match &self.paragraphs {
            Some(texts) => {
                vec![texts.iter().flat_map(|text| screen.wrap(text.clone(), width)).collect()]
            }
            None if area.width >= 2 * width + 8 => {
                vec![keys(app, screen, width), glossary(screen, width)]
            }
            None => vec![
                [keys(app, screen, width), vec![Text::default()], glossary(screen, width)].concat(),
            ],
        };
        let length = columns.iter().map(Vec::len).max().unwrap_or(0);
        let whole_width = (width + 4) * columns.len() as u16 - 4;
        let mut inside = window(screen, area, self.title.clone(), whole_width, length);
        self.scroll.set(self.scroll.get().min(length.saturating_sub(inside.height.into())));
        if self.scroll.get() + usize::from(inside.height) < length && !inside.is_empty() {
            screen.line_right(Rect { y: inside.bottom(), ..inside }, muted(" ↓ more "));
        }
        for lines in columns {
            for (row, line) in inside.rows().zip(lines.into_iter().skip(self.scroll.get())) {
                screen.line(row, line);
            }
            inside = Rect { x: inside.x + width + 4, width, ..inside };
        }
    }
}

fn keys(app: &App, screen: &Screen, width: u16) -> Vec<Text> {
    let mut lines = Vec::new();
    for group in app.groups() {
        lines.push(strong(group.title));
        for action in group.actions {
            let keys = action.keys.replace(' ', ", ").replace("f(1)", "f1");
            lines.extend(entry(screen, &keys, 18, action.help, width));
        }
        lines.push(Text::default());
    }
    lines.pop();
    lines
}

fn glossary(screen: &Screen, width: u16) -> Vec<Text> {
    let entries =
        GLOSSARY.iter().flat_map(|(term, meaning)| entry(screen, term, 12, meaning, width));
    [strong("Glossary")].into_iter().chain(entries).collect()
}

/// A term, with its meaning hanging beside it.
fn entry(screen: &Screen, term: &str, indent: u16, meaning: &str, width: u16) -> Vec<Text> {
    let terms = [Ink::Accent.of(term)].into_iter().chain(std::iter::repeat(Text::default()));
    let hang = |(line, term): (Text, Text)| {
        let gap = indent.saturating_sub(screen.width(&term)).max(1);
        term + " ".repeat(gap.into()) + line
    };
    screen.wrap(meaning, width.saturating_sub(indent)).into_iter().zip(terms).map(hang).collect()
}
