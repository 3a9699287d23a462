//! The models, each of which is a list of things to predict and a score built from them.

mod arms;
mod ate;
mod att;
mod late;
mod pliv;
mod plr;

use super::instruments::Relevance;
use super::sample::{Sample, Terms};
use crate::design::Design;
use crate::error::Result;
use crate::spec::Model;

pub(super) fn of(model: Model) -> &'static dyn Score {
    match model {
        Model::Plr => &plr::Plr,
        Model::Ate => &ate::Ate,
        Model::Att => &att::Att,
        Model::Pliv => &pliv::Pliv,
        Model::Late => &late::Late,
    }
}

/// The terms of the row at a position in the sample.
pub(super) type Scorer<'a> = Box<dyn Fn(usize) -> Terms + 'a>;

pub(super) trait Score: Sync {
    fn wording(&self) -> Wording;

    /// What the learners predict, in the order of the sample's predictions.
    fn targets<'a>(&self, design: &'a Design) -> Vec<Target<'a>>;

    fn scorer<'a>(&self, sample: Sample<'a>) -> Scorer<'a>;

    /// Refuses a design that the model cannot describe.
    fn check(&self, _: &Design) -> Result<()> {
        Ok(())
    }

    /// The binary column whose arms the score weights by the inverse of their propensity. It is
    /// then the first target.
    fn arm<'a>(&self, _: &'a Design) -> Option<Arm<'a>> {
        None
    }

    /// σ² and ν² of the bound on omitted-variable bias, for a model that has one.
    fn bias_scales(&self, _: Sample, _theta: f64) -> Option<[f64; 2]> {
        None
    }

    /// How strongly the instruments move the treatment, for a model that has them.
    fn relevance(&self, _: Sample) -> Option<Relevance> {
        None
    }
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
    /// A letter or two for each target, up to the instruments of a model that takes several.
    symbols: &'static [&'static str],
}

impl Wording {
    /// Also for a model that does not weight its arms.
    pub fn arm_names(&self) -> [&'static str; 2] {
        self.arms.unwrap_or(arms::NAMES)
    }

    /// A short heading for each of this many targets.
    pub fn symbols(&self, targets: usize) -> Vec<String> {
        let own = self.symbols.iter().map(|&symbol| symbol.to_owned());
        let instruments = targets.saturating_sub(own.len());
        let instrument = |j| if instruments == 1 { "z".into() } else { format!("z{j}") };
        own.chain((1..=instruments).map(instrument)).collect()
    }
}

/// Whether the model has propensities for `--clip` to bound.
pub fn clips(model: Model) -> bool {
    wording(model).arms.is_some()
}

pub fn wording(model: Model) -> Wording {
    of(model).wording()
}

/// One conditional mean for the learners to estimate.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    pub name: String,
    pub side: Side,
    pub values: &'a [f64],
    /// Learn only from the rows where this column has this value.
    pub arm: Option<(&'a [f64], f64)>,
    /// The prediction is used as a probability.
    pub propensity: bool,
}

/// The loss curve that a target counts in. Instruments count with the treatment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Treatment,
    Outcome,
}

impl<'a> Target<'a> {
    fn new(name: impl Into<String>, side: Side, values: &'a [f64]) -> Self {
        Self { name: name.into(), side, values, arm: None, propensity: false }
    }

    fn within(self, column: &'a [f64], value: f64) -> Self {
        Self { arm: Some((column, value)), ..self }
    }

    fn probability(self) -> Self {
        Self { propensity: true, ..self }
    }
}

pub fn targets(model: Model, design: &Design) -> Vec<Target<'_>> {
    of(model).targets(design)
}
