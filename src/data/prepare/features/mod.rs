//! Sorts the candidates into features, columns that are left out, and columns to ask about.

mod choice;
mod confounders;
mod copies;
pub mod exact;
mod overlap;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::choice::{Candidate, Standing, candidates, is_calendar};
pub use self::confounders::review;
use self::copies::Copy;
use super::roles::Roles;
use super::variable::{Variable, distinct};
use super::vocabulary;
use crate::data::table::{Column, Table, Values};
use crate::error::{Result, refuse};
use crate::finding::Cause;
use crate::words::{quoted, typed};

/// A candidate, as finite numbers or as the levels of a category.
pub struct Feature {
    pub candidate: Candidate,
    pub column: Arc<Column>,
    pub objection: Option<Objection>,
}

pub enum Objection {
    Presumed(Cause),
    Restates(Copy),
    /// It leaves no doubt about the treatment in many rows: the rest of a sentence about it.
    Settles(String),
}

pub fn examine(
    table: &Table,
    candidates: &[Candidate],
    roles: &Roles,
    variables: &[&Variable],
) -> Result<Vec<Feature>> {
    let originals = copies::Originals::new(table, variables);
    let arms = overlap::Arms::new(variables);
    let examine = |&candidate: &Candidate| {
        let (at, standing) = (candidate.position, candidate.standing);
        let own = &table.columns[at];
        let is_cluster = roles.clusters.contains(&at);
        // Clusters whose numbers decide the treatment may be ages or years, which confound it too.
        let is_amount = own.amounts().is_some() && !vocabulary::is_unit(&own.name);
        if let Some(doubt) = candidate.doubt {
            let how =
                (doubt == Cause::ClusterId && is_amount).then(|| arms.settled_by(own)).flatten();
            let objection = Some(how.map_or(Objection::Presumed(doubt), Objection::Settles));
            return Ok(Feature { candidate, column: own.clone(), objection });
        }
        // Clusters that are named as a feature are fixed effects, unless these fix the treatment.
        let are_effects = is_cluster && standing > Standing::Automatic && own.is_whole() && {
            let levels = as_levels(own)?;
            own.amounts().is_none() || originals.copied_by(&levels).is_none()
        };
        let column = as_feature(table, own, roles.categorical[at] || are_effects)?;
        let is_innocent = |copy: &Copy| match copy.is_near() {
            true => vocabulary::is_baseline(&column.name),
            false => column.amounts().is_some() && is_calendar(own) && !own.is_date(),
        };
        let copy = || originals.copied_by(&column).filter(|copy| !is_innocent(copy));
        let objection = match standing {
            Standing::Kept => None,
            Standing::Named => copy().map(Objection::Restates),
            Standing::Automatic => {
                copy().map(Objection::Restates).or_else(|| match is_cluster && !is_amount {
                    true => arms.settled_by(&column).map(|_| Objection::Presumed(Cause::ClusterId)),
                    false => arms.in_doubt(&column).map(Objection::Settles),
                })
            }
        };
        Ok(Feature { candidate, column, objection })
    };
    // Collected first, so that the leftmost fault is the one reported.
    let features: Vec<Result<Feature>> = candidates.par_iter().map(examine).collect();
    features.into_iter().collect()
}

/// A feature that would settle the treatment is no question where fixed effects hold all of it.
pub fn excuse_absorbed(features: &mut [Feature], is_held: impl Fn(&Column) -> bool) {
    for Feature { column, objection, .. } in features {
        if matches!(objection, Some(Objection::Settles(_))) && is_held(column) {
            *objection = Some(Objection::Presumed(Cause::Absorbed));
        }
    }
}

/// The columns that nothing speaks against.
pub fn accepted(features: &[Feature]) -> impl Iterator<Item = &Feature> {
    features.iter().filter(|feature| feature.objection.is_none())
}

/// Refuses the features that only the user can decide on.
pub fn ask(features: &[Feature]) -> Result<()> {
    let question = |Feature { candidate, column, objection }: &Feature| {
        let (name, argument) = (quoted(&column.name), typed(&column.name));
        Some(match objection.as_ref()? {
            Objection::Restates(copy) if candidate.standing == Standing::Named => format!(
                "the feature {name} {}, and would soak up the effect: take it out of -x, or, if it \
                 was known before the treatment, add --keep {argument}",
                copy.phrase()
            ),
            Objection::Settles(how) => format!(
                "the feature {name} {how}. If it is a consequence, add --exclude {argument}; if \
                 it is a cause, add --keep {argument}, and the estimate will rest on any rows where \
                 both arms occur{}",
                match column.amounts().is_some_and(|all| distinct(all, 10) == 10)
                    && column.is_whole()
                {
                    true => format!(
                        "; if its numbers mean nothing, and only name groups that were treated \
                         whole, add --exclude {argument} --cluster {argument}"
                    ),
                    false => String::new(),
                }
            ),
            _ => return None,
        })
    };
    let questions: Vec<String> = features.iter().filter_map(question).take(10).collect();
    if !questions.is_empty() {
        refuse!("{}", questions.join("\n"));
    }
    Ok(())
}

fn as_levels(column: &Column) -> Result<Arc<Column>> {
    Ok(Arc::new(column.as_levels()?))
}

pub fn as_feature(table: &Table, column: &Arc<Column>, categorical: bool) -> Result<Arc<Column>> {
    match &column.values {
        Values::Text(..) if categorical => {}
        Values::Text(..) => column.check_doubt(&table.file_rows)?,
        Values::Numbers(values, _) => {
            column.finite_numbers(&table.file_rows)?;
            if (categorical || column.is_labelled()) && distinct(values, 3) > 2 {
                return as_levels(column);
            }
        }
        Values::Unusable(_) => return as_levels(column),
    }
    Ok(column.clone())
}
