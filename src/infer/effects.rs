//! Estimates with each row's influence on them, from which every error and test follows.

use std::borrow::Cow;

use faer::Mat;

use super::sample::{Sample, Terms};
use super::{Estimate, Question};
use crate::design::Clusters;
use crate::numeric::dot;

/// Positions in a sample, such as those of a fold or a group.
pub type Positions<'p> = &'p mut dyn ExactSizeIterator<Item = usize>;

/// One or more effects. The first is the one that reports lead with and checks examine.
pub struct Effects<'a> {
    question: &'a Question<'a>,
    pub each: Vec<Effect>,
}

/// θ̂, with θ̂ − θ ≈ Σφ over the rows.
pub struct Effect {
    /// Empty for the effect of the treatment as a whole.
    pub label: String,
    pub theta: f64,
    /// Σwa: how fast the summed score changes with θ.
    pub slope: f64,
    /// The rows of the design that it rests on. No other has any influence.
    pub rows: Vec<u32>,
    /// φ = −wψ/Σwa, for each of `rows`.
    pub influence: Vec<f64>,
    /// h = wa/Σwa. Leaving a row out moves θ̂ by −φ/(1 − h).
    pub leverage: Vec<f64>,
}

impl<'a> Effects<'a> {
    /// The one effect that solves Σwψ = 0 for the score ψ = a·θ + b.
    pub fn solve(sample: Sample<'a>, positions: Positions, terms: impl Fn(usize) -> Terms) -> Self {
        let room = positions.len();
        let mut rows = Vec::with_capacity(room);
        let [mut influence, mut leverage] = [(); 2].map(|()| Vec::with_capacity(room));
        let (mut slope, mut intercept) = (0.0, 0.0);
        for i in positions {
            let (Terms { a, b, .. }, w) = (terms(i), sample.weight(i));
            (slope, intercept) = (slope + w * a, intercept + w * b);
            rows.push(sample.rows[i]);
            leverage.push(w * a);
            influence.push(w * b);
        }
        let theta = -intercept / slope;
        for (b, a) in influence.iter_mut().zip(&mut leverage) {
            (*b, *a) = (-(*a * theta + *b) / slope, *a / slope);
        }
        let effect = Effect { label: String::new(), theta, slope, rows, influence, leverage };
        Self { question: sample.question, each: vec![effect] }
    }

    /// The first effect of each part, side by side under the parts' labels. Needs at least one.
    pub fn concat(parts: impl IntoIterator<Item = (String, Self)>) -> Self {
        let labelled = |(label, mut part): (String, Self)| {
            part.each.truncate(1);
            part.each[0].label = label;
            part
        };
        let joined = parts.into_iter().map(labelled).reduce(|mut all, next| {
            all.each.extend(next.each);
            all
        });
        joined.expect("there is a part")
    }

    pub fn first(&self) -> &Effect {
        &self.each[0]
    }

    /// `None` where the rows do not determine it.
    pub fn estimate(&self, index: usize) -> Option<Estimate> {
        let effect = &self.each[index];
        let (theta, se) = (effect.theta, self.covariance_of([effect])[(0, 0)].abs().sqrt());
        let ways = self.question.clustering.corrected().iter();
        let freedom = ways.map(|way| effect.freedom(way)).reduce(f64::min);
        (theta.is_finite() && se.is_finite()).then_some(Estimate { theta, se, freedom })
    }

    pub fn covariance(&self) -> Mat<f64> {
        self.covariance_of(&self.each)
    }

    fn covariance_of<'e>(&self, effects: impl IntoIterator<Item = &'e Effect> + Copy) -> Mat<f64> {
        let clustering = &self.question.clustering;
        clustering.covariance(|clusters| {
            let corrected = clusters.filter(|_| !clustering.corrected().is_empty());
            let column = |effect: &'e Effect| match corrected {
                Some(clusters) => (&effect.rows[..], effect.jackknifed(clusters).into()),
                None => (&effect.rows[..], Cow::from(&effect.influence)),
            };
            self.products(clusters, &effects.into_iter().map(column).collect::<Vec<_>>())
        })
    }

    /// (Σψ)²/Σψ² for the first effect at some θ: χ² with one degree of freedom if that θ is true.
    pub fn score_statistic(&self, at: f64) -> f64 {
        let Effect { theta, rows, influence, leverage, .. } = self.first();
        let moved = influence.iter().zip(leverage).map(|(phi, h)| phi + h * (theta - at));
        let column = [(&rows[..], moved.collect())];
        let squares = self.question.clustering.covariance(|by| self.products(by, &column))[(0, 0)];
        if squares > 0.0 { (theta - at).powi(2) / squares } else { 0.0 }
    }

    /// Σφφ′, with each column's φ first summed within clusters. A column has values for some rows.
    fn products(&self, clusters: Option<&Clusters>, columns: &[(&[u32], Cow<[f64]>)]) -> Mat<f64> {
        if let ([(_, values)], None) = (columns, clusters) {
            return faer::mat![[dot(values, values)]];
        }
        let unit = |row: u32| clusters.map_or(row, |all| all.ids[row as usize]) as usize;
        let mut sums = vec![0.0; clusters.map_or(self.question.design.rows(), |all| all.count)];
        let mut products = Mat::zeros(columns.len(), columns.len());
        for (g, (rows, values)) in columns.iter().enumerate() {
            rows.iter().zip(&**values).for_each(|(&row, value)| sums[unit(row)] += value);
            for (h, (rows, values)) in columns[..=g].iter().enumerate() {
                let product = rows.iter().zip(&**values).map(|(&row, x)| x * sums[unit(row)]).sum();
                (products[(g, h)], products[(h, g)]) = (product, product);
            }
            rows.iter().for_each(|&row| sums[unit(row)] = 0.0);
        }
        products
    }
}

impl Effect {
    fn totals(&self, clusters: &Clusters, values: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; clusters.count];
        for (&row, value) in self.rows.iter().zip(values) {
            totals[clusters.ids[row as usize] as usize] += value;
        }
        totals
    }

    /// φ/(1 − h), with h that of the row's cluster: what leaving each cluster out does to θ̂. A
    /// cluster that θ̂ rests on alone cannot be left out, and stays as it is.
    fn jackknifed(&self, clusters: &Clusters) -> Vec<f64> {
        let leverage = self.totals(clusters, &self.leverage);
        let rest = self.rows.iter().map(|&row| 1.0 - leverage[clusters.ids[row as usize] as usize]);
        let scaled = |(&phi, rest): (&f64, f64)| if rest.abs() > 1e-9 { phi / rest } else { phi };
        self.influence.iter().zip(rest).map(scaled).collect()
    }

    /// Satterthwaite's 2V²/Var(V) for the jackknife variance V, from the spread of the clusters'
    /// shares in it, and at most one less than their number.
    fn freedom(&self, clusters: &Clusters) -> f64 {
        let moves = self.totals(clusters, &self.jackknifed(clusters));
        let (count, variance) =
            (clusters.count_among(self.rows.iter().copied()) as f64, dot(&moves, &moves));
        let spread =
            moves.iter().map(|own| (own * own / variance).powi(2)).sum::<f64>() - 1.0 / count;
        (2.0 * (count - 1.0) / count / spread.max(0.0)).min(count - 1.0).max(1.0)
    }
}
