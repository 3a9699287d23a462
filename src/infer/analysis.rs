//! Everything that one repeat's held-out predictions say.

use serde::{Deserialize, Serialize};

use super::estimator::Solved;
use super::instruments::Relevance;
use super::sample::{HeldOut, Sample};
use super::{Analysis, FoldFit, Sensitivity, diagnostics, groups, models};
use crate::design::Design;
use crate::error::Result;
use crate::numeric::Stream;
use crate::spec::Plan;

/// One repeat's analysis, with what it takes to combine it with others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepeatAnalysis {
    /// Lacks the first stage, which [`combine`](super::combine) judges over all repeats.
    pub analysis: Analysis,
    pub(super) relevance: Option<Relevance>,
}

pub fn analyse(
    design: &Design,
    plan: &Plan,
    held_out: &HeldOut,
    stream: Stream,
) -> Result<RepeatAnalysis> {
    let (score, sample) = (models::of(plan.model), Sample::new(design, held_out, plan.clip));
    let solved = Solved::new(plan.model, sample)?;
    let estimate = solved.estimate;

    let fold_count = held_out.folds.iter().max().map_or(0, |&last| last as usize + 1);
    let (folds, fold_sums): (Vec<_>, Vec<_>) = sample
        .partition(fold_count, |i| held_out.folds[i])
        .iter()
        .filter(|positions| !positions.is_empty())
        .map(|positions| {
            let sums = solved.sums_over(positions);
            let (estimate, quality) = (sums.estimate(), sums.quality());
            (FoldFit { rows: positions.len(), estimate, quality }, sums)
        })
        .unzip();
    let by_group = |groups| groups::effects(&solved, groups, plan.level, stream.named("bands"));
    let (diagnostics, warnings) = diagnostics::diagnose(&solved, &fold_sums, stream);
    let analysis = Analysis {
        estimate,
        rows: held_out.rows.len(),
        clusters: design.clusters.as_ref().map(|clusters| clusters.count),
        quality: solved.sums.quality(),
        repeats: vec![estimate],
        folds,
        first_stage: None,
        groups: design.groups.as_ref().map(by_group).transpose()?,
        sensitivity: score
            .bias_scales(sample, estimate.theta)
            .and_then(|[sigma2, nu2]| Sensitivity::new(estimate.theta, sigma2, nu2)),
        diagnostics,
        warnings,
    };
    Ok(RepeatAnalysis { analysis, relevance: score.relevance(sample) })
}
