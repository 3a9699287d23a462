//! The verdict on a curve, and the sentences that give it.

use serde::Serialize;

use super::curve::{Curve, Slice, range};
use crate::report::numbers::number_like;
use crate::report::words::printable;
use crate::words::count;

/// The share of the fits that must find the effect, for it to hold up in the main.
const MOST: f64 = 0.9;
/// In standard errors of the middle fit: a move that changes the size, and one too small to name.
const FAR: f64 = 2.0;
const SLIGHT: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Holds,
    MostlyHolds,
    Fragile,
    Reverses,
    NoEffect,
    /// There is one fit, or they ask different questions.
    NotJudged,
}

impl Curve<'_> {
    /// How many fits find an effect below zero, and above it.
    fn found(&self) -> [usize; 2] {
        [false, true].map(|is_above| {
            let side = self.points.iter().filter(|own| (own.estimate.theta > 0.0) == is_above);
            side.filter(|own| own.finds_effect()).count()
        })
    }

    pub fn verdict(&self) -> Verdict {
        let (all, [below, above]) = (self.points.len(), self.found());
        match below.max(above) {
            _ if all == 1 || !self.layout.asks_one_question() => Verdict::NotJudged,
            _ if below.min(above) > 0 => Verdict::Reverses,
            0 => Verdict::NoEffect,
            found if found == all => Verdict::Holds,
            found if found as f64 >= MOST * all as f64 => Verdict::MostlyHolds,
            _ => Verdict::Fragile,
        }
    }

    /// The verdict, in a sentence.
    pub fn headline(&self) -> String {
        let (all, [below, above]) = (count(self.points.len()), self.found());
        let (found, sign) =
            (count(below + above), if above > below { "positive" } else { "negative" });
        let every = if self.points.len() == 2 { "both".into() } else { format!("all {all}") };
        let middle = self.middle.estimate;
        let is_far = |theta: f64| (theta - middle.theta).abs() > FAR * middle.se;
        match self.verdict() {
            Verdict::Holds if range(&self.points).into_iter().any(is_far) => {
                format!("The sign holds up, but not the size: {every} fits find a {sign} effect.")
            }
            Verdict::Holds => format!("The result holds up: {every} fits find a {sign} effect."),
            Verdict::MostlyHolds => {
                format!("The result mostly holds up: {found} of {all} fits find a {sign} effect.")
            }
            Verdict::Fragile => {
                format!("The result is fragile: a {sign} effect is found in {found} of {all} fits.")
            }
            Verdict::Reverses => format!(
                "The result does not hold up: the effect is found positive in {} of {all} fits, \
                 and negative in {}.",
                count(above),
                count(below)
            ),
            Verdict::NoEffect => {
                format!("No effect shows: {every} fits have zero in their intervals.")
            }
            Verdict::NotJudged if self.points.len() == 1 => {
                "One fit cannot show whether a result holds up.".into()
            }
            Verdict::NotJudged => format!(
                "These fits ask different questions, and so are not judged together. An effect is \
                 found in {found} of {all}."
            ),
        }
    }

    /// How far the estimates spread, and which choice moves them most.
    pub fn spread(&self) -> Vec<String> {
        if self.verdict() == Verdict::NotJudged {
            return Vec::new();
        }
        let [low, median, high] = range(&self.points).map(|theta| self.show(theta));
        let sentences = match (self.points.len(), self.widest_choice()) {
            (2, Some(choice)) => vec![format!("The estimate is {choice}.")],
            (2, None) => vec![format!(
                "The two estimates, {low} and {high}, lie within half a standard error."
            )],
            (_, choice) => vec![
                format!("The estimates run from {low} to {high}, with a median of {median}."),
                match (choice, self.layout.axes.len()) {
                    (Some(choice), 1) => format!("The estimate is {choice}."),
                    (Some(choice), _) => {
                        format!("One choice matters most: the estimate is {choice}.")
                    }
                    (None, _) => {
                        "No one choice moves the estimate by half a standard error.".into()
                    }
                },
            ],
        };
        sentences.iter().map(|own| printable(own).into()).collect()
    }

    /// Such as `2.4 with folds=2, and 7.8 with folds=5`, unless every setting's effect is slight.
    fn widest_choice(&self) -> Option<String> {
        let median = |slice: &Slice| range(&slice.points)[1];
        let by_axis = (0..self.layout.axes.len()).map(|axis| {
            let mut slices = self.slices(axis);
            slices.sort_by(|a, b| median(a).total_cmp(&median(b)));
            (median(&slices[slices.len() - 1]) - median(&slices[0]), axis, slices)
        });
        let (swing, axis, slices) = by_axis.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let [lowest, highest] = [&slices[0], &slices[slices.len() - 1]].map(|slice| {
            let (theta, setting) = (self.show(median(slice)), &self.layout.axes[axis].setting);
            let hedge = if slice.points.len() > 1 { "typically " } else { "" };
            format!("{hedge}{theta} with {setting}={}", slice.label)
        });
        (swing > SLIGHT * self.middle.estimate.se).then(|| format!("{lowest}, and {highest}"))
    }

    fn show(&self, theta: f64) -> String {
        number_like(theta, 10.0 * self.middle.estimate.se)
    }
}
