//! The networks' training and validation losses in one fold: a small plot for each term.

use ratatui::layout::{Constraint, Direction, Layout, Rect};

use super::{Pane, View};
use crate::event::{Curve, Stage};
use crate::tui::look::Ink;
use crate::tui::state::{App, RunView};
use crate::tui::widgets::{Plot, Scale, Screen, Stroke, Text, below, cycled, muted, plain};
use crate::tui::words::ratio;

pub(super) static PANE: Pane = Pane {
    is_shown: |run| run.plan.learner.has_networks(),
    length: |_| None,
    is_by_fold: true,
    weight: 7,
    draw,
};

const TERMS: [(&str, &str, Ink); 3] = [
    ("m", "m, the treatment", Ink::Treatment),
    ("ℓ", "ℓ, the outcome", Ink::Outcome),
    ("P", "penalty", Ink::Penalty),
];

fn curves(run: &RunView, fold: usize) -> &[Curve] {
    run.state.live.folds.get(&fold).map_or(&[], |fold| &fold.curves)
}

/// The training under way, or in the end the first, of which the others only go on.
fn followed(run: &RunView, curves: &[Curve]) -> usize {
    if run.state.is_done() { 0 } else { curves.len().saturating_sub(1) }
}

pub(super) fn has_several(app: &App) -> bool {
    app.run.ready().is_some_and(|run| curves(run, app.tabs.fit.fold).len() > 1)
}

pub(super) fn turn(app: &mut App, by: isize) {
    let (Some(run), state) = (app.run.ready(), &mut app.tabs.fit) else { return };
    let curves = curves(run, state.fold);
    let shown = state.training.unwrap_or(followed(run, curves));
    state.training = (!curves.is_empty()).then(|| cycled(shown, by, curves.len()));
}

fn draw(view: &View, screen: &mut Screen, area: Rect) {
    let curves = curves(view.run, view.state.fold);
    let curve =
        curves.get(view.state.training.unwrap_or(followed(view.run, curves))).or(curves.last());
    let training = curve.map(|curve| match curve.stage {
        Stage::GammaPath => format!("γ = {}", curve.gamma),
        stage => stage.to_string(),
    });
    let about = [
        Some(format!("fold {}", view.state.fold + 1)),
        training,
        view.state.is_log.then(|| "log".into()),
    ];
    let title = Text::join(
        [plain("Networks' loss")].into_iter().chain(about.into_iter().flatten().map(muted)),
        " · ",
    );
    let inside = view.pane(screen, area, title);
    let Some(curve) = curve else {
        return screen.notice(inside, [muted("The curves begin with the first epoch.")]);
    };
    let best = Ink::Good.of("◆") + muted(format!(" best {}", curve.best));
    let (train, validation) = (muted("··· train"), plain("──") + muted(" validation"));
    let legend = Text::join([train.clone(), validation, best.clone()], "  ");
    if area.width < 60 {
        screen.caption(area, legend);
    } else {
        let mut shorter_in_turn = [legend, train + "  " + best.clone(), best].into_iter();
        shorter_in_turn.any(|legend| screen.corner(area, legend));
    }
    let is_tall = u32::from(inside.height) * 3 > u32::from(inside.width);
    let direction = if is_tall { Direction::Vertical } else { Direction::Horizontal };
    // Without a γ there is no penalty.
    let terms = TERMS.len() - usize::from(view.run.plan.gammas.is_empty());
    let places = Layout::new(direction, vec![Constraint::Fill(1); terms])
        .spacing(if is_tall { 1 } else { 2 })
        .split(inside);
    for (term, &place) in places.iter().enumerate() {
        let plot = draw_term(view, screen, place, curve, term);
        if area.width >= 60 {
            let most = (usize::from(plot.area.width) / 9).min(curve.epoch as usize);
            plot.label_x_with(screen, plot.x.ticks(most));
        }
    }
}

fn draw_term(view: &View, screen: &mut Screen, area: Rect, curve: &Curve, term: usize) -> Plot {
    let (letter, name, ink) = TERMS[term];
    let (train, validation) = (curve.train[term].points(), curve.validation[term].points());
    let last = f64::from(curve.epoch);
    // The first epochs would flatten the rest. The log scale has room for them, and the best stays in view.
    let first = if view.state.is_log { 0.0 } else { (last / 10.0).min(curve.best.into()) };
    let losses =
        train.iter().chain(&validation).filter(|point| point.0 >= first).map(|point| point.1);
    let y = if view.state.is_log { Scale::log_over(losses) } else { Scale::over(losses) };
    let plot = Plot::new(screen, below(area, 1), Scale::over([1.0, last.max(2.0)]), y.padded(0.04));
    let epoch = view.reading(screen, &plot, last);
    plot.curve(screen, &train, Ink::Muted, Stroke::Dotted);
    plot.curve(screen, &validation, ink, Stroke::Solid);
    // At epoch zero the starting weights are still the best.
    let best = f64::from(curve.best.max(1));
    if let Some(loss) = Plot::read(&validation, best) {
        plot.mark(screen, (best, loss), '◆', Ink::Good);
    }
    let value = |points| Plot::read(points, epoch).map(ratio).unwrap_or_default();
    let name = if area.width >= 34 || (term == 2 && area.width >= 13 && view.state.cursor.is_none())
    {
        name
    } else {
        letter
    };
    let mut parts = vec![
        ink.of(name).bold() + " " + value(&validation),
        muted(format!("train {}", value(&train))),
    ];
    if view.state.cursor.is_some() {
        parts.insert(1, Ink::Accent.of(format!("@{epoch}")));
    }
    let heading = screen.fitting(parts, " ", area.width);
    screen.line(area, heading);
    plot
}
