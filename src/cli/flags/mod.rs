//! Groups of options that several commands share.

mod method;
mod placement;
mod table;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use strum::VariantArray;

use self::method::MethodFlags;
pub use self::placement::PlacementFlags;
use self::table::TableFlags;
use crate::data;
use crate::error::{Context, Result};
use crate::spec::Spec;

/// Everything that makes a spec. Each layer overrides the one before: a sample's own spec, the
/// spec file, the options.
#[derive(Args, Clone)]
pub struct SpecFlags {
    /// Read the table's name and the settings from a TOML file; options override it
    #[arg(long, value_name = "FILE.toml", value_hint = ValueHint::FilePath, help_heading = "Table")]
    pub spec: Option<PathBuf>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    method: MethodFlags,
}

impl SpecFlags {
    pub fn into_spec(self, file: Option<PathBuf>) -> Result<Spec> {
        let mut spec = match &self.spec {
            Some(path) => read_spec(path)?,
            // Roles of the user's own start afresh: the sample's would contradict them.
            None => (data::SAMPLES.iter().map(data::Sample::spec))
                .find(|sample| {
                    Some(&sample.data.file) == file.as_ref() && self.table.keeps_roles(&sample.data)
                })
                .unwrap_or_default(),
        };
        spec.data.file = file.unwrap_or(spec.data.file);
        self.table.apply(&mut spec.data);
        self.method.apply(&mut spec.method);
        Ok(spec)
    }
}

fn read_spec(path: &Path) -> Result<Spec> {
    let text =
        std::fs::read_to_string(path).or_input(|| format!("cannot read {}", path.display()))?;
    let mut spec = Spec::from_toml(&text).or_input(|| path.display().to_string())?;
    // A spec and its table can then travel together.
    let beside = path.with_file_name("").join(&spec.data.file);
    if beside.is_file() {
        spec.data.file = beside;
    }
    Ok(spec)
}

/// Parses one of an enum's names, which help and completions then list.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + FromStr<Err: Debug> + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&variant| variant.into()))
        .map(|name| name.parse().expect("a listed name"))
}

/// Copies the named options that were given over the settings of the same names.
macro_rules! set_given {
    ($flags:expr => $settings:expr; $($field:ident),+) => {
        $(if let Some(value) = $flags.$field {
            $settings.$field = value.into();
        })+
    };
}
pub(super) use set_given;
