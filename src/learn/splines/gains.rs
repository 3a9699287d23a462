//! What a line, a hinge or a step of each feature would gain as a further factor of some parents.
//!
//! Each parent has a lane of the SIMD vectors, so one pass over the rows serves them all.

use std::array::from_fn;

use super::sample::{BINS, Feature, Sample};
use super::term::{Factor, Shape, Term};
use crate::numeric::vectorised;

pub const LANES: usize = 8;
/// So many rows' parents stay in the fastest cache while every feature is visited.
const ROWS_AT_ONCE: usize = 256;

/// Sums over rows of b·r, b·r·x, b², b²·x and b²·x², for each parent b and the residual r.
type Sums<T> = [[T; LANES]; 5];
type Bins = [Sums<f32>; BINS];
/// One row's b·r and b².
type Row = [[f32; LANES]; 2];

/// Gives `each` a parent's place, a factor, and the drop in squared error that the factor adds to the
/// parent and, for a knot, to the parent times the line.
pub fn each_best(
    sample: &Sample,
    parents: &[Term],
    residual: &[f32],
    mut each: impl FnMut(usize, f64, Factor),
) {
    let columns = Vec::from_iter(parents.iter().map(|own| sample.weighted_column(own)));
    let searched = Vec::from_iter(sample.searched());
    let mut all: Vec<Bins> = vec![[[[0.0; LANES]; 5]; BINS]; searched.len()];
    let mut rows = [Row::default(); ROWS_AT_ONCE];
    for (start, residual) in (0..).step_by(ROWS_AT_ONCE).zip(residual.chunks(ROWS_AT_ONCE)) {
        for (lane, column) in columns.iter().enumerate() {
            for ((row, b), r) in rows.iter_mut().zip(&column[start..]).zip(residual) {
                (row[0][lane], row[1][lane]) = (b * r, b * b);
            }
        }
        for ((_, feature), bins) in searched.iter().zip(&mut all) {
            tally(feature, start, &rows[..residual.len()], bins);
        }
    }
    for (&(feature, Feature { knots, .. }), bins) in searched.iter().zip(&all) {
        let best = vectorised!(best_knots(bins, knots));
        for lane in (0..parents.len()).filter(|&lane| best.varies[lane]) {
            each(lane, best.line[lane], Factor::line(feature));
            for (shape, own) in [Shape::HingeAbove, Shape::StepAbove].into_iter().zip(&best.knots) {
                let factor = Factor { feature, shape, knot: own.knot[lane] as f32 };
                // Beside the line, either side of a knot gains the same. The smaller is the simpler.
                let is_larger = own.mass[lane] > best.mass[lane] / 2.0;
                each(lane, own.gain[lane], if is_larger { factor.mirrored() } else { factor });
            }
        }
    }
}

fn tally(feature: &Feature, start: usize, rows: &[Row], bins: &mut Bins) {
    let (values, places) = (&feature.values[start..], &feature.bins[start..]);
    // A feature without knots needs only totals, which can stay in registers.
    if feature.knots.len() < 2 {
        bins[0] = vectorised!({
            let mut sums = bins[0];
            for (row, &x) in rows.iter().zip(values) {
                sums = plus(sums, *row, x);
            }
            sums
        });
    } else {
        vectorised!(for ((row, &x), &bin) in rows.iter().zip(values).zip(places) {
            let sums = &mut bins[usize::from(bin) % BINS];
            *sums = plus(*sums, *row, x);
        });
    }
}

#[inline(always)]
fn plus(mut sums: Sums<f32>, [pull, square]: Row, x: f32) -> Sums<f32> {
    for lane in 0..LANES {
        sums[0][lane] += pull[lane];
        sums[1][lane] += pull[lane] * x;
        sums[2][lane] += square[lane];
        sums[3][lane] += square[lane] * x;
        sums[4][lane] += square[lane] * x * x;
    }
    sums
}

struct Best {
    /// The feature varies where the parent is not zero.
    varies: [bool; LANES],
    mass: [f64; LANES],
    line: [f64; LANES],
    /// The hinge and the step.
    knots: [BestKnot; 2],
}

#[derive(Default)]
struct BestKnot {
    gain: [f64; LANES],
    knot: [f64; LANES],
    /// The parent's, above the knot.
    mass: [f64; LANES],
}

impl BestKnot {
    #[inline(always)]
    fn consider(&mut self, lane: usize, gain: f64, knot: f64, mass: f64) {
        let is_better = gain > self.gain[lane];
        self.gain[lane] = if is_better { gain } else { self.gain[lane] };
        self.knot[lane] = if is_better { knot } else { self.knot[lane] };
        self.mass[lane] = if is_better { mass } else { self.mass[lane] };
    }
}

#[inline(always)]
fn add(sums: &mut Sums<f64>, bin: &Sums<f32>) {
    let pairs = sums.as_flattened_mut().iter_mut().zip(bin.as_flattened());
    for (sum, &more) in pairs {
        *sum += f64::from(more);
    }
}

#[inline(always)]
fn best_knots(bins: &Bins, knots: &[f32]) -> Best {
    let knots = if knots.len() < 2 { &[] } else { knots };
    let (mut whole, mut above) = (Sums::<f64>::default(), Sums::<f64>::default());
    for bin in &bins[..=knots.len()] {
        add(&mut whole, bin);
    }
    let [pull, pull_x, mass, first, second] = whole;
    let per_mass: [f64; LANES] = from_fn(|i| mass[i].recip());
    let centre: [f64; LANES] = from_fn(|i| first[i] * per_mass[i]);
    let spread: [f64; LANES] = from_fn(|i| second[i] - centre[i] * first[i]);
    let per_spread: [f64; LANES] = from_fn(|i| spread[i].recip());
    let line_pull: [f64; LANES] = from_fn(|i| pull_x[i] - centre[i] * pull[i]);
    let (mut hinge, mut step) = (BestKnot::default(), BestKnot::default());
    for (bin, &knot) in knots.iter().enumerate().rev() {
        add(&mut above, &bins[bin + 1]);
        let ([r, rx, m, mx, mxx], c) = (&above, f64::from(knot));
        for i in 0..LANES {
            // For t = parent × factor: Σt·r, Σt², Σt·b and Σt·b·x.
            let gain = |[with_residual, square, with_parent, with_line]: [f64; 4]| {
                let with_line = with_line - centre[i] * with_parent;
                let (on_parent, on_line) = (with_parent * per_mass[i], with_line * per_spread[i]);
                let new = square - with_parent * on_parent - with_line * on_line;
                let pull = with_residual - on_parent * pull[i] - on_line * line_pull[i];
                let (gain, is_new) =
                    (pull * pull / new, (new > 1e-4 * square) & (new > 1e-8 * mass[i]));
                if is_new { gain } else { 0.0 }
            };
            let square = mxx[i] - 2.0 * c * mx[i] + c * c * m[i];
            let bent = [rx[i] - c * r[i], square, mx[i] - c * m[i], mxx[i] - c * mx[i]];
            hinge.consider(i, gain(bent), c, m[i]);
            step.consider(i, gain([r[i], m[i], m[i], mx[i]]), c, m[i]);
        }
    }
    Best {
        varies: from_fn(|i| spread[i] > 1e-4 * second[i]),
        mass,
        line: from_fn(|i| line_pull[i] * line_pull[i] * per_spread[i]),
        knots: [hinge, step],
    }
}
