//! One entry of a table: its text, and the figure behind it.

use super::numbers::{confidence_set, fixed, number_like, set_with};
use super::words::printable;
use crate::infer::{ConfidenceSet, Estimate};

/// The p-values under which an estimate gets one star, two and three.
pub const USUAL_STARS: [f64; 3] = [0.1, 0.05, 0.01];

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: String,
    /// Marks of significance that follow the text.
    pub stars: usize,
    figure: Option<Figure>,
    p_value: Option<f64>,
}

/// All but the last are in the outcome's units, and so take the digits that a table asks for.
#[derive(Clone, Copy, Debug)]
enum Figure {
    Amount(f64),
    /// In parentheses.
    Error(f64),
    Set(ConfidenceSet),
    Other(f64),
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: printable(text.as_ref()).into(), ..Self::default() }
    }
}

/// `like` is the standard error that sets the decimals.
impl Cell {
    fn of(figure: Figure, text: String) -> Self {
        Self { figure: Some(figure), ..text.into() }
    }

    /// A number in the outcome's units.
    pub fn amount(value: f64, like: f64) -> Self {
        Self::of(Figure::Amount(value), number_like(value, like))
    }

    /// Any other number, as `show` writes it.
    pub fn number(value: f64, show: impl Fn(f64) -> String) -> Self {
        Self::of(Figure::Other(value), show(value))
    }

    pub fn count(n: usize) -> Self {
        Self::of(Figure::Other(n as f64), super::count(n))
    }

    /// `None` is the empty set.
    pub fn set(set: Option<ConfidenceSet>, like: f64) -> Self {
        set.map_or("empty".into(), |set| Self::of(Figure::Set(set), confidence_set(set, like)))
    }

    /// An estimate with its stars, and its standard error to stand under it.
    pub fn starred(estimate: Estimate, like: f64) -> [Self; 2] {
        let mut top = Self::amount(estimate.theta, like);
        top.p_value = Some(estimate.p_value());
        top.star(&USUAL_STARS);
        [top, Self::of(Figure::Error(estimate.se), format!("({})", number_like(estimate.se, like)))]
    }

    /// For a number that is not in the outcome's units.
    pub fn in_other_units(self) -> Self {
        Self { figure: self.value().map(Figure::Other), ..self }
    }

    /// Says which number the text shows, unless that is known.
    pub fn showing(self, value: Option<f64>) -> Self {
        Self { figure: self.figure.or(value.map(Figure::Other)), ..self }
    }

    /// The one number that it shows, in full.
    pub fn value(&self) -> Option<f64> {
        match self.figure? {
            Figure::Amount(value) | Figure::Error(value) | Figure::Other(value) => Some(value),
            Figure::Set(_) => None,
        }
    }

    /// Gives an estimate a star for each of these p-values that its own is under.
    pub fn star(&mut self, limits: &[f64]) {
        self.stars = self.p_value.map_or(0, |p| limits.iter().filter(|&&limit| p < limit).count());
    }

    pub fn round(&mut self, decimals: usize) {
        let show = |value| fixed(value, decimals);
        match self.figure {
            Some(Figure::Amount(value)) => self.text = show(value),
            Some(Figure::Error(value)) => self.text = format!("({})", show(value)),
            Some(Figure::Set(set)) => self.text = set_with(set, show),
            Some(Figure::Other(_)) | None => {}
        }
    }

    pub fn marks(&self) -> String {
        "*".repeat(self.stars)
    }
}
