//! Excel workbooks: checking the archive, and choosing a sheet.

mod cell;
mod markup;
mod sheet;

use std::fs::File;
use std::io::{Cursor, Read};

use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use self::markup::{Archive, HiddenWatch};
use self::sheet::Sheet;
use super::{Format, Options, damaged};
use crate::data::limits;
use crate::data::table::{Table, names};
use crate::error::{Context, Result, refuse};
use crate::finding::Kind;
use crate::words::quoted;

pub(super) const FORMAT: Format = Format {
    name: "Excel",
    extensions: &["xlsx", "xlsm"],
    recognises: |start| start.starts_with(b"PK\x03\x04"),
    read,
};

fn read(mut file: File, options: &Options<'_>) -> Result<Table> {
    limits::check_shape(0, 0, file.metadata().or_input(damaged)?.len())?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).or_input(damaged)?;
    let mut archive = ZipArchive::new(Cursor::new(&bytes[..])).or_input(damaged)?;
    let hides = check_archive(&mut archive, bytes.len() as u64)?;
    let mut book = Xlsx::new(Cursor::new(&bytes[..])).or_input(damaged)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets =
        sheets.filter(|sheet| options.sheet.is_some() || sheet.visible == SheetVisible::Visible);
    let mut sheets: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = options.sheet {
        let numbered = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let Some(name) =
            names::position(&sheets, wanted).or(numbered).and_then(|at| sheets.get(at))
        else {
            refuse!("it has no sheet {}: {}", quoted(wanted), names::suggestion(&sheets, wanted));
        };
        return Sheet::read(&mut book, &mut archive, name, hides)?.into_table(options);
    }
    // A sheet of notes often comes first.
    let mut chosen: Option<(usize, Sheet)> = None;
    for (at, name) in sheets.iter().enumerate() {
        let sheet = Sheet::read(&mut book, &mut archive, name, hides)?;
        let is_table = sheet.is_table();
        if is_table || chosen.as_ref().is_none_or(|(_, best)| sheet.size() > best.size()) {
            chosen = Some((at, sheet));
        }
        if is_table {
            break;
        }
    }
    let Some((at, sheet)) = chosen else { refuse!("it has no visible sheet") };
    let (name, mut table) = (sheets.remove(at), sheet.into_table(options)?);
    if !sheets.is_empty() {
        let sheet = Kind::Sheet { read: name, others: sheets };
        table.notes.insert(0, sheet.note().remedy("sheet", ""));
    }
    Ok(table)
}

/// Unpacks every part once, since the sizes that an archive declares may be false. Says whether
/// any of them hides something.
fn check_archive(archive: &mut Archive<'_>, size: u64) -> Result<bool> {
    if archive.index_for_name("[Content_Types].xml").is_none() {
        refuse!("it is a zip archive and not an .xlsx workbook: unpack it, or save it as .xlsx");
    }
    let (mut total, mut watch) = (0, HiddenWatch::default());
    for at in 0..archive.len() {
        let part = archive.by_index(at).or_input(damaged)?;
        let packed = part.compressed_size().min(size);
        total += limits::copy(part, &mut watch, |_| packed)?;
        limits::check_expansion(total, size)?;
    }
    limits::check_shape(0, 0, total)?;
    Ok(watch.has_seen)
}
