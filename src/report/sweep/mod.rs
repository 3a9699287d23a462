//! Whether a result holds up: a sweep's curve and its placebos, judged apart and put into words.

mod curve;
mod labels;
mod placebos;
#[cfg(test)]
mod tests;
mod verdict;
mod warnings;

pub use self::curve::{Curve, Slice, range};
pub use self::labels::{choices, label};
pub use self::placebos::placebo_checks;
pub use self::verdict::Verdict;
pub(super) use self::warnings::warnings;
pub use self::warnings::{doubts, refusals};
use crate::event::Sweeping;

/// The verdict, the spread and the placebos, a sentence each.
pub fn reading(sweep: &Sweeping) -> Vec<String> {
    let of_curve = Curve::of(sweep).map_or(vec!["No fit gave an estimate.".into()], |curve| {
        [vec![curve.headline()], curve.spread()].concat()
    });
    of_curve.into_iter().chain(placebo_checks(sweep).into_iter().map(|own| own.1)).collect()
}
