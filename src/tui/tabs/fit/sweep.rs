//! A sweep: the verdict, and the specification curve over its grid of choices as fits arrive.

use ratatui::layout::{Direction, Rect};

use crate::event::{Point, Sweeping};
use crate::report::sweep::{self, Curve, Verdict};
use crate::report::{self, count, counted};
use crate::runs::Status;
use crate::spec::Layout;
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::{Action, App, Group, RunView, fit_alone};
use crate::tui::tabs::waiting::situation;
use crate::tui::widgets::{Plot, Scale, Screen, Text, below, muted, plain, split, strong};
use crate::tui::words::{theta, verdict, warning, with_keys};

const LONGEST_LABEL: u16 = 22;
const FEWEST_PLOT_ROWS: u16 = 7;

#[derive(Default)]
pub struct State {
    /// The place of the chosen fit's entry, which stays as the curve grows around it.
    chosen: Option<usize>,
    /// The first row in view of the grid.
    scroll: usize,
    is_zoomed: bool,
}

pub static ACTIONS: Group = Group {
    title: "The curve",
    when: |app| shown(app).is_some(),
    actions: &[
        Action::new("left h", "fit", "Choose the fit to the left", |app| choose(app, -1))
            .shown_as("←→"),
        Action::new("right l", "", "Choose the fit to the right", |app| choose(app, 1)),
        Action::new(
            "enter",
            "fit alone",
            "Make the chosen fit a run, with all its checks",
            |app| {
                if let Some(spec) = chosen(app).map(|point| point.entry.spec.clone()) {
                    fit_alone(app, spec);
                }
            },
        )
        .when(|app| chosen(app).is_some()),
        Action::new("i", "details", "Show every fit, placebo and refusal", show_details),
        Action::new("z", "zoom", "Give the curve the whole screen, or go back", |app| {
            app.tabs.fit.sweep.is_zoomed ^= true
        }),
    ],
};

fn shown(app: &App) -> Option<&Sweeping> {
    app.run.ready()?.state.sweep.as_ref()
}

/// Until another is chosen it is the run's own fit, or else the median.
fn position(state: &State, curve: &Curve) -> usize {
    let find = |test: &dyn Fn(&Point) -> bool| curve.points.iter().position(test);
    let chosen = find(&|own| Some(own.place) == state.chosen);
    chosen.or_else(|| find(&|own| own.entry.is_own)).unwrap_or((curve.points.len() - 1) / 2)
}

pub fn chosen(app: &App) -> Option<Point<'_>> {
    let curve = Curve::of(shown(app)?)?;
    Some(curve.points[position(&app.tabs.fit.sweep, &curve)])
}

fn choose(app: &mut App, by: isize) {
    let Some(curve) = shown(app).and_then(Curve::of) else { return };
    let at = position(&app.tabs.fit.sweep, &curve).saturating_add_signed(by);
    app.tabs.fit.sweep.chosen = Some(curve.points[at.min(curve.points.len() - 1)].place);
}

/// Scrolls the grid. False if no sweep is shown.
pub fn step(app: &mut App, by: isize) -> bool {
    let Some(rows) = shown(app).map(|sweep| sweep::choices(&sweep.layout).len()) else {
        return false;
    };
    let scroll = &mut app.tabs.fit.sweep.scroll;
    *scroll = scroll.saturating_add_signed(by).min(rows.saturating_sub(1));
    true
}

fn show_details(app: &mut App) {
    let Some((run, found)) = app.run.ready().zip(shown(app)) else { return };
    let fit = |point: Point| {
        let name = sweep::label(&found.layout, point.entry);
        figures(&point) + "  " + plain(name)
    };
    let curve = Curve::of(found);
    let of_curve = curve.iter().flat_map(|curve| [vec![curve.headline()], curve.spread()].concat());
    let placebos = sweep::placebo_checks(found).into_iter().map(|own| verdict(own.0, &own.1));
    let doubts = [sweep::refusals(found), sweep::doubts(&run.report(), found)].concat();
    let mut lines = Vec::from_iter(of_curve.map(plain).chain(placebos));
    lines.extend(doubts.iter().map(|own| warning(own)));
    for (title, points) in [("Fits", found.curve()), ("Placebos", found.placebos().collect())] {
        lines.extend(
            (!points.is_empty()).then(|| [Text::default(), strong(title)]).into_iter().flatten(),
        );
        lines.extend(points.into_iter().map(fit));
    }
    app.overlay = Some(Overlay::note("The sweep", lines));
}

fn figures(point: &Point) -> Text {
    let interval = report::interval(point.estimate, point.level);
    ink(point).of(theta(point.estimate)).bold() + muted(format!(" {interval}"))
}

fn ink(point: &Point) -> Ink {
    match point.finds_effect() {
        true if point.estimate.theta > 0.0 => Ink::Treatment,
        true => Ink::Outcome,
        false => Ink::Muted,
    }
}

/// They tell the fits apart without colour, too.
fn symbol(point: &Point) -> char {
    match point.finds_effect() {
        _ if point.entry.is_own => '◆',
        true => '●',
        false => '○',
    }
}

pub fn draw(app: &App, (run, found): (&RunView, &Sweeping), screen: &mut Screen, area: Rect) {
    let (state, curve) = (&app.tabs.fit.sweep, Curve::of(found));
    let area = if state.is_zoomed { area } else { draw_verdict(run, found, screen, area) };
    let inside = screen.pane(area, "Specification curve", false);
    let Some(curve) = curve else {
        let words = if found.is_done {
            "No fit gave an estimate."
        } else {
            "It begins with the first fit."
        };
        return screen.notice(inside, [muted(words)]);
    };
    let at = position(state, &curve);
    let legend = muted("● an effect  ○ none found  ◆ the run");
    screen.corner(area, legend);
    let name = sweep::label(&found.layout, curve.points[at].entry);
    screen.caption(area, Ink::Accent.of("▲ ") + figures(&curve.points[at]) + "  " + name);
    draw_curve((&found.layout, &curve), (at, state.scroll), screen, inside);
}

/// Returns the area under it.
fn draw_verdict(run: &RunView, found: &Sweeping, screen: &mut Screen, area: Rect) -> Rect {
    let (curve, is_roomy) = (Curve::of(found), area.height >= 30);
    let mut notes = Vec::from_iter(curve.iter().map(|curve| match curve.verdict() {
        Verdict::Holds | Verdict::MostlyHolds => verdict(true, &curve.headline()).bold(),
        Verdict::Fragile | Verdict::Reverses => verdict(false, &curve.headline()).bold(),
        Verdict::NoEffect | Verdict::NotJudged => strong(curve.headline()),
    }));
    if curve.is_none()
        || run.jobs.is_some()
        || !matches!(run.status, Status::Running | Status::Done)
    {
        notes.push(situation(run));
    }
    notes.extend(run.troubles.iter().map(|trouble| warning(trouble)));
    let mut placebos = sweep::placebo_checks(found);
    placebos.sort_by_key(|&(passed, _)| passed);
    notes.extend(placebos.iter().map(|(passed, words)| verdict(*passed, words)));
    let spread = curve.iter().flat_map(Curve::spread);
    notes.extend(spread.take(if is_roomy { 2 } else { 2 - notes.len().min(2) }).map(plain));
    let wrap = |note| screen.wrap(note, area.width.saturating_sub(4));
    let notes = Vec::from_iter(notes.into_iter().flat_map(wrap));
    let height = notes.len().min(if is_roomy { 8 } else { 4 }) as u16 + 2;
    let top = Rect { height: height.min(area.height), ..area };
    let done = format!(" · {} of {} fits", count(found.endings.len()), count(run.state.planned));
    let inside = screen.pane(top, plain("Sweep") + muted(done), false);
    screen.lines(inside, notes);
    if !found.is_done {
        screen.corner(top, Ink::Warn.of("provisional"));
    }
    let warned = curve.iter().flat_map(|own| &own.points).filter(|own| !own.warnings.is_empty());
    let faults = [(found.refused().count(), "refused"), (warned.count(), "with a warning")];
    let faults = faults.into_iter().filter(|own| own.0 > 0);
    let faults =
        Vec::from_iter(faults.map(|(fits, how)| format!("{} {how}", counted(fits, "fit"))));
    if !faults.is_empty() {
        screen.foot(top, warning(&faults.join(", ")) + with_keys(": see {i}"));
    }
    below(area, top.height)
}

fn draw_curve(
    (layout, curve): (&Layout, &Curve),
    (chosen, scroll): (usize, usize),
    screen: &mut Screen,
    area: Rect,
) {
    let choices = sweep::choices(layout);
    let spare = area.height.saturating_sub(FEWEST_PLOT_ROWS.max(area.height * 2 / 5));
    let [top, grid] = split(area, Direction::Vertical, spare.min(choices.len() as u16));
    let labels = choices.iter().map(|own| screen.width(&plain(&own.label))).max().unwrap_or(0);
    let indent = labels.min(LONGEST_LABEL).min(area.width / 3).saturating_sub(1);
    let top = Rect { x: top.x + indent, width: top.width - indent, ..top };
    let mut plot = Plot::new(screen, top, Scale::over([]), Scale::over(curve.reach()).padded(0.02));

    // Fits keep their spacing as more arrive. Of more than there are columns, some are shown.
    let (count, columns) = (curve.points.len(), usize::from(plot.area.width).max(2));
    let slots = layout.entries.iter().filter(|own| own.is_on_curve()).count().min(columns);
    let spacing = (columns / slots).min(8);
    plot.x = Scale::over([-0.5, columns as f64 - 0.5]);
    let shown = count.min(slots);
    let mut drawn = Vec::from_iter((0..shown).map(|at| at * (count - 1) / (shown - 1).max(1)));
    let slot = drawn.partition_point(|&at| at < chosen);
    drawn[slot] = chosen;
    let x = |slot: usize| (slot * spacing + spacing / 2) as f64;
    let drawn = || drawn.iter().enumerate().map(|(slot, &at)| (x(slot), &curve.points[at]));

    plot.horizontal(screen, 0.0, Ink::Border);
    let cursor = Rect::new(plot.area.x + x(slot) as u16, area.y, 1, area.height).intersection(area);
    screen.shade(cursor, Ink::Selection);
    for (x, point) in drawn() {
        if !point.interval()[0].is_nan() {
            plot.whisker(screen, x, point.interval(), ink(point));
        }
        plot.mark(screen, (x, point.estimate.theta), symbol(point), ink(point));
        let (column, place) = (Rect { x: plot.area.x + x as u16, ..cursor }, point.place);
        screen.on_click(column, move |app| app.tabs.fit.sweep.chosen = Some(place));
    }

    let first = scroll.min(choices.len() - usize::from(grid.height));
    for (choice, row) in choices[first..].iter().zip(grid.rows()) {
        let is_chosen = choice.is_in(&curve.points[chosen]);
        let label = if is_chosen { strong(&choice.label) } else { muted(&choice.label) };
        screen.line(Rect { width: (plot.area.x - row.x).saturating_sub(1), ..row }, label);
        for (x, point) in drawn() {
            let (mark, ink) =
                if choice.is_in(point) { (symbol(point), ink(point)) } else { ('·', Ink::Border) };
            screen.put((plot.area.x + x as u16, row.y).into(), mark, ink);
        }
    }
    let hidden = choices.len() - usize::from(grid.height);
    let notes = [
        (shown < count).then(|| muted(format!("{shown} of {} drawn", self::count(count)))),
        (hidden > 0).then(|| Ink::Accent.of("↑↓") + muted(format!(" {hidden} more"))),
    ];
    if notes.iter().any(Option::is_some) {
        let pane = Rect { x: area.x - 2, width: area.width + 4, height: area.height + 1, ..area };
        screen.foot(pane, Text::join(notes.into_iter().flatten(), " · "));
    }
}
