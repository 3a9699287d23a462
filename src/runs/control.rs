//! Starting, pausing, stopping, resuming and removing a run.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use super::files::{self, Writing, private_file, private_folder};
use super::launch::Launch;
use super::run::{CHECKPOINTS, LAUNCHES, LOCK, LOGS};
use super::status::Request;
use super::{Placement, Run, lock, slurm};
use crate::error::{Context, Error, Result};

/// Longer than the 30 seconds that Slurm gives a cancelled job by default.
const LONGEST_STOP: Duration = Duration::from_secs(60);

impl Run {
    /// Starts a detached worker on this machine, which queues behind other runs.
    pub fn start(&self, threads: Option<usize>) -> Result<()> {
        self.launch(&Placement { threads, ..Placement::default() })
    }

    /// Ends a pause, or starts workers where the last ones ran.
    pub fn resume(&self) -> Result<()> {
        self.launch(&Placement { urgent: false, ..self.placement() })
    }

    /// Where the run's last workers ran.
    pub fn placement(&self) -> Placement {
        Launch::all(self).pop().map(|launch| launch.placement).unwrap_or_default()
    }

    /// Sees to it that all unfinished work has a worker, and none has two. A new run that cannot
    /// start is removed.
    pub fn launch(&self, placement: &Placement) -> Result<()> {
        let claim = self.claim.lock().unwrap().take();
        let is_new = claim.is_some();
        let launched = self.launch_with(claim, placement);
        if is_new && launched.is_err() {
            self.remove().ok();
        }
        launched
    }

    fn launch_with(&self, claim: Option<File>, placement: &Placement) -> Result<()> {
        let record = self.record()?;
        self.await_stop()?;
        self.withdraw(Request::Pause)?;
        let claim =
            claim.map_or_else(|| lock::try_take(&self.path(LOCK)), |claim| Ok(Some(claim)))?;
        let Some(claim) = claim.filter(|_| self.result().is_none()) else { return Ok(()) };
        // Archives and version control drop empty folders.
        for folder in [LOGS, CHECKPOINTS, LAUNCHES].map(|name| self.path(name)) {
            private_folder().recursive(true).create(&folder).writing(&folder)?;
        }
        self.upgrade(&record)?;
        self.withdraw(Request::Stop)?;
        match &placement.slurm {
            Some(options) => slurm::submit(self, &record.plan, placement, options),
            None => self.spawn(placement, claim),
        }
    }

    fn spawn(&self, placement: &Placement, claim: File) -> Result<()> {
        if slurm::has_jobs(self)? {
            let id = self.id();
            return Err(Error::Input(format!("run {id} has Slurm jobs: `cdml stop {id}` first")));
        }
        files::clear_unfinished(&self.path(CHECKPOINTS));
        let launch = Launch::create(self, placement, None)?;
        let output = launch.output(0);
        let errors = private_file().create(true).open(&output).writing(&output)?;
        // The lock goes along as standard input, so there is no moment at which it is free.
        let mut worker = (launch.command(self)?.current_dir("/"))
            .stdin(claim)
            .stdout(Stdio::piped())
            .stderr(errors)
            .spawn()
            .or_failure(|| "cannot start a worker".into())?;
        // Until its first line, a hang-up would still take the worker with it.
        let answer = worker.stdout.take().and_then(|out| BufReader::new(out).lines().next()?.ok());
        // A command that waits for the result parks between looks, and need not sleep past the end.
        let starter = thread::current();
        *self.reaper.lock().unwrap() = Some(thread::spawn(move || {
            worker.wait().ok();
            starter.unpark();
        }));
        match answer {
            Some(complaint) if complaint.is_empty() => Ok(()),
            Some(complaint) => Err(Error::Failure(complaint)),
            None => Err(Error::Failure(format!("the worker died: see {}", output.display()))),
        }
    }

    /// Waits for the end of the worker that this handle started, if it started one.
    pub fn await_worker(&self) {
        if let Some(reaper) = self.reaper.lock().unwrap().take() {
            reaper.join().ok();
        }
    }

    pub fn pause(&self) -> Result<()> {
        self.record()?;
        self.request(Request::Pause)
    }

    /// Asks the workers to save their work and end, without waiting for them.
    pub fn stop(&self) -> Result<()> {
        self.record()?;
        self.claim.lock().unwrap().take();
        self.request(Request::Stop)?;
        slurm::cancel(self)
    }

    /// Waits for the workers that were asked to stop, unless someone resumes the run first.
    pub fn await_stop(&self) -> Result<()> {
        let began = Instant::now();
        while self.requests().stop {
            let pause = if lock::is_held(&self.path(LOCK)) {
                Duration::from_millis(5)
            } else if slurm::has_jobs(self)? {
                Duration::from_secs(1)
            } else {
                break;
            };
            if began.elapsed() > LONGEST_STOP {
                let id = self.id();
                return Err(Error::Failure(format!("run {id} was asked to stop, but has not yet")));
            }
            thread::sleep(pause);
        }
        Ok(())
    }

    /// Stops the run and deletes it. A damaged run can be removed, but not one of a newer format.
    pub fn remove(&self) -> Result<()> {
        if let Err(newer @ Error::Input(_)) = self.record() {
            return Err(newer);
        }
        self.claim.lock().unwrap().take();
        // Removing is the cure for a full disk, so nothing here may depend on a write. Workers
        // that miss the request end when they find their folder gone.
        if self.status().is_live() && self.stop().is_ok() {
            self.await_stop()?;
        }
        self.store.delete(self, lock::try_take(&self.path(LOCK)).ok().flatten())
    }
}
