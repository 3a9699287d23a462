//! Several effects at once: bands and p-values that hold jointly, and a test that all are equal.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par, Side};
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

use super::effects::Effects;
use super::wald::Wald;
use super::{Estimate, JointEstimate};
use crate::error::{Error, Result};
use crate::numeric::{Stream, quantile};

const DRAWS: usize = 10_000;

/// Some effects' estimates, with their correlations.
pub struct Joint<'a> {
    effects: &'a Effects<'a>,
    pub estimates: Vec<Estimate>,
    correlation: Mat<f64>,
}

impl Effects<'_> {
    /// Fails with the label of an effect that the rows do not determine.
    pub fn joint(&self) -> Result<Joint<'_>, &str> {
        let estimate = |g: usize| self.estimate(g).ok_or(&*self.each[g].label);
        let estimates = (0..self.each.len()).map(estimate).collect::<Result<Vec<_>, _>>()?;
        let covariance = self.covariance();
        let correlation = Mat::from_fn(estimates.len(), estimates.len(), |g, h| {
            let scale = covariance[(g, g)].sqrt() * covariance[(h, h)].sqrt();
            if g != h && scale > 0.0 { covariance[(g, h)] / scale } else { f64::from(g == h) }
        });
        Ok(Joint { effects: self, estimates, correlation })
    }
}

impl Joint<'_> {
    pub fn bands(&self, level: f64, stream: Stream) -> Result<Vec<JointEstimate>> {
        let (critical, p_adjusted) = step_down(&self.estimates, &self.correlation, level, stream)?;
        let each = self.effects.each.iter().zip(&self.estimates).zip(p_adjusted);
        let joint = each.map(|((effect, estimate), p)| JointEstimate {
            label: effect.label.clone(),
            rows: effect.rows.len(),
            estimate: *estimate,
            joint_band: estimate.band(estimate.critical(critical)),
            p_adjusted: Some(p),
        });
        Ok(joint.collect())
    }

    /// Draws of the estimates' errors, each in units of its standard error.
    pub fn draws(&self, stream: Stream) -> Result<Mat<f64>> {
        normal_draws(&self.correlation, stream)
    }

    /// The Wald test that effects on separate rows are equal.
    pub fn equality_p_value(&self) -> f64 {
        let all = &self.estimates;
        let covariance = |g: usize, h: usize| self.correlation[(g, h)] * all[g].se * all[h].se;
        let gaps: Vec<f64> = all[1..].iter().map(|other| other.theta - all[0].theta).collect();
        let with_gap = |g: usize, h: usize| covariance(g, h + 1) - covariance(g, 0);
        let of_gaps =
            Mat::from_fn(gaps.len(), gaps.len(), |g, h| with_gap(g + 1, h) - with_gap(0, h));
        let wald = Wald::new(&gaps, &of_gaps);
        let precision: f64 = all.iter().map(|each| each.se.powi(-2)).sum();
        let freedom = all.iter().filter_map(|each| each.freedom).reduce(f64::min);
        let is_clustered = !self.effects.question.design.clusters.is_empty();
        if freedom.is_none() || is_clustered || precision.is_infinite() {
            return wald.p_value_with(freedom);
        }
        // Welch's law, under which one imprecise group cannot hide a gap between the others.
        let own =
            |each: &Estimate| Some((1.0 - each.se.powi(-2) / precision).powi(2) / each.freedom?);
        let count = all.len() as f64;
        let noise = all.iter().filter_map(own).sum::<f64>() / (count * count - 1.0);
        let statistic = wald.statistic / (1.0 + 2.0 * (count - 2.0) * noise);
        Wald { statistic, ..wald }.p_value_with(Some(1.0 / (3.0 * noise)))
    }
}

/// Standard normal vectors with this correlation, one to a column.
fn normal_draws(correlation: &Mat<f64>, stream: Stream) -> Result<Mat<f64>> {
    let count = correlation.nrows();
    let eigen = correlation
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Failure("the effects' correlations cannot be factored".into()))?;
    // The symmetric root is unique, so rounding cannot change which draws are large.
    let half = Mat::from_fn(count, count, |g, h| eigen.U()[(g, h)] * eigen.S()[h].max(0.0).sqrt());
    let root = half * eigen.U().transpose();
    let mut random = stream.random();
    let normals = Mat::from_fn(count, DRAWS, |_, _| random.sample::<f64, _>(StandardNormal));
    let mut draws = Mat::zeros(count, DRAWS);
    matmul(&mut draws, Accum::Replace, root, normals, 1.0, Par::Seq);
    Ok(draws)
}

/// The quantile of max|t|, and Romano and Wolf's p-values, under a Gaussian multiplier bootstrap.
/// Given the data, its t statistics are exactly normal with this correlation, so no draw needs a
/// pass over the rows.
fn step_down(
    estimates: &[Estimate],
    correlation: &Mat<f64>,
    level: f64,
    stream: Stream,
) -> Result<(f64, Vec<f64>)> {
    let count = estimates.len();
    let draws = normal_draws(correlation, stream)?;

    // Each effect is held against the largest draw among itself and the weaker ones.
    let own: Vec<f64> = estimates.iter().map(Estimate::p_value).collect();
    let mut weakest_first: Vec<usize> = (0..count).collect();
    weakest_first.sort_by(|&g, &h| own[h].total_cmp(&own[g]));
    let (mut largest, mut adjusted) = (vec![0.0_f64; DRAWS], vec![0.0; count]);
    for (weaker, &g) in weakest_first.iter().enumerate() {
        largest.iter_mut().zip(draws.row(g).iter()).for_each(|(most, t)| *most = most.max(t.abs()));
        let t = -Normal::standard().inverse_cdf(own[g] / 2.0);
        let beyond = 1 + largest.iter().filter(|&&most| most >= t).count();
        // Bonferroni's bound holds where the draws are too few to tell.
        adjusted[g] =
            (beyond as f64 / (1 + DRAWS) as f64).clamp(own[g], (weaker + 1) as f64 * own[g]);
    }
    weakest_first.iter().rev().fold(0.0, |stronger: f64, &g| {
        adjusted[g] = stronger.max(adjusted[g]);
        adjusted[g]
    });
    largest.sort_by(f64::total_cmp);
    let pointwise = Estimate::new(0.0, 1.0).interval(level)[1];
    Ok((quantile(&largest, level).max(pointwise), adjusted))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::fixtures::assert_close;

    #[test]
    fn bands_and_p_values_run_from_sidak_when_independent_to_pointwise_when_identical() {
        let estimates = [0.5, 2.2, -1.0, 9.0, 1.7].map(|theta| Estimate::new(theta, 1.0));
        let joint = |matrix| step_down(&estimates, &matrix, 0.95, Stream::new(0)).unwrap();
        let (independent, identical) = (joint(Mat::identity(5, 5)), joint(Mat::ones(5, 5)));
        let sidak = Estimate::new(0.0, 1.0).interval(0.95_f64.powf(0.2))[1];
        assert_close(independent.0, sidak, 0.02);
        assert_close(identical.0, 1.96, 0.03);
        for (g, rivals) in [(1, 4), (4, 3), (2, 2)] {
            let own = estimates[g].p_value();
            assert_close(independent.1[g], 1.0 - (1.0 - own).powi(rivals), 0.08);
            assert_close(identical.1[g], own, 0.15);
        }
        assert_eq!(independent.1[3], 5.0 * estimates[3].p_value());
    }
}
