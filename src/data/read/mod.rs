//! Reads a file of any supported format into a table.

mod arrow;
mod delimited;
mod excel;
mod frame;
mod layout;
mod pandas;
mod parquet;
mod source;
mod stata;

use std::cell::Cell;
use std::fs::File;
use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

pub use frame::{from_columns, from_frame};

use super::cells::number::Convention;
use super::samples::Sample;
use super::table::Table;
use crate::error::{Error, Result, refuse};
use crate::spec::{DataSpec, HiddenRows};

struct Format {
    name: &'static str,
    extensions: &'static [&'static str],
    /// Decides by the file's first bytes.
    recognises: fn(&[u8]) -> bool,
    read: fn(File, &Options<'_>) -> Result<Table>,
}

/// Text comes last, because anything could be text.
const FORMATS: [Format; 5] =
    [parquet::FORMAT, arrow::FORMAT, stata::FORMAT, excel::FORMAT, delimited::FORMAT];

/// The first bytes of formats that people bring and that are not read.
const FOREIGN: [(&[u8], &str); 9] = [
    (b"\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password"),
    (b"$FL", "an SPSS file"),
    (b"\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60", "a SAS file"),
    (b"X\n\0\0\0", "an R data file"),
    (b"RDX", "an R data file"),
    (b"\xff\xff\xff\xff", "an Arrow stream, not an Arrow file"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd, where only gzip is read"),
    (b"\xfd7zXZ", "packed with xz, where only gzip is read"),
    (b"BZh9", "packed with bzip2, where only gzip is read"),
];

#[derive(Default)]
struct Options<'a> {
    sheet: Option<&'a str>,
    hidden_rows: Option<HiddenRows>,
    /// From `--decimal`.
    convention: Option<Convention>,
}

pub fn is_table(path: &Path) -> bool {
    claimed_format(path).is_some()
}

fn claimed_format(path: &Path) -> Option<&'static Format> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let (_, extension) = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?;
    FORMATS.iter().find(|format| format.extensions.contains(&extension))
}

pub fn open(spec: &DataSpec) -> Result<Table> {
    let path = &spec.file;
    let options = Options {
        sheet: spec.sheet.as_deref(),
        hidden_rows: spec.hidden_rows,
        convention: Convention::given(spec.decimal)?,
    };
    if let Some(sample) = Sample::at(path)? {
        let table = delimited::read(Cursor::new(sample.csv), &options);
        return named(&format!("{}.csv", sample.name), table);
    }
    if path.as_os_str().is_empty() {
        refuse!("no table is chosen: name its file");
    }
    let name = match path.file_name() {
        _ if path == Path::new("-") => "standard input".into(),
        name => name.unwrap_or(path.as_os_str()).to_string_lossy(),
    };
    let file = source::open(path)?;
    let unpacked = source::unpack(file);
    named(
        &name,
        unpacked.and_then(|(file, piped)| Ok(Table { piped, ..read(file, path, &options)? })),
    )
}

fn read(file: File, path: &Path, options: &Options<'_>) -> Result<Table> {
    let start = source::start(&file)?;
    if start.is_empty() {
        refuse!("it is empty");
    }
    if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        refuse!("it is {what}: save it as CSV, Parquet, Stata or .xlsx");
    }
    let format = FORMATS.iter().find(|format| (format.recognises)(&start));
    let format = format.unwrap_or(&delimited::FORMAT);
    if let Some(claimed) = claimed_format(path)
        && format.name == delimited::FORMAT.name
        && claimed.name != format.name
    {
        refuse!("it does not start as {} files do: it is damaged, or misnamed", claimed.name);
    }
    if options.sheet.is_some() && format.name != excel::FORMAT.name {
        refuse!("--sheet is for Excel workbooks, and this is a {} file", format.name);
    }
    guarded(|| (format.read)(file, options))
}

/// Puts the name on the table, or on the reason that there is none.
fn named(name: &str, table: Result<Table>) -> Result<Table> {
    let table = table.and_then(|table| {
        if table.rows() == 0 || table.columns.is_empty() {
            refuse!("it has no rows of data");
        }
        Ok(Table { name: name.into(), ..table })
    });
    table.map_err(|error| match error {
        Error::Input(cause) => Error::Input(format!("cannot read {name}: {cause}")),
        other => other,
    })
}

fn damaged() -> String {
    "it is damaged or cut short".into()
}

/// Turns a panic on this thread into a refusal, as polars panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static MUTE: Once = Once::new();
    MUTE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                report(info);
            }
        }));
    });
    let before = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.set(before);
    result.unwrap_or_else(|_| Err(Error::Input(damaged() + ", or uses a feature that is not read")))
}
