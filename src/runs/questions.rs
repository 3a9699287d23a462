//! More questions to a finished fit. A worker answers each, and the run keeps the answer.

use std::io::Write;
use std::ops::ControlFlow::{self, Continue};
use std::path::Path;
use std::thread::park_timeout;

use super::follow::BETWEEN_LOOKS;
use super::host::FolderHost;
use super::launch::{Launch, WorkerState};
use super::slurm::{self, Freshness};
use super::{Follower, Placement, Prediction, Results, Run, Status, WhatIf};
use crate::data::Table;
use crate::error::{Error, Result, refuse};
use crate::infer::{self, Benchmark};
use crate::job::{self, FollowUp};
use crate::spec::{DataSpec, Penalty, check_gamma};
use crate::{data, report};

impl Run {
    /// The estimate at one more γ, with the run's own penalty unless another is given.
    pub fn what_if(&self, gamma: f64, penalty: Option<Penalty>) -> Result<WhatIf> {
        self.what_if_watched(gamma, penalty, &self.placement_for_questions(), |_| Continue(()))
    }

    /// The same, in a chosen place. While it waits, `watch` is given any troubles with its Slurm
    /// job, and may break to take the question back.
    pub fn what_if_watched(
        &self,
        gamma: f64,
        penalty: Option<Penalty>,
        placement: &Placement,
        watch: impl FnMut(&[String]) -> ControlFlow<()>,
    ) -> Result<WhatIf> {
        let (gamma, mut seen) = (check_gamma(gamma)?, self.finished_fit()?);
        let penalty = penalty.unwrap_or(seen.results.record.plan.penalty);
        let known = |seen: &Follower| seen.results.state.gamma(gamma, penalty).cloned();
        let question = FollowUp::WhatIf { gamma, penalty };
        let point = self.answer(&mut seen, known, question, placement, watch)?;
        Ok(WhatIf { estimate: point.estimate(), point, results: seen.results })
    }

    /// Refits without a feature, to see how strong a confounder it would be.
    pub fn benchmark(&self, feature: &str) -> Result<Benchmark> {
        self.benchmark_watched(feature, &self.placement_for_questions(), |_| Continue(()))
    }

    /// The same, placed and watched as by [`Run::what_if_watched`].
    pub fn benchmark_watched(
        &self,
        feature: &str,
        placement: &Placement,
        watch: impl FnMut(&[String]) -> ControlFlow<()>,
    ) -> Result<Benchmark> {
        let mut seen = self.finished_fit()?;
        if !seen.results.record.description.features.iter().any(|name| name == feature) {
            refuse!("a benchmark must be one of the run's features, and {feature:?} is not");
        }
        let known = |seen: &Follower| {
            seen.results.state.benchmarks.iter().find(|known| known.feature == feature).cloned()
        };
        self.answer(&mut seen, known, FollowUp::Benchmark(feature.into()), placement, watch)
    }

    /// Writes the held-out predictions of every repeat as CSV.
    pub fn write_predictions(&self, out: &mut dyn Write) -> Result<()> {
        let mut seen = self.finished_fit()?;
        let (job, host) = (self.job()?, FolderHost::new(self));
        let effects = (job.plan.varying)
            .then(|| self.stored(&mut seen, || job::stored_effects(&host), FollowUp::Effects))
            .transpose()?;
        let predictions = |outcome, repeat| {
            let load = || job::stored_predictions(&host, outcome, repeat);
            self.stored(&mut seen, load, FollowUp::Predictions)
        };
        let repeats = job::kept_repeats(&host, &job.plan)?;
        report::write_predictions(
            out,
            &job.design,
            (&job.plan, &repeats),
            effects.as_deref(),
            predictions,
        )
    }

    /// The results, with the effects by one more column of the run's table, or by several with commas
    /// between. Nothing is trained again, and the run keeps the answer.
    pub fn by_groups(&self, columns: &str) -> Result<Results> {
        self.by_groups_watched(columns, None, &self.placement_for_questions(), |_| Continue(()))
    }

    /// The same, placed and watched as by [`Run::what_if_watched`]. `table` is where the run's table
    /// is now, if it has moved.
    pub fn by_groups_watched(
        &self,
        columns: &str,
        table: Option<&Path>,
        placement: &Placement,
        watch: impl FnMut(&[String]) -> ControlFlow<()>,
    ) -> Result<Results> {
        let (mut seen, job) = (self.finished_fit()?, self.job()?);
        let file = seen.results.record.table(table, "fit it again with --groups")?;
        let spec = DataSpec { file, groups: Some(columns.into()), ..job.spec.data.clone() };
        let mut groups = data::regroup(data::open(&spec)?, &spec, &job.design)?;
        let report = seen.results.report();
        let known = Vec::from_iter(report.state.groups().map(|own| report.column_of(own)));
        groups.iter_mut().for_each(|all| all.retain(|own| !known.contains(&&*own.column)));
        if !groups[0].is_empty() {
            infer::validate(&job.design.regrouped(&groups), &job.plan)?;
            self.ask(FollowUp::Groups(groups), placement, watch)?;
            seen.poll()?;
        }
        Ok(seen.results)
    }

    /// The effects of the rows that `open` reads.
    pub(crate) fn predict_opened(
        &self,
        open: impl FnOnce() -> Result<Table>,
    ) -> Result<Prediction> {
        let (mut seen, host) = (self.finished_fit()?, FolderHost::new(self));
        let results = seen.results.clone();
        results
            .apply(open, || self.stored(&mut seen, || job::stored_model(&host), FollowUp::Effects))
    }

    /// A checkpoint, which a worker makes again from the run's rows if it is lost or out of date.
    fn stored<T>(
        &self,
        seen: &mut Follower,
        load: impl Fn() -> Result<Option<T>>,
        question: FollowUp,
    ) -> Result<T> {
        let placement = self.placement_for_questions();
        self.answer(seen, |_| load().transpose(), question, &placement, |_| Continue(()))?
    }

    /// As the run was placed, unless it has been copied to a machine without Slurm.
    pub(crate) fn placement_for_questions(&self) -> Placement {
        let mut placement = self.placement();
        placement.slurm.take_if(|_| slurm::require_slurm().is_err());
        placement
    }

    fn finished_fit(&self) -> Result<Follower> {
        if let Some(kind) = self.record()?.plan.of_many_fits() {
            refuse!("run {} is a {kind}, and this needs a single fit", self.id());
        }
        self.finished()
    }

    /// What the run holds, after asking a worker for it if need be.
    fn answer<T>(
        &self,
        seen: &mut Follower,
        known: impl Fn(&Follower) -> Option<T>,
        question: FollowUp,
        placement: &Placement,
        watch: impl FnMut(&[String]) -> ControlFlow<()>,
    ) -> Result<T> {
        if let Some(answer) = known(seen) {
            return Ok(answer);
        }
        question.check(&seen.results.record.plan)?;
        self.ask(question, placement, watch)?;
        seen.poll()?;
        known(seen).ok_or_else(|| Error::Failure("the answer is not a finite number".into()))
    }

    fn ask(
        &self,
        question: FollowUp,
        placement: &Placement,
        mut watch: impl FnMut(&[String]) -> ControlFlow<()>,
    ) -> Result<()> {
        let placement = Placement { urgent: true, ..placement.clone() };
        let mut launch = Launch::create(self, &placement, Some(question))?;
        let worker = match &placement.slurm {
            Some(options) => slurm::submit(self, &mut launch, options, &[]).map(|()| None)?,
            None => Some(self.spawn(&launch, None).inspect_err(|_| launch.withdraw())?),
        };
        let outcome = loop {
            let (status, troubles) = match &worker {
                Some(worker) if worker.is_finished() => (Status::Interrupted, Vec::new()),
                Some(_) => (Status::Running, Vec::new()),
                None => slurm::standing(std::slice::from_ref(&launch), Freshness::Recent),
            };
            let noted = launch.note(0).map(|note| note.state);
            if noted == Some(WorkerState::Finished) {
                launch.delete();
                return Ok(());
            }
            match (noted.and_then(WorkerState::into_error), status) {
                // The launch stays, since the message may point to the worker's output.
                (Some(failure @ Error::Failure(_)), _) => return Err(failure),
                (Some(error), _) | (_, Status::Failed(error)) => break error,
                _ if watch(&troubles).is_break() => break Error::Stopped,
                (_, status) if status.is_live() && launch.exists() => park_timeout(BETWEEN_LOOKS),
                _ => {
                    let cause = "its worker was stopped or killed, or ran out of memory or time";
                    break Error::Failure(format!("run {} gave no answer: {cause}", self.id()));
                }
            }
        };
        launch.withdraw();
        Err(outcome)
    }
}
