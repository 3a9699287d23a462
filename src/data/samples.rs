//! Tables that are built into the binary, each with a spec that fits it.

use std::path::Path;

use crate::error::{Result, refuse};
use crate::spec::Spec;

pub struct Sample {
    pub name: &'static str,
    pub title: &'static str,
    pub(super) csv: &'static [u8],
    spec: &'static str,
}

pub static SAMPLES: &[Sample] = &[Sample {
    name: "401k",
    title: "401(k) eligibility and the savings of 9,275 households",
    csv: include_bytes!("../../sample_data/401k.csv"),
    spec: include_str!("../../sample_data/401k.toml"),
}];

impl Sample {
    pub fn spec(&self) -> Spec {
        Spec::from_toml(self.spec).expect("the built-in specs are valid")
    }

    /// The sample that a path such as `sample:401k` stands for.
    pub(super) fn at(path: &Path) -> Result<Option<&'static Self>> {
        let Some(name) = path.to_str().and_then(|path| path.strip_prefix("sample:")) else {
            return Ok(None);
        };
        let found = SAMPLES.iter().find(|sample| sample.name == name);
        if found.is_none() {
            let known: Vec<_> = SAMPLES.iter().map(|one| format!("sample:{}", one.name)).collect();
            refuse!("there is no built-in sample {name:?}: use {}", known.join(" or "));
        }
        Ok(found)
    }
}
