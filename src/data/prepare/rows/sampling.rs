//! How the rows were sampled and how they are to be split: weights, clusters and folds.

use rayon::prelude::*;

use crate::data::cells::number;
use crate::data::prepare::variable::distinct;
use crate::data::table::{Categories, Column, MISSING, Table, Values};
use crate::design::{Clusters, Description, MOST_FOLDS};
use crate::error::{Result, refuse};
use crate::finding::{Finding, Kind};
use crate::numeric::mean;
use crate::words::{counted, quoted, typed};

fn check_complete(table: &Table, flag: &str, column: &Column) -> Result<()> {
    let mut gaps = (0..table.rows()).filter(|&row| column.is_missing(row));
    if let Some(first) = gaps.next() {
        refuse!(
            "{flag}: column {} is missing in {}, first in row {}: fill the gaps, or leave those \
             rows out with --where",
            quoted(&column.name),
            counted(1 + gaps.count(), "row"),
            table.file_rows[first]
        );
    }
    Ok(())
}

pub fn drop_weightless_rows(table: &mut Table, at: usize, about: &mut Description) -> Result<()> {
    let column = table.columns[at].clone();
    check_complete(table, "--weights", &column)?;
    let weights = column.finite_numbers(&table.file_rows)?;
    if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
        let (name, weight, row) =
            (quoted(&column.name), number::show(weights[row]), table.file_rows[row]);
        refuse!(
            "--weights: column {name} is {weight} in row {row}, and a weight cannot be negative: \
             correct it or, if it is a code, add --missing {}",
            typed(&format!("{}={weight}", column.name))
        );
    }
    if weights.iter().all(|&weight| weight == 0.0) && !weights.is_empty() {
        refuse!("--weights: column {} is zero in every row", quoted(&column.name));
    }
    let weightless = table.retain(|row| weights[row] > 0.0);
    if weightless > 0 {
        about.findings.push(Kind::Weightless { rows: weightless }.note());
    }
    Ok(())
}

/// Scaled to a mean of one.
pub fn weights(table: &Table, at: usize) -> Result<Vec<f64>> {
    let weights = table.columns[at].numbers(&table.file_rows)?;
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let shares: Vec<f64> = weights.iter().map(|weight| weight / largest).collect();
    let mean = mean(&shares);
    Ok(shares.iter().map(|share| share / mean).collect())
}

pub fn folds(table: &Table, at: usize) -> Result<Vec<u32>> {
    let column = &table.columns[at];
    check_complete(table, "--fold-column", column)?;
    column.check_doubt(&table.file_rows)?;
    let Categories { codes, labels } = column.sorted_categories()?;
    if !(2..=MOST_FOLDS).contains(&labels.len()) {
        let (name, found) = (quoted(&column.name), counted(labels.len(), "distinct value"));
        refuse!(
            "--fold-column: column {name} has {found}, and there must be from 2 to {MOST_FOLDS} folds"
        );
    }
    Ok(codes)
}

pub fn clusters(
    table: &Table,
    column: &Column,
    features: &[impl AsRef<Column> + Sync],
    about: &mut Description,
) -> Result<Clusters> {
    check_complete(table, "--cluster", column)?;
    let Categories { codes: ids, labels } = column.categories()?.into_owned();
    if labels.len() < 2 {
        refuse!(
            "--cluster: column {} has one value, so all rows would be one cluster",
            quoted(&column.name)
        );
    }
    // Fixed effects come as one category, or as many columns of indicators.
    let nested: Vec<Vec<u32>> =
        features.par_iter().map(|feature| nested_rows(feature.as_ref(), &ids)).collect();
    let mut covered = vec![false; ids.len()];
    nested.iter().flatten().for_each(|&row| covered[row as usize] = true);
    let split_within = 2 * covered.iter().filter(|&&covered| covered).count() > ids.len();
    if let Some(widest) =
        (0..features.len()).max_by_key(|&at| nested[at].len()).filter(|_| split_within)
    {
        about
            .findings
            .push(Kind::FoldsSplitClusters.note().about([&features[widest].as_ref().name]));
    }
    Ok(Clusters { ids, count: labels.len(), split_within })
}

/// Where folds split the clusters, one of a single row is never seen in training, and its fixed
/// effect would bias the estimate. If there are any, returns the rows to keep and a note.
pub fn singletons(clusters: &Clusters) -> Option<(Vec<bool>, Finding)> {
    let mut sizes = vec![0; clusters.count];
    clusters.ids.iter().for_each(|&id| sizes[id as usize] += 1);
    let lone = sizes.iter().filter(|&&size| size == 1).count();
    (clusters.split_within && lone > 0).then(|| {
        let note = Kind::Singletons { clusters: lone }.note();
        (clusters.ids.iter().map(|&id| sizes[id as usize] > 1).collect(), note)
    })
}

/// The rows whose level of a feature has several rows, all in one cluster.
fn nested_rows(feature: &Column, clusters: &[u32]) -> Vec<u32> {
    if matches!(&feature.values, Values::Numbers(values, _) if distinct(values, 3) > 2) {
        return Vec::new();
    }
    let Ok(levels) = feature.categories() else { return Vec::new() };
    let mut homes = vec![None; levels.labels.len()];
    let mut nested: Vec<bool> = levels.counts().iter().map(|&count| count > 1).collect();
    for (&code, &cluster) in levels.codes.iter().zip(clusters).filter(|(code, _)| **code != MISSING)
    {
        nested[code as usize] &= *homes[code as usize].get_or_insert(cluster) == cluster;
    }
    levels
        .spread(&nested, false)
        .zip(0..)
        .filter_map(|(nested, row)| nested.then_some(row))
        .collect()
}
