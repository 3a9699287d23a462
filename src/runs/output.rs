//! Files that the user asked for, outside the store.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{Run, files, source};
use crate::error::{Context, Result, refuse};

/// A file to write, and those that it must spare.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub path: &'a Path,
    pub overwrite: bool,
    /// What the command reads, with `-` for standard input.
    pub inputs: &'a [&'a Path],
    pub runs: &'a [Run],
}

impl Output<'_> {
    /// Refuses what [`Output::write`] would, so that a command can say so before it does its work.
    pub fn check(&self) -> Result<()> {
        self.target().map(drop)
    }

    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let failed = || format!("cannot write {}", self.path.display());
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 16, file);
            fill(&mut out)?;
            out.flush().or_failure(failed)
        };
        let Some((target, permissions)) = self.target()? else {
            return fill(&File::options().write(true).open(self.path).or_input(failed)?);
        };
        let draft = tempfile::tempfile_in(files::folder_of(&target)).or_failure(failed)?;
        fill(&draft)?;
        if target.exists() {
            draft.sync_data().or_failure(failed)?;
        }
        files::place(&draft, &target, permissions, self.overwrite).or_failure(failed)
    }

    /// Where the file goes, past any links, and who may read it. `None` for a pipe or a device,
    /// which has no contents to lose.
    fn target(&self) -> Result<Option<(PathBuf, Permissions)>> {
        let (path, shown) = (self.path, self.path.display());
        let old = fs::metadata(path).ok();
        match &old {
            Some(old) if old.is_dir() => refuse!("{shown} is a folder: name a file in it"),
            Some(old) if !old.is_file() => return Ok(None),
            Some(_) if self.inputs.iter().any(|input| source::is_same_file(input, path)) => {
                refuse!("{shown} is the table itself, or another input: choose another name")
            }
            Some(_) if self.is_a_runs_table()? => {
                refuse!("{shown} is the table itself, a copy or another input: choose another name")
            }
            Some(_) if !self.overwrite => {
                refuse!("{shown} exists: choose another name, or add --force")
            }
            _ => {}
        }
        let failed = || format!("cannot write {shown}");
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let target = target.or_input(failed)?;
        let folder = files::folder_of(&target);
        if !folder.is_dir() {
            refuse!("cannot write {shown}: there is no folder {}", folder.display());
        }
        // An empty file shows whether the folder can be written, and what the umask allows.
        let everyone = Permissions::from_mode(0o666);
        let probe = tempfile::Builder::new().permissions(everyone).tempfile_in(folder);
        let new = probe.and_then(|probe| probe.as_file().metadata());
        let new = new.map_err(|cause| cause.kind()).or_input(failed)?;
        Ok(Some((target, old.unwrap_or(new).permissions())))
    }

    fn is_a_runs_table(&self) -> Result<bool> {
        let records = self.runs.iter().map(Run::record).collect::<Result<Vec<_>>>()?;
        let mut supplied = records.iter().flat_map(|record| &record.spec.method.nuisances);
        Ok(records.iter().flat_map(|record| &record.source).any(|table| table.is_at(self.path))
            || supplied.any(|file| source::is_same_file(file, self.path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn a_file_is_replaced_only_on_request_and_only_by_a_whole_one() {
        let folder = tempfile::tempdir().unwrap();
        let [path, link] = ["table.tex", "link.tex"].map(|name| folder.path().join(name));
        let output = |path, overwrite| Output { path, overwrite, inputs: &[], runs: &[] };
        let write = |path, overwrite, text: &str| {
            output(path, overwrite)
                .write(|out| out.write_all(text.as_bytes()).or_failure(String::new))
        };
        write(&path, false, "first").unwrap();
        assert!(matches!(write(&path, false, "second"), Err(Error::Input(_))));
        assert_eq!(output(&path, true).write(|_| Err(Error::Stopped)), Err(Error::Stopped));
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&path, &link).unwrap();
        write(&link, true, "third").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "third");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
