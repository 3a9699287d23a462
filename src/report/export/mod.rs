//! Finished runs as files for papers, spreadsheets and programs.

mod controls;
mod excel;
mod format;
mod html;
mod journal;
mod labels;
mod latex;
mod markdown;
mod methods;
mod options;
mod plots;
mod spreadsheet;
mod svg;
mod sweep;
mod word;

pub use format::Format;
use labels::Relabelled;
pub use options::ExportOptions;

use super::{Report, json};
use crate::error::{Result, refuse};
use crate::spec::command_line;

/// Text ends with a newline. Only a spec can be exported before its run is done.
pub fn export(reports: &[Report], options: &ExportOptions) -> Result<Vec<u8>> {
    check(reports, options)?;
    let tables = || with_labels(reports, options, |labelled| journal::tables(labelled, options));
    let text = match (options.format, reports) {
        (Format::Spec, [only]) if only.plan.sweep.is_some() => {
            refuse!(
                "a spec holds one fit, and a sweep is replayed by `{}`",
                command_line(only.arguments())
            )
        }
        (Format::Spec, [only]) => only.replay().to_toml()?,
        (Format::Spec, _) => refuse!("a spec replays one run: export them one at a time"),
        // They need the run's rows, so its folder writes them.
        (Format::Predictions, _) => {
            refuse!("predictions are of one run: export them one at a time")
        }
        (Format::Json, [only]) => format!("{:#}\n", json(only)),
        (Format::Json, _) => {
            format!("{:#}\n", reports.iter().map(json).collect::<serde_json::Value>())
        }
        (Format::Csv, [only]) if let Some(found) = &only.state.sweep => sweep::spreadsheet(found)?,
        (Format::Csv, _) => spreadsheet::write(reports)?,
        (Format::Markdown, _) => markdown::write(&tables()?),
        (Format::Latex, _) => {
            let ids: Vec<&str> = reports.iter().map(|report| report.run).collect();
            latex::write(&tables()?, &format!("tab:cdml-{}", ids.join("-")))
        }
        (Format::Html, _) => page(reports, options)?,
        (Format::Svg, _) => {
            svg::pick(svg::pictures(&page(reports, options)?), options.figure.as_deref())?.svg
        }
        (Format::Word, _) => return word::write(&tables()?),
        (Format::Excel, _) => return excel::write(&tables()?, &spreadsheet::lines(reports)),
    };
    Ok(text.into())
}

/// Every plot of the report, or the one that the options name.
pub fn pictures(reports: &[Report], options: &ExportOptions) -> Result<Vec<svg::Picture>> {
    check(reports, options)?;
    let all = svg::pictures(&page(reports, options)?);
    Ok(match &options.figure {
        Some(name) => vec![svg::pick(all, Some(name))?],
        None => all,
    })
}

fn check(reports: &[Report], options: &ExportOptions) -> Result<()> {
    options.check()?;
    match reports.iter().find(|report| !report.state.is_done()) {
        _ if reports.is_empty() => refuse!("name at least one run to export"),
        Some(Report { run, .. }) if options.format != Format::Spec => {
            refuse!("run {run} has no result yet: let it finish, or use `cdml resume {run}`")
        }
        _ => Ok(()),
    }
}

fn page(reports: &[Report], options: &ExportOptions) -> Result<String> {
    let specs = Vec::from_iter(reports.iter().map(Report::replay));
    with_labels(reports, options, |labelled| html::write(labelled, &specs, options))
}

fn with_labels<T>(
    reports: &[Report],
    options: &ExportOptions,
    write: impl FnOnce(&[Report]) -> Result<T>,
) -> Result<T> {
    write(&Vec::from_iter(Relabelled::all(reports, options)?.iter().map(Relabelled::report)))
}
