//! Turns polars's typed columns into ours.

use polars::prelude::{
    ArrowDataType, ArrowField, Column as Typed, DataFrame, DataType, PolarsResult, TimeUnit,
};
use rayon::prelude::*;

use super::{Options, damaged, named};
use crate::data::cells::date::DAY_MILLISECONDS;
use crate::data::cells::number::{Convention, EXACT};
use crate::data::limits;
use crate::data::table::{Column, Conventions, Purpose, Strings, Style, Table, Values};
use crate::error::{Context, Result, refuse};
use crate::words::quoted;

pub fn from_frame(name: &str, frame: DataFrame) -> Result<Table> {
    named(name, read(frame, &Options::default()))
}

pub fn from_columns(name: &str, columns: &[(&str, &[f64])]) -> Result<Table> {
    let rows = columns.first().map_or(0, |(_, values)| values.len());
    if let Some((other, values)) = columns.iter().find(|(_, values)| values.len() != rows) {
        refuse!("column {} has {} rows, and the first has {rows}", quoted(other), values.len());
    }
    let column = |&(name, values): &(&str, &[f64])| {
        Column::new(name, Values::Numbers(values.to_vec(), Style::Plain))
    };
    let checked = limits::check_shape(rows, columns.len(), 0);
    named(
        name,
        checked.map(|()| table(columns.iter().map(column).collect(), rows, &Options::default())),
    )
}

fn read(frame: DataFrame, options: &Options<'_>) -> Result<Table> {
    let rows = frame.height();
    limits::check_shape(rows, frame.width(), 0)?;
    let columns =
        frame.into_columns().into_par_iter().map(|typed| super::guarded(|| column(&typed)));
    Ok(table(columns.collect::<Result<_>>()?, rows, options))
}

/// A table from a format that has no header row, so that its rows count from one.
pub(super) fn table(columns: Vec<Column>, rows: usize, options: &Options<'_>) -> Table {
    let labels = columns.iter().filter_map(|column| match &column.values {
        Values::Text(text, _) => Some(text.labels.iter().take(100).map(String::as_str)),
        _ => None,
    });
    let convention = options.convention.unwrap_or(Convention::LikelyPoint);
    let decimal = convention.in_view_of(labels.flatten());
    let conventions = Conventions { decimal, strings: Strings::Typed };
    Table::new(columns, (1..=rows as u64).collect(), conventions, Vec::new())
}

fn column(typed: &Typed) -> Result<Column> {
    let name = typed.name().as_str();
    let values = values(typed).or_input(|| format!("column {} cannot be read", quoted(name)))?;
    let is_category = matches!(typed.dtype(), DataType::Categorical(..) | DataType::Enum(..));
    let purpose = if is_category { Purpose::Category } else { Purpose::Data };
    Ok(Column { purpose, ..Column::new(name, values) })
}

fn values(typed: &Typed) -> PolarsResult<Values> {
    let in_units = |per_unit: f64, style| {
        let mut values = floats(&typed.to_physical_repr())?;
        values.iter_mut().for_each(|value| *value /= per_unit);
        Ok(Values::Numbers(values, style))
    };
    let per_millisecond = |unit: &TimeUnit| match unit {
        TimeUnit::Milliseconds => 1.0,
        TimeUnit::Microseconds => 1e3,
        TimeUnit::Nanoseconds => 1e6,
    };
    match typed.dtype() {
        DataType::Boolean => in_units(1.0, Style::boolean("false", "true")),
        DataType::Date => in_units(1.0, Style::Date),
        DataType::Datetime(unit, _) => {
            in_units(DAY_MILLISECONDS * per_millisecond(unit), Style::Date)
        }
        DataType::Duration(unit) => {
            in_units(DAY_MILLISECONDS * per_millisecond(unit), Style::Plain)
        }
        DataType::Time => in_units(DAY_MILLISECONDS * 1e6, Style::Time),
        DataType::String | DataType::Categorical(..) | DataType::Enum(..) => text(typed),
        // Older writers store text without saying that it is text. Other bytes are ids.
        DataType::Binary => {
            let cells = typed.binary()?.iter().map(Option::unwrap_or_default).map(|cell| {
                str::from_utf8(cell).map_or_else(|_| cell.escape_ascii().to_string(), str::to_owned)
            });
            Ok(Values::Text(cells.collect(), None))
        }
        kind if kind.is_primitive_numeric() || kind.is_decimal() || kind.is_null() => {
            let values = floats(typed)?;
            if !kind.is_float() && values.iter().any(|value| value.abs() >= EXACT) {
                return text(typed);
            }
            Ok(Values::Numbers(values, Style::Plain))
        }
        _ => Ok(UNUSABLE),
    }
}

const UNUSABLE: Values = Values::Unusable("values of a type that is not read");

/// Whether a file's column is worth asking polars for. It fails on some other types.
pub(super) fn is_readable(kind: &ArrowDataType) -> bool {
    match kind {
        ArrowDataType::Dictionary(_, values, _) => is_readable(values),
        ArrowDataType::Float16 | ArrowDataType::Decimal256(..) | ArrowDataType::Extension(_) => {
            false
        }
        other => !other.is_nested(),
    }
}

/// A file's column, from the readable ones among its neighbours.
pub(super) fn column_of(field: &ArrowField, read: Option<&Typed>, rows: usize) -> Result<Column> {
    match read {
        Some(typed) if typed.len() == rows => column(typed),
        Some(_) => refuse!("{}: its columns differ in length", damaged()),
        None => Ok(Column::new(field.name.as_str(), UNUSABLE)),
    }
}

fn text(typed: &Typed) -> PolarsResult<Values> {
    let cells = typed.cast(&DataType::String)?;
    Ok(Values::Text(cells.str()?.iter().map(Option::unwrap_or_default).collect(), None))
}

fn floats(typed: &Typed) -> PolarsResult<Vec<f64>> {
    // Past 32 MB glibc maps a block by itself, and so gives it back to the system when it is freed.
    // Long columns would otherwise stay resident beside the matrix that replaces them.
    let mut values =
        Vec::with_capacity(typed.len().max(if typed.len() > 50_000 { 1 << 22 } else { 0 }));
    for chunk in typed.cast(&DataType::Float64)?.f64()?.downcast_iter() {
        match chunk.validity() {
            None => values.extend_from_slice(chunk.values()),
            Some(_) => values.extend(chunk.iter().map(|value| value.copied().unwrap_or(f64::NAN))),
        }
    }
    values.shrink_to_fit();
    Ok(values)
}
