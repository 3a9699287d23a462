//! A run folder as the place where a job logs, saves and asks whether to go on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::checkpoints::Checkpoints;
use super::run::{CHECKPOINTS, LOGS};
use super::{Run, log};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::fit::Host;

pub struct FolderHost<'a> {
    run: &'a Run,
    pub log: log::Writer,
    pub checkpoints: Checkpoints,
    pub cancel: Arc<AtomicBool>,
    /// Set while the run is paused or waits for cores.
    pub held: AtomicBool,
    pub hurries: AtomicBool,
    /// While a fit is at work, its clock and the moment at which that was read.
    pub clock: Mutex<Option<(log::Clock, Instant)>>,
    /// Kept out of the log: a result has a file of its own.
    pub result: Mutex<Option<Event>>,
}

impl<'a> FolderHost<'a> {
    /// Touches no file until it is used.
    pub fn new(run: &'a Run) -> Self {
        Self {
            log: log::Writer::new(run.path(LOGS)),
            checkpoints: Checkpoints::new(run.path(CHECKPOINTS)),
            run,
            cancel: Arc::default(),
            held: AtomicBool::new(false),
            hurries: AtomicBool::new(false),
            clock: Mutex::default(),
            result: Mutex::default(),
        }
    }

    /// Logs the time more finely than the worker's watch does, for the plots of a short fit.
    fn stamp(&self) {
        let mut last = self.clock.lock().unwrap();
        let Some((clock, read)) = &mut *last else { return };
        let passed = read.elapsed().as_secs_f64();
        if passed > (clock.seconds / 500.0).max(0.002) {
            (clock.seconds, *read) = (clock.seconds + passed, Instant::now());
            self.log.push_clock(*clock);
        }
    }
}

impl Host for FolderHost<'_> {
    fn emit(&self, event: Event) {
        match event {
            Event::Fitted(_) | Event::Studied(_) | Event::Swept(_) => {
                *self.result.lock().unwrap() = Some(event)
            }
            _ => {
                self.stamp();
                self.log.push(&event);
            }
        }
    }

    fn hurries(&self) -> bool {
        self.hurries.load(Relaxed)
    }

    fn proceed(&self) -> Result<()> {
        loop {
            self.log.check()?;
            if self.cancel.load(Relaxed) {
                return Err(Error::Stopped);
            }
            if !self.held.load(Relaxed) {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    fn save(&self, key: &str, bytes: &[u8]) -> Result<()> {
        self.run.confirm()?;
        // Saved work is never done again, so its events would have no second chance.
        self.log.flush()?;
        self.checkpoints.save(key, bytes)
    }

    fn load(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.checkpoints.load(key)
    }

    fn discard(&self, key: &str) {
        if self.run.confirm().is_ok() {
            self.checkpoints.discard(key);
        }
    }
}
