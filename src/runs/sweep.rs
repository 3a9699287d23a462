//! Starts a sweep of a run, as a run of its own.

use std::path::Path;

use super::run::ROWS;
use super::shelf::ShelfWriter;
use super::{Placement, Record, Run, memory, snapshot};
use crate::data;
use crate::error::{Result, refuse};
use crate::job::sweep::{self, Origin};
use crate::spec::{Sweep, SweepPlan};

impl Run {
    /// Starts a run that fits every combination of some settings, with this run's for the rest.
    pub fn sweep(&self, asked: &Sweep, placement: &Placement) -> Result<Self> {
        self.create_sweep(asked, None, placement)?.launched(placement)
    }

    /// `moved_to` is where the run's table is now, if it has moved.
    pub(crate) fn create_sweep(
        &self,
        asked: &Sweep,
        moved_to: Option<&Path>,
        placement: &Placement,
    ) -> Result<Self> {
        let record = self.record()?;
        if record.plan.study.is_some() {
            refuse!("run {} is a simulation study, and a sweep varies a fit", self.id());
        }
        let variants = asked.variants(&record.spec, (&record.plan, &record.description))?;
        let file = record.table(moved_to, "fit it again");
        // Fits on the run's own rows need no table, but one that was named must be right.
        if let (Err(error), Some(_)) = (&file, moved_to) {
            return Err(error.clone());
        }
        let mut job = self.job()?;
        let table = file.and_then(|file| {
            let data = &mut job.spec.data;
            data.file = std::path::absolute(&file).ok().filter(|own| own.is_file()).unwrap_or(file);
            let table = data::open(data);
            // As for any run, the specs must replay from any folder, and JSON holds only Unicode.
            data.file = data.file.to_string_lossy().into_owned().into();
            table
        });
        // A sweep of a sweep varies the fit that that one varied.
        let of = job.plan.sweep.take().map_or_else(|| self.id().into(), |earlier| earlier.of);
        let shared = self.store.make_ready()?;
        let run = self.store.publish(|draft| {
            let shelf = ShelfWriter::new(draft, &shared);
            let keep = &|design: &_| shelf.keep_rows(design);
            let origin = Origin { job: &job, table, cores: placement.cores_here(), keep };
            let (layout, units) = sweep::check(&origin, variants, &asked.placebo_outcomes)?;
            shelf.keep_layout(&layout)?;

            let rows = snapshot::write(&job.design, &shared)?;
            rows.place(&draft.join(ROWS))?;
            let mut own = Record::new(&job);
            own.plan.sweep = Some(SweepPlan { of, asked: asked.clone(), units });
            Ok(Record { rows: rows.fingerprint, source: record.source, ..own })
        });
        drop(job);
        memory::release_freed();
        run
    }
}
