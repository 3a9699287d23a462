//! What a run was asked to do, written once when it is made.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Run;
use super::files::{self, Writing};
use super::migrate::{self, FORMAT, Part};
use super::run::RECORD;
use super::source::Source;
use crate::design::Description;
use crate::error::{Context, Result, refuse};
use crate::job::Job;
use crate::spec::{Plan, Spec};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(super) format: u32,
    /// The release that made the run.
    pub version: String,
    /// Unix seconds.
    pub created: i64,
    /// These two have files of their own, since they alone can change.
    #[serde(skip)]
    pub name: Option<String>,
    #[serde(skip)]
    pub note: Option<String>,
    pub spec: Spec,
    pub plan: Plan,
    pub description: Description,
    /// The fingerprint of the rows that the run keeps.
    pub rows: String,
    pub(super) source: Option<Source>,
}

impl Record {
    /// With no rows or source yet.
    pub fn new(job: &Job) -> Self {
        Self {
            format: FORMAT,
            version: VERSION.into(),
            created: chrono::Utc::now().timestamp(),
            name: None,
            note: None,
            spec: job.spec.clone(),
            plan: job.plan.clone(),
            description: job.description.clone(),
            rows: String::new(),
            source: None,
        }
    }

    /// Where to read the run's table again: where it was, or a file with the same contents.
    /// `otherwise` is what to do if there is none.
    pub(super) fn table(&self, moved_to: Option<&Path>, otherwise: &str) -> Result<PathBuf> {
        let named = &self.spec.data.file;
        let Some(source) = &self.source else {
            if named.to_string_lossy().starts_with("sample:") {
                return Ok(named.clone());
            }
            refuse!("the run's table was not a file, and cannot be read again: {otherwise}");
        };
        match (moved_to, source.path(), source.change()) {
            (Some(file), ..) if source.is_held_by(file) => Ok(file.into()),
            (Some(file), ..) => {
                refuse!("{} is not the table that the run was fitted on", file.display())
            }
            (_, Some(file), None) => Ok(file.into()),
            (.., change) => refuse!(
                "the run's table {}: name a copy of it with --table, or {otherwise}",
                change.unwrap_or("came through a pipe")
            ),
        }
    }
}

impl Run {
    /// Fails with [`Error::Input`](crate::error::Error::Input) only for a newer format.
    pub(crate) fn record(&self) -> Result<Record> {
        let id = self.id();
        let damaged =
            || format!("run {id} is damaged: cannot read {}", self.path(RECORD).display());
        let json = fs::read(self.path(RECORD));
        self.confirm()?;
        let json = json.or_failure(damaged)?;
        let record = match serde_json::from_slice::<Record>(&json) {
            Ok(record) if record.format == FORMAT => record,
            _ => self.record_of_other_format(&json, damaged)?,
        };
        Ok(Record { name: self.name(), note: self.note(), ..record })
    }

    fn record_of_other_format(&self, json: &[u8], damaged: impl Fn() -> String) -> Result<Record> {
        let (id, format) = (self.id(), migrate::format_of(json).or_failure(&damaged)?);
        if format > FORMAT {
            refuse!(
                "run {id} has the newer format {format}, and this cdml reads up to {FORMAT}: upgrade cdml"
            );
        }
        migrate::read(Part::Record, format, json).or_failure(damaged)
    }

    /// Comes before any new work on an unfinished run, so that an older release never takes up
    /// what it cannot read. The old record stays beside the new one.
    pub(super) fn upgrade(&self, record: &Record) -> Result<()> {
        if record.format == FORMAT {
            return Ok(());
        }
        let kept = self.path(&format!("run.format-{}.json", record.format));
        fs::copy(self.path(RECORD), &kept).writing(&kept)?;
        let record = Record { format: FORMAT, ..record.clone() };
        files::replace(&self.path(RECORD), &[&files::to_json(&record)?])
    }

    /// Says so if the run's table is no longer what it was. It may read the whole file.
    pub fn data_change(&self) -> Option<String> {
        let source = self.record().ok()?.source?;
        let (file, change, id) = (source.path()?.display(), source.change()?, self.id());
        Some(format!(
            "{file} {change} since run {id} began; the run goes on using its original rows"
        ))
    }
}
