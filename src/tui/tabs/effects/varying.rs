//! Who benefits: the quintiles, the curve behind the test, each feature that matters, the linear
//! summary and the rule.

use ratatui::layout::{Direction, Rect};

use super::Page;
use crate::infer::Estimate;
use crate::infer::varying::{Modifier, Part, Varying};
use crate::numeric::Histogram;
use crate::report::{self, count, number_like, p_value, percent, varying as words};
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::widgets::{
    Cell, Cursor, Forest, Plot, Scale, Screen, ScreenColumn, Stroke, Table, Text, below, histogram,
    muted, plain, split, strong,
};
use crate::tui::words::{labelled, note};

/// Estimates one to a line, under a headline.
#[derive(Default)]
struct Sheet {
    headline: Text,
    heading: String,
    lines: Vec<Line>,
    /// What a dotted line marks, and its name. Without it, each line has units of its own.
    reference: Option<(f64, &'static str)>,
    notes: Vec<String>,
    spread: Option<Histogram>,
}

struct Line {
    name: String,
    part: Option<Part>,
    estimate: Option<Estimate>,
}

impl Line {
    fn of_part((name, &part): (String, &Part)) -> Self {
        Self { name, part: Some(part), estimate: part.estimate }
    }

    fn of_estimate((name, estimate): (impl Into<String>, Estimate)) -> Self {
        Self { name: name.into(), part: None, estimate: Some(estimate) }
    }
}

pub fn pages(run: &RunView) -> Vec<Page> {
    let Some((fit, varying)) = run.fit().and_then(|fit| Some((fit, fit.varying.as_ref()?))) else {
        return Vec::new();
    };
    let (report, overall) = (run.report(), fit.analysis.estimate);
    let (codes, policy) = (&run.description.codes, &varying.policy);
    let by_part =
        || Sheet { reference: Some((overall.theta, "the overall effect")), ..Sheet::default() };
    let quintiles = Sheet {
        headline: strong(words::verdict(varying, overall.se)),
        heading: "quintile".into(),
        lines: (1..=5)
            .map(words::quintile_name)
            .zip(&varying.quintiles)
            .map(Line::of_part)
            .collect(),
        notes: vec![words::learners(varying)],
        spread: Some(varying.histogram.clone()).filter(|own| own.low < own.high),
        ..by_part()
    };
    let modifier = |own: &Modifier| {
        let named = own.profile.iter().map(|(span, part)| (words::span(codes, *span), part));
        let sheet = Sheet {
            headline: labelled("importance", strong(percent(own.importance))),
            heading: words::profiled(codes, own),
            lines: named.map(Line::of_part).collect(),
            notes: vec![words::IMPORTANCE.into()],
            ..by_part()
        };
        sheet.page(format!("Effect by {}", own.source))
    };
    let linear = Sheet {
        heading: "feature".into(),
        lines: words::slopes(codes, varying).into_iter().map(Line::of_estimate).collect(),
        notes: words::linear_notes(varying),
        ..Sheet::default()
    };
    let rule = Sheet {
        headline: strong(words::rule(&report, policy)),
        heading: "gain over".into(),
        lines: words::distinct_gains(policy).map(Line::of_estimate).collect(),
        reference: Some((0.0, "no gain")),
        notes: vec![words::rule_note(&report, policy)],
        ..Sheet::default()
    };
    let first = [Some(quintiles.page("Who benefits".into())), curve_page(varying)];
    let linear = (!linear.lines.is_empty()).then(|| linear.page("The best linear summary".into()));
    let last = [linear, Some(rule.page(words::rule_title(&report)))];
    let modifiers = varying.modifiers.iter().map(modifier);
    first.into_iter().flatten().chain(modifiers).chain(last.into_iter().flatten()).collect()
}

impl Sheet {
    fn page(self, title: String) -> Page {
        Page {
            title,
            length: self.lines.len(),
            draw: Box::new(move |run, cursor, screen, areas| self.draw(run, cursor, screen, areas)),
        }
    }

    fn draw(&self, run: &RunView, cursor: &Cursor, screen: &mut Screen, [pane, inside]: [Rect; 2]) {
        let mut rest = inside;
        if screen.width(&self.headline) > 0 {
            rest = below(
                screen.paragraph(inside, self.headline.clone()),
                u16::from(inside.height > 14),
            );
        }
        let notes = self.notes.iter().flat_map(|own| screen.wrap(note(own), inside.width));
        let (notes, needed) = (Vec::from_iter(notes), self.lines.len() as u16 + 2);
        let room = rest.height.saturating_sub(needed).max(rest.height / 5).min(notes.len() as u16);
        let [mut table, foot] = split(rest, Direction::Vertical, room);
        screen.lines(foot, notes);
        if let Some(spread) = self.spread.as_ref().filter(|_| table.height >= needed + 7) {
            let area = below(table, needed);
            screen.line(area, muted("The rows' held-out effects"));
            let bars = Rect { height: area.height - 3, ..below(area, 1) };
            histogram(screen, bars, spread, Ink::Accent).label_x(screen);
            table.height = needed;
        }
        if !self.lines.is_empty() {
            self.draw_lines(run, cursor, screen, table);
            let marked = self
                .reference
                .map_or("drawn in standard errors".into(), |own| format!("┊ {}", own.1));
            let captions = [format!("├─┤ {} interval", percent(run.plan.level)), marked];
            screen.caption(pane, screen.fitting(captions.map(muted).into(), " · ", inside.width));
        }
    }

    fn draw_lines(&self, run: &RunView, cursor: &Cursor, screen: &mut Screen, area: Rect) {
        let drawn = |own: Estimate| match self.reference {
            Some(_) => own,
            None => Estimate { theta: own.theta / own.se, se: 1.0, ..own },
        };
        let reference = self.reference.map_or(0.0, |own| own.0);
        let intervals =
            self.lines.iter().filter_map(|line| Some(run.interval(drawn(line.estimate?))));
        let forest = Forest::new(intervals.chain([[reference; 2]]), reference);
        let widest =
            self.lines.iter().map(|own| screen.width(&plain(&own.name))).max().unwrap_or(0);
        let widest = widest.max(screen.width(&plain(&self.heading)));
        let has_parts = self.lines[0].part.is_some();
        let columns = [
            ScreenColumn::left(&self.heading).between(widest.min(14), widest),
            ScreenColumn::right("rows").optional(3).only_if(has_parts),
            ScreenColumn::right("predicted").optional(1).only_if(has_parts),
            ScreenColumn::right("estimate"),
            ScreenColumn::right("se").optional(2),
            ScreenColumn::right("p").optional(1).only_if(!has_parts),
            forest.column(),
        ];
        let overall = run.state.estimate().filter(|_| self.reference.is_some());
        let row = |Line { name, part, estimate }: &Line| {
            let show = |value| number_like(value, overall.or(*estimate).map_or(0.0, |own| own.se));
            let figures = [
                plain(name),
                muted(part.map_or_default(|own| count(own.rows))),
                muted(part.map_or_default(|own| show(own.predicted))),
                plain(estimate.map_or_default(|own| show(own.theta))),
                muted(estimate.map_or_default(|own| show(own.se))),
                plain(estimate.map_or_default(|own| p_value(own.p_value()))),
            ];
            let picture = estimate.map(drawn).map_or("".into(), |own| {
                forest.cell(own.theta, run.interval(own), None, Ink::Accent)
            });
            figures.into_iter().map(Cell::from).chain([picture]).collect()
        };
        let window = cursor.window(self.lines.len(), area.height.saturating_sub(1).into());
        let table = Table::new(columns, self.lines[window.clone()].iter().map(row)).airy();
        let places = table.cursor(cursor.at.checked_sub(window.start)).draw(screen, area);
        for (index, place) in window.zip(places) {
            screen.on_click(place, move |app| app.tabs.effects.line.at = index);
        }
    }
}

fn curve_page(varying: &Varying) -> Option<Page> {
    let own = varying.has_ranking().then(|| varying.clone())?;
    Some(Page {
        title: "The test that effects vary".into(),
        length: own.curve.len(),
        draw: Box::new(move |run, cursor, screen, [_, inside]| {
            draw_curve(&own, run, cursor, screen, inside)
        }),
    })
}

fn draw_curve(varying: &Varying, run: &RunView, cursor: &Cursor, screen: &mut Screen, area: Rect) {
    let Some(&(share, chosen)) = varying.curve.get(cursor.at) else { return };
    let test = words::test(varying, run.plan.level).unwrap_or_default();
    let rest = screen.paragraph(area, strong(test));
    let reading = format!(
        "{} {}",
        number_like(chosen.theta, chosen.se),
        report::interval(chosen, run.plan.level)
    );
    let label = format!("extra effect on the {} of rows ranked first", percent(share));
    screen.line(rest, labelled(&label, Ink::Accent.of(reading)));
    let line = |height: &dyn Fn(Estimate) -> f64| {
        Vec::from_iter(varying.curve.iter().map(|&(share, own)| (100.0 * share, height(own))))
    };
    let [low, high] = [0, 1].map(|end| line(&|own| run.interval(own)[end]));
    let y = Scale::over(low.iter().chain(&high).map(|point| point.1).chain([0.0]));
    let plot = Plot::new(screen, below(rest, 1), Scale::over([0.0, 100.0]), y.padded(0.03));
    let tick = |at: u8| (f64::from(at), format!("{at}%"));
    plot.label_x_with(screen, (0..=100).step_by(20).map(tick).collect());
    plot.band(screen, &low, &high);
    plot.horizontal(screen, 0.0, Ink::Border);
    plot.vertical(screen, 100.0 * share, Ink::Border);
    plot.curve(screen, &line(&|own| own.theta), Ink::Accent, Stroke::Solid);
    plot.mark(screen, (100.0 * share, chosen.theta), '●', Ink::Accent);
}
