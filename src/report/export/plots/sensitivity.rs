//! The contours of the estimate under confounders of every strength.

use super::Figures;
use super::chart::{Chart, Ink, Point, Shape};
use crate::event::FitResult;
use crate::infer::Estimate;
use crate::report::{Report, number_like};

const STEPS: u32 = 200;

pub fn contours(report: &Report, fit: &FitResult) -> Figures {
    let Some(sensitivity) = fit.analysis.sensitivity else { return Ok(None) };
    let Estimate { theta, se, .. } = fit.analysis.estimate;
    let (value, benchmarks) = (sensitivity.robustness_value, &report.state.benchmarks);
    let reach = benchmarks.iter().map(|each| 1.25 * each.c_y.max(each.c_d));
    let reach = reach.fold((2.5 * value).max(0.001), f64::max).min(1.0);
    let in_percent = |c_d: f64, c_y: f64| (100.0 * c_d, 100.0 * c_y);

    let mut marks = Vec::new();
    for lost in [0.25, 0.5, 1.0, 1.5] {
        let c_y = |c_d| sensitivity.c_y_for(lost * theta, c_d, 1.0);
        let c_ds = (1..STEPS).map(|step| reach * (f64::from(step) / f64::from(STEPS)).powi(2));
        let curve: Vec<Point> =
            c_ds.filter(|&c_d| c_y(c_d) <= reach).map(|c_d| in_percent(c_d, c_y(c_d))).collect();
        let ink = if lost == 1.0 { Ink::Orange } else { Ink::Grey };
        let label = |&at| Shape::Text(at, number_like((1.0 - lost) * theta, 10.0 * se));
        marks.extend(curve.iter().find(|(c_d, c_y)| c_d >= c_y).map(|at| (label(at), ink, "")));
        marks.push((Shape::Line(curve), ink, ""));
    }
    marks.push((Shape::Dots(vec![in_percent(value, value)]), Ink::Orange, ""));
    for benchmark in benchmarks {
        let at = in_percent(benchmark.c_d, benchmark.c_y);
        marks.push((Shape::Dots(vec![at]), Ink::Blue, ""));
        marks.push((Shape::Text(at, benchmark.feature.clone()), Ink::Blue, ""));
    }
    let chart = Chart {
        name: "sensitivity".into(),
        caption:
            "What the estimate could fall to, given what a confounder explains. The dot on the \
                  zero line is the robustness value."
                .into(),
        x_title: format!("% of {}", report.description.treatment),
        y_title: format!("% of {}", report.description.outcome),
        x: 0.0..100.0 * reach,
        y: 0.0..100.0 * reach,
        marks,
        ..Chart::default()
    };
    chart.figure().map(Some)
}
