//! The estimands: each asks for nuisances, and turns their held-out predictions into effects.

mod arms;
mod ate;
mod att;
pub(super) mod did;
mod dose;
mod late;
pub(super) mod leaks;
mod many_arms;
mod pairs;
mod pliv;
mod plr;
mod slopes;

pub(super) use many_arms::propensities;
pub use pliv::two_stage;

use super::effects::{Effects, Positions};
use super::instruments::Relevance;
use super::leftover::Imbalance;
use super::sample::{Sample, Terms};
use super::sensitivity::Scales;
use super::{DoseCurve, Estimate, Nuisance, OverTime, Overlap, Stages};
use crate::design::Design;
use crate::error::Result;
use crate::finding::Finding;
use crate::numeric::Stream;
use crate::spec::Model;

pub(super) fn of(model: Model, design: &Design) -> &'static dyn Estimand {
    match model {
        _ if design.other_treatments.is_empty() => of_one(model),
        Model::Ate => &many_arms::ManyArms,
        _ if design.has_arms() && design.sweeps => &pairs::Pairs::Swept,
        _ if design.has_arms() => &pairs::Pairs::Learned,
        _ => &slopes::Slopes::Varying,
    }
}

/// For one treatment.
fn of_one(model: Model) -> &'static dyn Estimand {
    match model {
        Model::Plr => &plr::Plr,
        Model::Ate => &ate::Ate,
        Model::Att => &att::Att,
        Model::Pliv => &pliv::Pliv,
        Model::Late => &late::Late,
        Model::Did => &did::Did,
        Model::Dose => &dose::Dose,
    }
}

pub(super) trait Estimand: Sync {
    fn wording(&self) -> Wording;

    /// The first is that of the treatment, or of the [`arm`](Self::arm).
    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>>;

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a>;

    /// The score's weights before any adjustment, for a model whose leftover bias can be measured.
    fn imbalances(&self, _: Sample, _theta: f64) -> Vec<Imbalance> {
        Vec::new()
    }

    /// The effect within a group, where its errors need another score than the whole's.
    fn corrected_in_group<'a>(&self, _: Sample<'a>, _: &[usize]) -> Option<Effects<'a>> {
        None
    }

    /// Present when the second nuisance, Y, is to be learned as Y − β·D, with D the first. It is
    /// asked for again at β = θ̂ if a pilot's θ̂ is more than this many standard errors from β.
    fn recentring(&self) -> Option<f64> {
        None
    }

    /// Where Y is to be learned less a multiple of every other nuisance, those multiples.
    fn slopes(&self, _: Sample) -> Vec<f64> {
        Vec::new()
    }

    /// The mean outcome with no treatment, among those whom the effect is averaged over.
    fn control_mean<'a>(&self, _: Sample<'a>) -> Option<Effects<'a>> {
        None
    }

    /// For a model of doses.
    fn curve(&self, _: Sample, _: Stream) -> Result<Option<DoseCurve>> {
        Ok(None)
    }

    /// Refuses a design that the model cannot describe.
    fn check(&self, _: &Design) -> Result<()> {
        Ok(())
    }

    /// The binary column whose arms the score weights by the inverse of their propensity.
    fn arm<'a>(&self, _: &'a Design) -> Option<Arm<'a>> {
        None
    }

    /// For a model that has a bound on omitted-variable bias.
    fn bias_scales<'a>(&self, _: Sample<'a>, _theta: f64) -> Option<Scales<'a>> {
        None
    }

    /// How strongly the instruments move the treatment, for a model that has them.
    fn relevance(&self, _: Sample) -> Option<Relevance> {
        None
    }

    /// What each instrument does to the treatment and to the outcome.
    fn stages(&self, _: Sample) -> Vec<Stages> {
        Vec::new()
    }
}

/// What an estimand makes of one sample's predictions.
pub(super) trait Answer<'a> {
    fn effects(&self, positions: Positions) -> Effects<'a>;

    /// Those of the whole sample, with errors that take its doses as given, as a curve's band does.
    /// These steer a fit. `None` where the errors are the same either way.
    fn effects_as_drawn(&self) -> Option<Effects<'a>> {
        None
    }

    /// The residuals v of the treatment and u of the outcome, for checks and plots.
    fn residuals(&self, i: usize) -> [f64; 2];

    /// What u is the residual of, where that is not the design's outcome.
    fn observed_outcome(&self, _: usize) -> Option<f64> {
        None
    }

    /// What was met on the way to the effects.
    fn finding(&self) -> Option<Finding> {
        None
    }

    /// For a model with periods, the effect at each time since the treatment began.
    fn event_study(&self) -> Vec<(i32, Estimate)> {
        Vec::new()
    }

    /// For a model with periods, all its effects, and the checks that take the place of the usual.
    fn over_time(&self, _: Stream) -> Result<Option<CheckedOverTime>> {
        Ok(None)
    }
}

pub(super) struct CheckedOverTime {
    pub found: OverTime,
    pub overlap: Option<Overlap>,
    pub findings: Vec<Finding>,
}

/// The answer of an estimand whose one effect solves a score a·θ + b.
fn linear_score<'a>(
    sample: Sample<'a>,
    terms: impl Fn(usize) -> Terms + 'a,
) -> Box<dyn Answer<'a> + 'a> {
    struct Score<'a, F>(Sample<'a>, F);
    impl<'a, F: Fn(usize) -> Terms> Answer<'a> for Score<'a, F> {
        fn effects(&self, positions: Positions) -> Effects<'a> {
            Effects::solve(self.0, positions, &self.1)
        }

        fn residuals(&self, i: usize) -> [f64; 2] {
            let Terms { v, u, .. } = self.1(i);
            [v, u]
        }
    }
    Box::new(Score(sample, terms))
}

/// A binary column that splits the rows in two.
#[derive(Clone, Copy)]
pub(super) struct Arm<'a> {
    pub values: &'a [f64],
    /// True when only the rows at 1 need a counterpart in the other arm.
    pub one_sided: bool,
}

impl<'a> Arm<'a> {
    pub fn treatment(design: &'a Design) -> Self {
        Self { values: &design.treatment, one_sided: false }
    }
}

/// How reports speak of a model.
#[derive(Clone, Copy, Debug)]
pub struct Wording {
    pub title: &'static str,
    /// Whom the effect is averaged over, as a phrase that follows it. May be empty.
    pub population: &'static str,
    /// The score, as a phrase.
    pub score: &'static str,
    /// What to call the rows at 0 and at 1, for a model that weights them by their propensities.
    pub arms: Option<[&'static str; 2]>,
    /// A letter or two for each nuisance, up to the instruments of a model that takes several.
    symbols: &'static [&'static str],
}

impl Wording {
    /// Also for a model that does not weight its arms.
    pub fn arm_names(&self) -> [&'static str; 2] {
        self.arms.unwrap_or(arms::NAMES)
    }

    /// A short heading for each of these nuisances. Without symbols, or with several treatments, their keys are cut short.
    pub fn symbols(&self, keys: &[String]) -> Vec<String> {
        const STEMS: [(&str, &str); 7] = [
            ("cohort ", "d"),
            ("trend ", "y"),
            ("spline ", "s"),
            ("treatment ", "d "),
            ("outcome if ", "y "),
            ("treatment", "d"),
            ("outcome", "y"),
        ];
        let short = |key: &String| {
            let own = |(stem, letter): &(&str, &str)| {
                Some(format!("{letter}{}", key.strip_prefix(stem)?))
            };
            STEMS.iter().find_map(own).unwrap_or_else(|| key.clone())
        };
        if self.symbols.is_empty() || keys.first().is_some_and(|key| key.starts_with("treatment "))
        {
            return keys.iter().map(short).collect();
        }
        let own = self.symbols.iter().map(|&symbol| symbol.to_owned());
        let instruments = keys.len().saturating_sub(own.len());
        let instrument = |j| if instruments == 1 { "z".into() } else { format!("z{j}") };
        own.chain((1..=instruments).map(instrument)).collect()
    }
}

/// Whether the model has propensities for `--clip` to bound.
pub fn clips(model: Model) -> bool {
    wording(model).arms.is_some()
}

pub fn wording(model: Model) -> Wording {
    of_one(model).wording()
}
