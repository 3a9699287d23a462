//! Each column's mean in each arm, over the shape of the column under the cursor.

use ratatui::layout::{Constraint, Direction, Layout, Rect};

use crate::data::{Spread, Survey, Tally};
use crate::report::{aligned_percent, count, counted, number};
use crate::tui::look::Ink;
use crate::tui::state::App;
use crate::tui::tabs::data::columns::name;
use crate::tui::widgets::{
    Cell, Screen, ScreenColumn, Table, Text, below, gauge, histogram, muted, plain, split,
};

const INKS: [Ink; 3] = [Ink::Accent, Ink::Treatment, Ink::Penalty];

fn ink(arm: usize) -> Ink {
    INKS[arm % INKS.len()]
}

/// Such as `drug = 1`.
fn arm_name(survey: &Survey, arm: usize) -> Text {
    let (label, treatment) = (&survey.arms[arm].0, &survey.treatment);
    ink(arm).of(match survey.arms.len() {
        2 if label.starts_with(['≤', '>']) => format!("{treatment} {label}"),
        2 if treatment.len() + label.len() < 16 => format!("{treatment} = {label}"),
        _ => label.clone(),
    })
}

pub fn draw(app: &App, survey: &Survey, screen: &mut Screen, area: Rect) {
    let state = &app.tabs.data;
    let spare = area.height.saturating_sub(state.shown.len().min(100) as u16 + 4);
    let [list, shape] = split(area, Direction::Vertical, spare.max(area.height * 2 / 5));
    draw_means(app, survey, screen, list);
    let Some((column, spread)) = state.current().and_then(|at| Some((at, survey.columns.get(at)?)))
    else {
        return;
    };
    let inside = screen.pane(shape, name(app, column).bold(), false);
    if spread.levels.is_empty() {
        draw_bins(survey, spread, screen, inside);
    } else {
        draw_levels(survey, spread, screen, [shape, inside]);
    }
}

fn draw_means(app: &App, survey: &Survey, screen: &mut Screen, area: Rect) {
    let (state, inside) = (&app.tabs.data, super::pane(app, screen, area));
    let arms = 0..survey.arms.len();
    let headings = arms.clone().flat_map(|arm| {
        let mean = ScreenColumn::headed(arm_name(survey, arm).into()).aligned_right();
        [
            mean.optional(u8::from(arm > 1)),
            ScreenColumn::right("sd").optional(2),
            ScreenColumn::right("count").optional(3),
        ]
    });
    let window = state.cursor.window(state.shown.len(), inside.height.saturating_sub(2).into());
    let sizes = survey.arms.iter().flat_map(|arm| [count(arm.1), String::new(), String::new()]);
    let sizes =
        ["rows".to_owned()].into_iter().chain(sizes).map(|text| muted(text).into()).collect();
    let row = |at: usize| {
        let (column, spread) = (state.shown[at], survey.columns.get(state.shown[at]));
        let tallies = spread
            .into_iter()
            .flat_map(|own| own.by_arm.iter().map(move |tally| figures(own, tally)));
        // A share of two labels needs its label.
        let level = spread.filter(|own| own.by_arm.iter().all(|tally| tally.moments.is_none()));
        let level =
            level.and_then(|own| Some(muted(format!(" = {}", own.levels.as_array::<2>()?[1]))));
        [name(app, column) + level.unwrap_or_default()]
            .into_iter()
            .chain(tallies.flatten())
            .map(Cell::from)
            .collect()
    };
    let columns = [ScreenColumn::left("mean of").between(12, 28)].into_iter().chain(headings);
    let (first, last) = state.range().into_inner();
    let chosen = first.saturating_sub(window.start) + 1..(last + 2).saturating_sub(window.start);
    let table =
        Table::new(columns, [sizes].into_iter().chain(window.clone().map(row))).chosen(chosen);
    for (at, line) in window.zip(table.draw(screen, inside).into_iter().skip(1)) {
        screen.on_click(line, move |app| app.tabs.data.cursor.at = at);
    }
}

fn figures(spread: &Spread, tally: &Tally) -> [Text; 3] {
    let [mean, sd] = match (tally.moments, spread.levels.len()) {
        (Some(moments), _) => moments.map(number),
        (None, 2) if tally.rows > 0 => [aligned_percent(share(tally, 1)), String::new()],
        _ => Default::default(),
    };
    [plain(mean), muted(sd), muted(count(tally.rows))]
}

fn share(tally: &Tally, level: usize) -> f64 {
    tally.counts.counts[level] as f64 / tally.rows.max(1) as f64
}

/// A histogram for each arm, on one scale of values, each with its tallest bar's count.
fn draw_bins(survey: &Survey, spread: &Spread, screen: &mut Screen, area: Rect) {
    let places = Layout::horizontal(spread.by_arm.iter().map(|_| Constraint::Fill(1)))
        .spacing(3)
        .split(area);
    for (arm, (tally, &place)) in spread.by_arm.iter().zip(places.iter()).enumerate() {
        let plot = histogram(screen, below(place, 1), &tally.counts, ink(arm));
        let tallest = tally.counts.counts.iter().max().map_or(0, |&rows| rows as usize);
        let heading =
            vec![arm_name(survey, arm), muted(format!("tallest: {}", counted(tallest, "row")))];
        let heading = screen.fitting(heading, "  ", place.width);
        screen.line(place, heading);
        match spread.ends.clone() {
            Some([low, high]) => {
                plot.label_x_with(screen, vec![(plot.x.low, low), (plot.x.high, high)])
            }
            None => plot.label_x(screen),
        }
    }
}

fn draw_levels(survey: &Survey, spread: &Spread, screen: &mut Screen, [area, inside]: [Rect; 2]) {
    let levels = 0..spread.levels.len();
    let all =
        spread.by_arm.iter().flat_map(|tally| levels.clone().map(|level| share(tally, level)));
    let largest = all.fold(0.0, f64::max);
    let headings = (0..spread.by_arm.len()).flat_map(|arm| {
        let name = ScreenColumn::headed(arm_name(survey, arm).into()).aligned_right();
        [name, ScreenColumn::left("").between(6, u16::MAX).optional(1)]
    });
    let row = |level: usize| {
        let cells = spread.by_arm.iter().enumerate().flat_map(|(arm, tally)| {
            let share = share(tally, level);
            [
                aligned_percent(share).into(),
                Cell::picture(move |width| gauge(share / largest, width, ink(arm))),
            ]
        });
        [spread.levels[level].as_str().into()].into_iter().chain(cells).collect()
    };
    let columns = [ScreenColumn::left("share at").between(8, 20)].into_iter().chain(headings);
    let shown = Table::new(columns, levels.clone().map(row)).draw(screen, inside).len();
    if shown < levels.len() {
        screen.foot(area, muted("and other levels"));
    }
}
