//! The formats that runs are exported in, with their names and extensions.

use std::path::Path;

use strum::{Display, IntoStaticStr, VariantArray};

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
    /// A table for a paper, as a Word document.
    Word,
    /// A table with its numbers as numbers, as an Excel workbook.
    Excel,
    /// The report's plots, each as an image.
    Svg,
}

impl Format {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Latex => "tex",
            Self::Spec => "toml",
            Self::Predictions => "csv",
            Self::Word => "docx",
            Self::Excel => "xlsx",
            other => other.into(),
        }
    }

    pub(crate) fn has_tables(self) -> bool {
        matches!(self, Self::Markdown | Self::Latex | Self::Html | Self::Word | Self::Excel)
    }

    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Word | Self::Excel)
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
