//! The folder of all runs: making, finding, listing and deleting them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::claim::Claim;
use super::files::{self, Writing, private_folder};
use super::run::{KEY, LOCK, RECORD, ROWS};
use super::source::{self, Source};
use super::{Placement, Record, Run, Summary, memory, snapshot};
use crate::error::{Context, Result, refuse};
use crate::job::{Job, Rows};
use crate::spec::Spec;

/// Starts the name of a run's folder until it is complete.
const DRAFT: &str = ".draft-";
/// Starts the name of a removed run's empty folder, which keeps its id from being given again.
const REMOVED: &str = ".removed-";

/// The folder that holds runs.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    pub(super) program: Option<PathBuf>,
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

    /// The store in another folder.
    pub fn at(root: &Path) -> Result<Self> {
        let root =
            std::path::absolute(root).or_failure(|| format!("cannot find {}", root.display()))?;
        Ok(Self { root, program: None })
    }

    /// Has the `cdml` program do the work, in processes that outlive this one. Without it, workers
    /// are threads of this process. A bare name is looked for on `PATH`.
    pub fn with_program(self, program: impl AsRef<Path>) -> Self {
        let program = program.as_ref();
        // Workers start in another folder.
        let whole = std::path::absolute(program).ok().filter(|_| program.components().count() > 1);
        Self { program: Some(whole.unwrap_or(program.into())), ..self }
    }

    /// The store's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    pub(super) fn snapshots(&self) -> PathBuf {
        self.root.join("snapshots")
    }

    /// Every run, newest first.
    pub fn all(&self) -> Result<Vec<Run>> {
        Ok(self.ids()?.into_iter().map(|id| Run::new(self, id)).collect())
    }

    pub(super) fn ids(&self) -> Result<Vec<String>> {
        self.tidy().ok();
        let runs = self.runs();
        match fs::read_dir(&runs) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            found => drop(found.or_failure(|| format!("cannot read {}", runs.display()))?),
        }
        Ok(files::numbers(&runs).iter().rev().map(u64::to_string).collect())
    }

    /// Where each run stands, newest first.
    pub fn list(&self) -> Result<Vec<Summary>> {
        Ok(self.ids()?.into_par_iter().filter_map(|id| Summary::of(&Run::new(self, id))).collect())
    }

    /// Finds a run.
    pub fn run(&self, id_or_name: &str) -> Result<Run> {
        let mut found = match id_or_name.parse::<u64>() {
            Ok(id) => vec![Run::new(self, id.to_string())],
            Err(_) => self.named(id_or_name)?,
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

    /// There are several only if they were copied in, named at the same moment, or made by 0.1.0.
    pub(super) fn named(&self, name: &str) -> Result<Vec<Run>> {
        let is_named = |run: &Run| run.name().is_some_and(|own| own == name);
        Ok(self.all()?.into_iter().filter(is_named).collect())
    }

    /// Checks a spec and its table, and starts the fit or the study that it asks for.
    pub fn start(&self, spec: &Spec, placement: &Placement) -> Result<Run> {
        self.create(Job::new(spec, Rows::Named, placement.cores_here())?, None)?.launched(placement)
    }

    /// Makes a run that is ready to start, or fails and leaves nothing. Frees the rows, so that
    /// only the worker will hold them. `origin` is the run whose rows it takes.
    pub(crate) fn create(&self, job: Job, origin: Option<&Run>) -> Result<Run> {
        let shared = self.make_ready()?;
        // The slow work comes before anything has a name, so that a signal leaves nothing.
        let mut record = Record::new(&job);
        if let Some(file) = &mut record.spec.method.nuisances {
            let whole = std::path::absolute(&file).ok().filter(|whole| whole.is_file());
            *file = whole.as_ref().unwrap_or(file).to_string_lossy().into_owned().into();
        }
        let file = &mut record.spec.data.file;
        let (rows, source) = std::thread::scope(|scope| {
            let source = scope.spawn(|| match origin {
                Some(origin) => origin.record().ok()?.source,
                None => job.piped.clone().map(Source::piped).or_else(|| Source::of(file)),
            });
            (snapshot::write(&job.design, &shared), source.join().ok().flatten())
        });
        drop(job);
        memory::release_freed();
        // The spec must replay from any folder, and JSON holds only Unicode.
        let whole = source.as_ref().filter(|_| !source::is_inherited(file)).and_then(Source::path);
        *file = whole.unwrap_or(file).to_string_lossy().into_owned().into();
        let rows = rows?;
        (record.rows, record.source) = (rows.fingerprint.clone(), source);
        self.publish(|draft| rows.place(&draft.join(ROWS)).map(|()| record))
    }

    /// Makes the folders that a new run needs, and gives that of the shared rows.
    pub(super) fn make_ready(&self) -> Result<PathBuf> {
        for folder in [self.runs(), self.snapshots()] {
            private_folder().recursive(true).create(&folder).writing(&folder)?;
        }
        self.tidy().ok();
        Ok(self.snapshots())
    }

    /// Makes a run of the folder that `fill` puts rows in, and of the record that it returns.
    pub(super) fn publish(&self, fill: impl FnOnce(&Path) -> Result<Record>) -> Result<Run> {
        let draft = self.runs().join(format!("{DRAFT}{:016x}", rand::random::<u64>()));
        self.complete(&draft, fill).inspect_err(|_| {
            fs::remove_dir_all(&draft).ok();
            snapshot::clear_unused(&self.snapshots());
        })
    }

    fn complete(&self, draft: &Path, fill: impl FnOnce(&Path) -> Result<Record>) -> Result<Run> {
        private_folder().create(draft).writing(draft)?;
        let claim = Claim::take(&draft.join(LOCK))?;
        files::replace(&draft.join(KEY), &[format!("{:016x}", rand::random::<u64>()).as_bytes()])?;
        files::replace(&draft.join(RECORD), &[&files::to_json(&fill(draft)?)?])?;

        let runs = self.runs();
        let names: Vec<String> = files::names(&runs).collect();
        let ids = names.iter().filter_map(|name| name.trim_start_matches(REMOVED).parse().ok());
        // Renaming onto a folder that holds anything fails, which settles a race for an id.
        let place = |path: &Path| fs::rename(draft, path);
        let (id, _) = files::take_number(&runs, ids.max().unwrap_or(0), place)?;
        for mark in names.iter().filter(|name| name.starts_with(REMOVED)) {
            fs::remove_dir_all(runs.join(mark)).ok();
        }
        let run = Run::new(self, id.to_string());
        *run.claim.lock().unwrap() = Some(claim);
        Ok(run)
    }

    /// Deletes what removed runs held, the drafts of commands that were killed, and the rows that
    /// no run uses.
    fn tidy(&self) -> Result<()> {
        let is_abandoned = |draft: &Path| {
            let age = fs::metadata(draft).and_then(|found| found.modified()).map(|at| at.elapsed());
            // A draft is locked before anything else is put in it.
            (files::names(draft).any(|name| name != LOCK)
                || matches!(age, Ok(Ok(age)) if age > Duration::from_secs(60)))
                && !Claim::is_held(&draft.join(LOCK))
        };
        let mut leftovers = Vec::new();
        for (folder, name) in files::names(&self.runs()).map(|name| (self.runs().join(&name), name))
        {
            if name.starts_with(REMOVED) {
                leftovers.extend(files::names(&folder).map(|name| folder.join(name)));
            } else if name.starts_with(DRAFT) && is_abandoned(&folder) {
                leftovers.push(folder);
            }
        }
        let delete =
            |path: &PathBuf| match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
                // Another command may be tidying too.
                Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
                removed => removed.writing(path),
            };
        let tidied = leftovers.iter().map(delete).fold(Ok(()), Result::and);
        snapshot::clear_unused(&self.snapshots());
        tidied
    }

    /// Deletes a run whose workers have ended, and its rows unless another run shares them.
    pub(super) fn delete(&self, run: &Run, claim: Option<Claim>) -> Result<()> {
        let mark = self.runs().join(format!("{REMOVED}{}", run.id()));
        fs::rename(&run.folder, mark).writing(&run.folder)?;
        // NFS cannot delete a file that is open.
        drop(claim);
        self.tidy()
    }
}
