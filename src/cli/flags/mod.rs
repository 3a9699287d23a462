//! Groups of options that several commands share.

mod placement;
mod settings;

use std::fmt::Debug;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use strum::VariantArray;

pub use self::placement::PlacementFlags;
pub use self::settings::SettingFlags;
use super::console;
use crate::data;
use crate::error::Result;
use crate::spec::Spec;

/// Everything that makes a spec. Each layer overrides the one before: a sample's own spec, the
/// spec file, the options.
#[derive(Args, Clone)]
pub struct SpecFlags {
    #[command(flatten)]
    settings: SettingFlags<false>,
    /// Read the table's name and the settings from a TOML file; options override it
    #[arg(long, value_name = "FILE.toml", value_hint = ValueHint::FilePath, help_heading = "File")]
    pub spec: Option<PathBuf>,
}

impl SpecFlags {
    pub fn into_spec(self, file: Option<PathBuf>) -> Result<Spec> {
        let before = match &self.spec {
            Some(path) => Spec::read(path)?,
            None => (data::SAMPLES.iter().map(data::Sample::spec))
                .find(|sample| Some(&sample.data.file) == file.as_ref())
                .unwrap_or_default(),
        };
        let mut spec = before.clone();
        spec.data.file = file.unwrap_or(before.data.file.clone());
        self.settings.apply(&mut spec)?;
        let lost = before.roles_changed_in(&spec);
        if lost.is_empty() {
            return Ok(spec);
        }
        // The spec may have been written for another table. A pipe cannot be read twice to find out.
        let names = if spec.data.file.is_file() { data::open(&spec.data)?.names() } else { lost };
        for name in data::leave_out_former(&before, &mut spec, names) {
            console::tell(&format!(
                "note: {name:?} has lost the role that the spec gave it, and is left out of the \
                 features. If it was known before the treatment, name it in --keep."
            ));
        }
        Ok(spec)
    }
}

/// Parses one of an enum's names, which help and completions then list.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + FromStr<Err: Debug> + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&variant| variant.into()))
        .map(|name| name.parse().expect("a listed name"))
}
