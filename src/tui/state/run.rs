//! Runs as the dashboard sees them, and what can be done to the one on screen.

use strum::VariantArray;

use super::{Action, App, Control, Export, Group, Load, Work};
use crate::design::Description;
use crate::error::refuse;
use crate::event::{Event, FitResult, GammaPoint, RunState};
use crate::infer::Estimate;
use crate::report::{self, Format, Report};
use crate::runs::Status;
use crate::spec::{Penalty, Plan, Spec};
use crate::tui::overlays::{Item, Overlay};
use crate::tui::tabs::runs;

/// A run that is being followed.
#[derive(Clone)]
pub struct RunView {
    pub id: String,
    pub name: Option<String>,
    pub spec: Spec,
    pub plan: Plan,
    pub description: Description,
    pub state: RunState,
    pub status: Status,
    pub elapsed: f64,
    pub seconds_left: Option<f64>,
    /// What is amiss around the run, such as a cancelled job or a file that has changed since.
    pub troubles: Vec<String>,
    /// Answers to this viewer's requests, which the log may bring a moment later.
    pub answers: Vec<Event>,
}

/// A run in the history.
#[derive(Clone)]
pub struct RunCard {
    pub id: String,
    pub name: Option<String>,
    /// `None` for a damaged run.
    pub spec: Option<Spec>,
    pub description: Description,
    pub status: Status,
    pub progress: f64,
    pub estimate: Option<Estimate>,
    pub bytes: u64,
    /// The local time at which it was made.
    pub created: String,
}

impl RunView {
    pub fn fit(&self) -> Option<&FitResult> {
        self.state.fit.as_ref()
    }

    pub fn interval(&self, estimate: Estimate) -> [f64; 2] {
        estimate.interval(self.plan.level)
    }

    pub fn report(&self) -> Report<'_> {
        let Self { id, name, spec, description, state, .. } = self;
        Report { run: id, name: name.as_deref(), spec, description, state }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.report().warnings().chain(&self.troubles).cloned().collect()
    }

    /// What stays in the shell once the dashboard is gone.
    pub fn parting_words(&self) -> String {
        let Self { id, status, .. } = self;
        match status {
            Status::Queued | Status::Running => {
                format!("Run {id} goes on. To watch it again: cdml attach {id}\n")
            }
            Status::Done => format!("Run {id} is done. To see it again: cdml attach {id}\n"),
            Status::Failed(_) => format!("Run {id} failed. To see why: cdml attach {id}\n"),
            _ => format!("Run {id} is {status}. To go on with it: cdml resume {id}\n"),
        }
    }

    /// The values of γ that have been tried with this penalty, rising.
    pub fn gammas(&self, penalty: Penalty) -> impl Iterator<Item = &GammaPoint> {
        let positive = self
            .state
            .gammas
            .iter()
            .filter(move |point| point.gamma > 0.0 && point.penalty == penalty);
        self.state.gamma(0.0, penalty).into_iter().chain(positive)
    }

    /// The run's own γ, if it lies on this penalty's path.
    pub fn chosen_gamma(&self, penalty: Penalty) -> Option<f64> {
        let chosen = self.fit()?.gamma?;
        (chosen.penalty == penalty || chosen.value == 0.0).then_some(chosen.value)
    }

    pub(super) fn learn(&mut self, answer: Event) {
        self.state.apply(answer.clone());
        self.answers.push(answer);
    }

    pub(super) fn after(mut self, older: Load<Self>) -> Self {
        if let Load::Ready(older) = older {
            older.answers.into_iter().for_each(|answer| self.learn(answer));
        }
        self
    }
}

/// These act on the run under the Runs tab's cursor, and elsewhere on the run that is shown.
pub static CONTROLS: Group = Group {
    title: "The run's work",
    when: |app| steered(app).is_some(),
    actions: &[
        Action::new("p", "pause", "Pause the run", |app| control(app, Control::Pause))
            .when(|app| has_status(app, |status| *status == Status::Running)),
        Action::new("r p", "resume", "Resume the run", |app| control(app, Control::Resume)).when(
            |app| {
                has_status(app, |status| {
                    !matches!(status, Status::Queued | Status::Running | Status::Done)
                })
            },
        ),
        Action::new("s", "stop", "Stop the run; it can be resumed", |app| {
            control(app, Control::Stop)
        })
        .when(|app| has_status(app, Status::is_live)),
    ],
};

pub static RUN_ACTIONS: Group = Group {
    title: "This run",
    when: |app| app.run.ready().is_some(),
    actions: &[
        Action::new("e", "export", "Export a report, a table or the spec", |app| {
            let Some(run) = app.run.ready() else { return };
            ask_to_export(app, vec![run.id.clone()], run.fit().is_some());
        })
        .when(is_done),
        Action::new("c", "", "Copy the summary", copy_summary).when(is_done),
        Action::new("C", "", "Copy the command that repeats the run", |app| {
            let Some(run) = app.run.ready() else { return };
            app.copy("the command", run.spec.command());
        }),
        Action::new("m", "modify", "Take the run's table and settings for a new run", |app| {
            let Some(run) = app.run.ready() else { return };
            app.edit(run.spec.clone());
        }),
    ],
};

fn is_done(app: &App) -> bool {
    app.run.ready().is_some_and(|run| run.state.is_done())
}

fn steered(app: &App) -> Option<(&String, &Status)> {
    if app.tab.name == runs::TAB.name {
        let card = runs::current(app).filter(|card| card.spec.is_some())?;
        return Some((&card.id, &card.status));
    }
    app.run.ready().map(|run| (&run.id, &run.status))
}

fn has_status(app: &App, suits: fn(&Status) -> bool) -> bool {
    steered(app).is_some_and(|(_, status)| suits(status))
}

fn control(app: &mut App, control: Control) {
    if let Some((id, _)) = steered(app) {
        app.emit(Work::Control(id.clone(), control));
    }
}

fn copy_summary(app: &mut App) {
    if let Some(run) = app.run.ready() {
        app.copy("the summary", report::summary(&run.report()));
    }
}

/// Asks for a format, and then for a file.
pub fn ask_to_export(app: &mut App, runs: Vec<String>, has_predictions: bool) {
    let mut formats: Vec<Option<Format>> = Format::VARIANTS.iter().copied().map(Some).collect();
    formats.retain(|format| runs.len() == 1 || !matches!(format, Some(Format::Spec)));
    formats.sort_by_key(|format| !matches!(format, Some(Format::Html)));
    formats.extend(has_predictions.then_some(None));
    let item = |format: Option<Format>| {
        let (name, ending) = format.map_or(("predictions".into(), "predictions.csv"), |format| {
            (format.to_string(), format.extension())
        });
        let (runs, file) = (runs.clone(), format!("run-{}.{ending}", runs.join("-")));
        Item::new(name, purpose(format), move |app| {
            let runs = runs.clone();
            let hint = "An existing file is replaced only if you agree.";
            app.overlay = Some(Overlay::prompt("Export to", hint, &file, move |app, path| {
                if path.is_empty() {
                    refuse!("type the name of a file");
                }
                let path = path.into();
                app.emit(Work::Export(Export {
                    runs: runs.clone(),
                    format,
                    path,
                    overwrite: false,
                }));
                Ok(())
            }));
        })
    };
    app.overlay = Some(Overlay::menu("Export", formats.into_iter().map(item).collect()));
}

fn purpose(format: Option<Format>) -> &'static str {
    match format {
        Some(Format::Html) => "a whole report with its plots, in one file",
        Some(Format::Json) => "every number, for programs",
        Some(Format::Csv) => "a table for a spreadsheet",
        Some(Format::Markdown) => "a table for notes",
        Some(Format::Latex) => "a table for a paper",
        Some(Format::Spec) => "the settings, for cdml fit --spec",
        None => "held-out predictions and residuals, by row",
    }
}
