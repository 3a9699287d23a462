//! A design with several outcomes or treatments, seen as one design for each effect.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Design, Groups, Levels};
use crate::words::quoted;

/// The most treatments, or arms besides the control.
pub const MOST_TREATMENTS: usize = 12;
pub const MOST_EFFECTS: usize = 200;

/// What the table calls a design's variables, which is untrusted text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    pub outcome: String,
    /// The treatment, and then the others. Arms share their column's name.
    pub treatments: Vec<Treatment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Treatment {
    pub name: String,
    /// Present when it is binary. An arm's are the control and itself.
    pub levels: Option<Levels>,
}

impl Names {
    pub fn has_arms(&self) -> bool {
        matches!(&self.treatments[..], [first, second, ..] if first.name == second.name)
    }

    /// A treatment's name, or an arm's level.
    pub fn of(&self, treatment: usize) -> &str {
        let Treatment { name, levels } = &self.treatments[treatment];
        levels.as_ref().filter(|_| self.has_arms()).map_or(name, |levels| &levels.one)
    }

    /// For a message.
    pub fn first_effect(&self) -> String {
        format!("the effect of {} on {}", quoted(self.of(0)), quoted(&self.outcome))
    }

    /// The levels that the first effect compares, if every row is in one arm of one column.
    pub fn compared(&self) -> Option<&Levels> {
        let first = self.treatments.first()?;
        first.levels.as_ref().filter(|_| self.has_arms() || self.treatments.len() == 1)
    }
}

impl Design {
    /// This design, and then that of each other outcome.
    pub fn outcomes(&self) -> impl Iterator<Item = &Self> + Clone {
        [self].into_iter().chain(self.other_outcomes.iter().map(|own| &**own))
    }

    pub fn treatments(&self) -> impl Iterator<Item = &Vec<f64>> + Clone {
        [&self.treatment].into_iter().chain(&self.other_treatments)
    }

    pub fn count_effects(&self) -> usize {
        (1 + self.other_outcomes.len()) * (1 + self.other_treatments.len())
    }

    /// The same outcome, with one of the treatments first. A model estimates that one's effect.
    pub fn led_by(&self, treatment: usize) -> Self {
        let mut led = Self { other_outcomes: Vec::new(), ..self.clone() };
        if let Some(other) = treatment.checked_sub(1) {
            std::mem::swap(&mut led.treatment, &mut led.other_treatments[other]);
            led.names.treatments.swap(0, treatment);
        }
        led
    }

    /// With other groups for each outcome.
    pub fn regrouped(&self, groups: &[Vec<Groups>]) -> Self {
        let mut design = Self { groups: groups[0].clone(), ..self.clone() };
        for (own, groups) in design.other_outcomes.iter_mut().zip(&groups[1..]) {
            Arc::make_mut(own).groups.clone_from(groups);
        }
        design
    }

    /// Whether each row is in one of many arms or among the controls. So it is for the levels of one
    /// column, and for several treatments of 0 and 1 of which no row has two.
    pub fn has_arms(&self) -> bool {
        let is_in_one = |row: usize| {
            let marks = self.treatments().map(|own| own[row]).filter(|&value| value != 0.0);
            marks.eq((self.arm_of(row) > 0).then_some(1.0))
        };
        let rows = || 0..self.rows();
        self.names.has_arms()
            || (!self.other_treatments.is_empty()
                && rows().all(is_in_one)
                && rows().any(|row| self.arm_of(row) == 0))
    }

    /// One for each row of the control, among many arms.
    pub fn controls(&self) -> Vec<f64> {
        (0..self.rows()).map(|row| f64::from(self.arm_of(row) == 0)).collect()
    }

    /// A row's arm, with zero for the control, where the treatments are arms or one binary column.
    pub fn arm_of(&self, row: usize) -> usize {
        self.treatments().position(|own| own[row] == 1.0).map_or(0, |at| at + 1)
    }

    /// Whether all that a learner of the treatments sees is the same in both.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let bits = |own: &Self| Vec::from_iter(own.features.values().iter().map(|x| x.to_bits()));
        self.panel.is_none()
            && (&self.file_rows, &self.feature_sources)
                == (&other.file_rows, &other.feature_sources)
            && (&self.categories, self.sweeps) == (&other.categories, other.sweeps)
            && (&self.clusters, &self.weights) == (&other.clusters, &other.weights)
            && self.treatments().eq(other.treatments())
            && bits(self) == bits(other)
    }
}
