//! Starts a sweep of a run, as a run of its own that keeps each distinct set of rows.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use super::files::{Writing, private_folder};
use super::host::FolderHost;
use super::run::ROWS;
use super::{Placement, Record, Run, files, memory, snapshot};
use crate::data;
use crate::design::Design;
use crate::error::{Error, Result, refuse};
use crate::job::sweep::{self, Origin, Shelf};
use crate::spec::{Layout, Sweep, SweepPlan};

pub const LAYOUT: &str = "sweep.json";

impl Run {
    /// Starts a run that fits every combination of some settings, with this run's for the rest.
    pub fn sweep(&self, asked: &Sweep, placement: &Placement) -> Result<Self> {
        self.create_sweep(asked, None, placement)?.launched(placement)
    }

    /// `table` is where the run's table is now, if it has moved.
    pub(crate) fn create_sweep(
        &self,
        asked: &Sweep,
        table: Option<&Path>,
        placement: &Placement,
    ) -> Result<Self> {
        let record = self.record()?;
        if record.plan.study.is_some() {
            refuse!("run {} is a simulation study, and a sweep varies a fit", self.id());
        }
        let variants = asked.variants(&record.spec, (&record.plan, &record.description))?;
        let (mut job, file) = (self.job()?, record.table(table, "fit it again"));
        match &file {
            Ok(file) => job.spec.data.file.clone_from(file),
            Err(error) if table.is_some() => return Err(error.clone()),
            Err(_) => {}
        }
        let table = file.and_then(|_| data::open(&job.spec.data));
        let of = job.plan.sweep.take().map_or_else(|| self.id().into(), |earlier| earlier.of);
        let (shared, kept) = (self.store.snapshots(), Mutex::new(HashSet::new()));
        private_folder().recursive(true).create(&shared).writing(&shared)?;
        let fill = |draft: &Path| {
            let keep = |design: &Design| {
                // One at a time, so that equal rows are written once.
                let mut kept = kept.lock().unwrap();
                let rows = snapshot::write(design, &shared)?;
                if kept.insert(rows.fingerprint.clone()) {
                    rows.place(&draft.join(rows_file(&rows.fingerprint)))?;
                }
                Ok(rows.fingerprint)
            };
            let origin = Origin { job: &job, table, cores: placement.cores_here(), keep: &keep };
            let (layout, units) = sweep::check(&origin, variants, &asked.placebo_outcomes)?;
            files::replace(&draft.join(LAYOUT), &[&files::to_json(&layout)?])?;
            snapshot::write(&job.design, &shared).and_then(|rows| {
                rows.place(&draft.join(ROWS))?;
                let mut own = Record::new(&job);
                own.plan.sweep = Some(SweepPlan { of, asked: asked.clone(), units });
                Ok(Record { rows: rows.fingerprint, source: record.source, ..own })
            })
        };
        let run = self.store.publish(fill);
        drop(job);
        memory::release_freed();
        run
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        let (id, path) = (self.id(), self.path(LAYOUT));
        let damaged = || format!("run {id} is damaged: cannot read {}", path.display());
        files::read_json(&path).ok_or_else(|| Error::Failure(damaged()))
    }
}

fn rows_file(fingerprint: &str) -> String {
    format!("{ROWS}-{fingerprint}")
}

pub struct FolderShelf<'a> {
    run: &'a Run,
    host: &'a FolderHost<'a>,
    layout: OnceLock<Result<Layout>>,
}

impl<'a> FolderShelf<'a> {
    /// Touches no file until it is used.
    pub fn new(run: &'a Run, host: &'a FolderHost<'a>) -> Self {
        Self { run, host, layout: OnceLock::new() }
    }
}

impl Shelf for FolderShelf<'_> {
    fn layout(&self) -> Result<&Layout> {
        self.layout.get_or_init(|| self.run.layout()).as_ref().map_err(Error::clone)
    }

    fn rows(&self, fingerprint: &str) -> Result<Design> {
        snapshot::load(&self.run.path(&rows_file(fingerprint)), fingerprint)
    }

    fn clear(&self, prefix: &str) {
        if self.run.confirm().is_ok() {
            self.host.checkpoints.clear(prefix);
        }
    }
}
