//! Runs side by side as CSV: a line for each figure, in full precision, under its key in the JSON.

use std::collections::HashMap;

use serde_json::Value;

use crate::error::{Context, Result};
use crate::report::rows::spreadsheet_text;
use crate::report::{Report, figures};

/// The keys that come first within a nested object.
const LEADING: [&str; 6] = ["column", "group", "feature", "theta", "se", "ci"];

pub fn write(reports: &[Report]) -> Result<String> {
    // Lines are ranked by their key, so that its parts stay together whichever run brings them.
    let (mut ranks, mut line_of) = (HashMap::new(), HashMap::new());
    let mut lines: Vec<(usize, Vec<String>)> = Vec::new();
    for (report, column) in reports.iter().zip(1..) {
        for (key, value) in figures::run(report).main_values() {
            let next = ranks.len();
            let rank = *ranks.entry(key.to_owned()).or_insert(next);
            flatten(key, value, &mut |path, cell| {
                let line = *line_of.entry(path.to_owned()).or_insert_with(|| {
                    let cells = vec![String::new(); reports.len()];
                    lines.push((rank, [vec![path.to_owned()], cells].concat()));
                    lines.len() - 1
                });
                lines[line].1[column] = cell;
            });
        }
    }
    lines.sort_by_key(|(rank, _)| *rank);
    let failed = || "the table cannot be written as CSV".to_owned();
    let mut writer = csv::Writer::from_writer(Vec::new());
    lines.iter().try_for_each(|(_, line)| writer.write_record(line)).or_failure(failed)?;
    String::from_utf8(writer.into_inner().or_failure(failed)?).or_failure(failed)
}

fn flatten(path: &str, value: &Value, put: &mut dyn FnMut(&str, String)) {
    match value {
        Value::Null => {}
        Value::String(text) => put(path, spreadsheet_text(text).into()),
        Value::Bool(_) | Value::Number(_) => put(path, value.to_string()),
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
                put(path, spreadsheet_text(&texts.join(" | ")).into());
            }
            [low @ (Value::Number(_) | Value::Null), high] => {
                for (end, value, infinite) in [("low", low, "-Inf"), ("high", high, "Inf")] {
                    let cell = if value.is_null() { infinite.into() } else { value.to_string() };
                    put(&format!("{path}_{end}"), cell);
                }
            }
            _ => {
                let numbered = items.iter().zip(1..);
                numbered.for_each(|(item, number)| flatten(&format!("{path}.{number}"), item, put));
            }
        },
    }
}
