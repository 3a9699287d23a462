//! What a run was asked to do, written once when it is made.

use std::fs;

use serde::{Deserialize, Serialize};

use super::Run;
use super::run::RECORD;
use super::source::Source;
use crate::design::Description;
use crate::error::{Context, Result, refuse};
use crate::spec::Spec;

/// The newest run format that this release reads, and the one that it writes.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// The release that made the run.
    pub version: String,
    /// Unix seconds.
    pub created: i64,
    /// Has a file of its own, since it alone can change.
    #[serde(skip)]
    pub name: Option<String>,
    pub spec: Spec,
    pub description: Description,
    /// The fingerprint of the rows that the run keeps.
    pub rows: String,
    pub(super) source: Option<Source>,
}

impl Record {
    pub(super) fn new(
        spec: Spec,
        description: Description,
        rows: String,
        source: Option<Source>,
    ) -> Self {
        let (version, created) = (env!("CARGO_PKG_VERSION").into(), chrono::Utc::now().timestamp());
        Self { format: FORMAT, version, created, name: None, spec, description, rows, source }
    }
}

impl Run {
    /// Fails with [`Error::Input`](crate::error::Error::Input) only for a newer format.
    pub fn record(&self) -> Result<Record> {
        // The format is read alone first: a newer record may have another shape.
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let id = self.id();
        let damaged =
            || format!("run {id} is damaged: cannot read {}", self.path(RECORD).display());
        let bytes = fs::read(self.path(RECORD)).or_failure(damaged)?;
        let Header { format } = serde_json::from_slice(&bytes).or_failure(damaged)?;
        if format > FORMAT {
            refuse!(
                "run {id} has the newer format {format}, and this cdml reads up to {FORMAT}: upgrade cdml"
            );
        }
        Ok(Record { name: self.name(), ..serde_json::from_slice(&bytes).or_failure(damaged)? })
    }

    /// Says so if the run's file is no longer what it was.
    pub fn data_change(&self) -> Option<String> {
        let Record { spec, source, .. } = self.record().ok()?;
        let change = source?.change(&spec.data.file)?;
        let (file, id) = (spec.data.file.display(), self.id());
        Some(format!(
            "{file} {change} since run {id} began; the run goes on using its original rows"
        ))
    }
}
