//! Runs side by side as CSV: a line for each figure, in full precision, under its key in the JSON.

use std::collections::HashMap;

use serde_json::Value;

use crate::error::{Context, Result};
use crate::report::rows::spreadsheet_text;
use crate::report::{Report, figures};

/// The keys that come first within a nested object.
const LEADING: [&str; 6] = ["column", "group", "feature", "theta", "se", "ci"];

#[derive(Clone, Default)]
pub enum Entry {
    #[default]
    Empty,
    /// It may be the user's own.
    Text(String),
    /// A number or a truth, as JSON writes it, or an infinite end of an interval.
    Plain(String),
}

pub fn write(reports: &[Report]) -> Result<String> {
    let text = |entry| match entry {
        Entry::Empty => String::new(),
        Entry::Text(text) => spreadsheet_text(&text).into(),
        Entry::Plain(text) => text,
    };
    let failed = || "the table cannot be written as CSV".to_owned();
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in lines(reports) {
        writer.write_record(line.into_iter().map(text)).or_failure(failed)?;
    }
    String::from_utf8(writer.into_inner().or_failure(failed)?).or_failure(failed)
}

/// Each holds a key, and then an entry for each run.
pub fn lines(reports: &[Report]) -> Vec<Vec<Entry>> {
    // Lines are ranked by their key, so that its parts stay together whichever run brings them.
    let (mut ranks, mut line_of) = (HashMap::new(), HashMap::new());
    let mut lines: Vec<(usize, Vec<Entry>)> = Vec::new();
    for (report, column) in reports.iter().zip(1..) {
        for (key, value) in figures::run(report).main_values() {
            let next = ranks.len();
            let rank = *ranks.entry(key.to_owned()).or_insert(next);
            flatten(key, value, &mut |path, cell| {
                let line = *line_of.entry(path.to_owned()).or_insert_with(|| {
                    let cells = vec![Entry::Empty; reports.len()];
                    lines.push((rank, [vec![Entry::Text(path.into())], cells].concat()));
                    lines.len() - 1
                });
                lines[line].1[column] = cell;
            });
        }
    }
    lines.sort_by_key(|(rank, _)| *rank);
    lines.into_iter().map(|(_, line)| line).collect()
}

fn flatten(path: &str, value: &Value, put: &mut dyn FnMut(&str, Entry)) {
    match value {
        Value::Null => {}
        Value::String(text) => put(path, Entry::Text(text.clone())),
        Value::Bool(_) | Value::Number(_) => put(path, Entry::Plain(value.to_string())),
        Value::Object(entries) => {
            let mut entries: Vec<_> = entries.iter().collect();
            entries
                .sort_by_key(|(key, _)| LEADING.iter().take_while(|first| *first != key).count());
            entries.iter().for_each(|(key, value)| flatten(&format!("{path}.{key}"), value, put));
        }
        Value::Array(items) => match &items[..] {
            [Value::String(_), ..] => {
                // Not joined by semicolons, where some spreadsheets would start another cell.
                let texts: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
                put(path, Entry::Text(texts.join(" | ")));
            }
            [low @ (Value::Number(_) | Value::Null), high] => {
                for (end, value, infinite) in [("low", low, "-Inf"), ("high", high, "Inf")] {
                    let cell = if value.is_null() { infinite.into() } else { value.to_string() };
                    put(&format!("{path}_{end}"), Entry::Plain(cell));
                }
            }
            _ => {
                let numbered = items.iter().zip(1..);
                numbered.for_each(|(item, number)| flatten(&format!("{path}.{number}"), item, put));
            }
        },
    }
}
