//! One split into folds, fitted in stages: a pilot, a centred refit, and the γ path.

use std::ops::Range;
use std::sync::OnceLock;

use super::blend::Column;
use super::centred::{Centred, OUTCOME};
use super::folds::Fold;
use super::meter::Meter;
use super::networks::{self, NetFit, Order};
use super::pool::{self, Task, run_each};
use super::{Fitter, Recorder, tuning};
use crate::design::Design;
use crate::error::Result;
use crate::event::{Event, GammaPoint, MemberFit, Stage};
use crate::infer::{self, HeldOut, Target};
use crate::learn::net::Start;
use crate::learn::{LASSO, Member};
use crate::numeric::Stream;
use crate::spec::{Learner, Model, Penalty, Plan};

pub struct Repeat<'a> {
    pub(super) fitter: &'a Fitter<'a>,
    pub(super) design: &'a Design,
    pub(super) plan: &'a Plan,
    pub(super) recorder: Recorder<'a>,
    pub(super) targets: Vec<Target<'a>>,
    pub(super) folds: Vec<Fold>,
    pub(super) held_out_rows: Vec<u32>,
    pub(super) held_out_folds: Vec<u32>,
    pub(super) stream: Stream,
    index: usize,
    pub(super) threads: usize,
}

/// The learners' work at γ = 0.
pub(super) struct Plain<'a> {
    pub centred: Centred<'a>,
    /// One for each fold, or none without networks.
    pub nets: Vec<NetFit>,
    pub members: Vec<Column>,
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
        let Fitter { design, plan, recorder, .. } = *fitter;
        let stream = Stream::new(plan.seed).numbered(index);
        // Stored, so that predictions made by one release are never paired with another's folds.
        let assign = || Ok(infer::assign_folds(design, plan, stream.named("folds")));
        let assignment: Vec<u32> = recorder.remember(&key(index, "folds"), assign)?;
        let count = if plan.paper {
            1
        } else {
            assignment.iter().max().map_or(0, |&last| last as usize + 1)
        };
        let fold =
            |&fold: &usize| Ok(Fold::new(design, plan, &assignment, fold, stream.numbered(fold)));
        let folds = run_each(threads, &(0..count).collect::<Vec<_>>(), fold)?;
        let (held_out_rows, held_out_folds) =
            (0..).zip(assignment).filter(|&(_, fold)| (fold as usize) < count).unzip();
        let targets = infer::targets(plan.model, design);
        Ok(Self {
            fitter,
            design,
            plan,
            recorder,
            targets,
            folds,
            held_out_rows,
            held_out_folds,
            stream,
            index,
            threads,
        })
    }

    pub(super) fn key(&self, name: &str) -> String {
        key(self.index, name)
    }

    pub fn fit(&self) -> Result<Fitted> {
        let plain = self.settle()?;
        let (gammas, penalty) = (&self.plan.gammas, self.plan.penalty);
        let positive: Vec<f64> = gammas.iter().copied().filter(|&gamma| gamma > 0.0).collect();
        let coordinated = self.coordinate(&plain, &positive, penalty)?;
        let fits: Vec<(f64, &[NetFit])> = [(0.0, &plain.nets[..])]
            .into_iter()
            .chain(positive.iter().copied().zip(coordinated.iter().map(Vec::as_slice)))
            .collect();
        let (mut chosen, mut path) = (0, Vec::new());
        if let Some(&least) = gammas.first() {
            path = run_each(self.threads, &fits, |&(gamma, nets)| {
                self.point(&plain, nets, gamma, penalty)
            })?;
            let first = usize::from(least > 0.0);
            let scores: Vec<_> = fits[first..]
                .iter()
                .map(|(_, nets)| self.scores(&plain.centred, &plain.nets, nets))
                .collect();
            chosen = first + tuning::choose(&scores, first == 0 && !self.plan.paper);
        }
        let (gamma, nets) = fits[chosen];
        let (held_out, members) = self
            .stacked(&plain, nets, |columns, blend| self.describe(&plain.centred, columns, blend));
        let plain = (chosen > 0).then(|| self.stacked(&plain, &plain.nets, |_, _| ()).0);
        Ok(Fitted { held_out, plain, gamma: (!gammas.is_empty()).then_some(gamma), path, members })
    }

    /// One more γ, from the checkpoints of a finished repeat.
    pub(super) fn what_if(&self, gamma: f64, penalty: Penalty) -> Result<GammaPoint> {
        let plain = self.settle()?;
        let coordinated = self.coordinate(
            &plain,
            if gamma > 0.0 { std::slice::from_ref(&gamma) } else { &[] },
            penalty,
        )?;
        self.point(&plain, coordinated.first().unwrap_or(&plain.nets), gamma, penalty)
    }

    /// Learns every target at γ = 0, with the outcome centred first on OLS and then on the pilot's θ̂.
    fn settle(&self) -> Result<Plain<'a>> {
        let plan = self.plan;
        let centres = matches!(plan.model, Model::Plr | Model::Pliv)
            && !plan.paper
            && plan.learner != Learner::Linear;
        let first = if centres { self.fitter.baselines()?.pilot() } else { 0.0 };
        let mut plain = self.unlearned(first)?;
        if !centres {
            self.learn(&mut plain, Stage::Pilot, &[], |_, _, _| true)?;
            return Ok(plain);
        }
        // The pilot only has to find β, so quick learners take the outcome, or else the lasso does.
        let members = plain.members.len();
        if !plan.learner.has_networks() && self.fitter.members.iter().all(|member| member.costly) {
            plain.members.push(Column::empty(LASSO.name, self.targets.len()));
        }
        let wanted = |place: usize, member: &Member, target| {
            if target == OUTCOME { !member.costly } else { place < members }
        };
        self.learn(&mut plain, Stage::Pilot, &[], wanted)?;
        let beta = self
            .recorder
            .remember(&self.key("centre"), || Ok(self.better_centre(&plain).unwrap_or(first)))?;
        plain.members.truncate(members);
        let mut earlier = Vec::new();
        if beta != first {
            earlier = std::mem::take(&mut plain.nets);
            plain.centred = self.centre(beta)?;
            plain.members.iter_mut().for_each(|column| column.targets[OUTCOME] = None);
        }
        self.learn(&mut plain, Stage::Refit, &earlier, |_, _, _| true)?;
        Ok(plain)
    }

    /// The place past the learner's own members is the pilot's stand-in.
    fn member(&self, place: usize) -> &'static Member {
        self.fitter.members.get(place).unwrap_or(&&LASSO)
    }

    pub(super) fn unlearned(&self, beta: f64) -> Result<Plain<'a>> {
        let empty = |member: &&Member| Column::empty(member.name, self.targets.len());
        Ok(Plain {
            centred: self.centre(beta)?,
            nets: Vec::new(),
            members: self.fitter.members.iter().map(empty).collect(),
        })
    }

    /// The pilot's θ̂, unless it is as good as β already or, under a weak instrument, too wild.
    fn better_centre(&self, plain: &Plain) -> Option<f64> {
        let held_out = self.stacked(plain, &plain.nets, |_, _| ()).0;
        let estimate = infer::estimate(self.design, self.plan, &held_out).ok()?;
        let distance = (estimate.theta - plain.centred.beta).abs() / estimate.se;
        (distance > if self.plan.model == Model::Pliv { 2.0 } else { 0.5 })
            .then_some(estimate.theta)
    }

    fn span(&self, stage: Stage) -> Range<f32> {
        let refit_ends = if self.plan.gammas.iter().any(|&gamma| gamma > 0.0) { 0.8 } else { 1.0 };
        let pilot_ends = match self.plan.model {
            _ if self.plan.paper => 0.2,
            Model::Plr | Model::Pliv => 0.6 * refit_ends,
            _ => 1.0,
        };
        match stage {
            Stage::Pilot => 0.0..pilot_ends,
            Stage::Refit => pilot_ends..refit_ends,
            _ => {
                if self.plan.paper {
                    pilot_ends..1.0
                } else {
                    refit_ends..1.0
                }
            }
        }
    }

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

    /// The networks of every fold, for each γ.
    pub(super) fn coordinate(
        &self,
        plain: &Plain,
        gammas: &[f64],
        penalty: Penalty,
    ) -> Result<Vec<Vec<NetFit>>> {
        if gammas.is_empty() {
            return Ok(Vec::new());
        }
        let meter =
            Meter::new(self.recorder, self.index, Stage::GammaPath, self.span(Stage::GammaPath));
        let mut slots = vec![vec![None; self.folds.len()]; gammas.len()];
        let mut tasks = Vec::new();
        for (&gamma, slots) in gammas.iter().zip(&mut slots) {
            for (fold, slot) in slots.iter_mut().enumerate() {
                let start = Start::Coordinate(&plain.nets[fold].trained);
                tasks.push(networks::task(
                    self,
                    &meter,
                    Order { fold, centred: &plain.centred, start, gamma, penalty },
                    slot,
                ));
            }
        }
        pool::run(self.threads, Vec::new(), tasks)?;
        Ok(slots.into_iter().map(|folds| folds.into_iter().flatten().collect()).collect())
    }

    fn networks_column(&self, nets: &[NetFit]) -> Column {
        let gather =
            |target: usize| {
                Some(self.in_row_order(
                    &nets.iter().map(|fit| &fit.test[target][..]).collect::<Vec<_>>(),
                ))
            };
        Column { name: networks::NAME, targets: (0..self.targets.len()).map(gather).collect() }
    }

    /// The learner's predictions with these networks, and whatever `inspect` makes of the stack.
    pub(super) fn stacked<T>(
        &self,
        plain: &Plain,
        nets: &[NetFit],
        inspect: impl FnOnce(&[&Column], &super::blend::Blend) -> T,
    ) -> (HeldOut, T) {
        let networks = (!nets.is_empty()).then(|| self.networks_column(nets));
        let columns: Vec<&Column> = networks.iter().chain(plain.members.iter().rev()).collect();
        let blend = self.blend(&plain.centred, &columns);
        let found = inspect(&columns, &blend);
        (blend.held_out, found)
    }

    fn point(
        &self,
        plain: &Plain,
        nets: &[NetFit],
        gamma: f64,
        penalty: Penalty,
    ) -> Result<GammaPoint> {
        let estimate = |held_out: &HeldOut| infer::estimate(self.design, self.plan, held_out);
        let own = self.blend(&plain.centred, &[&self.networks_column(nets)]).held_out;
        let scores = |nets| self.scores(&plain.centred, &plain.nets, nets);
        let point = GammaPoint {
            gamma,
            penalty,
            networks: estimate(&own)?,
            stack: (!plain.members.is_empty())
                .then(|| estimate(&self.stacked(plain, nets, |_, _| ()).0))
                .transpose()?,
            quality: infer::sums(self.design, self.plan, &own.rows, &own.values).quality(),
            score: scores(nets).relative_to(&scores(&plain.nets)),
        };
        if self.index == 0 {
            self.recorder.emit(Event::Gamma(point.clone()));
        }
        Ok(point)
    }
}

pub(super) fn key(repeat: usize, name: &str) -> String {
    format!("repeat{repeat}.{name}")
}
