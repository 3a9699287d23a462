//! Parquet files, read a column at a time so that only our own copy of the table is held whole.

use std::fs::File;

use polars::prelude::{ParallelStrategy, ParquetReader, SerReader};
use rayon::prelude::*;

use super::{Format, Options, damaged, frame, guarded, pandas};
use crate::data::limits;
use crate::data::table::Table;
use crate::error::{Context, Result, refuse};

pub(super) const FORMAT: Format = Format {
    name: "Parquet",
    extensions: &["parquet", "pq"],
    recognises: |start| start.starts_with(b"PAR1"),
    read,
};

fn read(file: File, options: &Options<'_>) -> Result<Table> {
    let reader =
        || file.try_clone().map(ParquetReader::new).or_failure(|| "cannot reopen the table".into());
    let mut first = reader()?;
    let schema = first.schema().or_input(damaged)?;
    let metadata = first.get_metadata().or_input(damaged)?.clone();
    let (rows, groups) = (metadata.num_rows, &metadata.row_groups);
    let unpacked =
        groups.iter().fold(0_u64, |sum, group| sum.saturating_add(group.total_byte_size() as u64));
    // Numbers are counted by their cells, and what exceeds those is text.
    let cells = (rows as u64).saturating_mul(8 * schema.len() as u64);
    limits::check_shape(rows, schema.len(), unpacked.saturating_sub(cells))?;
    if groups.iter().try_fold(0_usize, |sum, group| sum.checked_add(group.num_rows())) != Some(rows)
    {
        refuse!("{}: its row counts disagree", damaged());
    }

    let fields: Vec<_> = schema.iter_values().collect();
    let read_columns = |positions: &[usize]| {
        let flat = positions.iter().copied().filter(|&at| frame::is_readable(fields[at].dtype()));
        let mut reader =
            reader()?.with_projection(Some(flat.collect())).read_parallel(ParallelStrategy::None);
        reader.set_metadata(metadata.clone());
        let part = reader.finish().or_input(damaged)?;
        let column =
            |&at: &usize| frame::column_of(fields[at], part.column(&fields[at].name).ok(), rows);
        positions.iter().map(column).collect::<Result<Vec<_>>>()
    };
    // Each reader goes through the whole schema, so a wide table is read in bundles.
    let positions: Vec<usize> = (0..fields.len()).collect();
    let bundles = positions.par_chunks(fields.len() / 64 + 1);
    let bundles: Vec<_> =
        bundles.map(|bundle| guarded(|| read_columns(bundle))).collect::<Result<_>>()?;
    let mut columns = bundles.into_iter().flatten().collect();
    let record =
        metadata.key_value_metadata().iter().flatten().find(|pair| pair.key == pandas::KEY);
    pandas::apply(record.and_then(|pair| pair.value.as_deref()), &mut columns, rows);
    Ok(frame::table(columns, rows, options))
}
