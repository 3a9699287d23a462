//! A whole fit: its repeats, its result, and the questions asked of it afterwards.

use std::sync::OnceLock;

use super::baselines::Baselines;
use super::folds::key;
use super::pool::run_each;
use super::result::{self, RepeatResult};
use super::{Recorder, Repeat};
use crate::design::Design;
use crate::error::{Result, refuse};
use crate::event::{Event, FitResult, GammaPoint};
use crate::infer::{self, Benchmark, GroupEffects, HeldOut, Question};
use crate::learn::span::Span;
use crate::learn::{self, Features, Levels, Member};
use crate::numeric::Stream;
use crate::spec::{Learner, OnLeftover, Penalty, Plan};

const BASELINES: &str = "baselines";

pub struct Fitter<'a> {
    pub question: Question<'a>,
    pub(super) recorder: Recorder<'a>,
    pub features: Features,
    pub levels: Levels<'a>,
    pub members: Vec<&'static Member>,
    pub(super) threads: usize,
    baselines: OnceLock<Result<Baselines>>,
    span: OnceLock<Result<Span>>,
}

impl<'a> Fitter<'a> {
    pub fn new(design: &'a Design, plan: &'a Plan, recorder: Recorder<'a>, threads: usize) -> Self {
        let (levels, features) = match plan.learner {
            _ if plan.paper => (Levels::default(), Features::with_indicators(design, 0)),
            Learner::Linear | Learner::Supplied => {
                (Levels::default(), Features::with_categories(design))
            }
            _ => Levels::absorb(design),
        };
        let recorder = recorder.among(design.outcomes().count());
        let members = learn::members(plan.learner, design.rows());
        let (question, baselines) = (Question::new(design, plan), OnceLock::new());
        Self {
            question,
            recorder,
            features,
            levels,
            members,
            threads,
            baselines,
            span: OnceLock::new(),
        }
    }

    pub fn is_done(recorder: Recorder, repeat: usize) -> Result<bool> {
        Ok(recorder.load::<RepeatResult>(&key(repeat, "analysis"))?.is_some())
    }

    pub(super) fn baselines(&self) -> Result<Baselines> {
        let compute = || Ok(Baselines::new(&self.question));
        self.baselines.get_or_init(|| self.recorder.remember(BASELINES, compute)).clone()
    }

    /// The baselines are among the first things that a fit stores.
    fn is_new(&self) -> Result<bool> {
        Ok(self.recorder.load::<Baselines>(BASELINES)?.is_none())
    }

    /// `None` where the leftover bias is not measured.
    pub(super) fn span(&self) -> Result<Option<&Span>> {
        let Question { design, plan, .. } = self.question;
        if !self.seeks_span() {
            return Ok(None);
        }
        let stream = Stream::new(plan.seed).named("span");
        // A longer table shows smaller biases, so it is searched more closely, at a cost in
        // proportion. A meter that steers nothing must not take much longer than a quick learner.
        let steers = plan.leftover == OnLeftover::Correct || plan.learner.has_networks();
        let rows = if steers { (design.rows() / 16).clamp(12_000, 32_768) } else { 4096 };
        let search = || Span::search(design, rows, stream, &|| self.recorder.proceed());
        let found = self.span.get_or_init(|| self.recorder.remember("span", search));
        found.as_ref().map(Some).map_err(Clone::clone)
    }

    /// The same without waiting: `None` while the search goes on.
    pub(super) fn span_if_found(&self) -> Option<Option<&Span>> {
        match self.span.get() {
            Some(found) => found.as_ref().ok().map(Some),
            None => (!self.seeks_span()).then_some(None),
        }
    }

    fn seeks_span(&self) -> bool {
        let Question { design, plan, .. } = self.question;
        let has_terms = design.features.columns() > 0 || design.categories.len() > 1;
        plan.leftover != OnLeftover::Ignore && has_terms
    }

    /// Runs repeats side by side where there are more cores than one repeat's folds can use.
    fn each_repeat<T: Send>(
        &self,
        repeats: &[usize],
        job: impl Fn(usize, usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let abreast = (self.threads / self.question.plan.folds).clamp(1, repeats.len().max(1));
        run_each(abreast, repeats, |&repeat| job(repeat, self.threads / abreast))
    }

    /// Fits the repeats that are not done yet, and returns all but those that a hurry leaves out.
    pub fn run(&self, repeats: &[usize]) -> Result<Vec<RepeatResult>> {
        let fit = |index, threads| {
            self.recorder.remember(&key(index, "analysis"), || {
                if index == 0 && self.is_new()? {
                    self.show_glimpse();
                }
                let result = self.analyse(index, threads)?;
                let estimate = result.estimate();
                self.recorder.emit(Event::RepeatDone { repeat: index, estimate });
                Ok(result)
            })
        };
        let wanted =
            |index, threads| (!self.skips(index)?).then(|| fit(index, threads)).transpose();
        Ok(self.each_repeat(repeats, wanted)?.into_iter().flatten().collect())
    }

    pub fn result(&self) -> Result<FitResult> {
        let repeats = self.run(&self.wanted_repeats()?)?;
        for (repeat, result) in self.wanted_repeats()?.into_iter().zip(&repeats) {
            self.recorder.emit(Event::RepeatDone { repeat, estimate: result.estimate() });
        }
        let two_stage = self.two_stage()?;
        Ok(FitResult { two_stage, ..result::combine(&self.question, repeats, self.baselines()?) })
    }

    /// The effects in the design's groups, which need not be those that it was fitted with.
    pub fn group_effects(&self) -> Result<Vec<GroupEffects>> {
        let repeats = self
            .each_repeat(&self.wanted_repeats()?, |index, threads| self.analyse(index, threads))?;
        Ok(result::combine(&self.question, repeats, Baselines::default()).analysis.groups)
    }

    pub fn predictions_key(repeat: usize) -> String {
        key(repeat, "predictions")
    }

    pub fn predictions(&self, repeat: usize) -> Result<HeldOut> {
        let refit = || Ok(Repeat::new(self, repeat, self.threads)?.fit()?.held_out);
        self.recorder.remember(&Self::predictions_key(repeat), refit)
    }

    pub fn what_if(&self, gamma: f64, penalty: Penalty) -> Result<GammaPoint> {
        let what_if = |index, threads| Repeat::new(self, index, threads)?.what_if(gamma, penalty);
        Ok(result::median_point(self.each_repeat(&self.wanted_repeats()?, what_if)?.iter()))
    }

    /// Fits again without one of the table's columns, on the same folds and at the same γ.
    pub fn benchmark(&self, feature: &str, long: &FitResult) -> Result<Benchmark> {
        if !self.question.design.supplied.is_empty() {
            refuse!("the predictions of --nuisances cannot be made again without a feature");
        }
        let short = self.question.design.without_feature(feature)?;
        let mut plan = self.question.plan.clone();
        plan.gammas = long.gamma.iter().map(|gamma| gamma.value).collect();
        let short = Fitter::new(&short, &plan, self.recorder.detached(), self.threads);
        let fit = |index, threads| Ok(Repeat::new(&short, index, threads)?.fit()?.held_out);
        let repeats = short.each_repeat(&self.wanted_repeats()?, fit)?;
        let long = (&self.question, &long.analysis, &self.predictions(0)?);
        infer::benchmark(feature, long, (&short.question, &repeats))
    }
}
