//! Settings that passed their checks, with the defaults filled in.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Activation, Learner, Method, Model, NetSettings, Penalty, Study};
use crate::design::MOST_FOLDS;
use crate::error::{Result, refuse};

const GAMMA_RANGE: RangeInclusive<f64> = 0.0..=1e6;

const GAMMA_GRID: [f64; 6] = [0.0, 0.1, 0.3, 1.0, 3.0, 10.0];

/// Made only by a check, and stored with its run under the keys that a spec has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Plan {
    pub model: Model,
    pub learner: Learner,
    /// The paper's set-up: its networks and optimiser, no centring, and one split of which only
    /// the first half is held out.
    pub paper: bool,
    /// The values that γ is chosen from, rising. One value fixes it. Empty where γ does not apply.
    #[serde(rename = "gamma")]
    pub gammas: Vec<f64>,
    pub penalty: Penalty,
    /// Ignored when the design brings its own folds.
    pub folds: usize,
    pub repeats: usize,
    pub seed: u64,
    pub clip: f64,
    /// A share, such as 0.95.
    pub level: f64,
    pub benchmark: Vec<String>,
    pub net: NetPlan,
    /// Its `theta` and `rows` are `None` only where they come from the user's table.
    pub study: Option<Study>,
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
        let (model, paper) = (self.model, self.preset.is_some());
        let learner = self.learner.unwrap_or(if paper { Learner::Net } else { Learner::Stack });
        if paper && (model != Model::Plr || learner != Learner::Net || self.folds.is_some()) {
            refuse!(
                "--preset paper fixes the model, the learner and the split: drop --model, --learner and --folds"
            );
        }
        if !learner.has_networks() && self.net != NetSettings::default() {
            refuse!(
                "--learner {learner} has no networks: drop the network settings, or use --learner net"
            );
        }
        if !self.benchmark.is_empty() && model.is_instrumented() {
            refuse!("--benchmark works with --model plr, ate and att, not with {model}");
        }
        let level = self.level.map(|level| if level > 1.0 { level / 100.0 } else { level });
        Ok(Plan {
            model,
            learner,
            paper,
            gammas: self.gammas(learner)?,
            penalty: self.penalty.unwrap_or(if paper {
                Penalty::Product
            } else {
                Penalty::Covariance
            }),
            folds: within("folds", self.folds, 2..=MOST_FOLDS)?.unwrap_or(if paper {
                2
            } else {
                5
            }),
            repeats: within("repeats", self.repeats, 1..=1000)?.unwrap_or(1),
            // TOML's integers are signed, and every run stores its spec.
            seed: within("seed", Some(self.seed), 0..=i64::MAX as u64)?.unwrap_or_default(),
            clip: within("clip", self.clip, 0.0..=0.4)?.unwrap_or(0.01),
            level: within("level", level, 0.5..=0.9999)?.unwrap_or(0.95),
            benchmark: self.benchmark.clone(),
            net: self.net.check(paper)?,
            study: None,
        })
    }

    fn gammas(&self, learner: Learner) -> Result<Vec<f64>> {
        let asked = self.gamma.is_some() || self.penalty.is_some();
        if asked && self.model != Model::Plr {
            refuse!("γ belongs to --model plr: drop --gamma and --penalty for {}", self.model);
        }
        if asked && !learner.has_networks() {
            refuse!(
                "γ coordinates networks, and --learner {learner} has none: drop --gamma and --penalty"
            );
        }
        if self.model != Model::Plr || !learner.has_networks() {
            return Ok(Vec::new());
        }
        let given = self.gamma.as_deref().unwrap_or(&GAMMA_GRID);
        if !(1..=100).contains(&given.len()) {
            refuse!("--gamma takes from 1 to 100 values, not {}", given.len());
        }
        given.iter().try_for_each(|&gamma| within("gamma", Some(gamma), GAMMA_RANGE).map(drop))?;
        let mut gammas =
            given.iter().map(|&gamma| check_gamma(gamma)).collect::<Result<Vec<_>>>()?;
        gammas.sort_by(f64::total_cmp);
        gammas.dedup();
        Ok(gammas)
    }
}

impl NetPlan {
    /// The hidden layers' widths, which in the paper follow the number of features.
    pub fn hidden(&self, features: usize) -> Vec<usize> {
        self.layers.clone().unwrap_or(vec![(features / 2).max(1), (features / 4).max(1)])
    }
}

impl NetSettings {
    fn check(&self, paper: bool) -> Result<NetPlan> {
        let layers = self.layers.as_deref().unwrap_or_default();
        if layers.len() > 8 {
            refuse!("--layers takes at most 8 widths, not {}", layers.len());
        }
        for &width in layers {
            within("layers", Some(width), 1..=2048)?;
        }
        let (activation, rate, epochs) = if paper {
            (Activation::LeakyRelu, 0.01, 2000)
        } else {
            (Activation::Smooth, 0.015, 500)
        };
        Ok(NetPlan {
            layers: self.layers.clone().or((!paper).then(|| vec![32, 32])),
            activation: self.activation.unwrap_or(activation),
            rate: within("rate", self.rate, 1e-6..=10.0)?.unwrap_or(rate),
            epochs: within("epochs", self.epochs, 1..=10_000_000)?.unwrap_or(epochs),
            patience: within("patience", self.patience, 1..=10_000_000)?,
            batch_size: within("batch-size", self.batch_size, 2..=65_536)?,
            weight_decay: within("weight-decay", self.weight_decay, 0.0..=100.0)?,
        })
    }
}

/// Returns a usable γ, with −0 made 0.
pub fn check_gamma(gamma: f64) -> Result<f64> {
    if !GAMMA_RANGE.contains(&gamma) {
        refuse!("γ must be from 0 to {}, not {gamma}", GAMMA_RANGE.end());
    }
    Ok(gamma.abs())
}

pub(super) fn within<T: PartialOrd + Display>(
    flag: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<Option<T>> {
    match value {
        Some(value) if !range.contains(&value) => {
            refuse!("--{flag} must be from {} to {}, not {value}", range.start(), range.end())
        }
        value => Ok(value),
    }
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
