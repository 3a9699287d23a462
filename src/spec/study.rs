//! The settings of a Monte Carlo study.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::plan::within;
use super::{Model, Plan};
use crate::error::{Result, refuse};

/// Where a study's tables come from.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StudyDesign {
    /// The paper's linear design, in which a minority of rows follows other slopes.
    #[default]
    Regimes,
    /// The paper's non-linear design.
    Curved,
    /// Households of the 401(k) sample, with simulated assets.
    #[serde(rename = "401k")]
    #[strum(serialize = "401k")]
    Pension,
    /// The features and treatment of the spec's own table, with a simulated outcome.
    Table,
}

impl StudyDesign {
    /// Whether the study draws on the rows of the spec's table.
    pub fn needs_rows(self) -> bool {
        matches!(self, Self::Pension | Self::Table)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Study {
    pub design: StudyDesign,
    /// The true effect. Default: 1, or for a user's table the effect estimated from it.
    pub theta: Option<f64>,
    pub trials: usize,
    /// Rows in each simulated table. Default: 2,000, or all the rows of a user's table.
    pub rows: Option<usize>,
}

impl Default for Study {
    fn default() -> Self {
        Self { design: StudyDesign::default(), theta: None, trials: 100, rows: None }
    }
}

impl Study {
    /// Returns the study with its defaults filled in.
    pub(super) fn check(&self, plan: &Plan) -> Result<Self> {
        within("trials", Some(self.trials), 2..=1_000_000)?;
        within("rows", self.rows, 50..=50_000_000)?;
        within("theta", self.theta, -1e15..=1e15)?;
        if plan.model != Model::Plr && !self.design.needs_rows() {
            refuse!(
                "the {} design has a continuous treatment and no instrument: use --model plr",
                self.design
            );
        }
        if plan.model.is_instrumented() {
            refuse!(
                "a study simulates no unobserved confounder for an instrument to remove: use --model plr, ate or att"
            );
        }
        let is_made_up = self.design != StudyDesign::Table;
        // The paper's tables have 2,000 rows.
        let (theta, rows) = is_made_up.then_some((1.0, 2000)).unzip();
        Ok(Self { theta: self.theta.or(theta), rows: self.rows.or(rows), ..*self })
    }
}
