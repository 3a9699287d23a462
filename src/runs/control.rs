//! Starting, pausing, stopping, hurrying, resuming and removing a run.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::claim::Claim;
use super::files::{self, Writing, private_file};
use super::launch::Launch;
use super::queue::{self, Line};
use super::run::{CHECKPOINTS, LOCK};
use super::status::Request;
use super::{Placement, Run, slurm, worker};
use crate::error::{Context, Error, Result, refuse};
use crate::job;

/// Longer than the 30 seconds that Slurm gives a cancelled job by default.
const LONGEST_STOP: Duration = Duration::from_secs(60);

impl Run {
    /// Where the run's last workers ran.
    pub fn placement(&self) -> Placement {
        Launch::all(self).pop().map(|launch| launch.placement).unwrap_or_default()
    }

    /// Starts a new run, or removes it if it cannot start. A stop or a pause that came since it
    /// was made stands.
    pub(crate) fn launched(self, placement: &Placement) -> Result<Self> {
        let claim = self.claim.lock().unwrap().take().expect("a new run holds its lock");
        if let Err(error) = self.launch(claim, placement) {
            self.remove().ok();
            return Err(error);
        }
        Ok(self)
    }

    /// Ends a pause, or starts workers where the last ones ran.
    pub fn resume(&self) -> Result<()> {
        self.resume_on(&Placement { urgent: false, ..self.placement() })
    }

    /// Sees to it that all unfinished work has a worker, and none has two.
    pub fn resume_on(&self, placement: &Placement) -> Result<()> {
        self.record()?;
        if self.result().is_some() {
            return Ok(());
        }
        // Only a stop that came before this is taken back, and before the run looks alive again.
        if self.await_stop()? {
            queue::unpark(self);
            self.withdraw(Request::Stop)?;
        }
        self.withdraw(Request::Pause)?;
        if queue::is_parked(self) {
            return Ok(());
        }
        let claim = Claim::try_take(&self.path(LOCK))?.filter(|_| self.result().is_none());
        claim.map_or(Ok(()), |claim| self.launch(claim, placement))
    }

    fn launch(&self, claim: Claim, placement: &Placement) -> Result<()> {
        let (id, record) = (self.id(), self.record()?);
        queue::unpark(self);
        if let Some(options) = &placement.slurm {
            let Some(units) = slurm::missing_units(self, &record.plan)? else { return Ok(()) };
            self.upgrade(&record)?;
            slurm::submit(self, &mut Launch::create(self, placement, None)?, options, &units)?;
            // A stop that came meanwhile found no jobs to cancel.
            return if self.requests().stop { slurm::cancel(&Launch::all(self)) } else { Ok(()) };
        }
        if slurm::has_jobs(self)? {
            refuse!("run {id} has Slurm jobs: `cdml stop {id}` first");
        }
        self.upgrade(&record)?;
        files::clear_unfinished(&self.path(CHECKPOINTS));
        let launch = Launch::create(self, placement, None)?;
        let line = Line::here(&self.store, job::is_quick(&record.plan, &record.description))?;
        let claim = if placement.urgent { Some(claim) } else { line.park(self, claim)? };
        if claim.is_some() {
            *self.reaper.lock().unwrap() = Some(self.spawn(&launch, claim)?);
        }
        Ok(())
    }

    /// Starts a worker on this machine, which holds the claim. Returns a thread that ends with it.
    pub(super) fn spawn(&self, launch: &Launch, claim: Option<Claim>) -> Result<JoinHandle<()>> {
        // Whoever waits parks between looks, and need not sleep past the end.
        let starter = thread::current();
        let Some(mut command) = launch.command(self) else {
            let (run, name) = (Self::new(&self.store, self.id().into()), launch.name.clone());
            let key = self.key.clone();
            return Ok(thread::spawn(move || {
                worker::work(&run, &name, Some(&key)).ok();
                drop(claim);
                starter.unpark();
            }));
        };
        let (output, program) = (launch.output(0), command.get_program().display().to_string());
        let unstarted = || format!("cannot start {program} as a worker");
        let errors = private_file().create(true).open(&output).writing(&output)?;
        // The lock goes along as standard input, so there is no moment at which it is free.
        let lock = claim.as_ref().map(|claim| claim.lock.try_clone()).transpose();
        command.stdin(lock.or_failure(unstarted)?.map_or_else(Stdio::null, Stdio::from));
        command.current_dir("/").stdout(Stdio::piped()).stderr(errors);
        loop {
            let mut worker = command.spawn().or_failure(unstarted)?;
            let line = |out| BufReader::new(out).lines().next()?.ok();
            if let Some(complaint) = worker.stdout.take().and_then(line) {
                claim.into_iter().for_each(Claim::hand_over);
                let reaper = thread::spawn(move || {
                    worker.wait().ok();
                    starter.unpark();
                });
                return if complaint.is_empty() {
                    Ok(reaper)
                } else {
                    Err(Error::Failure(complaint))
                };
            }
            // Until its first line, a worker shares the signals that are meant for this command.
            if !matches!(worker.wait().or_failure(unstarted)?.signal(), Some(SIGINT | SIGTERM)) {
                return Err(Error::Failure(format!("the worker died: see {}", output.display())));
            }
        }
    }

    /// Waits for the end of the worker that this handle started, if it started one.
    pub(super) fn await_worker(&self) {
        if let Some(reaper) = self.reaper.lock().unwrap().take() {
            reaper.join().ok();
        }
    }

    /// Holds the run's work in memory, and gives its cores to the next run.
    pub fn pause(&self) -> Result<()> {
        self.record()?;
        let status = self.status();
        if !status.is_live() {
            refuse!("run {} is {status}, so there is nothing to pause", self.id());
        }
        self.request(Request::Pause)
    }

    /// Has a fit end as soon as it can give an estimate from what it has learned, even one that is
    /// paused or stopped. Its result says that it did.
    pub fn finish_now(&self) -> Result<()> {
        if let Some(kind) = self.record()?.plan.of_many_fits() {
            refuse!("run {} is a {kind}, whose figures so far `cdml attach` shows", self.id());
        }
        if self.result().is_some() {
            return Ok(());
        }
        self.request(Request::Finish)?;
        queue::unpark(self);
        self.resume_on(&Placement { urgent: true, ..self.placement() })
    }

    /// Ends the run's workers and cancels its Slurm jobs. The work is kept.
    pub fn stop(&self) -> Result<()> {
        self.request_stop()?;
        self.await_stop().map(drop)
    }

    /// The same, without waiting for the workers to save their work.
    pub fn request_stop(&self) -> Result<()> {
        self.record()?;
        Launch::questions(self).iter().for_each(Launch::withdraw);
        if self.result().is_some() {
            return Ok(());
        }
        self.request(Request::Stop)?;
        slurm::cancel(&Launch::all(self))
    }

    /// Whether the run has stopped, once the workers that were asked to have ended. False if nobody
    /// asked, or someone resumed it first.
    pub(crate) fn await_stop(&self) -> Result<bool> {
        let began = Instant::now();
        while self.requests().stop {
            self.confirm()?;
            let pause = if Claim::is_held(&self.path(LOCK)) {
                Duration::from_millis(5)
            } else if slurm::has_jobs(self)? {
                Duration::from_secs(1)
            } else {
                return Ok(true);
            };
            if began.elapsed() > LONGEST_STOP {
                let id = self.id();
                return Err(Error::Failure(format!("run {id} was asked to stop, but has not yet")));
            }
            thread::sleep(pause);
        }
        Ok(false)
    }

    /// Stops the run and deletes it. A damaged run can be removed, but not one of a newer format.
    pub fn remove(&self) -> Result<()> {
        if let Err(newer @ Error::Input(_)) = self.record() {
            return Err(newer);
        }
        self.confirm()?;
        Launch::questions(self).iter().for_each(Launch::withdraw);
        // Removing is the cure for a full disk, so nothing here may depend on a write. Workers
        // that miss the request end when they find their folder gone.
        if self.status().is_live() && self.request_stop().is_ok() {
            self.await_stop()?;
        }
        self.store.delete(self, Claim::try_take(&self.path(LOCK)).ok().flatten())
    }
}

#[cfg(test)]
mod tests {
    use crate::data::SAMPLES;
    use crate::job::{Job, Rows};
    use crate::runs::{Placement, Status, Store};

    #[test]
    fn a_request_between_a_runs_making_and_its_start_stands() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path()).unwrap();
        let make = || store.create(Job::new(&SAMPLES[0].spec(), Rows::Named, None)?, None);
        let [stopped, paused] = [make().unwrap(), make().unwrap()];
        store.run("1").unwrap().request_stop().unwrap();
        store.run("2").unwrap().pause().unwrap();
        for (run, status) in [(stopped, Status::Stopped), (paused, Status::Paused)] {
            let run = run.launched(&Placement::default()).unwrap();
            run.await_stop().unwrap();
            assert_eq!(run.status(), status);
            run.remove().unwrap();
        }
    }
}
