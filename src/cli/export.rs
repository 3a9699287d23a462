//! `cdml export`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use strum::VariantArray;

use super::console;
use crate::error::{Result, refuse};
use crate::report::Format;
use crate::runs::{Output, Run};

#[derive(Args)]
pub struct Export {
    /// Ids or names of runs, which a table puts side by side
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// The format [default: by the output's extension, or markdown]
    #[arg(long, value_parser = formats())]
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
    let store = super::store()?;
    let runs = flags.runs.iter().map(|name| store.run(name)).collect::<Result<Vec<_>>>()?;
    let output = Output { path: &path, overwrite: flags.force, inputs: &[], runs: &runs };
    console::write_to(output, |out| Run::export(&runs, format, out))
}

/// Takes a format's name or its extension.
fn formats() -> impl TypedValueParser<Value = Format> {
    let value =
        |format: &Format| PossibleValue::new(<&str>::from(format)).alias(format.extension());
    PossibleValuesParser::new(Format::VARIANTS.iter().map(value))
        .map(|word| Format::named(&word).expect("a listed name"))
}

fn format_of(path: &Path) -> Result<Format> {
    match Format::of_file(path) {
        Some(format) => Ok(format),
        None if console::is_stdout(path) => Ok(Format::Markdown),
        None => refuse!("the name {} does not settle the format: add --format", path.display()),
    }
}
