//! A table in memory, with the number that each row has in its file.

mod categories;
mod column;
mod interpret;
pub(super) mod names;
mod profile;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

pub(super) use categories::{Categories, MISSING};
pub(super) use column::{Column, Style, Values};
pub(super) use interpret::{interpret, salvage};
pub use names::select;
pub use profile::Profile;

use super::cells::number::Convention;

/// Clones share the values.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The file's name without its folder.
    pub(super) name: String,
    pub(super) columns: Vec<Arc<Column>>,
    /// Columns as they were before `--derive` replaced them, which the checks still look at.
    pub(super) replaced: Vec<Arc<Column>>,
    pub(super) file_rows: Arc<Vec<u64>>,
    pub(super) convention: Convention,
    pub(super) notes: Vec<String>,
}

impl Table {
    /// Interprets the columns of text, and drops those that have neither a name nor a value.
    pub(super) fn new(
        mut columns: Vec<Column>,
        file_rows: Vec<u64>,
        convention: Convention,
    ) -> Self {
        names::tidy(&mut columns);
        let finish = |mut column: Column| {
            if let Values::Text(text, _) = column.values {
                column.values = interpret(text, convention);
            }
            let is_empty = (0..file_rows.len()).all(|row| column.is_missing(row));
            (!column.unnamed || !is_empty).then(|| Arc::new(column))
        };
        let columns = columns.into_par_iter().filter_map(finish).collect();
        Self { columns, file_rows: Arc::new(file_rows), convention, ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.file_rows.len()
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// What was decided while reading, such as which sheet to take.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn profiles(&self) -> Vec<Profile> {
        self.columns.par_iter().map(|column| Profile::of(column)).collect()
    }

    /// The cells as text, row by row. Ranges may reach past the table's edges.
    pub fn preview(&self, rows: Range<usize>, columns: Range<usize>) -> Vec<Vec<String>> {
        let shown = || self.columns.iter().take(columns.end).skip(columns.start);
        let rows = rows.start..rows.end.min(self.rows());
        rows.map(|row| shown().map(|column| column.show(row)).collect()).collect()
    }

    /// Keeps the rows that pass the test, and returns how many do not.
    pub(super) fn retain(&mut self, keep: impl Fn(usize) -> bool) -> usize {
        let rows: Vec<u32> = (0..self.rows() as u32).filter(|&row| keep(row as usize)).collect();
        // The test may hold columns, which could not be freed while it lived.
        drop(keep);
        let dropped = self.rows() - rows.len();
        if dropped > 0 {
            let columns = self.columns.par_iter_mut().chain(&mut self.replaced);
            columns.for_each(|column| *column = Arc::new(column.take(&rows, self.convention)));
            self.file_rows =
                Arc::new(rows.iter().map(|&row| self.file_rows[row as usize]).collect());
        }
        dropped
    }
}
