//! Draws marks on a pair of axes as inline SVG. The only file that knows the plotting library.

use std::ops::Range;

use maud::{Html, html};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::{Context, Result};
use crate::report::export::svg::file_name;
use crate::report::{number, printable};

pub type Point = (f64, f64);

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
#[derive(Clone, Copy)]
pub enum Ink {
    Blue,
    Orange,
    Grey,
}

pub enum Shape {
    Line(Vec<Point>),
    Dashes(Vec<Point>),
    Thick(Vec<Point>),
    /// A line with the area under it tinted.
    Area(Vec<Point>),
    /// A tinted polygon.
    Band(Vec<Point>),
    Cloud(Vec<Point>),
    Dots(Vec<Point>),
    Text(Point, String),
}

#[derive(Default)]
pub struct Chart {
    /// A few words, which name its file.
    pub name: String,
    pub caption: String,
    pub x_title: String,
    pub y_title: String,
    pub x: Range<f64>,
    pub y: Range<f64>,
    /// Names for the rows at y = 0, −1, −2 and so on, in place of numbers on that axis.
    pub rows: Vec<String>,
    /// Names for x = 0, 1, 2 and so on, in place of numbers on that axis.
    pub columns: Vec<String>,
    /// For the plot that leads a report.
    pub is_large: bool,
    /// Each with its name in the legend, or none if that is empty.
    pub marks: Vec<(Shape, Ink, &'static str)>,
}

const FONT: (&str, u32) = ("sans-serif", 15);
const LONGEST_ROW_NAME: usize = 32;
const LONGEST_TITLE: usize = 60;
/// In pixels.
const LETTER: u32 = 8;
const LETTERS_ACROSS: usize = 60;

/// A range that holds all the values, with a margin.
pub fn span(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (low, high) =
        finite.map(|x| (x, x)).reduce(|p, q| (p.0.min(q.0), p.1.max(q.1))).unwrap_or_default();
    let size = low.abs().max(high.abs());
    let margin = if size == 0.0 { 1.0 } else { (0.04 * (high - low)).max(1e-6 * size) };
    low - margin..high + margin
}

impl Chart {
    pub fn figure(&self) -> Result<Html> {
        let mut svg = String::new();
        self.draw(&mut svg).or_failure(|| "a plot cannot be drawn".into())?;
        // The library escapes the text that it draws.
        Ok(html! {
            figure data-name=(file_name(&self.name)) {
                (Html::from_already_escaped(svg))
                figcaption { (printable(&self.caption)) }
            }
        })
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let names: Vec<String> = self.rows.iter().map(|name| shortened(name)).collect();
        let longest = names.iter().map(|name| name.chars().count() as u32).max();
        let beside_ticks = (36 + LETTER * tick_letters(&self.y)).max(68);
        let (size, gutter) = match longest.map(|letters| LETTER * letters) {
            Some(width) => ((540 + width, 64 + 28 * names.len() as u32), 16 + width),
            None if self.columns.is_empty() && !self.is_large => ((464, 300), beside_ticks),
            None => ((720, 380), beside_ticks),
        };
        let ticks = ((size.0 - gutter) / (LETTER * (tick_letters(&self.x) + 2))).clamp(3, 7);
        let root = SVGBackend::with_string(svg, size).into_drawing_area();
        root.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&root)
            .margin(10)
            .margin_right(24)
            .x_label_area_size(44)
            .y_label_area_size(gutter)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        let tick = |range: &Range<f64>| {
            let noise = 1e-9 * (range.end - range.start);
            move |&at: &f64| number(if at.abs() < noise { 0.0 } else { at })
        };
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.07))
            .axis_style(BLACK.mix(0.5))
            .label_style(FONT)
            .x_labels(if self.columns.is_empty() { ticks as usize } else { 0 })
            .y_labels(if names.is_empty() { 7 } else { 0 })
            .x_label_formatter(&tick(&self.x))
            .y_label_formatter(&tick(&self.y))
            .x_desc(cut(&self.x_title, LONGEST_TITLE))
            .y_desc(shortened(&self.y_title))
            .draw()?;
        for (row, name) in names.iter().enumerate() {
            let (x, y) = chart.backend_coord(&(self.x.start, -(row as f64)));
            let style = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
            root.draw_text(name, &style, (x - 8, y))?;
        }
        let widest = self.columns.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let every = (self.columns.len() * (widest + 1)).div_ceil(LETTERS_ACROSS).max(1);
        for (column, name) in self.columns.iter().enumerate().step_by(every) {
            let (x, y) = chart.backend_coord(&(column as f64, self.y.start));
            let style = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Top));
            root.draw_text(&shortened(name), &style, (x, y + 8))?;
        }
        for (shape, ink, legend) in &self.marks {
            let colour = match ink {
                Ink::Blue => RGBColor(0, 114, 178),
                Ink::Orange => RGBColor(213, 94, 0),
                Ink::Grey => RGBColor(110, 118, 130),
            };
            let path =
                |points: &[Point], width| PathElement::new(points, colour.stroke_width(width));
            let dots = |points: &[Point], radius, opacity| -> Vec<_> {
                let dot = |&at| Circle::new(at, radius, colour.mix(opacity).filled());
                points.iter().map(dot).collect()
            };
            let drawn = match shape {
                Shape::Line(points) => chart.draw_series([path(points, 2)]),
                Shape::Thick(points) => chart.draw_series([path(points, 5)]),
                Shape::Dashes(points) => {
                    chart.draw_series(DashedLineSeries::new(points.clone(), 5, 4, colour.into()))
                }
                Shape::Area(points) => chart.draw_series(
                    AreaSeries::new(points.clone(), 0.0, colour.mix(0.25)).border_style(colour),
                ),
                Shape::Band(points) => {
                    chart.draw_series([Polygon::new(points.clone(), colour.mix(0.18))])
                }
                Shape::Cloud(points) => chart.draw_series(dots(points, 2, 0.3)),
                Shape::Dots(points) => chart.draw_series(dots(points, 5, 1.0)),
                Shape::Text(at, text) => {
                    let style = TextStyle::from(FONT).color(&colour);
                    let text = Text::new(shortened(text), (7, -14), style);
                    chart.draw_series([EmptyElement::at(*at) + text])
                }
            }?;
            if !legend.is_empty() {
                let key =
                    move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(3));
                drawn.label(*legend).legend(key);
            }
        }
        if self.marks.iter().any(|(.., legend)| !legend.is_empty()) {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::UpperRight).label_font(FONT);
            legend.background_style(WHITE.mix(0.8)).draw()?;
        }
        Ok(root.present()?)
    }
}

/// About how long the longest number on an axis is. Ticks are rounder than its ends.
fn tick_letters(range: &Range<f64>) -> u32 {
    let step = 10_f64.powf(((range.end - range.start) / 7.0).log10().floor());
    let letters = |end: f64| number((end / step).round() * step).len() as u32;
    letters(range.start).max(letters(range.end))
}

fn shortened(text: &str) -> String {
    cut(text, LONGEST_ROW_NAME)
}

fn cut(text: &str, letters: usize) -> String {
    let text = printable(text);
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
