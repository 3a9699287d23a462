//! Exact least squares on a basis and on an indicator for each level of some large categories.
//!
//! Indicators are never written out. The largest category's block of the normal equations is
//! diagonal, so it is eliminated first, which is the within transformation.

use faer::{Accum, Mat};

use super::regression::{Basis, Moments, cross_products};
use crate::design::Category;
use crate::numeric::{Gram, REDUNDANT, dot};

/// Coefficients are the intercept, the basis's, and then each level's.
pub struct FixedEffects<'a, B> {
    basis: B,
    /// Smallest first, each with the place of its first level among all levels.
    categories: Vec<(usize, &'a Category)>,
}

impl<'a, B: Basis> FixedEffects<'a, B> {
    pub fn new(basis: B, categories: &'a [Category]) -> Self {
        let mut sorted: Vec<&Category> = categories.iter().collect();
        sorted.sort_by_key(|category| category.count);
        let mut next = 0;
        let place = |category: &'a Category| {
            next += category.count;
            (next - category.count, category)
        };
        Self { basis, categories: sorted.into_iter().map(place).collect() }
    }

    fn levels(&self, row: u32) -> impl Iterator<Item = usize> {
        self.categories.iter().map(move |(first, own)| first + own.ids[row as usize] as usize)
    }

    pub fn predict(&self, coefficients: &[f64], rows: &[u32]) -> Vec<f64> {
        let (slopes, effects) = coefficients.split_at(1 + self.basis.width());
        let mut predictions = self.basis.predict(slopes, rows);
        for (prediction, &row) in predictions.iter_mut().zip(rows) {
            *prediction += self.levels(row).map(|level| effects[level]).sum::<f64>();
        }
        predictions
    }

    /// The coefficients of each response, and the regressors' rank. `observe` is as for [`Moments`].
    pub fn least_squares<const N: usize>(
        &self,
        rows: &[u32],
        observe: impl Fn(usize) -> (f64, [f64; N]),
    ) -> (Vec<Vec<f64>>, usize) {
        let Some(&(others, largest)) = self.categories.last() else {
            return Moments::new(&self.basis, rows, observe).least_squares();
        };
        // The variables: one, the basis, the responses, and the smaller categories' indicators.
        let (width, dense) = (self.basis.width(), 1 + self.basis.width() + N);
        let (mut by_level, mut next) =
            (Mat::zeros(dense + others, others + largest.count), rows.iter());
        let moments = Moments::showing(&self.basis, rows, observe, |chunk| {
            for (values, &row) in chunk.transpose().col_iter().zip(&mut next) {
                let values = values.try_as_col_major().expect("a chunk's rows lie whole");
                self.add_to_levels(&mut by_level, row, values.as_slice());
            }
        });
        // Over the root of its level's weight, a column's squares are what that level explains.
        for level in others..by_level.ncols() {
            let sums = by_level.col_as_slice_mut(level);
            let scale = sums[0].max(f64::MIN_POSITIVE).sqrt().recip();
            sums.iter_mut().for_each(|sum| *sum *= scale);
        }
        let (mut between, scaled) =
            (Mat::zeros(dense + others, dense + others), by_level.subcols(others, largest.count));
        cross_products(&mut between, Accum::Replace, scaled.transpose());
        let whole = |i: usize, j: usize| match i.max(j).checked_sub(dense) {
            None => moments.at(i, j),
            Some(level) => by_level[(i.min(j), level)],
        };
        let within = |i: usize, j: usize| whole(i, j) - between[(i.max(j), i.min(j))];

        let varies = |&i: &usize| within(i, i) > REDUNDANT * whole(i, i);
        let kept: Vec<usize> = (1..=width).chain(dense..dense + others).filter(varies).collect();
        let size = kept.len();
        let gram = Gram::new(Mat::from_fn(size, size, |i, j| within(kept[i], kept[j])).as_ref());
        let levels = || (others..by_level.ncols()).map(|level| by_level.col_as_slice(level));
        let solve = |response: usize| {
            let pulls: Vec<f64> = kept.iter().map(|&i| within(i, response)).collect();
            let mut slopes = vec![0.0; dense + others];
            kept.iter().zip(gram.solve(&pulls)).for_each(|(&i, slope)| slopes[i] = slope);
            let left = |own: &[f64]| own[response] - dot(own, &slopes);
            // The intercept is the average level's, which is all that an unseen level gets.
            let intercept = levels().map(|own| own[0] * left(own)).sum::<f64>() / moments.at(0, 0);
            let effect =
                |own: &[f64]| if own[0] > 0.0 { left(own) / own[0] - intercept } else { 0.0 };
            let effects = Vec::from_iter(levels().map(effect));
            [&[intercept], &slopes[1..=width], &slopes[dense..], &effects].concat()
        };
        let rank = gram.rank() + levels().filter(|own| own[0] > 0.0).count();
        ((1 + width..dense).map(solve).collect(), rank)
    }

    /// `sums` has a column for each level, with the weighted sum of each variable over its rows.
    /// `values` are a row's, each times the root of its weight, and begin with that root.
    fn add_to_levels(&self, sums: &mut Mat<f64>, row: u32, values: &[f64]) {
        let (root, others) = (values[0], sums.nrows() - values.len());
        for level in self.levels(row) {
            let (dense, sparse) = sums.col_as_slice_mut(level).split_at_mut(values.len());
            dense.iter_mut().zip(values).for_each(|(sum, value)| *sum += root * value);
            self.levels(row).filter(|&at| at < others).for_each(|at| sparse[at] += root * root);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::design::Design;
    use crate::learn::Features;
    use crate::learn::regression::Standardised;
    use crate::learn::scale::Scaler;
    use crate::numeric::{Matrix, Stream};

    #[test]
    fn the_fit_is_that_of_every_indicator_written_out() {
        let mut random = Stream::new(6).random();
        let firm: Vec<u32> = (0..400).map(|_| random.random_range(0..70)).collect();
        let year = (0..400).map(|_| random.random_range(0..9)).collect();
        let sector = firm.iter().map(|firm| firm / 10).collect();
        // The last feature and the sector are constant within a firm.
        let x = Matrix::from_fn(
            400,
            3,
            |row, j| if j < 2 { random.random() } else { firm[row] as f32 },
        );
        let observed: Vec<(f64, [f64; 2])> = (0..400).map(|_| random.random()).collect();
        let categories = [(firm, 72), (year, 9), (sector, 7)].map(|(ids, count)| Category {
            source: String::new(),
            ids,
            count,
        });
        let rows: Vec<u32> = (0..400).collect();
        for used in 1..=3 {
            let mut design = Design::new(x.clone(), vec![0.0; 400], vec![0.0; 400]);
            design.categories = categories[..used].to_vec();
            let written = Features::with_indicators(&design, 0).matrix;
            let [sparse, dense] =
                [(&x, &categories[..used]), (&written, &[])].map(|(x, categories)| {
                    let scaler = Scaler::new(x, &rows);
                    let model = FixedEffects::new(Standardised(x, &scaler), categories);
                    let (coefficients, rank) = model.least_squares(&rows, |row| observed[row]);
                    let fitted = coefficients.iter().flat_map(|own| model.predict(own, &rows));
                    (fitted.collect::<Vec<_>>(), rank)
                });
            assert_eq!(sparse.1, dense.1);
            assert!(sparse.0.iter().zip(dense.0).all(|(a, b)| (a - b).abs() < 1e-9));
        }
    }
}
