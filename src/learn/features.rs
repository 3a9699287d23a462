//! The features as learners see them, shared by all folds.

use std::sync::OnceLock;

use super::trees::Binned;
use crate::design::{Category, Design, MOST_INDICATORS};
use crate::error::Result;
use crate::numeric::Matrix;

pub struct Features {
    pub matrix: Matrix,
    /// Large categories that are neither absorbed nor in the matrix. Only `linear` fits them.
    pub(super) categories: Vec<Category>,
    /// Their effects are left out of predictions, to be swept from the residuals.
    pub(super) sweeps: bool,
    pub(super) binned: OnceLock<Result<Binned>>,
}

impl Features {
    pub fn new(matrix: Matrix) -> Self {
        Self { matrix, categories: Vec::new(), sweeps: false, binned: OnceLock::new() }
    }

    pub fn with_categories(design: &Design) -> Self {
        Self {
            categories: design.categories.clone(),
            sweeps: design.sweeps,
            ..Self::new(design.features.clone())
        }
    }

    /// With an indicator for each level of a large category that has at least `fewest_rows`.
    pub fn with_indicators(design: &Design, fewest_rows: usize) -> Self {
        let mut indicators = Vec::new();
        let is_large = |own: &&Category| fewest_rows == 0 || own.count > MOST_INDICATORS;
        for Category { ids, count, .. } in design.categories.iter().filter(is_large) {
            let mut sizes = vec![0; *count];
            ids.iter().for_each(|&id| sizes[id as usize] += 1);
            let common = (0..).zip(sizes).filter(|&(_, size)| size >= fewest_rows);
            indicators.extend(common.map(|(level, _)| (ids, level)));
        }
        let (matrix, own) = (&design.features, design.features.columns());
        if indicators.is_empty() && own > 0 {
            return Self::new(matrix.clone());
        }
        let value = |row: usize, column: usize| match column.checked_sub(own) {
            None => matrix.row(row)[column],
            Some(at) => indicators.get(at).is_some_and(|(ids, level)| ids[row] == *level).into(),
        };
        // The networks need an input, even a constant one.
        Self::new(Matrix::from_fn(design.rows(), (own + indicators.len()).max(1), value))
    }
}
