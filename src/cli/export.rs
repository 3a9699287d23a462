//! `cdml export`.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use strum::VariantArray;

use super::console;
use crate::error::{Result, refuse};
use crate::report::{ExportOptions, Format};
use crate::runs::{Output, Run, spare_terminal};

const TABLES: &str = "Tables and figures";

#[derive(Args)]
pub struct Export {
    /// Ids or names of runs, which a table puts side by side
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// The format [default: by the output's extension, or markdown]
    #[arg(long, value_parser = formats())]
    format: Option<Format>,
    /// The file to write, or for svg a folder for all the figures [default: standard output]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    output: Option<PathBuf>,
    /// Write over a file that exists
    #[arg(long)]
    force: bool,
    /// The first table's title
    #[arg(long, value_name = "TEXT", help_heading = TABLES)]
    caption: Option<String>,
    /// What to call a column; repeat it for others [default: its label in the file, or its name]
    #[arg(long, value_name = "COL=TEXT", help_heading = TABLES)]
    label: Vec<String>,
    /// Pass over the labels that a Stata, SPSS, SAS or R file holds
    #[arg(long, help_heading = TABLES)]
    names: bool,
    /// The decimals of estimates, errors and intervals [default: three digits of each error]
    #[arg(long, value_name = "N", help_heading = TABLES)]
    digits: Option<usize>,
    /// The p-values that earn one star, two and so on, or none
    #[arg(long, value_name = "P,P…", default_value = "0.1,0.05,0.01", help_heading = TABLES)]
    stars: String,
    /// Rows to leave out of the first table, by how their labels begin
    #[arg(long, value_name = "ROW,ROW…", value_delimiter = ',', help_heading = TABLES)]
    omit: Vec<String>,
    /// The one figure to write as SVG, such as event-study
    #[arg(long, value_name = "NAME", help_heading = TABLES)]
    figure: Option<String>,
}

pub fn export(flags: Export) -> Result<()> {
    let path = flags.output.unwrap_or_else(|| "-".into());
    let format = flags.format.or(Format::of_file(&path));
    let format = format.or(flags.figure.is_some().then_some(Format::Svg));
    let options = ExportOptions {
        format: format.map_or_else(|| usual_format(&path), Ok)?,
        caption: flags.caption,
        labels: flags.label,
        names: flags.names,
        digits: flags.digits,
        stars: ExportOptions::read_stars(&flags.stars)?,
        omit: flags.omit,
        figure: flags.figure,
    };
    let store = super::store()?;
    let runs = flags.runs.iter().map(|name| store.run(name)).collect::<Result<Vec<_>>>()?;
    let output = Output { path: &path, overwrite: flags.force, inputs: &[], runs: &runs };
    if !console::is_stdout(&path) {
        return output.export(&options);
    }
    spare_terminal(options.format, stdout().is_terminal())?;
    console::write_to(output, |out| Run::export(&runs, options, out))
}

/// Takes a format's name or its extension.
fn formats() -> impl TypedValueParser<Value = Format> {
    let value =
        |format: &Format| PossibleValue::new(<&str>::from(format)).alias(format.extension());
    PossibleValuesParser::new(Format::VARIANTS.iter().map(value))
        .map(|word| Format::named(&word).expect("a listed name"))
}

fn usual_format(path: &Path) -> Result<Format> {
    if !console::is_stdout(path) {
        refuse!("the name {} does not settle the format: add --format", path.display());
    }
    Ok(Format::Markdown)
}
