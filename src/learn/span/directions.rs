//! The directions along which networks for the treatment and the outcome curve.

use faer::{Mat, Side};

use super::axis::Direction;
use super::evidence::{Pair, whitened};
use super::search::Search;
use crate::error::Result;
use crate::learn::PARTS;
use crate::learn::net::{Head, Recipe, Start, Training, TrainingData};
use crate::learn::scale::Scaler;
use crate::numeric::{Matrix, Stream, dot, thin};
use crate::spec::NetPlan;

const MOST_ROWS: usize = 12_000;
const MOST_INPUTS: usize = 64;
const ROWS_AN_INPUT: usize = 40;
const MOST_DIRECTIONS: usize = 6;
/// A direction needs this share of the strongest one's curvature.
const LEAST_SHARE: f64 = 0.03;
const NUDGE: f32 = 0.25;

/// Strongest first, each as long as its curvature is strong. `curved` is what the slopes left of the
/// targets. There are none unless a network predicts it on rows that it did not learn from.
pub fn find(
    (search, scaler, table_rows): (&Search, &Scaler, usize),
    curved: &Pair,
    ranked: &[usize],
    stream: Stream,
    proceed: &dyn Fn() -> Result<()>,
) -> Result<Vec<Direction>> {
    let sheet = &search.sheet;
    let picks = thin((0..sheet.rows()).collect(), MOST_ROWS);
    let inputs = &ranked[..ranked.len().min(MOST_INPUTS).min(picks.len() / ROWS_AN_INPUT)];
    if inputs.len() < 2 || picks.len() < 10 * ROWS_AN_INPUT {
        return Ok(Vec::new());
    }
    let curves: Vec<&[f32]> = inputs.iter().map(|&feature| sheet.curve(feature, 0)).collect();
    let x = Matrix::from_fn(picks.len(), inputs.len(), |i, j| curves[j][picks[i]]);
    let [shared, other] = shared_first(curved, &search.evidence.residuals)
        .map(|own| Vec::from_iter(picks.iter().map(|&i| f64::from(own[i] / sheet.roots[i]))));
    // A network can stall short of a direction, so two try the part that matters most.
    let targets = [shared.clone(), shared, other];
    let weights: Vec<f64> = picks.iter().map(|&i| f64::from(sheet.roots[i]).powi(2)).collect();
    let (validation, train): (Vec<u32>, Vec<u32>) =
        (0..picks.len() as u32).partition(|row| (*row as usize).is_multiple_of(PARTS));

    let heads = targets.iter().map(|values| Head { values, counted: None, propensity: false });
    let data = TrainingData::new(&x, heads.collect(), Some(&weights), &train);
    // The directions that are hardest to find show only after a plateau, which is short among few
    // inputs. One with two values counts for a quarter.
    let quarters = |&feature: &usize| if scaler.is_two_valued(feature) { 1 } else { 4 };
    let rows_seen = if inputs.iter().map(quarters).sum::<usize>() < 24 { 1250 } else { 2500 };
    // A longer table shows smaller biases, and can afford to wait for them.
    let rows_seen = rows_seen * (table_rows / 6000).clamp(1, 5);
    let passes = |most: usize| most.min(most * rows_seen / picks.len()).max(3);
    let plan = NetPlan {
        epochs: passes(100),
        patience: Some(passes(18)),
        batch_size: Some(64),
        ..NetPlan::usual()
    };
    let recipe = Recipe::new(&plan, false, train.len(), inputs.len());
    let mut training =
        Training::new(data, recipe, (train, &validation), None, Start::Fresh, stream)?;
    training.spare_idle();
    while !training.is_finished() {
        if training.epoch(proceed).is_err() {
            // Unless it was a stop, the networks diverged, and the plainer terms must do.
            return proceed().map(|()| Vec::new());
        }
    }
    let networks = training.predictor();
    let predicts = |(predictions, target): (&Vec<f64>, &Vec<f64>)| {
        let mean = crate::numeric::mean(predictions);
        let pairs = predictions.iter().zip(&validation);
        let gains: Vec<f64> =
            pairs.map(|(own, &row)| (own - mean) * target[row as usize]).collect();
        gains.iter().sum::<f64>() > 2.5 * dot(&gains, &gains).sqrt()
    };
    let held_out = networks.predict(&x, &validation)?;
    let sound: Vec<bool> = held_out.iter().zip(&targets).map(predicts).collect();
    if !sound.contains(&true) {
        return Ok(Vec::new());
    }

    // Each probed row comes once as it is, and once nudged along each input.
    let (probed, stride) = (thin((0..picks.len()).collect(), 512), inputs.len() + 1);
    let nudged = Matrix::from_fn(probed.len() * stride, inputs.len(), |i, j| {
        x.row(probed[i / stride])[j] + if i % stride == j + 1 { NUDGE } else { 0.0 }
    });
    let all: Vec<u32> = (0..nudged.rows() as u32).collect();
    let mut curvature = Mat::<f64>::zeros(inputs.len(), inputs.len());
    for (own, _) in networks.predict(&nudged, &all)?.iter().zip(sound).filter(|own| own.1) {
        let slope = |i: usize, j: usize| own[i * stride + j + 1] - own[i * stride];
        let mean = |j| (0..probed.len()).map(|i| slope(i, j)).sum::<f64>() / probed.len() as f64;
        let means: Vec<f64> = (0..inputs.len()).map(mean).collect();
        let changes = Mat::from_fn(probed.len(), inputs.len(), |i, j| slope(i, j) - means[j]);
        curvature += changes.transpose() * &changes;
    }
    Ok(leading(
        &curvature,
        inputs,
        &Mat::from_fn(probed.len(), inputs.len(), |i, j| x.row(probed[i])[j].into()),
    ))
}

/// Whether nearly all of the curvature lies in four features.
pub fn follow_features(directions: &[Direction]) -> bool {
    let share = |at: usize| directions.iter().map(|own| own[at].1.powi(2)).sum();
    let mut shares: Vec<f32> = (0..directions.first().map_or(0, Vec::len)).map(share).collect();
    shares.sort_by(|p, q| q.total_cmp(p));
    shares.iter().take(4).sum::<f32>() >= 0.7 * shares.iter().sum::<f32>()
}

/// The two targets, whitened and turned so that the first holds most of what the terms so far have
/// explained. A part that both share is then seen against half the noise.
fn shared_first(curved: &Pair, left: &Pair) -> Pair {
    let (white, left) = (whitened(curved, curved), whitened(left, curved));
    let [p, q] = [0, 1].map(|t| Vec::from_iter(white[t].iter().zip(&left[t]).map(|(a, b)| a - b)));
    let (sin, cos) = ((2.0 * dot(&p, &q)).atan2(dot(&p, &p) - dot(&q, &q)) / 2.0).sin_cos();
    let turned =
        |[a, b]: [f32; 2]| white[0].iter().zip(&white[1]).map(|(p, q)| a * p + b * q).collect();
    [[cos, sin], [-sin, cos]].map(turned)
}

/// The curvature's main axes, chosen so that the rows' coordinates along them are uncorrelated.
fn leading(curvature: &Mat<f64>, inputs: &[usize], x: &Mat<f64>) -> Vec<Direction> {
    let axes = |of: &Mat<f64>| of.self_adjoint_eigen(Side::Lower).ok();
    let Some(own) = axes(curvature) else { return Vec::new() };
    let root = Mat::from_fn(inputs.len(), inputs.len(), |i, j| {
        own.U()[(i, j)] * own.S()[j].max(0.0).sqrt()
    });
    let along = x * &root;
    let Some(spread) = axes(&(along.transpose() * &along)) else { return Vec::new() };
    let (weights, strongest) = (root * spread.U(), spread.S()[inputs.len() - 1]);
    let strong = (0..inputs.len()).rev().filter(|&j| spread.S()[j] > LEAST_SHARE * strongest);
    let direction = |j| {
        inputs.iter().enumerate().map(|(i, &feature)| (feature, weights[(i, j)] as f32)).collect()
    };
    strong.take(MOST_DIRECTIONS).map(direction).collect()
}
