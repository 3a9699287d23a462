//! From a spec to a checked fit or study, and its units of work that any process can take up.

mod balance;
pub mod sweep;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::balance::Balance;
use self::sweep::{Shelf, Sweeper};
use crate::data::{self, Contents, Prepared, Table};
use crate::design::{Code, Description, Design, Groups, Supplied};
use crate::error::{Context, Result, refuse};
use crate::event::{Event, Stage};
use crate::fit::{self, EffectModel, Fitter, Host, Recorder};
use crate::infer::{self, HeldOut, Nuisance, Side};
use crate::simulate::{self, Lab};
use crate::spec::{Learner, NetPlan, Penalty, Plan, Spec, StudyDesign};
use crate::words::counted;

/// All that a fit or a study needs. No default is applied after it is made.
pub struct Job {
    pub spec: Spec,
    pub plan: Plan,
    pub design: Design,
    pub description: Description,
    /// What came through the pipe, if the table was read from one.
    pub piped: Option<Contents>,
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
        let mut plan = spec.check()?;
        let study = plan.study.as_ref();
        let has_rows = study.is_none_or(|study| study.design.needs_rows());
        let mut piped = None;
        let mut prepare = |mut table: Table| {
            piped = table.piped.take();
            data::prepare(table, &spec.data, &plan)
        };
        let Prepared { mut design, description } = match (rows, study.map(|study| study.design)) {
            _ if !has_rows => Prepared { design: Design::default(), description: <_>::default() },
            (Rows::Prepared(prepared), _) => prepared,
            (_, Some(design @ StudyDesign::Pension)) => {
                let sample = data::SAMPLES.iter().find(|sample| sample.name == design.to_string());
                data::load(&sample.expect("a design is named after its sample").spec().data, &plan)?
            }
            (Rows::Open(table), _) => prepare(table.clone())?,
            (Rows::Named, _) => prepare(data::open(&spec.data)?)?,
        };
        if !design.other_treatments.is_empty() {
            if spec.method.gamma.is_some() {
                refuse!(
                    "γ coordinates the networks of one treatment and one outcome: drop --gamma"
                );
            }
            plan.gammas.clear();
        }
        if let Some(file) = &spec.method.nuisances {
            if !design.other_outcomes.is_empty() {
                refuse!(
                    "--nuisances holds the predictions of one outcome: name only that one in -y"
                );
            }
            design.supplied = supplied(file, &design, &plan, spec.method.repeats)
                .or_input(|| format!("--nuisances {}", file.display()))?;
            plan.repeats = design.supplied.len();
        }
        if has_rows {
            infer::validate(&design, &plan)?;
            if plan.varying {
                infer::varying::check(&design, &description.codes)?;
            }
            // With no features or few units, least squares is all that a panel is given.
            if design.panel.is_some()
                && plan.learner != Learner::Linear
                && infer::Question::new(&design, &plan).nuisances.is_empty()
            {
                plan.learner = Learner::Linear;
            }
        }
        plan.study.as_ref().map_or(Ok(()), |study| simulate::check(study, &design))?;
        design.features_named(&plan.benchmark)?;
        cores.map_or(Ok(()), |cores| data::check_fit_memory(&design, &plan, cores))?;
        Ok(Self { spec: spec.clone(), plan, design, description, piped })
    }

    pub fn on<'a>(&'a self, host: &'a dyn Host, threads: usize) -> Work<'a> {
        let Self { plan, design, description, .. } = self;
        Work { plan, design, codes: &description.codes, host, shelf: None, threads: threads.max(1) }
    }
}

fn supplied(
    file: &Path,
    design: &Design,
    plan: &Plan,
    repeats: Option<usize>,
) -> Result<Vec<Supplied>> {
    let asked = infer::Question::new(design, plan).nuisances;
    // A risk that a line predicts may stray past 0 or 1, and nothing is divided by it.
    let is_propensity = |own: &Nuisance| own.binary && own.side == Side::Treatment;
    let wanted: Vec<_> = asked.iter().map(|own| (own.column(), is_propensity(own))).collect();
    let found = data::nuisances::read(file, design, &wanted)?;
    if repeats.is_some_and(|repeats| repeats != found.len()) {
        refuse!("it has {}: drop --repeats", counted(found.len(), "repeat"));
    }
    if design.folds.as_ref().is_some_and(|own| found.iter().any(|each| each.folds != *own)) {
        refuse!("it has folds of its own: drop --fold-column");
    }
    Ok(found)
}

/// Each repeat, each batch of trials, or each fit of a sweep.
pub fn units(plan: &Plan) -> Vec<usize> {
    match &plan.sweep {
        Some(sweep) => sweep.units.clone(),
        None => (0..plan.study.as_ref().map_or(plan.repeats, simulate::batches)).collect(),
    }
}

/// A guess that a fit takes a few seconds at most. The 401(k) sample's is an eighth of the limit.
pub fn is_quick(plan: &Plan, about: &Description) -> bool {
    const MOST_CELLS: f64 = 6e6;
    let effort = match plan.learner {
        _ if plan.study.is_some() || plan.sweep.is_some() => f64::INFINITY,
        Learner::Linear | Learner::Lasso | Learner::Supplied => 0.25,
        _ if plan.net != NetPlan::usual() || plan.gammas.len() > 10 => f64::INFINITY,
        _ => 1.0,
    };
    let fits = plan.folds * plan.repeats * (1 + plan.benchmark.len());
    effort * (about.rows * (about.encoded_features + 10)) as f64 * fits as f64 <= MOST_CELLS
}

pub fn is_done(host: &dyn Host, plan: &Plan, unit: usize) -> Result<bool> {
    let is_done = match (&plan.study, &plan.sweep) {
        (Some(_), _) => Lab::is_done,
        (_, Some(_)) => sweep::is_done,
        _ => Fitter::is_done,
    };
    is_done(Recorder::new(host), unit)
}

/// All of them, unless the fit was finished early.
pub fn kept_repeats(host: &dyn Host, plan: &Plan) -> Result<Vec<usize>> {
    Recorder::new(host).kept_repeats(plan)
}

/// A finished repeat's predictions, unless they are damaged or lost. It trains nothing.
pub fn stored_predictions(
    host: &dyn Host,
    outcome: usize,
    repeat: usize,
) -> Result<Option<HeldOut>> {
    Recorder::new(host).of_outcome(outcome).load(&Fitter::predictions_key(repeat))
}

/// Each row's held-out effect, likewise.
pub fn stored_effects(host: &dyn Host) -> Result<Option<Vec<f64>>> {
    fit::stored_effects(Recorder::new(host))
}

/// What gives new rows their effects, likewise.
pub fn stored_model(host: &dyn Host) -> Result<Option<EffectModel>> {
    fit::stored_model(Recorder::new(host))
}

/// What can be asked of a finished fit that takes more training.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FollowUp {
    WhatIf {
        gamma: f64,
        penalty: Penalty,
    },
    Benchmark(String),
    /// For each outcome, the groups of each column.
    Groups(Vec<Vec<Groups>>),
    /// Those that are no longer stored.
    Predictions,
    /// The rows' effects and their model, where those are no longer stored.
    Effects,
}

impl FollowUp {
    pub fn check(&self, plan: &Plan) -> Result<()> {
        match self {
            Self::WhatIf { .. } if plan.gammas.is_empty() => {
                refuse!("this run has no γ: that takes --model plr with --learner stack or net")
            }
            Self::Benchmark(_) if !plan.model.has_benchmarks() => {
                refuse!("benchmarks work with --model plr, ate and att")
            }
            Self::Benchmark(_) if plan.trim.is_some() => {
                refuse!(
                    "this run has no benchmarks: a fit without a feature would --trim other rows"
                )
            }
            _ => Ok(()),
        }
    }
}

/// A job in the place where it runs.
pub struct Work<'a> {
    plan: &'a Plan,
    design: &'a Design,
    codes: &'a [Code],
    host: &'a dyn Host,
    shelf: Option<&'a dyn Shelf>,
    threads: usize,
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
