//! Numbers as people write them: with either decimal mark, grouped digits, signs and units.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, refuse};

/// From here on, an `f64` cannot tell whole numbers apart, as long ids need it to.
pub const EXACT: f64 = (1_u64 << 53) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

/// What a table's decimal mark is taken to be in a column whose own cells leave it open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// The user has said so, and no column may differ.
    Given(Mark),
    Known(Mark),
    /// 1.234 has a decimal point, but 1,234 could be either.
    #[default]
    LikelyPoint,
    Open,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    /// Such as `%` or `kg`. Empty for a bare number.
    pub unit: String,
    pub currency: String,
}

impl Convention {
    pub fn given(decimal: Option<char>) -> Result<Option<Self>> {
        match decimal {
            None => Ok(None),
            Some('.') => Ok(Some(Self::Given(Mark::Point))),
            Some(',') => Ok(Some(Self::Given(Mark::Comma))),
            Some(other) => refuse!("--decimal must be a point or a comma, not {other:?}"),
        }
    }

    /// Settles on the mark that the cells show, if they show just one.
    pub fn in_view_of<'a>(self, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut point, mut comma) = (false, false);
        for cell in cells.into_iter().filter(|cell| cell.contains(['.', ','])) {
            let [with_point, with_comma] = [Mark::Point, Mark::Comma].map(|m| parse(cell, m));
            point |= with_point.is_some() && with_comma.is_none();
            comma |= with_comma.is_some() && with_point.is_none();
        }
        match (self, point, comma) {
            (Self::Given(_), ..) | (_, false, false) => self,
            (_, true, false) => Self::Known(Mark::Point),
            // A list such as "1,2" is too little to overturn a mark that was known.
            (Self::Known(_), false, true) => Self::Open,
            (_, false, true) => Self::Known(Mark::Comma),
            (Self::Known(_) | Self::LikelyPoint, true, true) => Self::LikelyPoint,
            (Self::Open, true, true) => Self::Open,
        }
    }

    pub fn mark(self) -> Option<Mark> {
        match self {
            Self::Given(mark) | Self::Known(mark) => Some(mark),
            Self::LikelyPoint | Self::Open => None,
        }
    }

    /// Whether 1.234 is a little more than one.
    pub fn has_point(self) -> bool {
        self == Self::LikelyPoint || self.mark() == Some(Mark::Point)
    }

    /// Reads a bare number, for which the rest of its column need not be seen.
    #[inline(always)]
    pub fn plain(self, cell: &[u8]) -> Option<f64> {
        let value: f64 = if self.has_point() {
            fast_float2::parse(cell).ok()?
        } else if cell.contains(&b'.') {
            return None;
        } else if let Some(at) = cell.iter().position(|&byte| byte == b',') {
            self.mark()?;
            let mut buffer = [0; 32];
            let copy = buffer.get_mut(..cell.len())?;
            copy.copy_from_slice(cell);
            copy[at] = b'.';
            fast_float2::parse(copy).ok()?
        } else {
            fast_float2::parse(cell).ok()?
        };
        (value.abs() < EXACT).then_some(value)
    }
}

/// Whether the cell is a number without a unit, under either mark.
pub fn is_number(cell: &str) -> bool {
    let bare = |mark| parse(cell, mark).is_some_and(|number| matches!(&*number.unit, "" | "%"));
    bare(Mark::Point) || bare(Mark::Comma)
}

pub fn parse(cell: &str, mark: Mark) -> Option<Number> {
    // Compatibility forms make full-width digits and no-break spaces plain.
    let cell: Cow<str> = if cell.is_ascii() {
        cell.into()
    } else {
        cell.nfkc().map(|c| if matches!(c, '−' | '–') { '-' } else { c }).collect()
    };
    let (mut text, mut signs) = (cell.trim(), 0);
    let mut currency = strip_currency(&mut text);
    if let Some(inside) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        (text, signs) = (inside, 1);
    }
    for rest in [str::strip_prefix::<char>, str::strip_suffix::<char>] {
        if let Some(rest) = rest(text, '-') {
            (text, signs) = (rest, signs + 1);
        }
    }
    if signs == 0 {
        text = text.strip_prefix('+').unwrap_or(text);
    }
    if currency.is_empty() {
        currency = strip_currency(&mut text);
    }
    let infinite = ["inf", "infinity", "∞"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let (size, unit) = if infinite { (f64::INFINITY, "") } else { magnitude(text, mark)? };
    let value = match signs {
        0 => size,
        1 => -size,
        _ => return None,
    };
    Some(Number { value, unit: unit.into(), currency: currency.into() })
}

fn strip_currency(text: &mut &str) -> &'static str {
    const CURRENCIES: [&str; 18] = [
        "US$", "R$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "₦", "USD", "EUR", "GBP", "CHF",
        "JPY", "CNY",
    ];
    for currency in CURRENCIES {
        if let Some(rest) = text.strip_prefix(currency).or(text.strip_suffix(currency)) {
            *text = rest.trim();
            return currency;
        }
    }
    ""
}

/// Reads an unsigned number, and the unit that follows it.
fn magnitude(text: &str, mark: Mark) -> Option<(f64, &str)> {
    let (digits, unit) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let decimal = if mark == Mark::Point { '.' } else { ',' };
    let unit = if unit.strip_prefix(decimal) == Some("") { "" } else { unit.trim_start() };
    let is_unit = |c: char| c.is_alphabetic() || matches!(c, '%' | '°' | '/');
    if unit.len() > 12 || !unit.chars().all(is_unit) {
        return None;
    }
    let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let mut plain = ungrouped(whole)?;
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    plain.extend([".", fraction, exponent]);
    Some((plain.parse().ok()?, unit))
}

/// Removes thousands separators, if they stand where they should. Lakhs (12,34,567) pass too.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.into());
    };
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let valid = matches!(separator, '.' | ',' | ' ' | '\'' | '’')
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| group.len() == 3 || (separator == ',' && group.len() == 2))
        && last.len() == 3;
    let digits = groups.concat();
    (valid && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

/// The shortest text that reads back as this value, or as the `f32` that it came from.
pub fn show(value: f64) -> String {
    let single = value as f32;
    if value != 0.0 && !(1e-6..1e16).contains(&value.abs()) {
        format!("{value:e}")
    } else if value.fract() != 0.0 && f64::from(single) == value && value.abs() < 1e5 {
        single.to_string()
    } else {
        (value + 0.0).to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::data::tests::seeded;

    fn value(cell: &str, mark: Mark) -> Option<f64> {
        parse(cell, mark).map(|number| number.value)
    }

    #[test]
    fn usual_spellings_are_read() {
        for (cell, expected) in [
            ("1,234.5", 1234.5),
            ("-$1,234.50", -1234.5),
            ("$-5", -5.0),
            ("($12)", -12.0),
            ("$ (12)", -12.0),
            ("12.5-", -12.5),
            ("−3", -3.0),
            ("１２.５", 12.5),
            ("12,34,567", 1_234_567.0),
            ("1'234.5", 1234.5),
            ("45 %", 45.0),
            ("70kg", 70.0),
            ("+.5", 0.5),
            ("5.", 5.0),
            ("1.5E+03", 1500.0),
            ("-Inf", f64::NEG_INFINITY),
        ] {
            assert_eq!(value(cell, Mark::Point), Some(expected), "{cell}");
        }
        for (cell, expected) in [("1.234,5", 1234.5), ("1\u{a0}234,5 €", 1234.5), ("1,5e2", 150.0)]
        {
            assert_eq!(value(cell, Mark::Comma), Some(expected), "{cell}");
        }
    }

    #[test]
    fn lookalikes_are_not_numbers() {
        for cell in
            ["1,23", "0,123", "1,2345", "1.2.3", "--1", "1-2", "4+", "<5", "e5", "$", "1 2", "(-1)"]
        {
            assert_eq!(value(cell, Mark::Point), None, "{cell}");
        }
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn grouped_numbers_read_back(cents in -9_000_000_000_000_i64..9_000_000_000_000) {
            let whole = (cents.abs() / 100).to_string();
            let groups: Vec<_> =
                whole.as_bytes().rchunks(3).rev().map(|g| str::from_utf8(g).unwrap()).collect();
            let sign = if cents < 0 { "-" } else { "" };
            for (mark, decimal, separator) in
                [(Mark::Point, '.', ","), (Mark::Comma, ',', "."), (Mark::Comma, ',', "\u{202f}")]
            {
                let cell = format!("{sign}{}{decimal}{:02}", groups.join(separator), cents.abs() % 100);
                prop_assert_eq!(value(&cell, mark), Some(cents as f64 / 100.0));
            }
        }

        #[test]
        fn the_quick_reading_agrees_with_the_full_one(cell in "[-+]?[0-9.,eE+-]{0,9}") {
            for mark in [Mark::Point, Mark::Comma] {
                if let Some(quick) = Convention::Known(mark).plain(cell.as_bytes()) {
                    prop_assert_eq!(value(&cell, mark), Some(quick));
                }
            }
        }

        #[test]
        fn no_text_panics_or_gives_nan(cell in "[-0-9.,' ’()$€%eE−a∞]{0,10}|\\PC{0,8}") {
            for mark in [Mark::Point, Mark::Comma] {
                prop_assert!(!value(&cell, mark).is_some_and(f64::is_nan));
            }
        }
    }
}
