//! Refuses rows that repeat one another, which would be learned in one fold and tested in the next.
//!
//! Honest tables have rows that agree in every feature, so that proves nothing. Repeats also agree
//! in the treatment and in the outcome, each far more often than chance allows. Imputed features
//! may differ.

use std::sync::Arc;

use polars::prelude::{PlHashMap, PlHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::data::prepare::evidence::stranger;
use crate::data::prepare::{Scene, spread_rows, vocabulary};
use crate::data::table::Column;
use crate::error::{Result, refuse};
use crate::words::{count, typed};

/// A smaller share of repeats shrinks the standard error by less than it.
const MATERIAL: f64 = 0.03;
const FEWEST_REPEATS: usize = 10;
/// The features that rows are matched on, the most varied first.
const KEYS: usize = 12;

pub fn check(scene: &Scene) -> Result<()> {
    let total = scene.table.rows();
    let outcome = &scene.variables[0].values;
    let enough = |share: f64, rows: usize| FEWEST_REPEATS.max((share * rows as f64) as usize);
    // A sample holds both rows of a pair only as often as it holds either.
    let thinning = scene.rows.len() as f64 / total as f64;
    let in_sample = enough(MATERIAL * thinning, scene.rows.len());
    let outcomes: PlHashSet<u64> = scene.rows.iter().map(|&row| outcome[row].to_bits()).collect();
    if outcomes.len() + in_sample > scene.rows.len() {
        return Ok(());
    }
    let mut keys: Vec<&Column> =
        scene.features.iter().take(500).map(|feature| &**feature).collect();
    keys.sort_by_cached_key(|column| std::cmp::Reverse(variety(column, spread_rows(total, 256))));
    keys.truncate(KEYS);
    let Some(mut pairs) = find(scene, &keys, &scene.rows, in_sample) else { return Ok(()) };
    if thinning < 1.0 {
        let all: Vec<usize> = (0..total).collect();
        let Some(confirmed) = find(scene, &keys, &all, enough(MATERIAL, total)) else {
            return Ok(());
        };
        pairs = confirmed;
    }
    let agree = |column: &Column, pairs: &[[usize; 2]]| {
        50 * pairs.iter().filter(|[a, b]| column.key(*a) == column.key(*b)).count()
            >= 49 * pairs.len()
    };
    // A feature may have been imputed, so rows that are matched without it must agree in it too.
    let is_steady = |column: &Column| {
        let others = || keys.iter().filter(|other| other.name != column.name);
        let keyed = (0..total)
            .map(|row| (row, others().fold(0, |so_far, own| mixed(so_far, own.key(row)))));
        let matched =
            self::pairs(&keyed.collect::<Vec<_>>(), &[outcome, &scene.variables[1].values]);
        2 * matched.len() > pairs.len() && agree(column, &matched)
    };
    let marks_them = |&(at, column): &(usize, &Arc<Column>)| {
        let is_id = vocabulary::is_unit(&column.name) || column.unnamed;
        let is_key = || keys.iter().any(|own| own.name == column.name) && is_steady(column);
        let is_complete = !(0..total).any(|row| column.is_missing(row));
        scene.roles.exclusive(at).is_none()
            && is_complete
            && agree(column, &pairs)
            && (is_id || is_key())
    };
    let marks = scene.table.columns.iter().enumerate().filter(marks_them);
    let finest = marks
        .map(|(_, column)| (variety(column, 0..total), &column.name))
        .max_by_key(|mark| mark.0);
    let remedy = match finest {
        Some((30.., name)) => format!("add --cluster {}", typed(name)),
        _ => "give the table a column that marks them, for --cluster".into(),
    };
    let example = pairs.iter().map(|&[a, b]| [a.min(b), a.max(b)]).min().unwrap_or_default();
    let [first, second] = example.map(|row| scene.table.file_rows[row]);
    refuse!(
        "at least {} rows repeat another, as row {second} does row {first}, so the standard error \
         would be too small. Remove the repeats or, if they belong, as stacked imputations do, \
         {remedy}. If they are different cases after all, add --cluster none",
        count(pairs.len())
    )
}

fn variety(column: &Column, rows: impl Iterator<Item = usize>) -> usize {
    rows.map(|row| column.key(row)).collect::<PlHashSet<_>>().len()
}

/// Each row with an earlier one that has its key.
fn pairs(keyed: &[(usize, u64)], also: &[&[f64]]) -> Vec<[usize; 2]> {
    let mut last = PlHashMap::default();
    let pair = |&(row, key): &(usize, u64)| {
        let key = also.iter().fold(key, |key, values| mixed(key, (values[row] + 0.0).to_bits()));
        Some([last.insert(key, row)?, row])
    };
    keyed.iter().filter_map(pair).collect()
}

fn mixed(key: u64, more: u64) -> u64 {
    xxh3_64_with_seed(&more.to_le_bytes(), key)
}

/// Matches rows on more and more features, and skips those that leave too few matches, as a column
/// that was imputed does.
fn find(scene: &Scene, keys: &[&Column], rows: &[usize], enough: usize) -> Option<Vec<[usize; 2]>> {
    let (outcome, treatment) = (&scene.variables[0].values[..], &scene.variables[1].values[..]);
    let mut keyed: Vec<(usize, u64)> = rows.iter().map(|&row| (row, 0)).collect();
    // In a sorted file, neighbours would agree however honest it is.
    keyed.sort_by_cached_key(|&(row, _)| mixed(0, row as u64));
    let differences =
        |[a, b]: [usize; 2]| keys.iter().filter(|own| own.key(a) != own.key(b)).count();
    let strangers =
        spread_rows(rows.len(), 200).map(|at| [rows[at], rows[stranger(at, rows.len())]]);
    let usual = strangers.clone().map(differences).sum::<usize>() as f64 / strangers.count() as f64;
    for column in keys {
        let finer: Vec<_> =
            keyed.iter().map(|&(row, so_far)| (row, mixed(so_far, column.key(row)))).collect();
        let mut repeats = pairs(&finer, &[outcome, treatment]);
        repeats.retain(|&pair| differences(pair) as f64 <= (0.3 * usual).round());
        if repeats.len() < enough {
            continue;
        }
        let is_tied = |values: &[f64], given: &[f64]| {
            let pairs = pairs(&finer, &[given]);
            let ties = pairs.iter().filter(|[a, b]| values[*a] == values[*b]).count() as f64;
            let by_chance = chance_of_a_tie(values, given, rows) * pairs.len() as f64;
            let (misses, expected) = (pairs.len() as f64 - ties, pairs.len() as f64 - by_chance);
            (misses <= 0.15 * expected && expected >= 5.0) || ties > 10.0 * by_chance + 10.0
        };
        if is_tied(outcome, treatment) && is_tied(treatment, outcome) {
            return Some(repeats);
        }
        keyed = finer;
    }
    None
}

/// How often two unrelated rows have one value, among those that agree in `given` if many do.
fn chance_of_a_tie(values: &[f64], given: &[f64], rows: &[usize]) -> f64 {
    let strangers = || {
        (0..rows.len()).map(|at| [rows[at], rows[stranger(at, rows.len())]]).filter(|[a, b]| a != b)
    };
    let share = |pairs: Vec<[usize; 2]>| {
        pairs.iter().filter(|[a, b]| values[*a] == values[*b]).count() as f64 / pairs.len() as f64
    };
    let alike: Vec<_> = strangers().filter(|[a, b]| given[*a] == given[*b]).collect();
    share(if 5 * alike.len() > rows.len() { alike } else { strangers().collect() })
}
