//! What pandas records about a frame in a Parquet or Arrow file, and not in its columns.

use serde::Deserialize;

use crate::data::table::{Column, Purpose, Style, Values};

/// The key of the record among the file's metadata.
pub const KEY: &str = "pandas";

#[derive(Deserialize)]
struct Record {
    index_columns: Vec<Index>,
    columns: Vec<Field>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Index {
    /// The name of the column that holds it.
    Stored(String),
    /// Evenly spaced numbers, which no column holds.
    Range { name: Option<String>, start: f64, step: f64, stop: f64 },
}

#[derive(Deserialize)]
struct Field {
    field_name: Option<String>,
    pandas_type: String,
}

/// Marks the categories and the unnamed index, and adds a named index that is only described.
pub fn apply(record: Option<&str>, columns: &mut Vec<Column>, rows: usize) {
    let Some(record) = record.and_then(|json| serde_json::from_str::<Record>(json).ok()) else {
        return;
    };
    let categories = record.columns.iter().filter(|field| field.pandas_type == "categorical");
    for name in categories.filter_map(|field| field.field_name.as_ref()) {
        if let Some(column) = columns.iter_mut().find(|column| column.name == *name) {
            column.purpose = Purpose::Category;
        }
    }
    for index in record.index_columns {
        match index {
            // fastparquet's name for an index that has none.
            Index::Stored(name) if name == "index" => {
                columns.iter_mut().for_each(|column| column.unnamed |= column.name == name);
            }
            // A tool that drops rows may leave the record as it was.
            Index::Range { name: Some(name), start, step, stop }
                if ((stop - start) / step).ceil() == rows as f64
                    && columns.iter().all(|column| column.name != name) =>
            {
                let values = (0..rows).map(|row| start + step * row as f64).collect();
                columns.push(Column::new(name, Values::Numbers(values, Style::Plain)));
            }
            _ => {}
        }
    }
}
