//! Adaptive regression splines, after Friedman's MARS (1991), with steps as well as hinges.
//!
//! The model is a short sum of products of lines, hinges and steps. Each round screens many new
//! products against the residual, then adds and drops terms by an information criterion. It finds
//! thresholds, powers and interactions from far fewer rows than trees or networks need.

mod sample;
mod screen;
mod stepwise;
mod term;

use super::regression::{Basis, fit_exactly};
use super::scale::Scaler;
use super::{Member, Problem};
use crate::error::Result;
use crate::numeric::{Matrix, thin};
use sample::Sample;
use term::Term;

pub const SPLINES: Member =
    Member { costly: true, ..Member::new("splines", |problem| fit(problem, Temper::Cautious)) };
pub const BOLD_SPLINES: Member = Member {
    costly: true,
    longest_table: 5000,
    ..Member::new("bold-splines", |problem| fit(problem, Temper::Bold))
};

/// A few extreme rows may be heavy-tailed noise or a steep curve, and the training rows cannot
/// tell which. The stack holds a model that assumes each, and the held-out rows decide.
#[derive(Clone, Copy, PartialEq)]
enum Temper {
    Cautious,
    Bold,
}

const MOST_ROUNDS: usize = 30;
/// Terms are chosen on at most this many rows, and their coefficients fitted on ten times as many.
const MOST_ROWS: usize = 20_000;

fn fit(problem: &Problem, temper: Temper) -> Result<Vec<f64>> {
    let features = &problem.features.matrix;
    let rows = thin(problem.train.clone(), MOST_ROWS);
    let scaler = Scaler::new(features, &rows);
    let sample = Sample::new(problem, &scaler, &rows, temper);
    let mut screen = screen::Screen::default();
    let mut model = stepwise::Model::empty(&sample);

    for _ in 0..MOST_ROUNDS {
        (problem.proceed)()?;
        let candidates = screen.candidates(&sample, &model);
        let before = model.squared_error;
        let residual = model.residual.clone();
        model = stepwise::select(&sample, model.with_sharper_steps(&sample), candidates, &residual);
        if (before / model.squared_error).ln() <= (4.0 / rows.len() as f64).max(2e-3) {
            break;
        }
    }
    let predictions = fit_exactly(
        &problem.thinned(10 * MOST_ROWS),
        &Expansion::new(features, scaler, model.terms, &sample),
        6,
    )?;
    let responses = || problem.train.iter().map(|&row| problem.response(row));
    let (low, high) = (responses().fold(f64::MAX, f64::min), responses().fold(f64::MIN, f64::max));
    let margin = (high - low) / 2.0;
    Ok(predictions.into_iter().map(|value| value.clamp(low - margin, high + margin)).collect())
}

struct Expansion<'a> {
    features: &'a Matrix,
    scaler: Scaler,
    /// Each term with the range that it is held to: a product can explode just outside the data.
    terms: Vec<(Term, [f32; 2])>,
}

impl<'a> Expansion<'a> {
    fn new(features: &'a Matrix, scaler: Scaler, terms: Vec<Term>, sample: &Sample) -> Self {
        let with_range = |term: Term| {
            let values = sample.column(&term);
            let low = values.iter().copied().fold(f32::MAX, f32::min);
            let high = values.iter().copied().fold(f32::MIN, f32::max);
            let margin = (high - low) * if term.is_line() { f32::INFINITY } else { 0.5 };
            (term, [low - margin, high + margin])
        };
        Self { features, scaler, terms: terms.into_iter().map(with_range).collect() }
    }
}

impl Basis for Expansion<'_> {
    fn width(&self) -> usize {
        self.terms.len()
    }

    fn fill(&self, row: u32, out: &mut [f64]) {
        let values = self.features.row(row as usize);
        for (out, (term, [low, high])) in out.iter_mut().zip(&self.terms) {
            let factors = term.factors().iter().map(|factor| {
                factor.at(self.scaler.standardise(factor.feature, values[factor.feature]) as f32)
            });
            *out = factors.product::<f32>().max(*low).min(*high).into();
        }
    }
}
