//! Fits of three lengths on a small table.

// Each test program uses its own part of this module.
#![allow(dead_code)]

use std::fs;

use serde_json::Value;

use crate::common::{Sandbox, repository};

pub const QUICK: &str = "fit t.csv -y nettfa -d e401k --exclude p401k --learner linear";
/// Every kind of task, more than once.
pub const FULL: &str = "fit t.csv -y nettfa -d e401k --exclude p401k --repeats 2 --folds 3";
/// Ends when its sandbox is deleted.
pub const ENDLESS: &str = "fit t.csv -y nettfa -d e401k --exclude p401k --learner net \
    --epochs 10000000 --patience 10000000";

/// A sandbox in which `t.csv` holds the first rows of the 401(k) sample.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table(400));
    sandbox
}

pub fn table(rows: usize) -> String {
    let sample = fs::read_to_string(repository("sample_data/401k.csv")).unwrap();
    sample.split_inclusive('\n').take(rows + 1).collect()
}

pub fn words<'a>(command: &'a str, more: &'a str) -> Vec<&'a str> {
    command.split_whitespace().chain(more.split_whitespace()).collect()
}

/// A result without the one field in which two runs of a spec differ.
pub fn numbers(mut result: Value) -> Value {
    result.as_object_mut().unwrap().remove("run").unwrap();
    result
}
