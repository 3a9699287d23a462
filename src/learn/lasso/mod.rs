//! The lasso, by coordinate descent on cross-products, with its penalty chosen by cross-validation.

mod products;

use self::products::{BATCH, INNER_FOLDS, Products};
use super::regression::{Basis, Standardised, fit_coefficients};
use super::scale::Scaler;
use super::{Form, Member, Problem};
use crate::error::Result;

pub const LASSO: Member = Member::new("lasso", fit);

/// Each penalty on the path is this share of the one before, down to 1e-4 of the first.
const STEP: f64 = 0.85;
const STEPS: i32 = 57;
/// The path ends this many penalties after the best one, or once its error is this much above that
/// one's. On a wide table the last penalties cost the most.
const PATIENCE: i32 = 6;
const CLEARLY_WORSE: f64 = 1.02;

fn fit(problem: &Problem) -> Result<Form> {
    let scaler = Scaler::new(&problem.features.matrix, &problem.train);
    let basis = Standardised(&problem.features.matrix, &scaler);
    let coefficients = fit_coefficients(
        problem,
        4,
        |observe| cross_validate(problem, Products::new(&basis, problem.rows(), observe)),
        |coefficients, rows| basis.predict(coefficients, rows),
    )?;
    Ok(Form::Linear(scaler, coefficients))
}

fn cross_validate(problem: &Problem, mut products: Products) -> Result<Vec<f64>> {
    let masses = products.of(0).expect("the intercept is known").each_ref().map(|sums| sums[0]);
    let usable = |&fold: &usize| masses[fold] > 0.0 && masses[fold] < masses.iter().sum();
    let folds: Vec<usize> = (0..INNER_FOLDS).filter(usable).collect();
    let mut trials: Vec<Path> =
        folds.iter().map(|&fold| Path::new(&products, Some(fold))).collect();
    let mut whole = [Path::new(&products, None)];
    let largest = whole[0].gradient.iter().fold(0.0_f64, |most, value| most.max(value.abs()));
    let (mut best_step, mut least_error) = (0, f64::INFINITY);
    for step in 0..STEPS {
        (problem.proceed)()?;
        solve(&mut trials, &mut products, largest * STEP.powi(step));
        let errors = folds.iter().zip(&trials);
        let error =
            errors.map(|(&fold, path)| products.squared_error(fold, &path.coefficients())).sum();
        if error < least_error {
            (best_step, least_error) = (step, error);
        } else if step >= best_step + PATIENCE || error > CLEARLY_WORSE * least_error {
            break;
        }
    }
    drop(trials);
    (0..=best_step).for_each(|step| solve(&mut whole, &mut products, largest * STEP.powi(step)));
    Ok(whole[0].coefficients())
}

/// Descends on the known regressors, and computes more for as long as another would enter.
fn solve(paths: &mut [Path], products: &mut Products, penalty: f64) {
    loop {
        paths.iter_mut().for_each(|path| path.descend(products, penalty));
        let pull = |j: usize| paths.iter().map(|path| path.gradient[j].abs()).fold(0.0, f64::max);
        let unknown = (0..products.width()).filter(|j| products.of(j + 1).is_none());
        let mut waiting: Vec<(f64, usize)> = unknown.map(|j| (pull(j), j + 1)).collect();
        if waiting.iter().all(|&(pull, _)| pull <= penalty) {
            return;
        }
        waiting.sort_by(|a, b| b.0.total_cmp(&a.0));
        products.compute(&waiting.iter().take(BATCH).map(|&(_, j)| j).collect::<Vec<_>>());
    }
}

/// Minimises ½·mean(residual²) + penalty·Σ|slope| on the rows outside the fold that is `left_out`.
struct Path {
    left_out: Option<usize>,
    /// The rows' total weight.
    mass: f64,
    /// Of the intercept, the regressors and the response.
    means: Vec<f64>,
    slopes: Vec<f64>,
    /// Each regressor's covariance with the residual.
    gradient: Vec<f64>,
    /// A regressor's covariances with all others, once it has entered.
    covariances: Vec<Option<Vec<f64>>>,
    tolerance: f64,
}

/// A variable's sums with every other, over the folds that are not left out.
fn pooled(products: &Products, variable: usize, left_out: Option<usize>) -> Vec<f64> {
    let mut total = vec![0.0; products.width() + 2];
    let by_fold = products.of(variable).expect("the variable is known").iter().enumerate();
    for (_, sums) in by_fold.filter(|&(fold, _)| Some(fold) != left_out) {
        total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
    }
    total
}

impl Path {
    fn new(products: &Products, left_out: Option<usize>) -> Self {
        let (width, sums) = (products.width(), pooled(products, 0, left_out));
        let mut path = Self {
            left_out,
            mass: sums[0],
            means: sums.iter().map(|sum| sum / sums[0]).collect(),
            slopes: vec![0.0; width],
            gradient: vec![],
            covariances: vec![None; width],
            tolerance: 0.0,
        };
        path.gradient = path.covariances_with(products, width + 1);
        path.tolerance = 1e-7 * path.gradient.pop().expect("the response comes last");
        path
    }

    /// With each regressor, and then with the response.
    fn covariances_with(&self, products: &Products, variable: usize) -> Vec<f64> {
        let pairs = pooled(products, variable, self.left_out).into_iter().zip(&self.means);
        pairs.skip(1).map(|(sum, mean)| sum / self.mass - mean * self.means[variable]).collect()
    }

    fn descend(&mut self, products: &Products, penalty: f64) {
        for _ in 0..200 {
            let mut largest_gain = 0.0_f64;
            for j in 0..self.slopes.len() {
                let is_idle = self.slopes[j] == 0.0 && self.gradient[j].abs() <= penalty;
                if is_idle || products.of(j + 1).is_none() {
                    continue;
                }
                let column = self.covariances[j].take();
                let column = column.unwrap_or_else(|| self.covariances_with(products, j + 1));
                let pull = self.gradient[j] + column[j] * self.slopes[j];
                if column[j] > 1e-10 {
                    let slope = pull.signum() * (pull.abs() - penalty).max(0.0) / column[j];
                    let change = slope - std::mem::replace(&mut self.slopes[j], slope);
                    let pairs = self.gradient.iter_mut().zip(&column);
                    pairs.for_each(|(g, covariance)| *g -= change * covariance);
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
    use rand::RngExt;

    #[test]
    fn the_path_meets_the_lassos_optimality_conditions_on_the_rows_themselves() {
        for width in [12, 5 * BATCH] {
            check_optimality(width);
        }
    }

    fn check_optimality(width: usize) {
        let mut random = Stream::new(1).random();
        let x = Matrix::from_fn(80, width, |_, _| random.random());
        let y: Vec<f64> = (0..80)
            .map(|i| f64::from(3.0 * x.row(i)[0] - x.row(i)[5] + random.random::<f32>()))
            .collect();
        let rows: Vec<u32> = (0..80).collect();
        let scaler = Scaler::new(&x, &rows);
        let (basis, observe) = (Standardised(&x, &scaler), |i: usize| (1.0, [y[i]]));
        let mut products = Products::new(&basis, (0..80).zip((0..8).cycle()), &observe);
        let mut paths = [Path::new(&products, None)];
        solve(&mut paths, &mut products, 0.05);
        let [path] = paths;
        let fitted = basis.predict(&path.coefficients(), &rows);
        let in_first_fold: f64 =
            (0..80).step_by(INNER_FOLDS).map(|i| (y[i] - fitted[i]).powi(2)).sum();
        assert!((products.squared_error(0, &path.coefficients()) - in_first_fold).abs() < 1e-9);
        let (mut pulls, mut values) = (vec![0.0; width], vec![0.0; width]);
        for i in 0..80 {
            basis.fill(i as u32, &mut values);
            pulls
                .iter_mut()
                .zip(&values)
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
