//! What was noticed about a table or a fit, as plain values. Only `report` turns them into words.

use serde::{Deserialize, Serialize};
use strum::Display;

/// Names and labels are the table's own, so they are untrusted text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub columns: Vec<String>,
    /// Settings that would change it, each as its name and a value, which may be empty.
    pub remedy: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A check that had nothing to test, and so could not fail.
    Skipped,
    Passed,
    /// Something that was decided for the user.
    Note,
    Failed,
    /// It puts the interval itself in doubt. A check with this severity has failed too.
    Warning,
}

/// What a check looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Trends,
    Leftover,
    Linearity,
    Residuals,
    Overlap,
    Influence,
    Folds,
    Attrition,
    Instruments,
}

/// The part that a column plays in the estimate.
#[derive(Clone, Copy, Debug, PartialEq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Outcome,
    Treatment,
    Instrument,
}

/// Each kind with its figures, in the order of the work: reading, values, rows, features, checks of
/// the fit, and doubts about its interval. `Worded` comes from a release that stored only words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Sheet { read: String, others: Vec<String> },
    Member { read: String, others: Vec<String> },
    NoHeader { row: u64 },
    Titles { header: u64 },
    UnitsRow { row: u64 },
    Footnotes { from: u64 },
    TotalsRow { row: u64, label: Option<String> },
    HiddenColumns,
    HiddenRows { rows: usize, read: bool },
    StoredAsText { as_amounts: bool },
    Spellings { example: [String; 2], joined: bool },
    Undefined { entry: String, rows: usize, first: u64 },
    TakenAsGap { values: Vec<String>, rows: usize, first: u64, wild: bool },
    LabelledAmount { code: f64, label: String },
    FewDoses { values: usize },
    InPercent,
    InDays,
    Incomplete { rows: usize },
    OtherLevels { rows: usize },
    Weightless { rows: usize },
    Singletons { clusters: usize },
    ConfoundedGaps { rows: usize },
    LostOutcomes { lost: [usize; 2], rows: [usize; 2], by_dose: bool },
    Panel,
    TwoByTwo,
    ClusteredByLevel,
    TimeBlocks { blocks: usize, correlation: f64 },
    FoldsSplitClusters,
    Memory { bytes: u64 },
    LeftOut(Cause),
    Restates { how: Restatement, part: Part },
    Confounds { by_level: bool },
    GapsFilled,
    SlopeIgnoresInstruments,
    NoLineAssumed,
    Curvature { positive: bool },
    EffectByPropensity,
    PoorPrediction { part: Part, r2: f64 },
    HeavyTails { part: Part, kurtosis: f64, positive: bool },
    WorseThanLeastSquares { part: Part, r2: f64, least_squares: f64 },
    SoundResiduals,
    Overlap { lone: f64, treated_only: bool, weighted: bool },
    Clipping { share: f64, clip: f64, is_too_wide: bool },
    Variation { left: f64 },
    Influence { one_row: bool, share: f64, weighted: bool, positive: bool },
    OneSplit,
    FoldsShareClusters,
    FoldAgreement { p: f64 },
    FewClusters { count: usize, effective: f64, smaller_arm: Option<usize> },
    SmallGroup { label: String, size: usize, clustered: bool },
    WeakInstruments { f: f64, empty_set: bool },
    SplitMatters { widening: f64 },
    GammaShift { errors: f64 },
    Leftover { bias: f64, se: f64, residue: Residue },
    Worded { topic: Option<Topic>, statement: String, advice: String },
    OverTime(PanelFact),
    CurveIsFitted,
    FinishedEarly { repeats: usize, planned: usize },
    ArmsApart,
    InstrumentsDisagree { p_value: f64 },
    LeakRemoved { bias: f64, se: f64 },
    MayLeak(Leak),
}

/// What was noticed about treatments that begin over time. Cohorts go by their labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PanelFact {
    Staggered { cohorts: usize },
    CrossSections,
    TreatedFromStart { units: usize, first: u64 },
    NoneNever { cohort: String, rows: usize },
    Unbalanced { gaps: usize, pools: bool },
    GroupsTreated,
    SharedShocks { growth: f64 },
    NeverCode { code: f64 },
    FeaturesVary,
    FeaturesDrift,
    LooksAhead,
    FewComparisons,
    SmallCohorts { cohorts: Vec<String> },
    LoneCohorts { cohorts: Vec<String>, borrows: bool },
    EmptyCells { cells: usize, cohort: String, period: String },
    Counterparts { lone: f64 },
    PreTrends { p: Option<f64> },
}

/// What became of the bias that the learners' correlated errors leave.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Residue {
    Undetected,
    /// None was found, and the correction was applied for its smaller error.
    Sharpened,
    Removed,
    /// A tuned γ lowered it.
    Coordinated,
    /// It was found, and only measured.
    Standing,
    /// There are signs of more than the correction reaches.
    Missed {
        size: f64,
        widened: bool,
    },
}

/// Why one treatment's varying effect could not be kept out of another's estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Leak {
    /// One treatment nearly follows from the other and the features.
    Entangled,
    /// The effect varies with two features at once.
    ByPair,
    /// It varies in more ways than the rows can follow.
    Intricate,
}

/// Why a column is no feature.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    RowId,
    ClusterId,
    FreeText,
    Unusable,
    Constant,
    Repeat,
    /// It has one value in each level of some fixed effects.
    Absorbed,
    /// The outcome is made from it.
    Ingredient,
    /// It is made from the outcome or the treatment.
    Product,
}

/// How a feature restates a variable.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Restatement {
    Equal { percent: u8, rescaled: bool },
    Threshold,
    Monotone,
    Determines,
    Ranges,
}

impl Restatement {
    /// The rest of a sentence about the feature, which refusals need too.
    pub fn phrase(self, part: Part, name: &str) -> String {
        let original = format!("the {part} {}", crate::words::quoted(name));
        match self {
            Self::Equal { percent, rescaled } => {
                let scale = if rescaled { "another scale of " } else { "" };
                format!("equals {scale}{original} in {percent}% of rows")
            }
            Self::Threshold => format!("is a threshold of {original}"),
            Self::Monotone => format!("is a monotone function of {original}, or the reverse"),
            Self::Determines => format!("determines {original}: each level has one value of it"),
            Self::Ranges => format!("is {original} cut into ranges"),
        }
    }
}

impl Kind {
    pub fn with(self, severity: Severity) -> Finding {
        Finding { kind: self, severity, columns: Vec::new(), remedy: Vec::new() }
    }

    pub fn note(self) -> Finding {
        self.with(Severity::Note)
    }

    pub fn warning(self) -> Finding {
        self.with(Severity::Warning)
    }

    pub fn check(self, passed: bool) -> Finding {
        self.with(if passed { Severity::Passed } else { Severity::Failed })
    }
}

impl Finding {
    pub fn about(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns.extend(columns.into_iter().map(|name| name.as_ref().to_owned()));
        self
    }

    pub fn remedy(mut self, setting: &str, value: impl Into<String>) -> Self {
        self.remedy.push((setting.into(), value.into()));
        self
    }

    pub fn is_fault(&self) -> bool {
        self.severity >= Severity::Failed
    }

    /// Present for the result of a check.
    pub fn topic(&self) -> Option<Topic> {
        use Kind::*;
        Some(match self.kind {
            SlopeIgnoresInstruments
            | NoLineAssumed
            | Curvature { .. }
            | EffectByPropensity
            | CurveIsFitted
            | ArmsApart => Topic::Linearity,
            PoorPrediction { .. }
            | WorseThanLeastSquares { .. }
            | HeavyTails { .. }
            | SoundResiduals => Topic::Residuals,
            Overlap { .. } | Clipping { .. } | Variation { .. } => Topic::Overlap,
            Influence { .. } => Topic::Influence,
            OneSplit | FoldsShareClusters | FoldAgreement { .. } => Topic::Folds,
            OverTime(PanelFact::PreTrends { .. }) => Topic::Trends,
            OverTime(PanelFact::Counterparts { .. }) => Topic::Overlap,
            Leftover { .. } => Topic::Leftover,
            LostOutcomes { .. } => Topic::Attrition,
            WeakInstruments { empty_set: true, .. } | InstrumentsDisagree { .. } => {
                Topic::Instruments
            }
            Worded { topic, .. } => topic?,
            _ => return None,
        })
    }
}
