//! Counts as every message, screen and report writes them.

/// Puts commas between the thousands of a number that has no sign.
pub fn with_thousands(mut digits: String) -> String {
    let point = digits.find('.').unwrap_or(digits.len());
    (1..point).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}

pub fn count(n: usize) -> String {
    with_thousands(n.to_string())
}

/// Such as `1 fold` or `9,275 rows`.
pub fn counted(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}
