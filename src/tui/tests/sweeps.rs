//! Starting a sweep, and its curve as it grows.

use super::*;
use crate::error::Error;
use crate::event::{Ending, Event, RunState};
use crate::infer::Estimate;
use crate::spec::{Checked, Entry, Layout, Sweep, SweepPlan, Variant};

/// With the first `done` of its fits. Its fourth is refused.
pub fn sweep(vary: &[&str], done: usize) -> RunView {
    let mut run = made_up::running();
    let asked = Sweep { vary: vary.iter().map(|&own| own.into()).collect(), ..Sweep::default() };
    let (axes, variants) = asked.variants(&run.spec, (&run.plan, &run.description)).unwrap();
    let entry = |(place, variant): (usize, Variant)| {
        let Variant::Choices(choices) = &variant else { return (place, variant, run.spec.clone()) };
        let spec = run.spec.varied(&axes, choices).unwrap().0;
        (place, variant, spec)
    };
    let check = |(place, variant, spec): (usize, Variant, Spec)| {
        let (plan, rows) = (spec.check().unwrap(), String::new());
        let is_own = plan == run.plan && spec.data == run.spec.data && place < 15;
        let checked = Ok(Checked { plan, rows, bytes: 0, warnings: Vec::new() });
        let checked = if place == 3 { Err("too few rows".into()) } else { checked };
        Entry { variant, spec, is_own, dropped: Vec::new(), checked }
    };
    let entries = Vec::from_iter(variants.into_iter().enumerate().map(entry).map(check));
    let units = Vec::from_iter((0..entries.len()).filter(|&place| place != 3));
    run.plan.sweep = Some(SweepPlan { of: "5".into(), asked, units: units.clone() });
    run.state = RunState::new(&run.plan);
    for &fit in units.iter().take(done) {
        let theta = if entries[fit].is_on_curve() { 5.0 + 3.0 * noise(fit) } else { noise(fit) };
        let estimate = Estimate::new(theta, 1.25);
        run.state.apply(Event::Ended {
            fit,
            ending: Ending::Fitted { estimate, rows: 90, warnings: vec![] },
        });
    }
    run.state.sweep.as_mut().unwrap().layout = Layout { axes, entries }.into();
    run
}

pub const GRID: [&str; 2] = ["learner=stack,lasso,boost", "folds=2,5,10"];

#[test]
fn the_curve_looks_as_it_did() {
    Dashboard::at_work().show(sweep(&[], 99)).snapshot("sweep");
}

#[test]
fn the_chosen_fit_stays_as_others_arrive_and_can_be_fitted_alone() {
    let mut dashboard = Dashboard::at_work();
    dashboard.show(sweep(&GRID, 0)).shows("0 of 8 fits").shows("It begins with the first fit");
    let arrive = |done| Message::Followed("7".into(), Ok(sweep(&GRID, done).into()));
    dashboard.send(arrive(3)).shows("▲ 7.52").press("left left left").shows("▲ 2.73");
    dashboard.send(arrive(8)).shows_at((80, 24), "5.18]  learner stack, folds 10");
    dashboard.shows("1 fit refused").press("i").shows("(learner lasso, folds 2): too few rows");
    let spec = dashboard.press("esc enter").app.spec.clone();
    dashboard.send(Message::Checked(spec, Ok(made_up::description())));
    let started =
        |work| if let Work::Start(spec, ..) = work { Some(spec.method.folds) } else { None };
    assert_eq!(dashboard.take(started), [Some(10)]);
}

#[test]
fn more_fits_than_columns_are_thinned_on_a_screen_of_any_size() {
    let mut dashboard = Dashboard::at_work();
    dashboard.show(sweep(&["seed=1..100", "folds=2,3,4"], 299)).shows_at((80, 24), "of 299 drawn");
    dashboard.press("end").shows_at((80, 24), "folds 4  ");
    for (columns, rows) in [(40, 12), (41, 13), (59, 17), (150, 12), (40, 39)] {
        assert!(dashboard.press("right z").screen(columns, rows).contains("Specification"));
    }
}

#[test]
fn the_form_counts_the_fits_and_stays_open_on_a_refusal() {
    let mut dashboard = Dashboard::at_work();
    dashboard.press("S").shows("$ cdml sweep 7").shows("and 10 shuffles");
    dashboard.answer("fold=2,3").shows("the nearest is folds");
    dashboard.press("ctrl-u right down right right").shows_at((80, 24), "15 fits of run 7.");
    let asked = |work| {
        if let Work::Sweep(run, asked, _) = work { Some(asked.arguments(&run)) } else { None }
    };
    assert_eq!(dashboard.press("enter").take(asked)[0][1..][4], "folds=2,5,10");
    dashboard.send(Message::Done(Err(Error::Input("the table has changed".into()))));
    dashboard.shows("the table has changed").shows("15 fits");
    dashboard.press("up up right enter").shows("Start the sweep").shows("$ cdml sweep 7 --vary");
}
