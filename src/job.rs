//! From a spec to a checked fit or study, and its units of work that any process can take up.

use crate::data::{self, Prepared, Table};
use crate::design::{Description, Design};
use crate::error::{Result, refuse};
use crate::event::{Event, GammaPoint, Stage};
use crate::fit::{Fitter, Host, Recorder};
use crate::infer::{self, Benchmark, HeldOut};
use crate::simulate::{self, Lab};
use crate::spec::{Penalty, Plan, Spec, StudyDesign};

/// All that a fit or a study needs. No default is applied after it is made.
pub struct Job {
    pub spec: Spec,
    pub plan: Plan,
    pub design: Design,
    pub description: Description,
}

/// Where a job's rows come from.
#[expect(clippy::large_enum_variant, reason = "it is only ever an argument")]
pub enum Rows<'a> {
    /// The file that the spec names.
    Named,
    Open(&'a Table),
    /// Those of an earlier job, with the same roles.
    Prepared(Prepared),
}

impl Job {
    /// Makes every check that comes before a fit, and does no work. `cores` are those that the job
    /// will have on this machine; one that goes elsewhere is not held to this machine's memory.
    pub fn new(spec: &Spec, rows: Rows, cores: Option<usize>) -> Result<Self> {
        let plan = spec.check()?;
        let study = plan.study.as_ref();
        let has_rows = study.is_none_or(|study| study.design.needs_rows());
        let Prepared { design, description } = match (rows, study.map(|study| study.design)) {
            _ if !has_rows => Prepared { design: Design::default(), description: <_>::default() },
            (Rows::Prepared(prepared), _) => prepared,
            (_, Some(design @ StudyDesign::Pension)) => {
                let sample = data::SAMPLES.iter().find(|sample| sample.name == design.to_string());
                data::load(&sample.expect("a design is named after its sample").spec().data, &plan)?
            }
            (Rows::Open(table), _) => data::prepare(table, &spec.data, &plan)?,
            (Rows::Named, _) => data::load(&spec.data, &plan)?,
        };
        if has_rows {
            infer::validate(&design, &plan)?;
        }
        study.map_or(Ok(()), |study| simulate::check(study, &design))?;
        design.features_named(&plan.benchmark)?;
        cores.map_or(Ok(()), |_| data::check_fit_memory(&design, &plan))?;
        Ok(Self { spec: spec.clone(), plan, design, description })
    }

    pub fn on<'a>(&'a self, host: &'a dyn Host, threads: usize) -> Work<'a> {
        Work { plan: &self.plan, design: &self.design, host, threads: threads.max(1) }
    }
}

/// Each repeat, or each batch of trials.
pub fn units(plan: &Plan) -> Vec<usize> {
    (0..plan.study.as_ref().map_or(plan.repeats, simulate::batches)).collect()
}

pub fn is_done(host: &dyn Host, plan: &Plan, unit: usize) -> Result<bool> {
    let is_done = if plan.study.is_some() { Lab::is_done } else { Fitter::is_done };
    is_done(Recorder::new(host), unit)
}

/// A job in the place where it runs.
pub struct Work<'a> {
    plan: &'a Plan,
    design: &'a Design,
    host: &'a dyn Host,
    threads: usize,
}

impl<'a> Work<'a> {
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
        Fitter::new(self.design, self.plan, recorder, self.threads)
    }

    fn finished_fit(&self) -> Result<Fitter<'_>> {
        if self.plan.study.is_some() {
            refuse!("this run is a study of many simulated tables: choose a run of `cdml fit`");
        }
        Ok(self.fitter(Recorder::new(self.host).read_only()))
    }

    fn lab(&self) -> Option<Result<Lab<'_>>> {
        let study = self.plan.study.as_ref()?;
        Some(Lab::new(study, self.design, self.plan, Recorder::new(self.host), self.threads))
    }
}
