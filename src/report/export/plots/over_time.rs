//! The pictures of a difference in differences: its event study, and who is treated when.

use super::Figures;
use super::chart::{Chart, Ink, Shape, span};
use crate::design::NEVER;
use crate::event::FitResult;
use crate::report::{Report, count, percent};

pub fn event_study(report: &Report, fit: &FitResult) -> Figures {
    let Some(effects) = fit.analysis.over_time.as_ref().map(|found| found.event_study()) else {
        return Ok(None);
    };
    let times = || effects.clone().map(|(at, _)| at);
    let (first, last) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
    let x = -0.7..f64::from(last - first) + 0.7;
    let y = span(effects.clone().flat_map(|(_, own)| own.joint_band).chain([0.0]));
    let start = f64::from(-first) - 0.5;
    let mut marks = vec![
        (Shape::Dashes(vec![(x.start, 0.0), (x.end, 0.0)]), Ink::Grey, ""),
        (Shape::Dashes(vec![(start, y.start), (start, y.end)]), Ink::Grey, ""),
    ];
    for (time, effect) in effects.clone() {
        let at = |value: f64| (f64::from(time - first), value);
        let shapes = [
            Shape::Line(effect.joint_band.map(at).into()),
            Shape::Thick(effect.estimate.interval(fit.level).map(at).into()),
            Shape::Dots(vec![at(effect.estimate.theta)]),
        ];
        marks.extend(
            shapes.map(|shape| (shape, if time < 0 { Ink::Orange } else { Ink::Blue }, "")),
        );
    }
    let caption = format!(
        "The event study: each effect's own {} interval (thick) within the joint band (thin).",
        percent(fit.level)
    );
    let columns = (first..=last).map(|time| time.to_string()).collect();
    let x_title = "periods since first treated".into();
    let y_title = format!("effect on {}", report.description.outcome);
    let name = "event study".into();
    Chart { name, caption, x_title, y_title, x, y, columns, marks, ..Chart::default() }
        .figure()
        .map(Some)
}

pub fn schedule(report: &Report) -> Figures {
    let Some(schedule) = &report.description.schedule else { return Ok(None) };
    let end = schedule.span().end;
    let (mut rows, mut marks) = (Vec::new(), Vec::new());
    for (row, cohort) in schedule.cohorts.iter().enumerate() {
        let at = |period: u32| (f64::from(period.min(end)) - 0.5, -(row as f64));
        rows.push(format!("{} ({})", schedule.label(cohort.start), count(cohort.units)));
        marks.push((Shape::Line(vec![at(0), at(cohort.start)]), Ink::Grey, ""));
        if cohort.start != NEVER {
            marks.push((Shape::Thick(vec![at(cohort.start), at(end)]), Ink::Blue, ""));
        }
    }
    let caption = "Who is treated when (thick): each cohort, with its number of units.".into();
    let (x, y) = (-0.5..f64::from(end) - 0.5, 0.4 - rows.len() as f64..0.6);
    let (x_title, columns) = (schedule.time.clone(), schedule.periods.clone());
    let name = "schedule".into();
    Chart { name, caption, x_title, x, y, rows, columns, marks, ..Chart::default() }
        .figure()
        .map(Some)
}
