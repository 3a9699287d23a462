//! Keeps the dashboard up with one run, and with the list of all runs, by reading their folders.

use std::time::{Duration, Instant};

use super::lane::Errand;
use crate::error::Result;
use crate::report;
use crate::runs::{Follower, Results, Roster, Run, Status, Store, Summary};
use crate::tui::state::{LiveRun, Message, RunCard, RunView};

pub fn follow(store: &Store, id: &str, errand: &Errand) {
    if let Err(error) = keep_following(store, id, errand) {
        errand.send(Message::Followed(id.into(), Err(error)));
    }
}

fn keep_following(store: &Store, id: &str, errand: &Errand) -> Result<()> {
    let run = store.run(id)?;
    let mut follower = run.follow()?;
    let send = |follower: &Follower, change: &Option<String>| {
        errand.send(Message::Followed(id.into(), Ok(view(&run, follower, change).into())));
    };
    send(&follower, &None);
    // It reads the whole file, so it waits until the workers no longer need the cores.
    let mut data_change = None;
    let opened = Instant::now();
    loop {
        if !follower.status.is_live() && data_change.is_none() {
            send(&follower, data_change.insert(run.data_change()));
        }
        let milliseconds = match follower.status {
            Status::Queued | Status::Running if opened.elapsed().as_secs() < 1 => 25,
            Status::Queued | Status::Running => 120,
            _ => 500,
        };
        if !errand.rest(Duration::from_millis(milliseconds)) {
            return Ok(());
        }
        if follower.poll()? {
            send(&follower, &data_change.clone().flatten());
        }
    }
}

fn view(run: &Run, follower: &Follower, data_change: &Option<String>) -> RunView {
    let Results { record, state, versions, .. } = follower.results.clone();
    RunView {
        id: run.id().into(),
        placement: run.placement(),
        jobs: follower.jobs.clone(),
        name: record.name.clone(),
        plan: record.plan.clone(),
        versions,
        spec: record.spec.pinned_to(&record.plan),
        description: record.description.clone(),
        state,
        status: follower.status.clone(),
        elapsed: follower.elapsed,
        seconds_left: follower.seconds_left,
        troubles: follower.troubles.iter().chain(data_change).cloned().collect(),
        answers: Vec::new(),
    }
}

/// Reports the runs that are going and, with `all`, every run.
pub fn list(store: &Store, roster: &mut Roster, all: bool, errand: &Errand) {
    let (mut going, mut before) = (None, None);
    loop {
        let began = Instant::now();
        let outcome = roster.refresh(store);
        let cost = began.elapsed();
        let live = roster.runs.iter().filter(|run| run.status.is_live());
        let live = Vec::from_iter(live.map(|run| LiveRun {
            id: run.id.clone(),
            status: run.status.clone(),
            progress: run.progress,
        }));
        if going.as_ref() != Some(&live) {
            errand.send(Message::Live(going.insert(live).clone()));
        }
        let state = outcome.clone().map(drop);
        if all && (before.replace(state.clone()) != Some(state.clone()) || outcome == Ok(true)) {
            let cards = || roster.runs.iter().cloned().map(card).collect();
            errand.send(Message::Listed(state.map(|()| cards())));
        }
        // A long queue or history is read less often, so that watching it stays cheap.
        let least = Duration::from_millis(if all { 400 } else { 1000 });
        if !errand.rest((100 * cost).clamp(least, Duration::from_secs(5))) {
            return;
        }
    }
}

fn card(run: Summary) -> RunCard {
    let Summary { id, status, record, progress, estimate, ignores_gamma, is_early, bytes, .. } =
        run;
    let created = record.as_ref().map(|record| report::local_time(record.created));
    let sweep = record.as_ref().and_then(|record| record.plan.sweep.clone());
    let (name, note, spec, description) = record
        .map(|own| (own.name, own.note, Some(own.spec.pinned_to(&own.plan)), own.description))
        .unwrap_or_default();
    RunCard {
        id,
        name,
        note,
        spec,
        sweep,
        description,
        status,
        progress,
        estimate,
        ignores_gamma,
        is_early,
        bytes,
        created: created.unwrap_or_default(),
    }
}
