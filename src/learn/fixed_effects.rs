//! Exact least squares on a basis and on an indicator for each level of some large categories.
//!
//! Indicators are never written out. The largest category's block of the normal equations is
//! diagonal, so it is eliminated first, which is the within transformation.

use faer::Mat;

use super::regression::{Basis, Moments};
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
        let moments = Moments::new(&self.basis, rows, &observe);
        let Some(&(others, largest)) = self.categories.last() else {
            return moments.least_squares();
        };
        // The variables: one, the basis, the responses, and the smaller categories' indicators.
        let (width, dense) = (moments.width, moments.sums.nrows());
        let by_level = self.sum_by_level(rows, observe, (others, others + largest.count));
        let whole = |i: usize, j: usize| match i.max(j).checked_sub(dense) {
            None => moments.at(i, j),
            Some(level) => by_level[(i.min(j), level)],
        };
        let sums = by_level.subcols(others, largest.count);
        let mass = |level: usize| sums[(0, level)].max(f64::MIN_POSITIVE);
        let means = Mat::from_fn(sums.nrows(), largest.count, |i, at| sums[(i, at)] / mass(at));
        let between = sums * means.transpose();
        let within = |i: usize, j: usize| whole(i, j) - between[(i, j)];

        let varies = |&i: &usize| within(i, i) > REDUNDANT * whole(i, i);
        let kept: Vec<usize> = (1..=width).chain(dense..dense + others).filter(varies).collect();
        let size = kept.len();
        let gram = Gram::new(Mat::from_fn(size, size, |i, j| within(kept[i], kept[j])).as_ref());
        let is_seen = |level: &usize| sums[(0, *level)] > 0.0;
        let solve = |response: usize| {
            let pulls: Vec<f64> = kept.iter().map(|&i| within(i, response)).collect();
            let mut slopes = vec![0.0; dense + others];
            kept.iter().zip(gram.solve(&pulls)).for_each(|(&i, slope)| slopes[i] = slope);
            let left = |at: usize| means[(response, at)] - dot(means.col_as_slice(at), &slopes);
            // The intercept is the average level's, which is all that an unseen level gets.
            let total: f64 = (0..largest.count).map(|at| sums[(0, at)] * left(at)).sum();
            let intercept = total / moments.at(0, 0);
            let effect = |at: usize| if is_seen(&at) { left(at) - intercept } else { 0.0 };
            let effects: Vec<f64> = (0..largest.count).map(effect).collect();
            [&[intercept], &slopes[1..=width], &slopes[dense..], &effects].concat()
        };
        let rank = gram.rank() + (0..largest.count).filter(is_seen).count();
        ((1 + width..dense).map(solve).collect(), rank)
    }

    /// A column for each level, with the weighted sum of each variable over that level's rows.
    fn sum_by_level<const N: usize>(
        &self,
        rows: &[u32],
        observe: impl Fn(usize) -> (f64, [f64; N]),
        (others, levels): (usize, usize),
    ) -> Mat<f64> {
        let width = self.basis.width();
        let mut values = vec![1.0; 1 + width + N];
        let mut sums = Mat::zeros(values.len() + others, levels);
        for (index, &row) in rows.iter().enumerate() {
            let (weight, responses) = observe(index);
            self.basis.fill(row, &mut values[1..=width]);
            values[1 + width..].copy_from_slice(&responses);
            for level in self.levels(row) {
                let (dense, sparse) = sums.col_as_slice_mut(level).split_at_mut(values.len());
                dense.iter_mut().zip(&values).for_each(|(sum, value)| *sum += weight * value);
                self.levels(row).filter(|&at| at < others).for_each(|at| sparse[at] += weight);
            }
        }
        sums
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
