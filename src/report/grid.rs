//! A titled table of formatted text with notes, which every output format can draw.

use unicode_width::UnicodeWidthStr;

pub use super::cell::Cell;
use super::words::printable;

/// Holds plain text only: each format escapes all of it, whether it is ours or the user's.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub title: String,
    pub header: Vec<Cell>,
    /// Runs of rows, with a rule between one and the next. The first column names the row.
    pub blocks: Vec<Vec<Vec<Cell>>>,
    pub notes: Vec<String>,
}

impl Grid {
    pub fn new(title: impl AsRef<str>) -> Self {
        Self { title: printable(title.as_ref()).into(), ..Self::default() }
    }

    pub fn header(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.header = cells.into_iter().map(Into::into).collect();
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        let row = cells.into_iter().map(Into::into).collect();
        match self.blocks.last_mut() {
            Some(block) => block.push(row),
            None => self.blocks.push(vec![row]),
        }
    }

    /// Starts another block.
    pub fn rule(&mut self) {
        if self.blocks.last().is_some_and(|block| !block.is_empty()) {
            self.blocks.push(Vec::new());
        }
    }

    pub fn note(&mut self, note: impl AsRef<str>) {
        self.notes.push(printable(note.as_ref()).into());
    }

    pub fn rows(&self) -> impl Iterator<Item = &Vec<Cell>> {
        self.blocks.iter().flatten()
    }

    /// Cuts a table that is too wide or too long into ones that continue it. The columns are
    /// counted beside the one that names the rows.
    pub fn pages(&self, most_columns: usize, most_rows: usize) -> Vec<Self> {
        let mut pages: Vec<Self> = Vec::new();
        let columns: Vec<usize> = (1..self.header.len()).collect();
        let per_page = columns.len().div_ceil(columns.len().div_ceil(most_columns));
        for columns in columns.chunks(per_page) {
            let cut = |row: &[Cell]| -> Vec<Cell> {
                [0].iter().chain(columns).map(|&column| row[column].clone()).collect()
            };
            let rows = self.blocks.iter().flat_map(|block| block.iter().enumerate());
            for rows in rows.collect::<Vec<_>>().chunks(most_rows) {
                let suffix = if pages.is_empty() { "" } else { " (continued)" };
                let mut page = Self::new(format!("{}{suffix}", self.title));
                page.header(cut(&self.header));
                for &(place_in_block, row) in rows {
                    if place_in_block == 0 {
                        page.rule();
                    }
                    page.row(cut(row));
                }
                pages.push(page);
            }
        }
        if let Some(last) = pages.last_mut() {
            last.notes.clone_from(&self.notes);
        }
        pages
    }

    /// The header and the rows, written by `write` and padded into columns: the first to the left,
    /// the others to the right.
    pub fn aligned(&self, write: impl Fn(&Cell) -> String) -> Vec<Vec<String>> {
        let rows =
            std::iter::once(&self.header).filter(|header| !header.is_empty()).chain(self.rows());
        padded(rows.map(|row| row.iter().map(&write).collect()).collect(), |column| column == 0)
    }
}

/// Pads each cell to the width of its column, setting it to the left or to the right.
pub fn padded(mut rows: Vec<Vec<String>>, is_left: impl Fn(usize) -> bool) -> Vec<Vec<String>> {
    for column in 0..rows.first().map_or(0, Vec::len) {
        let width = rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        for cell in rows.iter_mut().map(|row| &mut row[column]) {
            let at = if is_left(column) { cell.len() } else { 0 };
            cell.insert_str(at, &" ".repeat(width - cell.width()));
        }
    }
    rows
}
