//! A ridge regression of both targets on families of terms, each shrunk as its evidence suggests.

use faer::linalg::solvers::{Llt, Solve};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, MatRef, Par, Side};

use super::Term;
use crate::numeric::{dot, vectorised};

/// Past this signal-to-noise ratio, rounding in the cross-products would outweigh the ridge.
pub const MOST_SIGNAL: f64 = 3e4;
/// A family with less than this is dropped.
const LEAST_SIGNAL: f64 = 0.03;

pub type Pair = [Vec<f32>; 2];

/// A sum of squared score statistics, and their number.
#[derive(Clone, Copy, Default)]
pub struct Score(pub f64, pub f64);

impl Score {
    /// The log Bayes factor against no signal, under the prior that fits best.
    pub fn surprise(self) -> f64 {
        let Self(sum, count) = self;
        if sum > count { (sum - count - count * (sum / count).ln()) / 2.0 } else { 0.0 }
    }
}

impl std::iter::Sum for Score {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, own| Self(sum.0 + own.0, sum.1 + own.1))
    }
}

/// A term in the regression.
pub struct Entry {
    pub term: Term,
    /// What brings its column to unit length.
    pub scale: f32,
    family: usize,
}

pub struct Evidence {
    pub targets: Pair,
    /// The number of clusters, and each row's.
    clusters: Option<(usize, Vec<u32>)>,
    pub entries: Vec<Entry>,
    columns: Vec<f32>,
    /// Of the columns as they were at the last solution.
    gram: Mat<f32>,
    /// Each family's signal over the noise, for a column of unit length.
    signals: Vec<f64>,
    pub residuals: Pair,
    /// The residuals, made uncorrelated and of unit variance, and their squares.
    pub white: Pair,
    squares: Pair,
    /// The residuals are those of the entries as they stand.
    is_solved: bool,
}

impl Evidence {
    pub fn new(targets: Pair, clusters: Option<(usize, Vec<u32>)>) -> Self {
        let (entries, columns, signals, residuals, white, squares) = Default::default();
        let (gram, is_solved) = (Mat::new(), false);
        let mut evidence = Self {
            targets,
            clusters,
            entries,
            columns,
            gram,
            signals,
            residuals,
            white,
            squares,
            is_solved,
        };
        evidence.solve(0);
        evidence
    }

    pub fn signal(&self, entry: &Entry) -> f64 {
        self.signals[entry.family]
    }

    /// How well a column explains the residuals, robustly to unequal variances and to clusters.
    pub fn score(&self, column: &[f32]) -> Score {
        let squared: Vec<f32> = column.iter().map(|value| value * value).collect();
        let each = self.white.iter().zip(&self.squares).map(|(white, squares)| {
            let (sum, mut variance) = vectorised!((dot(column, white), dot(&squared, squares)));
            if let Some((count, ids)) = &self.clusters {
                let mut sums = vec![-sum / *count as f32; *count];
                let products = ids.iter().zip(column).zip(white);
                products.for_each(|((&id, x), residual)| sums[id as usize] += x * residual);
                variance = variance.max(dot(&sums, &sums));
            }
            if variance > 0.0 { Score((sum * sum / variance).into(), 1.0) } else { Score(0.0, 0.0) }
        });
        each.sum()
    }

    /// Takes effect at the next solution.
    pub fn add(&mut self, family: impl IntoIterator<Item = (Term, Vec<f32>)>, score: Score) {
        for (term, column) in family {
            let scale = dot(&column, &column).sqrt().recip();
            if scale.is_finite() {
                self.columns.extend(column.iter().map(|value| value * scale));
                self.entries.push(Entry { term, scale, family: self.signals.len() });
            }
        }
        self.is_solved = false;
        self.signals.push((score.0 / score.1.max(1.0) - 1.0).clamp(0.5, MOST_SIGNAL));
    }

    /// Keeps a family if it lowers the deviance by a price for each term: one in all, and one in each
    /// target. Unlike its score, that is fair to a family which the others have nearly imitated.
    pub fn try_out(&mut self, family: Vec<(Term, Vec<f32>)>, [in_all, in_each]: [f64; 2]) -> bool {
        if family.is_empty() {
            return false;
        }
        if !self.is_solved {
            self.solve(0);
        }
        let (known, before) = (self.entries.len(), self.residuals.clone());
        let (rows, count) = (before[0].len() as f64, family.len() as f64);
        self.add(family, Score(rows, 1.0));
        self.solve(0);
        let falls = whitened(&self.residuals, &before)
            .map(|own| (rows - f64::from(dot(&own, &own))) / count);
        let pays = falls[0] + falls[1] > in_all && falls[0].min(falls[1]) > in_each;
        if pays {
            self.settle();
        } else {
            self.keep(|at, _| at < known);
        }
        pays
    }

    /// Refits, with some rounds of MacKay's update of the families' signals.
    pub fn solve(&mut self, rounds: usize) {
        let (rows, width, known) = (self.targets[0].len(), self.entries.len(), self.gram.ncols());
        let columns = MatRef::from_column_major_slice(&self.columns, rows, width);
        let fresh = columns.transpose() * columns.subcols(known, width - known);
        let product = |i: usize, j: usize| match i.max(j).checked_sub(known) {
            Some(new) => fresh[(i.min(j), new)],
            None => self.gram[(i, j)],
        };
        self.gram = Mat::from_fn(width, width, product);
        let targets = Mat::from_fn(rows, 2, |i, t| self.targets[t][i]);
        let pulls = columns.transpose() * &targets;
        for round in 0..=rounds {
            let roots: Vec<f64> = self.entries.iter().map(|own| self.signal(own).sqrt()).collect();
            let factor = ridged(width, |i, j| f64::from(self.gram[(i, j)]) * roots[i] * roots[j]);
            let slopes =
                factor.solve(Mat::from_fn(width, 2, |j, t| f64::from(pulls[(j, t)]) * roots[j]));
            let left = &targets
                - columns * Mat::from_fn(width, 2, |j, t| (slopes[(j, t)] * roots[j]) as f32);
            self.residuals = [0, 1].map(|t| left.col_as_slice(t).to_vec());
            if round == rounds {
                break;
            }
            // Only the diagonal of the inverse is needed.
            let mut root = Mat::zeros(width, width);
            invert_lower_triangular(root.as_mut(), factor.L(), Par::Seq);
            let shrunk = Vec::from_iter(root.col_iter().map(|own| own.squared_norm_l2()));
            let used = |j: usize| 1.0 - shrunk[j];
            let spare = (rows as f64 - (0..width).map(used).sum::<f64>()).max(1.0);
            let whiten = whitening(&self.residuals, spare as f32);
            let mut sums = vec![[0.0; 2]; self.signals.len()];
            for (j, entry) in self.entries.iter().enumerate() {
                let [p, q] = whiten([0, 1].map(|t| slopes[(j, t)] as f32));
                sums[entry.family][0] += f64::from(p * p + q * q) / 2.0;
                sums[entry.family][1] += used(j);
            }
            for (signal, [energy, used]) in self.signals.iter_mut().zip(sums) {
                *signal = (*signal * energy / used.max(1e-9)).clamp(1e-3, MOST_SIGNAL);
            }
        }
        self.is_solved = true;
        self.white = whitened(&self.residuals, &self.residuals);
        self.squares = self.white.each_ref().map(|own| own.iter().map(|x| x * x).collect());
    }

    /// Refits, and drops the families that turn out to hold nothing.
    pub fn settle(&mut self) {
        self.solve(2);
        self.keep(|_, signal| signal > LEAST_SIGNAL);
    }

    /// `wanted` is given each entry's place and signal.
    fn keep(&mut self, wanted: impl Fn(usize, f64) -> bool) {
        let (rows, all) = (self.targets[0].len(), 0..self.entries.len());
        let marks: Vec<bool> =
            all.clone().map(|j| wanted(j, self.signal(&self.entries[j]))).collect();
        let kept: Vec<usize> = all.filter(|&j| marks[j]).collect();
        if kept.len() == marks.len() {
            return;
        }
        self.is_solved = false;
        for (to, &from) in kept.iter().enumerate().filter(|&(to, &from)| to < from) {
            self.columns.copy_within(from * rows..(from + 1) * rows, to * rows);
        }
        self.columns.truncate(kept.len() * rows);
        self.gram = Mat::from_fn(kept.len(), kept.len(), |i, j| self.gram[(kept[i], kept[j])]);
        let mut marks = marks.into_iter();
        self.entries.retain(|_| marks.next() == Some(true));
    }
}

/// The factor of G + I, from the lower triangle of G. Where rounding has left G indefinite, I grows,
/// and if that fails it is so large that nothing is fitted.
pub fn ridged(width: usize, gram: impl Fn(usize, usize) -> f64) -> Llt<f64> {
    let factor = |ridge: f64| {
        let lower = |i, j| if i < j { 0.0 } else { gram(i, j) + ridge * f64::from(i == j) };
        Mat::from_fn(width, width, lower).llt(Side::Lower).ok()
    };
    let huge = || (Mat::<f64>::identity(width, width) * 1e100).llt(Side::Lower).ok();
    let found = [1.0, 1e2, 1e4].into_iter().find_map(factor).or_else(huge);
    found.expect("a multiple of the identity has a factor")
}

/// The map after which `noise` has uncorrelated parts, each with a sum of squares of `size`.
fn whitening([first, second]: &Pair, size: f32) -> impl Fn([f32; 2]) -> [f32; 2] + use<> {
    let own = dot(first, first).max(1e-12);
    let (slope, whole) = (dot(first, second) / own, dot(second, second).max(1e-12));
    let rest = (whole - slope * slope * own).max(1e-5 * whole);
    let scales = [own, rest].map(|squares| (size / squares).sqrt());
    move |[p, q]| [p * scales[0], (q - slope * p) * scales[1]]
}

/// Values in the units in which `noise` is white.
pub fn whitened(values: &Pair, noise: &Pair) -> Pair {
    let whiten = whitening(noise, noise[0].len() as f32);
    let pairs = || values[0].iter().zip(&values[1]);
    [0, 1].map(|t| pairs().map(|(&p, &q)| whiten([p, q])[t]).collect())
}
