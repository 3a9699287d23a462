//! What a run found, as the library hands it out.

use std::fmt;

use super::Record;
use crate::event::{GammaPoint, Point, RunState};
use crate::infer::varying::Varying;
use crate::infer::{DoseCurve, Estimate, OverTime, Several};
use crate::report::{self, Report};
use crate::spec::Spec;

/// A finished fit or study. It prints as the summary of `cdml fit` or `cdml simulate`.
#[derive(Clone, Debug)]
pub struct Results {
    pub(crate) run: String,
    pub(crate) record: Record,
    pub(crate) state: RunState,
    /// As in [`Report::versions`].
    pub(crate) versions: Vec<String>,
}

/// How far a fit or a study has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// From 0 to 1.
    pub done: f64,
    /// A fit's provisional estimate, once there is one.
    pub estimate: Option<Estimate>,
}

/// One point of a sweep's curve.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Specification {
    /// Each setting that is varied, with its value here.
    pub settings: Vec<(String, String)>,
    /// θ̂ and its standard error.
    pub estimate: Estimate,
    /// It gives the same fit alone.
    pub spec: Spec,
}

/// A fit at one more γ. It prints as `cdml gamma` does.
#[derive(Clone, Debug)]
pub struct WhatIf {
    /// The estimate of the run's own learner.
    pub estimate: Estimate,
    pub(crate) point: GammaPoint,
    pub(super) results: Results,
}

impl Results {
    /// Before any event.
    pub(crate) fn new(run: &str, record: Record) -> Self {
        let (state, versions) = (RunState::new(&record.plan), vec![record.version.clone()]);
        Self { run: run.into(), record, state, versions }
    }

    /// θ̂ and its standard error. A study has none, and nor has a sweep.
    pub fn estimate(&self) -> Option<Estimate> {
        self.state.estimate()
    }

    /// The effects of a difference in differences by event time, by cohort and by period.
    pub fn over_time(&self) -> Option<&OverTime> {
        self.state.fit.as_ref()?.analysis.over_time.as_ref()
    }

    /// With several outcomes, treatments or arms, or a binary outcome: every effect, judged together,
    /// with each arm's mean.
    pub fn several(&self) -> Option<&Several> {
        self.state.fit.as_ref()?.several.as_ref()
    }

    /// For `--model dose`, the curve of each outcome.
    pub fn dose_curves(&self) -> &[DoseCurve] {
        self.state.fit.as_ref().map_or(&[], |fit| &fit.analysis.curves)
    }

    /// Who benefits, for a fit with `varying` set.
    pub fn varying(&self) -> Option<&Varying> {
        self.state.fit.as_ref()?.varying.as_ref()
    }

    /// Whom to treat, in words, for such a fit.
    pub fn rule(&self) -> Option<String> {
        Some(report::varying::rule(&self.report(), &self.varying()?.policy))
    }

    /// For a sweep, its fits from the lowest estimate up, without the placebos.
    pub fn curve(&self) -> Vec<Specification> {
        let Some(sweep) = &self.state.sweep else { return Vec::new() };
        let describe = |point: Point| Specification {
            settings: (sweep.layout.settings(point.choices()))
                .map(|(setting, value)| (setting.into(), value.into()))
                .collect(),
            estimate: point.estimate,
            spec: point.entry.spec.clone(),
        };
        sweep.curve().into_iter().map(describe).collect()
    }

    /// What to look into before trusting the result.
    pub fn warnings(&self) -> Vec<String> {
        self.report().warnings()
    }

    /// Everything that `--json` prints.
    pub fn json(&self) -> serde_json::Value {
        report::json(&self.report())
    }

    /// The spec that gives these results again.
    pub fn spec(&self) -> Spec {
        self.report().replay()
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { done: self.state.progress(), estimate: self.estimate() }
    }

    pub(crate) fn report(&self) -> Report<'_> {
        let Self { run, record: Record { name, spec, plan, description, .. }, state, versions } =
            self;
        Report { run, name: name.as_deref(), spec, plan, versions, description, state }
    }
}

impl WhatIf {
    /// Says so if this γ moved the estimate far.
    pub fn warnings(&self) -> Vec<String> {
        report::gamma_warnings(&self.results.state, &self.point)
    }

    /// Everything that `cdml gamma --json` prints.
    pub fn json(&self) -> serde_json::Value {
        report::gamma_json(&self.results.report(), &self.point)
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::summary(&self.report()))
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::gamma_summary(&self.results.report(), &self.point))
    }
}
