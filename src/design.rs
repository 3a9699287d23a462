//! The rows of a fit as plain numbers, and what a reader needs to know about them.

use serde::{Deserialize, Serialize};

use crate::numeric::Matrix;

/// Every vector has one entry for each row of `features`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Design {
    /// Encoded features: categories as indicators, and an indicator for each feature with gaps.
    /// Stored apart from the rest, as raw bytes, because it is most of the size.
    #[serde(skip)]
    pub features: Matrix,
    /// For each encoded feature, the name of the table's column that it comes from.
    pub feature_sources: Vec<String>,
    /// For each encoded feature, what was subtracted from the table's values so that `f32` holds them.
    pub feature_offsets: Vec<f64>,
    pub outcome: Vec<f64>,
    /// Exactly 0 or 1 when the treatment is binary.
    pub treatment: Vec<f64>,
    pub instruments: Vec<Vec<f64>>,
    /// Positive sampling weights with a mean of one.
    pub weights: Option<Vec<f64>>,
    pub clusters: Option<Clusters>,
    /// The user's own folds, numbered from zero without gaps.
    pub folds: Option<Vec<u32>>,
    pub groups: Option<Groups>,
    /// Each row's number in the file, as messages and predictions show it.
    pub file_rows: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clusters {
    /// Numbered from zero without gaps.
    pub ids: Vec<u32>,
    pub count: usize,
    /// Set when a categorical feature is nested in the clusters. Folds of whole clusters would
    /// then leave every held-out level unseen, so folds split each cluster instead.
    pub split_within: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Groups {
    /// Indexes into `labels`.
    pub ids: Vec<u32>,
    pub labels: Vec<String>,
}

impl Design {
    /// A design with no optional parts, whose rows are numbered from one.
    pub fn new(features: Matrix, treatment: Vec<f64>, outcome: Vec<f64>) -> Self {
        Self {
            feature_sources: (0..features.columns()).map(|j| format!("x{j}")).collect(),
            feature_offsets: vec![0.0; features.columns()],
            file_rows: (1..=features.rows() as u64).collect(),
            features,
            treatment,
            outcome,
            ..Self::default()
        }
    }

    pub fn rows(&self) -> usize {
        self.outcome.len()
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }
}

pub fn is_binary(values: &[f64]) -> bool {
    values.iter().all(|&value| value == 0.0 || value == 1.0)
}

/// How a design came from its table. Names are the table's own, so they are untrusted text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The file's name without its folder.
    pub table: String,
    pub outcome: String,
    pub treatment: String,
    pub instruments: Vec<String>,
    pub features: Vec<String>,
    pub encoded_features: usize,
    pub rows: usize,
    /// Rows that passed the filter but lacked a value that the fit needs.
    pub dropped_rows: usize,
    /// Present when the treatment is binary.
    pub treatment_levels: Option<Levels>,
    /// Present when the outcome has two labels.
    pub outcome_levels: Option<Levels>,
    /// What was decided for the user, such as a column left out.
    pub notes: Vec<String>,
    /// What the user should look into.
    pub warnings: Vec<String>,
}

/// The two values of a binary column, as the table writes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    pub zero: String,
    pub one: String,
}
