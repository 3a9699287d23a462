//! Parses one block of lines into columns.

use csv::ByteRecord;
use memchr::{memchr, memmem};

use super::blocks::text_of;
use super::dialect::{Dialect, Record, count};
use crate::data::cells::number::{self, Convention};
use crate::data::cells::{trimmed, words};
use crate::data::table::Categories;

/// The cells of one column, for some rows.
#[derive(Clone)]
pub enum Cells {
    Numbers(Vec<f64>),
    Text(Categories),
    /// Not gathered in this pass: a column of numbers that met something else, or one that is done.
    Skipped,
}

pub struct Parser<'a> {
    pub dialect: Dialect,
    pub convention: Convention,
    /// The names, to know the header when it is repeated.
    pub header: &'a [String],
    /// For each column, empty cells of the kind to gather.
    pub kinds: Vec<Cells>,
}

pub struct Part {
    pub columns: Vec<Cells>,
    /// For each row, the line ends before it in the block.
    pub lines: Vec<u64>,
    /// The line ends in the text that was used.
    pub length: u64,
    /// The last row, if the block ends inside its quotes.
    pub unfinished: Vec<u8>,
    pub fault: Option<(u64, Fault)>,
}

pub enum Fault {
    Fields(usize),
    StrayQuote,
}

/// A bare number, or NaN for a gap.
#[inline]
pub fn plain(field: &[u8], convention: Convention) -> Option<f64> {
    convention.plain(field).or_else(|| {
        let cell = trimmed(text_of(field));
        convention.plain(cell.as_bytes()).or(words::is_missing(cell).then_some(f64::NAN))
    })
}

fn is_blank(field: &[u8]) -> bool {
    !field.first().is_some_and(u8::is_ascii_graphic) && trimmed(text_of(field)).is_empty()
}

impl Parser<'_> {
    pub fn parse(&self, block: &[u8]) -> Part {
        let block = self.dialect.regular(block);
        let length = count(b'\n', &block);
        let mut columns = self.kinds.clone();
        for cells in &mut columns {
            if let Cells::Numbers(values) = cells {
                values.reserve(length.min(block.len() / self.kinds.len()) + 1);
            }
        }
        let mut part = Part {
            columns,
            lines: Vec::new(),
            length: length as u64,
            unfinished: Vec::new(),
            fault: None,
        };
        self.dialect.split(&block, |record| {
            if record.is_last && record.text.contains(&b'"') && self.ends_inside_quotes(record.text)
            {
                part.length = record.line;
                part.unfinished = record.text.to_vec();
            } else if let Some(fault) = self.fault(&record) {
                part.fault = Some((record.line, fault));
            } else if self.is_data(record.fields) {
                part.lines.push(record.line);
                self.push(&mut part.columns, record.fields);
            }
            part.fault.is_none()
        });
        part
    }

    /// Inside quotes, what follows a line end would belong to the same row.
    fn ends_inside_quotes(&self, row: &[u8]) -> bool {
        let mut rows = 0;
        self.dialect.split(&[row, b"\nnext"].concat(), |_| {
            rows += 1;
            true
        });
        rows == 1
    }

    fn fault(&self, record: &Record<'_>) -> Option<Fault> {
        let (fields, width) = (record.fields, self.kinds.len());
        // A quote that is never closed swallows the rows up to the next quote.
        if memchr(b'\n', fields.as_slice()).is_some() {
            let is_closed = |field: &[u8]| {
                let padding = field.iter().rev().take_while(|&&byte| byte == b' ').count();
                let pieces = field[..field.len() - padding].split(|&byte| byte == b'"');
                let start = [&b"\""[..], &pieces.collect::<Vec<_>>().join(&b"\"\""[..])].concat();
                memmem::find(record.text, &start).is_some_and(|at| {
                    record.text[at + start.len()..].trim_ascii_start().starts_with(b"\"")
                })
            };
            if fields.iter().any(|field| field.contains(&b'\n') && !is_closed(field)) {
                return Some(Fault::StrayQuote);
            }
        }
        let fits = match fields.len() {
            found if found == width => true,
            found if found > width => fields.iter().skip(width).all(is_blank),
            // A short row of words is a footnote, unless the file was cut off in it.
            _ if fields.iter().all(is_blank) => true,
            _ => {
                record.text.ends_with(b"\n")
                    && !fields.iter().any(|field| number::is_number(text_of(field)))
            }
        };
        (!fits && !self.is_comment(fields)).then_some(Fault::Fields(fields.len()))
    }

    fn is_comment(&self, fields: &ByteRecord) -> bool {
        fields.len() != self.kinds.len()
            && (fields[0].starts_with(b"#") || fields[0].starts_with(b"```"))
    }

    /// False for empty rows, comments, and the headers of files that were joined.
    fn is_data(&self, fields: &ByteRecord) -> bool {
        let is_name = |(field, name): (&[u8], &String)| {
            (!name.is_ascii() || field.trim_ascii().ends_with(name.as_bytes()))
                && trimmed(text_of(field)) == name
        };
        let is_header =
            fields.len() >= self.header.len() && fields.iter().zip(self.header).all(is_name);
        !is_header && !fields.iter().all(is_blank) && !self.is_comment(fields)
    }

    fn push(&self, columns: &mut [Cells], fields: &ByteRecord) {
        let mut fields = fields.iter();
        for cells in columns {
            let field = fields.next().unwrap_or_default();
            match cells {
                Cells::Numbers(values) => match plain(field, self.convention) {
                    Some(value) => values.push(value),
                    None => *cells = Cells::Skipped,
                },
                Cells::Text(text) => text.push(text_of(field)),
                Cells::Skipped => {}
            }
        }
    }
}

impl Cells {
    pub fn append(&mut self, more: &Self) {
        match (&mut *self, more) {
            (Self::Numbers(values), Self::Numbers(more)) => values.extend_from_slice(more),
            (Self::Text(text), Self::Text(more)) => text.append(more),
            _ => *self = Self::Skipped,
        }
    }
}
