//! Does the work that the dashboard asks for, each kind on a lane of its own.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc::Sender;

use super::lane::Lane;
use super::rows::Rows;
use super::{commands, folders, watch};
use crate::data;
use crate::error::Error;
use crate::job::Balance;
use crate::runs::{self, Placement, Roster, Run, Store};
use crate::tui::state::{Message, OpenTable, Work};

/// A slider comes to rest before it costs a Slurm job.
const BEFORE_SUBMITTING: Duration = Duration::from_millis(500);

pub struct Background {
    store: Store,
    messages: Sender<Message>,
    rows: Arc<Rows>,
    roster: Arc<Mutex<Roster>>,
    folders: Lane,
    views: Lane,
    surveys: Lane,
    balances: Lane,
    checks: Lane,
    follower: Lane,
    lister: Lane,
    what_ifs: Lane,
    benchmarks: Lane,
    /// Whatever changes a run or writes a file. These are finished before the dashboard ends.
    commands: Lane,
}

impl Background {
    pub fn new(store: Store, messages: Sender<Message>) -> Self {
        let lane = || Lane::new(&messages);
        Self {
            store,
            rows: Arc::default(),
            roster: Arc::default(),
            folders: lane(),
            views: lane(),
            surveys: lane(),
            balances: lane(),
            checks: lane(),
            follower: lane(),
            lister: lane(),
            what_ifs: lane(),
            benchmarks: lane(),
            commands: lane(),
            messages,
        }
    }

    pub fn finish(self) {
        self.commands.finish();
    }

    pub fn perform(&mut self, work: Work) {
        let (store, rows) = (self.store.clone(), self.rows.clone());
        match work {
            Work::Browse(path) => {
                self.folders.replace(move |errand| errand.send(folders::browse(path)))
            }
            // A read cannot be cancelled, so the next must not wait behind it.
            Work::Open(spec) => Lane::new(&self.messages).queue(move |errand| {
                let table = rows.open(&spec);
                errand.send(Message::Opened(spec, table));
            }),
            Work::View(spec, table) => self.views.replace(move |errand| {
                let view = data::viewed((*table).clone(), &spec).map(OpenTable::new);
                errand.send(Message::Viewed(spec, view));
            }),
            Work::Survey(spec, table) => self.surveys.replace(move |errand| {
                let survey = data::survey(&table, &spec);
                errand.send(Message::Surveyed(spec, survey));
            }),
            Work::Balance(spec, [table, viewed]) => self.balances.replace(move |errand| {
                let (about, watch) = ((spec.method.model, &*viewed), || errand.flow());
                let balance = rows
                    .to_balance(&spec, &table)
                    .and_then(|rows| Balance::of(&rows, about, runs::cores(), watch));
                errand.send(Message::Balanced(spec, balance));
            }),
            Work::Check(spec, table, placement) => self.checks.replace(move |errand| {
                let verdict = rows.check(&spec, &table, &placement);
                errand.send(Message::Checked(spec, verdict));
            }),
            // A busy controller may be slow to answer, and must hold up nothing else.
            Work::Partitions => Lane::new(&self.messages)
                .queue(|errand| errand.send(Message::Partitions(runs::partitions()))),
            Work::Start(spec, table, options) => self.command(move || {
                let job = rows.take(&spec, table.as_deref(), &options.placement);
                Message::Started(job.and_then(|job| commands::start(&store, job, None, &options)))
            }),
            Work::Adopt(id, spec) => {
                self.command(move || Message::Started(commands::adopt(&store, &id, &spec)))
            }
            Work::Sweep(id, asked, options) => {
                self.command(move || match commands::sweep(&store, &id, &asked, &options) {
                    Ok(id) => Message::Started(Ok(id)),
                    refused => Message::Done(refused),
                })
            }
            Work::Follow(Some(id)) => {
                self.follower.replace(move |errand| watch::follow(&store, &id, errand))
            }
            Work::Follow(None) => {
                [&self.follower, &self.what_ifs].into_iter().for_each(Lane::cancel)
            }
            Work::ListRuns(all) => {
                let roster = self.roster.clone();
                self.lister.replace(move |errand| {
                    let mut roster = roster.lock().unwrap_or_else(|fault| fault.into_inner());
                    watch::list(&store, &mut roster, all, errand);
                })
            }
            Work::Control(id, control) => {
                self.command(move || Message::Done(commands::steer(&store, &id, &control)))
            }
            Work::WhatIf { run, gamma, penalty, is_local } => {
                self.what_ifs.replace(move |errand| {
                    let answer = store.run(&run).and_then(|run| {
                        let placement = for_questions(&run, is_local);
                        if placement.slurm.is_some() && !errand.rest(BEFORE_SUBMITTING) {
                            return Err(Error::Stopped);
                        }
                        run.what_if_watched(gamma, Some(penalty), &placement, |_| errand.flow())
                    });
                    let answer = answer.map(|what_if| what_if.point);
                    errand.send(Message::Tried { run, gamma, penalty, answer });
                })
            }
            Work::Benchmark { run, feature, is_local } => self.benchmarks.queue(move |errand| {
                let answer = store.run(&run).and_then(|run| {
                    run.benchmark_watched(&feature, &for_questions(&run, is_local), |_| {
                        errand.flow()
                    })
                });
                errand.send(Message::Benchmarked { run, feature, answer });
            }),
            Work::Groups { run, columns } => self.benchmarks.queue(move |errand| {
                let answer = store.run(&run).and_then(|run| run.by_groups(&columns));
                errand.send(Message::Done(
                    answer.map(|_| format!("The effects by {columns} are added.")),
                ));
            }),
            Work::Simulate(spec, path) => {
                self.command(move || Message::Done(commands::simulate(&spec, &path)))
            }
            Work::Export(export) => self.command(move || {
                commands::export(&store, export).unwrap_or_else(|error| Message::Done(Err(error)))
            }),
        }
    }

    /// Wakes the watchers afterwards, so that the change shows at once.
    fn command(&mut self, command: impl FnOnce() -> Message + Send + 'static) {
        let watchers = [&self.follower, &self.lister].map(|lane| lane.thread().clone());
        self.commands.queue(move |errand| {
            errand.send(command());
            watchers.iter().for_each(std::thread::Thread::unpark);
        });
    }
}

fn for_questions(run: &Run, is_local: bool) -> Placement {
    let placement = run.placement_for_questions();
    if is_local && placement.slurm.is_some() { Placement::default() } else { placement }
}
