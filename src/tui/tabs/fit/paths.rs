//! The estimate and the folds' residual correlations, over the run's time.

use ratatui::layout::Rect;

use super::{Pane, View};
use crate::infer::Estimate;
use crate::report::{self, duration};
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::widgets::{Plot, Scale, Screen, Stroke, muted, plain};
use crate::tui::words::{leftover, ratio, theta};

const fn plot(is_shown: fn(&RunView) -> bool, draw: fn(&View, &mut Screen, Rect)) -> Pane {
    Pane { is_shown, length: |_| None, is_by_fold: true, weight: 6, draw }
}

/// It leads while the fit runs, and afterwards makes way for the answer.
pub(super) static ESTIMATE: Pane = plot(|run| run.fit().is_none(), draw_estimate);
pub(super) static PAST_ESTIMATE: Pane =
    plot(|run| run.fit().is_some() && run.has_learners(), draw_estimate);

pub(super) static CORRELATION: Pane = plot(
    |run| run.plan.learner.has_networks() && run.description.schedule.is_none(),
    draw_correlation,
);

/// The share of the time at the start whose wild figures may leave the plot.
const WARM_UP: f64 = 0.25;

type Points = Vec<(f64, f64)>;

/// A figure stands until the next, and the last until now.
fn held_to(mut points: Points, now: f64) -> Points {
    points.extend(points.last().filter(|last| last.0 < now).map(|&(_, y)| (now, y)));
    points
}

/// The heights that a curve has once it has warmed up.
fn later(points: &[(f64, f64)], now: f64) -> impl Iterator<Item = f64> {
    let from = WARM_UP * now;
    points
        .iter()
        .filter(move |point| point.0 >= from)
        .map(|point| point.1)
        .chain(Plot::read(points, from))
}

/// Axes over the milliseconds so far, with the time along the pane's border.
fn axes(screen: &mut Screen, inside: Rect, now: f64, y: Scale) -> Plot {
    let plot = Plot::new(screen, inside, Scale::over([0.0, now]), y.padded(0.05));
    let (unit, letter) = match now {
        ..2e5 => (1e3, 's'),
        ..1e7 => (6e4, 'm'),
        _ => (3.6e6, 'h'),
    };
    let ticks = Scale::over([0.0, now / unit]).ticks(usize::from(plot.area.width) / 8);
    let timed = |(value, label): (f64, String)| (value * unit, format!("{label}{letter}"));
    plot.label_x_with(screen, ticks.into_iter().map(timed).collect());
    plot
}

fn draw_estimate(view: &View, screen: &mut Screen, area: Rect) {
    let (run, course) = (view.run, &view.run.state.course);
    let about = if area.width >= 60 { " in its interval" } else { "" };
    let inside = view.pane(screen, area, plain("θ̂ over time") + muted(about));
    if course.latest.is_none() {
        return screen.notice(inside, [muted("Waiting for the first predictions.")]);
    }
    let now = f64::from(course.now);
    let [figures, errors] = [&course.theta, &course.se].map(|own| held_to(own.points(), now));
    let at = |x: f64| Some(Estimate::new(Plot::read(&figures, x)?, Plot::read(&errors, x)?));
    let reach = run.interval(Estimate::new(0.0, 1.0))[1];
    let [low, high] = [-reach, reach].map(|reach| -> Points {
        figures.iter().filter_map(|&(x, y)| Some((x, y + reach * at(x)?.se))).collect()
    });
    let plot = axes(screen, inside, now, Scale::over(later(&low, now).chain(later(&high, now))));
    plot.horizontal(screen, 0.0, Ink::Border);
    plot.band(screen, &low, &high);
    course.stages.iter().skip(1).for_each(|&(x, _)| plot.vertical(screen, x.into(), Ink::Border));
    let reading = view.reading(screen, &plot, now);
    plot.curve(screen, &figures, Ink::Accent, Stroke::Solid);
    let ends = course.stages.iter().skip(1).map(|own| own.0.into()).chain([now]);
    for (&(start, stage), end) in course.stages.iter().zip(ends) {
        plot.name_stretch(screen, [start.into(), end], muted(stage.to_string()));
    }
    if let Some(then) = at(reading).filter(|_| view.state.cursor.is_some()) {
        let value =
            muted(format!("{}: ", duration(reading / 1e3))) + Ink::Accent.of(theta(then)).bold();
        let interval = muted(format!(" {}", report::interval(then, run.plan.level)));
        [value.clone() + interval, value].into_iter().any(|text| screen.corner(area, text));
    }
}

fn draw_correlation(view: &View, screen: &mut Screen, area: Rect) {
    let (state, chosen) = (&view.run.state, view.state.fold);
    let now = f64::from(state.course.now);
    let folds = state.live.folds.iter();
    let mut paths: Vec<(usize, Points)> =
        folds.map(|(&fold, own)| (fold, held_to(own.correlation.points(), now))).collect();
    paths.sort_by_key(|&(fold, _)| fold == chosen);
    let title = plain("Residual correlation") + Ink::Penalty.of(format!(" fold {}", chosen + 1));
    let inside = view.pane(screen, area, title);
    if state.course.latest.is_none() {
        return screen.notice(inside, [muted("Waiting for the first predictions.")]);
    }
    let values = paths.iter().flat_map(|(_, path)| later(path, now));
    let plot = axes(screen, inside, now, Scale::over(values.chain([0.0])));
    plot.horizontal(screen, 0.0, Ink::Border);
    let reading = view.reading(screen, &plot, now);
    for (fold, path) in &paths {
        if *fold != chosen {
            plot.curve(screen, path, Ink::Muted, Stroke::Dotted);
            continue;
        }
        plot.curve(screen, path, Ink::Penalty, Stroke::Solid);
        let value = plain(Plot::read(path, reading).map(ratio).unwrap_or_default());
        let with_meter = leftover(view.run).map(|meter| value.clone() + "  " + meter);
        with_meter.into_iter().chain([value]).any(|text| screen.corner(area, text));
    }
}
