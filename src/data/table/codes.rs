//! Decides whether text that reads as numbers holds amounts, or codes such as 250.0 and 250.00.

use polars::prelude::{PlHashMap, PlHashSet};

use super::categories::Categories;
use crate::design::MOST_INDICATORS;

/// What it means that a file's cells are text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Strings {
    /// Nothing: all of a CSV file is text, and so are many of a workbook's numbers.
    #[default]
    Untyped,
    /// The file could have stored numbers and gaps, and chose text.
    Typed,
    /// The column is known to be a category.
    Labels,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Amounts,
    Codes,
    /// Either could be meant.
    Open,
    /// The same, because these two labels spell one number.
    Respelt(usize, usize),
}

/// `values` has each label's number, if it has one.
pub fn judge(text: &Categories, values: &[Option<f64>], strings: Strings) -> Verdict {
    match strings {
        Strings::Labels => Verdict::Codes,
        // As codes, values that seldom recur would say nothing.
        _ if text.is_free_text() => Verdict::Amounts,
        Strings::Typed => judge_typed(text, values),
        Strings::Untyped if text.labels.iter().any(|own| is_padded_code(own)) && recurs(text) => {
            Verdict::Codes
        }
        Strings::Untyped => judge_untyped(text, values).unwrap_or(Verdict::Amounts),
    }
}

fn judge_typed(text: &Categories, values: &[Option<f64>]) -> Verdict {
    let numbers = || {
        let pairs = text.labels.iter().zip(values);
        pairs.filter_map(|(label, value)| value.is_some_and(|v| !v.is_nan()).then_some(label))
    };
    let is_whole = numbers().all(|label| label.bytes().all(|byte| byte.is_ascii_digit()));
    let could_be_ids = is_whole && !numbers().all(|label| label.ends_with('0'));
    let levels = text.labels.len();
    if levels <= MOST_INDICATORS
        || numbers().any(|label| is_padded(label))
        || !respellings(text, values).is_empty()
        || (recurs(text) && (could_be_ids || levels <= 2 * MOST_INDICATORS))
    {
        Verdict::Codes
    } else if could_be_ids {
        Verdict::Open
    } else {
        Verdict::Amounts
    }
}

/// A category adjusts for amounts too, as long as other rows have seen each row's level.
fn recurs(text: &Categories) -> bool {
    50 * text.counts().into_iter().filter(|&count| count == 1).count() <= text.codes.len()
}

fn is_padded(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Such as the postcode 02134. Months and ages are padded too, but they are shorter.
pub fn is_padded_code(cell: &str) -> bool {
    cell.len() > 3
        && is_padded(cell)
        && !cell.ends_with('0')
        && cell.bytes().all(|b| b.is_ascii_digit())
}

/// Codes show in spellings that are common, and that alternate down the rows. A slip is rare, and
/// two files that were joined change their spelling once.
fn judge_untyped(text: &Categories, values: &[Option<f64>]) -> Option<Verdict> {
    let mut pairs = respellings(text, values);
    pairs.retain(|&(code, _)| values[code] != Some(0.0));
    let &(first, second) = pairs.first()?;
    let counts = text.counts();
    let respelt: usize = pairs.iter().map(|&(a, b)| counts[a].min(counts[b])).sum();
    let is_binary = values.iter().flatten().all(|&v| v == 0.0 || v == 1.0 || v.is_nan());
    let paired: PlHashSet<usize> = pairs.iter().flat_map(|&(a, b)| [a, b]).collect();
    let (mut spellings, mut changes) = (PlHashMap::default(), 0);
    for &code in text.codes.iter().filter(|&&code| paired.contains(&(code as usize))) {
        let number = values[code as usize].map(f64::to_bits);
        if spellings.insert(number, code).is_some_and(|before| before != code) {
            spellings.retain(|_, kept| *kept == code);
            changes += 1;
        }
    }
    (!is_binary && changes > 1 && 20 * respelt >= text.codes.len())
        .then_some(Verdict::Respelt(first, second))
}

/// The pairs of labels that differ only in leading or trailing zeros.
fn respellings(text: &Categories, values: &[Option<f64>]) -> Vec<(usize, usize)> {
    let mut firsts = PlHashMap::default();
    let pair = |(code, label): (usize, &String)| {
        let value = values[code].filter(|value| !value.is_nan() && could_be_code(label))?;
        let first = *firsts.entry(value.to_bits()).or_insert(code);
        (first != code).then_some((first, code))
    };
    text.labels.iter().enumerate().filter_map(pair).collect()
}

/// Signs, currencies and units belong to amounts.
pub fn could_be_code(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}
