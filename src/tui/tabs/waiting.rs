//! What the tabs about a run show while there is no run, or no result yet.

use ratatui::layout::Rect;

use crate::event::FitResult;
use crate::runs::Status;
use crate::tui::flags::in_keys;
use crate::tui::look::Ink;
use crate::tui::state::{App, Load, RunView};
use crate::tui::widgets::{Screen, Text, gauge, muted, plain, strong};
use crate::tui::words::with_keys;

pub fn notice(app: &App, screen: &mut Screen, area: Rect, paragraphs: Vec<Text>) {
    let inside = screen.pane(area, app.tab.name, false);
    screen.notice(inside, paragraphs);
}

/// The run, or else a notice on the screen.
pub fn for_run<'a>(app: &'a App, screen: &mut Screen, area: Rect) -> Option<&'a RunView> {
    let paragraphs = match &app.run {
        Load::Ready(run) => return Some(run),
        Load::Pending => vec![strong("Getting the run ready…")],
        Load::Absent => vec![
            strong("No run is open"),
            with_keys("Choose columns on {1} Data and start a fit, or reopen one on {6} Runs."),
        ],
        Load::Failed(error) => vec![
            Ink::Bad.of("✗ There is no run to show").bold(),
            in_keys(&error.to_string()),
            with_keys("Change the columns on {1} Data or the settings on {2} Model."),
        ],
    };
    notice(app, screen, area, paragraphs);
    None
}

/// The finished fit, or else a notice on the screen.
pub fn for_result<'a>(
    app: &'a App,
    screen: &mut Screen,
    area: Rect,
) -> Option<(&'a RunView, &'a FitResult)> {
    let run = for_run(app, screen, area)?;
    if let Some(fit) = run.fit() {
        return Some((run, fit));
    }
    let paragraphs = if let Some(kind) = run.plan.of_many_fits() {
        vec![
            strong(format!("This run is a {kind} of many fits")),
            with_keys("Its results are on {3} Fit."),
        ]
    } else {
        let progress = gauge(run.state.progress(), 30, Ink::Accent);
        vec![strong("This comes when the fit is done"), progress, situation(run)]
    };
    notice(app, screen, area, paragraphs);
    None
}

/// Where an unfinished run stands, and what to do about it.
pub fn situation(run: &RunView) -> Text {
    match &run.status {
        Status::Queued | Status::Running if let Some(jobs) = &run.jobs => plain(format!("{jobs}.")),
        Status::Running | Status::Done => {
            muted("You may leave: the run goes on without this screen.")
        }
        Status::Queued => plain("Queued: it starts as soon as there are cores for it."),
        Status::Paused => with_keys("Paused. {r} resumes it."),
        Status::Stopped => with_keys("Stopped, with its work kept. {r} resumes it."),
        Status::Interrupted if run.placement.slurm.is_some() => with_keys(
            "Its jobs ended early. {r} sends what is missing again, and {W} with more time or memory.",
        ),
        Status::Interrupted => {
            with_keys("Its worker died. {r} resumes it from its last checkpoints.")
        }
        Status::Failed(error) => {
            Ink::Bad.of("✗ Failed: ").bold()
                + in_keys(&error.to_string())
                + with_keys(". {r} tries again, and {m} edits its settings for a new run.")
        }
    }
}
