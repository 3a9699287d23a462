//! What the fits of a sweep have found so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::infer::Estimate;
use crate::spec::{Entry, Layout, Variant};

/// How one fit ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Fitted { estimate: Estimate, rows: usize, warnings: Vec<Finding> },
    Refused(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweeping {
    /// Empty for a viewer that wants only the progress.
    pub layout: Arc<Layout>,
    /// By the places of their entries.
    pub endings: BTreeMap<usize, Ending>,
    pub is_done: bool,
}

/// A fit that has its estimate.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    /// That of its entry.
    pub place: usize,
    pub entry: &'a Entry,
    pub estimate: Estimate,
    pub level: f64,
    pub rows: usize,
    pub warnings: &'a [Finding],
}

impl Sweeping {
    /// In the order of the entries, with the placebos.
    pub fn points(&self) -> impl Iterator<Item = Point<'_>> + Clone {
        self.endings.iter().filter_map(|(&place, ending)| {
            let Ending::Fitted { estimate, rows, warnings } = ending else { return None };
            let entry = self.layout.entries.get(place)?;
            let level = entry.checked.as_ref().ok()?.plan.level;
            Some(Point { place, entry, estimate: *estimate, level, rows: *rows, warnings })
        })
    }

    /// The specification curve: all but the placebos, from the lowest estimate up.
    pub fn curve(&self) -> Vec<Point<'_>> {
        let mut curve = Vec::from_iter(self.points().filter(|own| !own.is_placebo()));
        curve.sort_by(|a, b| a.estimate.theta.total_cmp(&b.estimate.theta));
        curve
    }

    pub fn placebos(&self) -> impl Iterator<Item = Point<'_>> + Clone {
        self.points().filter(Point::is_placebo)
    }

    pub fn shuffles(&self) -> impl Iterator<Item = Point<'_>> {
        self.points().filter(|own| matches!(own.entry.variant, Variant::Shuffled(_)))
    }

    /// Whether by the checks or in the fit, each with the reason.
    pub fn refused(&self) -> impl Iterator<Item = (&Entry, &str)> + Clone {
        let entries = self.layout.entries.iter().enumerate();
        entries.filter_map(|(place, entry)| Some((entry, self.refusal(place)?)))
    }

    pub fn refusal(&self, place: usize) -> Option<&str> {
        match (&self.layout.entries[place].checked, self.endings.get(&place)) {
            (Err(why), _) | (_, Some(Ending::Refused(why))) => Some(why),
            _ => None,
        }
    }
}

impl<'a> Point<'a> {
    /// Empty for a placebo.
    pub fn choices(&self) -> &'a [usize] {
        if let Variant::Choices(choices) = &self.entry.variant { choices } else { &[] }
    }

    pub fn is_placebo(&self) -> bool {
        !matches!(self.entry.variant, Variant::Choices(_))
    }

    pub fn interval(&self) -> [f64; 2] {
        self.estimate.interval(self.level)
    }

    /// Whether it rejects no effect, at its own level.
    pub fn finds_effect(&self) -> bool {
        self.estimate.p_value() < 1.0 - self.level
    }
}
