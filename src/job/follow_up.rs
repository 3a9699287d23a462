//! Questions to a finished fit.

use serde::{Deserialize, Serialize};

use crate::design::Groups;
use crate::error::{Result, refuse};
use crate::spec::{Penalty, Plan};

/// What can be asked of a finished fit that takes more training.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FollowUp {
    WhatIf {
        gamma: f64,
        penalty: Penalty,
    },
    Benchmark(String),
    /// For each outcome, the groups of each column.
    Groups(Vec<Vec<Groups>>),
    /// Those that are no longer stored.
    Predictions,
    /// The rows' effects and their model, where those are no longer stored.
    Effects,
}

impl FollowUp {
    pub fn check(&self, plan: &Plan) -> Result<()> {
        match self {
            Self::WhatIf { .. } if plan.gammas.is_empty() => {
                refuse!("this run has no γ: that takes --model plr with --learner stack or net")
            }
            Self::Benchmark(_) if !plan.model.has_benchmarks() => {
                refuse!("benchmarks work with --model plr, ate and att")
            }
            Self::Benchmark(_) if plan.trim.is_some() => {
                refuse!(
                    "this run has no benchmarks: a fit without a feature would --trim other rows"
                )
            }
            _ => Ok(()),
        }
    }
}
