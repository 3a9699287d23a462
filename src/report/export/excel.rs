//! A workbook with a sheet for each table, and one of every figure. Numbers are whole in their
//! cells, and only their formats round them and add stars and parentheses.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::spreadsheet::Entry;
use crate::error::{Context, Result};
use crate::report::grid::{Cell, Grid};
use crate::report::printable;
use crate::report::rows::FORMULA_STARTS;

/// The most characters in a cell is 32,767, and some count twice.
const LONGEST_TEXT: usize = 16_000;
const WIDEST_COLUMN: usize = 48;
/// In points.
const LINE_HEIGHT: f64 = 15.0;

pub fn write(tables: &[Grid], figures: &[Vec<Entry>]) -> Result<Vec<u8>> {
    let build = || {
        let mut book = Workbook::new();
        for (grid, number) in tables.iter().zip(1..) {
            table(book.add_worksheet().set_name(format!("Table {number}"))?, grid)?;
        }
        all_figures(book.add_worksheet().set_name("All figures")?, figures)?;
        book.save_to_buffer()
    };
    build().or_failure(|| "the workbook cannot be made".into())
}

fn table(sheet: &mut Worksheet, grid: &Grid) -> Result<(), XlsxError> {
    sheet.set_screen_gridlines(false).set_print_fit_to_pages(1, 0);
    text(sheet, (0, 0), &grid.title, Format::new().set_bold())?;
    let mut row = 1;
    for block in [std::slice::from_ref(&grid.header)]
        .into_iter()
        .chain(grid.blocks.iter().map(Vec::as_slice))
    {
        for (at, cells) in block.iter().enumerate() {
            let mut look = Format::new().set_align(FormatAlign::Top);
            if row == 1 {
                look = look.set_bold().set_border_top(FormatBorder::Thin);
            }
            if at + 1 == block.len() {
                look = look.set_border_bottom(FormatBorder::Thin);
            }
            for (cell, column) in cells.iter().zip(0..) {
                let side = if column == 0 { FormatAlign::Left } else { FormatAlign::Center };
                let look = look.clone().set_align(side);
                match cell.value().filter(|value| value.is_finite()).zip(number_format(cell)) {
                    Some((value, format)) => {
                        sheet.write_number_with_format(
                            row,
                            column,
                            value,
                            &look.set_num_format(format),
                        )?;
                    }
                    None => {
                        text(
                            sheet,
                            (row, column),
                            &(cell.text.clone() + &cell.marks()),
                            look.set_text_wrap(),
                        )?;
                    }
                }
            }
            row += 1;
        }
    }
    let mut across = 0;
    for column in 0..grid.header.len() {
        let cells = grid.rows().chain([&grid.header]).map(|cells| &cells[column]);
        let widest = cells.map(|cell| cell.text.width() + cell.stars).max().unwrap_or(0);
        let width = widest.clamp(10, WIDEST_COLUMN) + 2;
        sheet.set_column_width(column as u16, width as f64)?;
        across += width;
    }
    let look = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    for (note, row) in grid.notes.iter().zip(row..) {
        sheet.merge_range(row, 0, row, grid.header.len() as u16 - 1, "", &look)?;
        text(sheet, (row, 0), note, look.clone())?;
        // A merged cell does not grow to hold its lines.
        sheet.set_row_height(row, LINE_HEIGHT * note.width().div_ceil(across).min(27) as f64)?;
    }
    Ok(())
}

fn all_figures(sheet: &mut Worksheet, lines: &[Vec<Entry>]) -> Result<(), XlsxError> {
    sheet.set_freeze_panes(1, 1)?;
    for (line, row) in lines.iter().zip(0..) {
        for (entry, column) in line.iter().zip(0..) {
            sheet.set_column_width(column, if column == 0 { 40 } else { 18 })?;
            match entry {
                Entry::Empty => {}
                Entry::Plain(own)
                    if let Ok(value) = own.parse::<f64>()
                        && value.is_finite() =>
                {
                    sheet.write_number(row, column, value)?;
                }
                Entry::Plain(own) | Entry::Text(own) => {
                    text(sheet, (row, column), own, Format::new())?
                }
            }
        }
    }
    Ok(())
}

/// The quote keeps it text even after someone edits the cell.
fn text(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    text: &str,
    look: Format,
) -> Result<(), XlsxError> {
    let text = String::from_iter(printable(text).chars().take(LONGEST_TEXT));
    let look = if text.starts_with(FORMULA_STARTS) { look.set_quote_prefix() } else { look };
    sheet.write_string_with_format(row, column, text, &look).map(drop)
}

/// The format that shows a cell's number as its text does, unless that is more than a number.
fn number_format(cell: &Cell) -> Option<String> {
    if let Some(limit) = cell.text.strip_prefix('<') {
        return Some(format!("[<{limit}]\"<{limit}\";0.000"));
    }
    let inner = cell.text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let text = inner.unwrap_or(&cell.text);
    let (digits, unit) = text.strip_suffix('%').map_or((text, ""), |digits| (digits, "%"));
    digits.replace(',', "").parse::<f64>().ok()?;
    let (digits, power) =
        digits.split_once('e').map_or((digits, ""), |(digits, _)| (digits, "E+0"));
    let whole = if digits.contains(',') { "#,##0" } else { "0" };
    let decimals =
        digits.split_once('.').map_or_default(|(_, own)| format!(".{}", "0".repeat(own.len())));
    let number = format!("{whole}{decimals}{power}{unit}");
    Some(match inner {
        Some(_) => format!("\\({number}\\)"),
        None => number + &"\\*".repeat(cell.stars),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_shows_what_the_text_does() {
        let format = |text: &str, stars| {
            let mut cell = Cell::from(text);
            cell.stars = stars;
            number_format(&cell)
        };
        assert_eq!(format("-8,910", 2).unwrap(), r"#,##0\*\*");
        assert_eq!(format("(0.025)", 0).unwrap(), r"\(0.000\)");
        assert_eq!(format("7.0%", 0).unwrap(), "0.0%");
        assert_eq!(format("1.235e-8", 0).unwrap(), "0.000E+0");
        assert_eq!(format("1 (lowest)", 0), None);
    }
}
