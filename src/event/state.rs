//! The state that a run's events build, for any viewer.

use std::collections::BTreeMap;

use super::{Course, Provisional, Standing, Sweeping};
use super::{Epoch, Event, FitResult, GammaPoint, Losses, Series, Stage, StudyResult, Trial};
use crate::infer::{Benchmark, Estimate, FoldSums, GroupEffects, median_estimate};
use crate::spec::{Learner, Penalty, Plan};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunState {
    /// Repeats of a fit, trials of a study, or fits of a sweep.
    pub planned: usize,
    progress: BTreeMap<usize, f32>,
    has_stack: bool,
    /// The newest repeat that has begun.
    pub live: LiveRepeat,
    pub course: Course,
    pub repeats: BTreeMap<usize, Estimate>,
    /// Every γ tried, under either penalty, in order of γ.
    pub gammas: Vec<GammaPoint>,
    pub benchmarks: Vec<Benchmark>,
    /// Read them through [`RunState::groups`].
    later_groups: Vec<GroupEffects>,
    pub trials: BTreeMap<usize, Trial>,
    pub fit: Option<FitResult>,
    pub study: Option<StudyResult>,
    /// Present from the start, in a sweep.
    pub sweep: Option<Sweeping>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveRepeat {
    pub index: usize,
    pub stage: Stage,
    pub folds: BTreeMap<usize, FoldState>,
    /// The share of each learner's tasks that is done in this stage.
    pub learners: BTreeMap<String, f32>,
    pub provisional: Option<Provisional>,
    pub leftover: Option<Estimate>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoldState {
    /// One for each stage and γ, in the order that they began.
    pub curves: Vec<Curve>,
    pub sums: FoldSums,
    /// By the time since the treatment began, for a model with periods.
    pub effects: Vec<(i32, Estimate)>,
    /// Over the time of the [`Course`].
    pub correlation: Series,
}

/// One training of a fold's networks. x counts epochs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    pub stage: Stage,
    pub gamma: f64,
    pub epoch: u32,
    pub best: u32,
    /// The terms for the treatment, the outcome and the penalty.
    pub train: [Series; 3],
    pub validation: [Series; 3],
}

impl RunState {
    pub fn new(plan: &Plan) -> Self {
        let planned = plan.study.as_ref().map_or(plan.repeats, |study| study.trials);
        let planned = plan.sweep.as_ref().map_or(planned, |sweep| sweep.units.len());
        let sweep = plan.sweep.as_ref().map(|_| Sweeping::default());
        Self { planned, sweep, has_stack: plan.learner == Learner::Stack, ..Self::default() }
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Clock(seconds) => self.course.reach(seconds),
            Event::Progress { repeat, stage, done } => {
                if repeat == 0 || stage == Stage::Benchmarks {
                    self.course.begin(stage);
                }
                let so_far = self.progress.entry(repeat).or_default();
                *so_far = so_far.max(done);
                if let Some(live) = self.live_repeat(repeat) {
                    live.stage = stage;
                }
            }
            Event::Epoch(epoch) => {
                if let Some(live) = self.live_repeat(epoch.repeat) {
                    live.folds.entry(epoch.fold).or_default().add_epoch(&epoch);
                }
            }
            Event::Learner { repeat, name, done } => {
                if let Some(live) = self.live_repeat(repeat) {
                    live.learners.insert(name, done);
                }
            }
            Event::Fold { repeat, fold, sums } => {
                let now = self.course.tick();
                if let Some(live) = self.live_repeat(repeat) {
                    let fold = live.folds.entry(fold).or_default();
                    fold.sums = sums;
                    fold.correlation.push(now, sums.quality().correlation);
                }
                self.plot(now);
            }
            Event::Provisional(provisional) => {
                let now = self.course.tick();
                if let Some(live) = self.live_repeat(provisional.repeat) {
                    live.provisional = Some(*provisional);
                }
                self.plot(now);
            }
            Event::FoldStudy { repeat, fold, effects } => {
                if let Some(live) = self.live_repeat(repeat) {
                    live.folds.entry(fold).or_default().effects = effects;
                }
            }
            Event::Leftover { repeat, bias } => {
                if let Some(live) = self.live_repeat(repeat) {
                    live.leftover = Some(bias);
                }
            }
            Event::Gamma(point) => self.add_gamma(*point),
            Event::RepeatDone { repeat, estimate } => {
                self.progress.insert(repeat, 1.0);
                self.repeats.insert(repeat, estimate);
                let now = self.course.tick();
                self.plot(now);
            }
            Event::Benchmark(benchmark) => {
                self.benchmarks.retain(|known| known.feature != benchmark.feature);
                self.benchmarks.push(benchmark);
            }
            Event::Groups(all) => {
                let is_new =
                    |known: &GroupEffects| all.iter().all(|own| own.column != known.column);
                self.later_groups.retain(is_new);
                self.later_groups.extend(all);
            }
            Event::Trial(trial) => {
                self.trials.insert(trial.index, trial);
            }
            Event::Ended { fit, ending } => {
                self.progress.insert(fit, 1.0);
                self.sweep.get_or_insert_default().endings.insert(fit, ending);
            }
            Event::Swept(endings) => {
                let sweep = self.sweep.get_or_insert_default();
                (sweep.endings, sweep.is_done) = (endings.into_iter().collect(), true);
            }
            Event::Fitted(result) => {
                result.gamma_path.iter().for_each(|point| self.add_gamma(point.clone()));
                self.fit = Some(*result);
            }
            Event::Studied(result) => self.study = Some(*result),
        }
    }

    /// The fit's own, and then those that were asked for after it.
    pub fn groups(&self) -> impl Iterator<Item = &GroupEffects> + Clone {
        self.fit.iter().flat_map(|fit| &fit.analysis.groups).chain(&self.later_groups)
    }

    pub fn groups_mut(&mut self) -> impl Iterator<Item = &mut GroupEffects> {
        self.fit.iter_mut().flat_map(|fit| &mut fit.analysis.groups).chain(&mut self.later_groups)
    }

    pub fn is_done(&self) -> bool {
        self.fit.is_some()
            || self.study.is_some()
            || self.sweep.as_ref().is_some_and(|own| own.is_done)
    }

    /// The share of the work that is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let done = f64::from(self.progress.values().sum::<f32>()) + self.trials.len() as f64;
        if self.is_done() { 1.0 } else { (done / self.planned.max(1) as f64).clamp(0.0, 0.99) }
    }

    /// The result, or until then the provisional estimate.
    pub fn estimate(&self) -> Option<Estimate> {
        self.fit.as_ref().map(|fit| fit.analysis.estimate).or(self.course.latest)
    }

    /// Whether the work that is left cannot move the estimate.
    pub fn is_estimate_fixed(&self) -> bool {
        let standing = self.live.provisional.as_ref().map(|own| own.standing);
        self.repeats.len() == self.planned
            || (self.planned == 1 && standing == Some(Standing::Fixed))
    }

    /// The seconds for which the estimate has been settled, if it has. Until the learners are
    /// stacked and the meter is read, a calm figure is one that is yet to jump.
    pub fn settled_for(&self) -> Option<f64> {
        let is_whole = |own: &Provisional| {
            own.standing != Standing::Unmeasured && !(self.has_stack && own.members.is_empty())
        };
        let counts =
            !self.repeats.is_empty() || self.live.provisional.as_ref().is_some_and(is_whole);
        self.course.calm().filter(|_| counts)
    }

    /// Notes the best figure that there is: the finished repeats', or else the live one's.
    fn plot(&mut self, now: u32) {
        let repeats =
            (!self.repeats.is_empty()).then(|| median_estimate(self.repeats.values().copied()));
        let stacked = self.live.provisional.as_ref().map(|own| own.estimate);
        if let Some(estimate) = repeats.or(stacked).or_else(|| self.live.pooled()) {
            self.course.note(now, estimate);
        }
    }

    /// The penalty makes no difference at γ = 0.
    pub fn gamma(&self, gamma: f64, penalty: Penalty) -> Option<&GammaPoint> {
        self.gammas
            .iter()
            .find(|point| point.gamma == gamma && (point.penalty == penalty || gamma == 0.0))
    }

    fn add_gamma(&mut self, point: GammaPoint) {
        self.gammas.retain(|known| (known.gamma, known.penalty) != (point.gamma, point.penalty));
        self.gammas.insert(self.gammas.partition_point(|known| known.gamma < point.gamma), point);
    }

    fn live_repeat(&mut self, repeat: usize) -> Option<&mut LiveRepeat> {
        if repeat > self.live.index {
            self.live = LiveRepeat { index: repeat, ..LiveRepeat::default() };
        }
        (repeat == self.live.index).then_some(&mut self.live)
    }
}

impl LiveRepeat {
    /// The mean of the folds' event studies so far. Folds are equal in size, and share no units.
    pub fn event_study(&self) -> Vec<(i32, Estimate)> {
        let mut all: Vec<_> = self.folds.values().flat_map(|fold| &fold.effects).collect();
        all.sort_by_key(|(at, _)| at);
        let pool = |folds: &[&(i32, Estimate)]| {
            let (each, count) = (folds.iter().map(|own| own.1), folds.len() as f64);
            let variance: f64 = each.clone().map(|own| own.se * own.se).sum();
            let theta = each.map(|own| own.theta).sum::<f64>() / count;
            (folds[0].0, Estimate::new(theta, variance.sqrt() / count))
        };
        all.chunk_by(|a, b| a.0 == b.0).map(pool).collect()
    }

    fn pooled(&self) -> Option<Estimate> {
        self.folds.values().map(|fold| fold.sums).sum::<FoldSums>().estimate()
    }
}

impl FoldState {
    fn add_epoch(&mut self, epoch: &Epoch) {
        let same = |curve: &Curve| (curve.stage, curve.gamma) == (epoch.stage, epoch.gamma);
        let index = self.curves.iter().position(same).unwrap_or_else(|| {
            self.curves.push(Curve { stage: epoch.stage, gamma: epoch.gamma, ..Curve::default() });
            self.curves.len() - 1
        });
        let curve = &mut self.curves[index];
        if epoch.epoch > curve.epoch {
            (curve.epoch, curve.best) = (epoch.epoch, epoch.best);
        }
        for (series, losses) in
            [(&mut curve.train, epoch.train), (&mut curve.validation, epoch.validation)]
        {
            let Losses { treatment, outcome, penalty } = losses;
            for (series, loss) in series.iter_mut().zip([treatment, outcome, penalty]) {
                series.push(epoch.epoch, loss.into());
            }
        }
    }
}
