//! Cuts a stream of text into blocks of whole lines, in UTF-8 with Unix line ends.

use std::borrow::Cow;
use std::io::Read;

use memchr::{memchr, memchr_iter, memchr2_iter, memrchr2};

use crate::data::cells::encoding::Decoder;
use crate::data::limits::ROW_BYTES;
use crate::data::read::damaged;
use crate::error::{Context, Result, refuse};
use crate::words::quoted;

/// Small enough to stay in a core's cache. Tests cross many cuts with small files.
const BLOCK_BYTES: usize = if cfg!(test) { 1 << 15 } else { 1 << 20 };
/// The first block must show the header and some rows, however wide the table is.
const FEWEST_LINES: usize = 64;

pub struct Blocks<R> {
    text: R,
    decoder: Decoder,
    /// What followed the last block's last line end.
    rest: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    pub fn new(text: R) -> Self {
        Self { text, decoder: Decoder::default(), rest: Vec::new() }
    }

    /// `None` at the end. Only the last block may lack a final line end.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = std::mem::take(&mut self.rest);
        loop {
            block.reserve(BLOCK_BYTES);
            let more = self.text.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block);
            if more.or_input(damaged)? < BLOCK_BYTES {
                return (!block.is_empty()).then(|| self.decode(block)).transpose();
            }
            // A carriage return at the very end may be half of a Windows line end.
            let settled = block.strip_suffix(b"\r").unwrap_or(&block);
            let is_enough = block.len() > ROW_BYTES
                || memchr2_iter(b'\n', b'\r', settled).nth(FEWEST_LINES).is_some();
            if let Some(end) = memrchr2(b'\n', b'\r', settled).filter(|_| is_enough) {
                self.rest = block.split_off(end + 1);
                return self.decode(block).map(Some);
            }
            if block.len() > ROW_BYTES {
                refuse!("it has a line of over {} MB, which is the limit", ROW_BYTES / 1_000_000);
            }
        }
    }

    fn decode(&self, block: Vec<u8>) -> Result<Vec<u8>> {
        Ok(with_unix_ends(match self.decoder.decode(&block) {
            (Cow::Borrowed(_), _) => block,
            (Cow::Owned(text), false) => text.into_bytes(),
            (Cow::Owned(text), true) => {
                let mut cells = text.split(['\n', '\r', '\t', ',', ';']);
                let garbled = cells.find(|cell| cell.contains(char::REPLACEMENT_CHARACTER));
                refuse!(
                    "{} is not in the encoding of the text above it: save the whole file as UTF-8",
                    quoted(garbled.unwrap_or_default())
                );
            }
        }))
    }
}

/// One field of a block, which was cut at ASCII bytes and so is UTF-8 too.
#[inline]
pub fn text_of(field: &[u8]) -> &str {
    str::from_utf8(field).unwrap_or_default()
}

fn with_unix_ends(block: Vec<u8>) -> Vec<u8> {
    if memchr(b'\r', &block).is_none() {
        return block;
    }
    let (mut unix, mut start) = (Vec::with_capacity(block.len()), 0);
    for at in memchr_iter(b'\r', &block) {
        unix.extend_from_slice(&block[start..at]);
        if block.get(at + 1) != Some(&b'\n') {
            unix.push(b'\n');
        }
        start = at + 1;
    }
    unix.extend_from_slice(&block[start..]);
    unix
}
