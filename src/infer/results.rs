//! What inference finds, as plain data that runs store and reports read.

use serde::{Deserialize, Deserializer, Serialize};

use super::{ConfidenceSet, Estimate, OverTime, Trimmed};
use crate::finding::Finding;
use crate::numeric::Histogram;

/// Weighted sums over held-out rows, which add up across folds to a provisional estimate.
/// The score is a·θ + b, and `squares` is Σψ² at each fold's own θ̂. v and u are the residuals of
/// the treatment and the outcome, and `dd` and `yy` are those columns' squares about their means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FoldSums {
    pub a: f64,
    pub b: f64,
    pub squares: f64,
    pub vv: f64,
    pub uv: f64,
    pub uu: f64,
    pub dd: f64,
    pub yy: f64,
}

impl FoldSums {
    /// `None` until the sums determine one.
    pub fn estimate(&self) -> Option<Estimate> {
        let (theta, se) = (-self.b / self.a, self.squares.sqrt() / self.a.abs());
        (theta.is_finite() && se.is_finite()).then_some(Estimate::new(theta, se))
    }

    pub fn quality(&self) -> Quality {
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        Quality {
            r2_outcome: share(self.yy - self.uu, self.yy),
            r2_treatment: share(self.dd - self.vv, self.dd),
            correlation: share(self.uv, self.uu.sqrt() * self.vv.sqrt()),
        }
    }
}

impl std::iter::Sum for FoldSums {
    fn sum<I: Iterator<Item = Self>>(folds: I) -> Self {
        folds.fold(Self::default(), |x, y| Self {
            a: x.a + y.a,
            b: x.b + y.b,
            squares: x.squares + y.squares,
            vv: x.vv + y.vv,
            uv: x.uv + y.uv,
            uu: x.uu + y.uu,
            dd: x.dd + y.dd,
            yy: x.yy + y.yy,
        })
    }
}

/// How well held-out rows were predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    pub r2_outcome: f64,
    pub r2_treatment: f64,
    /// corr(u, v), which a real effect makes non-zero.
    pub correlation: f64,
}

/// Everything inferred from held-out predictions, for one repeat or combined over repeats.
/// Every number is finite, since JSON holds no others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    /// The first effect.
    pub estimate: Estimate,
    /// Every effect, where there are several. Read it through [`Analysis::effects`].
    #[serde(default)]
    pub effects: Vec<JointEstimate>,
    /// Rows that the estimate is computed on.
    pub rows: usize,
    /// With two ways, the smaller of their counts.
    pub clusters: Option<usize>,
    /// The count of each way, where there are two.
    pub two_way_clusters: Option<[usize; 2]>,
    pub quality: Quality,
    /// One for each repeat.
    pub repeats: Vec<Estimate>,
    /// The folds of the repeat nearest the median, which `diagnostics` also describes.
    pub folds: Vec<FoldFit>,
    pub first_stage: Option<FirstStage>,
    pub average: Option<Average>,
    /// For each effect, one for each column of groups.
    #[serde(deserialize_with = "one_or_many")]
    pub groups: Vec<GroupEffects>,
    /// For a model of doses, one for each outcome.
    #[serde(default)]
    pub curves: Vec<DoseCurve>,
    pub trimmed: Option<Trimmed>,
    #[serde(default)]
    pub over_time: Option<OverTime>,
    pub sensitivity: Option<Sensitivity>,
    pub diagnostics: Diagnostics,
    /// The checks, and the doubts about the interval.
    pub findings: Vec<Finding>,
}

/// Results from before there could be several columns of groups have one, or null.
fn one_or_many<'de, D: Deserializer<'de>>(stored: D) -> Result<Vec<GroupEffects>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Many(Vec<GroupEffects>),
        One(Option<GroupEffects>),
    }
    if !stored.is_human_readable() {
        return Vec::deserialize(stored);
    }
    Ok(match Stored::deserialize(stored)? {
        Stored::Many(all) => all,
        Stored::One(only) => Vec::from_iter(only),
    })
}

impl Analysis {
    /// A lone effect's joint band and adjusted p-value are its own interval and p-value.
    pub fn effects(&self, level: f64) -> Vec<JointEstimate> {
        let Self { estimate, rows, .. } = *self;
        let (joint_band, p_adjusted) = (estimate.interval(level), Some(estimate.p_value()));
        let lone = JointEstimate { label: String::new(), rows, estimate, joint_band, p_adjusted };
        if self.effects.is_empty() { vec![lone] } else { self.effects.clone() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FoldFit {
    pub rows: usize,
    /// Absent where the fold alone does not determine one.
    pub estimate: Option<Estimate>,
    pub quality: Quality,
}

/// The average effect of a binary treatment, beside a slope that weights rows by their overlap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Average {
    pub estimate: Estimate,
    /// From the slope, beyond chance and by enough to matter.
    pub differs: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstStage {
    /// The robust F statistic of the instruments.
    pub f: f64,
    /// Present when the instruments are weak.
    pub anderson_rubin: Option<ConfidenceSet>,
    /// Empty in older runs.
    #[serde(default)]
    pub stages: Vec<Stages>,
    /// Present with more than one instrument.
    #[serde(default)]
    pub over_identification: Option<OverIdentification>,
}

/// What one instrument does, with the features and the other instruments held fixed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stages {
    /// Its effect on the treatment. Absent where the other instruments determine it.
    pub first: Option<Estimate>,
    /// Its effect on the outcome.
    pub reduced: Option<Estimate>,
}

/// Hansen's test that one effect suits all the instruments.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverIdentification {
    pub statistic: f64,
    pub freedom: usize,
    pub p_value: f64,
}

/// Two-stage least squares, in which the features enter as a line fitted to all rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TwoStage {
    pub estimate: Estimate,
    pub first_stage: FirstStage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GroupEffects {
    /// Empty in older runs, whose spec names it.
    #[serde(default)]
    pub column: String,
    /// The place, among the fit's effects, of the one that is taken apart.
    #[serde(default)]
    pub effect: usize,
    pub effects: Vec<JointEstimate>,
    /// Between the groups.
    #[serde(default)]
    pub differences: Vec<JointEstimate>,
    /// The p-value against equal effects in all groups.
    pub equality_p_value: f64,
}

/// The mean outcome if every row got the same dose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DoseCurve {
    /// The outcome's column.
    pub outcome: String,
    /// At rising doses, each with rows near it.
    pub points: Vec<DosePoint>,
}

/// One point of a [`DoseCurve`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DosePoint {
    /// The dose.
    pub at: f64,
    /// Doses with too few rows lie between it and the point before.
    pub follows_gap: bool,
    /// Its band holds at all the points at once.
    pub mean: JointEstimate,
}

impl DoseCurve {
    /// The runs of points with no gap between them.
    pub fn pieces(&self) -> impl Iterator<Item = &[DosePoint]> {
        self.points.chunk_by(|_, next| !next.follows_gap)
    }
}

/// One of several effects that are judged together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JointEstimate {
    /// Empty for the effect of the treatment as a whole.
    pub label: String,
    /// How many rows it is the effect on.
    pub rows: usize,
    /// The effect alone.
    pub estimate: Estimate,
    /// An interval that holds for all of them at once.
    pub joint_band: [f64; 2],
    /// Romano and Wolf's p-value. Runs of format 1 have none.
    pub p_adjusted: Option<f64>,
}

/// Exposure to an unobserved confounder, after Chernozhukov et al., "Long Story Short".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensitivity {
    pub sigma2: f64,
    pub nu2: f64,
    /// The share of both residual variances that a confounder must explain to bring θ̂ to zero.
    pub robustness_value: f64,
}

impl Sensitivity {
    /// The most that θ̂ can be off by: |ρ|·σν·√(c_y·c_d/(1 − c_d)).
    pub fn bias_bound(&self, c_y: f64, c_d: f64, rho: f64) -> f64 {
        rho.abs() * (self.sigma2 * self.nu2 * c_y * c_d / (1.0 - c_d)).sqrt()
    }

    /// The c_y at which the bound, which grows as √c_y, reaches a bias.
    pub fn c_y_for(&self, bias: f64, c_d: f64, rho: f64) -> f64 {
        (bias / self.bias_bound(1.0, c_d, rho)).powi(2)
    }
}

/// How strong a confounder an observed feature would be, had it been left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Benchmark {
    /// The table's column.
    pub feature: String,
    /// Its strength as a cause of the outcome.
    pub c_y: f64,
    /// Its strength as a cause of the treatment.
    pub c_d: f64,
    /// The estimate without the feature.
    pub without: Estimate,
    /// The bounds with their sampling error. Absent if that is unbounded, or errors are plain.
    pub interval: Option<[f64; 2]>,
}

/// Plot-sized summaries, so that a viewer never needs the rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
    /// (v, u) for a sample of rows.
    pub scatter: Vec<[f64; 2]>,
    /// The slope of u on v over all rows.
    pub slope: f64,
    pub treatment_residuals: Histogram,
    pub outcome_residuals: Histogram,
    /// Present when the treatment, or the instrument of `late`, is binary.
    pub overlap: Option<Overlap>,
    /// The rows that move θ̂ most, largest first.
    pub influential: Vec<Influence>,
}

/// Propensities in each arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    pub control: Histogram,
    pub treated: Histogram,
    pub clipped: usize,
    /// The clip that was used. In runs of format 1 the plan has it.
    pub clip: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Influence {
    pub file_row: u64,
    /// How θ̂ would change without the row.
    pub shift: f64,
    /// The row's share of the variance of θ̂.
    pub variance_share: f64,
}
