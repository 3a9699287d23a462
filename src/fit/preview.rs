//! The estimate that a repeat would give if it ended now, worked out as its learners report.
//!
//! It is made as the result is, by the stack and the meter, and nothing in a result depends on it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::leftover::{Gauge, Reading};
use super::pool::locked;
use super::responses::Responses;
use super::stack::{Predictions, Stack};
use crate::event::{Event, Provisional, Standing};
use crate::infer::{Estimate, HeldOut, Leftover};
use crate::spec::OnLeftover;

/// A look, and a reading of the meter, each waits this many times as long as the last one took.
const THRIFT: u32 = 16;
/// Looks also come further apart as a fit goes on, up to this, so that a long one's log stays small.
const LONGEST_GAP: Duration = Duration::from_secs(2);

/// For a learner and a nuisance, each fold's predictions of its test rows.
type Inbox = BTreeMap<(&'static str, usize), Vec<Option<Arc<[f64]>>>>;

#[derive(Default)]
pub struct Preview {
    inbox: Mutex<Inbox>,
    /// Held for the whole of a look, so learners never wait for it.
    board: Mutex<Board>,
    is_stacked: AtomicBool,
}

#[derive(Default)]
struct Board {
    /// What each learner has predicted in every fold.
    learners: Vec<Predictions>,
    /// The most pairs of a learner and a nuisance that a look has had.
    richest: usize,
    began: Option<Instant>,
    next_look: Option<Instant>,
    meter: Meter,
}

#[derive(Default)]
struct Meter {
    /// Absent until it is first read.
    next_reading: Option<Instant>,
    corrected: Option<Estimate>,
}

impl Preview {
    /// Takes a learner's predictions of some nuisances on a fold's test rows.
    pub fn offer<'v>(
        &self,
        responses: &Responses,
        (learner, fold): (&'static str, usize),
        predictions: impl IntoIterator<Item = (usize, &'v Vec<f64>)>,
    ) {
        if !responses.fitter.recorder.shows() {
            return;
        }
        for (nuisance, values) in predictions {
            let empty = || vec![None; responses.folds.each.len()];
            locked(&self.inbox).entry((learner, nuisance)).or_insert_with(empty)[fold] =
                Some(values[..].into());
        }
        self.look(responses);
    }

    /// Whether the folds' figures are the stack's by now, and no longer one learner's to report.
    pub fn is_stacked(&self) -> bool {
        self.is_stacked.load(Relaxed)
    }

    /// Drops the predictions, of a learner and a nuisance, that no longer count.
    pub fn forget(&self, is_stale: impl Fn(&str, usize) -> bool) {
        locked(&self.inbox).retain(|&(learner, nuisance), _| !is_stale(learner, nuisance));
        for Predictions { learner, values } in &mut locked(&self.board).learners {
            let stale = values.iter_mut().enumerate().filter(|(at, _)| is_stale(learner, *at));
            stale.for_each(|(_, own)| *own = None);
        }
    }

    /// Reports the estimate, if it is time to and every nuisance has a learner.
    pub fn look(&self, responses: &Responses) {
        let Ok(mut board) = self.board.try_lock() else { return };
        let (board, began) = (&mut *board, Instant::now());
        if board.next_look.is_some_and(|next| began < next) {
            return;
        }
        self.collect(responses, board);
        let has = |nuisance: usize| {
            board.learners.iter().filter(|own| own.values[nuisance].is_some()).count()
        };
        let counts = Vec::from_iter((0..responses.values.len()).map(has));
        // While the outcome is learned again, the last figure is better than one from fewer learners.
        if counts.is_empty() || counts.contains(&0) || counts.iter().sum::<usize>() < board.richest
        {
            return;
        }
        board.richest = counts.iter().sum();
        let learned = board.learners.iter().filter(|own| own.is_begun()).map(Cow::Borrowed);
        let stack =
            Stack::new(responses, learned.chain(responses.supplied().map(Cow::Owned)).collect());
        let Ok(stack) = stack.trimmed() else { return };
        let reading = Instant::now();
        board.meter.read_if_due(responses, &stack.held_out);
        let reading = reading.elapsed();
        self.show(responses, &stack, &board.meter, Standing::Learning);
        let age = board.began.get_or_insert(began).elapsed();
        let gap =
            (THRIFT * began.elapsed().saturating_sub(reading)).max((age / 100).min(LONGEST_GAP));
        board.next_look = Some(Instant::now() + gap);
    }

    /// Reports the end of a stage, with the meter's reading of it.
    pub fn conclude(
        &self,
        responses: &Responses,
        stack: &Stack,
        reading: Option<&Reading>,
        standing: Standing,
    ) {
        if responses.fitter.recorder.shows() {
            let meter = &mut locked(&self.board).meter;
            meter.take(responses, &stack.held_out, reading);
            self.show(responses, stack, meter, standing);
        }
    }

    /// Moves whatever is there for every fold onto the board.
    fn collect(&self, responses: &Responses, board: &mut Board) {
        let mut whole = Vec::new();
        locked(&self.inbox).retain(|&key, folds| {
            let all: Option<Vec<_>> = folds.iter().cloned().collect();
            // The networks go on learning, and a fold that has stopped reports no more.
            let stays = all.is_none() || key.0 == super::networks::NAME;
            whole.extend(all.map(|all| (key, all)));
            stays
        });
        for ((learner, nuisance), folds) in whole {
            let place = board.learners.iter().position(|own| own.learner == learner);
            let place = place.unwrap_or_else(|| {
                board
                    .learners
                    .push(Predictions { learner, values: vec![None; responses.values.len()] });
                board.learners.len() - 1
            });
            let by_fold: Vec<Vec<f64>> = folds.iter().map(|own| own.to_vec()).collect();
            board.learners[place].values[nuisance] =
                Some(responses.held_out(nuisance, by_fold.iter()));
        }
    }

    fn show(&self, responses: &Responses, stack: &Stack, meter: &Meter, standing: Standing) {
        let (fitter, held_out) = (responses.fitter, &stack.held_out);
        let Some(estimate) = meter.corrected.or_else(|| fitter.question.estimate(held_out).ok())
        else {
            return;
        };
        let is_awaited = corrects(responses) && meter.next_reading.is_none();
        let members = stack.members();
        let is_stacked = !members.is_empty();
        fitter.recorder.emit(Event::Provisional(Box::new(Provisional {
            repeat: responses.folds.repeat,
            estimate,
            standing: if is_awaited { Standing::Unmeasured } else { standing },
            nuisances: fitter.question.nuisances.iter().map(|own| own.key.clone()).collect(),
            members,
        })));
        if is_stacked {
            self.is_stacked.store(true, Relaxed);
            let mut places = vec![Vec::new(); responses.folds.each.len()];
            held_out
                .folds
                .iter()
                .enumerate()
                .for_each(|(at, &fold)| places[fold as usize].push(at));
            for (fold, own) in places.iter().map(|own| held_out.pick(own)).enumerate() {
                responses.show_fold(fold, &own.rows, &own.values);
            }
        }
    }
}

fn corrects(responses: &Responses) -> bool {
    responses.fitter.question.plan.leftover == OnLeftover::Correct
}

impl Meter {
    fn read_if_due(&mut self, responses: &Responses, held_out: &HeldOut) {
        let began = Instant::now();
        let is_due = corrects(responses) && self.next_reading.is_none_or(|next| next <= began);
        if let Some(span) = responses.fitter.span_if_found().filter(|_| is_due) {
            let glance = |span| {
                Gauge::new(responses.fitter, span, responses.folds, 1).glance(held_out).ok()?
            };
            self.take(responses, held_out, span.and_then(glance).as_ref());
            self.next_reading = Some(Instant::now() + THRIFT * began.elapsed());
        }
    }

    /// A reading of one block of many moves the estimate on all rows, and adds its own error to it.
    fn take(&mut self, responses: &Responses, held_out: &HeldOut, reading: Option<&Reading>) {
        let question = &responses.fitter.question;
        self.next_reading.get_or_insert_with(Instant::now);
        self.corrected = reading.filter(|own| own.leftover.applied).and_then(|own| {
            if own.cleared.rows.len() == held_out.rows.len() {
                return question.estimate(&own.cleared).ok();
            }
            let Leftover { bias, allowance, found: true, .. } = own.leftover else { return None };
            let plain = question.plain_estimate(held_out)?;
            Some(Estimate::new(plain.theta - bias.theta, plain.se.hypot(bias.se).hypot(allowance)))
        });
    }
}
