//! One cell of a worksheet, with what its number format says that it means.

use calamine::DataRef;

use crate::data::cells::number::{Convention, Mark};
use crate::data::cells::{date, trimmed, words};
use crate::data::table::{Style, Values};

#[derive(Clone)]
pub enum Cell {
    /// As stored, so 12% is 0.12, but with dates in days since 1970.
    Number(f64, Shown),
    Text(Box<str>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    Plain,
    Percent,
    Date,
    Time,
}

impl Shown {
    /// `None` leaves it to calamine, which takes any format with a date's letter in it for a date,
    /// as in `#,##0 EUR`.
    pub fn by_format(code: &str) -> Option<Self> {
        let (mut active, mut letters) = (String::new(), code.chars());
        while let Some(letter) = letters.next().filter(|&letter| letter != ';') {
            match letter {
                '"' => _ = letters.find(|&next| next == '"'),
                '[' => _ = letters.find(|&next| next == ']'),
                '\\' | '_' | '*' => _ = letters.next(),
                _ => active.push(letter.to_ascii_lowercase()),
            }
        }
        // Times have digits too, for fractions of a second.
        let has_digits = active.contains(['#', '0', '?']) && !active.contains("s.0");
        let has_unit = active.contains("general") && active != "general";
        let shown = if active.contains('%') { Self::Percent } else { Self::Plain };
        (has_digits || has_unit).then_some(shown)
    }
}

impl Cell {
    pub fn of(value: &DataRef<'_>, format: Option<Shown>) -> Option<Self> {
        let text = |text: &str| {
            Some(trimmed(text)).filter(|text| !text.is_empty()).map(|text| Self::Text(text.into()))
        };
        let number = |value| Some(Self::Number(value, format.unwrap_or(Shown::Plain)));
        match value {
            DataRef::Int(value) => number(*value as f64),
            DataRef::Float(value) => number(*value),
            DataRef::DateTime(time) => match (time.as_f64(), time.as_datetime()) {
                (days, _) if format.is_some() || time.is_duration() => number(days),
                (days @ 0.0..1.0, _) => Some(Self::Number(days, Shown::Time)),
                (_, Some(moment)) => Some(Self::Number(date::days(moment), Shown::Date)),
                (days, None) => number(days),
            },
            DataRef::String(cell) | DataRef::DateTimeIso(cell) | DataRef::DurationIso(cell) => {
                text(cell)
            }
            DataRef::SharedString(cell) => text(cell),
            DataRef::Bool(truth) => text(if *truth { "TRUE" } else { "FALSE" }),
            DataRef::Error(_) => text("#N/A"),
            DataRef::Empty => None,
        }
    }

    /// A number is written so that its mark cannot be taken for a thousands separator.
    pub fn text(&self, convention: Convention) -> String {
        let digits = |value: f64| {
            let mut text = value.to_string();
            if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) {
                text.push('0');
            }
            if convention.mark() == Some(Mark::Comma) { text.replace('.', ",") } else { text }
        };
        match *self {
            Self::Text(ref text) => text.to_string(),
            Self::Number(value, Shown::Plain) => digits(value),
            Self::Number(value, Shown::Percent) => digits(points(value)) + "%",
            Self::Number(value, Shown::Date) => date::show(value),
            Self::Number(value, Shown::Time) => date::show_time(value),
        }
    }

    pub fn is_gap(&self) -> bool {
        matches!(self, Self::Text(text) if words::is_missing(text))
    }
}

/// A share as percentage points. Multiplying would make 7% into 7.000000000000001.
fn points(share: f64) -> f64 {
    format!("{share}e2").parse().unwrap_or(share)
}

/// A column's numbers, if they are all of one kind, and else its text.
pub fn values(cells: &[Option<&Cell>], convention: Convention) -> Values {
    numbers(cells).unwrap_or_else(|| {
        let text = |cell: &Option<&Cell>| cell.map_or_default(|cell| cell.text(convention));
        Values::Text(cells.iter().map(text).collect(), None)
    })
}

fn numbers(cells: &[Option<&Cell>]) -> Option<Values> {
    // The largest size that is shown in each way.
    let mut largest = [None::<f64>; 4];
    let value = |cell: &Option<&Cell>| match cell {
        Some(Cell::Number(value, shown)) => {
            let size = largest[*shown as usize].get_or_insert(0.0);
            *size = size.max(value.abs());
            Some(*value)
        }
        gap => gap.is_none_or(Cell::is_gap).then_some(f64::NAN),
    };
    let mut values: Vec<f64> = cells.iter().map(value).collect::<Option<_>>()?;
    let style = match largest {
        [_, None, None, None] => Style::Plain,
        // Shares below the formatted range are percentages too, but a bare 12 may mean either.
        [plain, Some(percent), None, None] if plain <= Some(percent.max(1.0)) => {
            values.iter_mut().for_each(|value| *value = points(*value));
            Style::Percent
        }
        [None, None, Some(_), None] => Style::Date,
        [None, None, None, Some(_)] => Style::Time,
        // Durations, of which some pass a day.
        [_, None, None, Some(_)] => Style::Plain,
        _ => return None,
    };
    Some(Values::Numbers(values, style))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_with_digits_shows_an_amount_whatever_its_letters() {
        for (codes, shown) in [
            (
                &["#,##0 EUR", "0.00 CHF", "0 kg", "0 days", "R$ #,##0", "General m"][..],
                Some(Shown::Plain),
            ),
            (&["0.0\"%\"", "0\\%", "[$€-407] #,##0.00", "# ?/?", "0;0%"], Some(Shown::Plain)),
            (&["0%", "0.00 %", "[Red]0.0%;-0.0%"], Some(Shown::Percent)),
            (&["General", "yyyy-mm-dd", "[$-409]d-mmm-yy;@", "mm:ss.000", "d \"of 2020\""], None),
        ] {
            assert!(codes.iter().all(|code| Shown::by_format(code) == shown), "{codes:?}");
        }
    }
}
