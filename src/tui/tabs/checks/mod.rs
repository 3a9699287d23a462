//! The Checks tab: whether to believe the estimate, each verdict with its picture and advice.

mod pictures;

use ratatui::layout::{Direction, Rect};

use super::remedies::{self, Remedy};
use super::{Tab, over_time, waiting};
use crate::event::FitResult;
use crate::finding::{Severity, Topic};
use crate::report::{self, counted};
use crate::tui::flags::{in_keys, key_tag};
use crate::tui::header::run_subject;
use crate::tui::overlays::Overlay;
use crate::tui::state::{Action, App, CONTROLS, Group, RUN_ACTIONS, RunView, modify_and_fit};
use crate::tui::widgets::{
    Cursor, Screen, Slot, Text, arrange, below, cycled, muted, plain, split,
};
use crate::tui::words::{note, verdict, warning, with_keys};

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

type Picture = fn(&RunView, &mut Screen, Rect);

struct Card {
    title: &'static str,
    /// `None` where there was nothing to test.
    passed: Option<bool>,
    verdict: String,
    advice: Vec<Text>,
    remedies: Vec<Remedy>,
    picture: Option<Picture>,
}

impl Card {
    fn headline(&self) -> Text {
        self.marked(&self.verdict).bold()
    }

    fn paragraphs(&self) -> impl Iterator<Item = Text> {
        let offer =
            (!self.remedies.is_empty()).then(|| key_tag("!") + "follows this advice in a new run.");
        [self.headline()].into_iter().chain(self.advice.iter().cloned()).chain(offer)
    }

    fn marked(&self, text: &str) -> Text {
        self.passed.map_or_else(|| note(text), |passed| verdict(passed, text))
    }
}

static ACTIONS: Group = Group {
    title: "Checks",
    when: |app| !cards(app).is_empty(),
    actions: &[
        Action::new("tab right l", "check", "Next check", |app| turn(app, 1)).shown_as("↑↓"),
        Action::new("shift-tab left h", "", "Previous check", |app| turn(app, -1)),
        Action::new("z enter", "zoom", "Zoom the check, or go back", |app| {
            app.tabs.checks.is_zoomed ^= true
        }),
        Action::new("!", "fix", "Follow this check's advice in a new run", |app| {
            remedies::offer(app, "Fit again, and", advised(app), modify_and_fit);
        })
        .when(|app| !advised(app).is_empty()),
        Action::new("esc", "", "Drop the zoom", |app| app.tabs.checks.is_zoomed = false),
        Action::new("i", "read", "Read every verdict in full", |app| {
            let in_full = |card: Card| Vec::from_iter(card.paragraphs().chain([Text::default()]));
            app.overlay =
                Some(Overlay::note("Checks", cards(app).into_iter().flat_map(in_full).collect()));
        }),
    ],
};

fn step(app: &mut App, by: isize) {
    let count = cards(app).len();
    app.tabs.checks.cursor.step(by, count);
}

fn turn(app: &mut App, by: isize) {
    app.tabs.checks.cursor.at = cycled(app.tabs.checks.cursor.at, by, cards(app).len());
}

fn cards(app: &App) -> Vec<Card> {
    let Some((run, fit)) = app.run.ready().and_then(|run| Some((run, run.fit()?))) else {
        return Vec::new();
    };
    let checks = run.report().checks().into_iter().map(|(topic, check)| {
        let has_overlap = fit.analysis.diagnostics.overlap.is_some();
        let (title, picture): (_, Option<Picture>) = match topic {
            Topic::Trends => ("Pre-trends", Some(over_time::event_study::draw)),
            Topic::Leftover => ("Bias", Some(pictures::leftover)),
            Topic::Linearity => ("Linearity", Some(pictures::scatter)),
            Topic::Residuals => ("Residuals", Some(pictures::residuals)),
            Topic::Overlap => ("Overlap", has_overlap.then_some(pictures::overlap)),
            Topic::Influence => ("Influence", Some(pictures::influence)),
            Topic::Folds => ("Folds", Some(pictures::folds)),
            Topic::Attrition => ("Lost rows", None),
            Topic::Instruments => ("Instruments", None),
        };
        let words = report::worded(check);
        let (advice, remedies) =
            (vec![in_keys(&words.advice)], remedies::of_findings([check], &run.spec));
        let passed = (check.severity != Severity::Skipped).then_some(!check.is_fault());
        Card { title, passed, verdict: words.statement, advice, remedies, picture }
    });
    checks.chain(first_stage(run, fit)).chain([notes(run, fit)]).collect()
}

/// What the check under the cursor advises.
fn advised(app: &App) -> Vec<Remedy> {
    cards(app).into_iter().nth(app.tabs.checks.cursor.at).map_or_default(|card| card.remedies)
}

fn first_stage(run: &RunView, fit: &FitResult) -> Option<Card> {
    let is_weak = fit.analysis.first_stage.as_ref()?.is_weak();
    let verdict = format!("the instrument is {}", if is_weak { "weak" } else { "not weak" });
    let notes = [report::first_stage_notes, report::stage_lines].map(|of| of(&run.report(), fit));
    let advice = notes.concat().into_iter().map(plain).collect();
    let (title, remedies) = ("First stage", Vec::new());
    Some(Card { title, passed: Some(!is_weak), verdict, advice, remedies, picture: None })
}

fn notes(run: &RunView, fit: &FitResult) -> Card {
    let (report, warnings) = (run.report(), run.warnings());
    let verdict = match (warnings.len(), report.findings().find(|each| each.is_fault())) {
        (0, None) => "no warnings".into(),
        (0, Some(_)) => "no other warnings".into(),
        (count, _) => counted(count, "warning"),
    };
    let mut advice: Vec<Text> = warnings.iter().map(|text| warning(text)).collect();
    advice.extend(report.notes().iter().map(|text| note(text)));
    let noted =
        report.findings().filter(|own| matches!(own.severity, Severity::Note | Severity::Warning));
    let remedies = remedies::of_findings(noted, &run.spec);
    let features = &run.description.features;
    advice.extend((!features.is_empty()).then(|| muted("· Features: ") + features.join(", ")));
    if fit.analysis.sensitivity.is_some() {
        advice.push(muted("· ") + with_keys("No check can see a confounder that the table lacks: {7} Sensitivity weighs that risk."));
    }
    Card {
        title: "Notes",
        passed: Some(warnings.is_empty()),
        verdict,
        advice,
        remedies,
        picture: None,
    }
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let Some((run, _)) = waiting::for_result(app, screen, area) else { return };
    let (state, cards) = (&app.tabs.checks, cards(app));
    let at = state.cursor.at.min(cards.len() - 1);
    let places = if state.is_zoomed {
        vec![(at, area)]
    } else if area.width >= 150 && area.height >= 36 {
        // The first three are plots, and the rest are words and tables.
        let slot = |index| Slot { index, rows: (index >= 3).then_some(20), weight: 1 };
        let slots: Vec<Slot> = (0..cards.len()).map(slot).collect();
        let (plots, rest) = slots.split_at(slots.len().min(3));
        arrange(area, &[plots, rest], at)
    } else {
        let width = if area.width >= 110 { 40 } else { 17 };
        let [list, detail] = split(area, Direction::Horizontal, area.width.saturating_sub(width));
        draw_list(&cards, &state.cursor, screen, list);
        vec![(at, detail)]
    };
    let is_grid = places.len() > 1;
    for (index, place) in places {
        screen.on_click(place, move |app| app.tabs.checks.cursor.at = index);
        draw_card(run, &cards[index], screen, place, is_grid && index == at);
    }
}

fn draw_list(cards: &[Card], cursor: &Cursor, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, "Checks", true);
    let each =
        if usize::from(inside.height) >= 3 * cards.len() && area.width >= 30 { 3 } else { 1 };
    let window = cursor.window(cards.len(), (inside.height / each).into());
    for (index, row) in window.zip(inside.rows().step_by(each.into())) {
        let card = &cards[index];
        screen.line(row, card.marked(card.title));
        if each > 1 {
            screen.line(Rect { y: row.y + 1, ..row }, muted(format!("  {}", card.verdict)));
        }
        if index == cursor.at {
            screen.select(row, None);
        }
        screen.on_click(row, move |app| app.tabs.checks.cursor.at = index);
    }
}

fn draw_card(run: &RunView, card: &Card, screen: &mut Screen, area: Rect, is_focused: bool) {
    let inside = screen.pane(area, card.title, is_focused);
    let lines: Vec<Text> =
        card.paragraphs().flat_map(|text| screen.wrap(text, inside.width)).collect();
    let room = if card.picture.is_some() { inside.height / 2 } else { inside.height };
    if lines.len() > room.into() {
        screen.corner(area, with_keys("{i} reads it all"));
    }
    let rows = lines.len().min(room.into()) as u16;
    screen.lines(Rect { height: rows, ..inside }, lines);
    if let Some(picture) = card.picture {
        picture(run, screen, below(inside, rows + 1));
    }
}
