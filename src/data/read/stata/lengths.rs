//! Looks at each length in a file before `dta` does, which allocates whatever a damaged one says.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;

use dta::stata::dta::byte_order::ByteOrder;
use dta::stata::dta::header::Header;
use dta::stata::dta::release::Release;

use crate::data::read::damaged;
use crate::error::{Context, Result, refuse};

/// A reader that says how far it has come.
pub struct Tracked<'a>(pub BufReader<&'a File>, pub &'a Cell<u64>);

impl Read for Tracked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.update(|position| position + count as u64))
    }
}

pub struct Lengths<'a> {
    pub file: &'a File,
    pub size: u64,
    pub position: &'a Cell<u64>,
    pub header: Header,
}

impl Lengths<'_> {
    pub fn check_characteristic(&self) -> Result<()> {
        self.check(["<characteristics>", "<ch>"], usize::from(!self.header.release().is_xml_like()))
    }

    pub fn check_long_string(&self) -> Result<()> {
        match self.header.release() {
            release if !release.supports_long_strings() => Ok(()),
            Release::V117 => self.check(["<strls>", "GSO"], 9),
            _ => self.check(["<strls>", "GSO"], 13),
        }
    }

    pub fn check_value_labels(&self) -> Result<()> {
        self.check(["<value_labels>", "<lbl>"], 0)
    }

    /// The next entry's length follows its tags, if it has any, and `skipped` more bytes.
    fn check(&self, tags: [&str; 2], skipped: usize) -> Result<()> {
        let mut ahead = [0; 32];
        self.file.read_at(&mut ahead, self.position.get()).or_input(damaged)?;
        let rest = tags
            .iter()
            .fold(&ahead[..], |rest, tag| rest.strip_prefix(tag.as_bytes()).unwrap_or(rest));
        let bytes = std::array::from_fn(|at| rest[skipped + at]);
        let length = match self.header.byte_order() {
            ByteOrder::BigEndian => u32::from_be_bytes(bytes),
            ByteOrder::LittleEndian => u32::from_le_bytes(bytes),
        };
        // The oldest formats have two-byte lengths.
        let is_length = self.header.release() >= Release::V110 && !rest.starts_with(b"</");
        if is_length && u64::from(length) > self.size {
            refuse!("{}: a part of it claims to be longer than the whole", damaged());
        }
        Ok(())
    }
}
