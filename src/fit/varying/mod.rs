//! Each row's effect, learned on the first repeat's folds once the nuisances are known.

mod model;

use std::ops::Range;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

pub use self::model::EffectModel;
use self::model::Share;
use super::folds::Folds;
use super::pool::run_each;
use super::progress::Progress;
use super::{Fitter, Recorder};
use crate::design::{Code, Design, renumbered};
use crate::error::Result;
use crate::event::Stage;
use crate::infer::varying::{self, Evidence, Priorities, Scores, Varying};
use crate::infer::{Estimate, HeldOut, Question};
use crate::learn::{EffectData, EffectLearner, EffectPredictor, Route, cautious_weights};
use crate::numeric::{Matrix, Stream, weighted_mean};

const MODEL: &str = "varying.model";
const EFFECTS: &str = "varying.effects";
/// Means over the rows, and the search for a rule, take at most this many of them.
const MOST_PROBED: usize = 16_384;
const MOST_SHUFFLED: usize = 1000;
/// A learner with less is not worth keeping.
const LEAST_WEIGHT: f64 = 0.005;

/// The model of a finished fit, unless it is lost or from a release with other learners.
pub fn stored_model(recorder: Recorder) -> Result<Option<EffectModel>> {
    recorder.load(MODEL)
}

/// Each row's held-out effect, likewise.
pub fn stored_effects(recorder: Recorder) -> Result<Option<Vec<f64>>> {
    recorder.load(EFFECTS)
}

/// One learner's work for one fold.
#[derive(Clone, Copy)]
struct Lesson {
    learner: EffectLearner,
    fold: usize,
    /// It learns from the earlier folds alone, to rank this one for the test.
    is_ranking: bool,
}

#[derive(Serialize, Deserialize)]
struct Learned {
    predictor: EffectPredictor,
    /// The mean of its effects, with the rows weighted as θ weights them.
    centre: f64,
    /// Those of the fold's rows, less that mean.
    test: Vec<f64>,
}

/// All that is learned of the effects.
struct Harvest {
    found: Varying,
    model: EffectModel,
    effects: Vec<f64>,
    lessons: Vec<Lesson>,
}

struct Training<'a> {
    fitter: &'a Fitter<'a>,
    scores: &'a Scores<'a>,
    folds: Folds,
    data: EffectData<'a>,
    probe: Vec<u32>,
    stream: Stream,
}

impl Fitter<'_> {
    /// Learns how the effect varies about `theta`. What new rows and exports need goes to `store`.
    pub fn varying(&self, codes: &[Code], theta: Estimate, store: Recorder) -> Result<Varying> {
        let Question { design, plan, .. } = self.question;
        let repeats = self.wanted_repeats()?;
        let predictions = || repeats.iter().map(|&repeat| self.predictions(repeat));
        let learned = if plan.trim.is_none() {
            let scores = Scores::new(&self.question, theta, predictions())?;
            self.learn_effects(&scores, Folds::new(self, 0, self.threads)?, codes)?
        } else {
            let kept = kept_by_all(predictions())?;
            let folds = Some(renumbered(kept.folds).0);
            let part = Design { folds, ..design.select(&kept.rows) };
            varying::check(&part, codes)
                .map_err(|cause| cause.about("the rows that --trim keeps"))?;
            let fitter = Fitter::new(&part, plan, self.recorder.detached(), self.threads);
            let within = |own: HeldOut| {
                let rows = (0..kept.rows.len() as u32).collect();
                HeldOut { rows, ..among(&own, &kept.rows) }
            };
            let scores =
                Scores::new(&fitter.question, theta, predictions().map(|own| own.map(within)))?;
            let own = self.learn_effects(&scores, Folds::new(&fitter, 0, self.threads)?, codes)?;
            // No learner of the effect has seen the rows that were dropped.
            let mut effects = own.model.predict(&design.features)?;
            kept.rows.iter().zip(own.effects).for_each(|(&row, own)| effects[row as usize] = own);
            Harvest { effects, ..own }
        };
        store.save(MODEL, &learned.model)?;
        store.save(EFFECTS, &learned.effects)?;
        learned.lessons.iter().for_each(|lesson| self.recorder.discard(&lesson.key()));
        Ok(learned.found)
    }

    /// On the rows of the scores, which may be a part of this fit's.
    fn learn_effects(&self, scores: &Scores, folds: Folds, codes: &[Code]) -> Result<Harvest> {
        let Question { design, plan, .. } = *scores.question;
        let progress = Progress::new(self.recorder, plan.repeats - 1, Stage::Varying, 1.0..1.0);
        let stream = Stream::new(plan.seed).named("varying");
        let training = Training {
            fitter: self,
            scores,
            folds,
            data: EffectData::new(design, &scores.v, &scores.rest),
            probe: sample(design.rows(), MOST_PROBED, stream.named("probe")),
            stream,
        };
        let (learners, folds) = (training.data.learners(plan.learner), &training.folds);
        let lessons = lessons(&learners, folds.each.len());
        let tasks = Vec::from_iter(
            lessons.iter().map(|own| (own, progress.enrol(own.learner.member.name))),
        );
        let learned = run_each(self.threads, &tasks, |&(lesson, task)| {
            self.recorder
                .remember(&lesson.key(), || training.learn(lesson))
                .inspect(|_| progress.set(task, 1.0))
        })?;
        let (ranking, fitted): (Vec<_>, Vec<_>) =
            lessons.iter().zip(learned).partition(|(lesson, _)| lesson.is_ranking);
        let (model, weights) = training.stack(fitted.into_iter().map(|own| own.1).collect());

        let predict = |&fold: &usize| {
            let own = |rows| model.held_out(fold, &design.features, rows);
            Ok((own(&folds.each[fold].test)?, own(&training.probe)?))
        };
        let numbers = Vec::from_iter(0..folds.each.len());
        let (tested, probed): (Vec<_>, Vec<_>) =
            run_each(self.threads, &numbers, predict)?.into_iter().unzip();
        let effects = folds.in_row_order(tested.iter());
        let evidence = Evidence {
            scores,
            codes,
            folds: &folds.held_out.folds,
            effects: &effects,
            priorities: &training.priorities(&ranking),
            probe: &training.probe,
            probed: &probed,
            shuffled: &|features| training.shuffled(&model, &effects, features),
        };
        let names = ["constant".into()].into_iter().chain(learners.iter().map(EffectLearner::name));
        let found = varying::summarise(&evidence, names.zip(weights).collect(), stream)?;
        Ok(Harvest { found, model, effects, lessons })
    }
}

/// The first repeat's predictions, for the rows that every repeat keeps.
fn kept_by_all(mut repeats: impl Iterator<Item = Result<HeldOut>>) -> Result<HeldOut> {
    let first = repeats.next().expect("there is a repeat")?;
    repeats.try_fold(first, |kept, own| Ok(among(&kept, &own?.rows)))
}

/// The predictions for those of their rows that are among some rising ones.
fn among(held_out: &HeldOut, rows: &[u32]) -> HeldOut {
    let is_among = |&i: &usize| rows.binary_search(&held_out.rows[i]).is_ok();
    held_out.pick(&Vec::from_iter((0..held_out.rows.len()).filter(is_among)))
}

/// Learner by learner. Those that go by the slope rank too: the arms' models share their errors
/// with the nuisances, which would pass for effects that vary.
fn lessons(learners: &[EffectLearner], folds: usize) -> Vec<Lesson> {
    let of_learner = |&learner: &EffectLearner| {
        let ranked = (1..folds).filter(move |_| learner.route == Route::Slope);
        let all = (0..folds).map(|fold| (fold, false)).chain(ranked.map(|fold| (fold, true)));
        all.map(move |(fold, is_ranking)| Lesson { learner, fold, is_ranking })
    };
    learners.iter().flat_map(of_learner).collect()
}

/// At most `most` of the rows, rising. A random choice cannot fall in with the period of a panel.
fn sample(rows: usize, most: usize, stream: Stream) -> Vec<u32> {
    let mut all: Vec<u32> = (0..rows as u32).collect();
    all.shuffle(&mut stream.random());
    all.truncate(most);
    all.sort_unstable();
    all
}

impl Lesson {
    fn key(&self) -> String {
        let purpose = if self.is_ranking { "ranking" } else { "fold" };
        format!("varying.{purpose}{}.{}", self.fold, self.learner.name())
    }
}

impl Training<'_> {
    fn features(&self) -> &Matrix {
        &self.scores.question.design.features
    }

    fn learn(&self, lesson: &Lesson) -> Result<Learned> {
        let (recorder, fold) = (self.fitter.recorder, &self.folds.each[lesson.fold]);
        let (predictor, test) = (EffectPredictor::Flat, vec![0.0; fold.test.len()]);
        let nothing = Learned { predictor, centre: 0.0, test };
        recorder.proceed()?;
        if self.fitter.can_spare(lesson.learner.member) && recorder.cuts_short()? {
            return Ok(nothing);
        }
        let is_earlier =
            |row: u32| (self.folds.held_out.folds[row as usize] as usize) < lesson.fold;
        let train =
            Vec::from_iter(fold.rows().filter(|own| !lesson.is_ranking || is_earlier(own.0)));
        let (stream, proceed) = (self.stream.named(&lesson.key()), || recorder.proceed());
        let predictor = lesson.learner.fit(&self.data, &train, stream, &proceed)?;
        let probe = if lesson.is_ranking { &[] } else { &self.probe[..] };
        let masses = probe.iter().map(|&row| self.scores.mass[row as usize]);
        let centre =
            weighted_mean(predictor.predict(self.features(), probe)?.into_iter().zip(masses));
        let centre = if lesson.is_ranking { 0.0 } else { centre };
        let mut test = predictor.predict(self.features(), &fold.test)?;
        test.iter_mut().for_each(|effect| *effect -= centre);
        let is_sound = test.iter().all(|effect| effect.is_finite());
        Ok(if is_sound { Learned { predictor, centre, test } } else { nothing })
    }

    /// Weights each fold's learners, and a constant, by the other folds' Σ(u − v·τ)². `fitted` goes
    /// learner by learner. Also returns the mean weights, the constant's first.
    fn stack(&self, fitted: Vec<Learned>) -> (EffectModel, Vec<f64>) {
        let Scores { v, rest, theta, .. } = self.scores;
        let (count, rows) = (self.folds.each.len(), 0..v.len());
        let times_v = |by_fold: &[Learned]| {
            let effects = self.folds.in_row_order(by_fold.iter().map(|own| &own.test));
            // `rest` has lost its own slope on v, so the effects lose theirs.
            let precisions = rows.clone().map(|row| self.scores.weight(row) * v[row] * v[row]);
            let level = weighted_mean(effects.iter().copied().zip(precisions));
            Vec::from_iter(effects.iter().zip(v).map(|(effect, v)| v * (effect - level)))
        };
        let columns = Vec::from_iter(
            [vec![0.0; v.len()]].into_iter().chain(fitted.chunks(count).map(times_v)),
        );
        let columns = Vec::from_iter(columns.iter().map(Vec::as_slice));
        let without = |fold: u32| {
            let others = rows.clone().filter(|&row| self.folds.held_out.folds[row] != fold);
            let observed = others.map(|row| (row, rest[row], self.scores.weight(row)));
            let mut weights = cautious_weights(&columns, observed);
            weights[1..].iter_mut().filter(|own| **own < LEAST_WEIGHT).for_each(|own| *own = 0.0);
            let whole: f64 = weights.iter().sum();
            weights.iter().map(|own| own / whole).collect()
        };
        let weights: Vec<Vec<f64>> = (0..count as u32).map(without).collect();
        let mut folds = Vec::from_iter((0..count).map(|_| Vec::new()));
        for (at, Learned { predictor, centre, .. }) in fitted.into_iter().enumerate() {
            let (fold, weight) = (at % count, weights[at % count][1 + at / count]);
            folds[fold].extend((weight > 0.0).then_some(Share { weight, centre, predictor }));
        }
        let mean = |at: usize| weighted_mean(weights.iter().map(|own| (own[at], 1.0)));
        (EffectModel { theta: *theta, folds }, (0..columns.len()).map(mean).collect())
    }

    /// The sum of each fold's rankings. Weights for them would have to come from other folds.
    fn priorities(&self, ranking: &[(&Lesson, Learned)]) -> Vec<Priorities> {
        let of_fold = |fold: usize| {
            let rows = self.folds.each[fold].test.clone();
            let own = || ranking.iter().filter(move |(lesson, _)| lesson.fold == fold);
            let values = (0..rows.len()).map(|at| own().map(|own| own.1.test[at]).sum()).collect();
            Priorities { rows, values }
        };
        (1..self.folds.each.len()).map(of_fold).collect()
    }

    /// The mean square by which some rows' held-out effects move, given others' values of `features`.
    fn shuffled(
        &self,
        model: &EffectModel,
        effects: &[f64],
        features: Range<usize>,
    ) -> Result<f64> {
        self.fitter.recorder.proceed()?;
        let (matrix, stream) = (self.features(), self.stream.named("shuffle"));
        let rows = sample(matrix.rows(), MOST_SHUFFLED, stream);
        let mut donors = rows.clone();
        donors.shuffle(&mut stream.named("donors").random());
        let value = |at: usize, j: usize| {
            matrix.row(if features.contains(&j) { donors[at] } else { rows[at] } as usize)[j]
        };
        let mixed = Matrix::from_fn(rows.len(), matrix.columns(), value);
        let mut moves = Vec::new();
        for fold in 0..self.folds.each.len() {
            let row = |at: u32| rows[at as usize] as usize;
            let is_own = |&at: &u32| self.folds.held_out.folds[row(at)] as usize == fold;
            let own: Vec<u32> = (0..rows.len() as u32).filter(is_own).collect();
            let moved = own.iter().zip(model.held_out(fold, &mixed, &own)?);
            moves.extend(moved.map(|(&at, effect)| {
                ((effect - effects[row(at)]).powi(2), self.scores.weight(row(at)))
            }));
        }
        Ok(weighted_mean(moves))
    }
}
