//! A handle on one run's folder, and the names of what lies in it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};

use super::brief::Brief;
use super::claim::Claim;
use super::migrate::{self, FORMAT, Part};
use super::record::VERSION;
use super::{Record, Store, files, snapshot};
use crate::error::{Error, Result, refuse};
use crate::event::Event;
use crate::job::Job;

pub const RECORD: &str = "run.json";
pub const RESULT: &str = "result.json";
pub const ROWS: &str = "rows";
pub const LOGS: &str = "logs";
pub const CHECKPOINTS: &str = "checkpoints";
pub const LAUNCHES: &str = "launches";
/// Held by a local worker, or by a command that is starting workers or removing the run.
pub const LOCK: &str = "lock";
pub const KEY: &str = "key";
const NAME: &str = "name";
const NOTE: &str = "note";

/// What `result.json` holds.
#[derive(Serialize, Deserialize)]
pub struct Computed {
    format: u32,
    /// The release that computed it. Format 1 had one release, which the record names.
    pub version: Option<String>,
    pub result: Event,
}

/// A fit or a study in a [`Store`], which any number of programs can watch and steer.
#[derive(Clone, Debug)]
pub struct Run {
    pub(super) store: Store,
    id: String,
    pub(super) folder: PathBuf,
    /// Tells the run from a later one under its id, as after the store is deleted by hand.
    pub(super) key: String,
    /// A new run's lock, which passes to its first worker so that the run never looks dead.
    pub(super) claim: Arc<Mutex<Option<Claim>>>,
    /// Ends with the worker that this handle started.
    pub(super) reaper: Arc<Mutex<Option<JoinHandle<()>>>>,
}

impl Run {
    pub(super) fn new(store: &Store, id: String) -> Self {
        let (claim, reaper) = Default::default();
        let folder = store.runs().join(&id);
        Self { key: key_in(&folder), folder, store: store.clone(), id, claim, reaper }
    }

    /// Fails once the folder is gone, or another run's. What was read before a success was sound.
    pub(super) fn confirm(&self) -> Result<()> {
        if key_in(&self.folder) == self.key && (!self.key.is_empty() || self.folder.exists()) {
            return Ok(());
        }
        Err(Error::Failure(format!("run {} has been removed", self.id)))
    }

    /// The number that commands take.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The name that commands take in place of the id.
    pub fn name(&self) -> Option<String> {
        fs::read_to_string(self.path(NAME)).ok().filter(|name| !name.is_empty())
    }

    /// Names the run. An empty name takes the old one away. Any other run that has the name loses it,
    /// and is returned.
    pub fn rename(&self, name: &str) -> Result<Vec<Self>> {
        self.record()?;
        let name = Self::check_name(name)?;
        // Listed first, so that two runs that are named at once cannot both lose the name.
        let mut former = self.store.named(name)?;
        former.retain(|other| other.id != self.id);
        files::replace(&self.path(NAME), &[name.as_bytes()])?;
        former.iter().try_for_each(|other| files::replace(&other.path(NAME), &[]))?;
        Ok(former)
    }

    /// What its owner has written about it.
    pub fn note(&self) -> Option<String> {
        fs::read_to_string(self.path(NOTE)).ok().filter(|note| !note.is_empty())
    }

    /// Keeps a note with the run, in place of any other. An empty one takes it away.
    pub fn set_note(&self, note: &str) -> Result<()> {
        self.record()?;
        files::replace(&self.path(NOTE), &[note.trim().as_bytes()])
    }

    pub(crate) fn check_name(name: &str) -> Result<&str> {
        let name = name.trim();
        if name.parse::<u64>().is_ok() {
            refuse!("the name {name} would be taken for a run's id: put a letter in it");
        }
        if name.chars().count() > 200 || name.contains(char::is_control) {
            refuse!("a run's name must be one line of at most 200 characters");
        }
        Ok(name)
    }

    /// The job as it was checked when the run was made. Later rules do not judge it again.
    pub(crate) fn job(&self) -> Result<Job> {
        let Record { spec, plan, description, rows, .. } = self.record()?;
        Ok(Job {
            design: snapshot::load(&self.path(ROWS), &rows)?,
            spec,
            plan,
            description,
            piped: None,
        })
    }

    /// A damaged result counts as none, so that resuming writes it again.
    pub(super) fn result(&self) -> Option<Computed> {
        let json = fs::read(self.path(RESULT)).ok()?;
        migrate::read(Part::Result, migrate::format_of(&json).ok()?, &json).ok()
    }

    pub(super) fn store_result(&self, result: Event) -> Result<()> {
        let json =
            files::to_json(&Computed { format: FORMAT, version: Some(VERSION.into()), result })?;
        let Ok(Computed { result, .. }) = serde_json::from_slice(&json) else {
            return Err(Error::Failure("the result holds a number that is not finite".into()));
        };
        Brief::store(self, &result, &json)?;
        files::replace(&self.path(RESULT), &[&json])
    }

    /// The bytes that the run stores, with an even part of the rows that it shares.
    pub(super) fn bytes(&self) -> u64 {
        bytes_under(&self.folder)
    }

    pub(super) fn bytes_of_rows(&self) -> u64 {
        fs::metadata(self.path(ROWS)).map_or(0, |found| share_of(&found))
    }
}

/// Empty for a run of format 1.
fn key_in(folder: &Path) -> String {
    fs::read_to_string(folder.join(KEY)).unwrap_or_default()
}

/// One link is the store's own.
fn share_of(file: &fs::Metadata) -> u64 {
    file.len() / file.nlink().saturating_sub(1).max(1)
}

fn bytes_under(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => bytes_under(&entry.path()),
        Ok(found) => share_of(&found),
        Err(_) => 0,
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
}
