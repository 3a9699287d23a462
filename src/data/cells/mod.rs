//! What the text of one cell means: a number, a date, a gap, or yes or no.

pub mod date;
pub mod encoding;
pub mod number;
pub mod words;

/// Without surrounding spaces, or the padding and invisible marks that exports leave.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}
