//! Words that stand for a gap, and labels that say which of two levels is the active one.

/// A gap in any column.
pub fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 9] = ["", ".", "NA", "N/A", "NaN", "NULL", "#N/A", "<NA>", "\\N"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A gap among numbers or dates. Among labels, a word such as "None" is a level.
pub fn is_missing_number(cell: &str) -> bool {
    const WORDS: [&str; 18] = [
        "None", "nil", "NaT", "-NaN", "missing", "n.a.", "-", "--", "–", "—", "?", "..", "#DIV/0!",
        "#VALUE!", "#NUM!", "#NULL!", "#REF!", "#NAME?",
    ];
    let stata_tag = matches!(cell.as_bytes(), [b'.', b'a'..=b'z']);
    is_missing(cell) || stata_tag || WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Reads yes and no, in any letter case.
pub fn truth(cell: &str) -> Option<bool> {
    const YES: [&str; 9] = ["yes", "true", "ja", "oui", "si", "sí", "sim", "wahr", "vrai"];
    const NO: [&str; 8] = ["no", "false", "nein", "nee", "non", "não", "falsch", "faux"];
    let word = cell.to_lowercase();
    YES.contains(&&*word).then_some(true).or(NO.contains(&&*word).then_some(false))
}

/// Whether the two labels themselves say that `one` is the active level and `zero` its absence.
pub fn is_active(one: &str, zero: &str) -> bool {
    let (one, zero) = (one.to_lowercase(), zero.to_lowercase());
    opposes(&one, &zero) && !opposes(&zero, &one)
}

fn opposes(one: &str, zero: &str) -> bool {
    // Alone these say nothing: "f" may be female, and "n" north.
    const PAIRS: [(&str, &str); 7] = [
        ("y", "n"),
        ("t", "f"),
        ("t", "c"),
        ("on", "off"),
        ("pass", "fail"),
        ("success", "failure"),
        ("present", "absent"),
    ];
    const TREATED: [&str; 5] = ["treated", "treatment", "treat", "intervention", "experimental"];
    const UNTREATED: [&str; 8] =
        ["control", "ctrl", "placebo", "untreated", "none", "sham", "comparison", "holdout"];
    const NEGATIONS: [&str; 5] = ["non", "not", "no", "un", "in"];
    let letters = |label: &str| label.replace([' ', '-', '_'], "");
    let (bare_one, bare_zero) = (letters(one), letters(zero));
    let starts_with = |label: &str, words: &[&str]| {
        label.split([' ', '-', '_']).next().is_some_and(|first| words.contains(&first))
    };
    PAIRS.contains(&(one, zero))
        || (truth(one) == Some(true) || truth(zero) == Some(false))
        || (starts_with(one, &TREATED) || starts_with(zero, &UNTREATED))
        || (one.len() > 2
            && NEGATIONS.iter().any(|no| bare_zero.strip_prefix(no) == Some(&bare_one)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_settle_the_active_level_in_one_direction_only() {
        for (one, zero) in [
            ("Yes", "NO"),
            ("Y", "N"),
            ("drug", "Placebo"),
            ("Treatment group", "Control group"),
            ("smoker", "non-smoker"),
            ("employed", "Unemployed"),
            ("eligible", "not eligible"),
        ] {
            assert!(is_active(one, zero) && !is_active(zero, one), "{one} against {zero}");
        }
    }

    #[test]
    fn labels_that_do_not_settle_it_are_left_open() {
        for (a, b) in [
            ("A", "B"),
            ("M", "F"),
            ("N", "S"),
            ("male", "female"),
            ("placebo", "control"),
            ("treatment A", "treatment B"),
        ] {
            assert!(!is_active(a, b) && !is_active(b, a), "{a} against {b}");
        }
    }
}
