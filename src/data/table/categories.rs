//! A column of labels, stored as one code a row.

use polars::prelude::{InitHashMaps, PlIndexSet};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::data::cells::{trimmed, words};

pub const MISSING: u32 = u32::MAX;

/// Labels are in the order of their first rows, so their spelling decides nothing.
#[derive(Clone, Debug, Default)]
pub struct Categories {
    /// Indexes into `labels`, or [`MISSING`].
    pub codes: Vec<u32>,
    pub labels: PlIndexSet<String>,
}

impl Categories {
    /// Labels that coincide, as two codes' value labels can, are told apart by a prime.
    pub fn new(codes: Vec<u32>, names: impl IntoIterator<Item = String>) -> Self {
        let mut labels = PlIndexSet::new();
        for mut name in names {
            while labels.contains(&name) {
                name.push('\'');
            }
            labels.insert(name);
        }
        Self { codes, labels }
    }

    pub fn push(&mut self, cell: &str) {
        let cell = trimmed(cell);
        let code = if cell.is_empty() {
            MISSING
        } else if cell.is_ascii() || is_nfc(cell) {
            self.code_of(cell)
        } else {
            self.code_of(&cell.nfc().collect::<String>())
        };
        self.codes.push(code);
    }

    fn code_of(&mut self, label: &str) -> u32 {
        let known = self.labels.get_index_of(label);
        known.unwrap_or_else(|| self.labels.insert_full(label.to_owned()).0) as u32
    }

    pub fn append(&mut self, other: &Self) {
        let codes: Vec<u32> = other.labels.iter().map(|label| self.code_of(label)).collect();
        self.codes.extend(other.spread(&codes, MISSING));
    }

    /// Groups rows by a key, and labels each group once.
    pub fn from_keys<K: std::hash::Hash + Eq>(
        keys: impl Iterator<Item = Option<K>>,
        label: impl Fn(&K) -> String,
    ) -> Self {
        let mut seen = PlIndexSet::new();
        let codes = keys.map(|key| key.map_or(MISSING, |key| seen.insert_full(key).0 as u32));
        Self::new(codes.collect(), seen.iter().map(label))
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        let codes = rows.iter().map(|&row| self.codes[row as usize]);
        let keys = codes.map(|code| (code != MISSING).then_some(code));
        Self::from_keys(keys, |&code| self.labels[code as usize].clone())
    }

    /// Makes gaps of words such as NA, for a format that has no other way to write one.
    pub fn read_gap_words(&mut self) {
        if !self.labels.iter().any(|label| words::is_missing(label)) {
            return;
        }
        // Beside empty cells and codes like EU, it is North America or Namibia.
        let is_code = |label: &String| matches!(label.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z']);
        if self.labels.len() > 1 && self.labels.iter().all(is_code) && self.codes.contains(&MISSING)
        {
            return;
        }
        let mut kept = 0..;
        let code = |label: &String| if words::is_missing(label) { None } else { kept.next() };
        let codes: Vec<u32> = self.labels.iter().map(code).map(|c| c.unwrap_or(MISSING)).collect();
        self.codes = self.spread(&codes, MISSING).collect();
        self.labels.retain(|label| !words::is_missing(label));
    }

    pub fn label(&self, row: usize) -> Option<&str> {
        self.labels.get_index(self.codes[row] as usize).map(String::as_str)
    }

    /// Roughly the memory that the labels take, judged by the last few.
    pub fn bytes(&self) -> u64 {
        let last = self.labels.iter().rev().take(16).map(String::len);
        (self.labels.len() * (64 + last.sum::<usize>() / 16)) as u64
    }

    /// The number of rows that have each label.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.labels.len()];
        for &code in self.codes.iter().filter(|&&code| code != MISSING) {
            counts[code as usize] += 1;
        }
        counts
    }

    /// Gives each row the entry of its label.
    pub fn spread<T: Copy>(&self, by_label: &[T], missing: T) -> impl Iterator<Item = T> {
        self.codes.iter().map(move |&code| by_label.get(code as usize).copied().unwrap_or(missing))
    }

    /// Makes the gaps, if there are any, one more level.
    pub fn with_gaps_as_level(mut self) -> Self {
        if self.codes.contains(&MISSING) {
            let gap = self.code_of("(missing)");
            self.codes.iter_mut().filter(|code| **code == MISSING).for_each(|code| *code = gap);
        }
        self
    }
}

impl<S: AsRef<str>> FromIterator<S> for Categories {
    fn from_iter<I: IntoIterator<Item = S>>(cells: I) -> Self {
        let mut categories = Self::default();
        cells.into_iter().for_each(|cell| categories.push(cell.as_ref()));
        categories
    }
}
