//! One worksheet's cells, and the table that they hold.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Dimensions, Xlsx};

use crate::data::cells::number::{Convention, Mark};
use crate::data::cells::{trimmed, words};
use crate::data::limits;
use crate::data::read::layout::{self, HEAD_ROWS, Layout, Row};
use crate::data::read::{Options, damaged};
use crate::data::table::{Column, Style, Table, Values};
use crate::error::{Context, Result, refuse};

#[derive(Clone)]
enum Cell {
    Number(f64),
    Text(Box<str>),
    /// A number formatted as a date or a time, and that date as text.
    Moment(f64, Box<str>),
}

/// Days from 1900 to 1927. A column that stays below this holds times of day, or amounts in a format
/// such as `0.00 CHF`, which calamine takes for a date's.
const EARLIEST_DATES: f64 = 10_000.0;

/// The filled cells alone, so that a stray one in a far corner costs nothing.
#[derive(Default)]
pub struct Sheet {
    /// For each column, its cells with their rows' numbers.
    columns: BTreeMap<u32, Vec<(u64, Cell)>>,
    rows: Vec<u64>,
    merged: Vec<Dimensions>,
    /// The row of the first formula whose value was not saved.
    uncalculated: Option<u64>,
}

impl Cell {
    fn of(value: &DataRef<'_>) -> Option<Self> {
        let text = |text: &str| {
            Some(trimmed(text)).filter(|text| !text.is_empty()).map(|text| Self::Text(text.into()))
        };
        match value {
            DataRef::Int(value) => Some(Self::Number(*value as f64)),
            DataRef::Float(value) => Some(Self::Number(*value)),
            DataRef::DateTime(time) => Some(match time.as_datetime() {
                Some(date) if !time.is_duration() => {
                    Self::Moment(time.as_f64(), date.to_string().into())
                }
                _ => Self::Number(time.as_f64()),
            }),
            DataRef::String(cell) | DataRef::DateTimeIso(cell) | DataRef::DurationIso(cell) => {
                text(cell)
            }
            DataRef::SharedString(cell) => text(cell),
            DataRef::Bool(truth) => text(if *truth { "TRUE" } else { "FALSE" }),
            DataRef::Error(_) => text("#N/A"),
            DataRef::Empty => None,
        }
    }

    /// A number is written so that its mark cannot be taken for a thousands separator.
    fn text(&self, convention: Convention) -> String {
        match self {
            Self::Text(text) | Self::Moment(_, text) => text.to_string(),
            Self::Number(value) => {
                let mut text = value.to_string();
                if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) {
                    text.push('0');
                }
                if convention.mark() == Some(Mark::Comma) { text.replace('.', ",") } else { text }
            }
        }
    }

    fn number(&self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            Self::Text(text) | Self::Moment(_, text) => words::is_missing(text).then_some(f64::NAN),
        }
    }
}

impl Sheet {
    pub fn read(book: &mut Xlsx<BufReader<File>>, name: &str) -> Result<Self> {
        let mut cells = book.worksheet_cells_reader(name).or_input(damaged)?;
        let (mut sheet, mut text_bytes) = (Self::default(), 0);
        while let Some(cell) = cells.next_cell_with_formula_metadata().or_input(damaged)? {
            let (row, column) = (u64::from(cell.pos.0) + 1, cell.pos.1);
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                sheet.uncalculated.get_or_insert(row);
            }
            let Some(value) = Cell::of(&cell.value) else { continue };
            if let Cell::Text(text) | Cell::Moment(_, text) = &value {
                text_bytes += 2 * text.len() as u64;
            }
            sheet.columns.entry(column).or_default().push((row, value));
            if sheet.rows.last() != Some(&row) {
                sheet.rows.push(row);
                limits::check_shape(sheet.rows.len(), sheet.columns.len(), text_bytes)?;
            }
        }
        sheet.rows.sort_unstable();
        sheet.rows.dedup();
        for cells in sheet.columns.values_mut() {
            cells.sort_by_key(|(row, _)| *row);
            undo_false_dates(cells);
        }
        drop(cells);
        // Finding merged cells takes a second pass, and they always leave gaps.
        if sheet.size() < sheet.rows.len() * sheet.columns.len() {
            sheet.merged = book.merge_cells_by_sheet_name(name).or_input(damaged)?;
        }
        limits::check_shape(sheet.rows.len(), sheet.columns.len(), text_bytes)?;
        Ok(sheet)
    }

    pub fn is_table(&self) -> bool {
        self.columns.len() > 2 && self.rows.len() > 2
    }

    pub fn size(&self) -> usize {
        self.columns.values().map(Vec::len).sum()
    }

    /// Gives each row below the header the value of the cell that is merged down over it.
    fn fill_merged(&mut self, first_body_row: usize) {
        let body = &self.rows[first_body_row..];
        let mut copies: BTreeMap<u32, BTreeMap<u64, Cell>> = BTreeMap::new();
        for Dimensions { start: (top, column), end: (bottom, _) } in &self.merged {
            let (Ok(at), Some(cells)) =
                (body.binary_search(&(u64::from(*top) + 1)), self.columns.get(column))
            else {
                continue;
            };
            let Some(cell) = cell_at(cells, body[at]) else { continue };
            let below = body[at + 1..].iter().take_while(|&&row| row <= u64::from(*bottom) + 1);
            copies.entry(*column).or_default().extend(below.map(|&row| (row, cell.clone())));
        }
        for (column, mut copies) in copies {
            let cells = self.columns.entry(column).or_default();
            copies.extend(
                cells.drain(..).filter(|(row, _)| !copies.contains_key(row)).collect::<Vec<_>>(),
            );
            cells.extend(copies);
        }
    }

    pub(super) fn into_table(mut self, options: &Options<'_>) -> Result<Table> {
        // Formulas in the last row, or below it, are totals.
        if let Some(row) = self.uncalculated.filter(|row| self.rows.last() > Some(row)) {
            refuse!(
                "row {row} has a formula whose value was never calculated: open the workbook in \
                 Excel or LibreOffice, and save it"
            );
        }
        if self.columns.values().flatten().all(|(_, cell)| cell.number().is_some_and(f64::is_nan)) {
            refuse!("the sheet is empty, or holds only errors");
        }
        let row = |&number: &u64| {
            let text = |cells| cell_at(cells, number).map(|cell| cell.text(Convention::default()));
            let cells = self.columns.values().map(|cells| text(cells).unwrap_or_default());
            Row { number, cells: cells.collect() }
        };
        let head: Vec<Row> = self.rows.iter().take(HEAD_ROWS).map(row).collect();
        let layout = Layout::find(&head);
        self.fill_merged(layout.body);
        let body = &self.rows[layout.body..];

        let first_cells = self.columns.values().flat_map(|cells| cells.iter().take(HEAD_ROWS));
        let texts = first_cells.filter_map(|(_, cell)| match cell {
            Cell::Text(text) => Some(&**text),
            Cell::Number(_) | Cell::Moment(..) => None,
        });
        let convention = options.convention.unwrap_or_default().in_view_of(texts);
        let column = |(cells, name): (Vec<(u64, Cell)>, String)| {
            let cells = || body.iter().map(|&row| cell_at(&cells, row));
            let numbers = cells().map(|cell| cell.map_or(Some(f64::NAN), Cell::number)).collect();
            let text =
                |cell: Option<&Cell>| cell.map(|cell| cell.text(convention)).unwrap_or_default();
            let values = match numbers {
                Some(numbers) => Values::Numbers(numbers, Style::Plain),
                None => Values::Text(cells().map(text).collect(), None),
            };
            Column::new(name, values)
        };
        let columns = self.columns.into_values().zip(layout.names).map(column).collect();
        let mut table =
            Table { notes: layout.notes, ..Table::new(columns, body.to_vec(), convention) };
        layout::trim_footer(&mut table);
        Ok(table)
    }
}

fn undo_false_dates(cells: &mut [(u64, Cell)]) {
    let is_date =
        |(_, cell): &(u64, Cell)| matches!(cell, Cell::Moment(days, _) if *days >= EARLIEST_DATES);
    if !cells.iter().any(is_date) {
        for (_, cell) in cells {
            if let Cell::Moment(number, _) = cell {
                *cell = Cell::Number(*number);
            }
        }
    }
}

fn cell_at(cells: &[(u64, Cell)], row: u64) -> Option<&Cell> {
    cells.binary_search_by_key(&row, |(row, _)| *row).ok().map(|at| &cells[at].1)
}
