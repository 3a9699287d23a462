//! `cdml export`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use strum::VariantArray;

use super::console;
use super::flags::choice;
use super::result::report_of;
use crate::error::{Result, refuse};
use crate::report::{self, Format};
use crate::runs::{Follower, Run, Store};

#[derive(Args)]
pub struct Export {
    /// Ids or names of runs, which a table puts side by side
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// The format [default: by the output's extension, or markdown]
    #[arg(long, value_parser = choice::<Format>())]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Write over a file that exists
    #[arg(long)]
    force: bool,
}

pub fn export(flags: Export) -> Result<()> {
    let path = flags.output.unwrap_or_else(|| "-".into());
    let format = flags.format.map_or_else(|| format_of(&path), Ok)?;
    let store = Store::open()?;
    let open = |name: &String| {
        let run = store.run(name)?;
        if format != Format::Spec {
            run.require_done()?;
        }
        let seen = run.follow()?;
        console::check_destination(&path, flags.force, &seen.record.spec)?;
        Ok((run, seen))
    };
    let runs: Vec<(Run, Follower)> = flags.runs.iter().map(open).collect::<Result<_>>()?;
    let reports: Vec<_> = runs.iter().map(|(run, seen)| report_of(run, seen)).collect();
    let text = report::export(&reports, format)?;
    console::write_to(&path, flags.force, |out| console::write_text(out, &text))
}

fn format_of(path: &Path) -> Result<Format> {
    let extension = path.extension().unwrap_or_default();
    match Format::VARIANTS.iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    {
        Some(&format) => Ok(format),
        None if console::is_stdout(path) => Ok(Format::Markdown),
        None => refuse!("the name {} does not settle the format: add --format", path.display()),
    }
}
