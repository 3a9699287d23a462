//! Asks for an export's format, and then for its file.

use std::path::Path;

use strum::VariantArray;

use super::{App, Export, Work};
use crate::error::{Result, refuse};
use crate::report::Format;
use crate::tui::overlays::{Item, Overlay};

pub fn ask_to_export(app: &mut App, runs: Vec<String>, has_predictions: bool) {
    let mut formats = Format::VARIANTS.to_vec();
    formats.retain(|format| match format {
        Format::Spec => runs.len() == 1,
        Format::Predictions => has_predictions,
        _ => true,
    });
    formats.sort_by_key(|&format| format != Format::Html);
    let item = |format: Format| {
        let runs = runs.clone();
        Item::new(format.to_string(), purpose(format), move |app| {
            ask_for_file(app, runs.clone(), format)
        })
    };
    let title =
        format!("Export {} {}", if runs.len() == 1 { "run" } else { "runs" }, runs.join(", "));
    app.overlay = Some(Overlay::menu(title, formats.into_iter().map(item).collect()));
}

fn ask_for_file(app: &mut App, runs: Vec<String>, format: Format) {
    let kind = if format == Format::Predictions { ".predictions" } else { "" };
    let file = format!("run-{}{kind}.{}", runs.join("-"), format.extension());
    let hint = "An existing file is replaced only if you agree.";
    app.overlay = Some(Overlay::prompt("Export to", hint, &file, move |app, path| {
        check_name(path, format)?;
        let (runs, path, open) = (runs.clone(), path.into(), app.spec.clone());
        app.emit(Work::Export(Export { runs, format, path, open, overwrite: false }));
        Ok(())
    }));
}

fn check_name(path: &str, format: Format) -> Result<()> {
    match Format::of_file(Path::new(path)) {
        _ if path.is_empty() => refuse!("type the name of a file"),
        Some(named) if named.extension() != format.extension() => {
            refuse!("that is a name for {named}: end it in .{} for {format}", format.extension())
        }
        _ => Ok(()),
    }
}

fn purpose(format: Format) -> &'static str {
    match format {
        Format::Html => "a whole report with its plots, in one file",
        Format::Json => "every number, for programs",
        Format::Csv => "a table for a spreadsheet",
        Format::Markdown => "a table for notes",
        Format::Latex => "a table for a paper",
        Format::Spec => "the settings, for cdml fit --spec",
        Format::Predictions => "held-out predictions and residuals, by row",
    }
}
