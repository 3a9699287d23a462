//! Settings that passed their checks, with the defaults filled in.

use serde::{Deserialize, Serialize};

use super::method::{MOST_GAMMA, without_gamma, without_meter};
use super::{
    Activation, Base, Comparison, Errors, Learner, Method, Model, NetSettings, OnLeftover, Penalty,
    Setting, Spec, Study, SweepPlan,
};
use crate::error::{Result, refuse};

const GAMMA_GRID: &[f64] = &[0.0, 1.0, 3.0, 10.0, 30.0];
/// The published penalties pull on the effect itself, and so take hold sooner.
const PUBLISHED_GRID: &[f64] = &[0.0, 0.1, 0.3, 1.0, 3.0, 10.0];

/// Made only by a check, and stored with its run under the keys that a spec has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Plan {
    pub model: Model,
    #[serde(default)]
    pub comparison: Comparison,
    #[serde(default)]
    pub anticipation: usize,
    #[serde(default)]
    pub base: Base,
    pub learner: Learner,
    /// The paper's set-up: its networks and optimiser, no centring, and one split of which only
    /// the first half is held out.
    pub paper: bool,
    /// The values that γ is chosen from, rising. One value fixes it. Empty where γ does not apply.
    #[serde(rename = "gamma")]
    pub gammas: Vec<f64>,
    pub penalty: Penalty,
    #[serde(default)]
    pub leftover: OnLeftover,
    /// Ignored when the design brings its own folds.
    pub folds: usize,
    pub repeats: usize,
    pub seed: u64,
    /// `None` follows the size of the smaller arm.
    pub clip: Option<f64>,
    /// Rows whose propensities are nearer than this to 0 or 1 are left out of the estimate.
    pub trim: Option<f64>,
    pub errors: Errors,
    /// A share, such as 0.95.
    pub level: f64,
    pub benchmark: Vec<String>,
    #[serde(default)]
    pub varying: bool,
    pub cost: Option<f64>,
    pub budget: Option<f64>,
    pub net: NetPlan,
    /// Its `theta` and `rows` are `None` only where they come from the user's table.
    pub study: Option<Study>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<SweepPlan>,
}

/// The networks' settings. Those that are `None` follow the size of each fold's training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct NetPlan {
    pub layers: Option<Vec<usize>>,
    pub activation: Activation,
    pub rate: f64,
    pub epochs: usize,
    pub patience: Option<usize>,
    pub batch_size: Option<usize>,
    pub weight_decay: Option<f64>,
}

impl Method {
    pub(crate) fn check(&self) -> Result<Plan> {
        let mut spec = Spec { method: self.clone(), ..Spec::default() };
        spec.method.level = self.level.map(|level| if level > 1.0 { level / 100.0 } else { level });
        Setting::all().try_for_each(|setting| setting.check(&spec))?;
        let paper = self.preset.is_some();
        let penalty = self.penalty.unwrap_or(match (&self.gamma, self.leftover) {
            _ if paper => Penalty::Product,
            (None, None | Some(OnLeftover::Correct | OnLeftover::Measure)) => Penalty::Errors,
            _ => Penalty::Covariance,
        });
        let gammas = self.gamma.as_deref().unwrap_or(penalty.grid());
        if !(1..=100).contains(&gammas.len()) {
            refuse!("--gamma takes from 1 to 100 values, not {}", gammas.len());
        }
        if let Some(layers) = self.net.layers.as_ref().filter(|layers| layers.len() > 8) {
            refuse!("--layers takes at most 8 widths, not {}", layers.len());
        }
        if self.learner == Some(Learner::Supplied) && self.nuisances.is_none() {
            refuse!("--learner supplied needs predictions: name their file with --nuisances");
        }
        if let Some(cost) = self.cost.filter(|cost| !cost.is_finite()) {
            refuse!("--cost must be a finite number, not {cost}");
        }
        // TOML's integers are signed, and every run stores its spec.
        if i64::try_from(self.seed).is_err() {
            refuse!("--seed must be from 0 to {}, not {}", i64::MAX, self.seed);
        }
        let mut gammas: Vec<f64> = gammas.iter().map(|gamma| gamma.abs()).collect();
        gammas.sort_by(f64::total_cmp);
        gammas.dedup();
        let learner = if paper { Learner::Net } else { self.chosen_learner() };
        // Correcting would undo a γ that the user insists on.
        let usual = match learner {
            _ if without_meter(&spec).is_some() => OnLeftover::Ignore,
            Learner::Stack if gammas[0] == 0.0 => OnLeftover::Correct,
            _ => OnLeftover::Measure,
        };
        let leftover = self.leftover.unwrap_or(usual);
        // No γ can improve on removing the bias, so a path is then trained only if it is asked for.
        let is_asked = self.gamma.is_some() || self.penalty.is_some();
        if leftover == OnLeftover::Correct && learner == Learner::Stack && !is_asked {
            gammas.truncate(1);
        }
        Ok(Plan {
            model: self.model,
            comparison: self.comparison(),
            anticipation: self.anticipation(),
            base: self.base(),
            learner,
            leftover,
            paper,
            gammas: if without_gamma(&spec).is_some() { Vec::new() } else { gammas },
            penalty,
            folds: if paper { 2 } else { self.folds() },
            repeats: self.repeats(),
            seed: self.seed,
            clip: self.clip,
            trim: self.trim,
            errors: self.errors(),
            level: spec.method.level(),
            benchmark: self.benchmark.clone(),
            varying: self.varying,
            cost: self.cost,
            budget: self.budget,
            net: self.net.plan(paper),
            study: None,
            sweep: None,
        })
    }
}

impl Penalty {
    /// The values of γ that are usually tried.
    pub(crate) fn grid(self) -> &'static [f64] {
        if self == Self::Errors { GAMMA_GRID } else { PUBLISHED_GRID }
    }
}

impl Plan {
    /// What the run is, unless it is a single fit.
    pub(crate) fn of_many_fits(&self) -> Option<&'static str> {
        (self.study.as_ref().map(|_| "simulation study")).or(self.sweep.as_ref().map(|_| "sweep"))
    }

    /// Whether the correction stands behind a stack, so that no one learner has to be at its best.
    pub(crate) fn is_corrected_stack(&self) -> bool {
        self.learner == Learner::Stack && self.leftover == OnLeftover::Correct
    }

    /// Whether γ is chosen by the meter of leftover bias, and not by the paper's score.
    pub(crate) fn tunes_by_meter(&self) -> bool {
        self.gammas.len() > 1 && self.has_meter()
    }

    /// Whether each γ is judged by that meter.
    pub(crate) fn has_meter(&self) -> bool {
        self.leftover != OnLeftover::Ignore && !self.paper
    }
}

impl NetPlan {
    pub fn usual() -> Self {
        NetSettings::default().plan(false)
    }

    /// The hidden layers' widths, which in the paper follow the number of features.
    pub fn hidden(&self, features: usize) -> Vec<usize> {
        self.layers.clone().unwrap_or(vec![(features / 2).max(1), (features / 4).max(1)])
    }
}

impl NetSettings {
    fn plan(&self, paper: bool) -> NetPlan {
        let (layers, activation, rate, epochs) = if paper {
            (None, Activation::LeakyRelu, 0.01, 2000)
        } else {
            (Some(self.layers()), self.activation(), self.rate(), self.epochs())
        };
        NetPlan {
            layers: self.layers.clone().or(layers),
            activation: self.activation.unwrap_or(activation),
            rate: self.rate.unwrap_or(rate),
            epochs: self.epochs.unwrap_or(epochs),
            patience: self.patience,
            batch_size: self.batch_size,
            weight_decay: self.weight_decay,
        }
    }
}

/// Returns a usable γ, with −0 made 0.
pub fn check_gamma(gamma: f64) -> Result<f64> {
    if !(0.0..=MOST_GAMMA).contains(&gamma) {
        refuse!("γ must be from 0 to {MOST_GAMMA}, not {gamma}");
    }
    Ok(gamma.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_settings_are_refused_by_name() {
        for (toml, cause) in [
            ("gamma = [-1.0]", "--gamma must be from 0"),
            ("gamma = [nan]", "not NaN"),
            ("model = 'ate'\ngamma = [1.0]", "belongs to --model plr"),
            ("learner = 'lasso'\ngamma = [1.0]", "has none"),
            ("folds = 1", "--folds"),
            ("preset = 'paper'\nlearner = 'boost'", "--preset paper"),
            ("net.layers = [0]", "--layers"),
        ] {
            let error = toml::from_str::<Method>(toml).unwrap().check().unwrap_err().to_string();
            assert!(error.contains(cause), "{toml}: {error}");
        }
    }

    #[test]
    fn a_level_may_be_a_percentage() {
        assert_eq!(Method { level: Some(90.0), ..Method::default() }.check().unwrap().level, 0.9);
    }
}
