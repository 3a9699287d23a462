//! Deals rows into folds without looking at the outcome.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::Question;
use crate::design::{Clusters, FEWEST_TRAINING_ROWS, is_binary, renumbered};
use crate::error::{Result, refuse};
use crate::numeric::Stream;
use crate::words::counted;

/// The rows that one fold's learners learn from, and those that they predict.
pub struct Split {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

impl Split {
    /// With crossed clusters, a row that shares one with a test row is in neither set (Chiang, Kato,
    /// Ma and Sasaki 2022).
    pub fn new(question: &Question, assignment: &[u32], fold: u32) -> Result<Self> {
        let (test, mut train): (Vec<u32>, Vec<u32>) =
            (0..assignment.len() as u32).partition(|&row| assignment[row as usize] == fold);
        let Some(ways) = question.design.crossed() else { return Ok(Self { train, test }) };
        for Clusters { ids, count, .. } in ways {
            let mut tested = vec![false; *count];
            test.iter().for_each(|&row| tested[ids[row as usize] as usize] = true);
            train.retain(|&row| !tested[ids[row as usize] as usize]);
        }
        for nuisance in &question.nuisances {
            let usable = train.iter().filter(|&&row| nuisance.learns_from(row));
            let (count, key) = (usable.take(FEWEST_TRAINING_ROWS).count(), &nuisance.key);
            if count < FEWEST_TRAINING_ROWS {
                refuse!(
                    "fold {} has {} to learn the {key} from, as it can use only those that share \
                     neither cluster with its own: use more folds, each of whole clusters in both \
                     columns, or cluster by one column",
                    fold + 1,
                    counted(count, "row")
                );
            }
        }
        Ok(Self { train, test })
    }
}

/// The fold of every row: the user's own, or else a fresh deal. Crossed clusters are dealt each
/// way, and every pair of parts that has rows is a fold.
pub fn assign_folds(question: &Question, repeat: usize, stream: Stream) -> Vec<u32> {
    let (design, parts) = (question.design, question.plan.folds);
    let rows: Vec<u32> = (0..design.rows() as u32).collect();
    match (design.own_folds(repeat), design.crossed()) {
        (Some(own), _) => own.clone(),
        (None, None) => deal(question, &rows, parts, stream),
        (None, Some(ways)) => {
            let dealt = |at| deal_by(question, Some(&ways[at]), &rows, parts, stream.numbered(at));
            let pairs = dealt(0).into_iter().zip(dealt(1));
            renumbered(pairs.map(|(first, second)| first * parts as u32 + second).collect()).0
        }
    }
}

/// A part for each of `rows`. Parts get equal shares, to within one, of the rows or the whole
/// clusters in each arm of a binary treatment or instrument. With fewer clusters than parts, the
/// last parts stay empty. Of two ways it follows one that stays whole, or else the finer.
pub fn deal(question: &Question, rows: &[u32], parts: usize, stream: Stream) -> Vec<u32> {
    let way = question.design.clusters.iter().max_by_key(|way| (!way.split_within, way.count));
    deal_by(question, way, rows, parts, stream)
}

fn deal_by(
    question: &Question,
    clusters: Option<&Clusters>,
    rows: &[u32],
    parts: usize,
    stream: Stream,
) -> Vec<u32> {
    let strata = strata(question, rows);
    let mut random = stream.random();
    let mut shuffled = |count: usize| {
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.shuffle(&mut random);
        order
    };
    let Some(clusters) = clusters else {
        return in_turn(&shuffled(rows.len()), &strata, parts);
    };
    let cluster_of = |i: usize| clusters.ids[rows[i] as usize] as usize;
    let mut order = shuffled(clusters.count);
    if clusters.split_within {
        // Within a stratum and then within a cluster, which keeps the order of the first.
        let by_stratum = sorted(&shuffled(rows.len()), &strata);
        let places = Vec::from_iter((0..rows.len()).map(|i| order[cluster_of(i)]));
        // Each starts at a random row. In clusters of as many rows as there are parts, a row's part
        // would otherwise tell its treatment, and fixed effects take out each fold's mean.
        let mut items = sorted(&by_stratum, &places);
        for own in items.chunk_by_mut(|&i, &j| places[i as usize] == places[j as usize]) {
            own.rotate_left(random.random_range(..own.len()));
        }
        return in_turn(&items, &places, parts);
    }
    // The lowest and the highest stratum in each cluster. In this order the clusters that have
    // rows in either arm are neighbours, so no arm ends up in one part alone.
    let mut spans: Vec<Option<(u32, u32)>> = vec![None; clusters.count];
    for (i, &stratum) in strata.iter().enumerate() {
        let (low, high) = spans[cluster_of(i)].get_or_insert((stratum, stratum));
        (*low, *high) = (stratum.min(*low), stratum.max(*high));
    }
    order.retain(|&cluster| spans[cluster as usize].is_some());
    order.sort_by_cached_key(|&cluster| {
        spans[cluster as usize].map(|(low, high)| (low / 2, high / 2, low, high))
    });
    let by_cluster = in_turn(&order, &vec![0; clusters.count], parts);
    (0..rows.len()).map(|i| by_cluster[cluster_of(i)]).collect()
}

/// Twice the model's arm, plus the treatment where that is binary. In a panel, the cohort, and with many
/// arms twice the row's.
fn strata(question: &Question, rows: &[u32]) -> Vec<u32> {
    let design = question.design;
    if let Some(cohorts) = design.panel.as_ref().map(|panel| panel.cohorts_of_rows(design.rows())) {
        // By rank, since the never treated have the largest number that there is.
        let known = Vec::from_iter(BTreeSet::from_iter(cohorts.iter().copied()));
        let rank = |&row: &u32| known.partition_point(|&own| own < cohorts[row as usize]) as u32;
        return rows.iter().map(rank).collect();
    }
    if design.has_arms() {
        return rows.iter().map(|&row| 2 * design.arm_of(row as usize) as u32).collect();
    }
    let treatment = is_binary(&design.treatment).then_some(&design.treatment[..]);
    let arm = question.estimand.arm(design).map(|arm| arm.values).or(treatment);
    let bit = |column: Option<&[f64]>, row: u32| column.map_or(0, |all| all[row as usize] as u32);
    rows.iter().map(|&row| 2 * bit(arm, row) + bit(treatment, row)).collect()
}

/// Sorts shuffled items by their keys and deals them out like cards.
fn in_turn(items: &[u32], keys: &[u32], parts: usize) -> Vec<u32> {
    let mut part_of = vec![0; keys.len()];
    for (item, part) in sorted(items, keys).into_iter().zip((0..parts as u32).cycle()) {
        part_of[item as usize] = part;
    }
    part_of
}

/// A stable sort by small keys. It counts, since comparing is many times slower on a long table.
fn sorted(items: &[u32], keys: &[u32]) -> Vec<u32> {
    let own = Vec::from_iter(items.iter().map(|&item| keys[item as usize]));
    let mut next = vec![0_u32; keys.iter().max().map_or(0, |&most| most as usize + 1)];
    own.iter().for_each(|&key| next[key as usize] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut sorted = vec![0; items.len()];
    for (&item, key) in items.iter().zip(own) {
        sorted[next[key as usize] as usize] = item;
        next[key as usize] += 1;
    }
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Design;
    use crate::infer::fixtures::{Truth, plan};
    use crate::spec::Model;

    fn folds(design: &Design, model: Model, seed: u64) -> Vec<u32> {
        assign_folds(&Question::new(design, &plan(model)), 0, Stream::new(seed))
    }

    fn is_even(folds: impl Iterator<Item = u32>) -> bool {
        let mut counts = [0; 5];
        folds.for_each(|fold| counts[fold as usize] += 1);
        counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1
    }

    fn clustered(split_within: bool) -> Design {
        let ids = (0..203).map(|row| row % 23).collect();
        let clusters = vec![Clusters { ids, count: 23, split_within }];
        Design { clusters, ..Truth::draw(Model::Ate, 203, 0).design }
    }

    #[test]
    fn each_arm_is_spread_evenly_and_the_outcome_plays_no_part() {
        for model in [Model::Ate, Model::Late] {
            let mut design = Truth::draw(model, 203, 0).design;
            let dealt = folds(&design, model, 0);
            let arm = design.instruments.first().unwrap_or(&design.treatment);
            assert!(is_even(dealt.iter().copied()));
            for value in [0.0, 1.0] {
                assert!(is_even((0..203).filter(|&row| arm[row] == value).map(|row| dealt[row])));
            }
            assert_ne!(dealt, folds(&design, model, 1));
            design.outcome.reverse();
            assert_eq!(dealt, folds(&design, model, 0));
        }
    }

    #[test]
    fn clusters_stay_whole_and_two_treated_ones_never_share_a_fold() {
        let mut design = clustered(false);
        design.treatment = (0..203).map(|row| f64::from(row % 23 == 4 || row == 9)).collect();
        for seed in 0..50 {
            let dealt = folds(&design, Model::Ate, seed);
            assert!((0..203).all(|row| dealt[row] == dealt[row % 23]));
            assert!(is_even(dealt[..23].iter().copied()));
            assert_ne!(dealt[4], dealt[9]);
        }
    }

    #[test]
    fn clusters_that_a_feature_is_nested_in_reach_every_fold() {
        let dealt = folds(&clustered(true), Model::Ate, 0);
        for cluster in 0..23 {
            assert!(is_even(dealt[cluster..].iter().copied().step_by(23)));
        }
    }

    #[test]
    fn in_clusters_of_one_row_a_fold_the_fold_says_nothing_of_the_treatment() {
        let mut design = Truth::draw(Model::Plr, 2000, 0).design;
        let ids = (0..2000).map(|row| row / 5).collect();
        design.clusters = vec![Clusters { ids, count: 400, split_within: true }];
        design.treatment = (0..2000).map(|row| f64::from(row % 5 == 0)).collect();
        let dealt = folds(&design, Model::Plr, 0);
        for fold in 0..5 {
            // Chance gives 80, with a standard deviation of 8.
            let treated = dealt.iter().step_by(5).filter(|&&own| own == fold).count();
            assert!((50..=110).contains(&treated), "{fold}: {treated}");
        }
    }

    #[test]
    fn crossed_clusters_learn_only_from_rows_that_share_neither() {
        let way = |of: fn(u32) -> u32, count| Clusters {
            ids: (0..200).map(of).collect(),
            count,
            split_within: false,
        };
        let mut truth = Truth::draw(Model::Plr, 200, 0);
        truth.design.clusters = vec![way(|row| row / 10, 20), way(|row| row % 10, 10)];
        let dealt = assign_folds(&truth.question(), 0, Stream::new(0));
        for fold in 0..25 {
            let Split { train, test } = Split::new(&truth.question(), &dealt, fold).unwrap();
            assert_eq!((train.len(), test.len()), (16 * 8, 4 * 2));
            assert!(
                train.iter().all(|a| test.iter().all(|b| a / 10 != b / 10 && a % 10 != b % 10))
            );
        }
    }

    #[test]
    fn a_subset_with_few_clusters_fills_the_first_parts() {
        let (design, plan) = (clustered(false), plan(Model::Plr));
        let parts = deal(&Question::new(&design, &plan), &[3, 7, 26, 30, 11], 8, Stream::new(0));
        assert_eq!(parts.iter().collect::<BTreeSet<_>>(), BTreeSet::from([&0, &1, &2]));
        assert_eq!((parts[0], parts[1]), (parts[2], parts[3]));
    }
}
