//! The γ path: the networks trained on under each γ, and what each then estimates.

use std::borrow::Cow;

use super::Repeat;
use super::learners::Learners;
use super::leftover::Reading;
use super::networks::{self, NetFit, Order};
use super::pool;
use super::stack::Stack;
use super::tuning::Scores;
use crate::error::Result;
use crate::event::{Event, GammaPoint, Stage};
use crate::infer::HeldOut;
use crate::learn::net::Start;
use crate::spec::Penalty;

/// Begins at the fit at γ = 0, which every other γ starts from and is measured against.
pub struct Path<'a> {
    pub repeat: &'a Repeat<'a>,
    pub plain: &'a Learners<'a>,
    pub reading: Option<&'a Reading>,
    pub penalty: Penalty,
}

impl Path<'_> {
    /// The networks of every fold, trained again under each γ, as far as a hurry allows.
    pub fn train(&self, gammas: &[f64]) -> Result<Vec<Vec<NetFit>>> {
        if gammas.is_empty() {
            return Ok(Vec::new());
        }
        let Self { repeat, plain, penalty, .. } = *self;
        let (progress, responses, aim) =
            (repeat.progress(Stage::GammaPath, 0.0..1.0), &plain.responses, self.aim());
        let mut slots = vec![vec![None; plain.nets.len()]; gammas.len()];
        let mut tasks = Vec::new();
        for (&gamma, slots) in gammas.iter().zip(&mut slots) {
            for (fold, slot) in slots.iter_mut().enumerate() {
                let start = Start::Coordinate(&plain.nets[fold].trained);
                let order = Order { responses, fold, start, gamma, penalty, aim };
                tasks.push(networks::task(&progress, order, slot));
            }
        }
        // One γ's folds take turns, so that five of them end together on two cores.
        let in_order = tasks.split_off(if gammas.len() == 1 { tasks.len() } else { 0 });
        pool::run(repeat.threads, tasks, in_order)?;
        Ok(slots.into_iter().map_while(|folds| folds.into_iter().collect()).collect())
    }

    /// The published penalties pull toward zero, and ours toward the best θ̂ that there is.
    fn aim(&self) -> f64 {
        let Self { plain, reading, penalty, .. } = *self;
        let estimate = |of: &HeldOut| plain.responses.fitter.question.plain_estimate(of);
        let best = match reading {
            _ if penalty != Penalty::Errors => None,
            Some(reading) => estimate(&reading.cleared),
            None => estimate(&plain.stack(&plain.nets).held_out),
        };
        best.map_or(0.0, |own| own.theta)
    }

    pub fn point(&self, nets: &[NetFit], gamma: f64) -> Result<GammaPoint> {
        let Self { plain, reading, penalty, .. } = *self;
        let fitter = plain.responses.fitter;
        let question = &fitter.question;
        let alone = vec![Cow::Owned(networks::predictions(&plain.responses, nets))];
        let own = Stack::new(&plain.responses, alone).held_out;
        let stack = plain.has_members().then(|| plain.stack(nets).held_out);
        let bias = |of: &HeldOut| question.bias(of, &reading?.cleared);
        let moved = nets.iter().zip(&plain.nets).filter(|(now, before)| now.test != before.test);
        let point = GammaPoint {
            gamma,
            penalty,
            networks: question.estimate(&own)?,
            stack: stack.as_ref().map(|own| question.estimate(own)).transpose()?,
            quality: question.sums(&own.rows, &own.values).quality(),
            score: Scores::new(plain, nets).relative_to(&Scores::new(plain, &plain.nets)),
            leftover: bias(&own),
            stack_leftover: stack.as_ref().and_then(bias),
            moved_folds: Some(moved.count()),
        };
        if self.repeat.folds.repeat == 0 {
            fitter.recorder.emit(Event::Gamma(point.clone().into()));
        }
        Ok(point)
    }
}
