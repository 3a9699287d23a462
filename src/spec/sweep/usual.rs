//! The sweep that is made when none is named: the choices that a referee would ask about.

use super::{Axis, combinations};
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::spec::{Learner, Model, Plan, Spec};

pub const SHUFFLES: usize = 10;
const SEEDS: u64 = 5;
/// Each has its own copy of the rows.
const MOST_LEFT_OUT: usize = 20;

/// Each learner with each number of folds. Then, one at a time, other seeds, other comparisons and
/// each feature left out.
pub fn sweep(
    spec: &Spec,
    plan: &Plan,
    about: &Description,
) -> Result<(Vec<Axis>, Vec<Vec<usize>>)> {
    if spec.method.nuisances.is_some() {
        refuse!("predictions from --nuisances are not learned again: name a setting with --vary");
    }
    let learns = plan.learner == spec.method.chosen_learner() || plan.paper;
    let (has_choice, is_dealt) = (learns && !plan.paper, spec.data.fold_column.is_none());
    let learners =
        [Learner::Stack, Learner::Linear, Learner::Lasso, Learner::Forest, Learner::Boost];
    let mut axes = Vec::new();
    axes.extend(has_choice.then(|| around("learner", plan.learner, learners)));
    axes.extend((has_choice && is_dealt).then(|| around("folds", plan.folds, [2, 5, 10])));
    let crossed = combinations(&axes);
    axes.extend(learns.then(|| around("seed", plan.seed, plan.seed..plan.seed + SEEDS)));
    if plan.model == Model::Did {
        axes.push(around("comparison", &*plan.comparison.to_string(), ["never", "not-yet"]));
        axes.push(around("anticipation", plan.anticipation, [0, 1]));
    }
    let mut features = Axis { usual: Some(0), ..Axis::of_features(about) };
    features.values.truncate(1 + MOST_LEFT_OUT);
    axes.extend(Some(features).filter(|axis| axis.values.len() > 1));

    let own = Vec::from_iter(axes.iter().flat_map(|axis| axis.usual));
    let first = crossed[0].len();
    let mut points = Vec::from_iter(crossed.iter().map(|point| [point, &own[first..]].concat()));
    for (at, axis) in axes.iter().enumerate().skip(first) {
        let others = (0..axis.values.len()).filter(|&value| value != own[at]);
        points.extend(others.map(|value| [&own[..at], &[value], &own[at + 1..]].concat()));
    }
    Ok((axes, points))
}

/// These values, and the run's own.
fn around<T: PartialEq + ToString>(
    setting: &str,
    own: T,
    values: impl IntoIterator<Item = T>,
) -> Axis {
    let mut values = Vec::from_iter(values);
    let usual = values.iter().position(|value| *value == own).unwrap_or_else(|| {
        values.insert(0, own);
        0
    });
    Axis { usual: Some(usual), ..Axis::new(setting, values) }
}
