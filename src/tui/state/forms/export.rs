//! Asks for an export's format, and then for its file and how its tables are set.

use std::path::Path;

use strum::VariantArray;

use crate::error::{Result, refuse};
use crate::report::{ExportOptions, Format};
use crate::spec::command_line;
use crate::tui::overlays::{Field, Item, Overlay, Template};
use crate::tui::state::{App, Export, Work};
use crate::tui::widgets::Text;
use crate::tui::words::shell_line;

const LABELS_OF_FILE: &str = "the file's labels";
const NAMES: &str = "their names";

/// The export that is being asked for. Its texts stay for the next, since a table is made many times.
pub struct Exporting {
    runs: Vec<String>,
    format: Format,
    /// Under the label of each field but the file's.
    texts: Vec<(&'static str, String)>,
}

impl Default for Exporting {
    fn default() -> Self {
        let texts = vec![(OTHERS.label, LABELS_OF_FILE.into())];
        Self { runs: Vec::new(), format: Format::Html, texts }
    }
}

const FILE: Field = Field::typed("file", "an existing file is replaced only if you agree");
const CAPTION: Field = Field::typed("caption", "the first table's title");
const LABELS: Field = Field::typed("labels", "such as inc=Income; age=Age in years");
const OTHERS: Field = Field {
    choices: |_| vec![LABELS_OF_FILE.into(), NAMES.into()],
    is_typed: false,
    ..Field::typed("the others", "")
};
const DIGITS: Field =
    Field::typed("digits", "as each standard error suggests, or a number of decimals");
const STARS: Field = Field {
    choices: |_| ["", "0.05,0.01,0.001", "0.05", "none"].map(String::from).into(),
    ..Field::typed("stars", "0.1,0.05,0.01; the arrows offer others")
};
const OMIT: Field = Field::typed("omit", "rows to leave out, such as raw gap, folds");
const FIGURE: Field = Field::typed("figure", "all into a folder, or one by name into a .svg file");

static TABLES: Template = Template {
    title: "Export the table",
    fields: &[FILE, CAPTION, LABELS, OTHERS, DIGITS, STARS, OMIT],
    notes,
    submit,
};
static FIGURES: Template = Template {
    title: "Export the figures",
    fields: &[FILE, FIGURE, LABELS, OTHERS],
    notes,
    submit,
};
static PLAIN: Template = Template { title: "Export to", fields: &[FILE], notes, submit };

pub fn ask_to_export(app: &mut App, runs: Vec<String>, has_predictions: bool) {
    let mut formats = Format::VARIANTS.to_vec();
    formats.retain(|format| match format {
        Format::Spec => runs.len() == 1,
        Format::Predictions => has_predictions,
        _ => true,
    });
    formats.sort_by_key(|&own| (own != Format::Html, !own.has_tables(), own != Format::Svg));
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

fn template(format: Format) -> &'static Template {
    match format {
        Format::Svg => &FIGURES,
        _ if format.has_tables() => &TABLES,
        _ => &PLAIN,
    }
}

fn ask_for_file(app: &mut App, runs: Vec<String>, format: Format) {
    let file = match (runs.join("-"), format.extension()) {
        (ids, _) if format == Format::Svg => format!("run-{ids}-figures"),
        (ids, ending) if format == Format::Predictions => format!("run-{ids}.predictions.{ending}"),
        (ids, ending) => format!("run-{ids}.{ending}"),
    };
    (app.exporting.runs, app.exporting.format) = (runs, format);
    let kept = |field: &Field| {
        let found = app.exporting.texts.iter().find(|(label, _)| *label == field.label);
        found.map_or_default(|(_, text)| text.clone())
    };
    let texts = [file].into_iter().chain(template(format).fields[1..].iter().map(kept));
    app.overlay = Some(Overlay::form(template(format), texts));
}

fn read(format: Format, texts: &[&str]) -> Result<ExportOptions> {
    let given = |wanted: Field| {
        let at = template(format).fields.iter().position(|own| own.label == wanted.label)?;
        Some(texts[at]).filter(|text| !text.is_empty())
    };
    // Two separators in a row stand for one in the text. A field cannot hold a control character.
    let list = |field, separator: &str| {
        let text = given(field).unwrap_or_default().replace(&separator.repeat(2), "\0");
        let each = text.split(separator).map(|own| own.trim().replace('\0', separator));
        Vec::from_iter(each.filter(|own| !own.is_empty()))
    };
    let mut options = ExportOptions {
        caption: given(CAPTION).map(Into::into),
        labels: list(LABELS, ";"),
        names: given(OTHERS) == Some(NAMES),
        // What is no number is refused as too large a one is.
        digits: given(DIGITS).map(|text| text.parse().unwrap_or(usize::MAX)),
        omit: list(OMIT, ","),
        figure: given(FIGURE).map(Into::into),
        ..format.into()
    };
    if let Some(text) = given(STARS) {
        options.stars = ExportOptions::read_stars(text)?;
    }
    check_name(texts[0], format)?;
    options.check().map(|()| options)
}

fn submit(app: &mut App, texts: &[&str]) -> Result<()> {
    let Exporting { runs, format, texts: kept } = &mut app.exporting;
    let options = read(*format, texts)?;
    for (field, text) in template(*format).fields.iter().zip(texts).skip(1) {
        kept.retain(|(label, _)| *label != field.label);
        kept.push((field.label, (*text).into()));
    }
    let (runs, path, open) = (runs.clone(), texts[0].into(), app.spec.clone());
    app.emit(Work::Export(Export { runs, options, path, open, overwrite: false }));
    Ok(())
}

/// The same as a command.
fn notes(app: &App, texts: &[&str]) -> Vec<Text> {
    let Exporting { runs, format, .. } = &app.exporting;
    let Ok(options) = read(*format, texts) else { return Vec::new() };
    let is_named = Format::of_file(Path::new(texts[0])) == Some(*format);
    let named = (!is_named).then(|| ["--format".into(), format.to_string()]).into_iter().flatten();
    let words = [vec!["export".into()], runs.clone(), vec!["-o".into(), texts[0].into()]].concat();
    let words = words.into_iter().chain(named).chain(options.arguments());
    vec![shell_line(command_line(words))]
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
        Format::Csv => "a line for each number, for any spreadsheet",
        Format::Markdown => "a table for notes",
        Format::Latex => "a table for a paper",
        Format::Word => "a table for a paper, as a .docx file",
        Format::Excel => "a table with its numbers as numbers, as an .xlsx file",
        Format::Svg => "the report's plots, each in a file",
        Format::Spec => "the settings, for cdml fit --spec",
        Format::Predictions => "held-out predictions and residuals, by row",
    }
}
