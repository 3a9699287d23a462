//! Several outcomes or treatments: each gets the checks that it would get alone, and a column that
//! follows from any of them is a feature for none.

use std::sync::Arc;

use super::evidence::{Levels, gather, sample_rows};
use super::missing::Search;
use super::roles::Roles;
use super::variable::Variable;
use super::{Prepared, Screened, of_outcome};
use crate::data::table::{Column, Purpose, Table};
use crate::design::{Description, MOST_EFFECTS, MOST_TREATMENTS};
use crate::error::{Result, refuse};
use crate::finding::{Cause, Finding, Kind};
use crate::spec::{DataSpec, Model, Plan};
use crate::words::{quoted, typed};

/// Refuses what can be told from the flags alone.
pub fn check_roles(roles: &Roles, spec: &DataSpec, plan: &Plan) -> Result<()> {
    let count = roles.treatments().count();
    if count > 1 && plan.model != Model::Plr {
        refuse!(
            "--model {} takes one column in -d: use --model plr, or join exclusive arms into one \
             column with if() in --derive",
            plan.model
        );
    }
    if count > 1 && (spec.treated.is_some() || spec.control.is_some()) {
        refuse!(
            "--treated and --control name levels of one treatment, and -d has {count}: make each a \
             0 or 1 with --derive"
        );
    }
    if count > MOST_TREATMENTS {
        refuse!("-d names {count} columns, and the limit is {MOST_TREATMENTS}");
    }
    Ok(())
}

/// The columns that were left out for following from an outcome or a treatment.
fn consequences(findings: &[Finding]) -> impl Iterator<Item = &String> {
    let follows = |own: &&Finding| {
        matches!(
            own.kind,
            Kind::Restates { .. } | Kind::LeftOut(Cause::Ingredient | Cause::Product)
        )
    };
    findings.iter().filter(follows).filter_map(|own| own.columns.first())
}

fn add_new(findings: &mut Vec<Finding>, more: Vec<Finding>) {
    for finding in more {
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
}

/// All that any treatment's checks ask for, since one fit serves them all. `others` are those of the
/// treatments after the first, each with its notes.
pub fn united(
    mut all: Screened,
    others: Vec<(Screened, Description)>,
    treatments: &[Variable],
    about: &mut Description,
) -> Result<Screened> {
    if others.is_empty() {
        return Ok(all);
    }
    let mut each = vec![all.features.clone()];
    for ((own, its), treatment) in others.into_iter().zip(&treatments[1..]) {
        if all.clusters.is_empty() {
            (all.clusters, about.clusters) = (own.clusters, its.clusters);
        } else if own.clusters.len() > all.clusters.len() {
            refuse!(
                "the rows of the treatment {} are not independent: add --cluster {}",
                quoted(&treatment.name),
                typed(&its.clusters.join(","))
            );
        }
        own.features.iter().for_each(|feature| add_feature(&mut all.features, feature));
        each.push(own.features);
        all.unusable = all.unusable.or(own.unusable);
        add_new(&mut about.findings, its.findings);
    }
    all.features.retain(|own| consequences(&about.findings).all(|name| *name != own.name));
    for (treatment, own) in treatments.iter().zip(&each) {
        let borrowed = all.features.iter().filter(|new| !own.iter().any(|old| is_same(old, new)));
        borrowed.into_iter().try_for_each(|feature| check_varies(treatment, feature))?;
    }
    // A column is said to be left out once, and only if it is.
    let mut told = Vec::from_iter(all.features.iter().map(|own| own.name.clone()));
    about.findings.retain_mut(|own| {
        if !matches!(own.kind, Kind::LeftOut(_)) {
            return true;
        }
        own.columns.retain(|name| !told.contains(name));
        told.extend(own.columns.clone());
        !own.columns.is_empty()
    });
    Ok(all)
}

/// A column can be a feature twice: as a number, and by its levels.
fn is_same(one: &Column, other: &Column) -> bool {
    one.name == other.name && one.amounts().is_some() == other.amounts().is_some()
}

/// Keeps a column's forms side by side. Fixed effects take the place of all its others.
fn add_feature(features: &mut Vec<Arc<Column>>, new: &Arc<Column>) {
    let is_absorbed = |own: &Column| own.purpose == Purpose::FixedEffects;
    let forms = || features.iter().filter(|own| own.name == new.name);
    if forms().any(|own| is_absorbed(own) || (is_same(own, new) && !is_absorbed(new))) {
        return;
    }
    features.retain(|own| own.name != new.name || !is_absorbed(new));
    let last = features.iter().rposition(|own| own.name == new.name);
    features.insert(last.map_or(features.len(), |at| at + 1), new.clone());
}

/// Refuses levels that another treatment needs, and that would leave nothing of this one.
fn check_varies(treatment: &Variable, feature: &Column) -> Result<()> {
    let rows = sample_rows(treatment.values.len());
    let levels = feature.amounts().is_none().then(|| Levels::of(feature, &rows)).flatten();
    if levels.is_some_and(|own| own.fix(&gather(&treatment.values, &rows))) {
        let label = treatment.levels.as_ref().map(|own| format!(" at {}", quoted(&own.one)));
        refuse!(
            "another effect must be adjusted for the levels of {}, and the treatment {}{} hardly \
             varies within them: fit that one by itself",
            quoted(&feature.name),
            quoted(&treatment.name),
            label.unwrap_or_default()
        );
    }
    Ok(())
}

pub fn outcomes(
    table: &Table,
    search: &Search,
    plan: &Plan,
    about: &Description,
) -> Result<Prepared> {
    let (names, count) = (table.names(), 1 + search.roles.other_outcomes.len());
    let prepare = |at: usize, findings: &mut Vec<Finding>| {
        let mut roles = search.roles.clone();
        if let Some(other) = at.checked_sub(1) {
            std::mem::swap(&mut roles.outcome, &mut roles.other_outcomes[other]);
        }
        let left_out = Vec::from_iter(consequences(findings));
        roles
            .excluded
            .iter_mut()
            .zip(&names)
            .for_each(|(out, name)| *out |= left_out.contains(&name));
        let own =
            of_outcome(table.clone(), &Search { roles: &roles, ..*search }, plan, about.clone());
        let mut own = own.map_err(|cause| cause.about(&quoted(&names[roles.outcome])))?;
        add_new(findings, std::mem::take(&mut own.description.findings));
        let effects = count * own.design.count_effects();
        if effects > MOST_EFFECTS {
            refuse!(
                "there would be {effects} effects, and the limit is {MOST_EFFECTS}: name fewer in -y"
            );
        }
        Ok(own)
    };
    let mut findings = Vec::new();
    let mut each = (0..count).map(|at| prepare(at, &mut findings)).collect::<Result<Vec<_>>>()?;
    for (at, own) in each.iter_mut().enumerate() {
        if consequences(&findings).any(|name| own.description.features.contains(name)) {
            *own = prepare(at, &mut findings)?;
        }
    }

    let Prepared { mut design, mut description } = each.remove(0);
    for Prepared { design: mut own, .. } in each {
        if own.names.treatments != design.names.treatments {
            refuse!(
                "the outcomes {} and {} are not known in the same arms: fit them apart",
                quoted(&design.names.outcome),
                quoted(&own.names.outcome)
            );
        }
        if let Some((at, twin)) = design.outcomes().enumerate().find(|each| own.is_twin_of(each.1))
        {
            (own.twin, own.features) = (Some(at), twin.features.clone());
        }
        description.other_outcomes.push(own.names.outcome.clone());
        design.other_outcomes.push(Arc::new(own));
    }
    Ok(Prepared { design, description: Description { findings, ..description } })
}
