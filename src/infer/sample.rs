//! Held-out rows with their predictions, and the weighted sums over them.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use serde::{Deserialize, Serialize};

use super::effects::Positions;
use super::estimands::{Answer, Arm};
use super::{Adjustment, FoldSums, Question};
use crate::design::{Category, Clusters, Design};
use crate::numeric::{Demeaner, weighted_mean};

/// Predictions for rows that their learners never saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    /// Rows of the design, rising.
    pub rows: Vec<u32>,
    /// The fold of each of `rows`.
    pub folds: Vec<u32>,
    /// For each nuisance, a prediction for each of `rows`.
    pub values: Vec<Vec<f64>>,
    /// Not stored, since it follows from the rest.
    #[serde(skip)]
    pub adjustment: Adjustment,
}

impl HeldOut {
    /// Those at some rising positions.
    pub fn pick(&self, positions: &[usize]) -> Self {
        let ids = |all: &[u32]| positions.iter().map(|&i| all[i]).collect();
        let values = |all: &[Vec<f64>]| {
            all.iter().map(|own| positions.iter().map(|&i| own[i]).collect()).collect()
        };
        let adjustment = Adjustment { shifts: values(&self.adjustment.shifts), ..self.adjustment };
        Self {
            rows: ids(&self.rows),
            folds: ids(&self.folds),
            values: values(&self.values),
            adjustment,
        }
    }
}

/// One row's score a·θ + b, and the residuals v of its treatment and u of its outcome.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub a: f64,
    pub b: f64,
    pub v: f64,
    pub u: f64,
}

impl Terms {
    /// The score of a regression of u on v through the origin.
    pub fn regression(v: f64, u: f64) -> Self {
        Self { a: -v * v, b: v * u, v, u }
    }

    /// The same regression, with z as the instrument for v.
    pub fn instrumented(self, z: f64) -> Self {
        Self { a: -self.v * z, b: self.u * z, ..self }
    }
}

/// Some of a design's rows. Every index that a method takes is a position in `rows`.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub question: &'a Question<'a>,
    pub design: &'a Design,
    pub rows: &'a [u32],
    pub predictions: &'a [Vec<f64>],
    shifts: &'a [Vec<f64>],
    pub allowance: f64,
}

/// One nuisance's response and predictions, by position in a sample.
#[derive(Clone, Copy)]
pub struct Predicted<'a> {
    rows: &'a [u32],
    response: &'a [f64],
    pub values: &'a [f64],
    /// Added to the residuals. May be empty.
    shifts: &'a [f64],
}

impl Predicted<'_> {
    #[inline]
    pub fn observed(&self, i: usize) -> f64 {
        self.response[self.rows[i] as usize]
    }

    #[inline]
    pub fn residual(&self, i: usize) -> f64 {
        self.observed(i) - self.values[i] + self.shifts.get(i).unwrap_or(&0.0)
    }
}

impl<'a> Sample<'a> {
    pub fn new(question: &'a Question, rows: &'a [u32], predictions: &'a [Vec<f64>]) -> Self {
        Self { question, design: question.design, rows, predictions, shifts: &[], allowance: 0.0 }
    }

    pub fn whole(question: &'a Question, held_out: &'a HeldOut) -> Self {
        let Adjustment { ref shifts, allowance } = held_out.adjustment;
        Self { shifts, allowance, ..Self::new(question, &held_out.rows, &held_out.values) }
    }

    /// What the [`Adjustment`] adds to one of the score's weights.
    #[inline]
    pub fn shift(&self, imbalance: usize, i: usize) -> f64 {
        self.shifts.get(imbalance).map_or(0.0, |own| own[i])
    }

    pub fn predicted(&self, key: &str) -> Predicted<'a> {
        let mut all = self.question.nuisances.iter().zip(self.predictions);
        let (nuisance, values) = all.find(|(own, _)| own.key == key).expect("it was asked for");
        Predicted { rows: self.rows, response: &nuisance.response, values, shifts: &[] }
    }

    /// A nuisance whose residual is one of the score's weights, with the adjustment to it.
    pub fn adjusted(&self, key: &str, imbalance: usize) -> Predicted<'a> {
        Predicted {
            shifts: self.shifts.get(imbalance).map_or(&[], |own| own),
            ..self.predicted(key)
        }
    }

    pub fn clip(&self) -> f64 {
        self.question.clip
    }

    pub fn arm(&self) -> Option<Arm<'a>> {
        self.question.estimand.arm(self.design)
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.rows.len()
    }

    /// The entry of one of the design's columns.
    #[inline]
    pub fn of<T: Copy>(&self, column: &[T], i: usize) -> T {
        column[self.rows[i] as usize]
    }

    #[inline]
    pub fn weight(&self, i: usize) -> f64 {
        self.design.weight(self.rows[i] as usize)
    }

    pub fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        weighted_mean(self.all().map(|i| (value(i), self.weight(i))))
    }

    /// Takes the large categories' effects out of values, one for each of these positions.
    pub fn demeaner(&self, positions: impl Iterator<Item = usize> + Clone) -> Demeaner {
        let ids =
            |own: &Category| (own.count, positions.clone().map(|i| self.of(&own.ids, i)).collect());
        let weights = positions.clone().map(|i| self.weight(i)).collect();
        Demeaner::new(weights, self.design.categories.iter().map(ids))
    }

    /// The positions in each part, such as a fold or a group, up to the last that has any.
    pub fn partition(&self, part_of: impl Fn(usize) -> u32) -> Vec<Vec<usize>> {
        let count = self.all().map(&part_of).max().map_or(0, |last| last as usize + 1);
        let mut positions = vec![Vec::new(); count];
        self.all().for_each(|i| positions[part_of(i) as usize].push(i));
        positions
    }

    /// The sums that say how well some positions were predicted.
    pub fn residual_sums(&self, positions: Positions, answer: &dyn Answer) -> FoldSums {
        let Design { treatment, outcome, .. } = self.design;
        let mut sums = FoldSums::default();
        let (mut total, mut d_total, mut y_total) = (0.0, 0.0, 0.0);
        for i in positions {
            let ([v, u], w) = (answer.residuals(i), self.weight(i));
            // Measured from the first row, so that a large level cannot swamp the spread.
            let d = self.of(treatment, i) - treatment[0];
            let y = answer.observed_outcome(i).unwrap_or_else(|| self.of(outcome, i) - outcome[0]);
            (total, d_total, y_total) = (total + w, d_total + w * d, y_total + w * y);
            sums.vv += w * v * v;
            sums.uv += w * u * v;
            sums.uu += w * u * u;
            sums.dd += w * d * d;
            sums.yy += w * y * y;
        }
        if total > 0.0 {
            sums.dd -= d_total * d_total / total;
            sums.yy -= y_total * y_total / total;
        }
        sums
    }

    /// Visits the positions of each cluster together, or without clusters each position alone.
    pub fn for_each_unit(&self, way: Option<&Clusters>, visit: impl FnMut(&[usize])) {
        let mut order: Vec<usize> = self.all().collect();
        let unit = |i| way.map_or(i, |all| self.of(&all.ids, i) as usize);
        order.sort_by_key(|&i| unit(i));
        order.chunk_by(|&i, &j| unit(i) == unit(j)).for_each(visit);
    }

    /// Σs and its clustered covariance, for the weighted vectors s that `fill` writes.
    pub fn vector_sums(
        &self,
        width: usize,
        fill: impl Fn(usize, &mut [f64]),
    ) -> (Vec<f64>, Mat<f64>) {
        let (mut totals, mut row) = (vec![0.0; width], vec![0.0; width]);
        let products = self.question.clustering.covariance(|clusters| {
            let mut products = OuterProducts::new(width);
            totals.fill(0.0);
            self.for_each_unit(clusters, |members| {
                let sum = products.next();
                for &i in members {
                    fill(i, &mut row);
                    sum.iter_mut().zip(&row).for_each(|(sum, x)| *sum += self.weight(i) * x);
                }
                totals.iter_mut().zip(sum).for_each(|(total, sum)| *total += *sum);
            });
            products.finish()
        });
        (totals, products)
    }
}

/// Σxxᵀ over a stream of vectors, taken a block at a time for the speed of a matrix product.
pub struct OuterProducts {
    block: Vec<f64>,
    sum: Mat<f64>,
}

impl OuterProducts {
    const BLOCK: usize = 256;

    pub fn new(width: usize) -> Self {
        Self { block: Vec::new(), sum: Mat::zeros(width, width) }
    }

    /// The next vector, as zeros for the caller to fill.
    pub fn next(&mut self) -> &mut [f64] {
        let width = self.sum.nrows();
        if self.block.len() == Self::BLOCK * width {
            self.flush();
        }
        let start = self.block.len();
        self.block.resize(start + width, 0.0);
        &mut self.block[start..]
    }

    pub fn finish(mut self) -> Mat<f64> {
        self.flush();
        self.sum
    }

    fn flush(&mut self) {
        let width = self.sum.nrows();
        let block = MatRef::from_column_major_slice(&self.block, width, self.block.len() / width);
        matmul(&mut self.sum, Accum::Add, block, block.transpose(), 1.0, Par::Seq);
        self.block.clear();
    }
}
