//! A sweep's own files: the layout of its fits, and each distinct set of their rows.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use super::host::FolderHost;
use super::run::ROWS;
use super::{Run, files, snapshot};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::job::sweep::Shelf;
use crate::spec::Layout;

pub const LAYOUT: &str = "sweep.json";

fn rows_file(fingerprint: &str) -> String {
    format!("{ROWS}-{fingerprint}")
}

/// Fills the folder of a new sweep.
pub struct ShelfWriter<'a> {
    folder: &'a Path,
    /// Where the store shares rows among its runs.
    shared: &'a Path,
    kept: Mutex<HashSet<String>>,
}

impl<'a> ShelfWriter<'a> {
    pub fn new(folder: &'a Path, shared: &'a Path) -> Self {
        Self { folder, shared, kept: Mutex::default() }
    }

    /// Gives their fingerprint.
    pub fn keep_rows(&self, design: &Design) -> Result<String> {
        // One at a time, so that equal rows are written once.
        let mut kept = self.kept.lock().unwrap();
        let rows = snapshot::write(design, self.shared)?;
        if kept.insert(rows.fingerprint.clone()) {
            rows.place(&self.folder.join(rows_file(&rows.fingerprint)))?;
        }
        Ok(rows.fingerprint)
    }

    pub fn keep_layout(&self, layout: &Layout) -> Result<()> {
        files::replace(&self.folder.join(LAYOUT), &[&files::to_json(layout)?])
    }
}

impl Run {
    pub(super) fn layout(&self) -> Result<Layout> {
        let (id, path) = (self.id(), self.path(LAYOUT));
        let damaged = || format!("run {id} is damaged: cannot read {}", path.display());
        files::read_json(&path).ok_or_else(|| Error::Failure(damaged()))
    }
}

pub struct FolderShelf<'a> {
    run: &'a Run,
    host: &'a FolderHost<'a>,
    layout: OnceLock<Result<Layout>>,
}

impl<'a> FolderShelf<'a> {
    /// Touches no file until it is used.
    pub fn new(run: &'a Run, host: &'a FolderHost<'a>) -> Self {
        Self { run, host, layout: OnceLock::new() }
    }
}

impl Shelf for FolderShelf<'_> {
    fn layout(&self) -> Result<&Layout> {
        self.layout.get_or_init(|| self.run.layout()).as_ref().map_err(Error::clone)
    }

    fn rows(&self, fingerprint: &str) -> Result<Design> {
        snapshot::load(&self.run.path(&rows_file(fingerprint)), fingerprint)
    }

    fn clear(&self, prefix: &str) {
        if self.run.confirm().is_ok() {
            self.host.checkpoints.clear(prefix);
        }
    }
}
