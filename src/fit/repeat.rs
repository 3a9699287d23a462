//! One split into folds, fitted in stages: a pilot, a centred refit, and the γ path.

use std::ops::Range;

use super::blend::Column;
use super::centred::{Centred, OUTCOME};
use super::folds::Fold;
use super::networks::{self, NetFit};
use super::pool::run_each;
use super::{Fitter, Recorder, tuning};
use crate::design::Design;
use crate::error::Result;
use crate::event::{GammaPoint, MemberFit, Stage};
use crate::infer::{self, HeldOut, Target};
use crate::learn::{Member, SPLINES};
use crate::numeric::Stream;
use crate::spec::{Learner, Model, Plan};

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
    pub(super) index: usize,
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

    /// Learns every target at γ = 0, with the outcome centred first on OLS and then on the pilot's θ̂.
    pub(super) fn settle(&self) -> Result<Plain<'a>> {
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
        // The pilot only has to find β, so quick learners take the outcome, or else splines do.
        let members = plain.members.len();
        if !plan.learner.has_networks() && self.fitter.members.iter().all(|member| member.costly) {
            plain.members.push(Column::empty(SPLINES.name, self.targets.len()));
        }
        let wanted = |place: usize, member: &Member, target| {
            if target == OUTCOME { !member.costly || place == members } else { place < members }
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

    pub(super) fn span(&self, stage: Stage) -> Range<f32> {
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

    pub(super) fn networks_column(&self, nets: &[NetFit]) -> Column {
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
}

pub(super) fn key(repeat: usize, name: &str) -> String {
    format!("repeat{repeat}.{name}")
}
