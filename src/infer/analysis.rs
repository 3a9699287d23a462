//! Everything that one repeat's held-out predictions say.

use serde::{Deserialize, Serialize};

use super::effects::Effects;
use super::estimands::CheckedOverTime;
use super::instruments::Relevance;
use super::question::{Question, Solved};
use super::sample::{HeldOut, Sample};
use super::{Analysis, FoldFit, GroupEffects, Sensitivity, Trimmed, diagnostics};
use crate::design::Groups;
use crate::error::{Error, Result, refuse};
use crate::numeric::Stream;

/// One repeat's analysis, with what it takes to combine it with others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepeatAnalysis {
    /// Its first stage is of this repeat alone, and [`combine`](super::combine) judges them all.
    pub analysis: Analysis,
    pub(super) relevance: Option<Relevance>,
}

pub fn analyse(question: &Question, held_out: &HeldOut, stream: Stream) -> Result<RepeatAnalysis> {
    let Question { design, plan, estimand, .. } = *question;
    let sample = Sample::whole(question, held_out);
    let (solved, all) = Solved::new(sample)?;
    let estimate = solved.estimate;

    let (folds, fold_statistics): (Vec<_>, Vec<_>) = (sample.partition(|i| held_out.folds[i]))
        .iter()
        .filter(|positions| !positions.is_empty())
        .map(|positions| {
            // A fold of a panel may lack whole cohorts, so the folds' effects are not compared.
            let effects = design.panel.is_none().then(|| solved.within(positions));
            let sums = sample.residual_sums(&mut positions.iter().copied(), &*solved.answer);
            let own = effects.as_ref().and_then(|effects| effects.plain_estimate(0));
            let fit = FoldFit { rows: positions.len(), estimate: own, quality: sums.quality() };
            (fit, effects.map_or(0.0, |effects| effects.score_statistic(estimate.theta)))
        })
        .unzip();
    let effects = match (all.each.len() > 1).then(|| all.joint()) {
        Some(Ok(joint)) => joint.bands(plan.level, stream.named("effects"))?,
        Some(Err(label)) => refuse!("the rows are too few to estimate the effect {label:?}"),
        None => Vec::new(),
    };
    let by_group = |groups| group_effects(&solved, groups, stream.named("bands"));
    let (over_time, (diagnostics, average, findings)) = match solved.answer.over_time(stream)? {
        Some(CheckedOverTime { found, overlap, findings }) => {
            (Some(found), diagnostics::besides(&solved, all, overlap, findings))
        }
        None => (None, diagnostics::diagnose(&solved, all, &fold_statistics, stream)),
    };
    let counts: Vec<usize> = design.clusters.iter().map(|way| way.count).collect();
    let (clusters, relevance) = (counts.iter().copied().min(), estimand.relevance(sample));
    let first_stage = (relevance.as_ref())
        .map(|own| own.judge(estimate.theta, plan.level, clusters, estimand.stages(sample)));
    let analysis = Analysis {
        estimate,
        effects,
        rows: design.panel.as_ref().map_or(held_out.rows.len(), |own| own.observations.len()),
        clusters,
        two_way_clusters: counts.try_into().ok(),
        quality: solved.sums.quality(),
        repeats: vec![estimate],
        folds,
        first_stage,
        average,
        groups: design.groups.iter().map(by_group).collect::<Result<_>>()?,
        curves: Vec::from_iter(estimand.curve(sample, stream.named("curve"))?),
        trimmed: Trimmed::of(sample),
        over_time,
        sensitivity: Sensitivity::of(sample, estimate.theta),
        diagnostics,
        findings,
    };
    Ok(RepeatAnalysis { analysis, relevance })
}

/// Solves the score within each group, which for `plr` is least squares of u on v times the
/// groups' indicators, and for `ate` of b on the indicators.
fn group_effects(solved: &Solved, groups: &Groups, stream: Stream) -> Result<GroupEffects> {
    let (sample, level) = (solved.sample, solved.sample.question.plan.level);
    let mut members = sample.partition(|i| sample.of(&groups.ids, i));
    members.resize(groups.labels.len(), Vec::new());
    let sizes = Vec::from_iter(members.iter().map(Vec::len));
    let too_few = |group: usize| too_few(sample, groups, group, sizes[group]);
    if let Some(empty) = members.iter().position(Vec::is_empty) {
        return Err(too_few(empty));
    }
    let each = members.into_iter().map(|positions| {
        let own = sample.question.estimand.corrected_in_group(sample, &positions);
        own.unwrap_or_else(|| solved.within(&positions))
    });
    match Effects::concat(groups.labels.iter().cloned().zip(each))
        .joint()
        .map(|own| own.on_at_most(&sizes))
    {
        Ok(joint) => Ok(GroupEffects {
            column: groups.column.clone(),
            effect: 0,
            effects: joint.bands(level, stream)?,
            differences: joint.differences().bands(level, stream.named("differences"))?,
            equality_p_value: joint.equality_p_value(),
        }),
        Err(label) => Err(too_few(
            groups.labels.iter().position(|own| *own == label).expect("it is a group's"),
        )),
    }
}

fn too_few(sample: Sample, groups: &Groups, group: usize, kept: usize) -> Error {
    let (label, column) = (&groups.labels[group], &groups.column);
    let rows = groups.ids.iter().filter(|&&id| id as usize == group).count();
    Error::Input(match sample.question.plan.trim.filter(|_| kept < rows) {
        Some(limit) => format!(
            "--trim {limit} leaves group {label:?} of {column:?} with {kept} of its {rows} rows, too \
             few for an effect of its own, since the others' propensities are too near 0 or 1: \
             choose a smaller limit, merge the group with another, or leave it out with --where"
        ),
        None => format!(
            "group {label:?} has too few held-out rows for an effect of its own: merge it with \
             another, or leave it out with --where"
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Clusters;
    use crate::infer::Estimate;
    use crate::infer::fixtures::{Truth, assert_close, plain};
    use crate::spec::Model;

    #[test]
    fn two_groups_that_share_clusters_are_equal_as_the_paired_test_has_it() {
        // Each cluster has a row in each group, so the groups' gap is the mean of the clusters' gaps.
        let mut truth = Truth::draw(Model::Plr, 200, 0);
        truth.plan = plain(Model::Plr);
        let Truth { design, held_out, .. } = &mut truth;
        (design.treatment, held_out.values[0]) = (vec![1.0; 200], vec![0.0; 200]);
        held_out.values[1].fill(0.0);
        (0..100).for_each(|row| design.outcome[100 + row] += design.outcome[row]);
        let gaps: Vec<f64> =
            (0..100).map(|row| design.outcome[100 + row] - design.outcome[row]).collect();
        let ids = |of: fn(u32) -> u32| (0..200).map(of).collect();
        design.clusters = vec![Clusters { ids: ids(|r| r % 100), count: 100, split_within: false }];
        design.groups = vec![Groups {
            ids: ids(|r| r / 100),
            labels: vec!["a".into(), "b".into()],
            ..Groups::default()
        }];
        let se = (crate::numeric::variance(&gaps) / 100.0).sqrt();
        let paired = Estimate::new(crate::numeric::mean(&gaps), se);
        let found = truth.analysis().groups.remove(0);
        assert_close(found.equality_p_value, paired.p_value(), 1e-8);
        assert_close(found.differences[0].estimate.theta, paired.theta, 1e-8);
        assert_close(found.differences[0].estimate.se, paired.se, 1e-8);
    }
}
