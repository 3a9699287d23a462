//! A view of a run that keeps up with its workers by reading the folder.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::launch::Launch;
use super::log::{Detail, Reader};
use super::run::{Computed, LOGS};
use super::slurm::{self, Freshness};
use super::{Progress, Results, Run, Status};
use crate::error::{Error, Result, refuse};

/// The end of a worker that this thread started cuts the wait short.
pub const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// A look at a run on a cluster can open a thousand files on a shared server.
const BETWEEN_CLUSTER_LOOKS: Duration = Duration::from_secs(1);

/// A run as it was last seen.
pub struct Follower {
    /// Where it stands.
    pub status: Status,
    /// Slurm jobs that are held back, or that ended before their work was done.
    pub troubles: Vec<String>,
    /// Seconds of work, without pauses and time in a queue.
    pub elapsed: f64,
    /// A guess, while it is running.
    pub seconds_left: Option<f64>,
    /// What Slurm last said of an unfinished run's jobs.
    pub(crate) jobs: Option<String>,
    /// All that has come so far.
    pub(crate) results: Results,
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
        let mut follower = Follower {
            results: Results::new(self.id(), self.record()?),
            status: Status::Queued,
            troubles: Vec::new(),
            jobs: None,
            elapsed: 0.0,
            seconds_left: None,
            run: self.clone(),
            logs: Reader::new(self.path(LOGS), detail),
            next_look: Instant::now(),
        };
        if let (Some(sweep), Detail::Curves) = (&mut follower.results.state.sweep, detail) {
            sweep.layout = self.layout()?.into();
        }
        match self.result().filter(|_| detail == Detail::Progress) {
            Some(result) => follower.finish(result),
            None => drop(follower.catch_up(Freshness::Recent)),
        }
        self.confirm().map(|()| follower)
    }

    /// Refuses a run that has no result.
    pub(super) fn finished(&self) -> Result<Follower> {
        let seen = self.follow()?;
        let (id, status) = (self.id(), &seen.status);
        let next = if status.is_live() { "attach" } else { "resume" };
        if *status != Status::Done {
            refuse!("run {id} has no result yet, as it is {status}: see `cdml {next} {id}`");
        }
        Ok(seen)
    }

    /// Waits for the run's results. Fails if it ends without them.
    pub fn wait(&self) -> Result<Results> {
        self.wait_watched(|_| ControlFlow::Continue(()))
    }

    /// The same, and calls `watch` about ten times a second. If it breaks, the run is stopped with
    /// its work kept, and this ends with [`Error::Stopped`].
    pub fn wait_watched(
        &self,
        mut watch: impl FnMut(&Follower) -> ControlFlow<()>,
    ) -> Result<Results> {
        let mut seen = self.follow()?;
        while watch(&seen).is_continue() || seen.status == Status::Done {
            if !seen.status.is_live() {
                // What follows may need the worker's memory, or delete its folder.
                self.await_worker();
                return seen.outcome();
            }
            std::thread::park_timeout(BETWEEN_LOOKS);
            seen.poll()?;
        }
        self.stop()?;
        self.finished().map(|seen| seen.results).or(Err(Error::Stopped))
    }
}

impl Follower {
    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.results.progress()
    }

    /// Takes in what is new, and says whether there was any. Never waits for a worker or Slurm.
    pub fn poll(&mut self) -> Result<bool> {
        if Instant::now() < self.next_look {
            return Ok(false);
        }
        let changed = self.catch_up(Freshness::AtHand);
        let jobs =
            (self.status != Status::Done).then(|| slurm::jobs(&Launch::all(&self.run))).flatten();
        let changed = std::mem::replace(&mut self.jobs, jobs) != self.jobs || changed;
        if self.jobs.is_some() {
            self.next_look = Instant::now() + BETWEEN_CLUSTER_LOOKS;
        }
        let (name, known) = (self.run.name(), &mut self.results.record.name);
        self.run.confirm()?;
        Ok(std::mem::replace(known, name) != *known || changed)
    }

    fn outcome(self) -> Result<Results> {
        let id = self.run.id();
        let ending = match self.status {
            Status::Done => return Ok(self.results),
            Status::Failed(Error::Failure(cause)) => format!("{cause}\nRun {id} has failed. "),
            Status::Failed(refusal) => return Err(refusal),
            Status::Interrupted => format!(
                "run {id} was interrupted: a worker was killed, ran out of memory or time, or lost \
                 its machine.\n"
            ),
            status => format!("run {id} was {status}. "),
        };
        Err(Error::Failure(format!(
            "{ending}Its work is kept, and `cdml resume {id}` takes it up again."
        )))
    }

    fn finish(&mut self, Computed { version, result, .. }: Computed) {
        let Results { state, versions, .. } = &mut self.results;
        if let Some(version) = version {
            versions.retain(|other| *other != version);
            versions.insert(0, version);
        }
        state.apply(result);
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
            self.results.state.apply(event);
        });
        for version in self.logs.versions() {
            if !self.results.versions.contains(version) {
                self.results.versions.push(version.clone());
            }
        }
        if let Some(result) = result {
            self.finish(result);
        }
        self.elapsed = self.logs.seconds_worked();
        let progress = self.results.state.progress();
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
        assert_eq!(fit.results.state.live.folds.len(), 2);
        for fold in fit.results.state.live.folds.values() {
            assert!(fold.sums.estimate().is_some());
            assert_eq!(fold.curves.last().unwrap().gamma, 1.0);
            assert!(fold.curves.iter().all(|curve| curve.validation[1].points().len() > 1));
        }
        assert_eq!(follow("3").results.state.trials.len(), 3);
    }
}
