//! Turns a table and the roles of its columns into a design, or says why it cannot.

mod copies;
mod encode;
mod exact;
mod features;
mod groups;
mod overlap;
mod roles;
mod sampling;
mod variable;

use self::features::Candidate;
use self::roles::Roles;
use self::variable::Variable;
use super::cells::listed;
use super::table::Table;
use super::{expression, limits};
use crate::design::{Description, Design, FEWEST_ROWS};
use crate::error::{Result, refuse};
use crate::spec::{DataSpec, Plan};
use crate::words::counted;

#[derive(Clone, Debug)]
pub struct Prepared {
    pub design: Design,
    pub description: Description,
}

pub fn prepare(mut table: Table, spec: &DataSpec, plan: &Plan) -> Result<Prepared> {
    let derived = expression::derive(&mut table, &spec.derive)?;
    let mut about = Description {
        table: table.name.clone(),
        notes: table.notes.clone(),
        warnings: derived.iter().filter_map(|column| column.warning.clone()).collect(),
        ..Description::default()
    };
    let roles = Roles::find(&table, spec)?;
    // Before any row is dropped, which would leave gaps in a row id.
    let candidates = features::candidates(&table, spec, &roles, &derived, &mut about)?;
    if let Some(condition) = &spec.filter {
        expression::filter(&mut table, condition)?;
    }
    variable::keep_compared_levels(&mut table, roles.treatment, spec, &mut about)?;
    assemble(table, spec, plan, &roles, &candidates, about)
}

fn assemble(
    mut table: Table,
    spec: &DataSpec,
    plan: &Plan,
    roles: &Roles,
    candidates: &[Candidate],
    mut about: Description,
) -> Result<Prepared> {
    drop_incomplete_rows(&mut table, roles, &mut about)?;
    let before = about.clone();
    let treatment = Variable::treatment(&table, roles, spec, &mut about)?;
    let outcome = Variable::outcome(&table, roles.outcome, &mut about)?;
    let instrument = |&at: &usize| Variable::instrument(&table, at);
    let instruments = roles.instruments.iter().map(instrument).collect::<Result<Vec<_>>>()?;
    let weights = roles.weights.map(|at| sampling::weights(&table, at)).transpose()?;
    let folds = roles.folds.map(|at| sampling::folds(&table, at)).transpose()?;
    let groups =
        roles.groups.map(|at| groups::groups(&table, at, roles.categorical[at])).transpose()?;

    let variables: Vec<&Variable> =
        [&outcome, &treatment].into_iter().chain(&instruments).collect();
    let features = features::check(&table, candidates, roles, &variables, &mut about)?;
    let clusters = roles
        .cluster
        .map(|at| sampling::clusters(&table, at, &features, &mut about))
        .transpose()?;
    if let Some(note) =
        clusters.as_ref().and_then(|clusters| sampling::drop_singletons(&mut table, clusters))
    {
        drop(features);
        let notes = [before.notes, vec![note]].concat();
        return assemble(table, spec, plan, roles, candidates, Description { notes, ..before });
    }
    let file_rows = table.file_rows.to_vec();
    drop(table);
    let encoded = encode::encode(features, file_rows.len(), &mut about)?;
    exact::check(&encoded, &treatment)?;

    about.rows = file_rows.len();
    (about.outcome, about.outcome_levels) = (outcome.name, outcome.levels);
    (about.treatment, about.treatment_levels) = (treatment.name, treatment.levels);
    about.instruments = instruments.iter().map(|instrument| instrument.name.clone()).collect();
    let design = Design {
        features: encoded.matrix,
        feature_sources: encoded.sources,
        feature_units: encoded.units,
        categories: encoded.categories,
        outcome: outcome.values,
        treatment: treatment.values,
        instruments: instruments.into_iter().map(|instrument| instrument.values).collect(),
        weights,
        clusters,
        folds,
        groups,
        file_rows,
    };
    let bytes = limits::fit_bytes(&design, plan);
    if bytes > 1_000_000_000 {
        about.notes.push(format!("The fit needs about {} of memory.", limits::gigabytes(bytes)));
    }
    Ok(Prepared { design, description: about })
}

fn drop_incomplete_rows(table: &mut Table, roles: &Roles, about: &mut Description) -> Result<()> {
    let needed: Vec<usize> =
        [roles.outcome, roles.treatment].into_iter().chain(roles.instruments.clone()).collect();
    let mut gapped = Vec::new();
    // Without the dropped rows a column may read as numbers, and show new gaps such as "None".
    loop {
        let mut complete = vec![true; table.rows()];
        for column in needed.iter().map(|&at| &table.columns[at]) {
            for row in (0..table.rows()).filter(|&row| column.is_missing(row)) {
                complete[row] = false;
                if !gapped.contains(&column.name) {
                    gapped.push(column.name.clone());
                }
            }
        }
        match table.retain(|row| complete[row]) {
            0 => break,
            dropped => about.dropped_rows += dropped,
        }
    }
    let lost =
        format!("{} lacked a value of {}", counted(about.dropped_rows, "row"), listed(&gapped));
    if let Some(at) = roles.weights {
        sampling::drop_weightless_rows(table, at, about)?;
    }
    if table.rows() < FEWEST_ROWS {
        let cause = if gapped.is_empty() { String::new() } else { format!(" ({lost})") };
        refuse!(
            "too few rows: {} can be used{cause}, and a fit needs at least {FEWEST_ROWS}",
            table.rows()
        );
    }
    if !gapped.is_empty() {
        about.notes.push(format!("Dropped: {lost}."));
    }
    Ok(())
}

/// Up to `count` rows, spread over the table. The steps vary, so that they do not fall in with
/// the period of a panel.
fn spread_rows(rows: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(rows);
    (0..count).map(move |at| {
        let (start, end) = (at * rows / count, (at + 1) * rows / count);
        start + (at.wrapping_mul(2_654_435_761) >> 12) % (end - start)
    })
}
