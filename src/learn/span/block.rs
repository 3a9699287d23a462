//! Rows that are cleared of the span together. A long table is many blocks, so that time and memory
//! grow with its rows and no faster.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Col, Mat, MatRef};

use super::Span;
use super::evidence::{MOST_SIGNAL, ridged};
use super::sheet::Sheet;
use crate::design::Design;
use crate::learn::regression::cross_products;
use crate::numeric::{Stream, dot};

/// Deals the places of some rows into random blocks of at most about `most`, each in rising order.
/// The small levels of a fixed effect stay whole, since one row alone is swept to nothing.
pub fn deal(design: &Design, rows: &[u32], most: usize, stream: Stream) -> Vec<Vec<usize>> {
    let finest = design.categories.iter().max_by_key(|category| category.count);
    let units = finest.filter(|own| design.sweeps && 50 * rows.len() < most * own.count);
    let mut blocks = vec![Vec::new(); rows.len().div_ceil(most)];
    let count = blocks.len() as u64;
    for (place, &row) in rows.iter().enumerate() {
        let unit = units.map_or(row, |own| own.ids[row as usize]);
        blocks[(stream.numbered(unit as usize).seed() % count) as usize].push(place);
    }
    blocks.retain(|block| !block.is_empty());
    blocks
}

/// The solutions of a span's first blocks, since a fit clears the same rows several times.
#[derive(Default)]
pub struct Solutions(Mutex<Vec<Solution>>);

/// A block's rows, and its ridge's inverse.
type Solution = (Vec<u32>, Arc<Mat<f64>>);

/// They take no more room than this many numbers.
const MOST_KEPT: usize = 4_000_000;

impl Solutions {
    fn of(&self, rows: &[u32], solve: impl FnOnce() -> Mat<f64>) -> Arc<Mat<f64>> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().iter().find(|own| own.0 == rows).map(|own| own.1.clone());
        known.unwrap_or_else(|| {
            let (inverse, mut kept) = (Arc::new(solve()), kept());
            if (kept.len() + 1) * (inverse.ncols().pow(2) + rows.len()) <= MOST_KEPT {
                kept.push((rows.into(), inverse.clone()));
            }
            inverse
        })
    }
}

pub struct Block<'a> {
    span: &'a Span,
    rows: Vec<u32>,
    sheet: Sheet,
    /// The terms and a constant, weighted, and scaled so that the ridge is one.
    columns: Vec<f32>,
}

/// The regression on a block's terms, learned from some of its rows.
pub struct Ridge<'a> {
    block: &'a Block<'a>,
    counted: Option<Vec<bool>>,
    inverse: Arc<Mat<f64>>,
    /// How far past the fit to go, so that what shrinkage leaves of the terms cancels.
    stretch: f64,
}

impl<'a> Block<'a> {
    pub fn new(span: &'a Span, design: &Design, rows: &[u32]) -> Self {
        let directions = span.axes.values().map(|axis| &axis.direction);
        let features: BTreeSet<usize> = directions.flatten().map(|own| own.0).collect();
        let mut sheet = Sheet::new(design, &span.scaler, rows, &Vec::from_iter(features));
        span.axes.iter().for_each(|(&number, axis)| sheet.draw(number, axis));
        let mut columns = Vec::with_capacity((span.terms.len() + 1) * rows.len());
        let mut push = |column: &[f32], scale: f32| {
            let scale = scale.min((MOST_SIGNAL as f32 / dot(column, column)).sqrt());
            columns.extend(column.iter().map(|value| value * scale));
        };
        span.terms.iter().for_each(|(term, scale)| push(&sheet.column(term), *scale));
        push(&sheet.roots, f32::INFINITY);
        Self { span, rows: rows.into(), sheet, columns }
    }

    fn matrix(&self) -> MatRef<'_, f32> {
        let rows = self.sheet.rows();
        MatRef::from_column_major_slice(&self.columns, rows, self.columns.len() / rows)
    }

    /// Removes the fixed effects, if there are any.
    pub fn swept(&self, mut values: Vec<f64>) -> Vec<f64> {
        self.sheet.sweep(&mut values);
        values
    }

    /// Σw·term·value for each term.
    pub fn pulls(&self, values: &[f64]) -> Col<f64> {
        // In units of the largest value, which `f32` could not otherwise be sure to hold.
        let unit = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
        let weighted =
            Col::from_fn(values.len(), |i| (values[i] / unit) as f32 * self.sheet.roots[i]);
        (self.matrix().transpose() * weighted).iter().map(|&sum| f64::from(sum) * unit).collect()
    }

    /// `counted` marks the rows to learn from. `None` marks all.
    pub fn ridge(&self, counted: Option<Vec<bool>>) -> Ridge<'_> {
        let (all, width) = (self.matrix(), self.matrix().ncols());
        let solve = |columns: MatRef<f32>| {
            let mut gram = Mat::zeros(width, width);
            cross_products(&mut gram, Accum::Replace, columns);
            ridged(width, |i, j| gram[(i, j)].into()).inverse()
        };
        let inverse = match &counted {
            None => self.span.solutions.of(&self.rows, || solve(all)),
            Some(marks) => {
                let rows: Vec<usize> = (0..marks.len()).filter(|&i| marks[i]).collect();
                Arc::new(solve(Mat::from_fn(rows.len(), width, |i, j| all[(rows[i], j)]).as_ref()))
            }
        };
        // With κ each direction's signal, these are Σκ/(1 + κ)² and Σκ²/(1 + κ)².
        let (trace, squares) =
            (inverse.diagonal().column_vector().sum(), inverse.squared_norm_l2());
        let stretch = (trace - squares) / (1.0 + width as f64 - 2.0 * trace + squares);
        Ridge { block: self, counted, inverse, stretch }
    }
}

impl Ridge<'_> {
    /// The slope of one column on another, beside the terms. Both have a mean of zero.
    pub fn slope(&self, response: &[f64], regressor: &[f64]) -> f64 {
        let solved = &*self.inverse * self.block.pulls(regressor);
        let left = |values: &[f64]| {
            let pairs = values.iter().zip(regressor).zip(&self.block.sheet.roots);
            let whole: f64 = pairs.map(|((p, q), &root)| p * q * f64::from(root).powi(2)).sum();
            whole - self.block.pulls(values).transpose() * &solved
        };
        left(response) / left(regressor)
    }

    /// The coefficients that leave (1 − tκ)/(1 + κ)² of each direction, with t the stretch: Rao's
    /// MINQUE, whose small negative weights cancel the bias that a ridge would leave.
    pub fn coefficients(&self, values: &[f64]) -> Col<f64> {
        let once = &*self.inverse * self.block.pulls(values);
        &*self.inverse * &once * (1.0 + self.stretch) + once
    }

    /// What to take from the counted rows, so that the terms explain nothing more of `values`.
    pub fn explained(&self, values: &[f64]) -> Vec<f64> {
        let coefficients = self.coefficients(values);
        let unit = coefficients.norm_max().max(f64::MIN_POSITIVE);
        let fitted = self.block.matrix()
            * Col::from_iter(coefficients.iter().map(|own| (own / unit) as f32));
        let counts = |i: usize| self.counted.as_ref().is_none_or(|marks| marks[i]);
        let unweighted = |i: usize| f64::from(fitted[i] / self.block.sheet.roots[i]) * unit;
        (0..values.len()).map(|i| if counts(i) { unweighted(i) } else { 0.0 }).collect()
    }
}
