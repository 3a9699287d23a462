//! The targets as the learners see them.
//!
//! The outcome is Y − β·D. Its predictions ĝ then give ℓ̂ = ĝ + β·m̂, whose error follows m̂'s, which
//! removes the θ·E[Δm²] term from the bias. Each fold also takes absorbed categories' effects out.

use std::borrow::Cow;

use super::Repeat;
use super::pool::run_each;
use crate::error::Result;
use crate::infer::Target;
use crate::learn::net::Head;
use crate::learn::{Effects, Problem};
use crate::numeric::Stream;

/// Places among the targets of the models that are centred.
pub const TREATMENT: usize = 0;
pub const OUTCOME: usize = 1;

pub struct Centred<'a> {
    pub beta: f64,
    values: Vec<Cow<'a, [f64]>>,
    /// By fold and target, the absorbed effects and the values without them. Usually empty.
    absorbed: Vec<Vec<(Effects, Vec<f64>)>>,
}

impl<'a> Centred<'a> {
    pub fn new(targets: &[Target<'a>], beta: f64) -> Self {
        let mut values: Vec<Cow<[f64]>> =
            targets.iter().map(|target| target.values.into()).collect();
        if beta != 0.0 {
            values[OUTCOME] = values[OUTCOME]
                .iter()
                .zip(&*values[TREATMENT])
                .map(|(y, d)| y - beta * d)
                .collect();
        }
        Self { beta, values, absorbed: Vec::new() }
    }

    pub fn values(&self, target: usize) -> &[f64] {
        &self.values[target]
    }

    /// Names a target in checkpoints, so that none is reused under another β.
    pub fn tag(&self, target: usize) -> String {
        if target == OUTCOME {
            format!("{target}-{:x}", self.beta.to_bits())
        } else {
            target.to_string()
        }
    }

    pub fn uncentre(&self, mut predictions: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        if let [treatment, outcome, ..] = &mut predictions[..]
            && self.beta != 0.0
        {
            outcome.iter_mut().zip(treatment).for_each(|(g, m)| *g += self.beta * *m);
        }
        predictions
    }
}

impl<'a> Repeat<'a> {
    pub(super) fn centre(&self, beta: f64) -> Result<Centred<'a>> {
        let (mut centred, levels) = (Centred::new(&self.targets, beta), &self.fitter.levels);
        let absorb = |fold: usize, target: usize| {
            let effects = self.recorder.remember(
                &self.key(&format!("fold{fold}.levels.{}", centred.tag(target))),
                || {
                    self.with_problem(&centred, fold, target, self.folds[fold].stream, |problem| {
                        levels.effects(problem)
                    })
                },
            )?;
            let rest = (0..)
                .zip(centred.values(target))
                .map(|(row, value)| value - levels.offset(&effects, row))
                .collect();
            Ok((effects, rest))
        };
        let folds: Vec<usize> = (0..if levels.is_empty() { 0 } else { self.folds.len() }).collect();
        centred.absorbed = run_each(self.threads, &folds, |&fold| {
            (0..self.targets.len()).map(|target| absorb(fold, target)).collect()
        })?;
        Ok(centred)
    }

    /// What a fold's learners fit for one target.
    pub(super) fn head<'s>(&'s self, centred: &'s Centred, fold: usize, target: usize) -> Head<'s> {
        let Target { arm, propensity, .. } = self.targets[target];
        match centred.absorbed.get(fold) {
            Some(targets) => Head { values: &targets[target].1, arm, propensity: false },
            None => Head { values: centred.values(target), arm, propensity },
        }
    }

    pub(super) fn with_problem<T>(
        &self,
        centred: &Centred,
        fold: usize,
        target: usize,
        stream: Stream,
        solve: impl FnOnce(&Problem) -> Result<T>,
    ) -> Result<T> {
        let proceed = || self.recorder.proceed();
        proceed()?;
        let (head, fold) = (self.head(centred, fold, target), &self.folds[fold]);
        let (train, values) = (
            fold.rows().filter(|&(row, _)| head.counts(row)),
            (head.values, self.design.weights.as_deref()),
        );
        solve(&Problem::new(
            &self.fitter.features,
            (train, &fold.test),
            values,
            head.propensity,
            stream,
            &proceed,
        ))
    }

    /// Puts the absorbed effects back into a learner's predictions for some rows.
    pub(super) fn restore(
        &self,
        centred: &Centred,
        fold: usize,
        target: usize,
        rows: &[u32],
        predictions: &mut [f64],
    ) {
        let Some((effects, _)) = centred.absorbed.get(fold).map(|targets| &targets[target]) else {
            return;
        };
        for (&row, prediction) in rows.iter().zip(predictions) {
            *prediction += self.fitter.levels.offset(effects, row);
            if self.targets[target].propensity {
                *prediction = prediction.clamp(0.0, 1.0);
            }
        }
    }
}
