//! The task that trains one fold's networks: in slices, with events and checkpoints.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Repeat;
use super::centred::Centred;
use super::meter::Meter;
use super::pool::Task;
use crate::error::Result;
use crate::event::{Epoch, Event, Losses, Stage};
use crate::infer::Side;
use crate::learn::net::{Coordination, Lessons, Recipe, Start, Terms, Trained, Training};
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
    /// Predictions of each centred target, on the fold's test rows and on its validation rows.
    pub test: Vec<Vec<f64>>,
    pub validation: Vec<Vec<f64>>,
}

/// Which networks to train.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub fold: usize,
    pub centred: &'a Centred<'a>,
    pub start: Start<'a>,
    pub gamma: f64,
    pub penalty: Penalty,
}

impl Order<'_> {
    pub fn key(&self, repeat: &Repeat) -> String {
        let Self { fold, gamma, penalty, .. } = self;
        let coordination =
            if *gamma > 0.0 { format!(".{penalty}-{:x}", gamma.to_bits()) } else { String::new() };
        repeat.key(&format!("fold{fold}.{NAME}.{}{coordination}", self.centred.tag(1)))
    }
}

pub fn task<'a>(
    repeat: &'a Repeat,
    meter: &'a Meter,
    order: Order<'a>,
    slot: &'a mut Option<NetFit>,
) -> Task<'a> {
    let (recorder, number) = (repeat.recorder, meter.enrol(NAME));
    let key = order.key(repeat);
    let midway = format!("{key}.midway");
    let mut running: Option<Running> = None;
    Box::new(move || {
        if running.is_none() {
            *slot = recorder.load(&key)?;
            if slot.is_some() {
                meter.set(number, 1.0);
                return Ok(true);
            }
            recorder.proceed()?;
            running = Some(Running::start(repeat, meter, order, &midway)?);
        }
        let running = running.as_mut().expect("it was just started");
        let began = Instant::now();
        while !running.training.is_finished() {
            // A stop within an epoch loses only that epoch.
            let before = (recorder.writes() && running.is_slow())
                .then(|| running.training.progress().clone());
            if let Err(error) = running.epoch() {
                before.map_or(Ok(()), |progress| recorder.save(&midway, &progress))?;
                return Err(error);
            }
            if running.saved.elapsed() > CHECKPOINT_EVERY {
                recorder.save(&midway, running.training.progress())?;
                running.saved = Instant::now();
            }
            if began.elapsed() > SLICE {
                meter.set(number, running.training.share_done().min(0.99) as f32);
                return Ok(false);
            }
        }
        let fit = running.finish()?;
        meter.set(number, 1.0);
        recorder.save(&key, &fit)?;
        recorder.discard(&midway);
        *slot = Some(fit);
        Ok(true)
    })
}

struct Running<'a> {
    repeat: &'a Repeat<'a>,
    meter: &'a Meter<'a>,
    order: Order<'a>,
    training: Training<'a>,
    watched: Vec<u32>,
    began: Instant,
    saved: Instant,
    reports: usize,
    unreported_work: usize,
}

impl<'a> Running<'a> {
    fn start(repeat: &'a Repeat, meter: &'a Meter, order: Order<'a>, midway: &str) -> Result<Self> {
        let (design, plan, fold) = (repeat.design, repeat.plan, &repeat.folds[order.fold]);
        let heads = (0..repeat.targets.len())
            .map(|target| repeat.head(order.centred, order.fold, target))
            .collect();
        let features = &repeat.fitter.features.matrix;
        let train: Vec<u32> =
            fold.rows().filter(|(_, part)| *part != 0).map(|(row, _)| row).collect();
        let lessons = Lessons::new(features, heads, design.weights.as_deref(), &train, plan.paper);
        let recipe = Recipe::new(plan, train.len(), features.columns());
        let coordination =
            Coordination { gamma: order.gamma, penalty: order.penalty, beta: order.centred.beta };
        let coordination = (!plan.gammas.is_empty()).then_some(coordination);
        let rows = (train, &fold.validation[..]);
        let mut training = Training::new(
            lessons,
            recipe,
            rows,
            coordination,
            order.start,
            fold.stream.named(NAME),
        )?;
        if let Some(progress) = repeat.recorder.load(midway)? {
            training.restore(progress);
        }
        let (watched, now) = (thin(fold.test.clone(), MOST_WATCHED_ROWS), Instant::now());
        Ok(Self {
            repeat,
            meter,
            order,
            training,
            watched,
            began: now,
            saved: now,
            reports: 0,
            unreported_work: 0,
        })
    }

    /// Whether the training has gone on for long enough to be worth saving on a stop.
    fn is_slow(&self) -> bool {
        self.began.elapsed() > Duration::from_secs(1)
    }

    fn epoch(&mut self) -> Result<()> {
        let recorder = self.repeat.recorder;
        let [train, validation] = self.training.epoch(&|| recorder.proceed())?;
        let epoch = self.training.progress().epoch;
        self.unreported_work += self.training.work();
        let is_due = epoch <= 10
            || self.unreported_work >= WORK_BETWEEN_REPORTS
            || self.training.is_finished();
        if !recorder.writes() || !is_due {
            return Ok(());
        }
        (self.unreported_work, self.reports) = (0, self.reports + 1);
        recorder.emit(Event::Epoch(Epoch {
            repeat: self.meter.repeat,
            fold: self.order.fold,
            stage: self.meter.stage,
            gamma: self.order.gamma,
            epoch,
            best: self.training.best_epoch(),
            train: self.losses(&train),
            validation: self.losses(&validation),
        }));
        if self.meter.stage != Stage::GammaPath
            && (self.reports <= 4 || self.reports.is_multiple_of(3))
        {
            let predictions = self.predict(&self.watched.clone())?;
            self.repeat.report_fold(
                self.order.fold,
                self.order.centred,
                &self.watched,
                predictions,
            );
        }
        Ok(())
    }

    fn losses(&self, (own, penalty): &Terms) -> Losses {
        let side = |side: Side| {
            let terms = own.iter().zip(&self.repeat.targets);
            weighted_mean(terms.map(|(&term, target)| (term, f64::from(target.side == side))))
                as f32
        };
        Losses {
            treatment: side(Side::Treatment),
            outcome: side(Side::Outcome),
            penalty: *penalty as f32,
        }
    }

    fn predict(&mut self, rows: &[u32]) -> Result<Vec<Vec<f64>>> {
        let mut predictions = self.training.predict(rows)?;
        for (target, values) in predictions.iter_mut().enumerate() {
            self.repeat.restore(self.order.centred, self.order.fold, target, rows, values);
        }
        Ok(predictions)
    }

    fn finish(&mut self) -> Result<NetFit> {
        let fold = &self.repeat.folds[self.order.fold];
        let test = self.predict(&fold.test)?;
        if self.meter.stage != Stage::GammaPath && self.repeat.recorder.writes() {
            self.repeat.report_fold(self.order.fold, self.order.centred, &fold.test, test.clone());
        }
        Ok(NetFit {
            trained: self.training.trained()?,
            test,
            validation: self.predict(&fold.validation)?,
        })
    }
}
