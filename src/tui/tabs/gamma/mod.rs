//! The Gamma tab: what the estimate would be at another γ.

mod plots;

use ratatui::layout::{Constraint, Layout, Rect};
use strum::VariantArray;

use super::{Tab, fit, waiting};
use crate::error::{Context, Error};
use crate::event::GammaPoint;
use crate::infer::Estimate;
use crate::report::{self, number_like};
use crate::spec::{Penalty, check_gamma, command_line};
use crate::tui::header::run_subject;
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::{Action, App, CONTROLS, Group, RUN_ACTIONS, RunView, Work, commands_key};
use crate::tui::widgets::{Screen, Text, below, muted, plain, slider, strong};
use crate::tui::words::{labelled, ratio, theta, with_keys};

pub static TAB: Tab = Tab {
    name: "Gamma",
    groups: &[&CONTROLS, &ACTIONS, &RUN_ACTIONS],
    step: |app, by| slide(app, by, false),
    subject: run_subject,
    draw,
    lists_runs: |_| false,
};

const STOPS: [f64; 18] = [
    0.0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 30.0, 50.0,
    100.0,
];

#[derive(Default)]
pub struct State {
    /// `None` until the user moves from the run's own.
    asked: Option<(f64, Penalty)>,
    failure: Option<Error>,
    /// The point of the usual path that was last asked for, to fill the plots.
    traced: Option<f64>,
}

impl State {
    /// Whether this γ was asked for to fill the plots, and not by the user.
    pub fn is_tracing(&self, gamma: f64) -> bool {
        self.traced == Some(gamma)
    }

    pub fn answered(&mut self, gamma: f64, penalty: Penalty, failure: Option<&Error>) {
        if self.asked == Some((gamma, penalty)) {
            // A stop means that a newer request took over, and that one will answer.
            self.failure = failure.filter(|&failure| *failure != Error::Stopped).cloned();
        }
    }
}

static ACTIONS: Group = Group {
    title: "What if",
    when: |app| app.run.ready().and_then(RunView::fit).is_some_and(|fit| fit.gamma.is_some()),
    actions: &[
        Action::new("right l", "γ", "Try a larger γ", |app| slide(app, 1, true)).shown_as("←→"),
        Action::new("left h", "", "Try a smaller γ", |app| slide(app, -1, true)),
        Action::new("enter =", "type γ", "Type a γ to try", ask),
        Action::new("P", "penalty", "Try the next penalty", |app| {
            let Some((gamma, penalty)) = current(app) else { return };
            let mut later = Penalty::VARIANTS.iter().skip_while(|&&own| own != penalty).skip(1);
            try_out(app, gamma, *later.next().unwrap_or(&Penalty::VARIANTS[0]));
        }),
        Action::new("a", "adopt", "Start a new run with γ fixed at this value", adopt),
        commands_key(|app| {
            let (Some(run), Some((gamma, penalty))) = (app.run.ready(), current(app)) else {
                return;
            };
            let words =
                ["gamma", &run.id, &gamma.to_string(), "--penalty", penalty.into(), "--local"];
            let command = command_line(&words[..words.len() - usize::from(!app.asks_here)]);
            app.overlay = Some(Overlay::commands(
                [vec![("To try this γ:", command)], run.commands()].concat(),
            ));
        }),
        Action::new("esc", "", "Go back to the run's own γ", |app| {
            app.tabs.gamma = State::default()
        }),
    ],
};

/// A fit that needed no path has it trained, a point at a time, once it is looked at.
pub fn catch_up(app: &mut App) {
    let (Some(run), Some((gamma, penalty))) = (app.run.ready(), current(app)) else { return };
    let lacks = |gamma: &f64| run.state.gamma(*gamma, penalty).is_none();
    let State { asked, traced, .. } = &app.tabs.gamma;
    let is_busy = asked.map(|_| gamma).iter().chain(traced).any(lacks);
    let own = run.fit().and_then(|fit| fit.gamma);
    let has_no_path = own.is_some_and(|own| !own.tuned && own.value == 0.0);
    let is_near = run.placement.slurm.is_none() || app.asks_here;
    let is_due = std::ptr::eq(app.tab, &TAB) && has_no_path && is_near && !is_busy;
    if let Some(gamma) = penalty.grid().iter().copied().find(lacks).filter(|_| is_due) {
        let work = Work::WhatIf { run: run.id.clone(), gamma, penalty, is_local: app.asks_here };
        app.tabs.gamma.traced = Some(gamma);
        app.emit(work);
    }
}

fn current(app: &App) -> Option<(f64, Penalty)> {
    let own = app.run.ready()?.fit()?.gamma?;
    Some(app.tabs.gamma.asked.unwrap_or((own.value, own.penalty)))
}

/// The values already tried, and with `round` the slider's round numbers too.
fn stops(run: &RunView, (gamma, penalty): (f64, Penalty), round: bool) -> Vec<f64> {
    let tried = run.gammas(penalty).map(|point| point.gamma);
    let mut stops: Vec<f64> =
        tried.chain([gamma]).chain(STOPS.into_iter().filter(|_| round)).collect();
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    stops
}

fn slide(app: &mut App, by: isize, round: bool) {
    let (Some(run), Some((gamma, penalty))) = (app.run.ready(), current(app)) else { return };
    let stops = stops(run, (gamma, penalty), round);
    let index = stops.partition_point(|&stop| stop < gamma).saturating_add_signed(by);
    try_out(app, stops[index.min(stops.len() - 1)], penalty);
}

fn try_out(app: &mut App, gamma: f64, penalty: Penalty) {
    app.tabs.gamma = State { asked: Some((gamma, penalty)), ..State::default() };
    if let Some(run) = app.run.ready().filter(|run| run.state.gamma(gamma, penalty).is_none()) {
        app.emit(Work::WhatIf { run: run.id.clone(), gamma, penalty, is_local: app.asks_here });
    }
}

fn ask(app: &mut App) {
    app.overlay =
        Some(Overlay::prompt("Try a γ", "A number from 0. 0 is plain DML.", "", |app, text| {
            let gamma = check_gamma(text.parse().or_input(|| format!("{text:?} is no number"))?)?;
            if let Some((_, penalty)) = current(app) {
                try_out(app, gamma, penalty);
            }
            Ok(())
        }));
}

fn adopt(app: &mut App) {
    let (Some(run), Some((gamma, penalty))) = (app.run.ready(), current(app)) else { return };
    let mut spec = run.spec.clone();
    (spec.method.gamma, spec.method.penalty) = (Some(vec![gamma]), Some(penalty));
    app.launch(Work::Adopt(run.id.clone(), spec));
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    if let Some(run) = app.run.ready().filter(|run| run.plan.gammas.is_empty()) {
        let why = format!(
            "γ coordinates the networks of the plr model, and this run is {} by {}.",
            run.plan.model, run.plan.learner
        );
        let paragraphs = vec![
            strong("This run has no γ"),
            plain(why),
            with_keys("{m} takes its settings for a new run."),
        ];
        return waiting::notice(app, screen, area, paragraphs);
    }
    let Some((run, _)) = waiting::for_result(app, screen, area) else { return };
    let Some((gamma, penalty)) = current(app) else { return };
    let points: Vec<&GammaPoint> = run.gammas(penalty).collect();
    let table_rows =
        if area.height >= 32 { (points.len() as u16 + 3).min(area.height / 3) } else { 0 };
    let [top, middle, bottom] = Layout::vertical([
        Constraint::Length(7),
        Constraint::Fill(1),
        Constraint::Length(table_rows),
    ])
    .areas(area);
    draw_control(app, run, (gamma, penalty), screen, top);
    plots::draw(run, &points, (gamma, penalty), screen, middle);

    let inside = screen.pane(bottom, "Values tried", false);
    let at = points.iter().position(|point| point.gamma == gamma);
    let height = usize::from(inside.height.saturating_sub(1));
    let first = at.map_or(0, |at| (at + 1).saturating_sub(height)).min(points.len());
    let window = first..(first + height).min(points.len());
    let table = fit::gamma_table(run, &points, window.clone())
        .cursor(at.and_then(|at| at.checked_sub(first)));
    for (point, line) in points[window].iter().zip(table.draw(screen, inside)) {
        let gamma = point.gamma;
        screen.on_click(line, move |app| try_out(app, gamma, penalty));
    }
}

fn draw_control(
    app: &App,
    run: &RunView,
    (gamma, penalty): (f64, Penalty),
    screen: &mut Screen,
    area: Rect,
) {
    let inside =
        screen.pane(area, plain("What if ") + Ink::Accent.of(format!("γ = {gamma}")).bold(), true);
    let own = run.fit().and_then(|fit| fit.gamma).map(|own| {
        Ink::Good.of("★")
            + muted(if own.tuned { " tuned " } else { " fixed " })
            + own.value.to_string()
    });
    screen.corner(
        area,
        Text::join(own.into_iter().chain([labelled("penalty", penalty.to_string())]), " · "),
    );
    if gamma > 0.0 {
        screen.caption(area, muted(report::GAMMA_CAVEAT));
    }

    let stops = stops(run, (gamma, penalty), true);
    let share = stops.partition_point(|&stop| stop < gamma) as f64 / (stops.len() - 1) as f64;
    let track = Rect { height: inside.height.min(1), ..inside };
    screen.line(track, slider(share, track.width.into(), Ink::Accent));
    for cell in track.columns() {
        let share = f64::from(cell.x - track.x) / f64::from(track.width);
        let gamma = stops[(share * (stops.len() - 1) as f64).round() as usize];
        screen.on_click(cell, move |app| try_out(app, gamma, penalty));
    }
    let lines = match (run.state.gamma(gamma, penalty), &app.tabs.gamma.failure) {
        (Some(point), _) => readout(run, point, screen, inside.width),
        (None, Some(failure)) => screen.wrap(Ink::Bad.of("✗ ") + failure.to_string(), inside.width),
        (None, None) => vec![muted("Training on from the weights at γ = 0…")],
    };
    screen.lines(below(inside, 1), lines);
}

/// The point's estimates and fit, each beside its value at γ = 0.
fn readout(run: &RunView, point: &GammaPoint, screen: &Screen, width: u16) -> Vec<Text> {
    let plain_dml = run.state.gamma(0.0, point.penalty).filter(|_| point.gamma > 0.0);
    let line = |name: &str, estimate: Estimate, at_zero: Option<Estimate>| {
        let mut parts = vec![
            muted(format!("{name:9}")) + Ink::Accent.of(format!("θ̂ = {}", theta(estimate))).bold(),
            plain(report::interval(estimate, run.plan.level)),
        ];
        if let Some(at_zero) = at_zero {
            parts.push(labelled("at γ = 0:", number_like(at_zero.theta, estimate.se)));
            let moved = estimate.far_shift(at_zero);
            parts.extend(moved.map(|moved| Ink::Warn.of(format!("! {moved:.1} se away"))));
        }
        screen.fitting(parts, "   ", width)
    };
    let mut lines = vec![line("networks", point.networks, plain_dml.map(|zero| zero.networks))];
    lines.extend(
        point.stack.map(|stack| line("stack", stack, plain_dml.and_then(|zero| zero.stack))),
    );
    let cost = |name: &str, of: fn(&GammaPoint) -> f64| {
        let change = plain_dml.map(|zero| {
            muted(format!(" ({:+.3})", ((of(point) - of(zero)) * 1e3).round() / 1e3 + 0.0))
        });
        labelled(name, ratio(of(point))) + change.unwrap_or_default()
    };
    let judged = match point.leftover {
        Some(bias) => labelled("leftover bias", number_like(bias.theta, point.networks.se)),
        None => labelled("score", report::score(point.score)),
    };
    let fit = vec![
        judged,
        muted("held out ") + cost("R²y", |point| point.quality.r2_outcome),
        cost("R²d", |point| point.quality.r2_treatment),
    ];
    lines.push(screen.fitting(fit, "   ", width));
    let why = report::why_unmoved(&run.state, point).map(muted);
    lines.extend(why.or_else(|| report::gamma_verdict(&run.state, point.penalty).map(plain)));
    lines
}
