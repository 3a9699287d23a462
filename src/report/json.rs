//! A run as one JSON object, whose keys stay the same from release to release.

use serde_json::{Value, json};

use super::{Report, figures};
use crate::event::GammaPoint;

pub fn json(report: &Report) -> Value {
    json!(figures::run(report))
}

pub fn gamma_json(report: &Report, point: &GammaPoint) -> Value {
    json!(figures::fit::what_if(report, point))
}
