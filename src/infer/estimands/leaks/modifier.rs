//! What another treatment's slope may vary with, and the bins that each cuts the rows into.

use crate::design::Design;
use crate::infer::regression::Regression;
use crate::numeric::{quantile, thin};

const MOST_BINS: usize = 16;
const ROWS_THAT_SET_THE_EDGES: usize = 512;
const MOST_PAIRED_FEATURES: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Modifier {
    Line(Number),
    /// A line in each of some bins, which are more on more rows.
    Curve(Number),
    /// Those of a large category.
    Levels(usize),
}

/// Each with its place among its kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Feature(usize),
    Product([usize; 2]),
    /// Predictions follow many features at once, and their interactions.
    Prediction(usize),
    /// By these two, an effect may bend, or depend on a third treatment.
    Treatment(usize),
    Residual(usize),
}

pub struct Bins {
    pub members: Vec<Member>,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub position: usize,
    pub bin: usize,
    /// Zero for a level or a gap.
    pub value: f64,
}

impl Modifier {
    /// But for the pairs.
    pub fn all(regression: &Regression) -> Vec<Self> {
        let (sample, others) = (regression.sample, 1..regression.regressors.len());
        ((0..sample.design.features.columns()).map(Number::Feature))
            .chain((0..sample.predictions.len()).map(Number::Prediction))
            .chain(others.clone().map(Number::Treatment))
            .chain(others.map(Number::Residual))
            .flat_map(|number| [Self::Line(number), Self::Curve(number)])
            .chain((0..sample.design.categories.len()).map(Self::Levels))
            .collect()
    }

    pub fn pairs(regression: &Regression) -> Vec<Self> {
        let count = regression.sample.design.features.columns().min(MOST_PAIRED_FEATURES);
        let pairs = (0..count).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.map(|pair| Self::Line(Number::Product(pair))).collect()
    }

    /// Whether a bend in another treatment's effect, or its interaction with a third, may vary with it.
    pub fn takes_products(self) -> bool {
        matches!(self, Self::Line(Number::Feature(..MOST_PAIRED_FEATURES)))
    }

    pub fn has_levels(self) -> bool {
        matches!(self, Self::Levels(_))
    }

    /// Those of the table that it is made of, if it is a pair or a category.
    pub fn columns(self, design: &Design) -> Vec<&String> {
        match self {
            Self::Line(Number::Product(pair)) => pair.map(|at| &design.feature_sources[at]).into(),
            Self::Levels(at) => vec![&design.categories[at].source],
            _ => Vec::new(),
        }
    }

    /// Whether each level lies within one cluster, whose score a slope of its own then leaves whole.
    pub fn lies_in_clusters(self, design: &Design) -> bool {
        let Self::Levels(at) = self else { return false };
        let levels = &design.categories[at];
        design.clusters.iter().any(|way| {
            let (mut homes, mut rows) = (vec![None; levels.count], levels.ids.iter().zip(&way.ids));
            rows.all(|(&level, cluster)| *homes[level as usize].get_or_insert(cluster) == cluster)
        })
    }

    pub fn bins(self, regression: &Regression, positions: &[usize]) -> Bins {
        let (number, count) = match self {
            Self::Line(number) => (number, 1),
            Self::Curve(number) => (number, ((positions.len() as f64).cbrt() / 2.0) as usize),
            Self::Levels(at) => {
                let (sample, levels) =
                    (regression.sample, &regression.sample.design.categories[at]);
                let member = |&position: &usize| Member {
                    position,
                    bin: sample.of(&levels.ids, position) as usize,
                    value: 0.0,
                };
                return Bins {
                    members: positions.iter().map(member).collect(),
                    count: levels.count,
                };
            }
        };
        let values = Vec::from_iter(positions.iter().map(|&i| number.at(regression, i)));
        let edges = edges(&values, count.clamp(1, MOST_BINS));
        let member = |(&position, value): (&usize, f64)| match value.is_finite() {
            true => Member { position, bin: edges.partition_point(|&edge| edge < value), value },
            false => Member { position, bin: edges.len() + 1, value: 0.0 },
        };
        Bins { members: positions.iter().zip(values).map(member).collect(), count: edges.len() + 2 }
    }
}

impl Number {
    fn at(self, Regression { sample, regressors, .. }: &Regression, i: usize) -> f64 {
        let feature =
            |at: usize| f64::from(sample.design.features.row(sample.rows[i] as usize)[at]);
        match self {
            Self::Feature(at) => feature(at),
            Self::Product([first, second]) => feature(first) * feature(second),
            Self::Prediction(at) => sample.predictions[at][i],
            Self::Treatment(at) => regressors[at].observed[i],
            Self::Residual(at) => regressors[at].residuals[i],
        }
    }
}

/// Those between so many bins of even size.
fn edges(values: &[f64], count: usize) -> Vec<f64> {
    let known = values.iter().copied().filter(|own| count > 1 && own.is_finite());
    let mut sorted = thin(known.collect(), ROWS_THAT_SET_THE_EDGES);
    sorted.sort_unstable_by(f64::total_cmp);
    let shares = (1..count).filter(|_| !sorted.is_empty()).map(|at| at as f64 / count as f64);
    shares.map(|share| quantile(&sorted, share)).collect()
}
