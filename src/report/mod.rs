//! Results as people and programs read them: numbers, sentences, summaries, JSON and exports.

mod cell;
mod coordination;
mod export;
mod figures;
mod findings;
mod grid;
mod json;
mod listings;
mod numbers;
mod rows;
mod sections;
mod summary;
pub mod sweep;
pub mod varying;
mod words;

pub use coordination::*;
pub use export::{ExportOptions, Format, export, pictures};
pub use figures::fit::benchmarks;
pub use figures::instruments::f_statistic;
pub use figures::study::{accuracy, with_error};
pub use findings::{texts, worded};
pub use grid::padded;
pub use json::{gamma_json, json};
pub use listings::{Line, Listing, ListingKind, band_of, reference_se};
pub use numbers::{
    aligned_percent, bytes, confidence_set, duration, interval, local_time, number, number_like,
    p_phrase, p_value, percent, progress, score,
};
pub use rows::{write_effects, write_predictions, write_table};
pub use sections::instruments::{first_stage_notes, stage_lines};
pub use sections::over_time::{bound_notes, comparison_units, pre_test_phrase};
pub use sections::{several, study};
pub use summary::{gamma_summary, summary};
pub use words::{conclusion, contrasts, printable, robustness_sentence, sentence};

pub use crate::words::{count, counted};

use crate::design::Description;
use crate::event::RunState;
use crate::finding::{Finding, Severity, Topic};
use crate::spec::{Plan, Spec, SweepPlan};

/// A finished fit or study.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// The run's id.
    pub run: &'a str,
    pub name: Option<&'a str>,
    /// What was asked for. The settings that were used are in `plan`.
    pub spec: &'a Spec,
    pub plan: &'a Plan,
    /// The release that computed the result, then any others that did some of the work.
    pub versions: &'a [String],
    pub description: &'a Description,
    pub state: &'a RunState,
}

impl<'a> Report<'a> {
    /// Those about the table, then those about the fit.
    pub fn findings(&self) -> impl Iterator<Item = &'a Finding> + use<'a> {
        let of_fit = self.state.fit.iter().flat_map(|fit| &fit.analysis.findings);
        self.description.findings.iter().chain(of_fit)
    }

    /// The first finding on each topic.
    pub fn checks(&self) -> Vec<(Topic, &'a Finding)> {
        let mut checks: Vec<_> =
            self.findings().filter_map(|each| Some((each.topic()?, each))).collect();
        checks.sort_by_key(|(topic, _)| *topic);
        checks.dedup_by_key(|(topic, _)| *topic);
        checks
    }

    /// The summary leaves them out, since they belong on standard error.
    pub fn warnings(&self) -> Vec<String> {
        let others = several::faults(self).into_iter().map(|own| printable(&own.in_full()).into());
        texts(self.findings(), Severity::Warning)
            .into_iter()
            .chain(others.chain(sweep::warnings(self)))
            .collect()
    }

    pub fn notes(&self) -> Vec<String> {
        texts(self.findings(), Severity::Note)
    }

    /// The spec that gives this report again, with the benchmarks and groups that were added after the fit.
    pub fn replay(&self) -> Spec {
        let mut spec = self.spec.pinned_to(self.plan);
        let asked = &self.spec.method.benchmark;
        let names = || asked.iter().flat_map(|entry| entry.split(',').chain([entry.as_str()]));
        let is_new = |feature: &&String| !names().any(|name| name.trim() == feature.trim());
        let features = self.state.benchmarks.iter().map(|benchmark| &benchmark.feature);
        spec.method.benchmark.extend(features.filter(is_new).cloned());
        let own = self.state.fit.as_ref().map_or(0, |fit| fit.analysis.groups.len());
        let later = self.state.groups().skip(own).filter(|own| own.effect == 0);
        let columns =
            spec.data.groups.take().into_iter().chain(later.map(|own| own.column.clone()));
        spec.data.groups = columns.reduce(|all, next| format!("{all},{next}"));
        spec
    }

    /// The arguments of the command that gives this report again.
    pub fn arguments(&self) -> Vec<String> {
        self.plan.sweep.as_ref().map_or_else(|| self.replay().arguments(), SweepPlan::arguments)
    }

    /// The run's name, or else its id.
    fn label(&self) -> String {
        self.name.map_or_else(|| format!("run {}", self.run), str::to_owned)
    }

    /// The confidence level, such as 0.95.
    fn level(&self) -> f64 {
        self.plan.level
    }
}
