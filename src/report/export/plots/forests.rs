//! Forest plots: estimates in their intervals, one to a row.

use maud::{Html, html};

use super::Figures;
use super::chart::{Chart, Ink, Shape, span};
use crate::error::Result;
use crate::event::{FitResult, GammaPoint};
use crate::infer::{Breakdown, Estimate, JointEstimate, OverTime};
use crate::report::figures::fit;
use crate::report::{Line, Listing, ListingKind, Report, band_of, percent};

const MOST_REPEATS: usize = 30;
const BANDED: &str = "Each estimate's own interval (thick) within the joint band (thin).";

pub(super) struct Row {
    name: String,
    theta: f64,
    interval: [f64; 2],
    joint_band: Option<[f64; 2]>,
}

impl Row {
    pub(super) fn new(name: String, estimate: Estimate, level: f64) -> Self {
        Self { name, theta: estimate.theta, interval: estimate.interval(level), joint_band: None }
    }

    fn banded(effect: &JointEstimate, level: f64) -> Self {
        let joint_band = Some(band_of(effect)).filter(|band| band[1].is_finite());
        Self { joint_band, ..Self::new(effect.label.clone(), effect.estimate, level) }
    }
}

pub fn runs(reports: &[Report]) -> Figures {
    let fits = reports.iter().filter_map(|report| Some((report, report.state.fit.as_ref()?)));
    let rows = fits.zip(1..).map(|((report, fit), column)| {
        Row::new(format!("({column}) {}", report.label()), fit.analysis.estimate, fit.level)
    });
    forest("runs", "Each run's estimate and interval.".into(), rows.collect())
}

pub fn alternatives(fit: &FitResult) -> Figures {
    let rows =
        fit::alternatives(fit).into_iter().map(|(name, each)| Row::new(name, each, fit.level));
    forest("estimates", format!("Estimates with {} intervals.", percent(fit.level)), rows.collect())
}

/// A plot for each outcome, since their units differ.
pub fn listing(listing: &Listing, level: f64) -> Figures {
    let plot = |block: &[Line]| {
        let is_means = listing.kind == ListingKind::Means;
        let row = |own: &Line| {
            let row = Row::banded(&own.joint, level);
            if is_means { Row { name: format!("arm {}", row.name), ..row } } else { row }
        };
        let x_title = match &*block[0].outcome {
            "" => listing.title.clone(),
            outcome => format!("{} {outcome}", if is_means { "mean" } else { "effect on" }),
        };
        // One caption serves them all.
        let is_last = listing.lines.last().is_some_and(|last| last.outcome == block[0].outcome);
        let (name, caption) =
            (format!("{} {}", listing.title, block[0].outcome), if is_last { BANDED } else { "" });
        draw(name, caption.into(), x_title, block.iter().map(row).collect(), !is_means)
    };
    let plots = listing
        .blocks()
        .filter(|_| listing.lines.len() > 1)
        .map(plot)
        .collect::<Result<Vec<_>>>()?;
    Ok((!plots.is_empty()).then(|| html! { @for own in plots { (own) } }))
}

pub fn breakdown(fit: &FitResult, name: &str, of: fn(&OverTime) -> &Breakdown) -> Figures {
    let effects = fit.analysis.over_time.iter().flat_map(|found| &of(found).effects);
    forest(name, BANDED.into(), effects.map(|own| Row::banded(own, fit.level)).collect())
}

pub fn gamma_path(fit: &FitResult, points: &[GammaPoint]) -> Figures {
    let row = |point: &GammaPoint| {
        Row::new(format!("γ = {}", fit::gamma_label(fit, point)), point.networks, fit.level)
    };
    forest(
        "gamma",
        "The networks' own estimate at each γ.".into(),
        points.iter().map(row).collect(),
    )
}

pub fn repeats(fit: &FitResult) -> Figures {
    let all = &fit.analysis.repeats;
    let rows = all.iter().zip(1..=MOST_REPEATS);
    let rows = rows.map(|(&each, number)| Row::new(format!("repeat {number}"), each, fit.level));
    let which = if all.len() > MOST_REPEATS { "the first" } else { "the" };
    forest("repeats", format!("The estimates from {which} splits into folds."), rows.collect())
}

pub(super) fn forest(name: &str, caption: String, rows: Vec<Row>) -> Figures {
    (rows.len() > 1).then(|| draw(name.into(), caption, "effect".into(), rows, true)).transpose()
}

fn draw(
    name: String,
    caption: String,
    x_title: String,
    rows: Vec<Row>,
    shows_zero: bool,
) -> Result<Html> {
    let y = 0.4 - rows.len() as f64..0.6;
    let ends = |row: &Row| row.joint_band.unwrap_or(row.interval).into_iter().chain([row.theta]);
    let x = span(rows.iter().flat_map(ends).chain(shows_zero.then_some(0.0)));
    let zero = (Shape::Dashes(vec![(0.0, y.start), (0.0, y.end)]), Ink::Grey, "");
    let mut marks = Vec::from_iter(shows_zero.then_some(zero));
    for (index, row) in rows.iter().enumerate() {
        let at = |value: f64| (value.clamp(x.start, x.end), -(index as f64));
        let own = match row.interval[1] {
            // An interval without ends runs across the chart, and an empty one is not drawn.
            f64::INFINITY => Some(Shape::Dashes as fn(_) -> _),
            end if end.is_nan() => None,
            _ => Some(if row.joint_band.is_some() { Shape::Thick } else { Shape::Line }),
        };
        let own = own.map(|shape| shape(row.interval.map(at).into()));
        let band = row.joint_band.map(|band| Shape::Line(band.map(at).into()));
        let shapes = band.into_iter().chain(own).chain([Shape::Dots(vec![at(row.theta)])]);
        marks.extend(shapes.map(|shape| (shape, Ink::Blue, "")));
    }
    let rows = rows.into_iter().map(|row| row.name).collect();
    Chart { name, caption, x_title, x, y, rows, marks, ..Chart::default() }.figure()
}
