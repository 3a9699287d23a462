//! A treatment that has nothing to do with the outcome, and is as dependent as the real one.
//!
//! Each cluster takes the values of another, chosen at random. So a treatment that is given to whole
//! clusters stays so, and one that varies within them keeps its spells.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::design::{Clusters, Design, NEVER, Panel};
use crate::numeric::Stream;

/// Treatments and instruments move together, which keeps the arms apart and the first stage whole.
pub fn treatment(design: &mut Design, stream: Stream) {
    design.other_outcomes.clear();
    design.groups.clear();
    let rows = design.rows();
    if let Some(panel) = &mut design.panel {
        cohorts(panel, design.clusters.first(), stream);
        let cohorts = panel.cohorts_of_rows(rows);
        design.treatment = cohorts.into_iter().map(|own| f64::from(own != NEVER)).collect();
        return;
    }
    let assigned = design.instruments.first().unwrap_or(&design.treatment);
    let varies_within = |way: &Clusters| {
        let mut first = vec![None; way.count];
        (way.ids.iter().zip(assigned)).any(|(&id, x)| *first[id as usize].get_or_insert(x) != x)
    };
    let way = design.clusters.iter().min_by_key(|way| (varies_within(way), way.count));
    let ids = way.map_or_else(|| (0..rows as u32).collect(), |way| way.ids.clone());
    let donors = donors(&ids, stream);
    let others = design.other_treatments.iter_mut().chain(&mut design.instruments);
    for values in others.chain([&mut design.treatment]) {
        *values = donors.iter().map(|&row| values[row]).collect();
    }
}

/// Gives each unit another's date of treatment.
fn cohorts(panel: &mut Panel, clusters: Option<&Clusters>, stream: Stream) {
    let units = panel.schedule.units();
    let (mut starts, mut ids) = (vec![NEVER; units], vec![0; units]);
    for own in &panel.observations {
        starts[own.unit as usize] = own.cohort;
        ids[own.unit as usize] = clusters.map_or(own.unit, |way| way.ids[own.row as usize]);
    }
    let starts = Vec::from_iter(donors(&ids, stream).into_iter().map(|unit| starts[unit]));
    panel.observations.iter_mut().for_each(|own| own.cohort = starts[own.unit as usize]);
    panel.observations.sort_unstable_by_key(|own| (own.period, own.cohort, own.unit));
    for cohort in &mut panel.schedule.cohorts {
        cohort.units = starts.iter().filter(|&&start| start == cohort.start).count();
    }
    panel.schedule.cohorts.retain(|cohort| cohort.units > 0);
}

/// For each item of these clusters, the item whose value it takes. The other cluster's values are
/// stretched to fit, and begin at a random place: in a file that is sorted by treatment or by time,
/// they would otherwise line up with the real ones.
fn donors(ids: &[u32], stream: Stream) -> Vec<usize> {
    let mut items = Vec::from_iter(0..ids.len());
    items.sort_by_key(|&item| ids[item]);
    let clusters = Vec::from_iter(items.chunk_by(|&a, &b| ids[a] == ids[b]));
    let (mut others, mut random) = (clusters.clone(), stream.random());
    others.shuffle(&mut random);
    let mut donors = vec![0; ids.len()];
    for (own, other) in clusters.into_iter().zip(others) {
        let start = random.random_range(0..other.len());
        for (place, &item) in own.iter().enumerate() {
            donors[item] = other[(start + place * other.len() / own.len()) % other.len()];
        }
    }
    donors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Matrix, mean};

    fn shuffled(real: &[f64], ways: &[fn(u32) -> u32], seed: u64) -> Vec<f64> {
        let rows = real.len();
        let way = |of: &fn(u32) -> u32| {
            let ids = Vec::from_iter((0..rows as u32).map(of));
            Clusters { count: *ids.iter().max().unwrap() as usize + 1, ids, split_within: false }
        };
        let mut design = Design {
            clusters: ways.iter().map(way).collect(),
            instruments: vec![real.iter().map(|own| -own).collect()],
            ..Design::new(Matrix::new(Vec::new(), rows, 0), real.into(), vec![0.0; rows])
        };
        treatment(&mut design, Stream::new(seed));
        assert!(design.treatment.iter().zip(&design.instruments[0]).all(|(d, z)| *d == -z));
        design.treatment
    }

    #[test]
    fn independent_rows_are_permuted() {
        let real = Vec::from_iter((0..50).map(f64::from));
        let mut found = shuffled(&real, &[], 0);
        assert_ne!(found, real);
        found.sort_by(f64::total_cmp);
        assert_eq!(found, real);
    }

    #[test]
    fn a_treatment_of_whole_clusters_is_permuted_among_them() {
        // Clusters of 1, 3, 5 and so on rows, crossed by a coarser way.
        let real = Vec::from_iter((0..400_u32).map(|row| f64::from(row.isqrt())));
        let found = shuffled(&real, &[|row| row % 4, u32::isqrt], 0);
        let mut values = Vec::from_iter((0..20).map(|cluster| found[cluster * cluster]));
        assert!((0..400_usize).all(|row| found[row] == values[row.isqrt()]) && found != real);
        values.sort_by(f64::total_cmp);
        assert_eq!(values, Vec::from_iter((0..20).map(f64::from)));
    }

    #[test]
    fn nothing_is_left_of_a_treatment_by_which_each_cluster_is_sorted() {
        let real = Vec::from_iter((0..400).map(|row| f64::from(row % 10 >= 5)));
        let agreement = |seed| {
            let found = shuffled(&real, &[|row| row / 10], seed);
            assert!(found.chunks(10).all(|cluster| mean(cluster) == 0.5));
            found.iter().zip(&real).filter(|(a, b)| a == b).count() as f64 / 400.0
        };
        assert!((mean(&Vec::from_iter((0..100).map(agreement))) - 0.5).abs() < 0.02);
    }
}
