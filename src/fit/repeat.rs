//! One split into folds, fitted in stages: a pilot, a centred refit, the meter and the γ path.

use std::ops::Range;

use super::Fitter;
use super::folds::{Folds, key};
use super::learners::Learners;
use super::leftover::{Gauge, Reading};
use super::networks;
use super::path::Path;
use super::pool::run_each;
use super::progress::Progress;
use super::race::Race;
use super::responses::Responses;
use super::tuning::{self, Scores};
use crate::error::Result;
use crate::event::{Event, GammaPoint, MemberFit, Stage, Standing};
use crate::infer::{Estimate, HeldOut, Leftover, Question};
use crate::spec::{Errors, OnLeftover, Penalty, Plan};

pub struct Repeat<'a> {
    pub(super) fitter: &'a Fitter<'a>,
    pub(super) plan: &'a Plan,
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
        // No γ can improve on removing the bias, so the path is then trained only to be shown.
        let stays_at_zero = corrects && by_meter && gammas[0] == 0.0;
        let is_idle = stays_at_zero && !self.fitter.recorder.is_watched();
        let positive =
            Vec::from_iter(gammas.iter().copied().filter(|&gamma| gamma > 0.0 && !is_idle));
        let is_fixed = positive.is_empty() || stays_at_zero;
        let standing = if is_fixed { Standing::Fixed } else { Standing::Learning };
        self.folds.preview.conclude(&plain.responses, &at_zero, reading.as_ref(), standing);
        let coordinated = along.train(&positive)?;
        let mut fits = vec![(0.0, &plain.nets)];
        fits.extend(positive.into_iter().zip(&coordinated));
        let (mut chosen, mut path) = (0, Vec::new());
        if let Some(&least) = gammas.first().filter(|_| !plain.nets.is_empty()) {
            path = run_each(self.threads, &fits, |&(gamma, nets)| along.point(nets, gamma))?;
            let first = usize::from(least > 0.0);
            let scores =
                || Vec::from_iter(fits[first..].iter().map(|fit| Scores::new(&plain, fit.1)));
            let place = match by_meter {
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
        let mut plain = self.learn_uncoordinated()?;
        let (held_out, recorder) = (plain.stack(&plain.nets).held_out, self.fitter.recorder);
        let measure = |gauge: Gauge| gauge.measure(&held_out, recorder, &self.reading_key(0.0));
        let reading = self.gauge()?.map_or(Ok(None), measure)?;
        if plain.nets.is_empty() {
            let progress = self.progress(Stage::GammaPath, 0.0..0.0);
            plain.learn(&progress, self.threads, &|learner, _, _| learner == networks::NAME)?;
            networks::keep(&plain.responses, &plain.nets)?;
        }
        let along = Path { repeat: self, plain: &plain, reading: reading.as_ref(), penalty };
        let coordinated = along.train((gamma > 0.0).then_some(gamma).as_slice())?;
        along.point(coordinated.first().unwrap_or(&plain.nets), gamma)
    }

    pub(super) fn gauge(&self) -> Result<Option<Gauge<'a>>> {
        Ok(self.fitter.span()?.map(|span| Gauge::new(self.fitter, span, &self.folds, self.threads)))
    }

    /// The meter's reading of the predictions at some γ.
    fn read(&self, held_out: &HeldOut, gamma: f64) -> Result<Option<Reading>> {
        let key = self.reading_key(gamma);
        self.gauge()?.map_or(Ok(None), |gauge| gauge.read(held_out, self.fitter.recorder, &key))
    }

    fn reading_key(&self, gamma: f64) -> String {
        key(self.folds.repeat, &format!("leftover-{:x}", gamma.to_bits()))
    }

    pub(super) fn show(&self, reading: Option<&Reading>) {
        if let Some(bias) = reading.map(|own| own.leftover.bias) {
            self.fitter.recorder.emit(Event::Leftover { repeat: self.folds.repeat, bias });
        }
    }

    /// Learns every nuisance at γ = 0: a pilot that centres the outcome, a heat, and the rest.
    fn learn_uncoordinated(&self) -> Result<Learners<'_>> {
        let race = Race::new(self.fitter, &self.folds);
        let (mut learners, stage, begins) = match self.centred(race.as_ref())? {
            Some(learners) => (learners, Stage::Refit, Race::pilot_share(race.as_ref())),
            None => (Learners::new(self.responses(&[0.0])?), Stage::Pilot, 0.0),
        };
        let Some(race) = race else {
            learners.learn(&self.progress(stage, begins..1.0), self.threads, &|_, _, _| true)?;
            return Ok(learners);
        };
        let losers = self.fitter.recorder.remember(&key(self.folds.repeat, "losers"), || {
            let starts = |learner: &str, _, fold| race.starts(learner, fold);
            learners.learn(&self.progress(stage, begins..race.share()), self.threads, &starts)?;
            Ok(race.judge(&learners))
        })?;
        let goes_on = |learner: &str, nuisance, _| race.goes_on(learner, nuisance, &losers);
        learners.learn(&self.progress(stage, race.share()..1.0), self.threads, &goes_on)?;
        Ok(learners)
    }

    pub(super) fn responses(&self, centre: &[f64]) -> Result<Responses<'_>> {
        Responses::new(self.fitter, &self.folds, centre, self.threads)
    }

    /// Begins some work. `part` is its usual place in the time of the fit at γ = 0, or of the path.
    pub(super) fn progress(&self, stage: Stage, part: Range<f32>) -> Progress<'a> {
        let coordinates = self.plan.gammas.iter().any(|&gamma| gamma > 0.0);
        let path_begins = match (self.plan.paper, coordinates) {
            (_, false) => 1.0,
            (true, true) => 0.2,
            (false, true) => 0.8,
        };
        let place = |share: f32| match stage {
            Stage::GammaPath => path_begins + (1.0 - path_begins) * share,
            _ => path_begins * share,
        };
        let span = place(part.start)..place(part.end);
        Progress::new(self.fitter.recorder, self.folds.repeat, stage, span)
    }
}
