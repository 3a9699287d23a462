//! What a file holds, in brief, by which it can be known under any name.

use std::fs::File;
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub bytes: u64,
    pub fingerprint: String,
}

impl Contents {
    /// Reads from the start, wherever the file's other readers stand.
    pub fn of(file: &File) -> Option<Self> {
        let (mut hash, mut piece, mut bytes) = (Xxh3::new(), vec![0; 1 << 18], 0);
        while let length @ 1.. = file.read_at(&mut piece, bytes).ok()? {
            hash.update(&piece[..length]);
            bytes += length as u64;
        }
        Some(Self { bytes, fingerprint: fingerprint(&hash) })
    }
}

pub fn fingerprint(hash: &Xxh3) -> String {
    format!("{:032x}", hash.digest128())
}
