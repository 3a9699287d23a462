//! Runs a job's units, emits its result, and answers questions about it.

use super::sweep::{Shelf, Sweeper};
use super::{FollowUp, Job};
use crate::design::{Code, Design};
use crate::error::Result;
use crate::event::{Event, Stage};
use crate::fit::{Fitter, Host, Recorder};
use crate::simulate::Lab;
use crate::spec::Plan;

/// A job in the place where it runs.
pub struct Work<'a> {
    plan: &'a Plan,
    design: &'a Design,
    codes: &'a [Code],
    host: &'a dyn Host,
    shelf: Option<&'a dyn Shelf>,
    threads: usize,
}

impl Job {
    pub fn on<'a>(&'a self, host: &'a dyn Host, threads: usize) -> Work<'a> {
        let Self { plan, design, description, .. } = self;
        Work { plan, design, codes: &description.codes, host, shelf: None, threads: threads.max(1) }
    }
}

impl<'a> Work<'a> {
    /// A sweep needs one.
    pub fn with(self, shelf: &'a dyn Shelf) -> Self {
        Self { shelf: Some(shelf), ..self }
    }

    /// Takes up each unit from its checkpoints.
    pub fn run(&self, units: &[usize]) -> Result<()> {
        if let Some(sweeper) = self.sweeper() {
            return sweeper.run(units).map(drop);
        }
        match self.lab() {
            Some(lab) => lab?.run(units).map(drop),
            None => self.fitter(Recorder::new(self.host)).run(units).map(drop),
        }
    }

    /// Emits the result, once every unit is done.
    pub fn finish(&self) -> Result<()> {
        if let Some(sweeper) = self.sweeper() {
            return sweeper.finish();
        }
        if let Some(lab) = self.lab() {
            self.host.emit(Event::Studied(Box::new(lab?.result()?)));
            return Ok(());
        }
        let recorder = Recorder::new(self.host);
        let fitter = self.fitter(recorder);
        let mut result = fitter.result()?;
        if self.plan.varying {
            let learn = || fitter.varying(self.codes, result.analysis.estimate, recorder);
            result.varying = Some(recorder.remember("varying", learn)?);
        }
        for (index, feature) in
            self.design.features_named(&self.plan.benchmark)?.into_iter().enumerate()
        {
            if recorder.cuts_short()? {
                break;
            }
            recorder.emit(Event::Progress {
                repeat: self.plan.repeats - 1,
                stage: Stage::Benchmarks,
                done: 1.0,
            });
            let benchmark = recorder
                .remember(&format!("benchmark{index}"), || fitter.benchmark(feature, &result))?;
            recorder.emit(Event::Benchmark(benchmark));
        }
        result.analysis.findings.extend(fitter.finding_on_haste()?);
        recorder.emit(Event::Fitted(Box::new(result)));
        Ok(())
    }

    /// Emits the answer to a question about a finished fit, or saves the predictions.
    pub fn answer(&self, question: &FollowUp) -> Result<()> {
        let recorder = Recorder::new(self.host);
        let fitter = self.fitter(recorder.read_only());
        match *question {
            FollowUp::WhatIf { gamma, penalty } => {
                recorder.emit(Event::Gamma(fitter.what_if(gamma, penalty)?.into()));
            }
            FollowUp::Benchmark(ref feature) => {
                recorder.emit(Event::Benchmark(fitter.benchmark(feature, &fitter.result()?)?));
            }
            FollowUp::Effects => {
                fitter.varying(self.codes, fitter.result()?.analysis.estimate, recorder)?;
            }
            FollowUp::Predictions => {
                for repeat in recorder.kept_repeats(self.plan)? {
                    let key = Fitter::predictions_key(repeat);
                    for (outcome, own) in fitter.restore_predictions(repeat)?.iter().enumerate() {
                        recorder.of_outcome(outcome).save(&key, own)?;
                    }
                }
            }
            FollowUp::Groups(ref groups) => {
                let design = self.design.regrouped(groups);
                let fitter = Fitter::new(&design, self.plan, recorder.read_only(), self.threads);
                recorder.emit(Event::Groups(fitter.group_effects()?));
            }
        }
        Ok(())
    }

    fn fitter(&self, recorder: Recorder<'a>) -> Fitter<'_> {
        Fitter::new(self.design, self.plan, recorder, self.threads)
    }

    fn sweeper(&self) -> Option<Sweeper<'_>> {
        let (plan, shelf) = self.plan.sweep.as_ref().zip(self.shelf)?;
        Some(Sweeper { plan, host: self.host, shelf, threads: self.threads })
    }

    fn lab(&self) -> Option<Result<Lab<'_>>> {
        let study = self.plan.study.as_ref()?;
        Some(Lab::new(study, self.design, self.plan, Recorder::new(self.host), self.threads))
    }
}
