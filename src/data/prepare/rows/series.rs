//! Clusters a series by stretches of time, when its residuals run on from one row to the next.

use super::panel::is_time;
use crate::data::prepare::Scene;
use crate::data::prepare::evidence::{Levels, gather, score_p};
use crate::design::{Clusters, renumbered};
use crate::finding::{Finding, Kind};
use crate::numeric::dot;

const FEWEST_ROWS: usize = 50;
/// Few long blocks lose least at their edges, and Student's t allows for their being few.
const BLOCKS: std::ops::RangeInclusive<usize> = 10..=100;
/// A block's length, in multiples of the time that the scores take to forget.
const LENGTH: f64 = 15.0;

pub fn blocks(scene: &Scene, folds: usize) -> Option<(Clusters, Finding)> {
    let (table, size) = (scene.table, scene.rows.len());
    let is_clock = |&at: &usize| {
        let column = &*table.columns[at];
        let is_complete = column.amounts().is_some_and(|all| all.iter().all(|v| v.is_finite()));
        let is_fine =
            || Levels::of(column, &scene.rows).is_none_or(|own| own.count_all() >= FEWEST_ROWS);
        scene.roles.exclusive(at).is_none() && is_time(column) && is_complete && is_fine()
    };
    let clock =
        &table.columns[(0..table.columns.len()).find(is_clock).filter(|_| size >= FEWEST_ROWS)?];
    let times = clock.amounts()?;
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| times[scene.rows[a]].total_cmp(&times[scene.rows[b]]));
    let residuals = &scene.fit().residuals;
    let persistence = |values: &[f64]| {
        let values = gather(values, &order);
        let is_real = score_p(values.array_windows().map(|[a, b]| a * b)) < 0.02;
        if is_real { dot(&values[1..], &values[..size - 1]) / dot(&values, &values) } else { 0.0 }
    };
    let correlation = persistence(&residuals.cause) * persistence(&residuals.errors());
    if !(0.01..1.0).contains(&correlation) {
        return None;
    }
    let memory = (1.0 + correlation) / (1.0 - correlation);
    let wanted =
        ((times.len() as f64 / LENGTH / memory) as usize).clamp(*BLOCKS.start(), *BLOCKS.end());
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let block =
        |time: &f64| sorted.partition_point(|other| other < time) * wanted.max(folds) / times.len();
    let (ids, count) = renumbered(times.iter().map(|time| block(time) as u32).collect());
    let note = Kind::TimeBlocks { blocks: count, correlation }.note().about([&clock.name]);
    Some((Clusters { ids, count, split_within: false }, note.remedy("cluster", "none")))
}
