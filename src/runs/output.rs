//! Files that the user asked for, outside the store.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Follower, Run};
use crate::error::{Context, Result, refuse};
use crate::report::{self, Format, Report};
use crate::spec::Spec;

impl Follower {
    pub fn report<'a>(&'a self, run: &'a Run) -> Report<'a> {
        let Self { record, state, versions, .. } = self;
        let (name, spec, description) = (record.name.as_deref(), &record.spec, &record.description);
        Report { run: run.id(), name, spec, plan: &record.plan, versions, description, state }
    }
}

impl Run {
    /// The specs whose tables an export of these runs must spare.
    pub fn specs(runs: &[Self]) -> Result<Vec<Spec>> {
        runs.iter().map(|run| Ok(run.record()?.spec)).collect()
    }

    /// Writes runs side by side.
    pub fn export(runs: &[Self], format: Format, out: &mut dyn Write) -> Result<()> {
        if let ([only], Format::Predictions) = (runs, format) {
            return only.write_predictions(out);
        }
        if format != Format::Spec {
            runs.iter().try_for_each(Self::require_done)?;
        }
        let seen = runs.iter().map(Self::follow).collect::<Result<Vec<_>>>()?;
        let reports: Vec<_> = seen.iter().zip(runs).map(|(seen, run)| seen.report(run)).collect();
        out.write_all(report::export(&reports, format)?.as_bytes())
            .or_failure(|| "cannot write the export".into())
    }
}

/// Refuses what [`write_new`] would, so that a command can say so before it does its work.
pub fn check_new(path: &Path, overwrite: bool, specs: &[Spec]) -> Result<()> {
    draft(path, overwrite, specs).map(drop)
}

/// Writes a file whole or not at all: over another only if `overwrite` is set, and never over the
/// table of one of the specs.
pub fn write_new(
    path: &Path,
    overwrite: bool,
    specs: &[Spec],
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out)?;
        out.flush().or_failure(failed)
    };
    let Some(draft) = draft(path, overwrite, specs)? else {
        return fill(&File::options().write(true).open(path).or_input(failed)?);
    };
    fill(draft.as_file())?;
    let placed = match fs::metadata(path) {
        Ok(old) if overwrite => {
            draft.as_file().set_permissions(old.permissions()).or_failure(failed)?;
            draft.as_file().sync_data().or_failure(failed)?;
            draft.persist(fs::canonicalize(path).or_failure(failed)?)
        }
        _ => draft.persist_noclobber(path),
    };
    placed.map(drop).map_err(|failure| failure.error).or_failure(failed)
}

/// An empty file beside the destination, or `None` for a pipe or a device, which has no contents
/// to lose.
fn draft(path: &Path, overwrite: bool, specs: &[Spec]) -> Result<Option<NamedTempFile>> {
    let shown = path.display();
    let identity = |file: &Metadata| (file.dev(), file.ino());
    let mut tables = specs.iter().filter_map(|spec| spec.data.file.metadata().ok());
    match fs::metadata(path) {
        Ok(old) if old.is_dir() => refuse!("{shown} is a folder: name a file in it"),
        Ok(old) if !old.is_file() => return Ok(None),
        Ok(old) if tables.any(|table| identity(&table) == identity(&old)) => {
            refuse!("{shown} is the table itself: choose another name")
        }
        Ok(_) if !overwrite => refuse!("{shown} exists: choose another name, or add --force"),
        _ => {}
    }
    let failed = || format!("cannot write {shown}");
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).or_input(failed)?;
    let folder = target.parent().unwrap_or(&target);
    if !folder.is_dir() {
        refuse!("cannot write {shown}: there is no folder {}", folder.display());
    }
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    draft.map(Some).map_err(|cause| cause.kind()).or_input(failed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    fn write(path: &Path, overwrite: bool, text: &str) -> Result<()> {
        write_new(path, overwrite, &[], |out| {
            out.write_all(text.as_bytes()).or_failure(String::new)
        })
    }

    #[test]
    fn a_file_is_replaced_only_on_request_and_only_by_a_whole_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table.tex");
        write(&path, false, "first").unwrap();
        assert!(matches!(write(&path, false, "second"), Err(Error::Input(_))));
        assert_eq!(write_new(&path, true, &[], |_| Err(Error::Stopped)), Err(Error::Stopped));
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        let link = folder.path().join("link.tex");
        std::os::unix::fs::symlink(&path, &link).unwrap();
        write(&link, true, "third").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "third");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
