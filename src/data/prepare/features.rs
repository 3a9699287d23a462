//! Chooses the features, and decides what to do about those that a check questions.

use std::sync::Arc;

use polars::prelude::PlHashSet;
use rayon::prelude::*;

use super::roles::{Roles, marks, under};
use super::variable::{Variable, distinct};
use super::{copies, overlap};
use crate::data::cells::{listed, quoted, typed};
use crate::data::expression::Derived;
use crate::data::table::{Column, Purpose, Style, Table, Values, names};
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::spec::DataSpec;

pub struct Candidate {
    position: usize,
    standing: Standing,
}

/// How far the user has vouched for a feature.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Standing {
    /// Chosen for the user, or matched by a glob.
    Automatic,
    Named,
    Kept,
}

pub fn candidates(
    table: &Table,
    spec: &DataSpec,
    roles: &Roles,
    derived: &[Derived],
    about: &mut Description,
) -> Result<Vec<Candidate>> {
    let names = table.names();
    let mut standings = vec![spec.features.is_empty().then_some(Standing::Automatic); names.len()];
    // Cluster ids become fixed effects only on request.
    if let Some(at) = roles.cluster.filter(|&at| !roles.categorical[at] && Some(at) != roles.groups)
    {
        standings[at] = None;
    }
    for (flag, entries, standing) in
        [("-x", &spec.features, Standing::Named), ("--keep", &spec.keep, Standing::Kept)]
    {
        for (at, by_name) in names::matches(&names, entries).map_err(under(flag, table))? {
            if let Some(role) = roles.exclusive(at).filter(|_| by_name) {
                refuse!(
                    "column {} cannot be both {role} and a feature: take it out of {flag}",
                    quoted(&names[at])
                );
            }
            let standing =
                if by_name || standing == Standing::Kept { standing } else { Standing::Automatic };
            if standings[at] < Some(standing) {
                standings[at] = Some(standing);
            }
        }
    }
    let excluded = marks(table, "--exclude", &spec.exclude)?;
    let chosen = standings
        .into_iter()
        .enumerate()
        .filter(|&(at, _)| !excluded[at] && roles.exclusive(at).is_none());
    let mut chosen: Vec<Candidate> = chosen
        .filter_map(|(position, standing)| Some(Candidate { position, standing: standing? }))
        .collect();

    let is_open = |candidate: &Candidate| candidate.standing == Standing::Automatic;
    let reason = |candidate: &Candidate| {
        let at = candidate.position;
        let vouched = !is_open(candidate) || roles.categorical[at] || Some(at) == roles.groups;
        if vouched { None } else { not_a_feature(&table.columns[at]) }
    };
    let reasons: Vec<_> = chosen.par_iter().map(reason).collect();
    for kind in [ROW_ID, FREE_TEXT, UNUSABLE] {
        let alike = chosen.iter().zip(&reasons).filter(|(_, reason)| **reason == Some(kind));
        let alike: Vec<&String> = alike.map(|(candidate, _)| &names[candidate.position]).collect();
        if !alike.is_empty() {
            about.notes.push(format!("Left out as {kind}: {}.", listed(&alike)));
        }
    }
    let mut reasons = reasons.into_iter();
    chosen.retain(|_| reasons.next().flatten().is_none());

    for column in derived {
        let is_outcome = column.position == roles.outcome;
        let sources = chosen
            .iter()
            .filter(|candidate| is_open(candidate) && column.sources.contains(&candidate.position));
        let sources: Vec<usize> = sources.map(|candidate| candidate.position).collect();
        let (doubtful, why) = if is_outcome {
            (sources, "the outcome is derived from it")
        } else if [roles.outcome, roles.treatment].iter().any(|at| column.sources.contains(at)) {
            (vec![column.position], "it is derived from the outcome or the treatment")
        } else {
            continue;
        };
        for at in doubtful {
            if let Some(index) =
                chosen.iter().position(|candidate| candidate.position == at && is_open(candidate))
            {
                chosen.remove(index);
                about.notes.push(left_out(&names[at], why));
            }
        }
    }
    Ok(chosen)
}

const ROW_ID: &str = "row ids";
const FREE_TEXT: &str = "names or free text";
const UNUSABLE: &str = "of a type that is not read";

fn not_a_feature(column: &Column) -> Option<&'static str> {
    let name = column.name.to_lowercase();
    let last_word = name.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    let is_called = |words: &[&str]| last_word.is_some_and(|word| words.contains(&word));
    match &column.values {
        _ if column.purpose == Purpose::RowLabels => Some(ROW_ID),
        Values::Unusable(_) => Some(UNUSABLE),
        Values::Text(text, None) => {
            let prose =
                is_called(&["name", "surname", "comment", "comments", "note", "notes", "text"]);
            let varied = text.labels.len() > 20.max(text.codes.len() / 5);
            (text.is_free_text() || (prose && varied)).then_some(FREE_TEXT)
        }
        Values::Numbers(values, Style::Plain)
            if values.iter().all(|value| value.fract() == 0.0) =>
        {
            let (low, high) = values
                .iter()
                .fold((f64::MAX, f64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
            // Measurements as densely packed as this would have some value twice.
            let (span, rows) = (high - low + 1.0, values.len() as f64);
            let counts_rows =
                span == rows || (rows >= 100.0 && (rows..=3.0 * rows).contains(&span));
            let called_id = column.unnamed
                || is_called(&[
                    "id", "index", "key", "no", "rownames", "row", "obs", "serial", "caseid",
                    "hhid", "pid",
                ])
                || ["Id", "ID"].iter().any(|end| column.name.ends_with(end));
            let unique =
                || values.iter().map(|value| value.to_bits()).collect::<PlHashSet<_>>().len();
            let share =
                if counts_rows || called_id { unique() as f64 / values.len() as f64 } else { 0.0 };
            (share == 1.0 || (called_id && share > 0.9)).then_some(ROW_ID)
        }
        _ => None,
    }
}

fn left_out(name: &str, why: &str) -> String {
    format!(
        "Left out {}: {why}. If it was known before the treatment, add --keep {}.",
        quoted(name),
        typed(name)
    )
}

/// The features that pass the checks, each as finite numbers or as the levels of a category.
pub fn check(
    table: &Table,
    candidates: &[Candidate],
    roles: &Roles,
    variables: &[&Variable],
    about: &mut Description,
) -> Result<Vec<Arc<Column>>> {
    let typed_column = |candidate: &Candidate| {
        let at = candidate.position;
        as_feature(table, &table.columns[at], roles.categorical[at] || Some(at) == roles.cluster)
    };
    // Collected first, so that the leftmost fault is the one reported.
    let columns: Vec<Result<_>> = candidates.par_iter().map(typed_column).collect();
    let columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
    let originals = copies::Originals::new(table, variables);
    let arms = overlap::Arms::new(variables);
    let verdict = |(candidate, column): (&Candidate, &Arc<Column>)| match candidate.standing {
        Standing::Kept => (None, None),
        Standing::Named => (originals.copied_by(column), None),
        Standing::Automatic => match originals.copied_by(column) {
            None => (None, arms.settled_by(column)),
            copy => (copy, None),
        },
    };
    let verdicts: Vec<_> = candidates.par_iter().zip(&columns).map(verdict).collect();

    let (mut features, mut faults) = (Vec::new(), Vec::new());
    for ((candidate, column), verdict) in candidates.iter().zip(columns).zip(verdicts) {
        let (name, argument) = (quoted(&column.name), typed(&column.name));
        match verdict {
            (None, None) => {
                about.notes.extend(column.note_on_codes());
                features.push(column);
            }
            (Some(how), _) if candidate.standing == Standing::Automatic => {
                about.notes.push(left_out(&column.name, &format!("it {how}")));
            }
            (Some(how), _) => faults.push(format!(
                "the feature {name} {how}, and would soak up the effect: take it out of -x, or \
                 vouch for it with --keep {argument}"
            )),
            (None, Some(how)) => faults.push(format!(
                "the feature {name} {how}. If it is a consequence, add --exclude {argument}; if \
                 it is a cause, add --keep {argument}"
            )),
        }
    }
    if !faults.is_empty() {
        faults.truncate(10);
        refuse!("{}", faults.join("\n"));
    }
    Ok(features)
}

fn as_feature(table: &Table, column: &Arc<Column>, categorical: bool) -> Result<Arc<Column>> {
    let as_levels =
        || Ok(Arc::new(column.with_values(Values::Text(column.categories()?.into_owned(), None))));
    match &column.values {
        Values::Text(..) if categorical => {}
        Values::Text(..) => column.check_doubt(&table.file_rows)?,
        Values::Numbers(values, _) => {
            column.finite_numbers(&table.file_rows)?;
            if (categorical || column.is_labelled()) && distinct(values, 3) > 2 {
                return as_levels();
            }
        }
        Values::Unusable(_) => return as_levels(),
    }
    Ok(column.clone())
}
