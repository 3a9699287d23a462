//! Plots of residuals, propensities, training losses and a study's errors.

use maud::{Html, html};

use super::Figures;
use super::chart::{Chart, Ink, Point, Shape, span};
use crate::error::Result;
use crate::event::FitResult;
use crate::infer::{self, Diagnostics};
use crate::numeric::{Histogram, quantile};
use crate::report::sections::{fit, study};
use crate::report::{Report, count, number};

pub fn scatter(diagnostics: &Diagnostics) -> Figures {
    let Diagnostics { scatter, slope, .. } = diagnostics;
    if scatter.is_empty() {
        return Ok(None);
    }
    // A few wild points would otherwise flatten the rest.
    let [x, y] = [0, 1].map(|axis| {
        let mut values: Vec<f64> = scatter.iter().map(|point| point[axis]).collect();
        values.sort_by(f64::total_cmp);
        span([0.0, quantile(&values, 0.005), quantile(&values, 0.995)])
    });
    let points = scatter.iter().map(|&[v, u]| (v, u));
    let points: Vec<Point> = points.filter(|(v, u)| x.contains(v) && y.contains(u)).collect();
    let within_y = |v: f64| {
        let u = (slope * v).clamp(y.start, y.end);
        (if u == slope * v { v } else { u / slope }, u)
    };
    let line = Shape::Line(vec![within_y(x.start), within_y(x.end)]);
    let caption = format!(
        "Residuals of {} rows, and the slope of {} that all rows give.",
        count(points.len()),
        number(*slope)
    );
    let marks = vec![(Shape::Cloud(points), Ink::Blue, ""), (line, Ink::Orange, "")];
    let (x_title, y_title) = ("treatment residual v".into(), "outcome residual u".into());
    Chart { name: "residuals".into(), caption, x_title, y_title, x, y, marks, ..Chart::default() }
        .figure()
        .map(Some)
}

pub fn residuals(diagnostics: &Diagnostics) -> Figures {
    let plot = |title, histogram| {
        histograms("The end bars include all values beyond them.", title, &[(histogram, "")])
    };
    Ok(Some(html! {
        (plot("treatment residual v", &diagnostics.treatment_residuals)?)
        (plot("outcome residual u", &diagnostics.outcome_residuals)?)
    }))
}

pub fn overlap(report: &Report, fit: &FitResult) -> Figures {
    let Some(overlap) = &fit.analysis.diagnostics.overlap else { return Ok(None) };
    let names = infer::wording(fit.model).arm_names();
    let clipping = fit::clipping(report, fit).unwrap_or_default();
    let arms = [(&overlap.control, names[0]), (&overlap.treated, names[1])];
    histograms(&format!("Propensities in each arm. {clipping}"), "propensity", &arms).map(Some)
}

pub fn errors(report: &Report) -> Figures {
    let counts = study::error_histograms(report.state);
    let names = study::methods(report).iter().map(|method| method.name);
    let series: Vec<_> = counts.iter().zip(names).collect();
    histograms("The error of each trial.", "estimate less true effect", &series).map(Some)
}

/// The first training of each fold's networks, in the repeat that ran last.
pub fn losses(report: &Report) -> Figures {
    let curves = || report.state.live.folds.values().filter_map(|fold| fold.curves.first());
    if curves().next().is_none() {
        return Ok(None);
    }
    let plot = |term: usize, name: &str| {
        let (mut marks, mut all) = (Vec::new(), Vec::new());
        for (fold, curve) in curves().enumerate() {
            let legend = |name| if fold == 0 { name } else { "" };
            let [train, validation] = [&curve.train, &curve.validation].map(|of| of[term].points());
            all.extend(train.iter().chain(&validation).copied());
            marks.push((Shape::Line(train), Ink::Grey, legend("training")));
            marks.push((Shape::Line(validation), Ink::Blue, legend("validation")));
        }
        let (x, y) = (span(all.iter().map(|at| at.0)), span(all.iter().map(|at| at.1)));
        let caption = format!("The {name} network's first fit, a pair of curves for each fold.");
        let (x_title, y_title) = ("epoch".into(), "loss".into());
        let name = format!("{name} loss");
        Chart { name, caption, x_title, y_title, x, y, marks, ..Chart::default() }.figure()
    };
    Ok(Some(html! { (plot(0, "treatment")?) (plot(1, "outcome")?) }))
}

/// One or two histograms, each scaled to its own total.
pub(super) fn histograms(
    caption: &str,
    title: &str,
    series: &[(&Histogram, &'static str)],
) -> Result<Html> {
    let outline = |Histogram { low, high, counts }: &Histogram| -> Vec<Point> {
        let total = counts.iter().sum::<u64>().max(1) as f64;
        let edge = |bin: usize| low + (high - low) * bin as f64 / counts.len() as f64;
        let bar = |(bin, &n): (usize, &u64)| {
            [bin, bin + 1].map(|at| (edge(at), 100.0 * n as f64 / total))
        };
        counts.iter().enumerate().flat_map(bar).collect()
    };
    let outlines: Vec<Vec<Point>> =
        series.iter().map(|(histogram, _)| outline(histogram)).collect();
    let x = span(outlines.iter().flatten().map(|at| at.0));
    let y = 0.0..1.1 * outlines.iter().flatten().map(|at| at.1).fold(1.0, f64::max);
    let marks = outlines.into_iter().zip([Ink::Blue, Ink::Orange]).zip(series);
    let marks = marks.map(|((points, ink), (_, name))| (Shape::Area(points), ink, *name)).collect();
    let (caption, x_title, y_title) = (caption.into(), title.into(), "share (%)".into());
    Chart { name: title.into(), caption, x_title, y_title, x, y, marks, ..Chart::default() }
        .figure()
}
