//! A view of a run that keeps up with its workers by reading the folder.

use std::time::{Duration, Instant};

use super::log::{Detail, Reader};
use super::run::{Computed, LOGS};
use super::slurm::Freshness;
use super::{Record, Run, Status};
use crate::error::{Error, Result};
use crate::event::RunState;

/// A look at a run on a cluster can open a thousand files on a shared server.
const BETWEEN_CLUSTER_LOOKS: Duration = Duration::from_secs(1);

pub struct Follower {
    pub record: Record,
    pub state: RunState,
    /// As in [`Report::versions`](crate::report::Report::versions).
    pub versions: Vec<String>,
    pub status: Status,
    /// Slurm jobs that are held back, or that ended before their work was done.
    pub troubles: Vec<String>,
    /// Seconds of work, without pauses and time in a queue.
    pub elapsed: f64,
    pub seconds_left: Option<f64>,
    run: Run,
    logs: Reader,
    next_look: Instant,
}

impl Run {
    /// Reads the run's whole history so far.
    pub fn follow(&self) -> Result<Follower> {
        self.follow_with(Detail::Curves)
    }

    pub(super) fn follow_with(&self, detail: Detail) -> Result<Follower> {
        let record = self.record()?;
        let mut follower = Follower {
            state: RunState::new(&record.plan),
            versions: vec![record.version.clone()],
            record,
            status: Status::Queued,
            troubles: Vec::new(),
            elapsed: 0.0,
            seconds_left: None,
            run: self.clone(),
            logs: Reader::new(self.path(LOGS), detail),
            next_look: Instant::now(),
        };
        match self.result().filter(|_| detail == Detail::Progress) {
            Some(result) => follower.finish(result),
            None => drop(follower.catch_up(Freshness::Recent)),
        }
        Ok(follower)
    }
}

impl Follower {
    /// Takes in what is new, and says whether there was any. Never waits for a worker or Slurm.
    pub fn poll(&mut self) -> Result<bool> {
        if Instant::now() < self.next_look {
            return Ok(false);
        }
        let changed = self.catch_up(Freshness::AtHand);
        if self.status != Status::Done && self.run.placement().slurm.is_some() {
            self.next_look = Instant::now() + BETWEEN_CLUSTER_LOOKS;
        }
        let name = self.run.name();
        if !self.run.folder.exists() {
            return Err(Error::Failure(format!("run {} has been removed", self.run.id())));
        }
        Ok(std::mem::replace(&mut self.record.name, name) != self.record.name || changed)
    }

    fn finish(&mut self, Computed { version, result, .. }: Computed) {
        if let Some(version) = version {
            self.versions.retain(|other| *other != version);
            self.versions.insert(0, version);
        }
        self.state.apply(result);
        (self.status, self.troubles) = (Status::Done, Vec::new());
    }

    fn catch_up(&mut self, freshness: Freshness) -> bool {
        let before = (self.status.clone(), self.troubles.clone(), self.elapsed);
        // A worker logs, stores its result and ends. Looking in the opposite order misses nothing.
        let mut result = None;
        if self.status != Status::Done {
            (self.status, self.troubles) = self.run.standing(freshness);
            result = self.run.result();
        }
        let mut has_news = false;
        self.logs.read(|event| {
            has_news = true;
            self.state.apply(event);
        });
        for version in self.logs.versions() {
            if !self.versions.contains(version) {
                self.versions.push(version.clone());
            }
        }
        if let Some(result) = result {
            self.finish(result);
        }
        self.elapsed = self.logs.seconds_worked();
        let progress = self.state.progress();
        let can_tell = self.status == Status::Running && progress > 0.0 && self.elapsed > 0.0;
        self.seconds_left = can_tell.then(|| self.elapsed * (1.0 - progress) / progress);
        has_news || before != (self.status.clone(), self.troubles.clone(), self.elapsed)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::runs::Store;

    #[test]
    fn the_logs_of_the_first_format_give_their_curves_and_trials() {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
        let follow = |id| Store::at(&fixtures).unwrap().run(id).unwrap().follow().unwrap();
        let fit = follow("1");
        assert!(fit.elapsed > 0.0);
        assert_eq!(fit.state.live.folds.len(), 2);
        for fold in fit.state.live.folds.values() {
            assert!(fold.sums.estimate().is_some());
            assert_eq!(fold.curves.last().unwrap().gamma, 1.0);
            assert!(fold.curves.iter().all(|curve| curve.validation[1].points().len() > 1));
        }
        assert_eq!(follow("3").state.trials.len(), 3);
    }
}
