//! Knows the row labels that pandas and R save beside a table.
//!
//! They are no measurement, even where they repeat, as they do in frames that were joined. In a
//! sorted frame they rank the outcome, and would soak up the effect.

use super::column::{Column, Style, Values};

/// Whether the name is one that pandas or dask gives to an index that has none.
pub fn is_placeholder(name: &str) -> bool {
    ["Unnamed: ", "__index_level_", "__null_dask_index__"].iter().any(|own| name.starts_with(own))
}

/// Years, dates and the names of groups are data, even in an index that has no name.
pub fn holds_row_labels(column: &Column, position: usize) -> bool {
    let is_hidden = column.unnamed && column.name.contains("index");
    let is_unnamed = is_hidden || is_placeholder(&column.name) || (column.unnamed && position == 0);
    // What reset_index, to_stata and read.csv call it. An amount may have such a name too.
    if !is_unnamed && !["index", "level_0", "X", "...1"].contains(&&*column.name) {
        return false;
    }
    match &column.values {
        Values::Text(text, None) => is_hidden && 4 * text.labels.len() > text.codes.len(),
        Values::Numbers(values, Style::Plain) => {
            let is_whole = values.iter().all(|&value| value >= 0.0 && value.fract() == 0.0);
            if !is_whole || values.iter().all(|value| (1800.0..=2100.0).contains(value)) {
                return false;
            }
            let mut sorted = values.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            let counts: Vec<usize> = sorted.chunk_by(f64::eq).map(<[f64]>::len).collect();
            // Frames that each count from the start, shuffled; or in order, perhaps with gaps.
            let is_stack = counts.is_sorted_by(|a, b| a >= b)
                && sorted.last().is_some_and(|&last| last <= counts.len() as f64);
            let rises = values.array_windows().filter(|[a, b]| a < b).count();
            let counts_rows =
                counts.len() < values.len() && (is_stack || 10 * rises > 9 * values.len());
            is_hidden || (counts.len() > 20 && (is_unnamed || counts_rows))
        }
        _ => false,
    }
}
