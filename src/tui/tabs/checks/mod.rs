//! The Checks tab: whether to believe the estimate, each verdict with its picture and advice.

mod pictures;

use ratatui::layout::{Direction, Rect};

use super::flags::keys_for_flags;
use super::words::{note, verdict, warning, with_keys};
use super::{Tab, waiting};
use crate::event::FitResult;
use crate::infer::Topic;
use crate::report::{self, counted};
use crate::tui::overlays::Overlay;
use crate::tui::state::{Action, App, CONTROLS, Group, RUN_ACTIONS, RunView};
use crate::tui::view::run_subject;
use crate::tui::widgets::{Cursor, Screen, Slot, Text, arrange, below, muted, plain, split};

pub static TAB: Tab = Tab {
    name: "Checks",
    groups: &[&CONTROLS, &ACTIONS, &RUN_ACTIONS],
    step,
    subject: run_subject,
    draw,
    lists_runs: |_| false,
};

#[derive(Default)]
pub struct State {
    cursor: Cursor,
    is_zoomed: bool,
}

struct Finding {
    title: &'static str,
    /// `None` where there was nothing to test.
    passed: Option<bool>,
    verdict: String,
    advice: Vec<Text>,
    picture: Option<fn(&RunView, &mut Screen, Rect)>,
}

impl Finding {
    fn headline(&self) -> Text {
        self.marked(&self.verdict).bold()
    }

    fn marked(&self, text: &str) -> Text {
        self.passed.map_or_else(|| note(text), |passed| verdict(passed, text))
    }
}

static ACTIONS: Group = Group {
    title: "Checks",
    when: |app| !findings(app).is_empty(),
    actions: &[
        Action::new("tab right l", "check", "Next check", |app| turn(app, 1)).shown_as("↑↓"),
        Action::new("shift-tab left h", "", "Previous check", |app| turn(app, -1)),
        Action::new("z enter", "zoom", "Zoom the check, or go back", |app| {
            app.tabs.checks.is_zoomed ^= true
        }),
        Action::new("esc", "", "Drop the zoom", |app| app.tabs.checks.is_zoomed = false),
        Action::new("i", "read", "Read every verdict in full", |app| {
            let in_full = |finding: Finding| {
                [finding.headline()].into_iter().chain(finding.advice).chain([Text::default()])
            };
            app.overlay = Some(Overlay::note(
                "Checks",
                findings(app).into_iter().flat_map(in_full).collect(),
            ));
        }),
    ],
};

fn step(app: &mut App, by: isize) {
    let count = findings(app).len();
    app.tabs.checks.cursor.step(by, count);
}

fn turn(app: &mut App, by: isize) {
    let (count, at) = (findings(app).len() as isize, app.tabs.checks.cursor.at as isize);
    app.tabs.checks.cursor.at = (at + by).rem_euclid(count) as usize;
}

fn findings(app: &App) -> Vec<Finding> {
    let Some((run, fit)) = app.run.ready().and_then(|run| Some((run, run.fit()?))) else {
        return Vec::new();
    };
    let checks = fit.analysis.diagnostics.checks.iter().map(|check| {
        let (title, picture): (_, fn(&RunView, &mut Screen, Rect)) = match check.topic {
            Topic::Linearity => ("Linearity", pictures::scatter),
            Topic::Residuals => ("Residuals", pictures::residuals),
            Topic::Overlap => ("Overlap", pictures::overlap),
            Topic::Influence => ("Influence", pictures::influence),
            Topic::Folds => ("Folds", pictures::folds),
        };
        let has_picture =
            check.topic != Topic::Overlap || fit.analysis.diagnostics.overlap.is_some();
        let advice = [plain(&check.advice)].into_iter().chain(keys(&check.advice)).collect();
        let (passed, verdict) = ((!check.skipped).then_some(check.passed), check.verdict.clone());
        Finding { title, passed, verdict, advice, picture: has_picture.then_some(picture) }
    });
    checks.chain(first_stage(run, fit)).chain([notes(run, fit)]).collect()
}

/// How to follow the advice from here.
fn keys(advice: &str) -> Option<Text> {
    keys_for_flags(advice).map(|keys| with_keys("For a new run press {m}. Then ") + keys)
}

fn first_stage(run: &RunView, fit: &FitResult) -> Option<Finding> {
    let is_weak = fit.analysis.first_stage.as_ref()?.is_weak();
    let verdict = format!("the instrument is {}", if is_weak { "weak" } else { "not weak" });
    let advice = report::first_stage_notes(&run.report(), fit).into_iter().map(plain).collect();
    Some(Finding { title: "First stage", passed: Some(!is_weak), verdict, advice, picture: None })
}

fn notes(run: &RunView, fit: &FitResult) -> Finding {
    let warnings = run.warnings();
    let verdict = match (warnings.len(), fit.analysis.diagnostics.failed().next()) {
        (0, None) => "no warnings".into(),
        (0, Some(_)) => "no other warnings".into(),
        (count, _) => counted(count, "warning"),
    };
    let mut advice: Vec<Text> = warnings.iter().map(|text| warning(text)).collect();
    advice.extend(run.description.notes.iter().map(|text| note(text)));
    advice.extend(keys(&[&warnings[..], &run.description.notes].concat().join(" ")));
    advice.push(muted("· Features: ") + run.description.features.join(", "));
    if fit.analysis.sensitivity.is_some() {
        advice.push(muted("· ") + with_keys("No check can see a confounder that the table lacks: {7} Sensitivity weighs that risk."));
    }
    Finding { title: "Notes", passed: Some(warnings.is_empty()), verdict, advice, picture: None }
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let Some((run, _)) = waiting::for_result(app, screen, area) else { return };
    let (state, findings) = (&app.tabs.checks, findings(app));
    let at = state.cursor.at.min(findings.len() - 1);
    let places = if state.is_zoomed {
        vec![(at, area)]
    } else if area.width >= 150 && area.height >= 36 {
        // The first three are plots, and the rest are words and tables.
        let slot = |index| Slot { index, rows: (index >= 3).then_some(20), weight: 1 };
        let slots: Vec<Slot> = (0..findings.len()).map(slot).collect();
        let (plots, rest) = slots.split_at(slots.len().min(3));
        arrange(area, &[plots, rest], at)
    } else {
        let width = if area.width >= 110 { 40 } else { 17 };
        let [list, detail] = split(area, Direction::Horizontal, area.width.saturating_sub(width));
        draw_list(&findings, &state.cursor, screen, list);
        vec![(at, detail)]
    };
    let is_grid = places.len() > 1;
    for (index, place) in places {
        screen.on_click(place, move |app| app.tabs.checks.cursor.at = index);
        draw_finding(run, &findings[index], screen, place, is_grid && index == at);
    }
}

fn draw_list(findings: &[Finding], cursor: &Cursor, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, "Checks", true);
    let each =
        if usize::from(inside.height) >= 3 * findings.len() && area.width >= 30 { 3 } else { 1 };
    let window = cursor.window(findings.len(), (inside.height / each).into());
    for (index, row) in window.zip(inside.rows().step_by(each.into())) {
        let finding = &findings[index];
        screen.line(row, finding.marked(finding.title));
        if each > 1 {
            screen.line(Rect { y: row.y + 1, ..row }, muted(format!("  {}", finding.verdict)));
        }
        if index == cursor.at {
            screen.select(row, None);
        }
        screen.on_click(row, move |app| app.tabs.checks.cursor.at = index);
    }
}

fn draw_finding(
    run: &RunView,
    finding: &Finding,
    screen: &mut Screen,
    area: Rect,
    is_focused: bool,
) {
    let inside = screen.pane(area, finding.title, is_focused);
    let paragraphs = [finding.headline()].into_iter().chain(finding.advice.iter().cloned());
    let lines: Vec<Text> = paragraphs.flat_map(|text| screen.wrap(text, inside.width)).collect();
    let room = if finding.picture.is_some() { inside.height / 2 } else { inside.height };
    if lines.len() > room.into() {
        screen.corner(area, with_keys("{i} reads it all"));
    }
    let rows = lines.len().min(room.into()) as u16;
    screen.lines(Rect { height: rows, ..inside }, lines);
    if let Some(picture) = finding.picture {
        picture(run, screen, below(inside, rows + 1));
    }
}
