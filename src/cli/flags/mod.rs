//! Groups of options that several commands share.

mod former;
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
        let (data, given) = (&mut spec.data, |name| self.settings.given(name));
        data.file = file.unwrap_or(before.data.file.clone());
        // What was left out on purpose stays out, until it is asked for.
        let asked = ["outcome", "treatment", "instruments", "keep"].into_iter().filter_map(given);
        let asked: Vec<String> = asked.flat_map(former::parts).collect();
        if given("features").is_some() {
            data.exclude.clear();
        } else if former::parts(&data.exclude).iter().any(|name| asked.contains(name)) {
            data.exclude = former::parts(&data.exclude);
            data.exclude.retain(|name| !asked.contains(name));
        }
        if given("treatment").is_some_and(|name| name != [&*data.treatment]) {
            (data.treated, data.control) = (None, None);
        }
        self.settings.apply(&mut spec)?;
        former::leave_out(&before, &mut spec)?;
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
