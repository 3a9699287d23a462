//! How far trends that are not parallel could move a difference in differences.

use ratatui::layout::Rect;

use crate::infer::{Estimate, TrendBound};
use crate::report::{bound_notes, number, number_like};
use crate::tui::look::Ink;
use crate::tui::widgets::{Plot, Scale, Screen, Stroke, Text, below, muted, plain};
use crate::tui::words::labelled;

/// `share` of the way along its axis, the plot is read.
pub fn draw(bound: TrendBound, estimate: Estimate, share: f64, screen: &mut Screen, area: Rect) {
    let notes = bound_notes(bound, estimate).join(" ");
    let lines = screen.wrap(notes, area.width.saturating_sub(4));
    let top = Rect { height: (lines.len().min(5) as u16 + 2).min(area.height / 2), ..area };
    let inside = screen.pane(top, "If the trends are not parallel", false);
    screen.lines(inside, lines);

    let area = below(area, top.height);
    let title = plain("The effect") + muted(" if they part by M times that step in each period");
    let inside = screen.pane(area, title, true);
    let most =
        bound.breakdown(estimate).map_or(0.0, |[to_zero, _]| (2.0 * to_zero).ceil().max(1.0));
    let read = share * most;
    let [Some(start), Some(end), Some(now)] = [0.0, most, read].map(|m| bound.at(estimate, m))
    else {
        let why = "There is no step before the treatment to measure a break against.";
        return screen.notice(inside, [muted(why)]);
    };
    let y = Scale::over(end[1].into_iter().chain([0.0])).padded(0.03);
    let plot = Plot::new(screen, below(inside, 1), Scale::over([0.0, most]), y);
    plot.label_x(screen);
    let edge = |kind: usize, side: usize| [(0.0, start[kind][side]), (most, end[kind][side])];
    plot.band(screen, &edge(1, 0), &edge(1, 1));
    plot.horizontal(screen, 0.0, Ink::Bad);
    plot.vertical(screen, read, Ink::Accent);
    (0..2).for_each(|side| plot.curve(screen, &edge(0, side), Ink::Accent, Stroke::Solid));

    let [bounds, wider] = now.map(|ends| ends.map(|x| number_like(x, estimate.se)).join(" to "));
    let parts: Vec<Text> = vec![
        Ink::Accent.of(format!("M = {}", number(read))).bold(),
        labelled("θ̂ could be", bounds),
        labelled("with sampling error", wider),
    ];
    let parts = screen.fitting(parts, "   ", inside.width);
    screen.line(inside, parts);
}
