//! One split into folds, fitted in stages: a pilot, a centred refit, the meter and the γ path.

use super::Fitter;
use super::folds::{Folds, key};
use super::learners::Learners;
use super::leftover::{Gauge, Reading};
use super::meter::Meter;
use super::path::Path;
use super::pool::run_each;
use super::responses::{OUTCOME, Responses};
use super::tuning::{self, Scores};
use crate::error::Result;
use crate::event::{Event, GammaPoint, MemberFit, Stage, Standing};
use crate::infer::{Estimate, HeldOut, Leftover, Question};
use crate::learn::SPLINES;
use crate::spec::{Errors, Learner, OnLeftover, Penalty, Plan};

pub struct Repeat<'a> {
    fitter: &'a Fitter<'a>,
    plan: &'a Plan,
    pub(super) folds: Folds,
    pub(super) threads: usize,
}

#[derive(Default)]
pub struct Fitted {
    pub held_out: HeldOut,
    /// The predictions at γ = 0 with no adjustment, where `held_out` may be other than those.
    pub plain: Option<HeldOut>,
    pub gamma: Option<f64>,
    pub leftover: Option<Leftover>,
    pub path: Vec<GammaPoint>,
    pub members: Vec<MemberFit>,
}

impl Fitted {
    /// Corrects the estimate, or widens its error, as the meter says. `moved` is where a γ that the
    /// meter tuned has taken it.
    fn heeding(mut self, reading: Option<Reading>, moved: Option<Estimate>, plan: &Plan) -> Self {
        let Some(Reading { leftover, cleared }) = reading else { return self };
        if leftover.applied {
            self.plain.get_or_insert(std::mem::replace(&mut self.held_out, cleared));
        } else if let Some(moved) = moved {
            self.held_out.adjustment.allowance = leftover.allowance_for(moved);
        } else if plan.leftover == OnLeftover::Correct && plan.errors == Errors::Jackknife {
            self.plain.get_or_insert_with(|| self.held_out.clone());
            self.held_out.adjustment.allowance = leftover.doubt();
        }
        Self { leftover: Some(leftover), ..self }
    }
}

impl<'a> Repeat<'a> {
    pub fn new(fitter: &'a Fitter<'a>, index: usize, threads: usize) -> Result<Self> {
        let folds = Folds::new(fitter, index, threads)?;
        Ok(Self { fitter, plan: fitter.question.plan, folds, threads })
    }

    pub fn fit(&self) -> Result<Fitted> {
        let plain = self.learn_uncoordinated()?;
        self.folds.preview.forget(|_, _| true);
        let (gammas, penalty) = (&self.plan.gammas, self.plan.penalty);
        let at_zero = plain.stack(&plain.nets).trimmed()?;
        let mut reading = self.read(&at_zero.held_out, 0.0)?;
        self.show(reading.as_ref());
        let along = Path { repeat: self, plain: &plain, reading: reading.as_ref(), penalty };
        let corrects = self.plan.leftover == OnLeftover::Correct;
        let by_meter = reading.is_some() && self.plan.tunes_by_meter();
        // Only the first outcome's path is shown, so another's is trained only if it may be taken.
        let is_idle =
            corrects && by_meter && gammas[0] == 0.0 && !self.fitter.recorder.is_watched();
        let positive =
            Vec::from_iter(gammas.iter().copied().filter(|&gamma| gamma > 0.0 && !is_idle));
        let is_fixed = positive.is_empty() || (corrects && by_meter && gammas[0] == 0.0);
        let standing = if is_fixed { Standing::Fixed } else { Standing::Learning };
        self.folds.preview.conclude(&plain.responses, &at_zero, reading.as_ref(), standing);
        let coordinated = along.train(&positive)?;
        let mut fits = vec![(0.0, &plain.nets)];
        fits.extend(positive.into_iter().zip(&coordinated));
        let (mut chosen, mut path) = (0, Vec::new());
        if let Some(&least) = gammas.first() {
            path = run_each(self.threads, &fits, |&(gamma, nets)| along.point(nets, gamma))?;
            let first = usize::from(least > 0.0);
            let scores =
                || Vec::from_iter(fits[first..].iter().map(|fit| Scores::new(&plain, fit.1)));
            let place = match by_meter {
                // No γ can improve on removing the bias.
                true if corrects => 0,
                true => tuning::by_meter(&path[first..]),
                false => tuning::choose(&scores(), first == 0 && !self.plan.paper),
            };
            chosen = first + place;
        }
        let gamma = (!gammas.is_empty()).then_some(fits[chosen].0);
        let (stack, uncorrected) = match chosen {
            0 => (at_zero, None),
            _ => (plain.stack(fits[chosen].1), Some(at_zero.held_out)),
        };
        let (members, held_out) = (stack.members(), stack.held_out);
        if chosen > 0 && corrects {
            reading = self.read(&held_out, fits[chosen].0)?;
        }
        let moved = (chosen > 0 && by_meter).then(|| path[chosen].estimate());
        let fitted = Fitted { held_out, plain: uncorrected, gamma, leftover: None, path, members };
        Ok(fitted.heeding(reading, moved, self.plan))
    }

    /// The fit of another treatment's effect, which `led` puts first, from the same predictions.
    pub(super) fn refocus(
        &self,
        first: &Fitted,
        led: &Question,
        treatment: usize,
    ) -> Result<Fitted> {
        let held_out = led.reordered(&first.held_out, &self.fitter.question);
        let key = key(self.folds.repeat, &format!("leftover-treatment{treatment}"));
        let read =
            |gauge| Gauge { question: led, ..gauge }.read(&held_out, self.fitter.recorder, &key);
        let reading = self.gauge()?.map_or(Ok(None), read)?;
        Ok(Fitted { held_out, ..Fitted::default() }.heeding(reading, None, self.plan))
    }

    /// One more γ, from the checkpoints of a finished repeat.
    pub(super) fn what_if(&self, gamma: f64, penalty: Penalty) -> Result<GammaPoint> {
        let plain = self.learn_uncoordinated()?;
        let reading = self.read(&plain.stack(&plain.nets).held_out, 0.0)?;
        let along = Path { repeat: self, plain: &plain, reading: reading.as_ref(), penalty };
        let coordinated = along.train((gamma > 0.0).then_some(gamma).as_slice())?;
        along.point(coordinated.first().unwrap_or(&plain.nets), gamma)
    }

    fn gauge(&self) -> Result<Option<Gauge<'a>>> {
        Ok(self.fitter.span()?.map(|span| Gauge::new(self.fitter, span, &self.folds, self.threads)))
    }

    /// The meter's reading of the predictions at some γ.
    fn read(&self, held_out: &HeldOut, gamma: f64) -> Result<Option<Reading>> {
        let key = key(self.folds.repeat, &format!("leftover-{:x}", gamma.to_bits()));
        self.gauge()?.map_or(Ok(None), |gauge| gauge.read(held_out, self.fitter.recorder, &key))
    }

    fn show(&self, reading: Option<&Reading>) {
        if let Some(bias) = reading.map(|own| own.leftover.bias) {
            self.fitter.recorder.emit(Event::Leftover { repeat: self.folds.repeat, bias });
        }
    }

    /// Least squares, like a file, gives the same predictions however the outcome is centred.
    fn recentring(&self) -> Option<f64> {
        let gains =
            !self.plan.paper && !matches!(self.plan.learner, Learner::Linear | Learner::Supplied);
        self.fitter.question.recentring().filter(|_| gains)
    }

    /// Learns every nuisance at γ = 0, with the outcome centred on OLS and then on the pilot's θ̂.
    fn learn_uncoordinated(&self) -> Result<Learners<'_>> {
        let responses =
            |centre: &[f64]| Responses::new(self.fitter, &self.folds, centre, self.threads);
        let Some(tolerance) = self.recentring() else {
            let mut learners = Learners::new(responses(&[0.0])?);
            learners.learn(&self.meter(Stage::Pilot), self.threads, &[], |_, _| true)?;
            return Ok(learners);
        };
        let first = self.fitter.baselines()?.pilot();
        let mut learners = Learners::new(responses(&[first])?);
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
            let stack = learners.stack(&learners.nets);
            let pilot = self.fitter.question.plain_estimate(&stack.held_out);
            if let (true, Ok(stack)) = (self.fitter.recorder.shows(), stack.trimmed()) {
                let glance = |gauge: Gauge| gauge.glance(&stack.held_out);
                let reading = self.gauge()?.map_or(Ok(None), glance)?;
                self.show(reading.as_ref());
                let (preview, responses) = (&self.folds.preview, &learners.responses);
                preview.conclude(responses, &stack, reading.as_ref(), Standing::Learning);
            }
            let far = pilot.filter(|pilot| (pilot.theta - first).abs() / pilot.se > tolerance);
            Ok(far.map_or(first, |pilot| pilot.theta))
        })?;
        let slopes = || Ok(self.fitter.question.slopes(&learners.stack(&learners.nets).held_out));
        let mut centre = match self.fitter.question.nuisances.len() {
            ..=2 => Vec::new(),
            _ => self.fitter.recorder.remember(&key(self.folds.repeat, "slopes"), slopes)?,
        };
        if centre.is_empty() {
            centre.push(beta);
        }
        learners.members.truncate(own.len());
        self.folds.preview.forget(|learner, nuisance| {
            (all_slow && learner == SPLINES.name) || (centre != [first] && nuisance == OUTCOME)
        });
        let mut earlier = Vec::new();
        if centre != [first] {
            earlier = std::mem::take(&mut learners.nets);
            learners.responses = responses(&centre)?;
            learners.members.iter_mut().for_each(|(_, own)| own.values[OUTCOME] = None);
        }
        learners.learn(&self.meter(Stage::Refit), self.threads, &earlier, |_, _| true)?;
        Ok(learners)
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
