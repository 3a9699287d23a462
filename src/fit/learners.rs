//! The learners' work at γ = 0: a task for each fold's networks, and for each member, nuisance and
//! fold.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::folds::Fold;
use super::networks::{self, NetFit, Order};
use super::pool::{self, Task};
use super::progress::Progress;
use super::responses::Responses;
use super::stack::{Predictions, Stack};
use crate::error::{Error, Result};
use crate::learn::Member;
use crate::learn::net::Start;
use crate::spec::Penalty;

/// Whether a learner, by its name, is to learn a nuisance on a fold.
pub type Wanted<'w> = &'w dyn Fn(&str, usize, usize) -> bool;

pub struct Learners<'a> {
    pub responses: Responses<'a>,
    /// One for each fold, or none.
    pub nets: Vec<NetFit>,
    /// By fold, until every fold has its networks.
    some_nets: Vec<Option<NetFit>>,
    /// The networks of another centre, to start from.
    earlier: Vec<NetFit>,
    members: Vec<Enlisted>,
}

struct Enlisted {
    member: &'static Member,
    whole: Predictions,
    /// By nuisance and fold, the predictions of test rows. Once all are there, only the heat's stay.
    parts: Vec<Vec<OnceLock<Vec<f64>>>>,
}

impl<'a> Learners<'a> {
    /// They have learned nothing yet.
    pub fn new(responses: Responses<'a>) -> Self {
        let (members, some_nets) =
            (&responses.fitter.members, vec![None; responses.folds.each.len()]);
        let mut learners =
            Self { responses, nets: vec![], some_nets, earlier: vec![], members: vec![] };
        members.iter().for_each(|member| learners.enlist(member));
        learners
    }

    pub fn enlist(&mut self, member: &'static Member) {
        let (nuisances, folds) = (self.responses.values.len(), self.some_nets.len());
        self.members.push(Enlisted {
            member,
            whole: Predictions { learner: member.name, values: vec![None; nuisances] },
            parts: vec![vec![OnceLock::new(); folds]; nuisances],
        });
    }

    /// Sends off any that were enlisted beyond the fit's own.
    pub fn dismiss(&mut self) {
        self.members.truncate(self.responses.fitter.members.len());
    }

    /// Takes new responses, which differ in one nuisance.
    pub fn retarget(&mut self, responses: Responses<'a>, nuisance: usize) {
        (self.responses, self.earlier) = (responses, std::mem::take(&mut self.nets));
        for own in &mut self.members {
            own.whole.values[nuisance] = None;
            own.parts[nuisance].fill_with(OnceLock::new);
        }
    }

    /// Fills in whatever is lacking and `wanted`. The networks learn all nuisances or none.
    pub fn learn(&mut self, progress: &Progress, threads: usize, wanted: Wanted) -> Result<()> {
        let (responses, members) = (&self.responses, &self.members);
        let (fitter, folds) = (responses.fitter, &responses.folds.each);
        let (plan, nuisances) = (fitter.question.plan, 0..responses.values.len());
        let lacks_nets = plan.learner.has_networks() && self.nets.is_empty();
        let is_due =
            |fold| lacks_nets && nuisances.clone().any(|j| wanted(networks::NAME, j, fold));
        let slots = self.some_nets.iter_mut().enumerate();
        let slots = slots.filter(|(fold, slot)| slot.is_none() && is_due(*fold));
        let in_turns = Vec::from_iter(slots.map(|(fold, slot)| {
            let start =
                self.earlier.get(fold).map_or(Start::Fresh, |fit| Start::Recentre(&fit.trained));
            let aim = if plan.penalty == Penalty::Errors { responses.beta } else { 0.0 };
            let order = Order { responses, fold, start, gamma: 0.0, penalty: plan.penalty, aim };
            networks::task(progress, order, slot)
        }));

        let mut jobs = Vec::new();
        for fold in 0..folds.len() {
            for (at, own) in members.iter().enumerate() {
                let lacks = |&j: &usize| {
                    own.whole.values[j].is_none() && own.parts[j][fold].get().is_none()
                };
                let due = nuisances.clone().filter(lacks);
                let due = due.filter(|&j| wanted(own.member.name, j, fold));
                jobs.extend(due.map(|j| (at, j, fold)));
            }
        }
        // Without networks, finishing fold by fold gives the first provisional estimate soonest.
        if plan.learner.has_networks() {
            // On few cores, so does taking first the members that even a hurried fit needs.
            jobs.sort_by_key(|&(at, j, fold)| {
                let member = members[at].member;
                let can_wait = threads <= folds.len() && fitter.can_spare(member);
                (member.costly, can_wait, if member.costly { [at, j] } else { [fold, 0] })
            });
        }
        // It then comes from the first member to learn each nuisance.
        let reports = fitter.recorder.shows() && in_turns.is_empty();
        let report = |fold: usize| {
            let first = |j: usize| members.iter().find_map(|own| own.parts[j][fold].get().cloned());
            if !responses.folds.preview.is_stacked()
                && let Some(predictions) = nuisances.clone().map(first).collect()
            {
                responses.report(fold, &folds[fold].test, predictions);
            }
        };
        let in_order = jobs.into_iter().map(|(at, nuisance, fold)| -> Task {
            let (member, slot) = (members[at].member, &members[at].parts[nuisance][fold]);
            let (number, report) = (progress.enrol(member.name), &report);
            Box::new(move || {
                let predictions = match responses.predict(member, fold, nuisance) {
                    Err(Error::Stopped)
                        if fitter.can_spare(member) && fitter.recorder.cuts_short()? =>
                    {
                        return Ok(true);
                    }
                    outcome => outcome?,
                };
                let predictions = slot.get_or_init(|| predictions);
                progress.set(number, 1.0);
                let preview = &responses.folds.preview;
                preview.offer(responses, (member.name, fold), [(nuisance, predictions)]);
                if reports {
                    report(fold);
                }
                Ok(true)
            })
        });
        // These need no learner, and are too slow to leave until the other cores are idle.
        let search: Task = Box::new(|| fitter.span().map(|_| true));
        let baselines: Task = Box::new(|| match fitter.recorder.is_of_first_outcome() {
            true if fitter.recorder.writes() => fitter.baselines().map(|_| true),
            _ => Ok(true),
        });
        let others = [search, baselines].into_iter().chain(in_order).collect();
        pool::run(threads, in_turns, others)?;

        if let Some(Predictions { values, .. }) =
            members.is_empty().then(|| responses.supplied()).flatten()
        {
            for (fold, Fold { test, .. }) in folds.iter().enumerate() {
                let pick = |all: &Vec<f64>| test.iter().map(|&row| all[row as usize]).collect();
                responses.report(fold, test, values.iter().flatten().map(pick).collect());
            }
        }
        self.gather(threads)
    }

    /// Puts together whatever every fold has.
    fn gather(&mut self, threads: usize) -> Result<()> {
        if self.some_nets.iter().all(Option::is_some) {
            self.nets = self.some_nets.iter_mut().filter_map(Option::take).collect();
        }
        let (responses, mut tasks) = (&self.responses, Vec::<Task>::new());
        for Enlisted { whole, parts, .. } in &mut self.members {
            for (nuisance, (whole, parts)) in whole.values.iter_mut().zip(parts).enumerate() {
                if whole.is_none() && parts.iter().all(|own| own.get().is_some()) {
                    tasks.push(Box::new(move || {
                        let by_fold = parts.iter().filter_map(OnceLock::get);
                        *whole = Some(responses.held_out(nuisance, by_fold));
                        parts[responses.folds.heat().len()..].fill_with(OnceLock::new);
                        Ok(true)
                    }));
                }
            }
        }
        pool::run(threads, Vec::new(), tasks)
    }

    /// Each learner that has finished the heat, with its predictions of the heat's test rows.
    pub fn in_heat(&self, nuisance: usize) -> Vec<(&'static str, Vec<f64>)> {
        let heat = 0..self.responses.folds.heat().len();
        let net = |fold: usize| self.nets.get(fold).or(self.some_nets[fold].as_ref());
        let nets = Vec::from_iter(heat.clone().map(|fold| Some(&net(fold)?.test[nuisance][..])));
        let members = self.members.iter().map(|own| {
            let parts = own.parts[nuisance][heat.clone()].iter().map(|own| Some(&own.get()?[..]));
            (own.member.name, parts.collect())
        });
        let joined = |(name, parts): (_, Vec<Option<&[f64]>>)| {
            Some((name, parts.into_iter().collect::<Option<Vec<_>>>()?.concat()))
        };
        [(networks::NAME, nets)].into_iter().chain(members).filter_map(joined).collect()
    }

    pub fn has_members(&self) -> bool {
        !self.members.is_empty()
    }

    /// The members' predictions, stacked with those of these networks and any that were supplied.
    pub fn stack(&self, nets: &[NetFit]) -> Stack<'_> {
        let has_networks = self.responses.fitter.question.plan.learner.has_networks();
        let networks = has_networks.then(|| networks::predictions(&self.responses, nets));
        let members = self.members.iter().rev().map(|own| Cow::Borrowed(&own.whole));
        let all = networks.map(Cow::Owned).into_iter().chain(members);
        Stack::new(&self.responses, all.chain(self.responses.supplied().map(Cow::Owned)).collect())
    }
}
