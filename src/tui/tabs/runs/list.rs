//! The history as a table, with what sets each run apart.

use ratatui::layout::Rect;

use super::{State, cards};
use crate::infer::Estimate;
use crate::report::{self, bytes};
use crate::runs::Status;
use crate::tui::look::Ink;
use crate::tui::state::{App, RunCard};
use crate::tui::widgets::{Cell, Screen, ScreenColumn, Table, Text, muted, plain, strong};
use crate::tui::words::{question, se, status, theta};

pub fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let (state, cards) = (&app.tabs.runs, cards(app));
    let mut title = plain("History");
    if !state.search.is_empty() {
        title += muted(" matching ") + Ink::Accent.of(&state.search);
    }
    let inside = screen.pane(area, title, true);
    let window = state.cursor.window(state.shown.len(), inside.height.saturating_sub(1).into());
    let rows: Vec<[Text; 12]> =
        state.shown[window.clone()].iter().map(|&at| row(state, &cards[at])).collect();
    let widest =
        |column: usize| rows.iter().map(|row| screen.width(&row[column])).max().unwrap_or(0);
    let [names, questions, differences, notes] = [1, 3, 6, 7].map(widest);
    // A question that all share is said once, which leaves its room to what differs.
    let is_shared = rows.iter().all(|row| row[3] == rows[0][3])
        && rows.first().is_some_and(|row| screen.corner(area, row[3].clone()));
    let columns = [
        ScreenColumn::left("  run"),
        ScreenColumn::left("name").between(names.clamp(4, 10), names).only_if(names > 0),
        ScreenColumn::left("state"),
        ScreenColumn::left("question")
            .between(questions.clamp(8, 15), questions.min(40))
            .only_if(!is_shared),
        ScreenColumn::right("effect"),
        ScreenColumn::right("se").optional(1),
        ScreenColumn::left("differs in")
            .between(differences.clamp(10, if is_shared { 30 } else { 14 }), differences)
            .only_if(differences > 0),
        ScreenColumn::left("note")
            .between(notes.clamp(4, 12), notes)
            .only_if(notes > 0)
            .optional(2),
        ScreenColumn::left("method").optional(4),
        ScreenColumn::left("table").between(10, 30).optional(6),
        ScreenColumn::left("started").optional(5),
        ScreenColumn::right("size").optional(3),
    ];
    let rows = rows.into_iter().map(|row| row.map(Cell::from).into());
    let table = Table::new(columns, rows).cursor(state.cursor.at.checked_sub(window.start));
    for (index, line) in window.zip(table.draw(screen, inside)) {
        screen.on_click(line, move |app| {
            if std::mem::replace(&mut app.tabs.runs.cursor.at, index) == index {
                app.press("enter");
            }
        });
    }
}

impl RunCard {
    /// Marked as rough until the run is done.
    pub(super) fn figure(&self, estimate: Estimate) -> Text {
        match self.status {
            Status::Done => strong(theta(estimate)),
            _ => muted(format!("≈{}", theta(estimate))),
        }
    }
}

fn row(state: &State, card: &RunCard) -> [Text; 12] {
    let is_done = matches!(card.status, Status::Done);
    let progress =
        if is_done { String::new() } else { format!(" {}", report::progress(card.progress)) };
    let method = card.spec.as_ref().and_then(|spec| spec.check().ok());
    // A mark shows its place in the order, as long as one digit can.
    let mark = match state.marked.iter().position(|id| *id == card.id) {
        Some(place @ ..9) => format!("{}●", place + 1),
        Some(_) => " ●".into(),
        None => "  ".into(),
    };
    [
        Ink::Accent.of(mark) + if state.marked.is_empty() { "" } else { " " } + card.id.as_str(),
        strong(card.name.clone().unwrap_or_default()),
        status(&card.status) + muted(progress),
        card.spec.as_ref().map_or(Ink::Bad.of("damaged"), |spec| question(spec, &card.description)),
        card.estimate.map(|estimate| card.figure(estimate)).unwrap_or_default(),
        muted(card.estimate.map(se).unwrap_or_default()),
        state.differences.get(&card.id).cloned().unwrap_or_default(),
        muted(card.note.clone().unwrap_or_default()),
        muted(method.map(|plan| format!("{} {}", plan.model, plan.learner)).unwrap_or_default()),
        muted(&card.description.table),
        muted(&card.created),
        muted(bytes(card.bytes)),
    ]
}
