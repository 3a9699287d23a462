//! The functions of the features in which two learners' errors are likely to agree.
//!
//! Learners shrink what they cannot learn well, in the treatment and the outcome alike. So a search
//! collects the terms that explain either, and a [`Block`] of rows can then be cleared of them.

mod axis;
mod block;
mod components;
mod directions;
mod evidence;
mod levels;
mod neighbours;
mod pairs;
mod search;
mod sheet;
mod steps;
mod surfaces;
mod tree;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use block::{Block, Ridge, deal};

use self::axis::{Axis, Direction};
use super::scale::Scaler;

/// A product of factors, each an axis and a degree. Degree zero is the coordinate itself.
type Term = Vec<(usize, usize)>;

#[derive(Serialize, Deserialize)]
pub struct Span {
    scaler: Scaler,
    /// Those that the terms use. A feature's axis has the feature's number.
    axes: BTreeMap<usize, Axis>,
    /// Each with its multiplier, whose square is the term's signal over one row's noise.
    terms: Vec<(Term, f32)>,
    /// Rows that are near along these have like targets. Empty if the networks found no curvature.
    metric: Vec<Direction>,
    /// Present when more terms mattered than there was room for: about how many standard errors of
    /// bias they could leave, on as many rows as were searched.
    pub unreached: Option<f64>,
    /// The number of features, if too many of them matter to pick a few. Otherwise zero.
    pub dense: usize,
    /// It holds a tree, whose edges are never quite the true ones.
    pub has_tree: bool,
    /// How many were searched.
    pub rows: usize,
    #[serde(skip)]
    solutions: block::Solutions,
}

impl Span {
    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    /// Spreads an amount for each term over the features that it is made of.
    pub fn by_feature(&self, amounts: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.scaler.means.len()];
        for ((term, _), amount) in self.terms.iter().zip(amounts) {
            for (axis, _) in term {
                let direction = &self.axes[axis].direction;
                let whole: f32 = direction.iter().map(|(_, weight)| weight * weight).sum();
                for &(feature, weight) in direction {
                    totals[feature] +=
                        amount * f64::from(weight * weight / whole) / term.len() as f64;
                }
            }
        }
        totals
    }
}
