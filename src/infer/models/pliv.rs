//! Partially linear regression with instruments: a = −vz, b = uz, for the instrument's residual z.

use super::plr::{self, Plr};
use super::{Score, Scorer, Side, Target, Wording};
use crate::design::Design;
use crate::infer::instruments::Relevance;
use crate::infer::sample::{OuterProducts, Sample, Terms};
use crate::infer::wald::Wald;
use crate::numeric::Gram;

pub struct Pliv;

impl Score for Pliv {
    fn wording(&self) -> Wording {
        Wording {
            title: "partially linear instrumental variables",
            population: "",
            score: "the partialling-out score for instrumental variables",
            arms: None,
            symbols: &["d", "y"],
        }
    }

    fn targets<'a>(&self, design: &'a Design) -> Vec<Target<'a>> {
        let name = |j: usize| match design.instruments.len() {
            1 => "instrument".to_owned(),
            _ => format!("instrument {}", j + 1),
        };
        let instruments = design.instruments.iter().enumerate();
        let instruments = instruments.map(|(j, z)| Target::new(name(j), Side::Treatment, z));
        Plr.targets(design).into_iter().chain(instruments).collect()
    }

    /// Several instruments act as one: the fit of v on their residuals.
    fn scorer<'a>(&self, sample: Sample<'a>) -> Scorer<'a> {
        let several = (sample.design.instruments.len() > 1).then(|| Projection::new(sample));
        Box::new(move |i| {
            let Terms { v, u, .. } = plr::terms(&sample, i);
            let z = several.as_ref().map_or_else(|| residual(&sample, 0, i), |fit| fit.fitted(i));
            Terms { a: -v * z, b: u * z, v, u }
        })
    }

    fn relevance(&self, sample: Sample) -> Option<Relevance> {
        let count = sample.design.instruments.len();
        Some(Relevance::new(sample, Projection::new(sample).robust_f(), count, |i, a, b| {
            let Terms { v, u, .. } = plr::terms(&sample, i);
            for j in 0..count {
                let z = residual(&sample, j, i);
                (a[j], b[j]) = (-v * z, u * z);
            }
        }))
    }
}

fn residual(sample: &Sample, instrument: usize, i: usize) -> f64 {
    sample.residual(&sample.design.instruments[instrument], 2 + instrument, i)
}

/// The first stage: weighted least squares of v on the instruments' residuals and an intercept.
struct Projection<'a> {
    sample: Sample<'a>,
    centres: Vec<f64>,
    intercept: f64,
    slopes: Vec<f64>,
    /// Σw·v·z for each centred instrument.
    covariances: Vec<f64>,
    rank: usize,
}

impl<'a> Projection<'a> {
    fn new(sample: Sample<'a>) -> Self {
        let count = sample.design.instruments.len();
        let centres: Vec<f64> =
            (0..count).map(|j| sample.mean(|i| residual(&sample, j, i))).collect();
        let (mut products, mut covariances) = (OuterProducts::new(count), vec![0.0; count]);
        for i in sample.all() {
            let (root, v) = (sample.weight(i).sqrt(), plr::terms(&sample, i).v);
            for (j, z) in products.next().iter_mut().enumerate() {
                *z = root * (residual(&sample, j, i) - centres[j]);
                covariances[j] += root * v * *z;
            }
        }
        let gram = Gram::new(products.finish().as_ref());
        let intercept = sample.mean(|i| plr::terms(&sample, i).v);
        let (slopes, rank) = (gram.solve(&covariances), gram.rank());
        Self { sample, centres, intercept, slopes, covariances, rank }
    }

    fn centred(&self, instrument: usize, i: usize) -> f64 {
        residual(&self.sample, instrument, i) - self.centres[instrument]
    }

    fn fitted(&self, i: usize) -> f64 {
        let terms = self.slopes.iter().enumerate().map(|(j, slope)| slope * self.centred(j, i));
        self.intercept + terms.sum::<f64>()
    }

    /// The Wald statistic of the slopes under a sandwich covariance, over their number.
    fn robust_f(&self) -> f64 {
        let (_, meat) = self.sample.vector_sums(self.slopes.len(), |i, scores| {
            let error = plr::terms(&self.sample, i).v - self.fitted(i);
            scores
                .iter_mut()
                .enumerate()
                .for_each(|(j, score)| *score = error * self.centred(j, i));
        });
        let wald = Wald::new(&self.covariances, &meat);
        match (self.rank, wald.freedom) {
            (0, _) => 0.0,
            (_, 0) => f64::INFINITY,
            (rank, _) => wald.statistic / rank as f64,
        }
    }
}
