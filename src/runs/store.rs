//! The folder of all runs: making, finding, listing and deleting them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{self, Writing, private_folder};
use super::log::Detail;
use super::run::{CHECKPOINTS, LAUNCHES, LOCK, LOGS, RECORD, ROWS};
use super::source::Source;
use super::{Record, Run, Status, lock, memory, snapshot};
use crate::error::{Context, Error, Result, refuse};
use crate::infer::Estimate;
use crate::job::Job;
use crate::report;

/// Starts the name of a run's folder until it is complete.
const DRAFT: &str = ".draft-";
/// Starts the name of a removed run's empty folder, which keeps its id from being given again.
const REMOVED: &str = ".removed-";

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// One line of a list of runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub id: String,
    pub status: Status,
    /// Absent when the run is damaged or from a newer release, as its status then says.
    pub record: Option<Record>,
    /// As in [`Follower::troubles`](super::Follower::troubles).
    pub troubles: Vec<String>,
    pub progress: f64,
    /// A finished fit's estimate.
    pub estimate: Option<Estimate>,
    /// Whether it is a finished fit whose γ is above zero.
    pub is_coordinated: bool,
    pub bytes: u64,
}

impl Store {
    /// The store at `$CDML_HOME`, or in the platform's data folder. Makes nothing.
    pub fn open() -> Result<Self> {
        let chosen = std::env::var_os("CDML_HOME").filter(|home| !home.is_empty());
        match chosen.map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("cdml"))) {
            Some(root) => Self::at(&root),
            None => refuse!("there is no home folder to keep runs in: set CDML_HOME"),
        }
    }

    pub fn at(root: &Path) -> Result<Self> {
        let found = std::path::absolute(root);
        Ok(Self { root: found.or_failure(|| format!("cannot find {}", root.display()))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    fn snapshots(&self) -> PathBuf {
        self.root.join("snapshots")
    }

    /// Every run, newest first.
    pub fn all(&self) -> Result<Vec<Run>> {
        let runs = self.runs();
        match fs::read_dir(&runs) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            found => drop(found.or_failure(|| format!("cannot read {}", runs.display()))?),
        }
        Ok(files::numbers(&runs).iter().rev().map(|id| Run::new(self, id.to_string())).collect())
    }

    /// Newest first.
    pub fn list(&self) -> Result<Vec<Summary>> {
        Ok(self.all()?.iter().filter_map(summarise).collect())
    }

    pub fn run(&self, id_or_name: &str) -> Result<Run> {
        let mut found = match id_or_name.parse::<u64>() {
            Ok(id) => vec![Run::new(self, id.to_string())],
            Err(_) => {
                let is_named = |run: &Run| run.name().is_some_and(|name| name == id_or_name);
                self.all()?.into_iter().filter(is_named).collect()
            }
        };
        if found.len() > 1 {
            let ids = found.iter().map(Run::id).collect::<Vec<_>>().join(", ");
            refuse!("several runs are named {id_or_name}: use one of the ids {ids}");
        }
        match found.pop().filter(|run| run.folder.is_dir()) {
            Some(run) => Ok(run),
            None => refuse!(
                "there is no run {id_or_name} in {}: `cdml runs` lists those that there are",
                self.root.display()
            ),
        }
    }

    /// Makes a run that is ready to start, or refuses and leaves nothing. Frees the rows, so that
    /// only the worker will hold them.
    pub fn create(&self, job: Job) -> Result<Run> {
        let mut draft = Run::new(self, DRAFT.into());
        let runs = self.runs();
        for folder in [&runs, &self.snapshots()] {
            private_folder().recursive(true).create(folder).writing(folder)?;
        }
        let make = |path: &Path| private_folder().create(path);
        let folder =
            tempfile::Builder::new().prefix(DRAFT).disable_cleanup(true).make_in(&runs, make);
        draft.folder = folder.writing(&runs)?.path().into();
        let run = self.fill(&draft, &job);
        drop(job);
        memory::release_freed();
        if run.is_err() {
            fs::remove_dir_all(&draft.folder).ok();
            snapshot::clear_unused(&self.snapshots());
        }
        run
    }

    fn fill(&self, draft: &Run, job: &Job) -> Result<Run> {
        let claim = lock::take(&draft.path(LOCK))?;
        for folder in [LOGS, CHECKPOINTS, LAUNCHES].map(|name| draft.path(name)) {
            private_folder().create(&folder).writing(&folder)?;
        }
        let mut record = Record::new(job);
        let file = &mut record.spec.data.file;
        let (rows, source) = std::thread::scope(|scope| {
            let source = scope.spawn(|| Source::of(file));
            let rows = snapshot::store(&job.design, &draft.path(ROWS), &self.snapshots());
            (rows, source.join().ok().flatten())
        });
        // The spec must replay from any folder, and JSON holds only Unicode.
        let whole = source.as_ref().and_then(|_| std::path::absolute(&file).ok());
        *file = whole.as_ref().unwrap_or(file).to_string_lossy().into_owned().into();
        (record.rows, record.source) = (rows?, source);
        files::replace(&draft.path(RECORD), &[&files::to_json(&record)?])?;

        let runs = self.runs();
        let names: Vec<String> = files::names(&runs).collect();
        let ids = names.iter().filter_map(|name| name.trim_start_matches(REMOVED).parse().ok());
        // Renaming onto a folder that holds anything fails, which settles a race for an id.
        let place = |path: &Path| fs::rename(&draft.folder, path);
        let (id, _) = files::take_number(&runs, ids.max().unwrap_or(0), place)?;
        self.clear_leftovers(&names);
        let run = Run::new(self, id.to_string());
        *run.claim.lock().unwrap() = Some(claim);
        Ok(run)
    }

    /// Deletes the marks of removed runs, and the drafts of commands that were killed.
    fn clear_leftovers(&self, names: &[String]) {
        let is_abandoned = |folder: &Path| {
            let age =
                fs::metadata(folder).and_then(|found| found.modified()).map(|at| at.elapsed());
            matches!(age, Ok(Ok(age)) if age > Duration::from_secs(60))
                && !lock::is_held(&folder.join(LOCK))
        };
        for (name, folder) in names.iter().map(|name| (name, self.runs().join(name))) {
            if name.starts_with(REMOVED) || name.starts_with(DRAFT) && is_abandoned(&folder) {
                fs::remove_dir_all(folder).ok();
                snapshot::clear_unused(&self.snapshots());
            }
        }
    }

    /// Deletes a run whose workers have ended, and its rows unless another run shares them.
    pub(super) fn delete(&self, run: &Run, claim: Option<fs::File>) -> Result<()> {
        let mark = self.runs().join(format!("{REMOVED}{}", run.id()));
        fs::rename(&run.folder, &mark).writing(&run.folder)?;
        // NFS cannot delete a file that is open.
        drop(claim);
        for path in files::names(&mark).map(|name| mark.join(name)) {
            match fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)) {
                // A new run has cleared the mark already.
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                removed => removed.writing(&path)?,
            }
        }
        snapshot::clear_unused(&self.snapshots());
        Ok(())
    }
}

/// `None` for a run that was removed a moment ago.
fn summarise(run: &Run) -> Option<Summary> {
    let (id, bytes) = (run.id().to_owned(), run.bytes());
    let unreadable = |error: Error| {
        let (id, status) = (id.clone(), Status::Failed(error));
        Summary {
            id,
            status,
            record: None,
            troubles: Vec::new(),
            progress: 0.0,
            estimate: None,
            is_coordinated: false,
            bytes,
        }
    };
    match run.follow_with(Detail::Progress) {
        Ok(seen) => Some(Summary {
            id,
            progress: seen.state.progress(),
            estimate: seen.state.estimate(),
            is_coordinated: seen.state.fit.as_ref().is_some_and(report::is_coordinated),
            status: seen.status,
            troubles: seen.troubles,
            record: Some(seen.record),
            bytes,
        }),
        Err(error) => run.folder.exists().then(|| unreadable(error)),
    }
}
