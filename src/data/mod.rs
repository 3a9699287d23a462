//! From a user's file to the numbers of a fit: read, profile, check and encode.

mod cells;
mod contents;
mod expression;
mod limits;
mod lost_roles;
pub mod nuisances;
mod periods;
mod prepare;
mod read;
mod samples;
mod survey;
mod table;
#[cfg(test)]
mod tests;

pub use contents::{Contents, fingerprint};
pub use expression::derived_name;
pub use limits::{check_fit_memory, check_memory, check_study_table, fit_bytes, most_abreast};
pub use lost_roles::leave_out_former;
pub use polars::prelude::DataFrame;
pub use prepare::{Prepared, encode_new_rows, prepare, regroup, viewed};
pub use read::{from_columns, from_frame, is_table, open, parts};
pub use samples::{SAMPLES, Sample};
pub use survey::{Spread, Survey, Tally, survey};
pub use table::{ColumnKind, Level, Profile, Table, select};

use crate::error::Result;
use crate::spec::{DataSpec, Method, Plan};

/// Opens and prepares a table, freeing each of its columns as soon as it is encoded.
pub fn load(spec: &DataSpec, plan: &Plan) -> Result<Prepared> {
    prepare(open(spec)?, spec, plan)
}

/// For the reading benchmark: loads a file with the columns `y` and `d`, and counts the cells of
/// its encoded features.
pub fn encoded_cells(file: &std::path::Path) -> Result<usize> {
    let (outcome, treatment) = ("y".into(), "d".into());
    let spec = DataSpec { file: file.into(), outcome, treatment, ..DataSpec::default() };
    Ok(load(&spec, &Method::default().check()?)?.design.features.values().len())
}
