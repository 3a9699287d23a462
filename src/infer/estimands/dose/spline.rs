//! A cubic spline in the dose, which goes on as a line where the doses thin out.

use crate::numeric::quantile;

/// The share of the doses at each end that the evenly shared knots leave out.
const TAIL: f64 = 0.01;
const MOST_INNER_KNOTS: f64 = 12.0;
/// An end piece is split while it holds this many times an even share of the rows.
const CROWDED: f64 = 1.25;
/// After this many splits the doses are steeply skewed, and it is split down to this share of them.
const STEEP: (usize, f64) = (3, 0.03);
/// The part of its width that it keeps each time, and how often that may be.
const SPLIT: f64 = 0.4;
const MOST_SPLITS: usize = 12;
/// A tail gets another knot where it reaches this much further from the median.
const LONG: f64 = 0.3;
const FEWEST_ROWS_BEYOND: usize = 3;

pub struct Spline {
    /// Rising, with the first and the last four times each.
    knots: Vec<f64>,
}

impl Spline {
    /// The knots lie halfway between quantiles and even steps. They are more than would predict best,
    /// and more on more rows, so that the spline's own bias stays small beside its band.
    pub fn new(doses: &[f64]) -> Self {
        let mut sorted = doses.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut ends = [TAIL, 1.0 - TAIL].map(|share| quantile(&sorted, share));
        if ends[0] == ends[1] {
            ends = [sorted[0], sorted[sorted.len() - 1]];
        }
        // A value that many rows share, such as zero, would take the knots that the others need.
        let within = &sorted[sorted.partition_point(|&dose| dose <= ends[0])..];
        let within = &within[..within.partition_point(|&dose| dose < ends[1])];
        let spare = within.chunk_by(|a, b| a == b).count().saturating_sub(2);
        let count = (1.5 * (doses.len() as f64).powf(0.2)).round().min(MOST_INNER_KNOTS);
        let count = spare.min(count as usize);
        let knot =
            |share: f64| quantile(within, share).midpoint(ends[0] + share * (ends[1] - ends[0]));
        let even = Vec::from_iter((1..=count).map(|at| knot(at as f64 / (count + 1) as f64)));

        let (mut knots, median) = (even.clone(), quantile(&sorted, 0.5));
        let mut room = spare - count;
        for (end, nearest, is_top) in [(ends[0], even.first(), false), (ends[1], even.last(), true)]
        {
            let towards = nearest.map_or_default(|&last| splits(within, count, last, end, room));
            room -= towards.len();
            let steep = towards.last().filter(|_| towards.len() >= STEEP.0);
            knots.extend(tail(&sorted, is_top, end, median, steep.copied()));
            knots.extend(towards);
        }
        knots.sort_by(f64::total_cmp);
        Self { knots: [&[knots[0]; 3][..], &knots, &[knots[knots.len() - 1]; 3]].concat() }
    }

    /// The dose itself, and then every B-spline but the outer two, for which it and a constant stand.
    pub fn terms(&self, dose: f64) -> Vec<f64> {
        let (knots, count) = (&self.knots, self.knots.len() - 4);
        let within = dose.clamp(knots[0], knots[count]);
        let piece = knots.partition_point(|&knot| knot <= within).min(count) - 1;
        // Cox and de Boor's recursion.
        let mut values = Vec::from_iter((0..knots.len()).map(|at| f64::from(at == piece)));
        for degree in 1..=3 {
            let rise = |at: usize| {
                let width = knots[at + degree] - knots[at];
                if width > 0.0 { (within - knots[at]) / width } else { 0.0 }
            };
            for at in 0..knots.len() - degree - 1 {
                values[at] = rise(at) * values[at] + (1.0 - rise(at + 1)) * values[at + 1];
            }
        }
        // At an end only the outer two have a slope.
        values[1] += 3.0 * (dose - within).min(0.0) / (knots[4] - knots[0]);
        values[count - 2] -= 3.0 * (dose - within).max(0.0) / (knots[count] - knots[count - 1]);
        values[0] = dose;
        values.truncate(count - 1);
        values
    }
}

/// Skewed doses crowd at one end, where a curve may bend as a logarithm does. These are up to `most`
/// knots from the `last` of `count` to that end, each nearer to it.
fn splits(sorted: &[f64], count: usize, mut last: f64, end: f64, most: usize) -> Vec<f64> {
    let between = |one: f64, other: f64| {
        let below = |edge: f64| sorted.partition_point(|&dose| dose < edge);
        &sorted[below(one.min(other))..below(one.max(other))]
    };
    let varies = |doses: &[f64]| doses.first() != doses.last();
    let split = |done: usize| {
        let next = end + SPLIT * (last - end);
        let share = if done < STEEP.0 { CROWDED / (count + 1) as f64 } else { STEEP.1 };
        let is_crowded = between(end, last).len() as f64 > share * sorted.len() as f64;
        let is_split = is_crowded && varies(between(end, next)) && varies(between(next, last));
        last = next;
        is_split.then_some(next)
    };
    (0..most.min(MOST_SPLITS)).map_while(split).collect()
}

/// A line through a long tail that bends would pull the curve beside it. These are the knots from
/// `end` outward. `steep` is the knot before it, where steeply skewed doses crowd there.
fn tail(sorted: &[f64], is_top: bool, end: f64, median: f64, steep: Option<f64>) -> Vec<f64> {
    let (mut knots, mut from) = (vec![end], steep.unwrap_or(median));
    let mut beyond = (TAIL * sorted.len() as f64) as usize / 3;
    while beyond >= FEWEST_ROWS_BEYOND {
        let last = knots[knots.len() - 1];
        let next = sorted[if is_top { sorted.len() - 1 - beyond } else { beyond }];
        if (if is_top { next - last } else { last - next }) > LONG * (last - from).abs() {
            knots.push(next);
            from = median;
        }
        beyond /= 3;
    }
    knots
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::numeric::{Gram, dot};

    #[test]
    fn it_holds_any_cubic_between_its_ends_and_that_cubics_tangents_beyond() {
        let doses = Vec::from_iter((0..=1000).map(|at| f64::from(at) / 100.0));
        let spline = Spline::new(&doses);
        let (cubic, slope) =
            (|x: f64| x.powi(3) - 9.0 * x * x + 4.0, |x: f64| 3.0 * x * x - 18.0 * x);
        let wanted = |x: f64| {
            let within = x.clamp(0.1, 9.9);
            cubic(within) + slope(within) * (x - within)
        };
        let row = |dose: f64| [spline.terms(dose), vec![1.0]].concat();
        let x = Mat::from_fn(doses.len(), row(0.0).len(), |i, j| row(doses[i])[j]);
        let y = Mat::from_fn(doses.len(), 1, |i, _| wanted(doses[i]));
        let gram = Gram::new((x.transpose() * &x).as_ref());
        assert_eq!(gram.rank(), 10);
        let slopes = gram.solve((x.transpose() * y).col_as_slice(0));
        for dose in [-5.0, 0.05, 3.3, 9.9, 14.0] {
            assert!((dot(&slopes, &row(dose)) - wanted(dose)).abs() < 1e-6, "{dose}");
        }
    }
}
