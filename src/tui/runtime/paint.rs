//! Turns the change between two frames into the bytes that bring it about.
//!
//! ratatui's crossterm backend is not used for this. It writes even the sixteen named colours as
//! 256-colour codes, and it trusts the terminal to agree about the width of every character.

use std::io::{self, Write};

use anstyle::{Ansi256Color, AnsiColor, Effects, RgbColor, Style};
use crossterm::cursor::{Hide, MoveRight, MoveTo, Show};
use crossterm::queue;
use crossterm::terminal::{BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

pub fn paint(
    before: Option<&Buffer>,
    after: &Buffer,
    caret: Option<Position>,
) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    queue!(out, BeginSynchronizedUpdate, Hide)?;
    let blank;
    let before = match before.filter(|before| before.area == after.area) {
        Some(before) => before,
        None => {
            queue!(out, Clear(ClearType::All))?;
            blank = Buffer::empty(after.area);
            &blank
        }
    };
    let (mut pen, mut cursor) = (Style::new(), None);
    for (x, y, cell) in before.diff_iter(after) {
        match cursor {
            Some(at) if at == (x, y) => {}
            Some((from, row)) if row == y && from < x => queue!(out, MoveRight(x - from))?,
            _ => queue!(out, MoveTo(x, y))?,
        }
        let style = style(cell);
        let keeps_the_rest = style.fg_color(None) == pen.fg_color(None);
        match style.get_fg_color() {
            _ if style == pen => {}
            Some(colour) if keeps_the_rest => write!(out, "{}", colour.render_fg())?,
            _ => write!(out, "\x1b[m{style}")?,
        }
        pen = style;
        let symbol = cell.symbol();
        out.extend(symbol.as_bytes());
        cursor = (symbol.chars().count() == 1 && symbol.width() == 1).then_some((x + 1, y));
    }
    out.extend(b"\x1b[m");
    if let Some(Position { x, y }) = caret {
        queue!(out, MoveTo(x, y), Show)?;
    }
    queue!(out, EndSynchronizedUpdate)?;
    Ok(out)
}

fn style(cell: &Cell) -> Style {
    let effects = [
        (Modifier::BOLD, Effects::BOLD),
        (Modifier::DIM, Effects::DIMMED),
        (Modifier::REVERSED, Effects::INVERT),
    ];
    let plain = Style::new().fg_color(colour(cell.fg)).bg_color(colour(cell.bg));
    let effects = effects.into_iter().filter(|&(modifier, _)| cell.modifier.contains(modifier));
    effects.fold(plain, |style, (_, effect)| style | effect)
}

fn colour(colour: Color) -> Option<anstyle::Color> {
    let named = match colour {
        Color::Reset => return None,
        Color::Rgb(red, green, blue) => return Some(RgbColor(red, green, blue).into()),
        Color::Indexed(index) => return Some(Ansi256Color(index).into()),
        Color::Black => AnsiColor::Black,
        Color::Red => AnsiColor::Red,
        Color::Green => AnsiColor::Green,
        Color::Yellow => AnsiColor::Yellow,
        Color::Blue => AnsiColor::Blue,
        Color::Magenta => AnsiColor::Magenta,
        Color::Cyan => AnsiColor::Cyan,
        Color::Gray => AnsiColor::White,
        Color::DarkGray => AnsiColor::BrightBlack,
        Color::LightRed => AnsiColor::BrightRed,
        Color::LightGreen => AnsiColor::BrightGreen,
        Color::LightYellow => AnsiColor::BrightYellow,
        Color::LightBlue => AnsiColor::BrightBlue,
        Color::LightMagenta => AnsiColor::BrightMagenta,
        Color::LightCyan => AnsiColor::BrightCyan,
        Color::White => AnsiColor::BrightWhite,
    };
    Some(named.into())
}

#[cfg(test)]
mod tests {
    use ratatui::style::Stylize;
    use ratatui::text::Line;

    use super::*;

    #[test]
    fn an_emulated_terminal_ends_up_showing_each_frame() {
        let frames = [
            Line::from(vec!["θ̂ = ".bold(), "年齢".red(), "ab".blue()]),
            Line::from(vec!["θ̂ =".dim(), "年齢x".red(), "ab".into()]),
            Line::from("          "),
        ];
        let (mut parser, mut before) = (vt100::Parser::default(), None);
        for line in frames {
            let after = Buffer::with_lines([line.clone()]);
            parser.process(&paint(before.as_ref(), &after, None).unwrap());
            assert_eq!(parser.screen().contents().trim_end(), line.to_string().trim_end());
            for (x, cell) in (0..).zip(&after.content).filter(|(_, cell)| cell.symbol() != " ") {
                let shown = parser.screen().cell(0, x).unwrap();
                assert_eq!(shown.fgcolor() == vt100::Color::Idx(1), cell.fg == Color::Red);
                assert_eq!(shown.bold(), cell.modifier.contains(Modifier::BOLD));
            }
            before = Some(after);
        }
    }
}
