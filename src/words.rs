//! Counts, names and arguments as every message, screen and report writes them.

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
