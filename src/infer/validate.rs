//! Refuses a design that the plan cannot give an honest estimate for, before any work is done.

use std::collections::HashMap;

use super::estimands::{self, Arm};
use super::{Question, Split};
use crate::design::{
    Clusters, Design, FEWEST_ARM_ROWS, FEWEST_ROWS, FEWEST_TRAINING_ROWS, Groups, MOST_FOLDS,
    Observation, is_binary,
};
use crate::error::{Result, refuse};
use crate::spec::{Errors, Model, Plan};
use crate::words::quoted;

/// With fewer events, an arm's own spread says next to nothing about its rate.
const FEWEST_EVENTS: f64 = 3.0;

pub fn validate(design: &Design, plan: &Plan) -> Result<()> {
    if plan.trim.is_some() && (design.names.compared().is_none() || design.sweeps) {
        refuse!(
            "--trim needs propensities, and so one treatment with two values or with arms, and no \
             fixed effects: drop it, or choose rows with --where"
        );
    }
    if plan.study.is_some() && (design.count_effects() > 1 || plan.model == Model::Dose) {
        refuse!(
            "a study has one true effect: give it one outcome and one treatment, and no --model dose"
        );
    }
    if design.count_effects() == 1 {
        return validate_effect(design, plan);
    }
    let takes_arms = matches!(plan.model, Model::Plr | Model::Ate) && !plan.paper;
    if !design.other_treatments.is_empty() && !takes_arms {
        refuse!(
            "several arms or treatments take --model plr or ate, and no --preset: use one of those, or \
             compare two levels with --treated and --control"
        );
    }
    for own in design.outcomes() {
        for treatment in 0..own.treatments().count() {
            let led = own.led_by(treatment);
            validate_effect(&led, plan).map_err(|cause| cause.about(&led.names.first_effect()))?;
        }
    }
    Ok(())
}

fn validate_effect(design: &Design, plan: &Plan) -> Result<()> {
    if design.panel.is_some() {
        return validate_panel(&Question::new(design, plan));
    }
    let rows = design.rows();
    if rows < FEWEST_ROWS {
        refuse!("too few rows: cross-fitting needs at least {FEWEST_ROWS}, and {rows} are usable");
    }
    if plan.model.is_instrumented() && design.instruments.is_empty() {
        refuse!("--model {} needs an instrument: name its column with -z", plan.model);
    }
    let instruments = design.instruments.iter().map(|values| ("an instrument", values));
    let roles = [("the treatment", &design.treatment), ("the outcome", &design.outcome)];
    for (role, values) in roles.into_iter().chain(instruments) {
        if !varies(values.iter()) {
            refuse!("{role} is constant in the rows used: choose another column, or other rows");
        }
    }
    let estimand = estimands::of(plan.model, design);
    estimand.check(design)?;
    let whole = design.clusters.iter().filter(|way| !way.split_within);
    match (design.own_folds(0), whole.map(|way| way.count).min()) {
        (Some(_), _) => {
            let question = Question::new(design, plan);
            own_folds(design).try_for_each(|folds| check_own_folds(&question, folds))?
        }
        (None, Some(count)) if count < plan.folds => refuse!(
            "there are fewer clusters ({count}) than folds ({}), and each fold needs whole \
             clusters: cluster on a finer column, or lower --folds",
            plan.folds
        ),
        _ if design.crossed().is_some() && plan.folds.pow(2) > MOST_FOLDS => refuse!(
            "two-way clusters make a fold of each pair of --folds, and there can be {MOST_FOLDS}: \
             lower --folds to {} or less",
            MOST_FOLDS.isqrt()
        ),
        _ if rows < plan.folds => {
            refuse!("too few rows: {rows} cannot fill {} folds, so lower --folds", plan.folds)
        }
        _ => {}
    }
    if design.clusters.iter().any(|way| way.count < 2) {
        refuse!("every row is in one cluster: cluster on a finer column, or drop --cluster");
    }
    let (weighted, names) = (estimand.arm(design), estimand.wording().arm_names());
    if let Some(arm) = weighted {
        check_arms(design, arm, names)?;
    }
    if design.has_arms() && !design.sweeps {
        check_arms(design, Arm::treatment(design), names)?;
        let controls = Arm { values: &design.controls(), one_sided: false };
        check_arms(design, controls, [names[1], names[0]])?;
    }
    let binary = !plan.model.is_instrumented() && is_binary(&design.treatment);
    let compared = weighted.or(binary.then(|| Arm::treatment(design)));
    let corrected = compared.filter(|_| plan.errors == Errors::Jackknife);
    if let Some(arm) = corrected.or(weighted) {
        check_clusters_of_arms(design, arm, names)?;
    }
    let events = corrected.filter(|_| is_binary(&design.outcome));
    let lack_of_events = |rows: &[usize]| lack_of_events(design, events?, names, rows);
    if let Some(lack) = events.and_then(|_| lack_of_events(&Vec::from_iter(0..rows))) {
        refuse!(
            "{lack}, too few for an adjusted interval: compare the counts by Fisher's exact test, or \
             choose a commoner outcome"
        );
    }
    design.groups.iter().try_for_each(|groups| check_groups(design, groups, lack_of_events))
}

/// Only its learners need folds, and those are given no rows that lie in few clusters.
fn validate_panel(question: &Question) -> Result<()> {
    let design = question.design;
    question.estimand.check(design)?;
    if let Some(folds) = design.folds.as_ref().filter(|_| !question.nuisances.is_empty()) {
        check_own_folds(question, folds)?;
        check_arms(design, Arm::treatment(design), question.estimand.wording().arm_names())?;
    }
    for groups in &design.groups {
        check_groups(design, groups, |_| None)?;
        let mut known = HashMap::new();
        let moves = |own: &Observation| {
            let group = groups.ids[own.row as usize];
            *known.entry(own.unit).or_insert(group) != group
        };
        if design.panel.as_ref().is_some_and(|panel| panel.observations.iter().any(moves)) {
            refuse!(
                "--groups: {} changes within a unit before its treatment: choose a column that does not",
                quoted(&groups.column)
            );
        }
    }
    estimands::did::refuse_empty(question)
}

fn varies<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    values.next().is_some_and(|first| values.any(|value| value != first))
}

/// Each split into folds that the user brought.
fn own_folds(design: &Design) -> impl Iterator<Item = &Vec<u32>> {
    design.supplied.iter().map(|own| &own.folds).chain(&design.folds)
}

/// The flag that brought them.
fn folds_flag(design: &Design) -> &'static str {
    if design.supplied.is_empty() { "--fold-column" } else { "--nuisances" }
}

fn check_own_folds(question: &Question, folds: &[u32]) -> Result<()> {
    let (design, flag) = (question.design, folds_flag(question.design));
    let mut sizes = vec![0; folds.iter().max().map_or(0, |&last| last as usize + 1)];
    folds.iter().for_each(|&fold| sizes[fold as usize] += 1);
    let left = folds.len() - sizes.iter().max().unwrap_or(&0);
    if left < FEWEST_TRAINING_ROWS {
        refuse!(
            "the largest fold of {flag} leaves {left} rows to learn from, and at least \
             {FEWEST_TRAINING_ROWS} are needed: use folds of similar sizes"
        );
    }
    if design.crossed().is_some() {
        return (0..sizes.len() as u32)
            .try_for_each(|at| Split::new(question, folds, at).map(drop));
    }
    design.clusters.iter().try_for_each(|way| check_split_of(way, design, folds))
}

fn check_split_of(clusters: &Clusters, design: &Design, folds: &[u32]) -> Result<()> {
    let Clusters { ids, count, split_within } = clusters;
    let flag = folds_flag(design);
    let mut first_rows = vec![None; *count];
    let split = (0..folds.len())
        .map(|row| (*first_rows[ids[row] as usize].get_or_insert(row), row))
        .find(|&(first, row)| folds[first] != folds[row]);
    match (split, split_within) {
        (Some((first, row)), false) => refuse!(
            "{flag} splits a cluster: rows {} and {} share a cluster but not a fold. Give \
             each cluster one fold, or drop {flag}",
            design.file_rows[first],
            design.file_rows[row]
        ),
        (None, true) => refuse!(
            "{flag} keeps clusters whole, but a categorical feature is nested in them, so no \
             learner would have seen a held-out row's level: drop {flag}, or that feature"
        ),
        _ => Ok(()),
    }
}

/// Whichever fold is held out, the rest must hold rows of both arms.
fn check_arms(design: &Design, arm: Arm, names: [&str; 2]) -> Result<()> {
    for (value, name) in [0.0, 1.0].into_iter().zip(names) {
        let rows = || (0..design.rows()).filter(move |&row| arm.values[row] == value);
        let count = rows().count();
        if count < FEWEST_ARM_ROWS {
            refuse!(
                "too few rows are {name}: this model needs at least {FEWEST_ARM_ROWS} in each arm, \
                 and has {count}"
            );
        }
        let spread_over = |ids: &[u32]| varies(rows().map(|row| ids[row]));
        if own_folds(design).any(|folds| !spread_over(folds)) {
            let flag = folds_flag(design);
            refuse!(
                "every {name} row is in one fold of {flag}, which leaves none to learn from \
                 when that fold is held out: spread them over the folds, or drop {flag}"
            );
        }
    }
    Ok(())
}

fn check_clusters_of_arms(design: &Design, arm: Arm, names: [&str; 2]) -> Result<()> {
    for (value, name) in [0.0, 1.0].into_iter().zip(names) {
        let rows = || (0..design.rows()).filter(move |&row| arm.values[row] == value);
        if design.clusters.iter().any(|way| !varies(rows().map(|row| way.ids[row]))) {
            refuse!(
                "every {name} row is in one cluster, whose own shock cannot be told from the \
                 effect: cluster on a finer column, or add {name} clusters"
            );
        }
    }
    Ok(())
}

/// An arm with hardly any events, or non-events, seems to have no variance. That matters unless
/// the other arm's variance dwarfs what a few more of them would add.
fn lack_of_events(design: &Design, arm: Arm, names: [&str; 2], rows: &[usize]) -> Option<String> {
    let mut counts = [[0.0; 2]; 2];
    let has_arms = design.has_arms();
    let is_compared = |row: &&usize| !has_arms || design.arm_of(**row) < 2;
    (rows.iter().filter(is_compared))
        .for_each(|&row| counts[arm.values[row] as usize][design.outcome[row] as usize] += 1.0);
    let variance = |[no, yes]: [f64; 2]| no * yes / (no + yes).powi(3);
    (0..2).find_map(|own| {
        let [no, yes]: [f64; 2] = counts[own];
        let matters = FEWEST_EVENTS / (no + yes).powi(2) > variance(counts[1 - own]) / 4.0;
        let (few, kind) = if yes <= no { (yes, "events") } else { (no, "non-events") };
        (few < FEWEST_EVENTS && matters).then(|| {
            format!("the outcome's {kind} number {few} among the {} {} rows", no + yes, names[own])
        })
    })
}

fn check_groups(
    design: &Design,
    groups: &Groups,
    lack_of_events: impl Fn(&[usize]) -> Option<String>,
) -> Result<()> {
    let count = groups.labels.len();
    let mut members = vec![Vec::new(); count];
    groups.ids.iter().enumerate().for_each(|(row, &group)| members[group as usize].push(row));
    let (binary, has_arms) = (is_binary(&design.treatment), design.has_arms());
    let remedy = "merge it with another, or leave it out with --where";
    for (label, rows) in groups.labels.iter().zip(members) {
        let treatments = || rows.iter().map(|&row| design.treatment[row]);
        let lacks_controls = has_arms && rows.iter().all(|&row| design.arm_of(row) > 0);
        if !varies(treatments()) || lacks_controls {
            let lack = match (binary, treatments().any(|value| value == 1.0)) {
                (true, false) => "no treated rows",
                (true, true) => "no untreated rows",
                (false, _) => "only one value of the treatment",
            };
            refuse!("group {label:?} has {lack}, so it has no effect of its own: {remedy}");
        }
        if let Some(lack) = lack_of_events(&rows) {
            refuse!("in group {label:?} {lack}, too few for an interval: {remedy}");
        }
        if design.clusters.iter().any(|way| !varies(rows.iter().map(|&row| way.ids[row]))) {
            refuse!(
                "group {label:?} lies within one cluster, so it has no clustered standard error: \
                 {remedy}"
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::fixtures::{Truth, plan};
    use crate::spec::Model;

    fn ids(of: impl Fn(u32) -> u32) -> Vec<u32> {
        (0..100).map(of).collect()
    }

    fn clusters(count: u32, split_within: bool) -> Vec<Clusters> {
        vec![Clusters { ids: ids(|row| row % count), count: count as usize, split_within }]
    }

    fn groups(ids: Vec<u32>) -> Vec<Groups> {
        vec![Groups { ids, labels: vec!["north".into(), "south".into()], ..Groups::default() }]
    }

    #[track_caller]
    fn assert_refused(model: Model, cause: &str, spoil: impl Fn(&mut Design)) {
        let mut design = Truth::draw(model, 100, 0).design;
        validate(&design, &plan(model)).unwrap();
        spoil(&mut design);
        let message = validate(&design, &plan(model)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }

    #[test]
    fn columns_that_do_not_suit_the_model_are_refused() {
        assert_refused(Model::Plr, "too few rows", |design| design.outcome.truncate(19));
        assert_refused(Model::Plr, "treatment is constant", |design| design.treatment.fill(2.0));
        assert_refused(Model::Ate, "two values", |design| design.treatment[0] = 0.5);
        assert_refused(Model::Late, "--model pliv", |design| design.instruments[0][0] = 0.5);
        assert_refused(Model::Att, "too few rows are treated", |design| {
            design.treatment = (0..100).map(|row| f64::from(row < 9)).collect();
        });
    }

    #[test]
    fn a_single_treated_cluster_is_refused() {
        assert_refused(Model::Plr, "every treated row is in one cluster", |design| {
            design.clusters = clusters(10, false);
            design.treatment = (0..100).map(|row| f64::from(row % 10 == 0)).collect();
        });
    }

    #[test]
    fn an_arm_without_events_is_refused_unless_the_other_has_plenty() {
        let check = |treated: usize, events: [usize; 2]| {
            let mut design = Truth::draw(Model::Plr, 1000, 0).design;
            design.treatment = (0..1000).map(|row| f64::from(row < treated)).collect();
            let is_event = |row: usize| row < events[1] || row >= 1000 - events[0];
            design.outcome = (0..1000).map(|row| f64::from(is_event(row))).collect();
            validate(&design, &plan(Model::Plr)).map_err(|error| error.to_string())
        };
        assert!(check(50, [28, 0]).unwrap_err().contains("events number 0 among the 50 treated"));
        assert!(check(50, [500, 48]).unwrap_err().contains("non-events number 2"));
        assert_eq!((check(50, [28, 3]), check(500, [100, 0])), (Ok(()), Ok(())));
    }

    #[test]
    fn folds_that_cannot_be_cross_fitted_are_refused() {
        assert_refused(Model::Plr, "fewer clusters (4) than folds (5)", |design| {
            design.clusters = clusters(4, false);
        });
        assert_refused(Model::Plr, "rows 1 and 11 share a cluster", |design| {
            (design.clusters, design.folds) = (clusters(10, false), Some(ids(|row| row % 3)));
        });
        assert_refused(Model::Plr, "nested", |design| {
            (design.clusters, design.folds) = (clusters(10, true), Some(ids(|row| row % 2)));
        });
        assert_refused(Model::Plr, "share neither cluster", |design| {
            design.clusters = [clusters(10, false), clusters(9, false)].concat();
            design.folds = Some(ids(|row| row % 2));
        });
        assert_refused(Model::Plr, "leaves 0 rows", |design| design.folds = Some(ids(|_| 0)));
        assert_refused(Model::Ate, "in one fold", |design| {
            design.folds = Some(design.treatment.iter().map(|&d| d as u32).collect());
        });
    }

    #[test]
    fn groups_without_a_comparison_or_an_error_are_refused_by_name() {
        assert_refused(Model::Ate, "\"north\" has no treated rows", |design| {
            design.groups = groups(design.treatment.iter().map(|&d| d as u32).collect());
        });
        assert_refused(Model::Plr, "\"south\" lies within one cluster", |design| {
            design.clusters = clusters(10, false);
            design.groups = groups(ids(|row| u32::from(row % 10 == 0)));
        });
    }
}
