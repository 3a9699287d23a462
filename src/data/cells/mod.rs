//! What the text of one cell means: a number, a date, a gap, or yes or no.

pub mod date;
pub mod encoding;
pub mod number;
pub mod words;

/// A name or cell in quotes, cut short and with control characters escaped, for a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::from('"');
    for letter in text.chars().take(LONGEST) {
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown + if text.chars().nth(LONGEST).is_some() { "...\"" } else { "\"" }
}

/// The first few of some names, quoted.
pub fn listed<T: AsRef<str>>(names: &[T]) -> String {
    const MOST: usize = 12;
    let shown: Vec<_> = names.iter().take(MOST).map(|name| quoted(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// An argument as it is typed in a shell, for advice that can be pasted.
pub fn typed(argument: &str) -> String {
    shlex::try_quote(argument).map_or_else(|_| quoted(argument), Into::into)
}

/// Without surrounding spaces, or the padding and invisible marks that exports leave.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}
