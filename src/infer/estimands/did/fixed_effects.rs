//! Least squares with effects for units and periods: the usual estimate, to stand beside ours.

use super::panel;
use crate::design::{Observation, Panel};
use crate::infer::effects::{Effect, Effects};
use crate::infer::{Estimate, Question};
use crate::numeric::{Demeaner, dot};

/// In cross-sections the cohorts stand for the units.
pub fn estimate(question: &Question) -> Option<Estimate> {
    let Panel { schedule, observations } = panel(question.design);
    let ids = |of: &dyn Fn(&Observation) -> u32| observations.iter().map(of).collect();
    let units = match schedule.unit {
        Some(_) => (schedule.units(), ids(&|own| own.unit)),
        None => (schedule.cohorts.len(), ids(&|own| schedule.place(own.cohort) as u32)),
    };
    let levels = [units, (schedule.periods.len(), ids(&|own| own.period))];
    let weights: Vec<f64> = observations.iter().map(|own| own.weight).collect();
    let demeaner = Demeaner::new(weights.clone(), levels);
    let swept = |of: fn(&Observation) -> f64| {
        let mut values: Vec<f64> = observations.iter().map(of).collect();
        demeaner.sweep(&mut values);
        values
    };
    let (v, u) = (swept(|own| f64::from(own.period >= own.cohort)), swept(|own| own.outcome));
    let weighted: Vec<f64> = v.iter().zip(&weights).map(|(v, w)| v * w).collect();
    let (squares, all) = (dot(&weighted, &v), 0..v.len());
    let theta = dot(&weighted, &u) / squares;
    let effect = Effect {
        label: String::new(),
        theta,
        slope: -squares,
        rows: observations.iter().map(|own| own.row).collect(),
        influence: all.clone().map(|at| weighted[at] * (u[at] - theta * v[at]) / squares).collect(),
        leverage: all.map(|at| weighted[at] * v[at] / squares).collect(),
        correction: None,
    };
    Effects { question, each: vec![effect] }.estimate(0)
}
