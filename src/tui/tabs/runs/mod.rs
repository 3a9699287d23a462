//! The Runs tab: the history, with what can be done to each run.

mod compare;
mod differences;
mod list;

use std::collections::BTreeMap;

use ratatui::layout::{Direction, Rect};

use super::{Tab, waiting};
use crate::error::{Result, refuse};
use crate::report::{bytes, counted};
use crate::runs::{Run, Status};
use crate::spec::command_line;
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::{
    Action, App, CONTROLS, Control, Group, Load, MODIFY, REFIT, RunCard, SWEEP, Work,
    ask_to_export, commands_key,
};
use crate::tui::widgets::{Cursor, Screen, Text, muted, plain, split, strong};
use crate::tui::words::with_keys;

pub static TAB: Tab = Tab {
    name: "Runs",
    groups: &[&CONTROLS, &ACTIONS, &LIST_ACTIONS],
    step: |app, by| app.tabs.runs.cursor.step(by, app.tabs.runs.shown.len()),
    subject,
    draw,
    lists_runs: |_| true,
};

#[derive(Default)]
pub struct State {
    cursor: Cursor,
    /// The ids of the runs to compare, in the order that they were marked.
    marked: Vec<String>,
    search: String,
    /// The places of the runs that match the search. The cursor counts among these.
    shown: Vec<usize>,
    /// By id, what sets each run apart from those like it.
    differences: BTreeMap<String, Text>,
}

impl State {
    pub fn drop_marks(&mut self) {
        self.marked.clear();
    }
}

static ACTIONS: Group = Group {
    title: "Runs",
    when: |app| current(app).is_some(),
    actions: &[
        Action::new("enter", "open", "Open the run", |app| {
            with_current(app, |app, card| app.attach(card.id))
        }),
        Action::new("space", "mark", "Mark the run, to compare or export it with others", |app| {
            with_current(app, |app, card| {
                let marked = &mut app.tabs.runs.marked;
                match marked.iter().position(|id| *id == card.id) {
                    Some(place) => drop(marked.remove(place)),
                    None => marked.push(card.id),
                }
                (TAB.step)(app, 1);
            });
        }),
        Action::new(
            "e",
            "export",
            "Export the marked runs side by side, in the order marked, or else this one",
            |app| {
                let cards = chosen(app);
                let has_predictions = matches!(&cards[..], [card] if card.estimate.is_some());
                ask_to_export(
                    app,
                    cards.iter().map(|card| card.id.clone()).collect(),
                    has_predictions,
                );
            },
        )
        .when(|app| chosen(app).iter().all(|card| matches!(card.status, Status::Done))),
        Action::new("=", "diff", "Show what changed between two runs", diff),
        Action::new("/", "search", "Search the names, notes, settings and states", |app| {
            app.overlay = Some(Overlay::search("Every word must match.", search));
        }),
        REFIT,
        MODIFY,
        Action::new("n", "name", "Rename the run", |app| with_current(app, rename)),
        Action::new("N", "note", "Write a note on the run", |app| with_current(app, annotate)),
        Action::new("d delete", "delete", "Delete the marked runs, or else this one", delete),
        SWEEP,
        commands_key(show_commands),
        Action::new("c C", "", "Copy the command that repeats the run", |app| {
            with_current(app, |app, card| {
                card.command().into_iter().for_each(|command| app.copy("the command", command))
            });
        }),
    ],
};

static LIST_ACTIONS: Group = Group {
    title: "The list",
    when: |_| true,
    actions: &[Action::new("esc", "", "Drop the search, or else the marks", |app| {
        if app.tabs.runs.search.is_empty() {
            app.tabs.runs.drop_marks();
        }
        search(app, "").expect("every run matches no words");
    })],
};

fn subject(app: &App) -> Vec<Text> {
    let Some(cards) = app.runs.ready() else { return Vec::new() };
    let marked = match app.tabs.runs.marked.len() {
        0 => Text::default(),
        count => Ink::Accent.of(format!("{count} marked")) + muted(" (esc drops)"),
    };
    let size = bytes(cards.iter().map(|card| card.bytes).sum());
    vec![strong(counted(cards.len(), "run")), marked, muted(format!("{size} on disk"))]
}

fn cards(app: &App) -> &[RunCard] {
    app.runs.ready().map_or(&[], Vec::as_slice)
}

pub fn is_shown(app: &App) -> bool {
    app.tab.name == TAB.name
}

pub fn current(app: &App) -> Option<&RunCard> {
    cards(app).get(*app.tabs.runs.shown.get(app.tabs.runs.cursor.at)?)
}

fn with_current(app: &mut App, act: impl FnOnce(&mut App, RunCard)) {
    if let Some(card) = current(app).cloned() {
        act(app, card);
    }
}

/// The marked runs in their order, or else the one under the cursor.
fn chosen(app: &App) -> Vec<&RunCard> {
    match &app.tabs.runs.marked {
        marked if marked.is_empty() => current(app).into_iter().collect(),
        marked => {
            marked.iter().filter_map(|id| cards(app).iter().find(|card| card.id == *id)).collect()
        }
    }
}

fn show_commands(app: &mut App) {
    let ids = chosen(app).into_iter().map(|card| card.id.as_str());
    let export = ("To put them side by side:", command_line(["export"].into_iter().chain(ids)));
    let again = current(app).and_then(|card| Some(("To run this one again:", card.command()?)));
    let marked = (!app.tabs.runs.marked.is_empty()).then_some(export);
    let all =
        marked.into_iter().chain(again).chain([("To list them all:", command_line(["runs"]))]);
    app.overlay = Some(Overlay::commands(all.collect()));
}

fn rename(app: &mut App, card: RunCard) {
    let (title, name) = (format!("Name run {}", card.id), card.name.unwrap_or_default());
    let hint = "Commands take the name in place of the number, and exports show it.";
    app.overlay = Some(Overlay::prompt(title, hint, &name, move |app, name| {
        let name = Run::check_name(name)?.into();
        app.emit(Work::Control(card.id.clone(), Control::Rename(name)));
        Ok(())
    }));
}

fn annotate(app: &mut App, card: RunCard) {
    let (title, note) = (format!("Note on run {}", card.id), card.note.unwrap_or_default());
    let hint = "Why you made it, or what you made of it. The search finds its words.";
    app.overlay = Some(Overlay::prompt(title, hint, &note, move |app, note| {
        app.emit(Work::Control(card.id.clone(), Control::Note(note.into())));
        Ok(())
    }));
}

fn delete(app: &mut App) {
    let mut ids: Vec<String> = chosen(app).iter().map(|card| card.id.clone()).collect();
    ids.sort_by_key(|id| id.parse::<u64>().ok());
    let (runs, their) = if ids.len() == 1 { ("run", "its") } else { ("runs", "their") };
    let question = format!(
        "Delete {runs} {}, with {their} results and stored rows? This cannot be undone.",
        ids.join(", ")
    );
    app.overlay = Some(Overlay::confirm(question, move |app| {
        if app.run.ready().is_some_and(|run| ids.contains(&run.id)) {
            app.detach();
        }
        ids.iter().for_each(|id| app.emit(Work::Control(id.clone(), Control::Remove)));
    }));
}

/// Compares two marked runs, or one with this run, or else this run with the one before it.
fn diff(app: &mut App) {
    let (Some(card), chosen) = (current(app), chosen(app)) else { return };
    let older = || cards(app).iter().skip_while(|other| other.id != card.id).skip(1);
    let alike = older().find(|other| differences::family(other) == differences::family(card));
    let pair = match chosen[..] {
        [from, to] => Some((from, to)),
        [from] if from.id != card.id => Some((from, card)),
        [_] => alike.or(older().next()).map(|from| (from, card)),
        _ => None,
    };
    match pair {
        Some((from, to)) => app.overlay = Some(differences::between(from, to)),
        None => app.say("A diff takes two runs: mark them with space."),
    }
}

fn search(app: &mut App, text: &str) -> Result<()> {
    let before = current(app).map(|card| card.id.clone());
    app.tabs.runs.search = text.into();
    narrow(app, before);
    if app.tabs.runs.shown.is_empty() && !text.is_empty() {
        refuse!("no run matches");
    }
    Ok(())
}

/// Finds the runs that match the search, and keeps the cursor on the same one if it can.
fn narrow(app: &mut App, cursor: Option<String>) {
    let (cards, state) = (app.runs.ready().map_or(&[][..], Vec::as_slice), &mut app.tabs.runs);
    let search = state.search.to_lowercase();
    let matches = |card: &RunCard| {
        let said = [card.name.clone(), card.note.clone(), card.command()];
        let said =
            said.into_iter().flatten().chain([card.status.to_string(), card.created.clone()]);
        let said = said.collect::<Vec<_>>().join(" ").to_lowercase();
        search.split_whitespace().all(|word| word == card.id || said.contains(word))
    };
    state.shown = (0..cards.len()).filter(|&at| search.is_empty() || matches(&cards[at])).collect();
    let place = state.shown.iter().position(|&at| Some(&cards[at].id) == cursor.as_ref());
    state.cursor.at = place.unwrap_or(state.cursor.at);
    state.cursor.step(0, state.shown.len());
}

pub fn listed(app: &mut App, listed: Result<Vec<RunCard>>) {
    let before = current(app).map(|card| card.id.clone());
    app.runs = listed.into();
    let (cards, state) = (app.runs.ready().map_or(&[][..], Vec::as_slice), &mut app.tabs.runs);
    state.marked.retain(|id| cards.iter().any(|card| card.id == *id));
    state.differences = differences::in_history(cards);
    narrow(app, before);
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let Some(card) = current(app) else {
        let paragraphs = match &app.runs {
            Load::Failed(error) => {
                vec![Ink::Bad.of("✗ The runs cannot be listed").bold(), plain(error.to_string())]
            }
            Load::Ready(cards) if !cards.is_empty() => {
                vec![with_keys("No run matches the search. {esc} shows them all.")]
            }
            Load::Ready(_) => vec![
                strong("No runs yet"),
                with_keys(
                    "Start one on {1} Data. Every fit is kept here, and goes on when you leave.",
                ),
            ],
            Load::Absent | Load::Pending => vec![muted("Listing the runs…")],
        };
        return waiting::notice(app, screen, area, paragraphs);
    };
    let (state, cards) = (&app.tabs.runs, cards(app));
    let needed = if state.marked.is_empty() { 6 } else { state.marked.len().min(100) as u16 + 15 };
    let spare = area.height.saturating_sub(state.shown.len().min(100) as u16 + 3);
    let [list, bottom] =
        split(area, Direction::Vertical, needed.min(area.height * 2 / 3).max(spare));
    list::draw(app, screen, list);
    if state.marked.is_empty() {
        compare::draw_one(card, cards, screen, bottom);
    } else {
        compare::draw(&chosen(app), "Compared", screen, bottom);
    }
}
