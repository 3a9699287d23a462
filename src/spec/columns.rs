//! Which table to read, and the role of each column in it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Model, Plan};
use crate::error::{Result, refuse};

/// The table and its columns' roles. Each field is named after its `cdml fit` flag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DataSpec {
    /// A path, `-` for standard input, or `sample:NAME` for a built-in table.
    pub file: PathBuf,
    /// The worksheet of an Excel file.
    pub sheet: Option<String>,
    /// The decimal mark, for text that leaves it open.
    pub decimal: Option<char>,
    /// The outcome's column.
    pub outcome: String,
    /// The treatment's column.
    pub treatment: String,
    /// Names or globs. When empty, every other usable column is a feature.
    pub features: Vec<String>,
    /// Names or globs to leave out of the features.
    pub exclude: Vec<String>,
    /// Features to use although a check questions them.
    pub keep: Vec<String>,
    /// Numeric columns that are codes of categories.
    pub categorical: Vec<String>,
    /// Codes that stand for a missing value, each written `COLUMN=CODE[,CODE]`, or `COLUMN=none`.
    pub missing: Vec<String>,
    /// Instruments, for `pliv` and `late`.
    pub instruments: Vec<String>,
    /// New columns, each written `NAME=EXPRESSION`.
    pub derive: Vec<String>,
    /// A condition that rows must meet.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// The treatment's level that counts as treated.
    pub treated: Option<String>,
    /// The treatment's level that counts as untreated.
    pub control: Option<String>,
    /// The column whose values mark clusters of dependent rows, or `none` to vouch that there are none.
    pub cluster: Option<String>,
    /// The column of sampling weights.
    pub weights: Option<String>,
    /// The column that assigns rows to folds.
    pub fold_column: Option<String>,
    /// The column by which to report separate effects.
    pub groups: Option<String>,
}

impl DataSpec {
    pub(crate) fn check(&self, plan: &Plan) -> Result<()> {
        let model = plan.model;
        if self.outcome.is_empty() {
            refuse!("no outcome is chosen: name its column with -y");
        }
        if self.treatment.is_empty() {
            refuse!("no treatment is chosen: name its column with -d");
        }
        if model.is_instrumented() && self.instruments.is_empty() {
            refuse!("--model {model} needs an instrument: name its column with -z");
        }
        if !model.is_instrumented() && !self.instruments.is_empty() {
            refuse!("--model {model} takes no instrument: use --model pliv or --model late");
        }
        if self.groups.is_some() && !matches!(model, Model::Plr | Model::Ate) {
            refuse!("--groups works with --model plr and --model ate, not with {model}");
        }
        Ok(())
    }
}
