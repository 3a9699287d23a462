//! Does all training: as a process or a thread on this machine, or as an element of a Slurm array.

mod watch;

use std::fs::{self, File};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use self::watch::Watch;
use super::claim::{Claim, Mark};
use super::host::FolderHost;
use super::launch::{Launch, WorkerState};
use super::run::{CHECKPOINTS, LOCK, RECORD, RESULT, ROWS};
use super::shelf::{FolderShelf, LAYOUT};
use super::{Run, files, memory, queue, slurm};
use crate::data;
use crate::error::{Context, Error, Result, refuse};
use crate::fit::Host;
use crate::job;

/// How often a worker writes its log and reads requests: on a cluster, many share one server.
const LOCAL_TICK: Duration = Duration::from_millis(50);
const CLUSTER_TICK: Duration = Duration::from_secs(1);
/// How often saved work is forced to the disk. A short fit never pays for it.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);
const NICENESS: i32 = 10;

/// Does one worker's part of a launch, and leaves the outcome in its note. `key` is that of the run
/// for which the worker was started.
pub fn work(run: &Run, launch: &str, key: Option<&str>) -> Result<()> {
    let is_ours = key.is_none_or(|key| key == run.key);
    let Some(launch) = Launch::open(run, launch.into()).filter(|_| is_ours) else {
        refuse!("run {} has no launch {launch}: use `cdml resume`", run.id());
    };
    let host = FolderHost::new(run);
    let worker = Worker::new(run, &launch, &host)?;
    let mut watch = Watch::new(&worker);
    let mut mark = None;
    let ready = worker.detach().and_then(|()| {
        mark = worker.has_inherited_lock().then(|| Mark::new(&run.path(LOCK))).transpose()?;
        watch.tick()
    });
    if worker.is_process() && launch.array.is_none() {
        let complaint = ready.as_ref().err().map(Error::to_string).unwrap_or_default();
        writeln!(std::io::stdout(), "{complaint}").ok();
    }
    let outcome = ready.and_then(|()| worker.work_under(watch));
    run.confirm()?;
    host.log.close().ok();
    if launch.exists() {
        launch.write_note(worker.element, WorkerState::after(&outcome)).ok();
    }
    outcome
}

struct Worker<'a> {
    run: &'a Run,
    launch: &'a Launch,
    host: &'a FolderHost<'a>,
    element: usize,
    threads: usize,
}

impl<'a> Worker<'a> {
    fn new(run: &'a Run, launch: &'a Launch, host: &'a FolderHost<'a>) -> Result<Self> {
        let (element, cores) = match &launch.array {
            Some(array) => slurm::allocation(array)?,
            None => (0, queue::cores()),
        };
        Ok(Self { run, launch, host, element, threads: launch.placement.threads.unwrap_or(cores) })
    }

    /// A thread of someone's program must leave that program as it is.
    fn is_process(&self) -> bool {
        self.run.store.program.is_some()
    }

    fn has_inherited_lock(&self) -> bool {
        self.is_process() && self.launch.array.is_none() && self.launch.question.is_none()
    }

    /// Leaves the terminal and yields to other users, before there are threads to inherit neither.
    fn detach(&self) -> Result<()> {
        if !self.is_process() {
            return Ok(());
        }
        memory::reuse_large_blocks();
        let is_local = self.launch.array.is_none();
        let has_session = is_local && rustix::process::setsid().is_ok();
        // Someone sits waiting for the answer to a question.
        if is_local && self.launch.question.is_none() {
            if has_session {
                // Linux may weigh whole sessions against each other, and then ignores niceness.
                fs::write("/proc/self/autogroup", NICENESS.to_string()).ok();
            }
            // A worker that another has started is nice already.
            let own = rustix::process::getpriority_process(None).unwrap_or(0);
            rustix::process::nice((NICENESS - own).max(0)).ok();
        }
        for signal in [SIGTERM, SIGINT] {
            signal_hook::flag::register(signal, Arc::clone(&self.host.cancel))
                .or_failure(|| "cannot handle signals".into())?;
        }
        Ok(())
    }

    fn work_under(&self, mut watch: Watch) -> Result<()> {
        let tick = if self.launch.array.is_some() { CLUSTER_TICK } else { LOCAL_TICK };
        let ((keep_watching, watching), (keep_syncing, syncing)) =
            (mpsc::channel(), mpsc::channel());
        std::thread::scope(|scope| {
            let watcher = scope.spawn(move || {
                let mut fault = Ok(());
                while lasts(&watching, tick) {
                    fault = fault.and(watch.tick());
                    self.host.cancel.fetch_or(fault.is_err(), Relaxed);
                }
                watch.log_time();
                fault
            });
            scope.spawn(move || self.keep_synced(&syncing));
            let outcome = catch_unwind(AssertUnwindSafe(|| self.compute())).unwrap_or_else(|_| {
                let output = self.launch.output(self.element);
                Err(Error::Failure(format!("cdml has a bug: see {}", output.display())))
            });
            drop(keep_watching);
            let watched = watcher.join().expect("the watch does not panic");
            let outcome = outcome.or_else(|error| watched.and(Err(error))).and_then(|finishing| {
                self.run.confirm()?;
                self.host.log.flush()?;
                if let Some(result) = self.host.result.lock().unwrap().take() {
                    self.run.store_result(result)?;
                }
                drop(finishing);
                Ok(())
            });
            drop(keep_syncing);
            outcome
        })
    }

    /// Returns the lock that an element holds until it has stored the result.
    fn compute(&self) -> Result<Option<Claim>> {
        // A queued run takes no memory.
        self.host.proceed()?;
        let stored = self.run.job()?;
        if self.launch.array.is_none() {
            data::check_fit_memory(&stored.design, &stored.plan, self.threads)?;
        }
        let (shelf, units) = (FolderShelf::new(self.run, self.host), job::units(&stored.plan));
        let job = stored.on(self.host, self.threads).with(&shelf);
        if let Some(question) = &self.launch.question {
            return job.answer(question).map(|()| None);
        }
        let Some(array) = &self.launch.array else {
            job.run(&units)?;
            return job.finish().map(|()| None);
        };
        for &unit in &array.elements[self.element] {
            let _mine = Claim::take(&self.run.path(CHECKPOINTS).join(format!(".lock-{unit}")))?;
            job.run(&[unit])?;
        }
        // Elements pass here one by one, so the last of them sees everyone's work.
        let finishing = Claim::take(&self.run.path(CHECKPOINTS).join(".lock-finish"))?;
        // Listing the folder makes an NFS client forget which files it found absent.
        files::names(&self.run.path(CHECKPOINTS)).next();
        // A hurried fit waits for its first repeat alone.
        for &unit in units[..if self.host.hurries() { 1 } else { units.len() }].iter().rev() {
            if !job::is_done(self.host, &stored.plan, unit)? {
                return Ok(None);
            }
        }
        if self.run.result().is_none() {
            job.finish()?;
        }
        Ok(Some(finishing))
    }

    fn keep_synced(&self, alive: &Receiver<()>) {
        let mut is_alive = lasts(alive, SYNC_INTERVAL);
        let mut is_due = is_alive;
        while is_due {
            self.host.checkpoints.sync();
            let rows = files::names(&self.run.folder).filter(|name| name.starts_with(ROWS));
            for name in rows.chain([RECORD, LAYOUT, RESULT, "."].map(String::from)) {
                File::open(self.run.path(&name)).and_then(|file| file.sync_all()).ok();
            }
            is_due = is_alive;
            is_alive = lasts(alive, SYNC_INTERVAL);
        }
    }
}

/// Waits out the interval, unless the sender is dropped first.
fn lasts(alive: &Receiver<()>, interval: Duration) -> bool {
    alive.recv_timeout(interval) == Err(RecvTimeoutError::Timeout)
}
