//! Turns a path, a pipe or a gzip archive into a plain file that can be read more than once.

use std::fs::{self, File};
use std::io::{self, BufReader, IsTerminal, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::data::table::names;
use crate::data::{Contents, limits};
use crate::error::{Context, Result, refuse};
use crate::words::quoted;

pub fn open(path: &Path) -> Result<File> {
    let shown = path.display();
    if path == Path::new("-") {
        if io::stdin().is_terminal() {
            refuse!("- reads the table from standard input, and nothing is piped into it");
        }
        let input = io::stdin().as_fd().try_clone_to_owned();
        return input.map(File::from).or_input(|| "cannot read standard input".into());
    }
    match fs::metadata(path).map(|found| found.file_type()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            refuse!("there is no file {shown}{}", near_miss(path).unwrap_or_default())
        }
        Ok(kind) if kind.is_dir() => refuse!("{shown} is a folder: name one file in it"),
        Ok(kind) if kind.is_char_device() => refuse!("{shown} is a device, not a table"),
        _ => File::open(path).or_input(|| format!("cannot open {shown}")),
    }
}

fn near_miss(path: &Path) -> Option<String> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let entries = fs::read_dir(folder.unwrap_or(Path::new("."))).ok()?.flatten().take(10_000);
    let tables = entries.filter(|entry| super::is_table(&entry.path()));
    let tables: Vec<String> =
        tables.map(|entry| entry.file_name().to_string_lossy().into()).collect();
    let near = names::near_misses(&tables, &path.file_name()?.to_string_lossy());
    Some(format!(
        ": did you mean {}?",
        quoted(&path.with_file_name(near.first()?).to_string_lossy())
    ))
}

/// Also returns what came through a pipe.
pub fn unpack(mut file: File) -> Result<(File, Option<Contents>)> {
    let facts = file.metadata().or_input(|| "its size is unknown".into())?;
    limits::check_expansion(facts.len(), facts.len())?;
    let mut piped = None;
    if !facts.is_file() {
        file = spool(file, |_| u64::MAX)?;
        piped = Contents::of(&file);
    }
    if start(&file)?.starts_with(b"\x1f\x8b") {
        let packed = |text: &MultiGzDecoder<BufReader<File>>| {
            text.get_ref().get_ref().stream_position().unwrap_or(u64::MAX)
        };
        file = spool(MultiGzDecoder::new(BufReader::new(file)), packed)?;
    }
    Ok((file, piped))
}

/// The copy has no name, so it is gone when the process is, however that ends.
fn spool<R: Read>(from: R, packed: impl Fn(&R) -> u64) -> Result<File> {
    let mut copy = tempfile::tempfile().or_failure(limits::no_room)?;
    limits::copy(from, &mut copy, packed)?;
    copy.rewind().or_failure(limits::no_room)?;
    Ok(copy)
}

/// The first bytes, which tell the format.
pub fn start(file: &File) -> Result<Vec<u8>> {
    let mut bytes = [0; 16];
    let length = file.read_at(&mut bytes, 0).or_input(super::damaged)?;
    Ok(bytes[..length].to_vec())
}
