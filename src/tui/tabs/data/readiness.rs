//! Says what is still to choose, what is wrong with the choice, or that the fit can start.

use ratatui::layout::Rect;

use crate::design::Description;
use crate::error::Error;
use crate::report::counted;
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::{App, Load};
use crate::tui::tabs::words::{note, warning, with_keys};
use crate::tui::widgets::{Screen, Text, muted, plain};

const TITLE: &str = "Before you start";

/// Refusals are worded for the command line. These are the keys that do what its flags do.
const KEYS_FOR_FLAGS: [(&str, &str); 12] = [
    ("--exclude", "{space} on a column leaves it out"),
    ("--keep", "{K} on a column keeps it"),
    ("--categorical", "{#} marks a column as codes"),
    ("--treated", "{t} sets the treated level"),
    ("--control", "{u} sets the untreated level"),
    ("--where", "{f} filters the rows"),
    ("--derive", "{n} derives a column"),
    ("--decimal", "{.} sets the decimal mark"),
    ("--sheet", "{S} sets the sheet"),
    (" -z", "{z} makes a column an instrument"),
    ("--model", "{2} has the models"),
    ("--folds", "{2} has the number of folds"),
];

fn paragraphs(app: &App) -> Vec<Text> {
    let data = &app.spec.data;
    if app.needs_table() && (data.outcome.is_empty() || data.treatment.is_empty()) {
        let step = |name: &str, role: &str, ink: Ink, advice: &str| match name {
            "" => muted("○ ") + with_keys(advice),
            _ => Ink::Good.of("✓ ") + format!("The {role} is ") + ink.of(name).bold() + ".",
        };
        let notes = app.table.ready().into_iter().flat_map(|open| open.table.notes());
        let mut steps = vec![
            step(
                &data.outcome,
                "outcome",
                Ink::Outcome,
                "Move to the outcome, which the treatment may change, and press {y}.",
            ),
            step(
                &data.treatment,
                "treatment",
                Ink::Treatment,
                "Move to the treatment, whose effect you want, and press {d}.",
            ),
            muted("○ The other columns become the features, which are held equal."),
        ];
        steps.extend(notes.map(|text| note(text)));
        return steps;
    }
    match &app.readiness {
        Load::Absent | Load::Pending => vec![muted("Checking the columns…")],
        Load::Failed(error) => refusal(error),
        Load::Ready(description) => ready(app, description),
    }
}

/// The keys for the flags that the text mentions.
fn keys(text: &str) -> Option<Text> {
    let keys = KEYS_FOR_FLAGS.iter().filter(|(flag, _)| text.contains(flag));
    Some(Text::join(keys.map(|(_, key)| with_keys(key)), " · "))
        .filter(|keys| *keys != Text::default())
}

fn refusal(error: &Error) -> Vec<Text> {
    let message = error.to_string();
    let mut lines: Vec<Text> = message.lines().map(plain).collect();
    if let Some(first) = lines.first_mut() {
        *first = Ink::Bad.of("✗ ").bold() + first.clone();
    }
    lines.extend(keys(&message));
    lines
}

fn ready(app: &App, description: &Description) -> Vec<Text> {
    let size = if app.needs_table() {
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
            + with_keys(&format!(". {{enter}} starts the {what}.")),
    ];
    lines.extend(description.warnings.iter().map(|text| warning(text)));
    lines.extend(description.notes.iter().map(|text| note(text)));
    lines.extend(keys(&[&description.warnings[..], &description.notes].concat().join(" ")));
    lines.push(muted("· Leave out any column that the treatment itself may change."));
    lines
}

fn lines(app: &App, screen: &Screen, width: u16) -> Vec<Text> {
    paragraphs(app)
        .into_iter()
        .flat_map(|text| screen.wrap(text, width.saturating_sub(4)))
        .collect()
}

/// The rows that the pane needs at this width.
pub fn rows(app: &App, screen: &Screen, width: u16) -> u16 {
    lines(app, screen, width).len().clamp(3, 100) as u16 + 2
}

pub fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, TITLE, false);
    let lines = lines(app, screen, area.width);
    if lines.len() > inside.height.into() {
        screen.corner(area, with_keys("{i} reads it all"));
    }
    screen.lines(inside, lines);
    screen.on_click(area, open);
}

pub fn open(app: &mut App) {
    app.overlay = Some(Overlay::note(TITLE, paragraphs(app)));
}
