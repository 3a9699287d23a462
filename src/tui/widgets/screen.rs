//! The frame being drawn: the one place where text becomes cells, clipped and made safe.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Direction, Layout, Margin, Position, Rect};
use ratatui::symbols::border;
use ratatui::widgets::{Block, Clear, Widget};

use super::text::{Text, muted, plain};
use crate::tui::look::{Glyphs, Ink, Theme};
use crate::tui::state::App;

const ASCII_BORDER: border::Set = border::Set {
    top_left: "+",
    top_right: "+",
    bottom_left: "+",
    bottom_right: "+",
    vertical_left: "|",
    vertical_right: "|",
    horizontal_top: "-",
    horizontal_bottom: "-",
};

pub struct Screen<'a> {
    pub buffer: Buffer,
    pub glyphs: Glyphs,
    /// What a click does where. Later targets lie on top.
    pub targets: Vec<Target>,
    /// Where typing goes.
    pub caret: Option<Position>,
    theme: &'a Theme,
}

pub struct Target {
    pub area: Rect,
    pub click: Box<dyn Fn(&mut App)>,
}

/// With a cell to spare at each side.
pub fn indented(row: Rect) -> Rect {
    Rect { x: row.x + 1, width: row.width - 2, ..row }
}

/// What is left of an area under its first rows.
pub fn below(area: Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

/// Cuts an area in two, with `last` rows or columns in the second part.
pub fn split(area: Rect, direction: Direction, last: u16) -> [Rect; 2] {
    Layout::new(direction, [Constraint::Fill(1), Constraint::Length(last)]).areas(area)
}

impl<'a> Screen<'a> {
    pub fn new(area: Rect, theme: &'a Theme, glyphs: Glyphs) -> Self {
        let buffer = Buffer::empty(area);
        let mut screen = Self { buffer, glyphs, targets: Vec::new(), caret: None, theme };
        screen.shade(area, Ink::Background);
        screen
    }

    pub fn width(&self, text: &Text) -> u16 {
        text.clone().spelt(self.glyphs).width().try_into().unwrap_or(u16::MAX)
    }

    pub fn wrap(&self, text: impl Into<Text>, width: u16) -> Vec<Text> {
        text.into().spelt(self.glyphs).wrap(width.into())
    }

    /// As many of the first parts as fit in the width, joined.
    pub fn fitting(&self, mut parts: Vec<Text>, separator: &str, width: u16) -> Text {
        loop {
            let joined = Text::join(parts.clone(), separator);
            if parts.len() <= 1 || self.width(&joined) <= width {
                return joined;
            }
            parts.pop();
        }
    }

    /// Writes on the area's first row, ending in an ellipsis if it must. Returns the cells used.
    pub fn line(&mut self, area: Rect, text: impl Into<Text>) -> Rect {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return Rect { width: 0, height: 0, ..area };
        }
        let text = text.into().spelt(self.glyphs);
        let is_cut = text.width() > area.width.into();
        let (mut x, end) = (area.x, area.right() - u16::from(is_cut));
        for span in &text.0 {
            let style = self.theme.style(span.ink);
            let style = if span.bold { style.bold().not_dim() } else { style.not_bold() };
            let background = self.buffer.cell((x, area.y)).map(|cell| cell.bg).unwrap_or_default();
            let from = x;
            x = self.buffer.set_stringn(x, area.y, &span.text, (end - x).into(), style).0;
            // ratatui resets the cell under the second half of a wide character.
            (from..x).for_each(|x| self.buffer[(x, area.y)].bg = background);
        }
        if is_cut {
            self.put(Position::new(x, area.y), '…', Ink::Muted);
        }
        Rect { width: x + u16::from(is_cut) - area.x, height: 1, ..area }
    }

    pub fn line_right(&mut self, area: Rect, text: impl Into<Text>) -> Rect {
        let text = text.into();
        let width = self.width(&text).min(area.width);
        self.line(Rect { x: area.right() - width, width, ..area }, text)
    }

    pub fn line_centred(&mut self, area: Rect, text: impl Into<Text>) -> Rect {
        let text = text.into();
        let width = self.width(&text).min(area.width);
        self.line(Rect { x: area.x + (area.width - width) / 2, width, ..area }, text)
    }

    /// Writes one line a row, marking the last if more would follow. Returns the rows left over.
    pub fn lines(&mut self, area: Rect, lines: Vec<Text>) -> Rect {
        let is_cut = lines.len() > area.height.into();
        let count = lines.len().min(area.height.into()) as u16;
        for (row, line) in area.rows().zip(lines) {
            let is_last = is_cut && row.bottom() == area.bottom();
            self.line(row, if is_last { line + muted(" …") } else { line });
        }
        below(area, count)
    }

    pub fn paragraph(&mut self, area: Rect, text: impl Into<Text>) -> Rect {
        self.lines(area, self.wrap(text, area.width))
    }

    /// Sets one cell.
    pub fn put(&mut self, at: Position, symbol: char, ink: Ink) {
        let spelt = self.glyphs.spell(symbol.encode_utf8(&mut [0; 4]));
        if let (Some(cell), Some(symbol)) = (self.buffer.cell_mut(at), spelt.chars().next()) {
            cell.set_char(symbol).set_style(self.theme.style(ink).not_bold());
        }
    }

    pub fn shade(&mut self, area: Rect, ink: Ink) {
        self.buffer.set_style(area, self.theme.style(ink));
    }

    /// Picks out a row inside a pane, by a mark as well as by colour. Reverse video would turn a
    /// picture inside out, so it ends at `picture`, the x of the row's first.
    pub fn select(&mut self, row: Rect, picture: Option<u16>) {
        let left = row.x.saturating_sub(1);
        let is_reverse = self.theme.style(Ink::Selection).bg.is_none();
        let end = picture.filter(|_| is_reverse).map_or(row.right() + 1, |x| x.saturating_sub(1));
        self.put(Position::new(left, row.y), '▸', Ink::Accent);
        self.shade(Rect { x: left, width: end.saturating_sub(left), ..row }, Ink::Selection);
    }

    /// Draws an empty box with a title, and returns the area inside its padding.
    pub fn pane(&mut self, area: Rect, title: impl Into<Text>, focused: bool) -> Rect {
        let area = area.intersection(self.buffer.area);
        Clear.render(area, &mut self.buffer);
        self.shade(area, Ink::Background);
        let set = if self.glyphs == Glyphs::Ascii { ASCII_BORDER } else { border::ROUNDED };
        let style = self.theme.style(if focused { Ink::Accent } else { Ink::Border });
        Block::bordered().border_set(set).border_style(style).render(area, &mut self.buffer);
        let mark = if focused { Ink::Accent.of(" ▸ ") } else { plain(" ") };
        self.line(area.inner(Margin::new(1, 0)), mark + title + " ");
        area.inner(Margin::new(2, 1))
    }

    /// Writes at the right of a pane's top border, if the title leaves room.
    pub fn corner(&mut self, pane: Rect, text: Text) -> bool {
        let (top, text) = (pane.inner(Margin::new(1, 0)), plain(" ") + text + " ");
        let start = top.right().saturating_sub(self.width(&text) + 1);
        let is_border = |x| self.buffer.cell((x, top.y)).is_some_and(|c| "─-".contains(c.symbol()));
        let fits = start > top.x && (start..top.right()).all(is_border);
        if fits {
            self.line_right(top, text);
        }
        fits
    }

    /// Writes at the right of a pane's bottom border, if that is free.
    pub fn foot(&mut self, pane: Rect, text: Text) {
        self.corner(below(pane, pane.height.saturating_sub(1)), text);
    }

    /// Writes on a pane's bottom border.
    pub fn caption(&mut self, pane: Rect, text: Text) {
        let bottom = below(pane.inner(Margin::new(1, 0)), pane.height.saturating_sub(1));
        if self.width(&text) > 0 {
            self.line(bottom, plain(" ") + text + " ");
        }
    }

    /// Fills an area that has nothing to show yet with the reason, and what to do.
    pub fn notice(&mut self, area: Rect, paragraphs: impl IntoIterator<Item = Text>) {
        let width = area.width.min(68);
        let spaced = |text| self.wrap(text, width).into_iter().chain([Text::default()]);
        let mut lines: Vec<Text> = paragraphs.into_iter().flat_map(spaced).collect();
        lines.pop();
        let margin = usize::from(area.height).saturating_sub(lines.len()) / 2;
        for (row, line) in below(area, margin as u16).rows().zip(lines) {
            self.line_centred(row, line);
        }
    }

    pub fn on_click(&mut self, area: Rect, click: impl Fn(&mut App) + 'static) {
        self.targets.push(Target { area, click: Box::new(click) });
    }
}
