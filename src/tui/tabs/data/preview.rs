//! The table's rows, around the chosen column.

use ratatui::layout::Rect;

use super::columns::name;
use crate::report::count;
use crate::tui::state::{App, OpenTable};
use crate::tui::widgets::{Cell, Screen, ScreenColumn, Table, muted, plain, strong};

const WIDEST: u16 = 24;

pub fn draw(app: &App, open: &OpenTable, screen: &mut Screen, area: Rect) {
    let state = &app.tabs.data;
    let inside = screen.pane(area, "Rows", state.is_previewing);
    screen.on_click(area, |app| app.tabs.data.is_previewing = true);
    let (total, height) = (open.table.rows(), usize::from(inside.height.saturating_sub(1)));
    let first = state.first_row.min(total.saturating_sub(height));
    let rows = first..(first + height).min(total);
    screen.corner(
        area,
        muted(format!("{} to {} of {}", count(first + 1), count(rows.end), count(total))),
    );

    let in_file = |column: &usize| *column < open.profiles.len();
    let shown: Vec<usize> = state.shown.iter().copied().filter(in_file).collect();
    let read = |&column: &usize| {
        let cells = open.table.preview(rows.clone(), column..column + 1).concat();
        let texts = cells.iter().map(plain).chain([name(app, column)]);
        (column, texts.map(|text| screen.width(&text)).max().unwrap_or(0).clamp(4, WIDEST), cells)
    };
    // As many columns before the chosen one as fit, and then those after it.
    let (before, after) = shown.split_at((state.cursor.at + 1).min(shown.len()));
    let mut room = i32::from(inside.width);
    let mut fits = |(_, width, _): &(usize, u16, Vec<String>)| {
        room -= i32::from(*width) + 2;
        room >= -2
    };
    let mut columns: Vec<_> = before.iter().rev().map(read).take_while(&mut fits).collect();
    columns.reverse();
    columns.extend(after.iter().map(read).take_while(&mut fits));

    let is_current = |column: usize| state.current() == Some(column);
    let heading = |&(column, width, _): &(usize, u16, Vec<String>)| {
        let name = if is_current(column) { name(app, column).bold() } else { name(app, column) };
        ScreenColumn::headed(name.into()).aligned_right().between(width, width.max(10))
    };
    let line = |row: usize| {
        let cell = |(column, _, cells): &(usize, u16, Vec<String>)| {
            let text = cells.get(row).cloned().unwrap_or_default();
            Cell::from(if is_current(*column) { strong(text) } else { muted(text) })
        };
        columns.iter().map(cell).collect()
    };
    Table::new(columns.iter().map(heading), (0..rows.len()).map(line)).draw(screen, inside);
}
