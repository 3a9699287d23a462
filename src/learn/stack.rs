//! Weights for several learners' predictions of one target.

use faer::Mat;

use crate::numeric::{Gram, logistic};

/// The non-negative weights, summing to one, with the least squared error. `observed` yields each
/// row's place in `predictions`, its value and its sampling weight.
pub fn stack_weights(
    predictions: &[&[f64]],
    observed: impl Iterator<Item = (usize, f64, f64)>,
) -> Vec<f64> {
    if predictions.len() <= 1 {
        return vec![1.0; predictions.len()];
    }
    best_mix(&error_products(predictions, observed), predictions.len()).0
}

/// The sum of squared errors that those weights leave.
pub fn stack_error(
    predictions: &[&[f64]],
    observed: impl Iterator<Item = (usize, f64, f64)>,
) -> f64 {
    best_mix(&error_products(predictions, observed), predictions.len()).1
}

fn best_mix(products: &[f64], count: usize) -> (Vec<f64>, f64) {
    let squared_error = |weights: &Vec<f64>| -> f64 {
        let cells = products.iter().enumerate();
        cells.map(|(cell, sum)| sum * weights[cell / count] * weights[cell % count]).sum()
    };
    // The optimum is the unconstrained one on some subset of the members, and subsets are few.
    let on_subset = |subset: usize| {
        let chosen = |member: usize| subset >> member & 1 == 1;
        if subset.is_power_of_two() {
            return Some((0..count).map(|member| f64::from(chosen(member))).collect());
        }
        let within = Mat::from_fn(count, count, |i, j| {
            if chosen(i) && chosen(j) { products[i * count + j] } else { 0.0 }
        });
        let shares = Gram::new(within.as_ref()).solve(&vec![1.0; count]);
        let total: f64 = shares.iter().sum();
        (total > 0.0 && shares.iter().all(|&share| share >= 0.0))
            .then(|| shares.iter().map(|share| share / total).collect())
    };
    let candidates = (1..1 << count).filter_map(on_subset);
    let best = candidates.map(|own| (squared_error(&own), own)).min_by(|a, b| a.0.total_cmp(&b.0));
    let (error, weights) = best.expect("each member alone is a candidate");
    (weights, error)
}

/// Σw·e·e′ for each pair of learners' errors, row by row of a square.
fn error_products(
    predictions: &[&[f64]],
    observed: impl Iterator<Item = (usize, f64, f64)>,
) -> Vec<f64> {
    let count = predictions.len();
    let (mut products, mut errors) = (vec![0.0; count * count], vec![0.0; count]);
    for (place, value, weight) in observed {
        errors.iter_mut().zip(predictions).for_each(|(error, own)| *error = value - own[place]);
        for (row, error) in products.chunks_exact_mut(count).zip(&errors) {
            row.iter_mut().zip(&errors).for_each(|(sum, other)| *sum += weight * error * other);
        }
    }
    products
}

/// As [`stack_weights`], for a target that is mostly noise, which least squares would chase. The
/// loss is partly each learner's own (Q-aggregation), and the weights pay for their divergence from
/// a prior that gives the first learner half. Both fade as the evidence grows.
pub fn cautious_weights(
    predictions: &[&[f64]],
    observed: impl Iterator<Item = (usize, f64, f64)> + Clone,
) -> Vec<f64> {
    const OWN_LOSS: f64 = 0.3;
    /// In units of one row's squared error.
    const TEMPERATURE: f64 = 8.0;
    const SWEEPS: usize = 40;
    let (count, products) = (predictions.len(), error_products(predictions, observed.clone()));
    let own = |i: usize| products[i * count + i];
    let loss = |i: usize, j: usize| {
        (1.0 - OWN_LOSS) * products[i * count + j] + OWN_LOSS * (own(i) + own(j)) / 2.0
    };
    let (sum, squares) = observed.fold((0.0, 0.0), |(s, q), (.., w)| (s + w, q + w * w));
    let noise = (0..count).map(own).fold(f64::INFINITY, f64::min) * squares / (sum * sum);
    let prior = |i: usize| if i == 0 { (count as f64 - 1.0).max(1.0) } else { 1.0 };
    let whole: f64 = (0..count).map(prior).sum();
    let mut weights: Vec<f64> = (0..count).map(|i| prior(i) / whole).collect();
    // Each pair in turn shares out its weight, at the log-odds where the slope is zero.
    let pairs = (0..count).flat_map(|i| (0..i).map(move |j| (i, j)));
    for (i, j) in (0..SWEEPS).flat_map(|_| pairs.clone()) {
        let pull: f64 = (0..count).map(|k| (loss(i, k) - loss(j, k)) * weights[k]).sum();
        let (bend, both) = (loss(i, i) + loss(j, j) - 2.0 * loss(i, j), weights[i] + weights[j]);
        let usual = (prior(i) / prior(j)).ln();
        let [mut low, mut high] = [-40.0, 40.0];
        for _ in 0..40 {
            let odds = f64::midpoint(low, high);
            let slope = 2.0 * (pull + bend * (both * logistic(odds) - weights[i]));
            *if slope + TEMPERATURE * noise * (odds - usual) > 0.0 {
                &mut high
            } else {
                &mut low
            } = odds;
        }
        (weights[i], weights[j]) = (both * logistic(low), both * logistic(-low));
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposite_errors_cancel_and_a_worse_copy_gets_nothing() {
        let truth: Vec<f64> = (0..50).map(f64::from).collect();
        let off_by = |scale: f64, noise: f64| -> Vec<f64> {
            truth
                .iter()
                .map(|value| value + scale * value.sin() + noise * (7.0 * value).cos())
                .collect()
        };
        let members = [off_by(1.0, 0.01), off_by(-3.0, 0.01), off_by(2.0, 5.0)];
        let observed = truth.iter().enumerate().map(|(place, &value)| (place, value, 1.0));
        let weights = stack_weights(&members.each_ref().map(Vec::as_slice), observed);
        assert!(
            (weights[0] - 0.75).abs() < 0.01 && (weights[1] - 0.25).abs() < 0.01,
            "{weights:?}"
        );
        assert_eq!(weights[2], 0.0);
    }

    #[test]
    fn caution_keeps_the_prior_without_evidence_and_yields_to_much_of_it() {
        let wave = |speed: f64| Vec::from_iter((0..500).map(|row| (speed * f64::from(row)).sin()));
        let (zeros, signal, noise) = (vec![0.0; 500], wave(1.0), wave(2.3));
        let weights = |members: [&[f64]; 3], strength: f64| {
            let observed = (0..500).map(|row| (row, strength * signal[row] + noise[row], 1.0));
            cautious_weights(&members, observed)
        };
        let is_near = |found: Vec<f64>, expected: [f64; 3]| {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{found:?}");
        };
        is_near(weights([&zeros; 3], 0.0), [0.5, 0.25, 0.25]);
        is_near(weights([&zeros, &signal, &wave(0.4)], 0.0), [1.0, 0.0, 0.0]);
        is_near(weights([&zeros, &signal, &wave(0.4)], 1.0), [0.0, 1.0, 0.0]);
    }
}
