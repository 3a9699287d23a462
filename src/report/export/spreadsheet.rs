//! Runs side by side as CSV: a line for each figure, in full precision, under its key in the JSON.

use polars::prelude::PlIndexMap;
use serde_json::Value;

use crate::error::{Context, Result};
use crate::report::rows::spreadsheet_text;
use crate::report::{Report, figures};

/// The keys that come first within a nested object.
const LEADING: [&str; 6] = ["column", "group", "feature", "theta", "se", "ci"];

pub fn write(reports: &[Report]) -> Result<String> {
    // Each key's lines stay together, whichever run brings them.
    let mut keys: PlIndexMap<String, PlIndexMap<String, Vec<String>>> = Default::default();
    for (column, report) in reports.iter().enumerate() {
        for (key, value) in figures::run(report).main_values() {
            let lines = keys.entry(key.into()).or_default();
            flatten(key, value, &mut |path, cell| {
                let empty = || vec![String::new(); reports.len()];
                lines.entry(path.into()).or_insert_with(empty)[column] = cell;
            });
        }
    }
    let failed = || "the table cannot be written as CSV".to_owned();
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (path, cells) in keys.values().flatten() {
        writer.write_record([path].into_iter().chain(cells)).or_failure(failed)?;
    }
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
