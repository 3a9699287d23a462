//! Who benefits, as plain data that runs store and reports read. A `feature` is a place among the
//! encoded features, whose [`Code`](crate::design::Code)s say what it means.

use serde::{Deserialize, Serialize};

use crate::infer::Estimate;
use crate::numeric::Histogram;

/// How the effect varies between rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Varying {
    /// Of the test that the effect varies, which is that `rank_weighted` is above zero.
    pub p_value: f64,
    /// Whether the test rejects at the fit's level.
    pub found: bool,
    /// The mean height of `curve`. Absent where the rows do not determine it.
    pub rank_weighted: Option<Estimate>,
    /// For shares of the rows that are ranked first, how far their effect is above that of all.
    pub curve: Vec<(f64, Estimate)>,
    /// Five parts of the rows, from the lowest predicted effects to the highest.
    pub quintiles: Vec<Part>,
    /// Whom to treat.
    pub policy: Policy,
    /// The 5th, 50th and 95th percentile of the predicted effects.
    pub(crate) percentiles: [f64; 3],
    pub(crate) histogram: Histogram,
    /// The most important first. Empty unless `found`.
    pub(crate) modifiers: Vec<Modifier>,
    pub(crate) linear: Linear,
    /// Each learner's name and mean weight, the constant's first.
    pub(crate) members: Vec<(String, f64)>,
}

impl Varying {
    /// False where the learners ranked all rows alike.
    pub(crate) fn has_ranking(&self) -> bool {
        self.rank_weighted.is_some_and(|area| area.se > 0.0)
    }
}

/// Some of the rows, with their effect.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// How many there are.
    pub rows: usize,
    /// The mean of their predicted effects.
    pub predicted: f64,
    /// What their own outcomes show. Absent where they do not determine it.
    pub estimate: Option<Estimate>,
}

/// A column of the table that the effect depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Modifier {
    pub source: String,
    /// Its share in how far the predicted effects move when each column in turn is shuffled.
    pub importance: f64,
    pub profile: Vec<(Span, Part)>,
}

/// The rows whose feature is above one value, and at most another. With neither, it is missing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub feature: usize,
    pub above: Option<f64>,
    pub up_to: Option<f64>,
}

/// The best linear summary of the effect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    /// For each feature, the change in the effect for one of the table's units.
    pub slopes: Vec<(usize, Estimate)>,
    /// The levels that the others of their category are compared with.
    pub references: Vec<usize>,
    /// There were too many features, so one fold chose some and the others estimated their slopes.
    pub is_selected: bool,
}

/// A rule for whom to treat, with its held-out gains: means over all rows, net of the cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Policy {
    pub(crate) rule: Rule,
    /// The share of the rows that it treats.
    pub share: f64,
    /// Its gain over treating no one.
    pub over_no_one: Option<Estimate>,
    /// Its gain over treating everyone.
    pub over_everyone: Option<Estimate>,
    /// Its gain over treating as many rows at random.
    pub over_chance: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Treats this share of the rows, whichever they are.
    Any(f64),
    /// Treats the rows that meet all the conditions of some clause.
    Where(Vec<Vec<Condition>>),
    /// Spends a budget that no cut fits. It treats at random the first share of the rows that meet the
    /// condition, and the second of the others. Either the first is one, or the second is zero.
    Drawn(Condition, [f64; 2]),
}

impl Default for Rule {
    fn default() -> Self {
        Self::Any(0.0)
    }
}

/// A gap is never above a cut.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub feature: usize,
    /// In the table's units.
    pub cut: f64,
    pub is_above: bool,
}
