//! What a job has saved so far, read without training anything.

use super::sweep;
use crate::error::Result;
use crate::fit::{self, EffectModel, Fitter, Host, Recorder};
use crate::infer::HeldOut;
use crate::simulate::Lab;
use crate::spec::Plan;

pub fn is_done(host: &dyn Host, plan: &Plan, unit: usize) -> Result<bool> {
    let is_done = match (&plan.study, &plan.sweep) {
        (Some(_), _) => Lab::is_done,
        (_, Some(_)) => sweep::is_done,
        _ => Fitter::is_done,
    };
    is_done(Recorder::new(host), unit)
}

/// All of them, unless the fit was finished early.
pub fn kept_repeats(host: &dyn Host, plan: &Plan) -> Result<Vec<usize>> {
    Recorder::new(host).kept_repeats(plan)
}

/// A finished repeat's predictions, unless they are damaged or lost. It trains nothing.
pub fn stored_predictions(
    host: &dyn Host,
    outcome: usize,
    repeat: usize,
) -> Result<Option<HeldOut>> {
    Recorder::new(host).of_outcome(outcome).load(&Fitter::predictions_key(repeat))
}

/// Each row's held-out effect, likewise.
pub fn stored_effects(host: &dyn Host) -> Result<Option<Vec<f64>>> {
    fit::stored_effects(Recorder::new(host))
}

/// What gives new rows their effects, likewise.
pub fn stored_model(host: &dyn Host) -> Result<Option<EffectModel>> {
    fit::stored_model(Recorder::new(host))
}
