//! The nuisances' responses as the learners see them, and the way back from their predictions.
//!
//! The outcome is Y − β·D. Its predictions ĝ then give ℓ̂ = ĝ + β·m̂, whose error follows m̂'s, which
//! removes the θ·E[Δm²] term from the bias. Each fold also takes absorbed categories' effects out.

use std::borrow::Cow;

use super::folds::{Folds, key};
use super::pool::run_each;
use super::stack::Predictions;
use super::{Fitter, Recorder};
use crate::design::Category;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::infer::{HeldOut, Side};
use crate::learn::net::Head;
use crate::learn::{LevelEffects, Member, Problem};
use crate::numeric::{Demeaner, Stream};

/// Places among the nuisances of an estimand that is centred.
pub const TREATMENT: usize = 0;
pub const OUTCOME: usize = 1;

pub struct Responses<'a> {
    pub fitter: &'a Fitter<'a>,
    pub folds: &'a Folds,
    pub beta: f64,
    /// With several treatments, the multiples of the nuisances after the outcome that it is also less.
    others: Vec<f64>,
    /// One for each nuisance.
    pub values: Vec<Cow<'a, [f64]>>,
    /// By fold and nuisance, the absorbed effects and the values without them. Usually empty.
    absorbed: Vec<Vec<(LevelEffects, Vec<f64>)>>,
}

impl<'a> Responses<'a> {
    pub fn new(
        fitter: &'a Fitter,
        folds: &'a Folds,
        centre: &[f64],
        threads: usize,
    ) -> Result<Self> {
        let (beta, others) = (centre[0], centre[1..].to_vec());
        let given = fitter.question.nuisances.iter().map(|nuisance| Cow::from(&*nuisance.response));
        let mut values: Vec<Cow<[f64]>> = given.collect();
        for (nuisance, multiple) in multiples(beta, &others) {
            let pairs = values[OUTCOME].iter().zip(&*values[nuisance]);
            values[OUTCOME] = pairs.map(|(y, d)| y - multiple * d).collect();
        }
        let (whole, levels) =
            (Self { fitter, folds, beta, others, values, absorbed: vec![] }, &fitter.levels);
        let absorb = |fold: usize, nuisance: usize| {
            let effects =
                whole.recorder(nuisance).remember(&whole.key(fold, "levels", nuisance), || {
                    whole.solve((fold, nuisance), folds.each[fold].stream, false, |own| {
                        levels.effects(own)
                    })
                })?;
            let rest = (0..).zip(&*whole.values[nuisance]);
            let rest = rest.map(|(row, value)| value - levels.offset(&effects, row)).collect();
            Ok((effects, rest))
        };
        let absorbing: Vec<usize> = (0..folds.each.len()).filter(|_| !levels.is_empty()).collect();
        let absorbed = run_each(threads, &absorbing, |&fold| {
            (0..whole.values.len()).map(|nuisance| absorb(fold, nuisance)).collect()
        })?;
        Ok(Self { absorbed, ..whole })
    }

    /// Names a learner's work in checkpoints, so that none is reused under another β.
    pub fn key(&self, fold: usize, learner: &str, nuisance: usize) -> String {
        let bits = self
            .others
            .iter()
            .fold(self.beta.to_bits(), |all, own| all.rotate_left(7) ^ own.to_bits());
        let beta = (nuisance == OUTCOME).then(|| format!("-{bits:x}"));
        let name = format!("fold{fold}.{learner}.{nuisance}{}", beta.unwrap_or_default());
        key(self.folds.repeat, &name)
    }

    /// Outcomes with the same rows learn each treatment once.
    fn recorder(&self, nuisance: usize) -> Recorder<'a> {
        let Fitter { question, recorder, .. } = self.fitter;
        let is_shared = question.nuisances[nuisance].side == Side::Treatment;
        question
            .design
            .twin
            .filter(|_| is_shared)
            .map_or(*recorder, |twin| recorder.of_outcome(twin))
    }

    /// The place, centred value and weight of each of `rows` that a nuisance is judged on.
    pub fn observed<'r>(
        &self,
        nuisance: usize,
        rows: impl Iterator<Item = &'r u32> + Clone,
    ) -> impl Iterator<Item = (usize, f64, f64)> + Clone {
        let (question, values) = (&self.fitter.question, &self.values[nuisance]);
        let asked = &question.nuisances[nuisance];
        let judged =
            rows.enumerate().filter(|&(_, &row)| asked.learns_from(row) && asked.predicts(row));
        judged.map(|(place, &row)| {
            (place, values[row as usize], question.design.weight(row as usize))
        })
    }

    /// What a fold's learners fit for one nuisance.
    pub fn head(&self, fold: usize, nuisance: usize) -> Head<'_> {
        let asked = &self.fitter.question.nuisances[nuisance];
        let (values, propensity) = match self.absorbed.get(fold) {
            Some(all) => (&all[nuisance].1[..], false),
            None => (&*self.values[nuisance], asked.binary),
        };
        Head { values, counted: asked.learn_from.as_deref(), propensity }
    }

    /// Work that `is_spare` ends as if stopped once the fit is hurried.
    fn solve<T>(
        &self,
        (fold, nuisance): (usize, usize),
        stream: Stream,
        is_spare: bool,
        solve: impl FnOnce(&Problem) -> Result<T>,
    ) -> Result<T> {
        let Fitter { question, recorder, features, .. } = self.fitter;
        let proceed = || {
            if is_spare && recorder.hurries() { Err(Error::Stopped) } else { recorder.proceed() }
        };
        let head = self.head(fold, nuisance);
        proceed()?;
        let train = self.folds.each[fold].rows().filter(|&(row, _)| head.counts(row));
        let values = (head.values, question.design.weights.as_deref());
        solve(&Problem::new(features, train, values, head.propensity, stream, &proceed))
    }

    /// A member's predictions for a fold's test rows, from its checkpoint if it has one.
    pub fn predict(&self, member: &Member, fold: usize, nuisance: usize) -> Result<Vec<f64>> {
        self.recorder(nuisance).remember(&self.key(fold, member.name, nuisance), || {
            let (own, asked) = (&self.folds.each[fold], &self.fitter.question.nuisances[nuisance]);
            let stream = own.stream.named(member.name).numbered(nuisance);
            let is_spare = self.fitter.can_spare(member);
            let predictor =
                self.solve((fold, nuisance), stream, is_spare, |own| member.fit(own))?;
            let rows: Vec<u32> = own.test.iter().copied().filter(|&r| asked.predicts(r)).collect();
            let predictions = predictor.predict(&self.fitter.features, &rows)?;
            Ok(self.restore(fold, nuisance, &own.test, predictions.into_iter()))
        })
    }

    /// Takes a prediction for each of `rows` that the nuisance wants, and gives a value for all of
    /// them, with the absorbed effects put back.
    pub fn restore(
        &self,
        fold: usize,
        nuisance: usize,
        rows: &[u32],
        mut predictions: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let asked = &self.fitter.question.nuisances[nuisance];
        let restore = |&row: &u32| {
            let value = asked.predicts(row).then(|| predictions.next()).flatten()?;
            let Some(absorbed) = self.absorbed.get(fold) else { return Some(value) };
            let value = value + self.fitter.levels.offset(&absorbed[nuisance].0, row);
            Some(if asked.binary { value.clamp(0.0, 1.0) } else { value })
        };
        rows.iter().map(restore).map(|value| value.unwrap_or(f64::NAN)).collect()
    }

    /// The predictions that were made elsewhere, as those of the centred responses.
    pub fn supplied(&self) -> Option<Predictions> {
        let mut values =
            self.fitter.question.design.supplied.get(self.folds.repeat)?.values.clone();
        self.add_treatments(&mut values, -1.0);
        let values = values.into_iter().enumerate().map(|(at, own)| Some(self.swept(at, own)));
        Some(Predictions { learner: "supplied", values: values.collect() })
    }

    /// Each fold's predictions for its test rows, in the order of the held-out rows.
    pub fn held_out<'v>(
        &self,
        nuisance: usize,
        by_fold: impl Iterator<Item = &'v Vec<f64>>,
    ) -> Vec<f64> {
        let (mut predictions, HeldOut { rows, folds, .. }) =
            (self.folds.in_row_order(by_fold), &self.folds.held_out);
        if self.fitter.question.design.sweeps && !self.absorbed.is_empty() {
            for ((prediction, &row), &fold) in predictions.iter_mut().zip(rows).zip(folds) {
                *prediction -=
                    self.fitter.levels.offset(&self.absorbed[fold as usize][nuisance].0, row);
            }
        }
        self.swept(nuisance, predictions)
    }

    /// A level's few rows cannot predict its effect, and what they miss of it is in both residuals.
    /// So in place of predicted effects, the residuals' own level means are added. So are the
    /// folds', since each fold splits the mean between its learner and its effects in its own way.
    fn swept(&self, nuisance: usize, predictions: Vec<f64>) -> Vec<f64> {
        let (design, HeldOut { rows, folds, .. }) =
            (self.fitter.question.design, &self.folds.held_out);
        if !design.sweeps {
            return predictions;
        }
        let values = || rows.iter().map(|&row| self.values[nuisance][row as usize]);
        let mut residuals: Vec<f64> =
            values().zip(predictions).map(|(value, own)| value - own).collect();
        let ids =
            |own: &Category| (own.count, rows.iter().map(|&row| own.ids[row as usize]).collect());
        let mut levels: Vec<_> = design.categories.iter().map(ids).collect();
        levels.push((self.folds.each.len(), folds.clone()));
        let weights: Vec<f64> = rows.iter().map(|&row| design.weight(row as usize)).collect();
        Demeaner::new(weights, levels).sweep(&mut residuals);
        values().zip(residuals).map(|(value, residual)| value - residual).collect()
    }

    pub fn uncentre(&self, mut predictions: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        self.add_treatments(&mut predictions, 1.0);
        predictions
    }

    /// Adds to the outcome's predictions, or takes from them, their multiples of the treatments'.
    fn add_treatments(&self, predictions: &mut [Vec<f64>], sign: f64) {
        for (nuisance, multiple) in multiples(self.beta, &self.others) {
            if let Ok([treatment, outcome]) = predictions.get_disjoint_mut([nuisance, OUTCOME]) {
                outcome.iter_mut().zip(treatment).for_each(|(g, m)| *g += sign * multiple * *m);
            }
        }
    }

    /// Emits one learner's provisional estimate in a fold, until there is the stack's.
    pub fn report(&self, fold: usize, rows: &[u32], predictions: Vec<Vec<f64>>) {
        if !self.folds.preview.is_stacked() {
            self.show_fold(fold, rows, &self.uncentre(predictions));
        }
    }

    pub fn show_fold(&self, fold: usize, rows: &[u32], predictions: &[Vec<f64>]) {
        let question = &self.fitter.question;
        let sums = question.sums(rows, predictions);
        if sums.estimate().is_some() && (sums.uu + sums.vv).is_finite() {
            self.fitter.recorder.emit(Event::Fold { repeat: self.folds.repeat, fold, sums });
        }
        let effects = question.event_study(rows, predictions);
        if !effects.is_empty() {
            self.fitter.recorder.emit(Event::FoldStudy {
                repeat: self.folds.repeat,
                fold,
                effects,
            });
        }
    }
}

/// Each nuisance that the outcome is centred on, with its multiple.
fn multiples(beta: f64, others: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    let others = (OUTCOME + 1..).zip(others.iter().copied());
    [(TREATMENT, beta)].into_iter().chain(others).filter(|&(_, multiple)| multiple != 0.0)
}
