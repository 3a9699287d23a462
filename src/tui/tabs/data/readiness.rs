//! Says what is still to choose, what is wrong with the choice, or that the fit can start.

use ratatui::layout::Rect;

use super::roles::{FIRST_TREATED, OUTCOME, Role, TREATMENT};
use crate::data::{ColumnKind, Profile};
use crate::design::Description;
use crate::error::Error;
use crate::finding::{Finding, Severity};
use crate::report::{counted, texts};
use crate::spec::Model;
use crate::tui::flags::{in_keys, key_tag};
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::{App, Load};
use crate::tui::tabs::model::chosen_settings;
use crate::tui::tabs::remedies::{Remedy, of_findings, of_refusal};
use crate::tui::widgets::{Screen, Text, below, muted, plain, strong};
use crate::tui::words::{note, warning, with_keys};

const TITLE: &str = "Before you start";

fn lacks_roles(app: &App) -> bool {
    app.spec.needs_table() && (app.spec.data.outcome.is_empty() || !app.spec.data.has_treatment())
}

pub fn paragraphs(app: &App) -> Vec<Text> {
    let data = &app.spec.data;
    if lacks_roles(app) {
        let is_dated = data.treatment.is_empty() && data.has_treatment();
        let cause = if is_dated { FIRST_TREATED } else { TREATMENT };
        let notes = app.table.ready().into_iter().flat_map(|open| open.table.notes());
        let mut steps = vec![
            step(
                app,
                OUTCOME,
                "Move to the outcome, which the treatment may change, and press {y}.",
            ),
            step(app, cause, "Move to the treatment, whose effect you want, and press {d}."),
            muted(match app.spec.method.model {
                Model::Did => "○ Only the columns that you name become features.",
                _ => "○ The other columns become the features, which are held equal.",
            }),
        ];
        steps.extend(texts(notes, Severity::Note).iter().map(|text| note(text)));
        return steps;
    }
    match &app.readiness {
        Load::Absent | Load::Pending => vec![muted("Checking the columns…")],
        Load::Failed(error) => refusal(error),
        Load::Ready(description) => ready(app, description),
    }
}

/// One of the two choices that every fit needs: still to make, made, or made badly.
fn step(app: &App, role: Role, advice: &str) -> Text {
    let Some(name) = role.get(&app.spec).pop() else { return muted("○ ") + with_keys(advice) };
    let (part, ink) =
        if role == OUTCOME { ("outcome", Ink::Outcome) } else { ("treatment", Ink::Treatment) };
    let named = plain(format!("The {part} is ")) + ink.of(name).bold();
    let mut profiles = app.tabs.data.roles.holders(role).filter_map(|at| super::profile(app, at));
    match profiles.find_map(|profile| fault(profile, role == OUTCOME)) {
        Some(fault) => Ink::Bad.of("✗ ").bold() + named + ", " + with_keys(fault),
        None => Ink::Good.of("✓ ") + named + ".",
    }
}

/// Why a column cannot play its part as it is read.
fn fault(profile: &Profile, is_outcome: bool) -> Option<&'static str> {
    Some(match profile.kind {
        ColumnKind::Empty | ColumnKind::Unusable => "which holds nothing that a fit can use.",
        ColumnKind::Mixed => "which has words among its numbers. {n} can derive one without.",
        _ if profile.distinct == 1 => "which has one value.",
        ColumnKind::Text => "which is text, and must be numbers or have few levels.",
        ColumnKind::Category if is_outcome => {
            "whose labels are no amounts. {n} derives a yes or no from them."
        }
        _ => return None,
    })
}

/// What the refusal or the notes advise.
pub fn remedies(app: &App) -> Vec<Remedy> {
    match (&app.readiness, app.viewed()) {
        _ if lacks_roles(app) => Vec::new(),
        (Load::Failed(error), Some(open)) => of_refusal(&error.to_string(), &app.spec, open),
        (Load::Ready(about), _) => of_findings(&about.findings, &app.spec),
        _ => Vec::new(),
    }
}

pub fn offer(app: &mut App) {
    crate::tui::tabs::remedies::offer(app, "Follow the advice", remedies(app), |_| {});
}

fn offered(app: &App) -> Option<Text> {
    let labels: Vec<Text> = remedies(app).iter().map(|remedy| plain(remedy.label())).collect();
    // Mere notes need no call to act.
    let is_calm =
        app.readiness.ready().is_some_and(|about| !about.findings.iter().any(Finding::is_fault));
    (!labels.is_empty() && !is_calm)
        .then(|| key_tag("!") + muted("offers: ") + Text::join(labels, " · "))
}

/// The settings that are not at their defaults, and that this tab shows nowhere else.
fn settings(app: &App) -> Option<Text> {
    let chosen = chosen_settings(&app.spec)
        .filter(|(name, value)| !value.is_empty() && !["where", "derive"].contains(name));
    let parts: Vec<Text> =
        chosen.map(|(name, value)| plain(format!("{name} ")) + strong(value)).collect();
    (!parts.is_empty())
        .then(|| muted("· ") + with_keys("Set on {2} Model: ") + Text::join(parts, ", "))
}

fn refusal(error: &Error) -> Vec<Text> {
    let message = error.to_string();
    let mut lines: Vec<Text> = message.lines().map(in_keys).collect();
    if let Some(first) = lines.first_mut() {
        *first = Ink::Bad.of("✗ ").bold() + first.clone();
    }
    lines
}

fn ready(app: &App, description: &Description) -> Vec<Text> {
    let size = if app.spec.needs_table() {
        format!(
            ": {}, {}",
            counted(description.rows, "row"),
            counted(description.features.len(), "feature")
        )
    } else {
        String::new()
    };
    let what = if app.spec.study.is_some() { "study" } else { "fit" };
    let mut lines = vec![
        Ink::Good.of("✓ Ready").bold()
            + size
            + with_keys(&format!(". {{enter}} starts the {what}{}.", app.destination())),
    ];
    lines.extend(settings(app));
    lines.extend(texts(&description.findings, Severity::Warning).iter().map(|text| warning(text)));
    lines.extend(texts(&description.findings, Severity::Note).iter().map(|text| note(text)));
    lines.push(match description.schedule {
        Some(_) => muted("· ") + with_keys("{x} names a feature that the trends may depend on."),
        None => muted("· Leave out any column that the treatment itself may change."),
    });
    lines
}

/// The notes and their keys, each wrapped for a pane of this width.
fn lines(app: &App, screen: &Screen, width: u16) -> [Vec<Text>; 2] {
    [paragraphs(app), Vec::from_iter(offered(app))].map(|texts| {
        texts.into_iter().flat_map(|text| screen.wrap(text, width.saturating_sub(4))).collect()
    })
}

/// The rows that the pane needs at this width.
pub fn rows(app: &App, screen: &Screen, width: u16) -> u16 {
    lines(app, screen, width).concat().len().clamp(3, 100) as u16 + 2
}

pub fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, TITLE, false);
    let [notes, keys] = lines(app, screen, area.width);
    // Where room is short, the notes give way to the keys.
    let room = inside.height - (keys.len() as u16).min(inside.height / 2);
    if notes.len() > room.into() {
        screen.corner(area, with_keys("{i} reads it all"));
    }
    let height = notes.len().min(room.into()) as u16;
    screen.lines(Rect { height, ..inside }, notes);
    screen.lines(below(inside, height), keys);
    screen.on_click(area, open);
}

pub fn open(app: &mut App) {
    app.overlay =
        Some(Overlay::note(TITLE, paragraphs(app).into_iter().chain(offered(app)).collect()));
}
