//! The fused kernel against candle, and training as a whole.

use rand::RngExt;
use strum::VariantArray;

use super::benchmark::Step;
use super::*;
use crate::numeric::{Matrix, Stream};
use crate::spec::{Activation, NetPlan, Penalty};

#[test]
fn fused_gradients_equal_autograds_for_random_shapes_and_both_penalties() {
    let mut random = Stream::new(5).random();
    for case in 0..120 {
        let widths: Vec<usize> =
            (0..random.random_range(1..5)).map(|_| random.random_range(1..40)).collect();
        let rows = random.random_range(2..150);
        let mut step =
            Step::with(rows, &widths, Activation::VARIANTS[case % 3], Stream::new(case as u64));
        if case % 5 == 0 {
            (step.objective.coupling, step.objective.logistic[0]) = (None, true);
        }
        step.objective
            .coupling
            .iter_mut()
            .for_each(|coupling| coupling.penalty = Penalty::VARIANTS[case % 2]);
        let fused = step.gradient(false).to_vec();
        let expected = step.gradient(true);
        let largest = expected.iter().fold(0.0_f32, |most, value| most.max(value.abs()));
        assert!(largest > 0.0);
        for (fused, expected) in fused.iter().zip(expected) {
            assert!(
                (fused - expected).abs() <= 1e-4 * largest,
                "{rows} rows, {widths:?}: {fused} for {expected}"
            );
        }
    }
}

struct Table {
    features: Matrix,
    targets: [Vec<f64>; 2],
    validation: Vec<u32>,
}

impl Table {
    fn new() -> Self {
        let mut random = Stream::new(2).random();
        let features = Matrix::from_fn(500, 3, |_, _| random.random_range(-2.0..2.0));
        let x = |row: usize, j: usize| f64::from(features.row(row)[j]);
        let d: Vec<f64> = (0..500).map(|row| x(row, 0).powi(2) + random.random::<f64>()).collect();
        let y = (0..500).map(|row| d[row] + x(row, 1).abs() + random.random::<f64>()).collect();
        Self { features, targets: [d, y], validation: (400..500).collect() }
    }

    fn training(&self, start: Start, gamma: f64, change: impl Fn(&mut Recipe)) -> Training<'_> {
        let train: Vec<u32> = (0..400).collect();
        let heads = self
            .targets
            .iter()
            .map(|values| Head { values, counted: None, propensity: false })
            .collect();
        let mut recipe = Recipe::new(&NetPlan::usual(), false, 400, 3);
        change(&mut recipe);
        let coordination = Coordination { gamma, penalty: Penalty::Covariance, beta: 0.0 };
        let data = TrainingData::new(&self.features, heads, None, &train);
        Training::new(
            data,
            recipe,
            (train, &self.validation),
            Some(coordination),
            start,
            Stream::new(0),
        )
        .unwrap()
    }

    fn covariance(&self, predictions: &[Vec<f64>]) -> f64 {
        let residual =
            |target: usize, i: usize| self.targets[target][400 + i] - predictions[target][i];
        (0..100).map(|i| residual(0, i) * residual(1, i)).sum::<f64>() / 100.0
    }
}

fn finish(training: &mut Training) -> crate::error::Result<Vec<Vec<f64>>> {
    while !training.is_finished() {
        training.epoch(&|| Ok(()))?;
    }
    // By way of storage, and with the rows as a table of their own.
    let stored = postcard::to_vec(&training.predictor()).unwrap();
    let (networks, table) = (postcard::from_bytes::<predictor::Networks>(&stored), Table::new());
    networks.unwrap().predict(&table.features.select(&table.validation), &Vec::from_iter(0..100))
}

#[test]
fn the_whole_training_through_autograd_matches_the_fused_one() {
    let table = Table::new();
    let [fused, candle] = [false, true].map(|autograd| {
        let change = |recipe: &mut Recipe| (recipe.autograd, recipe.epochs) = (autograd, 60);
        let mut plain = table.training(Start::Fresh, 0.0, change);
        let first = finish(&mut plain).unwrap();
        let second =
            finish(&mut table.training(Start::Coordinate(&plain.trained().unwrap()), 1.0, change))
                .unwrap();
        [first, second].concat().concat()
    });
    let error =
        (0..100).map(|i| (table.targets[0][400 + i] - candle[i]).powi(2)).sum::<f64>() / 100.0;
    assert!(error < 0.15, "the noise alone gives 0.083, not {error}");
    assert!(fused.iter().zip(&candle).all(|(a, b)| (a - b).abs() < 0.01));
}

#[test]
fn the_penalty_shrinks_the_residuals_covariance() {
    let table = Table::new();
    let mut plain = table.training(Start::Fresh, 0.0, |_| ());
    let before = table.covariance(&finish(&mut plain).unwrap());
    let mut coordinated =
        table.training(Start::Coordinate(&plain.trained().unwrap()), 10.0, |_| ());
    let after = table.covariance(&finish(&mut coordinated).unwrap());
    assert!(before > 0.05 && after.abs() < before / 2.0, "{before} then {after}");
}

#[test]
fn restored_progress_continues_exactly() {
    let table = Table::new();
    let mut first = table.training(Start::Fresh, 0.0, |_| ());
    (0..7).for_each(|_| drop(first.epoch(&|| Ok(()))));
    let stored = postcard::to_vec(first.progress()).unwrap();
    let mut second = table.training(Start::Fresh, 0.0, |_| ());
    second.restore(postcard::from_bytes(&stored).unwrap());
    assert_eq!(second.progress().epoch, 7);
    assert_eq!(finish(&mut first).unwrap(), finish(&mut second).unwrap());
}

#[test]
fn divergence_is_an_error() {
    let table = Table::new();
    let change = |recipe: &mut Recipe| {
        (recipe.rate, recipe.weight_decay, recipe.hidden) = (10.0, 0.0, vec![64; 8])
    };
    let error = finish(&mut table.training(Start::Fresh, 0.0, change)).unwrap_err();
    assert!(error.to_string().contains("diverged"), "{error}");
}
