//! The stack's slow members run a heat on the first folds, and only those that add to it go on.
//!
//! A member that lowers both squared errors by a share ε can remove a bias of at most ε·√n standard
//! errors. So members leave while the sum of that stays small, and the correction takes what it can.

use std::collections::BTreeSet;

use super::Fitter;
use super::folds::Folds;
use super::learners::Learners;
use super::networks;
use crate::learn::{is_wide, stack_error};
use crate::numeric::weighted_mean;
use crate::spec::NetPlan;

/// Nobody leaves a nuisance that fewer of the heat's rows can judge, as a small arm's.
const FEWEST_JUDGED_ROWS: usize = 600;
/// In standard errors.
const MOST_BIAS: f64 = 0.5;
/// Past this kurtosis the errors that matter are in a few far rows, which a heat may not have.
const HEAVY_TAILS: f64 = 10.0;
/// An R².
const NEXT_TO_NOTHING: f64 = 0.02;
/// Under this many rows times inputs the networks are quick, and stay for the sake of other γ.
const LEAST_RACED_WORK: usize = 1_000_000;

pub struct Race<'a> {
    folds: &'a Folds,
    /// Slowest first.
    entrants: Vec<Entrant>,
}

struct Entrant {
    name: &'static str,
    /// It does not even start.
    is_barred: bool,
    /// See [`Member::is_flat`](crate::learn::Member::is_flat).
    is_flat: bool,
}

/// The pairs of a learner and a nuisance that are out.
pub type Losers = BTreeSet<(String, usize)>;

impl<'a> Race<'a> {
    /// `None` where no correction stands behind the stack.
    pub fn new(fitter: &Fitter, folds: &'a Folds) -> Option<Self> {
        let members = fitter.members.iter().filter(|own| fitter.can_spare(own));
        let members =
            members.map(|own| Entrant { name: own.name, is_barred: false, is_flat: own.is_flat });
        let entrants = networks_entry(fitter).into_iter().chain(members).collect();
        fitter.question.plan.is_corrected_stack().then_some(Self { folds, entrants })
    }

    /// About how much of a fit's time its pilot takes.
    pub fn pilot_share(race: Option<&Self>) -> f32 {
        if race.is_some() { 0.3 } else { 0.6 }
    }

    /// And how much has gone once the heat is run.
    pub fn share(&self) -> f32 {
        0.65_f32.max(self.folds.heat().len() as f32 / self.folds.each.len() as f32)
    }

    fn entrant(&self, learner: &str) -> Option<&Entrant> {
        self.entrants.iter().find(|own| own.name == learner)
    }

    /// Whether a learner works on a fold before the heat is judged.
    pub fn starts(&self, learner: &str, fold: usize) -> bool {
        self.entrant(learner).is_none_or(|own| !own.is_barred && fold < self.folds.heat().len())
    }

    /// Whether it works on a nuisance in the remaining folds.
    pub fn goes_on(&self, learner: &str, nuisance: usize, losers: &Losers) -> bool {
        self.starts(learner, 0) && !losers.contains(&(learner.into(), nuisance))
    }

    pub fn judge(&self, learners: &Learners) -> Losers {
        let rows = self.folds.heat().iter().flat_map(|own| &own.test);
        let heat = |nuisance| Heat {
            field: learners.in_heat(nuisance),
            observed: learners.responses.observed(nuisance, rows.clone()).collect(),
        };
        let heats = Vec::from_iter((0..learners.responses.values.len()).map(heat));
        // Where nothing has been learned yet, the networks may still be on a plateau.
        let is_early = heats.iter().all(|own| own.explained() < NEXT_TO_NOTHING);
        let losers = |(nuisance, heat)| {
            let leavers = self.leavers(heat).into_iter();
            let leavers = leavers.filter(|&name| !is_early || name != networks::NAME);
            leavers.map(move |name| (name.into(), nuisance))
        };
        heats.into_iter().enumerate().flat_map(losers).collect()
    }

    fn leavers(&self, mut heat: Heat) -> Vec<&'static str> {
        let is_final = self.folds.heat().len() == self.folds.each.len();
        if is_final || heat.observed.len() < FEWEST_JUDGED_ROWS {
            return Vec::new();
        }
        let share = MOST_BIAS / (self.folds.held_out.rows.len() as f64).sqrt();
        let allowed = heat.error_without("") * (1.0 + share);
        let has_tails = heat.kurtosis() > HEAVY_TAILS;
        let leaves = |entrant: &&Entrant| {
            let is_spare =
                (!has_tails || entrant.is_flat) && heat.error_without(entrant.name) <= allowed;
            heat.field.retain(|own| !is_spare || own.0 != entrant.name);
            is_spare
        };
        self.entrants.iter().filter(leaves).map(|own| own.name).collect()
    }
}

/// `None` where the networks stay whatever the heat shows.
fn networks_entry(fitter: &Fitter) -> Option<Entrant> {
    let (plan, matrix) = (fitter.question.plan, &fitter.features.matrix);
    // Whoever sets up the networks wants them.
    let may_leave = plan.net == NetPlan::usual() && plan.gammas.iter().all(|&own| own == 0.0);
    let is_barred = is_wide(matrix) && matrix.columns() > matrix.rows();
    let is_slow = matrix.rows() * (matrix.columns() + 32) > LEAST_RACED_WORK;
    let entrant = Entrant { name: networks::NAME, is_barred, is_flat: false };
    (may_leave && (is_barred || is_slow)).then_some(entrant)
}

/// How the learners did on one nuisance.
struct Heat {
    /// Each learner's predictions.
    field: Vec<(&'static str, Vec<f64>)>,
    /// Each row's place among those, its value and its weight.
    observed: Vec<(usize, f64, f64)>,
}

impl Heat {
    /// The squared error of the others' stack.
    fn error_without(&self, learner: &str) -> f64 {
        let others = self.field.iter().filter(|own| own.0 != learner).map(|own| &own.1[..]);
        stack_error(&Vec::from_iter(others), self.observed.iter().copied())
    }

    /// The R² of the whole stack.
    fn explained(&self) -> f64 {
        let values = self.observed.iter().map(|&(_, value, weight)| (value, weight));
        let mean = weighted_mean(values.clone());
        let whole: f64 = values.map(|(value, weight)| weight * (value - mean).powi(2)).sum();
        1.0 - self.error_without("") / whole
    }

    /// The greatest among the learners' errors.
    fn kurtosis(&self) -> f64 {
        let of = |(_, own): &(&str, Vec<f64>)| {
            let errors = self.observed.iter().map(|&(at, value, weight)| (value - own[at], weight));
            let moment = |power| weighted_mean(errors.clone().map(|(e, w)| (e.powi(power), w)));
            moment(4) / moment(2).powi(2)
        };
        self.field.iter().map(of).fold(0.0, f64::max)
    }
}
