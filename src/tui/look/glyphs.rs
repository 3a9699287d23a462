//! Which characters the terminal can show, and what stands in for the rest.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::report::printable;

/// The characters that the dashboard draws with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Glyphs {
    /// Fine curves, for fonts that have braille patterns.
    Braille,
    /// Curves of half blocks.
    Block,
    /// Nothing but ASCII.
    Ascii,
}

impl Glyphs {
    /// An unset locale says nothing about the terminal, as SSH often leaves it out.
    pub(crate) fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let mut locales = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(&variable);
        match locales.find(|locale| !locale.is_empty()) {
            Some(locale) if !locale.to_lowercase().replace('-', "").contains("utf8") => Self::Ascii,
            _ if variable("TERM").is_some_and(|term| term == "linux") => Self::Block,
            _ => Self::Braille,
        }
    }

    /// The text as it may be sent to the terminal. All text on the screen passes through here.
    pub(crate) fn spell(self, text: &str) -> String {
        let text = printable(text);
        if self != Self::Ascii {
            return text.into_owned();
        }
        let mut spelt = String::new();
        for character in text.chars() {
            if character.is_ascii() {
                spelt.push(character);
            } else {
                spelt.push_str(in_ascii(character));
            }
        }
        spelt
    }
}

fn in_ascii(character: char) -> &'static str {
    match character {
        'θ' => "theta",
        'γ' => "gamma",
        'ρ' => "rho",
        'ℓ' => "l",
        'Δ' => "d",
        '\u{302}' => "",
        '²' => "2",
        '±' => "+-",
        '→' => "->",
        '←' => "<-",
        '≤' => "<=",
        '≥' => ">=",
        '∞' => "inf",
        '✓' => "ok",
        '×' | '✗' => "x",
        '…' | '≈' => "~",
        '−' | '–' | '—' | '─' | '┄' | '▃' | '▄' => "-",
        '━' | '▅' | '▆' => "=",
        '│' | '├' | '┤' | '┊' => "|",
        '╭' | '╮' | '╰' | '╯' | '┼' => "+",
        '·' | '▂' | '░' => ".",
        '▁' => "_",
        '▒' => ":",
        '▇' | '█' | '▓' => "#",
        '●' | '•' => "o",
        '◆' => "X",
        '★' => "*",
        '○' | '◇' => "0",
        '▸' | '›' => ">",
        '‹' => "<",
        '▲' | '↑' => "^",
        '▼' | '↓' => "v",
        '‘' | '’' => "'",
        '“' | '”' => "\"",
        _ => "?",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_locale_and_the_terminal_choose_the_glyphs() {
        let detect = |set: &[(&str, &str)]| {
            Glyphs::detect(|name| set.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
        };
        assert_eq!(detect(&[]), Glyphs::Braille);
        assert_eq!(detect(&[("LC_ALL", ""), ("LANG", "de_DE.utf8")]), Glyphs::Braille);
        assert_eq!(detect(&[("LC_ALL", "C"), ("LANG", "en_GB.UTF-8")]), Glyphs::Ascii);
        assert_eq!(detect(&[("LANG", "C.UTF-8"), ("TERM", "linux")]), Glyphs::Block);
    }
}
