//! Every export, from a table whose names try to be markup.

use std::fs::File;
use std::process::Command;

use calamine::{Data, Reader as _, Xlsx, open_workbook};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use serde_json::Value;

use crate::common::Sandbox;
use crate::table::{self, fit, number, unwrapped};

const OUTCOME: &str = "<script>";
const TREATMENT: &str = "50%_a&b";
const CLUSTER: &str = "=1+1";
const GROUPS: &str = r"\end{table}|*région*";
const LABELS: [&str; 3] = ["</svg><img src=x>", "@SUM(1)\u{1b}[2J", "[東](x) ~^$# Υΐό"];

/// Three fits and a study.
struct Runs {
    sandbox: Sandbox,
    results: Vec<Value>,
}

impl Runs {
    fn new() -> Self {
        let Self { sandbox, mut results } = Self::fits();
        results.push(sandbox.json(&[
            "simulate",
            "regimes",
            "--trials",
            "8",
            "--learner",
            "linear",
        ]));
        Self { sandbox, results }
    }

    fn fits() -> Self {
        let columns = [OUTCOME, TREATMENT, "x", "offer", "coin", "dose", GROUPS, CLUSTER, "weight"];
        let sandbox = table::sandbox(columns, LABELS);
        let fit = |flags: &[&str]| {
            let roles = ["fit", "table.csv", "-y", OUTCOME, "-d", TREATMENT, "-x", "x,dose"];
            sandbox.json(&[&roles, flags].concat())
        };
        let results = vec![
            fit(&["--learner", "net", "--gamma", "1", "--benchmark", "x"]),
            fit(&[
                "--learner",
                "linear",
                "--model",
                "ate",
                "--cluster",
                CLUSTER,
                "--groups",
                GROUPS,
            ]),
            fit(&["--learner", "linear", "--model", "late", "-z", "coin", "--repeats", "3"]),
        ];
        Self { sandbox, results }
    }

    fn export(&self, format: &str) -> String {
        let ids = self.results.iter().map(|result| result["run"].as_str().unwrap());
        let arguments: Vec<&str> = ["export", "--format", format].into_iter().chain(ids).collect();
        let text = self.sandbox.run(&arguments);
        assert!(!text.contains('\u{1b}'));
        text
    }

    /// Standard output of another program, run in the sandbox.
    fn tool(&self, program: &str, arguments: &[&str]) -> String {
        let mut command = Command::new(program);
        let output = command.args(arguments).current_dir(self.sandbox.path("")).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
        text
    }
}

#[track_caller]
fn assert_holds(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|part| assert!(text.contains(part), "no {part} in {text}"));
    absent.iter().for_each(|part| assert!(!text.contains(part), "{part} in {text}"));
}

#[test]
fn every_format_holds_the_runs_side_by_side_with_their_names_as_text() {
    let runs = Runs::new();
    let caveat = "which the interval ignores";

    let json: Vec<Value> = serde_json::from_str(&runs.export("json")).unwrap();
    assert_eq!(json, runs.results);
    assert_eq!((&json[0]["outcome"], &json[1]["cluster"]), (&OUTCOME.into(), &CLUSTER.into()));

    let csv = runs.export("csv");
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let lines: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
    let line = |key: &str| lines.iter().find(|line| line[0] == key).unwrap();
    for (column, result) in runs.results[..3].iter().enumerate() {
        assert_eq!(line("theta")[column + 1].parse(), Ok(number(&result["theta"])));
        let high = result["ci"][1].as_f64().unwrap_or(f64::INFINITY);
        assert_eq!(line("ci_high")[column + 1].parse(), Ok(high));
    }
    // The third fit's instrument moves nothing, so nothing bounds its effect.
    assert_eq!(runs.results[2]["ci"], serde_json::json!([null, null]));
    assert_eq!(line("dml.rmse")[4].parse(), Ok(number(&runs.results[3]["dml"]["rmse"])));
    assert_eq!(line("cluster")[2], "'=1+1");
    for cell in lines.iter().flatten().filter(|cell| cell.parse::<f64>().is_err()) {
        assert!(!cell.starts_with(['=', '+', '-', '@']), "{cell}");
    }
    assert!(csv.contains(caveat));

    let theta = format!("{:.3}", number(&runs.results[1]["theta"]));
    assert_holds(
        &runs.export("markdown"),
        &[&theta, caveat, "&lt;script&gt;", r"50%\_a&amp;b", "=1+1", r"\|\*région\*", "DML RMSE"],
        &["<script", "<img", "]("],
    );
    assert_holds(
        &runs.export("latex"),
        &[&theta, caveat, r"\textless{}script", r"50\%\_a\&b", "=1+1", "DML RMSE"],
        &[r"\end{table}|", "東"],
    );
    assert_holds(
        &runs.export("html"),
        &[&theta, caveat, "&lt;script&gt;", "50%_a&amp;b", "<svg", "Methods", "[method]"],
        &["<script", "<img", "<link", "href=", "NaN"],
    );
}

/// The filter of LibreOffice that writes CSV in UTF-8, with each cell as it is shown.
const AS_SHOWN: &str = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true";
const CAPTION: &str = "=HYPERLINK(\"a\") & 'b' </w:t>\u{7}\u{ffff}";
const PRINTED_CAPTION: &str = "=HYPERLINK(\"a\") & 'b' </w:t>??";

impl Runs {
    fn export_to(&self, path: &str) {
        self.sandbox.run(&["export", "1", "2", "3", "-o", path, "--caption", CAPTION]);
    }
}

/// All the text of a well-formed XML document, and its elements' names.
fn parsed(xml: &str) -> (String, String) {
    assert!(!xml.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{ffff}'));
    let (mut reader, mut text, mut names) = (Reader::from_str(xml), String::new(), String::new());
    loop {
        let event = reader.read_event().unwrap();
        let raw = || String::from_utf8_lossy(AsRef::<[u8]>::as_ref(&*event)).into_owned();
        match &event {
            Event::Start(_) | Event::Empty(_) => names += &format!("<{}", raw()),
            Event::Text(_) => text += &raw(),
            Event::GeneralRef(_) => text += &unescape(&format!("&{};", raw())).unwrap(),
            Event::Eof => return (text, names),
            _ => {}
        }
    }
}

#[test]
fn names_stay_text_in_word_excel_and_svg() {
    let runs = Runs::fits();
    let labels = [LABELS[0], "@SUM(1)?[2J"];
    let names = [&[OUTCOME, TREATMENT, CLUSTER, PRINTED_CAPTION], &labels[..]].concat();

    runs.export_to("table.docx");
    let file = File::open(runs.sandbox.path("table.docx")).unwrap();
    let mut archive = zip::ZipArchive::new(file).unwrap();
    let document = std::io::read_to_string(archive.by_name("word/document.xml").unwrap()).unwrap();
    let (text, elements) = parsed(&document);
    assert_holds(&text, &names, &[]);
    assert_eq!(elements.matches('<').count(), elements.matches("<w:").count());

    runs.export_to("table.xlsx");
    let mut book: Xlsx<_> = open_workbook(runs.sandbox.path("table.xlsx")).unwrap();
    let sheets = book.worksheets();
    for name in &names {
        let mut cells = sheets.iter().flat_map(|(_, sheet)| sheet.used_cells());
        assert!(cells.any(|(.., cell)| *cell == Data::String((*name).into())), "{name}");
    }
    assert!(sheets.iter().all(|(name, _)| book.worksheet_formula(name).unwrap().is_empty()));

    let label = "x=\"a\" & 'b'\u{7}\u{ffff}";
    runs.sandbox.run(&["export", "1", "2", "--format", "svg", "-o", "figures", "--label", label]);
    let files = runs.sandbox.path("figures").read_dir().unwrap();
    let (text, elements): (String, String) =
        files.map(|file| parsed(&std::fs::read_to_string(file.unwrap().path()).unwrap())).unzip();
    assert_holds(&text, &[OUTCOME, TREATMENT, labels[0], labels[1], "\"a\" & 'b'??"], &[]);
    assert_holds(&elements, &["<svg"], &["<script", "<img", "href"]);
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_shows_the_names_as_text_and_the_numbers_as_the_table_has_them() {
    let runs = Runs::fits();
    let markdown = runs.export("markdown").replace('\\', "");
    let row = markdown.lines().find(|line| line.starts_with("| 50%")).unwrap();
    let estimates = Vec::from_iter(row.split('|').skip(2).take(3).map(str::trim));
    for (file, filter, converted) in
        [("a.docx", "txt:Text (encoded):UTF8", "a.txt"), ("b.xlsx", AS_SHOWN, "b.csv")]
    {
        runs.export_to(file);
        let text = runs.sandbox.converted(file, filter, converted).replace("\"\"", "\"");
        assert_holds(&text, &[OUTCOME, TREATMENT, CLUSTER, PRINTED_CAPTION], &[]);
        assert_holds(&text, &estimates, &[]);
    }
}

#[test]
fn an_exported_spec_replays_the_run_exactly() {
    let sandbox = table::plain();
    let first = sandbox.json(&fit("-d d --model ate --groups region --weights weight --seed 7"));
    let spec = sandbox.run(&["export", first["run"].as_str().unwrap(), "--format", "spec"]);
    sandbox.write("again.toml", spec);
    let mut again = sandbox.json(&["fit", "--spec", "again.toml"]);
    assert_ne!(again["run"], first["run"]);
    again["run"] = first["run"].clone();
    assert_eq!(again, first);
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn the_latex_compiles_alone_and_inside_a_paper() {
    let runs = Runs::new();
    runs.sandbox.write("tables.tex", runs.export("latex"));
    let paper = r"\documentclass{article}\usepackage[T1]{fontenc}\begin{document}\input{tables}Afterword\end{document}";
    runs.sandbox.write("paper.tex", paper);
    for name in ["tables", "paper"] {
        let log = runs.tool("pdflatex", &["-halt-on-error", "-interaction=nonstopmode", name]);
        let text = unwrapped(&runs.tool("pdftotext", &["-layout", &format!("{name}.pdf"), "-"]));
        assert_holds(&text, &[OUTCOME, TREATMENT, CLUSTER, r"\end{table}|*r"], &[]);
        assert_eq!(text.contains("Afterword"), name == "paper");
        assert!(name == "paper" || !log.contains("Overfull"), "{log}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_finds_the_plots_and_no_element_that_a_name_made() {
    let runs = Runs::new();
    let page = runs.export("html");
    runs.sandbox.write("report.html", &page);
    let address = format!("file://{}", runs.sandbox.path("report.html").display());
    // Chromium's own sandbox cannot start as root, or in most containers.
    let flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"];
    let parsed =
        runs.tool("chromium", &[&flags[..], &["--user-data-dir=profile", &address]].concat());
    assert_holds(
        &parsed,
        &["&lt;script&gt;", "&lt;/svg&gt;&lt;img src=x&gt;"],
        &["<script", "<img"],
    );
    let plots = parsed.matches("<figcaption>").count();
    assert!(plots >= 20 && plots == page.matches("</svg>").count(), "{plots}");
}
