//! What a repeat leaves behind, and the one result that the repeats combine to.

use serde::{Deserialize, Serialize};

use super::baselines::Baselines;
use super::repeat::Fitted;
use crate::error::Result;
use crate::event::{ChosenGamma, FitResult, GammaPoint, MemberFit};
use crate::finding::Kind;
use crate::infer::{
    self, Estimate, GroupEffects, Labelled, Leftover, Question, RepeatAnalysis, Several, Verdict,
    median_estimate, median_quality,
};
use crate::numeric::{Stream, median, weighted_mean};
use crate::spec::Learner;

#[derive(Serialize, Deserialize)]
pub struct RepeatResult {
    analysis: RepeatAnalysis,
    plain: Estimate,
    gamma: Option<f64>,
    leftover: Option<Leftover>,
    path: Vec<GammaPoint>,
    members: Vec<MemberFit>,
    /// Those of the effects after the first.
    others: Vec<RepeatResult>,
    several: Option<Several>,
}

impl RepeatResult {
    pub(super) fn new(question: &Question, fitted: &Fitted, stream: Stream) -> Result<Self> {
        let analysis = infer::analyse(question, &fitted.held_out, stream.named("analysis"))?;
        let plain = fitted.plain.as_ref().map(|own| question.estimate(own)).transpose()?;
        Ok(Self {
            plain: plain.unwrap_or(analysis.analysis.estimate),
            analysis,
            gamma: fitted.gamma,
            leftover: fitted.leftover.clone(),
            path: fitted.path.clone(),
            members: fitted.members.clone(),
            others: Vec::new(),
            several: None,
        })
    }

    pub(super) fn beside(self, others: Vec<Self>, several: Option<Several>) -> Self {
        Self { others, several, ..self }
    }

    pub(super) fn estimate(&self) -> Estimate {
        self.analysis.analysis.estimate
    }
}

/// That of the first effect, with the others beside it.
pub(super) fn combine(
    question: &Question,
    mut repeats: Vec<RepeatResult>,
    baselines: Baselines,
) -> FitResult {
    let all: Option<Vec<&Several>> = repeats.iter().map(|own| own.several.as_ref()).collect();
    let Some(mut several) = all.map(|all| Several::median(&all)) else {
        return of_effect(question, repeats, baselines);
    };
    let mut others =
        Vec::from_iter(repeats.iter_mut().map(|own| std::mem::take(&mut own.others).into_iter()));
    let mut first = of_effect(question, repeats, baselines);
    let count = several.effects.len();
    for (effect, Labelled { joint, .. }) in several.effects.iter_mut().enumerate() {
        let mut next = || others.iter_mut().filter_map(Iterator::next).collect();
        let other = (effect > 0).then(|| of_effect(question, next(), Baselines::default()));
        let FitResult { analysis, leftover, .. } = other.as_ref().unwrap_or(&first);
        joint.rows = analysis.rows;
        if analysis.estimate.anderson_rubin.is_some() {
            // Its test is no t test, so only Bonferroni's bound holds.
            joint.p_adjusted = Some((count as f64 * analysis.estimate.p_value()).min(1.0));
            joint.estimate = analysis.estimate;
        }
        several.verdicts.push(Verdict {
            leftover: leftover.clone(),
            robustness_value: analysis.sensitivity.map(|own| own.robustness_value),
            faults: analysis.findings.iter().filter(|own| own.is_fault()).cloned().collect(),
        });
        if let Some(FitResult { analysis, .. }) = other {
            first
                .analysis
                .groups
                .extend(analysis.groups.into_iter().map(|own| GroupEffects { effect, ..own }));
            first.analysis.curves.extend(analysis.curves);
        }
    }
    FitResult { several: Some(several), ..first }
}

fn of_effect(question: &Question, repeats: Vec<RepeatResult>, baselines: Baselines) -> FitResult {
    let plan = question.plan;
    let plain = median_estimate(repeats.iter().map(|repeat| repeat.plain));
    let point = |at: usize| median_point(repeats.iter().map(|repeat| &repeat.path[at]));
    // A repeat that was hurried has tried fewer.
    let tried = repeats.iter().map(|repeat| repeat.path.len()).min().unwrap_or(0);
    let gamma_path = (0..tried).map(point).collect();
    let members = repeats[0].members.iter().map(|first| average_member(first, &repeats)).collect();
    let readings: Option<Vec<_>> = repeats.iter().map(|own| own.leftover.as_ref()).collect();
    let leftover = readings.map(|all| Leftover::median(&all));
    let by_meter = leftover.is_some() && plan.tunes_by_meter();
    let mut gammas: Vec<f64> = repeats.iter().filter_map(|repeat| repeat.gamma).collect();
    gammas.sort_by(f64::total_cmp);
    // The upper median, so that the γ reported is one that was tried.
    let (penalty, tuned) = (plan.penalty, plan.gammas.len() > 1);
    let gamma =
        gammas.get(gammas.len() / 2).map(|&value| ChosenGamma { value, penalty, tuned, by_meter });
    let is_plain = repeats.iter().all(|repeat| repeat.plain == repeat.estimate());
    let analyses: Vec<_> = repeats.into_iter().map(|repeat| repeat.analysis).collect();
    let mut analysis = infer::combine(&analyses, plan);
    // Least squares is fitted to all rows, so its R² is no yardstick for trimmed ones.
    if let (Some(outdone), None) = (baselines.outdoes(analysis.quality, analysis.rows), plan.trim) {
        let other = if plan.learner == Learner::Stack { "linear" } else { "stack" };
        let residuals = analysis.findings.iter_mut().find(|each| each.topic() == outdone.topic());
        residuals.into_iter().for_each(|check| *check = outdone.clone().remedy("learner", other));
    }
    let plain = if is_plain { analysis.estimate } else { plain };
    let is_moved = gamma.is_some_and(|gamma| gamma.value > 0.0);
    analysis.findings.extend(leftover.as_ref().map(|own| own.finding(is_moved && by_meter)));
    if is_moved && !by_meter && !leftover.as_ref().is_some_and(|own| own.applied) {
        let shift = |errors: f64| Kind::GammaShift { errors: errors.min(f64::MAX) }.warning();
        let shifted = analysis.estimate.far_shift(plain).map(shift);
        analysis.findings.extend(shifted.map(|warning| warning.remedy("gamma", "0")));
    }
    FitResult {
        model: plan.model,
        learner: plan.learner,
        level: plan.level,
        analysis,
        gamma,
        gamma_path,
        plain,
        leftover,
        ols: baselines.ols,
        raw_gap: baselines.raw_gap,
        nuisances: question.nuisances.iter().map(|nuisance| nuisance.key.clone()).collect(),
        members,
        several: None,
        varying: None,
        two_stage: None,
    }
}

/// One γ's points from every repeat, as one.
pub(super) fn median_point<'a>(points: impl Iterator<Item = &'a GammaPoint>) -> GammaPoint {
    let points = Vec::from_iter(points);
    GammaPoint {
        networks: median_estimate(points.iter().map(|point| point.networks)),
        stack: median_if_all(points.iter().map(|point| point.stack)),
        leftover: median_if_all(points.iter().map(|point| point.leftover)),
        stack_leftover: median_if_all(points.iter().map(|point| point.stack_leftover)),
        moved_folds: points.iter().map(|point| point.moved_folds).max().flatten(),
        quality: median_quality(points.iter().map(|point| point.quality)),
        score: median(points.iter().map(|point| point.score)),
        ..*points[0]
    }
}

fn average_member(first: &MemberFit, repeats: &[RepeatResult]) -> MemberFit {
    let fits = || repeats.iter().flat_map(|each| &each.members).filter(|m| m.name == first.name);
    let nuisances = 0..first.weights.len();
    let weight = |j: usize| weighted_mean(fits().map(|fit| (fit.weights[j], 1.0)));
    // A member may have left the race in some repeats only.
    let r2 = |j: usize| {
        let learned = fits().filter(|fit| fit.has_learned(j)).map(|fit| (fit.r2[j], 1.0));
        Some(weighted_mean(learned)).filter(|r2| r2.is_finite()).unwrap_or(0.0)
    };
    let (weights, r2) = (nuisances.clone().map(weight).collect(), nuisances.map(r2).collect());
    MemberFit { weights, r2, alone: median_if_all(fits().map(|fit| fit.alone)), ..first.clone() }
}

fn median_if_all(estimates: impl Iterator<Item = Option<Estimate>>) -> Option<Estimate> {
    estimates.collect::<Option<Vec<_>>>().map(median_estimate)
}
