//! From a run and what to vary, to each fit's spec, plan and rows. The table is read once, and fits
//! that differ only in how they learn are checked against it once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::sharing;
use crate::data::{self, Prepared, Table};
use crate::design::{Description, Design};
use crate::error::{Error, Result, refuse};
use crate::finding::Severity;
use crate::fit::run_each;
use crate::job::{Job, Rows};
use crate::spec::{Axis, Checked, Entry, Layout, Learner, Section, Setting, Spec, Variant, parts};
use crate::words::quoted;

/// The run that is swept.
pub struct Origin<'a> {
    pub job: &'a Job,
    /// Or why it cannot be read again. Fits on the run's own rows can then still be made.
    pub table: Result<Table>,
    /// As [`Job::new`] takes them.
    pub cores: Option<usize>,
    /// Stores rows, and returns their fingerprint.
    pub keep: &'a (dyn Fn(&Design) -> Result<String> + Sync),
}

/// Returns every fit, and the places of those that passed, in the order to fit them.
pub fn check(
    origin: &Origin,
    (axes, mut variants): (Vec<Axis>, Vec<Variant>),
    placebo_outcomes: &[String],
) -> Result<(Layout, Vec<usize>)> {
    variants.extend(origin.outcomes(placebo_outcomes)?.into_iter().map(Variant::Outcome));
    let entries = variants.into_iter().map(|variant| origin.entry(&axes, variant));
    let mut entries = entries.collect::<Result<Vec<_>>>()?;

    let mut groups = BTreeMap::<String, Vec<usize>>::new();
    for (place, entry) in entries.iter_mut().enumerate() {
        match table_key(&entry.spec) {
            Ok(key) => groups.entry(key).or_default().push(place),
            Err(refusal) => entry.checked = Err(refusal.to_string()),
        }
    }
    let groups = Vec::from_iter(groups.into_values());
    let bytes = data::fit_bytes(&origin.job.design, &origin.job.plan);
    let lanes = data::most_abreast(bytes).min(origin.cores.unwrap_or(1));
    let specs = |group: &[usize]| Vec::from_iter(group.iter().map(|&at| &entries[at].spec));
    let verdicts = run_each(lanes, &groups, |group| origin.check_alike(&specs(group)))?;
    for (&place, verdict) in groups.iter().flatten().zip(verdicts.into_iter().flatten()) {
        entries[place].checked = verdict.map_err(|refusal| refusal.to_string());
    }

    if let Err(why) = &entries[0].checked
        && !entries.iter().any(Entry::is_on_curve)
    {
        refuse!("every fit of the sweep is refused, and the first for this reason: {why}");
    }
    let units = order(&entries);
    Ok((Layout { axes, entries }, units))
}

/// Specs with the same one get the same rows.
fn table_key(spec: &Spec) -> Result<String> {
    let plan = sharing::of_table(&spec.check()?);
    Ok(format!("{:?} {:?} {plan}", spec.data, spec.method.nuisances))
}

/// Of fits that share learners the costliest goes first, and the others wait until its work is
/// there to take up. Among those that go first, so do the costliest, so that cores finish together.
fn order(entries: &[Entry]) -> Vec<usize> {
    let passed = entries.iter().enumerate();
    let mut passed =
        Vec::from_iter(passed.filter_map(|(at, own)| Some((at, own.checked.as_ref().ok()?))));
    passed.sort_by_key(|(_, Checked { plan, .. })| {
        let effort = match plan.learner {
            Learner::Stack => 8,
            Learner::Net | Learner::Forest | Learner::Boost => 4,
            Learner::Linear | Learner::Lasso | Learner::Supplied => 1,
        };
        Reverse(effort * plan.folds * plan.repeats)
    });
    let mut families = HashSet::new();
    let mut turn = |&(at, own): &(usize, &Checked)| match entries[at].variant {
        Variant::Choices(_) => {
            u8::from(!families.insert(sharing::members_prefix(&own.rows, &own.plan)))
        }
        _ => 2,
    };
    let mut turns = Vec::from_iter(passed.iter().map(|own| (turn(own), own.0)));
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, at)| at).collect()
}

impl Origin<'_> {
    fn names(&self) -> Result<Vec<String>> {
        self.table.as_ref().map(Table::names).map_err(Error::clone)
    }

    /// The columns that these entries name.
    fn outcomes(&self, entries: &[String]) -> Result<Vec<String>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let (mut names, about) = (self.names()?, &self.job.description);
        names.extend(self.job.spec.data.derive.iter().filter_map(|own| data::derived_name(own)));
        let found = data::select(&names, entries).map_err(|cause| cause.at("--placebo-outcome"))?;
        let found = Vec::from_iter(found.into_iter().map(|at| names[at].clone()));
        match found.iter().find(|&name| [&about.outcome, &about.treatment].contains(&name)) {
            Some(name) => refuse!(
                "--placebo-outcome: {} is the run's own outcome or treatment: name a column that \
                 was settled before the treatment",
                quoted(name)
            ),
            None => Ok(found),
        }
    }

    /// Not yet checked.
    fn entry(&self, axes: &[Axis], variant: Variant) -> Result<Entry> {
        let Job { spec: own, description, .. } = self.job;
        let (mut spec, dropped) = match &variant {
            Variant::Choices(choices) => own.varied(axes, choices)?,
            Variant::Shuffled(_) => (own.clone(), Vec::new()),
            Variant::Outcome(name) => (with_outcome(own, description, name), Vec::new()),
        };
        if !own.roles_changed_in(&spec).is_empty() {
            data::leave_out_former(own, &mut spec, self.names()?);
        }
        let is_own = matches!(variant, Variant::Choices(_))
            && (&spec.data, &spec.method.nuisances) == (&own.data, &own.method.nuisances)
            && spec.check() == own.check();
        Ok(Entry { variant, spec, is_own, dropped, checked: Err(String::new()) })
    }

    /// For specs that get the same rows. The outer error sinks the sweep, and an inner one its fit.
    fn check_alike(&self, specs: &[&Spec]) -> Result<Vec<Result<Checked>>> {
        let (first, Job { spec: own, design, description, .. }) = (specs[0], self.job);
        let is_same_file = Setting::of(Section::File).all(|each| each.get(first) == each.get(own));
        let prepared = match &self.table {
            Ok(table) if is_same_file => data::prepare(table.clone(), &first.data, &first.check()?),
            Ok(_) => data::load(&first.data, &first.check()?),
            Err(_) if table_key(first) == table_key(own) => {
                Ok(Prepared { design: design.clone(), description: description.clone() })
            }
            Err(gone) => return Err(gone.clone()),
        };
        let mut fingerprint = None;
        let check = |spec: &&Spec| {
            let job =
                prepared.clone().and_then(|own| Job::new(spec, Rows::Prepared(own), self.cores));
            let Job { plan, design, description, .. } = match job {
                Ok(job) => job,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let rows = fingerprint.take().map_or_else(|| (self.keep)(&design), Ok)?;
            fingerprint = Some(rows.clone());
            let mut warnings = description.findings;
            warnings.retain(|finding| finding.severity == Severity::Warning);
            Ok(Ok(Checked { bytes: data::fit_bytes(&design, &plan), plan, rows, warnings }))
        };
        specs.iter().map(check).collect()
    }
}

/// The run's features are named, so that no column joins them that was out only for the outcome's sake.
fn with_outcome(spec: &Spec, about: &Description, name: &str) -> Spec {
    let mut spec = spec.clone();
    (spec.data.outcome, spec.data.groups, spec.method.benchmark) = (name.into(), None, Vec::new());
    spec.data.features = about.features.iter().filter(|own| *own != name).cloned().collect();
    spec.data.exclude = Vec::from_iter(spec.data.features.is_empty().then(|| "*".into()));
    spec.data.keep = parts(&spec.data.keep);
    spec.data.keep.retain(|own| about.features.contains(own) && own != name);
    spec
}
