//! The γ path: the networks trained again under each γ, and what each then estimates.

use super::meter::Meter;
use super::networks::{self, NetFit, Order};
use super::pool;
use super::repeat::{Plain, Repeat};
use crate::error::Result;
use crate::event::{Event, GammaPoint, Stage};
use crate::infer::{self, HeldOut};
use crate::learn::net::Start;
use crate::spec::Penalty;

impl Repeat<'_> {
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
        // One γ's folds take turns, so that five of them end together on two cores.
        let in_order = tasks.split_off(if gammas.len() == 1 { tasks.len() } else { 0 });
        pool::run(self.threads, tasks, in_order)?;
        Ok(slots.into_iter().map(|folds| folds.into_iter().flatten().collect()).collect())
    }

    pub(super) fn point(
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
