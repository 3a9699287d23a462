//! The lasso, by coordinate descent on cross-products, with its penalty chosen by cross-validation.

use super::regression::{Basis, Moments, Observations, Standardised, fit_and_predict};
use super::{Member, Problem};
use crate::error::Result;

pub const LASSO: Member = Member::new("lasso", fit);

const INNER_FOLDS: usize = 4;
/// Each penalty on the path is this share of the one before, down to 1e-4 of the first.
const STEP: f64 = 0.85;
const STEPS: i32 = 57;
/// The path ends this many penalties after the best one.
const PATIENCE: i32 = 6;

fn fit(problem: &Problem) -> Result<Vec<f64>> {
    let basis = Standardised::new(&problem.features.matrix, &problem.train);
    fit_and_predict(
        problem,
        4,
        |observe| cross_validate(problem, &basis, observe),
        |coefficients, rows| basis.predict(coefficients, rows),
    )
}

fn cross_validate(
    problem: &Problem,
    basis: &Standardised,
    observe: Observations,
) -> Result<Vec<f64>> {
    let moments_of = |fold: usize| {
        let in_fold = |index: &usize| usize::from(problem.parts[*index]) % INNER_FOLDS == fold;
        let places: Vec<usize> = (0..problem.train.len()).filter(in_fold).collect();
        let rows: Vec<u32> = places.iter().map(|&index| problem.train[index]).collect();
        Moments::new(basis, &rows, |index| observe(places[index]))
    };
    let folds: Vec<Moments> = (0..INNER_FOLDS).map(moments_of).collect();
    let sums = folds[1..].iter().fold(folds[0].sums.clone(), |sums, fold| sums + &fold.sums);
    let total = Moments { sums, width: folds[0].width };

    let usable = |fold: &&Moments| fold.at(0, 0) > 0.0 && fold.at(0, 0) < total.at(0, 0);
    let mut trials: Vec<_> =
        folds.iter().filter(usable).map(|fold| (Path::new(&total, Some(fold)), fold)).collect();
    let mut whole = Path::new(&total, None);
    let largest = whole.gradient.iter().fold(0.0_f64, |most, value| most.max(value.abs()));
    let (mut best_step, mut least_error) = (0, f64::INFINITY);
    for step in 0..STEPS {
        (problem.proceed)()?;
        let mut error = 0.0;
        for (path, held_out) in &mut trials {
            path.descend(largest * STEP.powi(step));
            error += squared_error(held_out, &path.coefficients());
        }
        if error < least_error {
            (best_step, least_error) = (step, error);
        } else if step >= best_step + PATIENCE {
            break;
        }
    }
    (0..=best_step).for_each(|step| whole.descend(largest * STEP.powi(step)));
    Ok(whole.coefficients())
}

fn squared_error(moments: &Moments, coefficients: &[f64]) -> f64 {
    let residual: Vec<(usize, f64)> = coefficients
        .iter()
        .copied()
        .chain([-1.0])
        .enumerate()
        .filter(|(_, value)| *value != 0.0)
        .collect();
    let below = |(place, &(j, b)): (usize, &(usize, f64))| {
        let others: f64 =
            residual[place + 1..].iter().map(|&(i, a)| a * moments.sums[(i, j)]).sum();
        b * (b * moments.sums[(j, j)] + 2.0 * others)
    };
    residual.iter().enumerate().map(below).sum()
}

/// Minimises ½·mean(residual²) + penalty·Σ|slope| on the rows of `total` that are not `left_out`.
struct Path<'a> {
    total: &'a Moments,
    left_out: Option<&'a Moments>,
    /// Of the intercept, the regressors and the response.
    means: Vec<f64>,
    slopes: Vec<f64>,
    /// Each regressor's covariance with the residual.
    gradient: Vec<f64>,
    /// A regressor's covariances with all others, once it has entered.
    covariances: Vec<Option<Vec<f64>>>,
    tolerance: f64,
}

impl<'a> Path<'a> {
    fn new(total: &'a Moments, left_out: Option<&'a Moments>) -> Self {
        let width = total.width;
        let (slopes, covariances) = (vec![0.0; width], vec![None; width]);
        let mut path = Self {
            total,
            left_out,
            means: vec![],
            slopes,
            gradient: vec![],
            covariances,
            tolerance: 0.0,
        };
        path.means = (0..width + 2).map(|j| path.mean_product(0, j)).collect();
        path.gradient = path.covariances_with(width + 1);
        path.tolerance =
            1e-7 * (path.mean_product(width + 1, width + 1) - path.means[width + 1].powi(2));
        path
    }

    fn mean_product(&self, i: usize, j: usize) -> f64 {
        let sum =
            |i, j| self.total.at(i, j) - self.left_out.map_or(0.0, |moments| moments.at(i, j));
        sum(i, j) / sum(0, 0)
    }

    fn covariances_with(&self, j: usize) -> Vec<f64> {
        (1..=self.total.width)
            .map(|i| self.mean_product(i, j) - self.means[i] * self.means[j])
            .collect()
    }

    fn descend(&mut self, penalty: f64) {
        for _ in 0..200 {
            let mut largest_gain = 0.0_f64;
            for j in 0..self.slopes.len() {
                if self.slopes[j] == 0.0 && self.gradient[j].abs() <= penalty {
                    continue;
                }
                let column =
                    self.covariances[j].take().unwrap_or_else(|| self.covariances_with(j + 1));
                let pull = self.gradient[j] + column[j] * self.slopes[j];
                if column[j] > 1e-10 {
                    let slope = pull.signum() * (pull.abs() - penalty).max(0.0) / column[j];
                    let change = slope - std::mem::replace(&mut self.slopes[j], slope);
                    self.gradient
                        .iter_mut()
                        .zip(&column)
                        .for_each(|(g, covariance)| *g -= change * covariance);
                    largest_gain = largest_gain.max(change * change * column[j]);
                }
                self.covariances[j] = Some(column);
            }
            if largest_gain <= self.tolerance {
                break;
            }
        }
    }

    fn coefficients(&self) -> Vec<f64> {
        let explained: f64 =
            self.slopes.iter().zip(&self.means[1..]).map(|(slope, mean)| slope * mean).sum();
        [&[self.means[self.slopes.len() + 1] - explained], &self.slopes[..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Matrix, Stream};
    use rand::Rng;

    #[test]
    fn the_path_meets_the_lassos_optimality_conditions_on_the_rows_themselves() {
        let mut random = Stream::new(1).random();
        let x = Matrix::from_fn(80, 12, |_, _| random.random());
        let y: Vec<f64> = (0..80)
            .map(|i| f64::from(3.0 * x.row(i)[0] - x.row(i)[5] + random.random::<f32>()))
            .collect();
        let rows: Vec<u32> = (0..80).collect();
        let basis = Standardised::new(&x, &rows);
        let moments = Moments::new(&basis, &rows, |i| (1.0, [y[i]]));
        let mut path = Path::new(&moments, None);
        path.descend(0.05);
        let fitted = basis.predict(&path.coefficients(), &rows);
        let mut pulls = [0.0; 12];
        for i in 0..80 {
            let mut values = [0.0; 12];
            basis.fill(i as u32, &mut values);
            pulls
                .iter_mut()
                .zip(values)
                .for_each(|(pull, value)| *pull += value * (y[i] - fitted[i]) / 80.0);
        }
        for (pull, slope) in pulls.iter().zip(&path.slopes) {
            let met = if *slope == 0.0 {
                pull.abs() <= 0.0501
            } else {
                (pull - 0.05 * slope.signum()).abs() < 1e-3
            };
            assert!(met, "pull {pull} at slope {slope}");
        }
        assert!(path.slopes[0] > 0.5 && path.slopes.contains(&0.0));
    }
}
