//! Effects by group, with bands that hold jointly and a test that the effects are equal.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par, Side};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::estimator::Solved;
use super::wald::Wald;
use super::{Estimate, GroupEffect, GroupEffects};
use crate::design::Groups;
use crate::error::{Error, Result};
use crate::numeric::{Stream, quantile};

const DRAWS: usize = 10_000;

/// Solves the model's score within each group, which for `plr` is least squares of u on v times the
/// groups' indicators, and for `ate` of b on the indicators.
pub fn effects(
    solved: &Solved,
    groups: &Groups,
    level: f64,
    stream: Stream,
) -> Result<GroupEffects> {
    let sample = solved.sample;
    let members = sample.partition(groups.labels.len(), |i| sample.of(&groups.ids, i));
    let (mut estimates, mut scales) = (Vec::new(), Vec::new());
    for (label, positions) in groups.labels.iter().zip(&members) {
        let sums = solved.sums_over(positions);
        let estimate = sums.estimate().ok_or_else(|| {
            Error::Input(format!(
                "group {label:?} has too few held-out rows for an effect of its own: merge it with \
                 another, or leave it out with --where"
            ))
        })?;
        scales.push(if estimate.se > 0.0 { (estimate.se * sums.a).recip() } else { 0.0 });
        estimates.push(estimate);
    }
    let correlation = correlation(solved, groups, &estimates, &scales);
    let critical = joint_critical_value(&correlation, level, stream)?;
    let effect = |g: usize| {
        GroupEffect::new(groups.labels[g].clone(), members[g].len(), estimates[g], critical)
    };
    Ok(GroupEffects {
        effects: (0..estimates.len()).map(effect).collect(),
        equality_p_value: equality_p_value(&estimates, &correlation),
    })
}

impl GroupEffect {
    /// The band reaches `critical` standard errors to each side.
    pub(super) fn new(label: String, rows: usize, estimate: Estimate, critical: f64) -> Self {
        let reach = critical * estimate.se;
        Self { label, rows, estimate, joint_band: [estimate.theta - reach, estimate.theta + reach] }
    }

    pub(super) fn critical_value(&self) -> f64 {
        (self.joint_band[1] - self.estimate.theta) / self.estimate.se.max(f64::MIN_POSITIVE)
    }
}

/// Two groups' estimates are correlated only through the clusters that have rows in both.
fn correlation(
    solved: &Solved,
    groups: &Groups,
    estimates: &[Estimate],
    scales: &[f64],
) -> Mat<f64> {
    let (sample, count) = (solved.sample, estimates.len());
    let mut correlation = Mat::identity(count, count);
    let Some(clusters) = &sample.design.clusters else { return correlation };
    let score = |i| {
        let group = sample.of(&groups.ids, i);
        let score = (solved.terms)(i).score(estimates[group as usize].theta);
        (sample.of(&clusters.ids, i), group, sample.weight(i) * score * scales[group as usize])
    };
    let mut cells: Vec<(u32, u32, f64)> = sample.all().map(score).collect();
    cells.sort_by_key(|&(cluster, group, _)| (cluster, group));
    cells.dedup_by(|next, kept| {
        let same = (next.0, next.1) == (kept.0, kept.1);
        kept.2 += if same { next.2 } else { 0.0 };
        same
    });
    for cluster in cells.chunk_by(|p, q| p.0 == q.0) {
        for &(_, g, left) in cluster {
            for &(_, h, right) in cluster.iter().filter(|cell| cell.1 != g) {
                correlation[(h as usize, g as usize)] += left * right;
            }
        }
    }
    correlation
}

/// The quantile of max|t| under a Gaussian multiplier bootstrap. Given the data, that bootstrap's
/// t statistics are exactly normal with this correlation, so no draw needs a pass over the rows.
fn joint_critical_value(correlation: &Mat<f64>, level: f64, stream: Stream) -> Result<f64> {
    let count = correlation.nrows();
    let eigen = correlation
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Failure("the groups' correlations cannot be factored".into()))?;
    // The symmetric root is unique, so rounding cannot change which draws are large.
    let half = Mat::from_fn(count, count, |g, h| eigen.U()[(g, h)] * eigen.S()[h].max(0.0).sqrt());
    let root = half * eigen.U().transpose();
    let mut random = stream.random();
    let normals = Mat::from_fn(count, DRAWS, |_, _| random.sample::<f64, _>(StandardNormal));
    let mut draws = Mat::zeros(count, DRAWS);
    matmul(&mut draws, Accum::Replace, root, normals, 1.0, Par::Seq);
    let mut largest: Vec<f64> = draws.col_iter().map(|draw| draw.norm_max()).collect();
    largest.sort_by(f64::total_cmp);
    let pointwise = Estimate { theta: 0.0, se: 1.0 }.interval(level)[1];
    Ok(quantile(&largest, level).max(pointwise))
}

/// The Wald test that every group's effect equals the first's.
fn equality_p_value(estimates: &[Estimate], correlation: &Mat<f64>) -> f64 {
    let covariance = |g: usize, h: usize| correlation[(g, h)] * estimates[g].se * estimates[h].se;
    let gaps: Vec<f64> =
        estimates[1..].iter().map(|other| other.theta - estimates[0].theta).collect();
    let of_gaps = Mat::from_fn(gaps.len(), gaps.len(), |g, h| {
        covariance(g + 1, h + 1) - covariance(g + 1, 0) - covariance(0, h + 1) + covariance(0, 0)
    });
    Wald::new(&gaps, &of_gaps).p_value()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::fixtures::assert_close;

    #[test]
    fn joint_bands_run_from_sidak_when_independent_to_pointwise_when_identical() {
        let critical = |matrix| joint_critical_value(&matrix, 0.95, Stream::new(0)).unwrap();
        let sidak = Estimate { theta: 0.0, se: 1.0 }.interval(0.95_f64.powf(0.2))[1];
        assert_close(critical(Mat::identity(5, 5)), sidak, 0.02);
        assert_close(critical(Mat::ones(5, 5)), 1.96, 0.03);
    }

    #[test]
    fn two_groups_are_equal_as_the_z_test_of_their_difference_has_it() {
        let estimates = [Estimate { theta: 1.0, se: 0.3 }, Estimate { theta: 2.0, se: 0.4 }];
        let correlation = faer::mat![[1.0, 0.5], [0.5, 1.0]];
        let difference = Estimate { theta: 1.0, se: (0.09_f64 + 0.16 - 0.12).sqrt() };
        assert_close(equality_p_value(&estimates, &correlation), difference.p_value(), 1e-8);
    }
}
