//! Refuses to count the rows of another arm of the experiment among the controls.

use std::sync::Arc;

use crate::data::prepare::evidence::{BEYOND_CHANCE, Levels, gather, score_p};
use crate::data::prepare::features::{Feature, Objection, Standing};
use crate::data::prepare::variable::distinct;
use crate::data::prepare::{Scene, vocabulary};
use crate::data::table::{Column, Purpose, names};
use crate::error::{Result, refuse};
use crate::finding::Cause;
use crate::words::{listed, quoted, typed};

pub fn check(scene: &Scene, features: &[Feature]) -> Result<()> {
    let (table, roles, treatment) = (scene.table, scene.roles, scene.variables[1]);
    if treatment.levels.is_none() {
        return Ok(());
    }
    let feature = |at: usize| features.iter().find(|feature| feature.candidate.position == at);
    let made = scene.derived.iter().find(|column| column.position == roles.treatment);
    let open = table.columns.iter().enumerate().filter(|&(at, _)| {
        roles.exclusive(at).is_none()
            && !roles.excluded[at]
            && !scene.features.iter().any(|own| {
                own.purpose == Purpose::FixedEffects && own.name == table.columns[at].name
            })
            && made.is_none_or(|made| !made.sources.contains(&at))
    });
    let mut dummies = Vec::new();
    for (at, column) in open {
        if marks_untreated_rows(scene, column) {
            dummies.push((at, column));
        } else if feature(at).is_none_or(|feature| feature.objection.is_some()) {
            check_labels(scene, column)?;
        }
    }
    // As a feature, a dummy keeps its rows apart, except in a model that averages over all rows.
    let is_asked = |&(at, column): &(usize, &Arc<Column>)| match feature(at) {
        Some(Feature { objection: Some(Objection::Settles(_)), .. }) => true,
        Some(Feature { objection: Some(Objection::Presumed(Cause::Absorbed)), .. }) => false,
        Some(Feature { objection: None, candidate, .. }) => {
            scene.averages
                && candidate.standing < Standing::Kept
                && looks_like_an_arm(scene, column)
        }
        _ => looks_like_an_arm(scene, column) && moves_the_outcome(scene, column),
    };
    let untreated = || (0..table.rows()).filter(|&row| treatment.values[row] == 0.0);
    let is_marked = |row: usize| dummies.iter().any(|(_, column)| is_on(column, row));
    // The one dummy of all the controls is just the treatment's mirror.
    let is_whole = untreated().all(is_marked);
    if (is_whole && dummies.len() < 2) || !dummies.iter().any(is_asked) {
        return Ok(());
    }
    let all: Vec<&str> = dummies.iter().map(|(_, column)| &*column.name).collect();
    let control = all.iter().find(|name| vocabulary::is_control(name));
    let (condition, proviso) = match control.or(all.first().filter(|_| is_whole)) {
        Some(control) => {
            let others = all.iter().filter(|name| *name != control);
            let treated = quoted(&treatment.levels.as_ref().expect("it is binary").one);
            let treated = if table.columns[roles.treatment].is_labelled() {
                treated
            } else {
                treated.replace('"', "")
            };
            let [own, control] = [&*treatment.name, control].map(names::in_expression);
            (
                format!("{own}=={treated} or {control}>0"),
                format!(
                    " (or name {} in place of {control}, if that marks the controls)",
                    listed(&others.collect::<Vec<_>>())
                ),
            )
        }
        None => {
            let zero = |name: &&str| format!("{}==0", names::in_expression(name));
            (all.iter().map(zero).collect::<Vec<_>>().join(" and "), String::new())
        }
    };
    let condition = match &scene.spec.filter {
        Some(earlier) => format!("({earlier}) and ({condition})"),
        None => condition,
    };
    refuse!(
        "no treated row has any of {}. If that marks another arm, or rows that could not be \
         treated, compare with the controls alone: add --where {}{proviso}. Only if it follows from \
         not being treated, or those rows do belong among the controls, add --exclude {}",
        listed(&all),
        typed(&condition),
        typed(&all.join(","))
    )
}

fn is_on(column: &Column, row: usize) -> bool {
    column.amounts().is_some_and(|values| values[row] > 0.0)
}

/// Whether a dummy or a dose is above zero in more untreated rows than chance allows, and in no
/// treated row.
fn marks_untreated_rows(scene: &Scene, column: &Column) -> bool {
    let (Some(values), treatment) = (column.amounts(), &scene.variables[1].values) else {
        return false;
    };
    let allowed = |(&value, &treated): (&f64, &f64)| {
        value == 0.0 || value.is_nan() || (value > 0.0 && treated == 0.0)
    };
    values.iter().zip(treatment).all(allowed) && {
        let ones = values.iter().filter(|&&value| value > 0.0).count() as f64;
        let untreated = treatment.iter().filter(|&&treated| treated == 0.0).count() as f64;
        ones * (values.len() as f64 / untreated).ln() > 7.0 && ones > 0.03 * untreated
    }
}

/// It is named like one, or is as unrelated to the features as a lottery.
fn looks_like_an_arm(scene: &Scene, column: &Column) -> bool {
    vocabulary::is_arm(&column.name)
        || vocabulary::are_kin(&column.name, &scene.variables[1].name)
        || (!scene.is_feature(column)
            && scene.fit().predicts_p(sampled(scene, column)) > BEYOND_CHANCE)
}

fn sampled(scene: &Scene, column: &Column) -> Vec<f64> {
    gather(column.amounts().unwrap_or_default(), &scene.rows)
}

fn moves_the_outcome(scene: &Scene, column: &Column) -> bool {
    let fit = scene.fit();
    let own = fit.leftover(sampled(scene, column));
    score_p(own.iter().zip(fit.residuals.errors()).map(|(x, e)| x * e)) < 0.2
}

/// A column that names every arm shows when a dummy's zeros pool the control with other arms.
fn check_labels(scene: &Scene, column: &Column) -> Result<()> {
    const MOST_ARMS: usize = 12;
    let treatment = scene.variables[1];
    let is_few = |all: &[f64]| distinct(all, MOST_ARMS) < MOST_ARMS;
    let levels = column.amounts().is_none_or(is_few).then(|| column.categories().ok()).flatten();
    let Some(levels) = levels.filter(|levels| (3..MOST_ARMS).contains(&levels.labels.len())) else {
        return Ok(());
    };
    let in_arm = |value: f64| {
        let rows = (0..scene.table.rows()).filter(|&row| treatment.values[row] == value);
        let mut labels: Vec<&str> = rows.filter_map(|row| levels.label(row)).collect();
        labels.sort_unstable();
        labels.dedup();
        labels
    };
    let (treated, untreated) = (in_arm(1.0), in_arm(0.0));
    let control = untreated.iter().find(|label| vocabulary::is_control(label));
    let differ = || {
        let errors = scene.fit().residuals.errors();
        Levels::of(column, &scene.rows).is_some_and(|own| own.share_p(&errors, false) < 0.01)
    };
    if let [treated] = &treated[..]
        && untreated.len() > 1
        && !untreated.contains(treated)
        && (control.is_some() || vocabulary::is_arm(&column.name) || differ())
    {
        let argument = typed(&column.name);
        refuse!(
            "the rows where {} is untreated pool several levels of {}: {}. To compare with the \
             controls alone, use -d {argument} --treated {} --control {}; if all of them belong \
             among the controls, add --exclude {argument}",
            quoted(&treatment.name),
            quoted(&column.name),
            listed(&untreated),
            typed(treated),
            control.map_or("LEVEL".into(), |control| typed(control))
        );
    }
    Ok(())
}
