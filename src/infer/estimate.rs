//! An estimate, with the interval and the p-value that follow from it.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// An effect and its standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The estimated effect, θ̂.
    pub theta: f64,
    /// Its robust standard error.
    pub se: f64,
    /// The degrees of freedom of (θ̂ − θ)/se, where it follows Student's t and not a normal law.
    pub freedom: Option<f64>,
    /// With weak instruments, it gives the interval and the p-value in place of `se`.
    pub(crate) anderson_rubin: Option<AndersonRubin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AndersonRubin {
    /// At the fit's level. `None` is the empty set.
    pub set: Option<ConfidenceSet>,
    /// Against no effect.
    pub p_value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConfidenceSet {
    Between(f64, f64),
    Outside(f64, f64),
    Everything,
}

impl Estimate {
    /// One that follows a normal law.
    pub const fn new(theta: f64, se: f64) -> Self {
        Self { theta, se, freedom: None, anderson_rubin: None }
    }

    /// The confidence interval at a level such as 0.95. With weak instruments it spans the
    /// Anderson-Rubin set at the fit's own level: its ends may be infinite, or NaN if that is empty.
    pub fn interval(&self, level: f64) -> [f64; 2] {
        match self.set(level) {
            Some(ConfidenceSet::Between(low, high)) => [low, high],
            Some(_) => [f64::NEG_INFINITY, f64::INFINITY],
            None => [f64::NAN; 2],
        }
    }

    /// The effects that the data do not reject, if there are any.
    pub(crate) fn set(&self, level: f64) -> Option<ConfidenceSet> {
        if let Some(test) = self.anderson_rubin {
            return test.set;
        }
        let [low, high] =
            self.band(self.critical(Normal::standard().inverse_cdf(0.5 + level / 2.0)));
        Some(ConfidenceSet::Between(low, high))
    }

    /// Past 10,000 degrees of freedom the normal's quantiles are within 0.02%.
    fn student(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom.filter(|&freedom| freedom < 1e4)?).ok()
    }

    /// The t that is as rare under this estimate's law as `z` is under the normal.
    pub(super) fn critical(&self, z: f64) -> f64 {
        self.student().map_or(z, |law| law.inverse_cdf(Normal::standard().cdf(z)))
    }

    /// Whether it lies as far from zero as `z` standard errors do under the normal law.
    pub(super) fn exceeds(&self, z: f64) -> bool {
        self.theta.abs() > self.critical(z) * self.se
    }

    /// Reaches `critical` standard errors to each side.
    pub(super) fn band(&self, critical: f64) -> [f64; 2] {
        [self.theta - critical * self.se, self.theta + critical * self.se]
    }

    /// How many of the other's standard errors lie between the two.
    pub(crate) fn distance_from(&self, other: Self) -> f64 {
        (self.theta - other.theta).abs() / other.se
    }

    /// The standard errors that γ moved it from plain DML's, if enough to warn of.
    pub(crate) fn far_shift(&self, plain: Self) -> Option<f64> {
        Some(self.distance_from(plain)).filter(|&moved| moved > 1.0)
    }

    /// The two-sided p-value against no effect.
    pub fn p_value(&self) -> f64 {
        if let Some(test) = self.anderson_rubin {
            return test.p_value;
        }
        let t = if self.theta == 0.0 { 0.0 } else { (self.theta / self.se).abs() };
        2.0 * self.student().map_or_else(|| Normal::standard().sf(t), |law| law.sf(t))
    }
}
