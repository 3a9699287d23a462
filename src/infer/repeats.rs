//! Combines independent splits into folds by their median.

use super::instruments::Relevance;
use super::{
    Analysis, AndersonRubin, Average, Breakdown, CellEffect, DoseCurve, Estimate, FirstStage,
    GroupEffects, JointEstimate, OverTime, Quality, RepeatAnalysis, Sensitivity, Stages,
};
use crate::finding::{Finding, Kind};
use crate::numeric::median;
use crate::spec::{Errors, Plan};

/// θ̂ is the median, and se² the median of seᵣ² + (θ̂ᵣ − θ̂)². Needs at least one estimate.
pub fn median_estimate(repeats: impl IntoIterator<Item = Estimate>) -> Estimate {
    let repeats = Vec::from_iter(repeats);
    if let [only] = repeats[..] {
        return only;
    }
    let theta = median(repeats.iter().map(|repeat| repeat.theta));
    let variances = repeats.iter().map(|repeat| repeat.se.powi(2) + (repeat.theta - theta).powi(2));
    let freedom: Option<Vec<f64>> = repeats.iter().map(|repeat| repeat.freedom).collect();
    Estimate { freedom: freedom.map(median), ..Estimate::new(theta, median(variances).sqrt()) }
}

pub fn median_quality(repeats: impl Iterator<Item = Quality>) -> Quality {
    let all = repeats.map(|each| (each.r2_outcome, each.r2_treatment, each.correlation));
    let (y, d, both): (Vec<_>, Vec<_>, Vec<_>) = all.collect();
    Quality { r2_outcome: median(y), r2_treatment: median(d), correlation: median(both) }
}

/// Needs at least one repeat.
pub fn combine(repeats: &[RepeatAnalysis], plan: &Plan) -> Analysis {
    let analyses: Vec<&Analysis> = repeats.iter().map(|repeat| &repeat.analysis).collect();
    let estimates: Vec<Estimate> = analyses.iter().map(|analysis| analysis.estimate).collect();
    let mut estimate = median_estimate(estimates.clone());
    let distance = |analysis: &Analysis| (analysis.estimate.theta - estimate.theta).abs();
    let central = analyses.iter().min_by(|p, q| distance(p).total_cmp(&distance(q)));
    let central = *central.expect("a fit has at least one repeat");

    let relevances: Option<Vec<_>> = repeats.iter().map(|each| each.relevance.as_ref()).collect();
    let relevance = relevances.map(|all| Relevance::pooled(&all));
    let first_stage = relevance.as_ref().map(|pooled| {
        let stages = analyses.iter().map(|each| each.first_stage.as_ref());
        let stages = Vec::from_iter(stages.map(|own| own.map_or(&[][..], |own| &own.stages)));
        pooled.judge(estimate.theta, plan.level, central.clusters, Stages::median(&stages))
    });
    if let Some((pooled, stage)) = relevance.zip(first_stage.as_ref())
        && stage.is_weak()
        && plan.errors == Errors::Jackknife
    {
        let p_value = pooled.p_value(0.0, 1.0);
        estimate.anderson_rubin = Some(AndersonRubin { set: stage.anderson_rubin, p_value });
    }
    let fault = first_stage.as_ref().and_then(FirstStage::fault);
    let findings = fault.into_iter().chain(central.findings.iter().cloned());
    Analysis {
        estimate,
        effects: median_effects(analyses.iter().map(|each| &each.effects).collect()),
        quality: median_quality(analyses.iter().map(|each| each.quality)),
        first_stage,
        groups: group_effects(&analyses),
        curves: Vec::from_iter(curve(&analyses)),
        over_time: over_time(&analyses, central),
        average: average(&analyses),
        sensitivity: Sensitivity::median(
            estimate.theta,
            analyses.iter().map(|each| each.sensitivity),
        ),
        findings: findings.chain(spread_warning(&estimates, estimate)).collect(),
        repeats: estimates,
        ..central.clone()
    }
}

/// The median, which differs from the first effect if it does in most repeats.
fn average(analyses: &[&Analysis]) -> Option<Average> {
    let all: Vec<Average> = analyses.iter().map(|each| each.average).collect::<Option<_>>()?;
    let estimate = median_estimate(all.iter().map(|each| each.estimate));
    Some(Average {
        estimate,
        differs: 2 * all.iter().filter(|each| each.differs).count() > all.len(),
    })
}

fn group_effects(analyses: &[&Analysis]) -> Vec<GroupEffects> {
    let column = |(at, first): (usize, &GroupEffects)| {
        let all = || analyses.iter().map(|each| &each.groups[at]);
        GroupEffects {
            effects: median_effects(all().map(|each| &each.effects).collect()),
            differences: median_effects(all().map(|each| &each.differences).collect()),
            equality_p_value: median(all().map(|each| each.equality_p_value)),
            ..first.clone()
        }
    };
    analyses[0].groups.iter().enumerate().map(column).collect()
}

fn curve(analyses: &[&Analysis]) -> Option<DoseCurve> {
    let mut curve = analyses[0].curves.first()?.clone();
    let means = |own: &&Analysis| own.curves[0].points.iter().map(|own| own.mean.clone()).collect();
    let all: Vec<Vec<JointEstimate>> = analyses.iter().map(means).collect();
    let medians = median_effects(all.iter().collect());
    curve.points.iter_mut().zip(medians).for_each(|(point, mean)| point.mean = mean);
    Some(curve)
}

/// The tests and the bound are those of the central repeat.
fn over_time(analyses: &[&Analysis], central: &Analysis) -> Option<OverTime> {
    let (central, all) =
        (central.over_time.clone()?, || analyses.iter().flat_map(|each| &each.over_time));
    let breakdown = |of: fn(&OverTime) -> &Breakdown| Breakdown {
        effects: median_effects(all().map(|each| &of(each).effects).collect()),
        overall: median_estimate(all().map(|each| of(each).overall)),
    };
    let cell = |(at, own): (usize, &CellEffect)| CellEffect {
        estimate: median_estimate(all().map(|each| each.cells[at].estimate)),
        ..*own
    };
    Some(OverTime {
        event: breakdown(|each| &each.event),
        group: breakdown(|each| &each.group),
        calendar: breakdown(|each| &each.calendar),
        cells: central.cells.iter().enumerate().map(cell).collect(),
        ..central
    })
}

/// Each effect's median estimate, with its band and its p-value widened by the median factors.
pub(super) fn median_effects(repeats: Vec<&Vec<JointEstimate>>) -> Vec<JointEstimate> {
    let effect = |(g, first): (usize, &JointEstimate)| {
        let all = || repeats.iter().map(|effects| &effects[g]);
        let estimate = median_estimate(all().map(|each| each.estimate));
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 1.0 };
        let critical = all().map(|e| ratio(e.joint_band[1] - e.estimate.theta, e.estimate.se));
        let widening = all().filter_map(|e| Some(ratio(e.p_adjusted?, e.estimate.p_value())));
        JointEstimate {
            estimate,
            joint_band: estimate.band(median(critical)),
            p_adjusted: first.p_adjusted.map(|_| (median(widening) * estimate.p_value()).min(1.0)),
            ..first.clone()
        }
    };
    repeats[0].iter().enumerate().map(effect).collect()
}

fn spread_warning(estimates: &[Estimate], combined: Estimate) -> Option<Finding> {
    let widening = combined.se / median(estimates.iter().map(|each| each.se));
    let warning = Kind::SplitMatters { widening: widening - 1.0 }.warning();
    (widening > 1.25 && widening.is_finite())
        .then(|| warning.remedy("folds", "").remedy("repeats", ""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::analyse;
    use crate::infer::fixtures::{Truth, assert_close, plan};
    use crate::numeric::Stream;
    use crate::spec::Model;

    #[test]
    fn the_spread_over_splits_widens_the_median_standard_error() {
        let repeats =
            [(1.0, 3.0), (5.0, 1.0), (9.0, 4.0)].map(|(theta, se)| Estimate::new(theta, se));
        // The variances are 9 + 16, 1 + 0 and 16 + 16.
        let combined = median_estimate(repeats);
        assert_eq!(combined, Estimate::new(5.0, 5.0));
        assert_eq!(
            spread_warning(&repeats, combined).unwrap().kind,
            Kind::SplitMatters { widening: 5.0 / 3.0 - 1.0 }
        );
    }

    #[test]
    fn a_combined_analysis_describes_the_median_repeat() {
        let plan = plan(Model::Plr);
        let repeat = |seed| {
            let truth = Truth::draw(Model::Plr, 300, seed);
            analyse(&truth.question(), &truth.held_out, Stream::new(seed)).unwrap()
        };
        let mut repeats: Vec<RepeatAnalysis> = (0..5).map(repeat).collect();
        let combined = combine(&repeats, &plan);
        repeats.sort_by(|p, q| p.analysis.estimate.theta.total_cmp(&q.analysis.estimate.theta));
        assert_eq!(combined.estimate.theta, repeats[2].analysis.estimate.theta);
        assert_eq!(combined.diagnostics, repeats[2].analysis.diagnostics);
        assert_eq!(combined.repeats.len(), 5);
        let sensitivity = combined.sensitivity.unwrap();
        let value = sensitivity.robustness_value;
        assert_close(sensitivity.bias_bound(value, value, 1.0), combined.estimate.theta, 1e-10);
    }
}
