//! Arrow IPC files, also known as Feather.

use std::fs::File;
use std::io::Seek;

use polars::prelude::{IpcReader, SerReader};

use super::{Format, Options, damaged, frame};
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
    let columns = shape.schema().or_input(damaged)?.len();
    limits::check_shape(shape.finish().or_input(damaged)?.height(), columns, 0)?;
    file.rewind().or_input(damaged)?;
    frame::read(IpcReader::new(file).set_rechunk(false).finish().or_input(damaged)?, options)
}
