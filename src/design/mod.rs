//! The rows of a fit as plain numbers, and what a reader needs to know about them.

mod encoding;
mod panel;
mod several;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use encoding::{Code, Cycle, Meaning, NewRows, Novel, Novelty, by_source};
pub use panel::{Cohort, NEVER, Observation, Panel, Schedule};
use serde::{Deserialize, Serialize};
pub use several::{MOST_EFFECTS, MOST_TREATMENTS, Names, Treatment};

use crate::error::{Result, refuse};
use crate::finding::Finding;
use crate::numeric::{Matrix, weighted_mean};

/// A category with more levels than this is kept as ids, and not as an indicator for each level.
pub const MOST_INDICATORS: usize = 50;
/// The fewest rows that a fit takes.
pub const FEWEST_ROWS: usize = 20;
/// Fewer rows than this cannot stand for one side of a comparison.
pub const FEWEST_ARM_ROWS: usize = 10;
/// The fewest rows that a fold may learn from.
pub const FEWEST_TRAINING_ROWS: usize = 10;
pub const MOST_FOLDS: usize = 100;
pub const MOST_GROUPS: usize = 100;

/// Every vector has one entry for each row of `features`.
#[derive(Clone, Debug, Default)]
pub struct Design {
    /// Encoded features: small categories as indicators, and an indicator for each feature with gaps.
    pub features: Matrix,
    /// For each encoded feature, the name of the table's column that it comes from.
    pub feature_sources: Vec<String>,
    /// For each encoded feature, `[offset, scale]`: the table's value is offset + scale × ours.
    pub feature_units: Vec<[f64; 2]>,
    pub categories: Vec<Category>,
    /// The categories' level means are removed from the held-out residuals. Otherwise their effects
    /// are only predicted, which suits propensities.
    pub sweeps: bool,
    pub outcome: Vec<f64>,
    /// Exactly 0 or 1 when the treatment is binary.
    pub treatment: Vec<f64>,
    /// Each is adjusted for the rest. Arms are an indicator each, with none for the control.
    pub other_treatments: Vec<Vec<f64>>,
    /// Each has the rows in which its outcome is known, and so is a design of its own.
    pub other_outcomes: Vec<Arc<Design>>,
    /// The place of an earlier outcome with the same rows, whose features and learners it shares.
    pub twin: Option<usize>,
    /// The outcome is 0 or 1, and is reported as risks.
    pub has_risks: bool,
    pub names: Names,
    pub instruments: Vec<Vec<f64>>,
    /// Positive sampling weights with a mean of one.
    pub weights: Option<Vec<f64>>,
    /// None, one way of clustering the rows, or two.
    pub clusters: Vec<Clusters>,
    /// The user's own folds, numbered from zero without gaps.
    pub folds: Option<Vec<u32>>,
    /// One for each column of `--groups`.
    pub groups: Vec<Groups>,
    /// From `--nuisances`: none, or one for each repeat.
    pub supplied: Vec<Supplied>,
    /// For a difference in differences.
    pub panel: Option<Panel>,
    /// Each row's number in the file, as messages and predictions show it.
    pub file_rows: Vec<u64>,
}

/// Fixed effects, or a feature with many levels.
#[derive(Clone, Debug, PartialEq)]
pub struct Category {
    /// The name of the table's column.
    pub source: String,
    /// Each below `count`.
    pub ids: Vec<u32>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clusters {
    /// Numbered from zero without gaps.
    pub ids: Vec<u32>,
    pub count: usize,
    /// Set when a categorical feature is nested in the clusters. Folds of whole clusters would
    /// then leave every held-out level unseen, so folds split each cluster instead.
    pub split_within: bool,
}

impl Clusters {
    /// How many of them some rows fall in.
    pub fn count_among(&self, rows: impl Iterator<Item = u32>) -> usize {
        let mut seen = vec![false; self.count];
        rows.filter(|&row| !std::mem::replace(&mut seen[self.ids[row as usize] as usize], true))
            .count()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Groups {
    /// The name of the table's column.
    pub column: String,
    /// Indexes into `labels`.
    pub ids: Vec<u32>,
    pub labels: Vec<String>,
}

/// Held-out predictions that were made elsewhere, for every row.
#[derive(Clone, Debug)]
pub struct Supplied {
    /// Numbered from zero without gaps.
    pub folds: Vec<u32>,
    /// For each of the model's nuisances.
    pub values: Vec<Vec<f64>>,
}

impl Design {
    /// A design with no optional parts, whose rows are numbered from one.
    pub fn new(features: Matrix, treatment: Vec<f64>, outcome: Vec<f64>) -> Self {
        Self {
            feature_sources: (0..features.columns()).map(|j| format!("x{j}")).collect(),
            feature_units: vec![[0.0, 1.0]; features.columns()],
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

    /// Weighted, and for a panel over all its periods.
    pub fn outcome_mean(&self) -> f64 {
        match &self.panel {
            Some(own) => {
                weighted_mean(own.observations.iter().map(|own| (own.outcome, own.weight)))
            }
            None => {
                weighted_mean((0..self.rows()).map(|row| (self.outcome[row], self.weight(row))))
            }
        }
    }

    /// A repeat's folds, if they are the user's own.
    pub fn own_folds(&self, repeat: usize) -> Option<&Vec<u32>> {
        self.supplied.get(repeat).map(|own| &own.folds).or(self.folds.as_ref())
    }

    /// Both ways of clustering, if folds are to keep the clusters of both whole.
    pub fn crossed(&self) -> Option<&[Clusters; 2]> {
        self.clusters.as_array().filter(|ways| ways.iter().all(|way| !way.split_within))
    }

    /// An encoded feature's value, in the table's units.
    pub fn feature_value(&self, row: usize, feature: usize) -> f64 {
        let [offset, scale] = self.feature_units[feature];
        offset + scale * f64::from(self.features.row(row)[feature])
    }

    /// The table's column behind each encoded feature, and then behind each large category.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        let categories = self.categories.iter().map(|category| &category.source);
        self.feature_sources.iter().chain(categories).map(String::as_str)
    }

    /// The feature columns that a list flag names. An entry is one name, or several with commas.
    pub fn features_named(&self, entries: &[String]) -> Result<Vec<&str>> {
        let find = |name: &str| {
            self.sources()
                .find(|source| *source == name)
                .or_else(|| self.sources().find(|source| source.eq_ignore_ascii_case(name.trim())))
        };
        let mut found = Vec::new();
        for entry in entries {
            for name in if find(entry).is_some() {
                vec![entry.as_str()]
            } else {
                entry.split(',').collect()
            } {
                let Some(source) = find(name) else {
                    let nearest =
                        self.sources().min_by_key(|source| strsim::levenshtein(source, name));
                    refuse!(
                        "a benchmark must be one of the features, and {name:?} is not: the nearest is {:?}",
                        nearest.unwrap_or_default()
                    );
                };
                if !found.contains(&source) {
                    found.push(source);
                }
            }
        }
        Ok(found)
    }

    /// The same rows without a column of the table. Its values become a constant, so that the
    /// learners draw the same random numbers as before and differ by that column alone.
    pub fn without_feature(&self, name: &str) -> Result<Self> {
        let named = self.features_named(&[name.to_owned()])?;
        let dropped: Vec<bool> =
            self.feature_sources.iter().map(|source| named.contains(&source.as_str())).collect();
        let value = |row, j: usize| if dropped[j] { 0.0 } else { self.features.row(row)[j] };
        let features = Matrix::from_fn(self.rows(), dropped.len(), value);
        let mut short = Self { features, ..self.clone() };
        short.categories.retain(|category| !named.contains(&category.source.as_str()));
        Ok(short)
    }

    /// Some of the rows, without groups, other outcomes, supplied predictions or a panel.
    pub fn select(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        let renumber = |ids: &[u32]| renumbered(pick(ids, rows));
        Self {
            features: self.features.select(rows),
            feature_sources: self.feature_sources.clone(),
            feature_units: self.feature_units.clone(),
            categories: (self.categories.iter())
                .map(|Category { source, ids, count }| Category {
                    source: source.clone(),
                    ids: pick(ids, rows),
                    count: *count,
                })
                .collect(),
            sweeps: self.sweeps,
            outcome: pick(&self.outcome, rows),
            treatment: pick(&self.treatment, rows),
            other_treatments: self.other_treatments.iter().map(|own| pick(own, rows)).collect(),
            other_outcomes: Vec::new(),
            twin: None,
            has_risks: self.has_risks,
            names: self.names.clone(),
            instruments: self.instruments.iter().map(|values| pick(values, rows)).collect(),
            weights: self.weights.as_ref().map(|weights| pick(weights, rows)),
            clusters: Vec::from_iter(self.clusters.iter().map(|way| {
                let (ids, count) = renumber(&way.ids);
                Clusters { ids, count, ..*way }
            })),
            folds: self.folds.as_ref().map(|folds| renumber(folds).0),
            groups: Vec::new(),
            supplied: Vec::new(),
            panel: None,
            file_rows: pick(&self.file_rows, rows),
        }
    }
}

/// Ids numbered from zero without gaps, in the same order, and how many there are.
pub fn renumbered(ids: Vec<u32>) -> (Vec<u32>, usize) {
    let mut known = ids.clone();
    known.sort_unstable();
    known.dedup();
    (ids.iter().map(|id| known.partition_point(|other| other < id) as u32).collect(), known.len())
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
    /// The figures here are of the first outcome.
    #[serde(default)]
    pub other_outcomes: Vec<String>,
    #[serde(default)]
    pub other_treatments: Vec<String>,
    /// The treatment has more levels than the two that its first effect compares.
    #[serde(default)]
    pub has_arms: bool,
    pub instruments: Vec<String>,
    /// One for each of the design's instruments, of which a category gives several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub encoded_instruments: Vec<Treatment>,
    pub features: Vec<String>,
    /// The features that are fixed effects.
    #[serde(default)]
    pub absorbed: Vec<String>,
    /// The columns that the errors are clustered by, whether named or found.
    pub clusters: Vec<String>,
    /// For a difference in differences.
    #[serde(default)]
    pub schedule: Option<Schedule>,
    pub encoded_features: usize,
    /// One for each column of the design's features, in a fit with `--varying`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<Code>,
    pub rows: usize,
    /// Rows that passed the filter but lacked a value that the fit needs.
    pub dropped_rows: usize,
    /// Present when the treatment is binary.
    pub treatment_levels: Option<Levels>,
    /// Present when the outcome has two labels.
    pub outcome_levels: Option<Levels>,
    /// Weighted, over the rows that are used. Older runs lack it.
    #[serde(default)]
    pub outcome_mean: Option<f64>,
    /// What the file calls the columns that are used, if it describes them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// What was decided for the user, such as a column left out, and what to look into.
    pub findings: Vec<Finding>,
}

impl Description {
    /// With commas between, as are [`Self::treatments`].
    pub fn outcomes(&self) -> String {
        [std::slice::from_ref(&self.outcome), &self.other_outcomes].concat().join(", ")
    }

    pub fn treatments(&self) -> String {
        [std::slice::from_ref(&self.treatment), &self.other_treatments].concat().join(", ")
    }

    /// The columns that have any of the roles here.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        let lists = [
            &self.other_outcomes,
            &self.other_treatments,
            &self.instruments,
            &self.features,
            &self.clusters,
        ];
        let time = self.schedule.iter().map(|own| &own.time);
        [&self.outcome, &self.treatment].into_iter().chain(lists.into_iter().flatten()).chain(time)
    }

    /// As `--cluster` takes them.
    pub fn clustered_by(&self) -> Option<String> {
        (!self.clusters.is_empty()).then(|| self.clusters.join(","))
    }
}

/// The two values of a binary column, as the table writes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    pub zero: String,
    pub one: String,
}
