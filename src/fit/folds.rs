//! The rows that each fold learns from, stops on and predicts.

use crate::design::Design;
use crate::infer;
use crate::learn::PARTS;
use crate::numeric::{Stream, thin};
use crate::spec::Plan;

/// More validation rows than this cost time and tell early stopping little more.
const MOST_VALIDATION_ROWS: usize = 16_384;

pub struct Fold {
    pub train: Vec<u32>,
    /// The part of each training row; part zero is for validation.
    pub parts: Vec<u8>,
    /// The networks' validation rows, from part zero.
    pub validation: Vec<u32>,
    pub test: Vec<u32>,
    pub stream: Stream,
}

impl Fold {
    pub fn new(
        design: &Design,
        plan: &Plan,
        assignment: &[u32],
        index: usize,
        stream: Stream,
    ) -> Self {
        let rows = 0..assignment.len() as u32;
        let (test, train): (Vec<u32>, Vec<u32>) =
            rows.partition(|&row| assignment[row as usize] as usize == index);
        let count = if plan.paper { 5 } else { PARTS };
        let dealt = infer::split(design, plan.model, &train, count, stream.named("parts"));
        let mut parts: Vec<u8> = dealt.into_iter().map(|part| part as u8).collect();
        // With few clusters, one of them can be most of the rows.
        if 2 * parts.iter().filter(|&&part| part == 0).count() > parts.len() {
            parts = (0..train.len()).map(|place| (place % count) as u8).collect();
        }
        let mut fold = Self { train, parts, validation: Vec::new(), test, stream };
        fold.validation = thin(
            fold.rows().filter(|(_, part)| *part == 0).map(|(row, _)| row).collect(),
            MOST_VALIDATION_ROWS,
        );
        fold
    }

    /// Each training row, with its part.
    pub fn rows(&self) -> impl Iterator<Item = (u32, u8)> {
        self.train.iter().copied().zip(self.parts.iter().copied())
    }
}
