//! The rows that a new run starts from.

use crate::data::{self, Prepared};
use crate::design::{Description, Design};
use crate::error::Result;
use crate::spec::{Spec, StudyDesign};

/// Reads the rows that a spec needs, which for some studies are built in or none.
pub fn prepare(spec: &Spec) -> Result<Prepared> {
    let plan = spec.check()?;
    match spec.study.as_ref().map(|study| study.design) {
        Some(design) if !design.needs_rows() => {
            Ok(Prepared { design: Design::default(), description: Description::default() })
        }
        Some(design @ StudyDesign::Pension) => {
            let sample = data::SAMPLES.iter().find(|sample| sample.name == design.to_string());
            data::load(&sample.expect("the design is named after its sample").spec().data, &plan)
        }
        _ => data::load(&spec.data, &plan),
    }
}
