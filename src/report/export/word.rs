//! Tables as a Word document (ECMA-376), which is a zip archive of a few XML parts.

use std::io::{Cursor, Write};

use quick_xml::escape::escape;
use unicode_width::UnicodeWidthStr;
use zip::ZipWriter;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use crate::error::{Context, Result};
use crate::report::grid::{Cell, Grid};

const MOST_COLUMNS: usize = 6;
/// Lengths are in twentieths of a point. This text width fits both A4 and US Letter.
const TEXT_WIDTH: usize = 9360;
const LETTER_WIDTH: usize = 95;
const PAGE: &str = r#"<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1273" w:right="1273" w:bottom="1273" w:left="1273" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>"#;

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const KIND: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml";

pub fn write(tables: &[Grid]) -> Result<Vec<u8>> {
    let pages = tables.iter().flat_map(|grid| grid.pages(MOST_COLUMNS, usize::MAX));
    let body: String = pages.zip(1..).map(|(grid, number)| table(&grid, number)).collect();
    pack(&body).or_failure(|| "the document cannot be made".into())
}

fn pack(body: &str) -> ZipResult<Vec<u8>> {
    let types = format!(
        r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override PartName="/word/document.xml" ContentType="{KIND}.document.main+xml"/><Override PartName="/word/styles.xml" ContentType="{KIND}.styles+xml"/></Types>"#
    );
    let link = |kind: &str, target: &str| {
        format!(
            r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships"><Relationship Id="rId1" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let part = |root: &str, inside: &str| {
        format!(r#"<w:{root} xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">{inside}</w:{root}>"#)
    };
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("[Content_Types].xml", types),
        ("_rels/.rels", link("officeDocument", "word/document.xml")),
        ("word/_rels/document.xml.rels", link("styles", "styles.xml")),
        ("word/styles.xml", part("styles", include_str!("word-styles.xml"))),
        ("word/document.xml", part("document", &format!("<w:body>{body}{PAGE}</w:body>"))),
    ] {
        archive.start_file(name, SimpleFileOptions::default())?;
        write!(archive, "{DECLARATION}{xml}")?;
    }
    Ok(archive.finish()?.into_inner())
}

/// A caption whose number Word keeps up to date, the table, and its notes.
fn table(grid: &Grid, number: usize) -> String {
    let caption = format!(
        r#"{}<w:fldSimple w:instr=" SEQ Table \* ARABIC ">{}</w:fldSimple>{}"#,
        run("Table "),
        run(&number.to_string()),
        run(&format!(". {}", grid.title))
    );
    let widths = widths(grid);
    let columns: String = widths.iter().map(|own| format!(r#"<w:gridCol w:w="{own}"/>"#)).collect();
    let mut rows = row(&grid.header, &widths, None);
    for block in &grid.blocks {
        rows.extend((0..block.len()).map(|at| row(&block[at], &widths, Some(&block[at + 1..]))));
    }
    let rules = ["top", "bottom"].map(|side| rule(side, 10)).concat();
    format!(
        r#"{}<w:tbl><w:tblPr><w:tblW w:w="{}" w:type="dxa"/><w:tblBorders>{rules}</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="40" w:type="dxa"/><w:right w:w="40" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>{columns}</w:tblGrid>{rows}</w:tbl>{}"#,
        paragraph("Caption", &caption),
        widths.iter().sum::<usize>(),
        paragraph("TableNote", &run(&grid.notes.join(" ")))
    )
}

/// The table fills the line. The first column takes what it needs of that, and the rest are alike.
fn widths(grid: &Grid) -> Vec<usize> {
    let others = grid.header.len() - 1;
    let needs = |cell: &Cell| LETTER_WIDTH * (cell.text.width() + 1);
    let labels = grid.rows().map(|row| needs(&row[0])).max().unwrap_or(0);
    let first = labels.clamp(TEXT_WIDTH / 5, TEXT_WIDTH - (1300 * others).min(TEXT_WIDTH * 4 / 5));
    [vec![first], vec![(TEXT_WIDTH - first) / others; others]].concat()
}

/// `below` holds the rest of the row's block, and is `None` for the header.
fn row(cells: &[Cell], widths: &[usize], below: Option<&[Vec<Cell>]>) -> String {
    let settings = if below.is_none() { "<w:tblHeader/>" } else { "" };
    // A label spans an estimate and its error, so that a long one does not part them.
    let (merge, spanned) = match below {
        Some(_) if cells[0].text.is_empty() => ("<w:vMerge/>", 0),
        Some([next, ..]) if next[0].text.is_empty() => (r#"<w:vMerge w:val="restart"/>"#, 1),
        _ => ("", 0),
    };
    let cell = |(column, (cell, width)): (usize, (&Cell, &usize))| {
        let (merge, spanned) = if column == 0 { (merge, spanned) } else { ("", 0) };
        let is_ruled = below.is_none_or(|rest| rest.len() == spanned);
        let border = if is_ruled { rule("bottom", 4) } else { String::new() };
        let mut text = run(&cell.text);
        if cell.stars > 0 {
            let raised = r#"<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>"#;
            text += &format!("<w:r>{raised}<w:t>{}</w:t></w:r>", cell.marks());
        }
        format!(
            r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{merge}<w:tcBorders>{border}</w:tcBorders></w:tcPr>{}</w:tc>"#,
            paragraph(if column == 0 { "TableLabel" } else { "TableFigure" }, &text)
        )
    };
    let cells: String = cells.iter().zip(widths).enumerate().map(cell).collect();
    format!("<w:tr><w:trPr><w:cantSplit/>{settings}</w:trPr>{cells}</w:tr>")
}

/// `weight` is in eighths of a point.
fn rule(side: &str, weight: usize) -> String {
    format!(r#"<w:{side} w:val="single" w:sz="{weight}" w:space="0" w:color="000000"/>"#)
}

fn paragraph(style: &str, runs: &str) -> String {
    format!(r#"<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>"#)
}

/// The only way in for text that is not ours.
fn run(text: &str) -> String {
    format!(r#"<w:r><w:t xml:space="preserve">{}</w:t></w:r>"#, escape(text))
}
