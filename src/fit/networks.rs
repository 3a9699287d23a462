//! The task that trains one fold's networks: in slices, with events and checkpoints.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Fitter;
use super::folds::key;
use super::pool::Task;
use super::progress::Progress;
use super::responses::{OUTCOME, Responses};
use super::stack::Predictions;
use crate::error::Result;
use crate::event::{Epoch, Event, Losses, Stage};
use crate::infer::Side;
use crate::learn::net::{
    Coordination, InputScales, Recipe, Start, Terms, Trained, Training, TrainingData,
};
use crate::numeric::{thin, weighted_mean};
use crate::spec::Penalty;

pub const NAME: &str = "net";

const SLICE: Duration = Duration::from_millis(4);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(20);
/// Epochs that are quicker than this many multiplications are reported only now and then.
const WORK_BETWEEN_REPORTS: usize = 4_000_000;
/// The provisional estimate uses at most this many of a fold's held-out rows.
const MOST_WATCHED_ROWS: usize = 16_384;

#[derive(Clone, Serialize, Deserialize)]
pub struct NetFit {
    pub trained: Trained,
    /// Predictions of each centred response, on the fold's test rows and on its validation rows.
    pub test: Vec<Vec<f64>>,
    pub validation: Vec<Vec<f64>>,
}

/// Which networks to train.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub responses: &'a Responses<'a>,
    pub fold: usize,
    pub start: Start<'a>,
    pub gamma: f64,
    pub penalty: Penalty,
    /// The θ that the penalty pulls toward.
    pub aim: f64,
}

impl Order<'_> {
    /// Passes on predictions of all the fold's test rows. Those under a penalty are no estimate yet.
    fn offer(&self, predictions: &[Vec<f64>]) {
        let Self { responses, fold, gamma, .. } = *self;
        if gamma == 0.0 {
            responses.folds.preview.offer(responses, (NAME, fold), predictions.iter().enumerate());
        }
    }

    /// Names the networks that later outcomes with the same rows take their treatments' from.
    fn shared_key(&self) -> String {
        key(self.responses.folds.repeat, &format!("fold{}.{NAME}.shared", self.fold))
    }
}

/// The held-out predictions of every fold's networks, if there are any.
pub fn predictions(responses: &Responses, nets: &[NetFit]) -> Predictions {
    let gather =
        |j: usize| nets.first().map(|_| responses.held_out(j, nets.iter().map(|fit| &fit.test[j])));
    Predictions { learner: NAME, values: (0..responses.values.len()).map(gather).collect() }
}

/// Stores networks at γ = 0 that a later question had to train, for the sake of the next.
pub fn keep(responses: &Responses, nets: &[NetFit]) -> Result<()> {
    let recorder = responses.fitter.recorder.writing();
    (0..).zip(nets).try_for_each(|(fold, fit)| {
        recorder.remember(&responses.key(fold, NAME, OUTCOME), || Ok(fit.clone())).map(drop)
    })
}

pub fn task<'a>(
    progress: &'a Progress,
    order: Order<'a>,
    slot: &'a mut Option<NetFit>,
) -> Task<'a> {
    let (recorder, number) = (order.responses.fitter.recorder, progress.enrol(NAME));
    let mut key = order.responses.key(order.fold, NAME, OUTCOME);
    if order.gamma > 0.0 {
        key += &format!(".{}-{:x}", order.penalty, order.gamma.to_bits());
    }
    let midway = format!("{key}.midway");
    let mut running: Option<Running> = None;
    let fitter = order.responses.fitter;
    // A what-if writes nothing, and is in no hurry however its fit ended.
    let cuts_short = move || -> Result<bool> { Ok(recorder.writes() && recorder.cuts_short()?) };
    let is_spare = order.gamma > 0.0 && fitter.question.plan.gammas.first() == Some(&0.0);
    Box::new(move || {
        if running.is_none() {
            *slot = recorder.load(&key)?;
            if let Some(fit) = slot {
                progress.set(number, 1.0);
                order.offer(&fit.test);
                return Ok(true);
            }
        }
        if is_spare && cuts_short()? {
            return Ok(true);
        }
        if running.is_none() {
            recorder.proceed()?;
            running = Some(Running::start(progress, order, &midway)?);
        }
        let running = running.as_mut().expect("it was just started");
        let began = Instant::now();
        while !running.training.is_finished() {
            if !is_spare
                && running.training.progress().epoch >= fitter.fewest_epochs()
                && cuts_short()?
            {
                running.training.stop();
                break;
            }
            // A stop within an epoch loses only that epoch.
            let before = (recorder.writes() && running.is_slow())
                .then(|| running.training.progress().clone());
            if let Err(error) = running.epoch() {
                before.map_or(Ok(()), |own| recorder.save(&midway, &own))?;
                return Err(error);
            }
            if running.saved.elapsed() > CHECKPOINT_EVERY {
                recorder.save(&midway, running.training.progress())?;
                running.saved = Instant::now();
            }
            if began.elapsed() > SLICE {
                progress.set(number, running.training.share_done().min(0.99) as f32);
                return Ok(false);
            }
        }
        let fit = running.finish()?;
        progress.set(number, 1.0);
        order.offer(&fit.test);
        if matches!(order.start, Start::Fresh) && recorder.has_other_outcomes() {
            recorder.save(&order.shared_key(), &fit.trained)?;
        }
        recorder.save(&key, &fit)?;
        recorder.discard(&midway);
        *slot = Some(fit);
        Ok(true)
    })
}

struct Running<'a> {
    progress: &'a Progress<'a>,
    order: Order<'a>,
    training: Training<'a>,
    watched: Vec<u32>,
    /// The last loss on the training rows.
    train: Option<Terms>,
    began: Instant,
    saved: Instant,
    reports: usize,
    unreported_work: usize,
}

impl<'a> Running<'a> {
    fn start(progress: &'a Progress, order: Order<'a>, midway: &str) -> Result<Self> {
        let Order { responses, gamma, penalty, start, .. } = order;
        let Fitter { question, features, recorder, .. } = responses.fitter;
        let (plan, fold) = (question.plan, &responses.folds.each[order.fold]);
        let heads = (0..responses.values.len()).map(|j| responses.head(order.fold, j)).collect();
        let train: Vec<u32> =
            fold.rows().filter(|(_, part)| *part != 0).map(|(row, _)| row).collect();
        let weights = question.design.weights.as_deref();
        let inputs =
            fold.inputs.get_or_init(|| InputScales::new(&features.matrix, &train, plan.paper));
        let data = TrainingData::scaled(&features.matrix, heads, weights, &train, inputs.clone());
        let mut recipe = Recipe::new(&plan.net, plan.paper, train.len(), features.matrix.columns());
        if plan.is_corrected_stack() && plan.net.patience.is_none() {
            recipe = recipe.for_a_stack(train.len());
        }
        let coordination = Coordination { gamma, penalty, beta: responses.beta - order.aim };
        let coordination = (!plan.gammas.is_empty()).then_some(coordination);
        let (rows, stream) = ((train, &fold.validation[..]), fold.stream.named(NAME));
        let mut training = Training::new(data, recipe, rows, coordination, start, stream)?;
        if let (Start::Fresh, Some(twin)) = (start, question.design.twin)
            && let Some(trained) = recorder.of_outcome(twin).load(&order.shared_key())?
        {
            training.adopt(&trained, |at| question.nuisances[at].side == Side::Treatment)?;
        }
        if gamma == 0.0 && !plan.paper {
            training.spare_idle();
        }
        if let Some(saved) = recorder.load(midway)? {
            training.restore(saved);
        }
        let (watched, began) = (thin(fold.test.clone(), MOST_WATCHED_ROWS), Instant::now());
        let (saved, reports, unreported_work) = (began, 0, 0);
        Ok(Self {
            progress,
            order,
            training,
            watched,
            train: None,
            began,
            saved,
            reports,
            unreported_work,
        })
    }

    /// Whether the training has gone on for long enough to be worth saving on a stop.
    fn is_slow(&self) -> bool {
        self.began.elapsed() > Duration::from_secs(1)
    }

    fn epoch(&mut self) -> Result<()> {
        let recorder = self.order.responses.fitter.recorder;
        let idle = self.training.idle();
        let [mut train, validation] = self.training.epoch(&|| recorder.proceed())?;
        // A network that has stopped sees no more training rows, so its terms stay as they were.
        let before = self.train.as_ref().unwrap_or(&validation);
        for network in idle.into_iter().filter(|_| !self.order.responses.fitter.question.plan.paper)
        {
            (train.0[network], train.1) = (before.0[network], before.1);
        }
        self.train = Some(train.clone());
        let epoch = self.training.progress().epoch;
        self.unreported_work += self.training.work();
        let is_due = epoch <= 10
            || self.unreported_work >= WORK_BETWEEN_REPORTS
            || self.training.is_finished();
        if !recorder.shows() || !is_due {
            return Ok(());
        }
        (self.unreported_work, self.reports) = (0, self.reports + 1);
        recorder.emit(Event::Epoch(Epoch {
            repeat: self.progress.repeat,
            fold: self.order.fold,
            stage: self.progress.stage,
            gamma: self.order.gamma,
            epoch,
            best: self.training.best_epoch(),
            train: self.losses(&train),
            validation: self.losses(&validation),
        }));
        if self.progress.stage != Stage::GammaPath
            && (self.reports <= 4 || self.reports.is_multiple_of(3))
        {
            let Order { responses, fold, .. } = self.order;
            let predictions = self.predict(&self.watched)?;
            if self.watched.len() == responses.folds.each[fold].test.len() {
                self.order.offer(&predictions);
            }
            responses.report(fold, &self.watched, predictions);
        }
        Ok(())
    }

    fn losses(&self, (own, penalty): &Terms) -> Losses {
        let side = |side: Side| {
            let terms = own.iter().zip(&self.order.responses.fitter.question.nuisances);
            let mean = weighted_mean(terms.map(|(&term, of)| (term, f64::from(of.side == side))));
            // A model may ask for nothing on one side.
            if mean.is_nan() { 0.0 } else { mean as f32 }
        };
        let [treatment, outcome] = [Side::Treatment, Side::Outcome].map(side);
        Losses { treatment, outcome, penalty: *penalty as f32 }
    }

    fn predict(&self, rows: &[u32]) -> Result<Vec<Vec<f64>>> {
        let Order { responses, fold, .. } = self.order;
        let Fitter { question, features, .. } = responses.fitter;
        let restore = |(j, values): (usize, Vec<f64>)| {
            let wanted =
                rows.iter().zip(values).filter(|own| question.nuisances[j].predicts(*own.0));
            responses.restore(fold, j, rows, wanted.map(|(_, value)| value))
        };
        let predictions = self.training.predictor().predict(&features.matrix, rows)?;
        Ok(predictions.into_iter().enumerate().map(restore).collect())
    }

    fn finish(&mut self) -> Result<NetFit> {
        let Order { responses, fold: index, .. } = self.order;
        let fold = &responses.folds.each[index];
        let (test, validation) = (self.predict(&fold.test)?, self.predict(&fold.validation)?);
        if self.progress.stage != Stage::GammaPath && responses.fitter.recorder.shows() {
            responses.report(index, &fold.test, test.clone());
        }
        Ok(NetFit { trained: self.training.trained()?, test, validation })
    }
}
