//! A run as one JSON object, whose keys stay the same from release to release.

use serde_json::{Value, json};

use super::findings::{Words, worded};
use super::{GAMMA_CAVEAT, Report, gamma_caveat, gamma_warnings, sections};
use crate::design::Description;
use crate::event::{Accuracy, FitResult, GammaPoint, MemberFit, StudyResult};
use crate::finding::{Finding, Severity, Topic};
use crate::infer::{self, Benchmark, ConfidenceSet, Estimate, FoldFit, JointEstimate, Quality};

pub fn json(report: &Report) -> Value {
    let plan = report.plan;
    let common = json!({
        "run": report.run,
        "name": report.name,
        "version": report.versions[0],
        "model": plan.model,
        "learner": plan.learner,
        "seed": plan.seed,
        "level": report.level(),
        "notes": report.notes(),
        "warnings": report.warnings(),
        "findings": report.findings().collect::<Vec<_>>(),
    });
    let fit = report.state.fit.as_ref().map(|fit| merged([data(report), fitted(report, fit)]));
    let study = report.state.study.as_ref().map(|study| studied(report, study));
    merged([common].into_iter().chain(fit).chain(study))
}

/// The top-level estimate is that of the run's own learner: the stack's, or else the networks'.
pub fn gamma_json(report: &Report, point: &GammaPoint) -> Value {
    let level = report.level();
    let own = json!({
        "run": report.run,
        "level": level,
        "networks": estimate(point.networks, level),
        "gamma_caveat": (point.gamma > 0.0).then_some(GAMMA_CAVEAT),
        "warnings": gamma_warnings(report.state, point),
    });
    merged([gamma_point(point, level), estimate(point.stack.unwrap_or(point.networks), level), own])
}

/// Later objects' keys replace earlier ones'.
fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let entries = objects.into_iter().filter_map(|object| match object {
        Value::Object(entries) => Some(entries),
        _ => None,
    });
    Value::Object(entries.flatten().collect())
}

fn estimate(estimate: Estimate, level: f64) -> Value {
    let Estimate { theta, se } = estimate;
    json!({ "theta": theta, "se": se, "ci": estimate.interval(level), "p_value": estimate.p_value() })
}

fn joint(effect: &JointEstimate, level: f64) -> Value {
    let own = json!({ "joint_ci": effect.joint_band, "p_adjusted": effect.p_adjusted });
    merged([estimate(effect.estimate, level), own])
}

fn quality(quality: Quality) -> Value {
    json!({
        "r2_outcome": quality.r2_outcome,
        "r2_treatment": quality.r2_treatment,
        "residual_correlation": quality.correlation,
    })
}

fn gamma_point(point: &GammaPoint, level: f64) -> Value {
    let own = json!({
        "gamma": point.gamma,
        "penalty": point.penalty,
        "score": point.score,
        "stack": point.stack.map(|stack| estimate(stack, level)),
    });
    merged([estimate(point.networks, level), quality(point.quality), own])
}

fn data(report: &Report) -> Value {
    let (description, spec) = (report.description, &report.spec.data);
    let levels = description.treatment_levels.as_ref();
    json!({
        "table": description.table,
        "outcome": description.outcome,
        "treatment": description.treatment,
        "treated": levels.map(|levels| &levels.one),
        "control": levels.map(|levels| &levels.zero),
        "instruments": description.instruments,
        "features": description.features,
        "dropped_rows": description.dropped_rows,
        "where": spec.filter,
        "cluster": spec.cluster,
        "weights": spec.weights,
    })
}

fn fitted(report: &Report, fit: &FitResult) -> Value {
    let (analysis, level) = (&fit.analysis, fit.level);
    let full = |each: Estimate| estimate(each, level);
    let fold = |(index, fold): (usize, &FoldFit)| {
        let (theta, se) = fold.estimate.map(|own| (own.theta, own.se)).unzip();
        let own = json!({ "fold": index + 1, "n": fold.rows, "theta": theta, "se": se });
        merged([own, quality(fold.quality)])
    };
    let member = |member: &MemberFit| {
        let named = |values: &[f64]| -> Value {
            fit.nuisances.iter().zip(values).map(|(name, &value)| (name.clone(), value)).collect()
        };
        let (weights, r2, alone) =
            (named(&member.weights), named(&member.r2), member.alone.map(full));
        json!({ "name": member.name, "weights": weights, "r2": r2, "alone": alone })
    };
    let points = |all: &mut dyn Iterator<Item = &GammaPoint>| -> Value {
        all.map(|point| gamma_point(point, level)).collect()
    };
    let effect = |effect: &JointEstimate| {
        let Description { outcome, treatment, .. } = report.description;
        let label = if effect.label.is_empty() { treatment } else { &effect.label };
        let names = json!({ "outcome": outcome, "treatment": treatment, "label": label });
        merged([names, joint(effect, level)])
    };
    let overlap = analysis.diagnostics.overlap.as_ref().filter(|_| infer::clips(fit.model));
    let checks = report.checks();
    let check = |&(topic, finding): &(Topic, &Finding)| {
        let Words { statement, advice } = worded(finding);
        let (passed, skipped) = (!finding.is_fault(), finding.severity == Severity::Skipped);
        json!({ "topic": topic, "passed": passed, "skipped": skipped, "verdict": statement, "advice": advice })
    };
    let failed = checks.iter().filter(|(_, each)| each.is_fault());
    let shows_gamma = report.state.gammas.iter().any(|point| point.gamma > 0.0);
    let own = json!({
        "effects": analysis.effects(level).iter().map(effect).collect::<Value>(),
        "n": analysis.rows,
        "clusters": analysis.clusters,
        "gamma": fit.gamma.map(|gamma| gamma.value),
        "gamma_tuned": fit.gamma.map(|gamma| gamma.tuned),
        "penalty": fit.gamma.map(|gamma| gamma.penalty),
        "gamma_caveat": gamma_caveat(fit).or(shows_gamma.then(|| GAMMA_CAVEAT.into())),
        "gamma_path": points(&mut fit.gamma_path.iter()),
        "what_ifs": points(&mut report.state.gammas.iter().filter(|p| !fit.gamma_path.contains(p))),
        "plain": full(fit.plain),
        "ols": fit.ols.map(full),
        "raw_gap": full(fit.raw_gap),
        "folds": analysis.folds.iter().enumerate().map(fold).collect::<Value>(),
        "repeats": analysis.repeats,
        "members": fit.members.iter().map(member).collect::<Value>(),
        "clipped": overlap.map(|overlap| overlap.clipped),
        "first_stage": first_stage(fit),
        "groups": groups(report, fit),
        "sensitivity": sensitivity(report, fit),
        "checks": checks.iter().map(check).collect::<Value>(),
        "failed_checks": failed.map(|(_, each)| worded(each).statement).collect::<Value>(),
    });
    merged([full(analysis.estimate), quality(analysis.quality), own])
}

fn first_stage(fit: &FitResult) -> Option<Value> {
    let stage = fit.analysis.first_stage.as_ref()?;
    // A list of intervals, in which null is an infinite end.
    let pieces = |set| match set {
        ConfidenceSet::Between(low, high) => json!([[low, high]]),
        ConfidenceSet::Outside(low, high) => json!([[null, low], [high, null]]),
        ConfidenceSet::Everything => json!([[null, null]]),
    };
    let set = stage.is_weak().then(|| stage.anderson_rubin.map_or(json!([]), pieces));
    Some(json!({ "f": stage.f, "weak": stage.is_weak(), "anderson_rubin": set }))
}

fn groups(report: &Report, fit: &FitResult) -> Option<Value> {
    let groups = fit.analysis.groups.as_ref()?;
    let effect = |effect: &JointEstimate| {
        merged([json!({ "group": effect.label, "n": effect.rows }), joint(effect, fit.level)])
    };
    Some(json!({
        "column": report.spec.data.groups,
        "effects": groups.effects.iter().map(effect).collect::<Value>(),
        "equality_p_value": groups.equality_p_value,
    }))
}

fn sensitivity(report: &Report, fit: &FitResult) -> Option<Value> {
    let (sensitivity, theta) = (fit.analysis.sensitivity?, fit.analysis.estimate.theta);
    let benchmark = |Benchmark { feature, c_y, c_d, without }: &Benchmark| {
        let reach = sensitivity.bias_bound(*c_y, *c_d, 1.0);
        let bounds = [theta - reach, theta + reach];
        json!({ "feature": feature, "c_y": c_y, "c_d": c_d, "without": without, "bounds": bounds })
    };
    Some(json!({
        "robustness_value": sensitivity.robustness_value,
        "sigma2": sensitivity.sigma2,
        "nu2": sensitivity.nu2,
        "benchmarks": report.state.benchmarks.iter().map(benchmark).collect::<Value>(),
    }))
}

fn studied(report: &Report, study: &StudyResult) -> Value {
    let average = |key: &str, of: Estimate| json!({ key: of.theta, format!("{key}_se"): of.se });
    let accuracy = |of: &Accuracy| {
        let averages = [("bias", of.bias), ("rmse", of.rmse), ("coverage", of.coverage)];
        let averages = averages.map(|(key, of)| average(key, of));
        merged(averages.into_iter().chain([json!({ "bias_terms": of.terms })]))
    };
    let own = json!({
        "design": sections::study::design(report),
        "truth": study.truth,
        "trials": study.trials,
        "dml": accuracy(&study.dml),
        "cdml": accuracy(&study.cdml),
        "coordinated_share": study.coordinated_share,
        "gamma_caveat": (study.coordinated_share > 0.0).then_some(GAMMA_CAVEAT),
    });
    merged([
        own,
        average("paired_difference", study.paired_difference),
        average("paired_error_difference", study.paired_error_difference),
    ])
}
