//! Drives the dashboard's state with made-up messages, and reads its frames as text.

mod choosing;
mod effects;
mod keys;
mod live;
mod looking;
mod made_up;
mod over_time;
mod parity;
mod placing;
mod random;
mod runs;
mod screens;
mod sweeps;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::look::{Depth, Glyphs, Themes};
use super::state::{App, Effect, Message, OpenTable, RunCard, RunView, Work, update};
use super::{Start, view};
use crate::job::{Balance, Job, Rows};
use crate::spec::Spec;

type ByRow = fn(usize) -> f64;

struct Dashboard {
    app: App,
    /// The work that has been asked for, and not yet looked at.
    asked: Vec<Work>,
    /// If present, the answer to every request for the list of runs.
    history: Option<Vec<RunCard>>,
}

impl Dashboard {
    fn new(start: Start) -> Self {
        let app = App::new(start, Themes::built_in(Depth::Full), Glyphs::Braille, false);
        let mut dashboard = Self { app, asked: Vec::new(), history: None };
        dashboard.send(Message::Wake);
        dashboard
    }

    /// With a table of these columns open, and no roles.
    fn with_table(names: &[&str]) -> Self {
        Self::with_open(made_up::table(names))
    }

    fn with_open(table: OpenTable) -> Self {
        let mut spec = Spec::default();
        spec.data.file = "clinic.csv".into();
        let mut dashboard = Self::new(Start::Table(Box::new(spec.clone())));
        dashboard.send(Message::Opened(spec.data, Ok(table)));
        dashboard
    }

    fn show(&mut self, run: RunView) -> &mut Self {
        self.app.attach(run.id.clone());
        self.send(Message::Followed(run.id.clone(), Ok(Box::new(run))))
    }

    fn send(&mut self, message: Message) -> &mut Self {
        for effect in update(&mut self.app, message) {
            match (effect, self.history.clone()) {
                (Effect::Work(Work::ListRuns(true)), Some(cards)) => {
                    self.send(Message::Listed(Ok(cards)));
                }
                (Effect::Work(work), _) => self.asked.push(work),
                _ => {}
            }
        }
        self
    }

    /// With a table of numbers, each column made from the row's number.
    fn with_numbers(rows: usize, columns: &[(&str, ByRow)]) -> Self {
        let values: Vec<Vec<f64>> =
            columns.iter().map(|own| (0..rows).map(own.1).collect()).collect();
        let named: Vec<_> =
            columns.iter().zip(&values).map(|(own, all)| (own.0, &all[..])).collect();
        Self::with_open(OpenTable::new(crate::data::from_columns("clinic.csv", &named).unwrap()))
    }

    /// Does the work on the table that has been asked for, as the runtime would.
    fn work(&mut self) -> &mut Self {
        for work in std::mem::take(&mut self.asked) {
            match work {
                Work::View(data, table) => {
                    let view = crate::data::viewed((*table).clone(), &data).map(OpenTable::new);
                    self.send(Message::Viewed(data, view));
                }
                Work::Check(spec, table, _) => {
                    let job = Job::new(&spec, Rows::Open(&table), None);
                    self.send(Message::Checked(spec, job.map(|job| job.description)));
                }
                Work::Survey(data, table) => {
                    self.send(Message::Surveyed(data.clone(), crate::data::survey(&table, &data)));
                }
                Work::Balance(spec, [table, viewed]) => {
                    let job = Job::new(&spec, Rows::Open(&table), None).unwrap();
                    let (rows, about) =
                        (Balance::rows_of(&job.design).unwrap(), (job.plan.model, &*viewed));
                    let balance =
                        Balance::of(&rows, about, 1, || std::ops::ControlFlow::Continue(()));
                    self.send(Message::Balanced(spec, balance));
                }
                other => self.asked.push(other),
            }
        }
        self
    }

    /// Presses the keys that are named, between spaces.
    fn press(&mut self, keys: &str) -> &mut Self {
        for name in keys.split(' ') {
            self.send(Message::Input(Event::Key(key(name))));
        }
        self
    }

    /// Replaces a prompt's text, and accepts it.
    fn answer(&mut self, text: &str) -> &mut Self {
        self.press("ctrl-u").send(Message::Input(Event::Paste(text.into()))).press("enter")
    }

    fn screen(&mut self, columns: u16, rows: u16) -> String {
        let screen = view::draw(&self.app, Rect::new(0, 0, columns, rows));
        let (buffer, targets) = (screen.buffer, screen.targets);
        self.app.targets = targets;
        let line = |y: u16| {
            let (mut text, mut x) = (String::new(), 0);
            while x < columns {
                text += buffer[(x, y)].symbol();
                x += buffer[(x, y)].symbol().width().max(1) as u16;
            }
            text.trim_end().to_owned()
        };
        (0..rows).map(line).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        self.shows_at((120, 40), text)
    }

    #[track_caller]
    fn shows_at(&mut self, (columns, rows): (u16, u16), text: &str) -> &mut Self {
        let screen = self.screen(columns, rows);
        assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        self
    }
}

fn key(name: &str) -> KeyEvent {
    use KeyCode::*;
    let named = [
        Enter,
        Esc,
        Tab,
        BackTab,
        Up,
        Down,
        Left,
        Right,
        Home,
        End,
        PageUp,
        PageDown,
        Backspace,
        Delete,
        F(1),
    ];
    let characters = name.chars().last().into_iter().chain([' ']).map(Char);
    let modifiers = [KeyModifiers::NONE, KeyModifiers::CONTROL, KeyModifiers::SHIFT];
    let mut keys = named
        .into_iter()
        .chain(characters)
        .flat_map(|code| modifiers.map(|held| KeyEvent::new(code, held)));
    keys.find(|key| super::state::key_name(key) == name)
        .unwrap_or_else(|| panic!("no key is named {name}"))
}

fn noise(row: usize) -> f64 {
    (row as f64).powi(2).sin()
}
