//! Reads held-out predictions that were made elsewhere, and matches them to a design's rows.

use std::collections::HashMap;
use std::path::Path;

use super::cells::number;
use super::table::{Table, names};
use crate::design::{Design, MOST_FOLDS, Supplied, renumbered};
use crate::error::{Result, refuse};
use crate::numeric::variance;
use crate::spec::DataSpec;
use crate::words::{counted, quoted};

/// One for each repeat in the file. `wanted` has the heading of each nuisance's column, and whether
/// that holds probabilities.
pub fn read(file: &Path, design: &Design, wanted: &[(String, bool)]) -> Result<Vec<Supplied>> {
    let table = super::open(&DataSpec { file: file.into(), ..DataSpec::default() })?;
    let required = |name: &str, what: &str| match numbers(&table, name)? {
        Some(values) => Ok(values),
        None => refuse!("it has no column {}, for {what}, as --predictions writes", quoted(name)),
    };
    let rows = required("row", "each row's number in the table")?;
    let folds = required("fold", "the fold that each row was held out in")?;
    let mut predicted = Vec::new();
    for (name, is_probability) in wanted {
        let values = required(name, "predictions that this model needs")?;
        if let Some(at) = values.iter().position(|p| *is_probability && !(0.0..=1.0).contains(p)) {
            let (value, row) = (number::show(values[at]), table.file_rows[at]);
            refuse!("{name} is {value} in its row {row}, and a probability must be from 0 to 1");
        }
        predicted.push(values);
    }
    let repeats = numbers(&table, "repeat")?;
    let mut by_repeat: Vec<usize> = (0..table.rows()).collect();
    let repeat = |line: usize| repeats.map_or(1.0, |all| all[line]);
    by_repeat.sort_by(|&a, &b| repeat(a).total_cmp(&repeat(b)));

    let place_of: HashMap<u64, usize> = design.file_rows.iter().copied().zip(0..).collect();
    let mut supplied = Vec::new();
    for own in by_repeat.chunk_by(|&a, &b| repeat(a) == repeat(b)) {
        let within = repeats.map_or_default(|all| format!(" in repeat {}", all[own[0]]));
        let lines =
            in_design_order(design, &place_of, own.iter().map(|&at| (at, rows[at])), &within)?;
        check_same_rows(&table, design, &lines)?;
        if let Some(odd) =
            lines.iter().map(|&at| folds[at]).find(|&fold| fold != f64::from(fold as u32))
        {
            refuse!("a fold must be a whole number from 0 up, and one is {}", number::show(odd));
        }
        let (folds, count) = renumbered(lines.iter().map(|&at| folds[at] as u32).collect());
        if !(2..=MOST_FOLDS).contains(&count) {
            refuse!(
                "it has {}{within}, and there must be from 2 to {MOST_FOLDS}: predict each fold \
                 with a model that learned from the others",
                counted(count, "fold")
            );
        }
        let pick = |all: &&[f64]| lines.iter().map(|&at| all[at]).collect();
        supplied.push(Supplied { folds, values: predicted.iter().map(pick).collect() });
    }
    if supplied.is_empty() {
        refuse!("it has no rows");
    }
    Ok(supplied)
}

/// A column that has a number on every line, if the file has the column.
fn numbers<'a>(table: &'a Table, name: &str) -> Result<Option<&'a [f64]>> {
    let Some(at) = names::position(&table.names(), name) else { return Ok(None) };
    let column = &table.columns[at];
    column.check_doubt(&table.file_rows)?;
    let Ok(values) = column.numbers(&table.file_rows) else {
        refuse!("column {} holds text, where numbers are needed", quoted(name));
    };
    match values.iter().position(|value| !value.is_finite()) {
        Some(at) => refuse!("{name} is missing or infinite in its row {}", table.file_rows[at]),
        None => Ok(Some(values)),
    }
}

/// The line for each row of the design, from each of one repeat's lines with the row that it names.
fn in_design_order(
    design: &Design,
    place_of: &HashMap<u64, usize>,
    named: impl Iterator<Item = (usize, f64)>,
    within: &str,
) -> Result<Vec<usize>> {
    let numbering = || {
        let (first, last) = (design.file_rows[0], design.file_rows[design.rows() - 1]);
        let rows = counted(design.rows(), "row");
        format!("The fit uses {rows}, which --predictions numbers from {first} to {last}")
    };
    let mut lines = vec![None; design.rows()];
    for (line, row) in named {
        let Some(&place) = place_of.get(&(row as u64)).filter(|_| row.fract() == 0.0) else {
            refuse!("it predicts row {row}, which this fit does not use. {}", numbering());
        };
        if lines[place].replace(line).is_some() {
            refuse!("it predicts row {row} twice{within}: give each split its own repeat");
        }
    }
    match lines.iter().position(Option::is_none) {
        Some(first) => refuse!(
            "it lacks {}{within}, the first of them row {}. {}",
            counted(lines.iter().filter(|line| line.is_none()).count(), "row"),
            design.file_rows[first],
            numbering()
        ),
        None => Ok(lines.into_iter().flatten().collect()),
    }
}

/// Where the file repeats the treatment or the outcome, they show whether its rows are the table's.
fn check_same_rows(table: &Table, design: &Design, lines: &[usize]) -> Result<()> {
    for (name, own) in [("treatment", &design.treatment), ("outcome", &design.outcome)] {
        let Some(theirs) = numbers(table, name)? else { continue };
        // Another program may have rounded them.
        let slack = 0.01 * variance(own).sqrt();
        let differs =
            |&row: &usize| (theirs[lines[row]] - own[row]).abs() > slack + 1e-6 * own[row].abs();
        if let Some(row) = (0..own.len()).find(differs) {
            refuse!(
                "it gives row {} the {name} {}, where the table has {}: it was made for other \
                 columns, or for rows in another order",
                design.file_rows[row],
                number::show(theirs[lines[row]]),
                number::show(own[row])
            );
        }
    }
    Ok(())
}
