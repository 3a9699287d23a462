//! Shares an area among panes, in pages when they do not all fit.

use ratatui::layout::{Constraint, Layout, Rect};

/// The fewest rows, with borders, in which a plot can be read.
const PLOT_ROWS: u16 = 7;

/// What a pane asks for.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The rows that its contents fill, with borders. A plot has none, and takes what it can get.
    pub rows: Option<u16>,
    /// Its share of the width.
    pub weight: u16,
}

/// Where each pane on the focused pane's page goes, `across` to a row.
pub fn arrange(area: Rect, slots: &[Slot], across: usize, focus: usize) -> Vec<(usize, Rect)> {
    let rows: Vec<&[Slot]> = slots.chunks(across).collect();
    let least = |row: &[Slot]| {
        let rows = row.iter().map(|slot| slot.rows.unwrap_or(PLOT_ROWS)).max().unwrap_or(0);
        rows.min((area.height / 2).max(PLOT_ROWS))
    };
    let (mut page, mut used) = (0..0, 0);
    for (index, row) in rows.iter().enumerate() {
        if used + least(row) > area.height && !page.is_empty() {
            if page.contains(&(focus / across)) {
                break;
            }
            (page, used) = (index..index, 0);
        }
        (page.end, used) = (index + 1, used + least(row));
    }
    let has_plot = |row: &[Slot]| row.iter().any(|slot| slot.rows.is_none());
    let page_has_plot = rows[page.clone()].iter().any(|row| has_plot(row));
    let heights = rows[page.clone()].iter().map(|row| {
        if page_has_plot && !has_plot(row) {
            Constraint::Length(least(row))
        } else {
            Constraint::Min(least(row))
        }
    });
    let mut places = Vec::new();
    for (index, &line) in page.clone().zip(Layout::vertical(heights).split(area).iter()) {
        let widths = rows[index].iter().map(|slot| Constraint::Fill(slot.weight));
        places
            .extend((index * across..).zip(Layout::horizontal(widths).split(line).iter().copied()));
    }
    places
}
