//! Finds the table among the titles, units, totals and footnotes that people put around it.

use polars::prelude::PlHashSet;

use crate::data::cells::{date, number, words};
use crate::data::table::{Column, Style, Table, Values};
use crate::finding::{Finding, Kind};
use crate::numeric::median;

/// How many filled rows the header is looked for in.
pub const HEAD_ROWS: usize = 200;

/// A row that is not empty, with its cells trimmed.
pub struct Row {
    pub number: u64,
    pub cells: Vec<String>,
}

pub struct Layout {
    pub names: Vec<String>,
    /// The index of the first row of data, among the rows that were looked at.
    pub body: usize,
    pub notes: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Gap,
    Value,
    Word,
}

pub fn is_value(cell: &str) -> bool {
    number::is_number(cell) || date::is_date(cell) || date::parse_time(cell).is_some()
}

fn content(cell: &str) -> Content {
    if words::is_missing_number(cell) {
        Content::Gap
    } else if is_value(cell) {
        Content::Value
    } else {
        Content::Word
    }
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

impl Layout {
    /// The header is the row that has words above the columns of numbers. `rows` is not empty.
    pub fn find(rows: &[Row]) -> Self {
        let grid: Vec<Vec<Content>> =
            rows.iter().map(|row| row.cells.iter().map(|cell| content(cell)).collect()).collect();
        let width = grid.iter().map(Vec::len).max().unwrap_or_default();
        let lower = &grid[grid.len() / 2..];
        let down = |at: usize, kind| lower.iter().filter(|row| row.get(at) == Some(&kind)).count();
        let numeric: Vec<usize> =
            (0..width).filter(|&at| down(at, Content::Value) > down(at, Content::Word)).collect();
        let across = |row: usize, kind| {
            numeric.iter().filter(|&&at| grid[row].get(at) == Some(&kind)).count()
        };
        let filled: Vec<usize> = rows.iter().map(|row| row.filled().count()).collect();
        let usual = median(filled.iter().map(|&count| count as f64)).ceil() as usize;
        let is_wide =
            |row: usize| 2 * filled[row] > usual || (2 * filled[row] == usual && usual > 2);
        let is_heading = |row: usize| 2 * across(row, Content::Word) > numeric.len();
        let is_data =
            |row: usize| across(row, Content::Value) == numeric.len() && filled[row] >= usual;

        // One row of numbers may be a detail of the export, but below two in turn stands only data.
        let end =
            (1..rows.len()).find(|&row| is_data(row - 1) && is_data(row)).unwrap_or(rows.len());
        let first = (0..end).find(|&row| is_heading(row) && is_wide(row));
        // A row of group names above the header has fewer different names than it has.
        let distinct = |row: usize| rows[row].filled().collect::<PlHashSet<_>>().len();
        let best = first.and_then(|first| {
            let last = (first + 1..end).find(|&row| is_data(row)).unwrap_or(end);
            (first..last).filter(|&row| is_heading(row)).rev().max_by_key(|&row| distinct(row))
        });
        let header = best.or((0..rows.len()).find(|&row| is_wide(row))).unwrap_or_default();

        let mut notes = Vec::new();
        let number = rows[header].number;
        if !numeric.is_empty()
            && across(header, Content::Word) == 0
            && is_like_data(&rows[header..])
        {
            notes.push(Kind::NoHeader { row: number }.note());
            return Self {
                names: vec![String::new(); rows[header].cells.len()],
                body: header,
                notes,
            };
        }
        if header > 0 {
            notes.push(Kind::Titles { header: number }.note());
        }
        // Survey exports have two such rows.
        let is_units = |&row: &usize| {
            let words = across(row, Content::Word);
            across(row, Content::Value) == 0 && (words > 1 || (words == 1 && !is_wide(row)))
        };
        let units = (header + 1..rows.len()).take(2).take_while(is_units).count();
        for row in &rows[header + 1..][..units] {
            notes.push(Kind::UnitsRow { row: row.number }.note());
        }
        Self { names: rows[header].cells.clone(), body: header + 1 + units, notes }
    }
}

/// Whether a first row with values above all the columns of values is data itself. It could be a
/// header such as `country,2019,2020`, whose words are like none below and whose numbers rise.
fn is_like_data(rows: &[Row]) -> bool {
    let shape = |cell: &str| cell.replace(|c: char| c.is_ascii_digit(), "");
    let is_like_below = |(at, word): (usize, &String)| {
        rows[1..].iter().filter_map(|row| row.cells.get(at)).any(|cell| shape(cell) == shape(word))
    };
    let cells = &rows[0].cells;
    let numbers: Vec<f64> =
        cells.iter().filter_map(|cell| cell.replace(',', ".").parse().ok()).collect();
    let is_sorted = numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b);
    cells.iter().enumerate().filter(|(_, cell)| content(cell) == Content::Word).all(is_like_below)
        || !is_sorted
}

/// Drops the footnotes and the row of totals below a table.
pub fn trim_footer(table: &mut Table) {
    let columns = &table.columns;
    let filled = |row: usize| columns.iter().filter(move |column| !column.is_missing(row));
    let has_value =
        |row: usize| filled(row).any(|column| content(&column.show(row)) != Content::Word);
    let mut end = table.rows();
    if end < 2 || !has_value(0) {
        return;
    }
    let is_note = |row: usize| !has_value(row) && 2 * filled(row).count() <= columns.len() + 1;
    end -= (1..end).rev().take(50).take_while(|&row| is_note(row)).count();
    if end < table.rows() {
        table.notes.push(Kind::Footnotes { from: table.file_rows[end] }.note());
    }
    let last = end - 1;
    let label =
        filled(last).find(|column| says_total(column, last)).map(|column| column.show(last));
    let sums: Vec<bool> = filled(last).filter_map(|column| is_sum(column, last)).collect();
    let summed = sums.iter().filter(|&&is_sum| is_sum).count();
    if label.is_some() || (summed >= 2 && 2 * summed > sums.len()) {
        table.notes.push(Kind::TotalsRow { row: table.file_rows[last], label }.note());
        end = last;
    }
    table.retain(|row| row < end);
}

fn says_total(column: &Column, row: usize) -> bool {
    const WORDS: [&str; 10] = [
        "total",
        "totals",
        "grand total",
        "sum",
        "average",
        "mean",
        "summe",
        "gesamt",
        "totaal",
        "totale",
    ];
    let Values::Text(text, _) = &column.values else { return false };
    let label = column.show(row).to_lowercase();
    WORDS.contains(&label.trim_end_matches(':')) && !text.codes[..row].contains(&text.codes[row])
}

/// `None` where a sum could not be told from an ordinary value.
fn is_sum(column: &Column, row: usize) -> Option<bool> {
    let Values::Numbers(values, Style::Plain) = &column.values else { return None };
    let above = || values[..row].iter().filter(|value| !value.is_nan());
    if row < 5 || above().any(|value| value.abs() >= values[row].abs()) {
        return None;
    }
    let sum: f64 = above().sum();
    Some((sum - values[row]).abs() <= 1e-4 * sum.abs())
}
