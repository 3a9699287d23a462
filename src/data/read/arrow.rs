//! Arrow IPC files, also known as Feather.

use std::fs::File;

use polars::prelude::{IpcReader, SerReader};

use super::{Format, Options, damaged, frame};
use crate::data::table::Table;
use crate::error::{Context, Result};

pub(super) const FORMAT: Format = Format {
    name: "Arrow",
    extensions: &["arrow", "feather", "ipc"],
    recognises: |start| start.starts_with(b"ARROW1"),
    read,
};

fn read(file: File, options: &Options<'_>) -> Result<Table> {
    frame::read(IpcReader::new(file).set_rechunk(false).finish().or_input(damaged)?, options)
}
