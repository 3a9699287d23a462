//! Excel workbooks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::layout::{self, HEAD_ROWS, Layout, Row};
use super::{Format, Options, damaged};
use crate::data::cells::number::{Convention, Mark};
use crate::data::cells::{listed, quoted, trimmed, words};
use crate::data::limits;
use crate::data::table::{Column, Style, Table, Values, names};
use crate::error::{Context, Result, refuse};

pub(super) const FORMAT: Format = Format {
    name: "Excel",
    extensions: &["xlsx", "xlsm"],
    recognises: |start| start.starts_with(b"PK\x03\x04"),
    read,
};

enum Cell {
    Number(f64),
    Text(Box<str>),
}

/// The filled cells alone, so that a stray one in a far corner costs nothing.
#[derive(Default)]
struct Sheet {
    /// For each column, its cells with their rows' numbers.
    columns: BTreeMap<u32, Vec<(u64, Cell)>>,
    rows: Vec<u64>,
}

fn read(file: File, options: &Options<'_>) -> Result<Table> {
    check_archive(&file)?;
    let mut book = Xlsx::new(BufReader::new(file)).or_input(damaged)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets =
        sheets.filter(|sheet| options.sheet.is_some() || sheet.visible == SheetVisible::Visible);
    let mut sheets: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = options.sheet {
        let numbered = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let Some(name) =
            names::position(&sheets, wanted).or(numbered).and_then(|at| sheets.get(at))
        else {
            refuse!("it has no sheet {}: {}", quoted(wanted), names::suggestion(&sheets, wanted));
        };
        return Sheet::read(&mut book, name)?.into_table(options);
    }
    // A sheet of notes often comes first.
    let mut chosen: Option<(usize, Sheet)> = None;
    for (at, name) in sheets.iter().enumerate() {
        let sheet = Sheet::read(&mut book, name)?;
        let is_table = sheet.columns.len() > 2 && sheet.rows.len() > 2;
        if is_table || chosen.as_ref().is_none_or(|(_, best)| sheet.size() > best.size()) {
            chosen = Some((at, sheet));
        }
        if is_table {
            break;
        }
    }
    let Some((at, sheet)) = chosen else { refuse!("it has no visible sheet") };
    let (name, mut table) = (sheets.remove(at), sheet.into_table(options)?);
    if !sheets.is_empty() {
        let (name, others) = (quoted(&name), listed(&sheets));
        table.notes.insert(0, format!("Sheet {name} was read; --sheet chooses another: {others}."));
    }
    Ok(table)
}

/// Unpacks every part once, since the sizes that an archive declares may be false.
fn check_archive(file: &File) -> Result<()> {
    let size = file.metadata().or_input(damaged)?.len();
    let mut archive = ZipArchive::new(BufReader::new(file)).or_input(damaged)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        refuse!("it is a zip archive and not an .xlsx workbook: unpack it, or save it as .xlsx");
    }
    let mut total = 0;
    for at in 0..archive.len() {
        let part = archive.by_index(at).or_input(damaged)?;
        let packed = part.compressed_size().min(size);
        total += limits::copy(part, &mut io::sink(), |_| packed)?;
        limits::check_expansion(total, size)?;
    }
    limits::check_shape(0, 0, total)
}

impl Cell {
    fn of(value: &DataRef<'_>) -> Option<Self> {
        let text = |text: &str| {
            Some(trimmed(text)).filter(|text| !text.is_empty()).map(|text| Self::Text(text.into()))
        };
        match value {
            DataRef::Int(value) => Some(Self::Number(*value as f64)),
            DataRef::Float(value) => Some(Self::Number(*value)),
            // A duration, or a time of day, stays a number of days.
            DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
                Some(Self::Number(time.as_f64()))
            }
            DataRef::DateTime(time) => text(&time.as_datetime()?.to_string()),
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
            Self::Text(text) => text.to_string(),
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
            Self::Text(text) => words::is_missing(text).then_some(f64::NAN),
        }
    }
}

impl Sheet {
    fn read(book: &mut Xlsx<BufReader<File>>, name: &str) -> Result<Self> {
        let mut cells = book.worksheet_cells_reader(name).or_input(damaged)?;
        let (mut sheet, mut text_bytes) = (Self::default(), 0);
        while let Some(cell) = cells.next_cell().or_input(damaged)? {
            let Some(value) = Cell::of(cell.get_value()) else { continue };
            let (row, column) = cell.get_position();
            let row = u64::from(row) + 1;
            if let Cell::Text(text) = &value {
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
        sheet.columns.values_mut().for_each(|cells| cells.sort_by_key(|(row, _)| *row));
        limits::check_shape(sheet.rows.len(), sheet.columns.len(), text_bytes)?;
        Ok(sheet)
    }

    fn size(&self) -> usize {
        self.columns.values().map(Vec::len).sum()
    }

    fn into_table(self, options: &Options<'_>) -> Result<Table> {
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
        let body = &self.rows[layout.body..];

        let first_cells = self.columns.values().flat_map(|cells| cells.iter().take(HEAD_ROWS));
        let texts = first_cells.filter_map(|(_, cell)| match cell {
            Cell::Text(text) => Some(&**text),
            Cell::Number(_) => None,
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

fn cell_at(cells: &[(u64, Cell)], row: u64) -> Option<&Cell> {
    cells.binary_search_by_key(&row, |(row, _)| *row).ok().map(|at| &cells[at].1)
}
