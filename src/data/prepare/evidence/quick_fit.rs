//! A nearly additive regression of the variables on the features, quick enough to run before every fit.

use std::sync::Arc;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use super::{Levels, chi_squared_p, gather};
use crate::data::prepare::spread_rows;
use crate::data::prepare::variable::{Variable, distinct};
use crate::data::table::{Column, Purpose, Values};
use crate::design::MOST_INDICATORS;
use crate::numeric::{Gram, dot, mean, variance};

const WIDEST: usize = 160;
/// This many of the leading numbers also enter as products.
const INTERACTING: usize = 5;

pub struct QuickFit {
    pub rows: Vec<usize>,
    /// The table's rows for each one of the sample.
    scale: f64,
    /// Centred, and cleared of the absorbed categories.
    basis: Vec<f64>,
    products: Mat<f64>,
    gram: Gram,
    /// For each term of the basis, the features that it is made from. A flag for gaps has none.
    owners: Vec<Vec<usize>>,
    absorbed: Vec<Levels>,
    /// The variables before the regression, in the order of [`Residuals`].
    raw: [Vec<f64>; 3],
    pub residuals: Residuals,
}

#[derive(Default)]
pub struct Residuals {
    /// What the estimate leans on: the treatment, or the part of it that the instruments move.
    pub cause: Vec<f64>,
    pub treatment: Vec<f64>,
    pub outcome: Vec<f64>,
}

impl Residuals {
    /// The effect and its standard error, over some places of the sample.
    pub fn estimate(&self, places: impl Iterator<Item = usize> + Clone) -> [f64; 2] {
        let sum = |of: &dyn Fn(usize) -> f64| places.clone().map(of).sum::<f64>();
        let slope = sum(&|at| self.cause[at] * self.treatment[at]);
        let theta = sum(&|at| self.cause[at] * self.outcome[at]) / slope;
        let score = |at: usize| self.cause[at] * (self.outcome[at] - theta * self.treatment[at]);
        [theta, sum(&|at| score(at).powi(2)).sqrt() / slope.abs()]
    }

    /// What is left of the outcome once the treatment's effect is taken out.
    pub fn errors(&self) -> Vec<f64> {
        let [theta, _] = self.estimate(0..self.cause.len());
        let theta = if theta.is_finite() { theta } else { 0.0 };
        self.outcome.iter().zip(&self.treatment).map(|(u, v)| u - theta * v).collect()
    }
}

impl QuickFit {
    /// `variables` are the outcome, the treatment and any instruments. Numbers with few values get
    /// curves only if the learner can `bend` too.
    pub fn new(
        features: &[Arc<Column>],
        variables: &[&Variable],
        rows: &[usize],
        bends: bool,
    ) -> Self {
        let values: Vec<Vec<f64>> =
            variables.iter().map(|variable| standardised(gather(&variable.values, rows))).collect();
        let absorbed = features.iter().filter(|feature| Self::absorbs(feature));
        let mut fit = Self {
            rows: rows.to_vec(),
            scale: variables[0].values.len() as f64 / rows.len() as f64,
            basis: Vec::new(),
            products: Mat::new(),
            gram: Gram::new(Mat::new().as_ref()),
            owners: Vec::new(),
            absorbed: absorbed.filter_map(|feature| Levels::of(feature, rows)).collect(),
            raw: Default::default(),
            residuals: Residuals::default(),
        };

        // A wide table gives its room to the features that a glance finds most related.
        let glance: Vec<usize> = spread_rows(rows.len(), 1000).collect();
        let (few, targets) = (gather(rows, &glance), [0, 1].map(|at| gather(&values[at], &glance)));
        let relevance = |feature: &Arc<Column>| {
            let terms =
                if Self::absorbs(feature) { Vec::new() } else { terms(feature, &few, false).0 };
            let related =
                |term: &Vec<f64>| targets.iter().map(|y| dot(term, y).powi(2)).sum::<f64>();
            (terms.iter().map(related).sum::<f64>(), terms.len())
        };
        let mut ranked: Vec<_> = features.par_iter().map(relevance).enumerate().collect();
        ranked.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        let mut room = WIDEST.min(rows.len() / 4);
        let mut take = |width: usize| room.checked_sub(width).map(|left| room = left).is_some();
        ranked.retain(|&(_, (_, width))| width > 0 && take(width));
        let mut lines: Vec<(usize, Vec<f64>)> = Vec::new();
        for (at, _) in ranked {
            let amounts = features[at].amounts();
            let is_coarse =
                amounts.is_none_or(|all| distinct(all, 13) < if bends { 3 } else { 13 });
            let (own, gaps) = terms(&features[at], rows, !is_coarse && take(KNOTS));
            lines.extend(
                amounts.filter(|_| lines.len() < INTERACTING).map(|_| (at, own[0].clone())),
            );
            own.into_iter().for_each(|term| fit.add(term, vec![at]));
            gaps.into_iter().for_each(|term| fit.add(term, Vec::new()));
        }
        for (place, (first, left)) in lines.iter().enumerate() {
            for (second, right) in lines[..place].iter().filter(|_| take(1)) {
                let product = left.iter().zip(right).map(|(x, y)| x * y).collect();
                fit.add(standardised(product), vec![*first, *second]);
            }
        }
        fit.products = cross_products(&fit.basis, rows.len());
        fit.gram = Gram::new(fit.products.as_ref());

        let left: Vec<Vec<f64>> = values.iter().map(|own| fit.leftover(own.clone())).collect();
        // Several instruments act as one: the treatment's fit on them.
        let slopes = regression(&left[2..].concat(), &left[1]);
        let cause = |all: &[Vec<f64>]| match all.len() {
            2 => all[1].clone(),
            3 => all[2].clone(),
            _ => combination(&all[2..].concat(), &slopes),
        };
        fit.raw = [cause(&values), values[1].clone(), values[0].clone()];
        fit.residuals =
            Residuals { cause: cause(&left), treatment: left[1].clone(), outcome: left[0].clone() };
        fit
    }

    pub fn absorbs(feature: &Column) -> bool {
        feature.purpose == Purpose::FixedEffects
            || matches!(&feature.values, Values::Text(levels, ..) if levels.labels.len() > MOST_INDICATORS)
    }

    fn add(&mut self, term: Vec<f64>, owners: Vec<usize>) {
        self.basis.extend(self.absorb(term));
        self.owners.push(owners);
    }

    fn absorb(&self, values: Vec<f64>) -> Vec<f64> {
        let rounds = if self.absorbed.len() > 1 { 3 } else { 1 };
        let categories = self.absorbed.iter().cycle().take(rounds * self.absorbed.len());
        categories.fold(values, |values, levels| levels.within(&values))
    }

    fn moments(&self, values: &[f64]) -> Vec<f64> {
        self.basis.chunks_exact(values.len()).map(|term| dot(term, values)).collect()
    }

    /// What the features leave of some values on the sample. Gaps count as the mean.
    pub fn leftover(&self, values: Vec<f64>) -> Vec<f64> {
        let mut values = self.absorb(standardised(values));
        let fitted = combination(&self.basis, &self.gram.solve(&self.moments(&values)));
        values.iter_mut().zip(fitted).for_each(|(value, fitted)| *value -= fitted);
        values
    }

    /// The p-value against values that the features do not predict.
    pub fn predicts_p(&self, values: Vec<f64>) -> f64 {
        let moments = self.moments(&standardised(values));
        chi_squared_p(dot(&moments, &self.gram.solve(&moments)), self.gram.rank() as f64)
    }

    /// The standard error that a fit of the whole table will have, roughly.
    pub fn final_error(&self) -> f64 {
        self.residuals.estimate(0..self.rows.len())[1] / self.scale.sqrt()
    }

    /// The larger of the p-values against a curve in a number predicting the cause, and predicting
    /// the outcome beside the cause.
    pub fn trend_p(&self, column: &Column) -> f64 {
        let terms = terms(column, &self.rows, true).0.into_iter().map(|term| self.leftover(term));
        let (terms, cause) = (terms.collect::<Vec<_>>(), &self.residuals.cause);
        let beside = |term: &Vec<f64>| without(term, cause);
        let tests = [
            (terms.concat(), cause),
            (terms.iter().flat_map(beside).collect(), &self.residuals.errors()),
        ];
        let p = tests.map(|(terms, target)| {
            let fitted = combination(&terms, &regression(&terms, target));
            let freedom = (target.len() - self.gram.rank()) as f64;
            let statistic = freedom * dot(&fitted, &fitted) / dot(target, target);
            chi_squared_p(statistic, (terms.len() / target.len()) as f64)
        });
        p[0].max(p[1])
    }

    /// What some features add to the fit, as sums over the sample: to the cause's squares, to those of
    /// the outcome less θ times the treatment, and to their products. Also the terms that they add.
    pub fn contribution(&self, features: &[usize], theta: f64) -> Option<([f64; 3], usize)> {
        let is_theirs = |owners: &Vec<usize>| owners.iter().any(|owner| features.contains(owner));
        let theirs = Some(self.owners.iter().map(is_theirs).collect::<Vec<_>>())
            .filter(|all| all.contains(&true))?;
        let [cause, treatment, outcome] = self.raw.each_ref().map(|values| self.moments(values));
        let rest: Vec<f64> = outcome.iter().zip(treatment).map(|(y, d)| y - theta * d).collect();
        let cell = |i, j| {
            if theirs[i] || theirs[j] { 0.0 } else { self.products[(i, j)] }
        };
        let short = Gram::new(Mat::from_fn(rest.len(), rest.len(), cell).as_ref());
        let added = |a: &[f64], b: &[f64]| dot(a, &self.gram.solve(b)) - dot(a, &short.solve(b));
        Some((
            [added(&cause, &cause), added(&rest, &rest), added(&cause, &rest)],
            self.gram.rank().saturating_sub(short.rank()),
        ))
    }
}

const KNOTS: usize = 3;

/// A feature's standardised terms, and the indicator of its gaps.
fn terms(column: &Column, rows: &[usize], curved: bool) -> (Vec<Vec<f64>>, Option<Vec<f64>>) {
    let indicator = |is: &dyn Fn(usize) -> bool| {
        standardised(rows.iter().map(|&row| f64::from(is(row))).collect())
    };
    let has_gaps = rows.iter().any(|&row| column.is_missing(row));
    let gaps = has_gaps.then(|| indicator(&|row| column.is_missing(row)));
    let own = match &column.values {
        Values::Numbers(values, _) => {
            let line = gather(values, rows);
            let glance = spread_rows(line.len(), if curved { 255 } else { 0 }).map(|at| line[at]);
            let mut sorted: Vec<f64> = glance.filter(|value| !value.is_nan()).collect();
            sorted.sort_unstable_by(f64::total_cmp);
            sorted.dedup();
            let knots = (1..=KNOTS).filter_map(|at| sorted.get(at * sorted.len() / (KNOTS + 1)));
            let hinge =
                |&knot: &f64| line.iter().map(|&x| if x < knot { knot } else { x }).collect();
            let hinges: Vec<Vec<f64>> = knots.map(hinge).collect();
            [line].into_iter().chain(hinges).map(standardised).collect()
        }
        Values::Text(levels, ..) => {
            let codes = 1..levels.labels.len() as u32;
            codes.map(|code| indicator(&|row| levels.codes[row] == code)).collect()
        }
        Values::Unusable(_) => Vec::new(),
    };
    (own, gaps)
}

/// With a mean of zero and a variance of one, unless constant. Gaps become zero.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let present: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let (centre, spread) = (mean(&present), variance(&present).sqrt());
    let varies = spread > 1e-14 * centre.abs() && spread.is_finite();
    for value in &mut values {
        *value = if varies && value.is_finite() { (*value - centre) / spread } else { 0.0 };
    }
    values
}

fn cross_products(terms: &[f64], rows: usize) -> Mat<f64> {
    let terms = MatRef::from_column_major_slice(terms, rows, terms.len() / rows);
    let mut products = Mat::zeros(terms.ncols(), terms.ncols());
    matmul(&mut products, Accum::Replace, terms.transpose(), terms, 1.0, Par::Seq);
    products
}

/// The slopes of least squares on terms that lie end to end.
fn regression(terms: &[f64], target: &[f64]) -> Vec<f64> {
    let moments: Vec<f64> =
        terms.chunks_exact(target.len()).map(|term| dot(term, target)).collect();
    Gram::new(cross_products(terms, target.len()).as_ref()).solve(&moments)
}

/// Empty where there are no terms.
fn combination(terms: &[f64], slopes: &[f64]) -> Vec<f64> {
    let mut total = vec![0.0; terms.len() / slopes.len().max(1)];
    for (term, slope) in terms.chunks_exact(total.len().max(1)).zip(slopes) {
        total.iter_mut().zip(term).for_each(|(sum, value)| *sum += slope * value);
    }
    total
}

impl Residuals {
    /// The p-value against `values` predicting `target` once `given` is known.
    pub fn adds_p(values: &[f64], given: &[f64], target: &[f64]) -> f64 {
        let (values, target) = (without(values, given), without(target, given));
        super::score_p(values.iter().zip(target).map(|(x, y)| x * y))
    }
}

/// Values less their fit on one other column.
fn without(values: &[f64], other: &[f64]) -> Vec<f64> {
    let slope = dot(values, other) / dot(other, other).max(f64::MIN_POSITIVE);
    values.iter().zip(other).map(|(value, other)| value - slope * other).collect()
}
