//! One stage at γ = 0: a task for each fold's networks, and for each member, target and fold.

use std::sync::OnceLock;

use super::centred::Centred;
use super::meter::Meter;
use super::networks::{self, NetFit, Order};
use super::pool::{self, Task};
use super::repeat::{Plain, Repeat};
use crate::error::Result;
use crate::event::{Event, Stage};
use crate::infer;
use crate::learn::net::Start;
use crate::learn::{Member, SPLINES};

impl Repeat<'_> {
    /// Fills in what `plain` lacks: the networks, and each member's targets that are `wanted`.
    pub(super) fn learn(
        &self,
        plain: &mut Plain,
        stage: Stage,
        earlier: &[NetFit],
        wanted: impl Fn(usize, &Member, usize) -> bool,
    ) -> Result<()> {
        let meter = Meter::new(self.recorder, self.index, stage, self.span(stage));
        let Plain { centred, members, .. } = &*plain;
        let lacks_networks = self.plan.learner.has_networks() && plain.nets.is_empty();
        let mut nets = vec![None; if lacks_networks { self.folds.len() } else { 0 }];
        let in_turns = nets.iter_mut().enumerate().map(|(fold, slot)| {
            let start =
                earlier.get(fold).map_or(Start::Fresh, |earlier| Start::Recentre(&earlier.trained));
            networks::task(
                self,
                &meter,
                Order { fold, centred, start, gamma: 0.0, penalty: self.plan.penalty },
                slot,
            )
        });
        let in_turns = in_turns.collect();

        let pairs = (0..members.len())
            .flat_map(|member| (0..self.targets.len()).map(move |target| (member, target)));
        let jobs: Vec<(usize, usize)> = pairs
            .filter(|&(member, target)| {
                members[member].targets[target].is_none()
                    && wanted(member, self.member(member), target)
            })
            .collect();
        let slots: Vec<Vec<OnceLock<Vec<f64>>>> =
            vec![vec![OnceLock::new(); jobs.len()]; self.folds.len()];
        let mut places: Vec<(usize, usize)> = (0..self.folds.len())
            .flat_map(|fold| (0..jobs.len()).map(move |job| (fold, job)))
            .collect();
        // Without networks, finishing fold by fold gives the first provisional estimate soonest.
        if self.plan.learner.has_networks() {
            places.sort_by_key(|&(_, job)| job);
        }
        let (jobs, meter, filled) = (&jobs, &meter, &slots);
        let in_order = places.into_iter().map(|(fold, job)| -> Task {
            let (member, target) = (self.member(jobs[job].0), jobs[job].1);
            let number = meter.enrol(member.name);
            Box::new(move || {
                let predictions = self.predict(member, centred, fold, target)?;
                filled[fold][job].get_or_init(|| predictions);
                meter.set(number, 1.0);
                self.report_members(fold, centred, jobs, &filled[fold]);
                Ok(true)
            })
        });
        pool::run(self.threads, in_turns, in_order.collect())?;

        plain.nets.extend(nets.into_iter().flatten());
        for (job, &(member, target)) in jobs.iter().enumerate() {
            let by_fold: Vec<&[f64]> =
                slots.iter().filter_map(|fold| Some(&fold[job].get()?[..])).collect();
            plain.members[member].targets[target] = Some(self.in_row_order(&by_fold));
        }
        Ok(())
    }

    fn predict(
        &self,
        member: &Member,
        centred: &Centred,
        fold: usize,
        target: usize,
    ) -> Result<Vec<f64>> {
        self.recorder.remember(
            &self.key(&format!("fold{fold}.{}.{}", member.name, centred.tag(target))),
            || {
                let stream = self.folds[fold].stream.named(member.name).numbered(target);
                let mut predictions =
                    self.with_problem(centred, fold, target, stream, |problem| {
                        member.predict(problem)
                    })?;
                self.restore(centred, fold, target, &self.folds[fold].test, &mut predictions);
                Ok(predictions)
            },
        )
    }

    /// Without networks, a fold's provisional estimate comes from the first member to learn it all.
    fn report_members(
        &self,
        fold: usize,
        centred: &Centred,
        jobs: &[(usize, usize)],
        slots: &[OnceLock<Vec<f64>>],
    ) {
        if self.recorder.writes() && !self.plan.learner.has_networks() {
            let first =
                |target| jobs.iter().zip(slots).find(|(job, _)| job.1 == target)?.1.get().cloned();
            if let Some(predictions) = (0..self.targets.len()).map(first).collect() {
                self.report_fold(fold, centred, &self.folds[fold].test, predictions);
            }
        }
    }

    pub(super) fn report_fold(
        &self,
        fold: usize,
        centred: &Centred,
        rows: &[u32],
        predictions: Vec<Vec<f64>>,
    ) {
        let sums = infer::sums(self.design, self.plan, rows, &centred.uncentre(predictions));
        if sums.estimate().is_some() && (sums.uu + sums.vv).is_finite() {
            self.recorder.emit(Event::Fold { repeat: self.index, fold, sums });
        }
    }

    /// The place past the learner's own members is the pilot's stand-in.
    fn member(&self, place: usize) -> &'static Member {
        self.fitter.members.get(place).unwrap_or(&&SPLINES)
    }
}
