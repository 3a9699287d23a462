//! More questions to a finished fit, answered in the caller's process from what the run stored.

use std::io::Write;
use std::sync::atomic::AtomicBool;

use super::host::FolderHost;
use super::{Run, queue};
use crate::error::{Result, refuse};
use crate::event::GammaPoint;
use crate::infer::Benchmark;
use crate::job::{Job, Work};
use crate::report;
use crate::spec::Penalty;

impl Run {
    /// The estimate at one more γ, which the run then keeps.
    pub fn what_if(&self, gamma: f64, penalty: Penalty, cancel: &AtomicBool) -> Result<GammaPoint> {
        self.revisit(cancel, |work, _| work.what_if(gamma, penalty))
    }

    /// Refits without a feature, to see how strong a confounder it would be. The run keeps it.
    pub fn benchmark(&self, feature: &str, cancel: &AtomicBool) -> Result<Benchmark> {
        self.revisit(cancel, |work, _| work.benchmark(feature))
    }

    /// Writes the held-out predictions of every repeat as CSV.
    pub fn write_predictions(&self, out: &mut dyn Write) -> Result<()> {
        self.revisit(&AtomicBool::new(false), |work, Job { plan, design, .. }| {
            let repeats = (0..plan.repeats).map(|repeat| work.predictions(repeat));
            report::write_predictions(out, design, plan, repeats)
        })
    }

    fn revisit<T>(
        &self,
        cancel: &AtomicBool,
        ask: impl FnOnce(&Work, &Job) -> Result<T>,
    ) -> Result<T> {
        if self.record()?.plan.study.is_some() {
            refuse!("run {} is a simulation study, and this needs a single fit", self.id());
        }
        self.require_done()?;
        let job = self.job()?;
        let host = FolderHost::new(self, cancel);
        let threads = self.placement().threads.unwrap_or_else(queue::cores);
        let answer = ask(&job.on(&host, threads), &job)?;
        host.log.close().map(|()| answer)
    }

    pub fn require_done(&self) -> Result<()> {
        self.record()?;
        let (id, status) = (self.id(), self.status());
        let next = if status.is_live() { "attach" } else { "resume" };
        if status != super::Status::Done {
            refuse!("run {id} has no result yet, as it is {status}: see `cdml {next} {id}`");
        }
        Ok(())
    }
}
