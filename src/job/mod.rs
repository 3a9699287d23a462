//! From a spec to a checked fit or study, and its units of work that any process can take up.

mod balance;
mod follow_up;
mod stored;
pub mod sweep;
mod work;

use std::path::Path;

pub use self::balance::Balance;
pub use self::follow_up::FollowUp;
pub use self::stored::{is_done, kept_repeats, stored_effects, stored_model, stored_predictions};
use crate::data::{self, Contents, Prepared, Table};
use crate::design::{Description, Design, Supplied};
use crate::error::{Context, Result, refuse};
use crate::infer::{self, Nuisance, Side};
use crate::simulate;
use crate::spec::{Learner, NetPlan, Plan, Spec, StudyDesign};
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
