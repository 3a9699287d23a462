//! Decides whether a column of text holds numbers, dates, times, yes and no, or labels.

use polars::prelude::{PlHashMap, PlHashSet};

use super::categories::{Categories, MISSING};
use super::codes::{self, Strings, Verdict};
use super::column::{Column, Purpose, Style, Values};
use super::names::in_expression;
use crate::data::cells::date::{self, Order};
use crate::data::cells::number::{self, Convention, Mark};
use crate::data::cells::words;
use crate::words::{quoted, typed};

/// With no more distinct values than this, a mixture such as 1, 2, "3+" is a set of labels.
const FEW: usize = 20;

/// How a table's text is to be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    pub decimal: Convention,
    pub strings: Strings,
}

impl Conventions {
    pub fn of(self, column: &Column) -> Self {
        let is_category = column.purpose == Purpose::Category;
        Self { strings: if is_category { Strings::Labels } else { self.strings }, ..self }
    }
}

/// Why text that is nearly numbers or dates was not read as such.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    /// The label that shows the trouble.
    code: usize,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    NotNumber,
    NotDate,
    OpenMark,
    OpenOrder,
    /// Numbers stored as text, which could be amounts or codes.
    OpenKind,
    /// This other label spells the same number.
    Respelt(usize),
}

/// One way to read a column's labels: a value for each, NaN for a gap, or `None` where it fails.
struct Reading {
    values: Vec<Option<f64>>,
    style: Style,
}

pub fn interpret(text: Categories, Conventions { decimal, strings }: Conventions) -> Values {
    // A typed file has gaps of its own, and a word such as NA must stay apart from them.
    let gap_words = text.labels.iter().filter(|label| words::is_missing_number(label));
    let merges_gaps = || {
        let kinds = gap_words.clone().take(2).count() + usize::from(text.codes.contains(&MISSING));
        strings != Strings::Untyped && kinds > 1
    };
    if text.labels.len() < 2 && gap_words.clone().count() == text.labels.len() && !merges_gaps() {
        return Values::Numbers(vec![f64::NAN; text.codes.len()], Style::Plain);
    }
    if let Some(values) = booleans(&text).filter(|_| !merges_gaps()) {
        return values;
    }
    let counts = text.counts();
    let mut doubt = None;
    for read in [numbers, dates, times] {
        let Some((reading, open)) = read(&text, &counts, decimal) else { continue };
        let (stray, verdict) = match reading.style {
            Style::Date | Style::Time => (Cause::NotDate, Verdict::Amounts),
            _ => (Cause::NotNumber, codes::judge(&text, &reading.values, strings)),
        };
        let because = |code, cause| Some(Doubt { code, cause });
        match (reading.values.iter().position(Option::is_none), verdict) {
            (None, Verdict::Codes) if open.is_some() || merges_gaps() => break,
            (None, Verdict::Codes) => return reading.into_codes(text),
            (None, _) if open.is_some() => return Values::Text(text, open),
            (None, _) if reading.merges_long_ids() => return Values::Text(text, None),
            (None, Verdict::Amounts) => return reading.into_values(&text),
            (None, Verdict::Open) => return Values::Text(text, because(0, Cause::OpenKind)),
            (None, Verdict::Respelt(a, b)) => {
                return Values::Text(text, because(a, Cause::Respelt(b)));
            }
            (Some(_), Verdict::Codes) => {}
            (Some(code), _) if doubt.is_none() && reading.is_nearly_whole(&counts) => {
                doubt = because(code, stray);
            }
            (Some(_), _) => {}
        }
    }
    Values::Text(text, doubt)
}

/// For some rows of a column, where a stray word may be gone. A typed file's labels stay labels.
pub fn reinterpret(text: Categories, doubt: Option<Doubt>, mut conventions: Conventions) -> Values {
    if doubt.is_none() && conventions.strings == Strings::Typed {
        conventions.strings = Strings::Labels;
    }
    interpret(text, conventions)
}

/// The numbers or the dates in a column of text, with a gap for every other cell.
pub fn salvage(text: &Categories, as_dates: bool, convention: Convention) -> Result<Values, Doubt> {
    let has_dates = as_dates && probe(text).any(date::is_date);
    let read = if !as_dates {
        numbers
    } else if has_dates {
        dates
    } else {
        times
    };
    match read(text, &text.counts(), convention) {
        Some((_, Some(open))) => Err(open),
        Some((reading, None)) => Ok(reading.into_values(text)),
        None => Ok(Values::Numbers(vec![f64::NAN; text.codes.len()], Style::Plain)),
    }
}

fn booleans(text: &Categories) -> Option<Values> {
    let read = |label: &String| match words::truth(label) {
        Some(truth) => Some(Some(f64::from(truth))),
        None => (words::is_missing_number(label) && label != "None").then_some(Some(f64::NAN)),
    };
    let values: Vec<_> = text.labels.iter().map(read).collect::<Option<_>>()?;
    let spelling = |truth| Some(&*text.labels[values.iter().position(|&v| v == Some(truth))?]);
    let style = Style::boolean(spelling(0.0).unwrap_or("no"), spelling(1.0).unwrap_or("yes"));
    Some(Reading { values, style }.into_values(text))
}

type Outcome = Option<(Reading, Option<Doubt>)>;

fn numbers(text: &Categories, counts: &[usize], convention: Convention) -> Outcome {
    let is_number = |label: &str| [Mark::Point, Mark::Comma].map(|m| number::parse(label, m));
    if !probe(text).any(|label| is_number(label) != [None, None]) {
        return None;
    }
    let read = |mark| Reading::numbers(text, counts, mark);
    let has = |mark: char| text.labels.iter().any(|label| label.contains(mark));
    let (first, second) = match convention.mark() {
        Some(Mark::Comma) => (Mark::Comma, Mark::Point),
        _ => (Mark::Point, Mark::Comma),
    };
    if matches!(convention, Convention::Given(_)) || !(has('.') || has(',')) {
        return Some((read(first), None));
    }
    let settled = convention.mark().is_some() || (convention.has_point() && !has(','));
    let (reading, differs) = read(first).or_better(|| read(second), settled, counts);
    Some((reading, differs.map(|code| Doubt { code, cause: Cause::OpenMark })))
}

fn dates(text: &Categories, counts: &[usize], _: Convention) -> Outcome {
    if !probe(text).any(date::is_date) {
        return None;
    }
    let read = |order| {
        let parse = |label: &String| gap(label).or_else(|| date::parse(label, order));
        Reading { values: text.labels.iter().map(parse).collect(), style: Style::Date }
    };
    let year_first = |label: &String| label.bytes().take(4).all(|byte| byte.is_ascii_digit());
    let settled = text.labels.iter().all(year_first);
    let (reading, differs) =
        read(Order::DayFirst).or_better(|| read(Order::MonthFirst), settled, counts);
    Some((reading, differs.map(|code| Doubt { code, cause: Cause::OpenOrder })))
}

/// A few times of day, such as the starts of shifts, are labels.
fn times(text: &Categories, _: &[usize], _: Convention) -> Outcome {
    if text.labels.len() <= FEW || !probe(text).any(|label| date::parse_time(label).is_some()) {
        return None;
    }
    let values: Vec<_> =
        text.labels.iter().map(|label| gap(label).or_else(|| date::parse_time(label))).collect();
    // Lap times and ratios look like times of day, until one is 31:07.
    let is_other = |(label, value): (&String, &Option<f64>)| value.is_none() && label.contains(':');
    let are_times = !text.labels.iter().zip(&values).any(is_other);
    are_times.then_some((Reading { values, style: Style::Time }, None))
}

/// Enough labels to rule a reading out, which spares a million names from being parsed.
fn probe(text: &Categories) -> impl Iterator<Item = &str> {
    text.labels.iter().step_by(text.labels.len() / 500 + 1).map(String::as_str)
}

fn gap(label: &str) -> Option<f64> {
    words::is_missing_number(label).then_some(f64::NAN)
}

impl Reading {
    /// Only numbers in the column's usual unit and currency count, so "12k" among dollars fails.
    fn numbers(text: &Categories, counts: &[usize], mark: Mark) -> Self {
        let parsed: Vec<_> = text.labels.iter().map(|label| number::parse(label, mark)).collect();
        let mut units = PlHashMap::default();
        for (number, count) in parsed.iter().zip(counts) {
            if let Some(number) = number {
                *units.entry(number.unit.as_str()).or_insert(0) += count;
            }
        }
        let unit = units.into_iter().max_by_key(|&(unit, rows)| (rows, unit)).unwrap_or_default().0;
        // "3G" and "4G", or "1 year" and "2 years", are labels.
        let unit = if unit != "%" && text.labels.len() <= FEW / 2 { "" } else { unit };
        let currencies = parsed.iter().flatten().map(|number| number.currency.as_str());
        let currency = currencies.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let value = |(number, label): (&Option<number::Number>, &String)| match number {
            Some(number) => {
                let same_unit =
                    number.unit == unit || (number.value == 0.0 && number.unit.is_empty());
                (same_unit && ["", currency].contains(&&*number.currency)).then_some(number.value)
            }
            None => gap(label),
        };
        let values = parsed.iter().zip(&text.labels).map(value).collect();
        Self { values, style: if unit == "%" { Style::Percent } else { Style::Plain } }
    }

    fn failed_rows(&self, counts: &[usize]) -> usize {
        self.values.iter().zip(counts).filter(|(value, _)| value.is_none()).map(|(_, n)| n).sum()
    }

    /// The reading that fails on fewer rows. On a tie that is not `settled` in favour of this one,
    /// also a label on which the two differ.
    fn or_better(
        self,
        other: impl FnOnce() -> Self,
        settled: bool,
        counts: &[usize],
    ) -> (Self, Option<usize>) {
        let failed = self.failed_rows(counts);
        if settled && failed == 0 {
            return (self, None);
        }
        let other = other();
        match other.failed_rows(counts) {
            fewer if fewer < failed => (other, None),
            same if same == failed && !settled => {
                let differ = |(a, b): (&Option<f64>, &Option<f64>)| {
                    a.zip(*b).is_some_and(|(a, b)| a.to_bits() != b.to_bits())
                };
                let differs = self.values.iter().zip(&other.values).position(differ);
                (self, differs)
            }
            _ => (self, None),
        }
    }

    /// Whether the failures look like faults in a column of values, and not like labels.
    fn is_nearly_whole(&self, counts: &[usize]) -> bool {
        let is_read = |value: &Option<f64>| value.is_some_and(|value| !value.is_nan());
        let read = self.values.iter().zip(counts).filter(|(value, _)| is_read(value));
        let (distinct, rows) =
            read.fold((0, 0), |(distinct, rows), (_, n)| (distinct + 1, rows + n));
        let failed = self.failed_rows(counts);
        let failed_labels = self.values.iter().filter(|value| value.is_none()).count();
        let rare = 50 * failed <= rows || (failed == 1 && rows > 1);
        rare || (distinct > FEW && (failed <= rows || failed_labels < distinct))
    }

    fn merges_long_ids(&self) -> bool {
        let long =
            || self.values.iter().flatten().filter(|v| (number::EXACT..1e40).contains(&v.abs()));
        long().map(|value| value.to_bits()).collect::<PlHashSet<_>>().len() < long().count()
    }

    /// Labels that each keep their number, for where numbers are needed, unless two share one.
    fn into_codes(self, text: Categories) -> Values {
        let pairs = self.values.iter().zip(&text.labels);
        let pairs =
            pairs.filter_map(|(value, label)| Some((value.filter(|v| !v.is_nan())?, label)));
        let mut labels: Vec<_> = pairs.map(|(value, label)| (value, label.clone())).collect();
        labels.sort_by(|a, b| a.0.total_cmp(&b.0));
        if labels.array_windows().any(|[a, b]| a.0 == b.0 || a.0.is_infinite() || b.0.is_infinite())
        {
            return Values::Text(text, None);
        }
        // Two values are the same to a fit, whether as amounts or as labels.
        if labels.len() <= 2
            && labels.iter().all(|(value, label)| self.style.show(*value) == *label)
        {
            return self.into_values(&text);
        }
        Self { style: Style::Labelled(labels), ..self }.into_values(&text)
    }

    fn into_values(self, text: &Categories) -> Values {
        let values: Vec<f64> = self.values.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        Values::Numbers(text.spread(&values, f64::NAN).collect(), self.style)
    }
}

impl Doubt {
    pub fn is_about_spelling(&self) -> bool {
        matches!(self.cause, Cause::Respelt(_))
    }

    pub fn message(&self, name: &str, text: &Categories, file_rows: &[u64]) -> String {
        let place_of = |wanted: usize| {
            let row = text.codes.iter().position(|&code| code as usize == wanted);
            format!(
                "{} in row {}",
                quoted(&text.labels[wanted]),
                file_rows[row.unwrap_or_default()]
            )
        };
        let place = place_of(self.code);
        let (column, bare) = (quoted(name), in_expression(name));
        let derive = |call: String| format!("--derive {}", typed(&format!("{bare}={call}")));
        let dated = |format| derive(format!("date({bare}, \"{format}\")"));
        let labels = format!("--categorical {} if the values are labels", typed(name));
        match self.cause {
            Cause::NotNumber => format!(
                "column {column} holds numbers, but has {place}: correct the cell, or use {} to \
                 take such cells as missing, or {labels}",
                derive(format!("number({bare})"))
            ),
            Cause::NotDate => format!(
                "column {column} holds dates or times, but has {place}: correct the cell, or use {} to take \
                 such cells as missing, or {labels}",
                derive(format!("date({bare})"))
            ),
            Cause::OpenKind => format!(
                "column {column} is stored as text, and holds {} different numbers such as \
                 {place}: use {} if they are amounts, or {labels}",
                text.labels.len(),
                derive(format!("number({bare})"))
            ),
            Cause::Respelt(other) => format!(
                "column {column} has {place} and {}, which are one number but may be two codes: \
                 use {} if they are the same, or {labels}",
                place_of(other),
                derive(format!("number({bare})"))
            ),
            Cause::OpenMark => format!(
                "column {column} has {place}, and nothing in the table shows which mark is the \
                 decimal one: use --decimal . or --decimal ,"
            ),
            Cause::OpenOrder => format!(
                "column {column} has {place}, and no date in it shows whether the day or the month \
                 comes first: use {} or {}",
                dated("%d/%m/%Y"),
                dated("%m/%d/%Y")
            ),
        }
    }
}
