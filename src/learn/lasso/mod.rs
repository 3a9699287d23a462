//! The lasso, by coordinate descent on cross-products, with its penalty chosen by cross-validation.

mod products;

use self::products::{BATCH, INNER_FOLDS, Products};
use super::regression::{Basis, Standardised, fit_coefficients};
use super::scale::Scaler;
use super::{Form, Member, Problem};
use crate::error::Result;
use crate::numeric::vectorised;

pub const LASSO: Member = Member::new("lasso", fit);
/// Past this many rows, a line has little more to learn that a stack could use.
pub const STACKED_LASSO: Member = Member::new("lasso", |problem| {
    fit(&problem.thinned((2000 * problem.features.matrix.columns()).max(100_000)))
});

/// Each penalty on the path is this share of the one before, down to 1e-4 of the first.
const STEP: f64 = 0.85;
const STEPS: i32 = 57;
/// The path ends this many penalties after the best one, or once its error is this much above that
/// one's. On a wide table the last penalties cost the most.
const PATIENCE: i32 = 6;
const CLEARLY_WORSE: f64 = 1.02;
/// On a wide table, the features outside the model are looked at again when the penalty has fallen
/// to this share, or sooner if it nears their pull.
const LOOK_AGAIN: f64 = 0.55;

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
    let masses = products.sums.each_ref().map(|sums| sums[(0, 0)]);
    let usable = |&fold: &usize| masses[fold] > 0.0 && masses[fold] < masses.iter().sum();
    let folds: Vec<usize> = (0..INNER_FOLDS).filter(usable).collect();
    let mut whole = [Path::new(&products, None)];
    let outside = outsiders(&whole, &products).first().map(|own| own.0);
    let inside = whole[0].gradient.iter().map(|pull| pull.abs());
    let largest = inside.chain(outside).fold(0.0, f64::max);
    let mut trials: Vec<Path> =
        folds.iter().map(|&fold| Path::new(&products, Some(fold))).collect();
    let (mut best_step, mut least_error, mut next_look) = (0, f64::INFINITY, f64::INFINITY);
    for step in 0..STEPS {
        (problem.proceed)()?;
        let penalty = largest * STEP.powi(step);
        if penalty < next_look || step >= best_step + PATIENCE {
            let waiting = solve(&mut trials, &mut products, penalty);
            next_look = (LOOK_AGAIN * penalty).max(waiting / STEP);
        } else {
            trials.iter_mut().for_each(|path| path.descend(&products, penalty));
        }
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
    whole[0].widen(&products);
    (0..best_step).for_each(|step| whole[0].descend(&products, largest * STEP.powi(step)));
    solve(&mut whole, &mut products, largest * STEP.powi(best_step));
    Ok(products.spread(&whole[0].coefficients()))
}

/// Descends on the known regressors, and takes in more for as long as another would enter. Returns
/// the strongest pull among those left outside.
fn solve(paths: &mut [Path], products: &mut Products, penalty: f64) -> f64 {
    loop {
        paths.iter_mut().for_each(|path| path.descend(products, penalty));
        let waiting = outsiders(paths, products);
        let strongest = waiting.first().map_or(0.0, |own| own.0);
        if strongest <= penalty {
            return strongest;
        }
        let count = BATCH.max(products.known.len() / 2);
        products.extend(&Vec::from_iter(waiting.iter().take(count).map(|own| own.1)));
        paths.iter_mut().for_each(|path| path.widen(products));
    }
}

/// The features that are no regressors yet, each after its strongest pull on any path, strongest first.
fn outsiders(paths: &[Path], products: &Products) -> Vec<(f64, usize)> {
    if products.known.len() == products.features() {
        return Vec::new();
    }
    let fits = Vec::from_iter(paths.iter().map(|path| (path.left_out, path.coefficients())));
    let (sums, mut is_known) = (products.pulls(&fits), vec![false; products.features()]);
    products.known.iter().for_each(|&j| is_known[j] = true);
    let pull = |j: usize| {
        paths.iter().zip(&sums).map(|(path, sums)| sums[j].abs() / path.mass).fold(0.0, f64::max)
    };
    let mut all =
        Vec::from_iter((0..is_known.len()).filter(|&j| !is_known[j]).map(|j| (pull(j), j)));
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all
}

/// Minimises ½·mean(residual²) + penalty·Σ|slope| on the rows outside the fold that is `left_out`.
#[derive(Default)]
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

impl Path {
    fn new(products: &Products, left_out: Option<usize>) -> Self {
        let mut path = Self { left_out, ..Self::default() };
        path.widen(products);
        path
    }

    /// Takes in the regressors that have become known, with slopes of zero.
    fn widen(&mut self, products: &Products) {
        let (width, sums) = (products.known.len(), self.pooled(products, 0));
        (self.mass, self.means) = (sums[0], sums.iter().map(|sum| sum / sums[0]).collect());
        (self.covariances, self.gradient) =
            (vec![None; width], self.covariances_with(products, width + 1));
        self.tolerance = 1e-7 * self.gradient.pop().expect("the response comes last");
        self.slopes.resize(width, 0.0);
        for j in (0..width).filter(|&j| self.slopes[j] != 0.0) {
            let column = self.covariances_with(products, j + 1);
            self.gradient.iter_mut().zip(&column).for_each(|(g, own)| *g -= self.slopes[j] * own);
            self.covariances[j] = Some(column);
        }
    }

    /// A variable's sums with every other, over the folds that are not left out.
    fn pooled(&self, products: &Products, variable: usize) -> Vec<f64> {
        let mut total = vec![0.0; products.known.len() + 2];
        let by_fold = products.sums.iter().enumerate();
        for (_, sums) in by_fold.filter(|&(fold, _)| Some(fold) != self.left_out) {
            let sums = sums.col_as_slice(variable);
            total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        total
    }

    /// With each regressor, and then with the response.
    fn covariances_with(&self, products: &Products, variable: usize) -> Vec<f64> {
        let pairs = self.pooled(products, variable).into_iter().zip(&self.means);
        pairs.skip(1).map(|(sum, mean)| sum / self.mass - mean * self.means[variable]).collect()
    }

    fn descend(&mut self, products: &Products, penalty: f64) {
        vectorised!(for _ in 0..200 {
            let mut largest_gain = 0.0_f64;
            for j in 0..self.slopes.len() {
                if self.slopes[j] == 0.0 && self.gradient[j].abs() <= penalty {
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
        });
    }

    /// The intercept, and then the known regressors' slopes.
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
        let coefficients = products.spread(&path.coefficients());
        let fitted = basis.predict(&coefficients, &rows);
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
        for (pull, slope) in pulls.iter().zip(&coefficients[1..]) {
            let met = if *slope == 0.0 {
                pull.abs() <= 0.0501
            } else {
                (pull - 0.05 * slope.signum()).abs() < 1e-3
            };
            assert!(met, "pull {pull} at slope {slope}");
        }
        assert!(coefficients[1] > 0.5 && coefficients.contains(&0.0));
    }
}
