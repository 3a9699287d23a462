//! The order in which one machine's workers get its cores.
//!
//! Each worker holds a locked ticket that names its time of arrival and its threads. It may work
//! once the live tickets before its own leave cores enough.

use std::fs::{self, File};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use super::files::{self, Writing, private_folder};
use super::launch::host_name;
use super::{Store, lock};
use crate::error::Result;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

pub struct Ticket {
    folder: PathBuf,
    name: String,
    threads: usize,
    _lock: File,
}

impl Ticket {
    pub fn take(store: &Store, threads: usize) -> Result<Self> {
        let folder = store.root().join("queue").join(host_name());
        private_folder().recursive(true).create(&folder).writing(&folder)?;
        let arrival = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let name = format!("{arrival:024}-{}-{threads}", std::process::id());
        // An unlocked ticket counts as dead, so it is locked under a name that sorts last.
        let draft = folder.join(format!("new-{name}"));
        let lock = lock::take(&draft)?;
        fs::rename(&draft, folder.join(&name)).writing(&draft)?;
        Ok(Self { folder, name, threads, _lock: lock })
    }

    pub fn is_called(&self, cores: usize) -> bool {
        let mut taken = 0;
        for name in files::names(&self.folder).filter(|name| *name < self.name) {
            let path = self.folder.join(&name);
            if lock::is_held(&path) {
                taken += name.rsplit('-').next().and_then(|n| n.parse().ok()).unwrap_or(cores);
            } else {
                fs::remove_file(path).ok();
            }
            if taken > 0 && taken + self.threads > cores {
                return false;
            }
        }
        true
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        fs::remove_file(self.folder.join(&self.name)).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_share_the_cores_in_order_of_arrival() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path()).unwrap();
        let mut tickets = Vec::from([2, 2, 8, 1].map(|n| Ticket::take(&store, n).unwrap()));
        let called =
            |tickets: &[Ticket]| tickets.iter().map(|t| t.is_called(5)).collect::<Vec<_>>();
        assert_eq!(called(&tickets), [true, true, false, false]);
        tickets.remove(0);
        // What the kernel does for a worker that is killed.
        tickets[0]._lock.unlock().unwrap();
        assert_eq!(called(&tickets[1..]), [true, false]);
    }
}
