//! The dashboard's entry point.

use crate::error::{Result, refuse};
use crate::spec::Spec;

pub enum Start {
    Picker,
    Table(Box<Spec>),
    Run(String),
}

#[derive(Clone, Copy, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Glyphs {
    Braille,
}

pub struct Options {
    pub theme: Option<String>,
    pub glyphs: Option<Glyphs>,
    pub mouse: bool,
}

pub fn run(_: Start, _: Options) -> Result<()> {
    refuse!("the dashboard is not built yet: use `cdml fit`")
}
