//! What a job needs from the place where it runs.

use crate::error::Result;
use crate::event::Event;

/// A run folder, or memory. Every method is called from several threads at once.
pub trait Host: Sync {
    /// Must not wait for a screen. A failure to record the event surfaces in [`Host::proceed`].
    fn emit(&self, event: Event);

    /// Called between short slices of work. Blocks while the job is paused, and returns
    /// [`Error::Stopped`](crate::error::Error::Stopped) once it should end.
    fn proceed(&self) -> Result<()>;

    /// Stores a checkpoint whole or not at all, in place of any other under the key. Keys are made
    /// of ASCII letters, digits, `.`, `_` and `-`.
    fn save(&self, key: &str, bytes: &[u8]) -> Result<()>;

    /// `None` when the checkpoint is absent or damaged, so that its work is done again.
    fn load(&self, key: &str) -> Result<Option<Vec<u8>>>;

    /// Frees a checkpoint, if it exists.
    fn discard(&self, key: &str);
}
