//! What keys can do to a run, on every tab that shows one.

use super::forms::placement::RESUME_WHERE;
use super::{Action, App, Control, Group, SWEEP, Work, ask_to_export, commands_key};
use crate::report;
use crate::runs::Status;
use crate::spec::{Spec, command_line};
use crate::tui::overlays::Overlay;
use crate::tui::tabs::{fit, remedies, runs};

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
        Action::new("f", "finish now", "Finish now, with an estimate from what is learned", finish)
            .when(can_finish),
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
            app.copy("the command", command_line(run.report().arguments()));
        }),
        commands_key(|app| {
            app.overlay = app.run.ready().map(|run| Overlay::commands(run.commands()))
        }),
        RESUME_WHERE,
        Action::new(
            "W",
            "",
            "Train what-ifs and benchmarks on this machine, or as Slurm jobs",
            |app| {
                app.asks_here ^= true;
                let place = if app.asks_here { "on this machine" } else { "as Slurm jobs" };
                app.say(format!("What-ifs and benchmarks are now trained {place}."));
            },
        )
        .when(|app| {
            is_done(app) && app.run.ready().is_some_and(|run| run.placement.slurm.is_some())
        }),
        MODIFY,
        REFIT,
        SWEEP,
    ],
};

pub const MODIFY: Action =
    Action::new("m", "modify", "Take the run's table and settings for a new run", modify);

pub const REFIT: Action =
    Action::new("E", "refit", "Change one setting, or leave out a feature, and fit again", |app| {
        let Some((spec, features)) = model_run(app) else { return };
        let changes = remedies::variations(&spec, features);
        remedies::offer(app, "Fit again, and", changes, modify_and_fit);
    })
    .in_footer(|app| !has_status(app, Status::is_live));

/// The spec and the features of the run that the keys act on.
fn model_run(app: &App) -> Option<(Spec, &[String])> {
    if runs::is_shown(app) {
        return runs::current(app)
            .and_then(|card| Some((card.spec.clone()?, &card.description.features[..])));
    }
    let run = app.run.ready()?;
    let chosen = fit::chosen_of_sweep(app).map(|point| point.entry.spec.clone());
    Some((chosen.unwrap_or_else(|| run.report().replay()), &run.description.features))
}

fn modify(app: &mut App) {
    if let Some((spec, _)) = model_run(app) {
        app.edit(spec);
    }
}

/// The change that follows this starts a run.
pub fn modify_and_fit(app: &mut App) {
    modify(app);
    app.refit_of = Some(app.spec.clone());
}

/// Starts a run of the spec, as soon as its table is read.
pub fn fit_alone(app: &mut App, spec: Spec) {
    app.edit(spec);
    app.refit_of = Some(Spec::default());
}

fn is_done(app: &App) -> bool {
    app.run.ready().is_some_and(|run| run.state.is_done())
}

fn steered(app: &App) -> Option<(&String, &Status)> {
    if runs::is_shown(app) {
        let card = runs::current(app).filter(|card| card.spec.is_some())?;
        return Some((&card.id, &card.status));
    }
    app.run.ready().map(|run| (&run.id, &run.status))
}

pub fn has_status(app: &App, suits: fn(&Status) -> bool) -> bool {
    steered(app).is_some_and(|(_, status)| suits(status))
}

fn control(app: &mut App, control: Control) {
    if let Some((id, _)) = steered(app) {
        app.emit(Work::Control(id.clone(), control));
    }
}

fn can_finish(app: &App) -> bool {
    let has_begun = match runs::is_shown(app) {
        true => runs::current(app).is_some_and(|card| card.progress > 0.0 && card.sweep.is_none()),
        false => app.run.ready().is_some_and(|run| run.state.estimate().is_some()),
    };
    has_begun
        && has_status(app, |status| *status != Status::Done)
        && model_run(app).is_some_and(|(spec, _)| spec.study.is_none())
}

fn finish(app: &mut App) {
    let Some(id) = steered(app).map(|(id, _)| id.clone()) else { return };
    let question = format!(
        "Finish run {id} now? The networks stop at their best so far, and slow learners, values of γ \
         and repeats that are not done are left out. The result will say so, and the run cannot go on."
    );
    let finish = move |app: &mut App| app.emit(Work::Control(id.clone(), Control::Finish));
    app.overlay = Some(Overlay::confirm(question, finish));
}

fn copy_summary(app: &mut App) {
    if let Some(run) = app.run.ready() {
        app.copy("the summary", report::summary(&run.report()));
    }
}
