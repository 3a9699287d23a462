//! The balance table and its plot: each feature's link to the treatment, raw and adjusted.

use ratatui::layout::{Direction, Rect};

use crate::infer::balance::{Adjustment, Weights};
use crate::job::Balance;
use crate::report::{count, counted};
use crate::tui::look::Ink;
use crate::tui::state::App;
use crate::tui::widgets::{Forest, Screen, ScreenColumn, Table, Text, muted, plain, split};
use crate::tui::words::verdict;

/// The usual mark of a gap that matters.
const NOTABLE: f64 = 0.1;

pub fn draw(app: &App, balance: &Balance, screen: &mut Screen, area: Rect) {
    let words = paragraphs(app, balance).into_iter();
    let words: Vec<Text> =
        words.flat_map(|text| screen.wrap(text, area.width.saturating_sub(4))).collect();
    let [list, notes] =
        split(area, Direction::Vertical, (words.len() as u16 + 2).min(area.height / 3));
    let inside = screen.pane(notes, "In all", false);
    screen.lines(inside, words);

    let inside = super::pane(app, screen, list);
    screen.corner(list, muted("○ raw  ") + Ink::Accent.of("●") + muted(" adjusted"));
    let (cursor, features) = (&app.tabs.data.explore.cursor, &balance.features);
    let forest = Forest::new(features.iter().map(|own| own.1).chain([[-NOTABLE, NOTABLE]]), 0.0);
    let window = cursor.window(features.len(), inside.height.saturating_sub(1).into());
    let row = |(name, [raw, adjusted]): &(String, [f64; 2])| {
        let ink = if adjusted.abs() > NOTABLE { Ink::Warn } else { Ink::Accent };
        let figures = [plain(name), muted(format!("{raw:.2}")), ink.of(format!("{adjusted:.2}"))];
        figures.into_iter().map(Into::into).chain([forest.shift(*raw, *adjusted, ink)]).collect()
    };
    let columns = [
        ScreenColumn::left("feature").between(12, 20),
        ScreenColumn::right("raw"),
        ScreenColumn::right("adjusted"),
        forest.column(),
    ];
    Table::new(columns, features[window.clone()].iter().map(row))
        .cursor(cursor.at.checked_sub(window.start))
        .draw(screen, inside);
}

fn paragraphs(app: &App, balance: &Balance) -> [Text; 2] {
    let beyond =
        |at: usize| balance.features.iter().filter(|own| own.1[at].abs() > NOTABLE).count();
    let (all, before, after) = (balance.features.len(), beyond(0), beyond(1));
    let tally = format!(
        "Beyond ±{NOTABLE}: {} of {} raw, and {} adjusted.",
        count(before),
        count(all),
        count(after)
    );
    let about = app.readiness.ready();
    let cause = about.map_or("", |own| own.instruments.first().unwrap_or(&own.treatment));
    let has_arms = about.is_some_and(|own| own.has_arms);
    let arms = if has_arms { "the first arm and the control" } else { "the arms" };
    let weighted = |weights: &str| {
        format!("Gaps between {arms} of {cause}, in standard deviations, adjusted by {weights}")
    };
    let method = match balance.adjustment {
        Adjustment::Weights(Weights::Inverse) => weighted("inverse propensities"),
        Adjustment::Weights(Weights::Odds) => weighted("the odds of treatment"),
        Adjustment::Weights(Weights::Overlap) => weighted("overlap weights"),
        Adjustment::Residuals => format!("Correlations with {cause}, and with its residuals"),
    };
    [
        verdict(after == 0, &tally),
        muted(format!("{method} from a quick held-out fit of {}.", counted(balance.rows, "row"))),
    ]
}
