//! File locks as proof of life.
//!
//! The kernel frees a lock when its holder dies, so neither a crash nor a reused process id can
//! make a dead worker look alive.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::files::{Writing, private_file};
use crate::error::{Context, Result};

/// Takes the lock unless another process holds it. It lasts while any copy of the file is open.
pub fn try_take(path: &Path) -> Result<Option<File>> {
    let file = open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if is_held(path) => return Ok(None),
            // Only a viewer's probe was in the way.
            Err(TryLockError::WouldBlock) => std::thread::yield_now(),
            Err(TryLockError::Error(cause)) => return Err(cause).or_failure(|| unsupported(path)),
        }
    }
}

/// Waits for the lock.
pub fn take(path: &Path) -> Result<File> {
    let file = open(path)?;
    file.lock().or_failure(|| unsupported(path))?;
    Ok(file)
}

pub fn is_held(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn open(path: &Path) -> Result<File> {
    private_file().create(true).open(path).writing(path)
}

fn unsupported(path: &Path) -> String {
    format!(
        "CDML_HOME must be on a file system with locks, and {} cannot be locked",
        path.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_and_a_probe_is_not_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        assert!(!is_held(&path));
        let probe = open(&path).unwrap();
        probe.lock_shared().unwrap();
        assert!(!is_held(&path));
        let held = std::thread::scope(|scope| {
            let taker = scope.spawn(|| try_take(&path).unwrap());
            probe.unlock().unwrap();
            taker.join().unwrap().unwrap()
        });
        assert!(is_held(&path) && try_take(&path).unwrap().is_none());
        held.unlock().unwrap();
        assert!(!is_held(&path));
    }
}
