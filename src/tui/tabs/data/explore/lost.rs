//! The way from the file's rows to those that the fit uses.

use ratatui::layout::Rect;

use crate::design::Description;
use crate::finding::{Finding, Kind};
use crate::report::{self, count};
use crate::tui::look::Ink;
use crate::tui::state::App;
use crate::tui::tabs::data::readiness;
use crate::tui::widgets::{Cell, Screen, ScreenColumn, Table, below, gauge, muted, plain, strong};
use crate::tui::words::{note, warning};

/// Why rows were left out, and how many.
fn loss(finding: &Finding) -> Option<(String, usize)> {
    let columns = finding.columns.join(", ");
    Some(match finding.kind {
        Kind::OtherLevels { rows } => (format!("at other levels of {columns}"), rows),
        Kind::Incomplete { rows } => (format!("without {columns}"), rows),
        Kind::Weightless { rows } => ("with a weight of zero".into(), rows),
        Kind::ConfoundedGaps { rows } => (format!("with a gap in {columns}"), rows),
        Kind::Singletons { clusters } => ("alone in a cluster".into(), clusters),
        _ => return None,
    })
}

/// In order. They add up to all that is lost.
fn losses(about: &Description, mut left: usize) -> Vec<(String, usize)> {
    let mut losses: Vec<_> = about.findings.iter().filter_map(loss).collect();
    left = left.saturating_sub(losses.iter().map(|own| own.1).sum());
    losses
        .extend((left > about.rows).then(|| ("with nothing to compare".into(), left - about.rows)));
    losses
}

pub fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let inside = super::pane(app, screen, area);
    let (Some(open), about) = (app.table.ready(), app.readiness.ready()) else { return };
    let (all, viewed) = (open.table.rows(), app.viewed_exactly().map(|own| own.table.rows()));
    let filtered = app.spec.data.filter.as_ref().zip(viewed);
    let filtered = filtered
        .map(|(condition, rows)| (format!("failing {condition}"), all.saturating_sub(rows)));
    let later = about.zip(viewed).map_or_default(|(about, rows)| losses(about, rows));
    let bar =
        |left: usize, ink| Cell::picture(move |width| gauge(left as f64 / all as f64, width, ink));
    let mut left = all;
    let mut rows = vec![vec![
        strong("in the file").into(),
        "".into(),
        count(all).into(),
        bar(all, Ink::Accent),
    ]];
    for (why, lost) in filtered.into_iter().chain(later) {
        left = left.saturating_sub(lost);
        let lost = Ink::Warn.of(format!("−{}", count(lost)));
        rows.push(vec![
            plain(format!("  {why}")).into(),
            lost.into(),
            muted(count(left)).into(),
            bar(left, Ink::Accent),
        ]);
    }
    let used = |own: &Description| {
        vec![
            strong("used").into(),
            "".into(),
            strong(count(own.rows)).into(),
            bar(own.rows, Ink::Good),
        ]
    };
    rows.extend(about.map(used));
    let columns = [
        ScreenColumn::left("rows").between(24, 44),
        ScreenColumn::right("lost"),
        ScreenColumn::right("left"),
        ScreenColumn::left("").between(6, 40),
    ];
    let drawn = Table::new(columns, rows).draw(screen, inside).len() as u16;
    let is_about_rows = |own: &&Finding| {
        matches!(
            own.kind,
            Kind::LostOutcomes { .. }
                | Kind::ConfoundedGaps { .. }
                | Kind::GapsFilled
                | Kind::OverTime(_)
        )
    };
    let worded =
        |own: &Finding| if own.is_fault() { warning } else { note }(&report::worded(own).in_full());
    let notes = match about {
        Some(about) => about.findings.iter().filter(is_about_rows).map(worded).collect(),
        None => readiness::paragraphs(app),
    };
    notes.into_iter().fold(below(inside, drawn + 2), |rest, text| screen.paragraph(rest, text));
}
