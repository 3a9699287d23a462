//! A paragraph on the method, fit to go into a paper.

use crate::event::{ChosenGamma, FitResult};
use crate::infer;
use crate::report::numbers::{number, number_like, percent};
use crate::report::sections::{fit, over_time, several, varying};
use crate::report::words::{contrast, dated_treatment, first_names};
use crate::report::{Report, gamma_caveat};
use crate::spec::{Errors, Learner, Model, Penalty};
use crate::words::{count, counted};

pub fn paragraph(report: &Report, fit: &FitResult) -> String {
    let (description, data, analysis) = (report.description, &report.spec.data, &fit.analysis);
    let wording = infer::wording(fit.model);
    let instruments = &description.instruments;
    let sentences = [
        Some(format!(
            "We estimate the effect of {} on {} ({}){} with {}, on {}, adjusting for {}.",
            dated_treatment(data, description).unwrap_or_else(|| contrast(data, description)),
            description.outcome,
            wording.title,
            if fit.has_learners() { " by double machine learning (Chernozhukov et al. 2018)" } else { "" },
            wording.score,
            counted(description.rows, "observation"),
            counted(description.features.len(), "feature"),
        )),
        (!instruments.is_empty()).then(|| {
            let has_several = fit.model == Model::Pliv && fit.nuisances.len() > 3;
            let is_jackknifed = has_several && report.plan.errors == Errors::Jackknife;
            let how = if is_jackknifed { ", in a jackknifed first stage" } else { "" };
            format!("We instrument with {}{how}.", first_names(instruments, 20))
        }),
        over_time::method(report, fit),
        several::method(report, fit),
        fit.has_learners().then(|| {
            format!("The nuisance functions are learned by {}, {}.", learner(fit), split(report, fit))
        }),
        coordination(fit),
        gamma_caveat(fit),
        leftover(fit),
        (analysis.repeats.len() > 1).then(|| {
            format!(
                "We report the median of {} repetitions, and add their spread to its variance.",
                count(analysis.repeats.len())
            )
        }),
        fit::clipping(report, fit),
        data.weights.as_ref().map(|column| format!("Observations are weighted by {column}.")),
        Some(errors(report, fit)),
        analysis.two_way_clusters.map(|_| "The two-way variance is at least that of either way.".into()),
        report.state.groups().next().map(|_| {
            "Joint bands for the groups come from a Gaussian multiplier bootstrap of the largest t \
             statistic."
                .into()
        }),
        varying::method(fit),
        analysis.sensitivity.map(|_| {
            "Sensitivity to unobserved confounding follows Chernozhukov et al., “Long Story Short”.".into()
        }),
        Some(format!(
            "All figures come from cdml {} with seed {}.",
            report.versions.join(" and "),
            report.plan.seed
        )),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn errors(report: &Report, fit: &FitResult) -> String {
    let (estimate, level) = (fit.analysis.estimate, percent(fit.level));
    let robustness = match report.description.clustered_by().zip(fit::cluster_count(&fit.analysis))
    {
        Some((column, n)) => format!("clustered by {column} ({n} clusters)"),
        None => "robust to heteroskedasticity".into(),
    };
    let source = estimate.freedom.map_or("", |_| "come from the jackknife and ");
    let intervals = match (estimate.anderson_rubin, estimate.freedom) {
        (Some(_), _) => format!("the p-value and the {level} set are Anderson and Rubin's"),
        (_, Some(freedom)) => {
            format!("{level} intervals use t quantiles on {freedom:.1} degrees of freedom")
        }
        _ => format!("{level} intervals use normal quantiles"),
    };
    format!("Standard errors {source}are {robustness}, and {intervals}.")
}

fn learner(fit: &FitResult) -> String {
    let members: Vec<&str> = fit.members.iter().map(|member| member.name.as_str()).collect();
    match fit.learner {
        Learner::Stack => {
            format!("a stack of learners ({}) weighted by their held-out error", members.join(", "))
        }
        Learner::Net => "neural networks".into(),
        Learner::Linear if infer::clips(fit.model) => {
            "least squares, and logit for propensities".into()
        }
        Learner::Linear => "least squares".into(),
        Learner::Lasso => "the cross-validated lasso".into(),
        Learner::Forest => "random forests".into(),
        Learner::Boost => "boosted trees".into(),
        Learner::Supplied => "models outside cdml".into(),
    }
}

fn split(report: &Report, fit: &FitResult) -> String {
    let folds = count(fit.analysis.folds.len());
    match (&report.spec.data.fold_column, report.spec.method.preset) {
        (_, Some(_)) => {
            "on one half of the sample, and the effect is estimated on the other".into()
        }
        (Some(column), _) => format!("with cross-fitting over the {folds} folds of {column}"),
        _ if report.spec.method.nuisances.is_some() => {
            format!("with cross-fitting over the {folds} folds of the supplied predictions")
        }
        (None, _) => format!("with cross-fitting over {folds} random folds"),
    }
}

fn coordination(fit: &FitResult) -> Option<String> {
    let gamma = fit.gamma.filter(|own| own.tuned || own.value > 0.0)?;
    let subject = match gamma.penalty {
        Penalty::Errors => "covariance of their errors".into(),
        other => format!("{other} of their residuals"),
    };
    let how = match gamma {
        ChosenGamma { by_meter: true, .. } => "tuned on the estimated bias to",
        ChosenGamma { tuned: true, .. } => "tuned on validation rows to",
        _ => "fixed at",
    };
    Some(format!(
        "The networks for the treatment and the outcome are trained together (Fingerhut, Sesia and \
         Romano 2022), with a penalty on the {subject} whose weight γ was {how} {}.",
        number(gamma.value)
    ))
}

fn leftover(fit: &FitResult) -> Option<String> {
    let own = fit.leftover.as_ref()?;
    let show = |value| number_like(value, fit.analysis.estimate.se);
    Some(format!(
        "We measure the bias from correlated errors in the nuisance functions by clearing the score's \
         weights of a basis chosen from the data. It is {} (standard error {}), and the estimate is {}corrected for it.",
        show(own.bias.theta),
        show(own.bias.se),
        if own.applied { "" } else { "not " }
    ))
}
