//! From each learner's predictions on each fold to one stacked set of held-out predictions.

use super::Repeat;
use super::centred::Centred;
use crate::event::MemberFit;
use crate::infer::{self, HeldOut};
use crate::learn::stack_weights;
use crate::numeric::weighted_mean;

/// One learner's held-out predictions of each centred target that it has learned.
#[derive(Clone)]
pub struct Column {
    pub name: &'static str,
    pub targets: Vec<Option<Vec<f64>>>,
}

impl Column {
    pub fn empty(name: &'static str, targets: usize) -> Self {
        Self { name, targets: vec![None; targets] }
    }
}

pub struct Blend {
    pub held_out: HeldOut,
    /// For each target, a weight for each column.
    weights: Vec<Vec<f64>>,
}

impl Repeat<'_> {
    /// Lays each fold's values for its test rows out in the order of the held-out rows.
    pub(super) fn in_row_order(&self, by_fold: &[&[f64]]) -> Vec<f64> {
        let mut next = vec![0; by_fold.len()];
        let take = |&fold: &u32| {
            next[fold as usize] += 1;
            by_fold[fold as usize][next[fold as usize] - 1]
        };
        self.held_out_folds.iter().map(take).collect()
    }

    /// The place, value and weight of each held-out row that counts for a target.
    fn observed<'s>(
        &'s self,
        centred: &'s Centred,
        target: usize,
    ) -> impl Iterator<Item = (usize, f64, f64)> + Clone + 's {
        let (arm, values) = (self.targets[target].arm, centred.values(target));
        let rows = self.held_out_rows.iter().map(|&row| row as usize).enumerate();
        rows.filter(move |&(_, row)| arm.is_none_or(|(column, level)| column[row] == level))
            .map(move |(place, row)| (place, values[row], self.design.weight(row)))
    }

    pub(super) fn blend(&self, centred: &Centred, columns: &[&Column]) -> Blend {
        let (mut values, mut all_weights) = (Vec::new(), Vec::new());
        for target in 0..self.targets.len() {
            let present: Vec<&[f64]> =
                columns.iter().filter_map(|column| column.targets[target].as_deref()).collect();
            let weights = stack_weights(&present, self.observed(centred, target));
            let mut mixed = vec![0.0; self.held_out_rows.len()];
            for (predictions, weight) in
                present.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0)
            {
                mixed.iter_mut().zip(*predictions).for_each(|(sum, value)| *sum += weight * value);
            }
            let mut weights = weights.into_iter();
            let own = |column: &&Column| {
                column.targets[target].as_ref().and_then(|_| weights.next()).unwrap_or(0.0)
            };
            all_weights.push(columns.iter().map(own).collect());
            values.push(mixed);
        }
        let (rows, folds) = (self.held_out_rows.clone(), self.held_out_folds.clone());
        Blend {
            held_out: HeldOut { rows, folds, values: centred.uncentre(values) },
            weights: all_weights,
        }
    }

    /// Each column's weights, its held-out R² and the estimate that it would give alone.
    pub(super) fn describe(
        &self,
        centred: &Centred,
        columns: &[&Column],
        blend: &Blend,
    ) -> Vec<MemberFit> {
        let given = Centred::new(&self.targets, 0.0);
        let describe = |(index, column): (usize, &&Column)| {
            let alone = self.blend(centred, &[column]).held_out;
            let r2 = |target: usize| {
                let observed = self.observed(&given, target);
                let mean =
                    weighted_mean(observed.clone().map(|(_, value, weight)| (value, weight)));
                let error = |guess: &dyn Fn(usize) -> f64| {
                    weighted_mean(
                        observed
                            .clone()
                            .map(|(place, value, weight)| ((value - guess(place)).powi(2), weight)),
                    )
                };
                let r2 = 1.0 - error(&|place| alone.values[target][place]) / error(&|_| mean);
                if r2.is_finite() { r2 } else { 1.0 }
            };
            MemberFit {
                name: column.name.into(),
                weights: blend.weights.iter().map(|weights| weights[index]).collect(),
                r2: (0..self.targets.len()).map(r2).collect(),
                alone: infer::estimate(self.design, self.plan, &alone).ok(),
            }
        };
        if columns.len() > 1 {
            columns.iter().enumerate().map(describe).collect()
        } else {
            Vec::new()
        }
    }
}
