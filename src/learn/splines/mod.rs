//! Adaptive regression splines, after Friedman's MARS (1991), with steps as well as hinges.
//!
//! The model is a short sum of products of lines, hinges and steps. Each round screens many new
//! products against the residual, then adds and drops terms by an information criterion. It finds
//! thresholds, powers and interactions from far fewer rows than trees or networks need.

mod gains;
mod sample;
mod screen;
mod stepwise;
mod term;

use serde::{Deserialize, Serialize};

use super::regression::{Basis, fit_exactly};
use super::scale::Scaler;
use super::{Form, Member, Problem};
use crate::error::Result;
use crate::numeric::{Matrix, thin};
use sample::Sample;
pub(super) use term::Factor;
use term::Term;

pub const SPLINES: Member =
    Member { costly: true, ..Member::new("splines", |problem| fit(problem, Caution::High)) };
pub const BOLD_SPLINES: Member = Member {
    costly: true,
    longest_table: 5000,
    ..Member::new("bold-splines", |problem| fit(problem, Caution::Low))
};

/// A few extreme rows may be heavy-tailed noise or a steep curve, and the training rows cannot
/// tell which. The stack holds a model that assumes each, and the held-out rows decide.
#[derive(Clone, Copy, PartialEq)]
enum Caution {
    High,
    Low,
}

const MOST_ROUNDS: usize = 30;
/// Terms are chosen on at most this many rows, and their coefficients fitted on ten times as many.
const MOST_ROWS: usize = 20_000;

fn search(problem: &Problem, sample: &Sample) -> Result<stepwise::Model> {
    let mut screen = screen::Screen::default();
    let mut model = stepwise::Model::empty(sample);

    for round in 0..MOST_ROUNDS {
        (problem.proceed)()?;
        let candidates = screen.candidates(sample, &model);
        let before = model.squared_error;
        let residual = model.residual.clone();
        model = stepwise::select(sample, model.with_sharper_steps(sample), candidates, &residual);
        // The first round tries no products, and an interaction need have no main effects.
        if round > 0
            && (before / model.squared_error).ln() <= (4.0 / sample.rows() as f64).max(2e-3)
        {
            break;
        }
    }
    Ok(model)
}

/// The terms that a model would have, as factors of the features that `scaler` standardises.
pub(super) fn products(problem: &Problem, scaler: &Scaler) -> Result<Vec<Vec<Factor>>> {
    let sample =
        Sample::new(problem, scaler, &thin(problem.train.clone(), MOST_ROWS), Caution::High);
    Ok(search(problem, &sample)?.terms.iter().map(|term| term.factors().to_vec()).collect())
}

fn fit(problem: &Problem, caution: Caution) -> Result<Form> {
    let features = &problem.features.matrix;
    let rows = thin(problem.train.clone(), MOST_ROWS);
    let scaler = Scaler::new(features, &rows);
    let sample = Sample::new(problem, &scaler, &rows, caution);
    let model = search(problem, &sample)?;
    let with_range = |term: Term| {
        let values = sample.column(&term);
        let low = values.iter().copied().fold(f32::MAX, f32::min);
        let high = values.iter().copied().fold(f32::MIN, f32::max);
        let margin = (high - low) * if term.is_line() { f32::INFINITY } else { 0.5 };
        (term, [low - margin, high + margin])
    };
    let responses = || problem.train.iter().map(|&row| problem.response(row));
    let (low, high) = (responses().fold(f64::MAX, f64::min), responses().fold(f64::MIN, f64::max));
    let range = [low - (high - low) / 2.0, high + (high - low) / 2.0];
    let terms = model.terms.into_iter().map(with_range).collect();
    let chosen = Splines { scaler, terms, coefficients: Vec::new(), range };
    let fitted_on = problem.thinned(10 * MOST_ROWS);
    let coefficients = fit_exactly(&fitted_on, &Expansion(features, &chosen), 6)?;
    Ok(Form::Splines(Splines { coefficients, ..chosen }))
}

#[derive(Serialize, Deserialize)]
pub struct Splines {
    scaler: Scaler,
    /// Each term with the range that it is held to: a product can explode just outside the data.
    terms: Vec<(Term, [f32; 2])>,
    coefficients: Vec<f64>,
    /// What the predictions are held to.
    range: [f64; 2],
}

impl Splines {
    pub fn predict(&self, features: &Matrix, rows: &[u32], link: impl Fn(f64) -> f64) -> Vec<f64> {
        let sums = Expansion(features, self).predict(&self.coefficients, rows);
        sums.into_iter().map(|sum| link(sum).clamp(self.range[0], self.range[1])).collect()
    }
}

struct Expansion<'a>(&'a Matrix, &'a Splines);

impl Basis for Expansion<'_> {
    fn width(&self) -> usize {
        self.1.terms.len()
    }

    fn fill(&self, row: u32, out: &mut [f64]) {
        let values = self.0.row(row as usize);
        for (out, (term, [low, high])) in out.iter_mut().zip(&self.1.terms) {
            let factors = term.factors().iter().map(|factor| {
                factor.at(self.1.scaler.standardise(factor.feature, values[factor.feature]) as f32)
            });
            *out = factors.product::<f32>().max(*low).min(*high).into();
        }
    }
}
