//! Estimates with each row's influence on them, from which every error and test follows.

use faer::Mat;

use super::sample::{Sample, Terms};
use super::{Estimate, Question};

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
        let Effect { theta, rows, influence, .. } = &self.each[index];
        let se = self.products(&[(rows, influence)])[(0, 0)].abs().sqrt();
        (theta.is_finite() && se.is_finite()).then_some(Estimate { theta: *theta, se })
    }

    pub fn covariance(&self) -> Mat<f64> {
        let columns = self.each.iter().map(|effect| (&effect.rows[..], &effect.influence[..]));
        self.products(&columns.collect::<Vec<_>>())
    }

    /// (Σψ)²/Σψ² for the first effect at some θ: χ² with one degree of freedom if that θ is true.
    pub fn score_statistic(&self, at: f64) -> f64 {
        let Effect { theta, rows, influence, leverage, .. } = self.first();
        let moved: Vec<f64> =
            influence.iter().zip(leverage).map(|(phi, h)| phi + h * (theta - at)).collect();
        let squares = self.products(&[(rows, &moved)])[(0, 0)];
        if squares > 0.0 { (theta - at).powi(2) / squares } else { 0.0 }
    }

    /// Σφφ′, with each column's φ first summed within clusters. A column has values for some rows.
    fn products(&self, columns: &[(&[u32], &[f64])]) -> Mat<f64> {
        let design = self.question.design;
        let clusters = design.clusters.as_ref();
        if let ([(_, values)], None) = (columns, clusters) {
            return faer::mat![[crate::numeric::dot(values, values)]];
        }
        let unit = |row: u32| clusters.map_or(row, |all| all.ids[row as usize]) as usize;
        let mut sums = vec![0.0; clusters.map_or(design.rows(), |all| all.count)];
        let mut products = Mat::zeros(columns.len(), columns.len());
        for (g, &(rows, values)) in columns.iter().enumerate() {
            rows.iter().zip(values).for_each(|(&row, value)| sums[unit(row)] += value);
            for (h, &(rows, values)) in columns[..=g].iter().enumerate() {
                let product = rows.iter().zip(values).map(|(&row, x)| x * sums[unit(row)]).sum();
                (products[(g, h)], products[(h, g)]) = (product, product);
            }
            rows.iter().for_each(|&row| sums[unit(row)] = 0.0);
        }
        products
    }
}
