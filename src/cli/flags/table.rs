//! Options that say how to read a table and what its columns are for.

use clap::Args;

use super::set_given;
use crate::spec::DataSpec;

#[derive(Args, Clone)]
#[command(next_help_heading = "Table")]
pub struct TableFlags {
    /// The outcome's column
    #[arg(short = 'y', long, value_name = "COL")]
    outcome: Option<String>,
    /// The treatment's column
    #[arg(short = 'd', long, value_name = "COL")]
    treatment: Option<String>,
    /// Columns to control for; every list can be repeated and takes globs [default: all the other
    /// usable columns]
    #[arg(short = 'x', long, value_name = "A,B")]
    features: Option<Vec<String>>,
    /// Columns to leave out of the features
    #[arg(long, value_name = "A,B")]
    exclude: Option<Vec<String>>,
    /// Features to use although a check questions them
    #[arg(long, value_name = "A,B")]
    keep: Option<Vec<String>>,
    /// Numeric columns that are codes of categories
    #[arg(long, value_name = "A,B")]
    categorical: Option<Vec<String>>,
    /// Codes that stand for a missing value, such as 'income=-99,9999999', or income=none if all of
    /// its values are real; can be repeated
    #[arg(long, value_name = "COL=CODE")]
    missing: Option<Vec<String>>,
    /// Instruments, for --model pliv and late
    #[arg(short = 'z', long, value_name = "A,B")]
    instruments: Option<Vec<String>>,
    /// Add a column, such as 'lwage=log(wage)'; can be repeated
    #[arg(long, value_name = "NAME=EXPR")]
    derive: Option<Vec<String>>,
    /// Use only the rows that meet a condition, such as 'age >= 25'
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    filter: Option<String>,
    /// The treatment's level that counts as treated
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    treated: Option<String>,
    /// The treatment's level that counts as untreated
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    control: Option<String>,
    /// Cluster the standard errors and the folds by this column; none vouches that rows are
    /// independent
    #[arg(long, value_name = "COL")]
    cluster: Option<String>,
    /// Sampling weights
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// Also report effects by this category, or by this number's quantiles
    #[arg(long, value_name = "COL")]
    groups: Option<String>,
    /// Take the folds from this column
    #[arg(long, value_name = "COL")]
    fold_column: Option<String>,
    /// The worksheet of an Excel file
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The decimal mark, where the file leaves it open: . or ,
    #[arg(long, value_name = "MARK")]
    decimal: Option<char>,
}

impl TableFlags {
    /// Whether these options leave the outcome and the treatment as they are.
    pub fn keeps_roles(&self, data: &DataSpec) -> bool {
        self.outcome.as_ref().is_none_or(|name| *name == data.outcome)
            && self.treatment.as_ref().is_none_or(|name| *name == data.treatment)
    }

    pub fn apply(self, data: &mut DataSpec) {
        // What was left out on purpose stays out, unless the features are named afresh.
        if self.features.is_some() {
            data.exclude.clear();
        }
        data.exclude.extend(self.exclude.into_iter().flatten());
        data.missing.extend(self.missing.into_iter().flatten());
        data.derive.extend(
            self.derive
                .into_iter()
                .flatten()
                .filter(|new| !data.derive.contains(new))
                .collect::<Vec<_>>(),
        );
        set_given!(self => data; outcome, treatment, features, keep, categorical, instruments);
        set_given!(self => data; filter, treated, control, cluster, weights, groups, fold_column);
        set_given!(self => data; sheet, decimal);
    }
}
