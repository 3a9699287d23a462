//! Finished runs as files for papers, spreadsheets and programs.

mod html;
mod journal;
mod latex;
mod markdown;
mod methods;
mod plots;
mod spreadsheet;
mod sweep;

use std::path::Path;

use strum::{Display, IntoStaticStr, VariantArray};

use super::{Report, json};
use crate::error::{Result, refuse};
use crate::spec::command_line;

/// What an export is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Every figure, for programs.
    Json,
    /// A table for a spreadsheet.
    Csv,
    /// A table for notes.
    Markdown,
    /// A table for a paper.
    Latex,
    /// A whole report, with its plots.
    Html,
    /// The settings, as TOML.
    Spec,
    /// Each row's held-out predictions, as CSV.
    Predictions,
}

impl Format {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Latex => "tex",
            Self::Spec => "toml",
            Self::Predictions => "csv",
            other => other.into(),
        }
    }

    /// The first format that has this name or extension.
    pub fn named(word: &str) -> Option<Self> {
        let is_named = |format: &Self| {
            [format.into(), format.extension()].iter().any(|own| word.eq_ignore_ascii_case(own))
        };
        Self::VARIANTS.iter().copied().find(is_named)
    }

    /// The format that a file's extension names.
    pub fn of_file(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}

/// Ends with a newline. Only a spec can be exported before its run is done.
pub fn export(reports: &[Report], format: Format) -> Result<String> {
    let unfinished = reports.iter().find(|report| !report.state.is_done());
    Ok(match (format, reports, unfinished) {
        (_, [], _) => refuse!("name at least one run to export"),
        (Format::Spec, [only], _) if only.plan.sweep.is_some() => {
            refuse!(
                "a spec holds one fit, and a sweep is replayed by `{}`",
                command_line(only.arguments())
            )
        }
        (Format::Spec, [only], _) => only.replay().to_toml()?,
        (Format::Spec, ..) => refuse!("a spec replays one run: export them one at a time"),
        // They need the run's rows, so its folder writes them.
        (Format::Predictions, ..) => {
            refuse!("predictions are of one run: export them one at a time")
        }
        (.., Some(Report { run, .. })) => {
            refuse!("run {run} has no result yet: let it finish, or use `cdml resume {run}`")
        }
        (Format::Json, [only], _) => format!("{:#}\n", json(only)),
        (Format::Json, ..) => {
            format!("{:#}\n", reports.iter().map(json).collect::<serde_json::Value>())
        }
        (Format::Csv, [only], _) if let Some(found) = &only.state.sweep => {
            sweep::spreadsheet(found)?
        }
        (Format::Csv, ..) => spreadsheet::write(reports)?,
        (Format::Markdown, ..) => markdown::write(&journal::tables(reports)),
        (Format::Latex, ..) => {
            let ids: Vec<&str> = reports.iter().map(|report| report.run).collect();
            latex::write(&journal::tables(reports), &format!("tab:cdml-{}", ids.join("-")))
        }
        (Format::Html, ..) => html::write(reports)?,
    })
}
