//! Follows a run from the command line until it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::console;
use super::progress::Progress;
use crate::error::{Context, Error, Result};
use crate::runs::{Follower, Run, Status};

/// The end of a worker that this command started cuts the wait short.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// While this lives, the first Ctrl-C or SIGTERM sets a flag, and only the second ends the process.
/// A hang-up always ends it, and leaves the run going.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))
                .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&flag)))
                .or_failure(|| "cannot handle signals".into())?;
        }
        Ok(Self(flag))
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Shows progress, and returns the finished run. An interrupt stops the run.
pub fn for_result(run: &Run, interrupt: Option<&Interrupt>) -> Result<Follower> {
    let mut seen = run.follow()?;
    let mut progress = Progress::new(run.id());
    let is_interrupted = || interrupt.is_some_and(|Interrupt(flag)| flag.load(Relaxed));
    while seen.status.is_live() && !is_interrupted() {
        progress.show(&seen);
        std::thread::park_timeout(BETWEEN_LOOKS);
        seen.poll()?;
    }
    progress.end(&seen);
    if seen.status.is_live() {
        run.stop()?;
        run.await_stop()?;
        seen.poll()?;
    }
    let id = run.id();
    let next = format!("Its work is kept, and `cdml resume {id}` takes it up again.");
    match &seen.status {
        Status::Done => {
            // What follows may need the worker's memory, or delete its folder.
            run.await_worker();
            Ok(seen)
        }
        _ if is_interrupted() => {
            console::tell(&format!("Run {id} is stopped. {next}"));
            Err(Error::Stopped)
        }
        Status::Failed(Error::Failure(cause)) => {
            Err(Error::Failure(format!("{cause}\nRun {id} has failed. {next}")))
        }
        Status::Failed(refusal) => Err(refusal.clone()),
        Status::Interrupted => Err(Error::Failure(format!(
            "run {id} was interrupted: a worker was killed, ran out of memory or time, or lost its \
             machine.\n{next}"
        ))),
        status => Err(Error::Failure(format!("run {id} was {status}. {next}"))),
    }
}
