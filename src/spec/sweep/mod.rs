//! What a sweep is asked to vary, and the fits that this comes to.

mod axis;
mod usual;

use serde::{Deserialize, Serialize};

pub use self::axis::Axis;
use super::{Plan, Setting, Spec};
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::finding::Finding;
use crate::words::count;

/// With placebos.
const MOST_FITS: usize = 1000;

/// What to vary about a run. The default is a sensible sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Sweep {
    /// Each as `SETTING=A,B`. Every combination is fitted.
    pub vary: Vec<String>,
    /// Placebos with a shuffled treatment. Default: 10, or none with `vary`.
    pub shuffles: Option<usize>,
    /// Columns that the treatment cannot have moved, each fitted as a placebo.
    pub placebo_outcomes: Vec<String>,
}

/// What a sweep's run keeps in its plan, whose other settings are those of the run that is swept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepPlan {
    /// That run's id.
    pub of: String,
    #[serde(flatten)]
    pub asked: Sweep,
    /// The places of the entries to fit, in the order of the work.
    pub units: Vec<usize>,
}

/// Every fit of a sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub axes: Vec<Axis>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub variant: Variant,
    /// It gives the same fit alone, except that no spec shuffles.
    pub spec: Spec,
    /// Whether it is the fit of the run that is swept.
    pub is_own: bool,
    /// The run's settings that this fit has no use for, and goes without.
    pub dropped: Vec<String>,
    /// Or why it is refused.
    pub checked: Result<Checked, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    /// A point of the curve: the place of its value on each axis.
    Choices(Vec<usize>),
    /// A placebo with the treatment shuffled, counted from one.
    Shuffled(usize),
    /// A placebo with this outcome.
    Outcome(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    pub plan: Plan,
    /// The fingerprint of its rows.
    pub rows: String,
    /// About the most that it holds at once.
    pub bytes: u64,
    /// Those about its table.
    pub warnings: Vec<Finding>,
}

impl Sweep {
    /// The axes, and every fit but those of placebo outcomes. It needs no table, and so refuses at once.
    pub(crate) fn variants(
        &self,
        spec: &Spec,
        (plan, about): (&Plan, &Description),
    ) -> Result<(Vec<Axis>, Vec<Variant>)> {
        let is_usual = self.vary.is_empty();
        let can_shuffle = spec.method.nuisances.is_none();
        let has_placebos = self.shuffles > Some(0) || !self.placebo_outcomes.is_empty();
        if has_placebos && !can_shuffle {
            refuse!("the predictions of --nuisances are of the real columns: drop the placebos");
        }
        let shuffles =
            self.shuffles.unwrap_or(if is_usual && can_shuffle { usual::SHUFFLES } else { 0 });
        let placebos = shuffles.saturating_add(self.placebo_outcomes.len());
        let check = |fits: usize| match fits.saturating_add(placebos) {
            ..=MOST_FITS => Ok(()),
            fits => refuse!(
                "that is {} fits, and a sweep takes at most {}: vary fewer settings or values",
                count(fits),
                count(MOST_FITS)
            ),
        };
        let (axes, points) = if is_usual {
            usual::sweep(spec, plan, about)?
        } else {
            let axes = self.axes(about)?;
            check(axes.iter().fold(1, |all, axis| axis.values.len().saturating_mul(all)))?;
            let points = combinations(&axes);
            (axes, points)
        };
        check(points.len())?;
        let points = points.into_iter().map(Variant::Choices);
        Ok((axes, points.chain((1..=shuffles).map(Variant::Shuffled)).collect()))
    }

    fn axes(&self, about: &Description) -> Result<Vec<Axis>> {
        let mut axes: Vec<Axis> = Vec::new();
        for text in &self.vary {
            let axis = Axis::read(text, about).map_err(|cause| cause.at("--vary"))?;
            if axes.iter().any(|other| other.setting == axis.setting) {
                refuse!("--vary names {} twice: give all its values at once", axis.setting);
            }
            axes.push(axis);
        }
        Ok(axes)
    }

    /// The arguments of the equivalent command, without the program's name.
    pub(crate) fn arguments(&self, run: &str) -> Vec<String> {
        let flags = (self.vary.iter().map(|text| ("--vary", text.clone())))
            .chain(self.shuffles.map(|count| ("--shuffles", count.to_string())))
            .chain(self.placebo_outcomes.iter().map(|name| ("--placebo-outcome", name.clone())));
        let words = flags.flat_map(|(flag, word)| match word.starts_with('-') {
            true => vec![format!("{flag}={word}")],
            false => vec![flag.into(), word],
        });
        ["sweep".into(), run.into()].into_iter().chain(words).collect()
    }
}

impl SweepPlan {
    pub fn arguments(&self) -> Vec<String> {
        self.asked.arguments(&self.of)
    }
}

/// The first axis changes most slowly.
fn combinations(axes: &[Axis]) -> Vec<Vec<usize>> {
    axes.iter().fold(vec![Vec::new()], |points, axis| {
        let longer = |point: Vec<usize>| {
            (0..axis.values.len()).map(move |value| [&point[..], &[value]].concat())
        };
        points.into_iter().flat_map(longer).collect()
    })
}

impl Spec {
    /// With a value from each axis, and without the settings that this leaves no use, whose names
    /// come second. One that is varied stays, to be refused.
    pub(crate) fn varied(&self, axes: &[Axis], choices: &[usize]) -> Result<(Self, Vec<String>)> {
        let given = axes.iter().zip(choices).map(|(axis, &value)| axis.given(value));
        let (mut spec, mut dropped) = (self.clone(), Vec::new());
        spec.take(&given.collect::<Result<Vec<_>>>()?)?;
        let is_fixed = |name| name == "model" || axes.iter().any(|axis| axis.setting == name);
        for setting in Setting::all().filter(|setting| !is_fixed(setting.name)) {
            if !setting.applies(&spec) && !setting.get(&spec).is_empty() {
                setting.reset(&mut spec);
                dropped.push(setting.name.into());
            }
        }
        Ok((spec, dropped))
    }
}

impl Entry {
    /// Whether it is meant for the curve, and has passed its checks.
    pub fn is_on_curve(&self) -> bool {
        matches!(self.variant, Variant::Choices(_)) && self.checked.is_ok()
    }
}

impl Layout {
    /// Each setting that is varied, with its value in one fit.
    pub fn settings<'a>(
        &'a self,
        choices: &'a [usize],
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.axes.iter().zip(choices);
        all.map(|(axis, &value)| (&*axis.setting, &*axis.values[value].label))
    }

    /// Whether all its fits are of one treatment and one outcome, and so in the same units.
    pub fn asks_one_question(&self) -> bool {
        let asks = |axis: &Axis| ["outcome", "treatment"].contains(&&*axis.setting);
        !self.axes.iter().any(|axis| asks(axis) && axis.values.len() > 1)
    }
}

#[cfg(test)]
mod tests;
