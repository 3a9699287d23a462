//! The Sensitivity tab: how far a confounder that the table lacks could move the estimate.

use ratatui::layout::{Direction, Rect};

use super::{Tab, over_time, waiting};
use crate::error::Result;
use crate::infer::{Benchmark, Estimate, Sensitivity};
use crate::report::{self, number_like, percent};
use crate::tui::header::run_subject;
use crate::tui::look::Ink;
use crate::tui::overlays::{Item, Overlay};
use crate::tui::state::{Action, App, CONTROLS, Group, RUN_ACTIONS, RunView, Work};
use crate::tui::widgets::{
    Cell, Plot, Scale, Screen, ScreenColumn, Stroke, Table, Text, below, muted, plain, slider,
    split, strong,
};
use crate::tui::words::{labelled, with_keys};

pub static TAB: Tab = Tab {
    name: "Sensitivity",
    groups: &[&CONTROLS, &ACTIONS, &TREND_ACTIONS, &RUN_ACTIONS],
    step: |app, by| {
        app.tabs.sensitivity.slider = app.tabs.sensitivity.slider.saturating_add_signed(by).min(2)
    },
    subject: run_subject,
    draw,
    lists_runs: |_| false,
};

const SLIDERS: [&str; 3] = ["outcome", "treatment", "alignment"];
const STEPS: f64 = 40.0;
/// The bound has no limit as the share of the treatment nears one.
const MOST: f64 = 0.98;

#[derive(Default)]
pub struct State {
    /// c_y, c_d and |ρ|, once the user has moved them.
    strength: Option<[f64; 3]>,
    slider: usize,
    /// Features whose benchmarks are being fitted.
    pending: Vec<String>,
    /// For a difference in differences, the steps that its cursor has moved from the middle.
    trend_steps: f64,
}

static TREND_ACTIONS: Group = Group {
    title: "Trends that are not parallel",
    when: |app| app.run.ready().and_then(RunView::over_time).is_some(),
    actions: &[
        Action::new("right l", "break", "Allow a larger break", |app| widen(app, 1.0))
            .shown_as("←→"),
        Action::new("left h", "", "Allow a smaller break", |app| widen(app, -1.0)),
    ],
};

fn widen(app: &mut App, by: f64) {
    let steps = &mut app.tabs.sensitivity.trend_steps;
    *steps = (*steps + by).clamp(-STEPS / 2.0, STEPS / 2.0);
}

static ACTIONS: Group = Group {
    title: "An unobserved confounder",
    when: |app| app.run.ready().and_then(sensitivity).is_some(),
    actions: &[
        Action::new("right l", "strength", "Move the slider up", |app| slide(app, 1.0))
            .shown_as("←→"),
        Action::new("left h", "", "Move the slider down", |app| slide(app, -1.0)),
        Action::new("tab", "slider", "Next slider", |app| {
            app.tabs.sensitivity.slider = (app.tabs.sensitivity.slider + 1) % SLIDERS.len();
        })
        .shown_as("↑↓"),
        Action::new("b", "benchmark", "Make it as strong as one of the features", choose_benchmark),
    ],
};

fn sensitivity(run: &RunView) -> Option<Sensitivity> {
    run.fit()?.analysis.sensitivity
}

/// Each slider's top: a round share that leaves room for the robustness value and the benchmarks.
fn reach(run: &RunView, slider: usize) -> f64 {
    let benchmarks =
        run.state.benchmarks.iter().map(|mark| 1.1 * [mark.c_y, mark.c_d, 0.0][slider]);
    let needed = benchmarks
        .chain(sensitivity(run).map(|found| 2.5 * found.robustness_value))
        .fold(0.0, f64::max);
    let reach = [0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.8]
        .into_iter()
        .find(|&reach| reach >= needed)
        .unwrap_or(MOST);
    if slider == 2 { 1.0 } else { reach }
}

fn slide(app: &mut App, steps: f64) {
    let (Some(run), state) = (app.run.ready(), &mut app.tabs.sensitivity) else { return };
    let (step, mut strength) = (reach(run, state.slider) / STEPS, state.strength(run));
    let value = &mut strength[state.slider];
    *value = ((*value / step).round() + steps).clamp(0.0, STEPS) * step;
    state.strength = Some(strength);
}

fn choose_benchmark(app: &mut App) {
    let Some(run) = app.run.ready() else { return };
    let item = |feature: &String| {
        let known = run.state.benchmarks.iter().find(|known| known.feature == *feature).cloned();
        let (run, feature) = (run.id.clone(), feature.clone());
        Item::new(
            feature.clone(),
            if known.is_some() { "known" } else { "refits without it" },
            move |app| {
                if let Some(known) = &known {
                    app.tabs.sensitivity.match_strength(known);
                } else if !app.tabs.sensitivity.pending.contains(&feature) {
                    app.tabs.sensitivity.pending.push(feature.clone());
                    app.emit(Work::Benchmark {
                        run: run.clone(),
                        feature: feature.clone(),
                        is_local: app.asks_here,
                    });
                }
            },
        )
    };
    app.overlay =
        Some(Overlay::menu("As strong as", run.description.features.iter().map(item).collect()));
}

impl State {
    /// At first, just enough to bring the estimate to zero.
    fn strength(&self, run: &RunView) -> [f64; 3] {
        let share = sensitivity(run).map_or(0.0, |found| found.robustness_value.min(MOST));
        self.strength.unwrap_or([share, share, 1.0])
    }

    fn match_strength(&mut self, benchmark: &Benchmark) {
        let rho = self.strength.map_or(1.0, |[.., rho]| rho);
        self.strength = Some([benchmark.c_y.min(MOST), benchmark.c_d.min(MOST), rho]);
    }
}

pub fn answered(app: &mut App, feature: &str, answer: &Result<Benchmark>) {
    app.tabs.sensitivity.pending.retain(|pending| pending != feature);
    match answer {
        Ok(benchmark) => app.tabs.sensitivity.match_strength(benchmark),
        Err(error) => app.complain(error),
    }
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let Some((run, fit)) = waiting::for_result(app, screen, area) else { return };
    if let Some(found) = run.over_time() {
        let share = 0.5 + app.tabs.sensitivity.trend_steps / STEPS;
        return over_time::bound::draw(found.bound, fit.analysis.estimate, share, screen, area);
    }
    let Some(found) = fit.analysis.sensitivity else {
        let why = plain(format!(
            "It is worked out for plr, ate, att and did, and this run is {}.",
            fit.model
        ));
        return waiting::notice(
            app,
            screen,
            area,
            vec![strong("This run has no sensitivity analysis"), why],
        );
    };
    let (state, estimate) = (&app.tabs.sensitivity, fit.analysis.estimate);
    let lines = screen
        .wrap(report::robustness_sentence(&run.description, &found), area.width.saturating_sub(4));
    let top = Rect { height: (lines.len().min(4) as u16 + 2).min(area.height / 3), ..area };
    let inside = screen.pane(
        top,
        plain("Robustness value ") + Ink::Accent.of(percent(found.robustness_value)).bold(),
        false,
    );
    screen.lines(inside, lines);
    let [contours, side] =
        split(below(area, top.height), Direction::Horizontal, (area.width * 9 / 20).min(64));
    draw_contours(run, state, (estimate, found), screen, contours);
    let [what_if, benchmarks] = split(
        side,
        Direction::Vertical,
        side.height.saturating_sub(if side.height > 24 { 16 } else { 10 }),
    );
    draw_what_if(run, state, (estimate, found), screen, what_if);
    draw_benchmarks(run, state, screen, benchmarks);
}

/// Curves along which the bound nearer zero is the same.
fn draw_contours(
    run: &RunView,
    state: &State,
    (estimate, found): (Estimate, Sensitivity),
    screen: &mut Screen,
    area: Rect,
) {
    let inside =
        screen.pane(area, if area.width < 60 { "Worst θ̂" } else { "The effect at worst" }, false);
    screen.corner(
        area,
        muted("% of ") + Ink::Outcome.of("↑ outcome  ") + Ink::Treatment.of("→ treatment"),
    );
    let [c_y, c_d, rho] = state.strength(run);
    let [y, x] = [0, 1].map(|slider| Scale::over([0.0, 100.0 * reach(run, slider)]));
    let plot = Plot::new(screen, inside, x, y);
    plot.label_x(screen);
    let shares: &[f64] =
        if inside.height >= 24 { &[0.25, 0.5, 0.75, 1.5, 2.0, 1.0] } else { &[0.5, 1.5, 1.0] };
    let mut labels = Vec::new();
    for &share in shares {
        let c_y = |c_d: f64| 100.0 * found.c_y_for(share * estimate.theta, c_d / 100.0, rho);
        let curve: Vec<(f64, f64)> = (1..=400)
            .map(|step| x.value(f64::from(step) / 400.0))
            .map(|c_d| (c_d, c_y(c_d)))
            .collect();
        let (ink, stroke) =
            if share == 1.0 { (Ink::Bad, Stroke::Solid) } else { (Ink::Muted, Stroke::Dotted) };
        plot.curve(screen, &curve, ink, stroke);
        let label = if share == 1.0 {
            "no effect".into()
        } else {
            number_like((1.0 - share) * estimate.theta, 10.0 * estimate.se)
        };
        labels.extend(
            curve
                .into_iter()
                .find(|point| y.share(point.1) <= 0.8 * x.share(point.0))
                .map(|at| (at, ink.of(label))),
        );
    }
    labels.into_iter().for_each(|(at, label)| plot.annotate(screen, at, label));
    for benchmark in &run.state.benchmarks {
        let at = ((100.0 * benchmark.c_d).min(x.high), (100.0 * benchmark.c_y).min(y.high));
        plot.annotate(screen, at, Ink::Penalty.of(&benchmark.feature));
        plot.mark(screen, at, '◇', Ink::Penalty);
    }
    plot.mark(screen, (100.0 * c_d, 100.0 * c_y), '●', Ink::Accent);
}

fn draw_what_if(
    run: &RunView,
    state: &State,
    (estimate, found): (Estimate, Sensitivity),
    screen: &mut Screen,
    area: Rect,
) {
    let inside = screen.pane(area, plain("What if a confounder ") + Ink::Accent.of("●"), true);
    let columns = [
        ScreenColumn::left("explains"),
        ScreenColumn::left("").between(4, u16::MAX),
        ScreenColumn::right("").between(5, 5),
    ];
    let rows = (0..SLIDERS.len()).map(|index| {
        let (value, ink) =
            (state.strength(run)[index], [Ink::Outcome, Ink::Treatment, Ink::Accent][index]);
        let track = Cell::picture(move |width| slider(value / reach(run, index), width, ink));
        vec![
            SLIDERS[index].into(),
            track,
            if index == 2 { format!("{value:.2}") } else { percent(value) }.into(),
        ]
    });
    for (index, line) in Table::new(columns, rows)
        .cursor(Some(state.slider))
        .draw(screen, inside)
        .into_iter()
        .enumerate()
    {
        screen.on_click(line, move |app| app.tabs.sensitivity.slider = index);
    }
    let [c_y, c_d, rho] = state.strength(run);
    let bias = found.bias_bound(c_y, c_d, rho);
    let [low, high] = [-bias, bias].map(|bias| number_like(estimate.theta + bias, estimate.se));
    let verdict = if state.strength.is_none() {
        muted("It starts where θ̂ reaches zero.")
    } else if bias < 0.99 * estimate.theta.abs() {
        Ink::Good.of("✓ ") + "The sign holds."
    } else {
        Ink::Warn.of("! ") + "It could explain θ̂ away."
    };
    let bounds = labelled("θ̂ could be", strong(format!("{low} to {high}")));
    let rest = screen.paragraph(below(inside, 5), bounds);
    let rest = screen.paragraph(rest, verdict);
    if rest.height >= 4 {
        let meaning = "The first two sliders are the shares of what the features leave unexplained that the confounder would explain. Alignment is |ρ|: at 1, its two influences line up in the worst way. The bounds leave out sampling error.";
        screen.paragraph(below(rest, 1), muted(meaning));
    }
}

fn draw_benchmarks(run: &RunView, state: &State, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, plain("Benchmarks ") + Ink::Penalty.of("◇"), false);
    if run.state.benchmarks.is_empty() && state.pending.is_empty() {
        return screen.notice(
            inside,
            [with_keys("{b} measures how strong one of your own features is, for scale.")],
        );
    }
    let pending = state
        .pending
        .iter()
        .map(|feature| vec![plain(feature), muted("…"), muted("…"), muted("fitting")]);
    let known = run.fit().map_or_default(|fit| report::benchmarks(&run.report(), fit));
    let known = known.iter().rev().map(|known| {
        let inks = [Ink::Text, Ink::Outcome, Ink::Treatment, Ink::Text];
        let keys = inks.into_iter().zip(["feature", "c_y", "c_d", "without"]);
        keys.map(|(ink, key)| ink.of(known.text_of(key))).collect()
    });
    let rows =
        pending.chain(known).map(|cells: Vec<Text>| cells.into_iter().map(Cell::from).collect());
    let columns = [
        ScreenColumn::left("feature").between(7, 24),
        ScreenColumn::right("outcome"),
        ScreenColumn::right("treatment"),
        ScreenColumn::right("effect without").optional(1),
    ];
    Table::new(columns, rows).draw(screen, inside);
}
