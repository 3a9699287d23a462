//! Telling runs apart, and making the next from one of them.

use super::*;
use crate::design::Levels;
use crate::runs::Status;
use crate::tui::state::{Control, LiveRun};

fn with_history(change: impl FnOnce(&mut [RunCard])) -> Dashboard {
    let mut dashboard = Dashboard::at_work();
    change(dashboard.history.as_mut().unwrap());
    dashboard.press("6");
    dashboard
}

fn row_of(dashboard: &mut Dashboard, text: &str) -> String {
    dashboard.screen(80, 24).lines().find(|row| row.contains(text)).unwrap().into()
}

#[test]
fn the_list_shows_how_each_run_departs_from_the_usual() {
    let mut dashboard = with_history(|cards| {
        cards[0].description.features.remove(0);
        cards[1..]
            .iter_mut()
            .for_each(|card| card.spec.as_mut().unwrap().data.cluster = Some("ward".into()));
    });
    assert!(row_of(&mut dashboard, "running").contains("no cluster, −age"));
    assert!(row_of(&mut dashboard, "baseline").contains("folds 10"));
    assert!(!row_of(&mut dashboard, "stopped").contains("cluster"));
}

#[test]
fn a_search_finds_notes_and_settings_and_keeps_the_marks() {
    let mut dashboard = with_history(|_| {});
    dashboard.press("/").answer("folds 10").press("space /").answer("APPENDIX").press("space");
    assert!(!dashboard.screen(80, 24).contains("stopped"));
    dashboard.press("/").answer("forest").shows("no run matches").press("esc e").shows("runs 5, 6");
    let noted = |work| {
        if let Work::Control(id, Control::Note(note)) = work { Some([id, note]) } else { None }
    };
    assert_eq!(dashboard.press("esc G N").answer("too slow").take(noted), [["4", "too slow"]]);
}

#[test]
fn a_diff_says_what_changed_and_what_that_did() {
    let mut dashboard = with_history(|cards| cards[1].description.features.push("sex".into()));
    dashboard.press("j =").shows("From baseline to run 6").shows("folds 10  →  folds 5");
    dashboard.shows("features +sex").shows("8.00  →  9.00   a change of 1.00, or 0.80");
    dashboard.press("esc space G =").shows("From run 6 to run 4").shows("−sex");
}

#[test]
fn a_run_that_was_finished_early_differs_in_that() {
    let mut dashboard = with_history(|cards| cards[2].is_early = true);
    assert!(row_of(&mut dashboard, "baseline").contains("finished early"));
    dashboard.press("j =").shows("finished early  →  finished in full");
}

#[test]
fn other_arms_do_not_ask_the_same() {
    let mut dashboard = with_history(|cards| {
        cards[2].description.treatment_levels = Some(Levels { zero: "0".into(), one: "2".into() });
    });
    let screen = dashboard.screen(120, 40);
    let (history, forest) = screen.split_once("Runs that ask the same").unwrap();
    assert!(history.contains("drug (2 vs 0)"), "{screen}");
    assert!(forest.contains("run 6") && !forest.contains("baseline"), "{screen}");
}

#[test]
fn one_change_starts_the_next_run_and_none_starts_nothing() {
    let mut dashboard = Dashboard::at_work();
    let started = |work| if let Work::Start(spec, ..) = work { Some(spec.command()) } else { None };
    dashboard.press("E").answer("folds").press("esc 3 E").answer("exclude age");
    let spec = dashboard.app.spec.clone();
    assert!(dashboard.take(started).is_empty());
    dashboard.send(Message::Opened(spec.data.clone(), Ok(made_up::table(&made_up::COLUMNS))));
    dashboard.send(Message::Checked(spec, Ok(made_up::description())));
    let [command] = dashboard.take(started).try_into().unwrap();
    assert!(command.contains("--exclude age --groups ward --repeats 3"), "{command}");
}

#[test]
fn the_header_names_the_conditions_and_the_other_runs_that_are_going() {
    let (mut dashboard, mut run) = (Dashboard::at_work(), made_up::running());
    (run.spec.data.weights, run.spec.data.filter) = (Some("w".into()), Some("age > 30".into()));
    run.description.clusters = vec!["ward".into()];
    let going = |id: usize| {
        let status = if id < 8 { Status::Running } else { Status::Queued };
        LiveRun { id: id.to_string(), status, progress: 0.5 }
    };
    dashboard.show(run).shows_at((80, 24), "clustered by ward  weighted by w  where age > 30");
    dashboard.send(Message::Live([9, 8, 7, 3].map(going).into()));
    dashboard.shows_at((80, 24), "run 3 running 50% · runs 8, 9 queued");
    dashboard
        .send(Message::Live((7..208).map(going).collect()))
        .shows_at((80, 24), "200 runs queued");
}
