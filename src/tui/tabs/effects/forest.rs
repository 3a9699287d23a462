//! Estimates that are judged together, each in its interval and its joint band.

use ratatui::layout::{Direction, Rect};

use super::Page;
use crate::infer::Labelled;
use crate::report::{
    self, Line, Listing, ListingKind, band_of, count, number_like, p_value, percent,
};
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::widgets::{
    Cell, Cursor, Forest, Screen, ScreenColumn, Table, Text, muted, plain, split,
};
use crate::tui::words::{labelled, note, warning};

pub fn pages(run: &RunView) -> Vec<Page> {
    let page = |listing: Listing| Page {
        title: listing.title.clone(),
        length: listing.lines.len(),
        draw: Box::new(move |run, cursor, screen, areas| {
            draw(&listing, run, cursor, screen, areas)
        }),
    };
    run.report().listings().into_iter().map(page).collect()
}

/// Each outcome has a scale of its own. With several, zero is in the middle of all.
fn scale(listing: &Listing, block: &[Line]) -> Forest {
    let bands = block.iter().flat_map(|own| [own.joint.joint_band, [own.joint.estimate.theta; 2]]);
    match listing.kind {
        ListingKind::Means => Forest::new(bands, f64::NAN),
        _ if block.len() == listing.lines.len() => Forest::new(bands.chain([[0.0; 2]]), 0.0),
        _ => Forest::new(bands.flat_map(|band| [band, band.map(|end| -end)]), 0.0),
    }
}

fn draw(
    listing: &Listing,
    run: &RunView,
    cursor: &Cursor,
    screen: &mut Screen,
    [pane, inside]: [Rect; 2],
) {
    let scaled = listing.blocks().flat_map(|block| {
        let (forest, like) = (scale(listing, block), report::reference_se(block));
        block.iter().enumerate().map(move |(place, line)| (line, forest, like, place == 0))
    });
    let lines = Vec::from_iter(scaled);
    let at = cursor.at.min(lines.len() - 1);
    let remarks = remarks(listing, run, at, lines[at].2).into_iter();
    let remarks = Vec::from_iter(remarks.flat_map(|text| screen.wrap(text, inside.width)));
    let room = (remarks.len() as u16).min(inside.height / 3).max(3.min(inside.height / 3));
    let [table, foot] = split(inside, Direction::Vertical, room);
    screen.lines(foot, remarks);

    let width = |of: fn(&Line) -> &String| {
        listing.lines.iter().map(|own| screen.width(&plain(of(own)))).max().unwrap_or(0)
    };
    let (outcomes, labels) = (width(|own| &own.outcome), width(|own| &own.joint.label));
    let is_mean = listing.kind == ListingKind::Means;
    let columns = [
        ScreenColumn::left("outcome")
            .between(outcomes.clamp(7, 16), outcomes)
            .only_if(outcomes > 0),
        ScreenColumn::left("").between(labels.min(18), labels),
        ScreenColumn::right("rows").optional(3),
        ScreenColumn::right(if is_mean { "mean" } else { "effect" }),
        ScreenColumn::right("se").optional(2),
        ScreenColumn::right("adjusted p").optional(1).only_if(!is_mean),
        lines[at].1.column().between(20, u16::MAX),
    ];
    let window = cursor.window(lines.len(), table.height.saturating_sub(2).into());
    let rows =
        lines[window.clone()].iter().enumerate().map(|(row, &(line, forest, like, is_first))| {
            let (joint, own) = (&line.joint, line.joint.estimate);
            let is_found = is_mean || joint.p_adjusted.is_none_or(|p| p < 1.0 - run.plan.level);
            let ink = if is_found { Ink::Accent } else { Ink::Text };
            let figures = [
                Ink::Outcome.of(if is_first || row == 0 { &line.outcome } else { "" }),
                plain(&joint.label),
                muted(count(joint.rows)),
                plain(number_like(own.theta, like)),
                muted(number_like(own.se, like)),
                ink.of(joint.p_adjusted.map_or_default(p_value)),
            ];
            let picture = forest.cell(own.theta, run.interval(own), Some(joint.joint_band), ink);
            figures.into_iter().map(Cell::from).chain([picture]).collect()
        });
    let drawn = Table::new(columns, rows).cursor(at.checked_sub(window.start)).draw(screen, table);
    for (index, row) in window.clone().zip(drawn) {
        screen.on_click(row, move |app| app.tabs.effects.line.at = index);
    }
    let mut captions =
        vec![muted(format!("├─┤ {} interval", percent(run.plan.level))), muted("┄ joint band")];
    captions
        .extend((listing.blocks().count() > 1).then(|| muted("the axis is the chosen outcome's")));
    captions.extend(
        (window.len() < lines.len()).then(|| muted(format!("{} of {}", at + 1, lines.len()))),
    );
    screen.caption(pane, screen.fitting(captions, " · ", inside.width));
}

/// The chosen line in figures, what the checks made of it, and the list's notes.
fn remarks(listing: &Listing, run: &RunView, at: usize, like: f64) -> Vec<Text> {
    let (line, level) = (&listing.lines[at], run.plan.level);
    let ends = |ends: [f64; 2]| format!("[{}]", ends.map(|end| number_like(end, like)).join(", "));
    let mut figures = vec![
        plain(line.name(listing.kind)).bold(),
        labelled("interval", report::interval(line.joint.estimate, level)),
    ];
    let band = Some(band_of(&line.joint)).filter(|band| band[1].is_finite());
    figures.extend(band.map(|band| labelled("joint band", ends(band))));
    let (report, mut more) = (run.report(), Vec::new());
    let several = report.several();
    // A lone effect has no list, so its ratios go with its arms.
    let effect = several.and_then(|all| match listing.kind {
        ListingKind::Effects => Some((all, at)),
        ListingKind::Means if all.effects.len() == 1 => Some((all, 0)),
        _ => None,
    });
    if let Some((all, at)) = effect {
        let ratio = |(name, logs): (&str, &Vec<Labelled>)| {
            let log = logs.iter().find(|own| own.is_about(&all.effects[at]))?;
            Some(labelled(name, report::several::ratio(log, level).join(" ")))
        };
        let ratios = [("risk ratio", &all.log_risk_ratios), ("odds ratio", &all.log_odds_ratios)];
        let ratios = Vec::from_iter(ratios.into_iter().filter_map(ratio));
        more.extend((!ratios.is_empty()).then(|| Text::join(ratios, "   ")));
        let verdict = &all.verdicts[at];
        let removed = verdict.leftover.as_ref().filter(|own| own.applied);
        figures.extend(removed.map(|_| muted("corrected for leftover bias")));
        more.extend(verdict.faults.iter().map(|own| warning(&report::worded(own).sentence())));
    }
    let notes = listing.notes.iter().map(|own| note(own));
    [Text::join(figures, "   ")].into_iter().chain(more).chain(notes).collect()
}
