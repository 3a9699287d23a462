//! Turns a table and the roles of its columns into a design, or says why it cannot.

mod did;
mod encode;
mod evidence;
mod features;
mod groups;
mod missing;
mod new_rows;
mod roles;
mod rows;
mod scene;
mod several;
mod variable;
mod vocabulary;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

pub use self::new_rows::encode_new_rows;

use self::did::staggered::Adoption;
use self::features::Candidate;
use self::missing::{Declared, Search};
use self::roles::Roles;
use self::rows::{arms, assignment, dependence, gaps, lost, panel, repeats, sampling, series};
use self::scene::Scene;
use self::variable::Variable;
use super::expression::{self, Derived};
use super::limits;
use super::table::{Column, Table};
use crate::design::{Clusters, Description, Design, Groups, Names, Treatment, is_binary};
use crate::error::{Result, refuse};
use crate::finding::{Finding, Kind};
use crate::spec::{DataSpec, Learner, Model, Plan};

#[derive(Clone, Debug)]
pub struct Prepared {
    pub design: Design,
    pub description: Description,
}

/// The table as the spec has it before any role counts: completed, and filtered.
pub fn viewed(mut table: Table, spec: &DataSpec) -> Result<Table> {
    complete(&mut table, spec)?;
    if let Some(condition) = &spec.filter {
        expression::filter(&mut table, condition, spec)?;
    }
    Ok(table)
}

pub fn prepare(mut table: Table, spec: &DataSpec, plan: &Plan) -> Result<Prepared> {
    let (declared, ref derived) = complete(&mut table, spec)?;
    let about = Description {
        table: table.name.clone(),
        findings: table
            .notes
            .iter()
            .cloned()
            .chain(derived.iter().filter_map(|column| column.warning.clone()))
            .collect(),
        ..Description::default()
    };
    let roles = &Roles::find(&table, spec)?;
    let search = Search { spec, roles, derived, declared: &declared };
    several::check_roles(roles, spec, plan)?;
    let is_named = |at| roles.weights == Some(at) || roles.groups.contains(&at);
    let labels = table.columns.iter().enumerate();
    let labels = labels.filter_map(|(at, own)| Some((at, own.name.clone(), own.label.clone()?)));
    let labels = Vec::from_iter(labels);
    let Prepared { design, mut description } = match roles.other_outcomes.is_empty() {
        true => of_outcome(table, &search, plan, about),
        false => several::outcomes(&table, &search, plan, &about),
    }?;
    let used: HashSet<&String> = description.columns().collect();
    let labels = labels.into_iter().filter(|(at, name, _)| is_named(*at) || used.contains(name));
    description.labels = labels.map(|(_, name, label)| (name, label)).collect();
    description.outcome_mean = Some(design.outcome_mean()).filter(|mean| mean.is_finite());
    Ok(Prepared { design, description })
}

/// The spec's groups, for each outcome of a design that was prepared from this table.
pub fn regroup(mut table: Table, spec: &DataSpec, design: &Design) -> Result<Vec<Vec<Groups>>> {
    let (declared, ref derived) = complete(&mut table, spec)?;
    let roles = &Roles::find(&table, spec)?;
    let search = Search { spec, roles, derived, declared: &declared };
    search.make_gaps_in(&mut table, &roles.groups, &mut Description::default());
    let places: HashMap<u64, u32> = table.file_rows.iter().copied().zip(0..).collect();
    let of_outcome = |own: &Design| {
        let rows: Option<Vec<u32>> =
            own.file_rows.iter().map(|row| places.get(row).copied()).collect();
        let Some(rows) = rows else { refuse!("the table lacks rows that the run was fitted on") };
        groups::groups(&table, roles, &rows)
    };
    design.outcomes().map(of_outcome).collect()
}

/// Makes gaps of the declared codes, and adds the derived columns.
fn complete(table: &mut Table, spec: &DataSpec) -> Result<(Declared, Vec<Derived>)> {
    let mut declared = Declared::default();
    let waiting = declared.apply(table, &spec.missing)?;
    let derived = expression::derive(table, spec)?;
    declared.apply_to_derived(table, &waiting)?;
    Ok((declared, derived))
}

fn of_outcome(
    mut table: Table,
    search: &Search,
    plan: &Plan,
    mut about: Description,
) -> Result<Prepared> {
    let Search { spec, roles, derived, declared } = *search;
    if plan.model == Model::Did {
        return did::prepare(table, search, plan, about);
    }
    // Before any row is dropped, which would leave gaps in a row id.
    let candidates = &features::candidates(&table, spec, roles, derived)?;
    if let Some(condition) = &spec.filter {
        expression::filter(&mut table, condition, spec)?;
    }
    variable::keep_compared_levels(&mut table, roles.treatment, spec, &mut about)?;

    let coded_weights = roles.weights.filter(|&at| declared.has_codes(&table.columns[at]));
    let needed =
        [roles.outcome].into_iter().chain(roles.treatments()).chain(roles.instruments.clone());
    let needed: Vec<usize> = needed.chain(coded_weights).collect();
    let lost = lost::drop_incomplete(&mut table, &needed, &mut about);
    search.refuse_in_variables(&table)?;
    if let Some(at) = roles.weights {
        sampling::drop_weightless_rows(&mut table, at, &mut about)?;
    }
    let trusted = candidates.iter().filter(|candidate| candidate.doubt.is_none());
    let mut cleaned: Vec<usize> = trusted.map(|candidate| candidate.position).collect();
    cleaned.extend(Vec::from_iter(roles.groups.iter().filter(|at| !cleaned.contains(at))));
    cleaned.retain(|at| !roles.clusters.contains(at));
    search.make_gaps_in(&mut table, &cleaned, &mut about);
    missing::unfill(&mut table, &cleaned);
    Setting { spec, plan, roles, derived, candidates }.assemble(table, Some(lost), about)
}

/// What the checks leave.
struct Screened {
    features: Vec<Arc<Column>>,
    clusters: Vec<Clusters>,
    /// Where some rows must go first, those to keep, and why.
    unusable: Option<(Vec<bool>, Finding)>,
}

/// What stays the same while rows are left out.
#[derive(Clone, Copy)]
struct Setting<'a> {
    spec: &'a DataSpec,
    plan: &'a Plan,
    roles: &'a Roles,
    derived: &'a [Derived],
    candidates: &'a [Candidate],
}

impl Setting<'_> {
    /// Starts again, on fewer rows, whenever a step finds some that must go.
    fn assemble(
        self,
        mut table: Table,
        lost: Option<Column>,
        mut about: Description,
    ) -> Result<Prepared> {
        let Self { spec, plan, roles, .. } = self;
        lost::check_enough(&table, &about)?;
        let mut before = about.clone();
        let treatments = Variable::treatments(&table, roles, spec, &mut about)?;
        let outcome = Variable::outcome(&table, roles.outcome, &mut about)?;
        let instruments = Variable::instruments(&table, roles)?;
        let weights = roles.weights.map(|at| sampling::weights(&table, at)).transpose()?;
        let folds = roles.folds.map(|at| sampling::folds(&table, at)).transpose()?;
        let groups = groups::groups(&table, roles, &Vec::from_iter(0..table.rows() as u32))?;
        let attrition = lost.and_then(|lost| lost::attrition(&lost, &outcome, &treatments));
        before.findings.extend(attrition.clone());
        about.findings.extend(attrition);

        let Screened { features, clusters, unusable } =
            self.screen_each(&table, (&outcome, &treatments, &instruments), &mut about)?;
        if let Some((keep, note)) = unusable {
            drop(features);
            before.dropped_rows += table.retain(|row| keep[row]);
            before.findings.push(note);
            return self.assemble(table, None, before);
        }
        about.findings.extend(features.iter().filter_map(|feature| feature.note_on_codes()));
        let file_rows = table.file_rows.to_vec();
        drop(table);
        // The stack's lasso learns a small category, given enough rows. Trees and networks do not.
        let is_learned = |levels| plan.learner == Learner::Stack && 30 * levels <= file_rows.len();
        let absorbs = |levels| {
            self.sweeps() && plan.learner != Learner::Linear && levels >= 8 && !is_learned(levels)
        };
        let cycles = self.bends() && !plan.paper && plan.learner != Learner::Supplied;
        let encoded = encode::encode(features, file_rows.len(), absorbs, cycles, &mut about)?;
        about.absorbed = encoded.categories.iter().map(|own| own.source.clone()).collect();
        treatments.iter().try_for_each(|own| features::exact::check(&encoded, own))?;
        if plan.varying {
            about.codes = new_rows::codes(&encoded);
        }

        about.rows = file_rows.len();
        let apart = |Variable { name, levels, values, .. }| (Treatment { name, levels }, values);
        let (named, mut treatments): (Vec<_>, Vec<_>) = treatments.into_iter().map(apart).unzip();
        let Treatment { name, levels } = named[0].clone();
        let others = named.iter().map(|own| &own.name).filter(|own| **own != name);
        about.other_treatments = others.cloned().collect();
        about.has_arms = named.len() > 1 + about.other_treatments.len();
        (about.outcome, about.outcome_levels) = (outcome.name.clone(), outcome.levels);
        (about.treatment, about.treatment_levels) = (name, levels);
        about.instruments = instruments.iter().map(|instrument| instrument.name.clone()).collect();
        about.instruments.dedup();
        let (encoded_instruments, instruments) = instruments.into_iter().map(apart).unzip();
        about.encoded_instruments = encoded_instruments;
        let design = Design {
            features: encoded.matrix,
            feature_sources: encoded.sources,
            feature_units: encoded.units,
            sweeps: self.sweeps() && !encoded.categories.is_empty(),
            categories: encoded.categories,
            has_risks: is_binary(&outcome.values) && plan.study.is_none() && !plan.paper,
            names: Names { outcome: outcome.name, treatments: named },
            outcome: outcome.values,
            treatment: treatments.remove(0),
            other_treatments: treatments,
            other_outcomes: Vec::new(),
            twin: None,
            instruments,
            weights,
            clusters,
            folds,
            groups,
            supplied: Vec::new(),
            panel: None,
            file_rows,
        };
        let bytes = limits::fit_bytes(&design, plan);
        if bytes > 1_000_000_000 {
            about.findings.push(Kind::Memory { bytes }.note());
        }
        Ok(Prepared { design, description: about })
    }

    /// Whether the learner can follow a curve.
    fn bends(self) -> bool {
        !matches!(self.plan.learner, Learner::Linear | Learner::Lasso)
    }

    /// Whether the model is linear in its residuals, so that fixed effects can be swept from them.
    fn sweeps(self) -> bool {
        matches!(self.plan.model, Model::Plr | Model::Pliv | Model::Dose) && !self.plan.paper
    }

    /// As [`Self::screen`], with each treatment in turn.
    fn screen_each(
        self,
        table: &Table,
        (outcome, treatments, instruments): (&Variable, &[Variable], &[Variable]),
        about: &mut Description,
    ) -> Result<Screened> {
        let variables = |own| Vec::from_iter([outcome, own].into_iter().chain(instruments));
        let first = self.screen(table, &variables(&treatments[0]), about)?;
        let screen = |(other, own)| {
            let (mut roles, mut its) = (self.roles.clone(), Description::default());
            if let Some(column) = roles.other_treatments.get_mut(other) {
                std::mem::swap(&mut roles.treatment, column);
            }
            let found = Setting { roles: &roles, ..self }.screen(table, &variables(own), &mut its);
            Ok((found?, its))
        };
        let others = treatments[1..].iter().enumerate().map(screen).collect::<Result<_>>()?;
        several::united(first, others, treatments, about)
    }

    /// Runs the checks, for one treatment.
    fn screen(
        self,
        table: &Table,
        variables: &[&Variable],
        about: &mut Description,
    ) -> Result<Screened> {
        let Self { spec, plan, derived, .. } = self;
        let (rows, cause) =
            (evidence::sample_rows(table.rows()), variables.get(2).unwrap_or(&variables[1]));
        let found = panel::fixed_effects(table, self.roles, self.candidates, cause, &rows);
        let adoption = found.keys.and_then(|keys| Adoption::of(table, keys, cause));
        if let Some(own) = adoption.as_ref().filter(|_| self.sweeps() && plan.model == Model::Plr) {
            let asked = (spec, self.roles, self.candidates);
            about.findings.extend(own.check(table, found.is_panel, asked)?);
        }
        let absorbed =
            if self.sweeps() { found.absorb(table, cause, &rows, about)? } else { Vec::new() };
        let mut roles = self.roles.clone();
        // The user's own folds would split any clusters that are chosen for them.
        let may_cluster = roles.clusters.is_empty() && roles.folds.is_none() && !plan.paper;
        roles.clusters.extend(found.unit.filter(|_| may_cluster && !roles.independent));

        let mut candidates = self.candidates.to_vec();
        candidates.retain(|each| !self.sweeps() || !found.columns.contains(&each.position));
        let mut examined = features::examine(table, &candidates, &roles, variables)?;
        features::excuse_absorbed(&mut examined, |own| {
            absorbed.iter().any(|all| panel::is_within(own, all, &rows))
        });
        let accepted = features::accepted(&examined).map(|feature| &feature.column);
        let scene = Scene {
            spec,
            roles: &roles,
            derived,
            table,
            variables,
            features: absorbed.iter().chain(accepted).cloned().collect(),
            rows,
            bends: self.bends(),
            averages: plan.model == Model::Ate,
            fit: OnceLock::new(),
        };
        if !roles.independent {
            dependence::check(&scene)?;
        }
        if !self.sweeps() {
            found.refuse_unswept(&scene, plan)?;
        }
        if let Some([_, time]) = found.keys.filter(|_| found.unit.is_some() && !roles.independent) {
            let levels =
                |&at: &usize| table.columns[at].categories().map_or(0, |own| own.labels.len());
            let paths = assignment::Paths {
                time,
                unit: found.unit,
                cluster: roles.clusters.iter().copied().filter(|&at| at != time).min_by_key(levels),
                cohorts: &adoption.map_or_else(|| vec![0; table.rows()], |own| own.cohorts),
                cause: &cause.values,
                outcome: &variables[0].values,
            };
            about.findings.extend(assignment::check(table, self.roles, &paths)?);
        }
        if !variables[1].is_arm_of(&table.columns[roles.treatment]) {
            arms::check(&scene, &examined)?;
        }
        features::ask(&examined)?;
        if !roles.independent && roles.clusters.is_empty() {
            repeats::check(&scene)?;
            dependence::check_looser(&scene)?;
        }
        let features = [absorbed, features::review(&scene, &examined, about)?].concat();
        if !self.sweeps() && !plan.paper {
            panel::refuse_small_levels(&scene, &features, plan)?;
        }

        let way = |&at: &usize| sampling::clusters(table, &table.columns[at], &features, about);
        let mut clusters = roles.clusters.iter().map(way).collect::<Result<Vec<_>>>()?;
        let unusable = gaps::confounded(&scene, &features)
            .or_else(|| clusters.iter().find_map(sampling::singletons));
        about.clusters = roles.clusters.iter().map(|&at| table.columns[at].name.clone()).collect();
        if may_cluster && clusters.is_empty() {
            let by_level =
                self.sweeps().then(|| panel::small_levels(&features, table.rows())).flatten();
            let by_time =
                || (!roles.independent).then(|| series::blocks(&scene, plan.folds)).flatten();
            if let Some((way, note)) = by_level.or_else(by_time) {
                clusters.push(way);
                about.clusters.clone_from(&note.columns);
                about.findings.push(note);
            }
        }
        Ok(Screened { features, clusters, unusable })
    }
}

/// Up to `count` rows, spread over the table. The steps vary, so that they do not fall in with
/// the period of a panel.
fn spread_rows(rows: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(rows);
    (0..count).map(move |at| {
        let (start, end) = (at * rows / count, (at + 1) * rows / count);
        start + (at.wrapping_mul(2_654_435_761) >> 12) % (end - start)
    })
}
