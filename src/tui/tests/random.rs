//! Random keys, clicks, sizes and answers, in any order.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use rand::RngExt;
use rand::seq::IndexedRandom;
use strum::VariantArray;

use super::*;
use crate::error::Error;
use crate::event::{self, RunState};
use crate::infer::FoldSums;
use crate::numeric::{Random, Stream};
use crate::runs::Status;

const NAMES: [&str; 6] =
    ["\x1b]0;title\x07", "a,b", "年齢\u{202e}", "two\nlines", "*", "e\u{301}\u{9b}2J"];
const TEXTS: [&str; 8] = ["", "0", "3", "-1", "1e400", "n=1", "年\x1b[2J", "lasso"];
const EXTREMES: [f64; 8] =
    [0.0, -1.0, 1e-300, 1e300, -1e30, 1.0 + f64::EPSILON, f64::NAN, f64::INFINITY];

fn random_run(random: &mut Random, runs: &[RunView]) -> RunView {
    let mut run = runs.choose(random).unwrap().clone();
    let statuses = [
        Status::Queued,
        Status::Paused,
        Status::Interrupted,
        Status::Failed(Error::Failure(NAMES.concat())),
    ];
    run.description.features = NAMES.map(String::from).into();
    (run.description.outcome, run.name) = (NAMES[0].into(), Some(NAMES[5].into()));
    if random.random_bool(0.3) {
        run.status = statuses.choose(random).unwrap().clone();
        run.state = RunState::new(&run.plan);
        let events = [made_up::training(), made_up::result(), made_up::trials()].concat();
        let count = random.random_range(0..40);
        events.sample(random, count).for_each(|event| run.state.apply(event.clone()));
    }
    for fold in 0..random.random_range(0..3) {
        let [a, b, squares, uv, vv] = std::array::from_fn(|_| *EXTREMES.choose(random).unwrap());
        let sums = FoldSums { a, b, squares, uv, vv, uu: 1.0, ..FoldSums::default() };
        run.state.apply(event::Event::Fold { repeat: 0, fold, sums });
    }
    run
}

/// Answers the oldest request as the runtime might, well or badly.
fn answer(dashboard: &mut Dashboard, random: &mut Random, runs: &[RunView]) {
    if dashboard.asked.is_empty() {
        return;
    }
    let outcome = if random.random_bool(0.15) { Err(Error::Input(NAMES.concat())) } else { Ok(()) };
    let message = match dashboard.asked.remove(0) {
        Work::Browse(path) => Message::Browsed(path, outcome.err().map(Err)),
        Work::Open(data) => Message::Opened(data, outcome.map(|()| made_up::table(&NAMES))),
        Work::Check(spec, ..) => Message::Checked(spec, outcome.map(|()| made_up::description())),
        Work::View(data, table) => {
            let view = crate::data::viewed((*table).clone(), &data).map(OpenTable::new);
            Message::Viewed(data, view)
        }
        Work::Survey(data, table) => {
            Message::Surveyed(data.clone(), crate::data::survey(&table, &data))
        }
        Work::Start(..) | Work::Adopt(..) => Message::Started(outcome.map(|()| "7".into())),
        Work::Follow(Some(id)) => {
            Message::Followed(id, outcome.map(|()| random_run(random, runs).into()))
        }
        Work::ListRuns(true) => {
            Message::Listed(outcome.map(|()| made_up::cards().split_off(random.random_range(0..5))))
        }
        Work::WhatIf { run, gamma, penalty, .. } => {
            Message::Tried { run, gamma, penalty, answer: outcome.map(|()| made_up::point(gamma)) }
        }
        Work::Export(export) => Message::Exists(export),
        _ => Message::Done(outcome.map(|()| NAMES.concat())),
    };
    dashboard.send(message);
}

#[test]
fn nothing_panics_and_no_control_character_is_drawn() {
    let runs = [
        made_up::running(),
        made_up::finished(),
        made_up::finished(),
        made_up::study(),
        sweeps::sweep(&sweeps::GRID, 6),
    ];
    for seed in 0..24 {
        let random = &mut Stream::new(seed).random();
        let mut dashboard = Dashboard::with_table(&NAMES);
        dashboard.app.glyphs = *Glyphs::VARIANTS.choose(random).unwrap();
        dashboard.show(random_run(random, &runs));
        let mut size = (80, 24);
        for step in 0..250 {
            match random.random_range(0..20) {
                0 => size = (random.random_range(1..170), random.random_range(1..50)),
                1 => {
                    let run = random_run(random, &runs).into();
                    dashboard.send(Message::Followed("7".into(), Ok(run)));
                }
                2 => _ = dashboard.answer(TEXTS.choose(random).unwrap()),
                3 => {
                    let (column, row) =
                        (random.random_range(0..size.0), random.random_range(0..size.1));
                    let (kind, modifiers) =
                        (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
                    dashboard.send(Message::Input(Event::Mouse(MouseEvent {
                        kind,
                        column,
                        row,
                        modifiers,
                    })));
                }
                4..=6 => {
                    dashboard.press("esc").press(&random.random_range(1..=8).to_string());
                }
                7..=10 => answer(&mut dashboard, random, &runs),
                _ => {
                    let keys: Vec<&str> =
                        dashboard.app.actions().flat_map(|action| action.keys.split(' ')).collect();
                    dashboard.press(keys.choose(random).unwrap());
                }
            }
            let screen = dashboard.screen(size.0, size.1);
            let is_safe = |c: char| c == '\n' || !(c.is_control() || c == '\u{202e}');
            assert!(screen.chars().all(is_safe), "seed {seed}, step {step}:\n{screen:?}");
            assert!(
                screen.is_ascii() || dashboard.app.glyphs != Glyphs::Ascii,
                "seed {seed}, step {step}"
            );
        }
    }
}
