//! What a job needs from the place where it runs.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::pool::locked;
use crate::error::{Error, Result};
use crate::event::Event;

/// A run folder, or memory. Every method is called from several threads at once.
pub trait Host: Sync {
    /// Must not wait for a screen. A failure to record the event surfaces in [`Host::proceed`].
    fn emit(&self, event: Event);

    /// Called between short slices of work. Blocks while the job is paused, and returns
    /// [`Error::Stopped`](crate::error::Error::Stopped) once it should end.
    fn proceed(&self) -> Result<()>;

    /// Whether the fit has been asked to finish from what it has learned. Once true, it stays so.
    fn hurries(&self) -> bool {
        false
    }

    /// False where only the estimate is wanted, and so no work is done that would just be shown.
    fn is_watched(&self) -> bool {
        true
    }

    /// Stores a checkpoint whole or not at all, in place of any other under the key. Keys are made
    /// of ASCII letters, digits, `.`, `_` and `-`.
    fn save(&self, key: &str, bytes: &[u8]) -> Result<()>;

    /// `None` when the checkpoint is absent or damaged, so that its work is done again.
    fn load(&self, key: &str) -> Result<Option<Vec<u8>>>;

    /// Frees a checkpoint, if it exists.
    fn discard(&self, key: &str);
}

/// A host that keeps checkpoints in memory and hands each event to a function, which may stop the job.
pub struct InMemory<F> {
    listener: Mutex<F>,
    checkpoints: Mutex<HashMap<String, Vec<u8>>>,
    stopped: AtomicBool,
}

impl<F: FnMut(Event) -> ControlFlow<()> + Send> InMemory<F> {
    pub fn new(listener: F) -> Self {
        let listener = Mutex::new(listener);
        Self { listener, checkpoints: Mutex::default(), stopped: false.into() }
    }
}

impl<F: FnMut(Event) -> ControlFlow<()> + Send> Host for InMemory<F> {
    fn emit(&self, event: Event) {
        if locked(&self.listener)(event).is_break() {
            self.stopped.store(true, Ordering::Relaxed);
        }
    }

    fn proceed(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }

    fn save(&self, key: &str, bytes: &[u8]) -> Result<()> {
        locked(&self.checkpoints).insert(key.into(), bytes.into());
        Ok(())
    }

    fn load(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(locked(&self.checkpoints).get(key).cloned())
    }

    fn discard(&self, key: &str) {
        locked(&self.checkpoints).remove(key);
    }
}
