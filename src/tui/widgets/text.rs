//! Runs of text in the theme's inks, which can be measured, cut and wrapped.

use std::ops::{Add, AddAssign};

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::tui::look::{Glyphs, Ink};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(pub(super) Vec<Span>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Span {
    pub ink: Ink,
    pub bold: bool,
    pub text: String,
}

impl Ink {
    pub fn of(self, text: impl Into<String>) -> Text {
        Text(vec![Span { ink: self, bold: false, text: text.into() }])
    }
}

pub fn plain(text: impl Into<String>) -> Text {
    Ink::Text.of(text)
}

pub fn muted(text: impl Into<String>) -> Text {
    Ink::Muted.of(text)
}

pub fn strong(text: impl Into<String>) -> Text {
    plain(text).bold()
}

impl Text {
    pub fn bold(mut self) -> Self {
        self.0.iter_mut().for_each(|span| span.bold = true);
        self
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let parts = parts.into_iter().filter(|part| part.width() > 0);
        parts.reduce(|joined, part| joined + muted(separator) + part).unwrap_or_default()
    }

    pub(super) fn spelt(mut self, glyphs: Glyphs) -> Self {
        self.0.iter_mut().for_each(|span| span.text = glyphs.spell(&span.text));
        self
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|span| span.text.width()).sum()
    }

    /// Breaks at spaces, and inside words that are longer than a line.
    pub(super) fn wrap(&self, width: usize) -> Vec<Self> {
        let (mut lines, mut line, mut used) = (Vec::new(), Self::default(), 0);
        for span in &self.0 {
            for word in span.text.split_inclusive(' ') {
                let pieces: Vec<&str> = if word.trim_end().width() > width {
                    word.graphemes(true).collect()
                } else {
                    vec![word]
                };
                for piece in pieces {
                    let needs = piece.trim_end().width();
                    if used > 0 && needs > 0 && used + needs > width {
                        lines.push(std::mem::take(&mut line).trimmed());
                        used = 0;
                    }
                    used += piece.width();
                    line.0.push(Span { text: piece.into(), ink: span.ink, bold: span.bold });
                }
            }
        }
        lines.push(line.trimmed());
        lines
    }

    fn trimmed(mut self) -> Self {
        while let Some(last) = self.0.last_mut() {
            last.text.truncate(last.text.trim_end().len());
            if !last.text.is_empty() {
                break;
            }
            self.0.pop();
        }
        self
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        plain(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        plain(text)
    }
}

impl<T: Into<Text>> AddAssign<T> for Text {
    fn add_assign(&mut self, more: T) {
        self.0.extend(more.into().0);
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self += more;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_counts_columns_and_loses_no_word() {
        let lines = (plain("an 年齢 of ") + muted("abcdefghij x")).wrap(7);
        let lines: Vec<String> =
            lines.iter().map(|line| line.0.iter().map(|span| &*span.text).collect()).collect();
        assert_eq!(lines, ["an 年齢", "of abcd", "efghij", "x"]);
    }
}
