//! Adding and dropping terms by exact least squares, and placing steps exactly.

use faer::{Accum, Mat, MatRef};

use super::Caution;
use super::sample::Sample;
use super::term::{Factor, Term};
use crate::learn::regression::cross_products;
use crate::numeric::{dot, vectorised};

const MOST_TERMS: usize = 80;

pub struct Model {
    pub terms: Vec<Term>,
    coefficients: Vec<f32>,
    /// Times the roots of the weights.
    pub residual: Vec<f32>,
    pub squared_error: f64,
}

impl Model {
    pub fn empty(sample: &Sample) -> Self {
        select(sample, Vec::new(), Vec::new(), &sample.response)
    }

    /// The terms, with each step moved from its bin's edge to where the model errs least.
    pub fn with_sharper_steps(mut self, sample: &Sample) -> Vec<Term> {
        let place = |factor: &Factor| factor.is_step().then_some((factor.feature, factor.knot));
        let mut steps: Vec<(usize, f32)> =
            self.terms.iter().flat_map(Term::factors).filter_map(place).collect();
        steps.sort_by(|a, b| a.partial_cmp(b).expect("knots are finite"));
        steps.dedup();
        for (feature, knot) in steps {
            let is_this = |factor: &Factor| place(factor) == Some((feature, knot));
            // What a row's prediction gains by lying above the step.
            let mut jumps = vec![0.0; sample.rows()];
            for (term, coefficient) in self.terms.iter().zip(&self.coefficients) {
                for (factor, rest) in term.splits().filter(|(factor, _)| is_this(factor)) {
                    let sign = coefficient * (2.0 * factor.at(f32::MAX) - 1.0);
                    let column = sample.weighted_column(&rest);
                    jumps.iter_mut().zip(column).for_each(|(jump, value)| *jump += sign * value);
                }
            }
            let values = sample.values(feature);
            let moved = best_knot(values, knot, &jumps, &self.residual);
            for ((residual, jump), &x) in self.residual.iter_mut().zip(jumps).zip(values) {
                *residual -= jump * (f32::from(x > moved) - f32::from(x > knot));
            }
            let shift =
                |&old: &Factor| if is_this(&old) { Factor { knot: moved, ..old } } else { old };
            for term in &mut self.terms {
                *term = Term::new(term.factors().iter().map(shift).collect());
            }
        }
        self.terms
    }
}

/// Searches near `knot`, midway between neighbouring values.
fn best_knot(values: &[f32], knot: f32, jumps: &[f32], residual: &[f32]) -> f32 {
    let cost_of_lying_below = |row: usize| {
        let above = if values[row] > knot { residual[row] } else { residual[row] - jumps[row] };
        (values[row], f64::from((above + jumps[row]).powi(2) - above.powi(2)))
    };
    let mut near: Vec<(f32, f64)> = (0..values.len())
        .filter(|&row| (values[row] - knot).abs() < 0.3)
        .map(cost_of_lying_below)
        .collect();
    near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let present: f64 = near.iter().filter(|(x, _)| *x <= knot).map(|(_, cost)| cost).sum();
    let (mut best, mut least, mut cost) = (knot, present - 1e-9, 0.0);
    for pair in near.windows(2) {
        cost += pair[0].1;
        if pair[0].0 < pair[1].0 && cost < least {
            (best, least) = ((pair[0].0 + pair[1].0) / 2.0, cost);
        }
    }
    best
}

/// How many times its price a term must earn, or `None` if it rests on too few rows. A term that
/// lies where the noise is large finds large gains by chance.
#[inline(always)]
fn surcharge(column: &[f32], noise: &[f32], squares: &mut [f32]) -> Option<f64> {
    squares.iter_mut().zip(column).for_each(|(square, value)| *square = value * value);
    let mass = dot(column, column);
    let effective_rows = mass * mass / dot(squares, squares);
    (effective_rows >= 3.0).then(|| f64::from(dot(squares, noise) / mass).max(1.0))
}

/// Starts from `kept`, then adds or drops one term at a time while n·log(RSS) plus the terms'
/// prices falls. `earlier` is the residual of the model before.
pub fn select(sample: &Sample, kept: Vec<Term>, candidates: Vec<Term>, earlier: &[f32]) -> Model {
    let rows = sample.rows();
    let usual = dot(earlier, earlier) / rows as f32;
    let noise: Vec<f32> = earlier.iter().map(|residual| residual * residual / usual).collect();
    let (mut pool, mut prices, mut columns) =
        (vec![Term::default()], vec![0.0], sample.roots.clone());
    columns.reserve((kept.len() + candidates.len() + 1) * rows);
    let (mut starting, mut squares) = (1, vec![0.0; rows]);
    let kept_count = kept.len();
    for (place, term) in kept.into_iter().chain(candidates).enumerate() {
        if pool.contains(&term) {
            continue;
        }
        let column = sample.weighted_column(&term);
        let found = vectorised!(surcharge(&column, &noise, &mut squares));
        if let Some(surcharge) = found.or(term.is_line().then_some(1.0)) {
            let surcharge = if sample.caution == Caution::Low { 1.0 } else { surcharge };
            prices.push(surcharge * term.price(sample.features.len(), sample.caution));
            pool.push(term);
            columns.extend(column);
            starting += usize::from(place < kept_count);
        }
    }
    let mut residual: Vec<f32> =
        sample.response.iter().zip(&sample.roots).map(|(y, root)| y * root).collect();
    columns.extend(&residual);
    let mut table = Sweep::new(MatRef::from_column_major_slice(&columns, rows, pool.len() + 1));
    for term in 0..starting {
        if table.error_after_toggling(term).is_some() {
            table.toggle(term);
        }
    }

    let rows = sample.rows() as f64;

    // The floor stops the search once only rounding is left to explain.
    let misfit = |error: f64| rows * error.max(1e-6 * rows).ln();
    for _ in 0..4 * pool.len() {
        let size = table.inside.iter().filter(|&&inside| inside).count();
        let has_room = size <= MOST_TERMS.min(sample.rows() / 4);
        let now = misfit(table.error());
        let change = |term: usize| {
            let sign = if table.inside[term] { -1.0 } else { has_room.then_some(1.0)? };
            let price = sign * prices[term];
            Some((term, misfit(table.error_after_toggling(term)?) - now + price))
        };
        match (1..pool.len()).filter_map(change).min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((term, change)) if change < -1e-6 => table.toggle(term),
            _ => break,
        }
    }

    let chosen: Vec<usize> = (0..pool.len()).filter(|&term| table.inside[term]).collect();
    let coefficients: Vec<f32> =
        chosen.iter().map(|&term| table.coefficient(term) as f32).collect();
    for (&term, coefficient) in chosen.iter().zip(&coefficients) {
        let column = &columns[term * sample.rows()..];
        let pairs = residual.iter_mut().zip(column);
        vectorised!(pairs.for_each(|(own, value)| *own -= coefficient * value));
    }
    Model {
        terms: chosen[1..].iter().map(|&term| pool[term].clone()).collect(),
        coefficients: coefficients[1..].to_vec(),
        squared_error: dot(&residual, &residual).into(),
        residual,
    }
}

/// Cross-products under Goodnight's sweep operator. The last column is the response.
struct Sweep {
    cells: Mat<f64>,
    /// Each column's own sum of squares.
    squares: Vec<f64>,
    inside: Vec<bool>,
}

impl Sweep {
    fn new(columns: MatRef<'_, f32>) -> Self {
        // Short sums in `f32`, added up in `f64`, are twice as fast and exact enough to choose by.
        const CHUNK: usize = 512;
        let (rows, size) = columns.shape();
        let (mut lower, mut part) = (Mat::<f64>::zeros(size, size), Mat::zeros(size, size));
        for start in (0..rows).step_by(CHUNK) {
            let chunk = columns.subrows(start, (rows - start).min(CHUNK));
            cross_products(&mut part, Accum::Replace, chunk);
            for j in 0..size {
                let sums = lower.col_as_slice_mut(j).iter_mut().zip(part.col_as_slice(j));
                sums.skip(j).for_each(|(sum, &more)| *sum += f64::from(more));
            }
        }
        let cells = Mat::from_fn(size, size, |i, j| lower[(i.max(j), i.min(j))]);
        let squares = (0..size).map(|j| cells[(j, j)]).collect();
        Self { squares, cells, inside: vec![false; size - 1] }
    }

    fn error(&self) -> f64 {
        self.coefficient(self.inside.len())
    }

    fn coefficient(&self, term: usize) -> f64 {
        self.cells[(term, self.inside.len())]
    }

    /// `None` for a term that those inside already span.
    fn error_after_toggling(&self, term: usize) -> Option<f64> {
        let pivot = self.cells[(term, term)];
        (self.inside[term] || pivot > 1e-4 * self.squares[term])
            .then(|| self.error() - self.coefficient(term).powi(2) / pivot)
    }

    fn toggle(&mut self, term: usize) {
        let column = self.cells.col_as_slice(term).to_vec();
        let (pivot, sign) = (column[term], if self.inside[term] { -1.0 } else { 1.0 });
        vectorised!(for (j, &entry) in column.iter().enumerate() {
            let factor = entry / pivot;
            let cells = self.cells.col_as_slice_mut(j).iter_mut();
            cells.zip(&column).for_each(|(cell, value)| *cell -= factor * value);
        });
        for (j, &entry) in column.iter().enumerate() {
            self.cells[(term, j)] = sign * entry / pivot;
            self.cells[(j, term)] = sign * entry / pivot;
        }
        self.cells[(term, term)] = -1.0 / pivot;
        self.inside[term] ^= true;
    }
}
