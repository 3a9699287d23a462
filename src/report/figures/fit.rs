//! The figures of a fit, and of its parts: effects, groups, folds, learners, γs and benchmarks.

use super::{Entry, Record, estimate, instruments, over_time, several, span, varying};
use crate::design::Description;
use crate::event::{FitResult, GammaPoint};
use crate::finding::{Finding, Severity, Topic};
use crate::infer::{self, Estimate, JointEstimate, Leftover, Quality};
use crate::report::grid::Cell;
use crate::report::numbers::{aligned_percent, fixed, number, number_like, percent, score};
use crate::report::sections::fit::cluster_count;
use crate::report::words::{capitalised, contrast, first_names, gamma_phrase};
use crate::report::{GAMMA_CAVEAT, Report, gamma_caveat, gamma_warnings, is_coordinated, worded};
use crate::spec::Errors;
use crate::words::count;

/// What is shown of it is a column of a journal's table.
pub(super) fn record(report: &Report, fit: &FitResult) -> Record {
    let (about, data, analysis) = (report.description, &report.spec.data, &fit.analysis);
    let (own, level) = (analysis.estimate, percent(fit.level));
    let (levels, stage) = (about.treatment_levels.as_ref(), analysis.first_stage.as_ref());
    let weak_set = stage.filter(|own| own.is_weak()).map(|s| Cell::set(s.anderson_rubin, own.se));
    let effects = effects(report, fit);
    let has_interval = own.anderson_rubin.is_none() && effects.len() == 1;
    let overlap = analysis.diagnostics.overlap.as_ref().filter(|_| infer::clips(fit.model));
    let (gammas, instruments) = (&report.state.gammas, &about.instruments);
    let caveat = gammas.iter().any(|point| point.gamma > 0.0).then(|| GAMMA_CAVEAT.into());
    let what_ifs = gammas.iter().filter(|point| !fit.gamma_path.contains(point));
    let supplied = report.spec.method.nuisances.as_ref().and_then(|file| file.file_name());
    let supplied = supplied.map(|name| name.to_string_lossy());
    let removed = fit.leftover.as_ref().filter(|own| own.applied);
    let checks = report.checks();
    let failed =
        checks.iter().filter(|(_, own)| own.is_fault()).map(|(_, own)| worded(own).statement);
    let repeats = analysis.repeats.iter().map(|&repeat| beside(fit, repeat));
    let one_way =
        analysis.clusters.filter(|_| analysis.two_way_clusters.is_none()).map(|n| n as f64);
    let mut record = Record::default()
        .value("table", &about.table)
        .figure("outcome", "Outcome", &about.outcome, String::clone)
        .detail("labels", &about.labels)
        .value("treatment", &about.treatment)
        .value("treated", levels.map(|levels| &levels.one))
        .value("control", levels.map(|levels| &levels.zero))
        .rule()
        .and(beside(fit, own).unshown())
        .listed(effects)
        .text(
            &format!("{level} interval"),
            has_interval.then(|| Cell::set(own.set(fit.level), own.se)),
        )
        .text(&format!("{level} Anderson-Rubin set"), weak_set)
        .rule();
    for Rival { key, label, estimate, is_shown } in rivals(fit) {
        let cells =
            estimate.filter(|_| is_shown).into_iter().flat_map(|e| Cell::starred(e, own.se));
        let figures = estimate.map(|estimate| beside(fit, estimate));
        record = record.value(key, figures).shown(&capitalised(label), cells);
    }
    record
        .rule()
        .text("Model", [fit.model.to_string().to_uppercase()])
        .text("Learner", fit.has_learners().then(|| fit.learner.to_string()))
        .optional("nuisances", "Supplied", supplied, |name| name.to_string())
        .optional("gamma", "γ", fit.gamma.map(|gamma| gamma.value), number)
        .detail("gamma_tuned", fit.gamma.map(|gamma| gamma.tuned))
        .value("penalty", fit.gamma.map(|gamma| gamma.penalty))
        .detail("gamma_path", gamma_points(fit, &fit.gamma_path))
        .detail("what_ifs", gamma_points(fit, what_ifs))
        .value("leftover", fit.leftover.as_ref().map(|own| leftover(own, fit.level)))
        .shown(
            "Bias removed",
            removed.map(|own| Cell::amount(own.bias.theta, analysis.estimate.se)),
        )
        .value("instruments", instruments)
        .shown("Instruments", (!instruments.is_empty()).then(|| first_names(instruments, 3)))
        .and(instruments::record(report, fit))
        .value("sensitivity", sensitivity(report, fit))
        .shown(
            "Robustness value",
            analysis.sensitivity.map(|s| Cell::number(s.robustness_value, aligned_percent)),
        )
        .and(several::record(report, fit))
        .and(over_time::record(report, fit))
        .and(varying::record(report, fit))
        .and(quality(analysis.quality).unshown())
        .detail("members", members(fit).map(|(_, member)| member).collect::<Vec<_>>())
        .value("clipped", overlap.map(|overlap| overlap.clipped))
        .detail("folds", Vec::from_iter(folds(fit)))
        .shown("Folds", fit.has_learners().then(|| Cell::count(analysis.folds.len())))
        .detail("repeats", Vec::from_iter(repeats))
        .shown("Repeats", fit.has_learners().then(|| Cell::count(analysis.repeats.len())))
        .rule()
        .figure("features", "Controls", &about.features, |_| Cell::count(controls(about).count()))
        .detail("absorbed", &about.absorbed)
        .optional("weights", "Weights", data.weights.as_ref(), String::clone)
        .optional("cluster", "Clustered by", about.clustered_by(), |_| about.clusters.join(", "))
        .value("clusters", analysis.clusters)
        .shown("Clusters", cluster_count(analysis).map(|text| Cell::from(text).showing(one_way)))
        .detail("two_way_clusters", analysis.two_way_clusters)
        .optional("where", "Sample", data.filter.as_ref(), String::clone)
        .optional("outcome_mean", "Outcome mean", about.outcome_mean, |mean| {
            Cell::amount(mean, own.se)
        })
        .figure("n", "Observations", analysis.rows, count)
        .detail("dropped_rows", about.dropped_rows)
        .value("gamma_caveat", gamma_caveat(fit).or(caveat))
        .detail("checks", Vec::from_iter(checks.iter().map(check)))
        .value("failed_checks", Vec::from_iter(failed))
}

/// The first outcome's effects: one, or one for each treatment or arm.
fn effects(report: &Report, fit: &FitResult) -> Vec<Entry> {
    let (about, all) = (report.description, fit.several.iter().flat_map(|own| &own.effects));
    let others = all.skip(1).take_while(|own| own.outcome == about.outcome).map(|own| {
        let name = match about.has_arms {
            true => format!("{} ({})", own.treatment, own.joint.label),
            false => own.joint.label.clone(),
        };
        (name, own.joint.estimate)
    });
    let all =
        [(contrast(&report.spec.data, about), fit.analysis.estimate)].into_iter().chain(others);
    all.map(|(name, own)| (name, Cell::starred(own, own.se).into())).collect()
}

/// The features that are not fixed effects.
pub fn controls(about: &Description) -> impl Iterator<Item = &String> {
    about.features.iter().filter(|name| !about.absorbed.contains(name))
}

pub(super) fn leftover(own: &Leftover, level: f64) -> Record {
    let feature = |(name, share): &(String, f64)| {
        Record::default().value("feature", name).value("share", share)
    };
    bias(own.bias)
        .value("found", own.found)
        .value("applied", own.applied)
        .value("allowance", own.allowance)
        .value("missed", own.missed)
        .detail("corrected", estimate(own.corrected, own.corrected.se, level))
        .detail("features", Vec::from_iter(own.features.iter().map(feature)))
}

fn bias(reading: Estimate) -> Record {
    Record::default().value("bias", reading.theta).value("se", reading.se)
}

fn check(&(topic, finding): &(Topic, &Finding)) -> Record {
    let words = worded(finding);
    Record::default()
        .value("topic", topic)
        .value("passed", !finding.is_fault())
        .value("skipped", finding.severity == Severity::Skipped)
        .value("verdict", words.statement)
        .value("advice", words.advice)
}

/// An estimate with the decimals and the level of the fit's own.
pub(super) fn beside(fit: &FitResult, other: Estimate) -> Record {
    estimate(other, fit.analysis.estimate.se, fit.level)
}

/// A simpler estimate that stands beside the fit's.
struct Rival {
    key: &'static str,
    label: &'static str,
    estimate: Option<Estimate>,
    is_shown: bool,
}

fn rivals(fit: &FitResult) -> [Rival; 6] {
    let rival = |key, label, estimate, is_shown| Rival { key, label, estimate, is_shown };
    let plain = if fit.is_corrected() { "plain DML, uncorrected" } else { "plain DML, γ = 0" };
    [
        rival("plain", plain, Some(fit.plain), is_coordinated(fit)),
        rival("average", "average effect", fit.analysis.average.map(|own| own.estimate), true),
        // Its key is among the instruments' figures.
        rival("", "two-stage least squares", fit.two_stage.as_ref().map(|own| own.estimate), true),
        rival("ols", "OLS on the features", fit.ols, true),
        rival("raw_gap", "raw gap", fit.raw_gap(), true),
        // Its key lies under `did`.
        rival("", "two-way fixed effects", fit.fixed_effects(), true),
    ]
}

/// The estimate, then its rivals.
pub fn alternatives(fit: &FitResult) -> Vec<(String, Estimate)> {
    let method = match fit.analysis.over_time {
        Some(_) => "effect on the treated",
        None if is_coordinated(fit) => "C-DML",
        None => "plain DML",
    };
    let gamma = fit.gamma.map(|gamma| {
        let how = if gamma.tuned { "tuned" } else { "fixed" };
        format!("{} ({how})", gamma_phrase(gamma.value))
    });
    let how = if fit.is_corrected() { Some("corrected".into()) } else { gamma };
    let label = how.map_or(method.into(), |how| format!("{method}, {how}"));
    let shown = rivals(fit).into_iter().filter(|rival| rival.is_shown);
    let rivals = shown.filter_map(|rival| Some((rival.label.into(), rival.estimate?)));
    [(label, fit.analysis.estimate)].into_iter().chain(rivals).collect()
}

pub fn comparison(fit: &FitResult) -> impl Iterator<Item = Record> {
    let row = |(label, estimate)| Record::default().text("", [label]).and(beside(fit, estimate));
    alternatives(fit).into_iter().map(row)
}

pub(super) fn joint(effect: &JointEstimate, like: f64, level: f64) -> Record {
    estimate(effect.estimate, like, level)
        .figure("joint_ci", "joint band", effect.joint_band, |band| span(band, like))
        .value("p_adjusted", effect.p_adjusted)
}

pub fn quality(quality: Quality) -> Record {
    Record::default()
        .figure("r2_outcome", "R² y", quality.r2_outcome, |r2| fixed(r2, 3))
        .figure("r2_treatment", "R² d", quality.r2_treatment, |r2| fixed(r2, 3))
        .value("residual_correlation", quality.correlation)
}

pub fn folds(fit: &FitResult) -> impl Iterator<Item = Record> {
    let show = |x: Option<f64>| number_like(x.unwrap_or(f64::NAN), fit.analysis.estimate.se);
    fit.analysis.folds.iter().zip(1..).map(move |(fold, number)| {
        Record::default()
            .figure("fold", "fold", number, count)
            .figure("n", "rows", fold.rows, count)
            .figure("theta", "estimate", fold.estimate.map(|own| own.theta), show)
            .figure("se", "se", fold.estimate.map(|own| own.se), show)
            .and(quality(fold.quality))
            .shown("corr(u, v)", [fixed(fold.quality.correlation, 3)])
    })
}

/// Each with its name.
pub fn members(fit: &FitResult) -> impl Iterator<Item = (String, Record)> {
    fit.members.iter().map(|member| {
        let (mut record, mut weights, mut r2s) = <(Record, Record, Record)>::default();
        for (at, (name, &weight)) in fit.nuisances.iter().zip(&member.weights).enumerate() {
            let r2 = if member.has_learned(at) { member.r2[at] } else { f64::NAN };
            (weights, r2s) = (weights.value(name, weight), r2s.value(name, r2));
            record = record.text(&format!("{name}: weight"), [percent(weight)]);
            record = record.text(&format!("{name}: R²"), [fixed(r2, 3)]);
        }
        let alone = member.alone.map_or(f64::NAN, |alone| alone.theta);
        let record = record
            .value("name", &member.name)
            .value("weights", weights)
            .value("r2", r2s)
            .value("alone", member.alone.map(|alone| beside(fit, alone)))
            .shown("estimate alone", [number_like(alone, fit.analysis.estimate.se)]);
        (member.name.clone(), record)
    })
}

/// Such as `0.3 tuned`, with the penalty where it is not the fit's.
pub fn gamma_label(fit: &FitResult, point: &GammaPoint) -> String {
    let value = number(point.gamma);
    match fit.gamma {
        Some(chosen) if chosen.penalty != point.penalty => format!("{value} {}", point.penalty),
        Some(chosen) if chosen.value == point.gamma => {
            format!("{value} {}", if chosen.tuned { "tuned" } else { "fixed" })
        }
        _ => value,
    }
}

pub fn gamma_points<'a>(
    fit: &FitResult,
    points: impl IntoIterator<Item = &'a GammaPoint>,
) -> Vec<Record> {
    let like = fit.analysis.estimate.se;
    let record = |point| gamma_point(point, gamma_label(fit, point), like, fit.level);
    points.into_iter().map(record).collect()
}

fn gamma_point(point: &GammaPoint, label: String, like: f64, level: f64) -> Record {
    Record::default()
        .figure("gamma", "γ", point.gamma, |_| label.clone())
        .value("penalty", point.penalty)
        .and(estimate(point.networks, like, level))
        .and(quality(point.quality))
        .value("score", point.score)
        .shown("score", point.leftover.is_none().then(|| score(point.score)))
        .value("leftover", point.leftover.map(bias))
        .shown("bias", point.leftover.map(|own| number_like(own.theta, like)))
        .value("stack_leftover", point.stack_leftover.map(bias))
        .value("stack", point.stack.map(|stack| estimate(stack, like, level)))
        .shown("stack", point.stack.map(|stack| number_like(stack.theta, like)))
}

/// One more γ. Its estimate is that of the run's own learner: the stack's, or else the networks'.
pub fn what_if(report: &Report, point: &GammaPoint) -> Record {
    let (like, level) = (point.networks.se, report.level());
    gamma_point(point, String::new(), like, level)
        .and(estimate(point.estimate(), like, level))
        .value("run", report.run)
        .value("level", level)
        .value("networks", estimate(point.networks, like, level))
        .value("gamma_caveat", (point.gamma > 0.0).then_some(GAMMA_CAVEAT))
        .value("warnings", gamma_warnings(report.state, point))
}

fn sensitivity(report: &Report, fit: &FitResult) -> Option<Record> {
    let sensitivity = fit.analysis.sensitivity?;
    let record = Record::default()
        .value("robustness_value", sensitivity.robustness_value)
        .value("sigma2", sensitivity.sigma2)
        .value("nu2", sensitivity.nu2)
        .value("benchmarks", benchmarks(report, fit));
    Some(record)
}

pub fn benchmarks(report: &Report, fit: &FitResult) -> Vec<Record> {
    let Some(sensitivity) = fit.analysis.sensitivity else { return Vec::new() };
    let Estimate { theta, se, .. } = fit.analysis.estimate;
    let record = |benchmark: &infer::Benchmark| {
        let reach = sensitivity.bias_bound(benchmark.c_y, benchmark.c_d, 1.0);
        let interval = benchmark.interval.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let interval = (report.plan.errors == Errors::Jackknife).then_some(interval);
        Record::default()
            .figure("feature", "benchmark", &benchmark.feature, String::clone)
            .figure("c_y", "outcome", benchmark.c_y, aligned_percent)
            .figure("c_d", "treatment", benchmark.c_d, aligned_percent)
            .value("without", beside(fit, benchmark.without))
            .shown("without it", [number_like(benchmark.without.theta, se)])
            .figure("bounds", "bounds", [theta - reach, theta + reach], |ends| span(ends, se))
            .optional(
                "bounds_ci",
                &format!("their {} interval", percent(fit.level)),
                interval,
                |ends| span(ends, se),
            )
    };
    report.state.benchmarks.iter().map(record).collect()
}
