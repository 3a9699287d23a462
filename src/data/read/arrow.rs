//! Arrow IPC files, also known as Feather.

use std::fs::File;
use std::io::Seek;

use polars::prelude::{IpcReader, SerReader};
use rayon::prelude::*;

use super::{Format, Options, damaged, frame, guarded, pandas};
use crate::data::limits;
use crate::data::table::Table;
use crate::error::{Context, Result};

pub(super) const FORMAT: Format = Format {
    name: "Arrow",
    extensions: &["arrow", "feather", "ipc"],
    recognises: |start| start.starts_with(b"ARROW1"),
    read,
};

fn read(mut file: File, options: &Options<'_>) -> Result<Table> {
    // With no columns asked for, only the batches' headers are read.
    let mut shape = IpcReader::new(&mut file).with_projection(Some(Vec::new()));
    let schema = shape.schema().or_input(damaged)?;
    let metadata = shape.custom_metadata().or_input(damaged)?.unwrap_or_default();
    let rows = shape.finish().or_input(damaged)?.height();
    limits::check_shape(rows, schema.len(), 0)?;
    file.rewind().or_input(damaged)?;

    let fields: Vec<_> = schema.iter_values().collect();
    let readable = (0..fields.len()).filter(|&at| frame::is_readable(fields[at].dtype()));
    let reader = IpcReader::new(file).with_projection(Some(readable.collect())).set_rechunk(false);
    let mut found = reader.finish().or_input(damaged)?.into_columns().into_iter().peekable();
    // Each of polars's columns is freed as soon as it is converted.
    let pairs: Vec<_> = fields
        .into_iter()
        .map(|field| (field, found.next_if(|next| *next.name() == field.name)))
        .collect();
    let columns = pairs
        .into_par_iter()
        .map(|(field, typed)| guarded(|| frame::column_of(field, typed.as_ref(), rows)));
    let mut columns = columns.collect::<Result<_>>()?;
    pandas::apply(metadata.get(pandas::KEY).map(|record| record.as_str()), &mut columns, rows);
    Ok(frame::table(columns, rows, options))
}
