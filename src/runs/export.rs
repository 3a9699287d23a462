//! Exports of finished runs: to any writer, to a file, or as a folder of figures.

use std::fs::{self, File};
use std::io::{IsTerminal, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::{Output, Run};
use crate::error::{Context, Result, refuse};
use crate::report::{self, ExportOptions, Format, Report};

impl Run {
    /// Writes finished runs side by side, given a [`Format`] or more options. A spec, or
    /// predictions, take one run.
    pub fn export(
        runs: &[Self],
        options: impl Into<ExportOptions>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let options = options.into();
        options.check()?;
        if let ([only], Format::Predictions) = (runs, options.format) {
            return only.write_predictions(out);
        }
        write(out, &render(runs, &options, report::export)?)
    }

    /// The same, to a file that appears whole or not at all. It replaces another only if
    /// `overwrite` is set, and never the table of one of the runs. For [`Format::Svg`], a path that
    /// does not end in `.svg` is a folder, which gets a file for each figure.
    pub fn export_to(
        runs: &[Self],
        options: impl Into<ExportOptions>,
        path: &Path,
        overwrite: bool,
    ) -> Result<()> {
        Output { path, overwrite, inputs: &[], runs }.export(&options.into())
    }
}

impl Output<'_> {
    pub fn export(&self, options: &ExportOptions) -> Result<()> {
        if !self.is_folder_for(options) {
            let is_device = self.path.metadata().is_ok_and(|own| own.file_type().is_char_device());
            let device = is_device.then(|| File::options().write(true).open(self.path).ok());
            spare_terminal(options.format, device.flatten().is_some_and(|own| own.is_terminal()))?;
            return self.write(|out| Run::export(self.runs, options.clone(), out));
        }
        let files = self.pictures(options)?;
        if !self.path.is_dir() {
            fs::create_dir(self.path)
                .or_input(|| format!("cannot make the folder {}", self.path.display()))?;
        }
        // All are checked first, so that a refusal leaves no mix of old figures and new.
        files.iter().try_for_each(|(path, _)| Output { path, ..*self }.check())?;
        files.iter().try_for_each(|(path, svg)| {
            Output { path, ..*self }.write(|out| write(out, svg.as_bytes()))
        })
    }

    /// Whether the export would replace a file, if it were allowed to.
    pub fn would_replace(&self, options: &ExportOptions) -> Result<bool> {
        let mut paths = match self.is_folder_for(options) {
            true => self.pictures(options)?.into_iter().map(|(path, _)| path).collect(),
            false => vec![self.path.to_owned()],
        };
        paths.retain(|path| path.is_file());
        paths.iter().try_for_each(|path| Output { path, overwrite: true, ..*self }.check())?;
        Ok(!paths.is_empty())
    }

    fn is_folder_for(&self, options: &ExportOptions) -> bool {
        let is_stream = self.path.metadata().is_ok_and(|own| !own.is_dir() && !own.is_file());
        let is_image = Format::of_file(self.path) == Some(Format::Svg) && !self.path.is_dir();
        options.format == Format::Svg && !is_image && !is_stream
    }

    fn pictures(&self, options: &ExportOptions) -> Result<Vec<(PathBuf, String)>> {
        let all = render(self.runs, options, report::pictures)?.into_iter();
        Ok(all.map(|own| (self.path.join(own.name + ".svg"), own.svg)).collect())
    }
}

pub fn spare_terminal(format: Format, is_terminal: bool) -> Result<()> {
    if is_terminal && format.is_binary() {
        refuse!(
            "the format {format} cannot be shown in a terminal: name a file, as with -o table.{}",
            format.extension()
        );
    }
    Ok(())
}

fn render<T>(
    runs: &[Run],
    options: &ExportOptions,
    make: fn(&[Report], &ExportOptions) -> Result<T>,
) -> Result<T> {
    let look = if options.format == Format::Spec { Run::follow } else { Run::finished };
    let seen = runs.iter().map(look).collect::<Result<Vec<_>>>()?;
    make(&Vec::from_iter(seen.iter().map(|seen| seen.results.report())), options)
}

fn write(out: &mut dyn Write, bytes: &[u8]) -> Result<()> {
    out.write_all(bytes).or_failure(|| "cannot write the export".into())
}
