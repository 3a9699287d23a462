//! A first figure for a long table, from the lasso on a few of its rows, while the fit gets under way.

use super::Fitter;
use crate::event::{Event, Provisional, Standing};
use crate::infer::Question;
use crate::numeric::thin;
use crate::spec::{Learner, OnLeftover, Plan};

/// On fewer cells the fit's own first figure comes as soon.
const FEWEST_CELLS: usize = 10_000_000;
const ROWS: usize = 8192;
const MOST_FEATURES: usize = 256;

impl Fitter<'_> {
    pub(super) fn show_glimpse(&self) {
        let Question { design, plan, .. } = self.question;
        let columns = design.features.columns();
        // A few rows would leave levels and units with one row each.
        let is_flat = design.categories.is_empty() && design.panel.is_none();
        let is_long = design.rows() * (columns + 10) > FEWEST_CELLS && columns <= MOST_FEATURES;
        if !(self.recorder.shows() && is_flat && is_long && design.supplied.is_empty()) {
            return;
        }
        let few = design.select(&thin((0..design.rows() as u32).collect(), ROWS));
        let (learner, leftover, gammas) = (Learner::Lasso, OnLeftover::Ignore, Vec::new());
        let plan = Plan { learner, leftover, gammas, paper: false, folds: 2, ..plan.clone() };
        if crate::infer::validate(&few, &plan).is_err() {
            return;
        }
        let quick = Fitter::new(&few, &plan, self.recorder.detached(), self.threads);
        if let Ok(estimate) = quick.predictions(0).and_then(|own| quick.question.estimate(&own)) {
            let (standing, nuisances, members) = (Standing::Unmeasured, Vec::new(), Vec::new());
            let provisional = Provisional { repeat: 0, estimate, standing, nuisances, members };
            self.recorder.emit(Event::Provisional(Box::new(provisional)));
        }
    }
}
