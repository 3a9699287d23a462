//! The doses at which there are enough rows to draw a curve.

use crate::design::FEWEST_ARM_ROWS;
use crate::numeric::quantile;

const MOST_POINTS: usize = 25;
/// The share of the doses beyond each end of the curve.
const TAIL: f64 = 0.025;

pub struct Point {
    pub at: f64,
    /// Those that are nearer to it than to the next step.
    pub rows: usize,
    /// Doses with too few rows lie between it and the point before.
    pub follows_gap: bool,
}

/// Each value if there are few, as of a count, or else steps over all but the tails. Rising.
pub fn points(doses: &[f64]) -> Vec<Point> {
    let mut sorted = doses.to_vec();
    sorted.sort_by(f64::total_cmp);
    let [low, high] = [TAIL, 1.0 - TAIL].map(|share| quantile(&sorted, share));
    let within = &sorted[sorted.partition_point(|&dose| dose < low)..];
    let within = &within[..within.partition_point(|&dose| dose <= high)];
    let of_values = each_value(&sorted).or_else(|| each_value(within)).map_or_default(held);
    // Values that are few may yet be too rare to stand alone.
    let of_steps = held(steps(&sorted, low, high));
    if of_steps.len() > of_values.len() { of_steps } else { of_values }
}

/// Doses, each with the number of rows at it or near it.
type Candidates = Vec<(f64, usize)>;

fn each_value(sorted: &[f64]) -> Option<Candidates> {
    let values = sorted.chunk_by(|a, b| a == b).map(|same| (same[0], same.len()));
    Some(Vec::from_iter(values.take(MOST_POINTS + 1))).filter(|all| all.len() <= MOST_POINTS)
}

/// Each even step moves to the nearest dose that a row has, so none lies in a gap or between counts.
fn steps(sorted: &[f64], low: f64, high: f64) -> Candidates {
    let count = (sorted.len() / (4 * FEWEST_ARM_ROWS)).clamp(2, MOST_POINTS - 1);
    let place = |index: f64| low + (high - low) * index / count as f64;
    let below = |index: f64| sorted.partition_point(|&dose| dose < place(index));
    let step = |index: f64| {
        let (at, near) = (place(index), &sorted[below(index - 0.5)..below(index + 0.5)]);
        let nearest = near.iter().min_by(|p, q| (*p - at).abs().total_cmp(&(*q - at).abs()));
        (nearest.copied().unwrap_or(at), near.len())
    };
    (0..=count).map(|index| step(index as f64)).collect()
}

fn held(candidates: Candidates) -> Vec<Point> {
    let is_held = |index: usize| candidates[index].1 >= FEWEST_ARM_ROWS;
    let point = |index: usize| {
        let (at, rows) = candidates[index];
        Point { at, rows, follows_gap: index > 0 && !is_held(index - 1) }
    };
    (0..candidates.len()).filter(|&index| is_held(index)).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_point_lies_in_a_gap_or_a_tail_or_at_a_rare_value() {
        let doses = (0..2000).map(|at| f64::from(at) / 1000.0 + if at < 1000 { 0.0 } else { 3.0 });
        let found = points(&Vec::from_iter(doses.chain([50.0])));
        assert!(
            found.iter().all(|own| (0.04..1.0).contains(&own.at) || (4.0..4.96).contains(&own.at))
        );
        assert_eq!(found.iter().filter(|own| own.follows_gap).count(), 1);

        let few = [[1.0; 30], [2.0; 30], [8.0; 30]].concat();
        let found = points(&[few, vec![5.0; 3]].concat());
        assert_eq!(Vec::from_iter(found.iter().map(|own| own.at)), [1.0, 2.0, 8.0]);
    }

    #[test]
    fn a_count_is_drawn_at_whole_numbers_without_a_break_however_it_is_spread() {
        let drawn = |rows: &dyn Fn(u32) -> u32| {
            let doses = (0..200).flat_map(|at| vec![f64::from(at); rows(at) as usize]);
            let found = points(&Vec::from_iter(doses));
            assert!(found.iter().all(|own| own.at.fract() == 0.0 && !own.follows_gap));
            Vec::from_iter(found.iter().map(|own| own.at as u32))
        };
        // Of 3,906 rows, 3,840 lie at 0 to 3, and one at each of the next 66 values.
        let skewed = |at: u32| -> u32 { if at < 4 { 2048 >> at } else { u32::from(at < 70) } };
        assert_eq!(drawn(&skewed), [0, 1, 2, 3]);
        for width in 20..80 {
            let found = drawn(&|at| if at < width { 50 } else { 0 });
            assert!(found.len() >= 20 && found.is_sorted_by(|p, q| p < q), "{width}: {found:?}");
        }
        // No value has ten rows of its own.
        assert_eq!(drawn(&|at| if at < 20 { 8 } else { 0 }), [0, 5, 9, 14, 19]);
    }
}
