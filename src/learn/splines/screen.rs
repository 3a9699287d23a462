//! A quick search for products that might explain the residual.

use super::sample::{BINS, Column, Sample};
use super::stepwise::Model;
use super::term::{Factor, Shape, Term};
use crate::numeric::knob;

/// Cells of the sample that one round may visit, which bounds the parents that it tries.
const BUDGET: usize = 12_000_000;

/// Remembers how promising each parent was, as in Friedman's Fast MARS (1993).
#[derive(Default)]
pub struct Screen {
    promise: Vec<(Term, f64)>,
}

impl Screen {
    pub fn candidates(&mut self, sample: &Sample, model: &Model) -> Vec<Term> {
        let noise = model.squared_error / sample.rows() as f64;
        let mut found: Vec<(f64, Term)> = Vec::new();
        for parent in self.parents(sample, model) {
            let values = sample.weighted_column(&parent);
            let active =
                values.iter().zip(&model.residual).enumerate().filter(|(_, (b, _))| **b != 0.0);
            let rows: Vec<(u32, f32, f32)> =
                active.map(|(row, (b, r))| (row as u32, b * r, b * b)).collect();
            let mut promise = 0.0_f64;
            for (feature, column) in sample.searched() {
                for (gain, factor) in best_factors(&rows, feature, column) {
                    let term = parent.times(factor);
                    // The screen understates the gain of a term that resembles the model's own.
                    let worth = gain / noise / term.price(sample.features.len());
                    promise = promise.max(worth);
                    if worth > 0.2 {
                        found.push((worth, term));
                    }
                }
            }
            self.promise.retain(|(known, _)| *known != parent);
            self.promise.push((parent, promise));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut candidates = Vec::new();
        for (_, term) in found.into_iter().take(knob("cands", 24.0) as usize) {
            // The screen scored the term beside its plainer relatives, so they come along.
            let relatives: Vec<Term> = term
                .splits()
                .flat_map(|(factor, rest)| [rest.times(Factor::line(factor.feature)), rest])
                .collect();
            candidates.extend([term].into_iter().chain(relatives));
        }
        candidates
    }

    /// One, the model's terms, their sub-products and each feature: the most promising of them.
    fn parents(&mut self, sample: &Sample, model: &Model) -> Vec<Term> {
        let inner = model.terms.iter().flat_map(Term::splits).flat_map(|(factor, rest)| {
            [Term::new(vec![factor.mirrored()]), Term::new(vec![factor]), rest]
        });
        let lines = sample.searched().map(|(feature, _)| Term::new(vec![Factor::line(feature)]));
        let mut parents = vec![Term::default()];
        let width = sample.searched().count().max(1);
        let lines = lines.take(if width <= 60 && !model.terms.is_empty() { width } else { 0 });
        for parent in model.terms.iter().cloned().chain(inner).chain(lines) {
            if parent.can_grow() && !parents.contains(&parent) {
                parents.push(parent);
            }
        }
        // A parent left waiting gains promise, so that each gets another turn.
        self.promise.iter_mut().for_each(|(_, promise)| *promise += 0.2);
        let promise = |parent: &Term| {
            self.promise
                .iter()
                .find(|(known, _)| known == parent)
                .map_or(f64::MAX, |(_, promise)| *promise)
        };
        parents[1..].sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        parents.truncate((BUDGET / (sample.rows() * width)).clamp(8, 48));
        parents
    }
}

/// Sums over rows of b·r, b·r·x, b², b²·x and b²·x², for a parent b and the residual r.
type Sums = [f64; 5];

/// The best line, hinge and step of one feature to multiply a parent by, each with the drop in
/// squared error that it adds to the parent and, for a knot, to the parent times the line.
fn best_factors(rows: &[(u32, f32, f32)], feature: usize, column: &Column) -> Vec<(f64, Factor)> {
    let mut bins = [([0.0_f32; 4], 0.0_f32); BINS];
    for &(row, pull, square) in rows {
        let x = column.values[row as usize];
        let (sums, second) = &mut bins[usize::from(column.bins[row as usize]) % BINS];
        for (sum, value) in sums.iter_mut().zip([pull, pull * x, square, square * x]) {
            *sum += value;
        }
        *second += square * x * x;
    }
    let add = |sums: Sums, ([a, b, c, d], e): ([f32; 4], f32)| -> Sums {
        std::array::from_fn(|index| sums[index] + f64::from([a, b, c, d, e][index]))
    };
    let [pull, pull_x, mass, first, second] = bins.iter().copied().fold([0.0; 5], add);
    let centre = first / mass;
    let (spread, line_pull) = (second - centre * first, pull_x - centre * pull);
    if spread.is_nan() || spread <= 1e-4 * second {
        return Vec::new();
    }
    let mut best = vec![(line_pull * line_pull / spread, Factor::line(feature))];
    if column.knots.len() < 2 {
        return best;
    }
    // For t = parent × factor: Σt·r, Σt², Σt·b and Σt·b·x.
    let gain = |with_residual: f64, square: f64, with_parent: f64, with_line: f64| {
        let with_line = with_line - centre * with_parent;
        let new = square - with_parent * with_parent / mass - with_line * with_line / spread;
        let pull = with_residual - with_parent * pull / mass - with_line * line_pull / spread;
        if new > 1e-4 * square.max(1e-4 * mass) { pull * pull / new } else { 0.0 }
    };
    best.extend([(0.0, Factor::line(feature)); 2]);
    let mut above: Sums = [0.0; 5];
    for (bin, &knot) in column.knots.iter().enumerate().rev() {
        above = add(above, bins[bin + 1]);
        let ([r, rx, m, mx, mxx], c) = (above, f64::from(knot));
        // Beside the line, either side of a knot gains the same. The smaller is the simpler.
        let smaller = |shape| {
            let factor = Factor { feature, shape, knot };
            if m > mass / 2.0 { factor.mirrored() } else { factor }
        };
        let hinge = (
            gain(rx - c * r, mxx - 2.0 * c * mx + c * c * m, mx - c * m, mxx - c * mx),
            smaller(Shape::HingeAbove),
        );
        let step = (gain(r, m, m, mx), smaller(Shape::StepAbove));
        for (best, found) in best[1..].iter_mut().zip([hinge, step]) {
            if found.0 > best.0 {
                *best = found;
            }
        }
    }
    best
}
