//! Runs side by side as CSV: a line for each figure, in full precision, under its key in the JSON.

use std::collections::HashMap;

use serde_json::Value;

use crate::error::{Context, Result};
use crate::report::rows::spreadsheet_text;
use crate::report::{Report, json};

/// The JSON's keys that the table holds, in its order.
const KEYS: &str = "run name table outcome treatment treated control instruments model learner \
    theta se ci p_value level n clusters cluster weights where gamma penalty plain ols raw_gap \
    r2_outcome r2_treatment clipped first_stage sensitivity groups design truth trials dml cdml \
    paired_difference paired_difference_se paired_error_difference paired_error_difference_se \
    coordinated_share features seed gamma_caveat failed_checks warnings";

/// The keys that come first within a nested object.
const LEADING: [&str; 6] = ["column", "group", "feature", "theta", "se", "ci"];

pub fn write(reports: &[Report]) -> Result<String> {
    let runs: Vec<Value> = reports.iter().map(json).collect();
    let mut lines: Vec<Vec<String>> = Vec::new();
    let mut line_of = HashMap::new();
    for key in KEYS.split(' ') {
        for (column, run) in runs.iter().enumerate() {
            flatten(key, &run[key], &mut |path, cell| {
                let line = *line_of.entry(path.to_owned()).or_insert_with(|| {
                    lines.push([vec![path.to_owned()], vec![String::new(); runs.len()]].concat());
                    lines.len() - 1
                });
                lines[line][column + 1] = cell;
            });
        }
    }
    let failed = || "the table cannot be written as CSV".to_owned();
    let mut writer = csv::Writer::from_writer(Vec::new());
    lines.iter().try_for_each(|line| writer.write_record(line)).or_failure(failed)?;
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
