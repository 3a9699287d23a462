//! Each learner's progress, and its weight and held-out loss as soon as it has them.

use ratatui::layout::Rect;

use super::tables::table;
use super::{Pane, View};
use crate::event::MemberFit;
use crate::infer;
use crate::spec::Learner;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::tabs::cells::{estimate_cells, forest};
use crate::tui::widgets::{Cell, Screen, ScreenColumn, Table, gauge, muted, plain};
use crate::tui::words::ratio;

pub(super) static PANE: Pane = table(
    |run| run.fit().map_or(run.plan.learner != Learner::Net, |fit| !fit.members.is_empty()),
    |run| Some(names(run).len()),
    draw,
);

/// The nuisances, and the members that have learned any.
fn stack(run: &RunView) -> (&[String], &[MemberFit]) {
    let provisional = run.state.live.provisional.as_ref().map(|own| (&own.nuisances, &own.members));
    let latest = run.fit().map(|fit| (&fit.nuisances, &fit.members)).or(provisional);
    latest.filter(|own| !own.1.is_empty()).map_or_default(|own| (&own.0[..], &own.1[..]))
}

/// In one order from start to end, so that no row moves.
fn names(run: &RunView) -> Vec<&String> {
    let at_work = run.state.live.learners.keys().filter(|_| run.fit().is_none());
    let mut names: Vec<&String> = stack(run).1.iter().map(|own| &own.name).chain(at_work).collect();
    names.sort_by_key(|&name| (!name.starts_with("net"), name));
    names.dedup();
    names
}

fn progress(run: &RunView, name: &str) -> Cell<'static> {
    let Some(&done) = run.state.live.learners.get(name).filter(|_| run.fit().is_none()) else {
        return muted("–").into();
    };
    Cell::picture(move |width| {
        gauge(done.into(), width, if done < 1.0 { Ink::Accent } else { Ink::Good })
    })
}

fn draw(view: &View, screen: &mut Screen, area: Rect) {
    let (run, names) = (view.run, names(view.run));
    let (nuisances, members) = stack(run);
    let title = match members {
        [] => plain("Learners"),
        _ => plain("Stack") + muted(" · weight and held-out loss"),
    };
    let inside = view.pane(screen, area, title);
    let names = &names[view.window(screen, area, names.len(), view.scroll())];
    let learner =
        ScreenColumn::left("learner").between(if inside.width < 50 { 10 } else { 13 }, 13);
    if members.is_empty() {
        let rows = names.iter().map(|name| vec![name.as_str().into(), progress(run, name)]);
        let columns = [learner, ScreenColumn::left("done").between(4, u16::MAX)];
        return drop(Table::new(columns, rows).draw(screen, inside));
    }
    let forest = forest(run, members.iter().filter_map(|member| member.alone));
    let symbols = infer::wording(run.plan.model).symbols(nuisances);
    let headings = symbols.iter().enumerate().flat_map(|(place, symbol)| {
        let weight = ScreenColumn::right(symbol).optional(if place < 2 { 0 } else { 1 });
        [weight, ScreenColumn::right("loss").between(5, 5).optional(if place < 2 { 2 } else { 3 })]
    });
    let alone = [ScreenColumn::right("θ̂ alone").optional(4), forest.column().optional(5)];
    let row = |name: &&String| {
        let member = members.iter().find(|own| own.name == **name);
        let figures = |at: usize| match member.filter(|own| own.has_learned(at)) {
            Some(own) => {
                let weight = match own.weights[at] {
                    ..0.005 => muted("·"),
                    share => plain(format!("{:.0}%", 100.0 * share)),
                };
                [weight.into(), muted(ratio(1.0 - own.r2[at])).into()]
            }
            None => ["".into(), progress(run, name)],
        };
        let cells = [name.as_str().into()].into_iter().chain((0..symbols.len()).flat_map(figures));
        cells
            .chain(estimate_cells(run, forest, member.and_then(|own| own.alone), Ink::Accent))
            .collect()
    };
    let columns = [learner].into_iter().chain(headings).chain(alone);
    Table::new(columns, names.iter().map(row)).draw(screen, inside);
}
