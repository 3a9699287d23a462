//! One split into folds, fitted in stages: a pilot, a centred refit, and the γ path.

use std::borrow::Cow;

use super::Fitter;
use super::folds::{Folds, key};
use super::learners::Learners;
use super::meter::Meter;
use super::networks::{self, NetFit, Order};
use super::pool::{self, run_each};
use super::responses::{OUTCOME, Responses};
use super::stack::Stack;
use super::tuning::{self, Scores};
use crate::error::Result;
use crate::event::{Event, GammaPoint, MemberFit, Stage};
use crate::infer::HeldOut;
use crate::learn::SPLINES;
use crate::learn::net::Start;
use crate::spec::{Learner, Penalty, Plan};

pub struct Repeat<'a> {
    fitter: &'a Fitter<'a>,
    plan: &'a Plan,
    pub(super) folds: Folds,
    threads: usize,
}

pub struct Fitted {
    pub held_out: HeldOut,
    /// The predictions at γ = 0, when another γ was chosen.
    pub plain: Option<HeldOut>,
    pub gamma: Option<f64>,
    pub path: Vec<GammaPoint>,
    pub members: Vec<MemberFit>,
}

impl<'a> Repeat<'a> {
    pub fn new(fitter: &'a Fitter<'a>, index: usize, threads: usize) -> Result<Self> {
        let folds = Folds::new(fitter, index, threads)?;
        Ok(Self { fitter, plan: fitter.question.plan, folds, threads })
    }

    pub fn fit(&self) -> Result<Fitted> {
        let plain = self.learn_uncoordinated()?;
        let (gammas, penalty) = (&self.plan.gammas, self.plan.penalty);
        let positive: Vec<f64> = gammas.iter().copied().filter(|&gamma| gamma > 0.0).collect();
        let coordinated = self.coordinate(&plain, &positive, penalty)?;
        let mut fits = vec![(0.0, &plain.nets)];
        fits.extend(positive.into_iter().zip(&coordinated));
        let (mut chosen, mut path) = (0, Vec::new());
        if let Some(&least) = gammas.first() {
            path = run_each(self.threads, &fits, |&(gamma, nets)| {
                self.point(&plain, nets, gamma, penalty)
            })?;
            let first = usize::from(least > 0.0);
            let scores: Vec<_> =
                fits[first..].iter().map(|fit| Scores::new(&plain, fit.1)).collect();
            chosen = first + tuning::choose(&scores, first == 0 && !self.plan.paper);
        }
        let (gamma, stack) = (fits[chosen].0, plain.stack(fits[chosen].1));
        Ok(Fitted {
            members: stack.members(),
            held_out: stack.held_out,
            plain: (chosen > 0).then(|| plain.stack(&plain.nets).held_out),
            gamma: (!gammas.is_empty()).then_some(gamma),
            path,
        })
    }

    /// One more γ, from the checkpoints of a finished repeat.
    pub(super) fn what_if(&self, gamma: f64, penalty: Penalty) -> Result<GammaPoint> {
        let plain = self.learn_uncoordinated()?;
        let coordinated =
            self.coordinate(&plain, (gamma > 0.0).then_some(gamma).as_slice(), penalty)?;
        self.point(&plain, coordinated.first().unwrap_or(&plain.nets), gamma, penalty)
    }

    /// Least squares, like a file, gives the same predictions however the outcome is centred.
    fn recentring(&self) -> Option<f64> {
        let gains =
            !self.plan.paper && !matches!(self.plan.learner, Learner::Linear | Learner::Supplied);
        self.fitter.question.recentring().filter(|_| gains)
    }

    /// Learns every nuisance at γ = 0, with the outcome centred on OLS and then on the pilot's θ̂.
    fn learn_uncoordinated(&self) -> Result<Learners<'_>> {
        let responses = |beta| Responses::new(self.fitter, &self.folds, beta, self.threads);
        let Some(tolerance) = self.recentring() else {
            let mut learners = Learners::new(responses(0.0)?);
            learners.learn(&self.meter(Stage::Pilot), self.threads, &[], |_, _| true)?;
            return Ok(learners);
        };
        let first = self.fitter.baselines()?.pilot();
        let mut learners = Learners::new(responses(first)?);
        // The pilot only has to find β, so quick learners take the outcome, or else splines do.
        let own = &self.fitter.members;
        let all_slow = !self.plan.learner.has_networks() && own.iter().all(|member| member.costly);
        if all_slow {
            learners.enlist(&SPLINES);
        }
        learners.learn(&self.meter(Stage::Pilot), self.threads, &[], |member, nuisance| {
            let stands_in = all_slow && member.name == SPLINES.name;
            if nuisance == OUTCOME { !member.costly || stands_in } else { !stands_in }
        })?;
        let beta = self.fitter.recorder.remember(&key(self.folds.repeat, "centre"), || {
            let pilot =
                self.fitter.question.plain_estimate(&learners.stack(&learners.nets).held_out);
            let far = pilot.filter(|pilot| (pilot.theta - first).abs() / pilot.se > tolerance);
            Ok(far.map_or(first, |pilot| pilot.theta))
        })?;
        learners.members.truncate(own.len());
        let mut earlier = Vec::new();
        if beta != first {
            earlier = std::mem::take(&mut learners.nets);
            learners.responses = responses(beta)?;
            learners.members.iter_mut().for_each(|(_, own)| own.values[OUTCOME] = None);
        }
        learners.learn(&self.meter(Stage::Refit), self.threads, &earlier, |_, _| true)?;
        Ok(learners)
    }

    /// The networks of every fold, trained again under each γ.
    pub(super) fn coordinate(
        &self,
        plain: &Learners,
        gammas: &[f64],
        penalty: Penalty,
    ) -> Result<Vec<Vec<NetFit>>> {
        if gammas.is_empty() {
            return Ok(Vec::new());
        }
        let (meter, responses) = (self.meter(Stage::GammaPath), &plain.responses);
        let mut slots = vec![vec![None; plain.nets.len()]; gammas.len()];
        let mut tasks = Vec::new();
        for (&gamma, slots) in gammas.iter().zip(&mut slots) {
            for (fold, slot) in slots.iter_mut().enumerate() {
                let start = Start::Coordinate(&plain.nets[fold].trained);
                let order = Order { responses, fold, start, gamma, penalty };
                tasks.push(networks::task(&meter, order, slot));
            }
        }
        // One γ's folds take turns, so that five of them end together on two cores.
        let in_order = tasks.split_off(if gammas.len() == 1 { tasks.len() } else { 0 });
        pool::run(self.threads, tasks, in_order)?;
        Ok(slots.into_iter().map(|folds| folds.into_iter().flatten().collect()).collect())
    }

    fn point(
        &self,
        plain: &Learners,
        nets: &[NetFit],
        gamma: f64,
        penalty: Penalty,
    ) -> Result<GammaPoint> {
        let question = &self.fitter.question;
        let alone = vec![Cow::Owned(networks::predictions(&plain.responses, nets))];
        let own = Stack::new(&plain.responses, alone).held_out;
        let stack = || question.estimate(&plain.stack(nets).held_out);
        let point = GammaPoint {
            gamma,
            penalty,
            networks: question.estimate(&own)?,
            stack: (!plain.members.is_empty()).then(stack).transpose()?,
            quality: question.sums(&own.rows, &own.values).quality(),
            score: Scores::new(plain, nets).relative_to(&Scores::new(plain, &plain.nets)),
        };
        if self.folds.repeat == 0 {
            self.fitter.recorder.emit(Event::Gamma(point.clone()));
        }
        Ok(point)
    }

    /// Begins a stage, which takes its usual share of the repeat's time.
    pub(super) fn meter(&self, stage: Stage) -> Meter<'a> {
        let coordinates = self.plan.gammas.iter().any(|&gamma| gamma > 0.0);
        let refit_ends = match (self.plan.paper, coordinates) {
            (_, false) => 1.0,
            (true, true) => 0.2,
            (false, true) => 0.8,
        };
        let pilot_ends = if self.recentring().is_some() { 0.6 * refit_ends } else { refit_ends };
        let span = match stage {
            Stage::Pilot => 0.0..pilot_ends,
            Stage::Refit => pilot_ends..refit_ends,
            _ => refit_ends..1.0,
        };
        Meter::new(self.fitter.recorder, self.folds.repeat, stage, span)
    }
}
