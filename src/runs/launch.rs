//! One start or resumption of a run: where its workers go, and a note from each on how it fares.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{self, Writing, private_file, private_folder};
use super::run::LAUNCHES;
use super::slurm::Array;
use super::{Run, SlurmOptions};
use crate::error::{Error, Result};

const FILE: &str = "launch.json";

/// A note keeps this size from its first write, so that a full disk can still be reported in it.
const NOTE_BYTES: usize = 4096;

/// Where a run's work is done. None of this changes its numbers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    /// Default: every core, or every core that Slurm grants.
    pub threads: Option<usize>,
    /// Starts at once instead of queueing, because a command is waiting for the result.
    pub urgent: bool,
    pub slurm: Option<SlurmOptions>,
}

impl Placement {
    /// The cores that it takes on this machine, unless it goes to a cluster.
    pub fn cores_here(&self) -> Option<usize> {
        self.slurm.is_none().then(|| self.threads.unwrap_or_else(super::cores))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    #[serde(skip)]
    pub number: u64,
    #[serde(skip)]
    pub folder: PathBuf,
    pub placement: Placement,
    /// Absent for the single worker of a local launch, which is element zero.
    pub array: Option<Array>,
}

#[derive(Serialize, Deserialize)]
pub struct Note {
    pub host: String,
    pub pid: u32,
    pub state: WorkerState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    Waiting,
    Working,
    Finished,
    /// Ended by a request or a signal.
    Stopped,
    Refused(String),
    Failed(String),
}

impl WorkerState {
    pub fn after(outcome: &Result<()>) -> Self {
        // JSON takes up to six bytes for a character.
        let shorten = |message: &str| message.chars().take(NOTE_BYTES / 7).collect();
        match outcome {
            Ok(()) => Self::Finished,
            Err(Error::Stopped) => Self::Stopped,
            Err(Error::Input(message)) => Self::Refused(shorten(message)),
            Err(Error::Failure(message)) => Self::Failed(shorten(message)),
        }
    }

    pub fn into_error(self) -> Option<Error> {
        match self {
            Self::Refused(message) => Some(Error::Input(message)),
            Self::Failed(message) => Some(Error::Failure(message)),
            _ => None,
        }
    }
}

impl Launch {
    /// The caller holds the run's lock.
    pub fn create(run: &Run, placement: &Placement, array: Option<Array>) -> Result<Self> {
        let launches = run.path(LAUNCHES);
        let last = files::numbers(&launches).pop().unwrap_or(0);
        let make = |path: &Path| private_folder().create(path);
        let (number, folder) = files::take_number(&launches, last, make)?;
        let launch = Self { number, folder, placement: placement.clone(), array };
        launch.save().map(|()| launch)
    }

    pub fn save(&self) -> Result<()> {
        files::replace(&self.folder.join(FILE), &[&files::to_json(self)?])
    }

    pub fn open(run: &Run, number: u64) -> Option<Self> {
        let folder = run.path(LAUNCHES).join(number.to_string());
        let stored = files::read_json(&folder.join(FILE))?;
        Some(Self { number, folder, ..stored })
    }

    /// Oldest first.
    pub fn all(run: &Run) -> Vec<Self> {
        files::numbers(&run.path(LAUNCHES)).into_iter().filter_map(|n| Self::open(run, n)).collect()
    }

    /// The command that runs one of this launch's workers.
    pub fn command(&self, run: &Run) -> Result<std::process::Command> {
        let program = std::env::current_exe()
            .map_err(|cause| Error::Failure(format!("cannot find the cdml program: {cause}")))?;
        let mut command = std::process::Command::new(program);
        command.arg("worker").arg(run.store.root()).arg(run.id()).arg(self.number.to_string());
        Ok(command)
    }

    /// Where a worker's standard error goes.
    pub fn output(&self, element: usize) -> PathBuf {
        self.folder.join(format!("{element}.out"))
    }

    pub fn note(&self, element: usize) -> Option<Note> {
        files::read_json(&self.note_path(element))
    }

    pub fn write_note(&self, element: usize, state: WorkerState) -> Result<()> {
        let mut bytes =
            files::to_json(&Note { host: host_name(), pid: std::process::id(), state })?;
        bytes.resize(NOTE_BYTES, b' ');
        let path = self.note_path(element);
        let write = |file: File| file.write_all_at(&bytes, 0);
        private_file().create(true).open(&path).and_then(write).writing(&path)
    }

    fn note_path(&self, element: usize) -> PathBuf {
        self.folder.join(format!("{element}.json"))
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
