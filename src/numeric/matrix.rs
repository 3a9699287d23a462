//! The feature matrix, held once and shared by every fold and learner.

use std::sync::Arc;

/// Row-major `f32` values, with NaN for a missing one. Clones share the values.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    values: Arc<Vec<f32>>,
    rows: usize,
    columns: usize,
}

impl Matrix {
    pub fn new(values: Vec<f32>, rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { values: Arc::new(values), rows, columns }
    }

    pub fn from_fn(rows: usize, columns: usize, mut at: impl FnMut(usize, usize) -> f32) -> Self {
        let values = (0..rows * columns).map(|cell| at(cell / columns, cell % columns)).collect();
        Self::new(values, rows, columns)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// Brings scattered rows into the cache together, which is far quicker than one at a time.
    pub fn fetch(&self, rows: &[u32]) {
        let ends = |&row: &u32| match self.row(row as usize) {
            [first, .., last] => first.to_bits() ^ last.to_bits(),
            _ => 0,
        };
        std::hint::black_box(rows.iter().map(ends).fold(0, |all, bits| all ^ bits));
    }

    /// A copy of some rows.
    pub fn select(&self, rows: &[u32]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row as usize)));
        Self::new(values, rows.len(), self.columns)
    }

    pub fn values(&self) -> &Arc<Vec<f32>> {
        &self.values
    }
}
