//! Finished runs as files for papers, spreadsheets and programs.

mod html;
mod journal;
mod latex;
mod markdown;
mod methods;
mod plots;
mod spreadsheet;

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Report, json};
use crate::error::{Result, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Json,
    Csv,
    Markdown,
    Latex,
    Html,
    Spec,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Latex => "tex",
            Self::Spec => "toml",
            other => other.into(),
        }
    }
}

/// Ends with a newline. Only a spec can be exported before its run is done.
pub fn export(reports: &[Report], format: Format) -> Result<String> {
    let unfinished = reports.iter().find(|report| !report.state.is_done());
    Ok(match (format, reports, unfinished) {
        (_, [], _) => refuse!("name at least one run to export"),
        (Format::Spec, [only], _) => only.spec.to_toml()?,
        (Format::Spec, ..) => refuse!("a spec replays one run: export them one at a time"),
        (.., Some(Report { run, .. })) => {
            refuse!("run {run} has no result yet: let it finish, or use `cdml resume {run}`")
        }
        (Format::Json, [only], _) => format!("{:#}\n", json(only)),
        (Format::Json, ..) => {
            format!("{:#}\n", reports.iter().map(json).collect::<serde_json::Value>())
        }
        (Format::Csv, ..) => spreadsheet::write(reports)?,
        (Format::Markdown, ..) => markdown::write(&journal::tables(reports)),
        (Format::Latex, ..) => latex::write(&journal::tables(reports)),
        (Format::Html, ..) => html::write(reports)?,
    })
}
