//! The specification curve over its grid of choices, and the placebos.

use super::Figures;
use super::chart::{Chart, Ink, Shape, span};
use super::forests::{Row, forest};
use crate::event::{Point, Sweeping};
use crate::report::number;
use crate::report::sweep::{Curve, choices, label};

/// The curve has about so many steps of its axis, of two rows each.
const STEPS: f64 = 6.0;
/// Past these, dots would overlap and the grid would outgrow a page.
const MOST_LARGE_DOTS: usize = 48;
const MOST_CHOICES: usize = 40;
const MOST_SHUFFLES: usize = 30;

/// One chart holds both, so that each fit's choices stand under its estimate. Its first rows are the
/// curve's axis.
pub fn specification_curve(sweep: &Sweeping) -> Figures {
    let Some(curve) = Curve::of(sweep) else { return Ok(None) };
    let points = &curve.points;
    let range = span(curve.reach());
    let step = round_step((range.end - range.start) / STEPS);
    let (top, bottom) = ((range.end / step).ceil(), (range.start / step).floor());
    let height = |theta: f64| 2.0 * ((theta / step).clamp(bottom, top) - top);
    let ticks = (bottom as i64..=top as i64).rev().map(|at| number(at as f64 * step));
    let mut rows = Vec::from_iter(ticks.flat_map(|tick| [tick, String::new()]));

    let x = 0.5..points.len() as f64 + 0.5;
    let zero = Shape::Dashes(vec![(x.start, height(0.0)), (x.end, height(0.0))]);
    let mut marks = Vec::from_iter(range.contains(&0.0).then_some((zero, Ink::Grey, "")));
    let ink = |point: &Point| match point.finds_effect() {
        _ if point.entry.is_own => Ink::Orange,
        true => Ink::Blue,
        false => Ink::Grey,
    };
    let dots = if points.len() > MOST_LARGE_DOTS { Shape::Cloud } else { Shape::Dots };
    let placed = || points.iter().zip((1..).map(f64::from));
    for (point, x) in placed() {
        let interval = point.interval().map(|end| (x, height(end)));
        marks.extend(
            (!interval[0].1.is_nan()).then(|| (Shape::Line(interval.into()), ink(point), "")),
        );
        marks.push((Shape::Dots(vec![(x, height(point.estimate.theta))]), ink(point), ""));
    }
    for choice in choices(&sweep.layout).into_iter().take(MOST_CHOICES) {
        let (y, own) = (-(rows.len() as f64), placed().filter(|own| choice.is_in(own.0)));
        marks.extend(own.map(|(point, x)| (dots(vec![(x, y)]), ink(point), "")));
        rows.push(choice.label);
    }
    let caption = "Each fit's estimate and interval, over the choices that made it. Grey intervals \
                   hold zero, and orange is the run that was swept.";
    let (caption, x_title) = (caption.into(), "fits, by their estimate".into());
    let y = 0.4 - rows.len() as f64..0.6;
    let name = "specification curve".into();
    Chart { name, caption, x_title, x, y, rows, marks, ..Chart::default() }.figure().map(Some)
}

/// The least of 1, 2 or 5 times a power of ten that is no smaller.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|lead| lead * power)
        .into_iter()
        .find(|&own| own >= least)
        .unwrap_or(10.0 * power)
}

/// Other outcomes have other units, and so are left to the table.
pub fn shuffles(sweep: &Sweeping) -> Figures {
    let row = |own: Point| Row::new(label(&sweep.layout, own.entry), own.estimate, own.level);
    let rows = sweep.shuffles().take(MOST_SHUFFLES).map(row).collect();
    forest(
        "placebos",
        "Estimates with the treatment shuffled, whose true effect is zero.".into(),
        rows,
    )
}
