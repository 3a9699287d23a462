//! The rows that each fold learns from, stops on and predicts.

use std::sync::OnceLock;

use super::Fitter;
use super::pool::run_each;
use super::preview::Preview;
use crate::error::Result;
use crate::infer::{self, HeldOut, Question, Split};
use crate::learn::PARTS;
use crate::learn::net::InputScales;
use crate::numeric::{Stream, thin};

/// More validation rows than this cost time and tell early stopping little more.
const MOST_VALIDATION_ROWS: usize = 16_384;

/// Fewer held-out rows cannot tell the learners apart.
const FEWEST_HEAT_ROWS: usize = 800;

/// One repeat's folds.
pub struct Folds {
    pub repeat: usize,
    pub each: Vec<Fold>,
    /// The rows that some fold predicts, with no values yet.
    pub held_out: HeldOut,
    pub preview: Preview,
    pub stream: Stream,
}

pub struct Fold {
    train: Vec<u32>,
    /// The part of each training row; part zero is for validation.
    parts: Vec<u8>,
    /// The networks' validation rows, from part zero.
    pub validation: Vec<u32>,
    pub test: Vec<u32>,
    /// The networks' scales, which serve every γ.
    pub inputs: OnceLock<InputScales>,
    pub stream: Stream,
}

/// The name of one of a repeat's checkpoints.
pub fn key(repeat: usize, name: &str) -> String {
    format!("repeat{repeat}.{name}")
}

impl Folds {
    pub fn new(fitter: &Fitter, repeat: usize, threads: usize) -> Result<Self> {
        let question = &fitter.question;
        let stream = Stream::new(question.plan.seed).numbered(repeat);
        // Stored, so that predictions made by one release are never paired with another's folds.
        let assign = || Ok(infer::assign_folds(question, repeat, stream.named("folds")));
        let assignment: Vec<u32> = fitter.recorder.remember(&key(repeat, "folds"), assign)?;
        let last = if question.plan.paper { 0 } else { *assignment.iter().max().unwrap_or(&0) };
        let each = run_each(threads, &(0..=last).collect::<Vec<_>>(), |&fold| {
            let split = Split::new(question, &assignment, fold)?;
            Ok(Fold::new(question, split, stream.numbered(fold as usize)))
        })?;
        let (rows, folds) = (0..).zip(assignment).filter(|&(_, fold)| fold <= last).unzip();
        let held_out = HeldOut { rows, folds, ..HeldOut::default() };
        Ok(Self { repeat, each, held_out, preview: Preview::default(), stream })
    }

    /// The first folds, on which learners may be raced.
    pub fn heat(&self) -> &[Fold] {
        let rows =
            |count: usize| self.each[..count].iter().map(|own| own.test.len()).sum::<usize>();
        let count = (1..self.each.len()).find(|&count| rows(count) >= FEWEST_HEAT_ROWS);
        &self.each[..count.unwrap_or(self.each.len())]
    }

    /// Lays each fold's values for its test rows out in the order of the held-out rows.
    pub fn in_row_order<'v>(&self, by_fold: impl Iterator<Item = &'v Vec<f64>>) -> Vec<f64> {
        let mut by_fold: Vec<_> = by_fold.map(|values| values.iter()).collect();
        let next = |&fold: &u32| *by_fold[fold as usize].next().expect("each test row has a value");
        self.held_out.folds.iter().map(next).collect()
    }
}

impl Fold {
    fn new(question: &Question, Split { train, test }: Split, stream: Stream) -> Self {
        let count = if question.plan.paper { 5 } else { PARTS };
        let dealt = infer::deal(question, &train, count, stream.named("parts"));
        let mut parts: Vec<u8> = dealt.into_iter().map(|part| part as u8).collect();
        // With few clusters, one of them can be most of the rows.
        if 2 * parts.iter().filter(|&&part| part == 0).count() > parts.len() {
            parts = (0..train.len()).map(|place| (place % count) as u8).collect();
        }
        let first_part = train.iter().zip(&parts).filter(|(_, part)| **part == 0);
        let validation = thin(first_part.map(|(&row, _)| row).collect(), MOST_VALIDATION_ROWS);
        Self { train, parts, validation, test, inputs: OnceLock::new(), stream }
    }

    /// Each training row, with its part.
    pub fn rows(&self) -> impl Iterator<Item = (u32, u8)> {
        self.train.iter().copied().zip(self.parts.iter().copied())
    }
}
