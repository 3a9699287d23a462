//! How far an unobserved confounder could move the estimate.

use super::{Analysis, Benchmark, Sensitivity};

impl Sensitivity {
    /// The robustness value is (√(f⁴ + 4f²) − f²)/2 with f = |θ̂|/(σν). `None` without a finite
    /// bound, as when an unclipped propensity is 0 or 1.
    pub(super) fn new(theta: f64, sigma2: f64, nu2: f64) -> Option<Self> {
        // The same value, in a form that loses no digits for a large f.
        let robustness_value = 2.0 / (1.0 + (1.0 + 4.0 * sigma2 * nu2 / (theta * theta)).sqrt());
        let finite = (sigma2 * nu2).is_finite() && robustness_value.is_finite();
        finite.then_some(Self { sigma2, nu2, robustness_value })
    }
}

/// Compares the fit on all features with the one that lacks `feature`.
pub fn benchmark(feature: &str, long: &Analysis, short: &Analysis) -> Option<Benchmark> {
    let (with, without) = (long.sensitivity?, short.sensitivity?);
    let gain = |ratio: f64| if ratio > 1.0 { (ratio - 1.0).min(1.0) } else { 0.0 };
    Some(Benchmark {
        feature: feature.to_owned(),
        c_y: gain(without.sigma2 / with.sigma2),
        c_d: gain(with.nu2 / without.nu2),
        without: short.estimate,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::fixtures::assert_close;

    #[test]
    fn a_confounder_at_the_robustness_value_brings_the_estimate_to_zero() {
        for theta in [-0.01, 0.7, 40.0] {
            let sensitivity = Sensitivity::new(theta, 2.0, 3.0).unwrap();
            let value = sensitivity.robustness_value;
            assert_close(sensitivity.bias_bound(value, value, 1.0), theta.abs(), 1e-10);
        }
        assert_eq!(Sensitivity::new(0.0, 2.0, 3.0).unwrap().robustness_value, 0.0);
    }

    #[test]
    fn a_benchmark_is_the_gain_in_each_scale_kept_between_zero_and_one() {
        let fit = |sigma2, nu2| Analysis {
            sensitivity: Sensitivity::new(1.0, sigma2, nu2),
            ..Analysis::default()
        };
        let strengths = |short| benchmark("x", &fit(2.0, 5.0), &short).map(|b| (b.c_y, b.c_d));
        assert_eq!(strengths(fit(3.0, 4.0)), Some((0.5, 0.25)));
        assert_eq!(strengths(fit(9.0, 6.0)), Some((1.0, 0.0)));
    }
}
