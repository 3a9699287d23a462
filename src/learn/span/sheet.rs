//! Some rows of a design, on which terms become columns.

use std::collections::BTreeMap;

use faer::Mat;

use super::Term;
use super::axis::{Axis, Direction, Source};
use crate::design::{Category, Design, renumbered};
use crate::learn::scale::Scaler;
use crate::numeric::{Demeaner, dot, vectorised};

/// In standard deviations.
pub const FARTHEST: f32 = 3.0;

pub struct Sheet {
    /// The weights' square roots, which every column is multiplied by.
    pub roots: Vec<f32>,
    /// Each row's level in each of the design's categories.
    pub ids: Vec<Vec<u32>>,
    /// For the fixed effects.
    demeaner: Demeaner,
    /// By axis, its coordinate and then its polynomials.
    curves: BTreeMap<usize, Vec<Vec<f32>>>,
}

impl Sheet {
    /// With a coordinate for each of `features`, in which a gap is the mean.
    pub fn new(design: &Design, scaler: &Scaler, rows: &[u32], features: &[usize]) -> Self {
        let mut columns = vec![vec![0.0; rows.len()]; features.len()];
        for (start, rows) in (0..).step_by(16).zip(rows.chunks(16)) {
            for (column, &j) in columns.iter_mut().zip(features) {
                for (value, &row) in column[start..].iter_mut().zip(rows) {
                    let z = scaler.standardise(j, design.features.row(row as usize)[j]);
                    *value = z.clamp(-1e3, 1e3) as f32;
                }
            }
        }
        let own = |of: &Category| rows.iter().map(|&row| of.ids[row as usize]).collect();
        let ids: Vec<Vec<u32>> = design.categories.iter().map(own).collect();
        let swept = ids.iter().filter(|_| design.sweeps).map(|own| renumbered(own.clone()));
        let levels = swept.map(|(ids, count)| (count, ids));
        let weights: Vec<f64> = rows.iter().map(|&row| design.weight(row as usize)).collect();
        Self {
            roots: weights.iter().map(|weight| weight.sqrt() as f32).collect(),
            demeaner: Demeaner::new(weights, levels),
            ids,
            curves: features.iter().copied().zip(columns.into_iter().map(|z| vec![z])).collect(),
        }
    }

    pub fn rows(&self) -> usize {
        self.roots.len()
    }

    /// The rows that the fixed effects leave free.
    pub fn freedom(&self) -> usize {
        self.rows().saturating_sub(self.demeaner.levels())
    }

    /// Fixed effects shrink the residuals, and so make every fall in deviance look this much larger.
    pub fn inflation(&self) -> f64 {
        self.rows() as f64 / self.freedom() as f64
    }

    pub fn levels_seen(&self, category: usize) -> usize {
        renumbered(self.ids[category].clone()).1
    }

    pub fn curve(&self, axis: usize, degree: usize) -> &[f32] {
        &self.curves[&axis][degree]
    }

    /// Some features side by side, held in so that a few wild values decide nothing.
    pub fn tamed(&self, features: &[usize]) -> Mat<f32> {
        let mut x = Mat::zeros(self.rows(), features.len());
        for (j, &feature) in features.iter().enumerate() {
            let pairs = x.col_as_slice_mut(j).iter_mut().zip(self.curve(feature, 0));
            pairs.for_each(|(held, z): (&mut f32, _)| *held = z.clamp(-FARTHEST, FARTHEST));
        }
        x
    }

    pub fn coordinate(&self, direction: &Direction) -> Vec<f32> {
        let mut sums = vec![0.0; self.rows()];
        vectorised!(for &(feature, weight) in direction {
            sums.iter_mut().zip(self.curve(feature, 0)).for_each(|(sum, z)| *sum += weight * z);
        });
        sums
    }

    pub fn draw(&mut self, number: usize, axis: &Axis) {
        let along = self.coordinate(&axis.direction);
        let mut curves: Vec<Vec<f32>> = vec![match axis.source {
            Source::Direction => along,
            Source::Edge(edge) => along.into_iter().map(|value| edge.at(value)).collect(),
            Source::Level(of, level) => {
                self.ids[of].iter().map(|&id| f32::from(id == level)).collect()
            }
            Source::Order(of) => self.ids[of].iter().map(|&id| id as f32).collect(),
        }];
        curves.extend(axis.polynomials(&curves[0]));
        self.curves.insert(number, curves);
    }

    /// Removes the fixed effects, if there are any.
    pub fn sweep(&self, values: &mut [f64]) {
        self.demeaner.sweep(values);
    }

    /// Centred or swept, and weighted. What the fixed effects explain becomes exactly zero.
    pub fn cleared(&self, mut values: Vec<f32>) -> Vec<f32> {
        vectorised!({
            values.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= root);
            let before = dot(&values, &values);
            if self.demeaner.levels() == 0 {
                let mean = dot(&values, &self.roots) / dot(&self.roots, &self.roots);
                values.iter_mut().zip(&self.roots).for_each(|(value, root)| *value -= mean * root);
            } else {
                let pairs = values.iter().zip(&self.roots);
                let mut exact: Vec<f64> = pairs.map(|(x, root)| f64::from(x / root)).collect();
                self.sweep(&mut exact);
                let pairs = exact.iter().zip(&self.roots);
                values = pairs.map(|(&x, root)| x as f32 * root).collect();
            }
            if dot(&values, &values) < 1e-8 * before {
                values.fill(0.0);
            }
        });
        values
    }

    pub fn column(&self, term: &Term) -> Vec<f32> {
        let mut product = self.curve(term[0].0, term[0].1).to_vec();
        vectorised!(for &(axis, degree) in &term[1..] {
            product.iter_mut().zip(self.curve(axis, degree)).for_each(|(all, own)| *all *= own);
        });
        self.cleared(product)
    }
}
