//! A run's checkpoints: one file each, closed by a checksum.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_64;

use super::files;
use crate::error::{Context, Result};

pub struct Checkpoints {
    folder: PathBuf,
    unsynced: Mutex<Vec<PathBuf>>,
}

impl Checkpoints {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, unsynced: Mutex::default() }
    }

    pub fn save(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(key);
        files::replace(&path, &[bytes, &xxh3_64(bytes).to_le_bytes()])?;
        self.unsynced.lock().unwrap().push(path);
        Ok(())
    }

    /// `None` when the checkpoint is absent or damaged.
    pub fn load(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let path = self.folder.join(key);
        let mut bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.or_failure(|| format!("cannot read {}", path.display()))?,
        };
        let checksum = bytes.split_off(bytes.len().saturating_sub(8));
        Ok((checksum == xxh3_64(&bytes).to_le_bytes()).then_some(bytes))
    }

    pub fn discard(&self, key: &str) {
        fs::remove_file(self.folder.join(key)).ok();
    }

    pub fn clear(&self, prefix: &str) {
        let keys = files::names(&self.folder).filter(|key| key.starts_with(prefix));
        keys.for_each(|key| self.discard(&key));
    }

    /// Makes what was saved so far outlast a power cut. Slow, so training never waits for it.
    pub fn sync(&self) {
        let paths = std::mem::take(&mut *self.unsynced.lock().unwrap());
        for path in paths.iter().chain([&self.folder]) {
            File::open(path).and_then(|file| file.sync_all()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_that_is_cut_or_altered_counts_as_absent() {
        let folder = tempfile::tempdir().unwrap();
        let checkpoints = Checkpoints::new(folder.path().into());
        checkpoints.save("task", b"weights").unwrap();
        assert_eq!(checkpoints.load("task").unwrap().unwrap(), b"weights");
        let path = folder.path().join("task");
        let whole = fs::read(&path).unwrap();
        for place in 0..whole.len() {
            let mut altered = whole.clone();
            altered[place] ^= 1;
            for damaged in [&whole[..place], &altered] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(checkpoints.load("task").unwrap(), None);
            }
        }
    }
}
