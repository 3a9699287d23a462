//! The one estimator: θ̂ solves Σw(a·θ + b) = 0, whichever model gave a and b.

use super::models::{self, Scorer};
use super::sample::{HeldOut, Sample, Terms};
use super::{Estimate, FoldSums};
use crate::design::Design;
use crate::error::{Error, Result, refuse};
use crate::spec::{Model, Plan};

/// The sums behind a provisional estimate. `values[target]` aligns with `rows`.
pub fn sums(design: &Design, plan: &Plan, rows: &[u32], values: &[Vec<f64>]) -> FoldSums {
    let sample = Sample { design, rows, predictions: values, clip: plan.clip };
    sample.sums(sample.all(), models::of(plan.model).scorer(sample))
}

/// θ̂ = −Σwb/Σwa and se² = Σ(wψ)²/(Σwa)², with wψ summed within each cluster before squaring.
pub fn estimate(design: &Design, plan: &Plan, held_out: &HeldOut) -> Result<Estimate> {
    let sums = sums(design, plan, &held_out.rows, &held_out.values);
    solve(&sums, Sample::new(design, held_out, plan.clip))
}

/// The slope of u on v through the origin, over all of the design's rows.
pub fn slope(design: &Design, v: &[f64], u: &[f64]) -> Option<Estimate> {
    let rows: Vec<u32> = (0..design.rows() as u32).collect();
    let sample = Sample { design, rows: &rows, predictions: &[], clip: 0.0 };
    sample.sums(sample.all(), |i| Terms::regression(v[i], u[i])).estimate()
}

/// The residuals of the treatment and of the outcome, for each held-out row.
pub fn residuals<'a>(
    design: &'a Design,
    model: Model,
    held_out: &'a HeldOut,
) -> impl Iterator<Item = [f64; 2]> + 'a {
    let sample = Sample::new(design, held_out, 0.0);
    sample.all().map(models::of(model).scorer(sample)).map(|terms| [terms.v, terms.u])
}

/// A sample with its model's score and the estimate that solves it.
pub(super) struct Solved<'a> {
    pub model: Model,
    pub sample: Sample<'a>,
    pub terms: Scorer<'a>,
    pub sums: FoldSums,
    pub estimate: Estimate,
}

impl<'a> Solved<'a> {
    pub fn new(model: Model, sample: Sample<'a>) -> Result<Self> {
        let terms = models::of(model).scorer(sample);
        let sums = sample.sums(sample.all(), &terms);
        if sums.quality().r2_treatment > 0.9999 {
            refuse!(
                "the features predict the treatment almost perfectly (held-out R² above 0.9999), so \
                 its effect cannot be told from theirs: --exclude the features that restate it"
            );
        }
        Ok(Self { model, sample, terms, estimate: solve(&sums, sample)?, sums })
    }

    /// The sums over some positions, such as those of a fold or a group.
    pub fn sums_over(&self, positions: &[usize]) -> FoldSums {
        self.sample.sums(positions.iter().copied(), &self.terms)
    }
}

fn solve(sums: &FoldSums, sample: Sample) -> Result<Estimate> {
    if let Some(estimate) = sums.estimate() {
        return Ok(estimate);
    }
    if sample.predictions.iter().flatten().any(|value| !value.is_finite()) {
        return Err(Error::Failure(
            "a learner diverged and predicted a value that is not finite: lower --rate, or try \
             another --learner"
                .into(),
        ));
    }
    if sums.a == 0.0 {
        refuse!(
            "the features leave no variation to estimate the effect from: --exclude those that \
             restate the treatment or an instrument"
        );
    }
    if sample.clip == 0.0 && sums.uu.is_finite() && sums.vv.is_finite() {
        refuse!(
            "a propensity of exactly 0 or 1 gives a row an infinite weight: set --clip above 0"
        );
    }
    refuse!("the values are too large to square: rescale the outcome or the treatment")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Clusters;
    use crate::infer::fixtures::{Truth, assert_close, plan};
    use strum::VariantArray;

    #[test]
    fn a_slope_matches_the_formula_worked_by_hand() {
        let (v, u) = ([1.0, -1.0, 2.0], [2.0, 0.0, 2.0]);
        let mut design = Design { treatment: v.into(), outcome: u.into(), ..Design::default() };
        // θ = 6/6, and the scores are 1, −1 and 0.
        assert_eq!(slope(&design, &v, &u), Some(Estimate { theta: 1.0, se: 2f64.sqrt() / 6.0 }));
        design.clusters = Some(Clusters { ids: vec![0, 0, 1], count: 2, split_within: false });
        assert_eq!(slope(&design, &v, &u), Some(Estimate { theta: 1.0, se: 0.0 }));
        assert_eq!(slope(&design, &[0.0; 3], &u), None);
    }

    #[test]
    fn every_model_recovers_its_effect_from_the_true_nuisances() {
        for &model in Model::VARIANTS {
            let Truth { design, held_out, theta } = Truth::draw(model, 40_000, 0);
            let found = estimate(&design, &plan(model), &held_out).unwrap();
            assert!((found.theta - theta).abs() < 3.5 * found.se, "{model}: {found:?}");
            assert!(found.se < 0.05, "{model}: {found:?}");
        }
    }

    #[test]
    fn a_whole_weight_acts_as_that_many_copies_in_one_cluster_at_any_scale() {
        for &model in Model::VARIANTS {
            let Truth { mut design, held_out, .. } = Truth::draw(model, 200, 1);
            let copies = |row: u32| 1 + row as usize % 3;
            let picks: Vec<u32> = (0..200).flat_map(|row| vec![row; copies(row)]).collect();
            let copy = |of: &Vec<f64>| picks.iter().map(|&row| of[row as usize]).collect();
            let values: Vec<Vec<f64>> = held_out.values.iter().map(copy).collect();
            design.clusters =
                Some(Clusters { ids: (0..200).collect(), count: 200, split_within: false });
            let copied = sums(&design, &plan(model), &picks, &values).estimate().unwrap();

            design.clusters = None;
            design.weights = Some((0..200).map(|row| 0.37 * copies(row) as f64).collect());
            let weighted = estimate(&design, &plan(model), &held_out).unwrap();
            assert_close(weighted.theta, copied.theta, 1e-10);
            assert_close(weighted.se, copied.se, 1e-10);
        }
    }

    #[test]
    fn an_estimate_that_is_not_finite_is_an_error_that_names_the_cause() {
        let Truth { design, mut held_out, .. } = Truth::draw(Model::Ate, 100, 2);
        let mut plan = plan(Model::Ate);
        held_out.values[0][0] = 1.0 - design.treatment[0];
        assert!(estimate(&design, &plan, &held_out).is_ok());
        plan.clip = 0.0;
        assert!(estimate(&design, &plan, &held_out).unwrap_err().to_string().contains("--clip"));
        held_out.values[1][0] = f64::NAN;
        assert!(estimate(&design, &plan, &held_out).unwrap_err().to_string().contains("diverged"));
    }
}
