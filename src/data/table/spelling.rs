//! Labels that differ only in capitals or spacing: one word in `PARIS` and `Paris`, and two ids in
//! `aB3` and `Ab3`.

use std::collections::BTreeMap;

use polars::prelude::{InitHashMaps, PlHashMap};

use super::categories::Categories;
use super::names::{folded, in_expression};
use crate::finding::{Finding, Kind};

/// Gives all the spellings of a word the commonest one. Returns notes if there were any, or if
/// spellings are kept apart.
pub fn unify(name: &str, text: &mut Categories) -> Vec<Finding> {
    if text.is_free_text() || is_uniform(text) {
        return Vec::new();
    }
    let labels = &text.labels;
    let mut firsts = PlHashMap::with_capacity(labels.len());
    let mut sets: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (code, label) in labels.iter().enumerate() {
        let first = *firsts.entry(folded(label)).or_insert(code);
        if first != code {
            sets.entry(first).or_insert_with(|| vec![first]).push(code);
        }
    }
    if sets.is_empty() {
        return Vec::new();
    }
    let (words, counts) = (firsts.len(), text.counts());
    let are_ids = 4 * labels.iter().filter(|label| has_inner_capital(label)).count() > labels.len();
    let is_one_word = |set: &Vec<usize>| {
        let spellings = || set.iter().map(|&code| &labels[code]);
        let first = &labels[set[0]];
        spellings().all(|label| label.split_whitespace().eq(first.split_whitespace()))
            || match letters(first) {
                // M and m beside F and f, but not a whole alphabet in both cases.
                1 => words == 2,
                // NY and ny, but not the genotypes AA, Aa and aa.
                2 => !are_ids && words > 1 && !spellings().any(|label| has_inner_capital(label)),
                _ => !are_ids || is_long_word(first),
            }
    };
    let (joined, apart): (Vec<_>, Vec<_>) = sets.into_values().partition(is_one_word);
    let note = |sets: &[Vec<usize>], joined| {
        let example = sets.first().map(|set| [0, 1].map(|at| labels[set[at]].clone()))?;
        Some(Kind::Spellings { example, joined }.note().about([name]))
    };
    let lower = format!("{0}=lower({0})", in_expression(name));
    let kept_apart = note(&apart, false).map(|note| note.remedy("derive", lower));
    let notes = note(&joined, true).into_iter().chain(kept_apart).collect();

    let mut usual: Vec<_> = (0..labels.len()).map(Some).collect();
    for set in &joined {
        let commonest = set.iter().copied().rev().max_by_key(|&code| counts[code]);
        set.iter().for_each(|&code| usual[code] = commonest);
    }
    *text = Categories::from_keys(text.spread(&usual, None), |&code| labels[code].clone());
    notes
}

/// Whether all labels have one case and no spaces, as most columns of many ids do.
fn is_uniform(text: &Categories) -> bool {
    let lack = |case: fn(&u8) -> bool| {
        let mut bytes = text.labels.iter().flat_map(|label| label.bytes());
        bytes.all(|byte| byte.is_ascii_graphic() && !case(&byte))
    };
    lack(u8::is_ascii_lowercase) || lack(u8::is_ascii_uppercase)
}

/// Whether labels of two columns, which may have kept different spellings, are the same.
pub fn is_same(a: &str, b: &str) -> bool {
    a == b || (!(has_inner_capital(a) && has_inner_capital(b)) && folded(a) == folded(b))
}

fn letters(label: &str) -> usize {
    label.chars().filter(|c| c.is_alphabetic()).count()
}

/// Random ids this long would have digits in them, and would not agree in all their letters.
fn is_long_word(label: &str) -> bool {
    letters(label) > 4 && !label.contains(|c: char| c.is_ascii_digit())
}

/// Whether a capital follows a small letter, with no space or sign between them.
fn has_inner_capital(label: &str) -> bool {
    let mut words = label.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.chars().skip_while(|c| !c.is_lowercase()).any(char::is_uppercase))
}
