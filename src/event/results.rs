//! The results of a fit and of a study. Every number in them is finite.

use serde::{Deserialize, Serialize};

use crate::finding::Kind;
use crate::infer::varying::Varying;
use crate::infer::{Analysis, Estimate, Leftover, Quality, Several, TwoStage};
use crate::spec::{Learner, Model, Penalty};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FitResult {
    pub model: Model,
    pub learner: Learner,
    /// The confidence level, such as 0.95.
    pub level: f64,
    /// Its warnings include those about γ and the learners.
    pub analysis: Analysis,
    /// Absent where γ does not apply.
    pub gamma: Option<ChosenGamma>,
    pub gamma_path: Vec<GammaPoint>,
    /// The same learner at γ = 0, with no correction.
    pub plain: Estimate,
    /// Absent where the bias was not measured.
    pub leftover: Option<Leftover>,
    /// The treatment's slope in a linear regression on it and the features, where one exists.
    pub ols: Option<Estimate>,
    /// The treatment's slope with no features.
    pub raw_gap: Estimate,
    /// What the learner predicts, such as "treatment" and "outcome".
    pub nuisances: Vec<String>,
    /// Empty when the learner has one member.
    pub members: Vec<MemberFit>,
    /// With several effects, or a binary outcome. All else here is of the first effect.
    pub several: Option<Several>,
    /// Present with `--varying`.
    #[serde(default)]
    pub varying: Option<Varying>,
    /// Present with instruments, except in older runs.
    #[serde(default)]
    pub two_stage: Option<TwoStage>,
}

impl FitResult {
    pub fn was_finished_early(&self) -> bool {
        self.analysis.findings.iter().any(|own| matches!(own.kind, Kind::FinishedEarly { .. }))
    }

    /// A difference in differences with no features, or with few units, learns nothing.
    pub fn has_learners(&self) -> bool {
        !self.nuisances.is_empty()
    }

    /// A difference in differences has none.
    pub fn raw_gap(&self) -> Option<Estimate> {
        self.analysis.over_time.is_none().then_some(self.raw_gap)
    }

    /// The figure of two-way fixed effects, beside a difference in differences.
    pub fn fixed_effects(&self) -> Option<Estimate> {
        self.analysis.over_time.as_ref()?.fixed_effects
    }

    pub fn is_corrected(&self) -> bool {
        self.leftover.as_ref().is_some_and(|leftover| leftover.applied)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChosenGamma {
    pub value: f64,
    pub penalty: Penalty,
    /// False when the user fixed it.
    pub tuned: bool,
    /// It was tuned by the meter of leftover bias, and the interval allows for what it did.
    #[serde(default)]
    pub by_meter: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GammaPoint {
    pub gamma: f64,
    pub penalty: Penalty,
    /// The networks' own estimate.
    pub networks: Estimate,
    /// The stack's estimate with the networks at this γ.
    pub stack: Option<Estimate>,
    /// The networks' own.
    pub quality: Quality,
    /// The paper's tuning score over its value at γ = 0. Lower is better.
    pub score: f64,
    /// How far the networks' own estimate lies from the corrected one.
    pub leftover: Option<Estimate>,
    /// The same for the stack's.
    pub stack_leftover: Option<Estimate>,
    /// The folds in which the penalty improved on the weights at γ = 0. The others keep those.
    pub moved_folds: Option<usize>,
}

impl GammaPoint {
    /// That of the run's own learner.
    pub fn estimate(&self) -> Estimate {
        self.stack.unwrap_or(self.networks)
    }

    /// The leftover bias in [`Self::estimate`].
    pub fn bias(&self) -> Option<Estimate> {
        self.stack_leftover.or(self.leftover)
    }
}

/// One learner of a stack. `weights` and `r2` follow [`FitResult::nuisances`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberFit {
    pub name: String,
    pub weights: Vec<f64>,
    /// Held-out R². Exactly zero, with no weight, for what it has not learned.
    pub r2: Vec<f64>,
    /// What this learner alone would give.
    pub alone: Option<Estimate>,
}

impl MemberFit {
    pub fn has_learned(&self, nuisance: usize) -> bool {
        self.weights[nuisance] != 0.0 || self.r2[nuisance] != 0.0
    }
}

/// One simulated table, fitted without and with coordination.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub index: usize,
    pub truth: f64,
    pub dml: TrialFit,
    pub cdml: TrialFit,
    pub gamma: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialFit {
    pub estimate: Estimate,
    /// Present where the true m and ℓ are known.
    pub terms: Option<BiasTerms>,
}

/// The bias theorem's terms, which sum to the bias that it predicts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BiasTerms {
    /// E[Δm·Δℓ] / (Var V + E[Δm²])
    pub correlated_errors: f64,
    /// −θ·E[Δm²] / (Var V + E[Δm²])
    pub shrinkage: f64,
}

/// Each [`Estimate`] here is a Monte Carlo average with its Monte Carlo error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyResult {
    pub truth: f64,
    pub trials: usize,
    pub level: f64,
    pub dml: Accuracy,
    pub cdml: Accuracy,
    /// C-DML's estimate less DML's, trial by trial.
    pub paired_difference: Estimate,
    /// C-DML's absolute error less DML's, trial by trial.
    pub paired_error_difference: Estimate,
    /// The share of trials that chose a γ above zero.
    pub coordinated_share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    pub bias: Estimate,
    pub rmse: Estimate,
    pub coverage: Estimate,
    pub terms: Option<BiasTerms>,
}

impl StudyResult {
    /// Summarises the trials so far; `None` for fewer than two.
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a Trial>, level: f64) -> Option<Self> {
        let trials: Vec<&Trial> = trials.into_iter().collect();
        let truth = trials.get(1)?.truth;
        let average = |of: &dyn Fn(&Trial) -> f64| {
            let values: Vec<f64> = trials.iter().map(|trial| of(trial)).collect();
            let se = (crate::numeric::variance(&values) / (values.len() - 1) as f64).sqrt();
            Estimate::new(crate::numeric::mean(&values), se)
        };
        let accuracy = |fit: fn(&Trial) -> &TrialFit| {
            let error = |trial: &Trial| fit(trial).estimate.theta - truth;
            let squared = average(&|trial| error(trial).powi(2));
            let rmse = squared.theta.sqrt();
            let term = |of: fn(BiasTerms) -> f64| average(&|t| fit(t).terms.map_or(0.0, of)).theta;
            Accuracy {
                bias: average(&error),
                rmse: Estimate::new(rmse, squared.se / (2.0 * rmse).max(f64::MIN_POSITIVE)),
                coverage: average(&|trial| {
                    let [low, high] = fit(trial).estimate.interval(level);
                    f64::from((low..=high).contains(&truth))
                }),
                terms: fit(trials[0]).terms.map(|_| BiasTerms {
                    correlated_errors: term(|terms| terms.correlated_errors),
                    shrinkage: term(|terms| terms.shrinkage),
                }),
            }
        };
        let miss = |fit: &TrialFit| (fit.estimate.theta - truth).abs();
        Some(Self {
            truth,
            trials: trials.len(),
            level,
            dml: accuracy(|trial| &trial.dml),
            cdml: accuracy(|trial| &trial.cdml),
            paired_difference: average(&|t| t.cdml.estimate.theta - t.dml.estimate.theta),
            paired_error_difference: average(&|t| miss(&t.cdml) - miss(&t.dml)),
            coordinated_share: average(&|t| f64::from(t.gamma.is_some_and(|gamma| gamma > 0.0)))
                .theta,
        })
    }
}
