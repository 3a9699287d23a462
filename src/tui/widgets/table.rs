//! Aligned columns that shrink or vanish, least needed first, as the screen narrows.

use std::ops::Range;

use ratatui::layout::Rect;

use super::{Screen, Text, below, muted};

const GAP: u16 = 2;

pub enum Cell<'a> {
    Text(Text),
    /// A picture that takes whatever width it is given.
    Picture(Box<dyn Fn(usize) -> Text + 'a>),
}

impl<T: Into<Text>> From<T> for Cell<'_> {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> Cell<'a> {
    pub fn picture(draw: impl Fn(usize) -> Text + 'a) -> Self {
        Self::Picture(Box::new(draw))
    }
}

pub struct ScreenColumn<'a> {
    heading: Cell<'a>,
    is_right: bool,
    /// The width that it can be cut to, and the width that it can grow to.
    limits: Option<(u16, u16)>,
    /// The column with the highest rank vanishes first, and rank zero never does.
    rank: u8,
    is_shown: bool,
}

impl<'a> ScreenColumn<'a> {
    pub fn left(heading: &str) -> Self {
        Self::headed(muted(heading).into())
    }

    pub fn right(heading: &str) -> Self {
        Self::left(heading).aligned_right()
    }

    pub fn aligned_right(self) -> Self {
        Self { is_right: true, ..self }
    }

    pub fn headed(heading: Cell<'a>) -> Self {
        Self { heading, is_right: false, limits: None, rank: 0, is_shown: true }
    }

    /// Takes a share of the spare width, whatever its cells hold.
    pub fn between(self, least: u16, most: u16) -> Self {
        Self { limits: Some((least, most.max(least))), ..self }
    }

    pub fn only_if(self, is_shown: bool) -> Self {
        Self { is_shown, ..self }
    }

    pub fn optional(self, rank: u8) -> Self {
        Self { rank, ..self }
    }
}

pub struct Table<'a> {
    columns: Vec<ScreenColumn<'a>>,
    rows: Vec<Vec<Cell<'a>>>,
    chosen: Range<usize>,
    is_airy: bool,
}

impl<'a> Table<'a> {
    /// Takes only the rows that are in view.
    pub fn new(
        columns: impl IntoIterator<Item = ScreenColumn<'a>>,
        rows: impl IntoIterator<Item = Vec<Cell<'a>>>,
    ) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: rows.into_iter().collect(),
            chosen: 0..0,
            is_airy: false,
        }
    }

    pub fn cursor(self, row: Option<usize>) -> Self {
        self.chosen(row.map_or(0..0, |row| row..row + 1))
    }

    pub fn chosen(self, chosen: Range<usize>) -> Self {
        Self { chosen, ..self }
    }

    /// Leaves a line between rows, where the area has room for that.
    pub fn airy(self) -> Self {
        Self { is_airy: true, ..self }
    }

    /// Returns the area of each row under the heading.
    pub fn draw(self, screen: &mut Screen, area: Rect) -> Vec<Rect> {
        let widths = self.widths(screen, area.width);
        self.draw_row(screen, area, &widths, self.columns.iter().map(|column| &column.heading));
        let step = 1 + u16::from(self.is_airy && usize::from(area.height) > 2 * self.rows.len());
        let lines: Vec<Rect> =
            below(area, step).rows().step_by(step.into()).take(self.rows.len()).collect();
        for (index, (&line, cells)) in lines.iter().zip(&self.rows).enumerate() {
            let picture = self.draw_row(screen, line, &widths, cells.iter());
            if self.chosen.contains(&index) {
                screen.select(line, picture);
            }
        }
        lines
    }

    /// Returns the x of the row's first picture.
    fn draw_row<'b>(
        &self,
        screen: &mut Screen,
        line: Rect,
        widths: &[Option<u16>],
        cells: impl Iterator<Item = &'b Cell<'b>>,
    ) -> Option<u16> {
        let (mut x, mut picture) = (line.x, None);
        for ((cell, column), &width) in cells.zip(&self.columns).zip(widths) {
            let Some(width) = width else { continue };
            let place = Rect { x, width, ..line }.intersection(line);
            match cell {
                Cell::Text(text) if column.is_right => screen.line_right(place, text.clone()),
                Cell::Text(text) => screen.line(place, text.clone()),
                Cell::Picture(draw) => {
                    picture.get_or_insert(x.min(line.right()));
                    screen.line(place, draw(place.width.into()))
                }
            };
            x = x.saturating_add(width).saturating_add(GAP);
        }
        picture
    }

    fn widths(&self, screen: &Screen, room: u16) -> Vec<Option<u16>> {
        let natural = |index: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(index));
            let cells = cells.chain([&self.columns[index].heading]);
            let width =
                |cell: &Cell| if let Cell::Text(text) = cell { screen.width(text) } else { 0 };
            cells.map(width).max().unwrap_or(0).min(room)
        };
        let least = |(index, column): (usize, &ScreenColumn)| {
            column
                .is_shown
                .then(|| column.limits.map_or_else(|| natural(index), |(least, _)| least))
        };
        let mut widths: Vec<Option<u16>> = self.columns.iter().enumerate().map(least).collect();
        let spare = |widths: &[Option<u16>]| {
            i64::from(room + GAP)
                - widths.iter().flatten().map(|&w| i64::from(w + GAP)).sum::<i64>()
        };
        while spare(&widths) < 0 {
            let optional =
                (0..widths.len()).filter(|&i| widths[i].is_some() && self.columns[i].rank > 0);
            let Some(vanishing) = optional.max_by_key(|&i| self.columns[i].rank) else { break };
            widths[vanishing] = None;
        }
        let mut spare = spare(&widths);
        for _ in 0..room {
            for (width, column) in widths.iter_mut().zip(&self.columns) {
                if let (Some(width), Some((_, most)), 1..) = (width, column.limits, spare)
                    && *width < most
                {
                    *width += 1;
                    spare -= 1;
                }
            }
        }
        widths
    }
}
