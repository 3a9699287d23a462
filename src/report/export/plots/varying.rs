//! The pictures of who benefits.

use maud::html;

use super::Figures;
use super::chart::{Chart, Ink, Shape, span};
use super::checks::histograms;
use super::forests::{Row, forest};
use crate::event::FitResult;
use crate::infer::Estimate;
use crate::infer::varying::{Modifier, Part, Varying};
use crate::report::{Report, percent, varying as words};

/// The quintiles, the curve behind the test, and the spread of the rows' effects.
pub fn who_benefits(fit: &FitResult) -> Figures {
    let Some(varying) = &fit.varying else { return Ok(None) };
    let quintiles = (1..=5).map(words::quintile_name).zip(&varying.quintiles);
    let caption = "The effect in each quintile of predicted effect.".into();
    let all =
        [parts(fit, "quintiles", caption, quintiles)?, curve(fit, varying)?, spread(varying)?];
    Ok(Some(html! { @for figure in all.into_iter().flatten() { (figure) } }))
}

pub fn modifiers(report: &Report, fit: &FitResult) -> Figures {
    let codes = &report.description.codes;
    let profile = |modifier: &Modifier| {
        let caption = format!("The effect by {}.", words::profiled(codes, modifier));
        parts(
            fit,
            &format!("effect by {}", modifier.source),
            caption,
            modifier.profile.iter().map(|(span, part)| (words::span(codes, *span), part)),
        )
    };
    let all = fit.varying.iter().flat_map(|own| &own.modifiers).map(profile);
    let all = all.collect::<Result<Vec<_>, _>>()?;
    Ok(Some(html! { @for figure in all.into_iter().flatten() { (figure) } }))
}

fn parts<'a>(
    fit: &FitResult,
    name: &str,
    caption: String,
    all: impl Iterator<Item = (String, &'a Part)>,
) -> Figures {
    forest(
        name,
        caption,
        all.filter_map(|(name, part)| Some(Row::new(name, part.estimate?, fit.level))).collect(),
    )
}

fn curve(fit: &FitResult, varying: &Varying) -> Figures {
    if !varying.has_ranking() {
        return Ok(None);
    }
    let line = |end: Option<usize>| {
        let height = |own: Estimate| end.map_or(own.theta, |end| own.interval(fit.level)[end]);
        Vec::from_iter(varying.curve.iter().map(|&(share, own)| (100.0 * share, height(own))))
    };
    let [low, high] = [Some(0), Some(1)].map(line);
    let y = span(low.iter().chain(&high).map(|point| point.1).chain([0.0]));
    let marks = vec![
        (Shape::Dashes(vec![(0.0, 0.0), (100.0, 0.0)]), Ink::Grey, ""),
        (Shape::Dashes(low), Ink::Blue, ""),
        (Shape::Dashes(high), Ink::Blue, ""),
        (Shape::Line(line(None)), Ink::Blue, ""),
    ];
    let caption = format!(
        "The effect on the rows ranked first less that on all, with {} intervals. Its mean height \
         is the rank-weighted effect.",
        percent(fit.level)
    );
    let (x_title, y_title) = ("% of the rows, best first".into(), "extra effect".into());
    Chart {
        name: "ranking".into(),
        caption,
        x_title,
        y_title,
        x: 0.0..100.0,
        y,
        marks,
        ..Chart::default()
    }
    .figure()
    .map(Some)
}

fn spread(varying: &Varying) -> Figures {
    let histogram = &varying.histogram;
    if histogram.low == histogram.high {
        return Ok(None);
    }
    let caption = "The rows' held-out effects.";
    histograms(caption, "predicted effect", &[(histogram, "")]).map(Some)
}
