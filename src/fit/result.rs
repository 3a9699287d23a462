//! What a repeat leaves behind, and the one result that the repeats combine to.

use serde::{Deserialize, Serialize};

use super::baselines::Baselines;
use super::repeat::Fitted;
use crate::error::Result;
use crate::event::{ChosenGamma, FitResult, GammaPoint, MemberFit};
use crate::finding::Kind;
use crate::infer::{self, Estimate, Quality, Question, RepeatAnalysis, median_estimate};
use crate::numeric::{Stream, mean, median};
use crate::spec::Learner;

#[derive(Serialize, Deserialize)]
pub struct RepeatResult {
    analysis: RepeatAnalysis,
    plain: Estimate,
    gamma: Option<f64>,
    path: Vec<GammaPoint>,
    members: Vec<MemberFit>,
}

impl RepeatResult {
    pub(super) fn new(question: &Question, fitted: Fitted, stream: Stream) -> Result<Self> {
        let Fitted { held_out, plain, gamma, path, members } = fitted;
        let analysis = infer::analyse(question, &held_out, stream.named("analysis"))?;
        let plain = plain.map_or(Ok(analysis.analysis.estimate), |own| question.estimate(&own))?;
        Ok(Self { analysis, plain, gamma, path, members })
    }

    pub(super) fn estimate(&self) -> Estimate {
        self.analysis.analysis.estimate
    }
}

pub(super) fn combine(
    question: &Question,
    repeats: Vec<RepeatResult>,
    baselines: Baselines,
) -> FitResult {
    let plan = question.plan;
    let plain = median_estimate(&repeats.iter().map(|repeat| repeat.plain).collect::<Vec<_>>());
    let point = |place: usize| {
        median_point(&repeats.iter().map(|repeat| &repeat.path[place]).collect::<Vec<_>>())
    };
    let gamma_path = (0..repeats[0].path.len()).map(point).collect();
    let members = repeats[0].members.iter().map(|first| {
        let all = repeats.iter().flat_map(|repeat| &repeat.members);
        average_member(&all.filter(|member| member.name == first.name).collect::<Vec<_>>())
    });
    let members = members.collect();
    let mut gammas: Vec<f64> = repeats.iter().filter_map(|repeat| repeat.gamma).collect();
    gammas.sort_by(f64::total_cmp);
    // The upper median, so that the γ reported is one that was tried.
    let gamma = gammas.get(gammas.len() / 2).map(|&value| ChosenGamma {
        value,
        penalty: plan.penalty,
        tuned: plan.gammas.len() > 1,
    });
    let mut analysis = infer::combine(
        &repeats.into_iter().map(|repeat| repeat.analysis).collect::<Vec<_>>(),
        plan,
    );
    if let Some(outdone) = baselines.outdoes(analysis.quality, analysis.rows) {
        let other = if plan.learner == Learner::Stack { "linear" } else { "stack" };
        let residuals = analysis.findings.iter_mut().find(|each| each.topic() == outdone.topic());
        residuals.into_iter().for_each(|check| *check = outdone.clone().remedy("learner", other));
    }
    let plain = if gamma.is_some() { plain } else { analysis.estimate };
    if let Some(errors) = analysis.estimate.far_shift(plain) {
        analysis
            .findings
            .push(Kind::GammaShift { errors: errors.min(f64::MAX) }.warning().remedy("gamma", "0"));
    }
    FitResult {
        model: plan.model,
        learner: plan.learner,
        level: plan.level,
        analysis,
        gamma,
        gamma_path,
        plain,
        ols: baselines.ols,
        raw_gap: baselines.raw_gap,
        nuisances: question.nuisances.iter().map(|nuisance| nuisance.key.clone()).collect(),
        members,
    }
}

/// One γ's points from every repeat, as one.
pub(super) fn median_point(points: &[&GammaPoint]) -> GammaPoint {
    let middle = |of: fn(&GammaPoint) -> f64| median(points.iter().map(|point| of(point)));
    GammaPoint {
        networks: median_estimate(&points.iter().map(|point| point.networks).collect::<Vec<_>>()),
        stack: median_if_all(points.iter().map(|point| point.stack)),
        quality: Quality {
            r2_outcome: middle(|point| point.quality.r2_outcome),
            r2_treatment: middle(|point| point.quality.r2_treatment),
            correlation: middle(|point| point.quality.correlation),
        },
        score: middle(|point| point.score),
        ..*points[0]
    }
}

fn average_member(fits: &[&MemberFit]) -> MemberFit {
    let average = |of: fn(&MemberFit) -> &[f64]| {
        (0..of(fits[0]).len())
            .map(|nuisance| mean(&fits.iter().map(|fit| of(fit)[nuisance]).collect::<Vec<_>>()))
            .collect()
    };
    MemberFit {
        name: fits[0].name.clone(),
        weights: average(|fit| &fit.weights),
        r2: average(|fit| &fit.r2),
        alone: median_if_all(fits.iter().map(|fit| fit.alone)),
    }
}

fn median_if_all(estimates: impl Iterator<Item = Option<Estimate>>) -> Option<Estimate> {
    estimates.collect::<Option<Vec<_>>>().map(|estimates| median_estimate(&estimates))
}
