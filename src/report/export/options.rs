//! What an export is asked for: its format, and how its tables are set.

use super::Format;
use crate::error::{Result, refuse};
use crate::report::cell::USUAL_STARS;
use crate::report::grid::Grid;
use crate::words::{listed, quoted};

const MOST_DIGITS: usize = 12;
const COUNTS: [&str; 4] = ["one", "two", "three", "four"];

/// The options of `cdml export`. A [`Format`] turns into them, with the defaults.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// What to write.
    pub format: Format,
    /// The first table's title.
    pub caption: Option<String>,
    /// Each is `COLUMN=LABEL`.
    pub labels: Vec<String>,
    /// Passes over the labels that a table's file holds.
    pub names: bool,
    /// The decimals of what is in the outcome's units. Otherwise each standard error decides.
    pub digits: Option<usize>,
    /// An estimate gets a star for each of these that its p-value is under.
    pub stars: Vec<f64>,
    /// The first table leaves out the rows whose labels begin so.
    pub omit: Vec<String>,
    /// The name of the one figure to draw.
    pub figure: Option<String>,
}

impl From<Format> for ExportOptions {
    fn from(format: Format) -> Self {
        let (caption, labels, names, digits, omit, figure) = Default::default();
        Self { format, caption, labels, names, digits, stars: USUAL_STARS.into(), omit, figure }
    }
}

impl ExportOptions {
    /// Reads p-values with commas between, or `none`.
    pub(crate) fn read_stars(text: &str) -> Result<Vec<f64>> {
        match text.split(',').map(|each| each.trim().parse()).collect() {
            Ok(limits) => Ok(limits),
            _ if text.trim().eq_ignore_ascii_case("none") => Ok(Vec::new()),
            _ => refuse!("stars takes p-values, such as 0.05,0.01,0.001, or none"),
        }
    }

    /// What [`Self::read_stars`] reads, unless they are the usual ones.
    pub(crate) fn stars_text(&self) -> Option<String> {
        let all = self.stars.iter().map(f64::to_string).reduce(|all, next| all + "," + &next);
        (self.stars != USUAL_STARS).then(|| all.unwrap_or("none".into()))
    }

    /// The flags that differ from the defaults, without their dashes.
    fn flags(&self) -> Vec<(&'static str, Option<String>)> {
        let single = [
            ("caption", self.caption.clone()),
            ("digits", self.digits.map(|digits| digits.to_string())),
            ("stars", self.stars_text()),
            ("omit", (!self.omit.is_empty()).then(|| self.omit.join(","))),
            ("figure", self.figure.clone()),
        ];
        let labels = self.labels.iter().map(|label| ("label", Some(label.clone())));
        let valued = single.into_iter().filter(|(_, value)| value.is_some()).chain(labels);
        valued.chain(self.names.then_some(("names", None))).collect()
    }

    /// As `cdml export` takes them, but for the format.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let words = |(flag, value): (&str, Option<String>)| match value {
            Some(value) if value.starts_with('-') => vec![format!("--{flag}={value}")],
            value => [format!("--{flag}")].into_iter().chain(value).collect(),
        };
        self.flags().into_iter().flat_map(words).collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let format = self.format;
        for (flag, _) in self.flags() {
            match flag {
                "figure" if format != Format::Svg => refuse!("--figure is for the format svg"),
                "figure" | "label" | "names" if format == Format::Svg => {}
                _ if format.has_tables() => {}
                _ => refuse!(
                    "--{flag} changes nothing in the format {format}: leave it out, or choose \
                     markdown, latex, html, word or excel"
                ),
            }
        }
        if self.digits.is_some_and(|digits| digits > MOST_DIGITS) {
            refuse!("digits takes a whole number from 0 to {MOST_DIGITS}");
        }
        let are_sound = self.stars.iter().all(|&limit| 0.0 < limit && limit < 1.0)
            && self.stars.is_sorted_by(|one, next| one > next);
        if !are_sound || self.stars.len() > COUNTS.len() {
            refuse!("stars takes up to four falling p-values, such as 0.05,0.01,0.001, or none");
        }
        Ok(())
    }

    /// A sentence with a space before it, or nothing for no stars.
    pub(super) fn legend(&self) -> String {
        let each = self.stars.iter().zip(COUNTS).map(|(p, count)| format!("p < {p} ({count})"));
        match &Vec::from_iter(each)[..] {
            [] => String::new(),
            [_] => format!(" A star marks p < {}.", self.stars[0]),
            [first @ .., last] => format!(" Stars mark {} and {last}.", first.join(", ")),
        }
    }

    /// Gives every table its digits and stars, and the first its caption and its rows.
    pub(super) fn set(&self, mut tables: Vec<Grid>) -> Result<Vec<Grid>> {
        // A list with nothing in it has no columns to set.
        tables.retain(|grid| grid.header.len() > 1);
        for cell in tables.iter_mut().flat_map(|grid| &mut grid.blocks).flatten().flatten() {
            cell.star(&self.stars);
            self.digits.into_iter().for_each(|digits| cell.round(digits));
        }
        if let Some(first) = tables.first_mut() {
            if let Some(caption) = &self.caption {
                first.title = crate::report::printable(caption).into();
            }
            self.omit_rows(first)?;
        }
        Ok(tables)
    }

    fn omit_rows(&self, grid: &mut Grid) -> Result<()> {
        let begins = |label: &str, start: &str| {
            label.to_lowercase().starts_with(&start.trim().to_lowercase())
                && !start.trim().is_empty()
        };
        let labels =
            Vec::from_iter(grid.rows().map(|row| &row[0].text).filter(|own| !own.is_empty()));
        if let Some(unknown) =
            self.omit.iter().find(|start| !labels.iter().any(|label| begins(label, start)))
        {
            let nearest = labels.iter().min_by_key(|own| strsim::levenshtein(own, unknown));
            refuse!(
                "no row begins with {}: the nearest is {}",
                quoted(unknown),
                listed(nearest.as_slice())
            );
        }
        // A row with no label holds the errors of the one above it.
        let mut is_kept = true;
        for block in &mut grid.blocks {
            block.retain(|row| {
                if !row[0].text.is_empty() {
                    is_kept = !self.omit.iter().any(|start| begins(&row[0].text, start));
                }
                is_kept
            });
        }
        grid.blocks.retain(|block| !block.is_empty());
        if grid.blocks.is_empty() {
            refuse!("that leaves out every row: keep at least one");
        }
        Ok(())
    }
}
