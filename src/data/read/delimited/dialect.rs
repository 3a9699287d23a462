//! How a text file separates its fields, found from its first rows.

use std::borrow::Cow;

use csv::{ByteRecord, ReaderBuilder};
use memchr::{memchr, memchr_iter};

use super::blocks::text_of;
use crate::data::cells::number::{self, Convention, Mark};
use crate::data::cells::trimmed;
use crate::data::read::layout::{HEAD_ROWS, Row, is_value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub separator: u8,
    /// Any run of spaces and tabs is one separator.
    pub runs: bool,
}

/// One row as the `csv` crate split it.
pub struct Record<'a> {
    /// Line ends before this row, in the text that was split.
    pub line: u64,
    /// The row as it is written.
    pub text: &'a [u8],
    pub is_last: bool,
    pub fields: &'a ByteRecord,
}

/// In the order that settles ties.
const DIALECTS: [Dialect; 6] = [
    Dialect::of(b'\t'),
    Dialect::of(b';'),
    Dialect::of(b','),
    Dialect::of(b'|'),
    Dialect { separator: b' ', runs: true },
    Dialect::of(b' '),
];

impl Dialect {
    pub const fn of(separator: u8) -> Self {
        Self { separator, runs: false }
    }

    /// The dialect that gives rows of one width, under a header, with the most text in values.
    pub fn detect(head: &[u8]) -> Self {
        let score = |dialect: &Self| {
            let rows = dialect.head(head, 60);
            let mut widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
            widths.sort_unstable();
            let width = widths.get(widths.len() / 2).copied().filter(|&width| width > 1)?;
            let numbers =
                |row: &Row| row.cells.iter().take(50).filter(|c| number::is_number(c)).count();
            let even = || rows.iter().filter(|row| row.cells.len() == width);
            let is_header = |row: &Row| {
                row.cells.len().abs_diff(width) <= 1 && row.cells.len() > 1 && numbers(row) == 0
            };
            let mostly_even = 2 * even().count() > rows.len();
            let all_numbers: usize = rows.iter().map(numbers).sum();
            // Cut at the space in "2024-01-31 12:00,5,7", every row is words, and none a header.
            let has_header = 2 * all_numbers >= rows.len() && rows.iter().any(is_header);
            let cells = rows.iter().flat_map(|row| row.cells.iter().take(50));
            let values: usize = cells.filter(|cell| is_value(cell)).map(String::len).sum();
            Some((mostly_even, has_header, values, even().count()))
        };
        let present = DIALECTS.iter().filter(|dialect| memchr(dialect.separator, head).is_some());
        let scored = present.filter_map(|dialect| Some((score(dialect)?, *dialect)));
        scored.rev().max_by_key(|(score, _)| *score).map_or(Self::of(b','), |(_, dialect)| dialect)
    }

    /// What the separator says about the decimal mark.
    pub fn convention(self) -> Convention {
        match self.separator {
            b',' => Convention::Known(Mark::Point),
            b';' => Convention::Open,
            _ => Convention::LikelyPoint,
        }
    }

    /// The first rows that are not empty, numbered from one.
    pub fn head(self, text: &[u8], most: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        self.split(&self.regular(text), |record| {
            let cell = |field| trimmed(text_of(field)).to_owned();
            let cells: Vec<String> = record.fields.iter().map(cell).collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(Row { number: record.line + 1, cells });
            }
            rows.len() < most.min(HEAD_ROWS)
        });
        rows
    }

    /// Takes out the spaces that would hide a field's opening quote, or make empty fields.
    pub fn regular(self, text: &[u8]) -> Cow<'_, [u8]> {
        let padded_quote = [self.separator, b' ', b'"'];
        if self.runs {
            let mut single = Vec::with_capacity(text.len());
            for line in text.split_inclusive(|&byte| byte == b'\n') {
                let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
                single.extend(words.collect::<Vec<_>>().join(&b' '));
                single.extend(line.last().filter(|&&byte| byte == b'\n'));
            }
            single.into()
        } else if self.separator != b' '
            && memchr(b'"', text).is_some()
            && memchr::memmem::find(text, &padded_quote).is_some()
        {
            let mut inside_quotes = false;
            let is_kept = |&at: &usize| {
                inside_quotes ^= text[at] == b'"';
                inside_quotes || at == 0 || !text[at - 1..].starts_with(&padded_quote)
            };
            (0..text.len()).filter(is_kept).map(|at| text[at]).collect()
        } else {
            text.into()
        }
    }

    /// Hands each row to `each`, until that returns false.
    pub fn split(self, text: &[u8], mut each: impl FnMut(Record<'_>) -> bool) {
        let mut reader = ReaderBuilder::new()
            .delimiter(self.separator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(text);
        let (mut fields, mut start, mut lines) = (ByteRecord::new(), 0, 0);
        // Reading bytes from memory, in rows of any width, cannot fail.
        while reader.read_byte_record(&mut fields).unwrap_or(false) {
            let end = reader.position().byte() as usize;
            let empty = text[start..end].iter().take_while(|&&byte| byte == b'\n').count();
            let (line, is_last) = (lines + empty as u64, end == text.len());
            if !each(Record { line, text: &text[start + empty..end], is_last, fields: &fields }) {
                return;
            }
            (start, lines) = (end, reader.position().line() - 1);
        }
    }
}

pub fn count(byte: u8, text: &[u8]) -> usize {
    memchr_iter(byte, text).count()
}
