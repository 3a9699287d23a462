//! Runs side by side in a forest plot, with the settings in which they differ.

use ratatui::layout::Rect;

use super::differences::{self, question_of, settings};
use crate::report;
use crate::runs::Status;
use crate::tui::look::Ink;
use crate::tui::state::RunCard;
use crate::tui::tabs::model::default_of;
use crate::tui::widgets::{Cell, Forest, Screen, ScreenColumn, Table, Text, below, muted, plain};
use crate::tui::words::shell_line;

pub const LEVEL: f64 = 0.95;

/// One run in words, over the forest of all that ask the same question.
pub fn draw_one(card: &RunCard, all: &[RunCard], screen: &mut Screen, area: Rect) {
    let width = area.width.saturating_sub(4);
    let result = match (&card.status, &card.spec, card.estimate) {
        (Status::Failed(error), ..) => Some(Ink::Bad.of("✗ ") + error.to_string()),
        (Status::Done, Some(spec), Some(estimate)) => {
            Some(plain(report::sentence(&card.description, spec.method.model, estimate, LEVEL)))
        }
        _ => None,
    };
    let command = card.command().map(shell_line);
    let paragraphs = card.note.iter().map(|note| Ink::Accent.of(note)).chain(result).chain(command);
    let lines: Vec<Text> = paragraphs.flat_map(|text| screen.wrap(text, width)).collect();
    let question = question_of(card);
    let alike: Vec<&RunCard> = all
        .iter()
        .rev()
        .filter(|other| other.estimate.is_some() && question_of(other) == question)
        .collect();
    let place = Rect { height: (lines.len().clamp(1, 6) as u16 + 2).min(area.height), ..area };
    let inside = screen.pane(place, format!("Run {}", card.id), false);
    screen.lines(inside, lines);
    let rest = below(area, place.height);
    let alike = if alike.iter().any(|other| other.id == card.id) { alike } else { vec![card] };
    // The newest that fit, unless the run itself is older than those.
    let room = usize::from(rest.height.saturating_sub(3));
    let own = alike.iter().position(|other| other.id == card.id).unwrap_or(0);
    let first = alike.len().saturating_sub(room).min(own);
    if room > 0 {
        draw(&alike[first..alike.len().min(first + room)], "Runs that ask the same", screen, rest);
    }
}

/// The forest, and under it every setting where there is room.
pub fn draw(cards: &[&RunCard], title: &str, screen: &mut Screen, area: Rect) {
    let rows = cards.len().min(500) as u16;
    let height = [2 * rows + 4, rows + 3].into_iter().find(|height| height + 8 <= area.height);
    let top = Rect { height: height.unwrap_or(area.height), ..area };
    draw_forest(cards, title, screen, top);
    draw_settings(cards, screen, below(area, top.height));
}

fn draw_settings(cards: &[&RunCard], screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, plain("Settings") + muted(" · differences first"), false);
    let with_features = |card: &&RunCard| {
        [settings(card), vec![("features", card.description.features.join(", "))]].concat()
    };
    let settings: Vec<_> = cards.iter().map(with_features).collect();
    let varies = |place: usize| settings.iter().any(|own| own[place] != settings[0][place]);
    let mut places: Vec<usize> = (0..settings.first().map_or(0, Vec::len)).collect();
    places.sort_by_key(|&place| !varies(place));
    let row = |place: usize| {
        let (name, values) = (settings[0][place].0, || settings.iter().map(|own| &own[place].1));
        let cell = |(value, card): (&String, &&RunCard)| match &card.spec {
            Some(spec) if value.is_empty() => default_of(spec, name).unwrap_or_default(),
            _ if varies(place) => Ink::Accent.of(value),
            _ => plain(value),
        };
        let cells = [muted(name)].into_iter().chain(values().zip(cards).map(cell));
        values().any(|value| !value.is_empty()).then(|| cells.map(Cell::from).collect())
    };
    let column = |card: &&RunCard| ScreenColumn::left(&card.label()).between(12, 80).optional(1);
    let columns = [ScreenColumn::left("")].into_iter().chain(cards.iter().map(column));
    Table::new(columns, places.into_iter().filter_map(row)).draw(screen, inside);
}

fn draw_forest(cards: &[&RunCard], title: &str, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, plain(title) + muted(" · 95% intervals"), false);
    let forest =
        Forest::new(cards.iter().filter_map(|card| Some(card.estimate?.interval(LEVEL))), 0.0);
    let differences = differences::among(cards);
    let widest = differences.iter().map(|text| screen.width(text)).max().unwrap_or(0);
    let names = cards.iter().map(|card| screen.width(&card.label().into())).max().unwrap_or(0);
    let columns = [
        ScreenColumn::left("").between(names.min(12), names),
        ScreenColumn::right("effect"),
        ScreenColumn::right("interval").optional(if inside.width < 100 { 2 } else { 1 }),
        forest.column().between(20, u16::MAX),
        ScreenColumn::left("differs in")
            .only_if(widest > 0)
            .between(widest.clamp(10, (inside.width / 3).max(10)), widest),
    ];
    let rows = cards.iter().zip(differences).map(|(card, difference)| {
        let figures =
            card.estimate.map_or([muted("…").into(), "".into(), "".into()], |estimate| {
                let ink =
                    if matches!(card.status, Status::Done) { Ink::Accent } else { Ink::Muted };
                let picture = forest.cell(estimate.theta, estimate.interval(LEVEL), None, ink);
                [
                    card.figure(estimate).into(),
                    muted(report::interval(estimate, LEVEL)).into(),
                    picture,
                ]
            });
        let name = Cell::from(card.label());
        [name].into_iter().chain(figures).chain([difference.into()]).collect()
    });
    Table::new(columns, rows).airy().draw(screen, inside);
    if cards.iter().any(|card| card.ignores_gamma) {
        screen.caption(area, muted(report::GAMMA_CAVEAT));
    }
}
