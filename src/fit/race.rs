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

pub struct Race {
    /// The number of folds in the heat. With all of them, nobody leaves.
    heat: usize,
    folds: usize,
    /// Slowest first.
    entrants: Vec<&'static str>,
    /// The networks do not even start, since they would have more inputs than rows.
    sits_out: bool,
}

/// The pairs of a learner and a nuisance that are out.
pub type Losers = BTreeSet<(String, usize)>;

impl Race {
    /// `None` where no correction stands behind the stack.
    pub fn new(fitter: &Fitter, folds: &Folds) -> Option<Self> {
        let plan = fitter.question.plan;
        let matrix = &fitter.features.matrix;
        // Whoever sets up the networks wants them.
        let may_leave = plan.net == NetPlan::usual() && plan.gammas.iter().all(|&own| own == 0.0);
        let sits_out = may_leave && is_wide(matrix) && matrix.columns() > matrix.rows();
        let races_networks =
            may_leave && matrix.rows() * (matrix.columns() + 32) > LEAST_RACED_WORK;
        let members = fitter.members.iter().filter(|own| fitter.can_spare(own)).map(|own| own.name);
        let entrants = races_networks.then_some(networks::NAME).into_iter().chain(members);
        plan.is_corrected_stack().then(|| Self {
            heat: folds.heat().len(),
            folds: folds.each.len(),
            entrants: entrants.collect(),
            sits_out,
        })
    }

    /// About how much of a fit's time its pilot takes.
    pub fn pilot_share(race: Option<&Self>) -> f32 {
        if race.is_some() { 0.3 } else { 0.6 }
    }

    /// And how much has gone once the heat is run.
    pub fn share(&self) -> f32 {
        0.65_f32.max(self.heat as f32 / self.folds as f32)
    }

    /// Whether a learner works on a fold before the heat is judged.
    pub fn starts(&self, learner: &str, fold: usize) -> bool {
        (fold < self.heat || !self.entrants.contains(&learner)) && !self.is_barred(learner)
    }

    /// Whether it works on a nuisance in the remaining folds.
    pub fn goes_on(&self, learner: &str, nuisance: usize, losers: &Losers) -> bool {
        !losers.contains(&(learner.into(), nuisance)) && !self.is_barred(learner)
    }

    fn is_barred(&self, learner: &str) -> bool {
        self.sits_out && learner == networks::NAME
    }

    pub fn judge(&self, learners: &Learners) -> Losers {
        let nuisances = 0..learners.responses.values.len();
        let losers = |nuisance| {
            self.losers(learners, nuisance).into_iter().map(move |name| (name.into(), nuisance))
        };
        let mut losers: Losers = nuisances.clone().flat_map(losers).collect();
        // Where nothing has been learned yet, the networks may still be on a plateau.
        if nuisances.into_iter().all(|nuisance| explained(learners, nuisance) < NEXT_TO_NOTHING) {
            losers.retain(|(name, _)| name != networks::NAME);
        }
        losers
    }

    fn losers(&self, learners: &Learners, nuisance: usize) -> Vec<&'static str> {
        let (responses, mut field) = (&learners.responses, learners.in_heat(nuisance));
        let observed = observed(learners, nuisance);
        if self.heat == self.folds || observed.len() < FEWEST_JUDGED_ROWS {
            return Vec::new();
        }
        let error = |field: &[(&str, Vec<f64>)], without: &str| {
            let others = field.iter().filter(|own| own.0 != without).map(|own| &own.1[..]);
            stack_error(&Vec::from_iter(others), observed.iter().copied())
        };
        let share = MOST_BIAS / (responses.folds.held_out.rows.len() as f64).sqrt();
        let allowed = error(&field, "") * (1.0 + share);
        let has_tails = kurtosis(&field, &observed) > HEAVY_TAILS;
        let is_flat =
            |name| responses.fitter.members.iter().any(|own| own.name == name && own.is_flat);
        let leaves = |&name: &&'static str| {
            let is_spare = (!has_tails || is_flat(name)) && error(&field, name) <= allowed;
            field.retain(|own| !is_spare || own.0 != name);
            is_spare
        };
        self.entrants.iter().copied().filter(leaves).collect()
    }
}

fn observed(learners: &Learners, nuisance: usize) -> Vec<(usize, f64, f64)> {
    let rows = learners.responses.folds.heat().iter().flat_map(|own| &own.test);
    learners.responses.observed(nuisance, rows).collect()
}

/// The R² of the heat's stack.
fn explained(learners: &Learners, nuisance: usize) -> f64 {
    let (field, observed) = (learners.in_heat(nuisance), observed(learners, nuisance));
    let mean = weighted_mean(observed.iter().map(|&(_, value, weight)| (value, weight)));
    let whole: f64 =
        observed.iter().map(|(_, value, weight)| weight * (value - mean).powi(2)).sum();
    let all = Vec::from_iter(field.iter().map(|own| &own.1[..]));
    1.0 - stack_error(&all, observed.into_iter()) / whole
}

/// The greatest among the learners' errors.
fn kurtosis(field: &[(&str, Vec<f64>)], observed: &[(usize, f64, f64)]) -> f64 {
    let of = |(_, own): &(&str, Vec<f64>)| {
        let moment = |power| {
            weighted_mean(observed.iter().map(|&(at, value, w)| ((value - own[at]).powi(power), w)))
        };
        moment(4) / moment(2).powi(2)
    };
    field.iter().map(of).fold(0.0, f64::max)
}
