//! From each learner's held-out predictions to one stacked set.

use std::borrow::Cow;

use super::responses::Responses;
use crate::error::Result;
use crate::event::MemberFit;
use crate::infer::HeldOut;
use crate::learn::stack_weights;
use crate::numeric::weighted_mean;

/// One learner's held-out predictions of each centred response that it has learned.
#[derive(Clone)]
pub struct Predictions {
    pub learner: &'static str,
    pub values: Vec<Option<Vec<f64>>>,
}

impl Predictions {
    pub fn is_begun(&self) -> bool {
        self.values.iter().any(Option::is_some)
    }
}

pub struct Stack<'a> {
    pub held_out: HeldOut,
    responses: &'a Responses<'a>,
    learners: Vec<Cow<'a, Predictions>>,
    /// For each nuisance, a weight for each learner.
    weights: Vec<Vec<f64>>,
}

impl<'a> Stack<'a> {
    pub fn new(responses: &'a Responses, learners: Vec<Cow<'a, Predictions>>) -> Self {
        let HeldOut { rows, folds, .. } = responses.folds.held_out.clone();
        let weigh = |nuisance: usize| {
            let own = learners.iter().map(|learner| learner.values[nuisance].as_deref());
            let present: Vec<&[f64]> = own.clone().flatten().collect();
            let observed = responses.observed(nuisance, rows.iter());
            let mut weights = stack_weights(&present, observed).into_iter();
            own.map(|own| own.and_then(|_| weights.next()).unwrap_or(0.0)).collect()
        };
        let weights = (0..responses.values.len()).map(weigh).collect();
        let held_out = HeldOut { rows, folds, ..HeldOut::default() };
        let mut stack = Self { held_out, responses, learners, weights };
        let mixed = (0..responses.values.len()).map(|nuisance| stack.mixed(nuisance));
        stack.held_out.values = responses.uncentre(mixed.collect());
        stack
    }

    /// The stacked predictions of a centred response.
    fn mixed(&self, nuisance: usize) -> Vec<f64> {
        let mut mixed = vec![0.0; self.responses.folds.held_out.rows.len()];
        for (learner, &weight) in self.learners.iter().zip(&self.weights[nuisance]) {
            if let Some(own) = learner.values[nuisance].as_ref().filter(|_| weight > 0.0) {
                mixed.iter_mut().zip(own).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        mixed
    }

    /// Without the rows that `--trim` leaves out.
    pub fn trimmed(self) -> Result<Self> {
        Ok(Self { held_out: self.responses.fitter.question.trimmed(self.held_out)?, ..self })
    }

    /// Each of several learners' weights, its held-out R² and the estimate that it would give alone.
    pub fn members(&self) -> Vec<MemberFit> {
        let several = (0..self.learners.len()).filter(|_| self.learners.len() > 1);
        several.map(|index| self.member(index)).collect()
    }

    fn member(&self, index: usize) -> MemberFit {
        let (responses, learner) = (self.responses, &self.learners[index]);
        let question = &responses.fitter.question;
        let mut fit = MemberFit {
            name: learner.learner.into(),
            weights: self.weights.iter().map(|weights| weights[index]).collect(),
            r2: vec![0.0; learner.values.len()],
            alone: None,
        };
        if !learner.is_begun() {
            return fit;
        }
        // Its outcome is uncentred by the stack's treatment, if it has none of its own.
        let filled =
            |(at, own): (usize, &Option<Vec<f64>>)| own.clone().unwrap_or_else(|| self.mixed(at));
        let values = responses.uncentre(learner.values.iter().enumerate().map(filled).collect());
        let rows = &responses.folds.held_out.rows;
        for at in (0..values.len()).filter(|&at| learner.values[at].is_some()) {
            let response = &question.nuisances[at].response;
            let all = responses.observed(at, rows.iter());
            let all = all.map(|(place, _, weight)| (place, response[rows[place] as usize], weight));
            let mean = weighted_mean(all.clone().map(|(_, value, weight)| (value, weight)));
            let error = |guess: &dyn Fn(usize) -> f64| {
                weighted_mean(all.clone().map(|(at, value, w)| ((value - guess(at)).powi(2), w)))
            };
            let r2 = 1.0 - error(&|place| values[at][place]) / error(&|_| mean);
            fit.r2[at] = if r2.is_finite() { r2 } else { 1.0 };
        }
        if learner.values.iter().all(Option::is_some) {
            let alone = question.trimmed(HeldOut { values, ..responses.folds.held_out.clone() });
            fit.alone = alone.and_then(|own| question.estimate(&own)).ok();
        }
        fit
    }
}
