//! The fingerprint of the file that a run's rows came from.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    bytes: u64,
    /// Unix seconds and nanoseconds. Unlike the modification time, no program can set it back.
    changed: (i64, i64),
    fingerprint: String,
}

impl Source {
    /// `None` for what cannot be read twice, such as a pipe.
    pub fn of(path: &Path) -> Option<Self> {
        let is_inherited = ["-", "/dev/stdin", "/dev/fd"].iter().any(|name| path.starts_with(name));
        let file = fs::metadata(path).ok().filter(|file| file.is_file() && !is_inherited)?;
        let fingerprint = fingerprint_file(path).ok()?;
        Some(Self { bytes: file.len(), changed: (file.ctime(), file.ctime_nsec()), fingerprint })
    }

    /// How the file now differs, if it does.
    pub fn change(&self, path: &Path) -> Option<&'static str> {
        let Ok(file) = fs::metadata(path) else { return Some("has been moved or deleted") };
        let same = file.len() == self.bytes
            && ((file.ctime(), file.ctime_nsec()) == self.changed
                || Self::of(path).is_some_and(|now| now.fingerprint == self.fingerprint));
        (!same).then_some("has changed")
    }
}

pub fn fingerprint(hash: &Xxh3) -> String {
    format!("{:032x}", hash.digest128())
}

pub fn fingerprint_file(path: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let mut hash = Xxh3::new();
    while let piece @ [_, ..] = file.fill_buf()? {
        hash.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Ok(fingerprint(&hash))
}
