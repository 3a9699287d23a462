//! An estimand put to a design: the nuisances that it asks for, and the estimates that they give.

use super::clustering::Clustering;
use super::effects::Effects;
use super::estimands::{self, Answer, Arm, Estimand};
use super::regression::{Regression, Regressor};
use super::sample::{HeldOut, Sample, Terms};
use super::{Estimate, FoldSums, Nuisance, Side};
use crate::design::Design;
use crate::error::{Error, Result, refuse};
use crate::numeric::weighted_mean;
use crate::spec::{Errors, Model, Plan};

const USUAL_CLIP: f64 = 0.01;

pub struct Question<'a> {
    pub design: &'a Design,
    pub plan: &'a Plan,
    /// In the order of a [`HeldOut`]'s values.
    pub nuisances: Vec<Nuisance<'a>>,
    pub(super) estimand: &'static dyn Estimand,
    pub(super) clustering: Clustering<'a>,
    /// How far propensities are kept from 0 and 1.
    pub(super) clip: f64,
    pub(super) leaks: estimands::leaks::Recent,
}

impl<'a> Question<'a> {
    pub fn new(design: &'a Design, plan: &'a Plan) -> Self {
        Self::of(estimands::of(plan.model, design), design, plan)
    }

    /// One that asks for nothing, and only says how a design's rows depend on one another.
    pub(super) fn of_rows(design: &'a Design, plan: &'a Plan) -> Self {
        Self { nuisances: Vec::new(), ..Self::of(estimands::of(Model::Plr, design), design, plan) }
    }

    pub(super) fn of(estimand: &'static dyn Estimand, design: &'a Design, plan: &'a Plan) -> Self {
        let clustering = Clustering::new(&design.clusters);
        let scaled = |arm: Arm| {
            let rows = arm.values.iter().enumerate();
            let share = weighted_mean(rows.map(|(row, &value)| (value, design.weight(row))));
            USUAL_CLIP.min(share.min(1.0 - share) / 10.0)
        };
        let arm = estimand.arm(design).filter(|_| plan.errors == Errors::Jackknife);
        let clip = plan.clip.unwrap_or_else(|| arm.map_or(USUAL_CLIP, scaled));
        let mut nuisances = estimand.nuisances(design);
        for own in nuisances.iter_mut().filter(|own| own.side == Side::Outcome) {
            own.binary |= learns_risks(design);
        }
        Self { design, plan, nuisances, estimand, clustering, clip, leaks: Default::default() }
    }

    /// Whether to correct what holds only in large samples with strong instruments.
    pub(super) fn corrects(&self) -> bool {
        self.plan.errors == Errors::Jackknife
    }

    /// See [`Estimand::recentring`].
    pub fn recentring(&self) -> Option<f64> {
        self.estimand.recentring().filter(|_| !learns_risks(self.design))
    }

    /// See [`Estimand::slopes`].
    pub fn slopes(&self, held_out: &HeldOut) -> Vec<f64> {
        self.estimand.slopes(Sample::whole(self, held_out))
    }

    /// Predictions for the same nuisances, from the order in which another question asks for them.
    pub fn reordered(&self, held_out: &HeldOut, of: &Question) -> HeldOut {
        let own =
            |asked: &Nuisance| Sample::whole(of, held_out).predicted(&asked.key).values.into();
        let (rows, folds) = (held_out.rows.clone(), held_out.folds.clone());
        HeldOut {
            rows,
            folds,
            values: self.nuisances.iter().map(own).collect(),
            ..HeldOut::default()
        }
    }

    pub(super) fn effects<'s>(&'s self, held_out: &'s HeldOut) -> Effects<'s> {
        let sample = Sample::whole(self, held_out);
        self.estimand.answer(sample).effects(&mut sample.all())
    }

    /// See [`Answer::effects_as_drawn`].
    pub(super) fn effects_as_drawn<'s>(&'s self, held_out: &'s HeldOut) -> Effects<'s> {
        let sample = Sample::whole(self, held_out);
        let answer = self.estimand.answer(sample);
        answer.effects_as_drawn().unwrap_or_else(|| answer.effects(&mut sample.all()))
    }

    /// The first effect.
    pub fn estimate(&self, held_out: &HeldOut) -> Result<Estimate> {
        determined(&self.effects(held_out), Sample::whole(self, held_out))
    }

    /// The first effect with its uncorrected error, which steers a fit whatever errors it reports.
    pub fn plain_estimate(&self, held_out: &HeldOut) -> Option<Estimate> {
        self.effects_as_drawn(held_out).plain_estimate(0)
    }

    /// The sums behind a provisional estimate. Each of `values` aligns with `rows`.
    pub fn sums(&self, rows: &[u32], values: &[Vec<f64>]) -> FoldSums {
        let sample = Sample::new(self, rows, values);
        let answer = self.estimand.answer(sample);
        let effects = answer.effects(&mut sample.all());
        let a = effects.first().slope;
        let (theta, se) =
            effects.plain_estimate(0).map_or((f64::NAN, 0.0), |own| (own.theta, own.se));
        let residuals = sample.residual_sums(&mut sample.all(), &*answer);
        FoldSums { a, b: -a * theta, squares: (a * se).powi(2), ..residuals }
    }

    /// A provisional event study, for a model with periods.
    pub fn event_study(&self, rows: &[u32], values: &[Vec<f64>]) -> Vec<(i32, Estimate)> {
        self.estimand.answer(Sample::new(self, rows, values)).event_study()
    }

    /// The slope of u on v through the origin, over all of the design's rows.
    pub fn slope(&self, v: &[f64], u: &[f64]) -> Option<Estimate> {
        let rows: Vec<u32> = (0..self.design.rows() as u32).collect();
        let sample = Sample::new(self, &rows, &[]);
        Effects::solve(sample, &mut sample.all(), |i| Terms::regression(v[i], u[i])).estimate(0)
    }

    /// The same for the first of several v, with the others held fixed.
    pub fn slope_among(&self, all: &[Vec<f64>], u: &[f64]) -> Option<Estimate> {
        if let [only] = all {
            return self.slope(only, u);
        }
        let rows: Vec<u32> = (0..self.design.rows() as u32).collect();
        let regression = Regression {
            sample: Sample::new(self, &rows, &[]),
            regressors: all.iter().cloned().map(Regressor::given).collect(),
            outcome_residuals: u.into(),
        };
        regression.whole().effect(&[1.0]).estimate(0)
    }

    /// The residuals of the treatment and of the outcome, for each held-out row.
    pub fn residuals<'s>(&'s self, held_out: &'s HeldOut) -> impl Iterator<Item = [f64; 2]> + 's {
        let sample = Sample::whole(self, held_out);
        let answer = self.estimand.answer(sample);
        sample.all().map(move |i| answer.residuals(i))
    }
}

/// With fixed effects a prediction is a sum, and no probability.
fn learns_risks(design: &Design) -> bool {
    design.has_risks && !design.sweeps
}

/// A sample with what its estimand makes of it.
pub(super) struct Solved<'a> {
    pub sample: Sample<'a>,
    pub answer: Box<dyn Answer<'a> + 'a>,
    /// Of the first effect.
    pub estimate: Estimate,
    /// Of the residuals alone.
    pub sums: FoldSums,
    /// By position, since the checks read them many times.
    residuals: Vec<[f64; 2]>,
}

impl<'a> Solved<'a> {
    /// With the effects over the whole sample.
    pub fn new(sample: Sample<'a>) -> Result<(Self, Effects<'a>)> {
        let answer = sample.question.estimand.answer(sample);
        let sums = sample.residual_sums(&mut sample.all(), &*answer);
        if sums.quality().r2_treatment > 0.9999 {
            refuse!(
                "the features predict the treatment almost perfectly (held-out R² above 0.9999), so \
                 its effect cannot be told from theirs: --exclude the features that restate it"
            );
        }
        check_extrapolation(sample, &*answer, sums.vv)?;
        let effects = answer.effects(&mut sample.all());
        let estimate = determined(&effects, sample)?;
        let residuals = sample.all().map(|i| answer.residuals(i)).collect();
        Ok((Self { sample, estimate, answer, sums, residuals }, effects))
    }

    pub fn residuals(&self, i: usize) -> [f64; 2] {
        self.residuals[i]
    }

    /// The effects within some positions.
    pub fn within(&self, positions: &[usize]) -> Effects<'a> {
        self.answer.effects(&mut positions.iter().copied())
    }
}

/// A line carried far past its data can give one row a residual that decides the estimate alone,
/// and that row then fits so well that the standard error misses it.
fn check_extrapolation(sample: Sample, answer: &dyn Answer, squares: f64) -> Result<()> {
    let dominates = |&i: &usize| sample.weight(i) * answer.residuals(i)[0].powi(2) > squares / 3.0;
    let Some(i) = sample.all().find(dominates) else { return Ok(()) };
    let doses = || sample.design.treatment.iter().copied();
    let range = doses().fold(f64::MIN, f64::max) - doses().fold(f64::MAX, f64::min);
    if answer.residuals(i)[0].abs() > 1.5 * range {
        refuse!(
            "the features of row {} lie so far from the others' that its predicted treatment is off \
             the scale, and would decide the estimate: correct the row, take the skewed feature's \
             asinh with --derive, or use --learner forest",
            sample.of(&sample.design.file_rows, i)
        );
    }
    Ok(())
}

/// The first estimate, or why there is none.
fn determined(effects: &Effects, sample: Sample) -> Result<Estimate> {
    if let Some(estimate) = effects.estimate(0) {
        return Ok(Estimate { se: estimate.se.hypot(sample.allowance), ..estimate });
    }
    let diverged = |(nuisance, values): (&Nuisance, &Vec<f64>)| {
        sample.all().any(|i| nuisance.predicts(sample.rows[i]) && !values[i].is_finite())
    };
    if sample.question.nuisances.iter().zip(sample.predictions).any(diverged) {
        return Err(Error::Failure(
            "a learner diverged and predicted a value that is not finite: lower --rate, or try \
             another --learner"
                .into(),
        ));
    }
    if effects.first().slope == 0.0 {
        refuse!(
            "the features leave no variation to estimate the effect from: --exclude those that \
             restate the treatment or an instrument"
        );
    }
    if effects.plain_estimate(0).is_some() {
        refuse!(
            "the estimate rests on one cluster or row alone, whose own shock cannot be told from the \
             effect: it takes more of them in which the treatment varies"
        );
    }
    if sample.clip() == 0.0 && sample.arm().is_some() {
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
    use crate::infer::fixtures::{MODELS, Truth, assert_close, plain};
    use crate::spec::Model;

    #[test]
    fn a_slope_matches_the_formula_worked_by_hand() {
        let (v, u, plan) = ([1.0, -1.0, 2.0], [2.0, 0.0, 2.0], plain(Model::Plr));
        let mut design = Design { treatment: v.into(), outcome: u.into(), ..Design::default() };
        // θ = 6/6, and the scores are 1, −1 and 0.
        let found = Question::new(&design, &plan).slope(&v, &u).unwrap();
        assert_eq!(found.theta, 1.0);
        assert_close(found.se, 2f64.sqrt() / 6.0, 1e-15);
        design.clusters = vec![Clusters { ids: vec![0, 0, 1], count: 2, split_within: false }];
        let question = Question::new(&design, &plan);
        assert_eq!(question.slope(&v, &u), Some(Estimate::new(1.0, 0.0)));
        assert_eq!(question.slope(&[0.0; 3], &u), None);
    }

    #[test]
    fn an_error_keeps_its_digits_when_one_row_dominates() {
        let (v, u, plan) = ([1e6, 1.0, 1.0], [3e6, 4.0, 2.0], plain(Model::Plr));
        let design = Design { treatment: v.into(), outcome: u.into(), ..Design::default() };
        // θ = 3, and the scores are 0, 1 and −1.
        let found = Question::new(&design, &plan).slope(&v, &u).unwrap();
        assert_close(found.se, 2f64.sqrt() / (1e12 + 2.0), 1e-6);
    }

    #[test]
    fn a_prediction_far_off_the_scale_is_refused_by_row() {
        let mut truth = Truth::draw(Model::Plr, 500, 0);
        truth.held_out.values[0][6] = 300.0;
        let found = crate::infer::analyse(
            &truth.question(),
            &truth.held_out,
            crate::numeric::Stream::new(0),
        );
        assert!(found.unwrap_err().to_string().contains("row 7"));
    }

    #[test]
    fn only_the_default_clip_follows_a_rare_arm() {
        let mut truth = Truth::draw(Model::Ate, 1000, 0);
        assert_eq!(truth.question().clip, 0.01);
        truth.design.treatment = (0..1000).map(|row| f64::from(row >= 20)).collect();
        assert_close(truth.question().clip, 0.002, 1e-9);
        truth.plan.clip = Some(0.01);
        assert_eq!(truth.question().clip, 0.01);
        truth.plan = plain(Model::Ate);
        assert_eq!(truth.question().clip, 0.01);
    }

    #[test]
    fn every_model_recovers_its_effect_from_the_true_nuisances() {
        for model in MODELS {
            let truth = Truth::draw(model, 40_000, 0);
            let found = truth.estimate().unwrap();
            assert!((found.theta - 1.5).abs() < 3.5 * found.se, "{model}: {found:?}");
            assert!(found.se < 0.05, "{model}: {found:?}");
        }
    }

    #[test]
    fn a_whole_weight_acts_as_that_many_copies_in_one_cluster_at_any_scale() {
        for model in MODELS {
            let mut truth = Truth::draw(model, 200, 1);
            let copies = |row: u32| 1 + row as usize % 3;
            let picks: Vec<u32> = (0..200).flat_map(|row| vec![row; copies(row)]).collect();
            let copy = |of: &Vec<f64>| picks.iter().map(|&row| of[row as usize]).collect();
            let values: Vec<Vec<f64>> = truth.held_out.values.iter().map(copy).collect();
            truth.design.clusters =
                vec![Clusters { ids: (0..200).collect(), count: 200, split_within: false }];
            let copied = truth.question().sums(&picks, &values).estimate().unwrap();

            truth.design.clusters = Vec::new();
            truth.design.weights = Some((0..200).map(|row| 0.37 * copies(row) as f64).collect());
            let weighted = truth.question().plain_estimate(&truth.held_out).unwrap();
            assert_close(weighted.theta, copied.theta, 1e-10);
            assert_close(weighted.se, copied.se, 1e-10);
        }
    }

    #[test]
    fn an_estimate_that_is_not_finite_is_an_error_that_names_the_cause() {
        let mut truth = Truth::draw(Model::Ate, 100, 2);
        truth.held_out.values[0][0] = 1.0 - truth.design.treatment[0];
        assert!(truth.estimate().is_ok());
        truth.plan.clip = Some(0.0);
        assert!(truth.estimate().unwrap_err().to_string().contains("--clip"));
        truth.held_out.values[1][0] = f64::NAN;
        assert!(truth.estimate().unwrap_err().to_string().contains("diverged"));
    }
}
