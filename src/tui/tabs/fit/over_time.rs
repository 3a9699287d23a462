//! The panes of a difference in differences: its event study, cohorts, periods and schedule.

use ratatui::layout::Rect;

use super::tables::{draw_banded, table};
use super::{Pane, View};
use crate::infer::Breakdown;
use crate::report;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::tabs::over_time::{event_study, schedule};
use crate::tui::widgets::{Screen, muted, plain};
use crate::tui::words::{labelled, theta};

fn has_periods(run: &RunView) -> bool {
    run.description.schedule.is_some()
}

pub(super) static EVENT_STUDY: Pane = Pane {
    is_shown: has_periods,
    length: |_| None,
    is_by_fold: false,
    weight: 7,
    draw: draw_event_study,
};

pub(super) static COHORTS: Pane = table(
    has_periods,
    |run| Some(run.description.schedule.as_ref()?.starts().count()),
    |view, screen, area| {
        draw_breakdown(view, screen, area, "cohort", view.run.over_time().map(|own| &own.group))
    },
);

pub(super) static PERIODS: Pane = table(
    |run| run.over_time().is_some(),
    |run| Some(run.over_time()?.calendar.effects.len()),
    |view, screen, area| {
        draw_breakdown(view, screen, area, "period", view.run.over_time().map(|own| &own.calendar))
    },
);

pub(super) static SCHEDULE: Pane = table(
    has_periods,
    |run| Some(run.description.schedule.as_ref()?.cohorts.len()),
    |view, screen, area| {
        let inside = view.pane(screen, area, schedule::TITLE);
        view.run
            .description
            .schedule
            .iter()
            .for_each(|own| schedule::draw(own, screen, area, inside));
    },
);

fn draw_event_study(view: &View, screen: &mut Screen, area: Rect) {
    let (run, points) = (view.run, event_study::points(view.run));
    let about = if area.width >= 100 { " · by periods since first treated" } else { "" };
    let inside = view.pane(screen, area, plain("Event study") + muted(about));
    let Some(last) = points.last() else {
        return screen.notice(inside, [muted("Waiting for the first predictions.")]);
    };
    let plot = event_study::draw_axes(run, &points, screen, inside);
    let reading = view.state.cursor.map(|_| view.reading(screen, &plot, last.at));
    event_study::draw_points(run, &points, screen, &plot);
    let corner = match (points.iter().find(|own| Some(own.at) == reading), run.over_time()) {
        (Some(own), _) => {
            let interval = muted(format!(" {}", report::interval(own.estimate, run.plan.level)));
            muted(format!("at {}: ", own.at))
                + Ink::Accent.of(theta(own.estimate)).bold()
                + interval
        }
        (None, Some(found)) => {
            let test = report::pre_test_phrase(found).map(|p| labelled("pre-trends", p));
            let legend = [plain("│") + muted(" interval"), muted("··· joint band")];
            screen.fitting(test.into_iter().chain(legend).collect(), "  ", area.width / 2)
        }
        (None, None) => muted("the folds so far"),
    };
    screen.corner(area, corner);
}

fn draw_breakdown(
    view: &View,
    screen: &mut Screen,
    area: Rect,
    by: &str,
    found: Option<&Breakdown>,
) {
    let inside = view.pane(screen, area, format!("Effect by {by}"));
    let Some(Breakdown { effects, overall }) = found else {
        return screen.notice(inside, [muted("This comes when the fit is done.")]);
    };
    let notes = vec![labelled("average", theta(*overall)), muted("┄ joint band")];
    draw_banded(view, screen, [area, inside], effects, [by, "units"], notes);
}
