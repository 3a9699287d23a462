//! A run with labels in place of its columns' names, so that every table and plot has them.

use std::collections::BTreeMap;

use super::ExportOptions;
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::event::RunState;
use crate::finding::Kind;
use crate::report::Report;
use crate::spec::Spec;
use crate::words::quoted;

pub struct Relabelled<'a> {
    original: Report<'a>,
    spec: Spec,
    description: Description,
    state: RunState,
}

impl<'a> Relabelled<'a> {
    /// The user's labels come first, and then those of each run's file.
    pub fn all(reports: &[Report<'a>], options: &ExportOptions) -> Result<Vec<Self>> {
        let known = Vec::from_iter(reports.iter().flat_map(columns));
        let given = options.labels.iter().map(|entry| read(entry, &known));
        let given = given.collect::<Result<BTreeMap<_, _>>>()?;
        let each = |report: &Report<'a>| {
            let label = |name: &str| {
                let of_file = report.description.labels.get(name).filter(|_| !options.names);
                given.get(name).copied().or(of_file.map(String::as_str)).map(String::from)
            };
            let labels = columns(report).map(|name| (name, label(name).unwrap_or(name.into())));
            Self::new(report, &distinct(labels.collect()))
        };
        Ok(reports.iter().map(each).collect())
    }

    fn new(report: &Report<'a>, labels: &BTreeMap<&str, String>) -> Self {
        let (mut spec, mut about, mut state) =
            (report.spec.clone(), report.description.clone(), report.state.clone());
        let rename = |name: &mut String| {
            if let Some(label) = labels.get(name.as_str()) {
                name.clone_from(label);
            }
        };
        let lists = [
            &mut about.other_outcomes,
            &mut about.other_treatments,
            &mut about.instruments,
            &mut about.features,
            &mut about.absorbed,
            &mut about.clusters,
        ];
        lists.into_iter().flatten().for_each(rename);
        [&mut about.outcome, &mut about.treatment].into_iter().for_each(rename);
        spec.data.weights.iter_mut().chain(&mut spec.data.groups).for_each(rename);
        about.encoded_instruments.iter_mut().for_each(|own| rename(&mut own.name));
        about.codes.iter_mut().for_each(|own| rename(&mut own.source));
        about.schedule.iter_mut().for_each(|own| rename(&mut own.time));
        // Other findings keep their names, which their advice puts in commands.
        let lost =
            about.findings.iter_mut().filter(|own| matches!(own.kind, Kind::LostOutcomes { .. }));
        lost.flat_map(|own| &mut own.columns).for_each(rename);
        state.groups_mut().for_each(|own| rename(&mut own.column));
        state.benchmarks.iter_mut().for_each(|own| rename(&mut own.feature));
        if let Some(fit) = &mut state.fit {
            fit.analysis.curves.iter_mut().for_each(|own| rename(&mut own.outcome));
            let trimmed = fit.analysis.trimmed.iter_mut().flat_map(|own| &mut own.features);
            trimmed.for_each(|(name, _)| rename(name));
            let carriers = fit.leftover.iter_mut().flat_map(|own| &mut own.features);
            carriers.for_each(|(name, _)| rename(name));
            let modifiers = fit.varying.iter_mut().flat_map(|own| &mut own.modifiers);
            modifiers.for_each(|own| rename(&mut own.source));
            let lists = fit.several.iter_mut().flat_map(|all| {
                let ratios = [&mut all.log_risk_ratios, &mut all.log_odds_ratios];
                [&mut all.effects, &mut all.means, &mut all.contrasts].into_iter().chain(ratios)
            });
            for own in lists.flatten() {
                if own.joint.label == own.treatment {
                    rename(&mut own.joint.label);
                }
                [&mut own.outcome, &mut own.treatment].into_iter().for_each(rename);
            }
        }
        Self { original: *report, spec, description: about, state }
    }

    pub fn report(&self) -> Report<'_> {
        let Self { original, spec, description, state } = self;
        Report { spec, description, state, ..*original }
    }
}

fn columns<'a>(report: &Report<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let groups = report.state.groups().map(|own| &own.column).chain(&report.spec.data.groups);
    let all = report.description.columns().chain(&report.spec.data.weights).chain(groups);
    all.map(String::as_str).filter(|name| !name.is_empty())
}

/// The column and the label of `COLUMN=LABEL`, either of which may hold a `=`.
fn read<'t>(entry: &'t str, columns: &[&str]) -> Result<(&'t str, &'t str)> {
    let halves =
        || entry.rmatch_indices('=').map(|(at, _)| (entry[..at].trim(), entry[at + 1..].trim()));
    match (halves().find(|(name, _)| columns.contains(name)), halves().next_back()) {
        (Some((name, "")), _) => Ok((name, name)),
        (Some(found), _) => Ok(found),
        (_, None) => refuse!("a label is given as COLUMN=LABEL, and {} has no =", quoted(entry)),
        (_, Some((name, _))) => {
            let nearest = columns.iter().min_by_key(|own| strsim::levenshtein(own, name));
            let hint = nearest.map_or_default(|own| format!(": the nearest is {}", quoted(own)));
            refuse!("{} cannot be labelled, since no run uses it{hint}", quoted(name))
        }
    }
}

/// Columns that share a label get their names beside it.
fn distinct(mut labels: BTreeMap<&str, String>) -> BTreeMap<&str, String> {
    let mut uses = BTreeMap::<String, usize>::new();
    labels.values().for_each(|label| *uses.entry(label.clone()).or_default() += 1);
    for (name, label) in
        labels.iter_mut().filter(|(name, label)| uses[*label] > 1 && label != *name)
    {
        *label = format!("{label} ({name})");
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_and_its_label_may_both_hold_an_equals_sign() {
        let columns = ["=1+1", "a", "a=b"];
        assert_eq!(read("=1+1=Two", &columns), Ok(("=1+1", "Two")));
        assert_eq!(read("a=1 if x=2", &columns), Ok(("a", "1 if x=2")));
        assert_eq!(read("a=b=c", &columns), Ok(("a=b", "c")));
        assert!(read("b=c", &columns).unwrap_err().to_string().contains("nearest is \"a\""));
    }

    #[test]
    fn columns_with_one_label_stay_apart() {
        let labels = [("a", "Pay"), ("b", "Pay"), ("c", "d"), ("d", "d")];
        let found = distinct(labels.map(|(name, label)| (name, label.to_owned())).into());
        assert_eq!(Vec::from_iter(found.into_values()), ["Pay (a)", "Pay (b)", "d (c)", "d"]);
    }
}
