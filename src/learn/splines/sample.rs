//! The rows that terms are chosen on, laid out feature by feature.

use super::Caution;
use super::term::Term;
use crate::learn::Problem;
use crate::learn::scale::Scaler;
use crate::learn::shortlist::shortlist;
use crate::numeric::{thin, vectorised};

pub const BINS: usize = 32;
/// Of more features than this, the most relevant are searched.
const MOST_FEATURES: usize = 300;

pub struct Sample {
    /// Indexed by feature; `None` for one that is not searched.
    pub features: Vec<Option<Feature>>,
    pub response: Vec<f32>,
    /// Square roots of the sampling weights.
    pub roots: Vec<f32>,
    pub caution: Caution,
}

pub struct Feature {
    pub values: Vec<f32>,
    /// Rising. A value's bin is the number of knots below it.
    pub knots: Vec<f32>,
    pub bins: Vec<u8>,
}

impl Sample {
    pub fn new(problem: &Problem, scaler: &Scaler, rows: &[u32], caution: Caution) -> Self {
        let matrix = &problem.features.matrix;
        let response: Vec<f32> = rows.iter().map(|&row| problem.response(row) as f32).collect();
        let searched = shortlist(problem, scaler, rows, MOST_FEATURES);
        let mut columns = vec![Vec::with_capacity(rows.len()); searched.len()];
        for &row in rows {
            let values = matrix.row(row as usize);
            for (column, &j) in columns.iter_mut().zip(&searched) {
                column.push(scaler.standardise(j, values[j]) as f32);
            }
        }
        let mut features: Vec<Option<Feature>> = (0..matrix.columns()).map(|_| None).collect();
        for (j, values) in searched.into_iter().zip(columns) {
            features[j] = Some(Feature::new(values));
        }
        let roots = rows.iter().map(|&row| problem.weight(row).sqrt() as f32).collect();
        Self { features, response, caution, roots }
    }

    pub fn rows(&self) -> usize {
        self.response.len()
    }

    pub fn searched(&self) -> impl Iterator<Item = (usize, &Feature)> {
        self.features.iter().enumerate().filter_map(|(j, column)| Some((j, column.as_ref()?)))
    }

    pub fn values(&self, feature: usize) -> &[f32] {
        &self.features[feature].as_ref().expect("terms use searched features").values
    }

    pub fn column(&self, term: &Term) -> Vec<f32> {
        self.times(vec![1.0; self.rows()], term)
    }

    /// The term's values times the roots of the weights, as least squares needs them.
    pub fn weighted_column(&self, term: &Term) -> Vec<f32> {
        self.times(self.roots.clone(), term)
    }

    fn times(&self, mut product: Vec<f32>, term: &Term) -> Vec<f32> {
        for &factor in term.factors() {
            vectorised!(factor.multiply(&mut product, self.values(factor.feature)));
        }
        product
    }
}

impl Feature {
    fn new(values: Vec<f32>) -> Self {
        let mut sorted = thin(values.clone(), 1024);
        sorted.sort_unstable_by(f32::total_cmp);
        // Knots crowd toward the tails, where curves bend most in few rows.
        let share =
            |bin: usize| (1.0 - (std::f64::consts::PI * bin as f64 / BINS as f64).cos()) / 2.0;
        let after = |bin: usize| {
            let value = sorted[(share(bin) * (sorted.len() - 1) as f64) as usize];
            let next = sorted.get(sorted.partition_point(|&other| other <= value))?;
            Some((value + next) / 2.0)
        };
        let mut knots: Vec<f32> = (1..BINS).filter_map(after).collect();
        knots.dedup();
        let mut bins = vec![0; values.len()];
        vectorised!(for &knot in &knots {
            bins.iter_mut().zip(&values).for_each(|(bin, &value)| *bin += u8::from(knot < value));
        });
        Self { values, knots, bins }
    }
}
