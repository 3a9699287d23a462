//! The tabs. Each keeps its own state, keys and drawing.

mod cells;
mod checks;
pub mod data;
mod effects;
pub mod fit;
pub mod gamma;
mod model;
mod over_time;
pub mod remedies;
pub mod runs;
pub mod sensitivity;
mod waiting;

pub use data::TAB as DATA;
pub use fit::TAB as FIT;
pub use model::TAB as MODEL;
use ratatui::layout::Rect;

use super::state::{App, Group};
use super::widgets::{Screen, Text};

pub static TABS: &[&Tab] =
    &[&DATA, &MODEL, &FIT, &gamma::TAB, &checks::TAB, &runs::TAB, &sensitivity::TAB, &effects::TAB];

pub struct Tab {
    pub name: &'static str,
    /// Where two actions share a key, the earlier one that works now has it.
    pub groups: &'static [&'static Group],
    /// Moves the tab's cursor down by a number of rows.
    pub step: fn(&mut App, isize),
    /// The line under the tab bar, most needed part first.
    pub subject: fn(&App) -> Vec<Text>,
    pub draw: fn(&App, &mut Screen, Rect),
    /// Whether the list of runs must be kept fresh.
    pub lists_runs: fn(&App) -> bool,
}

#[derive(Default)]
pub struct States {
    pub data: data::State,
    model: model::State,
    fit: fit::State,
    pub gamma: gamma::State,
    checks: checks::State,
    pub runs: runs::State,
    sensitivity: sensitivity::State,
    effects: effects::State,
}

impl States {
    /// Drops what belonged to the run that was on screen.
    pub fn forget_run(&mut self) {
        (self.fit, self.gamma, self.checks, self.sensitivity, self.effects) = Default::default();
    }
}
