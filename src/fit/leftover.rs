//! Clears a score's weights of the span, block by block, and reads the meter from the result.

use serde::{Deserialize, Serialize};

use super::folds::Folds;
use super::pool::run_each;
use super::{Fitter, Recorder};
use crate::error::Result;
use crate::infer::{Adjustment, Estimate, HeldOut, Leftover, Question, Side};
use crate::learn::span::{self, Block, Ridge, Span};
use crate::numeric::{Stream, weighted_mean};
use crate::spec::OnLeftover;

/// Each block spends a row's worth of precision on each term, which is then a few percent at most.
const ROWS_IN_A_BLOCK: usize = 16_384;
/// The share of a removed bias that a tree is taken to have left.
const LIKELY_REST_OF_A_TREE: f64 = 0.4;
const MOST_NAMED_FEATURES: usize = 10;
const LEAST_NAMED_SHARE: f64 = 0.02;

pub struct Gauge<'a> {
    pub question: &'a Question<'a>,
    pub recorder: Recorder<'a>,
    pub span: &'a Span,
    pub stream: Stream,
    pub threads: usize,
}

pub struct Reading {
    pub leftover: Leftover,
    /// The predictions with the adjustment that gives the corrected estimate.
    pub cleared: HeldOut,
}

#[derive(Serialize, Deserialize)]
struct Clearing {
    /// As in [`Adjustment`].
    shifts: Vec<Vec<f64>>,
    /// Each term's part in the bias, in some unit.
    by_term: Vec<f64>,
}

impl<'a> Gauge<'a> {
    pub fn new(fitter: &'a Fitter<'a>, span: &'a Span, folds: &Folds, threads: usize) -> Self {
        let (question, recorder) = (&fitter.question, fitter.recorder);
        Self { question, recorder, span, stream: folds.stream.named("blocks"), threads }
    }

    /// From one block alone, which is quick on a table of any length.
    pub fn glance(&self, plain: &HeldOut) -> Result<Option<Reading>> {
        self.measure(&plain.pick(&self.blocks(plain)[0]), self.recorder.detached(), "")
    }

    /// `None` where the rows do not determine a reading. `key` names the work's checkpoint.
    pub fn read(&self, plain: &HeldOut, recorder: Recorder, key: &str) -> Result<Option<Reading>> {
        let mut reading = self.measure(plain, recorder, key)?;
        if let Some(Reading { leftover, cleared }) =
            reading.as_mut().filter(|own| own.leftover.found)
        {
            let further =
                self.further(&cleared.pick(&self.blocks(plain)[0]), leftover.corrected.theta);
            further.into_iter().for_each(|bias| leftover.heed(bias));
            cleared.adjustment.allowance = leftover.allowance;
        }
        Ok(reading)
    }

    /// The same without the neighbours, which only widen the interval.
    pub fn measure(
        &self,
        plain: &HeldOut,
        recorder: Recorder,
        key: &str,
    ) -> Result<Option<Reading>> {
        let question = self.question;
        let Some(estimate) = question.plain_estimate(plain) else { return Ok(None) };
        let Clearing { shifts, by_term } =
            recorder.remember(key, || self.clear(plain, &self.blocks(plain), estimate.theta))?;
        let adjustment = Adjustment { shifts, allowance: 0.0 };
        let mut cleared = HeldOut { adjustment, ..plain.clone() };
        let may_apply = question.plan.leftover == OnLeftover::Correct;
        let Some(mut leftover) = question.leftover(plain, &cleared, may_apply) else {
            return Ok(None);
        };
        if leftover.found {
            leftover.features = self.carriers(&by_term);
            if self.span.has_tree {
                leftover.allowance = LIKELY_REST_OF_A_TREE * leftover.bias.theta.abs();
            }
        }
        if let Some(size) = self.beyond_reach(&cleared, estimate, leftover.bias) {
            leftover.allowance = leftover.allowance.hypot(size);
            (leftover.missed, leftover.applied) = (true, may_apply);
        }
        cleared.adjustment.allowance = leftover.allowance;
        Ok(Some(Reading { leftover, cleared }))
    }

    /// The likely size of a bias that the span is known to be too small or too large to clear.
    fn beyond_reach(&self, held_out: &HeldOut, plain: Estimate, gap: Estimate) -> Option<f64> {
        let (span, rows) = (self.span, held_out.rows.len());
        let unreached =
            span.unreached.map(|own| own * plain.se * (rows as f64 / span.rows as f64).sqrt());
        // An arm cannot be balanced on more features than it has rows.
        let arms = self.question.nuisances.iter().filter_map(|own| own.learn_from.as_ref());
        let mut sizes = arms.map(|marks| marks.iter().filter(|&&mark| mark).count());
        let is_crowded = 3 * span.dense > rows && sizes.any(|size| size < span.dense);
        unreached.or(is_crowded.then(|| 2.0 * gap.theta.abs().max(2.0 * plain.se)))
    }

    fn blocks(&self, plain: &HeldOut) -> Vec<Vec<usize>> {
        span::deal(self.question.design, &plain.rows, ROWS_IN_A_BLOCK, self.stream)
    }

    fn clear(&self, plain: &HeldOut, blocks: &[Vec<usize>], theta: f64) -> Result<Clearing> {
        let parts = run_each(self.threads, blocks, |places| {
            self.recorder.proceed()?;
            Ok(self.clear_block(plain.pick(places), theta))
        })?;
        let mut shifts = vec![vec![0.0; plain.rows.len()]; parts[0].shifts.len()];
        let mut by_term = vec![0.0; parts[0].by_term.len()];
        for (places, part) in blocks.iter().zip(parts) {
            for (all, own) in shifts.iter_mut().zip(part.shifts) {
                places.iter().zip(own).for_each(|(&place, shift)| all[place] = shift);
            }
            by_term.iter_mut().zip(part.by_term).for_each(|(sum, own)| *sum += own);
        }
        Ok(Clearing { shifts, by_term })
    }

    fn clear_block(&self, mut own: HeldOut, theta: f64) -> Clearing {
        let question = self.question;
        let block = Block::new(self.span, question.design, &own.rows);
        let (whole, before) = (block.ridge(None), question.imbalances(&own, theta));
        self.temper(&mut own, &block, &whole);
        let mut clearing = Clearing { shifts: Vec::new(), by_term: vec![0.0; self.span.terms()] };
        for (before, tempered) in before.into_iter().zip(question.imbalances(&own, theta)) {
            let partial = before.counted.map(|marks| block.ridge(Some(marks)));
            let (ridge, weights) =
                (partial.as_ref().unwrap_or(&whole), block.swept(tempered.weights));
            let cleared = weights.iter().zip(ridge.explained(&weights)).zip(&before.weights);
            clearing
                .shifts
                .push(cleared.map(|((own, part), before)| own - part - before).collect());
            let (slopes, pulls) =
                (ridge.coefficients(&before.weights), block.pulls(&before.errors));
            clearing
                .by_term
                .iter_mut()
                .enumerate()
                .for_each(|(j, sum)| *sum += slopes[j] * pulls[j]);
        }
        clearing
    }

    /// Keeps only as much of each prediction of the treatment as says something beyond the span. The
    /// rest is noise from other folds' rows, which clearing would turn into a bias.
    fn temper(&self, own: &mut HeldOut, block: &Block, ridge: &Ridge) {
        let question = self.question;
        let all = question.nuisances.iter().zip(&mut own.values);
        for (asked, predictions) in
            all.filter(|(asked, _)| asked.side == Side::Treatment && asked.learn_from.is_none())
        {
            let weights = || own.rows.iter().map(|&row| question.design.weight(row as usize));
            let mean = |values: &[f64]| weighted_mean(values.iter().copied().zip(weights()));
            let centred = |values: &[f64]| {
                let mean = mean(values);
                block.swept(values.iter().map(|value| value - mean).collect())
            };
            let observed = Vec::from_iter(own.rows.iter().map(|&row| asked.response[row as usize]));
            let slope = ridge.slope(&centred(&observed), &centred(predictions));
            let (kept, mean) = (if slope > 0.0 { slope.min(1.0) } else { 0.0 }, mean(&observed));
            predictions.iter_mut().for_each(|value| *value = mean + kept * (*value - mean));
        }
    }

    /// A second meter, which needs no basis: a row's weight should say nothing of the errors near it.
    fn further(&self, cleared: &HeldOut, theta: f64) -> Option<Estimate> {
        let (question, mut products) = (self.question, vec![0.0; cleared.rows.len()]);
        let stream = self.stream.named("neighbours");
        let near = self.span.neighbourhood(question.design, &cleared.rows, stream)?;
        for (own, shifts) in
            question.imbalances(cleared, theta).iter().zip(&cleared.adjustment.shifts)
        {
            let errors = near.means(&own.errors, own.counted.as_deref());
            for (i, product) in products.iter_mut().enumerate() {
                *product += (own.weights[i] + shifts[i]) * errors[i];
            }
        }
        question.bias_among_neighbours(cleared, &products)
    }

    /// Shares among the columns that push the way that the whole bias goes.
    fn carriers(&self, by_term: &[f64]) -> Vec<(String, f64)> {
        let (sources, amounts) =
            (&self.question.design.feature_sources, self.span.by_feature(by_term));
        let mut by_column = std::collections::BTreeMap::<&str, f64>::new();
        let sign = amounts.iter().sum::<f64>().signum();
        sources
            .iter()
            .zip(amounts)
            .for_each(|(name, own)| *by_column.entry(name).or_default() += sign * own);
        let whole: f64 = by_column.values().map(|amount| amount.max(0.0)).sum();
        let shares = by_column.into_iter().map(|(name, amount)| (name.to_owned(), amount / whole));
        let mut shares = Vec::from_iter(shares.filter(|own| own.1 >= LEAST_NAMED_SHARE));
        shares.sort_by(|p, q| q.1.total_cmp(&p.1));
        shares.truncate(MOST_NAMED_FEATURES);
        shares
    }
}
