//! The pilot fit, which finds the β that the outcome is centred on.

use super::Repeat;
use super::folds::key;
use super::learners::Learners;
use super::networks;
use super::race::Race;
use super::responses::OUTCOME;
use crate::error::Result;
use crate::event::{Stage, Standing};
use crate::infer::Estimate;
use crate::learn::SPLINES;
use crate::spec::Learner;

impl Repeat<'_> {
    /// The learners, with what the pilot taught them that still holds. `None` for a fit that needs no
    /// centring: least squares, like a file, gives the same predictions however it is centred.
    pub(super) fn centred(&self, race: Option<&Race>) -> Result<Option<Learners<'_>>> {
        let (question, recorder) = (&self.fitter.question, self.fitter.recorder);
        let gains =
            !self.plan.paper && !matches!(self.plan.learner, Learner::Linear | Learner::Supplied);
        let Some(tolerance) = question.recentring().filter(|_| gains) else { return Ok(None) };
        let first = self.fitter.baselines()?.pilot();
        let mut learners = Learners::new(self.responses(&[first])?);
        // The pilot only has to find β, so quick learners take the outcome, or else splines do.
        let own = &self.fitter.members;
        let all_slow = !self.plan.learner.has_networks() && own.iter().all(|member| member.costly);
        if all_slow {
            learners.enlist(&SPLINES);
        }
        let wanted = |learner: &str, nuisance, fold| {
            let stands_in = all_slow && learner == SPLINES.name;
            let is_quick = own.iter().any(|member| member.name == learner && !member.costly);
            match nuisance {
                // Where the correction mends the pilot, the networks can wait, and are trained once.
                _ if learner == networks::NAME => race.is_none(),
                OUTCOME => is_quick || stands_in,
                _ => !stands_in && race.is_none_or(|race| race.starts(learner, fold)),
            }
        };
        let part = 0.0..Race::pilot_share(race);
        learners.learn(&self.progress(Stage::Pilot, part), self.threads, &wanted)?;
        let beta = recorder.remember(&key(self.folds.repeat, "centre"), || {
            let pilot = self.pilot(&learners, race.is_some())?;
            let far = pilot.filter(|pilot| (pilot.theta - first).abs() / pilot.se > tolerance);
            Ok(far.map_or(first, |pilot| pilot.theta))
        })?;
        let slopes = || Ok(question.slopes(&learners.stack(&learners.nets).held_out));
        let mut centre = match question.nuisances.len() {
            ..=2 => Vec::new(),
            _ => recorder.remember(&key(self.folds.repeat, "slopes"), slopes)?,
        };
        if centre.is_empty() {
            centre.push(beta);
        }
        learners.dismiss();
        self.folds.preview.forget(|learner, nuisance| {
            (all_slow && learner == SPLINES.name) || (centre != [first] && nuisance == OUTCOME)
        });
        if centre != [first] {
            learners.retarget(self.responses(&centre)?, OUTCOME);
        }
        Ok(Some(learners))
    }

    /// The pilot's estimate, which viewers are shown too.
    fn pilot(&self, learners: &Learners, is_corrected: bool) -> Result<Option<Estimate>> {
        let stack = learners.stack(&learners.nets);
        let mut pilot = self.fitter.question.plain_estimate(&stack.held_out);
        // Other learners are either done by now, or have a stand-in whose bias is not theirs.
        let is_shown = self.fitter.recorder.shows() && self.plan.learner.has_networks();
        if let (true, Ok(stack)) = (is_corrected || is_shown, stack.trimmed()) {
            let reading = self.gauge()?.map_or(Ok(None), |gauge| gauge.glance(&stack.held_out))?;
            self.show(reading.as_ref());
            let responses = &learners.responses;
            self.folds.preview.conclude(responses, &stack, reading.as_ref(), Standing::Learning);
            let found = reading.filter(|own| is_corrected && own.leftover.applied);
            pilot
                .iter_mut()
                .zip(found)
                .for_each(|(own, found)| own.theta -= found.leftover.bias.theta);
        }
        Ok(pilot)
    }
}
