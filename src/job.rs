//! One fit or one study, as units of work that any process can take up.

use crate::design::Design;
use crate::error::{Result, refuse};
use crate::event::{Event, GammaPoint, Stage};
use crate::fit::{Fitter, Host, Recorder};
use crate::infer::{self, Benchmark, HeldOut};
use crate::simulate::{self, Lab};
use crate::spec::{Penalty, Plan, Spec};

pub struct Job<'a> {
    spec: &'a Spec,
    plan: Plan,
    design: &'a Design,
    host: &'a dyn Host,
    threads: usize,
}

impl<'a> Job<'a> {
    /// Refuses settings that do not suit the design, and does no work.
    pub fn new(
        spec: &'a Spec,
        design: &'a Design,
        host: &'a dyn Host,
        threads: usize,
    ) -> Result<Self> {
        let plan = spec.check()?;
        if spec.study.as_ref().is_none_or(|study| study.design.needs_rows()) {
            infer::validate(design, &plan)?;
        }
        if let Some(study) = &spec.study {
            simulate::check(study, design)?;
        }
        design.features_named(&plan.benchmark)?;
        Ok(Self { spec, plan, design, host, threads: threads.max(1) })
    }

    /// How many repeats, or batches of trials.
    pub fn units(spec: &Spec) -> usize {
        spec.study.as_ref().map_or(spec.method.repeats.unwrap_or(1), simulate::batches)
    }

    pub fn is_done(host: &dyn Host, spec: &Spec, unit: usize) -> Result<bool> {
        let is_done = if spec.study.is_some() { Lab::is_done } else { Fitter::is_done };
        is_done(Recorder::new(host), unit)
    }

    /// Takes up each unit from its checkpoints.
    pub fn run(&self, units: &[usize]) -> Result<()> {
        match self.lab() {
            Some(lab) => lab?.run(units).map(drop),
            None => self.fitter(Recorder::new(self.host)).run(units).map(drop),
        }
    }

    /// Emits the result, once every unit is done.
    pub fn finish(&self) -> Result<()> {
        if let Some(lab) = self.lab() {
            self.host.emit(Event::Studied(Box::new(lab?.result()?)));
            return Ok(());
        }
        let recorder = Recorder::new(self.host);
        let fitter = self.fitter(recorder);
        let result = fitter.result()?;
        for (index, feature) in
            self.design.features_named(&self.plan.benchmark)?.into_iter().enumerate()
        {
            recorder.emit(Event::Progress {
                repeat: self.plan.repeats - 1,
                stage: Stage::Benchmarks,
                done: 1.0,
            });
            let benchmark = recorder
                .remember(&format!("benchmark{index}"), || fitter.benchmark(feature, &result))?;
            recorder.emit(Event::Benchmark(benchmark));
        }
        recorder.emit(Event::Fitted(Box::new(result)));
        Ok(())
    }

    pub fn what_if(&self, gamma: f64, penalty: Penalty) -> Result<GammaPoint> {
        let point = self.finished_fit()?.what_if(gamma, penalty)?;
        self.host.emit(Event::Gamma(point.clone()));
        Ok(point)
    }

    pub fn benchmark(&self, feature: &str) -> Result<Benchmark> {
        let fitter = self.finished_fit()?;
        let benchmark = fitter.benchmark(feature, &fitter.result()?)?;
        self.host.emit(Event::Benchmark(benchmark.clone()));
        Ok(benchmark)
    }

    pub fn predictions(&self, repeat: usize) -> Result<HeldOut> {
        self.finished_fit()?.predictions(repeat)
    }

    fn fitter(&self, recorder: Recorder<'a>) -> Fitter<'_> {
        Fitter::new(self.design, &self.plan, recorder, self.threads)
    }

    fn finished_fit(&self) -> Result<Fitter<'_>> {
        if self.spec.study.is_some() {
            refuse!("this run is a study of many simulated tables: choose a run of `cdml fit`");
        }
        Ok(self.fitter(Recorder::new(self.host).read_only()))
    }

    fn lab(&self) -> Option<Result<Lab<'_>>> {
        let study = self.spec.study.as_ref()?;
        Some(Lab::new(study, self.design, &self.plan, Recorder::new(self.host), self.threads))
    }
}
